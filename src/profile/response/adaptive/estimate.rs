//! Completes a replayed baseline with what the controls did, and with its interval.

use super::controls::Controls;
use super::interval::{Evidence, Test};
use super::plan::Plan;
use super::replay::{PENALTY, replay};
use crate::profile::response::case::Estimate;
use crate::profile::response::past::Past;
use crate::profile::ridge::{Penalty, Ridge, Sample};

/// Half of what the controls show, until the site's own past says otherwise.
const STARTING_CONTROLS_WEIGHT: f64 = 0.5;

/// Where the correction for the controls comes from.
#[derive(Clone, Copy)]
pub(in crate::profile::response) enum Borrowing<'a> {
    None,
    From(&'a Controls),
    /// It was found before, and is this many kW. The interval is then of no use.
    Known(f64),
}

/// A site's baseline for a plan, to which `past` must have been [prepared](Plan::prepare).
pub(in crate::profile::response) fn estimate(past: &Past, plan: &Plan, borrowing: Borrowing) -> Estimate {
    let (mut estimate, mut evidence) = replay(past, plan);
    match borrowing {
        Borrowing::None => {}
        Borrowing::Known(kw) => estimate.corrections.controls_kw = kw,
        Borrowing::From(controls) => estimate.corrections.controls_kw = borrow(&mut evidence, controls),
    }
    estimate.doubt = evidence.doubt(&estimate.corrections);
    estimate
}

/// The correction for what the controls did. The evidence then holds the errors that are left with it.
fn borrow(evidence: &mut Evidence, controls: &Controls) -> f64 {
    let Some((today_kw, shared_kw)) = controls.predict(&evidence.tests) else { return 0.0 };
    let sample = |(test, kw): (&Test, f64)| Sample { terms: [kw], target: test.error_kw, weight: test.weight };
    let samples: Vec<_> = evidence.tests.iter().zip(shared_kw).map(sample).collect();
    let penalty = Penalty { towards: [STARTING_CONTROLS_WEIGHT], strength: PENALTY, least_error: evidence.least_error };
    let fit = Ridge::fit(&samples, penalty);
    evidence.tests.iter_mut().zip(fit.held_out_errors(&samples)).for_each(|(test, error_kw)| test.error_kw = error_kw);
    evidence.has_controls = today_kw != 0.0;
    fit.weights[0] * today_kw
}
