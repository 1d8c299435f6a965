//! Disaggregation: energy for a bill.

use super::model::gridlens_fhmm;
use crate::base::{limits, memory};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::outputs::Records;
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::fhmm::{Bill, Energy};

/// One appliance's energy in one period. The truth lies from `low_kwh` to `high_kwh` nine times in ten.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_kwh {
    /// The estimate; NaN in an extra column of a bound model.
    pub kwh: f64,
    /// The lower end of the interval. It is never negative.
    pub low_kwh: f64,
    /// The upper end.
    pub high_kwh: f64,
}

/// One period of a bill. Every energy is for the part of it that has readings, and is not scaled up.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_bill {
    /// When the period starts, in Unix milliseconds.
    pub start_ms: i64,
    /// When it ends.
    pub end_ms: i64,
    /// The share of it that has readings.
    pub coverage: f64,
    /// The energy of mains.
    pub mains_kwh: f64,
    /// The energy of mains that no appliance accounts for. It is NaN for a model that exports.
    pub other_kwh: f64,
    /// The lower end of its 90 % interval.
    pub other_low_kwh: f64,
    /// The upper end.
    pub other_high_kwh: f64,
}

/// Writes a bill as the period numbered `index`.
pub(super) fn write_bill(
    bill: &Bill,
    index: usize,
    bills: &mut Records<gridlens_fhmm_bill>,
    energies: &mut Records<gridlens_fhmm_kwh>,
) {
    let &Bill { ref period_ms, coverage, mains_kwh, ref appliances, other } = bill;
    let (start_ms, end_ms) = (period_ms.start, period_ms.end);
    let Energy { kwh: other_kwh, low_kwh: other_low_kwh, high_kwh: other_high_kwh } = other;
    bills.set(
        index,
        gridlens_fhmm_bill { start_ms, end_ms, coverage, mains_kwh, other_kwh, other_low_kwh, other_high_kwh },
    );
    for (cell, &Energy { kwh, low_kwh, high_kwh }) in (index * appliances.len()..).zip(appliances) {
        energies.set(cell, gridlens_fhmm_kwh { kwh, low_kwh, high_kwh });
    }
}

/// Gives each appliance's energy in each of `n_periods` periods, with a 90 % interval.
///
/// The series is that of `gridlens_fhmm_decode_inputs`, in watts, and `start_ms` must be known. `periods_ms` has a
/// start and an end for each period, in any order; they must not overlap. A sample that lies in two is shared between
/// them. `bills` gets one for each period, and `energies` a row for each with a column for each appliance. Pass
/// `sizeof *bills` and `sizeof *energies` as the sizes.
///
/// This is not the sum of decoded power, which is too low for a load that is mostly off. A model that was fitted to
/// under four days is `GRIDLENS_ERROR_BAD_DATA`. One that held no trial in this home gives wide intervals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_energy(
    model: *const gridlens_fhmm,
    mains: *const f64,
    inputs: *const f64,
    n: usize,
    n_inputs: usize,
    start_ms: i64,
    period_ms: i64,
    periods_ms: *const i64,
    n_periods: usize,
    bills: *mut gridlens_fhmm_bill,
    bills_len: usize,
    bill_size: usize,
    energies: *mut gridlens_fhmm_kwh,
    energies_len: usize,
    energy_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let mains = args.input(mains, n, "mains")?;
        let inputs = args.meter_inputs(inputs, n, n_inputs, start_ms)?;
        let edges = args.input(periods_ms, 2 * limits::BILLING_PERIODS.check(n_periods)?, "periods_ms")?;
        let mut bills = args.records(bills, bills_len, bill_size, n_periods, "bills")?;
        let mut energies =
            args.records(energies, energies_len, energy_size, n_periods * model.names().len(), "energies")?;
        let periods_ms = memory::collect(edges.as_chunks().0.iter().map(|&[start, end]| start..end))?;
        let found = model.energy(mains, &inputs, period_ms, &periods_ms, args.control(control)?)?;
        found.iter().enumerate().for_each(|(index, bill)| write_bill(bill, index, &mut bills, &mut energies));
        Ok(())
    })
}
