//! `gridlens codec encode`

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::codec::{Encoder, EncoderOptions, GateOptions, Model, Packet, Preset, Quality};

use super::append::{Appender, Inputs};
use super::report::EncodeReport;
use super::shot::Shot;
use super::source::{Source, SourceOptions};
use super::{choices, inspect, replace};
use crate::context::{self, Context};
use crate::output::{Cell, Output, Summary, note};

#[derive(Args)]
pub struct Arguments {
    /// A folder of PNG, TIFF or JPEG frames from one camera, taken in natural name order; a video; or `-` for raw frames
    frames: PathBuf,

    /// The archive to write
    #[arg(short, long, value_name = "ARCHIVE")]
    output: PathBuf,

    /// No decoded sample will differ from the original by more than this [default: 0, which is lossless; with --lossy, none]
    #[arg(long, value_name = "E")]
    max_error: Option<u16>,

    /// Take the fewest bytes whose root mean square error is at most this many counts, or for 8-bit frames a PSNR such as 40dB
    #[arg(long, value_name = "RMSE", value_parser = choices::quality, conflicts_with = "gate")]
    lossy: Option<Quality>,

    /// How much time is spent to save bytes
    #[arg(long, default_value = "fast", value_parser = choices::preset())]
    preset: Preset,

    /// A model from `codec fit` [default: the built-in one]
    #[arg(long)]
    model: Option<PathBuf>,

    /// Leave the model out of the archive, which then cannot be decoded without its file
    #[arg(long, requires = "model")]
    no_carry: bool,

    /// Add to the archive in place, leaving out the frames that it holds already within --max-error and --lossy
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
    source: SourceOptions,
}

enum Sink {
    New(Output),
    InPlace(Appender),
}

#[derive(Default)]
struct Totals {
    frames: usize,
    keys: usize,
    bytes: u64,
    file_bytes: u64,
    plain_bytes: u64,
    pixels: u64,
    dropped: f64,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { key_interval, kept_error, preset, .. } = *arguments;
    // A bound of 0 keeps any RMSE. To the library it would stand for no bound.
    let (max_error, lossy) =
        (arguments.max_error.unwrap_or(0), arguments.lossy.filter(|_| arguments.max_error != Some(0)));
    let source = Source::open(&arguments.frames, &arguments.source)?;
    let given = arguments.model.as_deref().map(|path| context::load(path, Model::load)).transpose()?;
    let gate = arguments.gate.map(|threshold| GateOptions { kept_error, threshold });
    let mut options = EncoderOptions { max_error, key_interval, gate, first_sequence: 0, preset, lossy };
    let mut model = given.clone().map_or_else(Model::builtin, Ok)?;
    // Bad options are refused before an archive is touched.
    let mut encoder = Encoder::new(&model, &options)?;

    let inputs = || source.paths().iter().chain(&arguments.model);
    let report = arguments.report.as_ref().map(|path| {
        ensure!(*path != arguments.output, "{} is named for two outputs", path.display());
        context.output(path, inputs().chain([&arguments.output]))
    });
    let mut report = report.transpose()?.map(|output| (output, EncodeReport::default()));
    let (mut totals, mut geometry, mut held) = (Totals::default(), None, Vec::new());
    let mut _lock = None;
    let mut sink = if arguments.append {
        let mut appender = context.with_progress("reading the archive", |control| {
            let inputs = Inputs { source: &source, options };
            Appender::open(&arguments.output, given.as_ref(), !arguments.no_carry, inputs, control)
        })?;
        (options.first_sequence, geometry) = (appender.next_sequence, appender.geometry);
        (model, held) = (appender.model.clone(), std::mem::take(&mut appender.held));
        Sink::InPlace(appender)
    } else {
        let mut output = context.output(&arguments.output, inputs())?;
        if let Some(old) = output.target() {
            _lock = replace::lock(old)?;
            if !context.overwrites() {
                context.with_progress("checking the old archive", |control| {
                    replace::check(&arguments.output, given.as_ref(), &source, control)
                })?;
            }
        }
        let header = model.archive_header(!arguments.no_carry)?;
        output.write(&header)?;
        totals.bytes = header.len() as u64;
        Sink::New(output)
    };

    if given.is_some() && model.preset() != Some(preset) && model.id() != Model::builtin()?.id() {
        let name = preset.name();
        note(format_args!(
            "the model was not fitted for the {name} preset, so it saves no bytes; `codec fit --preset {name}` makes one that does"
        ));
    }

    let is_wanted = |index: usize| held.get(index) != Some(&true);
    let expected = source.expected_frames().map(|frames| (0..frames).filter(|&index| is_wanted(index)).count());
    let mut last = None::<(Shot, Vec<u8>)>;
    context.with_progress("encoding", |control| {
        source.read_each(0..usize::MAX, is_wanted, control, |input, control| {
            let (shot, own) = (&input.shot, input.shot.geometry());
            if let Some(others) = geometry.replace(own).filter(|&others| others != own) {
                // Only a video may change its size, as cameras do. Any other change means frames of another camera.
                let (place, own) = (input.place(), shot.describe());
                ensure!(matches!(shot, Shot::Video(_)), "{place} is {own}, and the frames before it are {others}");
                ensure!(
                    input.index > 0,
                    "{place} is {own}, and the archive's frames have another size or pixel format"
                );
                last = None;
            }
            let mut encode = || -> Result<Vec<u8>> {
                let last = last.as_ref().map(|(shot, _)| shot);
                shot.check_options(&options)?;
                if last.is_none() {
                    let first_sequence = options.first_sequence.wrapping_add(totals.frames as u64);
                    let lossy = lossy.map(|quality| shot.quality_to_ask(quality)).transpose()?;
                    encoder = Encoder::new(&model, &EncoderOptions { first_sequence, lossy, ..options })?;
                }
                if let Some(attachment) = shot.new_attachment(last)? {
                    encoder.attach(&attachment)?;
                }
                Ok(encoder.encode(&shot.frame()?, input.time_ms, &input.tag(last), control)?)
            };
            let packet = encode().with_context(|| input.place())?;
            match &mut sink {
                Sink::New(output) => output.write(&packet)?,
                Sink::InPlace(appender) => appender.write(&packet)?,
            }
            let picture = encoder.picture().context("the encoder has no picture")?;
            let parsed = Packet::parse(&packet)?;
            if let Some((_, gathered)) = &mut report {
                let is_middle = expected.is_some_and(|frames| frames > 2 && totals.frames == frames / 2);
                gathered.add(is_middle, &shot.frame()?, &parsed, picture)?;
            }
            totals.frames += 1;
            totals.keys += usize::from(parsed.key().is_some());
            totals.bytes += packet.len() as u64;
            totals.file_bytes += input.bytes;
            totals.plain_bytes += own.frame_bytes() as u64;
            totals.pixels += shot.pixels();
            totals.dropped += picture.dropped_share();
            last = Some((input.shot, packet));
            Ok(())
        })
    })?;
    match sink {
        Sink::New(output) => output.finish()?,
        Sink::InPlace(appender) => appender.finish()?,
    }

    let video = if let Source::Video(video) = &source { Some(video) } else { None };
    totals.file_bytes = video.and_then(|video| video.file_bytes).unwrap_or(totals.file_bytes);
    if totals.file_bytes < totals.bytes {
        note(format_args!(
            "the source files are smaller than the archive ({} bytes against {}), as is usual for JPEG and video, \
             which have already thrown detail away; keep them, or raise --max-error or --lossy",
            totals.file_bytes, totals.bytes
        ));
    }
    let frame = last.as_ref().map(|(shot, _)| shot.describe());
    let mut summary = Summary::new()
        .fact("frames", totals.frames)
        .fact("key_frames", totals.keys)
        .fact("frame", frame.or(geometry.filter(|_| video.is_none()).map(|geometry| geometry.to_string())))
        .fact("max_error", inspect::bound_cell((lossy.is_none() || max_error > 0).then_some(max_error)))
        .fact("preset", preset.name())
        .fact("bytes", totals.bytes)
        .fact("source_file_bytes", totals.file_bytes)
        .fact("bits_per_pixel", Cell::number(8.0 * totals.bytes as f64 / totals.pixels as f64, 3))
        .fact("percent_of_plain_samples", Cell::number(100.0 * totals.bytes as f64 / totals.plain_bytes as f64, 1))
        .fact("percent_of_pixels_dropped", Cell::number(100.0 * totals.dropped / totals.frames as f64, 1));
    if let Some((quality, geometry)) = lossy.zip(geometry) {
        summary = summary.fact("max_rmse", Cell::number(quality.rmse(geometry.format())?, 4));
    }
    if let Some(video) = video.filter(|video| !video.not_kept.is_empty()) {
        summary = summary.fact("not_kept", Cell::List(video.not_kept.iter().map(Cell::from).collect()));
    }
    if let Some((output, mut gathered)) = report {
        if let Some(((shot, packet), picture)) = last.as_ref().zip(encoder.picture()) {
            gathered.end_with(&shot.frame()?, &Packet::parse(packet)?, picture)?;
        }
        gathered.save(&arguments.frames, &summary, output)?;
    }
    context.print(&summary)
}
