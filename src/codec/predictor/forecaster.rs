//! One network's pass over a layer of a strip: it predicts each vector, and learns from some of them.

use fearless_simd::prelude::*;

use super::lanes::*;
use super::learner::{BATCH, Batch, Learner};
use super::mixture::Outcome;
use super::network::{Inputs, OUTPUTS, Pairs, Shape};
use super::preset::{Layer, Preset};

/// The fast preset learns from every vector at first, and from half as many after each of these numbers of steps. The first
/// take a few frames of a large strip.
const SLOWING_STEPS: [u32; 3] = [300, 900, 1800];
/// The learning rate falls towards this share of its layer's, and has come halfway after this many steps.
const LASTING_RATE: f32 = 0.25;
const SETTLING_STEPS: f32 = 500.0;

/// 16 values as a network met them.
pub struct Example<'a> {
    pub network: usize,
    pub inputs: &'a [Pairs],
    pub outcome: Outcome,
    /// The values themselves, in the units of the outcome. Only an encoder knows them.
    pub truth: Line<f32>,
}

/// Takes examples for the trainer. The networks then learn nothing as they code.
pub type Observer<'a> = &'a mut dyn FnMut(Example);

pub struct Forecaster<'a, 'o> {
    shape: Shape,
    layer: Layer,
    preset: Preset,
    network: usize,
    learner: &'a mut Learner,
    batch: &'a mut Batch,
    observer: &'a mut Option<Observer<'o>>,
    /// Counts the vectors. It starts elsewhere in each frame, so that every place is learned from in turn.
    seen: u32,
}

impl<'a, 'o> Forecaster<'a, 'o> {
    pub fn new(
        preset: Preset,
        (layer, is_difference): (Layer, bool),
        age: u32,
        learner: &'a mut Learner,
        batch: &'a mut Batch,
        observer: &'a mut Option<Observer<'o>>,
    ) -> Self {
        let (shape, network) = (preset.shape(), layer.network(is_difference));
        Self { shape, layer, preset, network, learner, batch, observer, seen: age }
    }

    #[inline(always)]
    pub fn inputs<S: Simd>(&mut self, per_scale: Floats<S>) -> Inputs<'_, S> {
        Inputs::new(&mut self.batch.next_units()[..self.shape.inputs / 2], per_scale)
    }

    #[inline(always)]
    pub fn outputs<S: Simd>(&mut self, simd: S) -> [Floats<S>; OUTPUTS] {
        self.shape.run(simd, self.learner.words(), self.batch.next_units())
    }

    /// Whether [`Forecaster::learn`] is wanted for the vector that was just predicted.
    #[inline(always)]
    pub fn is_curious(&mut self) -> bool {
        let is_eager = self.preset == Preset::Best || self.observer.is_some();
        let one_in = if is_eager {
            1
        } else {
            1 << SLOWING_STEPS.iter().filter(|&&steps| self.learner.steps() >= steps).count()
        };
        self.seen = self.seen.wrapping_add(1);
        self.seen & (one_in - 1) == 0
    }

    /// Learns that the values lay between `from` and `to`, in local scales from their plain guesses.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, outputs: &[Floats<S>; OUTPUTS], [from, to, truth]: [Floats<S>; 3], live: u16) {
        let outcome = Outcome { from: Line(from.to_array()), to: Line(to.to_array()), live };
        if let Some(observer) = self.observer {
            let inputs = &self.batch.next_units()[..self.shape.inputs / 2];
            return observer(Example { network: self.network, inputs, outcome, truth: Line(truth.to_array()) });
        }
        self.batch.keep(outputs, &outcome, splat(from.token(), 0.0));
        if self.batch.len() == BATCH {
            self.finish(from.token());
        }
    }

    /// Takes a step on the vectors that wait for one.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S) {
        if self.batch.len() == 0 {
            return;
        }
        let rate = match (self.layer, self.preset) {
            (Layer::Pixels, Preset::Fast) => 0.0017,
            (Layer::Pixels | Layer::Refinement, _) => 0.0007,
            (Layer::Coefficients, _) => 0.0004,
        };
        let rate = rate * (LASTING_RATE + SETTLING_STEPS / (SETTLING_STEPS + self.learner.steps() as f32));
        self.learner.step(simd, self.shape, self.batch, rate);
    }
}
