//! `gridlens monitor`: learn a plant's healthy telemetry, and raise few, explained alarms on new rows.

mod close_ups;
mod evaluate;
mod event;
mod fit;
mod report;
mod run;
mod watch;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;
pub use fit::describe;

#[derive(Subcommand)]
pub enum Command {
    /// Learn what healthy operation looks like
    #[command(
        after_help = "Example:\n  gridlens monitor fit demo/monitor/healthy.csv --false-alarms 1/week -o pump.model"
    )]
    Fit(fit::Arguments),

    /// Score new rows, and list the alarms with their tags and reasons
    #[command(
        after_help = "Example:\n  gridlens monitor run pump.model demo/monitor/week.csv -o scores.csv --events alarms.csv --report alarms.html"
    )]
    Run(run::Arguments),

    /// Hold the alarms against known incidents
    #[command(
        after_help = "Example:\n  gridlens monitor evaluate pump.model demo/monitor/week.csv --incidents demo/monitor/incidents.csv"
    )]
    Evaluate(evaluate::Arguments),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Fit(arguments) => arguments.run(context),
            Self::Run(arguments) => arguments.run(context),
            Self::Evaluate(arguments) => arguments.run(context),
        }
    }
}
