//! `gridlens iforest`: fit an isolation forest to rows of any features, and score rows with it.

mod fit;
mod import;
mod report;
mod score;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;
pub use fit::describe;

#[derive(Subcommand)]
pub enum Command {
    /// Fit a forest to unlabelled rows
    #[command(after_help = "Example:\n  gridlens iforest fit demo/iforest/history.csv -o forest.model")]
    Fit(fit::Arguments),

    /// Score rows, and say which are anomalies and why
    #[command(
        after_help = "Example:\n  gridlens iforest score forest.model demo/iforest/today.csv -o scores.csv --report scores.html"
    )]
    Score(score::Arguments),

    /// Make a model of trees that were grown in scikit-learn
    #[command(after_help = "Example:\n  gridlens iforest import trees.csv history.csv -o forest.model")]
    Import(import::Arguments),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Fit(arguments) => arguments.run(context),
            Self::Score(arguments) => arguments.run(context),
            Self::Import(arguments) => arguments.run(context),
        }
    }
}
