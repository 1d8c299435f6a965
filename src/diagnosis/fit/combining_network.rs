//! Training the third stage's network, and its held-out logits.

use super::super::logits::Prediction;
use super::super::network::{LARGEST_WEIGHT, Network, SECOND_MODELS, Scaler};
use super::training_set::{TrainingSet, fold_count};
use crate::base::{Control, Result, Rng, memory};
use crate::learn::nn::{self, Optimizer, Trainer};

/// The rows of one step.
pub(super) const BATCH_ROWS: usize = 200;

/// For independent rows, three folds show a gain as well as more would, at the least cost.
const FOLDS: u8 = 3;

/// An input that varies less than this is constant but for rounding, which scaling it up would turn into a signal.
const LEAST_DEVIATION: f64 = 1e-3;

/// How the network is trained.
pub(super) struct Schedule {
    pub optimizer: Optimizer,
    pub rate: f32,
    pub l2: f32,
    pub steps: usize,
}

/// The network that combines the second stage's models, before it is trained: what it learns from, and how.
pub(super) struct CombiningNetwork<'a, 'rows> {
    pub training: &'a TrainingSet<'rows>,
    pub rows: &'a [u32],
    /// For every row of the training set, the second stage's logits, and the logits to which the network's outputs add.
    pub inputs: &'a [f64],
    pub base: &'a [f64],
    pub schedule: Schedule,
}

impl CombiningNetwork<'_, '_> {
    /// The network of all the rows, and each row's logits from a network that did not see it.
    pub fn fit(&self, control: &Control) -> Result<(Network, Vec<f64>)> {
        let folds = self.training.folds(FOLDS, self.training.rng(3, 0))?;
        // No row is in the fold after the last, so that network sees them all.
        let mut networks = control.map(0..fold_count(&folds) + 1, |fold, control| {
            let rows = memory::collect(self.rows.iter().copied().filter(|&row| folds[row as usize] != fold))?;
            self.train(&rows, self.training.rng(3, 1 + usize::from(fold)), control)
        })?;
        let outputs = self.training.outputs();
        let mut held_out = memory::collect(self.base.iter().copied())?;
        let rows = self.inputs.chunks_exact(SECOND_MODELS * outputs).zip(held_out.chunks_exact_mut(outputs));
        for ((inputs, logits), &fold) in rows.zip(&folds) {
            control.check()?;
            networks[usize::from(fold)].add_to(inputs, logits);
        }
        Ok((networks.remove(networks.len() - 1), held_out))
    }

    fn train(&self, rows: &[u32], mut rng: Rng, control: &Control) -> Result<Network> {
        let Schedule { optimizer, rate, l2, steps } = self.schedule;
        let (training, outputs, scaler) = (self.training, self.training.outputs(), self.scaler(rows, control)?);
        let mut trainer = Trainer::new(nn::Network::random(&Network::architecture(outputs), &mut rng)?, optimizer, l2)?;
        let (mut prediction, mut logits, mut inputs) = (
            Prediction::new(training.classes),
            vec![0.0; outputs],
            memory::with_capacity(BATCH_ROWS * SECOND_MODELS * outputs)?,
        );
        for step in 0..if rows.is_empty() { 0 } else { steps } {
            control.step(step, steps)?;
            let batch: [usize; BATCH_ROWS] = std::array::from_fn(|_| rows[rng.below(rows.len())] as usize);
            inputs.clear();
            inputs.extend(batch.iter().flat_map(|&row| scaler.apply(self.inputs_of(row))));
            trainer.step(&inputs, rate, |added, gradient| {
                for ((&row, added), gradient) in
                    batch.iter().zip(added.chunks(outputs)).zip(gradient.chunks_mut(outputs))
                {
                    for ((logit, base), &added) in logits.iter_mut().zip(&self.base[row * outputs..]).zip(added) {
                        *logit = base + f64::from(added);
                    }
                    for (gradient, (_, slope)) in
                        gradient.iter_mut().zip(prediction.set(&logits).slopes(training.labels[row]))
                    {
                        *gradient = training.weights[row] * slope as f32;
                    }
                }
            })?;
            trainer.clamp_weights(LARGEST_WEIGHT);
        }
        Ok(Network { scaler, layers: trainer.into_network() })
    }

    fn inputs_of(&self, row: usize) -> &[f64] {
        let width = SECOND_MODELS * self.training.outputs();
        &self.inputs[row * width..][..width]
    }

    fn scaler(&self, rows: &[u32], control: &Control) -> Result<Scaler> {
        let width = SECOND_MODELS * self.training.outputs();
        let (mut means, mut squares) = (vec![0.0; width], vec![0.0; width]);
        for &row in rows {
            control.check()?;
            for ((mean, square), input) in means.iter_mut().zip(&mut squares).zip(self.inputs_of(row as usize)) {
                *mean += input / rows.len() as f64;
                *square += input * input / rows.len() as f64;
            }
        }
        let variances = squares.iter().zip(&means).map(|(square, mean)| square - mean * mean);
        let gains = variances.map(|variance| 1.0 / variance.max(LEAST_DEVIATION * LEAST_DEVIATION).sqrt()).collect();
        Ok(Scaler { means, gains })
    }
}
