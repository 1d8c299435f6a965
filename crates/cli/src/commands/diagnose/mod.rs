//! `gridlens diagnose`: fault classes from a machine's signals.

mod classes;
mod evaluate;
mod fit;
mod import;
mod notes;
mod predict;
mod report;
mod summary;

use anyhow::Result;
use clap::Subcommand;

pub use summary::describe;

use crate::context::Context;

#[derive(Subcommand)]
pub enum Command {
    Fit(Box<fit::Fit>),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Import(import::Import),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(context),
            Self::Predict(command) => command.run(context),
            Self::Evaluate(command) => command.run(context),
            Self::Import(command) => command.run(context),
        }
    }
}
