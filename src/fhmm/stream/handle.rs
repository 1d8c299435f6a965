//! The stream as its user sees it: it checks each reading, and hands it to a live half and a settling half.

use std::fmt;

use super::clock::{COARSE_SPACINGS, Clock, JUMP_MS};
use super::intake::{BREAK, Intake, Reading};
use super::live::Live;
use super::queue::Row;
use super::settling::Settling;
use crate::base::resample::{self, Quantity, Resampler, check_reading, is_repeat};
use crate::base::screen::Screen;
use crate::base::{Result, limits, memory};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::model::{Model, check_interval};
use crate::fhmm::unit::UnitWatch;

/// How a stream reads its meter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StreamOptions {
    /// What the readings mean. State the interval of a meter that reports by exception, or it may be refused as coarse.
    pub readings: resample::Options,
    /// Keep no settled values. The stream is then several times smaller and quicker, and takes no late readings.
    pub live_only: bool,
}

/// Decodes one meter as its readings come, and gives two answers for each sample.
///
/// The *live* one comes at once, from the readings so far. The *settled* one comes some 450 samples later at most, or
/// at a gap. For the edge model, refined or not, it has the very bits that [`Model::decode`] gives for the resampled
/// readings; the level model decides after a fixed lag, which all but always gives the same path.
///
/// [Impossible readings](crate::base::screen) are missing, by the model's [screen](Model::screen). The stream gets over
/// a wrong clock by itself: see [`push`](Self::push).
///
/// A push allocates nothing while the settled rows are taken as they come.
pub struct Stream {
    pub(super) model: Model,
    pub(super) intake: Intake,
    /// The grid of the live half, and the time of its newest reading.
    pub(super) newest: Option<(Resampler, i64)>,
    /// How many more coarse spacings are borne; `None` once the meter has proved fine enough.
    pub(super) patience: Option<u8>,
    pub(super) clock: Clock,
    pub(super) unit: UnitWatch,
    /// The readings with impossible times, and the impossible ones of earlier grids.
    pub(super) dropped: usize,
    pub(super) live: Live,
    pub(super) settling: Option<Settling>,
    /// The live estimates of all appliances, and then of the model's columns.
    estimates: [Vec<Estimate>; 2],
}

impl Stream {
    /// A stream that has seen nothing. Its grid starts at its first reading.
    pub fn new(model: &Model, options: &StreamOptions) -> Result<Self> {
        let settling = (!options.live_only).then(|| Settling::new(model)).transpose()?;
        Self::around(model, options.readings, Live::new(&model.engine)?, settling)
    }

    pub(super) fn around(
        model: &Model,
        mut readings: resample::Options,
        live: Live,
        settling: Option<Settling>,
    ) -> Result<Self> {
        readings.keep_readings |= model.keeps_readings;
        let screen = if readings.keep_readings { Screen::NONE } else { model.screen().rated(readings.rating) };
        let intake = Intake { readings, period_ms: model.period_ms, screen };
        intake.grid_from(0)?;
        readings.interval_ms.map_or(Ok(()), |interval_ms| check_interval(interval_ms, model.period_ms))?;
        limits::HELD_SAMPLES.check(readings.longest_gap_ms.unwrap_or(0) / model.period_ms)?;
        let doubts_unit = readings.quantity == Quantity::Power && !readings.keep_readings;
        Ok(Self {
            model: model.clone(),
            intake,
            newest: None,
            patience: readings.interval_ms.is_none().then_some(COARSE_SPACINGS),
            clock: Clock::default(),
            unit: if doubts_unit { model.unit_watch() } else { UnitWatch::default() },
            dropped: 0,
            live,
            settling,
            estimates: [model.appliances.len(), model.columns.len()].map(|len| vec![Estimate::MISSING; len]),
        })
    }

    /// The model that it decodes with.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Takes a reading, NaN if the meter gave none. A refused reading counts in no sample.
    ///
    /// A reading may come after up to [`LATE_READINGS`](super::LATE_READINGS) later ones; it then counts in the settled
    /// values alone. One that is later still, or behind [`settled_until_ms`](Self::settled_until_ms), is out of order.
    /// An identical repeat within that reach does nothing.
    ///
    /// A reading that jumps ahead by over an hour, and over the longest gap, is held until the next one or a flush. If
    /// the next goes on from before the jump, it is dropped as impossible. After 32 rising readings in a row that are
    /// refused as old or lie over an hour behind, the next one [restarts](Self::restart_count) the stream.
    pub fn push(&mut self, time_ms: i64, value: f64) -> Result<()> {
        check_reading(time_ms, value)?;
        let latest_ms = self.clock.ahead.map(|ahead| ahead.0).or(self.newest_ms());
        self.clock.check_spacing(time_ms, latest_ms, self.model.period_ms, &mut self.patience)?;
        self.unit.check_next(value)?;
        let jump_ms = self.intake.longest_gap_ms().max(JUMP_MS);
        if let Some((ahead, newest_ms)) = self.clock.ahead.zip(self.newest_ms())
            && time_ms > newest_ms
        {
            if time_ms == ahead.0 {
                return is_repeat(time_ms, value, ahead).map(drop);
            }
            // The first two readings after an outage may come in either order.
            if time_ms > newest_ms.midpoint(ahead.0).max(ahead.0 - jump_ms) {
                self.take_ahead()?
            } else {
                self.drop_ahead()
            }
        }
        match self.newest_ms() {
            Some(newest_ms) if time_ms < newest_ms => return self.take_old((time_ms, value), newest_ms),
            Some(newest_ms) if time_ms - newest_ms > jump_ms => self.clock.ahead = Some((time_ms, value)),
            _ => self.take((time_ms, value))?,
        }
        self.clock.note_on_time();
        Ok(())
    }

    fn newest_ms(&self) -> Option<i64> {
        self.newest.as_ref().map(|newest| newest.1)
    }

    fn take(&mut self, (time_ms, value): Reading) -> Result<()> {
        if let Some(settling) = &mut self.settling {
            settling.push(&self.model, &self.intake, (time_ms, value))?;
            if self.newest_ms().is_some_and(|newest_ms| time_ms <= newest_ms) {
                return Ok(());
            }
        }
        let (grid, newest_ms) = match &mut self.newest {
            Some(newest) => newest,
            none => none.insert((self.intake.grid_from(time_ms)?, time_ms)),
        };
        grid.push(time_ms, value, |run| self.live.take(run))?;
        *newest_ms = time_ms;
        Ok(())
    }

    fn take_ahead(&mut self) -> Result<()> {
        self.clock.ahead.map_or(Ok(()), |reading| self.take(reading))?;
        self.clock.ahead = None;
        Ok(())
    }

    fn drop_ahead(&mut self) {
        self.dropped = self.dropped.saturating_add(self.clock.ahead.take().iter().len());
    }

    /// Takes a reading from before the newest, which is late or else shows that the clock was set back.
    fn take_old(&mut self, reading: Reading, newest_ms: i64) -> Result<()> {
        let is_new = self.settling.as_ref().and_then(|settling| settling.is_new(reading).ok());
        match is_new {
            Some(false) => return Ok(()),
            Some(true) if newest_ms - reading.0 <= JUMP_MS => self.clock.note_on_time(),
            _ if self.clock.is_set_back_at(reading.0) => self.restart()?,
            _ => {}
        }
        self.take(reading)
    }

    /// Settles all, and lets the next reading start a new grid. What the decoders know of the base load is kept.
    fn restart(&mut self) -> Result<()> {
        self.drop_ahead();
        self.flush()?;
        let dropped = self.impossible_count();
        self.settling.iter_mut().try_for_each(|settling| settling.end_grid(&self.model))?;
        self.live.take(BREAK);
        self.clock.note_on_time();
        (self.newest, self.dropped, self.clock.restarts) = (None, dropped, self.clock.restarts.saturating_add(1));
        Ok(())
    }

    /// The readings that were dropped for an impossible value, or for a lone time in the future.
    pub fn impossible_count(&self) -> usize {
        let on_this_grid = match &self.settling {
            Some(settling) => settling.impossible_count(&self.intake),
            None => self.newest.map_or(0, |(grid, _)| grid.impossible().count),
        };
        self.dropped.saturating_add(on_this_grid)
    }

    /// How often the clock was set back. The stream then settled all that it had and started a new grid, so the times
    /// of its rows step back.
    pub fn restart_count(&self) -> usize {
        self.clock.restarts
    }

    /// The best guess at the sample of the newest reading; `None` while there is none to go by.
    pub fn live(&mut self) -> Option<Row<'_>> {
        let (grid, _) = self.newest?;
        let [all, columns] = &mut self.estimates;
        let cell = self.live.estimate(grid, &self.model.appliances, all)?;
        columns.iter_mut().zip(self.model.in_columns(all)).for_each(|(column, estimate)| *column = estimate);
        Some(Row { time_ms: grid.origin_ms() + cell * grid.period_ms(), estimates: columns })
    }

    /// Takes the oldest settled row. A sample in which mains was missing has none.
    pub fn next_settled(&mut self) -> Option<Row<'_>> {
        self.settling.as_mut()?.queue.pop()
    }

    /// The number of settled rows that wait to be taken.
    pub fn waiting(&self) -> usize {
        self.settling.as_ref().map_or(0, |settling| settling.queue.len())
    }

    /// Every sample that starts before this time is settled; `None` until the stream has begun to settle.
    pub fn settled_until_ms(&self) -> Option<i64> {
        self.settling.as_ref()?.until_ms()
    }

    /// How well the model fits the samples settled so far, as in [`Model::decode_into`].
    pub fn log_likelihood(&self) -> f64 {
        self.settling.as_ref().map_or(f64::NAN, |settling| settling.likelihood.mean())
    }

    /// Settles every sample now, as at the end of a batch. Later readings may follow.
    pub fn flush(&mut self) -> Result<()> {
        self.take_ahead()?;
        self.settling.as_mut().map_or(Ok(()), |settling| settling.flush(&self.model, &self.intake))
    }

    /// Forgets every reading and every waiting row, and starts its counts again.
    pub fn reset(&mut self) -> Result<()> {
        let fresh = Self::new(&self.model, &self.options())?;
        memory::check()?;
        *self = fresh;
        Ok(())
    }

    fn options(&self) -> StreamOptions {
        StreamOptions { readings: self.intake.readings, live_only: self.settling.is_none() }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Stream").field("model", &self.model).field("options", &self.options()).finish_non_exhaustive()
    }
}
