//! Vectors of 16 lanes, and the only arithmetic beyond add, multiply, divide and square root that a decoder uses.
//!
//! IEEE 754 defines those four exactly, so every CPU gives the same bits as long as their order is fixed. Two things
//! differ between CPUs and are therefore kept out of all that is used: a NaN, and a conversion to an integer that does
//! not fit. The sign of a zero differs too, and nothing looks at it.

use fearless_simd::{f32x4, f32x16, i32x16, mask32x16, prelude::*, u16x16, u32x8, u32x16};

pub const LANES: usize = 16;

pub type Floats<S> = f32x16<S>;
pub type Ints<S> = i32x16<S>;
pub type Mask<S> = mask32x16<S>;

/// Each lane's own number.
pub const LANE_NUMBERS: [f32; LANES] =
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0];

const MANTISSA_BITS: u32 = 23;
/// One octave, in the units of [`three_times_exp2`].
pub const OCTAVE: f32 = (1 << MANTISSA_BITS) as f32;
/// A logistic is flat in `f32` this many octaves out.
pub const FURTHEST_OCTAVES: f32 = 40.0;
/// Added to a number under 2²², it leaves the nearest whole number in the low bits of the sum.
pub const ROUNDER: f32 = 1.5 * OCTAVE;

/// Added to what a running mean follows, so that it never decays into the subnormal numbers, which are slow.
pub const TINY: f32 = 1e-6;

/// A vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Line<T>(pub [T; LANES]);

/// Runs `$body` as a function of its own that has the instructions of `$simd`, so that it is compiled only once for each
/// instruction set however many callers it has.
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            move || $body,
        )
    };
}
pub(super) use kernel;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    f32x16::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> Floats<S> {
    f32x16::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub fn store<S: Simd>(vector: Floats<S>, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

/// `vector` where `mask` is set, and zero elsewhere.
#[inline(always)]
pub fn only<S: Simd>(mask: Mask<S>, vector: Floats<S>) -> Floats<S> {
    (mask.to_vector() & vector.bitcast::<Ints<S>>()).bitcast()
}

#[inline(always)]
pub fn one_if<S: Simd>(mask: Mask<S>) -> Floats<S> {
    only(mask, splat(mask.token(), 1.0))
}

/// −1, 0 or 1.
#[inline(always)]
pub fn sign<S: Simd>(vector: Floats<S>) -> Floats<S> {
    one_if(vector.simd_gt(0.0)) - one_if(vector.simd_lt(0.0))
}

/// Limits each lane to the range from `−most` to `most`.
#[inline(always)]
pub fn within<S: Simd>(vector: Floats<S>, most: f32) -> Floats<S> {
    vector.max(-most).min(most)
}

/// The nearest whole number, for lanes under 2²².
#[inline(always)]
pub fn nearest<S: Simd>(vector: Floats<S>) -> Floats<S> {
    (vector + ROUNDER) - ROUNDER
}

/// The base-2 logarithm of a positive number, with straight lines between the powers of two.
#[inline(always)]
pub fn log2<S: Simd>(vector: Floats<S>) -> Floats<S> {
    (vector.bitcast::<Ints<S>>() - 1f32.to_bits() as i32).to_float::<Floats<S>>() * (1.0 / OCTAVE)
}

/// `3 × 2^(exponent / OCTAVE)`, to 0.4 %. Between two powers of two it is a parabola, which joins the next without a
/// kink. It never falls as the exponent rises, whatever the rounding.
#[inline(always)]
pub fn three_times_exp2<S: Simd>(exponent: Floats<S>) -> Floats<S> {
    bare_three_times_exp2(within(exponent, FURTHEST_OCTAVES * OCTAVE))
}

/// The same for an exponent that is known to be within [`FURTHEST_OCTAVES`].
#[inline(always)]
pub fn bare_three_times_exp2<S: Simd>(exponent: Floats<S>) -> Floats<S> {
    const ONE: i32 = 1f32.to_bits() as i32;
    const MANTISSA: i32 = (1 << MANTISSA_BITS) - 1;
    let bits = exponent.to_int::<Ints<S>>() + ONE;
    let mantissa: Floats<S> = (bits & MANTISSA | ONE).bitcast();
    (bits & !MANTISSA).bitcast::<Floats<S>>() * (mantissa * mantissa + 2.0)
}

/// `1 / (1 + 2^−x)`
#[inline(always)]
pub fn logistic<S: Simd>(x: Floats<S>) -> Floats<S> {
    3.0 / (three_times_exp2(x * -OCTAVE) + 3.0)
}

/// The upper half of each lane's bits, rounded. That keeps 8 significant bits, which is enough for a context.
#[inline(always)]
pub fn store_half<S: Simd>(vector: Floats<S>, halves: &mut [u16], at: usize) {
    let (low, high) = ((vector.bitcast::<u32x16<S>>() + 0x8000) >> 16).split();
    low.relaxed_narrow(high).store_slice(&mut halves[at..at + LANES]);
}

#[inline(always)]
pub fn load_half<S: Simd>(simd: S, halves: &[u16], at: usize) -> Floats<S> {
    let (low, high): (u32x8<S>, u32x8<S>) = u16x16::from_slice(simd, &halves[at..at + LANES]).widen();
    (low.combine(high) << 16).bitcast()
}

/// The columns of four rows, one after another. Vectors of four lanes so exchange rows and columns.
#[inline(always)]
pub fn transpose<S: Simd, V: SimdBase<S>>([a, b, c, d]: [V; 4]) -> [V; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}

#[inline(always)]
pub fn load_four<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x4<S> {
    f32x4::from_slice(simd, &values[at..at + 4])
}

/// Visits the lanes whose bits are set, from the lowest.
#[inline(always)]
pub fn each_lane(mut lanes: u16, mut visit: impl FnMut(usize)) {
    while lanes != 0 {
        visit(lanes.trailing_zeros() as usize % LANES);
        lanes &= lanes - 1;
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;

    #[test]
    fn the_power_is_close_to_the_true_one_and_never_falls() {
        let mut before = 0.0;
        for exponent in (-41_000..41_000).map(|thousandths| thousandths as f32 / 1000.0) {
            let power = three_times_exp2(splat(Fallback::new(), exponent * OCTAVE))[0] / 3.0;
            let truth = libm::exp2f(exponent.clamp(-40.0, 40.0));
            assert!(power >= before && (power / truth - 1.0).abs() < 0.004, "{power} at {exponent}");
            before = power;
        }
    }
}
