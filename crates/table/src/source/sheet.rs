//! A sheet of an .xlsx workbook, written out as CSV so that one reader serves every format.
//!
//! Cells are streamed, and each row becomes one line, so line numbers are the sheet's row numbers.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

use anyhow::{Context, Result, bail, ensure};
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use crate::limits;
use gridlens::base::time::DAY_MS;

type Workbook<'a> = Xlsx<BufReader<&'a File>>;

/// The size of a sheet in Excel.
const LAST_CELL: (u32, u32) = (1 << 20, 1 << 14);

/// Writes the sheet called `wanted`, or else the only one with a table, to a temporary file.
pub fn to_csv(file: &File, wanted: Option<&str>) -> Result<File> {
    const NOT_A_WORKBOOK: &str = "this is not an .xlsx workbook, or it is damaged";
    let unpacked = zip::ZipArchive::new(file).context(NOT_A_WORKBOOK)?.decompressed_size();
    ensure!(
        unpacked.unwrap_or(0) <= limits::WORKBOOK_BYTES.into(),
        "the workbook unpacks past the limit of {} bytes; save the sheet as CSV",
        limits::WORKBOOK_BYTES
    );
    let mut workbook = Xlsx::new(BufReader::new(file)).context(NOT_A_WORKBOOK)?;
    let name = choose(&mut workbook, wanted)?;

    let mut csv = BufWriter::new(tempfile::tempfile()?);
    let mut cells = workbook.worksheet_cells_reader(&name)?;
    let (mut row, mut column, mut first_free, mut n_cells) = (0, 0, (0, 0), 0);
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let at = cell.get_position();
        let in_place = at >= first_free && at.0 < LAST_CELL.0 && at.1 < LAST_CELL.1;
        ensure!(in_place, "sheet {name:?} is damaged after row {}", row + 1);
        if at.0 > row {
            n_cells += column as usize;
            limits::check(n_cells)?;
            csv.write_all(&b"\n".repeat((at.0 - row) as usize))?;
            column = 0;
        }
        csv.write_all(&b",".repeat((at.1 - column) as usize))?;
        write_value(&mut csv, cell.get_value())?;
        (row, column) = at;
        first_free = (row, column + 1);
    }
    Ok(csv.into_inner()?)
}

fn choose(workbook: &mut Workbook, wanted: Option<&str>) -> Result<String> {
    let sheets = workbook.sheets_metadata().to_vec();
    let mut tables = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        if wanted.is_some_and(|wanted| wanted.to_lowercase() == sheet.name.to_lowercase()) {
            return Ok(sheet.name.clone());
        }
        if sheet.visible == SheetVisible::Visible {
            tables.push((content(workbook, &sheet.name)?, sheet.name.clone()));
        }
    }
    let best = tables.iter().map(|(content, _)| *content).max().filter(|&best| best > Content::Nothing);
    let tables: Vec<String> =
        tables.into_iter().filter(|(content, _)| Some(*content) == best).map(|(_, name)| name).collect();
    // A command applies `--sheet` to all its files, and one with a single table does not need it.
    match (&tables[..], wanted) {
        ([only], _) => Ok(only.clone()),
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

fn content(workbook: &mut Workbook, name: &str) -> Result<Content> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let (mut first, mut content) = (None, Content::Nothing);
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let (row, column) = cell.get_position();
        let (first_row, first_column) = *first.get_or_insert((row, column));
        let is_text = matches!(cell.get_value(), DataRef::String(_) | DataRef::SharedString(_));
        if row != first_row && (column != first_column || !is_text) {
            return Ok(Content::Table);
        } else if row != first_row {
            content = Content::Prose;
        }
    }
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
