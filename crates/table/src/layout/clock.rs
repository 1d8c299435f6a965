//! A table's time column, read as instants.
//!
//! A time without an offset is wall-clock time. `--timezone` places it; with no zone it is kept as it reads, as if in
//! UTC. In the hour that autumn repeats, the order of the rows tells the first pass from the second.

use std::cell::{Cell, RefCell};

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::column::Kind;
use super::names;
use super::reader::Table;
use crate::cell::datetime::{self, DAY_MS, WrittenTime};
use crate::cell::number;

/// No zone has set its clocks back by more.
const LONGEST_FOLD_MS: i64 = 3 * 3_600_000;
/// September 2001. A first column of numbers beyond it is taken for Unix time even without a name.
const RECENT_UNIX_S: f64 = 1e9;

/// An instant, and the offset from UTC of the clock that told it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub unix_ms: i64,
    pub offset_s: i32,
}

impl Moment {
    pub fn wall_ms(self) -> i64 {
        self.unix_ms + i64::from(self.offset_s) * 1000
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Calendar,
    /// `202103100015`, with this many digits.
    Compact(usize),
    /// A spreadsheet's count of days.
    Serial,
    /// Time since 1970, in units of 10^-digits seconds.
    Unix {
        digits: u32,
    },
}

pub struct Clock {
    pub column: usize,
    pub time_of_day: Option<usize>,
    pub notation: Notation,
    pub zone: Option<TimeZone>,
    has_offsets: Cell<Option<bool>>,
    /// The latest date as it was written, and its midnight.
    last_day: RefCell<(String, i64)>,
}

/// One series' way through the hour that autumn repeats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passage {
    last_ms: Option<i64>,
    last_in_fold_ms: Option<i64>,
    newest_first: bool,
    turned: bool,
}

impl Clock {
    pub fn find(table: &Table) -> Result<Self> {
        let column = time_column(table)?;
        let cells = || table.layout.head.iter().map(|row| row.cell(column)).filter(|cell| Kind::of(cell).is_value());
        let notation = match table.columns()[column].kind {
            Kind::Number => numeric_notation(&cells().collect::<Vec<_>>()),
            _ => Notation::Calendar,
        };
        let mut clock = Self {
            column,
            time_of_day: None,
            notation,
            zone: table.options.timezone.clone(),
            has_offsets: Cell::new(None),
            last_day: RefCell::default(),
        };
        if clock.gives_only_days(table) {
            clock.time_of_day = table.columns().iter().position(|column| column.kind == Kind::TimeOfDay);
        }
        Ok(clock)
    }

    /// Whether the first rows have dates and no times of day.
    pub fn gives_only_days(&self, table: &Table) -> bool {
        let is_day = |cell: &str| match self.notation {
            Notation::Calendar => datetime::date_time(cell).and_then(|(_, time)| time).is_none_or(|t| t.ms_of_day == 0),
            Notation::Compact(digits) => digits == 8,
            Notation::Serial => !cell.contains(['.', ',']),
            Notation::Unix { .. } => false,
        };
        self.time_of_day.is_none() && table.layout.head.iter().all(|row| is_day(row.cell(self.column)))
    }

    /// Whether `column` tells the time, for this clock or beside it.
    pub fn is_time(&self, table: &Table, column: usize) -> bool {
        let about = &table.columns()[column];
        let named = about.is_one_of(names::TIME) || about.is_one_of(names::INTERVAL_END);
        // A wide table may well have a site called T.
        column == self.column || about.kind > Kind::Number || named && about.bare.len() > 2
    }

    /// The time of the table's current row.
    #[inline]
    pub fn read(&self, table: &Table, passage: &mut Passage) -> Result<Moment> {
        let unreadable = || table.error(self.column, "is not a time like the others in its column");
        let (day_ms, mut time) = match self.notation {
            Notation::Unix { digits } => {
                let unix_ms = unix_ms(table, self.column, digits)?.ok_or_else(unreadable)?;
                return self.instant(unix_ms, 0).ok_or_else(unreadable);
            }
            Notation::Serial => (datetime::serial_ms(table.number(self.column)?).ok_or_else(unreadable)?, None),
            Notation::Calendar | Notation::Compact(_) => self.calendar(table)?,
        };
        if let Some(at) = self.time_of_day {
            time = Some(datetime::time_of_day(table.cell(at)).ok_or_else(|| table.error(at, "is not a time of day"))?);
        }
        let WrittenTime { ms_of_day, offset_s, .. } = time.unwrap_or_default();
        if self.has_offsets.replace(Some(offset_s.is_some())) == Some(offset_s.is_none()) && self.zone.is_none() {
            return Err(table.error(self.column, "is among times with and without a UTC offset; give --timezone"));
        }
        match offset_s {
            Some(offset_s) => {
                self.instant(day_ms + ms_of_day - i64::from(offset_s) * 1000, offset_s).ok_or_else(unreadable)
            }
            None => Ok(self.place(day_ms + ms_of_day, passage)),
        }
    }

    /// Whether [`Clock::read_plain`] suits this column.
    pub fn can_read_plain(&self) -> bool {
        self.time_of_day.is_none() && self.zone.is_none()
    }

    /// The time at the start of `line`, and its length, if [`Clock::read`] would need nothing more to read it: a Unix
    /// time, or a bare time on the same day as the row before.
    #[inline(always)]
    pub fn read_plain(&self, line: &str) -> Option<(Moment, usize)> {
        let (unix_ms, length) = match self.notation {
            Notation::Unix { digits: digits @ (0 | 3) } => {
                let (head, tail) = line.as_bytes().split_first_chunk()?;
                let (whole, rest) = number::take_digits(tail, number::eight_digits(*head)?);
                let length = Some(line.len() - rest.len()).filter(|&length| length == 10 + digits as usize)?;
                (if digits == 0 { whole * 1000 } else { whole }, length)
            }
            Notation::Calendar if self.has_offsets.get() == Some(false) => {
                let (day, day_ms) = &*self.last_day.borrow();
                let rest = line.strip_prefix(day.as_str()).filter(|_| !day.is_empty())?;
                let length = match rest.as_bytes() {
                    [b'T' | b' ', _, _, b':', _, _, b':', ..] => 9,
                    [b'T' | b' ', _, _, b':', ..] => 6,
                    _ => return None,
                };
                let time = datetime::time_after_date(rest.get(..length)?)??;
                (day_ms + time.offset_s.is_none().then_some(time.ms_of_day)?, day.len() + length)
            }
            _ => return None,
        };
        Some((Moment { unix_ms, offset_s: 0 }, length))
    }

    /// Whether the times read so far were wall-clock times that no zone placed.
    pub fn is_unplaced(&self) -> bool {
        self.zone.is_none() && !matches!(self.notation, Notation::Unix { .. }) && self.has_offsets.get() != Some(true)
    }

    /// The instant at which the zone's clocks showed `wall_ms`.
    #[inline]
    pub fn place(&self, wall_ms: i64, passage: &mut Passage) -> Moment {
        let Some((zone, wall)) = self.zone.as_ref().and_then(|zone| Some((zone, datetime::civil(wall_ms)?))) else {
            return Moment { unix_ms: wall_ms, offset_s: 0 };
        };
        let offset = match zone.to_ambiguous_timestamp(wall).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => offset,
            AmbiguousOffset::Fold { after, .. } if passage.is_second_pass(wall_ms) => after,
            AmbiguousOffset::Fold { before, .. } => before,
        };
        passage.last_ms = Some(wall_ms);
        Moment { unix_ms: wall_ms - i64::from(offset.seconds()) * 1000, offset_s: offset.seconds() }
    }

    /// The start of the row's day by the wall clock, and its time if the cell has one.
    #[inline]
    fn calendar(&self, table: &Table) -> Result<(i64, Option<WrittenTime>)> {
        let cell = table.cell(self.column);
        let (last_text, last_day_ms) = &mut *self.last_day.borrow_mut();
        // Most rows are of the same day as the one before.
        let same_day = |rest: &&str| !last_text.is_empty() && !rest.starts_with(|next: char| next.is_ascii_digit());
        if let Some(time) = cell.strip_prefix(last_text.as_str()).filter(same_day).and_then(datetime::time_after_date) {
            return Ok((*last_day_ms, time));
        }
        let written = datetime::date_time(cell).or_else(|| datetime::compact(cell));
        let (date, time) = written.ok_or_else(|| table.error(self.column, NOT_A_TIME))?;
        *last_day_ms = datetime::midnight_ms(table.settle_date(self.column, date)?);
        let date_len = datetime::split_date(cell).map_or(0, |(_, rest)| cell.len() - rest.len());
        cell[..date_len].clone_into(last_text);
        Ok((*last_day_ms, time))
    }

    /// An instant with the zone's offset, or with the written one if there is no zone.
    #[inline]
    pub fn instant(&self, unix_ms: i64, written_offset_s: i32) -> Option<Moment> {
        let time = Timestamp::from_millisecond(unix_ms).ok()?;
        let offset_s = self.zone.as_ref().map_or(written_offset_s, |zone| zone.to_offset(time).seconds());
        Some(Moment { unix_ms, offset_s })
    }
}

const NOT_A_TIME: &str = "is not a date and time such as 2021-03-10 00:15, 2021-03-10T00:15+08:00 or 10.03.2021 00:15";

impl Passage {
    fn is_second_pass(&mut self, wall_ms: i64) -> bool {
        let before = self.last_in_fold_ms.replace(wall_ms).filter(|before| (wall_ms - before).abs() < LONGEST_FOLD_MS);
        match before {
            Some(before) => self.turned |= if self.newest_first { wall_ms > before } else { wall_ms < before },
            None => {
                self.newest_first = self.last_ms.is_some_and(|last| (wall_ms..wall_ms + DAY_MS).contains(&last));
                self.turned = false;
            }
        }
        (self.turned || before == Some(wall_ms)) != self.newest_first
    }
}

fn time_column(table: &Table) -> Result<usize> {
    if let Some(name) = &table.options.time_column {
        return table.column(&[name]);
    }
    let columns = table.columns();
    let rank = |at: &usize| names::TIME.iter().chain(names::INTERVAL_END).position(|name| *name == columns[*at].key);
    let of_kind = |kind| (0..columns.len()).filter(move |&at| columns[at].kind == kind);
    let first_value = table.layout.head.first().and_then(|row| row.cell(0).parse::<f64>().ok());
    let named = |kind| of_kind(kind).filter(|at| rank(at).is_some()).min_by_key(rank);
    let found = (named(Kind::Date).or_else(|| of_kind(Kind::Date).next()))
        .or_else(|| [Kind::Number, Kind::Text, Kind::Empty].into_iter().find_map(named))
        .or_else(|| {
            first_value.filter(|&value| value >= RECENT_UNIX_S && !columns[0].is_one_of(names::SITE)).map(|_| 0)
        });
    found.ok_or_else(|| table.lacks("column of dates and times (--time-column names one)"))
}

fn numeric_notation(cells: &[&str]) -> Notation {
    /// Unix seconds end in 24 to 99 sooner or later, which no hour of a day does.
    const HOURS_TO_TELL: usize = 25;

    let digits = cells.first().map_or(0, |cell| cell.len());
    let compact = cells.iter().all(|cell| cell.len() == digits && datetime::compact(cell).is_some());
    if compact && (digits != 10 || cells.len() >= HOURS_TO_TELL || cells[0].starts_with("20")) {
        return Notation::Compact(digits);
    }
    let values: Vec<f64> = cells.iter().filter_map(|cell| cell.replace(',', ".").parse().ok()).collect();
    let all_serial = !values.is_empty() && values.iter().all(|&days| datetime::serial_ms(days).is_some());
    if all_serial {
        return Notation::Serial;
    }
    // 1e11 is the year 5138 in seconds and 1973 in milliseconds.
    let middle = values.get(values.len() / 2).map_or(0.0, |value| value.abs());
    Notation::Unix { digits: 3 * [1e11, 1e14, 1e17].iter().filter(|&&bound| middle >= bound).count() as u32 }
}

#[inline]
fn unix_ms(table: &Table, column: usize, digits: u32) -> Result<Option<i64>> {
    let cell = table.cell(column);
    let short = number::parse_short(cell.as_bytes(), None).map(|whole| whole as i64);
    if let Some(whole) = short.or_else(|| cell.parse().ok()) {
        return Ok(if digits == 0 { whole.checked_mul(1000) } else { Some(whole / 10_i64.pow(digits - 3)) });
    }
    // A spreadsheet shows 1615335300000 as 1.61534E+12, and saves what it shows.
    if cell.split_once(['e', 'E']).is_some_and(|(mantissa, _)| mantissa.len() <= 7 && mantissa.len() > 1) {
        return Err(table.error(column, "has lost digits of its time; save the column in a format that shows them all"));
    }
    let value = table.value_unless_text(column)?.filter(|value| !value.is_nan());
    Ok(value.map(|value| (value * 1000.0 / 10_f64.powi(digits as i32)).round() as i64))
}
