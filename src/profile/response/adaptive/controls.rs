//! What sites without an order show of the judged day.
//!
//! The order is replayed at each control site too. Its error on the judged day is then the day's doing, and a site
//! borrows most from the controls whose errors have moved with its own. A site costs as much as 84 days of each control.

use std::array::from_fn;

use fearless_simd::Level;

use super::interval::Test;
use super::plan::Plan;
use super::replay::replay;
use crate::base::{Control, Result, dispatch, memory};
use crate::profile::lanes::across;
use crate::profile::panel::{Date, Panel, mean_present};
use crate::profile::response::past::Past;
use crate::profile::response::today::Today;

/// A control that is worth a thread takes a millisecond.
const CONTROLS_PER_TASK: usize = 32;
/// In a correlation, an error counts as at most this many ordinary ones, so that one shared holiday is no likeness.
const MOST_IN_LIKENESS: f32 = 3.0;
/// In a prediction it counts as at most this many, since a control may have shut for reasons of its own.
const MOST_BORROWED: f32 = 8.0;

/// The errors of the controls of one plan, each in units of its mean size.
pub(in crate::profile::response) struct Controls {
    /// Descending, from the judged day.
    dates: Vec<Date>,
    /// For each date, eight controls at a time. NaN is missing.
    errors: Vec<[f32; 8]>,
    eights: usize,
}

impl Controls {
    /// Replays a plan at `sites`.
    pub fn replay(panel: &Panel, plan: &Plan, sites: &[usize], control: &Control) -> Result<Self> {
        let replayed = control.map(sites.chunks(CONTROLS_PER_TASK), |sites, control| {
            let mut past = Past::new(panel, plan.date);
            memory::try_collect(
                sites.iter().map(|&site| control.check().and_then(|()| scaled_errors(&mut past, plan, site))),
            )
        })?;
        let replayed = memory::collect(replayed.iter().flatten().filter(|errors| !errors.is_empty()))?;
        let mut dates = Vec::new();
        for errors in &replayed {
            for &(date, _) in *errors {
                if let Err(at) = dates.binary_search_by(|held| date.cmp(held)) {
                    memory::reserve(&mut dates, 1)?;
                    dates.insert(at, date);
                }
            }
        }
        let eights = replayed.len().div_ceil(8);
        let mut controls = Self { errors: memory::filled([f32::NAN; 8], dates.len() * eights)?, dates, eights };
        for (number, errors) in replayed.into_iter().enumerate() {
            for &(date, error) in errors {
                let start = controls.start_of(date).expect("each date was listed");
                controls.errors[start + number / 8][number % 8] = error;
            }
        }
        Ok(controls)
    }

    fn start_of(&self, date: Date) -> Option<usize> {
        self.dates.binary_search_by(|held| date.cmp(held)).ok().map(|at| at * self.eights)
    }

    /// What the controls predict of a site's error on the judged day, and on each of its replayed days without that
    /// day's help. `None` if there is no control, or nothing to learn from.
    pub(super) fn predict(&self, tests: &[Test]) -> Option<(f64, Vec<f64>)> {
        let mean_kw = mean_size(tests).filter(|_| self.eights > 0)?;
        let own = |test: &Test| ((test.error_kw / mean_kw) as f32).clamp(-MOST_IN_LIKENESS, MOST_IN_LIKENESS);
        let days = tests.iter().map(|test| (self.start_of(test.date), own(test), test.weight as f32));
        let days: Vec<_> = [(Some(0), 0.0, 0.0)].into_iter().chain(days).collect();
        let predicted = dispatch!(Level::new(), _ => self.weighted_means(&days));
        let mut predicted_kw = predicted.into_iter().map(|error| f64::from(error) * mean_kw);
        Some((predicted_kw.next()?, predicted_kw.collect()))
    }

    /// For each day, given by the start of its errors, the site's own error and a weight: the mean of the controls'
    /// errors, each weighted by the fourth power of its correlation with the site on the other days, if that is positive.
    #[inline(always)]
    fn weighted_means(&self, days: &[(Option<usize>, f32, f32)]) -> Vec<f32> {
        let within = |errors: [f32; 8], most: f32| -> [f32; 8] {
            from_fn(|lane| if errors[lane].is_nan() { 0.0 } else { errors[lane].clamp(-most, most) })
        };
        let (mut sums, mut totals) = (vec![[0.0; 8]; days.len()], vec![[0.0; 8]; days.len()]);
        for eighth in 0..self.eights {
            let (mut products, mut squares) = ([0.0; 8], [0.0; 8]);
            for &(start, own, weight) in days {
                let Some(start) = start else { continue };
                let other = within(self.errors[start + eighth], MOST_IN_LIKENESS);
                products = from_fn(|lane| products[lane] + weight * own * other[lane]);
                squares = from_fn(|lane| squares[lane] + weight * other[lane] * other[lane]);
            }
            for ((&(start, own, weight), sum), total) in days.iter().zip(&mut sums).zip(&mut totals) {
                let Some(start) = start else { continue };
                let errors = self.errors[start + eighth];
                let (other, borrowed) = (within(errors, MOST_IN_LIKENESS), within(errors, MOST_BORROWED));
                for lane in 0..8 {
                    // The site's own sum of squares is the same for every control, and cancels in the mean.
                    let product = products[lane] - weight * own * other[lane];
                    let square = squares[lane] - weight * other[lane] * other[lane];
                    let likeness = product * product / square;
                    let counts = (product > 0.0) & (square > 1e-4 * squares[lane]) & !errors[lane].is_nan();
                    let say = if counts { likeness * likeness } else { 0.0 };
                    sum[lane] += say * borrowed[lane];
                    total[lane] += say;
                }
            }
        }
        let mean =
            |(sum, total)| across(sum, |a: f32, b| a + b) / across(total, |a: f32, b| a + b).max(f32::MIN_POSITIVE);
        sums.into_iter().zip(totals).map(mean).collect()
    }
}

/// A control's errors by day, in units of their mean size. Empty if it has none on the judged day.
fn scaled_errors(past: &mut Past, plan: &Plan, site: usize) -> Result<Vec<(Date, f32)>> {
    let fits = |minutes: &i32| plan.hours.fit(*minutes);
    let Some(minutes) = past.panel.interval_minutes(site).filter(fits) else { return Ok(Vec::new()) };
    plan.prepare(past, site, minutes)?;
    let (today, (estimate, evidence)) = (Today::of(past, plan.date, &plan.hours, false), replay(past, plan));
    let error_kw = today.load_kw - mean_present(today.compared_cells(minutes).map(|cell| estimate.kw(cell)));
    let is_sound = today.is_covered() && today.day.has_load() && !today.day.constant && !error_kw.is_nan();
    let Some(mean_kw) = mean_size(&evidence.tests).filter(|_| is_sound) else { return Ok(Vec::new()) };
    let errors_kw =
        [(plan.date, error_kw)].into_iter().chain(evidence.tests.iter().map(|test| (test.date, test.error_kw)));
    memory::collect(errors_kw.map(|(date, kw)| (date, (kw / mean_kw) as f32)))
}

/// The weighted mean size of the errors, unless there are none.
fn mean_size(tests: &[Test]) -> Option<f64> {
    let sum: f64 = tests.iter().map(|test| test.weight * test.error_kw.abs()).sum();
    (sum > 0.0).then(|| sum / tests.iter().map(|test| test.weight).sum::<f64>())
}
