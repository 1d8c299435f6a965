//! What the gate knows of a tile's past, and how it shows a block to its network.

use crate::base::{Result, memory, stats};
use crate::codec::blocks::{BLOCK, Grid};

/// A block less the last decoded frame; less the running average; that average's texture; and the block's usual unrest.
pub const CHANNELS: usize = 4;
pub const VIEW: usize = BLOCK * BLOCK * CHANNELS;

/// The averages follow about this many frames.
const MEMORY_FRAMES: u32 = 8;
/// Rounding to whole counts alone makes about this much noise.
const LEAST_NOISE: f32 = 0.4;

/// Running averages of the source frames. Colour is watched as the mean of its channels.
#[derive(Debug, Default)]
pub struct Background {
    average: Vec<f32>,
    /// For each block, the usual distance of a pixel from its average.
    unrest: Vec<f32>,
    /// The same for the median block, which is taken to be the sensor's noise.
    noise: f32,
    frames: u32,
}

/// One pixel of a tile, averaged over its channels.
pub fn brightness(grid: Grid, samples: &[u16], pixel: usize) -> f32 {
    (0..grid.channels).map(|channel| f32::from(samples[channel * grid.pixels() + pixel])).sum::<f32>()
        / grid.channels as f32
}

impl Background {
    /// The sensor's noise, once two frames have shown it.
    pub fn noise(&self) -> Option<f32> {
        (self.frames >= 2).then_some(self.noise)
    }

    /// Takes in a frame.
    pub fn learn(&mut self, grid: Grid, source: &[u16]) -> Result<()> {
        if self.frames == 0 {
            (self.average, self.unrest) = (memory::filled(0.0, grid.pixels())?, memory::filled(0.0, grid.blocks())?);
        }
        let share = |frames: u32| 1.0 / frames.clamp(1, MEMORY_FRAMES) as f32;
        for (block, unrest) in self.unrest.iter_mut().enumerate() {
            let (mut distance, mut pixels) = (0.0, 0.0);
            for pixel in grid.rows(block, 0).flatten() {
                let difference = brightness(grid, source, pixel) - self.average[pixel];
                self.average[pixel] += difference * share(self.frames + 1);
                (distance, pixels) = (distance + difference.abs(), pixels + 1.0);
            }
            *unrest += (distance / pixels - *unrest) * share(self.frames);
        }
        let mut unrest: Vec<f64> = self.unrest.iter().map(|&unrest| unrest.into()).collect();
        self.noise = (stats::median(&mut unrest) as f32).max(LEAST_NOISE);
        self.frames = MEMORY_FRAMES.min(self.frames + 1);
        Ok(())
    }

    /// The network's inputs for a block of `source`, in units of the noise. Beyond the tile's edge they are zero.
    pub fn view(&self, grid: Grid, block: usize, source: &[u16], decoded: &[u16]) -> [f32; VIEW] {
        let pixels = || grid.rows(block, 0).flatten();
        let level = pixels().map(|pixel| self.average[pixel]).sum::<f32>() / pixels().count() as f32;
        let unrest = libm::log2f(self.unrest[block].max(LEAST_NOISE) / self.noise) / 2.0;
        let measure = |difference: f32| (difference / (4.0 * self.noise)).clamp(-4.0, 4.0);
        let mut view = [0.0; VIEW];
        for (row, inputs) in grid.rows(block, 0).zip(view.as_chunks_mut::<CHANNELS>().0.chunks_exact_mut(BLOCK)) {
            for (pixel, inputs) in row.zip(inputs) {
                // The channel that has moved furthest, so that a change of colour alone is seen.
                let samples = (pixel..grid.samples()).step_by(grid.pixels());
                let moved =
                    samples.map(|at| i32::from(source[at]) - i32::from(decoded[at])).max_by_key(|moved| moved.abs());
                let average = self.average[pixel];
                let (novelty, texture) = (brightness(grid, source, pixel) - average, (average - level) / 8.0);
                *inputs = [measure(moved.unwrap_or(0) as f32), measure(novelty), measure(texture), unrest];
            }
        }
        view
    }
}
