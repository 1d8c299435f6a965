//! Takes a table through a monitor's stream a chunk at a time, which `run` and `evaluate` share.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::anomaly::monitor::{AlarmLog, Change, Model, Stream, Verdict};
use gridlens::base::names;
use gridlens_table::{FeatureStream, TableOptions, Timing};

use super::event::{Event, Place};
use super::report::Report;
use crate::context::{self, Context};
use crate::output::{Output, note};

#[derive(Args)]
pub struct Input {
    /// A model from `gridlens monitor fit`
    pub model: PathBuf,

    /// A table with the model's tags, in any order
    pub file: PathBuf,

    /// Tags to leave out, so that their known faults do not hide others
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    shelve: Vec<String>,

    /// Write a page with the score over time, and each alarm's tags against what was expected
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    table: TableOptions,
}

pub struct Watch {
    pub input: FeatureStream,
    /// The tags, as the file spells them.
    pub names: Vec<String>,
    pub events: Vec<Event>,
    pub rows: usize,
    pub report: Option<(Report, Output)>,
    stream: Stream,
    file: String,
}

impl Input {
    /// Opens the model and the table. `timing` is what a monitor of independent rows asks of any times.
    pub fn open(&self, context: &Context, timing: Timing, other_input: Option<&PathBuf>) -> Result<Watch> {
        let inputs = [&self.model, &self.file].into_iter().chain(other_input);
        let page = self.report.as_ref().map(|path| context.output(path, inputs)).transpose()?;
        let model = context::load(&self.model, Model::load)?;
        // The table need not have the columns that a bound monitor ignores.
        let model = model.bind(&model.tags())?;
        let timing = if model.is_series() { Timing::InOrder } else { timing };
        let input = FeatureStream::open(&self.file, &self.table, model.columns())?.with_times(timing)?;
        let (file, names) = (self.file.display().to_string(), input.scored_names().map(String::from).collect());
        ensure!(
            input.has_times() || !model.is_series(),
            "{file} has no column of dates and times, and the monitor was fitted to a series (see --time-column)"
        );
        let mut stream = Stream::new(&model)?;
        for tag in &self.shelve {
            let column =
                names::find(tag, &model.tags()).with_context(|| format!("--shelve: the monitor has no tag {tag:?}"))?;
            stream.shelve(column)?;
        }
        let report = page.map(|page| (Report::new(&model, input.has_times()), page));
        Ok(Watch { input, names, events: Vec::new(), rows: 0, report, stream, file })
    }
}

impl Watch {
    /// Judges every row. `each` gets the chunk, the row's place in it, and the verdict.
    pub fn run(&mut self, context: &Context, mut each: impl FnMut(&Self, usize, &Verdict) -> Result<()>) -> Result<()> {
        let (mut log, mut verdicts, mut expected) = (AlarmLog::default(), Vec::new(), Vec::new());
        let (mut from, mut to) = (Place::default(), Place::default());
        let (width, mut has_reading) = (self.names.len(), vec![false; self.names.len()]);
        while self.input.next_chunk()? {
            self.judge_chunk(context, &mut verdicts, &mut expected)?;
            for (row, verdict) in verdicts.iter().enumerate() {
                if let Some(alarm) = log.add(verdict)? {
                    self.add_event(Event { alarm, from: from.clone(), to: to.clone() });
                }
                if verdict.alarm {
                    let text = self.input.time_text(row).unwrap_or_else(|| (self.rows + 1).to_string());
                    to = Place { text, x: self.x(row) };
                }
                if verdict.change == Change::Started {
                    from = to.clone();
                }
                let x = self.x(row);
                if let Some((report, _)) = &mut self.report {
                    report.add_row(x, verdict, self.input.rows().row(row), &expected[row * width..][..width]);
                }
                each(self, row, verdict)?;
                self.rows += 1;
            }
            for (has_reading, readings) in has_reading.iter_mut().zip(self.input.rows().columns()) {
                *has_reading = *has_reading || readings.iter().any(|reading| !reading.is_nan());
            }
        }
        log.finish().into_iter().for_each(|alarm| self.add_event(Event { alarm, from: from.clone(), to: to.clone() }));
        let dead: Vec<&str> = (0..width).filter(|&tag| !has_reading[tag]).map(|tag| self.names[tag].as_str()).collect();
        if !dead.is_empty() {
            note(format_args!("{}: not watched, for want of any reading: {}", self.file, dead.join(", ")));
        }
        Ok(())
    }

    /// A report needs what was expected of every row, which only single pushes give.
    fn judge_chunk(&mut self, context: &Context, verdicts: &mut Vec<Verdict>, expected: &mut Vec<f64>) -> Result<()> {
        let Self { input, stream, .. } = self;
        let (rows, time_ms) = (input.rows(), |row| input.time(row).map_or(0, |time| time.unix_ms));
        let times_ms: Vec<i64> = (0..rows.nrows()).map(time_ms).collect();
        verdicts.clear();
        let outcome = if self.report.is_none() {
            stream.push_rows(Some(&times_ms), rows, verdicts, &context.control())
        } else {
            expected.resize(rows.len(), f64::NAN);
            let mut rows = rows.rows().into_iter().zip(times_ms).zip(expected.chunks_mut(rows.ncols()));
            rows.try_for_each(|((row, time_ms), expected)| {
                verdicts.push(stream.push(time_ms, row)?);
                stream.expected_into(expected)
            })
        };
        outcome.with_context(|| format!("{}, line {}", self.file, input.line(verdicts.len())))
    }

    fn add_event(&mut self, event: Event) {
        self.report.iter_mut().for_each(|(report, _)| report.end_alarm(self.events.len(), &event.alarm));
        self.events.push(event);
    }

    /// Where the chunk's `row` lies on a chart's axis.
    fn x(&self, row: usize) -> f64 {
        match self.input.has_times() {
            true => self.input.time(row).map_or(f64::NAN, |time| time.wall_ms() as f64),
            false => (self.rows + 1) as f64,
        }
    }
}
