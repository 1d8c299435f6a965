//! Dilated convolutions along a series, forwards and backwards.
//!
//! Each row of the result is a sum over three rows of the input: the one `distance` before it, its own, and the one
//! `distance` after it. A row beyond either end of the series adds nothing. Every sum runs over those taps and then over
//! the channels, in order, so a row has the same bits wherever the series is cut outside its reach.
//!
//! Tiles of 3 rows by 24 channels stay in nine AVX2 registers, or six of AVX-512, for the whole sum. That keeps two adders and two
//! multipliers busy, which is the limit without fused multiply-add.

use std::ops::Range;

use fearless_simd::{Level, f32x8, f32x16, prelude::*};

use crate::base::dispatch;

/// The width of every dilated layer. Three vectors of eight are what the registers have room for.
pub const SERIES_CHANNELS: usize = 24;
pub(super) const SERIES_TAPS: usize = 3;
const TILE: usize = 3;
/// The rows that the weights' gradient is summed over at a time, so that they stay in the first-level cache.
const CACHED_ROWS: usize = 96;

type Row = [f32; SERIES_CHANNELS];
type Vectors<S> = (f32x16<S>, f32x8<S>);
/// For each tap, a row of weights for each channel of the input.
type Kernel<S> = [[Vectors<S>; SERIES_CHANNELS]; SERIES_TAPS];

/// `outputs = inputs + max(convolution + biases, 0)`.
pub(super) fn forward(level: Level, distance: usize, matrix: &[f32], biases: &[f32], inputs: &[f32], out: &mut [f32]) {
    let (matrix, inputs, out) = (matrix.as_chunks().0, inputs.as_chunks().0, out.as_chunks_mut().0);
    dispatch!(widest level, simd => {
        let mut kernel = [[zeros(simd); SERIES_CHANNELS]; SERIES_TAPS];
        for (vectors, row) in kernel.as_flattened_mut().iter_mut().zip(matrix) {
            *vectors = load(simd, row);
        }
        let start = load(simd, &biases.as_chunks().0[0]);
        Convolution::<_, true> { simd, distance, kernel: &kernel, start, inputs }.add(inputs, out)
    });
}

/// Writes the gradient with respect to `inputs` to `below`, and adds that of the matrix and then the biases to
/// `gradient`. `own` is the gradient with respect to `outputs`, and is overwritten.
pub(super) fn backward(
    level: Level,
    distance: usize,
    matrix: &[f32],
    [inputs, outputs]: [&[f32]; 2],
    [own, below]: [&mut [f32]; 2],
    gradient: &mut [f32],
) {
    let (matrix, inputs, outputs): (&[Row], &[Row], &[Row]) =
        (matrix.as_chunks().0, inputs.as_chunks().0, outputs.as_chunks().0);
    let (own, below): (&mut [Row], &mut [Row]) = (own.as_chunks_mut().0, below.as_chunks_mut().0);
    let (of_matrix, of_biases) = gradient.as_chunks_mut().0.split_at_mut(SERIES_TAPS * SERIES_CHANNELS);
    dispatch!(widest level, simd => {
        // The skip passes the gradient on unchanged. The ReLU was open wherever the layer added something.
        let mut bias_sums = load(simd, &of_biases[0]);
        for ((own, below), (input, output)) in own.iter_mut().zip(&mut *below).zip(inputs.iter().zip(outputs)) {
            let (deltas, input, output) = (load(simd, own), load(simd, input), load(simd, output));
            store(deltas, below);
            let deltas = where_above(deltas, output, input);
            bias_sums = sum(bias_sums, deltas);
            store(deltas, own);
        }
        store(bias_sums, &mut of_biases[0]);
        add_matrix_gradient(simd, distance, inputs, own, of_matrix);

        let mut turned = [[zeros(simd); SERIES_CHANNELS]; SERIES_TAPS];
        for (turned, tap) in turned.iter_mut().zip(matrix.as_chunks::<SERIES_CHANNELS>().0.iter().rev()) {
            for (column, vectors) in turned.iter_mut().enumerate() {
                *vectors = load(simd, &std::array::from_fn(|channel| tap[channel][column]));
            }
        }
        Convolution::<_, false> { simd, distance, kernel: &turned, start: zeros(simd), inputs: own }.add(&[], below)
    });
}

struct Convolution<'a, S: Simd, const FORWARD: bool> {
    simd: S,
    distance: usize,
    kernel: &'a Kernel<S>,
    start: Vectors<S>,
    inputs: &'a [Row],
}

impl<S: Simd, const FORWARD: bool> Convolution<'_, S, FORWARD> {
    /// Forwards, writes `skipped` plus the sums that are above zero to `out`. Backwards, adds the sums to `out`.
    #[inline(always)]
    fn add(&self, skipped: &[Row], out: &mut [Row]) {
        let len = self.inputs.len();
        let (first_with_before, first_without_after) = (self.distance.min(len), len.saturating_sub(self.distance));
        let cuts = [0, first_with_before.min(first_without_after), first_with_before.max(first_without_after), len];
        for part in cuts.windows(2) {
            let taps = usize::from(part[0] < first_with_before)..2 + usize::from(part[0] < first_without_after);
            let tiled = part[1] - (part[1] - part[0]) % TILE;
            for row in (part[0]..tiled).step_by(TILE) {
                self.tile::<TILE>(row, taps.clone(), skipped, out);
            }
            for row in tiled..part[1] {
                self.tile::<1>(row, taps.clone(), skipped, out);
            }
        }
    }

    #[inline(always)]
    fn tile<const ROWS: usize>(&self, row: usize, taps: Range<usize>, skipped: &[Row], out: &mut [Row]) {
        let (simd, mut sums) = (self.simd, [self.start; ROWS]);
        for tap in taps {
            let inputs: &[Row; ROWS] = rows_at(self.inputs, row + tap * self.distance - self.distance);
            for (channel, weights) in self.kernel[tap].iter().enumerate() {
                for r in 0..ROWS {
                    add_scaled(&mut sums[r], weights, inputs[r][channel]);
                }
            }
        }
        for (r, &sums) in sums.iter().enumerate() {
            let start = load(simd, if FORWARD { &skipped[row + r] } else { &out[row + r] });
            store(sum(start, if FORWARD { where_above(sums, sums, zeros(simd)) } else { sums }), &mut out[row + r]);
        }
    }
}

#[inline(always)]
fn add_matrix_gradient<S: Simd>(simd: S, distance: usize, inputs: &[Row], deltas: &[Row], gradient: &mut [Row]) {
    let (len, mut cached) = (inputs.len(), [zeros(simd); CACHED_ROWS]);
    for (first, deltas) in (0..).step_by(CACHED_ROWS).zip(deltas.chunks(CACHED_ROWS)) {
        for (cached, row) in cached.iter_mut().zip(deltas) {
            *cached = load(simd, row);
        }
        for (tap, gradient) in gradient.as_chunks_mut::<SERIES_CHANNELS>().0.iter_mut().enumerate() {
            // The rows of this part whose tap lies inside the series.
            let start = first.max(if tap == 0 { distance } else { 0 });
            let end = (first + deltas.len()).min(len.saturating_sub(if tap == 2 { distance } else { 0 }));
            if start >= end {
                continue;
            }
            let inputs = &inputs[start + tap * distance - distance..][..end - start];
            for (tile, gradient) in gradient.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
                let mut sums = [load(simd, &gradient[0]), load(simd, &gradient[1]), load(simd, &gradient[2])];
                for (input, delta) in inputs.iter().zip(&cached[start - first..]) {
                    let input = &input.as_chunks::<TILE>().0[tile];
                    for r in 0..TILE {
                        add_scaled(&mut sums[r], delta, input[r]);
                    }
                }
                sums.into_iter().zip(gradient).for_each(|(sums, row)| store(sums, row));
            }
        }
    }
}

#[inline(always)]
fn add_scaled<S: Simd>(sums: &mut Vectors<S>, vectors: &Vectors<S>, factor: f32) {
    *sums = sum(*sums, (vectors.0 * factor, vectors.1 * factor));
}

#[inline(always)]
fn sum<S: Simd>(one: Vectors<S>, other: Vectors<S>) -> Vectors<S> {
    (one.0 + other.0, one.1 + other.1)
}

/// The `values` in the channels where `one` is above `other`, and zero elsewhere.
#[inline(always)]
fn where_above<S: Simd>(values: Vectors<S>, one: Vectors<S>, other: Vectors<S>) -> Vectors<S> {
    let none = zeros(values.1.simd);
    (one.0.simd_gt(other.0).select(values.0, none.0), one.1.simd_gt(other.1).select(values.1, none.1))
}

#[inline(always)]
fn rows_at<const ROWS: usize>(rows: &[Row], first: usize) -> &[Row; ROWS] {
    rows[first..].first_chunk().expect("a tile lies inside the series")
}

#[inline(always)]
fn zeros<S: Simd>(simd: S) -> Vectors<S> {
    (f32x16::splat(simd, 0.0), f32x8::splat(simd, 0.0))
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &Row) -> Vectors<S> {
    (f32x16::from_slice(simd, &row[..16]), f32x8::from_slice(simd, &row[16..]))
}

#[inline(always)]
fn store<S: Simd>(vectors: Vectors<S>, row: &mut Row) {
    vectors.0.store_slice(&mut row[..16]);
    vectors.1.store_slice(&mut row[16..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    const C: usize = SERIES_CHANNELS;

    fn numbers(len: usize, pace: f32) -> Vec<f32> {
        (0..len).map(|i| libm::sinf(i as f32 * pace)).collect()
    }

    #[test]
    fn a_layer_has_the_bits_of_a_plain_ordered_sum_on_every_level() {
        let (matrix, biases) = (numbers(SERIES_TAPS * C * C, 1.7), numbers(C, 0.3));
        for (rows, distance) in [(1, 1), (5, 4), (7, 8), (23, 2), (200, 64)] {
            let inputs = numbers(rows * C, 0.9);
            let plain = |at: usize| {
                let (row, column) = (at / C, at % C);
                let terms = (0..SERIES_TAPS * C).filter_map(|k| {
                    let source = (row + k / C * distance).checked_sub(distance).filter(|&source| source < rows)?;
                    Some(matrix[k * C + column] * inputs[source * C + k % C])
                });
                inputs[at] + terms.fold(biases[column], |sum, term| sum + term).max(0.0)
            };
            let expected: Vec<f32> = (0..rows * C).map(plain).collect();
            let mut gradients = Vec::new();
            for level in [Level::new(), Level::baseline()] {
                let mut outputs = vec![0.0; rows * C];
                forward(level, distance, &matrix, &biases, &inputs, &mut outputs);
                assert_eq!(outputs, expected);
                let (mut own, mut below) = (numbers(rows * C, 2.3), vec![0.0; rows * C]);
                let mut gradient = vec![0.0; matrix.len() + C];
                backward(level, distance, &matrix, [&inputs, &outputs], [&mut own, &mut below], &mut gradient);
                gradients.push((below, gradient));
            }
            assert!(gradients.iter().all(|other| *other == gradients[0]));
        }
    }
}
