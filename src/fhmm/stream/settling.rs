//! The half of a stream that waits for later readings, and then gives what a batch would.
//!
//! Readings are held back for a short while, so that one which comes late can still take its place.

use serde::{Deserialize, Serialize};

use super::intake::{BREAK, Intake, Reading};
use super::lagged::{LaggedDecoder, StoredLaggedDecoder};
use super::queue::{Queue, StoredQueue};
use crate::base::envelope::at_most;
use crate::base::resample::{Resampler, Run, Screening, is_repeat};
use crate::base::{Result, ensure};
use crate::fhmm::edge::MOST_PENDING;
use crate::fhmm::level::StoredLastDay;
use crate::fhmm::likelihood::Likelihood;
use crate::fhmm::model::Model;

/// A reading may come after this many later ones.
pub const LATE_READINGS: usize = 64;

pub(super) struct Settling {
    /// The latest readings, in time order.
    held: Vec<Reading>,
    /// Made when the first reading is let go.
    grid: Option<Resampler>,
    /// The last reading that was let go.
    last: Option<Reading>,
    lagged: LaggedDecoder,
    /// The cells that `lagged` took before this grid began.
    earlier_cells: i64,
    pub likelihood: Likelihood,
    pub queue: Queue,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSettling {
    #[serde(deserialize_with = "at_most::<_, _, LATE_READINGS>")]
    held: Vec<Reading>,
    pub grid: Option<Resampler>,
    last: Option<Reading>,
    lagged: StoredLaggedDecoder,
    likelihood: Likelihood,
    queue: StoredQueue,
}

/// The state that is saved apart from [`StoredSettling`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SettlingRecord {
    pub screening: Screening,
    earlier_cells: i64,
    day: StoredLastDay,
}

impl Settling {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            held: Vec::with_capacity(LATE_READINGS + 1),
            grid: None,
            last: None,
            lagged: LaggedDecoder::new(model, None, &StoredLastDay::default(), 0)?,
            earlier_cells: 0,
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

    /// Whether a reading is no identical repeat. One that is too late, or that disagrees with another, is refused.
    pub fn is_new(&self, (time_ms, value): Reading) -> Result<bool> {
        let place = self.held.partition_point(|held| held.0 < time_ms);
        if let Some(&same_time) = self.held.get(place).into_iter().chain(&self.last).find(|held| held.0 == time_ms) {
            return is_repeat(time_ms, value, same_time).map(|is_repeat| !is_repeat);
        }
        let closed_ms = self.until_ms().max(self.last.map(|last| last.0)).unwrap_or(i64::MIN);
        ensure!(
            time_ms >= closed_ms,
            OutOfOrder,
            "the reading at {time_ms} ms is too late: all is in until {closed_ms} ms"
        );
        Ok(true)
    }

    /// Takes a reading whose time and value are possible. A refused one changes nothing.
    pub fn push(&mut self, model: &Model, intake: &Intake, reading: Reading) -> Result<()> {
        if !self.is_new(reading)? {
            return Ok(());
        }
        let place = self.held.partition_point(|held| held.0 < reading.0);
        self.held.insert(place, reading);
        if self.held.len() > LATE_READINGS {
            self.let_go(model, intake, false).inspect_err(|_| _ = self.held.remove(place))?;
        }
        Ok(())
    }

    /// The impossible readings on this grid, with those that are still held as far as they can be judged.
    pub fn impossible_count(&self, intake: &Intake) -> usize {
        let Ok(Some(mut grid)) = self.grid_to_go_on(intake) else { return 0 };
        self.held.iter().for_each(|&(time_ms, value)| _ = grid.push(time_ms, value, drop));
        grid.impossible().count
    }

    pub fn flush(&mut self, model: &Model, intake: &Intake) -> Result<()> {
        // One at a time, so that if the queue fills, the caller can empty it and go on.
        while !self.held.is_empty() {
            self.let_go(model, intake, false)?;
        }
        self.let_go(model, intake, true)
    }

    /// Ends the grid after a flush, so that the next reading starts another. The decoder takes that for a gap.
    pub fn end_grid(&mut self, model: &Model) -> Result<()> {
        let next = self.earlier_cells + self.grid.map_or(0, |grid| grid.open_cell());
        self.lagged.take(next, Some(BREAK), &model.appliances, &mut self.likelihood, |_, _| {})?;
        (self.earlier_cells, self.grid, self.last) = (next + BREAK.count, None, None);
        Ok(())
    }

    fn grid_to_go_on(&self, intake: &Intake) -> Result<Option<Resampler>> {
        self.grid.map(Ok).or_else(|| self.held.first().map(|first| intake.grid_from(first.0))).transpose()
    }

    /// Resamples and decodes the oldest reading, if there is one. With `finish`, it then settles everything.
    fn let_go(&mut self, model: &Model, intake: &Intake, finish: bool) -> Result<()> {
        let Some(start) = self.grid_to_go_on(intake)? else { return Ok(()) };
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
            let earlier = self.earlier_cells;
            self.lagged.take(earlier + next, run, &model.appliances, &mut self.likelihood, |cell, estimates| {
                self.queue.push(start.origin_ms() + (cell - earlier) * model.period_ms, model.in_columns(estimates));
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

    pub fn to_stored(&self) -> Result<StoredSettling> {
        let (lagged, queue) = (self.lagged.to_stored()?, self.queue.to_stored()?);
        Ok(StoredSettling {
            held: self.held.clone(),
            grid: self.grid,
            last: self.last,
            lagged,
            likelihood: self.likelihood,
            queue,
        })
    }

    pub fn record(&self) -> Result<SettlingRecord> {
        let screening = self.grid.map(|grid| grid.screening()).unwrap_or_default();
        Ok(SettlingRecord { screening, earlier_cells: self.earlier_cells, day: self.lagged.last_day()? })
    }

    /// The caller has checked `stored`'s grid.
    pub fn from_stored(model: &Model, stored: StoredSettling, record: &SettlingRecord) -> Result<Self> {
        let StoredSettling { mut held, grid, last, lagged, likelihood, queue } = stored;
        let in_order = last.iter().chain(&held).is_sorted_by(|earlier, later| earlier.0 < later.0);
        ensure!(held.len() <= LATE_READINGS && in_order, Corrupt, "the stream's latest readings are damaged");
        held.reserve_exact(LATE_READINGS + 1 - held.len());
        let earlier_cells = record.earlier_cells;
        ensure!((0..1 << 61).contains(&earlier_cells), Corrupt, "the stream's count of samples is damaged");
        let next = earlier_cells + grid.map_or(0, |grid| grid.open_cell());
        let lagged = LaggedDecoder::new(model, Some(&lagged), &record.day, next)?;
        Ok(Self { held, grid, last, lagged, earlier_cells, likelihood, queue: Self::queue(model, queue)? })
    }
}
