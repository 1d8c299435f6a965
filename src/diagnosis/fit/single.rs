//! The recipe for small devices: one boosted model.

use super::super::options::Single;
use super::first_stage::{FittedStages, stages_of};
use super::stack::{MOST_ROUNDS, first_stopping};
use super::training_set::TrainingSet;
use crate::base::{Control, Result, memory};
use crate::learn::boost::{self, Fitted, Size};

pub(super) fn fit(training: &TrainingSet, single: Single, control: &Control) -> Result<FittedStages> {
    let usual = boost::Options::default();
    let options = boost::Options {
        rounds: single.rounds.unwrap_or(MOST_ROUNDS),
        rate: single.rate.unwrap_or(usual.rate),
        size: single.max_depth.map_or(usual.size, Size::Depth),
        least_leaf_rows: training.leaf_rows(usual.least_leaf_rows),
        seed: training.rng(1, 0).bits(),
        ..usual
    };
    let task = training.first_task();
    let mut own = Vec::new();
    let (Fitted { ensemble, importance }, held_out) = if single.rounds.is_some() {
        own = memory::filled(0.0, training.labels.len() * training.outputs())?;
        (boost::fit_scored(&task, &options, &mut own, control)?, Vec::new())
    } else {
        let found = boost::fit_validated(&task, &options, &first_stopping(&training.first_folds()?), control)?;
        (found.fitted, vec![found.out_of_fold])
    };
    let stages = stages_of(training, vec![ensemble], vec![1.0], None)?;
    Ok(FittedStages { stages, importance, held_out, own, judged: memory::collect(training.used.iter().copied())? })
}
