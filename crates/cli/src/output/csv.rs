//! CSV output, a cell at a time, in which users' text stays text when a spreadsheet opens it.

use std::io::Write;

use anyhow::Result;
use gridlens_table::Spelled;

use super::file::Output;
use super::summary::{Cell, Listing};

/// Large enough that the system calls cost nothing beside the formatting.
const BUFFER_BYTES: usize = 256 << 10;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Writes rows to an [`Output`]:
///
/// ```text
/// let mut csv = CsvWriter::new(output, ["site", "cut"]);
/// csv.text(site).number(cut, 3).end_row()?;
/// csv.finish()?;
/// ```
pub struct CsvWriter {
    output: Output,
    buffer: Vec<u8>,
    row_has_cells: bool,
    started: bool,
    is_marked: bool,
}

impl CsvWriter {
    /// Starts a file with these column names.
    pub fn new(output: Output, header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut csv = Self { output, buffer: Vec::new(), row_has_cells: false, started: false, is_marked: false };
        for name in header {
            csv.text(name.as_ref());
        }
        csv.break_line();
        csv
    }

    /// Writes a whole listing and finishes the file.
    pub fn save(output: Output, listing: &Listing) -> Result<()> {
        let mut csv = Self::new(output, listing.columns());
        for row in listing.rows() {
            for cell in row {
                match *cell {
                    Cell::Number { value, decimals } => csv.number(value, decimals),
                    Cell::Flag(flag) => csv.integer(flag.into()),
                    _ => csv.text(&cell.to_string()),
                };
            }
            csv.end_row()?;
        }
        csv.finish()
    }

    /// Adds text. An apostrophe goes before what a spreadsheet would run as a formula.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let buffer = self.next_cell();
        // Where the list separator is `;` or a tab, a spreadsheet would split the cell there.
        let quoted = text.contains([',', ';', '\t', '"', '\n', '\r']);
        if quoted {
            buffer.push(b'"');
        }
        if is_formula(text) {
            buffer.push(b'\'');
        }
        if quoted {
            buffer.extend(text.replace('"', "\"\"").bytes().chain(*b"\""));
        } else {
            buffer.extend_from_slice(text.as_bytes());
        }
        self
    }

    /// Adds a cell for each text.
    pub fn texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> &mut Self {
        texts.into_iter().fold(self, Self::text)
    }

    /// Adds a time.
    pub fn time(&mut self, time: Spelled) -> &mut Self {
        match time {
            Spelled::UnixSeconds { unix_ms } if unix_ms % 1000 == 0 => self.integer(unix_ms / 1000),
            Spelled::UnixSeconds { unix_ms } => self.number(unix_ms as f64 / 1e3, 3),
            Spelled::Text(text) => self.text(text),
        }
    }

    /// Adds a number rounded to `decimals` places, without trailing zeros. NaN is an empty cell.
    pub fn number(&mut self, value: f64, decimals: u8) -> &mut Self {
        let scaled = (value * 10_f64.powi(decimals.into())).round();
        // Past 2^53 the scaled value is no longer a whole number of the last place.
        if scaled.abs() < 9e15 && decimals < 16 {
            push_decimal(self.next_cell(), scaled as i64, decimals);
            self
        } else {
            self.exact(value)
        }
    }

    /// Adds the shortest digits that read back as exactly `value`. NaN is an empty cell.
    pub fn exact(&mut self, value: f64) -> &mut Self {
        let buffer = self.next_cell();
        if !value.is_nan() {
            write!(buffer, "{value:?}").expect("a Vec takes any bytes");
        }
        self
    }

    /// Adds a whole number.
    pub fn integer(&mut self, value: i64) -> &mut Self {
        push_decimal(self.next_cell(), value, 0);
        self
    }

    /// Adds an empty cell.
    pub fn empty(&mut self) -> &mut Self {
        self.next_cell();
        self
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> Result<()> {
        self.break_line();
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    /// Puts the finished file in place.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.output.finish()
    }

    fn next_cell(&mut self) -> &mut Vec<u8> {
        if std::mem::replace(&mut self.row_has_cells, true) {
            self.buffer.push(b',');
        }
        &mut self.buffer
    }

    fn break_line(&mut self) {
        self.buffer.push(b'\n');
        self.row_has_cells = false;
    }

    fn flush(&mut self) -> Result<()> {
        // Without the byte-order mark, Excel takes UTF-8 for the local code page.
        if !self.is_marked && !self.output.is_stdout() && !self.buffer.is_ascii() {
            self.is_marked = true;
            if self.started {
                self.output.prepend(BYTE_ORDER_MARK.as_bytes())?;
            } else {
                self.buffer.splice(..0, BYTE_ORDER_MARK.bytes());
            }
        }
        self.started = true;
        self.output.write(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

/// A signed number, such as the class `-1`, is harmless and stays as it is.
fn is_formula(text: &str) -> bool {
    let signed_number = || text.parse::<f64>().is_ok_and(f64::is_finite);
    text.trim_start().starts_with(['=', '+', '-', '@']) && !signed_number()
}

/// Writes `scaled` / 10^`decimals`, several times faster than `write!` does.
fn push_decimal(buffer: &mut Vec<u8>, scaled: i64, mut decimals: u8) {
    let mut rest = scaled.unsigned_abs();
    while decimals > 0 && rest.is_multiple_of(10) {
        rest /= 10;
        decimals -= 1;
    }
    if scaled < 0 {
        buffer.push(b'-');
    }
    let start = buffer.len();
    for place in 1.. {
        buffer.push(b'0' + (rest % 10) as u8);
        rest /= 10;
        if place == decimals {
            buffer.push(b'.');
        } else if rest == 0 && place > decimals {
            break;
        }
    }
    buffer[start..].reverse();
}

#[cfg(test)]
mod tests {
    use super::super::replace::Replaces;
    use super::*;

    fn written(fill: impl FnOnce(&mut CsvWriter) -> &mut CsvWriter) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        let mut csv = CsvWriter::new(Output::create(&path, Replaces::OwnKind).unwrap(), ["h"]);
        fill(&mut csv).end_row().unwrap();
        csv.finish().unwrap();
        std::fs::read_to_string(path).unwrap()
    }

    #[test]
    fn numbers_are_rounded_and_short() {
        let row = written(|csv| {
            csv.number(1234.5678, 2).number(-0.05, 3).number(-0.0004, 3).number(100.0, 1);
            csv.number(f64::NAN, 2).number(1e300, 2).exact(1.5e-9).integer(i64::MIN)
        });
        assert_eq!(row, "h\n1234.57,-0.05,0,100,,1e300,1.5e-9,-9223372036854775808\n");
    }

    #[test]
    fn formulas_become_text_and_signed_numbers_do_not() {
        let row = written(|csv| csv.text("=1+1").text("-1").text("@a,\"b\"").text("00123"));
        assert_eq!(row, "h\n'=1+1,-1,\"'@a,\"\"b\"\"\",00123\n");
    }

    #[test]
    fn text_beyond_ascii_is_marked_as_utf8_for_excel() {
        assert_eq!(written(|csv| csv.text("水泥")), "\u{feff}h\n水泥\n");
        let long: String = (0..100_000).map(|number| number.to_string()).collect();
        let late = written(|csv| {
            csv.text(&long).end_row().unwrap();
            csv.text("水泥")
        });
        assert!(late == format!("\u{feff}h\n{long}\n水泥\n"));
    }
}
