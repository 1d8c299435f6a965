//! Monitor: what a model has learned.

use std::ffi::c_char;

use super::model::gridlens_monitor;
use super::verdict::column_or_none;
use crate::anomaly::monitor::{CURVE_INPUTS, TagDescription};
use crate::ffi::guard::{guard, peek, peek_text};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The number of columns in a row, with any that the monitor ignores; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_column_count(model: *const gridlens_monitor) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.columns().len()) }
}

/// A column's name, which lives as long as the monitor; NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_column_name(model: *const gridlens_monitor, column: usize) -> *const c_char {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek_text(model, |model| model.0.columns().c_str(column)) }
}

/// A monitor as a whole.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_description {
    /// The rows that it learned from.
    pub history_rows: u64,
    /// The rows that a history needs to vouch for the budget. With fewer, the thresholds are raised by a guess.
    pub vouching_rows: u64,
    /// The impossible readings that `gridlens_monitor_fit` left out; 0 for a monitor that was loaded.
    pub impossible_readings: u64,
    /// The usual time between rows; 0 for independent rows.
    pub step_ms: i64,
    /// The budget, as false alarms in 1,000 rows.
    pub false_alarms: f64,
    /// The same in a day; NaN for independent rows.
    pub false_alarms_per_day: f64,
    /// The rows for which the score must be over 1 before an alarm starts.
    pub on_delay_rows: u32,
    /// The rows for which it must be low again before the alarm ends.
    pub off_delay_rows: u32,
}

/// Describes a monitor's history, budget and delays. Pass `sizeof *description` as `description_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_describe(
    model: *const gridlens_monitor,
    description: *mut gridlens_monitor_description,
    description_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let about = model.describe();
        let record = gridlens_monitor_description {
            history_rows: about.history_rows as u64,
            vouching_rows: about.vouching_rows as u64,
            impossible_readings: model.impossible().iter().map(|impossible| impossible.count as u64).sum(),
            step_ms: about.step_ms.unwrap_or(0),
            false_alarms: about.false_alarms,
            false_alarms_per_day: about.false_alarms_per_day,
            on_delay_rows: about.on_delay_rows as u32,
            off_delay_rows: about.off_delay_rows as u32,
        };
        args.records(description, 1, description_size, 1, "description")?.set(0, record);
        Ok(())
    })
}

/// The most tags that a curve reads.
pub const GRIDLENS_MONITOR_CURVE_INPUTS: usize = 4;
const _: () = assert!(GRIDLENS_MONITOR_CURVE_INPUTS == CURVE_INPUTS);

/// What the history showed of one column, in its own unit. The numbers of an ignored column are NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_tag {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation. That of a constant tag is a thousandth of its value, or of 1 if that is more.
    pub deviation: f64,
    /// Its least reading.
    pub least: f64,
    /// Its greatest reading.
    pub most: f64,
    /// The columns from which its curve predicts it, and then -1. All are -1 if its relation is linear.
    pub curve_inputs: [i64; GRIDLENS_MONITOR_CURVE_INPUTS],
    /// 1 unless the monitor ignores the column.
    pub watched: u32,
    /// 1 if it never changed, so that any change raises an alarm.
    pub constant: u32,
    /// 1 if it moved too slowly for the history to show its range, so that it is held more loosely.
    pub drifting: u32,
    /// It is 0.
    pub reserved: u32,
}

impl From<Option<TagDescription>> for gridlens_monitor_tag {
    fn from(tag: Option<TagDescription>) -> Self {
        let tag = tag.as_ref();
        let [mean, deviation, least, most] = tag.map_or([f64::NAN; 4], |it| [it.mean, it.deviation, it.least, it.most]);
        Self {
            mean,
            deviation,
            least,
            most,
            curve_inputs: std::array::from_fn(|at| column_or_none(tag.and_then(|it| it.curve_inputs.get(at).copied()))),
            watched: tag.is_some().into(),
            constant: tag.is_some_and(|it| it.is_constant).into(),
            drifting: tag.is_some_and(|it| it.is_drifting).into(),
            reserved: 0,
        }
    }
}

/// Describes each column. Pass `sizeof *tags` as `tag_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_tags(
    model: *const gridlens_monitor,
    tags: *mut gridlens_monitor_tag,
    tags_len: usize,
    tag_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let mut tags = args.records(tags, tags_len, tag_size, model.columns().len(), "tags")?;
        (0..model.columns().len()).for_each(|column| tags.set(column, model.describe_tag(column).into()));
        Ok(())
    })
}
