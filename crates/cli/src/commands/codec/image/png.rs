//! PNG files. The `png` crate decodes the samples, and the ancillary chunks are carried over as they are.

use std::io::{Cursor, ErrorKind};

use anyhow::{Context, Result, anyhow, ensure};
use png::{ColorType, Decoder, DecodingError, Transformations};

use super::details::{Meaning, Shading, is_ancillary};
use super::raster::Raster;
use super::refusal::{CUT_SHORT, SEVERAL_IMAGES};
use crate::output::{Chunk, png_of_bands};

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Bytes after the end of a PNG or a JPEG come back in this private chunk.
const TRAILER_CHUNK: [u8; 4] = *b"trLr";
/// These describe the old file's palette, transparency, animation, compressed data or signature.
const OF_THE_OLD_FILE: [&[u8; 4]; 7] = [b"tRNS", b"hIST", b"acTL", b"fcTL", b"fdAT", b"iDOT", b"dSIG"];
/// These are laid out by the colour type, so they are wrong once a palette or a transparent colour is spelled out.
const OF_THE_COLOUR_TYPE: [&[u8; 4]; 2] = [b"bKGD", b"sBIT"];

pub fn read(file: &[u8]) -> Result<Raster> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(explain)?.size();
    let (width, height) = (width as usize, height as usize);
    Raster::check_size(width, height)?;
    let mut reader = decoder.read_info().map_err(explain)?;
    let info = reader.info();
    // An animation's still picture is a further image unless it is also the first frame.
    let images =
        info.animation_control.map_or(1, |own| own.num_frames.saturating_add(info.frame_control.is_none().into()));
    ensure!(images == 1, SEVERAL_IMAGES);
    let (stored_type, bits) = (info.color_type, info.bit_depth as u8);
    let few_bits = (stored_type == ColorType::Grayscale && bits < 8).then_some(bits);
    ensure!(
        few_bits.is_none() || info.trns.is_none(),
        "it is {bits}-bit grey with a transparent shade; save it with 8 bits"
    );

    let mut samples = vec![0; reader.output_buffer_size().context("it is too large")?];
    let colour_type = reader.next_frame(&mut samples).map_err(explain)?.color_type;
    if let Some(bits) = few_bits {
        // The decoder has stretched them to 8 bits by repeating them.
        samples.iter_mut().for_each(|sample| *sample >>= 8 - bits);
    } else if bits == 16 {
        samples.as_chunks_mut().0.iter_mut().for_each(|pair| *pair = u16::from_be_bytes(*pair).to_ne_bytes());
    }
    let (mut chunks, trailer) = ancillary_chunks(file);
    ensure!(!trailer.starts_with(SIGNATURE), SEVERAL_IMAGES);
    chunks.retain(|(name, _)| {
        !OF_THE_OLD_FILE.contains(&name) && (colour_type == stored_type || !OF_THE_COLOUR_TYPE.contains(&name))
    });
    chunks.extend(trailer_chunk(trailer));
    let (bands, sample_bytes) = (colour_type.samples(), usize::from(bits).div_ceil(8));
    let meaning = Meaning { few_bits, ..Meaning::default() };
    Ok(Raster { width, height, bands, sample_bytes, samples, meaning, chunks })
}

/// A chunk for the bytes after an image's end, unless they are only padding. Some thermal cameras put counts there.
pub fn trailer_chunk(trailer: &[u8]) -> Option<Chunk> {
    trailer.iter().any(|byte| !matches!(byte, 0x00 | 0xFF | b'\r' | b'\n')).then(|| (TRAILER_CHUNK, trailer.to_vec()))
}

/// Whether a PNG can say what the samples are.
pub fn can_hold(raster: &Raster) -> bool {
    let Meaning { few_bits, is_signed, is_premultiplied, shading } = raster.meaning;
    shading == Shading::BlackIsZero && !is_signed && !is_premultiplied && (few_bits.is_none() || !raster.has_alpha())
}

pub fn write(mut raster: Raster) -> Result<Vec<u8>> {
    let rows = raster.take_packed_rows();
    png_of_bands(raster.width, raster.height, raster.bands, raster.bits(), &rows, &raster.chunks)
}

/// The ancillary chunks whose checksum is right, and the bytes after the last whole chunk.
fn ancillary_chunks(file: &[u8]) -> (Vec<Chunk>, &[u8]) {
    let (mut chunks, mut rest) = (Vec::new(), file.get(SIGNATURE.len()..).unwrap_or_default());
    while let Some((len, named)) = rest.split_first_chunk()
        && let Some((name, after_name)) = named.split_first_chunk()
        && let Some((body, after_body)) = after_name.split_at_checked(u32::from_be_bytes(*len) as usize)
        && let Some((crc, after)) = after_body.split_first_chunk()
    {
        if is_ancillary(name) && crc32fast::hash(&named[..name.len() + body.len()]).to_be_bytes() == *crc {
            chunks.push((*name, body.to_vec()));
        }
        rest = after;
        if name == b"IEND" {
            break;
        }
    }
    (chunks, rest)
}

fn explain(error: DecodingError) -> anyhow::Error {
    match error {
        DecodingError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => anyhow!(CUT_SHORT),
        other => anyhow!("it is damaged: {other}"),
    }
}
