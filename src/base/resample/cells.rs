//! Averages stretches of constant power into the cells of a grid.

use serde::{Deserialize, Serialize};

/// Finished cells that follow each other and share one value. A gap of any length is a single run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// The number of the first cell; cell 0 starts at the grid's origin.
    pub first: i64,
    /// How many cells there are: at least 1.
    pub count: i64,
    /// Their mean power, or NaN.
    pub power: f64,
}

/// The cell being filled. Times count from the grid's origin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct OpenCell {
    pub(super) number: i64,
    pub(super) covered_ms: i64,
    pub(super) mean: f64,
}

impl OpenCell {
    pub(super) fn at(number: i64) -> Self {
        Self { number, covered_ms: 0, mean: 0.0 }
    }

    /// Finishes every cell that ends by `time`.
    pub(super) fn close_until(&mut self, time: i64, period: i64, emit: &mut impl FnMut(Run)) {
        if time < (self.number + 1) * period {
            return;
        }
        let power = if 2 * self.covered_ms >= period { self.mean } else { f64::NAN };
        emit(Run { first: self.number, count: 1, power });
        *self = Self::at(self.number + 1);
        self.run_until(time, period, f64::NAN, emit);
    }

    /// Adds `power` from `from` to `to`, less any part that lies in finished cells. NaN covers nothing.
    pub(super) fn cover(&mut self, from: i64, to: i64, power: f64, period: i64, emit: &mut impl FnMut(Run)) {
        if power.is_nan() {
            return;
        }
        self.close_until(from, period, emit);
        let (start, end) = (self.number * period, (self.number + 1) * period);
        self.add(to.min(end) - from.max(start), power);
        if to >= end {
            self.close_until(end, period, emit);
            self.run_until(to, period, power, emit);
            self.add(to - self.number * period, power);
        }
    }

    /// From an untouched cell, gives every whole cell up to `time` one value.
    fn run_until(&mut self, time: i64, period: i64, power: f64, emit: &mut impl FnMut(Run)) {
        if time >= (self.number + 1) * period {
            let count = time.div_euclid(period) - self.number;
            emit(Run { first: self.number, count, power });
            self.number += count;
        }
    }

    /// A running mean, so that equal readings give exactly their value.
    fn add(&mut self, span_ms: i64, power: f64) {
        if span_ms > 0 {
            self.covered_ms += span_ms;
            self.mean += (power - self.mean) * (span_ms as f64 / self.covered_ms as f64);
        }
    }
}
