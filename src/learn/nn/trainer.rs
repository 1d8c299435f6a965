//! Backpropagation, and the rules that turn a gradient into a step.

use fearless_simd::Level;

use super::architecture::{Layer, for_rows};
use super::network::Network;
use super::product::{add_product, add_transposed_product, transpose};
use super::{image, series};
use crate::base::{Result, memory};

/// Adam's decay rates and its guard against division by zero, as Kingma and Ba give them.
const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// A dead unit's running means decay towards subnormal numbers, which are slow; below this they become zero.
const NEGLIGIBLE: f32 = 1e-30;

/// How a gradient becomes a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimizer {
    /// Each weight moves by its gradient's running mean over its running root mean square.
    Adam,
    /// Adam on a gradient that is first cut to a length of 1. Each step also shrinks every weight by this share of the
    /// rate.
    AdamW(f32),
    /// Stochastic gradient descent with this momentum.
    Momentum(f32),
}

/// A network in training, with its optimizer's state and the buffers that steps reuse.
#[derive(Clone, Debug)]
pub struct Trainer {
    network: Network,
    optimizer: Optimizer,
    l2: f32,
    /// The sum of the gradients of the `rows` examples since the last step.
    gradient: Vec<f32>,
    rows: usize,
    means: Vec<f32>,
    squares: Vec<f32>,
    /// Adam's decay rates to the power of the number of steps.
    decayed: (f32, f32),
    /// Every layer's values in the last forward pass, and the loss's gradient with respect to each.
    values: Vec<f32>,
    deltas: Vec<f32>,
    transposed: Vec<f32>,
}

impl Trainer {
    /// Starts from `network`. The loss gains `l2 / 2` times the sum of the squared weights, biases excepted.
    pub fn new(network: Network, optimizer: Optimizer, l2: f32) -> Result<Self> {
        let zeros = || memory::filled(0.0, network.weights.len());
        Ok(Self {
            optimizer,
            l2,
            gradient: zeros()?,
            rows: 0,
            means: zeros()?,
            squares: zeros()?,
            decayed: (1.0, 1.0),
            values: Vec::new(),
            deltas: Vec::new(),
            transposed: memory::with_capacity(network.weights.len())?,
            network,
        })
    }

    /// The network as it stands.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Ends the training.
    pub fn into_network(self) -> Network {
        self.network
    }

    /// Takes one step of size `rate` down the mean loss of a batch of one or more examples.
    ///
    /// `loss` is given the outputs, a row per example, and writes the gradient of each example's own loss with
    /// respect to them into a zeroed slice of the same shape.
    pub fn step(&mut self, inputs: &[f32], rate: f32, loss: impl FnOnce(&[f32], &mut [f32])) -> Result<()> {
        self.backpropagate(inputs, loss)?;
        self.descend(rate);
        Ok(())
    }

    /// Takes one step down the mean loss of all the examples that were [backpropagated](Self::backpropagate) since the
    /// last.
    pub fn descend(&mut self, rate: f32) {
        self.average_gradient();
        if let Optimizer::AdamW(decay) = self.optimizer {
            let length = self.gradient.iter().map(|slope| slope * slope).sum::<f32>().sqrt().max(1.0);
            self.gradient.iter_mut().for_each(|slope| *slope /= length);
            self.network.weights.iter_mut().for_each(|weight| *weight = flush(*weight * (1.0 - rate * decay)));
        }
        let state = self.network.weights.iter_mut().zip(&self.gradient).zip(&mut self.means);
        match self.optimizer {
            Optimizer::Adam | Optimizer::AdamW(_) => {
                self.decayed = (flush(self.decayed.0 * MEAN_DECAY), flush(self.decayed.1 * SQUARE_DECAY));
                let rate = rate * (1.0 - self.decayed.1).sqrt() / (1.0 - self.decayed.0);
                for (((weight, gradient), mean), square) in state.zip(&mut self.squares) {
                    *mean = flush(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient);
                    *square = flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * gradient * gradient);
                    *weight -= rate * *mean / (square.sqrt() + EPSILON);
                }
            }
            Optimizer::Momentum(momentum) => {
                for ((weight, gradient), velocity) in state {
                    *velocity = flush(momentum * *velocity - rate * gradient);
                    *weight += *velocity;
                }
            }
        }
        self.gradient.fill(0.0);
        self.rows = 0;
    }

    /// Keeps every weight within `±limit`, for a network that will run in fixed point.
    pub fn clamp_weights(&mut self, limit: f32) {
        for weight in &mut self.network.weights {
            *weight = weight.clamp(-limit, limit);
        }
    }

    /// Adds some examples to the next step, as [`step`](Self::step) takes them. For dilated layers they are one series.
    pub fn backpropagate(&mut self, inputs: &[f32], loss: impl FnOnce(&[f32], &mut [f32])) -> Result<()> {
        let Self { network, gradient, values, deltas, transposed, .. } = self;
        let Network { layout, weights } = &*network;
        let (level, rows) = (Level::new(), inputs.len() / network.inputs());
        memory::resize(values, network.scratch_len(rows), 0.0)?;
        memory::resize(deltas, values.len(), 0.0)?;
        self.rows += rows;

        let output_deltas = &mut deltas[for_rows(&layout.last().values, rows)];
        output_deltas.fill(0.0);
        loss(network.forward(inputs, values), output_deltas);
        if !layout.skip.is_empty() {
            add_transposed_product(level, inputs, output_deltas, network.outputs(), &mut gradient[layout.skip.clone()]);
        }

        for (index, stage) in layout.stages.iter().enumerate().rev() {
            let (earlier, rest) = deltas.split_at_mut(stage.patches.start * rows);
            let (patch_deltas, rest) = rest.split_at_mut(stage.patches.len() * rows);
            let own = &mut rest[..stage.values.len() * rows];
            let outputs = &values[for_rows(&stage.values, rows)];
            // The first layer has no one to hand a gradient to.
            let below = index.checked_sub(1).map(|below| for_rows(&layout.stages[below].values, rows));
            let source = below.clone().map_or(inputs, |range| &values[range]);
            let mut below = below.map(|range| &mut earlier[range]);
            if !matches!(stage.layer, Layer::Dilated(_)) {
                below.iter_mut().for_each(|below| below.fill(0.0));
                patch_deltas.fill(0.0);
            }

            let (source, activation) = match stage.layer {
                Layer::Dense(_, activation) => (source, activation),
                Layer::Convolution(_, activation) => (&values[for_rows(&stage.patches, rows)], activation),
                Layer::MaxPool => {
                    if let Some(below) = below {
                        image::unpool(stage.input, source, outputs, own, below);
                    }
                    continue;
                }
                Layer::Dilated(distance) => {
                    let (matrix, below) = (&weights[stage.matrix.clone()], below.expect("it is never the first layer"));
                    let gradient = &mut gradient[stage.matrix.start..stage.biases.end];
                    series::backward(level, distance, matrix, [source, outputs], [own, below], gradient);
                    continue;
                }
            };
            let (low, high) = activation.linear_range();
            for (delta, &output) in own.iter_mut().zip(outputs) {
                *delta = if (low < output) & (output < high) { *delta } else { 0.0 };
            }
            let channels = stage.output.channels;
            add_transposed_product(level, source, own, channels, &mut gradient[stage.matrix.clone()]);
            let bias_gradient = &mut gradient[stage.biases.clone()];
            for row in own.chunks_exact(channels) {
                bias_gradient.iter_mut().zip(row).for_each(|(sum, delta)| *sum += delta);
            }
            let Some(below) = below else { continue };
            transpose(&weights[stage.matrix.clone()], channels, transposed);
            if patch_deltas.is_empty() {
                add_product(level, own, transposed, stage.fan_in(), below);
            } else {
                add_product(level, own, transposed, stage.fan_in(), patch_deltas);
                image::fold(stage.input, patch_deltas, below);
            }
        }
        Ok(())
    }

    /// Turns the sum of the examples' gradients into that of their mean loss.
    fn average_gradient(&mut self) {
        let Self { network: Network { layout, weights }, gradient, .. } = self;
        let share = 1.0 / self.rows.max(1) as f32;
        gradient.iter_mut().for_each(|sum| *sum *= share);
        for matrix in layout.stages.iter().map(|stage| &stage.matrix).chain([&layout.skip]) {
            for (gradient, weight) in gradient[matrix.clone()].iter_mut().zip(&weights[matrix.clone()]) {
                *gradient += self.l2 * weight;
            }
        }
    }
}

fn flush(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

#[cfg(test)]
mod tests {
    use super::super::architecture::{Activation, Architecture, Shape};
    use super::*;
    use crate::base::Rng;

    /// Compares backpropagation with central differences of the mean of half the squared outputs.
    fn check_gradient(architecture: &Architecture, spread: f64) {
        const ROWS: usize = 3;
        const NUDGE: f32 = 1e-3;
        let mut rng = Rng::new(5);
        let mut network = Network::random(architecture, &mut rng).unwrap();
        network.weights.iter_mut().for_each(|weight| *weight = (spread * rng.between(-0.5, 0.7)) as f32);
        let inputs: Vec<f32> = (0..ROWS * network.inputs()).map(|_| 2.0 * rng.unit() as f32 - 1.0).collect();
        let mut trainer = Trainer::new(network.clone(), Optimizer::Adam, 0.0).unwrap();
        trainer.backpropagate(&inputs, |outputs, gradient| gradient.copy_from_slice(outputs)).unwrap();
        trainer.average_gradient();

        let mut scratch = vec![0.0; network.scratch_len(ROWS)];
        let mut loss_with = |index: usize, nudge: f32| {
            let mut nudged = network.clone();
            nudged.weights[index] += nudge;
            nudged.forward(&inputs, &mut scratch).iter().map(|&y| f64::from(y).powi(2)).sum::<f64>() / (2 * ROWS) as f64
        };
        let mut compared = 0;
        for (index, &found) in trainer.gradient.iter().enumerate() {
            let [down, here, up] = [-NUDGE, 0.0, NUDGE].map(|nudge| loss_with(index, nudge) / f64::from(NUDGE));
            // Across a kink the two one-sided slopes differ, and neither is the gradient.
            if ((up - here) - (here - down)).abs() < 0.01 {
                let expected = (up - down) / 2.0;
                let tolerance = 0.006 + 0.003 * expected.abs();
                assert!((f64::from(found) - expected).abs() < tolerance, "weight {index}: {found} against {expected}");
                compared += usize::from(expected.abs() > 0.02);
            }
        }
        assert!(compared > trainer.gradient.len() / 5, "only {compared} telling weights");
    }

    #[test]
    fn a_perceptron_has_the_numerical_gradient() {
        check_gradient(&Architecture::mlp(3, &[6, 16], 2), 1.0);
    }

    #[test]
    fn capped_layers_with_a_skip_have_the_numerical_gradient() {
        let capped = Layer::Dense(12, Activation::CappedRelu(0.6));
        let layers = vec![capped, capped, Layer::Dense(4, Activation::Linear)];
        check_gradient(&Architecture { input: Shape::flat(7), layers, skip: true }, 1.0);
    }

    #[test]
    fn convolutions_with_pooling_have_the_numerical_gradient() {
        let convolution = Layer::Convolution(5, Activation::Relu);
        let layers =
            vec![convolution, Layer::MaxPool, convolution, Layer::MaxPool, Layer::Dense(2, Activation::Linear)];
        check_gradient(&Architecture { input: Shape { height: 5, width: 8, channels: 2 }, layers, skip: false }, 1.0);
    }

    #[test]
    fn dilated_layers_have_the_numerical_gradient() {
        let dense = |outputs| Layer::Dense(outputs, Activation::Linear);
        let layers = vec![dense(24), Layer::Dilated(1), Layer::Dilated(2), dense(3)];
        check_gradient(&Architecture { input: Shape::flat(2), layers, skip: false }, 0.34);
    }

    /// The weight and bias of `y = 2x + 1` after some steps on `x = 3`, with an output gradient of 1.
    fn after(steps: usize, optimizer: Optimizer, l2: f32) -> Vec<f32> {
        let network = Network::from_weights(&Architecture::mlp(1, &[], 1), vec![2.0, 1.0]).unwrap();
        let mut trainer = Trainer::new(network, optimizer, l2).unwrap();
        for _ in 0..steps {
            trainer.step(&[3.0, 3.0], 0.125, |_, gradient| gradient.fill(1.0)).unwrap();
        }
        trainer.into_network().weights
    }

    #[test]
    fn momentum_and_l2_take_the_steps_worked_by_hand() {
        assert_eq!(after(2, Optimizer::Momentum(0.5), 0.0), [2.0 - 0.375 * 2.5, 1.0 - 0.125 * 2.5]);
        assert_eq!(after(1, Optimizer::Momentum(0.5), 0.5), [2.0 - 0.125 * (3.0 + 1.0), 1.0 - 0.125]);
    }

    #[test]
    fn adamw_shrinks_each_weight_and_then_moves_it_as_adam_does() {
        let weights = after(1, Optimizer::AdamW(2.0), 0.0);
        assert!((weights[0] - 1.375).abs() < 1e-4 && (weights[1] - 0.625).abs() < 1e-4, "{weights:?}");
    }

    #[test]
    fn adam_moves_by_its_rate_under_a_steady_gradient() {
        let weights = after(4, Optimizer::Adam, 0.0);
        assert!((weights[0] - 1.5).abs() < 1e-4 && (weights[1] - 0.5).abs() < 1e-4, "{weights:?}");
    }
}
