//! The half of a stream that answers at once, from the readings so far.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::resample::{Resampler, Run};
use crate::base::{Result, fail};
use crate::fhmm::edge::{EdgeModel, Filter, StoredFilter};
use crate::fhmm::engine::{Engine, level_estimates};
use crate::fhmm::estimate::{Estimate, fit_under_mains};
use crate::fhmm::level::{LevelFilter, LevelModel, StoredLastDay, StoredLevelFilter};
use crate::fhmm::long_runs::LongRuns;
use crate::fhmm::model::Model;

enum LiveFilter {
    Edges(EdgeModel, Box<Filter>),
    Levels(Arc<LevelModel>, Box<LevelFilter>),
}

#[derive(Serialize, Deserialize)]
enum StoredLiveFilter {
    Edges(StoredFilter),
    Levels(StoredLevelFilter),
}

pub(super) struct Live {
    filter: LiveFilter,
    /// Whether the last finished cell had a value.
    present: bool,
    /// That value. It is NaN also in a stream that release 1.0 saved, until the next cell.
    last_watts: f64,
    pub long_runs: Option<LongRuns>,
    /// Those of all appliances.
    estimates: Vec<Estimate>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLive {
    filter: StoredLiveFilter,
    present: bool,
}

/// The state that is saved apart from [`StoredLive`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LiveRecord {
    last_watts: Option<f64>,
    day: StoredLastDay,
}

impl Live {
    pub fn new(owner: &Model) -> Result<Self> {
        let filter = match &owner.engine {
            Engine::Edges(model, _) => LiveFilter::Edges(model.clone(), Box::new(Filter::new(&model.tables))),
            Engine::Levels(model) => LiveFilter::Levels(model.clone(), Box::new(LevelFilter::new(model)?)),
        };
        let estimates = vec![Estimate::MISSING; owner.appliances.len()];
        Ok(Self { filter, present: false, last_watts: f64::NAN, long_runs: owner.engine.long_runs()?, estimates })
    }

    pub fn take(&mut self, owner: &Model, Run { count, power, .. }: Run) {
        (self.present, self.last_watts) = (!power.is_nan(), power);
        match &mut self.filter {
            LiveFilter::Edges(model, filter) if !self.present => filter.skip(&model.tables, count as u64),
            LiveFilter::Edges(model, filter) => {
                for _ in 0..count {
                    filter.push(&model.tables, power);
                    if let Some(long_runs) = &mut self.long_runs {
                        model.read(filter.last_marginals(), &owner.appliances, &mut self.estimates);
                        long_runs.add(filter.next() - 1, power, &owner.appliances, &self.estimates);
                    }
                }
            }
            LiveFilter::Levels(model, filter) if !self.present => filter.push(model, power),
            LiveFilter::Levels(model, filter) => (0..count).for_each(|_| filter.push(model, power)),
        }
    }

    /// Estimates the open cell if its readings so far give it a value, or else the last finished one. Returns that
    /// cell's number, and the estimates of all appliances.
    pub fn estimate(&mut self, owner: &Model, mut grid: Resampler) -> Option<(i64, &[Estimate])> {
        let (appliances, estimates) = (&owner.appliances, &mut self.estimates);
        let (open, mut power) = (grid.open_cell(), f64::NAN);
        grid.finish(|run| power = if run.first == open { run.power } else { power });
        if power.is_nan() && !self.present {
            return None;
        }
        let mains_watts = if power.is_nan() { self.last_watts } else { power };
        match &mut self.filter {
            LiveFilter::Edges(model, filter) => {
                model.read(filter.marginals(&model.tables, power), appliances, estimates);
                self.long_runs.iter().for_each(|long_runs| long_runs.carry(mains_watts, estimates, |_, _| {}));
            }
            LiveFilter::Levels(model, filter) => {
                let found = level_estimates(model, appliances, filter.states(model, power)?);
                estimates.iter_mut().zip(found).for_each(|(estimate, found)| *estimate = found);
            }
        }
        if !owner.exports() {
            fit_under_mains(estimates, mains_watts);
        }
        Some((open - i64::from(power.is_nan()), estimates))
    }

    pub fn to_stored(&self) -> Result<StoredLive> {
        let filter = match &self.filter {
            LiveFilter::Edges(_, filter) => StoredLiveFilter::Edges(filter.to_stored()),
            LiveFilter::Levels(model, filter) => StoredLiveFilter::Levels(filter.to_stored(model)?),
        };
        Ok(StoredLive { filter, present: self.present })
    }

    pub fn record(&self) -> Result<LiveRecord> {
        let day = match &self.filter {
            LiveFilter::Edges(..) => StoredLastDay::default(),
            LiveFilter::Levels(_, filter) => filter.last_day()?,
        };
        Ok(LiveRecord { last_watts: Some(self.last_watts).filter(|watts| !watts.is_nan()), day })
    }

    pub fn from_stored(
        owner: &Model,
        stored: &StoredLive,
        record: &LiveRecord,
        long_runs: Option<LongRuns>,
    ) -> Result<Self> {
        let filter = match (&owner.engine, &stored.filter) {
            (Engine::Edges(model, _), StoredLiveFilter::Edges(filter)) => {
                LiveFilter::Edges(model.clone(), Box::new(Filter::from_stored(&model.tables, filter)?))
            }
            (Engine::Levels(model), StoredLiveFilter::Levels(filter)) => {
                LiveFilter::Levels(model.clone(), Box::new(LevelFilter::from_stored(model, filter, &record.day)?))
            }
            _ => fail!(Corrupt, "the stream's live state is of another method than its model"),
        };
        Ok(Self {
            filter,
            present: stored.present,
            last_watts: record.last_watts.unwrap_or(f64::NAN),
            long_runs: owner.engine.long_runs_from(long_runs)?,
            estimates: vec![Estimate::MISSING; owner.appliances.len()],
        })
    }
}
