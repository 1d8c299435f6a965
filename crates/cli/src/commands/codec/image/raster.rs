//! An image as files have it, with alpha among its bands, and its passage to a frame of the codec and back.

use anyhow::{Result, ensure};
use gridlens::codec::{Geometry, PixelFormat};

use super::details::{Details, Meaning, Shading};
use crate::output::Chunk;

pub struct Raster {
    pub width: usize,
    pub height: usize,
    /// Grey, grey and alpha, RGB, or RGB and alpha.
    pub bands: usize,
    /// 1, or 2 in this machine's byte order. A sample of under 8 bits has a byte to itself.
    pub sample_bytes: usize,
    /// Pixel by pixel, in reading order.
    pub samples: Vec<u8>,
    pub meaning: Meaning,
    pub chunks: Vec<Chunk>,
}

impl Raster {
    /// Refuses a size that no frame may have, before memory is taken for it.
    pub fn check_size(width: usize, height: usize) -> Result<()> {
        Ok(Geometry::new(width, height, PixelFormat::Grey8).map(drop)?)
    }

    pub fn has_alpha(&self) -> bool {
        self.bands.is_multiple_of(2)
    }

    pub fn bits(&self) -> u8 {
        self.meaning.few_bits.unwrap_or(8 * self.sample_bytes as u8)
    }

    /// The samples, with those of under 8 bits packed from the high end of a byte. Each row starts a byte.
    pub fn take_packed_rows(&mut self) -> Vec<u8> {
        let Some(bits) = self.meaning.few_bits else { return std::mem::take(&mut self.samples) };
        let pack =
            |samples: &[u8]| (1..).zip(samples).fold(0, |byte, (place, &sample)| byte | sample << (8 - place * bits));
        let rows = self.samples.chunks(self.width * self.bands);
        rows.flat_map(|row| row.chunks(usize::from(8 / bits)).map(pack)).collect()
    }

    /// The frame's geometry and pixels, and the rest.
    pub fn into_frame(self) -> Result<(Geometry, Vec<u8>, Details)> {
        let has_alpha = self.has_alpha();
        let Self { width, height, bands, sample_bytes, samples: mut pixels, mut meaning, chunks } = self;
        let (colours, mut alpha) = (bands - usize::from(has_alpha), Vec::new());
        if has_alpha {
            let split = pixels.chunks_exact(bands * sample_bytes).map(|pixel| pixel.split_at(colours * sample_bytes));
            let mut opaque = Vec::with_capacity(pixels.len());
            for (colour, own) in split {
                opaque.extend_from_slice(colour);
                alpha.extend_from_slice(own);
            }
            pixels = opaque;
            exchange_little_endian(&mut alpha, sample_bytes);
        }
        let format = match (colours, sample_bytes) {
            (1, 1) => PixelFormat::Grey8,
            (_, 1) => PixelFormat::Rgb8,
            _ => PixelFormat::Grey16,
        };
        if (colours, sample_bytes) == (3, 2) {
            let triples = pixels.as_chunks::<2>().0.as_chunks::<3>().0;
            ensure!(
                triples.iter().all(|[red, green, blue]| red == green && green == blue),
                "it is 16-bit colour; the codec keeps 8-bit colour or 16-bit grey, and drops no bits"
            );
            (pixels, meaning.shading) = (triples.iter().flat_map(|pixel| pixel[0]).collect(), Shading::GreyAsRgb);
        }
        flip_signs(&mut pixels, sample_bytes, meaning);
        Ok((Geometry::new(width, height, format)?, pixels, Details { meaning, alpha, chunks }))
    }

    /// Undoes [`Raster::into_frame`].
    pub fn from_frame(geometry: Geometry, mut samples: Vec<u8>, details: Details) -> Self {
        let Details { mut meaning, mut alpha, chunks } = details;
        let mut bands = geometry.format().channels();
        let sample_bytes = geometry.format().pixel_bytes() / bands;
        if let Some(bits) = meaning.few_bits {
            // Within a bound, a decoded sample may lie past the largest that the file can hold.
            samples.iter_mut().chain(&mut alpha).for_each(|sample| *sample = (*sample).min((1 << bits) - 1));
        }
        flip_signs(&mut samples, sample_bytes, meaning);
        if meaning.shading == Shading::GreyAsRgb {
            samples = samples.as_chunks::<2>().0.iter().flat_map(|&grey| [grey; 3]).flatten().collect();
            (bands, meaning.shading) = (3, Shading::BlackIsZero);
        }
        if !alpha.is_empty() {
            exchange_little_endian(&mut alpha, sample_bytes);
            let pixels = samples.chunks_exact(bands * sample_bytes).zip(alpha.chunks_exact(sample_bytes));
            samples = pixels.flat_map(|(colour, own)| colour.iter().chain(own)).copied().collect();
            bands += 1;
        }
        Self { width: geometry.width(), height: geometry.height(), bands, sample_bytes, samples, meaning, chunks }
    }
}

/// Turns samples in this machine's byte order to little-endian ones, or back.
pub fn exchange_little_endian(samples: &mut [u8], sample_bytes: usize) {
    if cfg!(target_endian = "big") {
        samples.chunks_exact_mut(sample_bytes).for_each(<[u8]>::reverse);
    }
}

/// Adds half their range to signed samples, or takes it off again, so that -1 and 0 are neighbours.
fn flip_signs(samples: &mut [u8], sample_bytes: usize, meaning: Meaning) {
    if meaning.is_signed {
        let high_byte = if cfg!(target_endian = "big") { 0 } else { sample_bytes - 1 };
        let sign = 1 << (meaning.few_bits.unwrap_or(8) - 1);
        samples.iter_mut().skip(high_byte).step_by(sample_bytes).for_each(|byte| *byte ^= sign);
    }
}
