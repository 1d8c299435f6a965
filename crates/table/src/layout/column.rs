//! A column as its header and its first cells describe it.

use super::names;
use crate::cell::datetime;
use crate::cell::number::{self, Evidence, Mark};
use crate::cell::units::{self, Unit};
use crate::source::records::Row;

/// What a cell looks like. On a tie, the later kind describes a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Empty,
    Text,
    Number,
    TimeOfDay,
    Date,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if number::parse_short(cell.as_bytes(), Some(Mark::Point)).is_some() {
            Self::Number
        } else if number::is_missing_number(cell) {
            Self::Empty
        } else if number::evidence(cell) != Evidence::NotANumber {
            Self::Number
        } else if datetime::date_time(cell).is_some() {
            Self::Date
        } else if datetime::time_of_day(cell).is_some() {
            Self::TimeOfDay
        } else {
            Self::Text
        }
    }

    /// The commonest kind among the filled cells of column `at`.
    pub fn of_column<'a>(rows: impl IntoIterator<Item = &'a Row>, at: usize) -> Self {
        let mut counts = [Self::Empty, Self::Text, Self::Number, Self::TimeOfDay, Self::Date].map(|kind| (0, kind));
        for row in rows {
            counts[Self::of(row.cell(at)) as usize].0 += 1;
        }
        counts[1..].iter().filter(|(count, _)| *count > 0).max().map_or(Self::Empty, |&(_, kind)| kind)
    }

    pub fn is_value(self) -> bool {
        self > Self::Text
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    /// As typed, or `column 3` where the header has no name.
    pub name: String,
    /// Set where the file has a header that leaves this column without a name.
    pub has_blank_header: bool,
    /// The name without a unit in brackets.
    pub bare: String,
    /// The [`names::key`] of `bare`.
    pub key: String,
    /// The unit from those brackets or from a row of units.
    pub unit: Option<String>,
    pub kind: Kind,
}

impl Column {
    pub fn new(at: usize, header: Option<&str>, unit_below: &str, kind: Kind) -> Self {
        // A spreadsheet's cell may wrap its name over two lines.
        let name = match header {
            None | Some("") => format!("column {}", at + 1),
            Some(header) => header.replace('\n', " "),
        };
        let below = units::split_brackets(unit_below).map_or(unit_below, |(_, inside)| inside);
        let (bare, unit) = units::split_unit(&name);
        let unit = unit.or(Some(below).filter(|unit| units::is_unit(unit)));
        Self {
            key: names::key(bare),
            bare: bare.to_owned(),
            unit: unit.map(String::from),
            name,
            has_blank_header: header == Some(""),
            kind,
        }
    }

    /// The name without any unit of power or energy, and that unit: `mains_kw` is `mains` in kW.
    pub fn metered(&self) -> (&str, Option<Unit>) {
        match (&self.unit, units::split_suffix(&self.bare)) {
            (Some(unit), _) => (&self.bare, Unit::named(unit)),
            (None, Some((bare, unit))) => (if bare.is_empty() { &self.bare } else { bare }, Some(unit)),
            (None, None) => (&self.bare, None),
        }
    }

    /// Whether the column's name, with its unit or without, has this [`names::key`].
    pub fn is_called(&self, key: &str) -> bool {
        // The cheap test first: a wide table has many columns.
        let is_near = key.starts_with(&self.key) || self.key.starts_with(key);
        is_near
            && !key.is_empty()
            && [&self.name, &self.bare, self.metered().0].iter().any(|own| names::key(own) == key)
    }

    /// A cell without the unit that its header already gives: under `thd_percent`, `2.5 %` is 2.5.
    pub fn without_its_unit<'a>(&self, cell: &'a str) -> &'a str {
        let figure = cell.trim_end_matches(|last: char| !last.is_ascii_digit());
        let written = cell[figure.len()..].trim_start();
        if written.is_empty() {
            return cell;
        }
        let own = self.unit.as_deref().or(self.bare.rsplit([' ', '_']).next()).unwrap_or_default();
        let own = if names::is_one_of(own, &["percent", "pct"]) { "%" } else { own };
        if units::are_same(&written.replace('％', "%"), own) && units::is_unit(own) { figure } else { cell }
    }

    pub fn is_one_of(&self, keys: &[&str]) -> bool {
        keys.contains(&self.key.as_str())
    }
}
