//! `gridlens fhmm fit`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridlens::base::{Names, names};
use gridlens::fhmm::{self, Home, Inputs, Method, Model, Options};
use gridlens_table::{Channels, Meter, MeterOptions, duration_ms};

use super::evaluate::Evaluation;
use super::{describe, homes};
use crate::context::Context;
use crate::output::Summary;
use crate::report::Page;

const METHODS: [Method; 4] = [Method::Auto, Method::Edges, Method::Levels, Method::Refined];

#[derive(Args)]
pub struct Fit {
    /// A table for each home: a time, `mains`, and a column for each appliance. A column of generation, such as
    /// `solar` or `pv_power`, is added to mains
    #[arg(required = true, value_name = "TRAIN.csv")]
    homes: Vec<PathBuf>,

    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// `edges` suits real homes, and `refined` adds boosted trees and neural networks to it; `levels` suits circuits
    /// whose appliances are the whole load; `auto` tries the last two on days that they have not seen
    #[arg(long, default_value = "auto", value_parser = method())]
    method: Method,

    /// Time between the model's samples, such as 60s [default: that of the coarsest table]
    #[arg(long, value_name = "DURATION", value_parser = duration_ms)]
    period: Option<i64>,

    /// Learn only these columns; the others count as load with no sub-meter
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    appliances: Vec<String>,

    /// A column that the meter also knows when decoding, such as reactive power or a temperature; may be repeated
    #[arg(long = "input", value_name = "COLUMN")]
    inputs: Vec<String>,

    /// An appliance's number of power levels, off included, such as fridge=3
    #[arg(long, value_name = "NAME=N", value_parser = setting::<usize>)]
    states: Vec<(String, usize)>,

    /// The power from which an appliance counts as on, such as kettle=200
    #[arg(long, value_name = "NAME=W", value_parser = setting::<f64>)]
    on_watts: Vec<(String, f64)>,

    /// Keep this share of each table's end out of the model, and score on it
    #[arg(long, value_name = "SHARE", value_parser = share)]
    holdout: Option<f64>,

    /// Training steps of each network; fitting takes time in proportion [default: 1200, or 700 from a period of 5m]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroUsize>,

    /// Seed of the boosted trees and the networks
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Draw the model on the first home, in a web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    meter: MeterOptions,
}

impl Fit {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = context.output(&self.output, &self.homes)?;
        let report = self.report.as_ref().map(|path| context.output(path, &self.homes)).transpose()?;
        let open =
            |path: &PathBuf| Meter::open_with_inputs(path, &self.meter, Channels::MainsAndAppliances, &self.inputs);
        let mut meters = self.homes.iter().map(open).collect::<Result<Vec<_>>>()?;
        let names = self.names(&meters)?;
        let period_ms = self.period.or(meters.iter().map(Meter::interval_ms).max()).context("there are no tables")?;
        let mut tables = Vec::new();
        for (meter, path) in meters.iter_mut().zip(&self.homes) {
            fhmm::check_interval(meter.interval_ms(), period_ms).with_context(|| path.display().to_string())?;
            tables.push(homes::read(meter, path, &names, period_ms)?);
        }
        let impossible_readings: usize = meters.iter().map(Meter::impossible_readings).sum();
        let input_names = meters[0].inputs();
        drop(meters);

        let options = Options {
            method: self.method,
            states: by_appliance(&self.states, &names, 0).context("--states")?,
            on_watts: by_appliance(&self.on_watts, &names, f64::NAN).context("--on-watts")?,
            seed: self.seed,
            steps: self.steps.map_or(0, NonZeroUsize::get),
            // The tables were screened ahead of their resampling.
            keep_readings: true,
        };
        // With no holdout, a home is both learned from and drawn whole.
        let split = |home| self.holdout.map_or((home, home), |share| Home::split(&home, share, period_ms));
        let (training, ends): (Vec<Home>, Vec<Home>) = tables.iter().map(homes::home).map(split).unzip();
        let known =
            tables.iter().zip(&training).map(|(table, home)| homes::inputs(table).rows(0..home.mains.len(), period_ms));
        let inputs: Vec<Inputs> = known.collect();
        let fit = |control: &_| {
            Model::fit_with_inputs(&training, &names, &inputs, &input_names, period_ms, &options, control)
        };
        let model = context.with_progress("fitting", fit)?.keeping_readings();
        describe::note_limits(&model);

        let samples: usize = training.iter().map(|home| home.mains.len()).sum();
        let summary = describe::facts(&model, Summary::new()).fact("homes", tables.len()).fact("samples", samples);
        let summary = summary.fact("impossible_readings", impossible_readings);
        let mut summary = summary.listing("appliances", describe::appliances(&model));
        summary = describe::with_trial(&model, summary);
        let mut evaluation = Evaluation::new(&model, report.is_some());
        let tried = if self.holdout.is_some() { tables.len() } else { usize::from(report.is_some()) };
        for ((table, path), end) in tables.iter().zip(&self.homes).zip(&ends).take(tried) {
            evaluation.add(context, path, table, table.mains.len() - end.mains.len())?;
        }
        if self.holdout.is_some() {
            summary = evaluation.means(summary).listing("holdout", evaluation.listing());
        }
        if let Some(report) = report {
            let mut page = Page::new("Disaggregation model", self.homes[0].display());
            page.facts(&summary).heading("Training").table(&describe::appliances(&model));
            if let Some(trial) = describe::trial(&model) {
                page.heading("Trial").text("The errors on training days that the model had not seen.").table(&trial);
            }
            if self.holdout.is_none() {
                page.text("What follows is on the training data, which flatters the model. Use --holdout to judge it.");
            }
            evaluation.draw(&mut page);
            page.save(report)?;
        }
        output.save(&model.save()?)?;
        context.print(&summary)
    }

    /// The chosen appliances, or else all that any home has.
    fn names(&self, meters: &[Meter]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for meter in meters {
            let own = meter.appliances();
            let is_new = |name: &&String| names::find(name, &names).is_none();
            let new: Vec<String> = own.iter().filter(is_new).cloned().collect();
            names.extend(new);
        }
        ensure!(!names.is_empty(), "there is no appliance to learn: a table needs a column for each, beside mains");
        if self.appliances.is_empty() {
            return Ok(names);
        }
        let chosen = Names::new(&self.appliances, "appliance")?.positions_in(&names, "appliance")?;
        Ok(chosen.into_iter().map(|position| names[position].clone()).collect())
    }
}

/// A value for each of `names`: `unset`, unless `settings` has one.
fn by_appliance<T: Copy>(settings: &[(String, T)], names: &[String], unset: T) -> Result<Vec<T>> {
    let (named, given): (Vec<&String>, Vec<T>) = settings.iter().map(|(name, value)| (name, *value)).unzip();
    let mut values = vec![unset; names.len()];
    for (position, value) in Names::new(&named, "appliance")?.positions_in(names, "appliance")?.into_iter().zip(given) {
        values[position] = value;
    }
    Ok(values)
}

fn method() -> impl TypedValueParser<Value = Method> {
    let named = |name: String| METHODS.into_iter().find(|method| method.name() == name).unwrap_or_default();
    PossibleValuesParser::new(METHODS.map(Method::name)).map(named)
}

fn setting<T: FromStr>(text: &str) -> Result<(String, T), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(name, value)| Some((name.to_owned(), value.trim().parse().ok()?)));
    parsed.ok_or("give an appliance, an equals sign and a number")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| 0.0 < *share && *share < 1.0).ok_or("give a share between 0 and 1, such as 0.3")
}
