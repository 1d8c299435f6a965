//! Reading a TIFF: what its samples mean, and its other tags.

use anyhow::{Context, Result, bail, ensure};

use super::directory::{Directory, Tiff};
use super::samples::Storage;
use super::tags::{self, extra, format, photometric};
use super::{fields, pages};
use crate::commands::codec::image::details::{Meaning, Shading};
use crate::commands::codec::image::raster::Raster;
use crate::commands::codec::image::refusal::CMYK;

pub fn read(file: Vec<u8>) -> Result<Raster> {
    let tiff = Tiff::new(&file)?;
    let page = pages::only_image(tiff)?;
    let mut raster = describe(&page)?;
    let palette =
        if raster.meaning.shading == Shading::Palette { eight_bit_palette(&page, raster.bits())? } else { None };
    let keeps_palette = raster.meaning.shading == Shading::Palette && palette.is_none();
    let metadata =
        fields::copy(tiff, &page, |tag| !tags::is_layout(tag) || (keeps_palette && tag == tags::COLOUR_MAP))?;
    if !metadata.is_empty() {
        raster.chunks.push((*b"eXIf", fields::finish(fields::HEADER.to_vec(), metadata)?));
    }
    raster.samples = Storage::of(tiff, &page, &raster)?.decode(file, &raster)?;
    Ok(match palette {
        Some(palette) => look_up(raster, &palette),
        None => raster,
    })
}

/// A raster without its samples, or the reason why the codec cannot keep them.
fn describe(page: &Directory) -> Result<Raster> {
    let side = |tag| page.number(tag).and_then(|side| side.try_into().ok()).context("it is damaged: it has no size");
    let (width, height) = (side(tags::WIDTH)?, side(tags::HEIGHT)?);
    Raster::check_size(width, height)?;
    let (colours, shading) = match page.number(tags::PHOTOMETRIC).context("it does not say what its samples mean")? {
        photometric::WHITE_IS_ZERO => (1, Shading::WhiteIsZero),
        photometric::BLACK_IS_ZERO => (1, Shading::BlackIsZero),
        photometric::RGB => (3, Shading::BlackIsZero),
        photometric::PALETTE => (1, Shading::Palette),
        photometric::INKS => bail!(CMYK),
        photometric::YCBCR => bail!("its bands are YCbCr; save it as RGB"),
        other => bail!("its bands are not grey or RGB, but of photometric interpretation {other}"),
    };
    let bands = page.number(tags::SAMPLES_PER_PIXEL).unwrap_or(1);
    // Programs that write RGBA often leave out the tag that names the fourth band.
    let further = page.number(tags::EXTRA_SAMPLES).or((colours == 3).then_some(extra::ALPHA));
    let has_alpha = bands == colours + 1 && matches!(further, Some(extra::ALPHA | extra::PREMULTIPLIED_ALPHA));
    ensure!(
        bands == colours || has_alpha,
        "it has {bands} bands; the codec keeps grey or RGB and an alpha band, and drops none"
    );
    let is_signed = match page.number(tags::SAMPLE_FORMAT).unwrap_or(format::UNSIGNED) {
        format::UNSIGNED => false,
        format::SIGNED if shading != Shading::Palette => true,
        3 => bail!("its samples are floating-point; the codec keeps whole counts of up to 16 bits, and rounds nothing"),
        other => bail!("its samples are not whole counts, but of sample format {other}"),
    };
    let bits = page.number(tags::BITS_PER_SAMPLE).unwrap_or(1);
    ensure!(
        matches!((bits, colours), (8 | 16, _) | (1 | 2 | 4, 1)),
        "its samples have {bits} bits; the tool reads 8 or 16, or grey of 1, 2 or 4"
    );
    let is_premultiplied = has_alpha && further == Some(extra::PREMULTIPLIED_ALPHA);
    let meaning = Meaning { few_bits: (bits < 8).then_some(bits as u8), is_signed, is_premultiplied, shading };
    let (bands, sample_bytes) = (bands as usize, bits.div_ceil(8) as usize);
    Ok(Raster { width, height, bands, sample_bytes, samples: Vec::new(), meaning, chunks: Vec::new() })
}

/// The palette's colours, unless 8 bits cannot hold them or its indexes.
fn eight_bit_palette(page: &Directory, bits: u8) -> Result<Option<Vec<[u8; 3]>>> {
    let (levels, len): (Vec<u64>, usize) = (page.numbers(tags::COLOUR_MAP).collect(), 1 << bits);
    ensure!(levels.len() == 3 * len, "it is damaged: its palette does not have {len} colours");
    // Writers widen 8 bits to the palette's 16 by repeating them, by shifting them, or not at all.
    let fits = |factor: &u64| levels.iter().all(|level| level % factor == 0 && level / factor < 256);
    let colours = |factor| (0..len).map(|at| [0, 1, 2].map(|band| (levels[band * len + at] / factor) as u8)).collect();
    Ok([257, 256, 1].into_iter().find(fits).filter(|_| bits <= 8).map(colours))
}

fn look_up(raster: Raster, palette: &[[u8; 3]]) -> Raster {
    // Alpha of under 8 bits is widened with the colours.
    let widen = 255 / ((1 << raster.bits()) - 1) as u8;
    let mut samples = Vec::new();
    for pixel in raster.samples.chunks_exact(raster.bands) {
        samples.extend(palette[usize::from(pixel[0])].into_iter().chain(pixel.get(1).map(|alpha| alpha * widen)));
    }
    let meaning = Meaning { few_bits: None, shading: Shading::BlackIsZero, ..raster.meaning };
    Raster { bands: raster.bands + 2, samples, meaning, ..raster }
}
