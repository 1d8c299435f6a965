//! Writing an uncompressed TIFF, for samples whose meaning PNG cannot state.

use anyhow::Result;

use super::directory::Tiff;
use super::fields::{self, Field};
use super::tags::{self, extra, format, photometric};
use crate::commands::codec::image::details::Shading;
use crate::commands::codec::image::raster::{Raster, exchange_little_endian};

const UNCOMPRESSED: u64 = 1;

pub fn write(mut raster: Raster) -> Result<Vec<u8>> {
    let mut rows = raster.take_packed_rows();
    exchange_little_endian(&mut rows, raster.sample_bytes);
    let Raster { width, height, bands, meaning, .. } = raster;
    let interpretation = match meaning.shading {
        _ if bands >= 3 => photometric::RGB,
        Shading::WhiteIsZero => photometric::WHITE_IS_ZERO,
        Shading::Palette => photometric::PALETTE,
        Shading::BlackIsZero | Shading::GreyAsRgb => photometric::BLACK_IS_ZERO,
    };
    let sample_format = if meaning.is_signed { format::SIGNED } else { format::UNSIGNED };
    let mut all = vec![
        Field::long(tags::WIDTH, width),
        Field::long(tags::HEIGHT, height),
        Field::shorts(tags::BITS_PER_SAMPLE, vec![raster.bits().into(); bands]),
        Field::shorts(tags::COMPRESSION, [UNCOMPRESSED]),
        Field::shorts(tags::PHOTOMETRIC, [interpretation]),
        Field::long(tags::STRIP_OFFSETS, fields::HEADER.len()),
        Field::shorts(tags::SAMPLES_PER_PIXEL, [bands as u64]),
        Field::long(tags::ROWS_PER_STRIP, height),
        Field::long(tags::STRIP_BYTE_COUNTS, rows.len()),
        Field::shorts(tags::SAMPLE_FORMAT, vec![sample_format; bands]),
    ];
    if raster.has_alpha() {
        let kind = if meaning.is_premultiplied { extra::PREMULTIPLIED_ALPHA } else { extra::ALPHA };
        all.push(Field::shorts(tags::EXTRA_SAMPLES, [kind]));
    }
    // Only a TIFF gives such samples, and its other tags were kept as an EXIF block.
    if let Some((_, block)) = raster.chunks.iter().find(|(name, _)| name == b"eXIf") {
        let block = Tiff::new(block)?;
        all.extend(fields::copy(block, &block.first_directory()?, |tag| {
            !tags::is_layout(tag) || tag == tags::COLOUR_MAP
        })?);
    }
    fields::finish([&fields::HEADER[..], &rows].concat(), all)
}
