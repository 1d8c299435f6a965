//! Writing a rotation into an MP4 or MOV file, which ffmpeg 5 can do only when it copies a stream.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};

/// The track's header is among the first few boxes of a file whose index comes first.
const HEAD_BYTES: u64 = 1024;

/// Sets the display matrix of the file's one track to a turn of `degrees` counter-clockwise.
pub fn write(mut file: &File, degrees: u16) -> Result<()> {
    let mut head = Vec::new();
    file.rewind()?;
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    let name = head.windows(5).position(|bytes| bytes.starts_with(b"tkhd")).context("it has no track header")?;
    // Version 1 of the header has three times of 8 bytes in place of 4.
    let matrix = name + if head[name + 4] == 0 { 44 } else { 56 };
    let (sin, cos) = libm::sincos(f64::from(degrees).to_radians());
    let fixed_point = [cos, -sin, 0.0, sin, cos].map(|value| ((value * 65536.0).round() as i32).to_be_bytes());
    file.seek(SeekFrom::Start(matrix as u64))?;
    Ok(file.write_all(fixed_point.as_flattened())?)
}
