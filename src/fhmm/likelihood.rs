//! How well the edge model fits a mains meter.

use serde::{Deserialize, Serialize};

use super::edge::Block;

/// The log-likelihood of some steps of mains.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Likelihood {
    total: f64,
    steps: f64,
}

impl Likelihood {
    pub fn count(&mut self, block: &Block) {
        for log_likelihood in (0..block.rows.len()).filter_map(|row| block.log_likelihood(row)) {
            *self = self.and(Self { total: log_likelihood, steps: 1.0 });
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self { total: self.total + other.total, steps: self.steps + other.steps }
    }

    /// Nats for each step; NaN if there are none.
    pub fn mean(self) -> f64 {
        if self.steps > 0.0 { self.total / self.steps } else { f64::NAN }
    }
}
