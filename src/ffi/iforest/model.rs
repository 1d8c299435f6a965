//! Making, storing and describing an isolation forest.

use std::ffi::c_char;
use std::sync::Arc;

use crate::anomaly::{self, Model, TreeArrays};
use crate::base::{Result, ensure};
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard, peek, peek_text};
use crate::ffi::options::{self, Options};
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

/// How to fit an isolation forest.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_iforest_options {
    /// Set by `gridlens_iforest_options_init`.
    pub struct_size: u32,
    /// The number of trees; 100 by default.
    pub trees: u32,
    /// The rows that each tree is grown on; 256 by default. More than 256 score several times slower.
    pub sample_rows: u32,
    /// Must be 0.
    pub reserved: u32,
    /// The share of the training rows to call anomalies, up to 0.5. With the default, 0, the threshold is the score
    /// that 1 % of them exceed, kept within 0.5 to 0.8.
    pub contamination: f64,
    /// The seed of the random splits; 0 by default.
    pub seed: u64,
}

// SAFETY: four `u32`s, the size first, then two 8-byte numbers.
unsafe impl Options for gridlens_iforest_options {}

impl Default for gridlens_iforest_options {
    fn default() -> Self {
        let anomaly::Options { trees, sample_rows, seed, .. } = anomaly::Options::default();
        Self {
            struct_size: 0,
            trees: trees as u32,
            sample_rows: sample_rows as u32,
            reserved: 0,
            contamination: 0.0,
            seed,
        }
    }
}

impl gridlens_iforest_options {
    fn parse(self) -> Result<anomaly::Options> {
        options::check_reserved(self.reserved)?;
        Ok(anomaly::Options {
            trees: self.trees as usize,
            sample_rows: self.sample_rows as usize,
            contamination: stated(self.contamination),
            seed: self.seed,
        })
    }
}

fn stated(contamination: f64) -> Option<f64> {
    (contamination != 0.0).then_some(contamination)
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_options_init(
    options: *mut gridlens_iforest_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Fits a forest to `n_rows` unlabelled rows. `names` holds `n_cols` column names, or is NULL for `x0`, `x1` and so on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_fit(
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    names: *const *const c_char,
    options: *const gridlens_iforest_options,
    out: *mut *mut gridlens_iforest,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let names = args.column_names(names, n_cols)?;
        let options = args.options(options, "options")?.parse()?;
        out.put(Model::fit(rows, &names, &options, args.control(control)?)?.into())
    })
}

/// For `gridlens_iforest_from_trees`: a value is rounded to single precision before it is compared, as in scikit-learn.
pub const GRIDLENS_TREES_SINGLE_PRECISION: u32 = 1;

/// Makes a forest of trees that were grown elsewhere, on `sample_rows` rows each.
///
/// The arrays are those of scikit-learn's `tree_` objects, joined end to end. `tree_sizes` holds each tree's number of
/// nodes, and the next six hold `n_nodes` elements each. `left` and `right` are positions within a tree, or -1 at a
/// leaf. A value of `column` up to `split_at` goes left. `node_rows` counts the training rows that reached a node. When
/// `missing_left` is NULL, a missing value follows the larger child. `flags` is 0 or `GRIDLENS_TREES_SINGLE_PRECISION`.
///
/// A score above `threshold` is an anomaly. The forest has no ranges until `gridlens_iforest_calibrate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_from_trees(
    tree_sizes: *const i64,
    n_trees: usize,
    left: *const i64,
    right: *const i64,
    column: *const i64,
    split_at: *const f64,
    node_rows: *const i64,
    missing_left: *const u8,
    n_nodes: usize,
    names: *const *const c_char,
    n_cols: usize,
    sample_rows: u32,
    threshold: f64,
    flags: u32,
    out: *mut *mut gridlens_iforest,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        ensure!(flags <= GRIDLENS_TREES_SINGLE_PRECISION, InvalidArgument, "flags {flags} holds an unknown flag");
        let trees = TreeArrays {
            tree_sizes: args.input(tree_sizes, n_trees, "tree_sizes")?,
            left: args.input(left, n_nodes, "left")?,
            right: args.input(right, n_nodes, "right")?,
            column: args.input(column, n_nodes, "column")?,
            threshold: args.input(split_at, n_nodes, "split_at")?,
            rows: args.input(node_rows, n_nodes, "node_rows")?,
            missing_left: args.optional_input(missing_left, n_nodes, "missing_left")?.unwrap_or_default(),
            sample_rows,
            single_precision: flags == GRIDLENS_TREES_SINGLE_PRECISION,
        };
        out.put(Model::from_trees(trees, &args.column_names(names, n_cols)?, threshold)?.into())
    })
}

/// Makes a forest with the same trees, and with the threshold and ranges that `gridlens_iforest_fit` would take from
/// `rows`. `contamination` is as in the options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_calibrate(
    model: *const gridlens_iforest,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    contamination: f64,
    out: *mut *mut gridlens_iforest,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        out.put(model.calibrate(rows, stated(contamination), args.control(control)?)?.into())
    })
}

/// Makes a forest that takes its columns in the order of `names`. A name that only one side has is an error.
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

/// Writes two numbers for each column: the least and the most that it was in training, a few absurd values aside, or NaN if it had no value.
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
