//! Products of rows and matrices in 16-bit integers, which are nearly twice as fast as those of single precision.

use fearless_simd::{Level, i16x8, i32x4, prelude::*};

use super::lanes::{LANES, groups, load};
use crate::base::{Result, dispatch, memory};
use crate::learn::nn::{IntegerMatrix, IntegerRows, Pair, to_pairs};

/// The steps to a standard deviation. They reach past any reading of a series, and their rounding is a fortieth of the
/// least error that the ridge allows.
pub(super) const STEPS: f32 = 256.0;

/// Padded rows of deviations, rounded.
#[derive(Debug)]
pub struct RoundedRows {
    /// The groups in a row.
    width: usize,
    pairs: Vec<[Pair; LANES / 2]>,
}

impl RoundedRows {
    pub fn new(tags: usize, most_rows: usize) -> Result<Self> {
        let width = tags.div_ceil(LANES);
        Ok(Self { width, pairs: memory::filled([0; LANES / 2], most_rows * width)? })
    }

    /// Sets the rows from `first` on. A row with NaN must be set again before it is read.
    pub fn set(&mut self, first: usize, rows: &[f32]) {
        dispatch!(large Level::new(), simd => {
            for (pairs, values) in self.pairs[first * self.width..].iter_mut().zip(groups(rows)) {
                *pairs = to_pairs(load(simd, values) * STEPS);
            }
        });
    }

    /// Writes each row less the `means` to `deviations`, and sets the rows from `first` on to that.
    pub fn set_deviations(&mut self, first: usize, rows: &[f32], means: &[f32], deviations: &mut [f32]) {
        dispatch!(large Level::new(), simd => {
            let (means, width) = (groups(means), self.width);
            let places = self.pairs[first * width..].chunks_exact_mut(width).zip(deviations.as_chunks_mut().0.chunks_exact_mut(width));
            for (row, (pairs, deviations)) in groups(rows).chunks_exact(width).zip(places) {
                for ((values, means), (pairs, deviations)) in row.iter().zip(means).zip(pairs.iter_mut().zip(deviations)) {
                    let own = load(simd, values) - load(simd, means);
                    own.store_array(deviations);
                    *pairs = to_pairs(own * STEPS);
                }
            }
        });
    }

    /// Makes each of the first rows, which have `len` values, the next row plus half of itself.
    pub fn blend(&mut self, len: usize) {
        dispatch!(large Level::new(), simd => {
            let (width, pairs) = (self.width, &mut self.pairs[..len / LANES + self.width]);
            for at in 0..len / LANES {
                let older = i32x4::load_array_ref(simd, &pairs[at]).bitcast::<i16x8<_>>();
                let last = i32x4::load_array_ref(simd, &pairs[at + width]).bitcast::<i16x8<_>>();
                last.saturating_add(older >> 1).bitcast::<i32x4<_>>().store_array(&mut pairs[at]);
            }
        });
    }

    /// Adds `rows` to `sums`, and `others` times a weight for each tag. Sets the first rows to that.
    pub fn set_sums(&mut self, rows: &[f32], (others, weights): (&[f32], &[f32]), sums: &mut [f32]) {
        dispatch!(large Level::new(), simd => {
            let (weights, width) = (groups(weights), self.width);
            let places = self.pairs.chunks_exact_mut(width).zip(sums.as_chunks_mut().0.chunks_exact_mut(width));
            for ((row, other), (pairs, sums)) in groups(rows).chunks_exact(width).zip(groups(others).chunks_exact(width)).zip(places) {
                for (((values, others), weights), (pairs, sums)) in row.iter().zip(other).zip(weights).zip(pairs.iter_mut().zip(sums)) {
                    let own = load(simd, values) + load(simd, others) * load(simd, weights) + load(simd, sums);
                    own.store_array(sums);
                    *pairs = to_pairs(own * STEPS);
                }
            }
        });
    }

    /// Writes the products of a matrix and the rows from `first` on.
    pub fn multiply(&self, first: usize, matrix: &IntegerMatrix, products: &mut [f32]) {
        let (pairs, stride) = (self.pairs[first * self.width..].as_flattened(), self.width * LANES / 2);
        let rows = IntegerRows { pairs, row_stride: stride, tap_stride: 0 };
        matrix.multiply(Level::new(), rows, products.as_chunks_mut().0);
    }
}
