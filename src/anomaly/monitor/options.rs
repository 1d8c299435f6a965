//! How to fit a monitor.

use crate::base::time::DAY_MS;
use crate::base::{Result, ensure, fail, limits};

/// With more false alarms than this in 1,000 rows, an alarm would say nothing.
const LARGEST_BUDGET: f64 = 200.0;

/// How many false alarms healthy operation may raise.
///
/// For a series it is a ceiling on the alarms that start. For independent rows it is the expected number flagged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// This many in 1,000 rows, up to 200.
    PerThousandRows(f64),
    /// This many in a day, at the history's usual step.
    PerDay(f64),
}

/// How long the score must stay on one side of its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    /// This many rows in a row.
    Rows(usize),
    /// The rows that this time holds at the history's usual step, rounded up.
    Ms(i64),
}

/// How to fit a monitor.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// 1 in 1,000 rows by default.
    pub false_alarms: Budget,
    /// An alarm starts when the score has been over 1 for this long, or at once over 3. It is 3 rows by default.
    pub on_delay: Delay,
    /// An alarm ends when the score has been under 0.8 for this long; 6 rows by default. Independent rows have no delays.
    pub off_delay: Delay,
    /// The seed of the forest, the clusters and the curves.
    pub seed: u64,
    /// Takes error codes and far values for real readings. By default those in the history are
    /// [impossible](crate::base::screen) and missing, and a code raises an alarm by itself.
    pub keep_readings: bool,
    /// Keeps every relation linear. By default a tag gets a curve where that predicts it clearly better.
    pub linear: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            false_alarms: Budget::PerThousandRows(1.0),
            on_delay: Delay::Rows(3),
            off_delay: Delay::Rows(6),
            seed: 0,
            keep_readings: false,
            linear: false,
        }
    }
}

impl Budget {
    /// The false alarms in 1,000 rows that are `step_ms` apart.
    pub(super) fn per_thousand_rows(self, step_ms: Option<i64>) -> Result<f64> {
        let rate = match (self, step_ms) {
            (Self::PerThousandRows(rate), _) => rate,
            (Self::PerDay(rate), Some(step_ms)) => 1000.0 * rate * step_ms as f64 / DAY_MS as f64,
            (Self::PerDay(_), None) => fail!(InvalidArgument, "a budget in time needs a history with times"),
        };
        ensure!(
            rate > 0.0 && rate <= LARGEST_BUDGET,
            InvalidArgument,
            "the budget is {rate} false alarms in 1,000 rows, and must be above 0 and at most {LARGEST_BUDGET}"
        );
        Ok(rate)
    }
}

impl Delay {
    pub(super) fn rows(self, step_ms: i64) -> Result<u32> {
        let rows = match self {
            Self::Rows(rows) => rows as u64,
            Self::Ms(ms) => (ms.max(0) as u64).div_ceil(step_ms as u64),
        };
        ensure!(rows > 0, InvalidArgument, "a delay must be at least 1 row");
        Ok(limits::DELAY_ROWS.check(rows)? as u32)
    }
}
