//! One pass over a table's rows of data, without its headings, titles, empty rows and totals.

use std::collections::VecDeque;

use anyhow::{Result, ensure};

use super::column::Kind;
use super::details::Details;
use super::header::{self, Layout};
use super::names;
use crate::source::file::{Format, Source};
use crate::source::records::{Records, Row};

/// The most rows of titles and blank lines between two parts of a table.
const MOST_TITLES: usize = 64;
/// A closing remark has more characters than this, and a row that was cut short fewer.
const SHORTEST_REMARK_BYTES: usize = 20;

pub struct Rows {
    pub records: Records,
    pub row: Row,
    /// Rows of the table's full width, with nothing in them, that came just before this one.
    pub empty_rows_before: usize,
    /// Set for a row that needs no second look: it is whole, and is no heading, total or row of missing values.
    pub is_plain: bool,
    /// The line at which rows that are no readings close the table, if they do.
    pub closing_line: Option<u64>,
    /// Rows that were read to see what follows a title, and that are still to come.
    pub ahead: VecDeque<Row>,
}

impl Rows {
    pub fn new(records: Records) -> Self {
        Self {
            records,
            row: Row::default(),
            empty_rows_before: 0,
            is_plain: false,
            closing_line: None,
            ahead: VecDeque::new(),
        }
    }

    /// Moves to the next row that holds something, or returns false at the end.
    #[inline]
    pub fn advance(&mut self, source: &Source, layout: &Layout) -> Result<bool> {
        self.empty_rows_before = 0;
        let width = layout.columns.len();
        loop {
            let was_ahead = self.ahead.pop_front().map(|row| self.row = row).is_some();
            if !was_ahead && !self.records.read(&mut self.row)? {
                return Ok(false);
            }
            let row = &self.row;
            let first = row.bytes(0);
            self.is_plain = row.len() == width
                && row.line > layout.last_heading_line
                && first.last().is_some_and(u8::is_ascii_digit)
                && layout
                    .header
                    .as_ref()
                    .is_none_or(|header| header.bytes(0).first() != first.first() || header.bytes(0) != first);
            if self.is_plain || self.is_data(source, layout, was_ahead)? {
                return Ok(true);
            }
        }
    }

    fn is_data(&mut self, source: &Source, layout: &Layout, was_ahead: bool) -> Result<bool> {
        let (row, width) = (&self.row, layout.columns.len());
        if row.line <= layout.last_heading_line || header::is_fence(row) {
            return Ok(false);
        }
        // `""` is how a table of one column writes a missing value.
        if row.is_empty() && !(width == 1 && row.has_quotes) {
            self.empty_rows_before += usize::from(row.len() >= width || source.format == Format::Sheet);
            return Ok(false);
        }
        if layout.header.as_ref().is_some_and(|header| header::repeats(header, row, width)) {
            return Ok(false);
        }
        // The cheap test first: nearly every row has a date, which starts with a digit.
        let is_dated = layout
            .date_column
            .is_some_and(|at| row.len() == width && row.bytes(at).first().is_some_and(u8::is_ascii_digit));
        if !is_dated
            && !was_ahead
            && (is_total(row, layout) || layout.may_be_title(row))
            && self.skips_titles(layout)?
        {
            return Ok(false);
        }
        ensure!(
            self.row.width() <= width,
            "{}: the row has {} cells and the header has {width}; is a delimiter inside a value without quotes?",
            self.records.lines.place(self.row.line),
            self.row.width(),
        );
        Ok(true)
    }

    /// Passes over this row and those like it, if a repeated header or the end of the file follows them.
    #[cold]
    fn skips_titles(&mut self, layout: &Layout) -> Result<bool> {
        let mut next = Row::default();
        while self.ahead.len() < MOST_TITLES {
            if !self.records.read(&mut next)? {
                let is_remark = |cell: &str| cell.len() >= SHORTEST_REMARK_BYTES && cell.matches(' ').count() > 1;
                let is_closing =
                    layout.date_column.is_some() && (is_total(&self.row, layout) || is_remark(self.row.cell(0)));
                if is_closing {
                    self.ahead.clear();
                    self.closing_line = Some(self.row.line);
                }
                return Ok(is_closing);
            }
            if layout.header.as_ref().is_some_and(|header| header::repeats(header, &next, layout.columns.len())) {
                self.ahead.push_front(self.row.clone());
                let titles = Details::of(self.ahead.make_contiguous());
                let is_new = |now: &Option<String>, before: &Option<String>| now.is_some() && now != before;
                ensure!(
                    !is_new(&titles.multiplier, &layout.details.multiplier)
                        && !is_new(&titles.export, &layout.details.export),
                    "{}: the titles give another multiplier or direction here; split the file",
                    self.records.lines.place(self.row.line)
                );
                let is_same = titles.unit().zip(layout.details.unit()).is_none_or(|(now, before)| now == before);
                ensure!(
                    is_same,
                    "{}: the titles give another unit here; split the file",
                    self.records.lines.place(self.row.line)
                );
                self.ahead.clear();
                return Ok(true);
            }
            self.ahead.push_back(next.clone());
            if !(next.is_empty() || layout.may_be_title(&next)) {
                break;
            }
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

/// Whether a row of a dated table has numbers and nothing else.
fn is_total(row: &Row, layout: &Layout) -> bool {
    let fits =
        |(cell, kind): (&str, Kind)| cell.is_empty() || kind == Kind::Number && Kind::of_reading(cell) == Kind::Number;
    let mut cells = row.cells().zip(layout.columns.iter().map(|column| column.kind));
    layout.date_column.is_some_and(|at| row.cell(at).is_empty())
        && row.width() <= layout.columns.len()
        && cells.all(fits)
}
