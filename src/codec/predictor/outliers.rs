//! The few samples that the transform leaves past the bound, coded by their places and corrections.
//!
//! Each costs about ten bits. While they are rare, that is less than the pixel layer would spend on saying that all the
//! others are right, and it takes no time.

use super::plane::Plane;
use crate::codec::blocks::{BLOCK, Grid, Mode};
use crate::codec::entropy::{Channel, Numbers, Tally};

const PLACE_BITS: u32 = (BLOCK * BLOCK).ilog2();

/// The odds learned since the key frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outliers {
    /// By how many of the blocks to the west and north had one.
    firsts: [Tally; 3],
    /// By how many the block has had so far.
    further: [Tally; 3],
    sizes: Numbers,
}

impl Outliers {
    /// Brings each sample of the kept blocks of `decoded` within `bound` of `samples`, and moves `estimate` with it. A
    /// decoder's `samples` are empty. `marks` has a cell for each column of blocks.
    pub fn code(
        &mut self,
        channel: &mut Channel,
        (grid, modes): (Grid, &[Mode]),
        (bound, peak): (u16, u16),
        samples: &[u16],
        decoded: &mut [u16],
        estimate: &mut Plane,
        marks: &mut [bool],
    ) {
        let (bound, bin) = (i32::from(bound), 2 * i32::from(bound) + 1);
        marks.fill(false);
        for (block, across) in (0..modes.len()).zip((0..grid.blocks_across()).cycle()) {
            let context = usize::from(marks[across]) + usize::from(across > 0 && marks[across - 1]);
            let (columns, rows) = grid.extent(block);
            let mut count = 0;
            // A damaged stream must not go on for ever.
            while modes[block] == Mode::Keep && count < columns.len() * rows.len() {
                let found =
                    if samples.is_empty() { None } else { first_outlier(grid, block, samples, decoded, bound as u16) };
                let odds = if count == 0 { &mut self.firsts[context] } else { &mut self.further[count.min(3) - 1] };
                if !channel.flag(odds, found.is_some()) {
                    break;
                }
                let place = channel.bits(found.unwrap_or(0) as u32, PLACE_BITS) as usize;
                let (x, y) = (
                    (columns.start + place % BLOCK).min(columns.end - 1),
                    (rows.start + place / BLOCK).min(rows.end - 1),
                );
                let own = &mut decoded[y * grid.width + x];
                let error = samples.get(y * grid.width + x).map_or(0, |&sample| i32::from(sample) - i32::from(*own));
                // Most errors are just past the bound, so the first correction is just that.
                let is_down = channel.bits((error < 0).into(), 1) == 1;
                let size = bound
                    + 1
                    + bin
                        * channel.number(&mut self.sizes, ((error.abs() - 1).max(0) / bin) as u32).min(1 << 16) as i32;
                let corrected = (i32::from(*own) + if is_down { -size } else { size }).clamp(0, peak.into());
                estimate.row_mut(y)[x] += (corrected - i32::from(*own)) as f32;
                (*own, count) = (corrected as u16, count + 1);
            }
            marks[across] = count > 0;
        }
    }
}

/// The place in a block of its first sample that is past the bound.
fn first_outlier(grid: Grid, block: usize, samples: &[u16], decoded: &[u16], bound: u16) -> Option<usize> {
    grid.rows(block, 0).enumerate().find_map(|(y, row)| {
        let is_past = |(sample, &own): (&u16, &u16)| sample.abs_diff(own) > bound;
        samples[row.clone()].iter().zip(&decoded[row]).position(is_past).map(|x| y * BLOCK + x)
    })
}
