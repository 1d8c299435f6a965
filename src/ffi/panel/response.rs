//! Site profiling: grading the response to orders.

use super::fill::{day, gridlens_panel, group_by, period};
use super::response_options::gridlens_response_options;
use super::response_rows::{
    gridlens_response_cluster, gridlens_response_row, gridlens_response_total, gridlens_response_trial,
};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::profile::response::{Curves, Response};

/// The grades of a period. It is immutable, for any number of threads. End it with `gridlens_response_free`.
///
/// Each of its lists is read alike. Pass `sizeof` an element as the size. `*n` becomes the length of the list; with
/// NULL and a length of 0, nothing else is done.
pub struct gridlens_response(pub(super) Response);

/// Grades each site on each day from `first_day` to `last_day` on which it is under an order.
///
/// Judging a day uses no later day. It is an error when no order is in force then, or one lies outside the data or
/// off the edges of its intervals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_response(
    panel: *const gridlens_panel,
    first_day: i32,
    last_day: i32,
    options: *const gridlens_response_options,
    out: *mut *mut gridlens_response,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let panel = &args.handle(panel, "panel")?.0;
        let options = args.options(options, "options")?.parse()?;
        out.put(gridlens_response(Response::judge(
            panel,
            period(first_day, last_day)?,
            &options,
            args.control(control)?,
        )?))
    })
}

/// Writes two rows of 24 hourly means in kW: a site's load on an ordered day, then its baseline under the default
/// options, which is NaN outside the ordered hours. `gridlens_response_curve` has each interval, for any options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_response_curves(
    panel: *const gridlens_panel,
    site: u32,
    date: i32,
    kw: *mut f64,
    kw_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &args.handle(panel, "panel")?.0;
        let kw = args.output(kw, kw_len, 2 * 24, "kw")?;
        let Curves { load, baseline } = Curves::of(panel, site as usize, day(date, "date")?)?;
        kw.copy_from_slice([load, baseline].map(|curve| curve.map(f64::from)).as_flattened());
        Ok(())
    })
}

/// Lists a row for each site, order and day, by day, then by site, and then by start. None is left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_rows(
    response: *const gridlens_response,
    rows: *mut gridlens_response_row,
    rows_len: usize,
    row_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.list(args.handle(response, "response")?.0.rows(), rows, rows_len, row_size, n, "rows")
    })
}

/// Lists the rows summed up; `by` is a `GRIDLENS_BY_` constant. Regions and industries come in the order of their
/// names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_totals(
    response: *const gridlens_response,
    by: u32,
    totals: *mut gridlens_response_total,
    totals_len: usize,
    total_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let found = args.handle(response, "response")?.0.totals(group_by(by)?)?;
        args.list(&found, totals, totals_len, total_size, n, "totals")
    })
}

/// Lists each day's clusters, from the deepest cut to the shallowest. The baseline method has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_clusters(
    response: *const gridlens_response,
    clusters: *mut gridlens_response_cluster,
    clusters_len: usize,
    cluster_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.list(args.handle(response, "response")?.0.clusters(), clusters, clusters_len, cluster_size, n, "clusters")
    })
}

/// Lists each day's silhouette and SSE for every number of clusters that was tried. The baseline method has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_trials(
    response: *const gridlens_response,
    trials: *mut gridlens_response_trial,
    trials_len: usize,
    trial_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.list(args.handle(response, "response")?.0.trials(), trials, trials_len, trial_size, n, "trials")
    })
}

/// Ends the grades of a period.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_free(response: *mut gridlens_response) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(response) }
}
