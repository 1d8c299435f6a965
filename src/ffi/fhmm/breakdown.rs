//! Disaggregation: where the energy of mains went.

use super::model::gridlens_fhmm;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::fhmm::{Portion, PowerHistogram};

/// The energy of mains, if power is in watts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_mains_usage {
    /// All of it.
    pub kwh: f64,
    /// What no appliance accounts for. It is never negative.
    pub other_kwh: f64,
    /// `other_kwh` over `kwh`.
    pub other_share: f64,
    /// The rows in which mains was missing or impossible.
    pub n_missing_rows: u64,
}

/// The energy of one appliance, and a histogram of its power while it was on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_usage {
    /// Its energy, over the rows in which mains is known.
    pub kwh: f64,
    /// That energy over the energy of mains.
    pub share: f64,
    /// The width of a bin of the histogram. The first starts at 0.
    pub bin_watts: f64,
    /// The rows in each bin. The last also holds those that lie above it.
    pub on_rows: [u64; 60],
}

/// Adds up `n` rows of `mains` and of `watts`, which may be decoded or come from sub-meters. `appliances` gets a record
/// for each appliance. Pass `sizeof *total` and `sizeof *appliances` as the sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_breakdown(
    model: *const gridlens_fhmm,
    mains: *const f64,
    watts: *const f64,
    n: usize,
    total: *mut gridlens_fhmm_mains_usage,
    total_size: usize,
    appliances: *mut gridlens_fhmm_usage,
    appliances_len: usize,
    appliance_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let width = model.names().len();
        let (mains, watts) = (args.input(mains, n, "mains")?, args.matrix(watts, n, width, "watts")?);
        let mut total = args.records(total, 1, total_size, 1, "total")?;
        let mut records = args.records(appliances, appliances_len, appliance_size, width, "appliances")?;
        let found = model.breakdown(mains, watts)?;
        let (Portion { kwh: other_kwh, share: other_share }, kwh) = (found.other_load(), found.mains_kwh());
        total
            .set(0, gridlens_fhmm_mains_usage { kwh, other_kwh, other_share, n_missing_rows: found.missing_samples() });
        for (column, (Portion { kwh, share }, histogram)) in found.appliances().zip(found.histograms()).enumerate() {
            let PowerHistogram { bin_watts, samples } = *histogram;
            records.set(column, gridlens_fhmm_usage { kwh, share, bin_watts, on_rows: samples });
        }
        Ok(())
    })
}
