//! Isolation forest: storing and sharing a model.

use std::ffi::c_char;
use std::sync::Arc;

use crate::anomaly::Model;
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// An isolation forest, which scores rows of any features by how strange they are.
///
/// It is immutable: any number of threads may use it at once. End each reference with `gridlens_iforest_free`.
pub struct gridlens_iforest(pub(super) Arc<Model>);

impl From<Model> for gridlens_iforest {
    fn from(model: Model) -> Self {
        Self(Arc::new(model))
    }
}

/// Reads a forest that `gridlens_iforest_save` or the tool wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_load(
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_iforest,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(Model::load(args.input(bytes, len, "bytes")?)?.into())
    })
}

/// Writes a forest as bytes, which give the same scores on every platform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_save(
    model: *const gridlens_iforest,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(model, "model")?.0.save()?)
    })
}

/// Makes a forest for rows whose `n_cols` columns are `names`. It is an error if one of its own is missing.
///
/// Any others are ignored, whatever they hold, and their names may repeat or be empty. The new forest counts, numbers
/// and names columns as `names` does. An ignored column has no range, and a share of 0 in every explanation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_bind(
    model: *const gridlens_iforest,
    names: *const *const c_char,
    n_cols: usize,
    out: *mut *mut gridlens_iforest,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let model = &args.handle(model, "model")?.0;
        out.put(model.bind(&args.texts(names, n_cols, "names")?)?.into())
    })
}

/// Gives another reference to a forest, which lives until the last one is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_retain(
    model: *const gridlens_iforest,
    out: *mut *mut gridlens_iforest,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_iforest(Arc::clone(&args.handle(model, "model")?.0)))
    })
}

/// Ends one reference to a forest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_free(model: *mut gridlens_iforest) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(model) }
}
