//! Turns readings, as they come, into stretches of constant power.

use serde::{Deserialize, Serialize};

use super::cells::{OpenCell, Run};
use super::options::{Options, Quantity, Stamp, check_period, check_time};
use crate::base::{Result, ensure};

const MS_PER_HOUR: f64 = 3_600_000.0;
/// Above any plant's register in Wh. Larger values are a device's code for "invalid", and would overflow sums.
const LARGEST_READING: f64 = 1e18;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Reading {
    /// Milliseconds from the grid's origin.
    time: i64,
    value: f64,
}

/// Resamples one channel whose readings come in time order. It never allocates.
///
/// It is `Copy`: to see what the open cell would be if the readings ended now, [`finish`](Self::finish) a copy. Saved
/// streams store this type, so its fields are part of their format; [`check`](Self::check) one that was loaded.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Resampler {
    options: Options,
    origin_ms: i64,
    period_ms: i64,
    cell: OpenCell,
    last: Option<Reading>,
    /// A register's latest trusted reading.
    anchor: Option<Reading>,
    /// A register's latest reading below its anchor: a reset, or a glitch if it comes back.
    dip: Option<Reading>,
}

impl Resampler {
    /// A grid whose cell 0 starts at `origin_ms`. Time before that gives no cells.
    pub fn new(origin_ms: i64, period_ms: i64, options: &Options) -> Result<Self> {
        let (options, cell) = (*options, OpenCell::at(0));
        let resampler = Self { options, origin_ms, period_ms, cell, last: None, anchor: None, dip: None };
        resampler.check().map(|()| resampler)
    }

    /// Refuses a state that no readings could have led to.
    pub fn check(&self) -> Result<()> {
        check_time(self.origin_ms)?;
        check_period(self.period_ms)?;
        self.options.check()?;
        for reading in [self.last, self.anchor, self.dip].into_iter().flatten() {
            check_reading(self.origin_ms.saturating_add(reading.time), reading.value)?;
        }
        let OpenCell { number, covered_ms, mean } = self.cell;
        // Half, because the open cell may lie a few intervals past the latest time allowed.
        check_time(number.saturating_mul(self.period_ms).saturating_add(self.origin_ms) / 2)?;
        let sound = number >= 0 && (0..=self.period_ms).contains(&covered_ms) && mean.is_finite();
        let before_last = |earlier: Reading| self.last.is_some_and(|last| earlier.time <= last.time);
        let ordered = [self.anchor, self.dip].into_iter().flatten().all(before_last);
        ensure!(sound && ordered, BadData, "the resampler's state is impossible");
        Ok(())
    }

    /// What it was made with.
    pub fn options(&self) -> Options {
        self.options
    }

    /// Where cell 0 starts.
    pub fn origin_ms(&self) -> i64 {
        self.origin_ms
    }

    /// The length of a cell.
    pub fn period_ms(&self) -> i64 {
        self.period_ms
    }

    /// The number of the first cell that is not finished.
    pub fn open_cell(&self) -> i64 {
        self.cell.number
    }

    /// Takes a reading (NaN when the meter gave none) and hands the cells that it finishes to `emit`, in order.
    ///
    /// An identical repeat of the last reading does nothing. A refused reading changes nothing.
    pub fn push(&mut self, time_ms: i64, value: f64, mut emit: impl FnMut(Run)) -> Result<()> {
        check_reading(time_ms, value)?;
        let now = Reading { time: time_ms - self.origin_ms, value };
        if let Some(last) = self.last.filter(|last| now.time <= last.time) {
            let (last_ms, before) = (last.time + self.origin_ms, last.value);
            ensure!(now.time == last.time, OutOfOrder, "the reading at {time_ms} ms came after one at {last_ms} ms");
            let same = value == before || value.is_nan() && before.is_nan();
            ensure!(same, BadData, "two readings at {time_ms} ms disagree: {before} and {value}");
            return Ok(());
        }
        let reach = self.options.reach_ms(self.interval_ms());
        let neighbour = self.last.filter(|last| now.time - last.time <= reach);
        let mut known_until = now.time;
        match (self.options.quantity, self.options.stamp) {
            (Quantity::Register, _) => known_until = self.read_register(now, reach, &mut emit),
            (_, Stamp::Start) => {
                if let Some(last) = self.last {
                    let end = if neighbour.is_some() { now.time } else { self.lone_end(last).min(now.time) };
                    self.cover(last.time, end, last.value, &mut emit);
                }
            }
            (_, Stamp::End) => {
                let earliest = self.last.map_or(i64::MIN, |last| last.time);
                let start = if neighbour.is_some() { earliest } else { self.lone_start(now).max(earliest) };
                self.cover(start, now.time, value, &mut emit);
            }
        }
        self.cell.close_until(known_until, self.period_ms, &mut emit);
        self.last = Some(now);
        Ok(())
    }

    /// Finishes the cells that the last reading reaches. Later readings go on from the next cell.
    pub fn finish(&mut self, mut emit: impl FnMut(Run)) {
        let Some(last) = self.last else { return };
        let mut end = last.time;
        if self.options.quantity != Quantity::Register && self.options.stamp == Stamp::Start {
            end = self.lone_end(last);
            self.cover(last.time, end, last.value, &mut emit);
        }
        self.cell.close_until(end + self.period_ms - 1, self.period_ms, &mut emit);
    }

    fn interval_ms(&self) -> i64 {
        self.options.interval_ms.unwrap_or(self.period_ms)
    }

    /// How far a reading with none after it reaches: its own interval, and for power the rest of its cell at least.
    fn lone_end(&self, reading: Reading) -> i64 {
        let cell_end = (reading.time.div_euclid(self.period_ms) + 1) * self.period_ms;
        match self.options.quantity {
            Quantity::Power if self.interval_ms() <= self.period_ms => cell_end,
            _ => reading.time + self.interval_ms(),
        }
    }

    /// The mirror of [`Self::lone_end`], for a reading with none before it.
    fn lone_start(&self, reading: Reading) -> i64 {
        let cell_start = (reading.time - 1).div_euclid(self.period_ms) * self.period_ms;
        match self.options.quantity {
            Quantity::Power if self.interval_ms() <= self.period_ms => cell_start,
            _ => reading.time - self.interval_ms(),
        }
    }

    /// Covers the time since the register's last trusted reading, and returns the time up to which all is known.
    fn read_register(&mut self, now: Reading, reach: i64, emit: &mut impl FnMut(Run)) -> i64 {
        if !now.value.is_nan() {
            let risen_from = match (self.anchor, self.dip) {
                (Some(anchor), _) if now.value >= anchor.value => Some(anchor),
                (_, Some(dip)) if now.value > dip.value => Some(dip),
                _ => None,
            };
            if let Some(before) = risen_from.filter(|before| now.time - before.time <= reach) {
                self.cover(before.time, now.time, now.value - before.value, emit);
            }
            if risen_from.is_some() || self.anchor.is_none() {
                (self.anchor, self.dip) = (Some(now), None);
            } else {
                self.dip = Some(now);
            }
        }
        // The next reading may still bridge back to the anchor.
        self.anchor.map(|anchor| anchor.time).filter(|&time| now.time - time < reach).unwrap_or(now.time)
    }

    fn cover(&mut self, from: i64, to: i64, value: f64, emit: &mut impl FnMut(Run)) {
        let is_power = self.options.quantity == Quantity::Power;
        let power = if is_power { value } else { value * (MS_PER_HOUR / (to - from) as f64) };
        self.cell.cover(from, to, power, self.period_ms, emit);
    }
}

fn check_reading(time_ms: i64, value: f64) -> Result<()> {
    check_time(time_ms)?;
    ensure!(!value.is_infinite(), BadData, "the reading at {time_ms} ms is infinite");
    let possible = value.is_nan() || value.abs() <= LARGEST_READING;
    ensure!(possible, BadData, "the reading at {time_ms} ms is {value:e}, which no meter measures");
    Ok(())
}
