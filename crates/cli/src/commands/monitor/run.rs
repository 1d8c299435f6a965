//! `gridlens monitor run`, which streams in flat memory.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens_table::Timing;

use super::event;
use super::watch::Input;
use crate::context::Context;
use crate::output::{CsvWriter, Summary, note};

/// Scores are single precision, and this is about all that they hold.
const SCORE_DECIMALS: u8 = 6;
/// As many alarms as a terminal shows at once.
const PRINTED_EVENTS: usize = 20;

#[derive(Args)]
pub struct Arguments {
    /// Where to write score, alarm, tag, reason and expected value for each row, after the columns that are no tags
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Where to write a row for each alarm
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let inputs = [&self.input.model, &self.input.file];
        let output = context.output(&self.output, inputs)?;
        let events_output = self.events.as_ref().map(|path| context.output(path, inputs)).transpose()?;
        let mut watch = self.input.open(context, Timing::Labels, None)?;
        let mut csv = CsvWriter::new(output, watch.input.header(["score", "alarm", "tag", "reason", "expected"]));
        let mut alarm_rows = 0_usize;
        watch.run(context, |watch, row, verdict| {
            alarm_rows += usize::from(verdict.alarm);
            csv.texts(watch.input.carried(row)).number(verdict.score, SCORE_DECIMALS).integer(verdict.alarm.into());
            csv.text(verdict.tag.map_or("", |tag| &watch.names[tag])).text(verdict.reason.words());
            csv.number(verdict.expected, decimals_for_six_digits(verdict.expected)).end_row()
        })?;
        csv.finish()?;

        let events = &watch.events;
        events_output.map_or(Ok(()), |output| CsvWriter::save(output, &event::listing(events, &watch.names)))?;
        let summary =
            Summary::new().fact("rows", watch.rows).fact("alarms", events.len()).fact("alarm_rows", alarm_rows);
        if let Some((report, output)) = watch.report {
            report.page(&self.input.file, &summary, events, &watch.names, None).save(output)?;
        }
        if events.len() > PRINTED_EVENTS && self.events.is_none() {
            note(format_args!("listing the first {PRINTED_EVENTS} alarms; --events writes them all"));
        }
        context.print(
            &summary.listing("first_alarms", event::listing(&events[..events.len().min(PRINTED_EVENTS)], &watch.names)),
        )
    }
}

fn decimals_for_six_digits(value: f64) -> u8 {
    (5.0 - value.abs().log10().floor()).clamp(0.0, 15.0) as u8
}
