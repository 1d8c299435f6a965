//! A cursor over a table's rows, which gives typed cells and errors that say where.
//!
//! The decimal mark and the order of day and month belong to a whole column. They are settled from its first cells,
//! and only a cell that those leave ambiguous costs a second pass through the file.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail, ensure};
use jiff::civil::Date;

use super::column::{Column, Kind};
use super::header::Layout;
use super::names;
use super::options::TableOptions;
use super::rows::Rows;
use crate::cell::datetime::{self, DateOrder, WrittenDate};
use crate::cell::number::{self, Evidence, Mark};
use crate::source::file::{Format, Source};
use crate::source::records::{Records, Row};
use crate::terminal::{count, note};

/// Enough names for a message to show the pattern.
const NAMES_IN_A_MESSAGE: usize = 24;
const CHARACTERS_IN_A_MESSAGE: usize = 60;

/// An open table:
///
/// ```text
/// let mut table = Table::open(path, options)?.typed_by_hand();
/// let (id, capacity) = (table.column(names::SITE)?, table.find(&["capacity_kw"])?);
/// while table.advance()? {
///     sites.push((table.required_text(id)?.to_owned(), table.optional(capacity, Table::number)?));
/// }
/// ```
pub struct Table {
    pub(crate) layout: Layout,
    pub(crate) options: TableOptions,
    source: Source,
    rows: Rows,
    allows_short_rows: bool,
    pub(crate) keeps_rows_without_values: bool,
    marks: Vec<Cell<Option<Mark>>>,
    date_order: Cell<Option<DateOrder>>,
    totals_are_last: OnceCell<bool>,
    /// How many cells held a fault in place of a number, and where the first was.
    faults: RefCell<Option<(usize, String)>>,
}

impl Table {
    /// Opens a CSV, gzipped or not, or a workbook. `-` is standard input.
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self> {
        let source = Source::open(path, options.encoding, options.sheet.as_deref())?;
        let layout = Layout::find(&source, options)?;
        Ok(Self {
            rows: Rows::new(Records::new(&source, layout.delimiter).with_progress(&source)),
            allows_short_rows: source.format == Format::Sheet,
            keeps_rows_without_values: false,
            marks: first_marks(&layout).map(|mark| Cell::new(options.decimal.or(mark))).collect(),
            date_order: Cell::new(options.date_order),
            totals_are_last: OnceCell::new(),
            faults: RefCell::default(),
            options: options.clone(),
            layout,
            source,
        })
    }

    /// Lets a row leave off its last empty cells. In a machine's export that is a sign of a cut file.
    #[must_use]
    pub fn typed_by_hand(self) -> Self {
        Self { allows_short_rows: true, ..self }
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn columns(&self) -> &[Column] {
        &self.layout.columns
    }

    /// The column that has the first of these names to be present, whatever its case, punctuation or unit.
    pub fn find(&self, names: &[&str]) -> Result<Option<usize>> {
        for name in names {
            let matching = |matches: &dyn Fn(&Column) -> bool| -> Vec<usize> {
                (0..self.columns().len()).filter(|&at| matches(&self.columns()[at])).collect()
            };
            let (exact, key) = (matching(&|column| column.name == *name), names::key(name));
            match if exact.is_empty() { matching(&|column| column.is_called(&key)) } else { exact }[..] {
                [] => {}
                [at] => return Ok(Some(at)),
                [one, other, ..] => {
                    bail!("{}: columns {} and {} are both called {name:?}", self.name(), one + 1, other + 1)
                }
            }
        }
        Ok(None)
    }

    /// As [`Table::find`], for a column that must be there.
    pub fn column(&self, names: &[&str]) -> Result<usize> {
        self.find(names)?.ok_or_else(|| self.lacks(format_args!("column {:?}", names[0])))
    }

    /// An error that says what is missing and what the file has.
    pub fn lacks(&self, what: impl Display) -> Error {
        anyhow!("{} has no {what}; its columns are {}", self.name(), self.names_of(0..self.columns().len()))
    }

    /// The names of some columns, for a message.
    pub fn names_of(&self, columns: impl IntoIterator<Item = usize>) -> String {
        let mut columns = columns.into_iter();
        let shown = columns.by_ref().take(NAMES_IN_A_MESSAGE).map(|at| shorten(&self.columns()[at].name));
        let shown = shown.collect::<Vec<_>>().join(", ");
        match columns.count() {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }

    /// Moves to the next row of data, or returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        while self.rows.advance(&self.source, &self.layout)? {
            if !self.rows.is_plain && self.is_total()? {
                note(format_args!("{}: skipped a row of totals", self.place()));
                continue;
            }
            let (cells, width) = (self.rows.row.len(), self.columns().len());
            ensure!(
                cells >= width || self.allows_short_rows,
                "{}: the row has {cells} of the header's {width} cells; is the file cut short?",
                self.place()
            );
            if self.rows.is_plain || self.keeps_rows_without_values || !self.rows.row.cells().all(number::is_missing) {
                return Ok(true);
            }
        }
        if let Some((n_cells, first)) = self.faults.take() {
            let cells = count(n_cells, "cell");
            note(format_args!("{}: {cells} with a fault in place of a number, taken as missing; {first}", self.name()));
        }
        Ok(false)
    }

    /// The decoded text after this row, once the headings are behind.
    #[inline(always)]
    pub(crate) fn unread_rows(&self) -> Option<&str> {
        let lines = &self.rows.records.lines;
        (lines.number >= self.layout.last_heading_line).then(|| lines.unread())
    }

    /// Moves to the first line of [`Table::unread_rows`] without splitting it. `length` includes its ending.
    #[inline(always)]
    pub(crate) fn pass_line(&mut self, length: usize) {
        (self.rows.row.line, self.rows.empty_rows_before) = (self.rows.records.lines.skip_line(length), 0);
    }

    /// A column's decimal mark, unless only quotes could tell it from the delimiter.
    #[inline(always)]
    pub(crate) fn unquoted_mark(&self, column: usize) -> Option<Mark> {
        self.marks[column].get().filter(|&mark| mark == Mark::Point || self.layout.delimiter != b',')
    }

    pub fn line(&self) -> u64 {
        self.rows.row.line
    }

    /// How many rows with nothing in them came just before this one, or at the end, after the last.
    pub fn empty_rows_before(&self) -> usize {
        self.rows.empty_rows_before
    }

    /// The file and the line, for a message.
    pub fn place(&self) -> String {
        self.rows.records.lines.place(self.line())
    }

    /// An error about this row's cell in `column`. `problem` follows the cell's text, as in "is not a number".
    #[cold]
    pub fn error(&self, column: usize, problem: impl Display) -> Error {
        let (name, cell) = (shorten(&self.columns()[column].name), self.cell(column));
        let cell = if cell.is_empty() { "an empty cell".to_owned() } else { format!("{:?}", shorten(cell)) };
        anyhow!("{}, column {name:?}: {cell} {problem}", self.place())
    }

    /// The cell as typed, without surrounding spaces.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.rows.row.cell(column)
    }

    /// The cell, unless it is missing or the table has no such column.
    pub fn text(&self, column: Option<usize>) -> Option<&str> {
        column.map(|at| self.cell(at)).filter(|cell| !number::is_missing(cell))
    }

    /// A cell that must be filled. `NA` and `00123` are names like any other.
    pub fn required_text(&self, column: usize) -> Result<&str> {
        Some(self.cell(column)).filter(|cell| !cell.is_empty()).ok_or_else(|| self.error(column, "needs a value"))
    }

    /// The cell as `read` gives it, unless it is missing or the table has no such column.
    pub fn optional<T>(&self, column: Option<usize>, read: fn(&Self, usize) -> Result<T>) -> Result<Option<T>> {
        column.filter(|&at| !number::is_missing_number(self.cell(at))).map(|at| read(self, at)).transpose()
    }

    /// A number that must be there.
    pub fn number(&self, column: usize) -> Result<f64> {
        Some(self.value(column)?).filter(|value| !value.is_nan()).ok_or_else(|| self.error(column, "is not a number"))
    }

    /// A number, or NaN if it is missing.
    #[inline(always)]
    pub fn value(&self, column: usize) -> Result<f64> {
        self.value_unless_text(column)?.ok_or_else(|| self.not_a_number(column))
    }

    /// As [`Table::value`], but `None` for a cell that is no number.
    #[inline(always)]
    pub(crate) fn value_unless_text(&self, column: usize) -> Result<Option<f64>> {
        match number::parse_short(self.rows.row.bytes(column), self.marks[column].get()) {
            Some(value) => Ok(Some(value)),
            None => self.unusual_value(column),
        }
    }

    #[inline(never)]
    fn unusual_value(&self, column: usize) -> Result<Option<f64>> {
        let cell = self.cell(column);
        if number::is_missing_number(cell) {
            // A column of words may have `Bad` among them.
            if number::is_fault(cell) && self.columns()[column].kind != Kind::Text {
                let first = || format!("the first is {cell:?} on line {}", self.line());
                self.faults.borrow_mut().get_or_insert_with(|| (0, first())).0 += 1;
            }
            return Ok(Some(f64::NAN));
        }
        let cell = self.columns()[column].without_its_unit(cell);
        let mark = match self.marks[column].get() {
            Some(mark) => mark,
            None => match number::evidence(cell) {
                Evidence::NotANumber => return Ok(None),
                Evidence::Neutral(value) => return Ok(Some(value)),
                Evidence::Shows(mark) => mark,
                Evidence::Ambiguous => self.survey_marks(column)?,
            },
        };
        self.marks[column].set(Some(mark));
        Ok(number::parse(cell, mark))
    }

    /// Why [`Table::value_unless_text`] gave nothing.
    #[cold]
    pub(crate) fn not_a_number(&self, column: usize) -> Error {
        let cell = self.cell(column);
        let problem = match number::evidence(cell) {
            Evidence::Shows(Mark::Comma) => "has a decimal comma among numbers with a point (see --decimal)",
            Evidence::Shows(Mark::Point) => "has a decimal point among numbers with a comma (see --decimal)",
            _ if cell.parse().is_ok_and(f64::is_infinite) || cell.ends_with('∞') => "is infinite",
            _ => "is not a number; correct it or empty the cell",
        };
        self.error(column, problem)
    }

    /// A date that must be there. A spreadsheet's serial number and `20210310` count; a time of day is dropped.
    pub fn date(&self, column: usize) -> Result<Date> {
        let cell = self.cell(column);
        match datetime::date_time(cell).or_else(|| datetime::compact(cell)) {
            Some((written, _)) => self.settle_date(column, written),
            None => {
                let serial = self.value_unless_text(column)?.and_then(datetime::serial_ms);
                serial
                    .and_then(datetime::civil)
                    .map(|time| time.date())
                    .ok_or_else(|| self.error(column, "is not a date"))
            }
        }
    }

    /// The date that a cell of `column` means.
    pub(crate) fn settle_date(&self, column: usize, written: WrittenDate) -> Result<Date> {
        let order = match written.order.or(self.date_order.get()) {
            Some(order) => order,
            None => self.survey_dates(column, written)?,
        };
        written
            .in_order(order)
            .ok_or_else(|| self.error(column, "is not a date in the file's order (see --date-order)"))
    }

    fn survey_dates(&self, column: usize, written: WrittenDate) -> Result<DateOrder> {
        let dated = |at: &usize| *at == column || self.columns()[*at].kind == Kind::Date;
        let columns: Vec<usize> = (0..self.columns().len()).filter(dated).collect();
        let mut orders: Vec<_> =
            DateOrder::ALL.into_iter().filter(|&order| written.in_order(order).is_some()).collect();
        let mut orders_differ = false;
        self.look_through(|rows| {
            for (date, _) in columns.iter().filter_map(|&at| datetime::date_time(rows.row.cell(at))) {
                // A date that fits none is left for its own line to report.
                if orders.iter().any(|&order| date.in_order(order).is_some()) {
                    orders.retain(|&order| date.in_order(order).is_some());
                }
                orders_differ |= orders.iter().any(|&order| date.in_order(order) != date.in_order(orders[0]));
            }
            orders.len() > 1
        })?;
        // Those who write dates with points put the day first.
        let conventional = written.separator == Some('.') && orders[0] == DateOrder::Dmy;
        if orders.len() > 1 && orders_differ && !conventional {
            let choices =
                orders.iter().map(|order| format!("{order:?}").to_lowercase()).collect::<Vec<_>>().join(" or ");
            let problem =
                format!("is ambiguous: no date in the file tells day from month; give --date-order {choices}");
            return Err(self.error(column, problem));
        }
        self.date_order.set(Some(orders[0]));
        Ok(orders[0])
    }

    /// The order of day and month, once a cell has needed it.
    pub(crate) fn date_order(&self) -> Option<DateOrder> {
        self.date_order.get()
    }

    /// Settles the mark of every open column by the first number in the file that shows one.
    fn survey_marks(&self, column: usize) -> Result<Mark> {
        let numeric = |at: &usize| *at == column || matches!(self.columns()[*at].kind, Kind::Number | Kind::Empty);
        let open: Vec<usize> = (0..self.marks.len()).filter(|&at| self.marks[at].get().is_none()).collect();
        let mut shown = None;
        self.look_through(|rows| {
            shown = open.iter().copied().filter(numeric).find_map(|at| mark_shown(&rows.row, at));
            shown.is_none()
        })?;
        let mut elsewhere = self.marks.iter().filter_map(Cell::get);
        let elsewhere = elsewhere.next().filter(|&first| elsewhere.all(|mark| mark == first));
        // Spreadsheets separate with `;` or tabs where the decimal mark is a comma, and only there group with points.
        let plain = !self.cell(column).contains(',') && !b";\t".contains(&self.layout.delimiter);
        let Some(mark) = shown.or(elsewhere).or(plain.then_some(Mark::Point)) else {
            return Err(self.error(column, "may have decimals or thousands; give --decimal point or --decimal comma"));
        };
        open.iter().for_each(|&at| self.marks[at].set(Some(mark)));
        Ok(mark)
    }

    fn is_total(&self) -> Result<bool> {
        let Some(at) = self.rows.total_at() else { return Ok(false) };
        if self.rows.row.cells().skip(at + 1).any(|cell| !matches!(Kind::of(cell), Kind::Empty | Kind::Number)) {
            return Ok(false);
        }
        if self.columns()[at].kind == Kind::Date {
            return Ok(true);
        }
        // Elsewhere the word may be a name or a slip, unless only such rows follow it.
        if self.totals_are_last.get().is_none() {
            let (mut seen, mut last) = (false, true);
            self.look_through(|rows| {
                last = !seen || rows.total_at().is_some();
                seen |= rows.total_at().is_some();
                last
            })?;
            self.totals_are_last.get_or_init(|| last);
        }
        Ok(self.totals_are_last.get() == Some(&true))
    }

    /// Shows `goes_on` every row from the start, until it returns false. The cursor stays where it is.
    fn look_through(&self, mut goes_on: impl FnMut(&Rows) -> bool) -> Result<()> {
        let mut rows = Rows::new(Records::new(&self.source, self.layout.delimiter));
        while rows.advance(&self.source, &self.layout)? && goes_on(&rows) {}
        Ok(())
    }
}

fn mark_shown(row: &Row, column: usize) -> Option<Mark> {
    let cell = Some(row.cell(column)).filter(|cell| !cell.bytes().all(|byte| byte.is_ascii_digit()))?;
    if let Evidence::Shows(mark) = number::evidence(cell) { Some(mark) } else { None }
}

/// Each column's mark by the vote of its first cells, or else the mark that all the others share.
fn first_marks(layout: &Layout) -> impl Iterator<Item = Option<Mark>> {
    let vote = |(at, column): (usize, &Column)| {
        let shown = layout.head.iter().filter(|_| column.kind == Kind::Number).filter_map(|row| mark_shown(row, at));
        let lead = shown.map(|mark| if mark == Mark::Point { 1 } else { -1 }).reduce(|lead, vote| lead + vote)?;
        Some(if lead >= 0 { Mark::Point } else { Mark::Comma })
    };
    let marks: Vec<Option<Mark>> = layout.columns.iter().enumerate().map(vote).collect();
    let mut shown = marks.iter().flatten();
    let shared = shown.next().filter(|first| shown.all(|mark| mark == *first)).copied();
    marks.into_iter().map(move |mark| mark.or(shared))
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(CHARACTERS_IN_A_MESSAGE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
