//! Runs a trained network along a series, in 16-bit integers.
//!
//! Values between layers are whole multiples of 1/512, and stop at ±64. That moves an output by a few thousandths, which
//! is far less than two trainings differ by. A row has the same bits wherever the series is cut outside its reach.

use std::ops::Range;

use fearless_simd::{Level, f32x8, i16x8, i32x4, prelude::*};

use super::architecture::Layer;
use super::integer::{GROUP, IntegerMatrix, IntegerRows, Pair, to_integers, to_pairs};
use super::network::Network;
use super::series::SERIES_TAPS;
use crate::base::{Result, dispatch, memory};

/// The integer that stands for 1.
const ONE: f32 = 512.0;
/// So many rows of sums stay in the first-level cache. Every size of tile divides it.
const CHUNK_ROWS: usize = 48;
/// No bias of a trained network comes near this.
const LARGEST_BIAS: f32 = 1e6;

/// A group of values.
type Values = [Pair; GROUP / 2];

#[derive(Clone, Debug)]
struct IntegerLayer {
    matrix: IntegerMatrix,
    biases: Vec<[f32; GROUP]>,
    /// The groups in a row of its inputs.
    input_groups: usize,
    /// That of a dilated layer, and 0 for a dense one.
    distance: usize,
    /// The sums that pass unchanged.
    range: (f32, f32),
}

/// A network of dense and dilated layers with no skip, whose last layer is dense and linear.
#[derive(Clone, Debug)]
pub struct SeriesRunner {
    inputs: usize,
    layers: Vec<IntegerLayer>,
    /// The longest distance. So many rows of zeros lie beyond each end of a series.
    margin: usize,
}

/// A series, and room for networks of one architecture to run along it.
#[derive(Default)]
pub struct SeriesSpace {
    len: usize,
    inputs: Vec<Values>,
    hidden: [Vec<Values>; 2],
    sums: Vec<[f32; GROUP]>,
}

impl SeriesRunner {
    /// Rounds a network's weights.
    ///
    /// # Panics
    ///
    /// If it has a layer for images.
    pub fn new(network: &Network) -> Result<Self> {
        let layers: Vec<_> = memory::try_collect(network.layout.stages.iter().map(|stage| {
            let (taps, distance, range) = match stage.layer {
                Layer::Dense(_, activation) => (1, 0, activation.linear_range()),
                Layer::Dilated(distance) => (SERIES_TAPS, distance, (0.0, f32::INFINITY)),
                _ => panic!("a series has no images"),
            };
            let (inputs, columns) = (stage.input.values(), stage.output.channels);
            let weight =
                |tap, input, column| network.weights[stage.matrix.start + (tap * inputs + input) * columns + column];
            let mut biases = memory::filled([0.0; GROUP], columns.div_ceil(GROUP))?;
            for (own, bias) in biases.as_flattened_mut().iter_mut().zip(&network.weights[stage.biases.clone()]) {
                *own = ONE * bias.clamp(-LARGEST_BIAS, LARGEST_BIAS);
            }
            let (matrix, range) =
                (IntegerMatrix::new([taps, inputs, columns], 1.0, weight)?, (ONE * range.0, ONE * range.1));
            Ok(IntegerLayer { matrix, biases, input_groups: inputs.div_ceil(GROUP), distance, range })
        }))?;
        let margin = layers.iter().map(|layer| layer.distance).max().unwrap_or(0);
        Ok(Self { inputs: network.inputs(), layers, margin })
    }

    /// Room for a series of up to so many rows.
    pub fn space(&self, rows: usize) -> Result<SeriesSpace> {
        let widest = |groups: fn(&IntegerLayer) -> usize| self.layers[1..].iter().map(groups).max().unwrap_or(0);
        let hidden =
            || memory::filled(Values::default(), (rows + 2 * self.margin) * widest(|layer| layer.input_groups));
        let chunk = CHUNK_ROWS * widest(|layer| layer.biases.len()).max(self.layers[0].biases.len());
        Ok(SeriesSpace {
            len: 0,
            inputs: memory::filled(Values::default(), rows * self.layers[0].input_groups)?,
            hidden: [hidden()?, hidden()?],
            sums: memory::filled([0.0; GROUP], chunk)?,
        })
    }

    /// Puts a series into `space`. It has whole rows of inputs, and no NaN.
    pub fn load(&self, inputs: &[f32], space: &mut SeriesSpace) {
        space.len = inputs.len() / self.inputs;
        let groups = self.layers[0].input_groups;
        dispatch!(large Level::new(), simd => {
            for (row, values) in space.inputs[..space.len * groups].chunks_exact_mut(groups).enumerate() {
                for (group, values) in values.iter_mut().enumerate() {
                    // A row's last group may reach into the next row, on which it has no weights.
                    let rest = &inputs[row * self.inputs + group * GROUP..];
                    let given = rest.first_chunk().copied();
                    let given = given.unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0.0)));
                    *values = to_pairs(f32x8::load_array(simd, given) * ONE);
                }
            }
        });
    }

    /// Gives `take` the number and the outputs of each row `wanted` of the series in `space`, in order. They are padded
    /// to whole groups of eight. It leaves out the rows that those do not depend on, and allocates nothing.
    #[inline]
    pub fn run(&self, space: &mut SeriesSpace, wanted: Range<usize>, mut take: impl FnMut(usize, &[f32])) {
        let groups = self.layers[self.layers.len() - 1].biases.len();
        self.run_chunks(space, wanted, &mut |first, outputs| {
            (first..).zip(outputs.chunks_exact(groups)).for_each(|(row, outputs)| take(row, outputs.as_flattened()));
        });
    }

    fn run_chunks(&self, space: &mut SeriesSpace, wanted: Range<usize>, take: &mut dyn FnMut(usize, &[[f32; GROUP]])) {
        let (level, SeriesSpace { len, inputs, hidden: [last, next], sums }) = (Level::new(), space);
        let mut reach: usize = self.layers.iter().map(|layer| layer.distance).sum();
        for (number, layer) in self.layers.iter().enumerate() {
            let (width, groups, distance) = (layer.input_groups, layer.biases.len(), layer.distance);
            last[(self.margin - distance) * width..][..distance * width].fill(Values::default());
            if distance > 0 {
                last[(self.margin + *len) * width..][..distance * width].fill(Values::default());
            }
            let source = if number == 0 { &inputs[..] } else { &last[(self.margin - distance) * width..] };
            reach -= distance;
            let rows = wanted.start.saturating_sub(reach)..(wanted.end + reach).min(*len);
            for first in rows.clone().step_by(CHUNK_ROWS) {
                let sums = &mut sums[..CHUNK_ROWS.min(rows.end - first) * groups];
                let (pairs, row_stride) = (source[first * width..].as_flattened(), width * GROUP / 2);
                layer.matrix.multiply(
                    level,
                    IntegerRows { pairs, row_stride, tap_stride: distance * row_stride },
                    sums,
                );
                if number + 1 == self.layers.len() {
                    layer.to_outputs(level, sums);
                    take(first, sums);
                } else {
                    let skipped = (distance > 0).then(|| &source[(first + distance) * width..]);
                    layer.activate(level, sums, skipped, &mut next[(self.margin + first) * groups..]);
                }
            }
            std::mem::swap(last, next);
        }
    }
}

impl IntegerLayer {
    /// Turns rows of sums into values, and adds those that `skipped` the layer.
    fn activate(&self, level: Level, sums: &[[f32; GROUP]], skipped: Option<&[Values]>, values: &mut [Values]) {
        dispatch!(large level, simd => {
            let (len, groups) = (sums.len(), self.biases.len());
            let (sums, values, skipped) = (&sums[..len], &mut values[..len], skipped.map(|skipped| &skipped[..len]));
            for (mut at, biases) in self.biases.iter().enumerate() {
                let (biases, (low, high)) = (f32x8::load_array_ref(simd, biases), self.range);
                while at < sums.len() {
                    let sum = f32x8::load_array_ref(simd, &sums[at]) + biases;
                    let mut own = to_integers(sum.max(low).min(high));
                    if let Some(skipped) = skipped {
                        own = own.saturating_add(i32x4::load_array_ref(simd, &skipped[at]).bitcast::<i16x8<_>>());
                    }
                    own.bitcast::<i32x4<_>>().store_array(&mut values[at]);
                    at += groups;
                }
            }
        });
    }

    fn to_outputs(&self, level: Level, sums: &mut [[f32; GROUP]]) {
        dispatch!(large level, simd => {
            for row in sums.chunks_exact_mut(self.biases.len()) {
                for (sums, biases) in row.iter_mut().zip(&self.biases) {
                    ((f32x8::load_array_ref(simd, sums) + f32x8::load_array_ref(simd, biases)) * (1.0 / ONE)).store_array(sums);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::super::architecture::{Activation, Architecture, Shape};
    use super::*;
    use crate::base::Rng;

    const OUTPUTS: usize = 30;

    fn network(largest_weight: f64, rng: &mut Rng) -> Network {
        let (first, last) = (Layer::Dense(24, Activation::Relu), Layer::Dense(OUTPUTS, Activation::Linear));
        let layers = vec![first, Layer::Dilated(1), Layer::Dilated(4), Layer::Dilated(2), last];
        let mut network = Network::random(&Architecture { input: Shape::flat(5), layers, skip: false }, rng).unwrap();
        network.weights.iter_mut().for_each(|weight| *weight = rng.between(-largest_weight, largest_weight) as f32);
        network
    }

    fn run(runner: &SeriesRunner, space: &mut SeriesSpace, inputs: &[f32], wanted: Range<usize>) -> Vec<f32> {
        let mut found = Vec::new();
        runner.load(inputs, space);
        runner.run(space, wanted, |_, outputs| found.extend(&outputs[..OUTPUTS]));
        found
    }

    #[test]
    fn a_series_has_nearly_the_outputs_of_single_precision_and_any_rows_have_the_bits_of_the_whole() {
        let mut rng = Rng::new(3);
        let network = network(0.2, &mut rng);
        let runner = SeriesRunner::new(&network).unwrap();
        let mut space = runner.space(130).unwrap();
        for len in [130, 101, 3, 1] {
            let inputs: Vec<f32> = (0..len * 5).map(|_| rng.normal() as f32).collect();
            let whole = run(&runner, &mut space, &inputs, 0..len);
            let mut scratch = vec![0.0; network.scratch_len(len)];
            let exact = network.forward(&inputs, &mut scratch);
            assert!(
                whole.len() == exact.len() && whole.iter().zip(exact).all(|(own, exact)| (own - exact).abs() < 0.01)
            );
            for wanted in [0..1, len / 3..len / 2, len - 1..len] {
                let expected = &whole[OUTPUTS * wanted.start..OUTPUTS * wanted.end];
                assert_eq!(run(&runner, &mut space, &inputs, wanted), expected);
            }
        }
    }

    #[test]
    fn any_finite_weights_give_finite_outputs() {
        let runner = SeriesRunner::new(&network(f32::MAX.into(), &mut Rng::new(4))).unwrap();
        let outputs = run(&runner, &mut runner.space(9).unwrap(), &[f32::MAX; 45], 0..9);
        assert!(outputs.len() == 9 * OUTPUTS && outputs.iter().all(|output| output.is_finite()));
    }
}
