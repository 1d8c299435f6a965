//! A running `ffmpeg` that encodes frames into the draft of an output.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};

use super::clip::{Clip, Clock, Look, Shape};
use super::ffmpeg::{self, Running, Version};
use super::format::{Colour, Format};
use super::frame::VideoFrame;
use super::probe::{Packets, Probe};
use super::timeline::Timeline;
use super::{matroska, rotation};
use crate::output::{count, note};

/// How a video file is to be written.
#[derive(Clone, Copy)]
pub struct Settings {
    /// ffmpeg's name for the container.
    pub container: &'static str,
    /// x264's rate factor, for a lossy copy.
    pub crf: Option<u8>,
    pub version: Version,
    pub threads: usize,
}

impl Settings {
    fn is_mp4(self) -> bool {
        matches!(self.container, "mp4" | "mov")
    }
}

pub struct Encoding {
    settings: Settings,
    ffmpeg: Running,
    /// The draft, and its name if it has one.
    draft: (File, Option<PathBuf>),
    /// The format in which ffmpeg is given the frames.
    format: Format,
    rotation: u16,
    timeline: Timeline,
}

impl Encoding {
    /// Starts a video like its `first` frame, which is still to be written. `clock` stands in for that frame's own.
    pub fn start(settings: Settings, draft: (File, Option<PathBuf>), first: &VideoFrame, clock: Clock) -> Result<Self> {
        let (Clip { shape, look, .. }, Settings { container, version, .. }) = (&first.clip, settings);
        let format = first.format.for_ffv1()?;
        let code = format.code().with_context(|| format!("no video file can hold {shape}; write raw frames"))?;
        let (timeline, mut command) = (Timeline::new(clock), ffmpeg::command("ffmpeg", "error"));
        command.args(["-nostdin", "-y", "-xerror", "-noautorotate"]);
        if look.rotation != 0 && version >= Version::RELEASE_6_0 {
            command.args(["-display_rotation", &look.rotation.to_string()]);
        }
        command.args(["-f", "matroska", "-i", "pipe:0"]).args(version.passthrough());
        command.args(["-enc_time_base", &format!("1/{}", timeline.per_second)]);
        command.args(codec_options(settings, shape, &format, look)?);
        if settings.is_mp4() {
            command.args(["-movflags", "+faststart"]);
        }
        if let Some(start) =
            clock.start_ms.and_then(|_| jiff::Timestamp::from_millisecond(clock.time_ms(first.label.ticks)).ok())
        {
            command.args(["-metadata", &format!("creation_time={start:.3}")]);
        }
        // With no random identifier in the file, the same command writes the same bytes again.
        command.args(["-fflags", "+bitexact", "-flags:v", "+bitexact", "-f", container]);
        // Unlike `pipe:1`, this name lets ffmpeg seek, as it must to finish the file.
        command.arg(ffmpeg::url(draft.1.as_deref().unwrap_or(Path::new("/proc/self/fd/1"))));
        let ffmpeg = Running::start(command.stdin(Stdio::piped()).stdout(draft.0.try_clone()?))?;
        let mut encoding = Self { settings, ffmpeg, draft, format, rotation: look.rotation, timeline };
        let frame_ns = clock.frame_rate.inverse().rescale(1, 1_000_000_000);
        encoding.send(&matroska::header(shape, code, frame_ns as u64))?;
        Ok(encoding)
    }

    pub fn write(&mut self, frame: &VideoFrame, clock: Clock) -> Result<()> {
        let (raw, time_ns) = (frame.to_raw(&self.format)?, self.timeline.place(clock, &frame.label));
        self.send(&matroska::frame_head(time_ns, raw.len()))?;
        self.send(&raw)
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        if self.ffmpeg.child.stdin.as_mut().is_none_or(|pipe| pipe.write_all(bytes).is_err()) {
            self.ffmpeg.wait()?;
            bail!("ffmpeg ended before the last frame");
        }
        Ok(())
    }

    /// Ends the file, checks that it has all its `frames`, and gives the pixel format that it is decoded to.
    pub fn finish(mut self, frames: usize) -> Result<String> {
        self.ffmpeg.wait()?;
        // Before release 6.1, ffmpeg can report a full disk and still succeed.
        ensure!(self.ffmpeg.complaints.is_empty(), "ffmpeg failed: {}", self.ffmpeg.complaints.join("; "));
        let (file, name) = &self.draft;
        if self.rotation != 0 && self.settings.is_mp4() {
            rotation::write(file, self.rotation)?;
        }
        let path = name.as_deref().unwrap_or(Path::new("/proc/self/fd/0"));
        let written = Packets::count(path, file.try_clone()?.into(), 0)?.shown;
        ensure!(written == frames, "ffmpeg wrote {written} of {}", count(frames, "frame"));
        let stream = Probe::new(path, file.try_clone()?.into())?.streams.pop().context("ffmpeg wrote no video")?;

        if stream.look().rotation != self.rotation {
            note(format_args!(
                "a player is to turn these frames by {} degrees counter-clockwise, which this ffmpeg cannot note in \
                 such a file; an .mp4 keeps it",
                self.rotation
            ));
        }
        let Timeline { joins, moved, is_dense, .. } = self.timeline;
        if joins > 0 {
            note(format_args!("joined {} clips end to end", joins + 1));
        }
        if moved > 0 {
            note(format_args!(
                "the time did not rise at {}, and was moved up to follow the last",
                count(moved, "frame")
            ));
        }
        if is_dense && self.settings.container == "matroska" {
            note("some frames are under a millisecond apart, which an .mkv cannot tell; a .nut keeps their times");
        }
        Ok(stream.text("pix_fmt").into())
    }
}

/// The options that choose the codec and its pixel format, and pass the `look` on.
fn codec_options(settings: Settings, shape: &Shape, format: &Format, look: &Look) -> Result<Vec<String>> {
    let [across, down] = format.halvings.map(|halvings| 1u32 << halvings);
    let divides_into =
        |parts: u32| shape.width.is_multiple_of(parts * across) && shape.height.is_multiple_of(parts * down);
    let mut filters = look_filters(look);
    // A plus sign makes it an error for ffmpeg to convert. x264's bytes depend on its threads, so those are fixed.
    let exact = format!("-pix_fmt +{}", format.name);
    let mut options = match (settings.crf, settings.is_mp4()) {
        (Some(crf), _) => {
            let matrix =
                if format.colour() == Colour::Rgb { ":out_color_matrix=bt709,setparams=colorspace=bt709" } else { "" };
            filters += &format!(",scale=ceil(iw/2)*2:ceil(ih/2)*2:out_range=tv{matrix},setparams=range=tv");
            format!("-c:v libx264 -threads 4 -crf {crf} -pix_fmt yuv420p")
        }
        (None, true) => {
            let is_known = matches!((format.colour(), format.bits), (_, 8) | (Colour::Grey | Colour::Yuv, 10));
            ensure!(
                is_known && !format.has_alpha() && down <= across && across <= 2 && divides_into(1),
                "H.264 cannot hold {shape} without loss; write an .mkv, or pass --crf for a lossy copy"
            );
            let encoder = if format.colour() == Colour::Rgb { "libx264rgb" } else { "libx264" };
            format!("-c:v {encoder} -threads 4 -qp 0 -preset fast {exact}")
        }
        // Slices give FFV1 its threads, but before ffmpeg 7.1 one that starts within a chroma sample loses chroma.
        (None, _) if divides_into(4) && shape.width.min(shape.height) >= 128 => {
            format!("-c:v ffv1 -level 3 -slices 16 -threads {} {exact}", settings.threads.min(16))
        }
        (None, _) => format!("-c:v ffv1 -level 1 {exact}"),
    };
    // From release 7.1, an encoder takes the full range only when it is told to.
    if !look.range.is_empty() && settings.crf.is_none() {
        options += &format!(" -color_range {}", look.range);
    }
    if !look.chroma_location.is_empty() {
        options += &format!(" -chroma_sample_location {}", look.chroma_location);
    }
    Ok(options.split(' ').chain(["-vf", &filters]).map(String::from).collect())
}

/// The filters that mark the frames with their `look`. They change no sample.
fn look_filters(look: &Look) -> String {
    let field_mode = match look.field_order.as_str() {
        "tt" | "tb" => "tff",
        "bb" | "bt" => "bff",
        _ => "prog",
    };
    let mut filters = format!("setparams=field_mode={field_mode}");
    let colours = [
        ("range", &look.range),
        ("color_primaries", &look.primaries),
        ("color_trc", &look.transfer),
        ("colorspace", &look.matrix),
    ];
    filters.extend(colours.iter().filter(|(_, word)| !word.is_empty()).map(|(key, word)| format!(":{key}={word}")));
    filters.extend(look.aspect.map(|aspect| format!(",setsar=sar={aspect}:max=65535")));
    filters
}
