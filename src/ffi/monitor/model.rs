//! Monitor: storing and sharing a model.

use std::ffi::c_char;

use crate::anomaly::monitor::Model;
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// What healthy operation of one plant looks like, with the thresholds of its alarms. A tag is one measured signal.
///
/// It is immutable: any number of threads may use it at once. End each reference with `gridlens_monitor_free`.
pub struct gridlens_monitor(pub(super) Model);

/// Reads a monitor that `gridlens_monitor_save` or the tool wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_load(
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_monitor,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_monitor(Model::load(args.input(bytes, len, "bytes")?)?))
    })
}

/// Writes a monitor as bytes, which give the same verdicts on every platform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_save(
    model: *const gridlens_monitor,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(model, "model")?.0.save()?)
    })
}

/// Makes a monitor for rows whose `n_cols` columns are `names`. It is an error if one of its tags is missing.
///
/// Any other columns are ignored, whatever they hold, and their names may repeat or be empty. The new monitor counts,
/// numbers and names columns as `names` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_bind(
    model: *const gridlens_monitor,
    names: *const *const c_char,
    n_cols: usize,
    out: *mut *mut gridlens_monitor,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let model = &args.handle(model, "model")?.0;
        out.put(gridlens_monitor(model.bind(&args.texts(names, n_cols, "names")?)?))
    })
}

/// Gives another reference to a monitor, which lives until the last one is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_retain(
    model: *const gridlens_monitor,
    out: *mut *mut gridlens_monitor,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_monitor(args.handle(model, "model")?.0.clone()))
    })
}

/// Ends one reference to a monitor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_free(model: *mut gridlens_monitor) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(model) }
}
