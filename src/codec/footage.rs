//! Frames held in memory, for fitting and evaluating.

use super::blocks::{BLOCK, Grid};
use super::frame::{Frame, Geometry};
use super::mapping::{MappedFrame, Mapping};
use crate::base::{Result, Rng, ensure, limits, memory};

/// Clips of consecutive frames, from one camera or many: up to 1 GiB of pixels.
#[derive(Debug, Default)]
pub struct Footage {
    clips: Vec<Clip>,
    bytes: usize,
}

impl Footage {
    /// Copies a frame to the end of the last clip, or with `starts_clip` into a new one. A clip's frames must all have
    /// one size and pixel format.
    pub fn add(&mut self, frame: &Frame, starts_clip: bool) -> Result<()> {
        let geometry = frame.geometry();
        let bytes = limits::FOOTAGE_BYTES.check(self.bytes + geometry.frame_bytes())?;
        if starts_clip || self.clips.is_empty() {
            let mut clip =
                Clip { geometry, mapping: MappedFrame::new(*frame, 0, true, None)?.mapping, pixels: Vec::new() };
            clip.push(frame)?;
            memory::reserve(&mut self.clips, 1)?;
            self.clips.push(clip);
        } else if let Some(clip) = self.clips.last_mut() {
            ensure!(
                geometry == clip.geometry,
                BadData,
                "the frame is {geometry}, and its clip's frames are {}",
                clip.geometry
            );
            clip.push(frame)?;
        }
        self.bytes = bytes;
        Ok(())
    }

    /// The frames in all clips.
    pub fn frames(&self) -> usize {
        self.clips.iter().map(Clip::len).sum()
    }

    pub(super) fn clips(&self) -> &[Clip] {
        &self.clips
    }
}

/// One or more consecutive frames.
#[derive(Debug)]
pub(super) struct Clip {
    pub geometry: Geometry,
    /// What a lossless encoder would do to the first frame before it predicts it.
    mapping: Mapping,
    pixels: Vec<u8>,
}

/// A part of a clip's frames, perhaps mirrored or turned.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub grid: Grid,
    left: usize,
    top: usize,
    /// Bits 0 and 1 mirror it across and down; bit 2 swaps its axes.
    symmetry: usize,
}

impl Clip {
    fn push(&mut self, frame: &Frame) -> Result<()> {
        memory::reserve(&mut self.pixels, self.geometry.frame_bytes())?;
        (0..self.geometry.height()).for_each(|y| self.pixels.extend_from_slice(frame.row(y)));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.pixels.len() / self.geometry.frame_bytes()
    }

    pub fn frame(&self, index: usize) -> Result<Frame<'_>> {
        Frame::new(self.geometry, &self.pixels[index * self.geometry.frame_bytes()..], 0)
    }

    /// A number of counts in the units of [`Clip::read`].
    pub fn in_steps(&self, counts: u16) -> u16 {
        counts / self.mapping.lattice.step
    }

    /// The largest value that [`Clip::read`] can give.
    pub fn peak(&self) -> u16 {
        self.in_steps(self.geometry.format().peak())
    }

    /// A random window of up to this size, and with `turned` in a random orientation. It starts on a whole block, as a
    /// strip does.
    pub fn window(&self, most_width: usize, most_height: usize, turned: bool, rng: &mut Rng) -> Window {
        let (width, height, channels) =
            (self.geometry.width(), self.geometry.height(), self.geometry.format().channels());
        let grid = Grid { width: most_width.min(width), height: most_height.min(height), channels };
        let symmetries = if grid.width == grid.height { 8 } else { 4 };
        let symmetry = if turned { rng.below(symmetries) } else { 0 };
        let [left, top] = [width - grid.width, height - grid.height].map(|room| BLOCK * rng.below(room / BLOCK + 1));
        Window { grid, left, top, symmetry }
    }

    /// A window's samples in frame `index`, laid out as a tile's.
    pub fn read(&self, index: usize, window: Window) -> Result<Vec<u16>> {
        let (frame, format, Window { grid, left, top, symmetry }) =
            (self.frame(index)?, self.geometry.format(), window);
        let mut samples = memory::filled(0, grid.samples())?;
        for (channel, plane) in samples.chunks_exact_mut(grid.pixels()).enumerate() {
            for (y, row) in plane.chunks_exact_mut(grid.width).enumerate() {
                let y = if symmetry & 2 == 0 { y } else { grid.height - 1 - y };
                format.read_row(&frame.row(top + y)[left * format.pixel_bytes()..], channel, row);
                if symmetry & 1 != 0 {
                    row.reverse();
                }
            }
            for y in 0..if symmetry & 4 == 0 { 0 } else { grid.height } {
                (0..y).for_each(|x| plane.swap(y * grid.width + x, x * grid.width + y));
            }
        }
        if self.mapping.swapped {
            samples.iter_mut().for_each(|sample| *sample = sample.swap_bytes());
        }
        if self.mapping.lattice.step > 1 {
            samples.iter_mut().for_each(|sample| *sample = self.in_steps(*sample));
        }
        Ok(samples)
    }
}
