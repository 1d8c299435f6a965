//! One site's readings.
//!
//! They lie on a grid of UTC time, so a reading sent again replaces the old one, and the hour that repeats in autumn
//! has two places. Only days that have readings take memory: five bytes and a bit for each step.
//!
//! Readings are screened as they are stored, each day by the span of the nine weeks that end with it. An impossible one
//! is marked and not erased, since a reading that comes later for one of those days can change the verdict.

use super::date::Date;
use super::day::DayLoad;
use super::marks::Marks;
use super::readings::{CheckedReading, DAY_MINUTES, MINUTE_MS, QUARTER_MINUTES};
use crate::base::screen::{Extremes, Impossible, SPAN_DAYS, Screen, Sieve, Verdict};
use crate::base::{Result, memory};

/// A terawatt is more than any grid carries. Such a reading is impossible even where all others are kept.
const MOST_KW: f32 = 1e9;

#[derive(Clone, Debug)]
pub(super) struct Series {
    /// Divides an hour, and every interval and UTC offset that the site has had.
    step_minutes: i64,
    /// Divides every interval. It is longer than a step where the UTC offset is not a whole number of intervals.
    interval_minutes: i64,
    /// The UTC days that are held, ascending. Each has a day's steps in `kw` and `offsets_quarters`.
    utc_days: Vec<i32>,
    kw: Vec<f32>,
    offsets_quarters: Vec<i8>,
    impossible: Marks,
}

impl Default for Series {
    fn default() -> Self {
        let (utc_days, kw, offsets_quarters, impossible) = Default::default();
        Self { step_minutes: 60, interval_minutes: 60, utc_days, kw, offsets_quarters, impossible }
    }
}

impl Series {
    /// Stores and screens readings that are in order of time. A failure changes nothing.
    pub fn add(&mut self, readings: &[CheckedReading], interval_ms: i64, capacity_kw: Option<f64>) -> Result<()> {
        let (minutes, mut scratch) = (interval_ms / MINUTE_MS, Extremes::new()?);
        let (mut step, mut new_days) = (self.step_minutes, Vec::new());
        for reading in readings {
            step = common_divisor(common_divisor(minutes, step), reading.utc_minute % 60);
            for day in [reading.utc_minute, reading.utc_minute + minutes - 1].map(utc_day) {
                if new_days.last().is_none_or(|&last| last < day) {
                    memory::push(&mut new_days, day)?;
                }
            }
        }
        new_days.retain(|day| self.utc_days.binary_search(day).is_err());
        if step != self.step_minutes || !new_days.is_empty() {
            self.make_room(new_days, step)?;
        }

        let (mut block, per_day, count) = (0, self.steps_per_day(), (minutes / step) as usize);
        for reading in readings {
            let day = utc_day(reading.utc_minute);
            if self.utc_days[block] != day {
                block = self.utc_days.partition_point(|&held| held < day);
            }
            // A reading that runs past midnight runs into the next block, which is the next day.
            let start = block * per_day + (reading.utc_minute % DAY_MINUTES / step) as usize;
            self.kw[start..][..count].fill(reading.kw);
            self.offsets_quarters[start..][..count].fill(reading.offset_quarters);
        }
        let Some((first, last)) = readings.first().zip(readings.last()) else { return Ok(()) };
        self.interval_minutes = common_divisor(self.interval_minutes, minutes);
        // A local day lies within a day of its UTC days.
        let changed = utc_day(first.utc_minute) - 1..=utc_day(last.utc_minute) + 1 + SPAN_DAYS;
        let mut next_day = *changed.start();
        for block in self.utc_days.partition_point(|&day| day < next_day - 1)..self.utc_days.len() {
            let near = next_day.max(self.utc_days[block] - 1)..=(self.utc_days[block] + 1).min(*changed.end());
            if next_day > *changed.end() {
                break;
            }
            for day in near {
                self.screen(day, capacity_kw, &mut scratch);
                next_day = day + 1;
            }
        }
        Ok(())
    }

    /// Marks the impossible readings of one local day, by what came up to its end.
    fn screen(&mut self, day: i32, capacity_kw: Option<f64>, scratch: &mut Extremes) {
        let mut steps = self.steps_on(day).map(|(at, _)| at);
        let Some(first) = steps.next() else { return };
        let end = steps.next_back().unwrap_or(first) + 1;
        drop(steps);
        let start = self.utc_days.partition_point(|&held| held <= day - SPAN_DAYS) * self.steps_per_day();
        let screen = Screen::for_latest(&self.kw[start..end], end - first, capacity_kw, scratch);

        let stride = (self.interval_minutes / self.step_minutes) as usize;
        let earlier = |readings: usize| first.checked_sub(readings * stride);
        let power = |at: Option<usize>| at.map_or(f64::NAN, |at| self.kw[at].into());
        let kept = power(earlier(1).filter(|&at| !self.impossible.get(at)));
        let mut sieve = Sieve::after([power(earlier(2)), power(earlier(1))], kept);
        let mut mark = |at: usize, is_possible: bool| {
            (at..end.min(at + stride)).for_each(|step| self.impossible.set(step, !is_possible));
        };
        for at in (first..end).step_by(stride) {
            let kw = self.kw[at];
            let verdict = if kw.abs() > MOST_KW { Verdict::Impossible } else { screen.judge(kw.into()) };
            sieve.push(at, kw.into(), verdict, &mut mark);
        }
        sieve.finish(mark);
    }

    /// The impossible readings of all days.
    pub fn impossible(&self, keep_readings: bool) -> Impossible {
        let mut dropped = self.impossible.iter().filter(|&at| self.is_dropped(at, keep_readings));
        let first = dropped.next().map(|at| self.kw[at].into());
        Impossible { count: self.readings_in(first.iter().len() + dropped.count()), first }
    }

    #[inline]
    fn is_dropped(&self, at: usize, keep_readings: bool) -> bool {
        self.impossible.get(at) && self.kw[at].abs() > if keep_readings { MOST_KW } else { -1.0 }
    }

    fn readings_in(&self, steps: usize) -> usize {
        steps.div_ceil((self.interval_minutes / self.step_minutes) as usize)
    }

    /// Drops the readings of local days before `date`.
    pub fn forget_before(&mut self, date: Date) {
        let day = date.unix_days();
        // The UTC days that are kept below can hold steps of earlier local days.
        let (per_day, near) = (self.steps_per_day(), |held: i32| (day - 1..=day).contains(&held));
        for (block, &held) in self.utc_days.iter().enumerate().filter(|&(_, &held)| near(held)) {
            for (step, at) in (block * per_day..(block + 1) * per_day).enumerate() {
                let local = step as i64 * self.step_minutes + i64::from(self.offsets_quarters[at]) * QUARTER_MINUTES;
                if i64::from(held - day) * DAY_MINUTES + local < 0 {
                    self.kw[at] = f32::NAN;
                }
            }
        }
        let blocks = self.utc_days.partition_point(|&held| held < day - 1);
        let steps = blocks * self.steps_per_day();
        self.utc_days.drain(..blocks);
        self.kw.drain(..steps);
        self.offsets_quarters.drain(..steps);
        self.impossible.drop_first(steps);
    }

    /// The readings of one local day, by the hour. Impossible ones are missing, unless they are to be kept.
    pub fn day(&self, date: Date, keep_readings: bool) -> DayLoad {
        let (mut sums, mut counts) = ([0.0; 24], [0_u16; 24]);
        let (mut first, mut last, mut constant, mut dropped) = (None, 0, true, 0);
        for (at, minute) in self.steps_on(date.unix_days()) {
            if self.is_dropped(at, keep_readings) {
                dropped += 1;
                continue;
            }
            sums[minute / 60] += f64::from(self.kw[at]);
            counts[minute / 60] += 1;
            constant &= self.kw[at] == self.kw[*first.get_or_insert(at)];
            last = at;
        }
        let set_back =
            first.map_or(0, |at| i16::from(self.offsets_quarters[at]) - i16::from(self.offsets_quarters[last]));
        // No clock changes by more than two hours: a larger jump is a change in how the times were sent.
        let length_hours = 24.0 + f64::from(set_back.clamp(-8, 8)) / 4.0;
        let steps = f64::from(counts.iter().sum::<u16>());
        let mean = |sum: f64, count: f64| if count > 0.0 { sum / count } else { f64::NAN };
        DayLoad {
            curve: std::array::from_fn(|hour| mean(sums[hour], counts[hour].into()) as f32),
            minutes: counts.map(|count| count * self.step_minutes as u16),
            mean_kw: mean(sums.iter().sum(), steps),
            length_hours,
            coverage: (steps * self.step_minutes as f64 / (60.0 * length_hours)).min(1.0),
            constant,
            impossible: self.readings_in(dropped) as u16,
        }
    }

    /// The position and the wall-clock minute of each step that has a reading on a local day, in order of time.
    fn steps_on(&self, day: i32) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let per_day = self.steps_per_day();
        let first = self.utc_days.partition_point(|&held| held < day - 1);
        let near = self.utc_days[first..].iter().take_while(|&&held| held <= day + 1).count();
        (first..first + near).flat_map(move |block| {
            let (start, midnight) = (block * per_day, i64::from(self.utc_days[block] - day) * DAY_MINUTES);
            let offsets = self.offsets_quarters[start..][..per_day].iter().enumerate();
            offsets.filter_map(move |(step, &offset)| {
                let minute = midnight + step as i64 * self.step_minutes + i64::from(offset) * QUARTER_MINUTES;
                let present = (0..DAY_MINUTES).contains(&minute) && !self.kw[start + step].is_nan();
                present.then_some((start + step, minute as usize))
            })
        })
    }

    fn steps_per_day(&self) -> usize {
        (DAY_MINUTES / self.step_minutes) as usize
    }

    /// Adds empty days, and divides the steps when `step_minutes` is finer than before.
    fn make_room(&mut self, new_days: Vec<i32>, step_minutes: i64) -> Result<()> {
        let (per_day, old_per_day) = ((DAY_MINUTES / step_minutes) as usize, self.steps_per_day());
        let length = (self.utc_days.len() + new_days.len()) * per_day;
        if per_day == old_per_day && self.utc_days.last() < new_days.first() {
            let more = length - self.kw.len();
            memory::reserve(&mut self.kw, more)?;
            memory::reserve(&mut self.offsets_quarters, more)?;
            memory::reserve(&mut self.utc_days, new_days.len())?;
            self.impossible.resize(length)?;
            self.kw.resize(length, f32::NAN);
            self.offsets_quarters.resize(length, 0);
            self.utc_days.extend(new_days);
            return Ok(());
        }
        let mut utc_days = memory::collect(self.utc_days.iter().copied().chain(new_days))?;
        utc_days.sort_unstable();
        let (mut kw, mut offsets_quarters) = (memory::filled(f32::NAN, length)?, memory::filled(0, length)?);
        let mut impossible = Marks::default();
        impossible.resize(length)?;
        for (old_block, day) in self.utc_days.iter().enumerate() {
            let start = utc_days.partition_point(|held| held < day) * per_day;
            for step in 0..per_day {
                let old = old_block * old_per_day + step * old_per_day / per_day;
                (kw[start + step], offsets_quarters[start + step]) = (self.kw[old], self.offsets_quarters[old]);
                impossible.set(start + step, self.impossible.get(old));
            }
        }
        *self = Self { step_minutes, utc_days, kw, offsets_quarters, impossible, ..*self };
        Ok(())
    }
}

fn utc_day(minute: i64) -> i32 {
    (minute / DAY_MINUTES) as i32
}

fn common_divisor(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
