//! Whether a stream with a bound gains by the transform layer.
//!
//! On footage that was JPEG once it saves up to 45 %, and on other footage it can cost 25 % and twice the time. So a few
//! patches of the frames are coded both ways, at the start and now and then after it, and the stream follows the leader.

use std::ops::Range;

use super::blocks::{BLOCK, Grid};
use super::mapping::MappedFrame;
use super::predictor::{Plan, Source, StartingWeights, Stream};
use crate::base::{Control, Result, memory};

/// A trial takes this many frames, and starts again after this many.
const TRIAL_FRAMES: usize = 8;
const PERIOD_FRAMES: usize = 256;
const PATCH_WIDTH: usize = 64;
const PATCH_HEIGHT: usize = 32;
/// A larger frame has more patches, between these numbers of them.
const PIXELS_PER_PATCH: usize = 20 * PATCH_WIDTH * PATCH_HEIGHT;
const PATCHES: (usize, usize) = (4, 12);
/// The transform must leave no more than this share of the bytes to be worth its time.
const CLEAR_WIN: f32 = 0.98;
/// The same under a bound, where a short trial flatters it: the frames still profit from its finer key frame.
const CLEAR_WIN_UNDER_BOUND: f32 = 0.92;
/// After this many frames, the rest are coded only if the transform's share of the bytes leaves the verdict open.
const FIRST_ROUND_FRAMES: usize = 3;
const OPEN_SHARES: Range<f32> = 0.65..1.05;
/// Under a bound the transform codes a key frame more finely, for about this many times the bytes. Later frames pay that
/// back, so it is not held against the transform.
const KEY_FRAME_COST: f32 = 1.3;

#[derive(Debug, Default)]
pub(super) struct Trial {
    /// The frames since the last trial began.
    frames: usize,
    is_repeat: bool,
    /// While a trial runs: each frame's patches, and whether it is a key frame. That is far less than the state of two
    /// streams, so each verdict codes them all afresh.
    kept: Vec<(Vec<u16>, bool)>,
    uses_transform: bool,
}

impl Trial {
    /// How to code the next frame of `stream`.
    pub fn plan(
        &mut self,
        frame: &MappedFrame,
        stream: &Stream,
        weights: &StartingWeights,
        is_key: bool,
        control: &Control,
    ) -> Result<Plan> {
        if self.frames < TRIAL_FRAMES {
            let ((grid, samples), is_last) = (patches(frame)?, self.frames + 1 == TRIAL_FRAMES);
            // A frame that failed may have left its patches.
            self.kept.truncate(self.frames);
            memory::push(&mut self.kept, (samples, is_key || self.frames == 0))?;
            // A new stream needs a verdict at once, so its first frame gives one alone.
            if is_last || (!self.is_repeat && self.frames == 0) {
                self.uses_transform = self.judge(stream, grid, weights, &control.quiet())?;
            }
            if is_last {
                self.kept = Vec::new();
            }
        }
        self.frames = (self.frames + 1) % PERIOD_FRAMES;
        self.is_repeat |= self.frames == 0;
        Ok(plan(self.uses_transform, stream, is_key))
    }

    /// Codes the patches both ways in new streams like `stream`, and tells whether the transform wins.
    fn judge(&self, stream: &Stream, grid: Grid, weights: &StartingWeights, control: &Control) -> Result<bool> {
        let (mut streams, mut spent) = ([stream.sibling(grid)?, stream.sibling(grid)?], [0.0; 2]);
        for (index, &(ref samples, is_key)) in self.kept.iter().enumerate() {
            for ((stream, spent), uses_transform) in streams.iter_mut().zip(&mut spent).zip([true, false]) {
                if is_key {
                    stream.forget();
                }
                let plan = plan(uses_transform, stream, is_key);
                let sizes = stream.map_strips(weights, 0..1, control, |strip, _, _| {
                    let modes = strip.choose_modes(samples)?;
                    Ok(strip.encode(Source { samples, modes: &modes, plan })?.len())
                })?;
                stream.commit();
                // The first frame is a key frame and says little of the others, so it soon counts for little.
                let kept_share = if index == 1 { 0.1 } else { 0.8 };
                let invests = uses_transform && is_key && stream.bound() > 0;
                *spent = *spent * kept_share + sizes[0] as f32 / if invests { KEY_FRAME_COST } else { 1.0 };
            }
            if index + 1 == FIRST_ROUND_FRAMES && !OPEN_SHARES.contains(&(spent[0] / spent[1])) {
                break;
            }
        }
        Ok(spent[0] < spent[1] * if stream.bound() > 0 { CLEAR_WIN_UNDER_BOUND } else { CLEAR_WIN })
    }
}

fn plan(uses_transform: bool, stream: &Stream, is_key: bool) -> Plan {
    if uses_transform { Plan::under_bound(stream.bound(), is_key) } else { Plan::PIXELS }
}

/// Patches from all over the frame, side by side. Each starts on a whole block, where those of a JPEG did.
fn patches(frame: &MappedFrame) -> Result<(Grid, Vec<u16>)> {
    let (geometry, channels) = (frame.geometry(), frame.geometry().format().channels());
    let (width, height) = (PATCH_WIDTH.min(geometry.width()), PATCH_HEIGHT.min(geometry.height()));
    let most = if width < PATCH_WIDTH { 1 } else { geometry.pixels() / (width * height) };
    let count = (geometry.pixels() / PIXELS_PER_PATCH).clamp(PATCHES.0, PATCHES.1).min(most);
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
