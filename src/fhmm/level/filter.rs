//! Viterbi's forward scores alone, which give the likeliest state as soon as a sample comes.

use serde::{Deserialize, Serialize};

use super::base_load::BaseLoad;
use super::daily_low::{LastDay, StoredLastDay};
use super::model::LevelModel;
use super::trellis::{Lanes, Trellis};
use crate::base::envelope::AtMost;
use crate::base::{Result, limits};

/// Follows one series. Every call takes the model that made the filter, and none allocates.
pub(crate) struct LevelFilter {
    /// Whether the last sample was present, so that `scores` means something.
    started: bool,
    scores: Vec<Lanes>,
    trial: Vec<Lanes>,
    base: BaseLoad,
    day: LastDay,
}

/// The saved form of a [`LevelFilter`].
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredLevelFilter {
    /// Present if it has started.
    scores: Option<AtMost<f64, { limits::JOINT_STATES.most }>>,
    base: BaseLoad,
}

impl LevelFilter {
    pub(crate) fn new(model: &LevelModel) -> Result<Self> {
        Ok(Self {
            started: false,
            scores: model.trellis.empty_row()?,
            trial: model.trellis.empty_row()?,
            base: BaseLoad::AS_TRAINED,
            day: model.last_day(&StoredLastDay::default())?,
        })
    }

    /// Takes the next sample, NaN if it is missing.
    pub(crate) fn push(&mut self, model: &LevelModel, watts: f64) {
        let moved = !watts.is_nan() && model.follow(&mut self.base, &mut self.day, watts);
        step(&model.trellis, &mut self.scores, self.started && !moved, watts - self.base.added_watts);
        self.started = !watts.is_nan();
    }

    /// The likeliest state of each appliance if the next sample were `watts`, or, given NaN, at the last sample.
    pub(crate) fn states<'m>(&mut self, model: &'m LevelModel, watts: f64) -> Option<&'m [u8]> {
        self.trial.copy_from_slice(&self.scores);
        step(&model.trellis, &mut self.trial, self.started, watts - self.base.added_watts);
        (self.started || !watts.is_nan()).then(|| model.states(Trellis::best(&self.trial)))
    }

    pub(crate) fn to_stored(&self, model: &LevelModel) -> Result<StoredLevelFilter> {
        let scores = self.started.then(|| model.trellis.unpack(&self.scores).map(AtMost)).transpose()?;
        Ok(StoredLevelFilter { scores, base: self.base })
    }

    /// The part of its state that is saved apart.
    pub(crate) fn last_day(&self) -> Result<StoredLastDay> {
        self.day.to_stored()
    }

    pub(crate) fn from_stored(
        model: &LevelModel,
        StoredLevelFilter { scores, base }: &StoredLevelFilter,
        day: &StoredLastDay,
    ) -> Result<Self> {
        let (base, day) = (base.checked()?, model.last_day(day)?);
        let mut filter = Self { started: scores.is_some(), base, day, ..Self::new(model)? };
        scores.iter().try_for_each(|scores| model.restore_scores(&scores.0, &mut filter.scores))?;
        Ok(filter)
    }
}

fn step(trellis: &Trellis, scores: &mut [Lanes], started: bool, watts: f64) {
    match started {
        _ if watts.is_nan() => {}
        true => trellis.advance(scores, &[watts], 0.0),
        false => trellis.start(scores, watts),
    }
}
