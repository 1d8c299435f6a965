//! A register that counts each day from zero.
//!
//! The resampler takes the interval in which a register falls for missing, and so would lose one each day. Where the
//! reading at midnight closes its day, the next has risen from zero, and the days can be joined into one running total.

use crate::cell::datetime::DAY_MS;

/// Follows one register's readings in order of time.
#[derive(Clone, Copy, Default)]
pub struct Resets {
    /// The last reading, and whether it was taken at midnight.
    last: Option<(f64, bool)>,
    /// The sum of the days that have been closed.
    carried: f64,
    n_falls: usize,
    n_midnights: usize,
    n_falls_after_midnight: usize,
}

impl Resets {
    /// Takes a reading, and gives the running total that it stands for if [`Resets::are_daily`].
    pub fn join(&mut self, wall_ms: i64, value: f64) -> f64 {
        if value.is_nan() {
            return value;
        }
        if let Some((before, was_midnight)) = self.last.replace((value, wall_ms % DAY_MS == 0)) {
            self.n_falls += usize::from(value < before);
            if was_midnight && before > 0.0 {
                self.carried += before;
                self.n_midnights += 1;
                self.n_falls_after_midnight += usize::from(value < before);
            }
        }
        self.carried + value
    }

    /// Whether it fell after nearly every midnight and hardly ever else. A single fall may be a new meter.
    pub fn are_daily(&self) -> bool {
        self.n_falls_after_midnight >= 2 && 10 * self.n_falls_after_midnight >= 9 * self.n_falls.max(self.n_midnights)
    }
}
