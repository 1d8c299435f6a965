//! The pixel layer, which keeps the bound: predict, code and rebuild each kept sample, a wavefront at a time.
//!
//! Red and blue are held as their differences from green's estimate, but their bins lie on the samples themselves.

use fearless_simd::prelude::*;

use super::band::{Band, HERE, SKEW};
use super::forecaster::Forecaster;
use super::lanes::*;
use super::mixture::Mixture;
use super::pixel_inputs::{Neighbours, Setting, WEST};
use super::plane::Plane;
use crate::base::{Control, Result, memory};
use crate::codec::blocks::{BLOCK, Mode};
use crate::codec::entropy::Channel;

/// The cells around each plane that the layer reads.
pub const PIXEL_MARGIN: usize = 2;
/// Stands for an edge of a bin that takes a whole tail, in local scales.
const ENDLESS: f32 = 1e4;

/// What the layer reads.
pub struct PixelLayer<'a> {
    pub setting: Setting,
    pub modes: &'a [Mode],
    /// The samples to code, and in a block that is not kept its estimates. A decoder has only those.
    pub source: &'a Plane,
    /// The main prediction, and two more.
    pub guess: &'a Plane,
    pub second: &'a Plane,
    pub third: &'a Plane,
    /// How far the last frame was from its prediction, and the running mean of that distance.
    pub last_residual: &'a Plane,
    pub activity: &'a Plane,
    /// For red and blue: green's estimate, and the residuals of green and of the channel just before.
    pub colour: Option<[&'a Plane; 3]>,
}

/// What the layer makes.
pub struct Rebuilt<'a> {
    /// The likeliest value in each sample's bin, which later predictions start from.
    pub estimate: &'a mut Plane,
    /// The middle of the bin, which is within the bound.
    pub decoded: &'a mut Plane,
    pub residual: &'a mut Plane,
}

#[derive(Debug, Default)]
pub struct Bands {
    /// In the order of [`PixelLayer`]'s planes.
    read: [Band; 9],
    /// This frame less the guess.
    change: Band,
    residual: Band,
    estimate: Band,
    decoded: Band,
    /// For each wavefront, the lanes that are coded.
    live: Vec<u16>,
    kept_columns: Vec<u16>,
}

impl PixelLayer<'_> {
    #[inline(always)]
    pub fn code<S: Simd>(
        &self,
        simd: S,
        channel: &mut Channel,
        forecaster: &mut Forecaster,
        bands: &mut Bands,
        rebuilt: Rebuilt,
        control: &Control,
    ) -> Result<()> {
        kernel!(simd, {
            let Plane { width, height, .. } = *self.guess;
            let written = [&mut bands.change, &mut bands.residual, &mut bands.estimate, &mut bands.decoded];
            bands.read.iter_mut().chain(written).try_for_each(|band| band.reshape(width))?;
            let has_source = channel.is_writing() || self.modes.iter().any(|&mode| mode != Mode::Keep);
            let [green, first_guide, second_guide] = self.colour.map_or([None; 3], |planes| planes.map(Some));
            let planes = [
                (has_source.then_some(self.source), false),
                (Some(self.guess), true),
                (Some(self.second), true),
                (Some(self.third), true),
                (Some(self.last_residual), true),
                (Some(self.activity), false),
                (green, false),
                (first_guide, false),
                (second_guide, false),
            ];
            for top in (0..height).step_by(LANES) {
                control.check()?;
                self.find_live(top, &mut bands.kept_columns, &mut bands.live)?;
                let used = if bands.live.iter().any(|&lanes| lanes != 0) { planes.len() } else { 2 };
                for (band, &(plane, has_border)) in bands.read.iter_mut().zip(&planes[..used]) {
                    if let Some(plane) = plane {
                        band.read(simd, plane, top, has_border);
                    }
                }
                bands.change.move_down(width, top == 0);
                bands.residual.move_down(width, top == 0);
                // Three wavefronts on each side give the samples at the edges their furthest neighbours.
                for t in -3..(width + SKEW + 3) as isize {
                    self.code_wavefront(simd, channel, forecaster, bands, t);
                    if top == 0 {
                        bands.change.spread_up(t);
                        bands.residual.spread_up(t);
                    }
                }
                bands.estimate.write(simd, rebuilt.estimate, top);
                bands.decoded.write(simd, rebuilt.decoded, top);
                bands.residual.write(simd, rebuilt.residual, top);
            }
            forecaster.finish(simd);
            Ok(())
        })
    }

    #[inline(always)]
    fn find_live(&self, top: usize, kept_columns: &mut Vec<u16>, live: &mut Vec<u16>) -> Result<()> {
        let Plane { width, height, .. } = *self.guess;
        live.clear();
        memory::resize(live, width + SKEW, 0)?;
        memory::resize(kept_columns, width, 0)?;
        for lane in 0..LANES.min(height - top) {
            if lane % BLOCK == 0 {
                let modes = &self.modes[(top + lane) / BLOCK * width.div_ceil(BLOCK)..];
                for (columns, &mode) in kept_columns.chunks_mut(BLOCK).zip(modes) {
                    columns.fill((mode == Mode::Keep).into());
                }
            }
            live[2 * lane..].iter_mut().zip(&*kept_columns).for_each(|(lanes, &kept)| *lanes |= kept << lane);
        }
        Ok(())
    }

    #[inline(always)]
    fn code_wavefront<S: Simd>(
        &self,
        simd: S,
        channel: &mut Channel,
        forecaster: &mut Forecaster,
        bands: &mut Bands,
        t: isize,
    ) {
        let [source, guess, second, third, last_residual, activity, green, first_guide, second_guide] = &bands.read;
        let (change, residual) = (bands.change.window(simd, t), bands.residual.window(simd, t));
        let (source, guess) = (source.window(simd, t).at(HERE), guess.window(simd, t));
        let columns = t as f32 - Floats::load_array(simd, LANE_NUMBERS) * 2.0;
        let (is_left, is_right) = (columns.simd_lt(0.0), columns.simd_ge(self.guess.width as f32));
        // Outside the strip the nearest known value is repeated, and a block that is not kept has no residual.
        let mut new_change =
            is_left.select(change.fresh_north_east(), is_right.select(change.at(WEST), source - guess.at(HERE)));
        let mut new_residual = is_left.select(residual.fresh_north_east(), only(is_right, residual.at(WEST)));

        let live = bands.live.get(t as usize).copied().unwrap_or(0);
        if live != 0 {
            let (mut offset, mut guides) = (splat(simd, 0.0), None);
            if self.colour.is_some() {
                offset = green.window(simd, t).at(HERE);
                guides = Some([first_guide.window(simd, t).at(HERE), second_guide.window(simd, t).at(HERE)]);
            }
            let neighbours = Neighbours {
                change,
                residual,
                guess,
                second: second.window(simd, t),
                third: third.window(simd, t),
                last_residual: last_residual.window(simd, t),
                activity: activity.window(simd, t),
                guides,
                columns,
            };
            let (plain, scale, per_scale) = neighbours.describe(&self.setting, forecaster);
            let (estimate, decoded, miss) = self.code_samples(
                channel,
                forecaster,
                nearest(source + offset),
                plain + offset,
                [scale, per_scale],
                live,
            );
            let is_live = Mask::from_bitmask(simd, live.into());
            new_change = is_live.select(estimate - offset - guess.at(HERE), new_change);
            new_residual = is_live.select(miss, new_residual);
            bands.estimate.set(t, estimate - offset);
            bands.decoded.set(t, decoded);
        }
        bands.change.set(t, new_change);
        bands.residual.set(t, new_residual);
    }

    /// Codes the `live` samples, which the network has been told of. Gives their estimates, their decoded values, and the
    /// estimates less the predicted means.
    #[inline(always)]
    fn code_samples<S: Simd>(
        &self,
        channel: &mut Channel,
        forecaster: &mut Forecaster,
        samples: Floats<S>,
        plain: Floats<S>,
        [scale, per_scale]: [Floats<S>; 2],
        live: u16,
    ) -> (Floats<S>, Floats<S>, Floats<S>) {
        let (simd, Setting { peak, bin, per_bin, .. }) = (plain.token(), self.setting);
        let outputs = forecaster.outputs(simd);
        let mixture = Mixture::new(&outputs);
        let unlimited_mean = plain + mixture.mean * scale;
        let mean = unlimited_mean.max(0.0).min(peak);
        let centre = nearest(mean);
        let in_bins = mixture.rescaled((unlimited_mean - centre) * per_bin, per_scale * bin);
        let range = [centre * -per_bin, (peak - centre) * per_bin];
        // A bin is an odd number of samples, so no quotient lies halfway between two.
        let bins = in_bins.code(channel, nearest((samples - centre) / bin), range, live);
        let middle = centre + bins * bin;
        let decoded = middle.max(0.0).min(peak);
        let mut estimate = decoded;
        if bin > 1.0 {
            // In the predicted bin the mean is likeliest. In any other, the more so towards it the steeper the tail is.
            let pull = bin * (0.5 - 1.0 / (in_bins.broad + 2.0));
            estimate = bins.simd_eq(0.0).select(mean, (middle - sign(bins) * pull).max(0.0).min(peak));
        }
        if forecaster.is_curious() {
            let from =
                (bins - 0.5).simd_le(range[0]).select(splat(simd, -ENDLESS), (middle - bin / 2.0 - plain) * per_scale);
            let to =
                (bins + 0.5).simd_ge(range[1]).select(splat(simd, ENDLESS), (middle + bin / 2.0 - plain) * per_scale);
            forecaster.learn(&outputs, [from, to, (samples - plain) * per_scale], live);
        }
        (estimate, decoded, estimate - mean)
    }
}
