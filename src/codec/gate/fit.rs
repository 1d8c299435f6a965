//! Training the gate, by cross-entropy with Adam.
//!
//! Each clip's time is split 8:1:1. The first part trains, the second picks the best weights met, and the last measures
//! them.

use std::ops::Range;

use super::background::VIEW;
use super::examples::{GateWindow, usable_clips};
use super::network::{Gate, softmax};
use crate::base::{Control, Result, Rng, memory};
use crate::codec::footage::{Clip, Footage};
use crate::codec::weights;
use crate::learn::nn::{Network, Optimizer, Trainer};

const BATCH: usize = 64;
const LEARNING_RATE: f32 = 0.002;
/// Each example is used about four times, until the examples take 64 MB.
const EXAMPLES_PER_STEP: usize = 16;
const MOST_EXAMPLES: usize = 64_000;
const BLOCKS_PER_MOMENT: usize = 16;
/// How often the weights are tried on the second part.
const VALIDATIONS: u32 = 8;

struct Example {
    view: [f32; VIEW],
    keep: bool,
}

/// The gate's weights after training from `start` or from random ones, and their accuracy on the last part.
pub fn fit(
    footage: &Footage,
    start: Option<Gate>,
    steps: u32,
    seed: u64,
    control: &Control,
) -> Result<(Vec<i16>, f64)> {
    let (clips, mut rng) = (usable_clips(footage)?, Rng::for_item(seed, 1));
    let count = (steps as usize).saturating_mul(EXAMPLES_PER_STEP).clamp(8 * BATCH, MOST_EXAMPLES);
    let training = gather(&clips, 0..8, count, &mut rng, &control.part(0.0, 0.16))?;
    let validation = gather(&clips, 8..9, count / 8, &mut rng, &control.part(0.16, 0.18))?;
    let test = gather(&clips, 9..10, count / 8, &mut rng, &control.part(0.18, 0.2))?;

    let start = match start {
        Some(start) => start,
        None => Gate { network: Network::random(&Gate::architecture(), &mut rng)? },
    };
    let mut best = (judge(&start, &validation, control)?.0, start.try_clone()?);
    let (mut trainer, control) = (Trainer::new(start.network, Optimizer::Adam, 0.0)?, control.part(0.2, 1.0));
    for step in 1..=steps {
        let batch: Vec<&Example> = (0..BATCH).map(|_| &training[rng.below(training.len())]).collect();
        let views = memory::collect(batch.iter().map(|example| example.view))?;
        let rate = LEARNING_RATE * (steps - step + 1) as f32 / steps as f32;
        trainer.step(views.as_flattened(), rate, |scores, gradients| {
            for ((scores, gradient), example) in scores.as_chunks().0.iter().zip(gradients.as_chunks_mut().0).zip(batch)
            {
                let excess = softmax(scores) - f32::from(example.keep);
                *gradient = [-excess, excess];
            }
        })?;
        trainer.clamp_weights(weights::LARGEST);
        if (steps - step).is_multiple_of(steps.div_ceil(VALIDATIONS)) {
            let gate = Gate::new(&weights::quantize(trainer.network())?)?;
            let loss = judge(&gate, &validation, &control)?.0;
            if loss < best.0 {
                best = (loss, gate);
            }
        }
        control.step(step as usize, steps as usize)?;
    }
    Ok((weights::quantize(&best.1.network)?, judge(&best.1, &test, &control)?.1))
}

/// Up to `count` examples from the given tenths of the clips' time.
fn gather(
    clips: &[&Clip],
    tenths: Range<usize>,
    count: usize,
    rng: &mut Rng,
    control: &Control,
) -> Result<Vec<Example>> {
    let (mut examples, moments) = (memory::with_capacity(count)?, count / BLOCKS_PER_MOMENT);
    for done in 0..moments {
        control.step(done, moments)?;
        let mut moment = GateWindow::random(clips[rng.below(clips.len())], tenths.clone(), true, rng)?;
        let mut blocks: Vec<usize> = (0..moment.grid.blocks()).collect();
        rng.shuffle(&mut blocks);
        let mut labelled = Vec::new();
        for &block in blocks.iter().take(BLOCKS_PER_MOMENT) {
            let sign = if rng.below(4) == 0 { -1.0 } else { 1.0 };
            labelled.push((block, moment.has_changed(block) || (rng.below(5) < 2 && moment.plant(block, sign, rng))));
        }
        moment.blur_reference((rng.below(3) as f32 * moment.noise + 0.5) as u16, rng);
        let GateWindow { grid, background, source, reference, .. } = &moment;
        examples.extend(
            labelled
                .into_iter()
                .map(|(block, keep)| Example { view: background.view(*grid, block, source, reference), keep }),
        );
    }
    Ok(examples)
}

/// The mean cross-entropy and the share of right verdicts.
fn judge(gate: &Gate, examples: &[Example], control: &Control) -> Result<(f64, f64)> {
    let (mut loss, mut right) = (0.0, 0.0);
    for examples in examples.chunks(BATCH) {
        control.check()?;
        for (chance, example) in gate.chances(examples.iter().map(|example| example.view))?.into_iter().zip(examples) {
            let of_truth = f64::from(if example.keep { chance } else { 1.0 - chance });
            loss -= libm::log(of_truth.max(1e-7));
            right += f64::from(of_truth > 0.5);
        }
    }
    Ok((loss / examples.len() as f64, right / examples.len() as f64))
}
