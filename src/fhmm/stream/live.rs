//! The half of a stream that answers at once, from the readings so far.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::resample::{Resampler, Run};
use crate::base::{Result, fail};
use crate::fhmm::edge::{EdgeModel, Filter, StoredFilter};
use crate::fhmm::engine::{Engine, read_levels};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::level::{LevelFilter, LevelModel, StoredLevelFilter};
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
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLive {
    filter: StoredLiveFilter,
    present: bool,
}

impl Live {
    pub fn new(engine: &Engine) -> Self {
        let filter = match engine {
            Engine::Edges(model, _) => LiveFilter::Edges(model.clone(), Box::new(Filter::new(&model.tables))),
            Engine::Levels(model) => LiveFilter::Levels(model.clone(), Box::new(LevelFilter::new(model))),
        };
        Self { filter, present: false }
    }

    pub fn take(&mut self, Run { count, power, .. }: Run) {
        self.present = !power.is_nan();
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
        match &mut self.filter {
            LiveFilter::Edges(model, filter) => {
                model.read(filter.marginals(&model.tables, power), appliances, estimates)
            }
            LiveFilter::Levels(model, filter) => {
                read_levels(model, appliances, filter.states(model, power)?, estimates)
            }
        }
        Some(open - i64::from(power.is_nan()))
    }

    pub fn to_stored(&self) -> StoredLive {
        let filter = match &self.filter {
            LiveFilter::Edges(_, filter) => StoredLiveFilter::Edges(filter.to_stored()),
            LiveFilter::Levels(model, filter) => StoredLiveFilter::Levels(filter.to_stored(model)),
        };
        StoredLive { filter, present: self.present }
    }

    pub fn from_stored(engine: &Engine, stored: &StoredLive) -> Result<Self> {
        let filter = match (engine, &stored.filter) {
            (Engine::Edges(model, _), StoredLiveFilter::Edges(filter)) => {
                LiveFilter::Edges(model.clone(), Box::new(Filter::from_stored(&model.tables, filter)?))
            }
            (Engine::Levels(model), StoredLiveFilter::Levels(filter)) => {
                LiveFilter::Levels(model.clone(), Box::new(LevelFilter::from_stored(model, filter)?))
            }
            _ => fail!(Corrupt, "the stream's live state is of another method than its model"),
        };
        Ok(Self { filter, present: stored.present })
    }
}
