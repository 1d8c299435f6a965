//! Diagnosis: what a model holds, and how well it does.

use std::ffi::c_char;

use super::model::{GRIDLENS_NO_CLASS, class_code, gridlens_diagnoser};
use crate::diagnosis::{Evaluation, Scores};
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

/// What a diagnoser is made of.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_info {
    /// A `GRIDLENS_DIAGNOSER_PRESET_` constant.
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
        let (preset, stages) = (model.preset() as u32, model.stages().len() as u32);
        let (trees, leaves) = (model.trees() as u64, model.leaves() as u64);
        info.set(
            0,
            gridlens_diagnoser_info { preset, stages, threshold: model.threshold().unwrap_or(0.0), trees, leaves },
        );
        Ok(())
    })
}

/// What fitting found out about a column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_signal {
    /// Its share of the gain of the first stage's splits.
    pub importance: f64,
    /// Its median in the healthy training rows, or in all if no class is healthy; NaN if it was always missing.
    pub typical: f64,
}

/// Writes a record for each column. Pass `sizeof *signals` as `signal_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_signals(
    model: *const gridlens_diagnoser,
    signals: *mut gridlens_diagnoser_signal,
    signals_len: usize,
    signal_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let known = args.handle(model, "model")?.0.signals();
        let mut signals = args.records(signals, signals_len, signal_size, known.len(), "signals")?;
        for (column, signal) in known.into_iter().enumerate() {
            signals.set(column, gridlens_diagnoser_signal { importance: signal.importance, typical: signal.typical });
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
}

impl From<&Scores> for gridlens_diagnoser_scores {
    fn from(&Scores { accuracy, precision, recall, f1, log_loss }: &Scores) -> Self {
        Self { accuracy, precision, recall, f1, log_loss }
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
