//! A cell of a list that people type, which may hold a day, a time of day or both.

use anyhow::Result;
use jiff::civil::Date;

use crate::cell::datetime::{self, DAY_MS};
use crate::layout::reader::Table;

/// When something starts or ends, as its cell has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// A date alone.
    Day(Date),
    /// A date with ` 00:00:00`, which is how workbooks and databases write a date alone as well as its midnight.
    DayOrMidnight(Date),
    /// A time on the wall clock, in milliseconds from 1970, and the offset from UTC that was written with it.
    Time { wall_ms: i64, offset_s: Option<i32> },
    /// Milliseconds from midnight, with no date.
    TimeOfDay(i64),
}

impl Table {
    /// A date, a time or both, which must be there.
    pub fn when(&self, column: usize) -> Result<When> {
        let cell = self.cell(column);
        if let Some((written, time)) = datetime::date_time(cell).or_else(|| datetime::compact(cell)) {
            let date = self.settle_date(column, written)?;
            return Ok(match time {
                None => When::Day(date),
                Some(time) if time.ms_of_day == 0 && time.offset_s.is_none() && !cell.contains('T') => {
                    When::DayOrMidnight(date)
                }
                Some(time) => {
                    When::Time { wall_ms: datetime::midnight_ms(date) + time.ms_of_day, offset_s: time.offset_s }
                }
            });
        }
        if let Some(time) = datetime::time_of_day(cell).filter(|time| time.offset_s.is_none()) {
            return Ok(When::TimeOfDay(time.ms_of_day));
        }
        let problem = "is not a date such as 2023-01-16, nor a time such as 2023-01-16T06:00";
        let date = self.date(column).map_err(|_| self.error(column, problem))?;
        // A spreadsheet's count of days, whose few decimals give the time only to the minute.
        let minutes = (self.number(column)?.fract() * (DAY_MS / 60_000) as f64).round() as i64;
        let wall_ms = datetime::midnight_ms(date) + minutes * 60_000;
        Ok(if minutes == 0 { When::DayOrMidnight(date) } else { When::Time { wall_ms, offset_s: None } })
    }
}
