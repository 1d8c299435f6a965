//! A file's text as rows of trimmed cells.
//!
//! Unlike a general CSV parser, this one keeps blank lines, which may be missing values, knows
//! each row's true line, and refuses a quote left open, which would swallow the rows after it.

use anyhow::{Context, Result, ensure};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::file::Source;
use super::lines::Lines;
use super::split::{self, Cell, Scanner};
use crate::limits;
use crate::terminal::Bar;

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which the row starts, from 1.
    pub line: u64,
    pub has_quotes: bool,
    text: String,
    cells: Vec<(u32, u32)>,
}

impl Row {
    /// A row that stands in no file.
    pub fn of<'a>(line: u64, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut row = Self { line, ..Self::default() };
        for cell in cells {
            row.cells.push((row.text.len() as u32, (row.text.len() + cell.len()) as u32));
            row.text.push_str(cell);
        }
        row
    }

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

pub struct Records {
    pub lines: Lines,
    delimiter: u8,
    /// The row's cells that are not literal, each with its column.
    escaped: Vec<(usize, Cell)>,
}

impl Records {
    /// A space as the delimiter stands for any run of spaces.
    pub fn new(source: &Source, delimiter: u8) -> Self {
        Self { lines: Lines::new(source), delimiter, escaped: Vec::new() }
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
        loop {
            let text = self.lines.unread();
            let (mut scanner, mut end) = (Scanner::new(text, 0, self.delimiter), 0);
            row.cells.clear();
            self.escaped.clear();
            let length = split::row(text, self.delimiter, |rest| {
                let cell = scanner.cell(text.len() - rest.len())?;
                row.cells.push((cell.content.start as u32, cell.content.end as u32));
                end = cell.end;
                if !cell.is_literal {
                    self.escaped.push((row.len() - 1, cell));
                }
                text.as_bytes().get(end..)
            });
            let Some(length) = length.filter(|_| end <= limits::ROW_BYTES && row.len() <= limits::COLUMNS) else {
                let n_bytes = if length.is_some() { end } else { text.trim_end_matches('\r').len() };
                if self.read_more(row.len(), n_bytes, scanner.line_breaks, scanner.has_runaway_quote)? {
                    continue;
                }
                return Ok(false);
            };

            text[..end].clone_into(&mut row.text);
            if scanner.may_be_untidy {
                for (column, cell) in &self.escaped {
                    let start = row.text.len() as u32;
                    cell.unescape(text, &mut row.text);
                    row.cells[*column] = (start, row.text.len() as u32);
                }
                row.tidy_cells();
            }
            let line_breaks = scanner.line_breaks;
            (row.has_quotes, row.line) = (scanner.has_quotes, self.lines.skip_lines(1, length));
            self.lines.number += line_breaks;
            return Ok(true);
        }
    }

    /// Decodes more text for a row that has this much so far, unless it is faulty. False at the end of the file.
    #[cold]
    fn read_more(&mut self, n_cells: usize, n_bytes: usize, line_breaks: u64, has_runaway_quote: bool) -> Result<bool> {
        const OPEN_QUOTE: &str = "a quote opens here and is not closed";

        let (line, most) = (self.lines.number + 1, limits::ROW_BYTES);
        let place = self.lines.place(line);
        ensure!(!has_runaway_quote && (n_bytes <= most || line_breaks == 0), "{place}: {OPEN_QUOTE}");
        ensure!(n_bytes <= most, "{place}: the line is past the limit of {most} bytes");
        ensure!(n_cells <= limits::COLUMNS, "{place}: the row is past the limit of {} columns", limits::COLUMNS);
        let has_more = self.lines.read_more().with_context(|| self.lines.place(line + line_breaks))?;
        // The text ends with a line feed, so only a quote can leave its last row unfinished.
        ensure!(has_more || self.lines.unread().is_empty(), "{place}: {OPEN_QUOTE}");
        Ok(has_more)
    }
}

#[cfg(test)]
mod tests {
    use gridlens::base::Rng;

    use super::*;

    /// Each row's line and cells.
    fn rows(text: &str, delimiter: u8) -> Result<Vec<(u64, Vec<String>)>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let source = Source::open(file.path(), Some(encoding_rs::UTF_8))?;
        let (mut records, mut row, mut rows) = (Records::new(&source, delimiter), Row::default(), Vec::new());
        while records.read(&mut row)? {
            rows.push((row.line, row.cells().map(String::from).collect()));
        }
        Ok(rows)
    }

    #[test]
    fn cells_come_back_as_they_were_before_quoting_and_padding() {
        let pieces = ["a", "12", ",", "\"", " ", "\n", "=", "é", "¬"];
        for (seed, ending) in (0..).zip(["\n", "\r\n", "\r"]) {
            let (mut rng, mut text, mut expected, mut line) = (Rng::new(seed), String::new(), Vec::new(), 1);
            // Several blocks, so that rows are cut at their ends.
            while text.len() < 800_000 {
                let mut cell = || (0..rng.below(8)).map(|_| pieces[rng.below(pieces.len())]).collect::<String>();
                let cells = [(); 3].map(|()| cell().trim().to_owned());
                let typed = cells.each_ref().map(|cell| {
                    let quoted = format!("\"{}\"", cell.replace('"', "\"\"").replace('\n', ending));
                    match rng.below(6) {
                        0..3 if !cell.contains([',', '"', '\n']) => cell.replace('é', "e\u{301}"),
                        0 => format!("  {quoted} "),
                        1 => format!("={quoted}"),
                        _ => quoted,
                    }
                });
                text += &(typed.join(",") + ending);
                expected.push((line, cells.to_vec()));
                line += 1 + cells.concat().matches('\n').count() as u64;
            }
            assert!(rows(&text, b',').unwrap() == expected);
            assert!(rows(text.strip_suffix(ending).unwrap(), b',').unwrap() == expected);
        }
    }

    #[test]
    fn a_crlf_across_two_blocks_is_one_ending() {
        // The blank lines put a CR at each odd place, then at each even one.
        for start in ["", "a"] {
            assert_eq!(rows(&(start.to_owned() + &"\r\n".repeat(140_000)), b',').unwrap().len(), 140_000);
        }
    }

    #[test]
    fn loose_quotes_and_runs_of_spaces_are_read_as_a_person_would() {
        let cells = |text, delimiter| rows(text, delimiter).unwrap().remove(0).1;
        assert_eq!(cells("3\" pipe,\"A\" side", b','), ["3\" pipe", "A side"]);
        assert_eq!(cells("  1   \"a b\"  2", b' '), ["1", "a b", "2"]);
        assert_eq!(cells("1,5; 2", split::NO_DELIMITER), ["1,5; 2"]);
    }
}
