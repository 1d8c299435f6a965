//! NEM12, the file of interval readings in Australia's electricity market.
//!
//! A `200` record opens a stream of one site, and each `300` holds a day of it. A `400` gives the quality of some of
//! that day's intervals. Streams whose suffix starts with `E` are import and those with `B` are export.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use gridlens::base::units::Unit;
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::file::Source;
use super::records::{Records, Row};
use super::standard::StandardRows;
use crate::terminal::{self, count, note};

/// The market keeps Brisbane's time, which has no summer time.
const MARKET_TIME: Offset = Offset::constant(10);
const DAY_MINUTES: usize = 24 * 60;

/// The delimiter, if `text` starts as NEM12 or its sibling NEM13 does. A portal may leave out the `100` record.
pub fn delimiter(text: &str) -> Option<u8> {
    let line = text.lines().next()?.replace('"', "");
    let delimiter = *line.as_bytes().get(3).filter(|byte| b",;\t".contains(byte))?;
    let cells: Vec<&str> = line.split(char::from(delimiter)).map(str::trim).collect();
    let is_word = |cell: &str| cell.starts_with(|first: char| first.is_ascii_alphabetic());
    match cells[..] {
        ["100", version, ..] if version.to_uppercase().starts_with("NEM1") => Some(delimiter),
        ["200", _, _, _, suffix, _, _, unit, minutes, ..]
            if suffix.len() == 2 && is_word(suffix) && is_word(unit) && minutes.parse::<u8>().is_ok() =>
        {
            Some(delimiter)
        }
        _ => None,
    }
}

pub fn rows(source: &Source, delimiter: u8) -> Result<Source> {
    let (mut records, mut row) = (Records::new(source, delimiter).with_progress(source), Row::default());
    let (stream, day, left_out, n_estimated) = Default::default();
    let mut reader = Reader { rows: StandardRows::new()?, stream, day, left_out, n_estimated };
    while records.read(&mut row)? {
        reader.take(&row).with_context(|| records.lines.place(row.line))?;
    }
    reader.end_day()?;
    note(format_args!("{}: read as NEM12, whose times are +10:00 all year", source.name));
    let left_out = reader.left_out.iter().map(|suffix| (suffix.as_str(), "neither import nor export of active energy"));
    terminal::note_left_out(&source.name, left_out);
    if reader.n_estimated > 0 {
        note(format_args!("{}: kept {}", source.name, count(reader.n_estimated, "estimated reading")));
    }
    reader.rows.finish(source).with_context(|| source.name.clone())
}

struct Reader {
    rows: StandardRows,
    stream: Option<Stream>,
    /// The day that a `400` may still mark.
    day: Option<Day>,
    left_out: BTreeSet<String>,
    n_estimated: usize,
}

struct Stream {
    site: String,
    /// The kind and the unit of its rows, unless it is left out.
    used: Option<(String, Unit)>,
    minutes: usize,
}

struct Day {
    line: u64,
    start: Timestamp,
    values: Vec<f64>,
    /// The first letter of each interval's quality.
    qualities: Vec<u8>,
}

impl Reader {
    fn take(&mut self, row: &Row) -> Result<()> {
        if row.is_empty() {
            return Ok(());
        } else if row.cell(0) == "400" {
            return self.mark(row);
        }
        self.end_day()?;
        match row.cell(0) {
            "100" => ensure!(
                row.cell(1).eq_ignore_ascii_case("NEM12"),
                "only NEM12 holds interval readings, and this is {:?}",
                row.cell(1)
            ),
            "200" => self.stream = Some(self.open_stream(row)?),
            "300" => self.day = Some(self.read_day(row)?),
            "500" | "900" => {}
            _ => bail!("a NEM12 record starts with 100, 200, 300, 400, 500 or 900"),
        }
        Ok(())
    }

    fn open_stream(&mut self, row: &Row) -> Result<Stream> {
        let (site, suffix) = (row.cell(1), row.cell(4).to_ascii_uppercase());
        let minutes = row.cell(8).parse().ok().filter(|&minutes| minutes > 0 && DAY_MINUTES.is_multiple_of(minutes));
        let minutes = minutes.context("the interval is not a number of minutes that divides a day")?;
        ensure!(!site.is_empty(), "the record names no NMI");
        ensure!(
            suffix.len() == 2 && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            "the suffix is not one like E1"
        );
        let used = match (&suffix[..1], Unit::named(row.cell(7))) {
            ("E", Some(unit)) => Some((format!("import {suffix}"), unit)),
            ("B", Some(unit)) => Some((format!("export {suffix}"), unit)),
            ("E" | "B", None) => bail!("stream {suffix} is in {:?}, which is neither power nor energy", row.cell(7)),
            _ => None,
        };
        self.left_out.extend(used.is_none().then_some(suffix));
        // The standard's units ignore case, so `mWh` is the large one.
        let used = used.map(|(kind, unit)| (kind, Unit::named(&unit.symbol.to_uppercase()).unwrap_or(unit)));
        Ok(Stream { site: site.to_owned(), used, minutes })
    }

    fn read_day(&self, row: &Row) -> Result<Day> {
        let minutes = self.stream.as_ref().context("a 300 record comes before any 200")?.minutes;
        let date = Date::strptime("%Y%m%d", row.cell(1)).ok().context("the day is not written as 20240715")?;
        let is_quality = |cell: &str| cell.starts_with(|first: char| first.is_ascii_alphabetic());
        let n_due = DAY_MINUTES / minutes;
        let quality_at = row.cells().skip(2).position(is_quality);
        let n_values = quality_at.unwrap_or_else(|| row.width().saturating_sub(2));
        ensure!(n_values == n_due, "the day has {n_values} values, and intervals of {minutes} minutes need {n_due}");
        let value = |cell: &str| match cell {
            "" => Ok(f64::NAN),
            _ => (fast_float2::parse(cell.replace(',', ".")).ok().filter(|value: &f64| value.is_finite()))
                .with_context(|| format!("{cell:?} is not a number")),
        };
        Ok(Day {
            line: row.line,
            start: MARKET_TIME.to_timestamp(date.into())?,
            values: row.cells().skip(2).take(n_due).map(value).collect::<Result<_>>()?,
            qualities: vec![quality(row.cell(2 + n_due)); n_due],
        })
    }

    fn mark(&mut self, row: &Row) -> Result<()> {
        let day = self.day.as_mut().context("a 400 record follows no 300")?;
        let [first, last] = [1, 2].map(|at| row.cell(at).parse::<usize>().ok());
        let marked = first.zip(last).and_then(|(first, last)| day.qualities.get_mut(first.checked_sub(1)?..last));
        marked.context("the intervals are not among those of the day")?.fill(quality(row.cell(3)));
        Ok(())
    }

    fn end_day(&mut self) -> Result<()> {
        let (Some(day), Some(Stream { site, used: Some((kind, unit)), minutes })) = (self.day.take(), &self.stream)
        else {
            return Ok(());
        };
        self.rows.start(site, kind, unit.symbol, day.line)?;
        for (at, (value, quality)) in day.values.into_iter().zip(day.qualities).enumerate() {
            let start = day.start.checked_add(SignedDuration::from_mins((at * minutes) as i64))?;
            self.n_estimated += usize::from(b"ESF".contains(&quality));
            self.rows.push(start, MARKET_TIME, if quality == b'N' { f64::NAN } else { value })?;
        }
        Ok(())
    }
}

/// The letter of a quality such as `S14`. A day that gives none is actual.
fn quality(cell: &str) -> u8 {
    cell.bytes().next().unwrap_or(b'A').to_ascii_uppercase()
}
