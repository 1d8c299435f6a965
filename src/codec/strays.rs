//! The list of a 16-bit frame's samples that are off its lattice, such as dead pixels and a row of telemetry.
//!
//! Each is the count of pixels since the one before, as a varint, and its sample as two little-endian bytes.

use super::lattice::Lattice;
use crate::base::{Result, ensure, memory};

/// A count of up to 2²⁸ pixels, and a sample.
const LONGEST_ENTRY: usize = 4 + 2;

/// Lists the samples of `pixels` that are off the lattice, and gives each the value before it, which is cheap to code.
pub(super) fn take_out(pixels: &mut [u8], lattice: Lattice) -> Result<Vec<u8>> {
    let samples = pixels.as_chunks_mut().0;
    let first = samples.iter().map(|&bytes| u16::from_ne_bytes(bytes)).find(|&sample| lattice.holds(sample));
    let (mut before, mut passed, mut list) = (first.unwrap_or(lattice.phase), 0u32, Vec::new());
    for bytes in samples {
        let sample = u16::from_ne_bytes(*bytes);
        if lattice.holds(sample) {
            (before, passed) = (sample, passed + 1);
            continue;
        }
        memory::reserve(&mut list, LONGEST_ENTRY)?;
        let mut entry = [0; LONGEST_ENTRY];
        list.extend_from_slice(postcard::to_slice(&(passed, sample.to_le_bytes()), &mut entry).unwrap_or_default());
        (*bytes, passed) = (before.to_ne_bytes(), 0);
    }
    Ok(list)
}

/// Checks that a list from a packet is whole, and lies within a frame of `pixels`.
pub(super) fn check(list: &[u8], pixels: usize) -> Result<()> {
    let mut entries = read(list);
    let is_inside = entries.all(|(pixel, _)| pixel < pixels);
    ensure!(is_inside && entries.rest.is_empty(), Corrupt, "the packet lists a sample outside its frame");
    Ok(())
}

/// Each listed pixel's number in reading order, and its sample.
pub(super) fn read(list: &[u8]) -> Entries<'_> {
    Entries { rest: list, next_pixel: 0 }
}

pub(super) struct Entries<'a> {
    rest: &'a [u8],
    next_pixel: usize,
}

impl Iterator for Entries<'_> {
    type Item = (usize, u16);

    fn next(&mut self) -> Option<Self::Item> {
        let ((passed, sample), rest) = postcard::take_from_bytes::<(u32, [u8; 2])>(self.rest).ok()?;
        let pixel = self.next_pixel.saturating_add(passed as usize);
        (self.rest, self.next_pixel) = (rest, pixel.saturating_add(1));
        Some((pixel, u16::from_le_bytes(sample)))
    }
}
