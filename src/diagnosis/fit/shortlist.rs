//! Narrows a wide table to the features that a quick model finds any use for.
//!
//! Growing a tree takes time in proportion to the features, and useless features also make it take more trees to find
//! the useful ones. Each fold has its own list, which is chosen without that fold's rows. Otherwise the held-out scores
//! would be too good.

use super::training_set::{MOST_FEATURES, TrainingSet, fold_count, weights_without};
use crate::base::{Control, Result, memory, sort_few};
use crate::learn::boost::{self, Size, Task};

/// Enough splits to reach every feature of a list twice, even with two classes. Each tree sees a share of the
/// features, so that one is not hidden by its near copies.
const ROUNDS: usize = 60;
const LEAVES: usize = 12;
const FEATURE_SHARE: f64 = 0.3;

/// The features for the model without each fold, and last for that of all rows. `None` if the table is not wide.
pub(super) fn find(training: &TrainingSet, control: &Control) -> Result<Option<Vec<Vec<u16>>>> {
    if training.data.features() <= MOST_FEATURES {
        return Ok(None);
    }
    let folds = &training.first_folds()?;
    let lists = control.map(0..fold_count(folds) + 1, |fold, control| {
        let options = boost::Options {
            rounds: ROUNDS,
            size: Size::Leaves(LEAVES),
            least_leaf_rows: training.leaf_rows(10),
            feature_share: FEATURE_SHARE,
            seed: training.rng(4, 0).bits(),
            ..boost::Options::default()
        };
        let weights = weights_without(fold, folds, &training.weights)?;
        let task =
            Task { weights: Some(weights.as_deref().unwrap_or(&training.weights)), ..training.task(&training.data) };
        let gains = boost::fit(&task, &options, control)?.importance;
        let mut list = memory::collect(0..gains.len() as u16)?;
        sort_few(&mut list, |&one, &other| gains[usize::from(other)].total_cmp(&gains[usize::from(one)]))?;
        list.truncate(gains.iter().filter(|&&gain| gain > 0.0).count().clamp(1, MOST_FEATURES));
        sort_few(&mut list, u16::cmp)?;
        Ok(list)
    })?;
    Ok(Some(lists))
}

/// The same lists for rows that have `leading` more features before their own.
pub(super) fn after(leading: usize, lists: &[Vec<u16>]) -> Result<Vec<Vec<u16>>> {
    let leading = leading as u16;
    memory::try_collect(
        lists.iter().map(|list| memory::collect((0..leading).chain(list.iter().map(|own| leading + own)))),
    )
}
