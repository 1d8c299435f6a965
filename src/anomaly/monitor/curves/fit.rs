//! Trains a network for each tag that passed its trial, and keeps those that predict unseen blocks clearly better.

use super::curve::{Curve, Input, MOST_CURVES, architecture};
use super::sample::{FOLDS, Sample, capped};
use super::trial::{self, FEWEST_ROWS, Trial};
use crate::anomaly::monitor::algebra::{RIDGE, Relations};
use crate::anomaly::monitor::history::History;
use crate::base::{Control, Result, Rng, memory, sort_few};
use crate::learn::nn::{Network, Optimizer, Trainer};

/// Broken lines are coarser than a network, so a trial passes with a smaller gain.
const TRIAL_SHARE: f64 = 0.7;
/// A curve is kept if its squared error on unseen rows is under this share of the linear relation's.
const KEPT_SHARE: f64 = 0.5;
/// The error on a power curve stops falling after about this many steps of this many rows.
const STEPS: usize = 1500;
const STEP_ROWS: usize = 48;
/// The first rate, which falls evenly to zero.
const RATE: f32 = 0.02;
/// An error pulls no harder than one of this many standard deviations, so wild rows do not bend the curve.
const LARGEST_PULL: f32 = 0.25;
/// A curve is trusted this share of an input's range beyond each end of it.
const RANGE_MARGIN: f32 = 0.05;

/// The curves of a history, in the order of their tags.
#[derive(Default)]
pub struct Fitted {
    pub whole: Vec<Curve>,
    /// The same, each without the rows of one block.
    pub folds: [Vec<Curve>; FOLDS],
}

/// `relations` are those of the standardised readings, whose means are `means`.
pub fn fit(history: &History, relations: &Relations, means: &[f32], seed: u64, control: &Control) -> Result<Fitted> {
    let mut fitted = Fitted::default();
    if history.len() < FEWEST_ROWS || history.tags.len() < 2 {
        return Ok(fitted);
    }
    let sample = Sample::new(history, relations, means, control)?;
    let mut trials = trial::try_all(&sample, relations, &control.part(0.0, 0.3))?;
    trials.retain(|trial| trial.share < TRIAL_SHARE);
    sort_few(&mut trials, |one, other| one.share.total_cmp(&other.share).then(one.tag.cmp(&other.tag)))?;
    trials.truncate(MOST_CURVES);
    sort_few(&mut trials, |one, other| one.tag.cmp(&other.tag))?;
    let kept = control.part(0.3, 1.0).map(&trials, |trial, control| validated(&sample, trial, seed, control))?;
    for (whole, networks) in kept.into_iter().flatten() {
        for (curves, network) in fitted.folds.iter_mut().zip(networks) {
            memory::push(curves, Curve { network, inputs: whole.inputs.clone(), ..whole })?;
        }
        memory::push(&mut fitted.whole, whole)?;
    }
    Ok(fitted)
}

/// The tag's curve and the network of each fold, if it is worth keeping.
fn validated(sample: &Sample, trial: &Trial, seed: u64, control: &Control) -> Result<Option<(Curve, Vec<Network>)>> {
    let Trial { tag, ref inputs, .. } = *trial;
    let rows = memory::collect((0..sample.len).filter(|&row| sample.has(row, tag, inputs)))?;
    let linear: f64 = rows.iter().map(|&row| f64::from(sample.linear_errors(row)[tag]).powi(2) + RIDGE).sum();
    let (mut rng, mut networks) = (Rng::for_item(seed, tag as u64), Vec::new());
    let mut squares = RIDGE * rows.len() as f64;
    for fold in 0..FOLDS {
        let seen = memory::collect(rows.iter().copied().filter(|&row| sample.fold(row) != fold))?;
        if seen.is_empty() {
            return Ok(None);
        }
        let network = train(sample, trial, &seen, &mut rng, &control.stage(fold, FOLDS + 1))?;
        let (mut scratch, mut given) = (vec![0.0; network.scratch_len(1)], vec![0.0; inputs.len()]);
        for row in rows.iter().filter(|&&row| sample.fold(row) == fold).map(|&row| sample.row(row)) {
            given.iter_mut().zip(inputs).for_each(|(value, &input)| *value = row[input]);
            squares += f64::from(capped(row[tag] - network.forward(&given, &mut scratch)[0])).powi(2);
        }
        if squares >= KEPT_SHARE * linear {
            return Ok(None);
        }
        networks.push(network);
    }
    let input = |&input: &usize| {
        let values = rows.iter().map(|&row| sample.row(row)[input]);
        let (least, most) = (values.clone().fold(f32::MAX, f32::min), values.fold(f32::MIN, f32::max));
        let margin = RANGE_MARGIN * (most - least);
        Input { tag: input, least: least - margin, most: most + margin }
    };
    let network = train(sample, trial, &rows, &mut rng, &control.stage(FOLDS, FOLDS + 1))?;
    let error_size = (squares / rows.len() as f64).sqrt() as f32;
    Ok(Some((Curve { tag, inputs: inputs.iter().map(input).collect(), error_size, network }, networks)))
}

fn train(sample: &Sample, trial: &Trial, rows: &[usize], rng: &mut Rng, control: &Control) -> Result<Network> {
    let width = trial.inputs.len();
    let mut trainer = Trainer::new(Network::random(&architecture(width), rng)?, Optimizer::Adam, 0.0)?;
    let (mut inputs, mut targets) = (vec![0.0; STEP_ROWS * width], [0.0; STEP_ROWS]);
    for step in 0..STEPS {
        control.step(step, STEPS)?;
        for (inputs, target) in inputs.chunks_exact_mut(width).zip(&mut targets) {
            let row = sample.row(rows[rng.below(rows.len())]);
            inputs.iter_mut().zip(&trial.inputs).for_each(|(value, &input)| *value = row[input]);
            *target = row[trial.tag];
        }
        trainer.step(&inputs, RATE * (STEPS - step) as f32 / STEPS as f32, |outputs, gradient| {
            for ((slope, output), target) in gradient.iter_mut().zip(outputs).zip(targets) {
                *slope = (output - target).clamp(-LARGEST_PULL, LARGEST_PULL);
            }
        })?;
    }
    Ok(trainer.into_network())
}
