//! Isolation forest: what a model holds.

use std::ffi::c_char;

use super::model::gridlens_iforest;
use crate::ffi::guard::{guard, peek, peek_text};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The number of columns; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_column_count(model: *const gridlens_iforest) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.columns().len()) }
}

/// A column's name, which lives as long as the forest; NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_column_name(model: *const gridlens_iforest, column: usize) -> *const c_char {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek_text(model, |model| model.0.columns().c_str(column)) }
}

/// The score above which a row is an anomaly; NaN for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_threshold(model: *const gridlens_iforest) -> f64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, f64::NAN, |model| model.0.threshold()) }
}

/// The impossible values that `gridlens_iforest_fit` or `gridlens_iforest_calibrate` left out of this forest. It is 0
/// for a forest that was loaded, and for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_impossible_count(model: *const gridlens_iforest) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.impossible().map(|impossible| impossible.count).sum()) }
}

/// Writes two numbers for each column: the least and the most that it was in training, a few absurd values aside.
/// They are NaN if it had no value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_ranges(
    model: *const gridlens_iforest,
    ranges: *mut f64,
    ranges_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let known = args.handle(model, "model")?.0.ranges();
        let ranges = args.output(ranges, ranges_len, 2 * known.len(), "ranges")?;
        for (place, range) in ranges.as_chunks_mut().0.iter_mut().zip(known) {
            *place = range.map_or([f64::NAN; 2], Into::into);
        }
        Ok(())
    })
}
