//! What an image file holds beside its frame, and how that is stored as an attachment; see `docs/formats/codec.md`.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use gridlens::codec::{Geometry, PixelFormat};
use serde::{Deserialize, Serialize};

use crate::output::Chunk;

/// Tells the tool's attachments from those of other programs.
const MARK: &[u8] = b"GLIMAGE1";
/// Another program's attachment comes back in this private PNG chunk.
const FOREIGN_CHUNK: [u8; 4] = *b"atCh";
/// Room for the alpha of the largest frame and as much again three times, so that a few bytes cannot fill memory.
const MOST_BYTES: usize = 256 << 20;

/// All are as a plain PNG has them by default. Archives store these types, so they never change.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub meaning: Meaning,
    /// A sample for each pixel, little-endian and as wide as the frame's; or none.
    pub alpha: Vec<u8>,
    /// EXIF, a colour profile, text and all other data, as the ancillary chunks of a PNG.
    pub chunks: Vec<Chunk>,
}

/// How the frame's samples are to be read.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Meaning {
    /// 1, 2 or 4, for samples of under 8 bits.
    pub few_bits: Option<u8>,
    /// The frame holds each sample plus half its range.
    pub is_signed: bool,
    /// The colours have been multiplied by alpha.
    pub is_premultiplied: bool,
    pub shading: Shading,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Shading {
    #[default]
    BlackIsZero,
    WhiteIsZero,
    /// The file had 16-bit RGB with three equal bands, and the frame has one of them.
    GreyAsRgb,
    /// Each sample is an index in a TIFF's palette of 16-bit colours, which is among its tags.
    Palette,
}

impl Details {
    /// Whether these have all that `other` has.
    pub fn includes(&self, other: &Self) -> bool {
        let mut own_chunks = self.chunks.iter();
        self.meaning == other.meaning
            && (other.alpha.is_empty() || self.alpha == other.alpha)
            && other.chunks.iter().all(|chunk| own_chunks.any(|own| own == chunk))
    }

    /// Empty for a plain frame.
    pub fn to_attachment(&self) -> Result<Vec<u8>> {
        if *self == Self::default() {
            return Ok(Vec::new());
        }
        let bytes = postcard::to_allocvec(self)?;
        ensure!(bytes.len() <= MOST_BYTES, "its alpha and metadata are past the limit of {MOST_BYTES} bytes");
        let mut deflater = DeflateEncoder::new(MARK.to_vec(), Compression::default());
        deflater.write_all(&bytes)?;
        Ok(deflater.finish()?)
    }

    /// Reads an attachment from an archive, which is not trusted to fit its frame.
    pub fn from_attachment(attachment: &[u8], geometry: Geometry) -> Result<Self> {
        let Some(deflated) = attachment.strip_prefix(MARK) else {
            let chunks = (!attachment.is_empty()).then(|| (FOREIGN_CHUNK, attachment.to_vec()));
            return Ok(Self { chunks: chunks.into_iter().collect(), ..Self::default() });
        };
        let mut bytes = Vec::new();
        let inflated = DeflateDecoder::new(deflated).take(MOST_BYTES as u64).read_to_end(&mut bytes);
        let details = inflated.ok().and_then(|_| postcard::from_bytes::<Self>(&bytes).ok());
        details.filter(|details| details.fit(geometry)).context("its attachment is malformed")
    }

    fn fit(&self, geometry: Geometry) -> bool {
        let (format, Meaning { few_bits, shading, .. }) = (geometry.format(), self.meaning);
        let shading_fits = match shading {
            Shading::BlackIsZero => true,
            Shading::GreyAsRgb => format == PixelFormat::Grey16,
            Shading::WhiteIsZero | Shading::Palette => format != PixelFormat::Rgb8,
        };
        shading_fits
            && few_bits.is_none_or(|bits| matches!(bits, 1 | 2 | 4) && format == PixelFormat::Grey8)
            && [0, geometry.frame_bytes() / format.channels()].contains(&self.alpha.len())
            && self.chunks.iter().all(|(name, _)| is_ancillary(name))
    }
}

/// Whether this names a PNG chunk that a viewer may pass over.
pub fn is_ancillary(name: &[u8; 4]) -> bool {
    name[0].is_ascii_lowercase() && name.iter().all(u8::is_ascii_alphabetic)
}
