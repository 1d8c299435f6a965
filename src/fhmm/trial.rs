//! The *trial*: tests models on training days that they were not fitted to.
//!
//! Its results set how the model's parts are mixed, and how wide the intervals of energy are. It keeps a few sums for
//! each day, and no samples.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::engine::{Engine, Series};
use super::folds::{Stretch, day_samples};
use super::home::Home;
use super::inputs::Inputs;
use super::interval::Misses;
use super::opinion::Mix;
use super::survey::{Appliance, LONGEST_RUN_MS};
use crate::base::envelope::at_most;
use crate::base::time::DAY_MS;
use crate::base::{Control, Result, limits, memory};

/// With fewer days, a fold is under a day long, and says nothing of a day's energy.
pub(super) const FEWEST_TRIAL_DAYS: f64 = 4.0;
/// A model whose error is under this share of the energy has nothing to gain from networks.
pub(super) const EXACT_SHARE: f64 = 0.005;
/// The networks' share in power is tried in so many steps from 0 to 1.
const SHARE_STEPS: usize = 8;
/// The networks' share has a prior that suits the period. It counts as much as a trial in which the appliance ran this
/// many times.
const PRIOR_RUNS: f64 = 5.0;
/// Up to this NMAE, an appliance's power adds up to its energy. Beyond it, the mean power takes over bit by bit.
const SHARP_NMAE: f64 = 0.3;
/// The gain's prior counts as this many days with no error. The gain is kept within the bounds below.
const PRIOR_GAIN_DAYS: f64 = 3.0;
const GAINS: (f64, f64) = (0.75, 1.5);
/// Habits drift, so in the gain a home's last day counts this many times as much as its first.
const RECENCY: f64 = 4.0;
/// A day's spread starts from so many days that missed by the networks' usual share.
const PRIOR_SPREAD_DAYS: f64 = 2.0;
const PRIOR_SPREAD: f64 = 0.2;
/// An appliance is seen clearly, or roughly, up to these shares of the error of a constant guess.
const CLEAR_SHARE: f64 = 0.5;
const ROUGH_SHARE: f64 = 0.8;

/// How well mains shows an appliance at the model's period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Its error was at most half that of a constant guess, such as zero or its mean.
    Clear,
    /// Its error was at most 80 % of that.
    Rough,
    /// Its power is little better than a guess, and its energy is mostly its usual one.
    Unseen,
}

impl Visibility {
    /// The verdict in a few words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Clear => "clearly",
            Self::Rough => "roughly",
            Self::Unseen => "not at this period",
        }
    }
}

/// How a model did on one appliance, on training days that it had not seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialScore {
    /// The absolute error of power over the true energy. It is NaN if the appliance used none.
    pub nmae: f64,
    /// The same for the energy of whole days.
    pub day_error: f64,
    /// Whether mains shows the appliance.
    pub visibility: Visibility,
}

/// What the trial says of one appliance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub mix: Mix,
    pub misses: Misses,
    pub score: TrialScore,
}

/// The body of a model's trial section.
#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    pub days: f64,
    /// The mean size of mains.
    pub mains_watts: f64,
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    pub outcomes: Vec<Outcome>,
}

impl Trial {
    pub fn is_sound(&self, appliances: usize) -> bool {
        let fits = |outcome: &Outcome| outcome.mix.is_sound() && outcome.misses.is_sound();
        let sizes = [self.days, self.mains_watts].iter().all(|size| (0.0..1e100).contains(size));
        sizes && self.outcomes.len() == appliances && self.outcomes.iter().all(fits)
    }
}

/// What models are tried on.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a, 'home, 'inputs> {
    pub homes: &'a [Home<'home>],
    pub inputs: &'a [Inputs<'inputs>],
    pub appliances: &'a Arc<[Appliance]>,
    /// Each appliance's mean power.
    pub usual_watts: &'a [f64],
    pub period_ms: i64,
    pub exports: bool,
}

/// One appliance's sums over the samples of a day in which its sub-meter was read.
#[derive(Clone, Copy, Default)]
struct Sums {
    samples: f64,
    truth: f64,
    refined: f64,
    correction: f64,
    mean: f64,
}

struct Day {
    /// The days of a stretch have the same number.
    block: usize,
    /// How far through its home it lies, from 0 to 1.
    lateness: f64,
}

/// One appliance's absolute errors.
#[derive(Clone, Copy, Default)]
struct Errors {
    /// For each step of the networks' share.
    mixed: [f64; SHARE_STEPS + 1],
    /// Those of always saying zero, and its mean.
    of_zero: f64,
    of_mean: f64,
    /// The samples in which it drew over half its mean.
    busy_samples: f64,
}

/// What one fold's model said of that fold.
pub(super) struct Ledger {
    days: Vec<Day>,
    /// By day and then appliance.
    sums: Vec<Sums>,
    errors: Vec<Errors>,
    samples: f64,
    mains_watts: f64,
}

impl Ground<'_, '_, '_> {
    /// Decodes each stretch, after the day before it, with `added_watts` more base load.
    pub fn try_out(
        &self,
        engine: &Engine,
        mixes: &Arc<[Mix]>,
        stretches: &[Stretch],
        added_watts: f64,
        control: &Control,
    ) -> Result<Ledger> {
        let (day, count) = (day_samples(self.period_ms), self.appliances.len());
        let errors = memory::filled(Errors::default(), count)?;
        let mut ledger = Ledger { days: Vec::new(), sums: Vec::new(), errors, samples: 0.0, mains_watts: 0.0 };
        for (block, Stretch { home: number, rows }) in stretches.iter().enumerate() {
            let (home, first_day, from) = (&self.homes[*number], ledger.days.len(), rows.start.saturating_sub(day));
            let lateness = |row: usize| row as f64 / home.mains.len() as f64;
            memory::extend(
                &mut ledger.days,
                rows.clone().step_by(day).map(|row| Day { block, lateness: lateness(row) }),
            )?;
            memory::resize(&mut ledger.sums, ledger.days.len() * count, Sums::default())?;

            let mains = memory::collect(home.mains[from..rows.end].iter().map(|watts| watts + added_watts))?;
            let series = Series { mains: &mains, inputs: &self.inputs[*number].rows(from..rows.end, self.period_ms) };
            let mut finisher = engine.finisher(self.appliances, mixes.clone(), self.exports)?;
            engine.run(self.appliances, series, &control.stage(block, stretches.len()), &mut |sample| {
                finisher.finish(sample);
                let row = from + sample.cell as usize;
                let Some(place) = row.checked_sub(rows.start) else { return };
                (ledger.samples, ledger.mains_watts) =
                    (ledger.samples + 1.0, ledger.mains_watts + sample.mains_watts.abs());
                for (index, opinion) in sample.opinions.iter().enumerate() {
                    let (truth, refined) = (home.appliances[(row, index)], opinion.estimate.watts);
                    if truth.is_nan() {
                        continue;
                    }
                    let correction = mixes[index].correction_watts(opinion);
                    let said = Sums { samples: 1.0, truth, refined, correction, mean: opinion.mean_watts() };
                    ledger.sums[(first_day + place / day) * count + index].add(&said);
                    let errors = &mut ledger.errors[index];
                    for (step, error) in errors.mixed.iter_mut().enumerate() {
                        *error += (refined + step as f64 / SHARE_STEPS as f64 * correction - truth).abs();
                    }
                    errors.of_zero += truth.abs();
                    errors.of_mean += (truth - self.usual_watts[index]).abs();
                    errors.busy_samples += f64::from(truth > self.usual_watts[index] / 2.0);
                }
            })?;
        }
        Ok(ledger)
    }

    /// Weighs the ledgers of all folds. `priors` are the mixes that they were made with.
    pub fn conclude(&self, ledgers: &[Ledger], priors: &[Mix], has_networks: bool) -> Result<Trial> {
        let [samples, mains_watts] = [|own: &Ledger| own.samples, |own: &Ledger| own.mains_watts]
            .map(|sum| ledgers.iter().map(sum).sum::<f64>());
        let outcome = |index: usize| self.outcome(ledgers, index, priors[index], has_networks);
        let outcomes = memory::try_collect((0..self.appliances.len()).map(outcome))?;
        Ok(Trial { days: self.days(samples), mains_watts: mains_watts / samples.max(1.0), outcomes })
    }

    fn days(&self, samples: f64) -> f64 {
        samples * self.period_ms as f64 / DAY_MS as f64
    }

    fn outcome(&self, ledgers: &[Ledger], index: usize, prior: Mix, has_networks: bool) -> Result<Outcome> {
        let total = |error: &dyn Fn(&Errors) -> f64| ledgers.iter().map(|own| error(&own.errors[index])).sum::<f64>();
        let error_at = |step: usize| total(&|errors| errors.mixed[step]);
        let best = (0..=SHARE_STEPS).min_by(|&a, &b| error_at(a).total_cmp(&error_at(b))).unwrap_or(0);
        let busy_ms = total(&|errors| errors.busy_samples) * self.period_ms as f64;
        let runs = (self.appliances[index].runs as f64).max(busy_ms / LONGEST_RUN_MS);
        let tried_share = best as f64 / SHARE_STEPS as f64;
        let network_share = (runs * tried_share + PRIOR_RUNS * prior.network_share) / (runs + PRIOR_RUNS);
        let (truth, of_mean) = (total(&|errors| errors.of_zero), total(&|errors| errors.of_mean));
        // Where the refined model is all but exact, the networks could only blur it.
        let is_exact = error_at(0) <= EXACT_SHARE * truth;
        let network_share = if is_exact || !has_networks { 0.0 } else { network_share };
        let error = error_at(share_step(network_share));
        let mean_share = if has_networks && !is_exact {
            (error / truth.max(f64::MIN_POSITIVE) - SHARP_NMAE).clamp(0.0, 1.0)
        } else {
            0.0
        };
        let mut mix = Mix { network_share, mean_share, gain: 1.0, ..prior };

        let count = self.appliances.len();
        let days = || {
            let of_fold = ledgers.iter().enumerate().flat_map(move |(fold, ledger)| {
                let sums = ledger.sums.iter().skip(index).step_by(count);
                ledger.days.iter().zip(sums).map(move |(day, sums)| ((fold, day.block), day.lateness, sums))
            });
            of_fold.filter(|(.., sums)| sums.samples > 0.0)
        };
        let usual_watts = self.usual_watts[index].max(0.0);
        let (mut weights, mut samples, mut weighted) = (0.0, 0.0, [0.0; 2]);
        for (_, lateness, sums) in days() {
            let weight = libm::pow(RECENCY, lateness);
            (weights, samples) = (weights + weight * sums.samples, samples + sums.samples);
            weighted = [weighted[0] + weight * sums.truth, weighted[1] + weight * sums.billed(&mix)];
        }
        let prior_watts = usual_watts * PRIOR_GAIN_DAYS / self.days(1.0) * weights / samples;
        let gain = (weighted[0] + prior_watts) / (weighted[1] + prior_watts);
        mix.gain = if gain.is_nan() || is_exact { 1.0 } else { gain.clamp(GAINS.0, GAINS.1) };

        let mut misses = Misses { usual_watts, day_spread: 0.0, block_spread: 0.0 };
        // The square of a miss over its scale, counted for the days that it covers.
        let square = |sums: &Sums| {
            let mean_watts = sums.billed(&mix) / sums.samples;
            let miss = (sums.truth / sums.samples - mean_watts) / misses.scale_watts(mean_watts);
            if miss.is_finite() { miss * miss * self.days(sums.samples) } else { 0.0 }
        };
        let (mut day_squares, mut block_squares, mut day_errors) = (0.0, 0.0, 0.0);
        let mut block = (None, Sums::default());
        for (number, _, sums) in days() {
            if block.0.replace(number) != Some(number) {
                block_squares += square(&std::mem::take(&mut block.1));
            }
            block.1.add(sums);
            (day_squares, day_errors) =
                (day_squares + square(sums), day_errors + (sums.truth - sums.billed(&mix)).abs());
        }
        block_squares += square(&block.1);
        let (days, prior_spread) = (self.days(samples), PRIOR_SPREAD.min(error / truth));
        misses.day_spread =
            ((day_squares + PRIOR_SPREAD_DAYS * prior_spread * prior_spread) / (days + PRIOR_SPREAD_DAYS)).sqrt();
        misses.block_spread = (block_squares / days).sqrt();
        // An appliance whose sub-meter was read on only a few of the days has had no real trial.
        if days < FEWEST_TRIAL_DAYS / 2.0 || !misses.is_sound() {
            misses = Misses::untried(usual_watts);
        }

        let visibility = match (error - EXACT_SHARE * truth) / truth.min(of_mean) {
            share if share <= CLEAR_SHARE || share.is_nan() => Visibility::Clear,
            share if share <= ROUGH_SHARE => Visibility::Rough,
            _ => Visibility::Unseen,
        };
        let ratio = |error: f64| if truth > 0.0 { error / truth } else { f64::NAN };
        Ok(Outcome { mix, misses, score: TrialScore { nmae: ratio(error), day_error: ratio(day_errors), visibility } })
    }
}

impl Ledger {
    /// The absolute error and the true energy of all appliances together.
    pub fn error(&self, mixes: impl Iterator<Item = Mix>) -> [f64; 2] {
        self.errors.iter().zip(mixes).fold([0.0; 2], |[error, truth], (own, mix)| {
            [error + own.mixed[share_step(mix.network_share)], truth + own.of_zero]
        })
    }
}

impl Sums {
    fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.truth += other.truth;
        self.refined += other.refined;
        self.correction += other.correction;
        self.mean += other.mean;
    }

    fn billed(&self, mix: &Mix) -> f64 {
        mix.billed_watts(self.refined + mix.network_share * self.correction, self.mean)
    }
}

fn share_step(network_share: f64) -> usize {
    (network_share * SHARE_STEPS as f64).round() as usize
}
