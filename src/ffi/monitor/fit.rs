//! Monitor: learning from a healthy history.

use std::ffi::c_char;

use super::model::gridlens_monitor;
use crate::anomaly::monitor::{self, Budget, Delay, Model};
use crate::base::{Result, ensure};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::options::{self, Options, check_reserved, stated};
use crate::ffi::resample::keeps_readings;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// How to fit a monitor.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_options {
    /// Set by `gridlens_monitor_options_init`.
    pub struct_size: u32,
    /// An alarm starts when the score has been over 1 for this many rows, or at once over 3. It is 3 by default.
    pub on_delay_rows: u32,
    /// An alarm ends when the score has been under 0.8 for this many rows; 6 by default.
    pub off_delay_rows: u32,
    /// 1 takes error codes and far values for real readings. By default those in the history are missing, and a code
    /// raises an alarm by itself.
    pub keep_readings: u32,
    /// 1 keeps every relation linear. By default a tag gets a curve where that predicts it clearly better.
    pub linear: u32,
    /// Leave it 0.
    pub reserved: u32,
    /// The budget: the false alarms that 1,000 healthy rows may raise, up to 200. It is 1 by default.
    pub false_alarms: f64,
    /// Unless it is 0, the budget is this many in a day instead.
    pub false_alarms_per_day: f64,
    /// Unless it is 0, this takes the place of `on_delay_rows`, as the rows that it holds at the history's usual step.
    pub on_delay_ms: i64,
    /// Likewise for `off_delay_rows`.
    pub off_delay_ms: i64,
    /// The seed of the forest, the clusters and the curves; 0 by default.
    pub seed: u64,
}

// SAFETY: six `u32`s, the size first, then five 8-byte numbers.
unsafe impl Options for gridlens_monitor_options {}

impl Default for gridlens_monitor_options {
    fn default() -> Self {
        let monitor::Options { false_alarms, on_delay, off_delay, seed, .. } = monitor::Options::default();
        let (Budget::PerThousandRows(false_alarms), Delay::Rows(on_rows), Delay::Rows(off_rows)) =
            (false_alarms, on_delay, off_delay)
        else {
            unreachable!("the defaults count rows")
        };
        Self {
            struct_size: 0,
            on_delay_rows: on_rows as u32,
            off_delay_rows: off_rows as u32,
            keep_readings: 0,
            linear: 0,
            reserved: 0,
            false_alarms,
            false_alarms_per_day: 0.0,
            on_delay_ms: 0,
            off_delay_ms: 0,
            seed,
        }
    }
}

impl gridlens_monitor_options {
    fn parse(self) -> Result<monitor::Options> {
        check_reserved(self.reserved)?;
        ensure!(self.linear <= 1, InvalidArgument, "linear is {}, not 0 or 1", self.linear);
        let delay = |rows: u32, ms| stated(ms).map_or(Delay::Rows(rows as usize), Delay::Ms);
        let per_rows = Budget::PerThousandRows(self.false_alarms);
        Ok(monitor::Options {
            false_alarms: stated(self.false_alarms_per_day).map_or(per_rows, Budget::PerDay),
            on_delay: delay(self.on_delay_rows, self.on_delay_ms),
            off_delay: delay(self.off_delay_rows, self.off_delay_ms),
            seed: self.seed,
            keep_readings: keeps_readings(self.keep_readings)?,
            linear: self.linear == 1,
        })
    }
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_options_init(
    options: *mut gridlens_monitor_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Learns from `n_rows` rows of healthy history. `names` holds `n_cols` tag names, or is NULL for `x0`, `x1` and so on.
///
/// With `times_ms`, which holds a time for each row in order, the rows are a series. With NULL they are independent, and
/// have no delays. The history needs 50 rows and a tag that varies. Impossible readings are left out, and a column with
/// no reading is ignored. The rows are read where they lie, and are not copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_fit(
    times_ms: *const i64,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    names: *const *const c_char,
    options: *const gridlens_monitor_options,
    out: *mut *mut gridlens_monitor,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let times_ms = args.optional_input(times_ms, n_rows, "times_ms")?;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let names = args.column_names(names, n_cols)?;
        let options = args.options(options, "options")?.parse()?;
        out.put(gridlens_monitor(Model::fit(times_ms, rows, &names, &options, args.control(control)?)?))
    })
}
