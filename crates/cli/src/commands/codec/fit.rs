//! `gridlens codec fit`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens::codec::{FitOptions, Footage, Model, Preset};

use super::footage::{self, Part};
use super::source::{Source, SourceOptions};
use super::{choices, inspect};
use crate::context::Context;
use crate::output::Summary;

/// The default training looks at some 30 million pixels, so more footage than this would go unseen.
const FOOTAGE_BYTES: usize = 512 << 20;

#[derive(Args)]
pub struct Arguments {
    /// A folder of frames or a video for each camera; a few hundred typical frames are enough
    #[arg(required = true)]
    frames: Vec<PathBuf>,

    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// The bound to do best at; the model works at any [default: all bounds]
    #[arg(long, value_name = "E")]
    max_error: Option<u16>,

    /// The preset to do best with; the model works with either
    #[arg(long, default_value = "fast", value_parser = choices::preset())]
    preset: Preset,

    /// Training steps for the predictor; 0 keeps the built-in one
    #[arg(long, value_name = "N", default_value_t = FitOptions::default().steps)]
    steps: u32,

    /// Training steps for the gate, such as 2000; 0 keeps the built-in one
    #[arg(long, value_name = "N", default_value_t = 0)]
    gate_steps: u32,

    /// Use only the first third of each camera, so that `evaluate --after-first-third` is a fair test
    #[arg(long)]
    first_third: bool,

    /// Make a general model from random weights, as the built-in one was made
    #[arg(long)]
    from_scratch: bool,

    /// Seeds the choice of clips
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { max_error, steps, gate_steps, from_scratch, seed, preset, .. } = *arguments;
    let cameras =
        arguments.frames.iter().map(|path| Source::open(path, &arguments.source)).collect::<Result<Vec<_>>>()?;
    let output = context.output(&arguments.output, cameras.iter().flat_map(Source::paths))?;
    let (mut footage, part) = (Footage::default(), if arguments.first_third { Part::FirstThird } else { Part::All });
    for camera in &cameras {
        context.with_progress("reading", |control| {
            footage::add(&mut footage, camera, part, FOOTAGE_BYTES / cameras.len(), control)
        })?;
    }
    let options = FitOptions { steps, gate_steps, max_error, from_scratch, seed, preset };
    let model = context.with_progress("fitting", |control| Model::fit(&footage, &options, control))?;
    let bytes = model.save()?;
    output.save(&bytes)?;
    let summary =
        Summary::new().fact("cameras", cameras.len()).fact("frames", footage.frames()).fact("bytes", bytes.len());
    context.print(&inspect::describe_model(&bytes, summary)?)
}
