//! One appliance as a hidden Markov chain over Gaussian power levels.

use std::ops::RangeInclusive;

use crate::base::{Result, ensure, limits};
use crate::fhmm::home::LARGEST_WATTS;

pub(super) const MOST_STATES: usize = limits::CHAIN_STATES.most;
/// With variances within these and powers within [`LARGEST_WATTS`], no log-density overflows.
pub(super) const VARIANCES: RangeInclusive<f64> = 1e-30..=1e30;
/// Wide enough for probabilities that were printed to four places or held as `f32`.
const SUM_TOLERANCE: f64 = 1e-3;

/// The parameters of one appliance's hidden Markov model, as hmmlearn's `GaussianHMM` holds them.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// The mean power of each state, in watts.
    pub means: Vec<f64>,
    /// The variance of each state's power, in watts squared. Each is above zero.
    pub variances: Vec<f64>,
    /// The probability of each state at the start of a series, and after a gap.
    pub initial: Vec<f64>,
    /// The probability of each step, row-major: a row for each state that is left, which adds up to 1.
    pub transitions: Vec<f64>,
}

impl Chain {
    /// The number of states.
    pub fn states(&self) -> usize {
        self.means.len()
    }

    pub(super) fn log_transition(&self, from: usize, to: usize) -> f64 {
        libm::log(self.transitions[from * self.states() + to])
    }

    pub(super) fn check(&self) -> Result<()> {
        let states = limits::CHAIN_STATES.check(self.states())?;
        ensure!(states > 0, InvalidArgument, "there are no states");
        for (name, len, expected) in [
            ("variances", self.variances.len(), states),
            ("initial probabilities", self.initial.len(), states),
            ("transitions", self.transitions.len(), states * states),
        ] {
            ensure!(len == expected, InvalidArgument, "{states} states need {expected} {name}, not {len}");
        }
        for (state, (mean, variance)) in self.means.iter().zip(&self.variances).enumerate() {
            ensure!(mean.abs() <= LARGEST_WATTS, InvalidArgument, "the mean of state {state} is {mean:e}");
            ensure!(
                VARIANCES.contains(variance),
                InvalidArgument,
                "the variance of state {state} is {variance:e}, outside {:e} to {:e}",
                VARIANCES.start(),
                VARIANCES.end()
            );
        }
        check_probabilities(&self.initial).map_err(|error| error.within("initial probabilities"))?;
        for (state, row) in self.transitions.chunks(states).enumerate() {
            check_probabilities(row).map_err(|error| error.within(format_args!("transitions from state {state}")))?;
        }
        Ok(())
    }
}

fn check_probabilities(row: &[f64]) -> Result<()> {
    ensure!(row.iter().all(|p| *p >= 0.0), InvalidArgument, "one is negative or NaN");
    let sum: f64 = row.iter().sum();
    ensure!((sum - 1.0).abs() <= SUM_TOLERANCE, InvalidArgument, "they add up to {sum}, not 1");
    Ok(())
}
