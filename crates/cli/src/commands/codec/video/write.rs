//! Decoded frames to a video file or to raw frames.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;

use super::super::image::Image;
use super::clip::{Clip, Clock};
use super::encoding::{Encoding, Settings};
use super::ffmpeg::Version;
use super::frame::VideoFrame;
use super::ratio::Ratio;
use crate::context::Context;
use crate::output::{Output, Replaces, Summary, note};

/// Each extension that is written, and ffmpeg's name for its container.
const CONTAINERS: [(&str, &str); 4] = [("mkv", "matroska"), ("nut", "nut"), ("mp4", "mp4"), ("mov", "mov")];
const RAW: [&str; 2] = ["raw", "yuv"];
/// Nobody wants a folder of such a name, and these containers cannot hold every frame exactly with its time.
const OTHER_VIDEO: [&str; 14] =
    ["avi", "webm", "m4v", "ts", "mts", "mpg", "mpeg", "flv", "wmv", "y4m", "gif", "h264", "h265", "hevc"];

/// The options of a command that writes video.
#[derive(Args, Clone, Copy, Default, PartialEq)]
#[group(skip)]
pub struct WriteOptions {
    /// Space the frames evenly at this rate [default: a video's own times, and 25 for images]
    #[arg(long, value_name = "FPS", help_heading = "Video")]
    frame_rate: Option<Ratio>,

    /// Write a lossy H.264 copy that any player shows, and that keeps no bound; lower is better, and 18 is good
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=51), help_heading = "Video")]
    crf: Option<u8>,
}

pub struct Writer {
    path: PathBuf,
    options: WriteOptions,
    /// `None` for raw frames.
    settings: Option<Settings>,
    /// Dropped before the output, so that ffmpeg has ended when the draft is removed.
    encoding: Option<Encoding>,
    output: Output,
    /// The first frame's.
    clip: Option<Clip>,
    pub frames: usize,
    has_images: bool,
    has_metadata: bool,
    has_other_looks: bool,
}

impl Writer {
    /// A writer, if `path` names a video or raw frames. Any other name is a folder's.
    pub fn create(path: &Path, options: WriteOptions, inputs: &[&Path], context: &Context) -> Result<Option<Self>> {
        let ends_in_slash = path.to_string_lossy().ends_with(std::path::is_separator);
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_folder = path != Path::new("-") && (ends_in_slash || path.is_dir());
        let container = CONTAINERS.iter().find(|known| known.0 == extension && !is_folder).map(|known| known.1);
        ensure!(
            is_folder || !OTHER_VIDEO.contains(&extension.as_str()),
            "cannot write {}: a video is written as .mkv, .nut, .mp4 or .mov, and raw frames as .raw or .yuv",
            path.display()
        );
        ensure!(
            container.is_some() || options == WriteOptions::default(),
            "--crf and --frame-rate are for a video file, such as -o NAME.mkv"
        );
        let is_stream =
            ["-", "/dev/stdout"].iter().any(|name| path == Path::new(name)) || (path.exists() && !path.is_file());
        if is_folder || !(container.is_some() || is_stream || RAW.contains(&extension.as_str())) {
            return Ok(None);
        }
        ensure!(container.is_none() || !is_stream, "cannot write {}: a video needs a plain file", path.display());
        let threads = context.control().threads();
        let settings = container
            .map(|container| Version::find().map(|version| Settings { container, crf: options.crf, version, threads }));
        Ok(Some(Self {
            path: path.to_owned(),
            options,
            settings: settings.transpose()?,
            encoding: None,
            // Another video of this name may be the original, with its sound and without the bound's errors.
            output: context.output_over(Replaces::Copy, path, inputs)?,
            clip: None,
            frames: 0,
            has_images: false,
            has_metadata: false,
            has_other_looks: false,
        }))
    }

    /// Adds an image, which is frame `number` of its archive.
    pub fn write_image(&mut self, image: Image, number: u64) -> Result<()> {
        (self.has_images, self.has_metadata) = (true, self.has_metadata || !image.details.chunks.is_empty());
        self.write(VideoFrame::from_image(image, number).with_context(|| format!("frame {number}"))?, number)
    }

    /// Adds frame `number` of an archive.
    pub fn write(&mut self, mut frame: VideoFrame, number: u64) -> Result<()> {
        let first = self.clip.get_or_insert_with(|| frame.clip.clone());
        if frame.clip.shape != first.shape {
            bail!(
                "cannot write {}: frame {number} is {}, and those before it are {}; write the parts with --to {} and \
                 --from {number}",
                self.path.display(),
                frame.clip.shape,
                first.shape,
                number.saturating_sub(1)
            );
        }
        self.has_other_looks |= frame.clip.look != first.look;
        let mut clock = frame.clip.clock;
        if let Some(rate) = self.options.frame_rate {
            clock = Clock::even(rate);
            (frame.label.number, frame.label.ticks) = (self.frames, self.frames as i64);
            frame.label.name.clear();
        }
        self.frames += 1;
        let Some(settings) = self.settings else { return self.output.write(&frame.to_raw(&frame.format)?) };
        let mut encode = || match &mut self.encoding {
            Some(encoding) => encoding.write(&frame, clock),
            slot => slot.insert(Encoding::start(settings, self.output.lend()?, &frame, clock)?).write(&frame, clock),
        };
        encode().with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Puts the file in place, unless it has no frame, and describes it.
    pub fn finish(self, summary: Summary) -> Result<Summary> {
        let Self { path, options, encoding, output, clip, frames, .. } = self;
        let Some(Clip { shape, look, .. }) = clip else { return Ok(summary) };
        let mut pixel_format = shape.pixel_format;
        if let Some(encoding) = encoding {
            pixel_format = encoding.finish(frames).with_context(|| format!("cannot write {}", path.display()))?;
            output.finish_lent()?;
            if self.has_images && options.frame_rate.is_none() {
                note("the images are shown at 25 frames a second; --frame-rate sets another rate");
            }
            if self.has_other_looks {
                note("the clips differ in their rotation or colour tags, and the video has those of the first");
            }
            if options.crf.is_some() {
                note(format_args!("{} is a lossy copy, for which the archive's bound does not hold", path.display()));
            }
        } else {
            output.finish()?;
            if look.rotation != 0 {
                note(format_args!("a player is to turn these frames by {} degrees counter-clockwise", look.rotation));
            }
        }
        if self.has_metadata {
            note("the images' metadata is not written; decode to a folder for that");
        }
        Ok(summary
            .fact("file", path.display().to_string())
            .fact("size", format!("{}x{}", shape.width, shape.height))
            .fact("pixel_format", pixel_format))
    }
}
