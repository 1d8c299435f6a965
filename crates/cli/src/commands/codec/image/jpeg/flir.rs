//! The thermal counts in a FLIR radiometric JPEG.
//!
//! Its APP1 segments hold an FFF file in numbered pieces: a directory of records, of which one has the counts and one
//! the calibration. FLIR does not publish the layout; ExifTool's table of FLIR tags documents it.

use anyhow::{Context, Result, ensure};

use super::segments::{APP1, Jpeg};
use crate::commands::codec::image::details::Meaning;
use crate::commands::codec::image::numbers::{ByteOrder, part};
use crate::commands::codec::image::png;
use crate::commands::codec::image::raster::Raster;
use crate::output::Chunk;

pub const NAME: &[u8] = b"FLIR\0";
const DAMAGED: &str = "its FLIR data is damaged or cut short; --keep picture takes the picture alone";
/// A record's type, as two big-endian bytes, and then the record.
const RECORD_CHUNK: [u8; 4] = *b"flIr";
const DIRECTORY_ENTRY_BYTES: usize = 32;
const COUNTS_HEADER_BYTES: usize = 32;

/// Types of record.
const UNUSED: u16 = 0;
const COUNTS: u16 = 1;
const VISIBLE_PHOTO: u16 = 0x0E;
const CALIBRATION: u16 = 0x20;

/// Where the calibration record has the numbers that turn counts into temperatures. All but `PlanckO` are `f32`.
const CONSTANTS: [(&str, u64); 12] = [
    ("Emissivity", 0x20),
    ("ObjectDistance", 0x24),
    ("ReflectedApparentTemperature", 0x28),
    ("AtmosphericTemperature", 0x2C),
    ("IRWindowTemperature", 0x30),
    ("IRWindowTransmission", 0x34),
    ("RelativeHumidity", 0x3C),
    ("PlanckR1", 0x58),
    ("PlanckB", 0x5C),
    ("PlanckF", 0x60),
    ("PlanckO", 0x308),
    ("PlanckR2", 0x30C),
];

/// The counts, with the other records as chunks; `None` if the JPEG has no counts.
pub fn read(jpeg: &Jpeg) -> Result<Option<Raster>> {
    let pieces: Vec<&[u8]> = jpeg.segments.iter().filter_map(|segment| segment.named(APP1, NAME)).collect();
    if pieces.is_empty() {
        return Ok(None);
    }
    let file = join(pieces).context(DAMAGED)?;
    let records = records(&file).context(DAMAGED)?;
    let Some(&(_, record)) = records.iter().find(|&&(kind, _)| kind == COUNTS) else { return Ok(None) };
    let mut raster = counts(record)?;
    for (kind, record) in records.into_iter().filter(|(kind, _)| ![COUNTS, VISIBLE_PHOTO].contains(kind)) {
        raster.chunks.push((RECORD_CHUNK, [&kind.to_be_bytes(), record].concat()));
        raster.chunks.extend((kind == CALIBRATION).then(|| calibration_text(record)));
    }
    Ok(Some(raster))
}

/// Each piece starts with a version, its own number and the last number.
fn join(mut pieces: Vec<&[u8]>) -> Option<Vec<u8>> {
    pieces.sort_by_key(|piece| piece.get(1));
    let mut file = Vec::new();
    for (number, piece) in pieces.iter().enumerate() {
        let (&[_, own, _], bytes) = piece.split_first_chunk()?;
        (usize::from(own) == number).then(|| file.extend_from_slice(bytes))?;
    }
    Some(file)
}

fn records(file: &[u8]) -> Option<Vec<(u16, &[u8])>> {
    // Only in the file's own byte order is its version about 100.
    let is_its_order =
        |order: &ByteOrder| order.read(file, 0x14, 4).is_some_and(|version| (100..200).contains(&version));
    let order = [ByteOrder::Big, ByteOrder::Little].into_iter().find(is_its_order)?;
    let directory = part(file, order.read(file, 0x18, 4)?, order.read(file, 0x1C, 4)? * DIRECTORY_ENTRY_BYTES as u64)?;
    let (mut records, mut room) = (Vec::new(), file.len());
    for entry in directory.chunks_exact(DIRECTORY_ENTRY_BYTES) {
        let kind = order.number(&entry[..2]) as u16;
        if kind != UNUSED {
            let record = part(file, order.number(&entry[0x0C..0x10]), order.number(&entry[0x10..0x14]))?;
            // Records that overlap could claim far more bytes than the file has.
            room = room.checked_sub(record.len())?;
            records.push((kind, record));
        }
    }
    Some(records)
}

/// A record starts with a small number, in a byte order of its own.
fn order_of(record: &[u8]) -> ByteOrder {
    if record.first() == Some(&0) { ByteOrder::Big } else { ByteOrder::Little }
}

fn counts(record: &[u8]) -> Result<Raster> {
    let (header, data) = record.split_at_checked(COUNTS_HEADER_BYTES).context(DAMAGED)?;
    let order = order_of(record);
    let [width, height] = [2, 4].map(|at| order.number(&header[at..at + 2]) as usize);
    Raster::check_size(width, height)?;
    let counts: Vec<u16> = if data.starts_with(b"\x89PNG") {
        let image = png::read(data).context(DAMAGED)?;
        ensure!((image.width, image.height, image.bands, image.sample_bytes) == (width, height, 1, 2), DAMAGED);
        in_the_smoother_order(image.samples.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect())
    } else {
        // Some cameras pad the record to a round size. Compressed counts are shorter.
        let plain = data.get(..2 * width * height).context("its FLIR counts are neither plain nor PNG")?;
        plain.chunks_exact(2).map(|pair| order.number(pair) as u16).collect()
    };
    let samples = counts.into_iter().flat_map(u16::to_ne_bytes).collect();
    Ok(Raster { width, height, bands: 1, sample_bytes: 2, samples, meaning: Meaning::default(), chunks: Vec::new() })
}

/// Most cameras write their PNG with its bytes swapped, and nothing in the file says which do not.
fn in_the_smoother_order(stored: Vec<u16>) -> Vec<u16> {
    let swapped: Vec<u16> = stored.iter().map(|count| count.swap_bytes()).collect();
    let roughness = |counts: &[u16]| counts.windows(2).map(|pair| u64::from(pair[0].abs_diff(pair[1]))).sum::<u64>();
    if roughness(&stored) < roughness(&swapped) { stored } else { swapped }
}

/// The constants as text, so that no one needs to know the record's layout to get temperatures.
fn calibration_text(record: &[u8]) -> Chunk {
    let lines = CONSTANTS.iter().filter_map(|&(name, at)| {
        let bits = order_of(record).read(record, at, 4)? as u32;
        Some(if name == "PlanckO" {
            format!("{name}={}\n", bits as i32)
        } else {
            format!("{name}={}\n", f32::from_bits(bits))
        })
    });
    (*b"tEXt", format!("FLIR calibration\0{}", lines.collect::<String>()).into_bytes())
}
