//! The network that predicts 16 values at a time: inputs, two layers of ReLUs, and four outputs that read every unit.
//!
//! It runs in 16-bit integers. Two units share each 32-bit lane, so one multiply-add instruction does two products for
//! each lane, and sums wrap alike on every CPU. Units are Q8 (in units of 2⁻⁸), weights Q12 and sums Q20.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{i16x32, prelude::*, u32x16};

use super::lanes::*;
use crate::base::is_512_bits_wide;

/// The mean, the widths of two logistics, and the weight of the first.
pub const OUTPUTS: usize = 4;
pub const UNIT_ONE: f32 = 256.0;
pub const WEIGHT_BITS: u32 = 12;
/// Inputs stop at this many local scales.
const LARGEST_INPUT: f32 = 8.0;
/// No unit is larger, in Q8.
pub const LARGEST_UNIT: i32 = 16 << 8;
/// The rows of a matrix that are summed together without AVX-512.
const GROUP: usize = 4;

/// Two 16-bit numbers for each of 16 lanes, the first in the low half.
pub type Pairs = Line<i32>;

/// The sizes of a network's layers, which are one of the two constants. Units are numbered through the inputs and both layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub inputs: usize,
    pub first: usize,
    pub second: usize,
}

/// A layer's weights: a row for each of its units, with a column for each unit that it reads.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// Where it starts among all the weights.
    pub start: usize,
    /// Its own units. The outputs are numbered after the second layer.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Shape {
    pub const SMALL: Self = Self { inputs: 32, first: 16, second: 16 };
    pub const LARGE: Self = Self { inputs: 80, first: 64, second: 32 };

    pub const fn units(self) -> usize {
        self.inputs + self.first + self.second
    }

    pub const fn weights(self) -> usize {
        self.first * (self.inputs + self.second) + OUTPUTS * self.units()
    }

    #[inline(always)]
    pub fn matrices(self) -> [Matrix; 3] {
        let (first, second, outputs) = (self.inputs, self.inputs + self.first, self.units());
        [
            Matrix { start: 0, rows: first..second, columns: 0..first },
            Matrix { start: self.first * self.inputs, rows: second..outputs, columns: first..second },
            Matrix { start: self.weights() - OUTPUTS * outputs, rows: outputs..outputs + OUTPUTS, columns: 0..outputs },
        ]
    }

    /// Fills in the layers of `units` from its inputs, and gives the outputs. `weights` are two to a word.
    #[inline(always)]
    pub fn run<S: Simd>(self, simd: S, weights: &[i32], units: &mut [Pairs]) -> [Floats<S>; OUTPUTS] {
        if self == Self::SMALL {
            kernel!(simd, Self::SMALL.run_layers(simd, weights, units))
        } else {
            kernel!(simd, Self::LARGE.run_layers(simd, weights, units))
        }
    }

    #[inline(always)]
    fn run_layers<S: Simd>(self, simd: S, weights: &[i32], units: &mut [Pairs]) -> [Floats<S>; OUTPUTS] {
        let (weights, units) = (&weights[..self.weights() / 2], &mut units[..self.units() / 2]);
        let [first, second, last] = self.matrices();
        first.run(simd, weights, units);
        // One unit of the first layer is always 1, as one input is. Their weights are the next layer's biases.
        let bias = &mut units[self.inputs / 2].0;
        *bias = (Ints::load_array(simd, *bias) & !0xFFFF | UNIT_ONE as i32).to_array();
        second.run(simd, weights, units);
        let [a, b, c, d] = Weights::by_rows(&weights[last.start / 2..], units.len()).products(simd, 0, units);
        [output(a), output(b), output(c), output(d)]
    }
}

impl Matrix {
    /// Fills in a layer of ReLUs.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, weights: &[i32], units: &mut [Pairs]) {
        let (before, own) = units.split_at_mut(self.rows.start / 2);
        let (read, own) = (&before[self.columns.start / 2..], &mut own[..self.rows.len() / 2]);
        Weights::by_rows(&weights[self.start / 2..], read.len()).each_pair(
            simd,
            self.rows.len(),
            read,
            #[inline(always)]
            |pair, [a, b]| own[pair].0 = narrow_sums(a, b, 0..=LARGEST_UNIT).to_array(),
        );
    }
}

#[inline(always)]
fn output<S: Simd>(sum: Ints<S>) -> Floats<S> {
    sum.to_float::<Floats<S>>() * (1.0 / UNIT_ONE / (1 << WEIGHT_BITS) as f32)
}

/// A matrix of pairs. Its steps are constants wherever it is used, so that one register finds every row.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    words: &'a [i32],
    row_step: usize,
    column_step: usize,
}

impl<'a> Weights<'a> {
    #[inline(always)]
    pub fn by_rows(words: &'a [i32], row_step: usize) -> Self {
        Self { words, row_step, column_step: 1 }
    }

    #[inline(always)]
    pub fn by_columns(words: &'a [i32], column_step: usize) -> Self {
        Self { words, row_step: 1, column_step }
    }

    /// `ROWS` rows from `first` on, times a column for each lane.
    #[inline(always)]
    pub fn products<S: Simd, const ROWS: usize>(self, simd: S, first: usize, columns: &[Pairs]) -> [Ints<S>; ROWS] {
        // Half a step rounds a sum when it is narrowed.
        let mut sums = [Ints::splat(simd, 1 << (WEIGHT_BITS - 1)); ROWS];
        // Every length is even, and with few rows two columns a turn halve what the loop itself costs.
        let turn = if ROWS == GROUP { 2 } else { 1 };
        let (mut words, reach) =
            (&self.words[first * self.row_step..], (ROWS - 1) * self.row_step + (turn - 1) * self.column_step);
        for columns in columns.chunks_exact(turn) {
            let own = &words[..=reach];
            for (at, column) in columns.iter().enumerate() {
                let column: i16x32<S> = Ints::load_array(simd, column.0).bitcast();
                for (row, sum) in sums.iter_mut().enumerate() {
                    let word = Ints::splat(simd, own[row * self.row_step + at * self.column_step]);
                    *sum += word.bitcast::<i16x32<S>>().pairwise_dot_product(column);
                }
            }
            words = words.get(turn * self.column_step..).unwrap_or_default();
        }
        sums
    }

    /// Gives `take` the products of each two `rows` in turn, which are a multiple of 16.
    #[inline(always)]
    pub fn each_pair<S: Simd>(self, simd: S, rows: usize, columns: &[Pairs], take: impl FnMut(usize, [Ints<S>; 2])) {
        // The sums of a group fill half of the registers.
        if is_512_bits_wide(simd) {
            self.each_pair_by::<S, LANES>(simd, rows, columns, take);
        } else {
            self.each_pair_by::<S, GROUP>(simd, rows, columns, take);
        }
    }

    #[inline(always)]
    fn each_pair_by<S: Simd, const ROWS: usize>(
        self,
        simd: S,
        rows: usize,
        columns: &[Pairs],
        mut take: impl FnMut(usize, [Ints<S>; 2]),
    ) {
        for group in 0..rows / ROWS {
            let sums = self.products::<S, ROWS>(simd, group * ROWS, columns);
            for (pair, &sums) in sums.as_chunks().0.iter().enumerate() {
                take(group * ROWS / 2 + pair, sums);
            }
        }
    }
}

/// The low halves of two vectors as one vector of pairs.
#[inline(always)]
pub fn pair<S: Simd>(first: Ints<S>, second: Ints<S>) -> Ints<S> {
    first & 0xFFFF | second << 16
}

/// The same for their high halves.
#[inline(always)]
pub fn pair_high_halves<S: Simd>(first: Ints<S>, second: Ints<S>) -> Ints<S> {
    (first.bitcast::<u32x16<S>>() >> 16).bitcast::<Ints<S>>() | second & !0xFFFF
}

/// Two sums of products with weights, as a pair in the units of what was weighed, and limited to `range`.
#[inline(always)]
pub fn narrow_sums<S: Simd>(first: Ints<S>, second: Ints<S>, range: RangeInclusive<i32>) -> Ints<S> {
    let (low, high) = (range.start() << WEIGHT_BITS, range.end() << WEIGHT_BITS);
    first.max(low).min(high) >> WEIGHT_BITS & 0xFFFF | second.max(low).min(high) << (16 - WEIGHT_BITS) & !0xFFFF
}

/// Each lane's nearest whole number in its low half.
#[inline(always)]
pub fn rounded<S: Simd>(vector: Floats<S>) -> Ints<S> {
    (vector + ROUNDER).bitcast()
}

/// Writes a network's inputs, an even number at a time.
pub struct Inputs<'a, S: Simd> {
    rest: &'a mut [Pairs],
    /// One over the local scale.
    per_scale: Floats<S>,
}

impl<'a, S: Simd> Inputs<'a, S> {
    #[inline(always)]
    pub fn new(inputs: &'a mut [Pairs], per_scale: Floats<S>) -> Self {
        Self { rest: inputs, per_scale }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, values: &[Floats<S>; N], in_q8: impl Fn(Floats<S>) -> Floats<S>) {
        const { assert!(N.is_multiple_of(2)) };
        let (own, rest) = std::mem::take(&mut self.rest).split_at_mut(N / 2);
        for (pairs, &[first, second]) in own.iter_mut().zip(values.as_chunks().0) {
            pairs.0 = pair(rounded(in_q8(first)), rounded(in_q8(second))).to_array();
        }
        self.rest = rest;
    }

    /// Differences, in local scales. So one network serves every depth, noise level and bound.
    #[inline(always)]
    pub fn signed<const N: usize>(&mut self, values: [Floats<S>; N]) {
        let gain = self.per_scale * UNIT_ONE;
        self.put(
            &values,
            #[inline(always)]
            |value| within(value * gain, LARGEST_INPUT * UNIT_ONE),
        );
    }

    /// Magnitudes, as `log2(1 + 8 × size / scale) / 2 − centre`.
    #[inline(always)]
    pub fn sizes<const N: usize>(&mut self, centre: f32, sizes: [Floats<S>; N]) {
        let gain = self.per_scale * 8.0;
        self.put(
            &sizes,
            #[inline(always)]
            |size| log2(size * gain + 1.0) * (UNIT_ONE / 2.0) - centre * UNIT_ONE,
        );
    }

    /// Small numbers, as they are.
    #[inline(always)]
    pub fn plain<const N: usize>(&mut self, values: [Floats<S>; N]) {
        self.put(
            &values,
            #[inline(always)]
            |value| value * UNIT_ONE,
        );
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::{Rng, dispatch};

    /// The network one product at a time.
    fn plain(shape: Shape, weights: &[i16], inputs: &[i16]) -> Vec<f32> {
        let (mut weights, mut units) =
            (weights.iter(), inputs.iter().map(|&input| i32::from(input)).collect::<Vec<_>>());
        let mut sum = |read: &[i32]| {
            read.iter().fold(2048i32, |sum, unit| sum.wrapping_add(unit * i32::from(*weights.next().unwrap())))
        };
        for (count, first_read) in [(shape.first, 0), (shape.second, shape.inputs)] {
            let layer: Vec<i32> = (0..count).map(|_| (sum(&units[first_read..]) >> 12).clamp(0, 4096)).collect();
            units.extend(layer);
            units[shape.inputs] = 256;
        }
        (0..OUTPUTS).map(|_| sum(&units) as f32 / (1 << 20) as f32).collect()
    }

    #[test]
    fn every_simd_level_equals_the_plain_network_even_when_sums_overflow() {
        let mut rng = Rng::new(3);
        let kinds: [fn(u64) -> i16; 4] = [|bits| bits as i16 / 64, |bits| bits as i16, |_| i16::MAX, |_| i16::MIN];
        let words = |numbers: &[i16]| -> Vec<i32> {
            numbers.chunks(2).map(|two| i32::from(two[0]) & 0xFFFF | i32::from(two[1]) << 16).collect()
        };
        for (kind, shape) in kinds.into_iter().flat_map(|kind| [(kind, Shape::SMALL), (kind, Shape::LARGE)]) {
            let weights: Vec<i16> = (0..shape.weights()).map(|_| kind(rng.bits())).collect();
            let lanes: Vec<Vec<i16>> =
                (0..LANES).map(|_| (0..shape.inputs).map(|_| rng.below(3072) as i16 - 1024).collect()).collect();
            let expected: Vec<_> = lanes.iter().map(|inputs| plain(shape, &weights, inputs)).collect();
            let mut units = vec![Pairs::default(); shape.units() / 2];
            for (lane, inputs) in lanes.iter().enumerate() {
                units.iter_mut().zip(words(inputs)).for_each(|(pairs, word)| pairs.0[lane] = word);
            }
            for level in [Level::new(), Level::baseline(), Level::fallback()] {
                let found = dispatch!(level, simd => shape.run(simd, &words(&weights), &mut units).map(|output| output.to_array()));
                assert_eq!(
                    (0..LANES).map(|lane| found.map(|output| output[lane]).to_vec()).collect::<Vec<_>>(),
                    expected
                );
            }
        }
    }
}
