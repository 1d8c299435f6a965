//! Frames as PNG files, at their own bit depth.

use anyhow::Result;
use gridlens::codec::{Geometry, PixelFormat};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

/// A PNG file of pixels in rows without padding.
pub fn png(geometry: Geometry, pixels: &[u8]) -> Result<Vec<u8>> {
    let colour = match geometry.format() {
        PixelFormat::Grey8 => ExtendedColorType::L8,
        PixelFormat::Grey16 => ExtendedColorType::L16,
        PixelFormat::Rgb8 => ExtendedColorType::Rgb8,
    };
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(pixels, geometry.width() as u32, geometry.height() as u32, colour)?;
    Ok(png)
}
