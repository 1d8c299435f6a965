//! Tags taken out of their file, and written as a little-endian TIFF. One without an image is an EXIF block.

use anyhow::{Context, Result};

use super::directory::{Directory, Tiff};
use super::tags;
use crate::commands::codec::image::numbers::ByteOrder;

pub const HEADER: [u8; 8] = *b"II\x2A\0\0\0\0\0";
const SHORT: u16 = 3;
const LONG: u16 = 4;
/// Later types are offsets, or exist only in BigTIFF.
const LAST_PLAIN_KIND: u16 = 12;
/// A page has an EXIF directory, which has one for interoperability.
const DEEPEST: usize = 2;

pub struct Field {
    tag: u16,
    value: Value,
}

enum Value {
    Items { kind: u16, count: u32, bytes: Vec<u8> },
    Directory(Vec<Field>),
}

impl Field {
    pub fn shorts(tag: u16, numbers: impl IntoIterator<Item = u64>) -> Self {
        let bytes: Vec<u8> = numbers.into_iter().flat_map(|number| (number as u16).to_le_bytes()).collect();
        Self { tag, value: Value::Items { kind: SHORT, count: bytes.len() as u32 / 2, bytes } }
    }

    pub fn long(tag: u16, number: usize) -> Self {
        Self { tag, value: Value::Items { kind: LONG, count: 1, bytes: (number as u32).to_le_bytes().to_vec() } }
    }
}

/// Copies the `wanted` tags of a directory, with the EXIF and GPS directories that they lead to.
pub fn copy(tiff: Tiff, directory: &Directory, wanted: impl Fn(u16) -> bool) -> Result<Vec<Field>> {
    // Values may overlap, so a small file could claim far more bytes than it has.
    let mut room = 2 * tiff.bytes.len();
    copy_within(tiff, directory, &wanted, 0, &mut room)
}

fn copy_within(
    tiff: Tiff,
    directory: &Directory,
    wanted: &dyn Fn(u16) -> bool,
    depth: usize,
    room: &mut usize,
) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    for entry in &directory.entries {
        *room = room.checked_sub(entry.value.len().max(1)).context("its tags are damaged: they overlap")?;
        let value = if !wanted(entry.tag) {
            continue;
        } else if tags::METADATA_DIRECTORIES.contains(&entry.tag) {
            // Editors often leave such a pointer behind without its directory.
            let inner = directory.number(entry.tag).filter(|_| depth < DEEPEST).and_then(|at| tiff.directory(at).ok());
            let Some(inner) = inner else { continue };
            Value::Directory(copy_within(tiff, &inner, &|_| true, depth + 1, room)?)
        } else if entry.kind <= LAST_PLAIN_KIND {
            let mut bytes = entry.value.to_vec();
            if tiff.order == ByteOrder::Big {
                bytes.chunks_exact_mut(entry.number_bytes).for_each(<[u8]>::reverse);
            }
            Value::Items { kind: entry.kind, count: entry.count.try_into()?, bytes }
        } else {
            continue;
        };
        fields.push(Field { tag: entry.tag, value });
    }
    Ok(fields)
}

/// Adds the first directory to a file that starts with [`HEADER`].
pub fn finish(mut file: Vec<u8>, fields: Vec<Field>) -> Result<Vec<u8>> {
    let at = write_directory(&mut file, fields)?;
    file[4..8].copy_from_slice(&at);
    Ok(file)
}

/// Adds a directory and then its longer values, and gives its offset.
fn write_directory(file: &mut Vec<u8>, mut fields: Vec<Field>) -> Result<[u8; 4]> {
    const ENTRY_BYTES: usize = 12;

    fields.sort_by_key(|field| field.tag);
    fields.dedup_by_key(|field| field.tag);
    let offset = next_offset(file)?;
    file.extend(u16::try_from(fields.len())?.to_le_bytes());
    let start = file.len();
    file.resize(start + ENTRY_BYTES * fields.len() + 4, 0);
    for (index, Field { tag, value }) in fields.into_iter().enumerate() {
        let (kind, count, value) = match value {
            Value::Directory(inner) => (LONG, 1, write_directory(file, inner)?.to_vec()),
            Value::Items { kind, count, bytes } if bytes.len() <= 4 => (kind, count, bytes),
            Value::Items { kind, count, bytes } => {
                let offset = next_offset(file)?;
                file.extend(bytes);
                (kind, count, offset.to_vec())
            }
        };
        let entry = [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &value].concat();
        file[start + ENTRY_BYTES * index..][..entry.len()].copy_from_slice(&entry);
    }
    Ok(offset)
}

/// Pads the file to an even length, as TIFF asks, and gives that.
fn next_offset(file: &mut Vec<u8>) -> Result<[u8; 4]> {
    file.resize(file.len().next_multiple_of(2), 0);
    Ok(u32::try_from(file.len())?.to_le_bytes())
}
