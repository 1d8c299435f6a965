//! Decompressing a TIFF's samples with the `tiff` crate.
//!
//! The crate would invert WhiteIsZero and refuse a palette, and it misreads tiles that the image's edge cuts when they
//! are in planes or LZW. So it is shown a patched file, whose first page is plain grey or RGB in whole tiles.

use std::io::{Cursor, ErrorKind};

use anyhow::{Result, anyhow, ensure};
use tiff::TiffError;
use tiff::decoder::{Decoder, Limits};

use super::directory::{Directory, Tiff};
use super::tags::{self, photometric};
use crate::commands::codec::image::details::Shading;
use crate::commands::codec::image::numbers::{ByteOrder, part};
use crate::commands::codec::image::raster::Raster;
use crate::commands::codec::image::refusal::CUT_SHORT;

const DISAGREE: &str = "it is damaged: its tags disagree about its size";

/// How a page stores its samples.
pub struct Storage {
    /// 1 if each pixel has its bands together.
    planes: usize,
    /// Across and down, unless the page is in strips.
    tile: Option<[usize; 2]>,
    order: ByteOrder,
    /// Where each patch goes, its length, and its number.
    patches: Vec<(usize, usize, u64)>,
}

impl Storage {
    /// Refuses what the decoder would get wrong without a word.
    pub fn of(tiff: Tiff, page: &Directory, raster: &Raster) -> Result<Self> {
        const JPEG: u64 = 7;

        let is_reversed = page.number(tags::FILL_ORDER) == Some(2);
        ensure!(!is_reversed, "its bytes have their bits reversed (FillOrder 2); save it again");
        if page.number(tags::COMPRESSION) == Some(JPEG) {
            let strips = page.numbers(tags::STRIP_OFFSETS).zip(page.numbers(tags::STRIP_BYTE_COUNTS));
            let tiles = page.numbers(tags::TILE_OFFSETS).zip(page.numbers(tags::TILE_BYTE_COUNTS));
            ensure!(strips.chain(tiles).all(|(at, len)| part(tiff.bytes, at, len).is_some()), CUT_SHORT);
        }
        let mut patches = vec![(tiff.offset_bytes, tiff.offset_bytes, page.at)];
        let mut patch = |tag, number| {
            let entry = page.entry(tag).filter(|entry| entry.count > 0);
            patches.extend(entry.map(|entry| (entry.value_at as usize, entry.number_bytes, number)));
        };
        if raster.meaning.shading != Shading::BlackIsZero {
            patch(tags::PHOTOMETRIC, photometric::BLACK_IS_ZERO);
        }
        let side = |tag| page.number(tag).and_then(|side| side.try_into().ok()).unwrap_or(0);
        let tile = page.entry(tags::TILE_OFFSETS).map(|_| [tags::TILE_WIDTH, tags::TILE_HEIGHT].map(side));
        if let Some([across, down]) = tile {
            Raster::check_size(across, down)?;
            patch(tags::WIDTH, raster.width.next_multiple_of(across) as u64);
            patch(tags::HEIGHT, raster.height.next_multiple_of(down) as u64);
        }
        let planes = if page.number(tags::PLANAR_CONFIGURATION) == Some(2) { raster.bands } else { 1 };
        Ok(Self { planes, tile, order: tiff.order, patches })
    }

    /// The samples, as a [`Raster`] has them.
    pub fn decode(&self, mut file: Vec<u8>, raster: &Raster) -> Result<Vec<u8>> {
        for &(at, len, number) in &self.patches {
            self.order.write(number, &mut file[at..at + len]);
        }
        let (&Raster { width, height, bands, sample_bytes, .. }, planes) = (raster, self.planes);
        let (row_samples, bits) = (width * bands / planes, usize::from(raster.bits()));
        let mut samples = self.decompress(&file, raster)?;
        if bits < 8 {
            let sample = |row: &[u8], index: usize| row[index * bits / 8] << (index * bits % 8) >> (8 - bits);
            let rows = samples.chunks((row_samples * bits).div_ceil(8));
            samples = rows.flat_map(|row| (0..row_samples).map(move |index| sample(row, index))).collect();
        }
        if planes > 1 {
            let pixels = width * height;
            let places = (0..pixels).flat_map(|pixel| (0..planes).map(move |plane| plane * pixels + pixel));
            samples = places.flat_map(|place| &samples[place * sample_bytes..][..sample_bytes]).copied().collect();
        }
        Ok(samples)
    }

    /// Each plane's rows, with samples of under 8 bits still packed.
    fn decompress(&self, file: &[u8], raster: &Raster) -> Result<Vec<u8>> {
        let bytes_across =
            |pixels: usize| (pixels * raster.bands / self.planes * usize::from(raster.bits())).div_ceil(8);
        let row_bytes = bytes_across(raster.width);
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(file.len());
        let mut decoder = Decoder::new(Cursor::new(file)).map_err(explain)?.with_limits(limits);
        let mut samples = vec![0; row_bytes * raster.height * self.planes];
        let Some([across, down]) = self.tile else {
            // A tag that is there twice could give the decoder another layout than this one.
            ensure!(decoder.image_buffer_layout().map_err(explain)?.complete_len == samples.len(), DISAGREE);
            decoder.read_image_bytes(&mut samples).map_err(explain)?;
            return Ok(samples);
        };
        let (tile_row_bytes, mut index) = (bytes_across(across), 0);
        let mut tile = vec![0; tile_row_bytes * down];
        let tiles = raster.width.div_ceil(across) * raster.height.div_ceil(down) * self.planes;
        let is_expected = decoder.tile_count().map_err(explain)? as usize == tiles
            && decoder.image_chunk_buffer_layout(0).map_err(explain)?.len == tile.len();
        // Tiles side by side must meet at a byte's edge.
        ensure!(is_expected && bytes_across(8 * across) == 8 * tile_row_bytes, DISAGREE);
        for band in samples.chunks_mut(row_bytes * raster.height).flat_map(|plane| plane.chunks_mut(row_bytes * down)) {
            for left in (0..row_bytes).step_by(tile_row_bytes) {
                decoder.read_chunk_bytes(index, &mut tile).map_err(explain)?;
                let len = tile_row_bytes.min(row_bytes - left);
                for (row, own) in band.chunks_mut(row_bytes).zip(tile.chunks(tile_row_bytes)) {
                    row[left..left + len].copy_from_slice(&own[..len]);
                }
                index += 1;
            }
        }
        Ok(samples)
    }
}

fn explain(error: TiffError) -> anyhow::Error {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => anyhow!(CUT_SHORT),
        TiffError::UnsupportedError(cause) => anyhow!("this kind of TIFF is not read: {cause}"),
        other => anyhow!("it is damaged: {other}"),
    }
}
