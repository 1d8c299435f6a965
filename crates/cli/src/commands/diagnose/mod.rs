//! `gridlens diagnose`: fault classes from a machine's signals.

mod classes;
mod evaluate;
mod fit;
mod predict;
mod report;
mod summary;

use anyhow::Result;
use clap::Subcommand;

pub use summary::describe;

use crate::context::Context;

#[derive(Subcommand)]
pub enum Command {
    Fit(fit::Fit),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(context),
            Self::Predict(command) => command.run(context),
            Self::Evaluate(command) => command.run(context),
        }
    }
}
