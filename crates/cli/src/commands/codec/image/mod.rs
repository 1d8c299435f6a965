//! Image files to frames and back, with the samples that they stored.
//!
//! Each format's reader gives a [`Raster`](raster::Raster), or refuses the file with the cause. Its grey or colour
//! bands become the frame. All else becomes [`Details`], which an archive keeps exactly as the frame's attachment.

mod details;
mod jpeg;
mod numbers;
mod png;
mod raster;
mod refusal;
mod tiff;

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use clap::Args;
use gridlens::codec::{Frame, Geometry, Picture};

pub use details::{Details, Shading};
use jpeg::Keep;
use raster::Raster;

/// The options of every command that reads image files.
#[derive(Args, Clone, Copy, Default)]
pub struct ImageOptions {
    /// What to take from a FLIR radiometric JPEG
    #[arg(long, value_name = "PART")]
    keep: Option<Keep>,
}

/// A frame, and what its file held beside it.
pub struct Image {
    pub geometry: Geometry,
    pub pixels: Vec<u8>,
    pub details: Details,
}

/// An image on disk.
pub struct ImageFile {
    pub image: Image,
    pub bytes: u64,
    /// When the file was last changed.
    pub time_ms: i64,
}

impl ImageFile {
    pub fn read(path: &Path, options: ImageOptions) -> Result<Self> {
        let read = || -> Result<Self> {
            let file = fs::read(path)?;
            let time_ms = jiff::Timestamp::try_from(fs::metadata(path)?.modified()?)?.as_millisecond();
            Ok(Self { bytes: file.len() as u64, time_ms, image: Image::from_file(file, options)? })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

impl Image {
    /// Reads a file's bytes. Their format is known by their start, whatever the file is called.
    pub fn from_file(file: Vec<u8>, options: ImageOptions) -> Result<Self> {
        let raster = match file[..] {
            [0x89, b'P', b'N', b'G', ..] => png::read(&file)?,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::read(file)?,
            [0xFF, 0xD8, ..] => jpeg::read(&file, options.keep)?,
            _ => bail!("it is not a PNG, TIFF or JPEG image"),
        };
        let (geometry, pixels, details) = raster.into_frame()?;
        Ok(Self { geometry, pixels, details })
    }

    /// A decoded frame.
    pub fn from_picture(picture: &Picture) -> Result<Self> {
        let geometry = picture.parameters().geometry;
        let details = Details::from_attachment(picture.attachment(), geometry)?;
        Ok(Self { geometry, pixels: picture.to_vec()?, details })
    }

    /// The extension and bytes of a PNG file, or of a TIFF where PNG cannot say what the samples are.
    pub fn to_file(&self) -> Result<(&'static str, Vec<u8>)> {
        let raster = Raster::from_frame(self.geometry, self.pixels.clone(), self.details.clone());
        Ok(if png::can_hold(&raster) { ("png", png::write(raster)?) } else { ("tif", tiff::write(raster)?) })
    }

    pub fn frame(&self) -> Result<Frame<'_>> {
        Ok(Frame::new(self.geometry, &self.pixels, 0)?)
    }

    /// Whether this has all that `other` has, with no sample further off than `max_error`.
    pub fn includes(&self, other: &Self, max_error: u16) -> Result<bool> {
        let mut pairs = self.frame()?.samples().zip(other.frame()?.samples());
        Ok(self.geometry == other.geometry
            && self.details.includes(&other.details)
            && pairs.all(|(own, other)| own.abs_diff(other) <= max_error))
    }
}

/// A frame's time for a file, if it has one after 1970.
pub fn file_time(time_ms: i64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(u64::try_from(time_ms).ok().filter(|&ms| ms > 0)?))
}
