//! Sixteen rows of a plane, stored skewed.
//!
//! The samples of one wavefront `t = x + 2y` do not depend on each other. A band keeps each wavefront side by side in
//! memory, so those 16 samples are one load, and so is any one neighbour of them all.

use fearless_simd::prelude::*;

use super::lanes::*;
use super::plane::{Plane, grow};
use crate::base::Result;

/// The rows above and below that neighbours reach.
const BORDER: usize = 2;
/// The cells of one wavefront.
const TALL: usize = LANES + 2 * BORDER;
/// The wavefronts that neighbours reach back and ahead.
const BEHIND: usize = 6;
const AHEAD: usize = 4;
/// The wavefronts that are stored before the first, and beyond the band's width.
const LEAD: usize = 12;
const TRAIL: usize = 52;
/// The last row starts this many wavefronts after the first.
pub const SKEW: usize = 2 * (LANES - 1);

/// Where a neighbour lies, across and down.
pub type Tap = (isize, isize);
pub const HERE: Tap = (0, 0);

#[derive(Debug, Default)]
pub struct Band(Vec<f32>);

/// The cells around one wavefront.
#[derive(Clone, Copy)]
pub struct Window<'a, S>(S, &'a [f32; (BEHIND + 1 + AHEAD) * TALL]);

impl<S: Simd> Window<'_, S> {
    #[inline(always)]
    pub fn at(self, (across, down): Tap) -> Floats<S> {
        load(self.0, self.1, ((BEHIND as isize + across + 2 * down) * TALL as isize + BORDER as isize + down) as usize)
    }

    /// The tap `(1, -1)` of a band whose last wavefront was just set. A load that only overlaps a store must wait for all
    /// work before it, so this loads what was stored, and shifts that.
    #[inline(always)]
    pub fn fresh_north_east(self) -> Floats<S> {
        splat(self.0, self.1[(BEHIND - 1) * TALL + BORDER - 1]).slide::<{ LANES - 1 }>(self.at((-1, 0)))
    }
}

/// The cell of a row in wavefront `t`.
#[inline(always)]
fn cell(t: isize, row: isize) -> usize {
    (t + LEAD as isize) as usize * TALL + (row + BORDER as isize) as usize
}

impl Band {
    pub fn reshape(&mut self, width: usize) -> Result<()> {
        grow(&mut self.0, (LEAD + width + TRAIL) * TALL)
    }

    #[inline(always)]
    pub fn window<S: Simd>(&self, simd: S, t: isize) -> Window<'_, S> {
        let cells = self.0[cell(t - BEHIND as isize, -(BORDER as isize))..].first_chunk();
        Window(simd, cells.expect("a band has spare wavefronts at both ends"))
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, t: isize, values: Floats<S>) {
        store(values, &mut self.0, cell(t, 0));
    }

    /// Takes the rows of `plane` from `top` on, and with `has_border` those around them.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, plane: &Plane, top: usize, has_border: bool) {
        kernel!(simd, {
            let (border, step) = (if has_border { BORDER as isize } else { 0 }, plane.stride - 2);
            for t in (-(AHEAD as isize)..(plane.width + SKEW + AHEAD) as isize).step_by(LANES) {
                for row in (-border..LANES as isize + border).step_by(4) {
                    let cells = &plane.cells[plane.at(t - 2 * row, top as isize + row)..][..3 * step + LANES];
                    let rows = [
                        load(simd, cells, 0),
                        load(simd, cells, step),
                        load(simd, cells, 2 * step),
                        load(simd, cells, 3 * step),
                    ];
                    let tile = &mut self.0[cell(t, row)..][..(LANES - 1) * TALL + 4];
                    for (quarter, wavefronts) in transpose(rows).iter().enumerate() {
                        let (low, high) = wavefronts.split();
                        let ((a, b), (c, d)) = (low.split(), high.split());
                        for (index, four) in [a, b, c, d].iter().enumerate() {
                            four.store_slice(&mut tile[(4 * quarter + index) * TALL..][..4]);
                        }
                    }
                }
            }
        });
    }

    /// Gives the rows back to `plane` from `top` on. Its margin is spoiled.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, plane: &mut Plane, top: usize) {
        kernel!(simd, {
            let step = plane.stride - 2;
            for row in (0..LANES as isize).step_by(4) {
                let start = plane.at(0, top as isize + row);
                let tiles = self.0[cell(2 * row, row)..].as_chunks::<{ 4 * TALL }>().0;
                for (x, tile) in (0..plane.width + 6).step_by(4).zip(tiles) {
                    let wavefronts = [0, TALL, 2 * TALL, 3 * TALL];
                    let [a, b, c, d] = wavefronts;
                    let columns = [
                        load_four(simd, tile, a),
                        load_four(simd, tile, b),
                        load_four(simd, tile, c),
                        load_four(simd, tile, d),
                    ];
                    for (index, four) in transpose(columns).iter().enumerate() {
                        four.store_slice(&mut plane.cells[start + x + index * step..][..4]);
                    }
                }
            }
        });
    }

    /// Makes the last two rows the border above the next band, or with `is_first` makes that border zero.
    pub fn move_down(&mut self, width: usize, is_first: bool) {
        for t in -(BEHIND as isize + 2)..width as isize + 2 {
            let (from, to) = (cell(t + 2 * LANES as isize, (LANES - BORDER) as isize), cell(t, -(BORDER as isize)));
            (self.0[to], self.0[to + 1]) = if is_first { (0.0, 0.0) } else { (self.0[from], self.0[from + 1]) };
        }
    }

    /// Copies the first row's cell of wavefront `t` to the cells above the strip that later samples look at.
    #[inline(always)]
    pub fn spread_up(&mut self, t: isize) {
        let value = self.0[cell(t, 0)];
        for &(across, down) in &[(1, -1), (2, -1), (1, -2), (2, -2), (3, -2)] {
            self.0[cell(t + across + 2 * down, down)] = value;
        }
    }
}
