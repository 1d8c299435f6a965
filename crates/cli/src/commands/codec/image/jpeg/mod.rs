//! JPEG files. Their samples are those that `zune-jpeg` decodes, or a FLIR camera's thermal counts.

mod flir;
mod header;
mod metadata;
mod scans;
mod segments;
mod trailer;

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::png::trailer_chunk;
use super::raster::Raster;
use segments::Jpeg;

/// The part of a radiometric JPEG that becomes the frame.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Keep {
    /// The sensor's 16-bit counts, with their calibration
    Thermal,
    /// The picture that a viewer shows
    Picture,
}

pub fn read(file: &[u8], keep: Option<Keep>) -> Result<Raster> {
    let jpeg = Jpeg::parse(file)?;
    let trailer = trailer::without_previews(file, &jpeg)?;
    let thermal = if keep == Some(Keep::Picture) { None } else { flir::read(&jpeg)? };
    let mut raster = match (keep, thermal) {
        (Some(Keep::Thermal), Some(counts)) => counts,
        (Some(Keep::Thermal), None) => bail!("--keep thermal finds no FLIR counts in it"),
        (_, Some(_)) => bail!(
            "it is a FLIR radiometric JPEG, and a frame is one image; pass --keep thermal for its counts and \
             calibration, or --keep picture for what a viewer shows"
        ),
        (_, None) => {
            let mut picture = scans::decode(&jpeg)?;
            picture.chunks.extend(metadata::colour_profile(&jpeg)?);
            picture
        }
    };
    raster.chunks.extend(metadata::chunks(&jpeg).chain(trailer_chunk(&trailer)));
    Ok(raster)
}
