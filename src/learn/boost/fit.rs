//! Fitting for a fixed number of rounds, or for as many as cross-validation finds best.

use fearless_simd::Level;

use super::booster::{Booster, Fitted};
use super::loss::Loss;
use super::options::Options;
use super::task::Task;
use crate::base::{Control, Result, ensure, memory};

/// The final model sees more rows than a fold's did, and can use this many more rounds.
const REFIT_PERCENT: usize = 110;

/// Fits exactly `options.rounds` rounds.
pub fn fit(task: &Task, options: &Options, control: &Control) -> Result<Fitted> {
    fit_on(Level::new(), task, options, None, control)
}

/// As [`fit`], and writes the scores that training left each row with, one row after another.
pub(crate) fn fit_scored(task: &Task, options: &Options, scores: &mut [f64], control: &Control) -> Result<Fitted> {
    fit_on(Level::new(), task, options, Some(scores), control)
}

pub(super) fn fit_on(
    level: Level,
    task: &Task,
    options: &Options,
    scores: Option<&mut [f64]>,
    control: &Control,
) -> Result<Fitted> {
    options.check()?;
    task.check()?;
    let loss = Loss::new(task)?;
    let (weights, features) = (weights_of(task, |_| true)?, task.features_for(None)?);
    let mut booster = Booster::new(level, task, &loss, options, weights, features, 0)?;
    for round in 0..options.rounds {
        booster.round(&control.part(round as f64 / options.rounds as f64, 1.0))?;
    }
    control.step(1, 1)?;
    let fitted = booster.finish(control)?;
    scores.map_or(Ok(()), |scores| booster.into_scores(options.rounds, |_| true, scores, control))?;
    Ok(fitted)
}

/// When cross-validation stops.
#[derive(Clone, Copy, Debug)]
pub struct Stopping<'a> {
    /// Each row's fold, from 0.
    pub folds: &'a [u8],
    /// Stop after this many rounds without a new best.
    pub patience: usize,
    /// A new best must lower the mean held-out loss by more than this.
    pub tolerance: f64,
}

/// A model fitted with early stopping.
#[derive(Clone, Debug, PartialEq)]
pub struct Validated {
    /// The model of all rows.
    pub fitted: Fitted,
    /// Each row's scores, offsets included, from the model that did not see its fold.
    pub out_of_fold: Vec<f64>,
    /// The number of rounds with the least held-out loss. It is 0 if no tree helped.
    pub best_rounds: usize,
}

/// One of the models that train side by side.
struct Runner<'a> {
    booster: Booster<'a>,
    /// The weights of the rows that this one does not learn from; `None` for the model of all rows.
    held_out: Option<Vec<f32>>,
}

/// Trains a model without each fold until their summed held-out loss stops falling, or for
/// `options.rounds`, and one on all rows for a tenth longer than was best.
///
/// The models train side by side. Each time, the folds run on to the round at which patience would
/// end, and the last model to where the best so far puts it, so no round is ever wasted.
pub fn fit_validated(task: &Task, options: &Options, stopping: &Stopping, control: &Control) -> Result<Validated> {
    options.check()?;
    task.check()?;
    let Stopping { folds, patience, tolerance } = *stopping;
    let last_fold = folds.iter().copied().max().unwrap_or(0);
    ensure!(folds.len() == task.data.rows() && last_fold > 0, InvalidArgument, "rows must be in two or more folds");
    ensure!(patience > 0 && tolerance >= 0.0, InvalidArgument, "patience must be above 0, and tolerance not below");

    let loss = Loss::new(task)?;
    let folds_then_all = (0..=last_fold).map(Some).chain([None]).enumerate().collect::<Vec<_>>();
    let mut runners = control.part(0.0, 0.0).map(folds_then_all, |(stream, fold), _| {
        let weights = weights_of(task, |row| Some(folds[row]) != fold)?;
        Ok(Runner {
            booster: Booster::new(
                Level::new(),
                task,
                &loss,
                options,
                weights,
                task.features_for(fold)?,
                stream as u64,
            )?,
            held_out: fold.map(|fold| weights_of(task, |row| folds[row] == fold)).transpose()?,
        })
    })?;
    let total_weight: f64 = (0..folds.len()).map(|row| f64::from(task.weight(row))).sum();
    let least_fall = tolerance * total_weight / (loss.scale * loss.scale);

    let (mut done, mut best_rounds) = (0, 0);
    let mut best_loss: f64 = runners.iter().filter_map(Runner::held_out_loss).sum();
    loop {
        let until = options.rounds.min(patience.saturating_add(best_rounds));
        let refit_until = (best_rounds * REFIT_PERCENT + 50) / 100;
        // Most runs stop well short of the limit, so progress rises fastest at the start.
        let [from, to] = [done, until].map(|rounds| (rounds as f64 / options.rounds as f64).sqrt());
        let losses = control.part(from, to).map(&mut runners, |runner, control| {
            runner.run(if runner.held_out.is_some() { until } else { refit_until }, control)
        })?;
        if until == done {
            break;
        }
        for round in done..until {
            let loss: f64 = losses.iter().filter_map(|losses| losses.get(round - done)).sum();
            if round < options.least_rounds || loss < best_loss - least_fall {
                (best_loss, best_rounds) = (loss, round + 1);
            }
        }
        done = until;
    }

    let mut out_of_fold = memory::filled(0.0, folds.len() * loss.outputs)?;
    let fitted = runners.remove(runners.len() - 1).booster.finish(control)?;
    for (runner, fold) in runners.into_iter().zip(0..=last_fold) {
        runner.booster.into_scores(best_rounds, |row| folds[row] == fold, &mut out_of_fold, control)?;
    }
    control.step(1, 1)?;
    Ok(Validated { fitted, out_of_fold, best_rounds })
}

impl Runner<'_> {
    fn held_out_loss(&self) -> Option<f64> {
        self.held_out.as_ref().map(|weights| self.booster.loss_on(weights))
    }

    /// Trains up to round `until`, and returns the held-out loss after each new round.
    fn run(&mut self, until: usize, control: &Control) -> Result<Vec<f64>> {
        let mut losses = Vec::new();
        while self.booster.rounds() < until {
            self.booster.round(control)?;
            memory::extend(&mut losses, self.held_out_loss())?;
        }
        self.booster.rest();
        Ok(losses)
    }
}

/// The weights of the chosen rows, with 0 for the others and for the padding.
fn weights_of(task: &Task, chosen: impl Fn(usize) -> bool) -> Result<Vec<f32>> {
    let weight = |row| if row < task.data.rows() && chosen(row) { task.weight(row) } else { 0.0 };
    memory::collect((0..task.data.padded_rows()).map(weight))
}
