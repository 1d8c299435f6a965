//! The quick way through a row: its cells are read where they lie, without first being split, trimmed and copied.
//!
//! Nearly every row of a machine's export is plain enough: a time, a name that an earlier row had, and short numbers.
//! Any other row is left untouched for [`Table::advance`], so the two ways can take turns.

use super::clock::{Clock, Moment};
use super::column::Kind;
use super::reader::Table;
use crate::cell::number;
use crate::source::split::{self, Scanner};

pub struct Sweep<'a> {
    /// The numbers of the row last taken, each at its column. NaN is an empty cell.
    pub values: Vec<f64>,
    /// Its time, if there is a clock.
    pub moment: Moment,
    clock: Option<&'a Clock>,
    name_column: Option<usize>,
    /// The column of quality, if there is one, and the code of a good reading.
    good: Option<(usize, String)>,
}

impl<'a> Sweep<'a> {
    /// A sweep for a table that has numbers in every column but the clock's, that of names and that of quality.
    pub fn new(table: &Table, clock: Option<&'a Clock>, name_column: Option<usize>) -> Option<Self> {
        let good = table.good_code();
        let is_read = |at: usize| {
            table.is_quality(at) || Some(at) == name_column || clock.is_some_and(|clock| clock.column == at)
        };
        let mut others = table.columns().iter().enumerate().filter(|&(at, _)| !is_read(at));
        // A header of numbers, if it is repeated, would pass for data.
        let header = table.layout.header.as_ref();
        let suits = others.all(|(_, column)| matches!(column.kind, Kind::Number | Kind::Empty))
            && header.is_none_or(|header| header.cells().any(|cell| Kind::of(cell) == Kind::Text))
            && table.has_plain_rows(good.is_some())
            && clock.is_none_or(Clock::can_read_plain)
            && matches!(table.layout.delimiter, b',' | b';' | b'\t');
        let moment = Moment { unix_ms: 0, offset_s: 0 };
        suits.then(|| Self { values: vec![f64::NAN; table.columns().len()], moment, clock, name_column, good })
    }

    /// Moves the table to its next row if that is plain. The table then has the row's line, but not its cells.
    #[inline(always)]
    pub fn next(&mut self, table: &mut Table) -> Option<&Self> {
        self.next_named(table, |_| Some(())).map(|(row, ())| row)
    }

    /// As [`Sweep::next`], for a row whose name `look_up` knows.
    #[inline(always)]
    pub fn next_named<T>(&mut self, table: &mut Table, look_up: impl FnOnce(&str) -> Option<T>) -> Option<(&Self, T)> {
        let (length, name) = self.read(table)?;
        let known = look_up(name)?;
        table.pass_line(length);
        Some((self, known))
    }

    /// Reads the next line, and gives its length and its name.
    #[inline(always)]
    fn read<'t>(&mut self, table: &'t Table) -> Option<(usize, &'t str)> {
        let (text, delimiter) = (table.unread_rows()?, table.layout.delimiter);
        let clock_column = self.clock.map(|clock| clock.column);
        let (mut columns, mut name, mut has_values) = (self.values.iter_mut().enumerate(), "", self.clock.is_some());
        let length = split::row(
            text,
            delimiter,
            #[inline(always)]
            |rest| {
                let ((column, value), start) = (columns.next()?, text.len() - rest.len());
                if Some(column) == clock_column {
                    let length;
                    (self.moment, length) = self.clock?.read_plain(&text[start..])?;
                    rest.get(length..)
                } else if Some(column) == self.name_column {
                    let cell = Scanner::new(text, start, delimiter).cell(start).filter(|cell| cell.is_literal)?;
                    name = &text[cell.content];
                    text.as_bytes().get(cell.end..)
                } else if let Some((_, code)) = self.good.as_ref().filter(|(at, _)| *at == column) {
                    rest.strip_prefix(code.as_bytes())
                } else if let [b'0', b'0'..=b'9', ..] = rest {
                    // Leading zeros mark an id, which only the cell as typed can show.
                    None
                } else {
                    let number = number::take_short(rest, table.unquoted_mark(column));
                    has_values |= number.is_some();
                    *value = number.map_or(f64::NAN, |(value, _)| value);
                    Some(number.map_or(rest, |(_, after)| after))
                }
            },
        )?;
        (has_values && columns.next().is_none()).then_some((length, name))
    }
}
