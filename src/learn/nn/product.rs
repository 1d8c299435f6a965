//! Matrix products whose bits do not depend on the CPU.
//!
//! SIMD lanes run across the columns of the result, so each element is still one sum in index order, whatever the
//! vector width. Tiles of 4 rows by 16 columns stay in registers for the whole sum.

use std::ops::Range;

use fearless_simd::{Level, f32x4, f32x8, f32x16, prelude::*};

use crate::base::dispatch;

/// With 16 columns this makes 8 AVX2 accumulators, enough to hide the latency of an addition.
const TILE_ROWS: usize = 4;
/// So many rows take each band of columns in turn, so that a large `b` is fetched once for them all.
const BLOCK_ROWS: usize = 32;

/// `out += a · b`, for row-major matrices where `b` and `out` have `columns` columns. The rows of `a` may be padded.
pub fn add_product(level: Level, a: &[f32], b: &[f32], columns: usize, out: &mut [f32]) {
    dispatch!(widest level, simd => all_rows::<_, false>(simd, a, b, columns, out));
}

/// `out += aᵀ · b`, for row-major matrices where `b` and `out` have `columns` columns.
pub fn add_transposed_product(level: Level, a: &[f32], b: &[f32], columns: usize, out: &mut [f32]) {
    dispatch!(widest level, simd => all_rows::<_, true>(simd, a, b, columns, out));
}

#[inline(always)]
fn all_rows<S: Simd, const TRANSPOSED: bool>(simd: S, a: &[f32], b: &[f32], columns: usize, out: &mut [f32]) {
    let (rows, depth) = (out.len() / columns, b.len() / columns);
    let operands = Operands::<TRANSPOSED> { a, b, rows, depth, stride: a.len() / rows.max(1), columns };
    for first in (0..rows).step_by(BLOCK_ROWS) {
        operands.block(simd, first..rows.min(first + BLOCK_ROWS), out);
    }
}

struct Operands<'a, const TRANSPOSED: bool> {
    a: &'a [f32],
    b: &'a [f32],
    rows: usize,
    depth: usize,
    /// From one row of `a` to the next.
    stride: usize,
    columns: usize,
}

impl<const TRANSPOSED: bool> Operands<'_, TRANSPOSED> {
    /// Whole rows of the result, in the widest bands of columns that fit.
    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, rows: Range<usize>, out: &mut [f32]) {
        let mut column = 0;
        while column + 16 <= self.columns {
            column += self.band::<S, f32x16<S>, TILE_ROWS>(simd, rows.clone(), column, out);
        }
        if column + 8 <= self.columns {
            column += self.band::<S, f32x8<S>, { 2 * TILE_ROWS }>(simd, rows.clone(), column, out);
        }
        if column + 4 <= self.columns {
            column += self.band::<S, f32x4<S>, TILE_ROWS>(simd, rows.clone(), column, out);
        }
        for column in column..self.columns {
            for k in 0..self.depth {
                for r in rows.clone() {
                    let a = self.a[if TRANSPOSED { k * self.rows + r } else { r * self.stride + k }];
                    out[r * self.columns + column] += a * self.b[k * self.columns + column];
                }
            }
        }
    }

    /// One band; returns its width.
    #[inline(always)]
    fn band<S: Simd, V: SimdBase<S, Element = f32>, const ROWS: usize>(
        &self,
        simd: S,
        rows: Range<usize>,
        column: usize,
        out: &mut [f32],
    ) -> usize {
        let tiled = rows.end - rows.len() % ROWS;
        for row in (rows.start..tiled).step_by(ROWS) {
            self.tile::<S, V, ROWS>(simd, row, column, out);
        }
        for row in tiled..rows.end {
            self.tile::<S, V, 1>(simd, row, column, out);
        }
        V::LEN
    }

    #[inline(always)]
    fn tile<S: Simd, V: SimdBase<S, Element = f32>, const ROWS: usize>(
        &self,
        simd: S,
        row: usize,
        column: usize,
        out: &mut [f32],
    ) {
        let mut sums = [V::splat(simd, 0.0); ROWS];
        for (r, sum) in sums.iter_mut().enumerate() {
            *sum = V::from_slice(simd, &out[(row + r) * self.columns + column..][..V::LEN]);
        }
        if TRANSPOSED {
            for (a, b) in self.a.chunks_exact(self.rows).zip(self.b.chunks_exact(self.columns)) {
                let b = V::from_slice(simd, &b[column..][..V::LEN]);
                for (sum, &a) in sums.iter_mut().zip(&a[row..][..ROWS]) {
                    *sum += b * a;
                }
            }
        } else {
            let a: [&[f32]; ROWS] = std::array::from_fn(|r| &self.a[(row + r) * self.stride..][..self.depth]);
            for (k, b) in (0..self.depth).zip(self.b.chunks_exact(self.columns)) {
                let b = V::from_slice(simd, &b[column..][..V::LEN]);
                for (sum, a) in sums.iter_mut().zip(a) {
                    *sum += b * a[k];
                }
            }
        }
        for (r, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut out[(row + r) * self.columns + column..][..V::LEN]);
        }
    }
}

/// Writes the transpose of `matrix`, which has `columns` columns, to `out`.
pub(super) fn transpose(matrix: &[f32], columns: usize, out: &mut Vec<f32>) {
    out.clear();
    for column in 0..columns {
        out.extend(matrix.chunks_exact(columns).map(|row| row[column]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_have_the_bits_of_a_plain_ordered_sum_on_every_level() {
        let numbers = |len: usize| (0..len).map(|i| libm::sinf(i as f32 * 1.7)).collect::<Vec<_>>();
        for (rows, depth, columns) in [(1, 1, 1), (9, 5, 31), (4, 33, 32), (7, 3, 4), (43, 6, 28)] {
            let (a, b, start) = (numbers(rows * depth), numbers(depth * columns), numbers(rows * columns));
            let expected: Vec<f32> = (0..rows * columns)
                .map(|i| {
                    (0..depth).fold(start[i], |sum, k| sum + a[i / columns * depth + k] * b[k * columns + i % columns])
                })
                .collect();
            let mut transposed = Vec::new();
            transpose(&a, depth, &mut transposed);
            for level in [Level::new(), Level::baseline()] {
                let (mut plain, mut turned) = (start.clone(), start.clone());
                add_product(level, &a, &b, columns, &mut plain);
                add_transposed_product(level, &transposed, &b, columns, &mut turned);
                assert_eq!((&plain, &turned), (&expected, &expected));
            }
        }
    }
}
