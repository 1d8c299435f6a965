//! One site's readings.
//!
//! They lie on a grid of UTC time, so a reading sent again replaces the old one, and the hour that repeats in autumn
//! has two places. Only days that have readings take memory: five bytes a step.

use super::date::Date;
use super::day::DayLoad;
use super::readings::{CheckedReading, DAY_MINUTES, MINUTE_MS, QUARTER_MINUTES};
use crate::base::{Result, memory};

#[derive(Clone, Debug)]
pub(super) struct Series {
    /// Divides an hour, and every interval and UTC offset that the site has had.
    step_minutes: i64,
    /// The UTC days that are held, ascending. Each has a day's steps in `kw` and `offsets_quarters`.
    utc_days: Vec<i32>,
    kw: Vec<f32>,
    offsets_quarters: Vec<i8>,
}

impl Default for Series {
    fn default() -> Self {
        Self { step_minutes: 60, utc_days: Vec::new(), kw: Vec::new(), offsets_quarters: Vec::new() }
    }
}

impl Series {
    /// Stores readings that are in order of time. A failure changes nothing.
    pub fn add(&mut self, readings: &[CheckedReading], interval_ms: i64) -> Result<()> {
        let minutes = interval_ms / MINUTE_MS;
        let (mut step, mut new_days) = (self.step_minutes, Vec::new());
        for reading in readings {
            step = common_divisor(common_divisor(minutes, step), reading.utc_minute % 60);
            for day in [reading.utc_minute, reading.utc_minute + minutes - 1].map(utc_day) {
                if new_days.last().is_none_or(|&last| last < day) {
                    new_days.push(day);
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
        Ok(())
    }

    /// Drops the readings of local days before `date`.
    pub fn forget_before(&mut self, date: Date) {
        let stale: Vec<usize> = self.steps_on(date - 1).chain(self.steps_on(date - 2)).map(|(at, _)| at).collect();
        stale.into_iter().for_each(|at| self.kw[at] = f32::NAN);
        let blocks = self.utc_days.partition_point(|&day| day < date.unix_days() - 1);
        let steps = blocks * self.steps_per_day();
        self.utc_days.drain(..blocks);
        self.kw.drain(..steps);
        self.offsets_quarters.drain(..steps);
    }

    /// The readings of one local day, by the hour.
    pub fn day(&self, date: Date) -> DayLoad {
        let (mut sums, mut counts) = ([0.0; 24], [0_u16; 24]);
        let (mut first, mut last, mut constant) = (None, 0, true);
        for (at, minute) in self.steps_on(date) {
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
        }
    }

    /// The position and the wall-clock minute of each step that has a reading on a local day, in order of time.
    fn steps_on(&self, date: Date) -> impl Iterator<Item = (usize, usize)> {
        let (day, per_day) = (date.unix_days(), self.steps_per_day());
        let first = self.utc_days.partition_point(|&held| held < day - 1);
        let near = (first..self.utc_days.len()).take_while(move |&block| self.utc_days[block] <= day + 1);
        near.flat_map(move |block| {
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
            self.kw.resize(length, f32::NAN);
            self.offsets_quarters.resize(length, 0);
            self.utc_days.extend(new_days);
            return Ok(());
        }
        let mut utc_days = [&self.utc_days[..], &new_days].concat();
        utc_days.sort();
        let (mut kw, mut offsets_quarters) = (memory::filled(f32::NAN, length)?, memory::filled(0, length)?);
        for (old_block, day) in self.utc_days.iter().enumerate() {
            let start = utc_days.partition_point(|held| held < day) * per_day;
            for step in 0..per_day {
                let old = old_block * old_per_day + step * old_per_day / per_day;
                (kw[start + step], offsets_quarters[start + step]) = (self.kw[old], self.offsets_quarters[old]);
            }
        }
        *self = Self { step_minutes, utc_days, kw, offsets_quarters };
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
