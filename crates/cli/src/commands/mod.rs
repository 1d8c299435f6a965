//! The commands: a module for each job, and three that serve them all.

mod codec;
mod diagnose;
mod fhmm;
mod iforest;
mod inspect;
mod inspect_table;
mod monitor;
mod profile;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use clap_complete::Shell;

use crate::context::Context;
use crate::output::{Output, Replaces};
use crate::sample;

#[derive(Subcommand)]
pub enum Command {
    /// Split the power at a mains meter into appliances
    #[command(subcommand)]
    Fhmm(Box<fhmm::Command>),

    /// Raise few, explained alarms on a plant's telemetry
    #[command(subcommand)]
    Monitor(monitor::Command),

    /// Find strange rows with an isolation forest
    #[command(subcommand)]
    Iforest(iforest::Command),

    /// Grade sites' response to orders, and find abnormal production
    #[command(subcommand)]
    Profile(Box<profile::Command>),

    /// Diagnose faults from a machine's signals
    #[command(subcommand)]
    Diagnose(Box<diagnose::Command>),

    /// Compress camera footage, with no sample further than a bound from the original
    #[command(subcommand)]
    Codec(codec::Command),

    /// Show how a table would be read, or what a model or an archive holds
    #[command(
        after_help = "Examples:\n  gridlens inspect export.csv --timezone Europe/Berlin\n  gridlens inspect home.model --json"
    )]
    Inspect {
        /// A table, a model, a saved stream or an archive
        file: PathBuf,

        #[command(flatten)]
        table: Box<inspect_table::Options>,
    },

    /// Write simulated input for every job
    #[command(after_help = "Example:\n  gridlens sample demo")]
    Sample {
        /// The folder to write to, which is made if need be
        dir: PathBuf,
    },

    /// Print a script that completes gridlens commands in a shell
    #[command(
        after_help = "Example:\n  gridlens completions bash > ~/.local/share/bash-completion/completions/gridlens"
    )]
    Completions { shell: Shell },
}

impl Command {
    /// Runs the command. `grammar` describes the whole command line, for completions.
    pub fn run(self, context: &Context, grammar: fn() -> clap::Command) -> Result<()> {
        match self {
            Self::Fhmm(command) => command.run(context),
            Self::Monitor(command) => command.run(context),
            Self::Iforest(command) => command.run(context),
            Self::Profile(command) => command.run(context),
            Self::Diagnose(command) => command.run(context),
            Self::Codec(command) => command.run(context),
            Self::Inspect { file, table } if table.is_table(&file)? => {
                context.print(&table.describe(&file, context.prints_json())?)
            }
            Self::Inspect { file, .. } => context.print(&inspect::describe(&file)?),
            Self::Sample { dir } => context.print(&sample::write_all(&dir, context.replaces(Replaces::Copy))?),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut grammar(), "gridlens", &mut script);
                Output::stdout().save(&script)
            }
        }
    }
}
