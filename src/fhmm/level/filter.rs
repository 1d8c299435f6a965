//! Viterbi's forward scores alone, which give the likeliest state as soon as a sample comes.

use serde::{Deserialize, Serialize};

use super::model::LevelModel;
use super::trellis::{Lanes, Trellis};
use crate::base::Result;

/// Follows one series. Every call takes the model that made the filter, and none allocates.
pub(crate) struct LevelFilter {
    /// Whether the last sample was present, so that `scores` means something.
    started: bool,
    scores: Vec<Lanes>,
    trial: Vec<Lanes>,
}

/// The saved form of a [`LevelFilter`]: the scores, if it has started.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredLevelFilter(Option<Vec<f64>>);

impl LevelFilter {
    pub(crate) fn new(model: &LevelModel) -> Self {
        Self { started: false, scores: model.trellis.empty_row(), trial: model.trellis.empty_row() }
    }

    /// Takes the next sample, NaN if it is missing.
    pub(crate) fn push(&mut self, model: &LevelModel, watts: f64) {
        step(&model.trellis, &mut self.scores, self.started, watts);
        self.started = !watts.is_nan();
    }

    /// The likeliest state of each appliance if the next sample were `watts`, or, given NaN, at the last sample.
    pub(crate) fn states<'m>(&mut self, model: &'m LevelModel, watts: f64) -> Option<&'m [u8]> {
        self.trial.copy_from_slice(&self.scores);
        step(&model.trellis, &mut self.trial, self.started, watts);
        (self.started || !watts.is_nan()).then(|| model.states(Trellis::best(&self.trial)))
    }

    pub(crate) fn to_stored(&self, model: &LevelModel) -> StoredLevelFilter {
        StoredLevelFilter(self.started.then(|| model.trellis.unpack(&self.scores)))
    }

    pub(crate) fn from_stored(model: &LevelModel, StoredLevelFilter(scores): &StoredLevelFilter) -> Result<Self> {
        let mut filter = Self { started: scores.is_some(), ..Self::new(model) };
        scores.iter().try_for_each(|scores| model.restore_scores(scores, &mut filter.scores))?;
        Ok(filter)
    }
}

fn step(trellis: &Trellis, scores: &mut [Lanes], started: bool, watts: f64) {
    match started {
        _ if watts.is_nan() => {}
        true => trellis.advance(scores, &[watts]),
        false => trellis.start(scores, watts),
    }
}
