//! Decoding a JPEG's picture, and proving that its scans are whole.
//!
//! When a scan ends early, decoders go on with zero bits and say nothing. So the picture is decoded twice, once with
//! one bits after each scan. Whole scans never reach those; any other gives an error or a different picture.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::header::Header;
use super::segments::{END_OF_IMAGE, Jpeg, START_OF_IMAGE, START_OF_SCAN};
use crate::commands::codec::image::details::Meaning;
use crate::commands::codec::image::raster::Raster;
use crate::commands::codec::image::refusal::{CMYK, CUT_SHORT};

/// Sixty-four one bits, as a scan spells them. No Huffman code is all ones.
const ONE_BITS: [[u8; 2]; 8] = [[0xFF, 0x00]; 8];
/// A run of zero bytes this long at the end of the scans may be a part of the file that was never written.
const SUSPECT_ZEROS: usize = 8;

pub fn decode(jpeg: &Jpeg) -> Result<Raster> {
    let header = Header::of(jpeg).context(CUT_SHORT)?;
    let (bits, bands) = (header.bits, header.components.len());
    ensure!(bits == 8, "its samples have {bits} bits; the tool reads JPEG of 8");
    ensure!(bands != 4, CMYK);
    ensure!(bands == 1 || bands == 3, "it has {bands} bands; the codec keeps grey or RGB");
    ensure!(header.has_every_scan(jpeg) && header.has_every_restart(jpeg), CUT_SHORT);
    if header.is_lossless {
        // Its decoder does insist that the scan ends with the last sample.
        return decode_with(jpeg, bands, &[]);
    }
    let raster = decode_whole(jpeg, bands)?;
    ensure!(!ends_in_unwritten_zeros(jpeg, raster.bands), CUT_SHORT);
    Ok(raster)
}

/// Zeros are valid codes. A flat picture may end in many, and uses them all; a camera may pad with them, and the
/// picture uses none. When it uses only some, they stand in for lost data.
fn ends_in_unwritten_zeros(jpeg: &Jpeg, bands: usize) -> bool {
    let Some(last) = jpeg.segments.iter().rposition(|segment| segment.marker == START_OF_SCAN) else { return false };
    let coded = jpeg.segments[last].coded;
    let zeros = coded.iter().rev().take_while(|&&byte| byte == 0).count();
    let is_whole_without = |bytes: usize| {
        let mut shorter = jpeg.clone();
        shorter.segments[last].coded = &coded[..coded.len() - bytes];
        decode_whole(&shorter, bands).is_ok()
    };
    // The first zero may be the last byte of the data, or stuffed after an 0xFF.
    zeros >= SUSPECT_ZEROS && is_whole_without(2) && !is_whole_without(zeros - 1)
}

fn decode_whole(jpeg: &Jpeg, bands: usize) -> Result<Raster> {
    let raster = decode_with(jpeg, bands, &[])?;
    ensure!(decode_with(jpeg, bands, ONE_BITS.as_flattened())?.samples == raster.samples, CUT_SHORT);
    Ok(raster)
}

/// Decodes with `filler` after each scan. The strict decoder is spared the metadata and any stray bytes between
/// segments, which it would refuse though they harm no sample.
fn decode_with(jpeg: &Jpeg, bands: usize, filler: &[u8]) -> Result<Raster> {
    let mut stream = vec![0xFF, START_OF_IMAGE];
    for segment in jpeg.segments.iter().filter(|segment| !segment.is_metadata() || segment.guides_decoding()) {
        let len = (segment.body.len() as u16 + 2).to_be_bytes();
        let filler = if segment.marker == START_OF_SCAN { filler } else { &[] };
        for part in [&[0xFF, segment.marker], &len[..], segment.body, segment.coded, filler] {
            stream.extend_from_slice(part);
        }
    }
    stream.extend([0xFF, END_OF_IMAGE]);

    let colours = if bands == 1 { ColorSpace::Luma } else { ColorSpace::RGB };
    let options = DecoderOptions::default().set_strict_mode(true).jpeg_set_out_colorspace(colours);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(stream), options);
    decoder.decode_headers().map_err(|error| anyhow!("it is damaged, or a kind of JPEG that is not read: {error}"))?;
    let size = |decoder: &JpegDecoder<_>| decoder.dimensions().context(CUT_SHORT);
    let (width, height) = size(&decoder)?;
    // A height of 0 is given after the scan.
    Raster::check_size(width, height.max(1))?;
    let samples = decoder.decode().map_err(|_| anyhow!("{CUT_SHORT}, or its scans are damaged"))?;
    let (width, height) = size(&decoder)?;
    Ok(Raster { width, height, bands, sample_bytes: 1, samples, meaning: Meaning::default(), chunks: Vec::new() })
}
