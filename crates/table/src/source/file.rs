//! A table's bytes, which can be read from the start any number of times.
//!
//! Settling `01/02/2024` or `1.234` takes a look through the rest of the file. A second pass
//! does that in flat memory, so a pipe is first copied to a nameless temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use super::sheet;
use crate::terminal::Bar;

#[derive(Clone)]
pub struct Source {
    /// The file's name, for messages.
    pub name: String,
    pub encoding: Option<&'static Encoding>,
    pub format: Format,
    file: Arc<File>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Gzip,
    /// A workbook's sheet, turned into comma-separated rows that end at their last value.
    Sheet,
}

impl Source {
    /// Opens `path`; `-` is standard input. `encoding` and `sheet_name` are the user's choices, if any.
    pub fn open(path: &Path, encoding: Option<&'static Encoding>, sheet_name: Option<&str>) -> Result<Self> {
        let name = path.display().to_string();
        Self::identify(path, name.clone(), encoding, sheet_name).with_context(|| format!("cannot read {name}"))
    }

    fn identify(
        path: &Path,
        name: String,
        encoding: Option<&'static Encoding>,
        sheet_name: Option<&str>,
    ) -> Result<Self> {
        let file = Arc::new(seekable(path)?);
        let mut source = Self { name, encoding, format: Format::Text, file };
        let mut magic = Vec::new();
        source.bytes(None).take(4).read_to_end(&mut magic)?;
        match magic[..] {
            [0x1f, 0x8b, ..] => source.format = Format::Gzip,
            [b'P', b'K', 3, 4] => {
                source.file = Arc::new(sheet::to_csv(&source.file, sheet_name)?);
                source.encoding = Some(UTF_8);
                source.format = Format::Sheet;
            }
            [0xd0, 0xcf, 0x11, 0xe0] => {
                bail!("this is an old .xls or an encrypted workbook; save it as .xlsx or CSV")
            }
            _ => {}
        }
        Ok(source)
    }

    /// The bytes from the start, unpacked. `bar` follows the reading.
    pub fn bytes(&self, bar: Option<Bar>) -> Box<dyn Read + Send> {
        let cursor = Cursor { file: Arc::clone(&self.file), at: 0, bar };
        match self.format {
            Format::Gzip => Box::new(MultiGzDecoder::new(cursor)),
            Format::Text | Format::Sheet => Box::new(cursor),
        }
    }
}

fn seekable(path: &Path) -> Result<File> {
    let mut stream: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        ensure!(!path.is_dir(), "it is a folder");
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            return Ok(file);
        }
        Box::new(file)
    };
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut stream, &mut copy)?;
    Ok(copy)
}

/// One pass's place in a file that other passes share.
struct Cursor {
    file: Arc<File>,
    at: u64,
    bar: Option<Bar>,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.at))?;
        let read = self.file.read(buffer)?;
        self.at += read as u64;
        match &self.bar {
            Some(_) if read == 0 => self.bar = None,
            Some(bar) => bar.set(self.at as f64 / self.file.metadata()?.len() as f64),
            None => {}
        }
        Ok(read)
    }
}
