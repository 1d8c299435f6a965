//! One pass over a table's rows of data, without its headings, empty rows and totals.

use anyhow::{Result, ensure};

use super::header::{self, Layout};
use super::names;
use crate::source::file::{Format, Source};
use crate::source::records::{Records, Row};

pub struct Rows {
    pub records: Records,
    pub row: Row,
    /// Rows of the table's full width, with nothing in them, that came just before this one.
    pub empty_rows_before: usize,
    /// Set for a row that needs no second look: it is whole, and is no heading, total or row of missing values.
    pub is_plain: bool,
}

impl Rows {
    pub fn new(records: Records) -> Self {
        Self { records, row: Row::default(), empty_rows_before: 0, is_plain: false }
    }

    /// Moves to the next row that holds something, or returns false at the end.
    #[inline]
    pub fn advance(&mut self, source: &Source, layout: &Layout) -> Result<bool> {
        self.empty_rows_before = 0;
        let width = layout.columns.len();
        while self.records.read(&mut self.row)? {
            let row = &self.row;

            let first = row.bytes(0);
            self.is_plain = row.len() == width
                && row.line > layout.last_heading_line
                && first.last().is_some_and(u8::is_ascii_digit)
                && layout
                    .header
                    .as_ref()
                    .is_none_or(|header| header.bytes(0).first() != first.first() || header.bytes(0) != first);
            if self.is_plain {
                return Ok(true);
            }
            if row.line <= layout.last_heading_line || header::is_fence(row) {
                continue;
            }
            // `""` is how a table of one column writes a missing value.
            if row.is_empty() && !(width == 1 && row.has_quotes) {
                self.empty_rows_before += usize::from(row.len() >= width || source.format == Format::Sheet);
                continue;
            }
            // Exports that were joined end to end repeat their header. One that is `0,1,2` could as well be data.
            let repeats = |header: &Row| (0..width).all(|at| header.cell(at) == row.cell(at)) && header.cell(0) != "0";
            if layout.header.as_ref().is_some_and(repeats) {
                continue;
            }
            ensure!(
                row.width() <= width,
                "{}: the row has {} cells and the header has {width}; is a delimiter inside a value without quotes?",
                self.records.lines.place(row.line),
                row.width(),
            );
            return Ok(true);
        }
        Ok(false)
    }

    /// The column in which this row says "Total" or the like, if that is its first word.
    pub fn total_at(&self) -> Option<usize> {
        let (at, first) = self.row.cells().enumerate().find(|(_, cell)| !cell.is_empty())?;
        if first.as_bytes()[0].is_ascii_digit() {
            return None;
        }
        let word = first.trim_end_matches([':', '：']);
        names::TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total)).then_some(at)
    }
}
