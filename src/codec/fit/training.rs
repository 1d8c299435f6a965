//! Training the starting weights.
//!
//! A network's inputs depend on its own earlier predictions, so training runs in a closed loop: the codec, with the weights
//! as they stand, codes a short random piece of the footage; some of what its networks meet goes into their replay
//! buffers; and each takes some steps on batches from there.

use super::options::FitOptions;
use super::pieces::code_piece;
use crate::base::{Control, Result, Rng, ensure, memory};
use crate::codec::footage::Footage;
use crate::codec::predictor::{NETWORKS, StartingWeights, Trainer};

/// The highest learning rate: from random weights, and from trained ones.
const FRESH_RATE: f32 = 0.0015;
const TUNING_RATE: f32 = 0.0005;
/// The rate rises over this share of the steps, then falls in a line to zero.
const WARM_UP: f32 = 0.03;
/// At this many steps for each new piece, an example is used about ten times.
const STEPS_PER_PIECE: u32 = 192;
/// Neighbours say much the same, so only one vector in this many is kept.
const VECTORS_PER_EXAMPLE: usize = 16;
/// The replay buffers start with this many pieces.
const FIRST_PIECES: usize = 32;
/// More steps than one for this many pixels of footage would only learn its noise by heart.
const PIXELS_PER_STEP: usize = 8;

/// Each network's weights after training from `start`, or from random ones. One that met no example has none.
pub fn starting_weights(
    footage: &Footage,
    start: Option<&StartingWeights>,
    options: &FitOptions,
    control: &Control,
) -> Result<[Vec<i16>; NETWORKS]> {
    let (mut rng, mut chooser) = (Rng::new(options.seed), Rng::for_item(options.seed, 2));
    let pixels: usize = footage.clips().iter().map(|clip| clip.len() * clip.geometry.pixels()).sum();
    let steps = options.steps.min(pixels.div_ceil(PIXELS_PER_STEP) as u32);
    let (mut trainers, mut weights) = (memory::with_capacity(NETWORKS)?, <[Vec<i16>; NETWORKS]>::default());
    for network in 0..NETWORKS {
        trainers.push(Trainer::new(options.preset.shape(), start.map(|start| start[network]), &mut rng)?);
    }
    let top_rate = if start.is_some() { TUNING_RATE } else { FRESH_RATE };
    for first_step in (0..steps).step_by(STEPS_PER_PIECE as usize) {
        for (weights, trainer) in weights.iter_mut().zip(&trainers) {
            *weights = trainer.weights()?;
        }
        for _ in 0..if first_step == 0 { FIRST_PIECES } else { 1 } {
            let mut added = Ok(());
            code_piece(
                footage,
                &weights.each_ref().map(Vec::as_slice),
                options,
                &mut rng,
                &control.quiet(),
                &mut |example, pull| {
                    if added.is_ok()
                        && (trainers[example.network].is_empty() || chooser.below(VECTORS_PER_EXAMPLE) == 0)
                    {
                        added = trainers[example.network].add(example, pull);
                    }
                },
            )?;
            added?;
        }
        ensure!(
            !trainers.iter().all(Trainer::is_empty),
            BadData,
            "the frames are flat, so there is nothing to learn from them"
        );
        for trainer in trainers.iter_mut().filter(|trainer| !trainer.is_empty()) {
            control.step(first_step as usize, steps as usize)?;
            for step in first_step..steps.min(first_step + STEPS_PER_PIECE) {
                let done = (step as f32 + 0.5) / steps as f32;
                trainer.step(top_rate * (done / WARM_UP).min(1.0 - done), &mut rng);
            }
        }
    }
    for (weights, trainer) in weights.iter_mut().zip(&trainers) {
        *weights = if trainer.is_empty() { Vec::new() } else { trainer.weights()? };
    }
    control.step(1, 1)?;
    Ok(weights)
}
