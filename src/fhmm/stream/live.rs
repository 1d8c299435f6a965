//! The half of a stream that answers at once, from the readings so far.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::resample::{Resampler, Run};
use crate::base::{Result, fail};
use crate::fhmm::edge::{EdgeModel, Filter, StoredFilter};
use crate::fhmm::engine::{Engine, read_levels};
use crate::fhmm::estimate::{Estimate, fit_under_mains};
use crate::fhmm::level::{LevelFilter, LevelModel, StoredLastDay, StoredLevelFilter};
use crate::fhmm::survey::Appliance;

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
    pub fn new(engine: &Engine) -> Result<Self> {
        let filter = match engine {
            Engine::Edges(model, _) => LiveFilter::Edges(model.clone(), Box::new(Filter::new(&model.tables))),
            Engine::Levels(model) => LiveFilter::Levels(model.clone(), Box::new(LevelFilter::new(model)?)),
        };
        Ok(Self { filter, present: false, last_watts: f64::NAN })
    }

    pub fn take(&mut self, Run { count, power, .. }: Run) {
        (self.present, self.last_watts) = (!power.is_nan(), power);
        match &mut self.filter {
            LiveFilter::Edges(model, filter) if !self.present => filter.skip(&model.tables, count as u64),
            LiveFilter::Edges(model, filter) => (0..count).for_each(|_| filter.push(&model.tables, power)),
            LiveFilter::Levels(model, filter) if !self.present => filter.push(model, power),
            LiveFilter::Levels(model, filter) => (0..count).for_each(|_| filter.push(model, power)),
        }
    }

    /// Estimates the open cell if its readings so far give it a value, or else the last finished one. Returns that
    /// cell's number.
    pub fn estimate(
        &mut self,
        mut grid: Resampler,
        appliances: &[Appliance],
        estimates: &mut [Estimate],
    ) -> Option<i64> {
        let (open, mut power) = (grid.open_cell(), f64::NAN);
        grid.finish(|run| power = if run.first == open { run.power } else { power });
        if power.is_nan() && !self.present {
            return None;
        }
        let mains_watts = if power.is_nan() { self.last_watts } else { power };
        match &mut self.filter {
            LiveFilter::Edges(model, filter) => {
                model.read(filter.marginals(&model.tables, power), appliances, estimates);
                fit_under_mains(estimates, mains_watts);
            }
            LiveFilter::Levels(model, filter) => {
                read_levels(model, appliances, filter.states(model, power)?, mains_watts, estimates)
            }
        }
        Some(open - i64::from(power.is_nan()))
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

    pub fn from_stored(engine: &Engine, stored: &StoredLive, record: &LiveRecord) -> Result<Self> {
        let filter = match (engine, &stored.filter) {
            (Engine::Edges(model, _), StoredLiveFilter::Edges(filter)) => {
                LiveFilter::Edges(model.clone(), Box::new(Filter::from_stored(&model.tables, filter)?))
            }
            (Engine::Levels(model), StoredLiveFilter::Levels(filter)) => {
                LiveFilter::Levels(model.clone(), Box::new(LevelFilter::from_stored(model, filter, &record.day)?))
            }
            _ => fail!(Corrupt, "the stream's live state is of another method than its model"),
        };
        Ok(Self { filter, present: stored.present, last_watts: record.last_watts.unwrap_or(f64::NAN) })
    }
}
