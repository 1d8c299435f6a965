//! A JPEG's metadata as PNG chunks: the standard one where PNG has it, and otherwise a private one.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::segments::{APP1, APP2, COMMENT, Jpeg, Segment};
use super::{flir, trailer};
use crate::output::Chunk;

/// A segment's marker and then its body. DJI's and InfiRay's thermal counts are kept so.
const SEGMENT_CHUNK: [u8; 4] = *b"jpSg";
const EXIF: &[u8] = b"Exif\0\0";
const XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const PROFILE: &[u8] = b"ICC_PROFILE\0";

/// All but the colour profile, FLIR's data and the index of previews.
pub fn chunks(jpeg: &Jpeg) -> impl Iterator<Item = Chunk> {
    let is_read_elsewhere = |segment: &Segment| {
        let names = [(APP2, PROFILE), (APP2, trailer::INDEX), (APP1, flir::NAME)];
        segment.guides_decoding() || names.iter().any(|&(marker, name)| segment.named(marker, name).is_some())
    };
    let mut has_exif = false;
    jpeg.segments.iter().filter(move |segment| segment.is_metadata() && !is_read_elsewhere(segment)).map(
        move |segment| {
            // A PNG may have only one block of EXIF.
            if let Some(exif) = segment.named(APP1, EXIF).filter(|_| !has_exif) {
                has_exif = true;
                (*b"eXIf", exif.to_vec())
            } else if let Some(xmp) = segment.named(APP1, XMP) {
                (*b"iTXt", [b"XML:com.adobe.xmp\0\0\0\0\0", xmp].concat())
            } else if segment.marker == COMMENT && !segment.body.contains(&0) {
                (*b"tEXt", [b"Comment\0", segment.body].concat())
            } else {
                (SEGMENT_CHUNK, [&[segment.marker], segment.body].concat())
            }
        },
    )
}

/// The picture's colour profile, which the file has in numbered pieces.
pub fn colour_profile(jpeg: &Jpeg) -> Result<Option<Chunk>> {
    let mut pieces: Vec<&[u8]> = jpeg.segments.iter().filter_map(|segment| segment.named(APP2, PROFILE)).collect();
    if pieces.is_empty() {
        return Ok(None);
    }
    pieces.sort_by_key(|piece| piece.first());
    // The attachment as a whole is compressed later.
    let mut body = ZlibEncoder::new(b"ICC profile\0\0".to_vec(), Compression::none());
    for piece in pieces {
        body.write_all(piece.get(2..).unwrap_or_default())?;
    }
    Ok(Some((*b"iCCP", body.finish()?)))
}
