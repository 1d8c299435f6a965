//! Lines to rows of trimmed cells, by the quoting rules of RFC 4180.
//!
//! Unlike a general CSV parser, this one keeps blank lines, which may be missing values, knows
//! each row's true line, and refuses a quote left open, which would swallow the rows after it.

use anyhow::{Result, bail, ensure};

use super::limits;
use super::lines::Lines;
use super::source::Source;
use crate::output::Bar;

/// Stands for the delimiter of a table with one column, since no line contains it.
pub const NO_DELIMITER: u8 = b'\n';

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which the row starts, from 1.
    pub line: u64,
    pub has_quotes: bool,
    text: String,
    cells: Vec<(u32, u32)>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cell in column `at`; empty past the end of the row.
    #[inline]
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", |&(start, end)| &self.text[start as usize..end as usize])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|at| self.cell(at))
    }

    /// The number of columns up to the last filled cell.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|(start, end)| start < end).map_or(0, |last| last + 1)
    }

    pub fn is_empty(&self) -> bool {
        self.width() == 0
    }

    #[inline]
    fn push_cell(&mut self, mut start: usize, mut end: usize) {
        let bytes = &self.text.as_bytes()[start..end];
        let plain = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
        if !(plain(bytes.first()) && plain(bytes.last())) {
            start = end - self.text[start..end].trim_start_matches(is_padding).len();
            end = start + self.text[start..end].trim_end_matches(is_padding).len();
        }
        self.cells.push((start as u32, end as u32));
    }
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\0' | '\x1a' | '\u{feff}' | '\u{200b}')
}

pub struct Records {
    pub lines: Lines,
    delimiter: u8,
    line: String,
}

impl Records {
    /// A space as the delimiter stands for any run of spaces.
    pub fn new(source: &Source, delimiter: u8) -> Self {
        Self { lines: Lines::new(source), delimiter, line: String::new() }
    }

    /// Shows a bar while the file is read.
    #[must_use]
    pub fn with_progress(mut self, source: &Source) -> Self {
        self.lines.bytes = source.bytes(Bar::new(&format!("reading {}", source.name)));
        self
    }

    /// Fills `row` with the next row, or returns false at the end of the file.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        row.text.clear();
        row.cells.clear();
        let Some(line) = self.lines.next()? else { return Ok(false) };
        row.has_quotes = memchr::memchr(b'"', line.as_bytes()).is_some();
        if row.has_quotes || self.delimiter == b' ' {
            line.clone_into(&mut self.line);
            row.line = self.lines.number;
            self.split_quoted(row)?;
        } else {
            row.text.push_str(line);
            let mut start = 0;
            for (at, _) in line.bytes().enumerate().filter(|&(_, byte)| byte == self.delimiter) {
                row.push_cell(start, at);
                start = at + 1;
            }
            row.push_cell(start, line.len());
            row.line = self.lines.number;
        }
        ensure!(
            row.len() <= limits::COLUMNS,
            "{}: the row is past the limit of {} columns",
            self.lines.place(row.line),
            limits::COLUMNS
        );
        Ok(true)
    }

    fn split_quoted(&mut self, row: &mut Row) -> Result<()> {
        let delimiter = char::from(self.delimiter);
        let mut at = 0;
        loop {
            let start = row.text.len();
            at = self.line.len() - self.line[at..].trim_start_matches(' ').len();
            // `="00123"` is how exports keep a spreadsheet from dropping the zeros.
            let opening = ["\"", "=\""].into_iter().find(|quote| self.line[at..].starts_with(quote));
            if let Some(opening) = opening {
                at = self.take_quoted(at + opening.len(), row)?;
            }
            let end = self.line[at..].find(delimiter).map_or(self.line.len(), |found| at + found);
            let after_quote = &self.line[at..end];
            if self.lines.number > row.line && opening.is_some() && !after_quote.trim().is_empty() {
                bail!("{}: a quote opens here and is not closed", self.lines.place(row.line));
            }
            row.text.push_str(after_quote);
            row.push_cell(start, row.text.len());
            if end == self.line.len() {
                return Ok(());
            }
            at = end + 1;
        }
    }

    /// Copies a quoted cell's text, over as many lines as it takes, and gives the place after it.
    fn take_quoted(&mut self, mut at: usize, row: &mut Row) -> Result<usize> {
        loop {
            let rest = &self.line[at..];
            let Some(quote) = rest.find('"') else {
                row.text.push_str(rest);
                row.text.push('\n');
                match self.lines.next()? {
                    Some(line) if row.text.len() <= limits::ROW_BYTES => {
                        line.clone_into(&mut self.line);
                    }
                    _ => bail!("{}: a quote opens here and is not closed", self.lines.place(row.line)),
                }
                at = 0;
                continue;
            };
            row.text.push_str(&rest[..quote]);
            if !rest[quote + 1..].starts_with('"') {
                return Ok(at + quote + 1);
            }
            row.text.push('"');
            at += quote + 2;
        }
    }
}
