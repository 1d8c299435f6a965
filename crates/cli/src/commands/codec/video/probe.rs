//! What `ffprobe` says of a file without decoding it: its streams, and an account of its packets.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use super::clip::{self, Clock, Look};
use super::ffmpeg::{self, Running};
use super::ratio::Ratio;

pub struct Probe {
    /// ffmpeg's name for the container.
    pub container: String,
    pub duration_s: Option<f64>,
    pub start_ms: Option<i64>,
    pub streams: Vec<Stream>,
}

pub struct Stream(Value);

/// The packets of a file.
#[derive(Default)]
pub struct Packets {
    /// Those of one stream, but for any that the file's edit list hides.
    pub shown: usize,
    /// The longest time from one packet of that stream to the next.
    pub longest_step_s: f64,
    /// When and where the last packet of any stream ends.
    pub end_s: f64,
    pub end_byte: u64,
    pub complaints: Vec<String>,
}

impl Probe {
    /// `stdin` is the child's, for a `path` that names it.
    pub fn new(path: &Path, stdin: Stdio) -> Result<Self> {
        let text =
            Running::start(ffprobe(path, stdin).args(["-of", "json", "-show_format", "-show_streams"]))?.output()?;
        let facts: Value = serde_json::from_str(&text).context("ffprobe's answer is malformed")?;
        let format = &facts["format"];
        let start = format["tags"]["creation_time"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
        Ok(Self {
            container: format["format_name"].as_str().unwrap_or_default().into(),
            duration_s: format["duration"].as_str().and_then(|seconds| seconds.parse().ok()),
            start_ms: start.map(jiff::Timestamp::as_millisecond).filter(|&ms| ms > 0),
            streams: facts["streams"].as_array().into_iter().flatten().cloned().map(Stream).collect(),
        })
    }
}

impl Stream {
    pub fn text(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap_or_default()
    }

    pub fn number(&self, key: &str) -> u32 {
        self.0[key].as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0)
    }

    /// Such as `video` or `audio`.
    pub fn kind(&self) -> &str {
        if self.0["disposition"]["attached_pic"] == 1 { "cover picture" } else { self.text("codec_type") }
    }

    pub fn clock(&self, start_ms: Option<i64>) -> Result<Clock> {
        let rates =
            ["r_frame_rate", "avg_frame_rate"].into_iter().filter_map(|key| self.text(key).parse::<Ratio>().ok());
        // Either may count fields or ticks in place of frames.
        let frame_rate = rates.min_by(|a, b| a.value().total_cmp(&b.value())).unwrap_or(Ratio::USUAL_FRAME_RATE);
        Ok(Clock {
            time_base: self.text("time_base").parse().ok().context("it has no time base")?,
            frame_rate,
            start_ms,
        })
    }

    pub fn look(&self) -> Look {
        let word = |key| {
            let is_known = |word: &&str| clip::is_word(word) && !["unknown", "unspecified", "reserved"].contains(word);
            Some(self.text(key)).filter(is_known).unwrap_or_default().to_owned()
        };
        let degrees = self.side_data("rotation").as_f64().filter(|_| !self.is_mirrored()).unwrap_or(0.0);
        Look {
            rotation: (degrees.round() as i64).rem_euclid(360) as u16,
            aspect: self.text("sample_aspect_ratio").parse().ok(),
            field_order: word("field_order"),
            range: word("color_range"),
            primaries: word("color_primaries"),
            transfer: word("color_transfer"),
            matrix: word("color_space"),
            chroma_location: word("chroma_location"),
        }
    }

    /// Whether a player is to mirror the frames, which the determinant of the display matrix tells.
    pub fn is_mirrored(&self) -> bool {
        let words = self.side_data("displaymatrix").as_str().unwrap_or_default().split_whitespace();
        let matrix: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        matches!(matrix[..], [a, b, _, c, d, ..] if a * d < b * c)
    }

    fn side_data(&self, key: &str) -> &Value {
        self.0["side_data_list"].as_array().into_iter().flatten().find_map(|data| data.get(key)).unwrap_or(&Value::Null)
    }
}

impl Packets {
    /// Reads through the whole file, in flat memory, with an eye on the stream of this `index`.
    pub fn count(path: &Path, stdin: Stdio, index: u32) -> Result<Self> {
        let entries = "packet=stream_index,pts_time,dts_time,duration_time,size,pos,flags";
        let mut ffprobe = Running::start(ffprobe(path, stdin).args(["-of", "compact", "-show_entries", entries]))?;
        let (mut packets, mut last_s) = (Self::default(), None::<f64>);
        for line in BufReader::new(ffprobe.child.stdout.take().context("ffprobe has no output")?).lines() {
            let line = line?;
            let field = |key: &str| line.split('|').find_map(|field| field.strip_prefix(key)?.strip_prefix('='));
            let number = |key| field(key).and_then(|text| text.parse::<f64>().ok());
            let time_s = number("pts_time").or(number("dts_time"));
            packets.end_s = packets.end_s.max(time_s.unwrap_or(0.0) + number("duration_time").unwrap_or(0.0));
            packets.end_byte =
                packets.end_byte.max((number("pos").unwrap_or(0.0) + number("size").unwrap_or(0.0)) as u64);
            if number("stream_index") == Some(index.into()) {
                packets.shown += usize::from(!field("flags").is_some_and(|flags| flags.contains('D')));
                let step_s = time_s.zip(last_s).map_or(0.0, |(time, last)| time - last);
                (packets.longest_step_s, last_s) = (packets.longest_step_s.max(step_s), time_s);
            }
        }
        ffprobe.wait()?;
        Ok(Self { complaints: std::mem::take(&mut ffprobe.complaints), ..packets })
    }
}

fn ffprobe(path: &Path, stdin: Stdio) -> Command {
    let mut command = ffmpeg::command("ffprobe", "error");
    command.args(ffmpeg::input(path)).stdin(stdin);
    command
}
