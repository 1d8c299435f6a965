//! How both halves of a stream put its readings on a grid.

use crate::base::Result;
use crate::base::resample::{self, Grid, Quantity, Resampler, Run, Stamp};
use crate::base::screen::Screen;

/// A time in Unix milliseconds, and a value.
pub(super) type Reading = (i64, f64);

/// What a decoder is given between two grids: more missing samples than it steps over.
pub(super) const BREAK: Run = Run { first: 0, count: 8, power: f64::NAN };

#[derive(Clone, Copy)]
pub(super) struct Intake {
    pub readings: resample::Options,
    pub period_ms: i64,
    pub screen: Screen,
}

impl Intake {
    /// The grid that a batch would have if it began with a reading at `time_ms`.
    pub fn grid_from(&self, time_ms: i64) -> Result<Resampler> {
        let start_ms = Grid::covering(&[time_ms], self.period_ms, &self.readings)?.start_ms;
        Ok(Resampler::new(start_ms, self.period_ms, &self.readings)?.screened_by(self.screen))
    }

    /// The cell that a reading at `time_ms` tells of, on the grid from `origin_ms`.
    pub fn cell_of(&self, time_ms: i64, origin_ms: i64) -> i64 {
        let looks_back = self.readings.stamp == Stamp::End || self.readings.quantity == Quantity::Register;
        (time_ms - origin_ms - i64::from(looks_back)).div_euclid(self.period_ms)
    }

    /// The most that two readings may lie apart without a gap between them.
    pub fn longest_gap_ms(&self) -> i64 {
        self.readings.reach_ms(self.readings.interval_ms.unwrap_or(self.period_ms))
    }
}
