//! Turns an appliance's power into the times that it ran.

use std::ops::Range;

use ndarray::ArrayView1;

/// A dishwasher rests between its phases; stops no longer than this belong to one run.
const LONGEST_PAUSE_MS: i64 = 20 * 60_000;
const WATT_MS_PER_KWH: f64 = 3.6e9;

/// One use of an appliance.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The samples from the first in which it was on to the last.
    pub samples: Range<usize>,
    /// The energy that it took, if power is in watts. Missing samples add nothing.
    pub kwh: f64,
}

/// The runs in one appliance's power: stretches at or above `on_watts`, joined across pauses of up to 20 minutes.
///
/// ```
/// let watts = ndarray::array![0.0, 2000.0, 0.0, 1000.0, 0.0];
/// let runs: Vec<_> = gridlens::fhmm::runs(watts.view(), 50.0, 60_000).collect();
/// assert_eq!((runs[0].samples.clone(), runs[0].kwh), (1..4, 0.05));
/// ```
pub fn runs(watts: ArrayView1<'_, f64>, on_watts: f64, period_ms: i64) -> impl Iterator<Item = Run> {
    // Two samples that are on lie at most this far apart within a run.
    let reach = (LONGEST_PAUSE_MS / period_ms.max(1)).max(1) as usize;
    let mut on = (0..watts.len()).filter(move |&sample| watts[sample] >= on_watts).peekable();
    std::iter::from_fn(move || {
        let first = on.next()?;
        let mut last = first;
        while let Some(sample) = on.next_if(|&sample| sample - last <= reach) {
            last = sample;
        }
        let total: f64 = (first..=last).map(|sample| watts[sample]).filter(|watts| !watts.is_nan()).sum();
        Some(Run { samples: first..last + 1, kwh: kwh(total, period_ms) })
    })
}

/// The energy of samples whose watts add up to `total_watts`.
pub fn kwh(total_watts: f64, period_ms: i64) -> f64 {
    total_watts * period_ms as f64 / WATT_MS_PER_KWH
}
