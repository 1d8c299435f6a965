//! `gridlens fhmm decode`.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gridlens::base::resample;
use gridlens::fhmm::{self, Breakdown, Estimate, Model, Run, RunFinder, Stream, StreamOptions};
use gridlens_table::{Channels, Meter, MeterOptions, Timestamps};

use super::report::Figures;
use super::{describe, homes};
use crate::context::Context;
use crate::output::{Cell, CsvWriter, Listing, Output, Summary, row};
use crate::report::Page;

/// Up to this many estimates, about 70 MB, are decoded in one batch on all threads. A longer series is streamed,
/// unless it has inputs.
const MOST_BATCH_CELLS: usize = 1 << 22;

#[derive(Args)]
pub struct Decode {
    /// A model from `gridlens fhmm fit` or `adapt`
    model: PathBuf,

    /// A time, `mains` and the model's inputs. A column of generation, such as `solar` or `pv_power`, is added to mains
    #[arg(value_name = "MAINS.csv")]
    mains: PathBuf,

    /// The table to write: `timestamp`, then watts for each appliance, empty in a gap
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,

    /// Add each appliance's state and its probability of being on
    #[arg(long)]
    details: bool,

    /// Write only these appliances, in this order
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    appliances: Vec<String>,

    /// List every run of an appliance, with its start, end and energy
    #[arg(long, value_name = "RUNS.csv")]
    runs: Option<PathBuf>,

    /// Draw the result in a web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    meter: MeterOptions,
}

impl Decode {
    pub fn run(self, context: &Context) -> Result<()> {
        let create = |path: &PathBuf| context.output(path, [&self.model, &self.mains]);
        let output = create(&self.output)?;
        let (runs, report) =
            (self.runs.as_ref().map(create).transpose()?, self.report.as_ref().map(create).transpose()?);
        let model = homes::load_model(&self.model, &self.appliances)?;
        let (model, mut meter) = homes::open_to_decode(&model, &self.mains, &self.meter, Channels::Mains)?;
        let timestamps = meter.timestamps(model.period_ms())?;
        let samples = timestamps.grid.len;

        let mut results = Results::new(&model, timestamps, output, runs, self.details);
        results.figures = report.is_some().then(|| Figures::new(&model));
        let log_likelihood = context.with_progress("decoding", |control| {
            if samples.saturating_mul(model.names().len()) <= MOST_BATCH_CELLS || !model.input_names().is_empty() {
                in_one_batch(&model, &mut meter, &mut results, control)
            } else {
                streamed(&model, &mut meter, &mut results, control)
            }
        })?;
        let missing = results.breakdown.missing_samples();
        ensure!(missing < samples as u64, "{}: no usable rows: mains is missing throughout", self.mains.display());
        results.end_runs()?;

        let summary = describe::facts(&model, Summary::new())
            .fact("samples", samples)
            .fact("missing", missing)
            .fact("impossible_readings", meter.impossible_readings())
            .fact("mains_kwh", results.breakdown.mains_kwh())
            .fact("log_likelihood", Cell::number(log_likelihood, 3));
        let listing = results.listing();
        if let (Some(report), Some(figures)) = (report, &results.figures) {
            let mut page = Page::new("Disaggregation", self.mains.display());
            figures.draw(page.facts(&summary).table(&listing));
            page.save(report)?;
        }
        results.runs.map_or(Ok(()), CsvWriter::finish)?;
        results.csv.finish()?;
        context.print(&summary.listing("appliances", listing))
    }
}

fn in_one_batch(model: &Model, meter: &mut Meter, results: &mut Results, control: &gridlens::Control) -> Result<f64> {
    let table = meter.read(model.period_ms())?;
    let decoded = model.decode_with_inputs(&table.mains, &homes::inputs(&table), model.period_ms(), control)?;
    let mut estimates = vec![Estimate::MISSING; model.names().len()];
    for (row, &watts) in table.mains.iter().enumerate() {
        for (column, estimate) in estimates.iter_mut().enumerate() {
            let cell = (row, column);
            let on_probability = decoded.on_probability[cell] as f32;
            *estimate = Estimate { watts: decoded.watts[cell], on_probability, state: decoded.states[cell] };
        }
        results.add(watts, &estimates)?;
    }
    Ok(decoded.log_likelihood)
}

fn streamed(model: &Model, meter: &mut Meter, results: &mut Results, control: &gridlens::Control) -> Result<f64> {
    let (period_ms, samples) = (model.period_ms(), results.timestamps.grid.len);
    let (interval_ms, longest_gap_ms) = (Some(period_ms), Some(period_ms));
    let readings = resample::Options { interval_ms, longest_gap_ms, ..resample::Options::default() };
    let mut stream = Stream::new(model, &StreamOptions { readings, ..StreamOptions::default() })?;
    let (mut unsettled, missing) = (VecDeque::new(), vec![Estimate::MISSING; model.names().len()]);
    let (mut pushed, mut exports, grid) = (0, model.export_watch(), results.timestamps.grid);
    meter.stream_mains(period_ms, |chunk| {
        for &watts in chunk {
            stream.push(grid.time_ms(pushed), watts)?;
            exports.add(watts);
            pushed += 1;
        }
        if pushed == samples {
            exports.check()?;
            stream.flush()?;
        }
        unsettled.extend(chunk);
        while let Some(&watts) = unsettled.front() {
            let row =
                if f64::is_nan(watts) { Some(&missing[..]) } else { stream.next_settled().map(|row| row.estimates) };
            let Some(estimates) = row else { break };
            results.add(watts, estimates)?;
            unsettled.pop_front();
        }
        Ok(control.step(pushed, samples)?)
    })?;
    Ok(stream.log_likelihood())
}

/// Takes the decoded rows in order, and makes everything that was asked for of them.
struct Results<'a> {
    model: &'a Model,
    timestamps: Timestamps,
    csv: CsvWriter,
    runs: Option<CsvWriter>,
    figures: Option<Figures<'a>>,
    details: bool,
    rows: usize,
    breakdown: Breakdown,
    tallies: Vec<Tally>,
}

struct Tally {
    decimals: u8,
    finder: RunFinder,
    runs: u64,
}

impl<'a> Results<'a> {
    fn new(model: &'a Model, timestamps: Timestamps, output: Output, runs: Option<Output>, details: bool) -> Self {
        let suffixes: &[&str] = if details { &["", "_state", "_on_probability"] } else { &[""] };
        let columns =
            suffixes.iter().flat_map(|suffix| model.names().iter().map(move |name| format!("{name}{suffix}")));
        let tally = |(column, appliance): (usize, &fhmm::Appliance)| Tally {
            decimals: describe::decimals(&model.state_watts(column), 7),
            finder: RunFinder::new(appliance.on_watts, model.period_ms()),
            runs: 0,
        };
        Self {
            model,
            timestamps,
            csv: CsvWriter::new(output, ["timestamp".to_owned()].into_iter().chain(columns)),
            runs: runs.map(|output| CsvWriter::new(output, ["appliance", "start", "end", "kwh"])),
            figures: None,
            details,
            rows: 0,
            breakdown: Breakdown::new(model),
            tallies: model.appliances().enumerate().map(tally).collect(),
        }
    }

    fn add(&mut self, mains: f64, estimates: &[Estimate]) -> Result<()> {
        let csv = self.csv.time(self.timestamps.spell(self.rows));
        estimates
            .iter()
            .zip(&self.tallies)
            .for_each(|(estimate, tally)| _ = csv.number(estimate.watts, tally.decimals));
        if self.details {
            let state = |estimate: &Estimate| if mains.is_nan() { f64::NAN } else { estimate.state.into() };
            estimates.iter().for_each(|estimate| _ = csv.number(state(estimate), 0));
            estimates.iter().for_each(|estimate| _ = csv.number(estimate.on_probability.into(), 3));
        }
        csv.end_row()?;
        if let Some(figures) = &mut self.figures {
            figures.add(
                self.timestamps.wall_ms(self.rows),
                mains,
                estimates.iter().map(|estimate| estimate.watts),
                None,
            );
        }
        self.breakdown.add(mains, estimates.iter().map(|estimate| estimate.watts));
        if !mains.is_nan() {
            for (column, estimate) in estimates.iter().enumerate() {
                let ended = self.tallies[column].finder.push(self.rows, estimate.watts);
                self.add_run(column, ended)?;
            }
        }
        self.rows += 1;
        Ok(())
    }

    fn add_run(&mut self, column: usize, run: Option<Run>) -> Result<()> {
        let Some(Run { samples, kwh }) = run else { return Ok(()) };
        self.tallies[column].runs += 1;
        let Some(csv) = &mut self.runs else { return Ok(()) };
        csv.text(&self.model.names()[column]).time(self.timestamps.spell(samples.start));
        csv.time(self.timestamps.spell(samples.end)).number(kwh, self.tallies[column].decimals + 3).end_row()
    }

    fn end_runs(&mut self) -> Result<()> {
        (0..self.tallies.len()).try_for_each(|column| {
            let last = self.tallies[column].finder.finish();
            self.add_run(column, last)
        })
    }

    fn listing(&self) -> Listing {
        let mut listing = Listing::new(["appliance", "kwh", "share_of_mains", "runs"]);
        for ((name, tally), portion) in self.model.names().iter().zip(&self.tallies).zip(self.breakdown.appliances()) {
            listing.push(row![name, portion.kwh, Cell::number(portion.share, 3), tally.runs]);
        }
        listing
    }
}
