//! Image files to frames, without ever changing a sample.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use gridlens::codec::{Frame, Geometry, Picture, PixelFormat};
use image::codecs::png::PngDecoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

const JPEG_END: [u8; 2] = [0xFF, 0xD9];

/// A frame from a file.
pub struct Image {
    pub geometry: Geometry,
    pub pixels: Vec<u8>,
    pub file_bytes: u64,
    /// When the file was last changed.
    pub time_ms: i64,
}

impl Image {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let bytes = fs::read(path)?;
            let (geometry, pixels) = decode(&bytes)?;
            Ok(Self { geometry, pixels, file_bytes: bytes.len() as u64, time_ms: time_ms(path)? })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Whether `picture` is this image, with no sample further off than `max_error`.
    pub fn is_held_by(&self, picture: &Picture, max_error: u16) -> Result<bool> {
        if picture.parameters().geometry != self.geometry {
            return Ok(false);
        }
        let decoded = picture.to_vec()?;
        let mut pairs = Frame::new(self.geometry, &decoded, 0)?.samples().zip(self.frame()?.samples());
        Ok(pairs.all(|(held, own)| held.abs_diff(own) <= max_error))
    }

    pub fn frame(&self) -> Result<Frame<'_>> {
        Ok(Frame::new(self.geometry, &self.pixels, 0)?)
    }
}

/// When a file was last changed.
fn time_ms(path: &Path) -> Result<i64> {
    Ok(jiff::Timestamp::try_from(fs::metadata(path)?.modified()?)?.as_millisecond())
}

/// A frame's time for a file, if it has one after 1970.
pub fn file_time(time_ms: i64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(u64::try_from(time_ms).ok().filter(|&ms| ms > 0)?))
}

fn decode(bytes: &[u8]) -> Result<(Geometry, Vec<u8>)> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let has_more_frames = match reader.format() {
        Some(ImageFormat::Png) => PngDecoder::new(Cursor::new(bytes))?.is_apng()?,
        Some(ImageFormat::Tiff) => tiff::decoder::Decoder::new(Cursor::new(bytes))?.more_images(),
        Some(ImageFormat::Jpeg) if bytes.ends_with(&JPEG_END) => false,
        Some(ImageFormat::Jpeg) => {
            // It may be cut short, and by default the decoder would fill the rest with grey and say nothing.
            let strict = zune_jpeg::zune_core::options::DecoderOptions::default().set_strict_mode(true);
            zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), strict).decode()?;
            false
        }
        _ => bail!("it is not a PNG, TIFF or JPEG image"),
    };
    ensure!(!has_more_frames, "it holds several images; save each frame as a file of its own");
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let geometry = |format| Geometry::new(width as usize, height as usize, format);
    geometry(PixelFormat::Grey8)?;

    let image = DynamicImage::from_decoder(decoder)?;
    let is_opaque = || image.to_rgba16().pixels().all(|pixel| pixel[3] == u16::MAX);
    ensure!(!image.color().has_alpha() || is_opaque(), "it has transparent pixels, which the codec cannot keep");
    let is_grey = || image.to_rgb16().pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let (format, pixels) = match image {
        DynamicImage::ImageLuma8(_) | DynamicImage::ImageLumaA8(_) => {
            (PixelFormat::Grey8, image.into_luma8().into_raw())
        }
        DynamicImage::ImageRgb8(_) | DynamicImage::ImageRgba8(_) => (PixelFormat::Rgb8, image.into_rgb8().into_raw()),
        DynamicImage::ImageLuma16(_) => (PixelFormat::Grey16, image.into_bytes()),
        DynamicImage::ImageLumaA16(_) | DynamicImage::ImageRgb16(_) | DynamicImage::ImageRgba16(_) => {
            ensure!(is_grey(), "it is 16-bit colour; the codec keeps 8-bit colour or 16-bit grey, and drops no bits");
            (PixelFormat::Grey16, image.to_rgb16().pixels().flat_map(|pixel| pixel[0].to_ne_bytes()).collect())
        }
        _ => bail!("its samples are floating-point; the codec keeps whole counts of 8 or 16 bits, and rounds nothing"),
    };
    Ok((geometry(format)?, pixels))
}
