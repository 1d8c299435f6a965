//! One channel of a strip through its layers: block motion, the transform, and then the outliers or the pixels.

use std::mem::swap;

use fearless_simd::prelude::*;

use super::forecaster::Forecaster;
use super::lanes::{ROUNDER, TINY};
use super::motion::Wanted;
use super::past::Past;
use super::pixel_inputs::Setting;
use super::pixels::{PIXEL_MARGIN, PixelLayer, Rebuilt};
use super::plan::Plan;
use super::plane::{clamped, keep};
use super::polish::{POLISH_MARGIN, Polish};
use super::preset::{Layer, Preset};
use super::scratch::{Planes, Scratch};
use super::strip::{StripCoder, Turn};
use super::transform::{Step, TRANSFORM_MARGIN, TransformLayer};
use crate::base::Result;
use crate::codec::entropy::Channel;

/// The mean size of the residuals follows about this many frames.
const ACTIVITY_FRAMES: u32 = 8;
/// The mismatch of a block that one bit of its vector is worth, in steps of the transform.
const PRICE_PER_STEP: f32 = 0.45;

impl StripCoder<'_, '_> {
    /// Leaves the channel's estimate in its plane, and tells whether it has residuals too. A decoder has no `samples`.
    #[inline(always)]
    pub fn code_channel<S: Simd>(
        &mut self,
        simd: S,
        channel: &mut Channel,
        turn: Turn,
        plan: Plan,
        samples: &[u16],
    ) -> Result<bool> {
        let (grid, bound) = (self.grid, if plan.is_exact { Some(0) } else { self.format.bound });
        let step = plan.steps.map(|steps| steps[turn.number.min(1)]);
        if turn.number == 0 {
            self.code_motion(simd, channel, plan, bound);
        }
        let (has_moved, Planes { last, moved, .. }) = (!self.next.motion.is_still(), &mut self.scratch.planes);
        if has_moved {
            self.next.motion.apply(simd, grid, last, moved, TRANSFORM_MARGIN);
        }
        self.settle_unkept_blocks(turn);
        let mut pixel_layer = Some(Layer::Pixels);
        if let Some(step) = step {
            self.code_transform(simd, channel, turn, step, plan, has_moved)?;
            let is_finished =
                bound.is_none_or(|bound| self.code_outliers(channel, turn, bound, plan.most_outliers, samples));
            pixel_layer = (!is_finished).then_some(Layer::Refinement);
        }
        match pixel_layer {
            Some(layer) => self.code_pixels(simd, channel, turn, layer, bound.unwrap_or(0), has_moved)?,
            None => {
                let Planes { base, estimate, .. } = &mut self.scratch.planes;
                swap(base, estimate);
            }
        }
        Ok(pixel_layer.is_some())
    }

    #[inline(always)]
    fn code_motion<S: Simd>(&mut self, simd: S, channel: &mut Channel, plan: Plan, bound: Option<u16>) {
        let step = plan.steps.map(|[first, _]| first);
        if self.age == 0 || (step.is_none() && self.format.preset == Preset::Fast) {
            return self.next.motion.stop();
        }
        let Planes { source, last, .. } = &self.scratch.planes;
        let price = PRICE_PER_STEP * step.map_or(2.0 * f32::from(bound.unwrap_or(0)) + 5.0, |step| step.counts(simd))
            + plan.extra_price;
        self.next.motion.code(simd, channel, self.grid, &self.next.modes.modes, Wanted { source, last, price });
    }

    /// Readies a channel's network for a layer.
    fn start_learner(&mut self, turn: Turn, layer: Layer) -> Result<()> {
        let learner = &mut self.next.channels[turn.channel].learners[layer as usize];
        if learner.is_started() { Ok(()) } else { learner.start(self.weights[layer.network(turn.number > 0)]) }
    }

    /// Leaves its picture in the base plane, and that rounded in the strip's samples.
    #[inline(always)]
    fn code_transform<S: Simd>(
        &mut self,
        simd: S,
        channel: &mut Channel,
        turn: Turn,
        step: Step,
        plan: Plan,
        has_moved: bool,
    ) -> Result<()> {
        self.start_learner(turn, Layer::Coefficients)?;
        let (past, peak) =
            (self.past().map(|past| &past.channels[turn.channel].transform), f32::from(self.format.peak));
        let Scratch {
            planes: Planes { source, last, older, background, moved, base, spare, green, .. },
            spectra,
            batch,
            ..
        } = self.scratch;
        let (moved, still) = if has_moved { (&*moved, Some(&*last)) } else { (&*last, None) };
        let (Past { channels, modes, motion, samples, odds, .. }, grid, age) = (&mut *self.next, self.grid, self.age);
        let (own, kind) = (&mut channels[turn.channel], (Layer::Coefficients, turn.number > 0));
        let learner = &mut own.learners[Layer::Coefficients as usize];
        let mut forecaster = Forecaster::new(self.format.preset, kind, age, learner, batch, &mut self.observer);
        TransformLayer {
            step,
            faint: plan.faint,
            age,
            turn: turn.number,
            grid,
            modes: &modes.modes,
            motion,
            past,
            source,
            moved,
            still,
            background,
            older,
        }
        .code(simd, channel, &mut forecaster, spectra, &mut own.transform, base, self.control)?;
        base.extend(POLISH_MARGIN);
        let (polish, wanted) =
            (Polish { base, moved, background, step: step.counts(simd) }, plan.polishes.then_some(&*source));
        if polish.code(simd, channel, &mut odds.polish, wanted, spare) {
            swap(base, spare);
        }
        for (y, samples) in samples[grid.channel(turn.channel)].chunks_exact_mut(grid.width).enumerate() {
            let row = base.row_mut(y).iter_mut().zip(samples);
            if turn.number == 0 {
                row.for_each(|(value, sample)| (*value, *sample) = limited(*value, 0.0, peak));
            } else {
                row.zip(green.row(y))
                    .for_each(|((value, sample), &green)| (*value, *sample) = limited(*value, green, peak));
            }
        }
        Ok(())
    }

    /// Lists the samples that the transform has left past the bound, if they are few. Tells whether it did.
    #[inline(always)]
    fn code_outliers(&mut self, channel: &mut Channel, turn: Turn, bound: u16, most: f32, samples: &[u16]) -> bool {
        let (Past { samples: decoded, odds, modes, .. }, grid) = (&mut *self.next, self.grid);
        let decoded = &mut decoded[grid.channel(turn.channel)];
        let count: u32 =
            samples.iter().zip(&*decoded).map(|(sample, &own)| u32::from(sample.abs_diff(own) > bound)).sum();
        let is_listed = channel.flag(&mut odds.lists_outliers, count as f32 <= most * grid.pixels() as f32);
        if is_listed {
            let Scratch { planes, marks, .. } = self.scratch;
            odds.outliers.code(
                channel,
                (grid, &modes.modes),
                (bound, self.format.peak),
                samples,
                decoded,
                &mut planes.base,
                marks,
            );
        }
        is_listed
    }

    /// Leaves its estimate and its residual in their planes, and its decoded values in the strip's samples.
    #[inline(always)]
    fn code_pixels<S: Simd>(
        &mut self,
        simd: S,
        channel: &mut Channel,
        turn: Turn,
        layer: Layer,
        bound: u16,
        has_moved: bool,
    ) -> Result<()> {
        self.start_learner(turn, layer)?;
        let (view, own, shift, grid) = (self.view, turn.channel, self.next.shift, self.grid);
        let has_history = self.past().is_some_and(|past| !past.channels[own].residual.is_empty());
        let Scratch { planes, bands, batch, .. } = self.scratch;
        if self.age == 0 {
            planes.last_residual.fill(0.0, PIXEL_MARGIN);
            planes.activity.fill(0.0, PIXEL_MARGIN);
        } else {
            view.fetch_residuals(simd, own, shift, [&mut planes.last_residual, &mut planes.activity], PIXEL_MARGIN);
        }
        let Planes { source, last, older, background, moved, base, .. } = planes;
        let Planes { last_residual, activity, estimate, residual, spare, .. } = planes;
        let moved = if has_moved { &*moved } else { &*last };
        let (mut guess, mut second) = (moved, &*older);
        if layer == Layer::Refinement {
            base.extend(PIXEL_MARGIN);
            (guess, second) = (base, moved);
        }
        let before = if turn.number == 1 { &planes.green_residual } else { &planes.red_residual };
        let colour = (turn.number > 0).then_some([&planes.green, &planes.green_residual, before]);
        let Past { channels, modes, samples, .. } = &mut *self.next;
        let (setting, learner) = (
            Setting::new(layer, self.format.peak, bound, self.age, has_history),
            &mut channels[own].learners[layer as usize],
        );
        let mut forecaster =
            Forecaster::new(self.format.preset, (layer, turn.number > 0), self.age, learner, batch, &mut self.observer);
        let (modes, third, rebuilt) = (&modes.modes, background, Rebuilt { estimate, decoded: spare, residual });
        let pixels = PixelLayer { setting, modes, source, guess, second, third, last_residual, activity, colour };
        pixels.code(simd, channel, &mut forecaster, bands, rebuilt, self.control)?;
        for (y, samples) in samples[grid.channel(own)].chunks_exact_mut(grid.width).enumerate() {
            samples.iter_mut().zip(spare.row(y)).for_each(|(sample, &decoded)| *sample = whole(decoded));
        }
        let freshness = 1.0 / if has_history { self.age.min(ACTIVITY_FRAMES) } else { 1 } as f32;
        keep([residual, residual], &mut channels[own].residual, |residual, _| residual)?;
        keep([residual, activity], &mut channels[own].activity, |residual, mean| {
            mean + (residual.abs() + TINY - mean) * freshness
        })
    }
}

/// The nearest sample to a value that is within their range.
#[inline(always)]
fn whole(value: f32) -> u16 {
    (value + ROUNDER).to_bits() as u16
}

/// A value that is held less `offset`, limited to the range of samples, and the nearest sample to it.
#[inline(always)]
fn limited(value: f32, offset: f32, peak: f32) -> (f32, u16) {
    let sample = clamped(value + offset, 0.0, peak);
    (sample - offset, whole(sample))
}
