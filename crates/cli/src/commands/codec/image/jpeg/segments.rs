//! A JPEG as its marked segments. The decoder does not give out the ones that it does not know.

use anyhow::{Context, Result, bail};

use crate::commands::codec::image::refusal::CUT_SHORT;

pub const START_OF_IMAGE: u8 = 0xD8;
pub const END_OF_IMAGE: u8 = 0xD9;
pub const START_OF_SCAN: u8 = 0xDA;
pub const RESTART_INTERVAL: u8 = 0xDD;
pub const APP0: u8 = 0xE0;
pub const APP1: u8 = 0xE1;
pub const APP2: u8 = 0xE2;
pub const APP14: u8 = 0xEE;
pub const COMMENT: u8 = 0xFE;

#[derive(Clone)]
pub struct Jpeg<'a> {
    pub segments: Vec<Segment<'a>>,
    /// Where the end-of-image marker ends.
    pub end: usize,
}

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub marker: u8,
    pub body: &'a [u8],
    pub body_at: usize,
    /// The coded samples that follow a scan's header.
    pub coded: &'a [u8],
}

impl<'a> Jpeg<'a> {
    /// Splits the image that `file` starts with.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let (mut segments, mut at) = (Vec::new(), 2);
        loop {
            let marker_at = next_marker(file, at)?;
            let body_at = marker_at + 4;
            let (marker, len) = match file[marker_at + 1..] {
                [END_OF_IMAGE, ..] => return Ok(Self { segments, end: marker_at + 2 }),
                // Another image starts before this one has ended.
                [START_OF_IMAGE, ..] => bail!(CUT_SHORT),
                [marker, high, low, ..] => (marker, usize::from(u16::from_be_bytes([high, low]))),
                _ => bail!(CUT_SHORT),
            };
            let body = file.get(body_at..marker_at + 2 + len).context(CUT_SHORT)?;
            at = body_at + body.len();
            let mut coded = if marker == START_OF_SCAN { &file[at..next_marker(file, at)?] } else { &[] };
            at += coded.len();
            // Any number of these may come before a marker.
            while let [before @ .., 0xFF] = coded {
                coded = before;
            }
            segments.push(Segment { marker, body, body_at, coded });
        }
    }
}

impl<'a> Segment<'a> {
    /// The rest of the body, if the segment has this marker and starts with this name.
    pub fn named(&self, marker: u8, name: &[u8]) -> Option<&'a [u8]> {
        self.body.strip_prefix(name).filter(|_| self.marker == marker)
    }

    /// Whether the segment is an application's or a comment.
    pub fn is_metadata(&self) -> bool {
        matches!(self.marker, 0xE0..=0xEF | COMMENT)
    }

    /// Whether the segment tells the decoder how to read the components, as JFIF's, Motion JPEG's and Adobe's do.
    pub fn guides_decoding(&self) -> bool {
        let names: [(u8, &[u8]); 3] = [(APP0, b"JFIF\0"), (APP0, b"AVI1"), (APP14, b"Adobe")];
        names.iter().any(|&(marker, name)| self.named(marker, name).is_some())
    }
}

/// Where the next marker is that is not part of a scan.
fn next_marker(file: &[u8], from: usize) -> Result<usize> {
    let is_marker = |pair: &[u8]| pair[0] == 0xFF && !matches!(pair[1], 0x00 | 0xD0..=0xD7 | 0xFF);
    Ok(from + file[from..].windows(2).position(is_marker).context(CUT_SHORT)?)
}
