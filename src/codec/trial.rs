//! Whether a stream with a bound gains by the transform layer.
//!
//! On footage that was JPEG once it saves up to 45 %, and on other footage it can cost 25 % and twice the time. So a few
//! patches of the frames are coded both ways, at the start and now and then after it, and the stream follows the leader.

use fearless_simd::Level;

use super::blocks::{BLOCK, Grid};
use super::mapping::MappedFrame;
use super::predictor::{Format, Plan, Source, StartingWeights, Stream};
use crate::base::{Control, Result, memory};

/// A trial takes this many frames, and starts again after this many.
const TRIAL_FRAMES: u32 = 8;
const PERIOD_FRAMES: u32 = 256;
const PATCH_WIDTH: usize = 64;
const PATCH_HEIGHT: usize = 32;
/// A larger frame has more patches, between these numbers of them.
const PIXELS_PER_PATCH: usize = 20 * PATCH_WIDTH * PATCH_HEIGHT;
const PATCHES: (usize, usize) = (4, 12);
/// The transform must leave no more than this share of the bytes to be worth its time.
const CLEAR_WIN: f32 = 0.98;

#[derive(Debug, Default)]
pub(super) struct Trial {
    /// The frames since the last trial began.
    frames: u32,
    is_repeat: bool,
    /// While a trial runs: a stream without the transform and one with it, and the bytes that each has lately taken.
    streams: Vec<(Stream, f32)>,
    uses_transform: bool,
}

impl Trial {
    /// How to code a frame of a stream with this `format`.
    pub fn plan(
        &mut self,
        frame: &MappedFrame,
        format: Format,
        weights: &StartingWeights,
        is_key: bool,
        control: &Control,
    ) -> Result<Plan> {
        let plans = |is_key| [Plan::PIXELS, Plan::under_bound(format.bound.unwrap_or(0), is_key)];
        if self.frames < TRIAL_FRAMES {
            // After a failure there are no streams, and the trial starts afresh.
            let (mut streams, (grid, samples)) = (std::mem::take(&mut self.streams), patches(frame)?);
            if streams.is_empty() {
                (streams, self.frames) =
                    (memory::try_collect((0..2).map(|_| Ok((Stream::new(grid, format, Level::new())?, 0.0))))?, 0);
            }
            // The first frame is a key frame and says little of the others, so it soon counts for little.
            let (starts, kept_share) = (is_key || self.frames == 0, if self.frames == 1 { 0.1 } else { 0.8 });
            for ((stream, spent), plan) in streams.iter_mut().zip(plans(starts)) {
                if starts {
                    stream.forget();
                }
                let sizes = stream.map_strips(weights, 0..1, &control.quiet(), |strip, _, _| {
                    let modes = strip.choose_modes(&samples)?;
                    Ok(strip.encode(Source { samples: &samples, modes: &modes, plan })?.len())
                })?;
                stream.commit();
                *spent = *spent * kept_share + sizes[0] as f32;
            }
            let is_last = self.frames + 1 == TRIAL_FRAMES;
            if is_last || !self.is_repeat {
                self.uses_transform = streams[1].1 < CLEAR_WIN * streams[0].1;
            }
            if !is_last {
                self.streams = streams;
            }
        }
        self.frames = (self.frames + 1) % PERIOD_FRAMES;
        self.is_repeat |= self.frames == 0;
        Ok(plans(is_key)[usize::from(self.uses_transform)])
    }
}

/// Patches from all over the frame, side by side. Each starts on a whole block, where those of a JPEG did.
fn patches(frame: &MappedFrame) -> Result<(Grid, Vec<u16>)> {
    let (geometry, channels) = (frame.geometry(), frame.geometry().format().channels());
    let (width, height) = (PATCH_WIDTH.min(geometry.width()), PATCH_HEIGHT.min(geometry.height()));
    let count =
        (geometry.pixels() / PIXELS_PER_PATCH).clamp(PATCHES.0, PATCHES.1).min(geometry.pixels() / (width * height));
    let count = if width < PATCH_WIDTH { 1 } else { count };
    let grid = Grid { width: count * width, height, channels };
    let mut samples = memory::filled(0, grid.samples())?;
    for patch in 0..count {
        // Each has a band of rows to itself, and steps of the golden ratio spread them across.
        let left = (geometry.width() - width) * ((300 + 633 * patch) % 1024) / 1024 / BLOCK * BLOCK;
        let top = (geometry.height() - height) * (2 * patch + 1) / (2 * count) / BLOCK * BLOCK;
        for (index, row) in samples.chunks_exact_mut(grid.width).enumerate() {
            frame.read_row(left, top + index % height, index / height, &mut row[patch * width..][..width])?;
        }
    }
    Ok((grid, samples))
}
