//! Lines to rows of trimmed cells, by the quoting rules of RFC 4180.
//!
//! Unlike a general CSV parser, this one keeps blank lines, which may be missing values, knows
//! each row's true line, and refuses a quote left open, which would swallow the rows after it.

use anyhow::{Result, bail, ensure};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::file::Source;
use super::lines::Lines;
use crate::limits;
use crate::terminal::Bar;

/// Stands for the delimiter of a table with one column, since no line contains it.
pub const NO_DELIMITER: u8 = b'\n';

/// A meter's row fits in one.
const WINDOW_BYTES: usize = 32;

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

    /// As [`Row::cell`], without the cost of checking that it is whole characters.
    #[inline]
    pub fn bytes(&self, at: usize) -> &[u8] {
        self.cells.get(at).map_or(&[], |&(start, end)| &self.text.as_bytes()[start as usize..end as usize])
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

    /// Trims each cell, and composes its accents: macOS writes `é` as two characters, which must still be one name.
    fn tidy_cells(&mut self) {
        if !self.text.is_ascii() && !is_nfc(&self.text) {
            let typed = std::mem::take(&mut self.text);
            for (start, end) in &mut self.cells {
                let cell = &typed[*start as usize..*end as usize];
                *start = self.text.len() as u32;
                self.text.extend(cell.nfc());
                *end = self.text.len() as u32;
            }
        }
        for (start, end) in &mut self.cells {
            let plain = |at: u32| self.text.as_bytes()[at as usize].is_ascii_graphic();
            if start < end && !(plain(*start) && plain(*end - 1)) {
                let cell = self.text[*start as usize..*end as usize].trim_start_matches(is_padding);
                *start = *end - cell.len() as u32;
                *end = *start + cell.trim_end_matches(is_padding).len() as u32;
            }
        }
    }
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\0' | '\x1a' | '\u{feff}' | '\u{200b}')
}

/// A bit for each byte that is the delimiter, a quote or below it (spaces and line ends), or beyond ASCII.
#[inline]
fn notable_bytes(window: &[u8; WINDOW_BYTES], delimiter: u8) -> u32 {
    /// Moves the lowest bit of each byte into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    // The compiler makes vector instructions of this.
    let mut flags = *window;
    flags.iter_mut().for_each(|byte| *byte = u8::from((*byte as i8 <= b'"' as i8) | (*byte == delimiter)));
    let words = flags.as_chunks().0.iter().rev().map(|word| u64::from_le_bytes(*word));
    words.fold(0, |bits, word| bits << 8 | (word.wrapping_mul(GATHER) >> 56) as u32)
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
    #[inline]
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        if self.split_simple(row).is_none() && !self.split_any(row)? {
            return Ok(false);
        }
        ensure!(
            row.len() <= limits::COLUMNS,
            "{}: the row is past the limit of {} columns",
            self.lines.place(row.line),
            limits::COLUMNS
        );
        Ok(true)
    }

    /// Splits a line a window at a time, if it is decoded already and any quotes only wrap whole cells.
    #[inline]
    fn split_simple(&mut self, row: &mut Row) -> Option<()> {
        let (text, delimiter) = (self.lines.unread(), self.delimiter);
        if delimiter == b' ' {
            return None;
        }
        let bytes = text.as_bytes();
        row.cells.clear();
        row.has_quotes = false;
        let (mut start, mut is_quoted, mut is_padded) = (0, false, false);
        for (number, window) in bytes.as_chunks().0.iter().enumerate() {
            let mut notable = notable_bytes(window, delimiter);
            while notable != 0 {
                let at = WINDOW_BYTES * number + notable.trailing_zeros() as usize;
                notable &= notable - 1;
                let ends_line = matches!(bytes[at], b'\n' | b'\r');
                if ends_line || bytes[at] == delimiter && !is_quoted {
                    let wrapped = usize::from(row.has_quotes && bytes[start] == b'"');
                    row.cells.push(((start + wrapped) as u32, (at - wrapped) as u32));
                    start = at + 1;
                } else if bytes[at] == b'"' {
                    let next = *bytes.get(at + 1)?;
                    let closes = next == delimiter || matches!(next, b'\n' | b'\r');
                    (is_quoted && closes || at == start).then_some(())?;
                    (is_quoted, row.has_quotes) = (!is_quoted, true);
                } else {
                    // The space inside a date and time is no padding.
                    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
                    is_padded |= !(is_digit(at.wrapping_sub(1)) && is_digit(at + 1));
                }
                if ends_line {
                    let is_crlf = (bytes[at], *bytes.get(at + 1).filter(|_| !is_quoted)?) == (b'\r', b'\n');
                    text[..at].clone_into(&mut row.text);
                    row.line = self.lines.skip_line(at + 1 + usize::from(is_crlf));
                    if is_padded {
                        row.tidy_cells();
                    }
                    return Some(());
                }
            }
        }
        None
    }

    fn split_any(&mut self, row: &mut Row) -> Result<bool> {
        let Some(line) = self.lines.next()? else { return Ok(false) };
        line.clone_into(&mut self.line);
        row.text.clear();
        row.cells.clear();
        (row.line, row.has_quotes) = (self.lines.number, self.line.contains('"'));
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
            row.cells.push((start as u32, row.text.len() as u32));
            if end == self.line.len() || row.len() > limits::COLUMNS {
                row.tidy_cells();
                return Ok(true);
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

#[cfg(test)]
mod tests {
    use std::io::Write;

    use gridlens::base::Rng;

    use super::*;

    #[test]
    fn the_quick_way_splits_as_the_general_one_does() {
        let pieces = ["a", "12", ",", ",", "\"", "\",\"", " ", "\n", "\r\n", "\r", "=", "é", "e\u{301}", "\u{a0}", "¬"];
        for seed in 0..2000 {
            let mut rng = Rng::new(seed);
            let text: String = (0..40).map(|_| pieces[rng.below(pieces.len())]).collect();
            let mut file = tempfile::NamedTempFile::new().unwrap();
            write!(file, "\u{feff}\n{text}").unwrap();
            let source = Source::open(file.path(), None, None).unwrap();
            let [quick, general] = [Records::read, Records::split_any].map(|read| {
                let (mut records, mut row, mut rows) = (Records::new(&source, b','), Row::default(), Vec::new());
                while read(&mut records, &mut row).unwrap_or(false) {
                    rows.push((row.line, row.has_quotes, row.cells().map(String::from).collect::<Vec<_>>()));
                }
                rows
            });
            assert_eq!(quick, general, "{text:?}");
        }
    }
}
