//! What the pixel layer's network is told: the taps of a masked convolution, for the 16 samples of a wavefront.

use fearless_simd::prelude::*;

use super::band::{HERE, Tap, Window};
use super::forecaster::Forecaster;
use super::lanes::*;
use super::network::Inputs;
use super::preset::Layer;

pub const WEST: Tap = (-1, 0);
const NORTH: Tap = (0, -1);
const EAST: Tap = (1, 0);
const SOUTH: Tap = (0, 1);
const NORTH_WEST: Tap = (-1, -1);
const NORTH_EAST: Tap = (1, -1);
const SOUTH_WEST: Tap = (-1, 1);
const SOUTH_EAST: Tap = (1, 1);
const FAR_WEST: Tap = (-2, 0);
const FAR_NORTH: Tap = (0, -2);
const FAR_EAST: Tap = (2, 0);
const FAR_SOUTH: Tap = (0, 2);

/// What is the same for every sample of a channel.
#[derive(Clone, Copy)]
pub struct Setting {
    pub layer: Layer,
    pub peak: f32,
    /// The samples in a bin, and one over that.
    pub bin: f32,
    pub per_bin: f32,
    /// The frames since the key frame.
    pub age: u32,
    /// Whether the last frame left residuals.
    pub has_history: bool,
}

impl Setting {
    pub fn new(layer: Layer, peak: u16, bound: u16, age: u32, has_history: bool) -> Self {
        let bin = 2.0 * f32::from(bound) + 1.0;
        Self { layer, peak: peak.into(), bin, per_bin: 1.0 / bin, age, has_history }
    }
}

/// The planes around a wavefront. Of `change` and `residual`, only earlier wavefronts are known.
#[derive(Clone, Copy)]
pub struct Neighbours<'a, S: Simd> {
    pub change: Window<'a, S>,
    pub residual: Window<'a, S>,
    pub guess: Window<'a, S>,
    pub second: Window<'a, S>,
    pub third: Window<'a, S>,
    pub last_residual: Window<'a, S>,
    pub activity: Window<'a, S>,
    /// For red and blue, the residuals of green and of the channel just before.
    pub guides: Option<[Floats<S>; 2]>,
    /// Each lane's column.
    pub columns: Floats<S>,
}

/// The sum of the sizes of a window's cells at some taps.
macro_rules! sizes {
    ($window:expr, $first:expr $(, $tap:expr)*) => { $window.at($first).abs() $(+ $window.at($tap).abs())* };
}

impl<S: Simd> Neighbours<'_, S> {
    /// The guess's slope towards a tap. Edges are far larger than noise, so it is scaled down.
    #[inline(always)]
    fn slope(&self, tap: Tap) -> Floats<S> {
        (self.guess.at(tap) - self.guess.at(HERE)) * 0.25
    }

    #[inline(always)]
    fn by_second(&self, tap: Tap) -> Floats<S> {
        self.second.at(tap) - self.guess.at(tap)
    }

    #[inline(always)]
    fn by_third(&self, tap: Tap) -> Floats<S> {
        self.third.at(tap) - self.guess.at(tap)
    }

    /// Writes the network's inputs. Gives the plain guess that it corrects, the local scale, and one over that.
    #[inline(always)]
    pub fn describe(&self, setting: &Setting, forecaster: &mut Forecaster) -> (Floats<S>, Floats<S>, Floats<S>) {
        let (simd, Self { change, residual, last_residual, activity, .. }) = (self.columns.token(), *self);
        let nearest_two = sizes!(residual, WEST, NORTH);
        let recent =
            (sizes!(residual, NORTH_WEST, FAR_WEST, FAR_NORTH) + residual.fresh_north_east().abs() + nearest_two)
                * (1.0 / 6.0);
        let corners = sizes!(last_residual, NORTH_WEST, NORTH_EAST, SOUTH_WEST, SOUTH_EAST);
        let earlier = (sizes!(last_residual, HERE, WEST, NORTH, EAST, SOUTH) + corners) * (1.0 / 9.0);
        let (least_scale, recent_share) = (
            0.25 + setting.bin * if setting.layer == Layer::Pixels { 1.0 / 4.0 } else { 1.0 / 6.0 },
            if setting.has_history { 0.625 } else { 1.0 },
        );
        let scale = recent * recent_share + (earlier * (1.0 - recent_share) + least_scale);
        let (per_scale, drift) = (1.0 / scale, (change.at(WEST) + change.at(NORTH)) * 0.5);

        let mut inputs = forecaster.inputs(per_scale);
        inputs.signed([
            change.at(NORTH) - drift,
            change.at(NORTH_WEST) - drift,
            change.fresh_north_east() - drift,
            drift,
        ]);
        inputs.signed([change.at(FAR_WEST) - drift, change.at(FAR_NORTH) - drift]);
        inputs.signed([change.at((-2, -1)) - drift, change.at((1, -2)) - drift]);
        inputs.signed([residual.at(WEST), residual.at(NORTH), last_residual.at(HERE), scale]);
        inputs.signed([self.slope(WEST), self.slope(NORTH), self.slope(EAST), self.slope(SOUTH)]);
        inputs.signed([self.slope(NORTH_WEST), self.slope(NORTH_EAST), self.by_second(HERE), self.by_third(HERE)]);
        inputs.signed([self.by_third(WEST), self.by_third(NORTH), self.by_third(EAST), self.by_third(SOUTH)]);
        inputs.signed(match self.guides {
            Some(guides) => guides,
            None => [self.by_second(WEST), self.by_second(NORTH)],
        });
        inputs.sizes(1.5, [recent, earlier]);
        let youth = splat(simd, 2.0 / (1.0 + setting.age as f32));
        let activity_here = log2(activity.at(HERE) * per_scale + 0.0625) * 0.5;
        inputs.plain([activity_here, log2(scale * setting.per_bin) * 0.5, splat(simd, setting.per_bin), youth]);
        if !inputs.is_full() {
            self.describe_more(setting, &mut inputs, drift, nearest_two);
        }
        let plain = if setting.layer == Layer::Pixels { self.guess.at(HERE) + drift } else { self.guess.at(HERE) };
        (plain, scale, per_scale)
    }

    /// The inputs that only the larger network has.
    #[inline(always)]
    fn describe_more(&self, setting: &Setting, inputs: &mut Inputs<S>, drift: Floats<S>, nearest_two: Floats<S>) {
        let (simd, Self { change, residual, last_residual, activity, .. }) = (self.columns.token(), *self);
        let (mut texture, mut unrest) = (splat(simd, 0.0), splat(simd, 0.0));
        for &tap in &[WEST, NORTH, EAST, SOUTH, NORTH_WEST, NORTH_EAST, SOUTH_WEST, SOUTH_EAST] {
            texture += self.slope(tap).abs();
            unrest += self.by_second(tap).abs();
        }
        let along = activity.at(WEST) + activity.at(EAST) + activity.at(FAR_WEST) + activity.at(FAR_EAST);
        inputs.sizes(1.5, [nearest_two * 0.5, texture * 0.5, unrest * 0.125, along * 0.25]);
        // Many cameras' frames were 8×8 blocks once, so the place in such a block matters.
        let column = self.columns.to_int::<Ints<S>>() & 7;
        let row = Floats::load_array(simd, LANE_NUMBERS).to_int::<Ints<S>>() & 7;
        inputs.plain([
            one_if(column.simd_eq(0)),
            one_if(row.simd_eq(0)),
            one_if(column.simd_eq(7)),
            one_if(row.simd_eq(7)),
        ]);
        inputs.signed([
            self.slope(SOUTH_WEST),
            self.slope(SOUTH_EAST),
            self.by_third(NORTH_WEST),
            self.by_third(NORTH_EAST),
        ]);
        inputs.signed([
            self.by_second(EAST),
            self.by_second(SOUTH),
            change.at((-1, -2)) - drift,
            change.at((2, -2)) - drift,
        ]);
        inputs.signed([change.at((-2, -2)) - drift, change.at((-3, 0)) - drift]);
        inputs.signed([change.at((3, -2)) - drift, change.at((-3, -1)) - drift]);
        inputs.signed([self.slope(FAR_WEST), self.slope(FAR_NORTH), self.slope(FAR_EAST), self.slope(FAR_SOUTH)]);
        inputs.signed([
            self.by_third(SOUTH_WEST),
            self.by_third(SOUTH_EAST),
            self.by_third(FAR_WEST),
            self.by_third(FAR_NORTH),
        ]);
        inputs.signed(match self.guides {
            Some(_) => [self.by_second(WEST), self.by_second(NORTH)],
            None => [self.by_second(SOUTH_WEST), self.by_second(SOUTH_EAST)],
        });
        inputs.signed([self.by_second(NORTH_WEST), self.by_second(NORTH_EAST)]);
        inputs.signed([
            residual.at(NORTH_WEST),
            residual.fresh_north_east(),
            residual.at(FAR_WEST),
            residual.at(FAR_NORTH),
        ]);
        inputs.signed([
            last_residual.at(WEST),
            last_residual.at(NORTH),
            last_residual.at(EAST),
            last_residual.at(SOUTH),
        ]);
        for &place in &[column, row] {
            inputs.plain([one_if(place.simd_eq(1)), one_if((place & 3).simd_eq(0))]);
        }
        let brightness =
            if setting.peak < 256.0 { self.guess.at(HERE) * (1.0 / 128.0) - 1.0 } else { splat(simd, 0.0) };
        let surprise = log2(last_residual.at(HERE).abs() * setting.per_bin + 0.25) * 0.5;
        inputs.plain([one_if((column & 1).simd_eq(0)), one_if((row & 1).simd_eq(0)), brightness, surprise]);
    }
}
