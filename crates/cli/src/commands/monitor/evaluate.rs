//! `gridlens monitor evaluate`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens::anomaly::monitor::{Incident, evaluate};
use gridlens_table::{Span, Timing, duration_text};

use super::event::joined;
use super::watch::Input;
use crate::context::Context;
use crate::output::{Cell, Listing, Summary, count, note, row};

#[derive(Args)]
pub struct Arguments {
    /// A table of known incidents, with the columns from and to. Both are times, or row numbers for a file without any
    #[arg(long, value_name = "FILE")]
    incidents: PathBuf,

    #[command(flatten)]
    input: Input,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut watch = self.input.open(context, Timing::InOrder, Some(&self.incidents))?;
        let (mut times_ms, mut verdicts) = (Vec::new(), Vec::new());
        watch.run(context, |watch, row, verdict| {
            times_ms.push(watch.input.time(row).map_or(watch.rows as i64 + 1, |time| time.unix_ms));
            verdicts.push(*verdict);
            Ok(())
        })?;
        // Read last, since the rows settle whether the day or the month comes first.
        let spans = watch.input.read_spans(&self.incidents)?;
        let incident = |span: &Span| Incident { from_ms: span.from.unix_ms, to_ms: span.to.unix_ms };
        let found =
            evaluate(&times_ms, &verdicts, &spans.iter().map(incident).collect::<Vec<_>>(), &context.control())?;

        let mut outcomes =
            Listing::new(["from", "to", "caught", "delay", "rows", "alarm_rows", "peak", "tags", "reason"]);
        for (Span { typed: [from, to], .. }, it) in spans.iter().zip(&found.outcomes) {
            let words =
                |delay: i64| if watch.input.has_times() { duration_text(delay) } else { count(delay as usize, "row") };
            let (caught, delay, peak) = (it.delay_ms.is_some(), it.delay_ms.map(words), Cell::number(it.peak, 3));
            let (tags, reason) = (joined(it.tags, &watch.names), it.reason.words());
            outcomes.push(row![from.as_str(), to.as_str(), caught, delay, it.rows, it.alarm_rows, peak, tags, reason]);
        }
        let outside = found.outcomes.iter().filter(|outcome| outcome.rows == 0).count();
        if outside > 0 {
            let (list, file) = (self.incidents.display(), self.input.file.display());
            note(format_args!(
                "{list}: no row of {file} lies in {}, counted as not caught",
                count(outside, "incident")
            ));
        }
        let summary = Summary::new()
            .fact("rows", watch.rows)
            .fact("auc", Cell::number(found.auc, 3))
            .fact("incidents", spans.len())
            .fact("caught", found.caught)
            .fact("covered", Cell::number(found.covered, 3))
            .fact("false_alarms", found.false_alarms)
            .fact("false_alarms_in_1000_rows", Cell::number(found.false_alarm_rate, 2))
            .fact("standing", Cell::number(found.standing, 3));
        if let Some((report, output)) = watch.report {
            report
                .page(&self.input.file, &summary, &watch.events, &watch.names, Some((&spans, &outcomes)))
                .save(output)?;
        }
        context.print(&summary.listing("outcomes", outcomes))
    }
}
