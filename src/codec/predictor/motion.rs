//! Moving objects: a vector for each block, in quarters of a pixel, blended over overlapping patches of 16×16.

use fearless_simd::prelude::*;

use super::lanes::*;
use super::plane::{Plane, copy};
use super::resample::{EIGHTHS, Offset, TAPS, mismatch, square};
use crate::base::{Result, memory};
use crate::codec::blocks::{BLOCK, Grid, Mode};
use crate::codec::entropy::{Channel, Numbers, Tally};

/// The longest vector, each way.
const FURTHEST: i32 = 16 * EIGHTHS;
/// The cells around the last frame that vectors can reach: their length, a block that overhangs, its patch and taps.
pub const MOTION_MARGIN: usize = 32;
/// Vectors are whole multiples of this many eighths.
const QUARTER: i32 = 2;
/// A vector must leave no more than this share of the mismatch, and none is sought for one worth fewer bits than this.
const CLEAR_WIN: f32 = 0.85;
const CALM_BITS: f32 = 20.0;
/// A patch's weights from its edge to its middle: a smooth step, so that overlapping patches add up to one.
const WINDOW: [f32; BLOCK] = {
    let (mut window, mut index) = ([0.0; BLOCK], 0);
    while index < BLOCK {
        let rise = (2 * index + 1) as f32 / (2 * BLOCK) as f32;
        window[index] = rise * rise * (3.0 - 2.0 * rise);
        index += 1;
    }
    window
};

/// A strip's vectors in the last frame, and the odds learned since its key frame.
#[derive(Debug, Default)]
pub struct Motion {
    /// In reading order, with a border of zeros one block wide.
    vectors: Vec<Offset>,
    row_len: usize,
    odds: Odds,
}

#[derive(Clone, Copy, Debug, Default)]
struct Odds {
    /// By how many of west and north move, whether this block did, and whether one that follows it did.
    moves: [Tally; 12],
    differs: [Tally; 3],
    differences: Numbers,
}

/// What an encoder's search needs.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub source: &'a Plane,
    pub last: &'a Plane,
    /// The mismatch that one bit is worth.
    pub price: f32,
}

impl Motion {
    /// Goes on from `past`, or with none from a key frame.
    pub fn follow(&mut self, past: Option<&Self>, grid: Grid) -> Result<()> {
        (self.row_len, self.odds) = (grid.blocks_across() + 2, past.map(|past| past.odds).unwrap_or_default());
        copy(past.map_or(&[], |past| &past.vectors), &mut self.vectors)?;
        memory::resize(&mut self.vectors, self.row_len * (grid.blocks_down() + 2), Offset::ZERO)
    }

    /// Makes every vector zero.
    pub fn stop(&mut self) {
        self.vectors.fill(Offset::ZERO);
    }

    pub fn is_still(&self) -> bool {
        self.vectors.iter().all(|&vector| vector == Offset::ZERO)
    }

    #[inline(always)]
    pub fn vector(&self, across: usize, down: usize) -> Offset {
        self.vectors[(down + 1) * self.row_len + across + 1]
    }

    /// Codes a vector for each kept block. An encoder finds them as it goes.
    #[inline(always)]
    pub fn code<S: Simd>(&mut self, simd: S, channel: &mut Channel, grid: Grid, modes: &[Mode], wanted: Wanted) {
        kernel!(simd, {
            for (down, modes) in modes.chunks_exact(grid.blocks_across()).enumerate() {
                for (across, &mode) in modes.iter().enumerate() {
                    let (at, row) = ((down + 1) * self.row_len + across + 1, self.row_len);
                    if mode != Mode::Keep {
                        self.vectors[at] = Offset::ZERO;
                        continue;
                    }
                    // From this block on, they are still those of the last frame.
                    let around = [at - 1, at - row, at, at + 1, at + row, at + 1 - row].map(|at| self.vectors[at]);
                    let guess = around[..3].iter().copied().find(|&vector| vector != Offset::ZERO).unwrap_or_default();
                    let mut vector = Offset::ZERO;
                    if channel.is_writing() {
                        let cell = wanted.source.at((across * BLOCK) as isize, (down * BLOCK) as isize);
                        vector = wanted.find(simd, cell, guess, &around);
                    }
                    self.vectors[at] = self.odds.code(channel, &around, guess, vector);
                }
            }
        });
    }

    /// Makes `moved` and `margin` cells around it from `last`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, grid: Grid, last: &Plane, moved: &mut Plane, margin: usize) {
        kernel!(simd, {
            let span = last.span(margin);
            moved.cells[span.clone()].copy_from_slice(&last.cells[span]);
            for down in 0..grid.blocks_down() {
                let row_weights = window(down, grid.blocks_down());
                for across in (0..grid.blocks_across()).filter(|&across| self.vector(across, down) != Offset::ZERO) {
                    let corner = last.at((across * BLOCK) as isize - 4, (down * BLOCK) as isize - 4);
                    let patch = square::<S, Floats<S>, LANES, { LANES + TAPS - 1 }>(
                        simd,
                        last,
                        corner,
                        self.vector(across, down),
                    );
                    let column_weights = Floats::load_array(simd, window(across, grid.blocks_across()));
                    for (y, (&row, &weight)) in patch.iter().zip(&row_weights).enumerate() {
                        let cell = corner + y * last.stride;
                        let change = (row - load(simd, &last.cells, cell)) * column_weights * weight;
                        store(load(simd, &moved.cells, cell) + change, &mut moved.cells, cell);
                    }
                }
            }
        });
    }
}

/// The weights along the patch of block `index` of `count`. At the strip's edge no other patch shares the pixels.
#[inline(always)]
fn window(index: usize, count: usize) -> [f32; LANES] {
    let mut weights = [1.0; LANES];
    for (at, &rise) in WINDOW.iter().enumerate() {
        if index > 0 {
            weights[at] = rise;
        }
        if index + 1 < count {
            weights[LANES - 1 - at] = rise;
        }
    }
    weights
}

impl Odds {
    fn code(&mut self, channel: &mut Channel, around: &[Offset; 6], guess: Offset, vector: Offset) -> Offset {
        let [west, north, here, east, south, north_east] = around.map(|vector| usize::from(vector != Offset::ZERO));
        if !channel
            .flag(&mut self.moves[west + north + 3 * here + 6 * (east | south | north_east)], vector != Offset::ZERO)
        {
            return Offset::ZERO;
        }
        if guess != Offset::ZERO && !channel.flag(&mut self.differs[west + north], vector != guess) {
            return guess;
        }
        let [x, y] = [(guess.x, vector.x), (guess.y, vector.y)].map(|(guess, own)| {
            let difference = channel.signed_number(&mut self.differences, (own - guess) / QUARTER);
            (guess + QUARTER * difference).clamp(-FURTHEST, FURTHEST)
        });
        Offset { x, y }
    }
}

impl Wanted<'_> {
    /// The best of standing still and the vectors `around`, improved by ever smaller steps.
    #[inline(always)]
    fn find<S: Simd>(&self, simd: S, cell: usize, guess: Offset, around: &[Offset; 6]) -> Offset {
        let (mut best, mut least) = (Offset::ZERO, CLEAR_WIN * self.cost(simd, cell, Offset::ZERO));
        if least <= CALM_BITS * self.price {
            return best;
        }
        for (index, &vector) in around[..5].iter().enumerate() {
            if !around[..index].contains(&vector) {
                self.consider(simd, cell, guess, vector, &mut best, &mut least);
            }
        }
        for step in [32, 16, 8, 4, QUARTER] {
            for _ in 0..3 {
                let centre = best;
                for &(x, y) in &[(step, 0), (-step, 0), (0, step), (0, -step)] {
                    self.consider(simd, cell, guess, centre.plus(x, y), &mut best, &mut least);
                }
                if best == centre {
                    break;
                }
            }
        }
        best
    }

    #[inline(always)]
    fn consider<S: Simd>(
        &self,
        simd: S,
        cell: usize,
        guess: Offset,
        vector: Offset,
        best: &mut Offset,
        least: &mut f32,
    ) {
        let bits = |difference: i32| 2 * (difference.unsigned_abs() + 1).ilog2() + 1;
        let bits = if vector == guess { 2 } else { 4 + bits(vector.x - guess.x) + bits(vector.y - guess.y) };
        let cost = self.price * bits as f32;
        if cost < *least && vector != Offset::ZERO && vector.reach() <= FURTHEST {
            let cost = cost + self.cost(simd, cell, vector);
            if cost < *least {
                (*best, *least) = (vector, cost);
            }
        }
    }

    /// A change of level is one coefficient, of 8 times its size.
    #[inline(always)]
    fn cost<S: Simd>(&self, simd: S, cell: usize, vector: Offset) -> f32 {
        let (detail, level) = mismatch(simd, self.source, self.last, cell, vector);
        detail + BLOCK as f32 * level
    }
}
