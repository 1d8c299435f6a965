//! One strip of one frame: what its stream says before its channels, and their order. The encoder, the decoder and the
//! trainer all run this, and differ only in their [`Channel`]. `layers` and `carry` hold the rest of [`StripCoder`].

use fearless_simd::prelude::*;

use super::forecaster::Observer;
use super::lanes::kernel;
use super::motion::MOTION_MARGIN;
use super::past::{Part, Past, View};
use super::plan::{Format, Plan};
use super::preset::StartingWeights;
use super::resample::Offset;
use super::scratch::{Planes, Scratch};
use super::shake::{FURTHEST_SHIFT, find_shift};
use super::transform::{Step, TRANSFORM_MARGIN};
use crate::base::{Control, Result};
use crate::codec::blocks::{Grid, Mode};
use crate::codec::entropy::Channel;

/// What only an encoder knows. A decoder's is empty.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    /// Channel by channel, row by row.
    pub samples: &'a [u16],
    /// For each block, unless all are kept. A block is dropped only if the camera has not moved.
    pub modes: &'a [Mode],
    pub plan: Plan,
}

pub struct StripCoder<'a, 'o> {
    pub format: Format,
    pub grid: Grid,
    /// The frames since the key frame.
    pub age: u32,
    pub weights: &'a StartingWeights<'a>,
    pub view: View<'a>,
    pub next: &'a mut Past,
    pub scratch: &'a mut Scratch,
    pub observer: Option<Observer<'o>>,
    pub control: &'a Control,
}

/// The channel that is being coded.
#[derive(Clone, Copy)]
pub struct Turn {
    /// Its place in the order of coding, and in a pixel.
    pub number: usize,
    pub channel: usize,
}

impl<'a> StripCoder<'a, '_> {
    /// The strip's past, unless this is a key frame.
    pub fn past(&self) -> Option<&'a Past> {
        (self.age > 0).then(|| &self.view.strips[self.view.own])
    }

    pub fn turns(&self) -> impl Iterator<Item = Turn> + use<> {
        self.grid.coding_order().iter().enumerate().map(|(number, &channel)| Turn { number, channel })
    }

    /// Passes the strip through `channel`.
    #[inline(always)]
    pub fn code<S: Simd>(&mut self, simd: S, channel: &mut Channel, source: Source) -> Result<()> {
        kernel!(simd, {
            self.begin()?;
            let (mut plan, mut means) = (source.plan, [0; 3]);
            for turn in self.turns() {
                self.load_source(turn, source.samples);
                if turn.number == 0 {
                    self.code_shift(simd, channel, plan);
                    means = self.code_modes(channel, source)?;
                    plan = self.code_plan(channel, plan);
                }
                let is_last_fetched = turn.number == 0 && channel.is_writing() && self.next.shift == Offset::ZERO;
                self.fetch_pictures(simd, turn, means, is_last_fetched);
                let samples = source.samples.get(self.grid.channel(turn.channel)).unwrap_or_default();
                let has_residual = self.code_channel(simd, channel, turn, plan, samples)?;
                self.finish_channel(simd, turn, has_residual)?;
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn load_source(&mut self, turn: Turn, samples: &[u16]) {
        let Planes { source, green, .. } = &mut self.scratch.planes;
        let Some(samples) = samples.get(self.grid.channel(turn.channel)) else { return };
        for (y, samples) in samples.chunks_exact(self.grid.width).enumerate() {
            source.row_mut(y).iter_mut().zip(samples).for_each(|(to, &sample)| *to = sample.into());
            if turn.number > 0 {
                source.row_mut(y).iter_mut().zip(green.row(y)).for_each(|(to, green)| *to -= green);
            }
        }
        source.extend(TRANSFORM_MARGIN);
    }

    /// An encoder leaves the first channel's last frame fetched, if the shift is zero.
    #[inline(always)]
    fn code_shift<S: Simd>(&mut self, simd: S, channel: &mut Channel, plan: Plan) {
        let (view, first, mut shift) = (self.view, self.grid.coding_order()[0], Offset::ZERO);
        if self.age == 0 {
            return;
        }
        if channel.is_writing() {
            let Planes { source, last, spare, .. } = &mut self.scratch.planes;
            view.fetch(simd, Part::Last, first, shift, [last, spare], MOTION_MARGIN);
            if !plan.is_still {
                shift = find_shift(simd, source, last, &mut self.next.usual_mismatch);
            }
        }
        let [x, y] = [shift.x, shift.y].map(|part| channel.signed_number(&mut self.next.odds.shifts, part));
        self.next.shift =
            Offset { x: x.clamp(-FURTHEST_SHIFT, FURTHEST_SHIFT), y: y.clamp(-FURTHEST_SHIFT, FURTHEST_SHIFT) };
    }

    /// Codes each block's mode, and before them a key frame's means, which it gives.
    fn code_modes(&mut self, channel: &mut Channel, source: Source) -> Result<[u16; 3]> {
        let (grid, peak, past, next, mut means) = (self.grid, self.format.peak, self.past(), &mut *self.next, [0; 3]);
        for (index, mean) in means.iter_mut().enumerate().take(if past.is_none() { grid.channels } else { 0 }) {
            let sum: u64 =
                source.samples.get(grid.channel(index)).unwrap_or_default().iter().map(|&own| u64::from(own)).sum();
            *mean = next.modes.code_mean(channel, (sum / grid.pixels() as u64) as u16, peak);
            next.samples[grid.channel(index)].fill(*mean);
        }
        let may_drop = past.is_some() && next.shift == Offset::ZERO;
        let has_modes = source.modes.iter().any(|&mode| mode != Mode::Keep && (may_drop || mode != Mode::Drop));
        if channel.flag(&mut next.odds.has_modes, has_modes) {
            let last = past.map_or(&next.samples, |past| &past.samples);
            next.modes.code(channel, grid, source.modes, last, may_drop, peak);
        } else {
            next.modes.keep_all();
        }
        Ok(means)
    }

    fn code_plan(&mut self, channel: &mut Channel, wanted: Plan) -> Plan {
        let odds = &mut self.next.odds;
        if !channel.flag(&mut odds.has_transform, wanted.steps.is_some()) {
            let has_choice = self.format.bound.is_some_and(|bound| bound > 0);
            return if has_choice && !channel.flag(&mut odds.is_exact, wanted.is_exact) {
                Plan::PIXELS
            } else {
                Plan::EXACT
            };
        }
        let mut steps = wanted.steps.unwrap_or([Step(0); 2]);
        for step in steps.iter_mut().take(self.grid.channels) {
            *step = Step(channel.bits(step.0.into(), u8::BITS) as u8);
        }
        Plan { steps: Some(steps), is_exact: false, ..wanted }
    }
}
