//! `gridlens codec`: image sequences and videos to archives and back.

mod append;
mod archive;
mod choices;
mod decode;
mod encode;
mod evaluate;
mod fit;
mod folder;
mod footage;
mod image;
mod inspect;
mod replace;
mod report;
mod shot;
mod source;
mod video;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;
pub use inspect::{describe_archive, describe_model, is_archive};

#[derive(Subcommand)]
pub enum Command {
    /// Compress a folder of frames, a video or raw frames into an archive, losslessly, within a bound or at a mean error
    #[command(after_help = "Example:\n  gridlens codec encode demo/codec/frames -o camera.glv --max-error 2")]
    Encode(encode::Arguments),

    /// Write an archive's frames as image files under their own names, as a video or as raw frames
    #[command(after_help = "Example:\n  gridlens codec decode camera.glv -o frames --from 10 --to 20")]
    Decode(decode::Arguments),

    /// Fit a model to a site's cameras, for smaller archives
    #[command(after_help = "Example:\n  gridlens codec fit demo/codec/frames -o site.model")]
    Fit(fit::Arguments),

    /// Show size, PSNR and largest error for each bound, mean error and gate threshold
    #[command(after_help = "Example:\n  gridlens codec evaluate demo/codec/frames --bounds 0,4,16")]
    Evaluate(evaluate::Arguments),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Encode(arguments) => encode::run(&arguments, context),
            Self::Decode(arguments) => decode::run(&arguments, context),
            Self::Fit(arguments) => fit::run(&arguments, context),
            Self::Evaluate(arguments) => evaluate::run(&arguments, context),
        }
    }
}
