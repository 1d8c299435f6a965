//! What is done to a frame before it is predicted, and undone after: its bytes may be swapped, and its common step
//! divided out. The predictor knows nothing of either.

use super::frame::{Frame, Geometry, PixelFormat};
use super::lattice::Lattice;
use super::strays::{self, Stray};
use crate::base::{Result, memory};

/// Neighbours must differ this many times less with their bytes swapped. Real frames gain far more, and noise nothing.
const SWAP_GAIN: u64 = 4;

/// How samples become the values that are coded. It holds from one key frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mapping {
    /// The two bytes of each sample change places first, as some cameras write them in the wrong order.
    pub swapped: bool,
    pub lattice: Lattice,
}

/// The frame before: its mapping, and its sample at a pixel's number as that was coded.
pub(super) type Last<'a> = (Mapping, &'a dyn Fn(usize) -> u16);

/// A frame with its bytes swapped if need be, and with every sample on the lattice.
pub(super) struct MappedFrame<'a> {
    pub mapping: Mapping,
    /// The list of the samples that were not on the lattice.
    pub strays: Vec<Stray>,
    source: Frame<'a>,
    /// The source's pixels without padding, once any has had to change.
    copy: Option<Vec<u8>>,
}

impl<'a> MappedFrame<'a> {
    /// The frame as it is.
    pub fn plain(source: Frame<'a>) -> Self {
        Self { mapping: Mapping { swapped: false, lattice: Lattice::DENSE }, strays: Vec::new(), source, copy: None }
    }

    /// Chooses a mapping for a stream whose kept blocks have the bound `kept_error`. It stays with that of the `last`
    /// picture while that serves, as a change costs a key frame.
    pub fn new(source: Frame<'a>, kept_error: u16, is_lossless: bool, last: Option<Last>) -> Result<Self> {
        let (last, last_samples) = last.unzip();
        let (mut mapped, mut own) = (Self::plain(source), Lattice::of(&source, kept_error));
        let is_wide = source.geometry().format() == PixelFormat::Grey16;
        // An error of one count in a swapped sample would be one of 256 in the original.
        let swapped = is_wide && is_lossless && swap_pays(&source, own, last.is_some_and(|last| last.swapped));
        if swapped {
            swap_bytes(mapped.pixels_mut()?);
            own = Lattice::of(&mapped.frame()?, kept_error);
        }
        let frame = mapped.frame()?;
        let last = last.filter(|last| last.swapped == swapped && last.lattice.suits(&frame, own, kept_error));
        mapped.mapping = last.unwrap_or(Mapping { swapped, lattice: own });
        let lattice = mapped.mapping.lattice;
        if is_wide && lattice.step > 1 && !mapped.frame()?.samples().all(|sample| lattice.holds(sample)) {
            let width = source.geometry().width();
            mapped.strays = strays::take_out(mapped.pixels_mut()?, width, lattice, last.and(last_samples))?;
        }
        Ok(mapped)
    }

    pub fn frame(&self) -> Result<Frame<'_>> {
        self.copy.as_ref().map_or(Ok(self.source), |pixels| Frame::new(self.source.geometry(), pixels, 0))
    }

    pub fn geometry(&self) -> Geometry {
        self.source.geometry()
    }

    /// Reads the values to code of one channel of row `y`, from column `left` on.
    pub fn read_row(&self, left: usize, y: usize, channel: usize, values: &mut [u16]) -> Result<()> {
        let (format, lattice) = (self.geometry().format(), self.mapping.lattice);
        format.read_row(&self.frame()?.row(y)[left * format.pixel_bytes()..], channel, values);
        if lattice.step > 1 {
            values.iter_mut().for_each(|sample| *sample = lattice.index(*sample));
        }
        Ok(())
    }

    fn pixels_mut(&mut self) -> Result<&mut [u8]> {
        let geometry = self.source.geometry();
        if self.copy.is_none() {
            let mut pixels = memory::with_capacity(geometry.frame_bytes())?;
            (0..geometry.height()).for_each(|y| pixels.extend_from_slice(self.source.row(y)));
            self.copy = Some(pixels);
        }
        Ok(self.copy.get_or_insert_default())
    }
}

impl Mapping {
    /// Turns decoded points of the lattice, in rows that start `stride` bytes apart, into the original frame.
    pub fn restore(self, geometry: Geometry, listed: &[Stray], pixels: &mut [u8], stride: usize) {
        for &Stray { pixel, sample } in listed {
            let pixel = pixel as usize;
            let at = pixel / geometry.width() * stride + pixel % geometry.width() * 2;
            pixels[at..at + 2].copy_from_slice(&sample.to_ne_bytes());
        }
        if self.swapped {
            (0..geometry.height()).for_each(|y| swap_bytes(&mut pixels[y * stride..][..geometry.row_bytes()]));
        }
    }
}

fn swap_bytes(pixels: &mut [u8]) {
    pixels.as_chunks_mut().0.iter_mut().for_each(|sample| *sample = u16::from_le_bytes(*sample).to_be_bytes());
}

/// Whether a 16-bit frame is smoother with its bytes swapped than it is on its own `lattice`.
fn swap_pays(frame: &Frame, lattice: Lattice, was_swapped: bool) -> bool {
    let (mut as_given, mut swapped) = (0, 0);
    for y in 0..frame.geometry().height() {
        let row = frame.row(y).as_chunks().0;
        // The limit on a frame's side keeps a row's sums within 32 bits.
        let (mut row_as_given, mut row_swapped) = (0u32, 0u32);
        for (&left, &right) in row.iter().zip(&row[1..]) {
            let (left, right) = (u16::from_ne_bytes(left), u16::from_ne_bytes(right));
            row_as_given += u32::from(left.abs_diff(right));
            row_swapped += u32::from(left.swap_bytes().abs_diff(right.swap_bytes()));
        }
        (as_given, swapped) = (as_given + u64::from(row_as_given), swapped + u64::from(row_swapped));
    }
    let is_no_worse = swapped * u64::from(lattice.step) <= as_given;
    // Swapped counts that share their high byte lie on a lattice of 256 too, until the scene warms. With a phase of 0
    // they are 8 bits padded to 16 instead.
    let is_padded = lattice == Lattice { step: 256, phase: 0 };
    is_no_worse && (was_swapped || (as_given > 0 && SWAP_GAIN * swapped <= as_given && !is_padded))
}
