//! The half of a stream that waits for later readings, and then gives what a batch would.
//!
//! Readings are held back for a short while, so that one which comes late can still take its place.

use serde::{Deserialize, Serialize};

use super::lagged::{LaggedDecoder, StoredLaggedDecoder};
use super::queue::{Queue, StoredQueue};
use crate::base::envelope::at_most;
use crate::base::resample::{self, Grid, Resampler, Run};
use crate::base::{Result, ensure};
use crate::fhmm::edge::MOST_PENDING;
use crate::fhmm::likelihood::Likelihood;
use crate::fhmm::model::Model;

/// A reading may come after this many later ones.
pub const LATE_READINGS: usize = 64;

/// A time in Unix milliseconds, and a value.
type Reading = (i64, f64);

pub(super) struct Settling {
    /// The latest readings, in time order.
    held: Vec<Reading>,
    /// Made when the first reading is let go.
    grid: Option<Resampler>,
    /// The last reading that was let go.
    last: Option<Reading>,
    lagged: LaggedDecoder,
    pub likelihood: Likelihood,
    pub queue: Queue,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSettling {
    #[serde(deserialize_with = "at_most::<_, _, LATE_READINGS>")]
    held: Vec<Reading>,
    grid: Option<Resampler>,
    last: Option<Reading>,
    lagged: StoredLaggedDecoder,
    likelihood: Likelihood,
    queue: StoredQueue,
}

/// The grid that a batch would have if it began with a reading at `time_ms`.
pub(super) fn grid_from(time_ms: i64, period_ms: i64, readings: &resample::Options) -> Result<Resampler> {
    Resampler::new(Grid::covering(&[time_ms], period_ms, readings)?.start_ms, period_ms, readings)
}

impl Settling {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            held: Vec::with_capacity(LATE_READINGS + 1),
            grid: None,
            last: None,
            lagged: LaggedDecoder::new(model, None, 0)?,
            likelihood: Likelihood::default(),
            queue: Self::queue(model, StoredQueue::default())?,
        })
    }

    /// Room for all that a gap or a flush settles at once, so that a caller who keeps up never makes it grow.
    fn queue(model: &Model, rows: StoredQueue) -> Result<Queue> {
        Queue::new(model.columns.len(), rows, MOST_PENDING + 2 * LATE_READINGS)
    }

    /// Every sample that starts before this time is settled.
    pub fn until_ms(&self) -> Option<i64> {
        self.grid.map(|grid| grid.origin_ms() + (grid.open_cell() - self.lagged.pending() as i64) * grid.period_ms())
    }

    /// Takes a reading whose time and value are possible. A refused one changes nothing.
    pub fn push(&mut self, model: &Model, readings: &resample::Options, reading: Reading) -> Result<()> {
        let (time_ms, value) = reading;
        let place = self.held.partition_point(|held| held.0 < time_ms);
        if let Some(&(_, before)) = self.held.get(place).into_iter().chain(&self.last).find(|held| held.0 == time_ms) {
            let same = value == before || value.is_nan() && before.is_nan();
            ensure!(same, BadData, "two readings at {time_ms} ms disagree: {before} and {value}");
            return Ok(());
        }
        let closed_ms = self.until_ms().max(self.last.map(|last| last.0)).unwrap_or(i64::MIN);
        ensure!(
            time_ms >= closed_ms,
            OutOfOrder,
            "the reading at {time_ms} ms is too late: all is in until {closed_ms} ms"
        );
        self.held.insert(place, reading);
        if self.held.len() > LATE_READINGS {
            self.let_go(model, readings, false).inspect_err(|_| _ = self.held.remove(place))?;
        }
        Ok(())
    }

    pub fn flush(&mut self, model: &Model, readings: &resample::Options) -> Result<()> {
        // One at a time, so that if the queue fills, the caller can empty it and go on.
        while !self.held.is_empty() {
            self.let_go(model, readings, false)?;
        }
        self.let_go(model, readings, true)
    }

    /// Resamples and decodes the oldest reading, if there is one. With `finish`, it then settles everything.
    fn let_go(&mut self, model: &Model, readings: &resample::Options, finish: bool) -> Result<()> {
        let start = match (self.grid, self.held.first()) {
            (Some(grid), _) => grid,
            (None, Some(&(time_ms, _))) => grid_from(time_ms, model.period_ms, readings)?,
            (None, None) => return Ok(()),
        };
        let count = self.held.len().min(1);
        let going = &self.held[..count];
        let resample = |emit: &mut dyn FnMut(Run)| {
            let mut grid = start;
            going.iter().try_for_each(|&(time_ms, value)| grid.push(time_ms, value, &mut *emit))?;
            if finish {
                grid.finish(emit);
            }
            Result::<_>::Ok(grid)
        };
        // A dry run first, so that whatever can be refused is refused before anything changes.
        let mut rows = self.lagged.pending() as i64;
        resample(&mut |run| rows += if run.power.is_nan() { 0 } else { run.count })?;
        self.queue.reserve(usize::try_from(rows).unwrap_or(usize::MAX))?;

        let mut decide = |next: i64, run: Option<Run>| {
            self.lagged.take(next, run, &model.appliances, &mut self.likelihood, |cell, estimates| {
                self.queue.push(start.origin_ms() + cell * model.period_ms, model.in_columns(estimates));
            })
        };
        let mut outcome = Ok(());
        let grid = resample(&mut |run| outcome = outcome.clone().and_then(|()| decide(run.first, Some(run))))?;
        if finish {
            outcome = outcome.and_then(|()| decide(grid.open_cell(), None));
        }
        self.grid = Some(grid);
        self.last = self.held.drain(..count).next_back().or(self.last);
        outcome
    }

    pub fn to_stored(&self) -> StoredSettling {
        let (lagged, queue) = (self.lagged.to_stored(), self.queue.to_stored());
        StoredSettling {
            held: self.held.clone(),
            grid: self.grid,
            last: self.last,
            lagged,
            likelihood: self.likelihood,
            queue,
        }
    }

    /// The caller has checked `stored`'s grid.
    pub fn from_stored(model: &Model, stored: StoredSettling) -> Result<Self> {
        let StoredSettling { mut held, grid, last, lagged, likelihood, queue } = stored;
        let in_order = last.iter().chain(&held).is_sorted_by(|earlier, later| earlier.0 < later.0);
        ensure!(held.len() <= LATE_READINGS && in_order, Corrupt, "the stream's latest readings are damaged");
        held.reserve_exact(LATE_READINGS + 1 - held.len());
        let lagged = LaggedDecoder::new(model, Some(&lagged), grid.map_or(0, |grid| grid.open_cell()))?;
        Ok(Self { held, grid, last, lagged, likelihood, queue: Self::queue(model, queue)? })
    }
}

impl StoredSettling {
    pub fn grid(&self) -> Option<Resampler> {
        self.grid
    }
}
