//! `gridlens profile`: who complied with an order to cut load, and who is producing abnormally.

mod abnormal;
mod abnormal_report;
mod clocks;
mod groups;
mod inputs;
mod lists;
mod orders;
mod portraits_report;
mod response;
mod response_report;
mod response_tables;
mod weather;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Grade each site's response to an order to cut load
    #[command(after_help = "Examples:\n  \
        gridlens profile response demo/profile/estates.csv --orders demo/profile/peaks.csv --weather demo/profile/weather.csv\n  \
        gridlens profile response demo/profile/load.csv --from 2025-03-03 --to 2025-03-06 --required-cut 0.5\n  \
        gridlens profile response demo/profile/load.csv --orders demo/profile/orders.csv --by site --report r.html")]
    Response(response::Arguments),

    /// Find the sites that are producing abnormally
    #[command(after_help = "Example:\n  \
        gridlens profile abnormal demo/profile/load.csv --from 2025-02-24 --to 2025-02-28 -o scores.csv")]
    Abnormal(abnormal::Arguments),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Response(arguments) => arguments.run(context),
            Self::Abnormal(arguments) => arguments.run(context),
        }
    }
}
