//! Training the predictor.
//!
//! The network's inputs depend on its own earlier predictions, so training runs in a closed loop: the integer coder,
//! with the weights as they stand, codes short random clips; some of the samples that it meets go into a replay buffer;
//! and Adam takes its batches from there. A step takes about 0.3 ms.

mod clips;
mod loss;
mod options;

pub use options::FitOptions;

use super::coder::{Example, INPUTS, OUTPUTS, Predictor};
use super::footage::Footage;
use super::weights;
use crate::base::{Control, Result, Rng, ensure, memory};
use crate::learn::nn::{Network, Optimizer, Trainer};

const BATCH: usize = 256;
const LEARNING_RATE: f32 = 0.003;
/// The rate rises over this share of the steps, then falls in a line to zero.
const WARM_UP: f32 = 0.02;
/// At this many steps for each new clip, an example is used about six times.
const STEPS_PER_CLIP: u32 = 64;
/// More steps than one for this many pixels of footage would only learn its noise by heart.
const PIXELS_PER_STEP: usize = 8;
/// The replay buffer starts with this many clips, and holds a few hundred, in 67 MB.
const FIRST_CLIPS: usize = 32;
const REPLAY_EXAMPLES: usize = 600_000;

/// The most recent examples.
struct Replay {
    examples: Vec<Example>,
    oldest: usize,
}

impl Replay {
    fn extend(&mut self, examples: Vec<Example>) -> Result<()> {
        let room = examples.len().min(REPLAY_EXAMPLES - self.examples.len());
        memory::reserve(&mut self.examples, room)?;
        self.examples.extend(&examples[..room]);
        for &example in &examples[room..] {
            self.examples[self.oldest] = example;
            self.oldest = (self.oldest + 1) % REPLAY_EXAMPLES;
        }
        Ok(())
    }
}

/// The predictor's weights after training from `start`, or from random ones.
pub(super) fn predictor(
    footage: &Footage,
    start: Option<&[i16]>,
    options: &FitOptions,
    control: &Control,
) -> Result<Vec<i16>> {
    let (architecture, mut rng) = (Predictor::architecture(), Rng::new(options.seed));
    let network = match start {
        Some(start) => weights::restore(&architecture, start)?,
        None => Network::random(&architecture, &mut rng)?,
    };
    let pixels: usize = footage.clips().iter().map(|clip| clip.len() * clip.geometry.pixels()).sum();
    let steps = options.steps.min(pixels.div_ceil(PIXELS_PER_STEP) as u32);
    let mut trainer = Trainer::new(network, Optimizer::Adam, 0.0)?;
    let mut replay = Replay { examples: Vec::new(), oldest: 0 };
    let (mut batch, mut inputs) = (memory::with_capacity(BATCH)?, memory::filled(0.0, BATCH * INPUTS)?);
    for step in 0..steps {
        if step % STEPS_PER_CLIP == 0 {
            let predictor = Predictor::new(&weights::quantize(trainer.network())?)?;
            for _ in 0..if step == 0 { FIRST_CLIPS } else { 1 } {
                control.step(step as usize, steps as usize)?;
                replay.extend(clips::examples(footage, &predictor, options, &mut rng)?)?;
            }
            ensure!(
                !replay.examples.is_empty(),
                BadData,
                "the frames are flat, so there is nothing to learn from them"
            );
        }
        batch.clear();
        batch.extend((0..BATCH).map(|_| replay.examples[rng.below(replay.examples.len())]));
        for (row, example) in inputs.as_chunks_mut::<INPUTS>().0.iter_mut().zip(&batch) {
            *row = example.inputs.map(|input| f32::from(input) / 256.0);
        }
        let done = (step as f32 + 0.5) / steps as f32;
        trainer.step(&inputs, LEARNING_RATE * (done / WARM_UP).min(1.0 - done), |outputs, gradients| {
            let rows = outputs.as_chunks::<OUTPUTS>().0.iter().zip(gradients.as_chunks_mut().0);
            rows.zip(&batch).for_each(|((outputs, gradient), example)| *gradient = loss::gradient(example, outputs));
        })?;
        trainer.clamp_weights(weights::LARGEST);
    }
    control.step(1, 1)?;
    weights::quantize(trainer.network())
}
