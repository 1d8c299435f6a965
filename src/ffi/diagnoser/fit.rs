//! Diagnosis: making a model.

use std::ffi::c_char;
use std::ptr::null;

use super::model::{GRIDLENS_NO_CLASS, class_of, gridlens_diagnoser};
use crate::base::{Result, fail, limits, memory};
use crate::diagnosis::{self, Category, Examples, FoldsBy, ImportOptions, Model, Preset, Single};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::options::{self, Options, stated};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Three stages, each stopped early and fitted to held-out scores. The default, and the most accurate.
pub const GRIDLENS_DIAGNOSER_PRESET_STACK: u32 = 0;
/// One boosted model, for small devices.
pub const GRIDLENS_DIAGNOSER_PRESET_SINGLE: u32 = 1;
/// The published stack for charging piles, with its fixed sizes.
pub const GRIDLENS_DIAGNOSER_PRESET_PUBLISHED: u32 = 2;

/// In the options: hold out by group if there are groups, or else by time, or else by order if the rows are in runs, or
/// else at random. In a diagnoser's description: it does not know, as it was imported or comes from gridlens 1.0.
pub const GRIDLENS_FOLDS_AUTO: u32 = 0;
/// Hold out single rows, drawn at random. This is right only for independent rows.
pub const GRIDLENS_FOLDS_RANDOM: u32 = 1;
/// Hold out whole runs of rows, found from their order.
pub const GRIDLENS_FOLDS_ORDER: u32 = 2;
/// Hold out whole runs of rows, found from their times.
pub const GRIDLENS_FOLDS_TIME: u32 = 3;
/// Hold out whole groups.
pub const GRIDLENS_FOLDS_GROUP: u32 = 4;

/// How to fit a diagnoser.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_options {
    /// Set by `gridlens_diagnoser_options_init`.
    pub struct_size: u32,
    /// A `GRIDLENS_DIAGNOSER_PRESET_` constant.
    pub preset: u32,
    /// The class that means healthy. With the default, `GRIDLENS_NO_CLASS`, it is the one with a name such as
    /// "healthy", "normal", "ok" or "0", if there is just one.
    pub healthy_class: i32,
    /// Must be 0.
    pub reserved: u32,
    /// The probability of all faults together from which the verdict is the most probable fault. It needs a healthy
    /// class. With the default, 0, the verdict is the most probable class.
    pub threshold: f64,
    /// The seed of every random draw; 0 by default.
    pub seed: u64,
    /// For `GRIDLENS_DIAGNOSER_PRESET_SINGLE` alone: exactly this many rounds. With the default, 0, cross-validation
    /// chooses.
    pub rounds: u32,
    /// For `GRIDLENS_DIAGNOSER_PRESET_SINGLE` alone: the depth of a tree, up to 16. With the default, 0, a tree has 31
    /// leaves.
    pub max_depth: u32,
    /// For `GRIDLENS_DIAGNOSER_PRESET_SINGLE` alone: the learning rate, up to 1. The default, 0, means 0.1.
    pub rate: f64,
    /// The share of rows of known classes that get the unknown flag, up to 0.5; 0.02 by default, and 0 for none.
    pub false_flags: f64,
    /// What is held out together: a `GRIDLENS_FOLDS_` constant.
    pub folds: u32,
    /// If not 0, learn even from a category that gives the label away, or whose common values cover few of its rows.
    pub keep_categories: u32,
}

// SAFETY: the size comes first, and the 4-byte numbers come in pairs.
unsafe impl Options for gridlens_diagnoser_options {}

impl Default for gridlens_diagnoser_options {
    fn default() -> Self {
        Self {
            struct_size: 0,
            preset: GRIDLENS_DIAGNOSER_PRESET_STACK,
            healthy_class: GRIDLENS_NO_CLASS,
            reserved: 0,
            threshold: 0.0,
            seed: 0,
            rounds: 0,
            max_depth: 0,
            rate: 0.0,
            false_flags: diagnosis::Options::default().false_flags,
            folds: GRIDLENS_FOLDS_AUTO,
            keep_categories: 0,
        }
    }
}

impl gridlens_diagnoser_options {
    fn parse(self) -> Result<diagnosis::Options> {
        options::check_reserved(self.reserved)?;
        let preset = match self.preset {
            GRIDLENS_DIAGNOSER_PRESET_STACK => Preset::Stack,
            GRIDLENS_DIAGNOSER_PRESET_SINGLE => Preset::Single,
            GRIDLENS_DIAGNOSER_PRESET_PUBLISHED => Preset::Published,
            unknown => fail!(InvalidArgument, "the preset {unknown} is no GRIDLENS_DIAGNOSER_PRESET_ constant"),
        };
        let folds = match self.folds {
            GRIDLENS_FOLDS_AUTO => None,
            GRIDLENS_FOLDS_RANDOM => Some(FoldsBy::Random),
            GRIDLENS_FOLDS_ORDER => Some(FoldsBy::Order),
            GRIDLENS_FOLDS_TIME => Some(FoldsBy::Time),
            GRIDLENS_FOLDS_GROUP => Some(FoldsBy::Group),
            unknown => fail!(InvalidArgument, "folds is {unknown}, which is no GRIDLENS_FOLDS_ constant"),
        };
        let (rounds, max_depth) = (stated(self.rounds as usize), stated(self.max_depth as usize));
        Ok(diagnosis::Options {
            preset,
            single: Single { rounds, max_depth, rate: stated(self.rate) },
            healthy: class_of(self.healthy_class),
            threshold: stated(self.threshold),
            seed: self.seed,
            folds,
            false_flags: self.false_flags,
            keeps_categories: self.keep_categories != 0,
        })
    }
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_options_init(
    options: *mut gridlens_diagnoser_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Fits a diagnoser to `n_rows` labelled rows of two or more classes.
///
/// `names` holds `n_cols` column names, or is NULL for `x0`, `x1` and so on. `labels` holds each row's class, as a
/// position in `class_names`. `weights` holds how much each row counts, or is NULL; to weigh a class, weigh its rows. A
/// row of weight 0, or with nothing in it, is left out.
///
/// Pass the rows of a log in their order: fitting notices that they are in runs, and holds out whole runs. For rows with
/// groups, times or categories, use `gridlens_diagnoser_fit_table`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_fit(
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    names: *const *const c_char,
    labels: *const i32,
    weights: *const f64,
    class_names: *const *const c_char,
    n_classes: usize,
    options: *const gridlens_diagnoser_options,
    out: *mut *mut gridlens_diagnoser,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    let (groups, times_ms, sizes, values) = (null(), null(), null(), null());
    // SAFETY: the same contract.
    unsafe {
        gridlens_diagnoser_fit_table(
            rows,
            n_rows,
            n_cols,
            names,
            labels,
            weights,
            groups,
            times_ms,
            sizes,
            values,
            class_names,
            n_classes,
            options,
            out,
            control,
            error,
        )
    }
}

/// As `gridlens_diagnoser_fit`, with what else a table may tell. Each of the four further lists may be NULL.
///
/// `groups` holds each row's group, such as its machine or its day, as any number. `times_ms` holds each row's time.
/// They decide what is held out together (see `GRIDLENS_FOLDS_AUTO`), and are not learned from.
///
/// `category_sizes` holds 0 for each column of measurements, and for a category the number of its values. A row then
/// holds a code there, from 0 to below that number, or NaN. `category_values` names the values of the first category in
/// the order of their codes, then those of the next, and so on. Without it each value is named by its code. A category
/// that is left out (see `gridlens_diagnoser_signals`) keeps its place in a row, and is never read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_fit_table(
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    names: *const *const c_char,
    labels: *const i32,
    weights: *const f64,
    groups: *const i64,
    times_ms: *const i64,
    category_sizes: *const u32,
    category_values: *const *const c_char,
    class_names: *const *const c_char,
    n_classes: usize,
    options: *const gridlens_diagnoser_options,
    out: *mut *mut gridlens_diagnoser,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let names = args.column_names(names, n_cols)?;
        // Read as unsigned, a negative label lies past every class, and is refused as no label.
        let labels = args.input(labels.cast::<u32>(), n_rows, "labels")?;
        let weights = args.optional_input(weights, n_rows, "weights")?;
        let groups = args.optional_input(groups, n_rows, "groups")?;
        let times_ms = args.optional_input(times_ms, n_rows, "times_ms")?;
        let sizes = args.optional_input(category_sizes, n_cols, "category_sizes")?.unwrap_or_default();
        let n_values = limits::CATEGORY_VALUES.check(sizes.iter().copied().map(u64::from).sum::<u64>())?;
        let values = match args.optional_texts(category_values, n_values, "category_values")? {
            Some(values) => values,
            None => memory::collect(sizes.iter().flat_map(|&size| 0..size).map(|code| code.to_string()))?,
        };
        let classes = args.texts(class_names, limits::CLASSES.check(n_classes)?, "class_names")?;
        let options = args.options(options, "options")?.parse()?;
        let categories = categories(sizes, &values)?;
        let examples =
            Examples { weights, groups, times_ms, categories, ..Examples::new(rows, &names, labels, &classes) };
        let (model, held_out) = Model::fit_evaluated(&examples, &options, args.control(control)?)?;
        out.put(gridlens_diagnoser(model.into(), Some(held_out.into())))
    })
}

fn categories<'a>(sizes: &[u32], values: &'a [String]) -> Result<Vec<Category<'a>>> {
    let mut values = values.iter().map(String::as_str);
    let marked = sizes.iter().enumerate().filter(|&(_, &size)| size > 0);
    memory::try_collect(
        marked.map(|(column, &size)| {
            Ok(Category { column, values: memory::collect(values.by_ref().take(size as usize))? })
        }),
    )
}

/// Makes a diagnoser from the bytes of LightGBM's text or XGBoost's JSON, as their `save_model` writes it. Its
/// probabilities are within 0.00001 of that library's. A model that cannot be scored so gives
/// `GRIDLENS_ERROR_UNSUPPORTED`, and a damaged file `GRIDLENS_ERROR_CORRUPT`.
///
/// `names` names the `n_cols` columns in the order of training, or is NULL for the file's own names. `class_names` names
/// the `n_classes` classes in the order of that library's probabilities, or is NULL for "0", "1" and so on.
/// `healthy_class` is as in `gridlens_diagnoser_options`. Save the diagnoser once, and load it from then on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_import(
    bytes: *const u8,
    len: usize,
    names: *const *const c_char,
    n_cols: usize,
    class_names: *const *const c_char,
    n_classes: usize,
    healthy_class: i32,
    out: *mut *mut gridlens_diagnoser,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let bytes = args.input(bytes, len, "bytes")?;
        let names = args.optional_texts(names, limits::COLUMNS.check(n_cols)?, "names")?;
        let classes = args.optional_texts(class_names, limits::CLASSES.check(n_classes)?, "class_names")?;
        let [columns, classes] =
            [&names, &classes].map(|list| Some(list.as_ref()?.iter().map(String::as_str).collect()));
        let options = ImportOptions { columns, classes, healthy: class_of(healthy_class), threshold: None };
        out.put(Model::import(bytes, &options, args.control(control)?)?.into())
    })
}
