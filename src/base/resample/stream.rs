//! Turns readings, as they come, into stretches of constant power.

use serde::{Deserialize, Serialize};

use super::cells::{OpenCell, Run};
use super::options::{Options, Quantity, Stamp, check_period, check_reading, check_time};
use super::screening::{Fate, Reading, Screening, is_repeat};
use crate::base::screen::{Impossible, LARGEST_POWER, Screen};
use crate::base::{Result, ensure};

const MS_PER_HOUR: f64 = 3_600_000.0;
/// The largest reading that any release has let into a saved stream.
const LARGEST_STORED: f64 = 1e18;

/// Resamples one channel whose readings come in time order. It never allocates.
///
/// It is `Copy`: to see what the open cell would be if the readings ended now, [`finish`](Self::finish) a copy. Saved
/// streams store this type, so its fields are part of their format; [`check`](Self::check) one that was loaded. Its
/// [`screening`](Self::screening) is stored apart.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Resampler {
    options: Options,
    origin_ms: i64,
    period_ms: i64,
    cell: OpenCell,
    last: Option<Reading>,
    /// A register's latest trusted reading.
    anchor: Option<Reading>,
    /// A register's latest reading that is below its anchor, or impossibly far above it. It is the start of a new count
    /// if the register rises from there, and a glitch if the register comes back.
    stray: Option<Reading>,
    #[serde(skip)]
    screening: Screening,
}

impl Resampler {
    /// A grid whose cell 0 starts at `origin_ms`. Time before that gives no cells.
    ///
    /// It has no span to judge its readings by, until it is [given one](Self::screened_by).
    pub fn new(origin_ms: i64, period_ms: i64, options: &Options) -> Result<Self> {
        let (options, cell) = (*options, OpenCell::at(0));
        let (last, anchor, stray, screening) = Default::default();
        let resampler = Self { options, origin_ms, period_ms, cell, last, anchor, stray, screening };
        resampler.check().map(|()| resampler)
    }

    /// The same resampler, judging the readings from now on by `screen`.
    #[must_use]
    pub fn screened_by(mut self, screen: Screen) -> Self {
        let screening = &mut self.screening;
        screening.screen = screen;
        if screening.newest.is_none() {
            screening.newest = self.last;
            screening.totals.trusted = self.anchor.map(Reading::total);
            screening.totals.latest = self.stray.or(self.anchor).map(Reading::total);
        }
        self
    }

    /// The state of its screening, to be saved beside it.
    pub fn screening(&self) -> Screening {
        self.screening
    }

    /// The same resampler with the screening that was saved beside it, which holds no screen.
    #[must_use]
    pub fn with_screening(self, screening: Screening) -> Self {
        Self { screening, ..self }
    }

    /// The readings that it has found impossible so far.
    pub fn impossible(&self) -> Impossible {
        self.screening.impossible
    }

    /// Refuses a state that no readings could have led to.
    pub fn check(&self) -> Result<()> {
        check_time(self.origin_ms)?;
        check_period(self.period_ms)?;
        self.options.check()?;
        let taken = [self.last, self.anchor, self.stray].into_iter().flatten();
        for reading in taken.clone().chain(self.screening.waiting()).chain(self.screening.newest) {
            check_reading(self.origin_ms.saturating_add(reading.time), reading.value)?;
        }
        let OpenCell { number, covered_ms, mean } = self.cell;
        // Half, because the open cell may lie a few intervals past the latest time allowed.
        check_time(number.saturating_mul(self.period_ms).saturating_add(self.origin_ms) / 2)?;
        let sound = number >= 0 && (0..=self.period_ms).contains(&covered_ms) && mean.is_finite();
        let before_last = |earlier: Reading| self.last.is_some_and(|last| earlier.time <= last.time);
        let unscreened = || self.last.into_iter().chain(self.screening.waiting());
        let before_newest = |earlier: Reading| self.screening.newest.is_none_or(|newest| earlier.time <= newest.time);
        let ordered = [self.anchor, self.stray].into_iter().flatten().all(before_last)
            && unscreened().is_sorted_by(|earlier, later| earlier.time < later.time)
            && unscreened().all(before_newest);
        let bounded = !taken.clone().any(|reading| reading.value.abs() > LARGEST_STORED);
        ensure!(sound && ordered && bounded, BadData, "the resampler's state is impossible");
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
    /// An identical repeat of the last reading does nothing. A refused reading changes nothing. A reading that is far
    /// beyond the span waits for up to two more, which show whether it is real.
    pub fn push(&mut self, time_ms: i64, value: f64, mut emit: impl FnMut(Run)) -> Result<()> {
        check_reading(time_ms, value)?;
        if let Some(last) = self.screening.newest.or(self.last)
            && is_repeat(time_ms, value, (last.time + self.origin_ms, last.value))?
        {
            return Ok(());
        }
        // A reading can let the two before it go.
        let (mut screened, mut count) = ([None; 3], 0);
        let (now, interval_ms) = (Reading { time: time_ms - self.origin_ms, value }, self.interval_ms());
        self.screening.push(now, &self.options, interval_ms, |reading, fate| {
            screened[count] = Some((reading, fate));
            count += 1;
        });
        screened[..count].iter().flatten().for_each(|&(reading, fate)| self.take(reading, fate, &mut emit));
        Ok(())
    }

    /// Takes a reading that has been screened.
    fn take(&mut self, mut now: Reading, fate: Fate, mut emit: impl FnMut(Run)) {
        let is_register = self.options.quantity == Quantity::Register;
        if fate != Fate::Possible && !is_register || now.value.abs() > LARGEST_POWER {
            now.value = f64::NAN;
        }
        let reach = self.options.reach_ms(self.interval_ms());
        let neighbour = self.last.filter(|last| now.time - last.time <= reach);
        let mut known_until = now.time;
        match (self.options.quantity, self.options.stamp) {
            (Quantity::Register, _) => known_until = self.read_register(now, fate, reach, &mut emit),
            (_, Stamp::Start) => {
                if let Some(last) = self.last {
                    let end = if neighbour.is_some() { now.time } else { self.lone_end(last).min(now.time) };
                    self.cover(last.time, end, last.value, &mut emit);
                }
            }
            (_, Stamp::End) => {
                let earliest = self.last.map_or(i64::MIN, |last| last.time);
                let start = if neighbour.is_some() { earliest } else { self.lone_start(now).max(earliest) };
                self.cover(start, now.time, now.value, &mut emit);
            }
        }
        self.cell.close_until(known_until, self.period_ms, &mut emit);
        self.last = Some(now);
    }

    /// Decides the far readings that wait, without a look at later ones.
    pub(super) fn settle(&mut self, mut emit: impl FnMut(Run)) {
        let mut screening = self.screening;
        screening.finish(|reading, fate| self.take(reading, fate, &mut emit));
        self.screening = screening;
    }

    /// Finishes the cells that the last reading reaches. Later readings go on from the next cell.
    pub fn finish(&mut self, mut emit: impl FnMut(Run)) {
        self.settle(&mut emit);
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
    fn read_register(&mut self, now: Reading, fate: Fate, reach: i64, emit: &mut impl FnMut(Run)) -> i64 {
        if !now.value.is_nan() {
            let risen_from = match (self.anchor, self.stray) {
                _ if fate != Fate::Possible => None,
                (Some(anchor), Some(high)) if now.value > high.value && high.value > anchor.value => Some(high),
                (Some(anchor), _) if now.value >= anchor.value => Some(anchor),
                (_, Some(low)) if now.value > low.value => Some(low),
                _ => None,
            };
            if let Some(before) = risen_from.filter(|before| now.time - before.time <= reach) {
                self.cover(before.time, now.time, now.value - before.value, emit);
            }
            if risen_from.is_some() || self.anchor.is_none() {
                (self.anchor, self.stray) = (Some(now), None);
            } else {
                self.stray = Some(now);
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
