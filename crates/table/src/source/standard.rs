//! The rows into which NEM12 and ESPI are turned, so that the rules for any other table serve them too.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::file::{Format, Source};
use crate::limits;

/// The error for a sound file that holds nothing to read, such as one of gas.
#[derive(Debug)]
pub struct NoReadings(pub &'static str);

impl std::fmt::Display for NoReadings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for NoReadings {}

/// The header of the rows. The kind is `import`, `export` or `net`, and for NEM12 its suffix too.
const HEADER: &str = "site,kind,unit,start,value\n";

pub struct StandardRows {
    csv: BufWriter<File>,
    origins: Vec<(u64, u64)>,
    n_rows: u64,
    /// What each of the next rows starts with.
    keys: String,
    date: (Date, String),
}

impl StandardRows {
    pub fn new() -> Result<Self> {
        let mut csv = BufWriter::with_capacity(1 << 16, tempfile::tempfile()?);
        csv.write_all(HEADER.as_bytes())?;
        Ok(Self { csv, origins: Vec::new(), n_rows: 0, keys: String::new(), date: (Date::MIN, String::new()) })
    }

    /// Says whose the next readings are, and on which line of the user's file they stand.
    pub fn start(&mut self, site: &str, kind: &str, unit: &str, line: u64) -> Result<()> {
        gridlens::base::limits::NAME_BYTES.check(site.len())?;
        let site = site.replace('"', "\"\"").replace(['\r', '\n'], " ");
        self.keys = format!("\"{site}\",{kind},{unit},");
        limits::reserve(&mut self.origins, 1)?;
        self.origins.push((self.n_rows + 2, line));
        Ok(())
    }

    /// Adds a reading, which is missing if it is NaN.
    pub fn push(&mut self, start: Timestamp, offset: Offset, value: f64) -> Result<()> {
        self.n_rows += 1;
        limits::check(self.n_rows as usize)?;
        let time = offset.to_datetime(start);
        if self.date.0 != time.date() {
            self.date = (time.date(), format!("{}T", time.date()));
        }
        let minutes = offset.seconds().abs() / 60;
        let numbers = [time.hour(), time.minute(), time.second(), (minutes / 60) as i8, (minutes % 60) as i8];
        let marks = [b':', b':', if offset.is_negative() { b'-' } else { b'+' }, b':', b','];
        let clock: [[u8; 3]; 5] =
            std::array::from_fn(|at| [b'0' + numbers[at] as u8 / 10, b'0' + numbers[at] as u8 % 10, marks[at]]);
        let mut digits = zmij::Buffer::new();
        let value = if value.is_nan() { "" } else { digits.format(value) };
        for part in [self.keys.as_bytes(), self.date.1.as_bytes(), clock.as_flattened(), value.as_bytes(), b"\n"] {
            self.csv.write_all(part)?;
        }
        Ok(())
    }

    pub fn finish(self, source: &Source) -> Result<Source> {
        ensure!(self.n_rows > 0, NoReadings("it has no readings of electric energy or power"));
        Ok(Source { origins: self.origins.into(), ..source.converted(self.csv.into_inner()?, Format::Standard) })
    }
}
