//! Ten channels for each tag, which show a large fault at once and a small one after some rows.
//!
//! Each of the three residuals counts as it is, as its average of span 4, and as its average of span 16. The tenth
//! channel, *unrest*, is the root mean square of the surprise. A slow average may run only a little ahead of its quick
//! twin, so that an alarm ends soon after its cause.

use fearless_simd::{Level, f32x8, prelude::*};

use super::views::{LEVEL, RELATION, SURPRISE, VIEWS};
use crate::anomaly::monitor::algebra::{LANES, PerTag};
use crate::base::dispatch;

/// A view's channels are at its own number plus one of these.
pub const INSTANT: usize = 0;
pub const QUICK: usize = VIEWS;
pub const SLOW: usize = 2 * VIEWS;
pub const UNREST: usize = 3 * VIEWS;
pub const CHANNELS: usize = UNREST + 1;

pub const QUICK_SPAN: f32 = 4.0;
const SLOW_SPAN: f32 = 16.0;
/// A residual counts in an average as at most this, so that one spike is not a lasting shift.
const CLIP: f32 = 6.0;
/// How far a slow average may exceed its quick twin, and how far the slow mean square may.
const SLOW_LEAD: f32 = 0.5;
const SLOW_SQUARE_LEAD: f32 = 2.0;
/// Unrest is measured from this, so that it stands about as far below its usual top as the other channels do.
const CALM: f32 = 0.5;
/// Added to what is averaged, so that no average decays into subnormal numbers, which are slow.
const TINY: f32 = 1e-9;

/// The averages of a tag: quick and slow for each view, quick for each unclipped view, and the two mean squares.
pub const AVERAGES: usize = 3 * VIEWS + 2;
const QUICK_AVERAGE: usize = 0;
const SLOW_AVERAGE: usize = VIEWS;
pub const UNCLIPPED_AVERAGE: usize = 2 * VIEWS;
const QUICK_SQUARE: usize = 3 * VIEWS;
const SLOW_SQUARE: usize = QUICK_SQUARE + 1;

/// The least that a channel's usual top can be: what independent normal residuals would exceed in 0.5 % of the rows.
pub fn least_top(channel: usize) -> f32 {
    let of_span = |span: f32| 2.8 / (2.0 * span - 1.0).sqrt();
    [of_span(1.0), of_span(QUICK_SPAN), of_span(SLOW_SPAN), 0.85][channel / VIEWS]
}

/// What brings every tag to one scale.
#[derive(Debug)]
pub struct Scales {
    /// 1 over each residual's root mean square on unseen rows.
    pub residuals: PerTag<VIEWS>,
    /// 1 over each channel's usual top.
    pub channels: PerTag<CHANNELS>,
}

/// The channels of a row, summed up.
#[derive(Clone, Copy, Debug)]
pub struct Peaks {
    /// The largest channel of a level or a relation, over its usual top.
    pub steady: f32,
    /// The largest of a surprise or of unrest.
    pub sudden: f32,
    /// The sum of the squares of all clipped relations and surprises.
    pub squares: f32,
}

/// Moves the averages on by a row, and writes its channels, each over its usual top.
#[inline]
pub fn advance(
    residuals: &PerTag<VIEWS>,
    scales: &Scales,
    averages: &mut PerTag<AVERAGES>,
    channels: &mut PerTag<CHANNELS>,
) -> Peaks {
    dispatch!(Level::new(), simd => kernel(simd, residuals, scales, averages, channels))
}

#[inline(always)]
fn kernel<S: Simd>(
    simd: S,
    residuals: &PerTag<VIEWS>,
    scales: &Scales,
    averages: &mut PerTag<AVERAGES>,
    channels: &mut PerTag<CHANNELS>,
) -> Peaks {
    let zero = f32x8::splat(simd, 0.0);
    let (mut peaks, mut squares) = ([zero; VIEWS], zero);
    let inputs = residuals.groups.iter().zip(&scales.residuals.groups).zip(&scales.channels.groups);
    for (((residuals, sizes), tops), (averages, channels)) in
        inputs.zip(averages.groups.iter_mut().zip(&mut channels.groups))
    {
        for view in [LEVEL, RELATION, SURPRISE] {
            let unscaled = load(simd, &residuals[view]) + TINY;
            let residual = unscaled * load(simd, &sizes[view]) + TINY;
            let clipped = residual.min(CLIP).max(-CLIP);
            let quick = moved(&averages[QUICK_AVERAGE + view], clipped, QUICK_SPAN);
            let reach = quick.abs() + SLOW_LEAD;
            let slow = moved(&averages[SLOW_AVERAGE + view], clipped, SLOW_SPAN).min(reach).max(-reach);
            quick.store_array(&mut averages[QUICK_AVERAGE + view]);
            slow.store_array(&mut averages[SLOW_AVERAGE + view]);
            let unclipped = &mut averages[UNCLIPPED_AVERAGE + view];
            moved(unclipped, unscaled, QUICK_SPAN).store_array(unclipped);
            for (channel, value) in [(INSTANT + view, residual), (QUICK + view, quick), (SLOW + view, slow)] {
                let share = value.abs() * load(simd, &tops[channel]);
                share.store_array(&mut channels[channel]);
                peaks[view] = peaks[view].max(share);
            }
            let square = clipped * clipped;
            if view != LEVEL {
                squares += square;
            }
            if view == SURPRISE {
                let quick = moved(&averages[QUICK_SQUARE], square, QUICK_SPAN);
                let slow = moved(&averages[SLOW_SQUARE], square, SLOW_SPAN).min(quick + SLOW_SQUARE_LEAD);
                quick.store_array(&mut averages[QUICK_SQUARE]);
                slow.store_array(&mut averages[SLOW_SQUARE]);
                let share = (slow.abs().sqrt().max(CALM) - CALM) * load(simd, &tops[UNREST]);
                share.store_array(&mut channels[UNREST]);
                peaks[view] = peaks[view].max(share);
            }
        }
    }
    Peaks {
        steady: peaks[LEVEL].max(peaks[RELATION]).reduce_max(),
        sudden: peaks[SURPRISE].reduce_max(),
        squares: squares.to_array().iter().sum(),
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &[f32; LANES]) -> f32x8<S> {
    f32x8::load_array_ref(simd, lanes)
}

/// An average after one more value.
#[inline(always)]
fn moved<S: Simd>(average: &[f32; LANES], value: f32x8<S>, span: f32) -> f32x8<S> {
    let average = load(value.simd, average);
    average + (value - average) * (1.0 / span)
}
