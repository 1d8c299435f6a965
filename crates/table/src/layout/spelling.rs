//! Writes times as a file spells its own.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::clock::{Moment, Notation};
use crate::cell::datetime::{self, DateOrder};

/// How a file writes its times. Spellings that programs seldom read, such as a month's name, become ISO 8601.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub notation: Notation,
    pub(super) order: DateOrder,
    pub(super) separator: char,
    pub(super) joiner: char,
    pub(super) has_seconds: bool,
    pub(super) offset: OffsetStyle,
    pub(super) zone: Option<TimeZone>,
    /// The zone in which times without an offset are written, if it is not that of the local day.
    pub(super) written_zone: Option<TimeZone>,
    /// The offsets that the file gave, each from the time at which it was first seen.
    pub(super) offsets_s: BTreeMap<i64, i32>,
    pub(super) last_offset_s: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OffsetStyle {
    Absent,
    Zulu,
    Numeric,
}

impl Spelling {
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
    pub fn write(&self, text: &mut String, unix_ms: i64, finest_ms: i64) -> fmt::Result {
        let Moment { offset_s, .. } = self.moment(unix_ms);
        let offset_s = match (self.offset, &self.written_zone, Timestamp::from_millisecond(unix_ms)) {
            (OffsetStyle::Zulu, ..) => 0,
            (OffsetStyle::Absent, Some(zone), Ok(time)) => zone.to_offset(time).seconds(),
            _ => offset_s,
        };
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
