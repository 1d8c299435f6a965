//! The directories of a TIFF, which EXIF and an MPO's index use too.
//!
//! The `tiff` crate opens only a file whose first directory is an image that it knows, and does not say where a value
//! lies, so it cannot serve here.

use anyhow::{Context, Result, bail};

use crate::commands::codec::image::numbers::{ByteOrder, part};
use crate::commands::codec::image::refusal::CUT_SHORT;

#[derive(Clone, Copy)]
pub struct Tiff<'a> {
    pub bytes: &'a [u8],
    pub order: ByteOrder,
    /// The size of an offset: 4, or 8 in a BigTIFF. The first directory's is also at this place in the header.
    pub offset_bytes: usize,
}

pub struct Directory<'a> {
    pub at: u64,
    pub entries: Vec<Entry<'a>>,
    /// Where the next directory is, or 0.
    pub next: u64,
    order: ByteOrder,
}

pub struct Entry<'a> {
    pub tag: u16,
    /// The type of its items.
    pub kind: u16,
    pub count: u64,
    /// The size of each number in `value`. A fraction is two of them.
    pub number_bytes: usize,
    pub value: &'a [u8],
    pub value_at: u64,
}

impl<'a> Tiff<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let (order, version) = match *bytes {
            [b'I', b'I', version @ (42 | 43), 0, ..] => (ByteOrder::Little, version),
            [b'M', b'M', 0, version @ (42 | 43), ..] => (ByteOrder::Big, version),
            _ => bail!("a directory of tags is damaged"),
        };
        Ok(Self { bytes, order, offset_bytes: if version == 42 { 4 } else { 8 } })
    }

    pub fn first_directory(self) -> Result<Directory<'a>> {
        self.directory(self.order.read(self.bytes, self.offset_bytes as u64, self.offset_bytes).context(CUT_SHORT)?)
    }

    pub fn directory(self, at: u64) -> Result<Directory<'a>> {
        let (count_bytes, entry_bytes) = if self.offset_bytes == 4 { (2, 12) } else { (8, 20) };
        let count = self.order.read(self.bytes, at, count_bytes).context(CUT_SHORT)?;
        let start = at + count_bytes as u64;
        let end = start + part(self.bytes, start, count.saturating_mul(entry_bytes)).context(CUT_SHORT)?.len() as u64;
        let mut entries = Vec::new();
        for entry_at in (start..end).step_by(entry_bytes as usize) {
            entries.extend(self.entry(entry_at));
        }
        let next = self.order.read(self.bytes, end, self.offset_bytes).unwrap_or(0);
        Ok(Directory { at, entries, next, order: self.order })
    }

    /// `None` for an unknown type, which readers are to pass over, or a value outside the file.
    fn entry(self, at: u64) -> Option<Entry<'a>> {
        let read = |at, len| self.order.read(self.bytes, at, len);
        let (tag, kind, count) = (read(at, 2)? as u16, read(at + 2, 2)? as u16, read(at + 4, self.offset_bytes)?);
        let (number_bytes, numbers) = match kind {
            1 | 2 | 6 | 7 => (1, 1),
            3 | 8 => (2, 1),
            4 | 9 | 11 | 13 => (4, 1),
            5 | 10 => (4, 2),
            12 | 16..=18 => (8, 1),
            _ => return None,
        };
        let (len, field_at) = (count.checked_mul(number_bytes as u64 * numbers)?, at + 4 + self.offset_bytes as u64);
        let value_at = if len <= self.offset_bytes as u64 { field_at } else { read(field_at, self.offset_bytes)? };
        Some(Entry { tag, kind, count, number_bytes, value: part(self.bytes, value_at, len)?, value_at })
    }
}

impl<'a> Directory<'a> {
    pub fn entry(&self, tag: u16) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.tag == tag)
    }

    /// A tag's whole numbers; none if it is absent.
    pub fn numbers(&self, tag: u16) -> impl Iterator<Item = u64> {
        let numbers = self.entry(tag).into_iter().flat_map(|entry| entry.value.chunks_exact(entry.number_bytes));
        numbers.map(|bytes| self.order.number(bytes))
    }

    /// A tag's first number.
    pub fn number(&self, tag: u16) -> Option<u64> {
        self.numbers(tag).next()
    }
}
