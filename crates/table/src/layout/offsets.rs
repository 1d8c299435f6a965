//! A column of UTC offsets beside times that have none.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::clock::{Clock, Notation};
use super::column::{Column, Kind};
use super::details;
use super::reader::Table;
use crate::cell::datetime;
use crate::cell::words::Meaning;

/// An offset that can be read only one way, as `+02:00`, `-0500` and `UTC+2` can. `-120` may have either sign.
pub(super) fn written_s(cell: &str) -> Option<i32> {
    let is_plain = cell.contains(':') || cell.starts_with(char::is_alphabetic) || cell.len() == 5;
    datetime::offset_s(cell).filter(|_| is_plain)
}

/// Whether an offset is one that the zone has had in winter or in summer. A number may be hours, minutes or seconds.
fn is_of(zone: &TimeZone, cell: &str) -> bool {
    /// 2000-01-15, from which 64 half-years are tried.
    const FIRST_S: i64 = 947_894_400;
    const HALF_YEAR_S: i64 = 15_778_476;

    let times = (0..64).filter_map(|half| Timestamp::from_second(FIRST_S + half * HALF_YEAR_S).ok());
    let mut offsets_s = times.map(|time| zone.to_offset(time).seconds());
    match (written_s(cell), cell.replace(',', ".").parse::<f64>()) {
        (Some(seconds), _) => offsets_s.any(|own| own == seconds),
        (None, Ok(number)) => {
            offsets_s.any(|own| [3600.0, 60.0, 1.0].iter().any(|unit_s| number.abs() * unit_s == f64::from(own.abs())))
        }
        _ => true,
    }
}

impl Clock {
    /// Finds the column of offsets, and whether it places the times.
    pub(super) fn find_offsets(&mut self, table: &Table) {
        let head = &table.layout.head;
        let are_written = |at: usize| !head.is_empty() && head.iter().all(|row| written_s(row.cell(at)).is_some());
        let gives_offsets = |(at, column): (usize, &Column)| {
            let says_offset = column.key.contains("offset");
            let is_named = says_offset && ["utc", "gmt", "tz", "timezone"].iter().any(|word| column.key.contains(word))
                || column.is_one_of(&["tz", "timezone"]);
            self.columns().all(|own| own != at)
                && (is_named && column.kind == Kind::Number
                    || (says_offset || column.words.has(&[Meaning::Zone])) && are_written(at))
        };
        self.offsets = table.columns().iter().enumerate().position(gives_offsets);
        self.takes_offsets = self.offsets.is_some_and(are_written)
            && self.placing_zone().is_none()
            && self.count.is_none()
            && !self.gives_only_days(table);
    }

    /// Refuses times that a column of offsets cannot place, unless they have a zone that agrees with it.
    pub fn check_offsets(&self, table: &Table) -> Result<()> {
        let (Some(at), Some(first)) = (self.offsets, table.layout.head.first()) else { return Ok(()) };
        let time = match self.time_of_day {
            Some(at) => datetime::time_of_day(first.cell(at)),
            None => datetime::date_time(first.cell(self.column)).and_then(|(_, time)| time),
        };
        let is_placed =
            matches!(self.notation, Notation::Unix { .. }) || time.is_some_and(|time| time.offset_s.is_some());
        if self.takes_offsets || is_placed || self.written_zone.is_some() {
            return Ok(());
        }
        let (file, name) = (table.name(), &table.columns()[at].name);
        let Some(zone) = &self.zone else {
            bail!(
                "{file}: column {name:?} holds UTC offsets that do not settle the times; give their zone with --timezone"
            );
        };
        let (mut last, mut agrees) = (String::new(), true);
        table.look_through(|row| {
            let cell = row.cell(at);
            if cell != last {
                agrees = is_of(zone, cell);
                cell.clone_into(&mut last);
            }
            agrees
        })?;
        ensure!(
            agrees,
            "{file}: column {name:?} has the UTC offset {last}, which is none of {}; give another --timezone, or keep one zone's rows with --where",
            details::zone_name(zone)
        );
        Ok(())
    }
}
