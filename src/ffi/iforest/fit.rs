//! Isolation forest: making a model.

use std::ffi::c_char;

use super::model::gridlens_iforest;
use crate::anomaly::{self, Model, TreeArrays};
use crate::base::{Result, ensure};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::options::{self, Options, stated};
use crate::ffi::resample::keeps_readings;
use crate::ffi::status::{gridlens_error, gridlens_status};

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
    /// 1 learns from error codes and far values too. By default they are impossible, and so missing.
    pub keep_readings: u32,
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
            keep_readings: 0,
            contamination: 0.0,
            seed,
        }
    }
}

impl gridlens_iforest_options {
    fn parse(self) -> Result<anomaly::Options> {
        Ok(anomaly::Options {
            trees: self.trees as usize,
            sample_rows: self.sample_rows as usize,
            contamination: stated(self.contamination),
            seed: self.seed,
            keep_readings: keeps_readings(self.keep_readings)?,
        })
    }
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
///
/// Impossible values are left out, and `gridlens_iforest_impossible_count` counts them. Scoring leaves nothing out.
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

/// For `gridlens_iforest_from_trees`: values are rounded to single precision to be compared, as in scikit-learn.
pub const GRIDLENS_IFOREST_SINGLE_PRECISION: u32 = 1;

/// Makes a forest of trees that were grown elsewhere, on `sample_rows` rows each.
///
/// The arrays are those of scikit-learn's `tree_` objects, joined end to end. `tree_sizes` holds each tree's number of
/// nodes, and the next six hold `n_nodes` elements each. `left` and `right` are positions within a tree, or -1 at a
/// leaf. A value of `column` up to `split_at` goes left. `node_rows` counts the training rows that reached a node. When
/// `missing_left` is NULL, a missing value follows the larger child.
///
/// `flags` is 0 or `GRIDLENS_IFOREST_SINGLE_PRECISION`. A score above `threshold` is an anomaly. The forest has no
/// ranges until `gridlens_iforest_calibrate`.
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
        ensure!(flags <= GRIDLENS_IFOREST_SINGLE_PRECISION, InvalidArgument, "flags {flags} holds an unknown flag");
        let trees = TreeArrays {
            tree_sizes: args.input(tree_sizes, n_trees, "tree_sizes")?,
            left: args.input(left, n_nodes, "left")?,
            right: args.input(right, n_nodes, "right")?,
            column: args.input(column, n_nodes, "column")?,
            threshold: args.input(split_at, n_nodes, "split_at")?,
            rows: args.input(node_rows, n_nodes, "node_rows")?,
            missing_left: args.optional_input(missing_left, n_nodes, "missing_left")?.unwrap_or_default(),
            sample_rows,
            single_precision: flags == GRIDLENS_IFOREST_SINGLE_PRECISION,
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
