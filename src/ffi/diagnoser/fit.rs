//! Diagnosis: making a model.

use std::ffi::c_char;

use super::model::{GRIDLENS_NO_CLASS, class_of, gridlens_diagnoser};
use crate::base::{Result, fail, limits};
use crate::diagnosis::{self, Examples, Model, Preset, Single};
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
        let (rounds, max_depth) = (stated(self.rounds as usize), stated(self.max_depth as usize));
        Ok(diagnosis::Options {
            preset,
            single: Single { rounds, max_depth, rate: stated(self.rate) },
            healthy: class_of(self.healthy_class),
            threshold: stated(self.threshold),
            seed: self.seed,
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
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let names = args.column_names(names, n_cols)?;
        // Read as unsigned, a negative label lies past every class, and is refused as no label.
        let labels = args.input(labels.cast::<u32>(), n_rows, "labels")?;
        let weights = args.optional_input(weights, n_rows, "weights")?;
        let classes = args.texts(class_names, limits::CLASSES.check(n_classes)?, "class_names")?;
        let options = args.options(options, "options")?.parse()?;
        let examples = Examples { weights, ..Examples::new(rows, &names, labels, &classes) };
        let (model, held_out) = Model::fit_evaluated(&examples, &options, args.control(control)?)?;
        out.put(gridlens_diagnoser(model.into(), Some(held_out.into())))
    })
}
