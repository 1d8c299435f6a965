//! A frame with all that an archive keeps of it, whether it came from an image file or from a video.

use anyhow::{Context, Result, ensure};
use gridlens::codec::{EncoderOptions, Frame, Geometry, Packet, Picture, Quality};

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

    /// The mean squared difference from the samples of a frame of the same size.
    pub fn mean_square_error(&self, other: &Self) -> Result<f64> {
        let errors =
            self.frame()?.samples().zip(other.frame()?.samples()).map(|(own, other)| u64::from(own.abs_diff(other)));
        let geometry = self.geometry();
        Ok(errors.map(|error| error * error).sum::<u64>() as f64
            / (geometry.pixels() * geometry.format().channels()) as f64)
    }

    /// Refuses options that would promise something of samples which mean something else.
    pub fn check_options(&self, options: &EncoderOptions) -> Result<()> {
        let Self::Image(Image { details, .. }) = self else { return Ok(()) };
        ensure!(
            (options.max_error == 0 && options.lossy.is_none()) || details.meaning.shading != Shading::Palette,
            "its palette has 16-bit colours, which are kept by their indexes, so only --max-error 0 can be promised"
        );
        ensure!(
            details.meaning.few_bits.is_none() || !matches!(options.lossy, Some(Quality::PsnrDb(_))),
            "a PSNR is for samples of 8 bits, and it has fewer; give an RMSE in counts"
        );
        Ok(())
    }

    /// What the codec must keep for this frame's own samples to have a `quality`. Padding may draw none of the error.
    pub fn quality_to_ask(&self, quality: Quality) -> Result<Quality> {
        let (Self::Video(frame), geometry) = (self, self.geometry()) else { return Ok(quality) };
        let own_share = frame.own_samples()? as f64 / (geometry.pixels() * geometry.format().channels()) as f64;
        Ok(Quality::Rmse(quality.rmse(geometry.format())? * own_share.sqrt()))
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
