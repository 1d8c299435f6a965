//! A network's weights and its forward pass.

use fearless_simd::Level;

use super::architecture::{Activation, Architecture, Layer, Layout, Stage, for_rows};
use super::product::add_product;
use super::{image, series};
use crate::base::{Result, Rng, ensure, memory};

/// An architecture with its weights.
///
/// The weights are one list: for each layer a row-major matrix (a row per input, a column per output; a
/// convolution's rows run over taps in reading order, then channels) and its biases, and last the skip's matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(super) layout: Layout,
    pub(super) weights: Vec<f32>,
}

impl Network {
    /// A network to train: hidden layers start at He's uniform scale, and the last layer and the skip at zero, so
    /// every output starts at zero.
    pub fn random(architecture: &Architecture, rng: &mut Rng) -> Result<Self> {
        let layout = Layout::new(architecture);
        let mut weights = memory::filled(0.0, layout.skip.end)?;
        for stage in &layout.stages[..layout.stages.len() - 1] {
            // Residual layers add up, so at He's scale each would double the variance.
            let gain = if matches!(stage.layer, Layer::Dilated(_)) { 1.0 } else { 6.0 };
            for weight in &mut weights[stage.matrix.clone()] {
                *weight = (rng.between(-1.0, 1.0) * libm::sqrt(gain / stage.fan_in() as f64)) as f32;
            }
        }
        Ok(Self { layout, weights })
    }

    /// A network from stored [`weights`](Self::weights).
    ///
    /// # Errors
    ///
    /// They are corrupt if there are too many or too few, or one is not finite.
    pub fn from_weights(architecture: &Architecture, weights: Vec<f32>) -> Result<Self> {
        let layout = Layout::new(architecture);
        let (found, needed) = (weights.len(), layout.skip.end);
        ensure!(found == needed, Corrupt, "a network has {found} weights where its layers need {needed}");
        ensure!(weights.iter().all(|weight| weight.is_finite()), Corrupt, "a network has a weight that is not finite");
        Ok(Self { layout, weights })
    }

    /// Every weight and bias.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The number of values in one example.
    pub fn inputs(&self) -> usize {
        self.layout.stages[0].input.values()
    }

    /// The number of outputs for one example.
    pub fn outputs(&self) -> usize {
        self.layout.last().output.values()
    }

    /// The scratch space that [`forward`](Self::forward) needs for `rows` examples. For a perceptron and one row it
    /// is the sum of the layers' sizes.
    pub fn scratch_len(&self, rows: usize) -> usize {
        self.layout.last().values.end * rows
    }

    /// The outputs for one or more examples laid end to end. Allocates nothing.
    ///
    /// # Panics
    ///
    /// If `inputs` is not a whole number of examples, or `scratch` is shorter than
    /// [`scratch_len`](Self::scratch_len).
    pub fn forward<'a>(&self, inputs: &[f32], scratch: &'a mut [f32]) -> &'a [f32] {
        let (level, rows) = (Level::new(), inputs.len() / self.inputs());
        assert_eq!(inputs.len(), rows * self.inputs(), "inputs must be whole examples");
        let mut previous = None;
        for stage in &self.layout.stages {
            let (done, rest) = scratch.split_at_mut(stage.patches.start * rows);
            let (patches, rest) = rest.split_at_mut(stage.patches.len() * rows);
            let values = &mut rest[..stage.values.len() * rows];
            let source = previous.replace(for_rows(&stage.values, rows)).map_or(inputs, |range| &done[range]);
            self.apply(level, stage, source, patches, values);
        }
        let outputs = &mut scratch[for_rows(&self.layout.last().values, rows)];
        if !self.layout.skip.is_empty() {
            add_product(level, inputs, &self.weights[self.layout.skip.clone()], self.outputs(), outputs);
        }
        outputs
    }

    fn apply(&self, level: Level, stage: &Stage, source: &[f32], patches: &mut [f32], values: &mut [f32]) {
        let (matrix, biases) = (&self.weights[stage.matrix.clone()], &self.weights[stage.biases.clone()]);
        let (source, activation) = match stage.layer {
            Layer::Dense(_, activation) => (source, activation),
            Layer::Convolution(_, activation) => {
                image::unfold(stage.input, source, patches);
                (&*patches, activation)
            }
            Layer::MaxPool => return image::pool(stage.input, source, values),
            Layer::Dilated(distance) => return series::forward(level, distance, matrix, biases, source, values),
        };
        // Each copy doubles the rows that hold the biases.
        let mut filled = biases.len().min(values.len());
        values[..filled].copy_from_slice(&biases[..filled]);
        while filled < values.len() {
            values.copy_within(..filled.min(values.len() - filled), filled);
            filled *= 2;
        }
        add_product(level, source, matrix, stage.output.channels, values);
        if activation != Activation::Linear {
            let (low, high) = activation.linear_range();
            for value in values {
                *value = value.clamp(low, high);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::architecture::Shape;
    use super::*;

    fn run(network: &Network, inputs: &[f32]) -> Vec<f32> {
        network.forward(inputs, &mut vec![0.0; network.scratch_len(inputs.len() / network.inputs())]).to_vec()
    }

    #[test]
    fn a_capped_layer_and_a_skip_give_the_sums_worked_by_hand() {
        let layers = vec![Layer::Dense(2, Activation::CappedRelu(3.0)), Layer::Dense(1, Activation::Linear)];
        let architecture = Architecture { input: Shape::flat(2), layers, skip: true };
        let weights = vec![1.0, -1.0, 2.0, 1.0, 0.0, 0.5, 10.0, 100.0, 7.0, 0.25, 0.5];
        let network = Network::from_weights(&architecture, weights).unwrap();
        // Hidden values (3 of 5, 1.5), then (2, 0 of -1.5).
        assert_eq!(run(&network, &[1.0, 2.0, 2.0, 0.0]), [30.0 + 150.0 + 7.0 + 1.25, 20.0 + 7.0 + 0.5]);
    }

    #[test]
    fn a_convolution_and_pooling_give_the_sums_worked_by_hand() {
        let layers = vec![Layer::Convolution(1, Activation::Linear), Layer::MaxPool];
        let architecture = Architecture { input: Shape { height: 2, width: 4, channels: 1 }, layers, skip: false };
        // The west neighbour, less ten times the south one, plus a half.
        let weights = vec![0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, -10.0, 0.0, 0.5];
        let network = Network::from_weights(&architecture, weights).unwrap();
        assert_eq!(run(&network, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]), [5.5, 7.5]);
    }

    #[test]
    fn a_new_network_answers_zero_and_bad_weights_are_refused() {
        let architecture = Architecture::mlp(3, &[6, 16], 2);
        let network = Network::random(&architecture, &mut Rng::new(1)).unwrap();
        assert_eq!(run(&network, &[1.0, -2.0, 3.0]), [0.0, 0.0]);
        let mut weights = network.weights().to_vec();
        assert!(Network::from_weights(&architecture, weights[1..].to_vec()).is_err());
        weights[5] = f32::NAN;
        assert!(Network::from_weights(&architecture, weights).is_err());
    }
}
