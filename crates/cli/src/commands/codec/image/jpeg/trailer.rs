//! What follows a JPEG's end: padding, previews, further frames, or a maker's own data.
//!
//! A Multi-Picture file (MPO) lists the images after its first in an index, with their types. Motion JPEG has no index.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::header::Header;
use super::segments::{APP2, Jpeg, START_OF_IMAGE};
use crate::commands::codec::image::numbers::part;
use crate::commands::codec::image::refusal::SEVERAL_IMAGES;
use crate::commands::codec::image::tiff::Tiff;

pub const INDEX: &[u8] = b"MPF\0";
const IMAGE_LIST: u16 = 0xB002;
const LISTED_BYTES: usize = 16;
/// Bits 16 to 19 of an image's attributes.
const PREVIEW_CLASS: u64 = 1;
/// Phones list an HDR gain map with no type, as they would a frame. Its own metadata has one of these names.
const GAIN_MAP_NAMES: [&[u8]; 3] = [b"hdr-gain-map", b"hdrgainmap", b"urn:iso:std:iso:ts:21496"];

/// The bytes after the image, less its previews. A file with a further frame is refused.
pub fn without_previews(file: &[u8], jpeg: &Jpeg) -> Result<Vec<u8>> {
    let mut listed = listed_images(file, jpeg).unwrap_or_default();
    listed.sort_by_key(|(_, place)| place.start);
    let (mut trailer, mut at) = (Vec::new(), jpeg.end);
    for (is_preview, place) in listed {
        if place.start < at {
            continue;
        }
        if is_preview {
            trailer.extend_from_slice(&file[at..place.start]);
        } else {
            ensure!(Jpeg::parse(&file[place.clone()]).is_ok_and(|image| is_gain_map(&image)), SEVERAL_IMAGES);
            trailer.extend_from_slice(&file[at..place.end]);
        }
        at = place.end;
    }
    trailer.extend_from_slice(&file[at..]);

    // An image that no index lists is a frame if it has the size of the first. A smaller one is a maker's preview.
    let size = |image: &Jpeg| Header::of(image).map(|header| header.size);
    if let Some(start) = trailer.windows(3).position(starts_image)
        && let Ok(next) = Jpeg::parse(&trailer[start..])
    {
        let is_next_in_line = trailer[..start].iter().all(|byte| matches!(byte, 0x00 | 0xFF | b'\t'..=b'~'));
        ensure!(!is_next_in_line || size(&next) != size(jpeg) || is_gain_map(&next), SEVERAL_IMAGES);
    }
    Ok(trailer)
}

/// Whether each image in the index is a preview, and where it is. An editor may have dropped some and kept the index.
fn listed_images(file: &[u8], jpeg: &Jpeg) -> Option<Vec<(bool, Range<usize>)>> {
    let (segment, body) = jpeg.segments.iter().find_map(|segment| Some((segment, segment.named(APP2, INDEX)?)))?;
    let index = Tiff::new(body).ok()?;
    let list = index.first_directory().ok()?.entry(IMAGE_LIST)?.value;
    let images = list.chunks_exact(LISTED_BYTES).skip(1).filter_map(|listed| {
        let [attributes, len, offset] = [0, 4, 8].map(|at| index.order.number(&listed[at..at + 4]));
        // Offsets count from the start of the index.
        let start = (segment.body_at + INDEX.len()) as u64 + offset;
        let len = len.min((file.len() as u64).saturating_sub(start));
        part(file, start, len).filter(|image| starts_image(image))?;
        Some((attributes >> 16 & 0xF == PREVIEW_CLASS, start as usize..(start + len) as usize))
    });
    Some(images.collect())
}

fn starts_image(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0xFF, START_OF_IMAGE, 0xFF])
}

fn is_gain_map(image: &Jpeg) -> bool {
    let has_name = |body: &[u8]| GAIN_MAP_NAMES.iter().any(|name| body.windows(name.len()).any(|part| part == *name));
    image.segments.iter().any(|segment| segment.is_metadata() && has_name(segment.body))
}
