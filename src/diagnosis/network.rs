//! The third stage: a small perceptron on the second stage's logits.

use crate::base::{Result, ensure, limits};
use crate::learn::nn::{self, Architecture};

/// The number of second-stage models, whose logits are the inputs.
pub(super) const SECOND_MODELS: usize = 3;

/// The hidden layers of the published design.
const HIDDEN: [usize; 2] = [6, 16];

/// A standardised input is cut here. Trees give bounded logits, so only a damaged scale could reach it.
const LARGEST_INPUT: f64 = 1e3;

/// With inputs and weights bounded, no sum can overflow single precision.
pub(super) const LARGEST_WEIGHT: f32 = 1e3;

/// Standardises the inputs.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Scaler {
    pub means: Vec<f64>,
    /// One over each input's standard deviation.
    pub gains: Vec<f64>,
}

impl Scaler {
    pub fn apply<'a>(&'a self, inputs: &'a [f64]) -> impl Iterator<Item = f32> + 'a {
        let scaled = inputs.iter().zip(&self.means).zip(&self.gains).map(|((input, mean), gain)| (input - mean) * gain);
        scaled.map(|input| input.clamp(-LARGEST_INPUT, LARGEST_INPUT) as f32)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Network {
    pub scaler: Scaler,
    pub layers: nn::Network,
}

impl Network {
    pub fn architecture(outputs: usize) -> Architecture {
        Architecture::mlp(SECOND_MODELS * outputs, &HIDDEN, outputs)
    }

    /// Checks the numbers of a stored network.
    pub fn from_parts(outputs: usize, scaler: Scaler, weights: Vec<f32>) -> Result<Self> {
        /// Beyond any logit, and small enough that a difference from one is finite.
        const LARGEST_SCALE: f64 = 1e50;

        let sound =
            |list: &[f64]| list.len() == SECOND_MODELS * outputs && list.iter().all(|n| n.abs() <= LARGEST_SCALE);
        let bounded = weights.iter().all(|weight| weight.abs() <= LARGEST_WEIGHT);
        ensure!(sound(&scaler.means) && sound(&scaler.gains) && bounded, Corrupt, "the third stage is damaged");
        Ok(Self { scaler, layers: nn::Network::from_weights(&Self::architecture(outputs), weights)? })
    }

    /// Adds the network's outputs to `logits`, for any number of rows. Allocates nothing.
    pub fn add_to(&self, inputs: &[f64], logits: &mut [f64]) {
        let mut scaled = [0.0; SECOND_MODELS * limits::CLASSES.most];
        let mut scratch = [0.0; HIDDEN[0] + HIDDEN[1] + limits::CLASSES.most];
        let (scaled, outputs) = (&mut scaled[..self.layers.inputs()], self.layers.outputs());
        for (inputs, logits) in inputs.chunks_exact(scaled.len()).zip(logits.chunks_exact_mut(outputs)) {
            scaled.iter_mut().zip(self.scaler.apply(inputs)).for_each(|(place, input)| *place = input);
            for (logit, &output) in logits.iter_mut().zip(self.layers.forward(scaled, &mut scratch)) {
                *logit += f64::from(output);
            }
        }
    }
}
