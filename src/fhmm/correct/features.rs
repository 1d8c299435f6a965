//! The networks' features for one sample: mains and its steps, how far mains is above its lowest values before and
//! after, the time of day, the inputs, and the edge model's estimates.

use super::scales::Scales;
use crate::base::time::DAY_MS;
use crate::fhmm::edge::{BLOCK, Block, EdgeModel, LOOKAHEAD, Readings};
use crate::fhmm::inputs::Known;

/// The lowest values are taken over so many samples. A load that runs for about as long stands out above them.
const WIDTHS: [usize; 4] = [4, 16, 64, LOOKAHEAD];
/// Where the two features of the time of day are. Both are 0 when it is not known.
pub const CLOCK: std::ops::Range<usize> = 7..9;
const MAINS_FEATURES: usize = CLOCK.end + 2 * WIDTHS.len();
/// An input's features are its value, its step, and whether it is missing.
pub const MISSING_INPUT: [f32; 3] = [0.0, 0.0, 1.0];
const INPUT_FEATURES: usize = MISSING_INPUT.len();
/// A block with its neighbours on both sides.
const SPAN: usize = BLOCK + 2 * LOOKAHEAD;
/// Levels and steps are compressed from these shares of the spread of mains, so that a fridge shows beside a shower.
const LEVEL_KNEE: f32 = 0.05;
const STEP_KNEE: f32 = 0.015;
/// No feature is larger, however far mains leaves what training saw.
const LARGEST: f32 = 30.0;

/// The number of features of a sample.
pub fn width(scales: &Scales) -> usize {
    first_input(scales.inputs.len()) + 2 * scales.loads.len()
}

/// Where an input's features start.
pub fn first_input(index: usize) -> usize {
    MAINS_FEATURES + INPUT_FEATURES * index
}

/// Adds the features of each row of a block to `out`.
pub fn extend(
    scales: &Scales,
    model: &EdgeModel,
    block: &Block,
    readings: &Readings,
    known: &dyn Known,
    out: &mut Vec<f32>,
) {
    let (scale, period_ms, width) = (model.parameters.scale, model.tables.period_ms, width(scales));
    let (unit, middle) = ((1.0 / (scales.mains.deviation * scale)) as f32, (scales.mains.mean * scale) as f32);
    let (mut mains, first) = ([f32::NAN; SPAN], out.len());
    let places = mains[LOOKAHEAD - block.rows.start..].iter_mut();
    places.zip(block.window).for_each(|(mains, seen)| *mains = (seen.mains - middle) * unit);
    out.resize(first + block.rows.len() * width, 0.0);
    let out = &mut out[first..];

    for (row, features) in out.chunks_exact_mut(width).enumerate() {
        let (cell, at) = (block.first + row as u64, LOOKAHEAD + row);
        let (step_in, step_out) = (mains[at] - mains[at - 1], mains[at + 1] - mains[at]);
        features[..CLOCK.start].copy_from_slice(&[
            f32::from(mains[at].is_nan()),
            0.5 * mains[at],
            compressed(block.window[block.rows.start + row].level * unit, LEVEL_KNEE),
            0.5 * step_in,
            0.5 * step_out,
            compressed(step_in, STEP_KNEE),
            compressed(step_out, STEP_KNEE),
        ]);
        if let Some(time_ms) = known.time_ms(cell, period_ms).filter(|_| scales.uses_clock) {
            features[CLOCK].copy_from_slice(&[triangle(time_ms), triangle(time_ms + DAY_MS / 4)]);
        }
        for (index, spread) in scales.inputs.iter().enumerate() {
            let [now, before] = [cell, cell.wrapping_sub(1)].map(|cell| spread.standardised(known.input(cell, index)));
            let own = [now, compressed(now - before, LEVEL_KNEE), f32::from(now.is_nan())];
            features[first_input(index)..][..INPUT_FEATURES].copy_from_slice(&own);
        }
        let opinions = readings.row(row).zip(&scales.loads);
        let pairs = features[first_input(scales.inputs.len())..].as_chunks_mut().0.iter_mut();
        for (pair, ((mean, median), load)) in pairs.zip(opinions).filter(|_| !mains[at].is_nan()) {
            *pair = [(mean / (load.typical_watts * scale) as f32).sqrt(), (median.watts / load.typical_watts) as f32];
        }
    }

    // Each window's lowest value comes from those of its two halves.
    let (mut lowest, mut covered) = (mains.map(|mains| if mains.is_nan() { f32::INFINITY } else { mains }), 1);
    for (index, wanted) in WIDTHS.into_iter().enumerate() {
        while covered < wanted {
            let later = lowest;
            lowest
                .iter_mut()
                .zip(&later[covered..])
                .for_each(|(low, &later)| *low = if later < *low { later } else { *low });
            covered *= 2;
        }
        for (at, features) in (LOOKAHEAD..).zip(out.chunks_exact_mut(width)) {
            let heights = [lowest[at + 1 - wanted], lowest[at]].map(|low| compressed(mains[at] - low, LEVEL_KNEE));
            features[CLOCK.end + 2 * index..][..2].copy_from_slice(&heights);
        }
    }
    out.iter_mut().for_each(|feature| *feature = if feature.is_nan() { 0.0 } else { feature.clamp(-LARGEST, LARGEST) });
}

/// About ln(1 + |value| / knee) / 2, with the value's sign. The logarithm is read off the bits of the float, which joins
/// its values at powers of two with straight lines.
fn compressed(value: f32, knee: f32) -> f32 {
    const PER_BIT: f32 = 0.35 / (1 << 23) as f32;
    let bits = (1.0 + value.abs() * (1.0 / knee)).to_bits().wrapping_sub(1f32.to_bits());
    if value.is_nan() { value } else { (bits as i32 as f32 * PER_BIT).copysign(value) }
}

/// 1 at midnight and -1 at noon, in straight lines.
fn triangle(time_ms: i64) -> f32 {
    (time_ms.rem_euclid(DAY_MS) as f32 * (4.0 / DAY_MS as f32) - 2.0).abs() - 1.0
}
