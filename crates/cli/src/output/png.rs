//! Frames as PNG files, at their own bit depth.

use anyhow::{Context, Result};
use gridlens::codec::{Geometry, PixelFormat};
use png::chunk::ChunkType;
use png::{BitDepth, ColorType, Compression, Encoder, Filter};

/// A PNG chunk's name and body.
pub type Chunk = ([u8; 4], Vec<u8>);

/// A PNG file of pixels in rows without padding.
pub fn png(geometry: Geometry, pixels: &[u8]) -> Result<Vec<u8>> {
    let bits = if geometry.format() == PixelFormat::Grey16 { 16 } else { 8 };
    png_of_bands(geometry.width(), geometry.height(), geometry.format().channels(), bits, pixels, &[])
}

/// A PNG file of grey or RGB, with alpha if the count of `bands` is even, and with `chunks` before its `rows`.
/// Samples of 16 bits are in this machine's byte order, and those of under 8 are packed.
pub fn png_of_bands(
    width: usize,
    height: usize,
    bands: usize,
    bits: u8,
    rows: &[u8],
    chunks: &[Chunk],
) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color([ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][bands - 1]);
    encoder.set_depth(BitDepth::from_u8(bits).context("PNG has no such depth")?);
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(Filter::Paeth);
    let mut writer = encoder.write_header()?;
    for (name, body) in chunks {
        writer.write_chunk(ChunkType(*name), body)?;
    }
    if bits == 16 {
        let big_endian: Vec<_> =
            rows.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair).to_be_bytes()).collect();
        writer.write_image_data(big_endian.as_flattened())?;
    } else {
        writer.write_image_data(rows)?;
    }
    writer.finish()?;
    Ok(file)
}
