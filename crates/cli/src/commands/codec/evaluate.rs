//! `gridlens codec evaluate`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens::codec::{
    self, Correlations, EncoderOptions, Evaluation, Footage, GateOptions, Model, PixelFormat, Preset, Quality,
};

use super::footage::{self, Part};
use super::source::{Source, SourceOptions};
use super::{choices, report};
use crate::context::{self, Context};
use crate::output::{Cell, Listing, Summary, note, row};

/// Each row of the results encodes and decodes all of this, in some ten seconds.
const FOOTAGE_BYTES: usize = 64 << 20;
const MEASURES: [&str; 6] =
    ["bits_per_pixel", "percent_removed", "psnr_db", "largest_error", "percent_dropped", "rmse"];

#[derive(Args)]
pub struct Arguments {
    /// A folder of PNG, TIFF or JPEG frames from one camera, a video, or `-` for raw frames
    frames: PathBuf,

    /// A model from `codec fit` [default: the built-in one]
    #[arg(long)]
    model: Option<PathBuf>,

    /// The bounds to try
    #[arg(long, value_name = "E,...", value_delimiter = ',', default_value = "0,1,2,4,8")]
    bounds: Vec<u16>,

    /// The mean errors to try in the lossy mode, each an RMSE in counts or a PSNR such as 40dB
    #[arg(long, value_name = "RMSE,...", value_delimiter = ',', value_parser = choices::quality)]
    lossy: Vec<Quality>,

    /// How much time is spent to save bytes
    #[arg(long, default_value = "fast", value_parser = choices::preset())]
    preset: Preset,

    /// The gate's thresholds to try
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "0.3,0.4,0.5,0.6,0.7,0.8")]
    thresholds: Vec<f64>,

    /// The gate's loose bound
    #[arg(long, value_name = "E", default_value_t = 8)]
    max_error: u16,

    /// The gate's bound for the blocks that it keeps
    #[arg(long, value_name = "E", default_value_t = 2)]
    kept_error: u16,

    /// Leave the gate out, which is much quicker
    #[arg(long, conflicts_with_all = ["thresholds", "max_error", "kept_error"])]
    no_gate: bool,

    /// Leave out the frames that `fit --first-third` learned from
    #[arg(long)]
    after_first_third: bool,

    /// Write the results as a page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { max_error, kept_error, .. } = *arguments;
    let source = Source::open(&arguments.frames, &arguments.source)?;
    let model =
        arguments.model.as_deref().map_or_else(|| Ok(Model::builtin()?), |path| context::load(path, Model::load))?;
    let page = arguments
        .report
        .as_ref()
        .map(|path| context.output(path, source.paths().iter().chain(&arguments.model)))
        .transpose()?;
    let mut footage = Footage::default();
    let part = if arguments.after_first_third { Part::AfterFirstThird } else { Part::All };
    let coded_per_pixel = context
        .with_progress("reading", |control| footage::add(&mut footage, &source, part, FOOTAGE_BYTES, control))?;

    let thresholds = if arguments.no_gate { &[][..] } else { &arguments.thresholds };
    let common = EncoderOptions { preset: arguments.preset, ..Default::default() };
    let lossy = arguments.lossy.iter().map(|&quality| EncoderOptions { lossy: Some(quality), ..common });
    let plain = arguments.bounds.iter().map(|&max_error| EncoderOptions { max_error, ..common });
    let gate = |&threshold| Some(GateOptions { kept_error, threshold });
    let gated = thresholds.iter().map(|threshold| EncoderOptions { max_error, gate: gate(threshold), ..common });
    let all: Vec<EncoderOptions> = plain.chain(lossy).chain(gated).collect();
    let results = context.with_progress("evaluating", |control| {
        control.map(&all, |options, control| {
            let result = codec::evaluate(&model, &footage, options, control)?;
            Ok((*options, Evaluation { bits_per_pixel: result.bits_per_pixel * coded_per_pixel, ..result }))
        })
    })?;
    let mut bounds = Listing::new(["max_error"].into_iter().chain(MEASURES));
    let mut goals = Listing::new(["max_rmse"].into_iter().chain(MEASURES));
    let mut gates = Listing::new(["threshold"].into_iter().chain(MEASURES));
    for (options, result) in &results {
        match (options.gate, options.lossy) {
            (Some(gate), _) => gates.push(measures(Cell::number(gate.threshold, 2), result)),
            (_, Some(quality)) => goals.push(measures(Cell::number(quality.rmse(PixelFormat::Grey8)?, 3), result)),
            _ => bounds.push(measures(options.max_error.into(), result)),
        }
    }

    let mut patches =
        Listing::new(["threshold", "percent_of_still_dropped", "kept_by_gate", "kept_by_largest", "kept_by_mean"]);
    let mut trials = Vec::new();
    if !thresholds.is_empty() {
        let tried = context
            .with_progress("planting patches", |control| codec::gate_trial(&model, &footage, thresholds, control));
        trials = tried.inspect_err(|error| note(format_args!("no patches were planted: {error}"))).unwrap_or_default();
    }
    for (&threshold, trial) in thresholds.iter().zip(&trials) {
        let shares = [trial.dropped_share, trial.kept_by_gate, trial.kept_by_largest, trial.kept_by_mean];
        patches.push([Cell::number(threshold, 2)].into_iter().chain(shares.map(percent)).collect());
    }
    let correlations = Correlations::of(&footage, &context.control())?;
    let summary = Summary::new()
        .fact("frames", footage.frames())
        .fact("correlation_across", Cell::number(correlations.across, 4))
        .fact("correlation_down", Cell::number(correlations.down, 4))
        .fact("correlation_between_frames", Cell::number(correlations.between_frames, 4));
    if let Some(output) = page {
        let tables = [("Bounds", &bounds), ("Lossy", &goals), ("Gate", &gates), ("Planted patches kept (%)", &patches)];
        report::evaluation(&arguments.frames, &summary, &results, &trials, tables).save(output)?;
    }
    context.print(
        &summary
            .listing("bounds", bounds)
            .listing("lossy", goals)
            .listing("gate", gates)
            .listing("percent_of_planted_patches", patches),
    )
}

fn percent(share: f64) -> Cell {
    Cell::number(100.0 * share, 1)
}

fn measures(setting: Cell, result: &Evaluation) -> Vec<Cell> {
    let removed = percent(1.0 - result.bytes as f64 / result.plain_bytes as f64);
    let psnr_db = result.psnr_db.is_finite().then(|| Cell::number(result.psnr_db, 2));
    row![
        setting,
        Cell::number(result.bits_per_pixel, 4),
        removed,
        psnr_db,
        result.largest_error,
        percent(result.dropped_share),
        Cell::number(result.rmse, 3)
    ]
}
