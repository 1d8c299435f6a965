//! Training the weights that a network starts from, on a replay buffer of its most recent examples.

use fearless_simd::{Level, prelude::*};

use super::forecaster::Example;
use super::lanes::*;
use super::learner::{BATCH, Batch, Learner};
use super::mixture::Outcome;
use super::network::{Pairs, Shape, WEIGHT_BITS};
use crate::base::{Result, Rng, dispatch, memory};

/// The vectors in the replay buffer: those of a hundred or two short pieces of footage.
const REPLAY: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Answer {
    outcome: Outcome,
    truth: Line<f32>,
    pull: f32,
}

pub struct Trainer {
    shape: Shape,
    learner: Learner,
    batch: Batch,
    inputs: Vec<Pairs>,
    answers: Vec<Answer>,
    /// The examples that have ever been added.
    added: usize,
}

impl Trainer {
    /// A trainer that starts from `weights`, or from random ones.
    pub fn new(shape: Shape, weights: Option<&[i16]>, rng: &mut Rng) -> Result<Self> {
        let (mut learner, mut batch, mut random) =
            (Learner::default(), Batch::default(), memory::filled(0, shape.weights())?);
        // The outputs start at zero, where the mixture is a fair guess.
        for matrix in &shape.matrices()[..2] {
            let reach = 1.5 * f64::from(1 << WEIGHT_BITS) / (matrix.columns.len() as f64).sqrt();
            random[matrix.start..][..matrix.rows.len() * matrix.columns.len()]
                .fill_with(|| rng.between(-reach, reach) as i16);
        }
        learner.start(weights.unwrap_or(&random))?;
        batch.prepare(shape)?;
        Ok(Self { shape, learner, batch, inputs: Vec::new(), answers: Vec::new(), added: 0 })
    }

    /// Adds an example in place of the oldest. A bin says little of where its mean should be, yet the mean is what later
    /// predictions build on, so a Huber loss of weight `pull` holds it to the true value.
    pub fn add(&mut self, &Example { inputs, outcome, truth, .. }: &Example, pull: f32) -> Result<()> {
        let (place, answer) = (self.added % REPLAY, Answer { outcome, truth, pull });
        if place == self.answers.len() {
            memory::resize(&mut self.inputs, (place + 1) * inputs.len(), Line::default())?;
            memory::resize(&mut self.answers, place + 1, answer)?;
        }
        self.inputs[place * inputs.len()..][..inputs.len()].copy_from_slice(inputs);
        (self.answers[place], self.added) = (answer, self.added + 1);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.added == 0
    }

    /// Takes one step on random examples, of which there must be some.
    pub fn step(&mut self, rate: f32, rng: &mut Rng) {
        dispatch!(widest Level::new(), simd => self.step_with(simd, rate, rng));
    }

    #[inline(always)]
    fn step_with<S: Simd>(&mut self, simd: S, rate: f32, rng: &mut Rng) {
        for _ in 0..BATCH {
            let (place, pairs) = (rng.below(self.answers.len()), self.shape.inputs / 2);
            let (units, answer) = (self.batch.next_units(), &self.answers[place]);
            units[..pairs].copy_from_slice(&self.inputs[place * pairs..][..pairs]);
            let outputs = self.shape.run(simd, self.learner.words(), units);
            let miss = outputs[0] - Floats::load_array(simd, answer.truth.0);
            self.batch.keep(&outputs, &answer.outcome, within(miss, 1.0) * answer.pull);
        }
        self.learner.step(simd, self.shape, &mut self.batch, rate);
    }

    /// The weights as they stand, in Q12.
    pub fn weights(&self) -> Result<Vec<i16>> {
        self.learner.weights()
    }
}
