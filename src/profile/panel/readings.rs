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
    pub fn date(&self) -> Option<Date> {
        let local_minute = self.utc_minute + i64::from(self.offset_quarters) * QUARTER_MINUTES;
        Date::from_unix_days(local_minute.div_euclid(DAY_MINUTES))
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
        let mut placed = memory::with_capacity(n)?;
        for index in (0..n).filter(|&index| !self.kw[index].is_nan()) {
            placed.push(self.place_one(index, minutes)?);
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

    fn place_one(&self, index: usize, minutes: i64) -> Result<CheckedReading> {
        let (time_ms, kw) = (self.times_ms[index], self.kw[index]);
        let offset_s = self.utc_offsets_s.get(index).copied().unwrap_or(0);
        if kw.is_infinite() {
            fail!(BadData, "reading {index} is {kw:e} kW, which no site draws");
        }
        if !(-MOST_OFFSET_S..=MOST_OFFSET_S).contains(&offset_s) || offset_s % 900 != 0 {
            fail!(BadData, "reading {index} has a UTC offset of {offset_s} s, which no time zone has");
        }
        let offset_minutes = i64::from(offset_s / 60);
        let middle_ms = time_ms.saturating_add(offset_minutes * MINUTE_MS + self.interval_ms / 2);
        let placed = CheckedReading {
            utc_minute: middle_ms.div_euclid(self.interval_ms) * minutes - offset_minutes,
            index,
            kw: (kw as f32).clamp(f32::MIN, f32::MAX),
            offset_quarters: (offset_minutes / QUARTER_MINUTES) as i8,
        };
        match placed.date() {
            Some(_) => Ok(placed),
            None => fail!(BadData, "reading {index} has the time {time_ms} ms, which is not from 1971 to 2200"),
        }
    }
}
