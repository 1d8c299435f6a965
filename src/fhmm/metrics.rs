//! How close an appliance's estimated power is to its sub-meter.

use ndarray::ArrayView1;

use super::runs::kwh;
use crate::base::values;

/// An appliance that was on for less has ratios that say little, so it is left out of the means.
const LEAST_ON_MS: u64 = 20 * 60_000;

/// One appliance's errors, over the samples where truth and estimate are both known. A ratio with nothing to divide by,
/// as for an appliance that never ran, is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The absolute error over the true energy. Always saying zero scores 1.
    pub nmae: f64,
    /// The same, over the samples in which the appliance was on.
    pub on_nmae: f64,
    /// The F1 of on against off, sample by sample.
    pub f1: f64,
    /// The error of the total energy over the true total; negative when the estimate is too low.
    pub energy_error: f64,
    /// The energy that the sub-meter measured.
    pub true_kwh: f64,
    /// The energy of the estimate.
    pub estimated_kwh: f64,
    /// The absolute error of power, added up over time.
    pub error_kwh: f64,
    /// The number of samples in which the appliance was on.
    pub on_samples: u64,
}

impl Score {
    /// Compares as many samples as both series have. On means at or above `on_watts`.
    pub fn new(truth: ArrayView1<f64>, estimate: ArrayView1<f64>, on_watts: f64, period_ms: i64) -> Self {
        let (mut true_sum, mut estimated_sum, mut error, mut on_sum, mut on_error) = (0.0, 0.0, 0.0, 0.0, 0.0);
        let (mut on_samples, mut said_on, mut both_on) = (0u64, 0u64, 0u64);
        for (truth, estimate) in values(truth).zip(values(estimate)).filter(|(a, b)| !a.is_nan() && !b.is_nan()) {
            true_sum += truth;
            estimated_sum += estimate;
            error += (estimate - truth).abs();
            said_on += u64::from(estimate >= on_watts);
            if truth >= on_watts {
                on_sum += truth;
                on_error += (estimate - truth).abs();
                on_samples += 1;
                both_on += u64::from(estimate >= on_watts);
            }
        }
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { f64::NAN };
        Self {
            nmae: ratio(error, true_sum),
            on_nmae: ratio(on_error, on_sum),
            f1: ratio(2.0 * both_on as f64, (on_samples + said_on) as f64),
            energy_error: ratio(estimated_sum - true_sum, true_sum),
            true_kwh: kwh(true_sum, period_ms),
            estimated_kwh: kwh(estimated_sum, period_ms),
            error_kwh: kwh(error, period_ms),
            on_samples,
        }
    }
}

/// The plain means of some [`Score`]s. They are NaN if no appliance counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanScores {
    /// The mean of [`Score::nmae`].
    pub nmae: f64,
    /// The mean of [`Score::f1`].
    pub f1: f64,
    /// The number of scores that counted.
    pub appliances: usize,
}

impl MeanScores {
    /// The means over the appliances, of one home or several, that were on for at least 20 minutes.
    pub fn new(scores: impl IntoIterator<Item = Score>, period_ms: i64) -> Self {
        let (mut nmae, mut f1, mut appliances) = (0.0, 0.0, 0);
        for score in scores {
            if score.on_samples.saturating_mul(period_ms.max(0) as u64) >= LEAST_ON_MS {
                (nmae, f1, appliances) = (nmae + score.nmae, f1 + score.f1, appliances + 1);
            }
        }
        Self { nmae: nmae / appliances as f64, f1: f1 / appliances as f64, appliances }
    }
}
