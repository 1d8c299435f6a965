//! The quick way through a row: its cells are read where they lie, without first being split, trimmed and copied.
//!
//! Nearly every row of a machine's export is plain enough: a time, a name that an earlier row had, and short numbers.
//! Any other row is left untouched for [`Table::advance`], so the two ways can take turns.

use anyhow::Result;

use super::clock::{Clock, Moment};
use super::column::Kind;
use super::reader::Table;
use crate::cell::number::{self, Mark};
use crate::source::split::{self, Scanner};

pub struct Sweep<'a> {
    /// The numbers of the row last taken, each at its column. NaN is an empty cell.
    pub values: Vec<f64>,
    /// Its time, if there is a clock.
    pub moment: Moment,
    roles: Vec<Role<'a>>,
}

/// What a column holds.
#[repr(u8)]
enum Role<'a> {
    /// With its place, and its decimal mark once the table knows that.
    Number(usize, Option<Mark>),
    Time(&'a Clock),
    Name,
    /// With the code of a good reading.
    Quality(Box<str>),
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
        let role = |at: usize| match (clock, &good) {
            (Some(clock), _) if clock.column == at => Role::Time(clock),
            _ if Some(at) == name_column => Role::Name,
            (_, Some((column, code))) if *column == at => Role::Quality(code[..].into()),
            _ => Role::Number(at, None),
        };
        let width = table.columns().len();
        suits.then(|| Self { values: vec![f64::NAN; width], moment, roles: (0..width).map(role).collect() })
    }

    /// Moves the table to its next row if that is plain. The table then has the row's line, but not its cells.
    #[inline(always)]
    pub fn next(&mut self, table: &mut Table) -> Option<&Self> {
        self.next_named(table, |_| Some(())).map(|(row, ())| row)
    }

    /// As [`Sweep::next`], for a row whose name `look_up` knows.
    #[inline(always)]
    pub fn next_named<T>(&mut self, table: &mut Table, look_up: impl FnOnce(&str) -> Option<T>) -> Option<(&Self, T)> {
        let (length, name) = self.read(table, table.unread_rows()?, table.layout.delimiter)?;
        let known = look_up(name)?;
        table.pass_lines(1, length);
        Some((self, known))
    }

    /// Shows `take` each row from here on with its name and its line, until one is not plain or `take` declines it. For
    /// short rows this is quicker than [`Sweep::next`], as the table moves only once.
    #[inline(always)]
    pub fn run(&mut self, table: &mut Table, mut take: impl FnMut(&Self, &str, u64) -> Result<bool>) -> Result<()> {
        let (Some(text), delimiter) = (table.unread_rows(), table.layout.delimiter) else { return Ok(()) };
        let (mut rest, mut count) = (text, 0);
        while let Some((length, name)) = self.read(table, rest, delimiter)
            && take(self, name, table.line_after(count + 1))?
        {
            (rest, count) = (&rest[length..], count + 1);
        }
        if count > 0 {
            table.pass_lines(count, text.len() - rest.len());
        }
        Ok(())
    }

    /// Reads the first line of `text`, and gives its length and its name.
    #[inline(always)]
    fn read<'t>(&mut self, table: &Table, text: &'t str, delimiter: u8) -> Option<(usize, &'t str)> {
        let Self { values, moment, roles } = self;
        let (mut columns, mut name, mut has_values) = (values.iter_mut().zip(roles), "", false);
        let length = split::row(
            text,
            delimiter,
            #[inline(always)]
            |rest| {
                let ((value, role), start) = (columns.next()?, text.len() - rest.len());
                match role {
                    // Leading zeros mark an id, which only the cell as typed can show.
                    Role::Number(..) if matches!(rest, [b'0', b'0'..=b'9', ..]) => None,
                    Role::Number(column, mark) => {
                        if mark.is_none() {
                            *mark = table.unquoted_mark(*column);
                        }
                        let number = number::take_short(rest, *mark);
                        has_values |= number.is_some();
                        *value = number.map_or(f64::NAN, |(value, _)| value);
                        Some(number.map_or(rest, |(_, after)| after))
                    }
                    Role::Time(clock) => {
                        let length;
                        ((*moment, length), has_values) = (clock.read_plain(&text[start..])?, true);
                        rest.get(length..)
                    }
                    Role::Name => {
                        let cell = Scanner::new(text, start, delimiter).cell(start).filter(|cell| cell.is_literal)?;
                        name = &text[cell.content];
                        text.as_bytes().get(cell.end..)
                    }
                    Role::Quality(good_code) => rest.strip_prefix(good_code.as_bytes()),
                }
            },
        )?;
        (has_values && columns.next().is_none()).then_some((length, name))
    }
}
