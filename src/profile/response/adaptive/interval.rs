//! The 90 % interval of the adaptive baseline.
//!
//! Each end is a sum of what has gone with a large error: the site's errors on the replayed days, and the size of the
//! day's corrections. The ends differ, since orders come on days of more load than usual and a rise before an order is
//! held back. The factors are those that leave about 5 % of real days beyond each end; `docs/baselines.md` has the data.

use super::sliding::{quick_weight, slow_weight};
use crate::profile::baseline::LEAST_REFERENCE_DAYS;
use crate::profile::panel::Date;
use crate::profile::response::case::{Corrections, Doubt, Margin};

/// 0.5^(1 / 3). The errors of the last few days, of either class, halve in weight every three.
const KEPT_OVER_A_DAY: f64 = 0.793_700_525_984_099_8;
/// Days whose departures from the usual load correlate more than this with the next follow spells of weather.
const LEAST_PERSISTENCE: f64 = 0.55;
/// The mean of n errors is itself uncertain, which widens the interval by this over n. That follows Student's t from
/// three days up, with a little to spare.
const FEW_DAYS: f64 = 1.5;

/// How the baseline did on one replayed day.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub date: Date,
    /// Counted from the newest free day.
    pub age_days: i32,
    /// Whether it is of the judged day's class.
    pub is_like: bool,
    /// Its weight in a fit.
    pub weight: f64,
    /// Its load less the baseline that the other days give it.
    pub error_kw: f64,
    /// Its load less its usual load.
    pub swing_kw: f64,
}

/// What an interval is made from.
#[derive(Clone, Debug, Default)]
pub(super) struct Evidence {
    /// Newest first.
    pub tests: Vec<Test>,
    /// The error that is rounding.
    pub least_error: Option<f64>,
    /// What the limit on a rise before the order took off the baseline.
    pub held_back_kw: f64,
    /// How far the weather lies beyond that of all free days; `None` without weather.
    pub beyond_degrees: Option<f64>,
    /// Whether control sites have shown what the day was like.
    pub has_controls: bool,
}

impl Evidence {
    /// `None` with too few replayed days of the judged day's class.
    pub fn doubt(&self, corrections: &Corrections) -> Option<Doubt> {
        let [mut week, mut month, mut squared, mut days] = [Mean::default(); 4];
        let (mut count, mut days_weight, mut age_days) = (0, 1.0, self.tests.first()?.age_days);
        for test in &self.tests {
            let size_kw = test.error_kw.abs();
            (age_days..test.age_days).for_each(|_| days_weight *= KEPT_OVER_A_DAY);
            age_days = test.age_days;
            days.add(size_kw, days_weight);
            if test.is_like {
                week.add(size_kw, quick_weight(test.age_days));
                month.add(size_kw, slow_weight(test.age_days));
                squared.add(size_kw * size_kw, slow_weight(test.age_days));
                count += 1;
            }
        }
        if count < LEAST_REFERENCE_DAYS {
            return None;
        }
        let [week_kw, month_kw, days_kw] = [week, month, days].map(Mean::value);
        let raised_kw: f64 = corrections.values().iter().map(|kw| kw.max(0.0)).sum();
        let lowered_kw: f64 = corrections.values().iter().map(|kw| (-kw).max(0.0)).sum();

        let below_kw = 0.85 * (week_kw + month_kw) + 0.3 * (raised_kw + lowered_kw);
        let ordinary_kw = 0.65 * week_kw + 0.45 * month_kw + 0.4 * days_kw + 0.15 * raised_kw + 0.5 * lowered_kw;
        let weather_kw = match self.beyond_degrees {
            // Beyond the temperatures that were seen, the line is extended unchecked.
            Some(degrees) => 0.15 * degrees * month_kw,
            None if self.has_controls => 0.0,
            // The day is likely the coldest or the hottest for weeks, and nothing here says so. That matters most after
            // a mild spell, and at a site whose load follows the weather.
            None => 0.6 * lowered_kw + 5.0 * (self.persistence() - LEAST_PERSISTENCE).max(0.0) * month_kw,
        };
        let few = 1.0 + FEW_DAYS / count as f64;
        let above_kw = few * ordinary_kw + weather_kw + 1.2 * self.held_back_kw.max(0.0);
        Some(Doubt {
            error: Margin { kw: squared.value().sqrt(), share: 0.0 },
            below: Margin { kw: few * below_kw, share: few * 0.01 },
            above: Margin { kw: above_kw, share: few * 0.008 },
        })
    }

    /// The correlation of each replayed day's departure from the usual load with that of the one before it.
    fn persistence(&self) -> f64 {
        let products = self
            .tests
            .array_windows()
            .map(|[day, before]| slow_weight(before.age_days) * day.swing_kw * before.swing_kw);
        let squares = self.tests.iter().map(|day| slow_weight(day.age_days) * day.swing_kw * day.swing_kw);
        products.sum::<f64>() / squares.sum::<f64>().max(f64::MIN_POSITIVE)
    }
}

/// A weighted mean.
#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: f64, weight: f64) {
        (self.sum, self.weight) = (self.sum + weight * value, self.weight + weight);
    }

    fn value(self) -> f64 {
        self.sum / self.weight
    }
}
