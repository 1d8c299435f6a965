//! What a monitor has learned, for people to read.

use super::core::Method;
use super::model::Model;
use crate::base::time::DAY_MS;

/// A history that should have held this many false alarms, and held none, bears out the budget with 95 % confidence.
const VOUCHING_ALARMS: f64 = 3.0;

/// A monitor as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// The rows that it learned from.
    pub history_rows: usize,
    /// The rows that a history needs to vouch for the budget. With fewer, the thresholds are raised by a guess.
    pub vouching_rows: usize,
    /// The budget, as false alarms in 1,000 rows.
    pub false_alarms: f64,
    /// The same in a day; NaN for independent rows.
    pub false_alarms_per_day: f64,
    /// The usual time between rows; `None` for independent rows.
    pub step_ms: Option<i64>,
    /// The rows for which the score must be over 1 before an alarm starts.
    pub on_delay_rows: usize,
    /// The rows for which it must be low again before the alarm ends.
    pub off_delay_rows: usize,
}

/// One tag, in its own unit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TagDescription {
    /// Its mean in the history.
    pub mean: f64,
    /// Its standard deviation. That of a constant tag is a thousandth of its value, or of 1 if that is more.
    pub deviation: f64,
    /// Its least reading.
    pub least: f64,
    /// Its greatest reading.
    pub most: f64,
    /// Whether it never changed, so that any change raises an alarm.
    pub is_constant: bool,
    /// Whether it moved too slowly for the history to show its range, so that it is held more loosely.
    pub is_drifting: bool,
    /// The columns from which its curve predicts it. There are none if its relation is linear.
    pub curve_inputs: Vec<usize>,
}

impl Model {
    /// The history, the budget and the delays.
    pub fn describe(&self) -> Description {
        let (step_ms, on_delay_rows, off_delay_rows) = match &self.core.method {
            Method::Series(it) => (Some(it.spacing.step_ms), it.delays.on_rows as usize, it.delays.off_rows as usize),
            Method::Rows(_) => (None, 1, 1),
        };
        let false_alarms = self.core.budget;
        let per_day = |step_ms: i64| false_alarms / 1000.0 * DAY_MS as f64 / step_ms as f64;
        Description {
            history_rows: self.core.history_rows,
            vouching_rows: libm::round(1000.0 * VOUCHING_ALARMS / false_alarms) as usize,
            false_alarms,
            false_alarms_per_day: step_ms.map_or(f64::NAN, per_day),
            step_ms,
            on_delay_rows,
            off_delay_rows,
        }
    }

    /// The tag in a column; `None` for a column that the monitor ignores or does not have.
    pub fn describe_tag(&self, column: usize) -> Option<TagDescription> {
        let number = self.tag_in(column)?;
        let (tag, curve) = (&self.core.tags.each[number], self.core.curves().iter().find(|curve| curve.tag == number));
        let inputs = curve.iter().flat_map(|curve| &curve.inputs);
        Some(TagDescription {
            mean: tag.mean,
            deviation: tag.deviation,
            least: tag.least,
            most: tag.most,
            is_constant: tag.is_constant(),
            is_drifting: matches!(&self.core.method, Method::Series(method) if method.views.drifts(number)),
            curve_inputs: inputs.map(|input| self.layout.positions.columns[input.tag]).collect(),
        })
    }
}
