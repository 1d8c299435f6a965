//! `gridlens codec encode`

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::codec::{Encoder, EncoderOptions, GateOptions, Model, Packet};

use super::append::{Appender, Inputs};
use super::image::{Details, ImageFile, ImageOptions, Shading};
use super::report::EncodeReport;
use super::{folder, replace};
use crate::context::{self, Context};
use crate::output::{Cell, Output, Summary, note};

#[derive(Args)]
pub struct Arguments {
    /// A folder of PNG, TIFF or JPEG frames from one camera, taken in natural name order
    frames_dir: PathBuf,

    /// The archive to write
    #[arg(short, long, value_name = "ARCHIVE")]
    output: PathBuf,

    /// No decoded sample will differ from the original by more than this; 0 is lossless
    #[arg(long, value_name = "E", default_value_t = 0)]
    max_error: u16,

    /// A model from `codec fit` [default: the built-in one]
    #[arg(long)]
    model: Option<PathBuf>,

    /// Leave the model out of the archive, which then cannot be decoded without its file
    #[arg(long, requires = "model")]
    no_carry: bool,

    /// Add to the archive in place, leaving out the frames that it holds already within --max-error
    #[arg(long)]
    append: bool,

    /// The most frames between key frames, and so the most that one damaged packet loses
    #[arg(long, value_name = "FRAMES", default_value_t = EncoderOptions::default().key_interval)]
    key_interval: u32,

    /// Keep real changes within --kept-error, and allow --max-error only for noise; from 0 to 1, higher keeps more
    #[arg(long, value_name = "N", requires = "max_error")]
    gate: Option<f64>,

    /// The bound for the blocks that the gate keeps
    #[arg(long, value_name = "E", default_value_t = 0, requires = "gate")]
    kept_error: u16,

    /// Write a page with the size of each frame, and some frames beside their errors and dropped blocks
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    images: ImageOptions,
}

enum Sink {
    New(Output),
    InPlace(Appender),
}

#[derive(Default)]
struct Totals {
    keys: usize,
    bytes: u64,
    file_bytes: u64,
    plain_bytes: u64,
    pixels: u64,
    dropped: f64,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { max_error, key_interval, kept_error, images, .. } = *arguments;
    let mut paths = folder::list(&arguments.frames_dir)?;
    let given = arguments.model.as_deref().map(|path| context::load(path, Model::load)).transpose()?;
    let gate = arguments.gate.map(|threshold| GateOptions { kept_error, threshold });
    let mut options = EncoderOptions { max_error, key_interval, gate, first_sequence: 0 };
    let model = given.clone().map_or_else(Model::builtin, Ok)?;
    // Bad options are refused before an archive is touched.
    let mut encoder = Encoder::new(&model, &options)?;

    let inputs = || paths.iter().chain(&arguments.model);
    let report = arguments.report.as_ref().map(|path| {
        ensure!(*path != arguments.output, "{} is named for two outputs", path.display());
        context.output(path, inputs().chain([&arguments.output]))
    });
    let mut report = report.transpose()?.map(|output| (output, EncodeReport::default()));
    let (mut totals, mut geometry) = (Totals::default(), None);
    let mut _lock = None;
    let mut sink = if arguments.append {
        let appender = context.with_progress("reading the archive", |control| {
            let inputs = Inputs { paths: &mut paths, options: images, max_error };
            Appender::open(&arguments.output, given.as_ref(), !arguments.no_carry, inputs, control)
        })?;
        (options.first_sequence, geometry) = (appender.next_sequence, appender.geometry);
        encoder = Encoder::new(&appender.model, &options)?;
        Sink::InPlace(appender)
    } else {
        let mut output = context.output(&arguments.output, inputs())?;
        if let Some(old) = output.target() {
            _lock = replace::lock(old)?;
            if !context.overwrites() {
                context.with_progress("checking the old archive", |control| {
                    replace::check(&arguments.output, given.as_ref(), &paths, images, control)
                })?;
            }
        }
        let header = model.archive_header(!arguments.no_carry)?;
        output.write(&header)?;
        totals.bytes = header.len() as u64;
        Sink::New(output)
    };

    let mut attached = Details::default();
    context.with_progress("encoding", |control| {
        folder::read_each(&paths, images, control, |index, path, file, control| {
            let ImageFile { image, bytes: file_bytes, time_ms } = file;
            let (own, others) = (image.geometry, *geometry.get_or_insert(image.geometry));
            ensure!(own == others, "{} is {own}, and the frames before it are {others}", path.display());
            let mut encode = || -> Result<Vec<u8>> {
                ensure!(
                    max_error == 0 || image.details.meaning.shading != Shading::Palette,
                    "its palette has 16-bit colours, which are kept by their indexes, so only --max-error 0 can be promised"
                );
                if image.details != attached {
                    encoder.attach(&image.details.to_attachment()?)?;
                    attached.clone_from(&image.details);
                }
                Ok(encoder.encode(&image.frame()?, time_ms, folder::name(path), control)?)
            };
            let packet = encode().with_context(|| path.display().to_string())?;
            match &mut sink {
                Sink::New(output) => output.write(&packet)?,
                Sink::InPlace(appender) => appender.write(&packet)?,
            }
            let picture = encoder.picture().context("the encoder has no picture")?;
            let parsed = Packet::parse(&packet)?;
            if let Some((_, gathered)) = &mut report {
                gathered.add(index, paths.len(), &image.frame()?, &parsed, picture)?;
            }
            totals.keys += usize::from(parsed.key().is_some());
            totals.bytes += packet.len() as u64;
            totals.file_bytes += file_bytes;
            totals.plain_bytes += own.frame_bytes() as u64;
            totals.pixels += own.pixels() as u64;
            totals.dropped += picture.dropped_share();
            Ok(())
        })
    })?;
    match sink {
        Sink::New(output) => output.finish()?,
        Sink::InPlace(appender) => appender.finish()?,
    }

    if totals.file_bytes < totals.bytes {
        note(format_args!(
            "the source files are smaller than the archive ({} bytes against {}), as is usual for JPEG, which has \
             already thrown detail away; keep them, or raise --max-error",
            totals.file_bytes, totals.bytes
        ));
    }
    let summary = Summary::new()
        .fact("frames", paths.len())
        .fact("key_frames", totals.keys)
        .fact("frame", geometry.map(|geometry| geometry.to_string()))
        .fact("max_error", max_error)
        .fact("bytes", totals.bytes)
        .fact("source_file_bytes", totals.file_bytes)
        .fact("bits_per_pixel", Cell::number(8.0 * totals.bytes as f64 / totals.pixels as f64, 3))
        .fact("percent_of_plain_samples", Cell::number(100.0 * totals.bytes as f64 / totals.plain_bytes as f64, 1))
        .fact("percent_of_pixels_dropped", Cell::number(100.0 * totals.dropped / paths.len() as f64, 1));
    if let Some((output, gathered)) = report {
        gathered.save(&arguments.frames_dir, &summary, output)?;
    }
    context.print(&summary)
}
