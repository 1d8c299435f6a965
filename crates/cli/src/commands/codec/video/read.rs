//! A video as a source of frames: a file that ffmpeg decodes, or raw frames in a file or a pipe.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::clip::{Clip, Clock, Look, Shape};
use super::decoding::{self, Decoding};
use super::ending;
use super::ffmpeg::Version;
use super::format::Format;
use super::frame::{CutShort, VideoFrame};
use super::label::Label;
use super::packing::Packing;
use super::probe::{Packets, Probe, Stream};
use super::ratio::Ratio;
use crate::output::{count, note};

/// What ffmpeg takes for video and is none: playlists, whose lost parts it may pass over; text, which it draws as a
/// film; and images, in whose names it takes `%d` for a series of other files.
const NOT_VIDEO: [&str; 11] = ["hls", "concat", "dash", "imf", "sdp", "tty", "bin", "xbin", "adf", "idf", "image2"];
/// Every container but YUV4MPEG has a control character within this many bytes.
const TEXT_BYTES: u64 = 1024;

/// The options of every command that reads video.
#[derive(Args, Clone, Default, PartialEq)]
#[group(skip)]
pub struct VideoOptions {
    /// Read raw frames of this size, from a file or from standard input
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "pixel_format", help_heading = "Video")]
    size: Option<(u32, u32)>,

    /// The raw frames' pixel format, by ffmpeg's name: gray, gray16le, rgb24, yuv420p, nv12 and so on
    #[arg(long, value_name = "NAME", requires = "size", help_heading = "Video")]
    pixel_format: Option<Format>,

    /// The raw frames' rate, such as 8.7 or 30000/1001 [default: 25]
    #[arg(long, value_name = "FPS", requires = "size", help_heading = "Video")]
    frame_rate: Option<Ratio>,

    /// When the first frame was taken, such as 2024-05-01T08:00:00Z [default: the file's creation time, if it has one]
    #[arg(long, value_name = "TIME", help_heading = "Video")]
    start_time: Option<jiff::Timestamp>,

    /// Which of a file's video streams to read, counted from 0 [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "size", help_heading = "Video")]
    stream: Option<usize>,

    /// Take the frames that can be read from a damaged or cut video, as ffmpeg patches them up
    #[arg(long, help_heading = "Video")]
    accept_damage: bool,
}

fn parse_size(text: &str) -> Result<(u32, u32), &'static str> {
    let parts = text.split_once(['x', 'X', '×']);
    parts.and_then(|(width, height)| width.parse().ok().zip(height.parse().ok())).ok_or("give a size such as 640x480")
}

impl VideoOptions {
    pub fn is_raw(&self) -> bool {
        self.size.is_some()
    }
}

pub struct Video {
    pub path: PathBuf,
    /// What the frames' labels call it.
    pub name: Vec<u8>,
    /// The file's size, or `None` for a pipe, which can be read only once.
    pub file_bytes: Option<u64>,
    /// The frames that the file should give, by a count that decodes none.
    pub expected_frames: Option<usize>,
    /// The parts of the file that an archive will not have.
    pub not_kept: Vec<String>,
    /// As the file states it. Each frame has its own shape.
    clip: Clip,
    /// `None` for raw frames.
    stream: Option<(Stream, Version)>,
    accept_damage: bool,
}

impl Video {
    /// Checks all that can be checked without decoding.
    pub fn open(path: &Path, options: &VideoOptions) -> Result<Self> {
        let open = || {
            let is_stdin = path == Path::new("-");
            let metadata = (!is_stdin).then(|| fs::metadata(path)).transpose()?;
            let stem = if is_stdin { b"stdin" } else { path.file_stem().unwrap_or_default().as_encoded_bytes() };
            let shape = Shape { width: 0, height: 0, pixel_format: String::new() };
            let clock = Clock::even(options.frame_rate.unwrap_or(Ratio::USUAL_FRAME_RATE));
            let mut video = Self {
                path: path.to_owned(),
                name: Label::name_of(stem).to_vec(),
                file_bytes: metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len()),
                expected_frames: None,
                not_kept: Vec::new(),
                clip: Clip { shape, clock, look: Look::default() },
                stream: None,
                accept_damage: options.accept_damage,
            };
            match options.size.zip(options.pixel_format.as_ref()) {
                Some((size, format)) => video.check_raw(size, format)?,
                None => video.check_file(options.stream)?,
            }
            let start_ms = &mut video.clip.clock.start_ms;
            *start_ms = options.start_time.map(jiff::Timestamp::as_millisecond).or(*start_ms);
            anyhow::Ok(video)
        };
        open().with_context(|| cannot_read(path))
    }

    fn check_raw(&mut self, (width, height): (u32, u32), format: &Format) -> Result<()> {
        self.clip.shape = Shape { width, height, pixel_format: format.name.clone() };
        let frame_bytes = Packing::new(format, width as usize, height as usize)?.raw_bytes() as u64;
        self.expected_frames = self.file_bytes.map(|bytes| (bytes / frame_bytes) as usize);
        if let Some(bytes) = self.file_bytes.filter(|bytes| bytes % frame_bytes != 0 && !self.accept_damage) {
            let shape = &self.clip.shape;
            self.damaged(format_args!("its {bytes} bytes are not whole frames of {shape}, which have {frame_bytes}"))?;
        }
        Ok(())
    }

    fn check_file(&mut self, wanted: Option<usize>) -> Result<()> {
        ensure!(self.file_bytes.is_some(), "a pipe can carry only raw frames, which need --size and --pixel-format");
        let (mut file, mut start) = (File::open(&self.path)?, Vec::new());
        (&file).take(TEXT_BYTES).read_to_end(&mut start)?;
        // Even to probe a playlist whose parts it may not open, ffmpeg can wait for them without end.
        ensure!(!is_text(&start), "it is text, not a video; if it is a playlist, give each of its files with --append");
        let version = Version::find()?;
        let mut probe = Probe::new(&self.path, Stdio::null()).map_err(|error| {
            anyhow::anyhow!("{error:#}; it may be cut short, or hold raw frames, which need --size and --pixel-format")
        })?;
        ensure!(!NOT_VIDEO.contains(&probe.container.as_str()), "it is not a video; for images, give their folder");

        let videos: Vec<usize> = (0..probe.streams.len()).filter(|&at| probe.streams[at].kind() == "video").collect();
        let Some(&chosen) = videos.get(wanted.unwrap_or(0)) else {
            bail!("it has {}", count(videos.len(), "video stream"))
        };
        for (at, other) in probe.streams.iter().enumerate().filter(|&(at, _)| at != chosen) {
            let codec = Some(other.text("codec_name")).filter(|name| !name.is_empty()).unwrap_or("unknown");
            self.not_kept.push(match videos.iter().position(|&video| video == at) {
                Some(number) => format!("video stream {number} ({codec}; choose it with --stream {number})"),
                None => format!("{} ({codec})", other.kind()),
            });
        }
        let stream = probe.streams.swap_remove(chosen);
        if stream.is_mirrored() {
            self.not_kept.push("the tag that mirrors and turns the picture".into());
        }
        let stated = stream.text("pix_fmt");
        ensure!(!stated.is_empty(), "ffmpeg cannot decode its video stream");
        let pixel_format = decoding::widened(stated).unwrap_or(stated).into();
        let shape = Shape { width: stream.number("width"), height: stream.number("height"), pixel_format };
        self.clip = Clip { shape, clock: stream.clock(probe.start_ms)?, look: stream.look() };
        self.frame_bytes()?;

        let packets = Packets::count(&self.path, Stdio::null(), stream.number("index"))?;
        if ending::is_cut(&mut file, &probe, &packets)? {
            self.damaged("it is cut short")?;
        }
        if !self.accept_damage {
            self.check_complaints(&packets.complaints)?;
        }
        if !self.not_kept.is_empty() {
            note(format_args!("not kept from {}: {}", self.path.display(), self.not_kept.join(", ")));
        }
        (self.expected_frames, self.stream) = (Some(packets.shown), Some((stream, version)));
        Ok(())
    }

    /// The bytes of the codec's frame, at the size that the video states.
    pub fn frame_bytes(&self) -> Result<usize> {
        let Shape { width, height, pixel_format } = &self.clip.shape;
        Ok(Packing::new(&pixel_format.parse()?, *width as usize, *height as usize)?.geometry.frame_bytes())
    }

    /// Starts reading from the first frame.
    pub fn frames(&self, threads: usize) -> Result<Frames<'_>> {
        let supply = match &self.stream {
            Some((stream, version)) => {
                Supply::Decoded(Decoding::start(&self.path, stream, *version, self.accept_damage, threads)?)
            }
            None if self.path == Path::new("-") => Supply::Raw(Box::new(io::stdin().lock())),
            None => {
                Supply::Raw(Box::new(BufReader::new(File::open(&self.path).with_context(|| cannot_read(&self.path))?)))
            }
        };
        Ok(Frames { video: self, supply, read: 0, origin: None, last_ticks: None })
    }

    /// An error, or with `--accept-damage` a note.
    fn damaged(&self, cause: impl Display) -> Result<()> {
        ensure!(self.accept_damage, "{cause}; to take the frames that can be read, pass --accept-damage");
        note(format_args!("frames of {} may be missing or wrong: {cause}", self.path.display()));
        Ok(())
    }

    fn check_complaints(&self, complaints: &[String]) -> Result<()> {
        if complaints.is_empty() {
            return Ok(());
        }
        self.damaged(format_args!(
            "ffmpeg reports a fault, so it may be damaged or cut short ({})",
            complaints.join("; ")
        ))
    }
}

enum Supply {
    Decoded(Decoding),
    Raw(Box<dyn BufRead>),
}

/// One pass over a video.
pub struct Frames<'a> {
    video: &'a Video,
    supply: Supply,
    /// The frames so far.
    pub read: usize,
    /// The file's own time of the first frame.
    origin: Option<i64>,
    last_ticks: Option<i64>,
}

impl Frames<'_> {
    /// The next frame. None is given that ffmpeg has complained of, unless damage is accepted.
    pub fn next(&mut self) -> Result<Option<VideoFrame>> {
        let frame = self.read_frame();
        let frame = frame.with_context(|| format!("{} at frame {}", cannot_read(&self.video.path), self.read))?;
        self.read += usize::from(frame.is_some());
        ensure!(self.read > 0, "{}: it has no frames", cannot_read(&self.video.path));
        Ok(frame)
    }

    fn read_frame(&mut self) -> Result<Option<VideoFrame>> {
        let (video, mut clip) = (self.video, self.video.clip.clone());
        let mut label = Label { name: video.name.clone(), number: self.read, ticks: self.read as i64, heading: None };
        match &mut self.supply {
            Supply::Raw(input) => {
                if input.fill_buf()?.is_empty() {
                    return Ok(None);
                }
                match VideoFrame::read(input, clip, label) {
                    Err(error) if error.is::<CutShort>() => video.damaged(error).map(|()| None),
                    frame => frame.map(Some),
                }
            }
            Supply::Decoded(decoding) => {
                let next = decoding.next();
                if !video.accept_damage || matches!(next, Ok(None)) {
                    video.check_complaints(&std::mem::take(&mut decoding.ffmpeg.complaints))?;
                }
                let Some((shape, time)) = next? else { return Ok(None) };
                // A frame without a time comes one usual step after the last.
                let step = (1.0 / (clip.clock.frame_rate.value() * clip.clock.time_base.value())).round() as i64;
                let guess = self.last_ticks.map_or(0, |last| last.saturating_add(step));
                label.ticks = time
                    .map_or(guess, |time| time.saturating_sub(*self.origin.get_or_insert(time.saturating_sub(guess))));
                (clip.shape, self.last_ticks) = (shape, Some(label.ticks));
                match VideoFrame::read(&mut decoding.samples, clip, label) {
                    Err(error) if error.is::<CutShort>() => decoding.ffmpeg.wait().and(Err(error)),
                    frame => frame.map(Some),
                }
            }
        }
    }

    /// Says so if a pass that has ended gave fewer frames than the file has packets.
    pub fn note_shortfall(&self) {
        if let Some(packets) = self.video.expected_frames.filter(|&packets| packets > self.read) {
            note(format_args!(
                "the {packets} packets of {} gave only {}, as happens when a video starts before a key frame or stores \
                 its fields apart",
                self.video.path.display(),
                count(self.read, "frame")
            ));
        }
    }
}

fn is_text(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    start.first().is_some_and(u8::is_ascii)
        && !start.starts_with(b"YUV4MPEG")
        && start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

fn cannot_read(path: &Path) -> String {
    if path == Path::new("-") { "cannot read standard input".into() } else { format!("cannot read {}", path.display()) }
}
