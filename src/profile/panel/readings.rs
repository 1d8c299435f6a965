//! Interval readings as a caller gives them, checked and placed on the local clock.

use super::date::Date;
use crate::base::{Result, fail, memory};

pub(super) const MINUTE_MS: i64 = 60_000;
pub(super) const DAY_MINUTES: i64 = 24 * 60;
/// Every time zone in use is a whole number of quarter hours from UTC.
pub(super) const QUARTER_MINUTES: i64 = 15;
const MOST_OFFSET_S: i32 = 18 * 3600;

/// Interval readings of one site, in any order.
#[derive(Clone, Copy, Debug)]
pub struct Readings<'a> {
    /// The start of each interval, in Unix milliseconds.
    pub times_ms: &'a [i64],
    /// Seconds that the site's clock was ahead of UTC at each time. Empty means zero: the times are those of the wall
    /// clock.
    pub utc_offsets_s: &'a [i32],
    /// Mean power over each interval. NaN is missing.
    pub kw: &'a [f64],
    /// The length of an interval: a whole number of minutes that divides an hour.
    pub interval_ms: i64,
}

/// A checked reading.
#[derive(Clone, Copy, Debug)]
pub(super) struct CheckedReading {
    pub utc_minute: i64,
    index: usize,
    pub kw: f32,
    pub offset_quarters: i8,
}

impl CheckedReading {
    pub fn local_minute(&self) -> i64 {
        self.utc_minute + i64::from(self.offset_quarters) * QUARTER_MINUTES
    }
}

impl Readings<'_> {
    /// The readings that are present, in order of time, each moved to the nearest interval of the local clock.
    pub(super) fn place(&self) -> Result<Vec<CheckedReading>> {
        let minutes = self.interval_ms / MINUTE_MS;
        if minutes <= 0 || self.interval_ms % MINUTE_MS != 0 || 60 % minutes != 0 {
            fail!(
                InvalidArgument,
                "an interval of {} ms is not a whole number of minutes that divides an hour",
                self.interval_ms
            );
        }
        let n = self.times_ms.len();
        if self.kw.len() != n || ![0, n].contains(&self.utc_offsets_s.len()) {
            fail!(InvalidArgument, "times, offsets and powers differ in number");
        }
        let (mut placed, mut is_ascending) = (memory::with_capacity::<CheckedReading>(n)?, true);
        // The time, the offset and the minute of UTC of the reading that would follow the last on the same day.
        let (mut expected, mut day_end) = (None, 0);
        for (index, (&time_ms, &kw)) in
            self.times_ms.iter().zip(self.kw).enumerate().filter(|(_, (_, kw))| !kw.is_nan())
        {
            if kw.is_infinite() {
                fail!(BadData, "reading {index} is {kw:e} kW, which no site draws");
            }
            let (kw, offset_s) =
                ((kw as f32).clamp(f32::MIN, f32::MAX), self.utc_offsets_s.get(index).copied().unwrap_or(0));
            let utc_minute = match expected {
                Some((next_ms, next_s, minute)) if (next_ms, next_s) == (time_ms, offset_s) && minute < day_end => {
                    minute
                }
                _ => {
                    let minute = self.utc_minute(index, minutes)?;
                    is_ascending &= expected.is_none_or(|(.., next_minute)| next_minute <= minute);
                    day_end = minute + DAY_MINUTES - (minute + i64::from(offset_s / 60)) % DAY_MINUTES;
                    minute
                }
            };
            expected = Some((time_ms + self.interval_ms, offset_s, utc_minute + minutes));
            placed.push(CheckedReading { utc_minute, index, kw, offset_quarters: (offset_s / 900) as i8 });
        }
        if is_ascending {
            return Ok(placed);
        }
        placed.sort_unstable_by_key(|reading| (reading.utc_minute, reading.index));
        let clash = |[a, b]: &&[CheckedReading; 2]| b.utc_minute - a.utc_minute < minutes && a.kw != b.kw;
        match placed.array_windows().find(clash) {
            Some([a, b]) => fail!(
                BadData,
                "readings {} and {} ({} and {} kW) fall in the same {minutes}-minute interval",
                a.index,
                b.index,
                a.kw,
                b.kw
            ),
            None => Ok(placed),
        }
    }

    /// The start of the interval of the local clock that is nearest to a reading.
    fn utc_minute(&self, index: usize, minutes: i64) -> Result<i64> {
        let (time_ms, offset_minutes) =
            (self.times_ms[index], i64::from(check_offset(self.utc_offsets_s, index)? / 60));
        let middle_ms = time_ms.saturating_add(offset_minutes * MINUTE_MS + self.interval_ms / 2);
        let local_minute = middle_ms.div_euclid(self.interval_ms) * minutes;
        if Date::from_unix_days(local_minute.div_euclid(DAY_MINUTES)).is_none() {
            fail!(BadData, "reading {index} has the time {time_ms} ms, which is not from 1971 to 2200");
        }
        Ok(local_minute - offset_minutes)
    }
}

/// The UTC offset of a reading, which is zero where none are given.
#[inline]
pub(super) fn check_offset(offsets_s: &[i32], index: usize) -> Result<i32> {
    let offset_s = offsets_s.get(index).copied().unwrap_or(0);
    if !(-MOST_OFFSET_S..=MOST_OFFSET_S).contains(&offset_s) || offset_s % 900 != 0 {
        fail!(BadData, "reading {index} has a UTC offset of {offset_s} s, which no time zone has");
    }
    Ok(offset_s)
}
