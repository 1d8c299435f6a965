//! A cursor over a table's rows, which gives typed cells and errors that say where.
//!
//! What one cell leaves ambiguous is settled by the rest of the file, in [`decimal_marks`](super::decimal_marks) and
//! [`date_order`](super::date_order).

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;

use anyhow::{Error, Result, anyhow, bail, ensure};
use jiff::civil::Date;

use super::column::{self, Column, Kind};
use super::header::{HEAD_ROWS, Layout};
use super::names;
use super::options::TableOptions;
use super::quality::{Quality, Tally, Verdict};
use super::rows::Rows;
use super::woven::{self, Woven};
use crate::cell::datetime::{self, DateOrder};
use crate::cell::number::{self, Evidence, Mark};
use crate::cell::units;
use crate::source::file::{Format, Source};
use crate::source::records::{Records, Row};
use crate::source::sheet::UNSAVED_FORMULA;
use crate::terminal::{count, listed, note, shorten};

const NO_SAVED_VALUE: &str = "is a formula with no saved value; open the workbook in a spreadsheet and save it again";
/// 1904-01-01, as a serial date.
const DAYS_TO_1904: f64 = 1462.0;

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
    pub(crate) source: Source,
    rows: Rows,
    allows_short_rows: bool,
    pub(crate) keeps_rows_without_values: bool,
    pub(super) marks: Vec<Cell<Option<Mark>>>,
    pub(super) date_order: Cell<Option<DateOrder>>,
    totals_are_last: OnceCell<bool>,
    /// The rows, if they were made from those of another table.
    pub(crate) woven: Option<Box<Woven>>,
    /// Set for a second pass, which must not repeat the notes.
    pub(crate) is_quiet: bool,
    /// A column whose cells may each have a unit of their own, which the caller reads.
    pub(crate) column_of_any_unit: Option<usize>,
    /// What the user multiplies every reading of a meter by.
    pub(crate) multiplier: f64,
    qualities: Vec<Quality>,
    /// Whether a number as it is written may not be the cell's value.
    is_screened: bool,
    missing_numbers: Vec<f64>,
    /// How many cells held a fault in place of a number, and where the first was.
    faults: RefCell<Option<(usize, String)>>,
    /// How many readings had each [`Verdict`].
    verdicts: [Cell<usize>; 3],
}

impl Table {
    /// The rows of a source as they are written. [`Table::open`] applies the other rules to them.
    pub(crate) fn as_written(source: Source, options: &TableOptions) -> Result<Self> {
        let mut table = Self::new(Layout::find(&source, options)?, source, options.clone());
        for (name, value) in &options.conditions {
            let at = table.column(&[name])?;
            match table.layout.conditions.iter_mut().find(|(column, _)| *column == at) {
                Some((_, values)) => values.push(value.clone()),
                None => table.layout.conditions.push((at, vec![value.clone()])),
            }
        }
        if !options.conditions.is_empty() {
            table.describe_kept_rows()?;
            table = Self::new(table.layout, table.source, table.options);
        }
        table.rows.records = Records::new(&table.source, table.layout.delimiter).with_progress(&table.source);
        Ok(table)
    }

    fn new(layout: Layout, source: Source, options: TableOptions) -> Self {
        let numbers = options
            .missing
            .iter()
            .filter_map(|mark| number::parse(mark, Mark::Point).or(number::parse(mark, Mark::Comma)));
        let (woven, is_quiet, column_of_any_unit, qualities, faults, verdicts) = Default::default();
        Self {
            rows: Rows::new(Records::new(&source, layout.delimiter)),
            allows_short_rows: source.format == Format::Sheet,
            keeps_rows_without_values: false,
            multiplier: 1.0,
            marks: layout.first_marks().map(|mark| Cell::new(options.decimal.or(mark))).collect(),
            date_order: Cell::new(options.date_order),
            totals_are_last: OnceCell::new(),
            is_screened: !options.missing.is_empty(),
            missing_numbers: numbers.collect(),
            woven,
            is_quiet,
            column_of_any_unit,
            qualities,
            faults,
            verdicts,
            options,
            layout,
            source,
        }
    }

    /// Judges the columns by the first rows that meet `--where`.
    fn describe_kept_rows(&mut self) -> Result<()> {
        let (mut head, n_wanted) = (Vec::new(), self.layout.head.len().clamp(1, HEAD_ROWS));
        self.look_through(|row| {
            head.push(row.clone());
            head.len() < n_wanted
        })?;
        if head.is_empty() {
            let described = self.layout.conditions.iter().map(|(at, _)| {
                let mut values: Vec<&str> = self.layout.head.iter().map(|row| row.cell(*at)).collect();
                values.sort_unstable();
                values.dedup();
                format!("column {:?} starts with {}", self.columns()[*at].name, listed(values))
            });
            bail!("{}: no row meets --where; {}", self.name(), described.collect::<Vec<_>>().join("; "));
        }
        self.layout.describe(head, &self.options.missing);
        Ok(())
    }

    /// A second cursor over the rows as they are written, from the start.
    pub(crate) fn again(&self) -> Self {
        let again = Self::new(self.layout.clone(), self.source.clone(), self.options.clone());
        let (marks, date_order) = (self.marks.clone(), self.date_order.clone());
        Self { is_quiet: true, allows_short_rows: self.allows_short_rows, marks, date_order, ..again }
    }

    /// The table whose rows are `woven`, under these columns.
    pub(crate) fn with_rows(mut self, columns: Vec<Column>, mut woven: Woven) -> Result<Self> {
        /// Some users of a table judge its columns by its first rows, which must stay small.
        const HEAD_CELLS: usize = 1 << 14;

        self.layout.head.clear();
        while self.layout.head.len() < HEAD_ROWS.min(1 + HEAD_CELLS / columns.len()) && woven.advance()? {
            self.layout.head.push(Row::of(woven.line, (0..columns.len()).map(|at| woven.cell(at))));
        }
        woven.rewind()?;
        self.marks = vec![Cell::new(Some(Mark::Point)); columns.len()];
        (self.layout.columns, self.rows.row, self.rows.empty_rows_before) = (columns, Row::default(), 0);
        Ok(Self {
            woven: Some(Box::new(woven)),
            is_screened: true,
            qualities: Vec::new(),
            column_of_any_unit: None,
            ..self
        })
    }

    /// Takes the readings that these columns call bad for missing ones.
    pub(crate) fn judge_by(&mut self, qualities: Vec<Quality>) {
        self.is_screened |= !qualities.is_empty();
        self.qualities = qualities;
    }

    /// Whether a column marks bad readings.
    pub fn is_quality(&self, column: usize) -> bool {
        self.qualities.iter().any(|quality| quality.column == column)
    }

    pub(crate) fn is_standard(&self) -> bool {
        self.source.format == Format::Standard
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
    /// `#3` is the third column.
    pub fn find(&self, names: &[&str]) -> Result<Option<usize>> {
        for name in names {
            let matching = |matches: &dyn Fn(&Column) -> bool| -> Vec<usize> {
                (0..self.columns().len()).filter(|&at| matches(&self.columns()[at])).collect()
            };
            let (exact, key) = (matching(&|column| column.name == *name), names::key(name));
            let position = name.strip_prefix('#').and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
            if exact.is_empty() && position.is_some() {
                return Ok(position.filter(|&at| at < self.columns().len()));
            }
            match if exact.is_empty() { matching(&|column| column.is_called(&key)) } else { exact }[..] {
                [] => {}
                [at] => return Ok(Some(at)),
                [one, other, ..] => {
                    let [one, other] = [one + 1, other + 1];
                    bail!(
                        "{}: columns {one} and {other} are both called {name:?}; an option takes '#{one}' or '#{other}'",
                        self.name()
                    )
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
        self.doubt(format_args!(
            "{} has no {what}; its columns are {}",
            self.name(),
            self.names_of(0..self.columns().len())
        ))
    }

    /// An error about the columns, whose names a wrong guess of the encoding may have spoilt.
    pub(crate) fn doubt(&self, problem: impl Display) -> Error {
        let remedy = if self.layout.is_encoding_guessed { "; if these names are garbled, give --encoding" } else { "" };
        anyhow!("{problem}{remedy}")
    }

    /// The names of some columns, for a message.
    pub fn names_of(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|at| self.columns()[at].name.as_str()))
    }

    /// Moves to the next row of data, or returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        if let Some(woven) = &mut self.woven {
            return woven.advance();
        }
        while self.rows.advance(&self.source, &self.layout)? {
            if !self.layout.keeps(&self.rows.row) {
                continue;
            } else if !self.rows.is_plain && self.is_total()? {
                self.note(format_args!("{}: skipped a row of totals", self.place()));
                continue;
            }
            let (cells, width) = (self.rows.row.len(), self.columns().len());
            ensure!(
                cells >= self.layout.fewest_cells || self.allows_short_rows,
                "{}: the row has {cells} of the header's {width} cells; is the file cut short?",
                self.place()
            );
            if self.rows.is_plain || self.keeps_rows_without_values || !self.rows.row.cells().all(number::is_missing) {
                return Ok(true);
            }
        }
        self.note_counts();
        Ok(false)
    }

    fn note(&self, message: impl Display) {
        if !self.is_quiet {
            note(message);
        }
    }

    #[cold]
    fn note_counts(&mut self) {
        if let Some(line) = self.rows.closing_line.take() {
            self.note(format_args!(
                "{}: skipped totals or remarks that have no time",
                self.rows.records.lines.place(line)
            ));
        }
        if let Some((n_cells, first)) = self.faults.take() {
            let cells = count(n_cells, "cell");
            self.note(format_args!(
                "{}: {cells} with a fault in place of a number, taken as missing; {first}",
                self.name()
            ));
        }
        let [_, n_estimated, n_bad] = self.verdicts.each_ref().map(Cell::take);
        if n_estimated + n_bad > 0 {
            let (columns, bad) =
                (self.names_of(self.qualities.iter().map(|quality| quality.column)), count(n_bad, "bad reading"));
            self.note(format_args!(
                "{}: by {columns}, {bad} taken as missing and {n_estimated} estimated kept",
                self.name()
            ));
        }
    }

    /// Whether rows may be taken in one [sweep](super::sweep).
    pub(crate) fn has_plain_rows(&self, knows_good_code: bool) -> bool {
        (!self.is_screened || knows_good_code && self.options.missing.is_empty()) && self.layout.conditions.is_empty()
    }

    /// The only column of quality, and its commonest code if that is a good one.
    pub(crate) fn good_code(&self) -> Option<(usize, String)> {
        let [only] = &self.qualities[..] else { return None };
        Some((only.column, only.good_code()?.to_owned()))
    }

    /// The decoded text after this row, once the headings are behind.
    #[inline(always)]
    pub(crate) fn unread_rows(&self) -> Option<&str> {
        let lines = &self.rows.records.lines;
        (lines.number >= self.layout.last_heading_line && self.rows.ahead.is_empty()).then(|| lines.unread())
    }

    /// Moves on by `count` lines of [`Table::unread_rows`] without splitting them. `length` includes their endings.
    #[inline(always)]
    pub(crate) fn pass_lines(&mut self, count: u64, length: usize) {
        (self.rows.row.line, self.rows.empty_rows_before) = (self.rows.records.lines.skip_lines(count, length), 0);
    }

    /// What [`Table::line`] will be after `count` more of those lines.
    #[inline(always)]
    pub(crate) fn line_after(&self, count: u64) -> u64 {
        self.source.origin(self.rows.records.lines.number + count)
    }

    /// A column's decimal mark, unless only quotes could tell it from the delimiter.
    #[inline(always)]
    pub(crate) fn unquoted_mark(&self, column: usize) -> Option<Mark> {
        self.marks[column].get().filter(|&mark| mark == Mark::Point || self.layout.delimiter != b',')
    }

    #[inline]
    pub fn line(&self) -> u64 {
        self.woven.as_ref().map_or_else(|| self.source.origin(self.rows.row.line), |woven| woven.line)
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
        if cell == UNSAVED_FORMULA {
            return anyhow!("{}, column {name:?}: the cell {NO_SAVED_VALUE}", self.place());
        }
        let cell = if cell.is_empty() { "an empty cell".to_owned() } else { format!("{:?}", shorten(cell)) };
        anyhow!("{}, column {name:?}: {cell} {problem}", self.place())
    }

    /// The cell as typed, without surrounding spaces.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.woven.as_ref().map_or_else(|| self.rows.row.cell(column), |woven| woven.cell(column))
    }

    /// The cell, unless it is missing or the table has no such column.
    pub fn text(&self, column: Option<usize>) -> Option<&str> {
        column.map(|at| self.cell(at)).filter(|cell| !number::is_missing(cell))
    }

    /// A cell that must be filled. `NA` and `00123` are names like any other.
    pub fn required_text(&self, column: usize) -> Result<&str> {
        Some(self.cell(column))
            .filter(|&cell| !cell.is_empty() && cell != UNSAVED_FORMULA)
            .ok_or_else(|| self.error(column, "needs a value"))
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
        if self.is_screened { self.screened_value(column) } else { self.written_value(column) }
    }

    fn screened_value(&self, column: usize) -> Result<Option<f64>> {
        if let Some(woven) = &self.woven {
            return Ok(Some(woven.value(column)).filter(|&value| column > 0 && woven::word_at(value).is_none()));
        }
        let value = self.written_value(column)?;
        let is_marked = match value {
            Some(value) => value.is_nan() || self.missing_numbers.contains(&value),
            None => column::is_marked(self.cell(column), &self.options.missing),
        };
        Ok(if is_marked || self.is_bad(column)? { Some(f64::NAN) } else { value })
    }

    /// Whether a column of quality calls this row's reading in `column` bad.
    fn is_bad(&self, column: usize) -> Result<bool> {
        let mut worst = Verdict::Good as usize;
        for quality in self.qualities.iter().filter(|quality| quality.judges.is_none_or(|judged| judged == column)) {
            let tally = || {
                let mut tally = Tally::default();
                self.look_through(|row| {
                    tally.add(row.cell(quality.column));
                    true
                })?;
                Ok(tally)
            };
            let Some(verdict) = quality.judge(self.cell(quality.column), tally)? else {
                let name = &self.columns()[quality.column].name;
                let remedy = format!(
                    "give --quality-column {name:?} if only its commonest code is good, or --quality-column none"
                );
                return Err(self.error(quality.column, format_args!("is a code that may mark a bad reading; {remedy}")));
            };
            worst = worst.max(verdict as usize);
        }
        self.verdicts[worst].update(|count| count + 1);
        Ok(worst == Verdict::Bad as usize)
    }

    /// As [`Table::value_unless_text`], whatever the row's quality and `--missing` say.
    #[inline(always)]
    pub(crate) fn written_value(&self, column: usize) -> Result<Option<f64>> {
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
        let about = &self.columns()[column];
        let (cell, factor) = match units::split_figure(cell) {
            Some((figure, _)) if self.column_of_any_unit == Some(column) => (figure, Some(1.0)),
            Some((figure, unit)) if about.without_its_unit(cell) == cell => {
                let own = about.metered().1.map(|own| own.symbol).or(about.unit.as_deref());
                (figure, own.and_then(|own| units::factor(unit, own)))
            }
            _ => (about.without_its_unit(cell), Some(1.0)),
        };
        let Some(factor) = factor else { return Ok(None) };
        let mark = match self.marks[column].get() {
            Some(mark) => mark,
            None => match number::evidence(cell) {
                Evidence::NotANumber => return Ok(None),
                Evidence::Neutral(value) => return Ok(Some(units::rescale(value, factor))),
                Evidence::Shows(mark) => mark,
                Evidence::Ambiguous => self.survey_marks(column)?,
            },
        };
        self.marks[column].set(Some(mark));
        Ok(number::parse(cell, mark).map(|value| units::rescale(value, factor)).filter(|value| value.is_finite()))
    }

    /// Why [`Table::value_unless_text`] gave nothing.
    #[cold]
    pub(crate) fn not_a_number(&self, column: usize) -> Error {
        let cell = self.cell(column);
        let problem = match number::evidence(cell) {
            Evidence::Shows(Mark::Comma) => "has a decimal comma among numbers with a point (see --decimal)",
            Evidence::Shows(Mark::Point) => "has a decimal point among numbers with a comma (see --decimal)",
            _ if cell.parse().is_ok_and(f64::is_infinite) || cell.ends_with('∞') => "is infinite",
            _ if units::split_figure(cell).is_some() => "is not in the unit of its column",
            _ => "is not a number; correct it, or give --missing with it if it marks a missing reading",
        };
        self.error(column, problem)
    }

    /// A date that must be there. A spreadsheet's serial number and `20210310` count; a time of day is dropped.
    pub fn date(&self, column: usize) -> Result<Date> {
        let cell = self.cell(column);
        match datetime::date_time(cell).or_else(|| datetime::compact(cell)) {
            Some((written, _)) => self.settle_date(column, written),
            None => {
                let serial = self.written_value(column)?.and_then(|days| self.serial_ms(days));
                serial
                    .and_then(datetime::civil)
                    .map(|time| time.date())
                    .ok_or_else(|| self.error(column, "is not a date"))
            }
        }
    }

    /// The wall-clock time of a spreadsheet's count of days.
    pub(crate) fn serial_ms(&self, days: f64) -> Option<i64> {
        datetime::serial_ms(if self.source.counts_from_1904 { days + DAYS_TO_1904 } else { days })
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
            self.look_through_all(|rows| {
                last = !seen || rows.total_at().is_some();
                seen |= rows.total_at().is_some();
                last
            })?;
            self.totals_are_last.get_or_init(|| last);
        }
        Ok(self.totals_are_last.get() == Some(&true))
    }

    /// Shows `goes_on` every row from the start, until it returns false. The cursor stays where it is.
    pub(crate) fn look_through(&self, mut goes_on: impl FnMut(&Row) -> bool) -> Result<()> {
        self.look_through_all(|rows| !self.layout.keeps(&rows.row) || goes_on(&rows.row))
    }

    /// As [`Table::look_through`], with the rows that `--where` leaves out, which also show how the file is written.
    pub(super) fn look_through_all(&self, mut goes_on: impl FnMut(&Rows) -> bool) -> Result<()> {
        let mut rows = Rows::new(Records::new(&self.source, self.layout.delimiter));
        while rows.advance(&self.source, &self.layout)? && goes_on(&rows) {}
        Ok(())
    }
}
