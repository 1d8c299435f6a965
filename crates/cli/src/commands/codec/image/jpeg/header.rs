//! A JPEG's frame header, and the scans and restart intervals that it calls for.

use super::segments::{Jpeg, RESTART_INTERVAL, START_OF_SCAN, Segment};

pub struct Header<'a> {
    pub bits: u8,
    /// Across and down.
    pub size: [usize; 2],
    /// For each: its id, its sampling factors across and down in four bits each, and its table.
    pub components: &'a [[u8; 3]],
    is_progressive: bool,
    pub is_lossless: bool,
}

impl<'a> Header<'a> {
    pub fn of(jpeg: &Jpeg<'a>) -> Option<Self> {
        let is_header = |marker| matches!(marker, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF);
        let segment = jpeg.segments.iter().find(|segment| is_header(segment.marker))?;
        let (&[bits, height_high, height_low, width_high, width_low, _], rest) = segment.body.split_first_chunk()?;
        let size = [[width_high, width_low], [height_high, height_low]].map(|side| u16::from_be_bytes(side).into());
        // The marker's lowest two bits name the process.
        let (is_progressive, is_lossless) = (segment.marker & 3 == 2, segment.marker & 3 == 3);
        Some(Self { bits, size, components: rest.as_chunks().0, is_progressive, is_lossless })
    }

    /// Whether the scans give each component all 64 of its coefficients, down to their last bit.
    pub fn has_every_scan(&self, jpeg: &Jpeg) -> bool {
        self.components.iter().all(|&[component, ..]| {
            let mut finished = [false; 64];
            for scan in jpeg.segments.iter().filter(|scan| components_of(scan).any(|id| id == component)) {
                match *scan.body {
                    _ if !self.is_progressive => return true,
                    [.., first, last, approximation] if approximation & 0x0F == 0 => {
                        finished.get_mut(first.into()..=last.into()).unwrap_or_default().fill(true);
                    }
                    _ => {}
                }
            }
            finished.iter().all(|&is_finished| is_finished)
        })
    }

    /// Whether no scan lacks a whole restart interval, which a decoder would leave blank.
    pub fn has_every_restart(&self, jpeg: &Jpeg) -> bool {
        let mut interval = 0;
        jpeg.segments.iter().all(|segment| {
            if let (RESTART_INTERVAL, &[high, low]) = (segment.marker, segment.body) {
                interval = u16::from_be_bytes([high, low]).into();
            }
            let restarts = || segment.coded.windows(2).filter(|pair| matches!(pair, [0xFF, 0xD0..=0xD7])).count();
            segment.marker != START_OF_SCAN || interval == 0 || restarts() + 1 >= self.units(segment).div_ceil(interval)
        })
    }

    /// The coding units of a scan: the blocks of its one component, or groups with some blocks of each.
    fn units(&self, scan: &Segment) -> usize {
        let ids: Vec<u8> = components_of(scan).collect();
        let alone = self.components.iter().find(|component| ids == [component[0]]);
        let block_side = if self.is_lossless { 1 } else { 8 };
        let along = |(side, shift): (usize, u8)| {
            let factor = |component: &[u8; 3]| usize::from(component[1] >> shift & 0x0F).max(1);
            let largest = self.components.iter().map(factor).max().unwrap_or(1);
            (side * alone.map_or(1, factor)).div_ceil(block_side * largest)
        };
        self.size.into_iter().zip([4, 0]).map(along).fold(1, usize::saturating_mul)
    }
}

/// The ids of the components in a scan; none for another segment.
fn components_of(scan: &Segment) -> impl Iterator<Item = u8> {
    let listed = match scan.body {
        [_, listed @ .., _, _, _] if scan.marker == START_OF_SCAN => listed,
        _ => &[],
    };
    listed.iter().step_by(2).copied()
}
