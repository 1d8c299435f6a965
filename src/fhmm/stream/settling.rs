//! The half of a stream that waits for later readings, and then gives what a batch would.
//!
//! Readings are held back for a short while, so that one which comes late can still take its place.

use serde::{Deserialize, Serialize};

use super::intake::{BREAK, Intake, Reading};
use super::lagged::{LaggedDecoder, Step, StoredLaggedDecoder, Undecided};
use super::queue::{Queue, StoredQueue};
use super::recent::{NO_INPUTS, RecentInputs, StreamKnown};
use super::totals::Totals;
use crate::base::envelope::at_most;
use crate::base::resample::{Resampler, Run, Screening, check_time, is_repeat};
use crate::base::{Result, ensure};
use crate::fhmm::edge::MOST_PENDING;
use crate::fhmm::finish::Finisher;
use crate::fhmm::inputs::InputRow;
use crate::fhmm::level::StoredLastDay;
use crate::fhmm::likelihood::Likelihood;
use crate::fhmm::long_runs::LongRuns;
use crate::fhmm::model::Model;
use crate::fhmm::readout::Pace;

/// A reading may come after this many later ones.
pub const LATE_READINGS: usize = 64;
/// A chosen delay is divided into this many parts. Readings are held back for one part, and samples are settled one
/// part at a time. That leaves half of the delay for looking ahead, and spreads the cost of deciding early.
const DELAY_PARTS: i64 = 4;

pub(super) struct Settling {
    /// The latest readings, in time order.
    held: Vec<Reading>,
    /// Those of each held reading, if the model has inputs.
    held_inputs: Vec<InputRow>,
    recent: RecentInputs,
    /// Made when the first reading is let go.
    grid: Option<Resampler>,
    /// The last reading that was let go.
    last: Option<Reading>,
    lagged: LaggedDecoder,
    finisher: Finisher,
    /// The cells that `lagged` took before this grid began.
    earlier_cells: i64,
    pub delay_ms: Option<i64>,
    pub likelihood: Likelihood,
    pub queue: Queue,
    pub totals: Totals,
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

/// What a stream that release 1.0 saved lacks of inputs, networks, delay and totals.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct BillingRecord {
    delay_ms: Option<i64>,
    #[serde(deserialize_with = "at_most::<_, _, LATE_READINGS>")]
    held_inputs: Vec<InputRow>,
    recent: RecentInputs,
    undecided: Undecided,
    long_runs: Option<LongRuns>,
    totals: Option<Totals>,
}

impl Settling {
    pub fn new(model: &Model, delay_ms: Option<i64>) -> Result<Self> {
        Self::around(model, None, &SettlingRecord::default(), BillingRecord { delay_ms, ..BillingRecord::default() })
    }

    /// Every sample that starts before this time is settled.
    pub fn until_ms(&self) -> Option<i64> {
        self.grid.map(|grid| grid.origin_ms() + (grid.open_cell() - self.pending() as i64) * grid.period_ms())
    }

    fn next_cell(&self) -> i64 {
        self.earlier_cells + self.grid.map_or(0, |grid| grid.open_cell())
    }

    fn pending(&self) -> usize {
        self.lagged.pending(self.next_cell())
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
    pub fn push(&mut self, model: &Model, intake: &Intake, reading: Reading, inputs: &InputRow) -> Result<()> {
        if !self.is_new(reading)? {
            return Ok(());
        }
        let (place, has_inputs) = (self.held.partition_point(|held| held.0 < reading.0), !model.input_names.is_empty());
        self.held.insert(place, reading);
        if has_inputs {
            self.held_inputs.insert(place, *inputs);
        }
        let newest_ms = self.held[self.held.len() - 1].0;
        let held_from_ms = self.delay_ms.map_or(i64::MIN, |delay_ms| newest_ms - delay_ms / DELAY_PARTS);
        let overdue = self.held.partition_point(|held| held.0 <= held_from_ms);
        let going = overdue.max(self.held.len().saturating_sub(LATE_READINGS));
        if going == 0 {
            return Ok(());
        }
        self.let_go(model, intake, going, false).inspect_err(|_| {
            // Once the readings have gone, the stream has changed and there is nothing to take back.
            if self.held.get(place).is_some_and(|held| held.0 == reading.0) {
                self.held.remove(place);
                has_inputs.then(|| self.held_inputs.remove(place));
            }
        })?;
        self.keep_to_delay(model, intake, newest_ms)
    }

    /// Decides samples early once the oldest has waited for the whole delay. The queue has room for all that are pending.
    fn keep_to_delay(&mut self, model: &Model, intake: &Intake, newest_ms: i64) -> Result<()> {
        let (Some(delay_ms), Some(grid), Some(until_ms)) = (self.delay_ms, self.grid, self.until_ms()) else {
            return Ok(());
        };
        if self.pending() == 0 || until_ms + model.period_ms > newest_ms - delay_ms {
            return Ok(());
        }
        let due = (newest_ms - (delay_ms - delay_ms / DELAY_PARTS) - grid.origin_ms()) / model.period_ms;
        let until = self.earlier_cells + due.min(grid.open_cell());
        self.decide(model, intake, (grid.origin_ms(), grid.open_cell()), Step::Hurry(until))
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
            self.let_go(model, intake, 1, false)?;
        }
        self.let_go(model, intake, 0, true)
    }

    /// Ends the grid after a flush, so that the next reading starts another. The decoder takes that for a gap.
    pub fn end_grid(&mut self, model: &Model, intake: &Intake) -> Result<()> {
        let place = self.grid.map_or((0, 0), |grid| (grid.origin_ms(), grid.open_cell()));
        self.decide(model, intake, place, Step::Take(BREAK))?;
        (self.earlier_cells, self.grid, self.last) = (self.next_cell() + BREAK.count, None, None);
        Ok(())
    }

    fn grid_to_go_on(&self, intake: &Intake) -> Result<Option<Resampler>> {
        self.grid.map(Ok).or_else(|| self.held.first().map(|first| intake.grid_from(first.0))).transpose()
    }

    /// Resamples and decodes the `count` oldest readings. With `finish`, it then settles everything.
    fn let_go(&mut self, model: &Model, intake: &Intake, count: usize, finish: bool) -> Result<()> {
        let Some(mut grid) = self.grid_to_go_on(intake)? else { return Ok(()) };
        // A dry run first, so that whatever can be refused is refused before anything changes.
        let (mut dry, mut rows) = (grid, self.pending() as i64);
        let mut count_rows = |run: Run| rows += if run.power.is_nan() { 0 } else { run.count };
        self.held[..count].iter().try_for_each(|&(time_ms, value)| dry.push(time_ms, value, &mut count_rows))?;
        if finish {
            dry.finish(&mut count_rows);
        }
        self.queue.reserve(usize::try_from(rows).unwrap_or(usize::MAX))?;

        let (origin_ms, mut outcome) = (grid.origin_ms(), Ok(()));
        let mut take = |this: &mut Self, next: i64, step: Step| {
            outcome = outcome.clone().and_then(|()| this.decide(model, intake, (origin_ms, next), step));
        };
        for place in 0..count {
            let (time_ms, value) = self.held[place];
            if let Some(inputs) = self.held_inputs.get(place) {
                self.recent.add(self.earlier_cells + intake.cell_of(time_ms, origin_ms), inputs);
            }
            grid.push(time_ms, value, |run| take(self, run.first, Step::Take(run)))?;
        }
        if finish {
            grid.finish(|run| take(self, run.first, Step::Take(run)));
            take(self, grid.open_cell(), Step::Flush);
        }
        self.grid = Some(grid);
        self.last = self.held.drain(..count).next_back().or(self.last);
        self.held_inputs.drain(..count.min(self.held_inputs.len()));
        outcome
    }

    /// Has the decoder do a step at the cell `next` of the grid from `origin_ms`, and keeps the samples that it decides.
    fn decide(&mut self, model: &Model, intake: &Intake, (origin_ms, next): (i64, i64), step: Step) -> Result<()> {
        let Self { lagged, finisher, queue, totals, likelihood, recent, .. } = self;
        let (earlier, period_ms) = (self.earlier_cells, model.period_ms);
        let known =
            StreamKnown { recent, anchor: (earlier, origin_ms), held_cells: intake.longest_gap_ms() / period_ms };
        lagged.step(earlier + next, step, (&model.appliances, &known), likelihood, &mut |sample| {
            finisher.finish(sample);
            let time_ms = origin_ms + (sample.cell as i64 - earlier) * period_ms;
            queue.push(time_ms, model.in_columns(&finisher.estimates));
            totals.add(time_ms..time_ms + period_ms, sample, finisher.billed_watts(sample));
        })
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

    pub fn billing_record(&self) -> Result<BillingRecord> {
        Ok(BillingRecord {
            delay_ms: self.delay_ms,
            held_inputs: self.held_inputs.clone(),
            recent: self.recent.with_room(!self.recent.is_empty())?,
            undecided: self.lagged.undecided()?,
            long_runs: self.finisher.long_runs.clone(),
            totals: Some(self.totals.clone()),
        })
    }

    /// A new half, or one that goes on from a saved state. The caller has checked `stored`'s grid.
    pub fn around(
        model: &Model,
        stored: Option<StoredSettling>,
        record: &SettlingRecord,
        billing: BillingRecord,
    ) -> Result<Self> {
        let (mut held, grid, last, lagged, likelihood, queue) = match stored {
            Some(own) => (own.held, own.grid, own.last, Some(own.lagged), own.likelihood, own.queue),
            None => Default::default(),
        };
        let BillingRecord { delay_ms, mut held_inputs, recent, undecided, long_runs, totals } = billing;
        delay_ms.map_or(Ok(()), check_delay)?;
        let in_order = last.iter().chain(&held).is_sorted_by(|earlier, later| earlier.0 < later.0);
        ensure!(held.len() <= LATE_READINGS && in_order, Corrupt, "the stream's latest readings are damaged");
        let (has_inputs, count) = (!model.input_names.is_empty(), model.appliances.len());
        held_inputs.resize(if has_inputs { held.len() } else { 0 }, NO_INPUTS);
        held_inputs.reserve_exact(if has_inputs { LATE_READINGS + 1 - held.len() } else { 0 });
        held.reserve_exact(LATE_READINGS + 1 - held.len());
        let earlier_cells = record.earlier_cells;
        ensure!((0..1 << 61).contains(&earlier_cells), Corrupt, "the stream's count of samples is damaged");
        let next = earlier_cells + grid.map_or(0, |grid| grid.open_cell());
        let pace = if delay_ms.is_some() { Pace::Hurried } else { Pace::Stream };
        let mut finisher = model.finisher()?;
        finisher.long_runs = model.engine.long_runs_from(long_runs)?;
        // Room for all that a gap or a flush settles at once, so that a caller who keeps up never makes it grow.
        let room = MOST_PENDING + model.engine.corrections().map_or(0, |own| own.reach()) + 2 * LATE_READINGS;
        Ok(Self {
            lagged: LaggedDecoder::new(model, pace, lagged.as_ref(), (&record.day, &undecided), next)?,
            recent: recent.with_room(has_inputs)?,
            queue: Queue::new(model.columns.len(), queue, room)?,
            totals: totals.map_or_else(|| Totals::new(count), |totals| totals.checked(count))?,
            held,
            held_inputs,
            grid,
            last,
            finisher,
            earlier_cells,
            delay_ms,
            likelihood,
        })
    }
}

fn check_delay(delay_ms: i64) -> Result<()> {
    ensure!(delay_ms > 0, InvalidArgument, "the delay is {delay_ms} ms, and must be above 0");
    check_time(delay_ms).map_err(|error| error.within("the delay"))
}
