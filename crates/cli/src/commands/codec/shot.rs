//! A frame with all that an archive keeps of it, whether it came from an image file or from a video.

use anyhow::{Context, Result, ensure};
use gridlens::codec::{Frame, Geometry, Packet, Picture};

use super::image::{Image, Shading};
use super::video::VideoFrame;

pub enum Shot {
    Image(Image),
    Video(Box<VideoFrame>),
}

impl Shot {
    /// The decoded frame of a packet.
    pub fn from_picture(picture: &Picture, packet: &Packet) -> Result<Self> {
        let shot = VideoFrame::from_picture(picture, packet).and_then(|frame| match frame {
            Some(frame) => Ok(Self::Video(frame.into())),
            None => Image::from_picture(picture).map(Self::Image),
        });
        shot.with_context(|| format!("frame {}", packet.sequence))
    }

    /// What the codec is given.
    pub fn frame(&self) -> Result<Frame<'_>> {
        match self {
            Self::Image(image) => image.frame(),
            Self::Video(frame) => frame.frame(),
        }
    }

    /// That of [`Shot::frame`].
    pub fn geometry(&self) -> Geometry {
        match self {
            Self::Image(image) => image.geometry,
            Self::Video(frame) => frame.geometry,
        }
    }

    /// The pixels that a viewer sees. The codec's frame has more where it holds a video's planes.
    pub fn pixels(&self) -> u64 {
        match self {
            Self::Image(image) => image.geometry.pixels() as u64,
            Self::Video(frame) => u64::from(frame.clip.shape.width) * u64::from(frame.clip.shape.height),
        }
    }

    /// Its size and pixel format in words.
    pub fn describe(&self) -> String {
        match self {
            Self::Image(image) => image.geometry.to_string(),
            Self::Video(frame) => frame.clip.shape.to_string(),
        }
    }

    /// Whether this has all that `other` has, with no sample further off than `max_error`.
    pub fn includes(&self, other: &Self, max_error: u16) -> Result<bool> {
        match (self, other) {
            (Self::Image(own), Self::Image(other)) => own.includes(other, max_error),
            (Self::Video(own), Self::Video(other)) => own.includes(other, max_error),
            _ => Ok(false),
        }
    }

    /// Refuses a frame whose samples mean nothing unless they are exact.
    pub fn check_bound(&self, max_error: u16) -> Result<()> {
        ensure!(
            max_error == 0 || !matches!(self, Self::Image(image) if image.details.meaning.shading == Shading::Palette),
            "its palette has 16-bit colours, which are kept by their indexes, so only --max-error 0 can be promised"
        );
        Ok(())
    }

    /// Its attachment, unless that is the same as the `last` frame's.
    pub fn new_attachment(&self, last: Option<&Self>) -> Result<Option<Vec<u8>>> {
        match (self, last) {
            (Self::Image(own), Some(Self::Image(last))) if own.details == last.details => Ok(None),
            (Self::Video(own), Some(Self::Video(last))) if own.has_attachment_of(last) => Ok(None),
            (Self::Image(own), _) => own.details.to_attachment().map(Some),
            (Self::Video(own), _) => own.to_attachment().map(Some),
        }
    }
}
