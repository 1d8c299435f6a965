//! Diagnosis: what a model holds, and how well it does.

use std::ffi::c_char;

use super::fit::{
    GRIDLENS_FOLDS_AUTO, GRIDLENS_FOLDS_GROUP, GRIDLENS_FOLDS_ORDER, GRIDLENS_FOLDS_RANDOM, GRIDLENS_FOLDS_TIME,
};
use super::model::{GRIDLENS_NO_CLASS, class_code, gridlens_diagnoser};
use crate::diagnosis::{ClassRuns, Evaluation, FoldsBy, Peer, Scores};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{guard, peek, peek_text};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The number of columns; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_column_count(model: *const gridlens_diagnoser) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.columns().len()) }
}

/// A column's name, which lives as long as the diagnoser; NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_column_name(
    model: *const gridlens_diagnoser,
    column: usize,
) -> *const c_char {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek_text(model, |model| model.0.columns().c_str(column)) }
}

/// The number of classes; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_class_count(model: *const gridlens_diagnoser) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.classes().len()) }
}

/// A class's name, which lives as long as the diagnoser; NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_class_name(
    model: *const gridlens_diagnoser,
    class_index: usize,
) -> *const c_char {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek_text(model, |model| model.0.classes().c_str(class_index)) }
}

/// The class that means healthy; `GRIDLENS_NO_CLASS` if none does, and for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_healthy_class(model: *const gridlens_diagnoser) -> i32 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, GRIDLENS_NO_CLASS, |model| class_code(model.0.healthy())) }
}

/// The diagnoser was fitted by gridlens.
pub const GRIDLENS_TRAINED_BY_GRIDLENS: u32 = 0;
/// It was imported from LightGBM.
pub const GRIDLENS_TRAINED_BY_LIGHTGBM: u32 = 1;
/// It was imported from XGBoost.
pub const GRIDLENS_TRAINED_BY_XGBOOST: u32 = 2;

/// What a diagnoser is made of.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_info {
    /// A `GRIDLENS_DIAGNOSER_PRESET_` constant. An imported diagnoser is a single model.
    pub preset: u32,
    /// How many stages it scores: 1, 3 or 4. In order they are its best boosted model alone, the blend of the first
    /// stage, the stacked trees of the second, and the network of the third. The last gives its answers.
    pub stages: u32,
    /// As in `gridlens_diagnoser_options`.
    pub threshold: f64,
    /// The number of trees in all stages.
    pub trees: u64,
    /// The number of leaves in all trees.
    pub leaves: u64,
    /// As in `gridlens_diagnoser_options`. It is 0 for a diagnoser without the unknown flag, such as an imported one or
    /// one from gridlens 1.0.
    pub false_flags: f64,
    /// What fitting held out together: a `GRIDLENS_FOLDS_` constant.
    pub folds: u32,
    /// The number of folds.
    pub fold_count: u32,
    /// The groups, runs, blocks or rows that were dealt into them.
    pub fold_units: u64,
    /// A `GRIDLENS_TRAINED_BY_` constant.
    pub trained_by: u32,
    /// The trees past XGBoost's `best_iteration`, which its classifier does not use and importing left out.
    pub unused_trees: u32,
}

/// Describes a diagnoser. Pass `sizeof *info` as `info_size`. `class_rows` gets the number of training rows of each
/// class, or is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_describe(
    model: *const gridlens_diagnoser,
    info: *mut gridlens_diagnoser_info,
    info_size: usize,
    class_rows: *mut u64,
    class_rows_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let mut info = args.records(info, 1, info_size, 1, "info")?;
        if let Some(rows) = args.optional_output(class_rows, class_rows_len, model.classes().len(), "class_rows")? {
            rows.copy_from_slice(&model.class_rows());
        }
        let (folds, imported) = (model.folds(), model.imported());
        let found = gridlens_diagnoser_info {
            preset: model.preset() as u32,
            stages: model.stages().len() as u32,
            threshold: model.threshold().unwrap_or(0.0),
            trees: model.trees() as u64,
            leaves: model.leaves() as u64,
            false_flags: model.false_flags().unwrap_or(0.0),
            folds: folds.as_ref().map_or(GRIDLENS_FOLDS_AUTO, |folds| match folds.by {
                FoldsBy::Random => GRIDLENS_FOLDS_RANDOM,
                FoldsBy::Order => GRIDLENS_FOLDS_ORDER,
                FoldsBy::Time => GRIDLENS_FOLDS_TIME,
                FoldsBy::Group => GRIDLENS_FOLDS_GROUP,
            }),
            fold_count: folds.as_ref().map_or(0, |folds| folds.count as u32),
            fold_units: folds.map_or(0, |folds| folds.units),
            trained_by: imported.map_or(GRIDLENS_TRAINED_BY_GRIDLENS, |imported| match imported.peer {
                Peer::LightGbm => GRIDLENS_TRAINED_BY_LIGHTGBM,
                Peer::XgBoost => GRIDLENS_TRAINED_BY_XGBOOST,
            }),
            unused_trees: imported.map_or(0, |imported| imported.unused_trees as u32),
        };
        info.set(0, found);
        Ok(())
    })
}

/// What a class's held-out scores rest on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_runs {
    /// The runs or groups that hold its rows. With random folds, its rows.
    pub runs: u64,
    /// 1 if over two thirds of its rows lie in one of them, else 0. It was then cut into blocks, which are alike, so its
    /// scores may be better than those of another run.
    pub rests_on_one_run: u32,
    /// Always 0.
    pub reserved: u32,
}

/// Writes a record for each class, of zeros if the diagnoser does not know its folds. Pass `sizeof *runs` as
/// `runs_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_class_runs(
    model: *const gridlens_diagnoser,
    runs: *mut gridlens_diagnoser_runs,
    runs_len: usize,
    runs_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let mut records = args.records(runs, runs_len, runs_size, model.classes().len(), "runs")?;
        let folds = model.folds();
        for class in 0..model.classes().len() {
            let ClassRuns { runs, rests_on_one_run } =
                folds.as_ref().map(|folds| folds.classes[class]).unwrap_or_default();
            records
                .set(class, gridlens_diagnoser_runs { runs, rests_on_one_run: rests_on_one_run.into(), reserved: 0 });
        }
        Ok(())
    })
}

/// How well one stage does. With a healthy class and one fault, precision, recall and F1 are the fault's; otherwise
/// they are the means over the classes that occur. All are NaN when there are no rows to judge by.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_scores {
    /// The share of rows given their true class.
    pub accuracy: f64,
    /// The share of alarms that were right.
    pub precision: f64,
    /// The share of true cases that were found.
    pub recall: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
    /// The mean of -ln(the probability of the true class), with probabilities cut off at 1e-7.
    pub log_loss: f64,
    /// The standard error of the accuracy on held-out rows. It is 0 on other rows, of which gridlens cannot tell which
    /// belong together, and for a diagnoser from gridlens 1.0.
    pub accuracy_error: f64,
}

impl From<&Scores> for gridlens_diagnoser_scores {
    fn from(&Scores { accuracy, accuracy_error, precision, recall, f1, log_loss }: &Scores) -> Self {
        Self { accuracy, precision, recall, f1, log_loss, accuracy_error: accuracy_error.unwrap_or(0.0) }
    }
}

/// Writes each stage's scores on the training rows that fitting held out; NaN if the number of rounds was given. Pass
/// `sizeof *scores` as `scores_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_held_out_scores(
    model: *const gridlens_diagnoser,
    scores: *mut gridlens_diagnoser_scores,
    scores_len: usize,
    scores_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let mut scores = args.records(scores, scores_len, scores_size, model.stages().len(), "scores")?;
        for stage in 0..model.stages().len() {
            scores.set(stage, model.held_out_scores().get(stage).unwrap_or(&Scores::UNKNOWN).into());
        }
        Ok(())
    })
}

/// Writes each stage's scores on `n_rows` labelled rows. Pass `sizeof *scores` as `scores_size`.
///
/// `labels` holds each row's true class. `confusion` is NULL, or gets the counts of the last stage: a row for each true
/// class, a column for each verdict. A row with nothing in it counts nowhere. For each class's figures and for
/// curves, use `gridlens_diagnoser_evaluate_details`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluate(
    model: *const gridlens_diagnoser,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    labels: *const i32,
    scores: *mut gridlens_diagnoser_scores,
    scores_len: usize,
    scores_size: usize,
    confusion: *mut u64,
    confusion_len: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        // Read as unsigned, a negative label lies past every class, and is refused as no label.
        let labels = args.input(labels.cast::<u32>(), n_rows, "labels")?;
        let mut scores = args.records(scores, scores_len, scores_size, model.stages().len(), "scores")?;
        let confusion = args.optional_output(confusion, confusion_len, model.classes().len().pow(2), "confusion")?;
        let mut evaluation = Evaluation::new(model)?;
        evaluation.add(rows, labels, args.control(control)?)?;
        evaluation.stage_scores().iter().enumerate().for_each(|(stage, found)| scores.set(stage, found.into()));
        if let Some(confusion) = confusion {
            confusion.copy_from_slice(evaluation.confusion().counts());
        }
        Ok(())
    })
}
