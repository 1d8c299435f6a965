//! The spacing of a history's rows, and a stream's watch on its own clock.
//!
//! A stream must get over a stamp in the future and a clock that is set back, and must refuse rows at another rate than
//! it learned from: forecasts and delays count rows.

use serde::{Deserialize, Serialize};

use crate::base::resample::check_time;
use crate::base::stats::long_quantile;
use crate::base::{Control, Result, ensure, fail, memory};

/// After a pause of this many usual steps, earlier rows say nothing about the next.
pub const PAUSE_STEPS: i64 = 100;
/// So many old rows in a row may be a backlog that is sent again. One more means that the clock was set back.
const MOST_BEHIND: u8 = 32;
/// This share of the history's spacings is left out at each end of their range.
const ODD_SPACINGS: f64 = 0.05;
/// A spacing fits if it is within this factor of that range.
const SPACING_MARGIN: i64 = 3;
/// A stream whose first spacings all misfit, this many times over, has another rate.
const MISFITS: u8 = 16;

/// How far apart the history's rows are. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spacing {
    shortest_ms: i64,
    /// The median.
    pub step_ms: i64,
    longest_ms: i64,
}

impl Spacing {
    /// The spacing of times that are in order.
    pub fn of(times_ms: impl Iterator<Item = i64> + Clone, control: &Control) -> Result<Self> {
        let spacings = times_ms.clone().zip(times_ms.skip(1)).map(|(earlier, later)| (later - earlier) as f64);
        let mut spacings = memory::collect(spacings.filter(|&spacing| spacing > 0.0))?;
        ensure!(!spacings.is_empty(), BadData, "every row of the history has the same time");
        let mut at = |share| long_quantile(&mut spacings, share, control).map(|spacing| spacing as i64);
        Ok(Self { shortest_ms: at(ODD_SPACINGS)?, step_ms: at(0.5)?, longest_ms: at(1.0 - ODD_SPACINGS)? })
    }

    pub fn checked(self) -> Result<Self> {
        check_time(self.longest_ms / 2)?;
        let is_sound = [1, self.shortest_ms, self.step_ms, self.longest_ms].is_sorted();
        ensure!(is_sound, Corrupt, "the spacing of the history is damaged");
        Ok(self)
    }

    /// Whether rows at these times are too far apart for the earlier to matter, or are not in order.
    pub fn is_pause(&self, earlier_ms: i64, later_ms: i64) -> bool {
        !(0..=self.reach_ms(PAUSE_STEPS)).contains(&(later_ms - earlier_ms))
    }

    /// A row further ahead than this may have a wrong time. A shorter error costs no more rows than a clock set back.
    fn jump_ms(&self) -> i64 {
        self.reach_ms(MOST_BEHIND.into())
    }

    fn reach_ms(&self, steps: i64) -> i64 {
        self.step_ms.saturating_mul(steps).max(self.longest_ms * SPACING_MARGIN)
    }

    fn fits(&self, spacing_ms: i64) -> bool {
        spacing_ms * SPACING_MARGIN > self.shortest_ms && spacing_ms < self.longest_ms * SPACING_MARGIN
    }
}

/// What a row's time means for a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// It goes on from the last row, or from a clock that was set back.
    Next,
    /// It has the last row's time.
    Same,
    /// It lies far ahead, so the stream should remember how things stood before it.
    Jump,
    /// It goes on from before the last jump, whose time was therefore wrong.
    Return,
}

/// Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Clock {
    newest_ms: Option<i64>,
    /// Until a spacing fits: the time of the last row, taken or refused, and the misfits so far.
    trial: Option<(i64, u8)>,
    /// While a jump is in doubt: the times before and after it, and the rows since.
    jump: Option<(i64, i64, u8)>,
    /// The time of the last of some old rows in a row, and their number.
    behind: Option<(i64, u8)>,
    pub restarts: usize,
    pub wrong_times: usize,
}

impl Clock {
    /// Whether [`Clock::admit`] would give [`Arrival::Next`] with no doubt.
    #[inline]
    pub fn is_plain(&self, time_ms: i64, spacing: &Spacing) -> bool {
        let follows = |newest_ms: i64| (1..=spacing.jump_ms()).contains(&time_ms.saturating_sub(newest_ms));
        self.trial.is_none() && self.jump.is_none() && self.newest_ms.is_some_and(follows)
    }

    pub fn doubts_a_jump(&self) -> bool {
        self.jump.is_some()
    }

    /// Takes a row's time, or refuses it. A refused time still tells about the clock.
    #[inline]
    pub fn admit(&mut self, time_ms: i64, spacing: &Spacing) -> Result<Arrival> {
        check_time(time_ms)?;
        let Some(newest_ms) = self.newest_ms else {
            (self.newest_ms, self.trial) = (Some(time_ms), Some((time_ms, 0)));
            return Ok(Arrival::Next);
        };
        self.check_rate(time_ms, spacing)?;
        let arrival = match self.jump {
            _ if time_ms == newest_ms => return Ok(Arrival::Same),
            Some((from_ms, to_ms, rows)) if from_ms < time_ms && time_ms < from_ms.midpoint(to_ms) => {
                (self.jump, self.wrong_times) = (None, self.wrong_times.saturating_add(rows.into()));
                Arrival::Return
            }
            _ if time_ms < newest_ms => {
                self.admit_old(time_ms, newest_ms)?;
                Arrival::Next
            }
            _ if time_ms - newest_ms > spacing.jump_ms() => {
                self.jump = Some((newest_ms, time_ms, 1));
                Arrival::Jump
            }
            jump => {
                self.jump = jump.filter(|jump| jump.2 < MOST_BEHIND).map(|(from, to, rows)| (from, to, rows + 1));
                Arrival::Next
            }
        };
        (self.newest_ms, self.behind) = (Some(time_ms), None);
        Ok(arrival)
    }

    #[inline]
    fn check_rate(&mut self, time_ms: i64, spacing: &Spacing) -> Result<()> {
        let Some((last_ms, misfits)) = self.trial else { return Ok(()) };
        let apart_ms = time_ms - last_ms;
        let misfits = misfits.saturating_add(u8::from(apart_ms > 0));
        self.trial = (!spacing.fits(apart_ms)).then_some((time_ms, misfits));
        if self.trial.is_some() && apart_ms > 0 && misfits > MISFITS {
            let [apart_s, step_s] = [apart_ms, spacing.step_ms].map(|ms| ms as f64 / 1000.0);
            fail!(BadData, "the rows are {apart_s} s apart, and the monitor was fitted on rows {step_s} s apart");
        }
        Ok(())
    }

    /// Refuses an old row, unless so many have come in order that the clock was set back.
    #[cold]
    fn admit_old(&mut self, time_ms: i64, newest_ms: i64) -> Result<()> {
        let count = match self.behind {
            Some((last_ms, count)) if time_ms >= last_ms => count.saturating_add(u8::from(time_ms > last_ms)),
            _ => 1,
        };
        self.behind = Some((time_ms, count));
        ensure!(count > MOST_BEHIND, OutOfOrder, "the row at {time_ms} ms is earlier than the one at {newest_ms} ms");
        (self.jump, self.restarts) = (None, self.restarts.saturating_add(1));
        Ok(())
    }

    /// Refuses saved times that no rows could have had.
    pub fn checked(self) -> Result<Self> {
        let (trial_ms, jump) = (self.trial.map(|trial| trial.0), self.jump.map(|jump| [jump.0, jump.1]));
        self.newest_ms.into_iter().chain(trial_ms).chain(jump.into_iter().flatten()).try_for_each(check_time)?;
        Ok(self)
    }
}

/// Refuses a table whose times are not one for each row, and in order. Equal times are in order.
pub fn check_order(times_ms: &[i64], rows: usize, control: &Control) -> Result<()> {
    ensure!(times_ms.len() == rows, InvalidArgument, "there are {rows} rows and {} times", times_ms.len());
    let mut fault = None;
    control.walk(0..rows, |row| {
        if check_time(times_ms[row]).is_err() || times_ms[row] < times_ms[row.saturating_sub(1)] {
            fault.get_or_insert(row);
        }
    })?;
    let Some(row) = fault else { return Ok(()) };
    check_time(times_ms[row]).map_err(|error| error.within(format_args!("row {row}")))?;
    fail!(OutOfOrder, "the times are out of order: row {row} is earlier than the row before it")
}
