//! Site profiling: finding abnormal production.

use super::abnormal_rows::{gridlens_abnormal_row, gridlens_abnormal_total};
use super::fill::{gridlens_panel, group_by, period};
use crate::base::fail;
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::options::{self, Options};
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::profile::abnormal::{self, Abnormal, Curves};

/// The scores and flags of a period. It is immutable, for any number of threads. End it with `gridlens_abnormal_free`.
///
/// Its lists are read like those of a `gridlens_response`.
pub struct gridlens_abnormal(Abnormal);

/// How to find abnormal production.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gridlens_abnormal_options {
    /// Set by `gridlens_abnormal_options_init`.
    pub struct_size: u32,
    /// Must be 0.
    pub reserved: u32,
    /// The seed of each day's forest; 0 by default.
    pub seed: u64,
}

// SAFETY: two `u32`s, the size first, then a `u64`.
unsafe impl Options for gridlens_abnormal_options {}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_abnormal_options_init(
    options: *mut gridlens_abnormal_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Scores each site on each day from `first_day` to `last_day`, against its own history and its peers.
///
/// Judging a day uses no later day. It looks back to 26 weeks before 1 January or 1 July, whichever came last, and
/// further by any days under an order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_abnormal(
    panel: *const gridlens_panel,
    first_day: i32,
    last_day: i32,
    options: *const gridlens_abnormal_options,
    out: *mut *mut gridlens_abnormal,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let panel = &args.handle(panel, "panel")?.0;
        let gridlens_abnormal_options { reserved, seed, .. } = args.options(options, "options")?;
        options::check_reserved(reserved)?;
        let found =
            Abnormal::find(panel, period(first_day, last_day)?, &abnormal::Options { seed }, args.control(control)?);
        out.put(gridlens_abnormal(found?))
    })
}

/// Lists a row for each site and day, by day and then by site. None is left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_abnormal_rows(
    abnormal: *const gridlens_abnormal,
    rows: *mut gridlens_abnormal_row,
    rows_len: usize,
    row_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.list(args.handle(abnormal, "abnormal")?.0.rows(), rows, rows_len, row_size, n, "rows")
    })
}

/// Lists the rows summed up; `by` is a `GRIDLENS_BY_` constant. Regions and industries come in the order of their
/// names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_abnormal_totals(
    abnormal: *const gridlens_abnormal,
    by: u32,
    totals: *mut gridlens_abnormal_total,
    totals_len: usize,
    total_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let found = args.handle(abnormal, "abnormal")?.0.totals(group_by(by)?)?;
        args.list(&found, totals, totals_len, total_size, n, "totals")
    })
}

/// Writes three rows of 24 hourly means in kW for the flagged row at position `row`: the site's load, its usual load,
/// and its peers' load scaled to its capacity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_abnormal_curves(
    abnormal: *const gridlens_abnormal,
    row: usize,
    kw: *mut f64,
    kw_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let rows = args.handle(abnormal, "abnormal")?.0.rows();
        let kw = args.output(kw, kw_len, 3 * 24, "kw")?;
        let Some(Curves { load, usual, peers }) = rows.get(row).and_then(|row| row.curves.as_deref()) else {
            fail!(InvalidArgument, "row {row} is not a flagged one of the {}", rows.len());
        };
        kw.copy_from_slice([load, usual, peers].map(|curve| curve.map(f64::from)).as_flattened());
        Ok(())
    })
}

/// Ends the scores of a period.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_abnormal_free(abnormal: *mut gridlens_abnormal) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(abnormal) }
}
