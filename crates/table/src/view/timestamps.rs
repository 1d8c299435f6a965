//! The times of a grid, written as the input spelled its own.

use gridlens::base::resample::Grid;
use jiff::civil::Date;

use crate::cell::datetime::{self, DAY_MS};
use crate::layout::clock::Notation;
pub use crate::layout::spelling::Spelling;

/// One time as its file would spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelled<'a> {
    /// Seconds since 1970, which a writer of numbers formats faster than text.
    UnixSeconds {
        unix_ms: i64,
    },
    Text(&'a str),
}

/// The `timestamp` column of a result.
#[derive(Clone, Debug)]
pub struct Timestamps {
    pub grid: Grid,
    spelling: Spelling,
    /// 1 where the input stamped the ends of its intervals, so that the output does too.
    shift: usize,
    text: String,
}

impl Timestamps {
    pub(super) fn new(grid: Grid, spelling: Spelling, at_ends: bool) -> Self {
        Self { grid, spelling, shift: at_ends.into(), text: String::new() }
    }

    /// The time of the grid's `cell`.
    pub fn spell(&mut self, cell: usize) -> Spelled<'_> {
        self.spell_time(self.grid.time_ms(cell + self.shift))
    }

    /// Any time, such as the start of a month.
    pub fn spell_time(&mut self, unix_ms: i64) -> Spelled<'_> {
        if self.spelling.notation == (Notation::Unix { digits: 0 }) {
            return Spelled::UnixSeconds { unix_ms };
        }
        let finer = |one: &i64| (one % 1000 != 0, one % 60_000 != 0);
        let finest_ms = std::cmp::max_by_key(self.grid.start_ms, self.grid.period_ms, finer);
        self.text.clear();
        self.spelling.write(&mut self.text, unix_ms, finest_ms).expect("a String takes any text");
        Spelled::Text(&self.text)
    }

    /// The date on the meter's clock at a time.
    pub fn date(&self, unix_ms: i64) -> Option<Date> {
        datetime::civil(self.spelling.moment(unix_ms).wall_ms()).map(|time| time.date())
    }

    /// The first instant of a date on the meter's clock. Some zones skip or repeat their midnight.
    pub fn start_of(&self, date: Date) -> i64 {
        let wall_ms = datetime::midnight_ms(date);
        let by_offset_at = |unix_ms: i64| wall_ms - i64::from(self.spelling.moment(unix_ms).offset_s) * 1000;
        let tried = [wall_ms - DAY_MS, wall_ms + DAY_MS].map(by_offset_at).into_iter();
        tried
            .filter(|&unix_ms| self.spelling.moment(unix_ms).wall_ms() >= wall_ms)
            .min()
            .unwrap_or(by_offset_at(wall_ms))
    }

    /// What the meter's clock showed at the start of `cell`, in ms from 1970, for a chart's axis.
    pub fn wall_ms(&self, cell: usize) -> i64 {
        self.spelling.moment(self.grid.time_ms(cell)).wall_ms()
    }
}
