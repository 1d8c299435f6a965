//! Finds a table in its file: the delimiter, the header among any titles, and a row of units.
//!
//! All of it is judged from the first few hundred rows. The header is the row that best contrasts with the cells below
//! it: words over columns of numbers and times.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::column::{Column, Kind};
use super::details::{self, Details};
use super::names;
use super::options::TableOptions;
use crate::cell::number::{self, Mark};
use crate::cell::units;
use crate::cell::words::{Meaning, Words};
use crate::limits;
use crate::source::file::{Format, Source};
use crate::source::records::{Records, Row};
use crate::source::split::NO_DELIMITER;
use crate::terminal::{count, note};

/// Of those that fit a file equally well, the last wins: commas also stand in numbers and in prose.
const DELIMITERS: [u8; 4] = *b",|;\t";
pub const HEAD_ROWS: usize = 400;
/// A very wide table is judged from fewer rows. Bytes and not cells are counted, so that each delimiter sees as many.
const HEAD_BYTES: usize = 200_000;
const FEWEST_HEAD_ROWS: usize = 16;
/// An export's details above its table never hold so many rows in a row that look like data.
const SURELY_DATA_ROWS: usize = 8;

#[derive(Clone)]
pub struct Layout {
    pub delimiter: u8,
    pub columns: Vec<Column>,
    pub header: Option<Row>,
    /// The last line before the data.
    pub last_heading_line: u64,
    pub details: Details,
    /// Whether the encoding is a guess, which a few bytes can mislead.
    pub is_encoding_guessed: bool,
    /// A column that has a date in every row of data, if there is one. Rows without one are titles or totals.
    pub date_column: Option<usize>,
    /// A row with fewer cells than this is cut short.
    pub fewest_cells: usize,
    /// The rows to keep: for some columns, the values that each may have.
    pub conditions: Vec<(usize, Vec<String>)>,
    /// The first rows of data.
    pub head: Vec<Row>,
}

impl Layout {
    pub fn find(source: &Source, options: &TableOptions) -> Result<Self> {
        let delimiter = match options.delimiter {
            _ if matches!(source.format, Format::Sheet | Format::Standard) => b',',
            Some(delimiter) => delimiter,
            None => find_delimiter(source),
        };
        let mut records = Records::new(source, delimiter);
        let mut rows = Vec::new();
        read_head(&mut records, options.header_line.unwrap_or(0), &mut rows)?;
        ensure!(!rows.is_empty(), "{} is empty", source.name);
        if let Some(row) = rows.iter().take(1).find(|row| row.cells().any(|cell| cell.contains('\0'))) {
            bail!("{}: this is not text; for UTF-16, give --encoding utf-16le", records.lines.place(row.line));
        }
        let is_encoding_guessed = options.encoding.is_none() && records.lines.encoding() != encoding_rs::UTF_8;
        if is_encoding_guessed {
            let encoding = records.lines.encoding().name();
            note(format_args!("{}: read as {encoding} (--encoding sets another)", source.name));
        }

        let header_at = match options.header_line {
            _ if source.format == Format::Standard => Some(0),
            None => find_header(&rows),
            Some(0) => None,
            Some(line) => match rows.iter().position(|row| row.line == line) {
                None => bail!("{}: there is no header here (--header-line)", records.lines.place(line)),
                found => found,
            },
        };
        let mut head = rows.split_off(header_at.map_or(0, |at| at + 1));
        let header = rows.pop();
        match &header {
            None if options.header_line.is_none() => {
                note(format_args!("{}: the columns have no names, so they are known by position", source.name));
            }
            Some(header) if !rows.is_empty() && options.header_line.is_none() => {
                let (place, above) = (records.lines.place(header.line), count(rows.len(), "line"));
                note(format_args!(
                    "{place}: taken as the header, below {above} of titles (--header-line sets another)"
                ));
            }
            _ => {}
        }

        let units = (header.is_some() && starts_with_units(&head)).then(|| head.remove(0));
        // Loggers may write their units above the names.
        let above = rows.last().filter(|row| header.as_ref().is_some_and(|header| gives_units_to(row, header, &head)));
        let width = header.as_ref().map_or(0, Row::width);
        if let Some(header) = &header {
            head.retain(|row| !repeats(header, row, width));
        }
        // Values under no name count as a column only if the header has an empty cell for them.
        let room = header.as_ref().filter(|_| source.format != Format::Sheet).map_or(usize::MAX, Row::len);
        let width = head.iter().map(Row::width).fold(width, usize::max).min(room);
        let columns = (0..width).map(|at| {
            let [name, unit] = [header.as_ref(), units.as_ref().or(above)].map(|row| row.map(|row| row.cell(at)));
            // NumPy writes its header as a comment.
            let name = name.map(|name| name.strip_prefix("# ").filter(|_| at == 0).unwrap_or(name));
            Column::new(at, name, unit.unwrap_or(""), Kind::Empty)
        });
        let mut layout = Self {
            delimiter,
            columns: columns.collect(),
            last_heading_line: units.as_ref().or(header.as_ref()).map_or(0, |row| row.line),
            details: Details::of(&rows),
            is_encoding_guessed,
            date_column: None,
            fewest_cells: width,
            conditions: Vec::new(),
            header,
            head: Vec::new(),
        };
        layout.describe(head, &options.missing);
        let below = units.as_ref().zip(layout.date_column).and_then(|(row, at)| details::zone_in(row.cell(at)));
        layout.details.zone = below.or(layout.details.zone);
        Ok(layout)
    }

    /// Takes the first rows of data, and what they show of each column.
    pub fn describe(&mut self, mut head: Vec<Row>, missing: &[String]) {
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.kind = Kind::of_column(&head, at, missing);
        }
        let is_dated = |at: &usize| {
            let is_undated = |row: &&Row| {
                row.len() == self.columns.len()
                    && !row.cell(0).starts_with('#')
                    && Kind::of(row.cell(*at)) != Kind::Date
            };
            let has_numbers = |row: &&Row| row.cells().any(|cell| Kind::of(cell) == Kind::Number);
            // The last may be a row of totals.
            self.columns[*at].kind == Kind::Date
                && head.iter().rev().skip(1).filter(is_undated).find(has_numbers).is_none()
        };
        self.date_column = (0..self.columns.len()).find(is_dated);
        head.retain(|row| !self.may_be_title(row));
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.kind = Kind::of_column(&head, at, missing);
            if column.kind == Kind::Number && (column.unit.is_none() || column.has_unit_in_cells) {
                let cells = head
                    .iter()
                    .map(|row| row.cell(at))
                    .filter(|cell| !cell.ends_with(|last: char| last.is_ascii_digit()));
                let written = cells.clone().find_map(units::split_figure).filter(|_| column.words.unit.is_none());
                // One cell with a unit does not give it to others that have none.
                let is_bare = |row: &&Row| {
                    number::parse(row.cell(at), Mark::Point)
                        .or(number::parse(row.cell(at), Mark::Comma))
                        .is_some_and(|value| value != 0.0)
                };
                let written = written.filter(|_| head.iter().filter(is_bare).count() <= cells.count());
                // A header's last word may be its unit, as in `oil_temp_degc`.
                let written = written.filter(|(_, unit)| {
                    !units::are_same(unit, column.bare.rsplit([' ', '_']).next().unwrap_or_default())
                });
                (column.unit, column.has_unit_in_cells) = (written.map(|(_, unit)| unit.to_owned()), written.is_some());
            }
        }
        // Exports leave off their last cells if those are empty, or hold a note now and then.
        let is_optional = |at: &usize| {
            let n_lacking = head.iter().filter(|row| row.len() <= *at).count();
            head.iter().all(|row| row.cell(*at).is_empty())
                || self.columns[*at].kind == Kind::Text && 2 * n_lacking > head.len()
        };
        let n_optional = (1..self.columns.len()).rev().take_while(is_optional).count();
        self.fewest_cells = self.columns.len() - n_optional;
        self.head = head;
    }

    /// Whether a row looks like a title or an annotation, and not like data.
    pub fn may_be_title(&self, row: &Row) -> bool {
        let has_numbers = || {
            let mut cells = row.cells().zip(&self.columns);
            cells.any(|(cell, column)| column.kind == Kind::Number && Kind::of_reading(cell) == Kind::Number)
        };
        match self.date_column {
            Some(at) => {
                Kind::of(row.cell(at)) != Kind::Date
                    && (row.cell(0).starts_with('#')
                        || row.width() > self.columns.len()
                        || row.len() < self.fewest_cells
                        || !has_numbers())
            }
            None => {
                let is_lone_text = row.width() == 1 && self.columns.len() > 1 && Kind::of(row.cell(0)) == Kind::Text;
                is_lone_text && (self.columns[0].kind == Kind::Number || row.len() == 1)
            }
        }
    }

    /// Whether a row meets `--where`. A spreadsheet's export may guard an id with an apostrophe.
    #[inline]
    pub fn keeps(&self, row: &Row) -> bool {
        let has = |cell: &str, value: &String| cell == value || cell.strip_prefix('\'') == Some(value);
        self.conditions.iter().all(|(at, values)| values.iter().any(|value| has(row.cell(*at), value)))
    }
}

/// Whether a row repeats the header, as where exports were joined end to end. One that is `0,1,2` could as well be data.
pub fn repeats(header: &Row, row: &Row, width: usize) -> bool {
    (0..width).all(|at| header.cell(at) == row.cell(at)) && header.cell(0) != "0"
}

/// Whether a row holds nothing but the fence of a table that was copied from Markdown.
pub fn is_fence(row: &Row) -> bool {
    row.cell(0).starts_with("```") && row.width() == 1
}

/// Reads the first rows that are not empty, going at least past `past_line`.
fn read_head(records: &mut Records, past_line: u64, rows: &mut Vec<Row>) -> Result<()> {
    let (mut row, mut n_rows, mut n_bytes) = (Row::default(), 0, 0);
    while n_rows < HEAD_ROWS && (n_bytes < HEAD_BYTES || n_rows < FEWEST_HEAD_ROWS) && records.read(&mut row)? {
        let counts = row.line >= past_line;
        if !row.is_empty() && !is_fence(&row) && (counts || rows.len() < HEAD_ROWS) {
            n_rows += usize::from(counts);
            n_bytes += row.cells().map(|cell| cell.len() + 1).sum::<usize>();
            rows.push(row.clone());
        }
    }
    Ok(())
}

fn find_delimiter(source: &Source) -> u8 {
    let split = |delimiter| {
        let mut rows = Vec::new();
        // A wrong delimiter may break the quoting. The right one's errors come up when the table is read.
        let _ = read_head(&mut Records::new(source, delimiter), 0, &mut rows);
        rows
    };
    let lines = split(NO_DELIMITER);
    let Some(first) = lines.first().map(|line| line.cell(0)) else { return b',' };
    match first.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[delimiter]) if delimiter != b'"' => return delimiter,
        _ => {}
    }
    // Splitting so wide a row fails, and that failure is the one to report.
    if let Some(&delimiter) =
        DELIMITERS.iter().find(|&&byte| first.matches(char::from(byte)).count() >= limits::COLUMNS)
    {
        return delimiter;
    }
    let all_are = |rows: &[Row], fits: fn(Kind) -> bool| rows.iter().flat_map(Row::cells).map(Kind::of).all(fits);
    // The commas in a lone column of numbers are decimal.
    if !first.contains([',', ';', '\t', '|']) && lines.len() > 1 && all_are(&lines[1..], |kind| kind != Kind::Text) {
        return NO_DELIMITER;
    }

    let fits = DELIMITERS.map(|delimiter| {
        let rows = split(delimiter);
        let mut lengths = BTreeMap::new();
        for row in rows.iter().filter(|row| row.len() > 1) {
            *lengths.entry(row.len()).or_insert(0) += 1;
        }
        ((rows.iter().any(|row| row.width() > 1), lengths.into_values().max()), delimiter)
    });
    if let Some(((_, Some(_)), delimiter)) = fits.into_iter().max_by_key(|(fit, _)| *fit) {
        return delimiter;
    }
    let words = split(b' ');
    let body = &words[words.len() / 2..];
    let spaced = body.iter().all(|row| row.width() > 1) && all_are(body, |kind| kind != Kind::Text);
    if spaced { b' ' } else { NO_DELIMITER }
}

fn find_header(rows: &[Row]) -> Option<usize> {
    let body = &rows[rows.len() / 2..];
    let width = body.iter().map(Row::len).max()?;
    let kinds: Vec<Kind> = (0..width).map(|at| Kind::of_column(body, at, &[])).collect();
    let has_units = |at| body.iter().any(|row| Kind::of(row.cell(at)) == Kind::Text);
    let has_units: Vec<bool> = (0..width).map(|at| kinds[at] == Kind::Number && has_units(at)).collect();
    let has_values = kinds.iter().any(|kind| kind.is_value());
    let used = kinds.iter().filter(|&&kind| kind != Kind::Empty).count();

    let (mut best, mut data_rows, mut has_data) = (None, 0, false);
    for (at, row) in rows.iter().enumerate() {
        let kind = |cell, has_units: bool| if has_units { Kind::of_reading(cell) } else { Kind::of(cell) };
        let cells = || {
            row.cells()
                .zip(kinds.iter().zip(&has_units))
                .map(|(cell, (&column, &units))| (cell, kind(cell, units), column))
        };
        if cells().filter(|(cell, ..)| !cell.is_empty()).count() * 2 < used {
            continue;
        }
        let contrasts = cells().any(|(_, kind, column)| column.is_value() && kind != column && kind != Kind::Empty);
        let is_dated = cells().any(|(_, kind, column)| kind == Kind::Date && column == Kind::Date);
        if has_values && (is_dated || !contrasts) {
            data_rows += 1;
            has_data |= !contrasts && row.width() <= width;
            if data_rows == SURELY_DATA_ROWS {
                break;
            }
            continue;
        }
        let titles = cells().filter(|&(_, kind, column)| kind == Kind::Text || kind != column && kind != Kind::Empty);
        let titles: HashSet<&str> = titles.map(|(cell, ..)| cell).collect();
        // A detail such as `Total,5000 kWh` is as wide as a table of two columns, but does not name its time.
        let names_time =
            cells().any(|(cell, _, column)| column == Kind::Date && Words::of(cell).is(&[Meaning::Time], &[]));
        let is_timed = names_time && !starts_with_units(&rows[at..]);
        let score =
            (titles.len(), titles.iter().filter(|title| names::is_familiar(title)).count() + usize::from(is_timed));
        let after_a_gap = at > 0 && row.line > rows[at - 1].line + 1;
        // A row right under data is data with a stray word, and skipping what is above would lose rows.
        let under_data = data_rows > 0 && !after_a_gap && score.1 == 0 && score.0 < used.max(2);
        // Details may be wider than the table or hold numbers, and then a row of names below them is the header.
        let is_names = cells().all(|(_, kind, column)| kind == Kind::Text || column == Kind::Empty) && score.0 >= used;
        let is_detail = |earlier: usize| {
            let has_figures = rows[earlier..at].iter().flat_map(Row::cells).any(|cell| Kind::of(cell).is_value());
            let is_wider = rows[earlier].width() > width.max(row.width());
            has_values
                && !has_data
                && is_names
                && (is_wider || has_figures && earlier + 1 < at)
                && !starts_with_units(&rows[at..])
        };
        let beats = |(top, earlier)| {
            score > top || score == top && after_a_gap && has_values && !has_data || is_detail(earlier)
        };
        if (!under_data || is_names && !has_data) && best.is_none_or(beats) {
            has_data = false;
            best = Some((score, at));
        }
        data_rows = 0;
    }
    // pandas numbers the columns that have no names.
    let numbered = rows[0].width() > 1 && rows[0].cells().enumerate().all(|(at, cell)| cell == at.to_string());
    best.map(|(_, at)| at).or(numbered.then_some(0))
}

/// Whether the first row under the header gives units and no values.
fn starts_with_units(rows: &[Row]) -> bool {
    let Some((first, below)) = rows.split_first() else { return false };
    if first.cells().any(|cell| Kind::of(cell).is_value()) {
        return false;
    }
    let over_numbers = |at: &usize| !first.cell(*at).is_empty() && Kind::of_column(below, *at, &[]) == Kind::Number;
    let mut cells = (0..first.len()).filter(over_numbers).map(|at| first.cell(at));
    cells.any(|cell| units::is_known(cell) || units::split_brackets(cell).is_some_and(|(before, _)| before.is_empty()))
}

/// Whether a row right above the header has nothing but units, each over a column of numbers.
fn gives_units_to(row: &Row, header: &Row, body: &[Row]) -> bool {
    let is_unit = |at: usize| units::is_known(row.cell(at)) && Kind::of_column(body, at, &[]) == Kind::Number;
    let mut filled = (0..row.len()).filter(|&at| !row.cell(at).is_empty());
    row.line + 1 == header.line && row.cell(0).is_empty() && filled.all(is_unit)
}
