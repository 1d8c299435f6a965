//! `gridlens codec fit`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens::codec::{FitOptions, Footage, Model};

use super::image::ImageOptions;
use super::{folder, inspect};
use crate::context::Context;
use crate::output::Summary;

/// The default training looks at some 40 million pixels, so more footage than this would go unseen.
const FOOTAGE_BYTES: usize = 512 << 20;

#[derive(Args)]
pub struct Arguments {
    /// A folder of frames for each camera; a few hundred typical frames are enough
    #[arg(required = true)]
    frames_dir: Vec<PathBuf>,

    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// The bound to do best at; the model works at any [default: all bounds]
    #[arg(long, value_name = "E")]
    max_error: Option<u16>,

    /// Training steps for the predictor; 0 keeps the built-in one
    #[arg(long, value_name = "N", default_value_t = FitOptions::default().steps)]
    steps: u32,

    /// Training steps for the gate, such as 2000; 0 keeps the built-in one
    #[arg(long, value_name = "N", default_value_t = 0)]
    gate_steps: u32,

    /// Use only the first third of each folder, so that `evaluate --after-first-third` is a fair test
    #[arg(long)]
    first_third: bool,

    /// Make a general model from random weights, as the built-in one was made
    #[arg(long)]
    from_scratch: bool,

    /// Seeds the choice of clips
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    images: ImageOptions,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { max_error, steps, gate_steps, from_scratch, seed, .. } = *arguments;
    let cameras = arguments.frames_dir.iter().map(|folder| folder::list(folder)).collect::<Result<Vec<_>>>()?;
    let output = context.output(&arguments.output, cameras.iter().flatten())?;
    let mut footage = Footage::default();
    for paths in &cameras {
        let paths = &paths[..if arguments.first_third { paths.len() / 3 } else { paths.len() }];
        context.with_progress("reading", |control| {
            folder::add_footage(&mut footage, paths, arguments.images, FOOTAGE_BYTES / cameras.len(), control)
        })?;
    }
    let options = FitOptions { steps, gate_steps, max_error, from_scratch, seed };
    let model = context.with_progress("fitting", |control| Model::fit(&footage, &options, control))?;
    let bytes = model.save()?;
    output.save(&bytes)?;
    let summary =
        Summary::new().fact("cameras", cameras.len()).fact("frames", footage.frames()).fact("bytes", bytes.len());
    context.print(&inspect::describe_model(&bytes, summary)?)
}
