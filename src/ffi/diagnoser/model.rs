//! Diagnosis: storing and sharing a model.

use std::ffi::c_char;
use std::sync::Arc;

use crate::base::limits;
use crate::diagnosis::{Evaluation, Model};
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard};
use crate::ffi::options::stated;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// A diagnoser, which turns a machine's signals into a fault class with probabilities.
///
/// It is immutable: any number of threads may use it at once. End each reference with `gridlens_diagnoser_free`.
#[derive(Clone)]
pub struct gridlens_diagnoser(
    pub(super) Arc<Model>,
    /// The record on the rows that fitting held out, which a model's file does not keep.
    pub(super) Option<Arc<Evaluation>>,
);

impl From<Model> for gridlens_diagnoser {
    fn from(model: Model) -> Self {
        Self(Arc::new(model), None)
    }
}

/// In place of a class's position: no class.
pub const GRIDLENS_NO_CLASS: i32 = -1;

pub(super) fn class_code(class: Option<usize>) -> i32 {
    class.map_or(GRIDLENS_NO_CLASS, |class| class as i32)
}

/// A negative code other than [`GRIDLENS_NO_CLASS`] becomes a position past every class, and is refused as one.
pub(super) fn class_of(code: i32) -> Option<usize> {
    (code != GRIDLENS_NO_CLASS).then_some(code.cast_unsigned() as usize)
}

/// Reads a diagnoser that `gridlens_diagnoser_save` or the tool wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_load(
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_diagnoser,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(Model::load(args.input(bytes, len, "bytes")?)?.into())
    })
}

/// Writes a diagnoser as bytes, which give the same probabilities on every platform. They keep the order of its columns
/// and classes, and its threshold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_save(
    model: *const gridlens_diagnoser,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(model, "model")?.0.save()?)
    })
}

/// Makes a diagnoser for rows whose `n_cols` columns are `names`, which gives its classes in the order of
/// `class_names`. Either list may be NULL, to keep that order. A class that only one side has is an error.
///
/// It is an error if one of the diagnoser's columns is missing. Any others are ignored, whatever they hold, and their
/// names may repeat or be empty. The new diagnoser counts and numbers columns as `names` does. An ignored column has an
/// importance and an effect of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_bind(
    model: *const gridlens_diagnoser,
    names: *const *const c_char,
    n_cols: usize,
    class_names: *const *const c_char,
    n_classes: usize,
    out: *mut *mut gridlens_diagnoser,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let mut bound = Model::clone(&args.handle(model, "model")?.0);
        if let Some(names) = args.optional_texts(names, limits::COLUMNS.check(n_cols)?, "names")? {
            bound = bound.bind(&names)?;
        }
        if let Some(names) = args.optional_texts(class_names, limits::CLASSES.check(n_classes)?, "class_names")? {
            bound = bound.bind_classes(&names)?;
        }
        out.put(bound.into())
    })
}

/// Makes a diagnoser with the same trees and another `threshold`, which is as in `gridlens_diagnoser_options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_with_threshold(
    model: *const gridlens_diagnoser,
    threshold: f64,
    out: *mut *mut gridlens_diagnoser,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(args.handle(model, "model")?.0.with_threshold(stated(threshold))?.into())
    })
}

/// Gives another reference to a diagnoser, which lives until the last one is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_retain(
    model: *const gridlens_diagnoser,
    out: *mut *mut gridlens_diagnoser,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(args.handle(model, "model")?.clone())
    })
}

/// Ends one reference to a diagnoser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_free(model: *mut gridlens_diagnoser) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(model) }
}
