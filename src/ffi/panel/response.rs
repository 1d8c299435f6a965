//! Site profiling: grading the response to orders.

use super::fill::{day, gridlens_panel, group_by, period};
use super::response_rows::{
    gridlens_response_cluster, gridlens_response_row, gridlens_response_total, gridlens_response_trial,
};
use crate::base::{Result, ensure, fail};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::options::{self, Options};
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::profile::response::{self, Curves, Method, Response};

/// The grades of a period. It is immutable, for any number of threads. End it with `gridlens_response_free`.
///
/// Each of its lists is read alike. Pass `sizeof` an element as the size. `*n` becomes the length of the list; with
/// NULL and a length of 0, nothing else is done.
pub struct gridlens_response(Response);

/// A site is graded by its own cut.
pub const GRIDLENS_RESPONSE_METHOD_BASELINE: u32 = 0;
/// Each day's sites are clustered by seven ratios, and a site is graded by its cluster's median cut.
pub const GRIDLENS_RESPONSE_METHOD_CLUSTERS: u32 = 1;

/// How to grade.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_options {
    /// Set by `gridlens_response_options_init`.
    pub struct_size: u32,
    /// A `GRIDLENS_RESPONSE_METHOD_` constant; the baseline by default.
    pub method: u32,
    /// 1 grades a site that is silent, but had load in the last 30 days, as full. By default it has no grade.
    pub silent_is_full: u32,
    /// For clusters: the days before the order that the first ratio compares with; 3 by default.
    pub days_before: u32,
    /// For clusters: the seed of k-means; 0 by default.
    pub seed: u64,
}

// SAFETY: four `u32`s, the size first, then a `u64`.
unsafe impl Options for gridlens_response_options {}

impl Default for gridlens_response_options {
    fn default() -> Self {
        let response::Options { days_before, seed, .. } = response::Options::default();
        Self {
            struct_size: 0,
            method: GRIDLENS_RESPONSE_METHOD_BASELINE,
            silent_is_full: 0,
            days_before: days_before as u32,
            seed,
        }
    }
}

impl gridlens_response_options {
    fn parse(self) -> Result<response::Options> {
        let method = match self.method {
            GRIDLENS_RESPONSE_METHOD_BASELINE => Method::Baseline,
            GRIDLENS_RESPONSE_METHOD_CLUSTERS => Method::Clusters,
            other => fail!(InvalidArgument, "method {other} is not a GRIDLENS_RESPONSE_METHOD_ constant"),
        };
        let Self { silent_is_full, days_before, seed, .. } = self;
        ensure!(silent_is_full <= 1, InvalidArgument, "silent_is_full is {silent_is_full}, not 0 or 1");
        Ok(response::Options { method, silent_is_full: silent_is_full == 1, days_before: days_before as usize, seed })
    }
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_options_init(
    options: *mut gridlens_response_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Grades each site on each day from `first_day` to `last_day` on which it is under an order.
///
/// Judging a day uses no later day. It is an error when no order is in force then, or one lies outside the data.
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

/// Writes two rows of 24 hourly means in kW: a site's load on an ordered day, then its baseline.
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

/// Lists a row for each site and ordered day, by day and then by site. None is left out.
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
