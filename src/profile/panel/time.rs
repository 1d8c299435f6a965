//! Minutes on a site's wall clock.

use std::fmt;
use std::ops::{Add, Sub};

use super::date::Date;
use crate::base::{Result, ensure};

/// The minutes of a day on which the clocks do not change.
pub(crate) const DAY_MINUTES: i32 = 24 * 60;

/// A minute on the local wall clock, with no time zone. In the hour that autumn repeats, it names both passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i32);

impl Time {
    /// A time of day, from 00:00 to 24:00.
    pub fn new(date: Date, hour: i32, minute: i32) -> Result<Self> {
        let is_time = (0..24).contains(&hour) && (0..60).contains(&minute) || (hour, minute) == (24, 0);
        ensure!(is_time, InvalidArgument, "{hour:02}:{minute:02} is not a time of day");
        Ok(Self::midnight(date) + (60 * hour + minute))
    }

    /// The start of a day.
    pub fn midnight(date: Date) -> Self {
        Self(date.unix_days() * DAY_MINUTES)
    }

    /// The time written as the number `YYYYMMDDhhmm`.
    pub fn from_digits(digits: i64) -> Result<Self> {
        let date = Date::from_digits((digits / 10_000).clamp(0, i32::MAX.into()) as i32)?;
        Self::new(date, (digits / 100 % 100) as i32, (digits % 100) as i32)
    }

    /// The number `YYYYMMDDhhmm`.
    pub fn digits(self) -> i64 {
        i64::from(self.date().digits()) * 10_000 + i64::from(self.minute_of_day() / 60 * 100 + self.0 % 60)
    }

    /// The minute in which a wall clock shows `wall_ms`, counted from 1970, if that is from 1971 to 2200.
    pub fn from_wall_ms(wall_ms: i64) -> Option<Self> {
        let minutes = wall_ms.div_euclid(60_000);
        Date::from_unix_days(minutes.div_euclid(DAY_MINUTES.into())).map(|_| Self(minutes as i32))
    }

    /// Its day.
    pub fn date(self) -> Date {
        Date::EPOCH + self.0.div_euclid(DAY_MINUTES)
    }

    /// The minutes since midnight.
    pub fn minute_of_day(self) -> i32 {
        self.0.rem_euclid(DAY_MINUTES)
    }
}

impl Add<i32> for Time {
    type Output = Self;

    fn add(self, minutes: i32) -> Self {
        Self(self.0 + minutes)
    }
}

impl Sub<i32> for Time {
    type Output = Self;

    fn sub(self, minutes: i32) -> Self {
        Self(self.0 - minutes)
    }
}

impl Sub for Time {
    type Output = i32;

    fn sub(self, earlier: Self) -> i32 {
        self.0 - earlier.0
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}T{:02}:{:02}", self.date(), self.minute_of_day() / 60, self.minute_of_day() % 60)
    }
}
