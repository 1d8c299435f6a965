//! The encoder's search for how far the camera has moved since the last frame, on a sample of a strip's blocks.

use fearless_simd::prelude::*;

use super::lanes::kernel;
use super::plane::Plane;
use super::resample::{EIGHTHS, Offset, mismatch};
use crate::codec::blocks::BLOCK;

/// The largest shift from one frame to the next, each way.
pub const FURTHEST_SHIFT: i32 = 24 * EIGHTHS;
/// When a frame matches badly, every whole shift up to this many pixels is tried.
const SWEEP_PIXELS: i32 = 8;
/// A frame matches badly when its mismatch is this many times the usual.
const UNUSUAL: f32 = 1.25;
/// A shift must leave no more than this share of the mismatch.
const CLEAR_WIN: f32 = 0.9;
/// Interpolation smooths noise, which is no gain, so its mismatch counts this much more.
const FRACTION_HANDICAP: f32 = 1.05;
/// The sample is about this many blocks each way.
const SAMPLE_SIDE: usize = 8;
const MOST_STEPS: usize = 8;

struct Search<'a> {
    source: &'a Plane,
    last: &'a Plane,
    cells: &'a [usize],
    best: Offset,
    least: f32,
}

impl Search<'_> {
    /// The mismatch, or anything over `enough` if it is that.
    #[inline(always)]
    fn cost<S: Simd>(&self, simd: S, shift: Offset, enough: f32) -> f32 {
        kernel!(simd, {
            let (mut sum, handicap) = (0.0, if shift.is_whole() { 1.0 } else { FRACTION_HANDICAP });
            for &cell in self.cells {
                sum += mismatch(simd, self.source, self.last, cell, shift).0 * handicap;
                if sum > enough {
                    break;
                }
            }
            sum
        })
    }

    #[inline(always)]
    fn consider<S: Simd>(&mut self, simd: S, shift: Offset) {
        if shift.reach() <= FURTHEST_SHIFT && shift != Offset::ZERO {
            let cost = self.cost(simd, shift, self.least);
            if cost < self.least {
                (self.best, self.least) = (shift, cost);
            }
        }
    }
}

/// The shift at which `last` best matches `source`. `usual` is the mismatch that frames have lately been left with.
#[inline(always)]
pub fn find_shift<S: Simd>(simd: S, source: &Plane, last: &Plane, usual: &mut Option<f32>) -> Offset {
    kernel!(simd, {
        let mut cells = [0; SAMPLE_SIDE * SAMPLE_SIDE];
        let count = sample(source, &mut cells);
        let mut search = Search { source, last, cells: &cells[..count], best: Offset::ZERO, least: 0.0 };
        let still = search.cost(simd, Offset::ZERO, f32::MAX);
        search.least = CLEAR_WIN * still;
        if usual.is_none_or(|usual| still > UNUSUAL * usual) {
            // Near shifts come first, as a good match cuts the later ones short.
            for ring in 1..=SWEEP_PIXELS {
                for (x, y) in (-ring..ring).flat_map(|at| [(at, -ring), (ring, at), (-at, ring), (-ring, -at)]) {
                    search.consider(simd, Offset { x: x * EIGHTHS, y: y * EIGHTHS });
                }
            }
        }
        for step in [8, 4, 2, 1] {
            // Without a shift of half a pixel, none that is finer would win clearly.
            for _ in 0..if step < 4 && search.best == Offset::ZERO { 0 } else { MOST_STEPS } {
                let centre = search.best;
                for &(x, y) in &[(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)] {
                    search.consider(simd, centre.plus(x * step, y * step));
                }
                if search.best == centre {
                    break;
                }
            }
        }
        let left = if search.best == Offset::ZERO { still } else { search.least };
        *usual = Some(usual.map_or(left, |usual| usual + (left - usual) / 4.0));
        search.best
    })
}

/// Fills `cells` with blocks that are spread over the plane and keep clear of its edges, and gives their number.
fn sample(plane: &Plane, cells: &mut [usize]) -> usize {
    let [width, height] = [plane.width, plane.height].map(|side| side.saturating_sub(2 * BLOCK));
    let count = cells.len().min(width * height / (2 * BLOCK * BLOCK));
    for (index, cell) in cells[..count].iter_mut().enumerate() {
        // Steps of the golden ratio never line up.
        let (x, y) = (index * width / count, (index * 633 % 1024) * height / 1024);
        *cell = plane.at((x + BLOCK / 2) as isize, (y + BLOCK / 2) as isize);
    }
    count
}
