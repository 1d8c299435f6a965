//! What the frames of a video share. Archives store these types, so they never change; see `docs/formats/video.md`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ratio::Ratio;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    pub shape: Shape,
    pub clock: Clock,
    pub look: Look,
}

/// A frame's size and pixel format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub width: u32,
    pub height: u32,
    /// By ffmpeg's name.
    pub pixel_format: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// The seconds in one tick of a frame's time.
    pub time_base: Ratio,
    /// The usual frames a second. Each frame has its own time as well.
    pub frame_rate: Ratio,
    /// When the first frame was taken, if that is known.
    pub start_ms: Option<i64>,
}

/// How a player is to show the samples. The words are ffprobe's, and empty where the video has none.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Degrees counter-clockwise, from 0 to 359.
    pub rotation: u16,
    /// A pixel's width over its height.
    pub aspect: Option<Ratio>,
    pub field_order: String,
    pub range: String,
    pub primaries: String,
    pub transfer: String,
    pub matrix: String,
    pub chroma_location: String,
}

impl Clock {
    /// Frames at an even rate, one to a tick.
    pub fn even(frame_rate: Ratio) -> Self {
        Self { time_base: frame_rate.inverse(), frame_rate, start_ms: None }
    }

    /// A frame's time since 1970, or since the first frame if the start is not known.
    pub fn time_ms(&self, ticks: i64) -> i64 {
        self.time_base.rescale(ticks, 1000).saturating_add(self.start_ms.unwrap_or(0))
    }
}

impl Clip {
    /// An archive is not trusted, and these words go into ffmpeg's filters, where punctuation could add another filter.
    pub fn is_valid(&self) -> bool {
        let Look { rotation, aspect, field_order, range, primaries, transfer, matrix, chroma_location } = &self.look;
        [self.clock.time_base, self.clock.frame_rate].iter().chain(aspect).all(|ratio| ratio.is_valid())
            && *rotation < 360
            && [field_order, range, primaries, transfer, matrix, chroma_location].iter().all(|word| is_word(word))
    }
}

/// Whether `text` may stand in a [`Look`].
pub fn is_word(text: &str) -> bool {
    text.len() <= 32 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}x{} {}", self.width, self.height, self.pixel_format)
    }
}
