//! One frame of a video, and how an archive stores what its samples do not say.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use gridlens::codec::{Frame, Geometry, Packet, Picture, PixelFormat};

use super::super::image::{Details, Image, Shading};
use super::clip::{Clip, Clock, Look, Shape};
use super::format::{Colour, Format};
use super::label::Label;
use super::packing::Packing;
use super::ratio::Ratio;

/// Tells a video's attachment from an image's, and from those of other programs.
const MARK: &[u8] = b"GLVIDEO1";

pub struct VideoFrame {
    pub clip: Clip,
    pub label: Label,
    pub format: Format,
    /// The codec's frame, which is taller than the video's unless that is grey or 8-bit RGB.
    pub geometry: Geometry,
    pixels: Vec<u8>,
    /// A little-endian sample for each pixel, or none.
    alpha: Vec<u8>,
}

impl VideoFrame {
    /// Reads a raw frame of the clip's shape.
    pub fn read(input: &mut impl Read, clip: Clip, label: Label) -> Result<Self> {
        let format = clip.shape.pixel_format.parse()?;
        let packing = packing(&format, &clip.shape)?;
        let (mut raw, bytes) = (Vec::with_capacity(packing.raw_bytes()), packing.raw_bytes());
        let read = input.take(bytes as u64).read_to_end(&mut raw)?;
        if read < bytes {
            return Err(CutShort(format!("it ends after {read} of the {bytes} bytes of a {} frame", clip.shape)).into());
        }
        let (pixels, alpha) = packing.pack(&raw)?;
        Ok(Self { geometry: packing.geometry, clip, label, format, pixels, alpha })
    }

    /// The raw frame in `format`, which has the same components as its own.
    pub fn to_raw(&self, format: &Format) -> Result<Vec<u8>> {
        Ok(packing(format, &self.clip.shape)?.unpack(&self.pixels, &self.alpha))
    }

    pub fn frame(&self) -> Result<Frame<'_>> {
        Ok(Frame::new(self.geometry, &self.pixels, 0)?)
    }

    /// The samples of the codec's frame that are not padding.
    pub fn own_samples(&self) -> Result<usize> {
        Ok(packing(&self.format, &self.clip.shape)?.own_samples())
    }

    /// Whether this has the shape and alpha of `other`, with no sample further off than `max_error`.
    pub fn includes(&self, other: &Self, max_error: u16) -> Result<bool> {
        let mut pairs = self.frame()?.samples().zip(other.frame()?.samples());
        Ok((&self.clip.shape, &self.alpha) == (&other.clip.shape, &other.alpha)
            && pairs.all(|(own, other)| own.abs_diff(other) <= max_error))
    }

    pub fn has_attachment_of(&self, other: &Self) -> bool {
        (&self.clip, &self.alpha) == (&other.clip, &other.alpha)
    }

    pub fn to_attachment(&self) -> Result<Vec<u8>> {
        let head = postcard::to_extend(&self.clip, MARK.to_vec())?;
        let mut deflater = DeflateEncoder::new(head, Compression::default());
        deflater.write_all(&self.alpha)?;
        Ok(deflater.finish()?)
    }

    /// A decoded frame, if it came from a video. The archive is not trusted to agree with itself.
    pub fn from_picture(picture: &Picture, packet: &Packet) -> Result<Option<Self>> {
        let Some(stored) = picture.attachment().strip_prefix(MARK) else { return Ok(None) };
        let (geometry, mut pixels) = (picture.parameters().geometry, picture.to_vec()?);
        let read = || {
            let (clip, deflated) =
                postcard::take_from_bytes::<Clip>(stored).ok().filter(|(clip, _)| clip.is_valid())?;
            let format = clip.shape.pixel_format.parse().ok()?;
            let packing = packing(&format, &clip.shape).ok().filter(|packing| packing.geometry == geometry)?;
            let mut alpha = vec![0; packing.alpha_bytes()];
            DeflateDecoder::new(deflated).read_exact(&mut alpha).ok()?;
            packing.clamp(&mut pixels);
            Some(Self { label: Label::parse(packet.tag)?, clip, format, geometry, pixels, alpha })
        };
        read().map(Some).context("its attachment is malformed")
    }

    /// The same samples as an image, where an image file can hold them.
    pub fn into_image(self) -> Result<Image> {
        ensure!(
            self.format.colour() == Colour::Grey || self.geometry.format() == PixelFormat::Rgb8,
            "it is {} video, which an image file cannot hold without changing its samples; write a video with \
             -o NAME.mkv, or raw frames with -o NAME.raw",
            self.format.name
        );
        Ok(Image {
            geometry: self.geometry,
            pixels: self.pixels,
            details: Details { alpha: self.alpha, ..Details::default() },
        })
    }

    /// An image as frame `number` of a video at an even rate. Its metadata is left behind.
    pub fn from_image(image: Image, number: u64) -> Result<Self> {
        let Image { geometry, pixels, details: Details { meaning, alpha, .. } } = image;
        ensure!(
            matches!(meaning.shading, Shading::BlackIsZero | Shading::GreyAsRgb)
                && !(meaning.is_signed || meaning.is_premultiplied || meaning.few_bits.is_some()),
            "its samples are signed, inverted, premultiplied, indexes or of under 8 bits, which a video cannot say; \
             write to a folder"
        );
        let names = match geometry.format() {
            PixelFormat::Grey8 => ["gray", "ya8"],
            PixelFormat::Grey16 => ["gray16le", "ya16le"],
            PixelFormat::Rgb8 => ["rgb24", "rgba"],
        };
        let format: Format = names[usize::from(!alpha.is_empty())].parse()?;
        let shape = Shape {
            width: geometry.width() as u32,
            height: geometry.height() as u32,
            pixel_format: format.name.clone(),
        };
        let look = Look { range: "pc".into(), ..Look::default() };
        let clip = Clip { shape, clock: Clock::even(Ratio::USUAL_FRAME_RATE), look };
        let label = Label { name: Vec::new(), number: number as usize, ticks: number as i64, heading: None };
        Ok(Self { clip, label, format, geometry, pixels, alpha })
    }
}

/// The input ended within a frame.
#[derive(Debug)]
pub struct CutShort(String);

impl std::fmt::Display for CutShort {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for CutShort {}

fn packing<'a>(format: &'a Format, shape: &Shape) -> Result<Packing<'a>> {
    Packing::new(format, shape.width as usize, shape.height as usize)
}
