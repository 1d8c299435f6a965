//! `gridlens fhmm`: load disaggregation.

mod adapt;
mod decode;
mod describe;
mod energy;
mod evaluate;
mod fit;
mod homes;
mod periods;
mod report;
mod statement;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;
pub use describe::{describe, describe_adaptation};

#[derive(Subcommand)]
pub enum Command {
    /// Learn appliances from homes that have sub-meters
    #[command(after_help = "Example:\n  gridlens fhmm fit demo/fhmm/train.csv -o home.model --holdout 0.3")]
    Fit(fit::Fit),

    /// Split a mains meter into appliances
    #[command(
        after_help = "Example:\n  gridlens fhmm decode home.model demo/fhmm/mains.csv -o watts.csv --runs runs.csv"
    )]
    Decode(decode::Decode),

    /// Give each appliance's kWh by day, month or billing period, with a 90 % interval
    #[command(
        after_help = "Example:\n  gridlens fhmm energy home.model demo/fhmm/mains.csv --per month --report bill.html"
    )]
    Energy(energy::Energy),

    /// Fit a model to a home that has no sub-meters, from its mains alone
    #[command(after_help = "Example:\n  gridlens fhmm adapt home.model demo/fhmm/mains.csv -o adapted.model")]
    Adapt(adapt::Adapt),

    /// Score a model against sub-meters
    #[command(after_help = "Example:\n  gridlens fhmm evaluate home.model demo/fhmm/test.csv --report scores.html")]
    Evaluate(evaluate::Evaluate),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(context),
            Self::Decode(command) => command.run(context),
            Self::Energy(command) => command.run(context),
            Self::Adapt(command) => command.run(context),
            Self::Evaluate(command) => command.run(context),
        }
    }
}
