//! How a table tells the time, and the instant at which a clock showed a time.
//!
//! A time without an offset is wall-clock time. A zone places it; with no zone it is kept as it reads, as if in UTC. In
//! the hour that autumn repeats, the order of the rows tells the first pass from the second.
//!
//! [`time_columns`](super::time_columns) finds a table's clock, and [`timing`](super::timing) reads its rows by it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use gridlens::base::resample::Stamp;
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::time_parts::{DateParts, TimeParts};
use crate::cell::datetime::{self, DAY_MS};
use crate::cell::number;

/// No zone has set its clocks back by more.
pub const LONGEST_FOLD_MS: i64 = 3 * 3_600_000;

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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Notation {
    #[default]
    Calendar,
    /// `202103100015`, with this many digits.
    Compact(usize),
    /// A spreadsheet's count of days.
    Serial,
    /// Time since 1970, in units of 10^-digits seconds.
    Unix { digits: u32 },
}

/// A column beside the date that numbers the intervals of each day.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub(super) column: usize,
    /// The number of the interval that starts at midnight: 0 or 1.
    pub(super) first: i64,
    pub(super) interval_ms: i64,
    /// Whether it counts the time since midnight, so that a day may have 23 or 25 hours, and not the hours on the clock.
    pub(super) is_elapsed: bool,
    pub(super) parts: Option<Parts>,
}

/// A column that numbers the parts of each hour, as `1` to `4` do, or the minutes `15` to `60`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parts {
    pub(super) column: usize,
    pub(super) first: i64,
    pub(super) step: i64,
    pub(super) per_hour: i64,
}

impl Count {
    pub fn columns(self) -> [Option<usize>; 2] {
        [Some(self.column), self.parts.map(|parts| parts.column)]
    }
}

#[derive(Clone, Default)]
pub struct Clock {
    pub column: usize,
    pub time_of_day: Option<usize>,
    pub count: Option<Count>,
    /// Set where plain numbers give the date, or the time of day.
    pub(super) date_parts: Option<DateParts>,
    pub(super) time_parts: Option<TimeParts>,
    /// A column of UTC offsets, and whether each row's time is read with its own.
    pub(super) offsets: Option<usize>,
    pub(super) takes_offsets: bool,
    pub notation: Notation,
    /// The zone of the local day.
    pub zone: Option<TimeZone>,
    /// The zone in which the file says that its times are written. Otherwise they are in [`Clock::zone`].
    pub written_zone: Option<TimeZone>,
    /// Which end of its interval a time marks, if the file shows it.
    pub stamp: Option<Stamp>,
    /// The column of each interval's end, and the usual length of an interval.
    pub(super) end: Option<(usize, i64)>,
    /// Whether the first rows look like those of a file that stamps the ends of whole days.
    pub(super) may_stamp_ends: bool,
    /// Whether `00:00-00:15` after a date is a range, and not a time with an offset.
    pub(super) has_ranges: bool,
    /// Whether 00:00 is written for the midnight that ends its date.
    pub(super) ends_days_at_zero: bool,
    /// By how much the times fall short of the ends that they mark, as 00:14 does of 00:15.
    pub(super) early_ms: i64,
    pub(super) has_offsets: Cell<Option<bool>>,
    /// The latest date as it was written, and its midnight.
    pub(super) last_day: RefCell<(String, i64)>,
    /// The earliest and the latest time with the file's own offset, where that may differ from the zone's.
    pub(super) own_span: Cell<Option<[Moment; 2]>>,
    /// The readings at times that the zone skips, by line and by the instant to which they were moved.
    pub(super) moved: RefCell<BTreeMap<(u64, i64), Skip>>,
    /// How many rows were dropped for spanning many intervals.
    pub(super) n_sums: Cell<usize>,
}

/// Where a time lies in the hour that spring skips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// An interval may well end here.
    FirstInstant,
    Later,
}

/// One series' way through the changes of the clocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passage {
    last_ms: Option<i64>,
    last_in_fold_ms: Option<i64>,
    newest_first: bool,
    turned: bool,
    has_repeated: bool,
    /// Set if the zone skips the time that was placed last.
    pub(super) skip: Option<Skip>,
}

impl Clock {
    /// The clock of a table that was woven from this one's.
    pub fn of_first_column(&self) -> Self {
        Self {
            column: 0,
            time_of_day: None,
            count: None,
            date_parts: None,
            time_parts: None,
            end: None,
            offsets: None,
            ..self.clone()
        }
    }

    /// The columns that together give a row's time.
    pub fn columns(&self) -> impl Iterator<Item = usize> + use<> {
        let minute = if let Some(TimeParts::Minute(at)) = self.time_parts { Some(at) } else { None };
        let [number, part] = self.count.map(Count::columns).unwrap_or_default();
        let finer = [Some(self.column), self.time_of_day, minute, number, part];
        self.date_parts.into_iter().flat_map(|parts| [parts.year, parts.month]).chain(finer.into_iter().flatten())
    }

    /// Whether [`Clock::read_plain`] suits this column.
    pub fn can_read_plain(&self) -> bool {
        let is_alone = self.time_of_day.is_none() && self.count.is_none() && self.end.is_none();
        let is_as_written = self.date_parts.is_none() && self.early_ms == 0;
        is_alone && is_as_written && self.zone.is_none() && self.written_zone.is_none() && !self.ends_days_at_zero
    }

    /// The time at the start of `line`, and its length, if [`Clock::read`] would need nothing more to read it: a Unix
    /// time, or a bare time after an ISO date or after the date of the row before.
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
                let (day, day_ms) = &mut *self.last_day.borrow_mut();
                // Most days have ten bytes, and a known length is compared without a call.
                let rest = match <&[u8; 10]>::try_from(day.as_bytes()) {
                    Ok(last) => {
                        let (own, rest) = line.split_at_checked(last.len())?;
                        if own.as_bytes() != last {
                            *day_ms = datetime::midnight_ms(datetime::iso_date(own)?);
                            own.clone_into(day);
                        }
                        Some(rest)
                    }
                    Err(_) => line.strip_prefix(day.as_str()).filter(|_| !day.is_empty()),
                }?;
                let length = match rest.as_bytes() {
                    [b'T' | b' ', _, _, b':', _, _, b':', ..] => 9,
                    [b'T' | b' ', _, _, b':', ..] => 6,
                    _ => return None,
                };
                let time = datetime::time_after_date(rest.get(..length)?)??;
                (*day_ms + time.offset_s.is_none().then_some(time.ms_of_day)?, day.len() + length)
            }
            _ => return None,
        };
        Some((Moment { unix_ms, offset_s: 0 }, length))
    }

    /// Whether the times read so far were wall-clock times that no zone placed.
    pub fn is_unplaced(&self) -> bool {
        self.placing_zone().is_none()
            && !matches!(self.notation, Notation::Unix { .. })
            && self.has_offsets.get() != Some(true)
    }

    /// The zone of the times that have no offset.
    pub fn placing_zone(&self) -> Option<&TimeZone> {
        self.written_zone.as_ref().or(self.zone.as_ref())
    }

    /// The instant at which the file's clocks showed `wall_ms`. A time that they skipped moves forward.
    #[inline]
    pub fn place(&self, wall_ms: i64, passage: &mut Passage) -> Moment {
        let Some((zone, wall)) = self.placing_zone().and_then(|zone| Some((zone, datetime::civil(wall_ms)?))) else {
            return Moment { unix_ms: wall_ms, offset_s: 0 };
        };
        passage.skip = None;
        let offset = match zone.to_ambiguous_timestamp(wall).offset() {
            AmbiguousOffset::Unambiguous { offset } => self.ends_first_pass(zone, wall_ms, passage).unwrap_or(offset),
            AmbiguousOffset::Gap { before, after } => {
                let just_before = datetime::civil(wall_ms - 1000).map(|wall| zone.to_ambiguous_timestamp(wall));
                let is_later = just_before.is_some_and(|time| time.is_ambiguous());
                passage.skip = Some(if is_later { Skip::Later } else { Skip::FirstInstant });
                passage.last_ms = Some(wall_ms);
                return Moment { unix_ms: wall_ms - i64::from(before.seconds()) * 1000, offset_s: after.seconds() };
            }
            AmbiguousOffset::Fold { after, .. } if passage.is_second_pass(wall_ms) => after,
            AmbiguousOffset::Fold { before, .. } => before,
        };
        passage.last_ms = Some(wall_ms);
        Moment { unix_ms: wall_ms - i64::from(offset.seconds()) * 1000, offset_s: offset.seconds() }
    }

    /// The summer's offset, for an interval that ends the first pass at 03:00 as the old clock would have shown it.
    #[inline]
    fn ends_first_pass(&self, zone: &TimeZone, wall_ms: i64, passage: &mut Passage) -> Option<Offset> {
        let is_open = !(passage.newest_first || passage.turned || passage.has_repeated) && self.stamps_ends();
        passage.last_in_fold_ms.filter(|&last_ms| is_open && (1..LONGEST_FOLD_MS).contains(&(wall_ms - last_ms)))?;
        let AmbiguousOffset::Fold { before, .. } =
            zone.to_ambiguous_timestamp(datetime::civil(wall_ms - 1000)?).offset()
        else {
            return None;
        };
        passage.last_in_fold_ms = Some(wall_ms);
        Some(before)
    }

    fn stamps_ends(&self) -> bool {
        self.stamp.map_or(self.may_stamp_ends, |stamp| stamp == Stamp::End)
    }

    /// As [`Clock::place`], with the offset of the local day.
    #[inline]
    pub fn place_locally(&self, wall_ms: i64, passage: &mut Passage) -> Moment {
        let own = self.place(wall_ms, passage);
        self.written_zone.as_ref().and_then(|_| self.instant(own.unix_ms, own.offset_s)).unwrap_or(own)
    }

    /// An instant with the zone's offset, or with the written one if there is no zone.
    #[inline]
    pub fn instant(&self, unix_ms: i64, written_offset_s: i32) -> Option<Moment> {
        let time = Timestamp::from_millisecond(unix_ms).ok()?;
        let Some(zone) = &self.zone else { return Some(Moment { unix_ms, offset_s: written_offset_s }) };
        let own = Moment { unix_ms, offset_s: written_offset_s };
        let [first, last] = self.own_span.get().unwrap_or([own; 2]);
        let ends = [if unix_ms < first.unix_ms { own } else { first }, if unix_ms > last.unix_ms { own } else { last }];
        self.own_span.set(Some(ends));
        Some(Moment { unix_ms, offset_s: zone.to_offset(time).seconds() })
    }

    /// Which end the times mark, if the file shows it. `local_span_ms` is the first and the last by the local clock.
    ///
    /// Times from 00:15 to 24:00 cover whole days only as the ends of their intervals. The file's own clock is asked first.
    pub fn stamp(&self, local_span_ms: (i64, i64), interval_ms: i64) -> Option<Stamp> {
        let by_whole_days = |(first_ms, last_ms): (i64, i64)| match [first_ms, last_ms].map(|ms| ms.rem_euclid(DAY_MS))
        {
            [first_ms, 0] if first_ms == interval_ms => Some(Stamp::End),
            [0, last_ms] if last_ms + interval_ms == DAY_MS => Some(Stamp::Start),
            _ => None,
        };
        let own_span_ms = self.own_span.get().map(|[first, last]| (first.wall_ms(), last.wall_ms()));
        self.stamp.or(own_span_ms.and_then(by_whole_days)).or(by_whole_days(local_span_ms))
    }

    /// Whether to keep the reading on `line`, which `passage` has just placed at `moment`. Exports fill the hour that
    /// spring skips with blanks or zeros.
    #[inline]
    pub fn keeps(&self, line: u64, moment: Moment, passage: &mut Passage, values: &[f64]) -> bool {
        let Some(skip) = passage.skip.take() else { return true };
        let ends_an_interval = skip == Skip::FirstInstant && self.stamps_ends();
        let is_kept = values.iter().any(|&value| value.abs() > 0.0 || ends_an_interval && value == 0.0);
        self.moved.borrow_mut().extend(is_kept.then_some(((line, moment.unix_ms), skip)));
        is_kept
    }

    /// Whether the reading on `line` came to this instant from a time that the zone skips.
    pub fn has_moved(&self, line: u64, unix_ms: i64) -> bool {
        self.moved.borrow().contains_key(&(line, unix_ms))
    }
}

impl Passage {
    fn is_second_pass(&mut self, wall_ms: i64) -> bool {
        let before = self.last_in_fold_ms.replace(wall_ms).filter(|before| (wall_ms - before).abs() < LONGEST_FOLD_MS);
        match before {
            Some(before) => self.turned |= if self.newest_first { wall_ms > before } else { wall_ms < before },
            None => {
                self.newest_first = self.last_ms.is_some_and(|last| (wall_ms..wall_ms + DAY_MS).contains(&last));
                (self.turned, self.has_repeated) = (false, false);
            }
        }
        self.has_repeated |= before == Some(wall_ms);
        (self.turned || before == Some(wall_ms)) != self.newest_first
    }
}
