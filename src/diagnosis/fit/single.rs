//! The recipe for small devices: one boosted model.

use super::super::options::Single;
use super::super::stages::Stages;
use super::first::Outcome;
use super::lesson::Lesson;
use super::stack::{MOST_ROUNDS, first_folds, first_stopping};
use crate::base::{Control, Result, memory};
use crate::learn::boost::{self, Fitted, Size};

pub(super) fn fit(lesson: &Lesson, single: Single, control: &Control) -> Result<Outcome> {
    let usual = boost::Options::default();
    let options = boost::Options {
        rounds: single.rounds.unwrap_or(MOST_ROUNDS),
        rate: single.rate.unwrap_or(usual.rate),
        size: single.max_depth.map_or(usual.size, Size::Depth),
        least_leaf_rows: lesson.leaf_rows(usual.least_leaf_rows),
        seed: lesson.rng(1, 0).bits(),
        ..usual
    };
    let task = lesson.task(&lesson.data);
    let (Fitted { ensemble, importance }, held_out) = if single.rounds.is_some() {
        (boost::fit(&task, &options, control)?, Vec::new())
    } else {
        let found = boost::fit_validated(&task, &options, &first_stopping(&first_folds(lesson)?), control)?;
        (found.fitted, vec![found.out_of_fold])
    };
    let stages = Stages { binning: lesson.binning.clone(), members: vec![ensemble], weights: vec![1.0], upper: None };
    Ok(Outcome { stages, importance, held_out, judged: memory::collect(lesson.used.iter().copied())? })
}
