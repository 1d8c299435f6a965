//! A site's readings as its wall clock shows them: by the hour, by the interval, or for many days at once.

use super::date::Date;
use super::day::DayLoad;
use super::readings::{DAY_MINUTES, QUARTER_MINUTES};
use super::series::Series;

/// One interval of a local day.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    /// Its start on the wall clock, from midnight.
    pub minute: i32,
    /// NaN if it is missing or impossible.
    pub kw: f32,
    pub is_impossible: bool,
}

impl Series {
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
            mean_kw: mean(sums.iter().sum(), steps),
            length_hours,
            coverage: (steps * self.step_minutes as f64 / (60.0 * length_hours)).min(1.0),
            constant,
            impossible: self.readings_in(dropped) as u16,
        }
    }

    /// Every interval of a local day, with or without a reading, in order of time. An hour that the clocks repeat comes
    /// twice, and one that they skip is left out. `minutes` is the length of an interval.
    pub fn intervals(&self, date: Date, minutes: i32, keep_readings: bool) -> Vec<Interval> {
        let missing = |minute: i32| Interval { minute, kw: f32::NAN, is_impossible: false };
        let Some((first, _)) = self.steps_on(date.unix_days()).next() else {
            return (0..DAY_MINUTES as i32).step_by(minutes as usize).map(missing).collect();
        };
        let offset_minutes = |at: usize| i64::from(self.offsets_quarters[at]) * QUARTER_MINUTES;
        let (midnight, mut offset) = (i64::from(date.unix_days()) * DAY_MINUTES, offset_minutes(first));
        let mut intervals = Vec::with_capacity((25 * 60 / minutes) as usize);
        for utc_minute in (midnight - offset..).step_by(self.step_minutes as usize) {
            let reading = self.position(utc_minute).filter(|&at| !self.kw[at].is_nan());
            // Through a gap, the clock is taken to run as it did before.
            offset = reading.map_or(offset, offset_minutes);
            let minute = (utc_minute + offset - midnight) as i32;
            if minute >= DAY_MINUTES as i32 {
                break;
            } else if minute >= 0 && minute % minutes == 0 {
                intervals.push(match reading {
                    Some(at) if self.is_dropped(at, keep_readings) => {
                        Interval { is_impossible: true, ..missing(minute) }
                    }
                    Some(at) => Interval { kw: self.kw[at], ..missing(minute) },
                    None => missing(minute),
                });
            }
        }
        intervals
    }

    /// Fills whole local days from `first` on with the readings, in intervals of `minutes`. An hour that the clocks
    /// repeat gets the mean of its two passes. A missing or impossible reading is NaN.
    pub fn fill_days(&self, first: Date, minutes: i32, keep_readings: bool, cells: &mut [f32]) {
        cells.fill(f32::NAN);
        let (first, minutes, per_day) = (first.unix_days(), i64::from(minutes), self.steps_per_day());
        let end = first + (cells.len() as i64 * minutes / DAY_MINUTES) as i32;
        let near = |day: i32| self.utc_days.partition_point(|&held| held < day);
        let merge = |cell: &mut f32, kw: f32| {
            let both = if kw.is_nan() { *cell } else { (*cell + kw) / 2.0 };
            *cell = if cell.is_nan() { kw } else { both };
        };
        for block in near(first - 1)..near(end + 1) {
            let (steps, midnight) = (self.steps_of(block), i64::from(self.utc_days[block] - first) * DAY_MINUTES);
            let cell_of = |at: usize| {
                let since_midnight = (at - steps.start) as i64 * self.step_minutes;
                (midnight + since_midnight + i64::from(self.offsets_quarters[at]) * QUARTER_MINUTES).div_euclid(minutes)
            };
            // Nearly every day has one offset and no impossible reading, and is copied as it lies.
            let is_plain = minutes == self.step_minutes && self.has_one_offset(block) && !self.impossible.any(&steps);
            match usize::try_from(cell_of(steps.start)).ok().and_then(|start| cells.get_mut(start..start + per_day)) {
                Some(cells) if is_plain => {
                    cells.iter_mut().zip(&self.kw[steps]).for_each(|(cell, &kw)| merge(cell, kw))
                }
                _ => {
                    for at in steps.clone().filter(|&at| !self.is_dropped(at, keep_readings)) {
                        if let Some(cell) = usize::try_from(cell_of(at)).ok().and_then(|cell| cells.get_mut(cell)) {
                            merge(cell, self.kw[at]);
                        }
                    }
                }
            }
        }
    }
}
