//! A table's bytes, which can be read from the start any number of times.
//!
//! Settling `01/02/2024` or `1.234` takes a look through the rest of the file. A second pass
//! does that in flat memory, so a pipe is first copied to a nameless temporary file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use flate2::bufread::GzDecoder;

use crate::terminal::Bar;

#[derive(Clone)]
pub struct Source {
    /// The file's name, for messages.
    pub name: String,
    pub encoding: Option<&'static Encoding>,
    pub format: Format,
    /// Whether a serial date counts its days from 1904, as in old workbooks from a Mac.
    pub counts_from_1904: bool,
    /// For rows that were made from another file: the lines at which the line of that file changes, each with its own.
    pub origins: Arc<[(u64, u64)]>,
    pub file: Arc<File>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Gzip,
    /// A workbook's sheet, turned into comma-separated rows that end at their last value.
    Sheet,
    /// NEM12 or ESPI, turned into comma-separated rows.
    Standard,
}

impl Source {
    /// Opens `path`; `-` is standard input. `encoding` is the user's choice, if any.
    pub fn open(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let name = path.display().to_string();
        seekable(path)
            .and_then(|file| Self::new(name.clone(), file, encoding))
            .with_context(|| format!("cannot read {name}"))
    }

    pub fn new(name: String, file: File, encoding: Option<&'static Encoding>) -> Result<Self> {
        let (file, origins) = (Arc::new(file), Arc::default());
        let mut source = Self { name, encoding, format: Format::Text, counts_from_1904: false, origins, file };
        if source.start(2)? == [0x1f, 0x8b] {
            source.format = Format::Gzip;
        }
        Ok(source)
    }

    /// The rows that were made from this file.
    pub fn converted(&self, file: File, format: Format) -> Self {
        Self { file: Arc::new(file), encoding: Some(UTF_8), format, ..self.clone() }
    }

    /// The first bytes, unpacked.
    pub fn start(&self, most: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.bytes(None).take(most).read_to_end(&mut start).context("the file is damaged or cut short")?;
        Ok(start)
    }

    /// Whether the file has no more bytes than this, once unpacked. To unpack is far quicker than to parse.
    pub fn unpacks_within(&self, most: u64) -> Result<bool> {
        /// Deflate cannot pack tighter.
        const MOST_RATIO: u64 = 1032;

        let len = self.file.metadata()?.len();
        if self.format != Format::Gzip || len <= most / MOST_RATIO {
            return Ok(len <= most);
        }
        let mut bytes = BufReader::with_capacity(1 << 20, self.bytes(None).take(most + 1));
        Ok(io::copy(&mut bytes, &mut io::sink()).context("the file is damaged or cut short")? <= most)
    }

    /// The bytes from the start, unpacked. `bar` follows the reading.
    pub fn bytes(&self, bar: Option<Bar>) -> Box<dyn Read + Send> {
        let cursor = Cursor { file: Arc::clone(&self.file), at: 0, bar };
        match self.format {
            Format::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(BufReader::new(cursor))))),
            Format::Text | Format::Sheet | Format::Standard => Box::new(cursor),
        }
    }

    /// The line of the user's file from which `line` comes.
    #[inline]
    pub fn origin(&self, line: u64) -> u64 {
        if self.origins.is_empty() {
            return line;
        }
        let after = self.origins.partition_point(|&(from, _)| from <= line);
        after.checked_sub(1).map_or(line, |at| self.origins[at].1)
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

/// The members of a gzip file in turn. Zeros after a member are padding, as tape and some loggers write it.
struct GzipMembers(Option<GzDecoder<BufReader<Cursor>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let mut rest = self.0.take().expect("a member was just read").into_inner();
            while let n_zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(n_zeros);
            }
            if !rest.fill_buf()?.is_empty() {
                self.0 = Some(GzDecoder::new(rest));
            }
        }
        Ok(0)
    }
}
