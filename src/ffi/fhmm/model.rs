//! Disaggregation: storing and sharing a model.

use std::ffi::c_char;

use crate::base::limits;
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard};
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::fhmm::Model;

/// A disaggregation model, which splits the power at a mains meter into that of each appliance.
///
/// It is immutable: any number of threads may use it at once. End each reference with `gridlens_fhmm_free`.
pub struct gridlens_fhmm(pub(in crate::ffi) Model);

/// Reads a model that `gridlens_fhmm_save` or the tool wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_load(
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_fhmm,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_fhmm(Model::load(args.input(bytes, len, "bytes")?)?))
    })
}

/// Writes a model as bytes, which give the same results on every platform. They keep the order of its appliances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_save(
    model: *const gridlens_fhmm,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(model, "model")?.0.save()?)
    })
}

/// Makes a model whose results have a column for each of `names`, in that order. It shares the tables of `model`.
///
/// They may be some of its appliances; the others are still inferred, and left out. Or they may be all of them and
/// more. The extra columns are then ignored in a table of sub-meters, and are missing (NaN) in every result. A list
/// that both lacks an appliance and has an unknown name is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_bind(
    model: *const gridlens_fhmm,
    names: *const *const c_char,
    n_appliances: usize,
    out: *mut *mut gridlens_fhmm,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let names = args.texts(names, limits::APPLIANCES.check(n_appliances)?, "names")?;
        out.put(gridlens_fhmm(args.handle(model, "model")?.0.bind(&names)?))
    })
}

/// Gives another reference to a model, which lives until the last one is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_retain(
    model: *const gridlens_fhmm,
    out: *mut *mut gridlens_fhmm,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_fhmm(args.handle(model, "model")?.0.clone()))
    })
}

/// Ends one reference to a model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_free(model: *mut gridlens_fhmm) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(model) }
}
