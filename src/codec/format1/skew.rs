//! Where a tile's samples lie in memory.
//!
//! Samples on one wavefront `x + 2y` do not depend on each other, so a wavefront is stored as one column, indexed by
//! `y`: the same neighbour of eight samples is then one vector load. Columns wrap around, so skewing wastes no space.

use crate::base::{Result, memory};

/// The samples that are predicted together.
pub const LANES: usize = 8;
/// How far neighbours reach beyond the tile.
const MARGIN_X: usize = 3;
const MARGIN_Y: usize = 2;
/// How many wavefronts back and ahead a neighbour may lie.
const BEHIND: usize = 6;
const AHEAD: usize = 4;

#[derive(Debug)]
pub struct Skew {
    pub width: usize,
    pub height: usize,
    columns: usize,
    column_len: usize,
    /// Each cell within two of the tile's edge, with the nearest cell inside.
    border: Vec<(u32, u32)>,
}

impl Skew {
    pub fn new(width: usize, height: usize) -> Result<Self> {
        let (columns, column_len) = (width + 2 * MARGIN_X, height.next_multiple_of(LANES) + 2 * MARGIN_Y);
        let mut skew = Self { width, height, columns, column_len, border: Vec::new() };
        let mut border = memory::with_capacity(4 * (width + height + 4))?;
        let (right, bottom) = (width as isize - 1, height as isize - 1);
        for y in -2..=bottom + 2 {
            let inside = if (0..=bottom).contains(&y) { right + 1 } else { 0 };
            for x in (-2..0).chain(inside..=right + 2) {
                border.push((skew.cell(x, y) as u32, skew.cell(x.clamp(0, right), y.clamp(0, bottom)) as u32));
            }
        }
        skew.border = border;
        Ok(skew)
    }

    /// The length of a plane.
    pub fn cells(&self) -> usize {
        self.columns * self.column_len
    }

    pub fn cell(&self, x: isize, y: isize) -> usize {
        (x + 2 * y).rem_euclid(self.columns as isize) as usize * self.column_len + (y + MARGIN_Y as isize) as usize
    }

    /// Repeats a plane's edge outwards.
    pub fn extend<T: Copy>(&self, plane: &mut [T]) {
        for &(outside, inside) in &self.border {
            plane[outside as usize] = plane[inside as usize];
        }
    }

    pub fn wavefronts(&self) -> usize {
        self.width + 2 * (self.height - 1)
    }

    /// The columns around wavefront `t`.
    #[inline(always)]
    pub fn around(&self, t: usize) -> Neighbourhood {
        let mut column = (t + BEHIND * self.columns - BEHIND) % self.columns;
        Neighbourhood(std::array::from_fn(|_| {
            let start = column * self.column_len + MARGIN_Y;
            column = if column + 1 == self.columns { 0 } else { column + 1 };
            start
        }))
    }
}

/// Where row 0 lies in each of the columns around a wavefront.
#[derive(Clone, Copy, Debug)]
pub struct Neighbourhood([usize; BEHIND + 1 + AHEAD]);

impl Neighbourhood {
    /// The cell at `(dx, dy)` from the wavefront's sample in row `y`.
    #[inline(always)]
    pub fn cell(&self, y: usize, (dx, dy): (isize, isize)) -> usize {
        (self.0[(BEHIND as isize + dx + 2 * dy) as usize] + y).wrapping_add_signed(dy)
    }
}
