//! Labelled blocks, made from footage with no person's help.
//!
//! A change is real if it is still there in the frames that follow, or is far too large for noise. Real changes that
//! are faint are rare, so more are planted: a small warm patch is added to a block that is still.

use std::ops::Range;

use super::background::{Background, brightness};
use crate::base::{Result, Rng, ensure, memory};
use crate::codec::blocks::{BLOCK, Grid};
use crate::codec::footage::{Clip, Footage};

/// The side of the window from which a scene's noise is measured and its blocks are taken.
const SIDE: usize = 64;
/// The frames before a moment that the gate has watched, and the furthest back that its reference lies.
const HISTORY: usize = 12;
/// The frames averaged on each side of a change to see whether it lasts.
const LASTING_FRAMES: usize = 4;
/// A clip must have this many frames for its ninth and last tenths to hold a moment each.
const FEWEST_FRAMES: usize = 15;
/// In units of the noise: a lasting change of a 4×4 mean that is real, and a change of one pixel that is.
const REAL_MEAN: f32 = 1.5;
const REAL_PIXEL: f32 = 8.0;
/// A planted patch is a Gaussian bump: its height in units of the noise, and its standard deviation in pixels.
const PATCH_HEIGHT: (f64, f64) = (2.0, 5.0);
const PATCH_RADIUS: (f64, f64) = (1.0, 2.5);

/// The clips that are long enough to tell a lasting change.
pub fn usable_clips(footage: &Footage) -> Result<Vec<&Clip>> {
    let clips = memory::collect(footage.clips().iter().filter(|clip| clip.len() >= FEWEST_FRAMES))?;
    ensure!(!clips.is_empty(), BadData, "the gate needs a clip of at least {FEWEST_FRAMES} frames");
    Ok(clips)
}

/// A window of one frame, as the gate would meet it.
pub struct GateWindow {
    pub grid: Grid,
    pub background: Background,
    pub source: Vec<u16>,
    /// An earlier frame, standing for the last decoded one.
    pub reference: Vec<u16>,
    pub noise: f32,
    peak: u16,
    /// For each pixel, the mean of the frames from this one on, less that of the frames up to the reference.
    lasting: Vec<f32>,
}

impl GateWindow {
    /// A random window of a frame in the given tenths of the clip's time.
    pub fn random(clip: &Clip, tenths: Range<usize>, turned: bool, rng: &mut Rng) -> Result<Self> {
        let moments = clip.len() - 1 - LASTING_FRAMES;
        let (first, end) = (moments * tenths.start / 10, moments * tenths.end / 10);
        let now = 2 + first + rng.below(end - first);
        let earlier = now - 1 - rng.below(HISTORY.min(now));
        let window = clip.window(SIDE, SIDE, turned, rng);
        let (grid, mut background) = (window.grid, Background::default());
        for time in now.saturating_sub(HISTORY)..now {
            background.learn(grid, &clip.read(time, window)?)?;
        }
        let mut lasting = memory::filled(0.0, grid.pixels())?;
        for (times, sign) in
            [(now..now + LASTING_FRAMES, 1.0), ((earlier + 1).saturating_sub(LASTING_FRAMES)..earlier + 1, -1.0)]
        {
            let weight = sign / times.len() as f32;
            for time in times {
                let samples = clip.read(time, window)?;
                lasting
                    .iter_mut()
                    .enumerate()
                    .for_each(|(pixel, sum)| *sum += weight * brightness(grid, &samples, pixel));
            }
        }
        let (source, reference, noise) =
            (clip.read(now, window)?, clip.read(earlier, window)?, background.noise().unwrap_or(1.0));
        Ok(Self { grid, background, source, reference, noise, peak: clip.peak(), lasting })
    }

    /// A block's samples less the reference's, in units of the noise.
    pub fn differences(&self, block: usize) -> impl Iterator<Item = f32> {
        let samples = (0..self.grid.channels).flat_map(move |channel| self.grid.rows(block, channel).flatten());
        samples.map(|at| (f32::from(self.source[at]) - f32::from(self.reference[at])) / self.noise)
    }

    /// Whether a block has really changed since the reference.
    pub fn has_changed(&self, block: usize) -> bool {
        let (columns, rows) = self.grid.extent(block);
        let lasts = |(x, y): (usize, usize)| {
            let pixels = (y..rows.end.min(y + 4))
                .flat_map(|y| (x..columns.end.min(x + 4)).map(move |x| y * self.grid.width + x));
            pixels.map(|pixel| self.lasting[pixel]).sum::<f32>().abs() > 16.0 * REAL_MEAN * self.noise
        };
        let mut corners = (0..9).map(|corner| (columns.start + corner % 3 * 2, rows.start + corner / 3 * 2));
        corners.any(lasts) || self.differences(block).any(|difference| difference.abs() > REAL_PIXEL)
    }

    /// Adds a faint patch to a block, warm for a `sign` of 1 and cold for −1. False if saturation hides it.
    pub fn plant(&mut self, block: usize, sign: f64, rng: &mut Rng) -> bool {
        let (columns, rows) = self.grid.extent(block);
        let centre = [columns.start, rows.start].map(|start| start as f64 + rng.between(1.0, BLOCK as f64 - 2.0));
        let height = sign * f64::from(self.noise) * rng.between(PATCH_HEIGHT.0, PATCH_HEIGHT.1);
        let (radius, mut shows) = (rng.between(PATCH_RADIUS.0, PATCH_RADIUS.1), false);
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let (dx, dy) = (x as f64 - centre[0], y as f64 - centre[1]);
            let rise = height * libm::exp(-(dx * dx + dy * dy) / (2.0 * radius * radius));
            for sample in self.source[y * self.grid.width + x..].iter_mut().step_by(self.grid.pixels()) {
                // A sensor's own noise dithers its rounding.
                let planted = ((f64::from(*sample) + rise + rng.unit()) as u16).min(self.peak);
                shows |= std::mem::replace(sample, planted) != planted;
            }
        }
        shows
    }

    /// Gives the reference the errors of a frame that was coded within `bound`.
    pub fn blur_reference(&mut self, bound: u16, rng: &mut Rng) {
        for sample in &mut self.reference {
            let error = rng.below(2 * usize::from(bound) + 1) as i32 - i32::from(bound);
            *sample = (i32::from(*sample) + error).clamp(0, self.peak.into()) as u16;
        }
    }
}
