//! The predictor's network in 16-bit integers: 48 inputs, two capped hidden layers, 4 outputs and a linear skip.
//!
//! Values are Q8, weights Q12 and sums Q20. Two inputs share a 32-bit lane, so one multiply-add instruction does 16
//! products for 8 samples. Sums wrap on every CPU alike, so no weights can make two decoders disagree.

use fearless_simd::{i16x16, i32x8, prelude::*};

use super::distribution::Tables;
use crate::base::Result;

pub const INPUTS: usize = 48;
const HIDDEN: usize = 32;
/// The mean, two scales and the weight of the first.
pub const OUTPUTS: usize = 4;
pub const WEIGHTS: usize = (INPUTS + 1) * HIDDEN + (HIDDEN + 1) * (HIDDEN + OUTPUTS) + INPUTS * OUTPUTS;
/// Keeps a hidden value within 13 bits.
const CAP: i32 = 31;
/// The outputs that are summed together: with two vectors of samples they fill half of AVX2's registers.
const GROUP: usize = 4;

/// Eight samples' inputs, two to a lane.
pub type Inputs<S> = [i32x8<S>; INPUTS / 2];
pub type Outputs<S> = [i32x8<S>; OUTPUTS];

/// The weights from `2 × PAIRS` inputs to a group of outputs, two to a word.
type Weights<const PAIRS: usize> = [[i32; GROUP]; PAIRS];

#[derive(Clone, Debug)]
struct Group<const PAIRS: usize> {
    weights: Weights<PAIRS>,
    biases: [i32; GROUP],
}

/// The network and the tables that its outputs index.
#[derive(Clone, Debug)]
pub struct Predictor {
    first: Vec<Group<{ INPUTS / 2 }>>,
    second: Vec<Group<{ HIDDEN / 2 }>>,
    last: Group<{ HIDDEN / 2 }>,
    skip: Weights<{ INPUTS / 2 }>,
    pub(super) tables: Tables,
}

impl Predictor {
    /// A predictor from Q12 weights, of which there must be [`WEIGHTS`].
    pub fn new(weights: &[i16]) -> Result<Self> {
        let (first, rest) = weights.split_at((INPUTS + 1) * HIDDEN);
        let (second, rest) = rest.split_at((HIDDEN + 1) * HIDDEN);
        let (last, skip) = rest.split_at((HIDDEN + 1) * OUTPUTS);
        Ok(Self {
            first: (0..HIDDEN).step_by(GROUP).map(|output| Group::new(first, HIDDEN, output)).collect(),
            second: (0..HIDDEN).step_by(GROUP).map(|output| Group::new(second, HIDDEN, output)).collect(),
            last: Group::new(last, OUTPUTS, 0),
            skip: pair_up(skip, OUTPUTS, 0),
            tables: Tables::new()?,
        })
    }

    /// The Q8 outputs for `N` vectors of samples.
    #[inline(always)]
    pub(super) fn run<S: Simd, const N: usize>(&self, simd: S, inputs: &[Inputs<S>; N]) -> [Outputs<S>; N] {
        let first = hidden_layer(simd, &self.first, inputs);
        let second = hidden_layer(simd, &self.second, &first);
        let mut sums = self.last.sums(simd, &second);
        accumulate(simd, &self.skip, inputs, &mut sums);
        for sum in sums.as_flattened_mut() {
            *sum >>= 12;
        }
        sums
    }
}

impl<const PAIRS: usize> Group<PAIRS> {
    /// Outputs from `first` on of a layer stored as a matrix with `columns` columns and a row of biases.
    fn new(layer: &[i16], columns: usize, first: usize) -> Self {
        // Half a Q8 step in the bias rounds the sum when it is shifted down.
        let biases =
            std::array::from_fn(|output| (i32::from(layer[2 * PAIRS * columns + first + output]) << 8) + (1 << 11));
        Self { weights: pair_up(layer, columns, first), biases }
    }

    #[inline(always)]
    fn sums<S: Simd, const N: usize>(&self, simd: S, inputs: &[[i32x8<S>; PAIRS]; N]) -> [[i32x8<S>; GROUP]; N] {
        let [a, b, c, d] = self.biases;
        let mut sums =
            [[i32x8::splat(simd, a), i32x8::splat(simd, b), i32x8::splat(simd, c), i32x8::splat(simd, d)]; N];
        accumulate(simd, &self.weights, inputs, &mut sums);
        sums
    }
}

fn pair_up<const PAIRS: usize>(matrix: &[i16], columns: usize, first: usize) -> Weights<PAIRS> {
    let weight = |input: usize, output: usize| i32::from(matrix[input * columns + first + output]);
    std::array::from_fn(|pair| {
        std::array::from_fn(|output| weight(2 * pair, output) & 0xFFFF | weight(2 * pair + 1, output) << 16)
    })
}

/// Two vectors of 16-bit values in one.
#[inline(always)]
pub fn pair<S: Simd>(low: i32x8<S>, high: i32x8<S>) -> i32x8<S> {
    low & 0xFFFF | high << 16
}

#[inline(always)]
fn accumulate<S: Simd, const PAIRS: usize, const N: usize>(
    simd: S,
    weights: &Weights<PAIRS>,
    inputs: &[[i32x8<S>; PAIRS]; N],
    sums: &mut [[i32x8<S>; GROUP]; N],
) {
    for (pair, weights) in weights.iter().enumerate() {
        for (output, &weights) in weights.iter().enumerate() {
            let weights: i16x16<S> = i32x8::splat(simd, weights).bitcast();
            for (sums, inputs) in sums.iter_mut().zip(inputs) {
                sums[output] += weights.pairwise_dot_product(inputs[pair].bitcast::<i16x16<S>>());
            }
        }
    }
}

#[inline(always)]
fn hidden_layer<S: Simd, const PAIRS: usize, const N: usize>(
    simd: S,
    groups: &[Group<PAIRS>],
    inputs: &[[i32x8<S>; PAIRS]; N],
) -> [[i32x8<S>; HIDDEN / 2]; N] {
    let mut values = [[i32x8::splat(simd, 0); HIDDEN / 2]; N];
    for (index, group) in groups.iter().enumerate() {
        for (values, mut sums) in values.iter_mut().zip(group.sums(simd, inputs)) {
            for sum in &mut sums {
                *sum = (*sum >> 12).max(0).min(CAP << 8);
            }
            values[2 * index] = pair(sums[0], sums[1]);
            values[2 * index + 1] = pair(sums[2], sums[3]);
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::{Rng, dispatch};

    /// The network one product at a time.
    fn plain(weights: &[i16], inputs: &[i32]) -> Vec<i32> {
        let mut weights = weights.iter().map(|&weight| i32::from(weight));
        let mut add = |sums: &mut [i32], inputs: &[i32]| {
            for input in inputs {
                sums.iter_mut().for_each(|sum| *sum = sum.wrapping_add(input * weights.next().unwrap()));
            }
        };
        let mut values = inputs.to_vec();
        for size in [HIDDEN, HIDDEN, OUTPUTS] {
            let mut sums = vec![1 << 11; size];
            add(&mut sums, &[&values[..], &[256]].concat());
            if size == OUTPUTS {
                add(&mut sums, inputs);
            }
            values = sums
                .iter()
                .map(|sum| if size == OUTPUTS { sum >> 12 } else { (sum >> 12).clamp(0, 31 * 256) })
                .collect();
        }
        values
    }

    #[inline(always)]
    fn vectorised<S: Simd>(simd: S, predictor: &Predictor, samples: &[Vec<i32>]) -> Vec<Vec<i32>> {
        let column = |input: usize| i32x8::from_fn(simd, |lane| samples[lane][input]);
        let [outputs] =
            predictor.run(simd, &[std::array::from_fn(|index| pair(column(2 * index), column(2 * index + 1)))]);
        (0..8).map(|lane| outputs.iter().map(|output| output[lane]).collect()).collect()
    }

    #[test]
    fn every_simd_level_equals_the_plain_kernel_even_when_sums_overflow() {
        let mut rng = Rng::new(3);
        let kinds: [fn(u64) -> i16; 4] = [|bits| bits as i16 / 32, |bits| bits as i16, |_| i16::MAX, |_| i16::MIN];
        for kind in kinds {
            let weights: Vec<i16> = (0..WEIGHTS).map(|_| kind(rng.bits())).collect();
            let predictor = Predictor::new(&weights).unwrap();
            let samples: Vec<Vec<i32>> =
                (0..8).map(|_| (0..INPUTS).map(|_| rng.below(4097) as i32 - 2048).collect()).collect();
            let expected: Vec<_> = samples.iter().map(|inputs| plain(&weights, inputs)).collect();
            for level in [Level::new(), Level::baseline(), Level::fallback()] {
                assert_eq!(dispatch!(level, simd => vectorised(simd, &predictor, &samples)), expected);
            }
        }
    }
}
