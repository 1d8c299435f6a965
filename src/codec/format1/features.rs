//! The network's 48 inputs: the masked convolution's taps, for eight samples of a wavefront at once.
//!
//! Differences are divided by a local scale, so one network serves every depth, noise level and bound.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::network::{Inputs, pair};
use super::plane::{CurrentFrame, LEVEL_BIAS, LEVEL_SHIFT, Plane};
use super::skew::{LANES, Neighbourhood};

type Offset = (isize, isize);

pub const HERE: Offset = (0, 0);
/// Neighbours that are already decoded, nearest first.
const DECODED: [Offset; 12] =
    [(-1, 0), (0, -1), (-1, -1), (1, -1), (-2, 0), (0, -2), (-2, -1), (2, -2), (-1, -2), (1, -2), (-2, -2), (-3, 0)];
/// Neighbours in earlier frames: the cross, the corners, then the wider cross.
const AROUND: [Offset; 12] =
    [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1), (-2, 0), (0, -2), (2, 0), (0, 2)];

/// What the outputs are measured from, in Q4.
#[derive(Clone, Copy)]
pub struct Baseline<S: Simd> {
    pub previous: i32x8<S>,
    /// The last frame, moved as the west and north neighbours have moved.
    pub guess: i32x8<S>,
    /// The expected size of a residual, and 2²³ over it.
    pub scale: i32x8<S>,
    pub inverse_scale: i32x8<S>,
    /// The base-2 logarithm of the scale in bins, in Q8.
    pub log_scale: i32x8<S>,
}

/// Eight samples of a wavefront, from row `y` down.
pub struct WavefrontSamples<'a, S> {
    pub simd: S,
    pub around: &'a Neighbourhood,
    pub y: usize,
}

impl<S: Simd> WavefrontSamples<'_, S> {
    #[inline(always)]
    pub fn load<T: Copy + Into<i32>>(&self, plane: &[T], offset: Offset) -> i32x8<S> {
        let mut lanes = [0; LANES];
        for (lane, &value) in lanes.iter_mut().zip(&plane[self.around.cell(self.y, offset)..][..LANES]) {
            *lane = value.into();
        }
        i32x8::load_array(self.simd, lanes)
    }

    /// Fills `inputs`, for bins `bin` samples wide in a frame `age` frames after its key frame.
    #[inline(always)]
    pub fn describe(
        &self,
        past: &Plane,
        now: &CurrentFrame,
        bin: i32,
        age: u32,
        inputs: &mut Inputs<S>,
    ) -> Baseline<S> {
        let splat = i32x8::splat(self.simd, 0);
        let (mut nearby, mut earlier) = (splat, self.load(&past.residual, HERE).abs());
        for &offset in &DECODED[..6] {
            nearby += self.load(&now.residual, offset).abs();
        }
        for &offset in &AROUND[..8] {
            earlier += self.load(&past.residual, offset).abs();
        }
        // A sixth and a ninth.
        let (nearby, earlier) = ((nearby * 683) >> 12, (earlier * 455) >> 12);
        let scale = if age == 0 { nearby } else { (nearby * 5 + earlier * 3 + 4) >> 3 } + (4 * bin + 4);
        let inverse_scale = divide(splat + (1 << 23), scale);
        let unit = ScaleConverter { limit: scale << 3, inverse_scale };

        let previous = self.load(&now.previous, HERE);
        let drift = (self.load(&now.change, DECODED[0]) + self.load(&now.change, DECODED[1])) >> 1;
        for index in 0..6 {
            let (a, b) = (self.load(&now.change, DECODED[2 * index]), self.load(&now.change, DECODED[2 * index + 1]));
            inputs[index] = unit.pair(a - drift, b - drift);
            let (a, b) = (self.load(&now.previous, AROUND[2 * index]), self.load(&now.previous, AROUND[2 * index + 1]));
            inputs[6 + index] = unit.pair((a - previous) >> 2, (b - previous) >> 2);
        }
        inputs[12] = unit.pair(self.load(&past.background, HERE), self.load(&past.older, HERE));
        for index in 0..4 {
            inputs[13 + index] = self.two(unit, &past.background, AROUND[2 * index], AROUND[2 * index + 1]);
        }
        inputs[17] = self.two(unit, &past.older, AROUND[0], AROUND[1]);
        inputs[18] = self.two(unit, &past.older, AROUND[2], AROUND[3]);
        inputs[19] = self.two(unit, &now.residual, DECODED[0], DECODED[1]);
        inputs[20] = unit.pair(self.load(&past.residual, HERE), drift);

        let level: f32x8<S> = ((self.load(&past.level, HERE) << LEVEL_SHIFT) + LEVEL_BIAS).bitcast();
        let level = (level.to_int::<i32x8<S>>() - 16) >> 4;
        let log_scale = log2(scale) - log2(splat + 16 * bin);
        inputs[21] = pair(unit.half_log(nearby), unit.half_log(earlier));
        inputs[22] = pair(unit.half_log(level), log_scale >> 1);
        inputs[23] = pair(splat + 256 / bin, splat + (512 / (age + 1)) as i32);
        Baseline { previous, guess: previous + drift, scale, inverse_scale, log_scale }
    }

    #[inline(always)]
    fn two<T: Copy + Into<i32>>(&self, unit: ScaleConverter<S>, plane: &[T], a: Offset, b: Offset) -> i32x8<S> {
        unit.pair(self.load(plane, a), self.load(plane, b))
    }
}

/// Turns Q4 samples into Q8 scales, up to eight of them.
#[derive(Clone, Copy)]
struct ScaleConverter<S: Simd> {
    limit: i32x8<S>,
    inverse_scale: i32x8<S>,
}

impl<S: Simd> ScaleConverter<S> {
    #[inline(always)]
    fn measure(self, value: i32x8<S>) -> i32x8<S> {
        (value.max(-self.limit).min(self.limit) * self.inverse_scale + (1 << 14)) >> 15
    }

    #[inline(always)]
    fn pair(self, low: i32x8<S>, high: i32x8<S>) -> i32x8<S> {
        pair(self.measure(low), self.measure(high))
    }

    /// `log2(size / scale + 1/16) / 2`
    #[inline(always)]
    fn half_log(self, size: i32x8<S>) -> i32x8<S> {
        (log2(self.measure(size) + 16) >> 1) - 4 * 256
    }
}

/// The integer quotient. SIMD has no integer division, but while `a + b ≤ 2²⁴` an `f32` quotient never rounds up to
/// the next whole number, so this is exact.
#[inline(always)]
pub fn divide<S: Simd>(a: i32x8<S>, b: i32x8<S>) -> i32x8<S> {
    (a.to_float::<f32x8<S>>() / b.to_float::<f32x8<S>>()).to_int()
}

/// The base-2 logarithm in Q8, linear between powers of two: the place of the leading bit and the 8 bits after it.
/// Below 2²⁴ the conversion to `f32` is exact.
#[inline(always)]
fn log2<S: Simd>(value: i32x8<S>) -> i32x8<S> {
    (value.to_float::<f32x8<S>>().bitcast::<i32x8<S>>() >> 15) - (127 << 8)
}
