//! Disaggregation: impossible readings.

use super::model::gridlens_fhmm;
use crate::base::Control;
use crate::ffi::guard::{guard, peek};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Finds the samples of mains that decoding takes for missing: error codes and spikes far beyond the span of the mains
/// that the model was trained on or adapted to. A model without a stored span takes 12 kW for it.
///
/// `impossible` may be NULL, or gets 1 for each such sample and 0 for the others. `*count` becomes their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_screen(
    model: *const gridlens_fhmm,
    mains: *const f64,
    n: usize,
    impossible: *mut u8,
    impossible_len: usize,
    count: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let count = args.value(count, 0, "count")?;
        let (model, mains) = (&args.handle(model, "model")?.0, args.input(mains, n, "mains")?);
        let flags = args.optional_output(impossible, impossible_len, n, "impossible")?.unwrap_or_default();
        flags.fill(0);
        let flag = |row: usize| flags.get_mut(row).into_iter().for_each(|flag| *flag = 1);
        *count = model.find_impossible(mains, Control::NONE, flag)?.count;
        Ok(())
    })
}

/// The impossible readings that `gridlens_fhmm_fit` or `gridlens_fhmm_adapt` left out of this model. It is 0 for a
/// model that was loaded, and for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_impossible_count(model: *const gridlens_fhmm) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.impossible().count) }
}

/// Makes a model that takes error codes and spikes for real readings in decoding, streams and adapting, and does not
/// doubt the unit of mains. It shares the tables of `model`, and is saved as `model` is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_keep_readings(
    model: *const gridlens_fhmm,
    out: *mut *mut gridlens_fhmm,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_fhmm(args.handle(model, "model")?.0.keeping_readings()))
    })
}
