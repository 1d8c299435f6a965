//! Days of the Gregorian calendar, with no time zone.

use std::fmt;
use std::ops::{Add, RangeInclusive, Sub};

use crate::base::{Result, fail};

/// Meter data older or newer than this is a time in the wrong unit.
const YEARS: RangeInclusive<i32> = 1971..=2200;
/// From 0000-03-01 to 1970-01-01. Years counted from March end on their leap day.
const DAYS_TO_1970: i32 = 719_468;
const DAYS_IN_400_YEARS: i32 = 146_097;

/// A local day, from 1971 to 2200.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// 1970-01-01, from which days are counted.
    pub(super) const EPOCH: Self = Self(0);

    /// The day with this year, month (from 1) and day of the month.
    pub fn new(year: i32, month: i32, day: i32) -> Result<Self> {
        if YEARS.contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day) {
            let date = Self::from_civil(year, month, day);
            if date.civil() == (year, month, day) {
                return Ok(date);
            }
        }
        fail!(InvalidArgument, "{year:04}-{month:02}-{day:02} is not a day from {} to {}", YEARS.start(), YEARS.end())
    }

    /// The day written as the number `YYYYMMDD`.
    pub fn from_digits(digits: i32) -> Result<Self> {
        Self::new(digits / 10_000, digits / 100 % 100, digits % 100)
    }

    /// The number `YYYYMMDD`.
    pub fn digits(self) -> i32 {
        let (year, month, day) = self.civil();
        year * 10_000 + month * 100 + day
    }

    /// The year, the month and the day of the month.
    pub fn civil(self) -> (i32, i32, i32) {
        let days = self.0 + DAYS_TO_1970;
        let century = (4 * days + 3) / DAYS_IN_400_YEARS;
        let of_century = days - century * DAYS_IN_400_YEARS / 4;
        let year = (4 * of_century + 3) / 1461;
        let of_year = of_century - year * 1461 / 4;
        let from_march = (5 * of_year + 2) / 153;
        let day = of_year - (153 * from_march + 2) / 5 + 1;
        (100 * century + year + i32::from(from_march >= 10), (from_march + 2) % 12 + 1, day)
    }

    /// From 0 on Monday to 6 on Sunday.
    pub fn weekday(self) -> u8 {
        (self.0 + 3).rem_euclid(7) as u8
    }

    /// Every day from this one to `last`.
    pub fn through(self, last: Self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.0..=last.0).map(Self)
    }

    /// The day that lies `days` after 1970-01-01, if it is in range.
    pub(crate) fn from_unix_days(days: i64) -> Option<Self> {
        const FIRST: i64 = Date::from_civil(*YEARS.start(), 1, 1).0 as i64;
        const LAST: i64 = Date::from_civil(*YEARS.end(), 12, 31).0 as i64;
        (FIRST..=LAST).contains(&days).then_some(Self(days as i32))
    }

    /// Days since 1970-01-01.
    pub fn unix_days(self) -> i32 {
        self.0
    }

    pub(crate) fn first_of_month(self) -> Self {
        self - (self.civil().2 - 1)
    }

    /// January to June or July to December, whichever holds this day.
    pub(crate) fn half_year(self) -> RangeInclusive<Self> {
        let (year, month, _) = self.civil();
        let (first_month, last_month, last_day) = if month <= 6 { (1, 6, 30) } else { (7, 12, 31) };
        Self::from_civil(year, first_month, 1)..=Self::from_civil(year, last_month, last_day)
    }

    const fn from_civil(year: i32, month: i32, day: i32) -> Self {
        let year = year - (month <= 2) as i32;
        let of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
        Self(365 * year + year / 4 - year / 100 + year / 400 + of_year - DAYS_TO_1970)
    }
}

impl Add<i32> for Date {
    type Output = Self;

    fn add(self, days: i32) -> Self {
        Self(self.0 + days)
    }
}

impl Sub<i32> for Date {
    type Output = Self;

    fn sub(self, days: i32) -> Self {
        Self(self.0 - days)
    }
}

impl Sub for Date {
    type Output = i32;

    fn sub(self, earlier: Self) -> i32 {
        self.0 - earlier.0
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (year, month, day) = self.civil();
        write!(f, "{year:04}-{month:02}-{day:02}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_follows_the_one_before_it() {
        // 1971-01-01 was a Friday, 365 days after the epoch.
        let mut expected = (365, 4);
        for year in YEARS {
            let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let lengths = [31, 28 + i32::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
            for (month, length) in (1..).zip(lengths) {
                for day in 1..=length {
                    let date = Date::new(year, month, day).unwrap();
                    assert_eq!((date.unix_days(), date.weekday()), expected);
                    expected = (expected.0 + 1, (expected.1 + 1) % 7);
                }
                assert!(Date::new(year, month, length + 1).is_err());
            }
        }
    }
}
