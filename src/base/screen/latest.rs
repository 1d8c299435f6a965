//! Screens the latest readings of a channel by a window that ends with them, as when each day is judged by its past.
//!
//! Finding the span of every window would sort each reading dozens of times. But the span matters only if one of the
//! latest readings is a code or may be far, and a few of the readings before them nearly always prove that none is.

use super::code::is_code;
use super::rule::Screen;
use super::span::{DISTINCT_PER_DOUBTED, EXPORT_SHARE, Extremes, FEWEST_DISTINCT, REAL_STEP, hash};

/// The days whose span a day is judged by: enough to have seen every kind of day several times.
pub const SPAN_DAYS: i32 = 63;
/// Room to tell apart the thousand values that a window of minutes may need.
const WITNESS_BITS: usize = 4096;

impl Screen {
    /// A screen of power that judges the last `latest` readings of `window` as that of the whole window does.
    /// `scratch` is overwritten.
    pub fn for_latest(window: &[f32], latest: usize, rating: Option<f64>, scratch: &mut Extremes) -> Self {
        let (mut low, mut high, mut has_code) = (0.0_f32, 0.0_f32, false);
        for &value in &window[window.len() - latest..] {
            (low, high) = (if value < low { value } else { low }, if value > high { value } else { high });
            has_code |= is_code(value.into());
        }
        let (low, high) = (f64::from(low), f64::from(high));
        let reaches = |span: f64| span <= rating.unwrap_or(0.0) || surely_spans(window, span);
        let is_low_near = || reaches(-low / (REAL_STEP * EXPORT_SHARE)) || surely_spans(window, low / REAL_STEP);
        if !has_code && reaches(high / REAL_STEP) && is_low_near() {
            return Self::NONE;
        }
        scratch.clear();
        window.iter().for_each(|&value| scratch.add(value.into()));
        Self::for_power(scratch.power_span(), rating)
    }
}

/// Whether so many distinct values lie at `power` or beyond it that they cannot all be doubted.
fn surely_spans(window: &[f32], power: f64) -> bool {
    // The tenth more covers the error with which many distinct values are counted.
    let mut needed = FEWEST_DISTINCT.max(2 + (window.len() + window.len() / 10) / DISTINCT_PER_DOUBTED);
    let (mut seen, sign) = ([0_u64; WITNESS_BITS / 64], power.signum());
    window.iter().rev().map(|&value| f64::from(value)).filter(|value| sign * value >= sign * power).any(|value| {
        let (word, bit) = (&mut seen[hash(value) % WITNESS_BITS / 64], 1 << (hash(value) % 64));
        needed -= usize::from(*word & bit == 0 && !is_code(value));
        *word |= bit;
        needed == 0
    })
}
