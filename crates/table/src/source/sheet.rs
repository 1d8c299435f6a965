//! A sheet of a workbook, written out as CSV so that one reader serves every format.
//!
//! The cells of an .xlsx workbook are streamed. Each row becomes one line, so line numbers are the sheet's row numbers.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, DataRef, Dimensions, ExcelDateTime, Reader, Sheet, SheetType, SheetVisible, Xls, Xlsx};
use gridlens::base::time::DAY_MS;

use super::archive::Archive;
use super::file::{Format, Source};
use crate::limits;
use crate::terminal::note;

/// Stands for a formula that was saved without its value, as programs other than spreadsheets save it.
pub const UNSAVED_FORMULA: &str = "=…";

/// The size of a sheet in Excel.
const LAST_CELL: (u32, u32) = (1 << 20, 1 << 14);

/// A row and a column, from 0.
type Position = (u32, u32);
/// Takes a cell that is not empty, and says whether more are wanted.
type Visit<'a> = &'a mut dyn FnMut(Position, &DataRef) -> Result<bool>;

/// The sheet called `wanted`, or else the only one with a table.
pub fn from_xlsx(source: &Source, wanted: Option<&str>) -> Result<Source> {
    // The workbook's reader would trust each part's stated size, and parses a sheet once more to find merged cells.
    let (mut archive, mut merges) = (Archive::open(&source.file)?, MergeFinder::default());
    (0..archive.names()?.len()).try_for_each(|at| archive.unpack(at, &mut merges))?;
    let mut workbook =
        Xlsx::new(BufReader::new(&*source.file)).context("this is not an .xlsx workbook, or it is damaged")?;
    let cells = |workbook: &mut Xlsx<_>, name: &str, visit: Visit| {
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            let value = match cell.value {
                DataRef::Empty if cell.formula.is_none() => continue,
                DataRef::Empty => DataRef::SharedString(UNSAVED_FORMULA),
                value => value,
            };
            if !visit(cell.pos, &value)? {
                break;
            }
        }
        Ok(())
    };
    let sheets = workbook.sheets_metadata().to_vec();
    let name = choose(source, &sheets, wanted, |name, visit| cells(&mut workbook, name, visit))?;
    let merged = if merges.is_found { workbook.merge_cells_by_sheet_name(&name)? } else { Vec::new() };
    let csv = to_csv(&name, &merged, |visit| cells(&mut workbook, &name, visit))?;
    Ok(Source { counts_from_1904: workbook.has_1904_epoch(), ..source.converted(csv, Format::Sheet) })
}

/// As [`from_xlsx`], for the format of Excel 97 to 2003.
pub fn from_xls(source: &Source, wanted: Option<&str>) -> Result<Source> {
    let most = limits::OLD_WORKBOOK_BYTES;
    ensure!(
        source.file.metadata()?.len() <= most,
        "the workbook is past the limit of {most} bytes; save the sheet as CSV"
    );
    let workbook = Xls::new(io::Cursor::new(source.start(most)?));
    let mut workbook = workbook.context("this is an encrypted or damaged workbook; save it as .xlsx or CSV")?;
    let cells = |workbook: &mut Xls<_>, name: &str, visit: Visit| {
        let range = workbook.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let value = match value {
                Data::Int(value) => DataRef::Int(*value),
                Data::Float(value) => DataRef::Float(*value),
                Data::Bool(value) => DataRef::Bool(*value),
                Data::DateTime(time) => DataRef::DateTime(*time),
                Data::Error(error) => DataRef::Error(error.clone()),
                Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
                Data::Empty => continue,
            };
            if !visit((top + row as u32, left + column as u32), &value)? {
                break;
            }
        }
        Ok(())
    };
    let sheets = workbook.sheets_metadata().to_vec();
    let name = choose(source, &sheets, wanted, |name, visit| cells(&mut workbook, name, visit))?;
    let merged = workbook.merge_cells_by_sheet_name(&name)?;
    let csv = to_csv(&name, &merged, |visit| cells(&mut workbook, &name, visit))?;
    Ok(Source { counts_from_1904: workbook.has_1904_epoch(), ..source.converted(csv, Format::Sheet) })
}

/// Looks for the tag of merged cells in what is written to it.
#[derive(Default)]
struct MergeFinder {
    is_found: bool,
    tail: Vec<u8>,
}

impl Write for MergeFinder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const TAG: &[u8] = b"mergeCell";
        self.tail.extend(bytes);
        self.is_found |= memchr::memmem::find(&self.tail, TAG).is_some();
        self.tail.drain(..self.tail.len().saturating_sub(TAG.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a sheet's cells to a temporary file. A cell that is merged downwards stands in each of its rows.
fn to_csv(name: &str, merged: &[Dimensions], cells: impl FnOnce(Visit) -> Result<()>) -> Result<File> {
    let last_rows: HashMap<Position, u32> =
        merged.iter().filter(|area| area.end.0 > area.start.0).map(|area| (area.start, area.end.0)).collect();
    let mut csv = Csv { file: BufWriter::new(tempfile::tempfile()?), at: (0, 0), n_bytes: 0 };
    // For each column, the text of a merged cell above and its last row.
    let mut merges: BTreeMap<u32, (Vec<u8>, u32)> = BTreeMap::new();
    let (mut first_free, mut text) = ((0, 0), Vec::new());
    let fill = |csv: &mut Csv, merges: &BTreeMap<u32, (Vec<u8>, u32)>, (row, from): Position, to: u32| {
        merges.range(from..to).try_for_each(|(&column, (text, _))| csv.write((row, column), text))
    };
    cells(&mut |at, value| {
        let in_place = at >= first_free && at.0 < LAST_CELL.0 && at.1 < LAST_CELL.1;
        ensure!(in_place, "sheet {name:?} is damaged after row {}", first_free.0 + 1);
        if at.0 > first_free.0 {
            fill(&mut csv, &merges, first_free, u32::MAX)?;
            merges.retain(|_, (_, last_row)| *last_row >= at.0);
            first_free = (at.0, 0);
        }
        fill(&mut csv, &merges, first_free, at.1)?;
        text.clear();
        write_value(&mut text, value)?;
        csv.write(at, &text)?;
        if let Some(&last_row) = last_rows.get(&at) {
            merges.insert(at.1, (text.clone(), last_row));
        }
        first_free = (at.0, at.1 + 1);
        Ok(true)
    })?;
    fill(&mut csv, &merges, first_free, u32::MAX)?;
    Ok(csv.file.into_inner()?)
}

struct Csv {
    file: BufWriter<File>,
    at: Position,
    n_bytes: u64,
}

impl Csv {
    fn write(&mut self, (row, column): Position, text: &[u8]) -> Result<()> {
        let (n_rows, n_columns) = (row - self.at.0, if row > self.at.0 { column } else { column - self.at.1 });
        self.n_bytes += u64::from(n_rows + n_columns) + text.len() as u64;
        let most = limits::UNPACKED_BYTES;
        ensure!(self.n_bytes <= most, "the sheet's text is past the limit of {most} bytes");
        self.file.write_all(&b"\n".repeat(n_rows as usize))?;
        self.file.write_all(&b",".repeat(n_columns as usize))?;
        self.at = (row, column);
        Ok(self.file.write_all(text)?)
    }
}

fn choose(
    source: &Source,
    sheets: &[Sheet],
    wanted: Option<&str>,
    mut cells: impl FnMut(&str, Visit) -> Result<()>,
) -> Result<String> {
    let mut tables = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        if wanted.is_some_and(|wanted| wanted.to_lowercase() == sheet.name.to_lowercase()) {
            return Ok(sheet.name.clone());
        }
        if sheet.visible == SheetVisible::Visible {
            tables.push((content(|visit| cells(&sheet.name, visit))?, sheet.name.clone()));
        }
    }
    let best = tables.iter().map(|(content, _)| *content).max().filter(|&best| best > Content::Nothing);
    let tables: Vec<String> =
        tables.into_iter().filter(|(content, _)| Some(*content) == best).map(|(_, name)| name).collect();
    // A command applies `--sheet` to all its files, and one with a single table does not need it.
    match (&tables[..], wanted) {
        ([only], wanted) => {
            if let Some(wanted) = wanted {
                note(format_args!(
                    "{}: there is no sheet {wanted:?}, so its only table is read: {only:?}",
                    source.name
                ));
            }
            Ok(only.clone())
        }
        ([], _) => bail!("no sheet holds a table"),
        (_, Some(wanted)) => bail!("there is no sheet {wanted:?}; the workbook has {tables:?}"),
        (_, None) => bail!("several sheets hold data, {tables:?}; choose one with --sheet"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Nothing,
    /// A column of text, which is a table only if the workbook has no other.
    Prose,
    Table,
}

fn content(cells: impl FnOnce(Visit) -> Result<()>) -> Result<Content> {
    let (mut first, mut content) = (None, Content::Nothing);
    cells(&mut |(row, column), value| {
        let (first_row, first_column) = *first.get_or_insert((row, column));
        let is_text = matches!(value, DataRef::String(_) | DataRef::SharedString(_));
        if row != first_row {
            content = if column != first_column || !is_text { Content::Table } else { Content::Prose };
        }
        Ok(content != Content::Table)
    })?;
    Ok(content)
}

fn write_value(csv: &mut impl Write, value: &DataRef) -> std::io::Result<()> {
    let quoted = |text: &str| text.replace('"', "\"\"").replace(['\r', '\n'], " ");
    match value {
        DataRef::Int(value) => write!(csv, "{value}"),
        DataRef::Float(value) => write!(csv, "{value}"),
        DataRef::Bool(value) => write!(csv, "{value}"),
        DataRef::Error(error) => write!(csv, "{error}"),
        DataRef::DateTime(time) => write_time(csv, time),
        DataRef::SharedString(text) => write!(csv, "\"{}\"", quoted(text)),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            write!(csv, "\"{}\"", quoted(text))
        }
        DataRef::Empty => Ok(()),
    }
}

fn write_time(csv: &mut impl Write, time: &ExcelDateTime) -> std::io::Result<()> {
    /// Sums of day fractions drift, so a sheet's 00:15 may be stored as 00:14:59.997.
    const DRIFT_MS: i64 = 10;
    /// 9999-12-31, the last day that a sheet can show.
    const LAST_DAY: f64 = 2_958_465.0;

    let days = time.as_f64();
    if !(0.0..=LAST_DAY).contains(&days) {
        return write!(csv, "{days}");
    }
    let mut ms = (days * DAY_MS as f64).round() as i64;
    if (ms + DRIFT_MS) % 1000 <= 2 * DRIFT_MS {
        ms = (ms + DRIFT_MS) / 1000 * 1000;
    }
    if days > 1.0 && !time.is_duration() {
        // The workbook's own calendar, which starts in 1900 or 1904, gives the day.
        let (year, month, day, hour, ..) = time.to_ymd_hms_milli();
        write!(csv, "{year:04}-{month:02}-{day:02} ")?;
        ms %= DAY_MS;
        if ms == 0 && hour == 23 {
            ms = DAY_MS;
        }
    }
    write!(csv, "{:02}:{:02}:{:02}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60)?;
    if ms % 1000 == 0 { Ok(()) } else { write!(csv, ".{:03}", ms % 1000) }
}
