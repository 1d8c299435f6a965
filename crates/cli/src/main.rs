//! The `gridlens` tool: it reads files, calls the library, and writes files and reports.
//!
//! Results go to stdout or `-o`; notes and progress go to stderr. The exit status is 0 on success, 1 on bad input and
//! 2 on bad usage.

mod commands;
mod context;
mod output;
mod report;
mod sample;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use commands::Command;
use context::Context;

/// Load disaggregation, site profiling, fault diagnosis and bounded-error image compression.
#[derive(Parser)]
#[command(name = "gridlens", version, max_term_width = 110)]
#[command(after_help = "Example:\n  gridlens sample demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Threads to work on; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,

    /// Print results as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,

    /// Let an output replace a file that holds other data
    #[arg(long, global = true, help_heading = "Global options")]
    overwrite: bool,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let context = Context::new(cli.threads, cli.json, cli.overwrite);
    match cli.command.run(&context, Cli::command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) && !context.writes_files() => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => {
            output::note("error: a closed pipe stopped the command before its files were written");
            ExitCode::FAILURE
        }
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// The reader of our output has seen enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref()).any(|io: &io::Error| io.kind() == io::ErrorKind::BrokenPipe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_s_help_ends_with_an_example_that_parses() {
        Cli::command().debug_assert();
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            let ending = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let is_group = command.has_subcommands();
            assert!(is_group || ending.contains("Example"), "{} has no example", command.get_name());
            for example in ending.lines().skip(1) {
                let words = example.split(" > ").next().unwrap().split_whitespace();
                Cli::try_parse_from(words).map(drop).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
