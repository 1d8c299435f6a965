//! `exp` and `ln` for eight single-precision numbers at once.
//!
//! Boosting takes one of each for every row in every round, which in `libm` would cost as much as
//! growing the tree. These use only additions, multiplications and divisions, each rounded as IEEE
//! 754 says, so every CPU gets the same bits. Both are good to about 3 parts in 10 million.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f32x8, prelude::*, u32x8};

/// Exponents are cut here, so that the square of a result is still a normal number.
const LARGEST_EXPONENT: f32 = 40.0;

const MANTISSA_BITS: u32 = 23;

/// Adding this rounds to a whole number, and leaves that in the low bits.
pub const ROUNDER: f32 = 1.5 * (1 << MANTISSA_BITS) as f32;

/// The larger of each pair. The CPU's own instruction treats signed zeros as it likes.
#[inline(always)]
pub fn larger<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> f32x8<S> {
    a.simd_gt(b).select(a, b)
}

/// eˣ, for x cut to ±[`LARGEST_EXPONENT`].
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    exps(simd, [x])[0]
}

/// As [`exp`], for several vectors in step.
#[inline(always)]
pub fn exps<S: Simd, const N: usize>(simd: S, xs: [f32x8<S>; N]) -> [f32x8<S>; N] {
    /// ln 2 in two parts, the first so short that its product with a whole number is exact.
    const LN_2_HEAD: f32 = 355.0 / 512.0;
    const LN_2_TAIL: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;

    let lowest = f32x8::splat(simd, -LARGEST_EXPONENT);
    let (mut shifted, mut rests, mut series) = (xs, xs, [f32x8::splat(simd, 1.0 / 720.0); N]);
    for at in 0..N {
        let x = -larger(-larger(xs[at], lowest), lowest);
        shifted[at] = x * LOG2_E + ROUNDER;
        let doublings = shifted[at] - ROUNDER;
        rests[at] = x - doublings * LN_2_HEAD - doublings * LN_2_TAIL;
    }
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        for at in 0..N {
            series[at] = series[at] * rests[at] + coefficient;
        }
    }
    for at in 0..N {
        series[at] = f32x8::from_bits(series[at].to_bits() + (shifted[at].to_bits() << MANTISSA_BITS));
    }
    series
}

/// ln x, for a normal x above 0.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    // x = 2ᵏ · m with m between √½ and √2, and ln m = 2 atanh((m - 1) / (m + 1)).
    let above_root = x.to_bits() - u32x8::splat(simd, FRAC_1_SQRT_2.to_bits());
    let doublings = above_root.cast_signed() >> MANTISSA_BITS;
    let rest = f32x8::from_bits(x.to_bits() - (doublings.cast_unsigned() << MANTISSA_BITS));
    let ratio = (rest - 1.0) / (rest + 1.0);
    let mut series = f32x8::splat(simd, 2.0 / 7.0);
    for coefficient in [2.0 / 5.0, 2.0 / 3.0, 2.0] {
        series = series * (ratio * ratio) + coefficient;
    }
    doublings.to_float::<f32x8<S>>() * LN_2 + series * ratio
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::dispatch;

    #[test]
    fn exp_and_ln_agree_with_libm_on_every_level() {
        for level in [Level::new(), Level::fallback()] {
            for step in -4000..=4000 {
                let x = step as f32 / 100.0;
                let power = dispatch!(level, simd => exp(simd, f32x8::splat(simd, x))[0]);
                let log = dispatch!(level, simd => ln(simd, f32x8::splat(simd, power))[0]);
                assert!((f64::from(power) / libm::exp(f64::from(x)) - 1.0).abs() < 4e-7, "{x}");
                let exact = libm::log(f64::from(power));
                assert!((f64::from(log) - exact).abs() <= 3e-7 * exact.abs(), "{x}");
            }
        }
    }
}
