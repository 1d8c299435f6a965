//! A running `ffmpeg` that decodes one stream to raw frames.
//!
//! The samples come down a pipe, and a filter logs each frame's time, size and pixel format just before. ffmpeg is told
//! not to scale, convert, turn, drop or repeat a frame, even where the size changes. It cannot go on where the pixel
//! format changes.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::ChildStdout;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::clip::Shape;
use super::ffmpeg::{self, FRAME_FILTER, Line, Running, Version};
use super::probe::Stream;

/// A frame's line is written before its samples, so this only ends a wait for a line that cannot be understood.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Decoding {
    pub ffmpeg: Running,
    pub samples: BufReader<ChildStdout>,
}

/// The format to which ffmpeg widens one whose samples are not whole bytes or not colours. That loses nothing.
pub fn widened(pixel_format: &str) -> Option<&'static str> {
    match pixel_format {
        "pal8" => Some("rgba"),
        "monow" | "monob" => Some("gray"),
        "rgb555le" | "rgb555be" | "rgb565le" | "rgb565be" => Some("rgb24"),
        _ => None,
    }
}

impl Decoding {
    pub fn start(path: &Path, stream: &Stream, version: Version, accept_damage: bool, threads: usize) -> Result<Self> {
        let widen = widened(stream.text("pix_fmt")).map(|name| format!("scale,format={name},"));
        let time_base = stream.clock(None)?.time_base;
        let filters = format!("{}settb={time_base},{FRAME_FILTER}=checksum=0", widen.unwrap_or_default());
        let mut command = ffmpeg::command("ffmpeg", "info");
        command.args(["-nostdin", "-nostats", "-copyts", "-noautorotate"]);
        command.args((!accept_damage).then_some("-xerror"));
        if version >= Version::RELEASE_7_1 {
            // Earlier releases do not crop as the container asks, and all are to give the same frames.
            command.args(["-apply_cropping", "codec"]);
        }
        // ffmpeg's decoders gain nothing from more threads than this.
        command.args(["-err_detect", "crccheck", "-threads", &threads.min(16).to_string()]).args(ffmpeg::input(path));
        command.args(["-map", &format!("0:{}", stream.number("index")), "-vf", &filters]).args(version.passthrough());
        command.args(["-map_metadata", "-1", "-map_chapters", "-1"]);
        command.args(["-noautoscale", "-pix_fmt", "+"]);
        // Once logged, the times give way to a count, as ffmpeg complains of any that do not rise.
        command.args(["-bsf:v", "setts=ts=N"]);
        command.args(["-c:v", "rawvideo", "-threads", "1", "-f", "rawvideo", "pipe:1"]);
        let mut ffmpeg = Running::start(&mut command)?;
        let samples = BufReader::new(ffmpeg.child.stdout.take().context("ffmpeg has no output")?);
        Ok(Self { ffmpeg, samples })
    }

    /// The shape and time of the frame that is next in `samples`, or `None` once ffmpeg has ended well. By then the
    /// complaints that came before it are in `ffmpeg.complaints`.
    pub fn next(&mut self) -> Result<Option<(Shape, Option<i64>)>> {
        if self.samples.fill_buf()?.is_empty() {
            let left = self.ffmpeg.wait();
            if self.ffmpeg.complaints.iter().any(|complaint| complaint.contains("automatic conversion is disabled")) {
                self.ffmpeg.complaints.clear();
                bail!("its pixel format or colour range changes, and ffmpeg could go on only by changing the samples");
            }
            ensure!(left? == 0, "ffmpeg did not pass on every frame that it decoded");
            return Ok(None);
        }
        loop {
            match self.ffmpeg.lines.recv_timeout(LONGEST_WAIT) {
                Ok(Line::Complaint(complaint)) => self.ffmpeg.complaints.push(complaint),
                Ok(Line::Frame(line)) => {
                    return parse(&line).map(Some).with_context(|| format!("ffmpeg's line {line:?} is not understood"));
                }
                Err(_) => bail!("ffmpeg gave a frame and did not describe it"),
            }
        }
    }
}

/// Reads a line such as `n:   3 pts: 133200 pts_time:1.48 fmt:yuv420p sar:1/1 s:32x24 i:P`.
fn parse(line: &str) -> Option<(Shape, Option<i64>)> {
    let field = |key: &str| line.split_once(key)?.1.split_whitespace().next();
    let (width, height) = field(" s:")?.split_once('x')?;
    let shape =
        Shape { width: width.parse().ok()?, height: height.parse().ok()?, pixel_format: field(" fmt:")?.into() };
    Some((shape, field(" pts:")?.parse().ok()))
}
