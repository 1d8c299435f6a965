//! The raw bytes of a video frame to one frame of the codec and back. Samples are moved, and never converted.
//!
//! Grey and 8-bit RGB are frames as they are. Any other colour becomes one grey frame: the first component on top, and
//! the other two below it, side by side where they are narrower. `docs/formats/video.md` has the rule.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use gridlens::codec::{Geometry, PixelFormat};

use super::format::{Colour, Format};

/// Where the samples of a format at one size lie.
pub struct Packing<'a> {
    format: &'a Format,
    width: usize,
    height: usize,
    /// The codec's frame.
    pub geometry: Geometry,
}

/// A row of one component: its first sample, and the samples from one to the next.
#[derive(Clone, Copy)]
struct Row {
    start: usize,
    step: usize,
}

impl<'a> Packing<'a> {
    pub fn new(format: &'a Format, width: usize, height: usize) -> Result<Self> {
        let grey = if format.bits > 8 { PixelFormat::Grey16 } else { PixelFormat::Grey8 };
        let mut packing = Self { format, width, height, geometry: Geometry::new(width, height, grey)? };
        packing.geometry = match (format.colour(), format.bits) {
            (Colour::Grey, _) => packing.geometry,
            (Colour::Rgb, 8) => Geometry::new(width, height, PixelFormat::Rgb8)?,
            _ => {
                let across = packing.size_of('u').0 << format.halvings[0];
                Geometry::new(across, height + packing.rows_below(), grey).with_context(|| {
                    format!("{width}x{height} {} is too large, with its planes stacked", format.name)
                })?
            }
        };
        Ok(packing)
    }

    /// The bytes of a raw frame.
    pub fn raw_bytes(&self) -> usize {
        let planes = self.format.planes.split(' ').map(|plane| self.plane_size(plane));
        planes.map(|(across, down)| across * down).sum::<usize>() * self.format.sample_bytes()
    }

    /// The samples of all components but alpha.
    pub fn own_samples(&self) -> usize {
        let sizes =
            "yuvrgb".chars().filter(|&letter| self.format.planes.contains(letter)).map(|letter| self.size_of(letter));
        sizes.map(|(across, down)| across * down).sum()
    }

    /// The bytes of a frame's alpha.
    pub fn alpha_bytes(&self) -> usize {
        usize::from(self.format.has_alpha()) * self.width * self.height * self.format.sample_bytes()
    }

    /// A raw frame's pixels as the codec takes them, and its alpha in little-endian samples.
    pub fn pack(&self, raw: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let (mut pixels, mut alpha) = (vec![0; self.geometry.frame_bytes()], vec![0; self.alpha_bytes()]);
        let bytes = self.format.sample_bytes();
        self.each_row(|letter, in_raw, own, samples| {
            copy(raw, in_raw, if letter == 'a' { &mut alpha } else { &mut pixels }, own, samples, bytes);
        });
        // Repeating the edge costs the fewest bits where chroma makes the frame wider than an odd width.
        if self.geometry.width() > self.width {
            for row in pixels.chunks_exact_mut(self.geometry.row_bytes()).take(self.height) {
                (self.width * bytes..row.len()).for_each(|at| row[at] = row[at - bytes]);
            }
        }
        self.reorder(&mut pixels, cfg!(target_endian = "big"));
        self.reorder(&mut alpha, false);
        if let Some(peak) = self.peak() {
            let largest = pixels.as_chunks().0.iter().map(|&sample| u16::from_ne_bytes(sample)).max().unwrap_or(0);
            let Format { name, bits, .. } = self.format;
            ensure!(largest <= peak, "it has the sample {largest}, which does not fit the {bits} bits of {name}");
        }
        Ok((pixels, alpha))
    }

    /// Undoes [`Packing::pack`].
    pub fn unpack(&self, pixels: &[u8], alpha: &[u8]) -> Vec<u8> {
        let (mut raw, bytes) = (vec![0; self.raw_bytes()], self.format.sample_bytes());
        let (mut pixels, mut alpha) = (Cow::from(pixels), Cow::from(alpha));
        if bytes == 2 {
            self.reorder(pixels.to_mut(), cfg!(target_endian = "big"));
            self.reorder(alpha.to_mut(), false);
        }
        self.each_row(|letter, in_raw, own, samples| {
            copy(if letter == 'a' { &alpha } else { &pixels }, own, &mut raw, in_raw, samples, bytes);
        });
        raw
    }

    /// Within a bound, a decoded sample may lie past the largest that the format can hold. This brings it back.
    pub fn clamp(&self, pixels: &mut [u8]) {
        if let Some(peak) = self.peak() {
            let samples = pixels.as_chunks_mut().0.iter_mut();
            samples.for_each(|sample| *sample = u16::from_ne_bytes(*sample).min(peak).to_ne_bytes());
        }
    }

    /// The largest sample, where the format does not fill its bytes.
    fn peak(&self) -> Option<u16> {
        (!self.format.bits.is_multiple_of(8)).then(|| (1 << self.format.bits) - 1)
    }

    /// Turns samples from the format's byte order to the one named, or back.
    fn reorder(&self, samples: &mut [u8], is_big_endian: bool) {
        if self.format.sample_bytes() == 2 && self.format.is_big_endian != is_big_endian {
            samples.as_chunks_mut::<2>().0.iter_mut().for_each(|sample| sample.reverse());
        }
    }

    /// A component's samples across and down.
    fn size_of(&self, letter: char) -> (usize, usize) {
        let [across, down] = if matches!(letter, 'u' | 'v') { self.format.halvings } else { [0, 0] };
        (self.width.div_ceil(1 << across), self.height.div_ceil(1 << down))
    }

    /// The samples in a row of a raw plane, and its rows.
    fn plane_size(&self, plane: &str) -> (usize, usize) {
        let sizes = plane.chars().map(|letter| (self.size_of(letter), step_of(letter, plane)));
        sizes.map(|((across, down), step)| (across * step, down)).max().unwrap_or_default()
    }

    /// The rows that the second and third components take in a grey frame.
    fn rows_below(&self) -> usize {
        (2 * self.size_of('u').1).div_ceil(1 << self.format.halvings[0])
    }

    /// Visits each row of each component with its letter, its place in the raw frame, its place in the codec's frame or
    /// the alpha, and its length.
    fn each_row(&self, mut visit: impl FnMut(char, Row, Row, usize)) {
        let mut plane_start = 0;
        for plane in self.format.planes.split(' ') {
            let (stride, rows) = self.plane_size(plane);
            for letter in "yuvrgba".chars() {
                let Some(offset) = plane.find(letter) else { continue };
                let (step, samples) = (step_of(letter, plane), self.size_of(letter).0);
                for y in 0..rows {
                    let in_raw = Row { start: plane_start + y * stride + offset, step };
                    visit(letter, in_raw, self.own_row(letter, y), samples);
                }
            }
            plane_start += stride * rows;
        }
    }

    fn own_row(&self, letter: char, y: usize) -> Row {
        let (stride, (across, down)) = (self.geometry.width(), self.size_of(letter));
        let Some(component) = "yuv".find(letter).or("rgb".find(letter)) else {
            return Row { start: y * self.width, step: 1 };
        };
        if self.geometry.format() == PixelFormat::Rgb8 {
            return Row { start: 3 * y * stride + component, step: 3 };
        }
        if component == 0 {
            return Row { start: y * stride, step: 1 };
        }
        let (row, rows) = ((component - 1) * down + y, self.rows_below());
        Row { start: (self.height + row % rows) * stride + row / rows * across, step: 1 }
    }
}

fn step_of(letter: char, plane: &str) -> usize {
    plane.len() / plane.matches(letter).count()
}

/// Copies `samples` of `bytes` bytes each from one row to another.
fn copy(source: &[u8], from: Row, target: &mut [u8], to: Row, samples: usize, bytes: usize) {
    let (source, target) = (&source[from.start * bytes..], &mut target[to.start * bytes..]);
    if (from.step, to.step) == (1, 1) {
        return target[..samples * bytes].copy_from_slice(&source[..samples * bytes]);
    }
    for byte in 0..bytes {
        let pairs =
            target[byte..].iter_mut().step_by(to.step * bytes).zip(source[byte..].iter().step_by(from.step * bytes));
        pairs.take(samples).for_each(|(to, from)| *to = *from);
    }
}
