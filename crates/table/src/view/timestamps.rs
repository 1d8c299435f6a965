//! The times of a grid, written as the input spelled its own.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use gridlens::base::resample::Grid;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::cell::datetime::{self, DateOrder};
use crate::layout::clock::{Clock, Moment, Notation};
use crate::layout::reader::Table;

/// How a file writes its times. Spellings that programs seldom read, such as a month's name, become ISO 8601.
#[derive(Clone, Debug)]
pub struct Spelling {
    notation: Notation,
    order: DateOrder,
    separator: char,
    joiner: char,
    has_seconds: bool,
    offset: OffsetStyle,
    zone: Option<TimeZone>,
    /// The offsets that the file gave, each from the time at which it was first seen.
    offsets_s: BTreeMap<i64, i32>,
    last_offset_s: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum OffsetStyle {
    Absent,
    Zulu,
    Numeric,
}

impl Spelling {
    /// The spelling of the row that `clock` has just read.
    pub fn of(table: &Table, clock: &Clock) -> Self {
        let cell = table.cell(clock.column);
        let (date, time) = datetime::date_time(cell).unzip();
        let time = clock.time_of_day.map_or(time.flatten(), |at| datetime::time_of_day(table.cell(at)));
        let numeric = date.filter(|_| !cell.chars().take(6).any(char::is_alphabetic));
        let written = numeric.and_then(|date| date.order.or(table.date_order()).zip(date.separator));
        let (order, separator) = written.unwrap_or((DateOrder::Ymd, '-'));
        Self {
            notation: clock.notation,
            order,
            separator,
            joiner: if cell.contains('T') && !cell.contains(' ') { 'T' } else { ' ' },
            has_seconds: time.is_some_and(|time| time.has_seconds),
            offset: match time.and_then(|time| time.offset_s) {
                None => OffsetStyle::Absent,
                Some(_) if cell.ends_with('Z') => OffsetStyle::Zulu,
                Some(_) => OffsetStyle::Numeric,
            },
            zone: clock.zone.clone(),
            offsets_s: BTreeMap::new(),
            last_offset_s: None,
        }
    }

    /// Takes note of a row's offset.
    #[inline]
    pub fn observe(&mut self, moment: Moment) {
        if self.last_offset_s.replace(moment.offset_s) != Some(moment.offset_s) {
            self.offsets_s.insert(moment.unix_ms, moment.offset_s);
        }
    }

    pub fn moment(&self, unix_ms: i64) -> Moment {
        let in_zone =
            self.zone.as_ref().and_then(|zone| Some(zone.to_offset(Timestamp::from_millisecond(unix_ms).ok()?)));
        let seen = || self.offsets_s.range(..=unix_ms).next_back().or(self.offsets_s.first_key_value());
        let offset_s = in_zone.map_or_else(|| seen().map_or(0, |(_, &offset_s)| offset_s), |offset| offset.seconds());
        Moment { unix_ms, offset_s }
    }

    /// One time, for a message.
    pub fn text(&self, unix_ms: i64) -> String {
        let mut text = String::new();
        self.write(&mut text, unix_ms, unix_ms).expect("a String takes any text");
        text
    }

    /// Writes a time as finely as `finest_ms`, a time or a period, needs.
    fn write(&self, text: &mut String, unix_ms: i64, finest_ms: i64) -> fmt::Result {
        let Moment { offset_s, .. } = self.moment(unix_ms);
        let offset_s = if self.offset == OffsetStyle::Zulu { 0 } else { offset_s };
        let time = match (self.notation, datetime::civil(Moment { unix_ms, offset_s }.wall_ms())) {
            (Notation::Unix { digits: digits @ 1.. }, _) => {
                return write!(text, "{}", i128::from(unix_ms) * 10_i128.pow(digits - 3));
            }
            (Notation::Unix { .. }, _) | (_, None) => return write!(text, "{}", unix_ms as f64 / 1000.0),
            (_, Some(time)) => time,
        };
        let (year, month, day, by) = (time.year(), time.month(), time.day(), self.separator);
        match self.order {
            DateOrder::Ymd => write!(text, "{year:04}{by}{month:02}{by}{day:02}")?,
            DateOrder::Dmy => write!(text, "{day:02}{by}{month:02}{by}{year:04}")?,
            DateOrder::Mdy => write!(text, "{month:02}{by}{day:02}{by}{year:04}")?,
        }
        write!(text, "{}{:02}:{:02}", self.joiner, time.hour(), time.minute())?;
        if self.has_seconds || finest_ms % 60_000 != 0 {
            write!(text, ":{:02}", time.second())?;
        }
        if finest_ms % 1000 != 0 {
            write!(text, ".{:03}", time.millisecond())?;
        }
        let (sign, minutes) = (if offset_s < 0 { '-' } else { '+' }, offset_s.abs() / 60);
        match self.offset {
            OffsetStyle::Absent => Ok(()),
            OffsetStyle::Zulu => text.write_char('Z'),
            OffsetStyle::Numeric => write!(text, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}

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
        let unix_ms = self.grid.time_ms(cell + self.shift);
        if self.spelling.notation == (Notation::Unix { digits: 0 }) {
            return Spelled::UnixSeconds { unix_ms };
        }
        let finer = |one: &i64| (one % 1000 != 0, one % 60_000 != 0);
        let finest_ms = std::cmp::max_by_key(self.grid.start_ms, self.grid.period_ms, finer);
        self.text.clear();
        self.spelling.write(&mut self.text, unix_ms, finest_ms).expect("a String takes any text");
        Spelled::Text(&self.text)
    }

    /// What the meter's clock showed at the start of `cell`, in ms from 1970, for a chart's axis.
    pub fn wall_ms(&self, cell: usize) -> i64 {
        self.spelling.moment(self.grid.time_ms(cell)).wall_ms()
    }
}
