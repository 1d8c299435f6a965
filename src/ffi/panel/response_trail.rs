//! Site profiling: the audit trail of a row.

use super::fill::gridlens_panel;
use super::response::gridlens_response;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::profile::response::{Corrections, Point, ReferenceDay};

/// One interval under an order. `baseline_kw` is the sum of all that follows it. A number that is not known is NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_point {
    /// Its start, as YYYYMMDDhhmm. Where the clocks go back, two points have the same.
    pub time: i64,
    /// What the site drew. It is NaN too where the reading is taken for the meter's doing.
    pub load_kw: f64,
    /// What it would have drawn without the order.
    pub baseline_kw: f64,
    /// The weighted mean of the reference days that have a reading at this time of day. For the median baseline, their
    /// weighted median.
    pub usual_kw: f64,
    /// The correction for weather unlike that of the reference days.
    pub weather_kw: f64,
    /// That for unusual load in the 2 hours before the cut-off.
    pub last_hours_kw: f64,
    /// That for unusual load in the 22 hours before those.
    pub last_day_kw: f64,
    /// That towards the newest reference day.
    pub newest_day_kw: f64,
    /// That towards the median of the reference days.
    pub median_kw: f64,
    /// That for what the control sites did.
    pub controls_kw: f64,
    /// A market rule's adjustment.
    pub adjustment_kw: f64,
}

impl From<&Point> for gridlens_response_point {
    fn from(&Point { time, load_kw, baseline_kw, usual_kw, corrections }: &Point) -> Self {
        let Corrections {
            weather_kw,
            last_hours_kw,
            last_day_kw,
            newest_day_kw,
            median_kw,
            controls_kw,
            adjustment_kw,
        } = corrections;
        Self {
            time: time.digits(),
            load_kw,
            baseline_kw,
            usual_kw,
            weather_kw,
            last_hours_kw,
            last_day_kw,
            newest_day_kw,
            median_kw,
            controls_kw,
            adjustment_kw,
        }
    }
}

/// A day that a baseline rests on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_reference_day {
    /// The day, as YYYYMMDD.
    pub date: i64,
    /// Its share of the usual load. The shares of a row's days add up to 1.
    pub weight: f64,
}

impl From<&ReferenceDay> for gridlens_response_reference_day {
    fn from(day: &ReferenceDay) -> Self {
        Self { date: day.date.digits().into(), weight: day.weight }
    }
}

/// Lists the intervals of the row at position `row`, in order of time. Over those that have a load, the means are the
/// row's load and baseline.
///
/// They are worked out from `panel`, so it is an error if that no longer gives the row its load and baseline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_curve(
    response: *const gridlens_response,
    panel: *const gridlens_panel,
    row: usize,
    points: *mut gridlens_response_point,
    points_len: usize,
    point_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let trail = args.handle(response, "response")?.0.trail(&args.handle(panel, "panel")?.0, row)?;
        args.list(&trail.points, points, points_len, point_size, n, "points")
    })
}

/// Lists the days that the baseline of the row at position `row` rests on, oldest first. `panel` is as in
/// `gridlens_response_curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_reference_days(
    response: *const gridlens_response,
    panel: *const gridlens_panel,
    row: usize,
    days: *mut gridlens_response_reference_day,
    days_len: usize,
    day_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let trail = args.handle(response, "response")?.0.trail(&args.handle(panel, "panel")?.0, row)?;
        args.list(&trail.days, days, days_len, day_size, n, "days")
    })
}
