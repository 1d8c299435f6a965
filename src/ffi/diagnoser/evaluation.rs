//! Diagnosis: each class's figures, and the curves of a report.

use std::sync::Arc;

use super::describe::gridlens_diagnoser_scores;
use super::model::gridlens_diagnoser;
use crate::base::fail;
use crate::diagnosis::{CalibrationBand, ClassScores, Evaluation, OperatingPoint};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// A diagnoser's record on some labelled rows. It is immutable, for any number of threads. End it with
/// `gridlens_diagnoser_evaluation_free`.
///
/// Each of its lists is read alike. Pass `sizeof` an element as the size. `*n` becomes the length of the list; with
/// NULL and a length of 0, nothing else is done.
pub struct gridlens_diagnoser_evaluation(Arc<Evaluation>);

/// As `gridlens_diagnoser_evaluate`, but keeps the whole record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluate_details(
    model: *const gridlens_diagnoser,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    labels: *const i32,
    out: *mut *mut gridlens_diagnoser_evaluation,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let mut evaluation = Evaluation::new(&args.handle(model, "model")?.0)?;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        // Read as unsigned, a negative label lies past every class, and is refused as no label.
        let labels = args.input(labels.cast::<u32>(), n_rows, "labels")?;
        evaluation.add(rows, labels, args.control(control)?)?;
        out.put(gridlens_diagnoser_evaluation(evaluation.into()))
    })
}

/// Gives the whole record on the training rows that fitting held out. It counts no rows if the number of rounds was
/// given. Only a diagnoser straight from `gridlens_diagnoser_fit`, or retained from one, has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_held_out_details(
    model: *const gridlens_diagnoser,
    out: *mut *mut gridlens_diagnoser_evaluation,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let Some(held_out) = &args.handle(model, "model")?.1 else {
            fail!(
                InvalidArgument,
                "only the diagnoser that fitting gave has its held-out rows, not a loaded or changed one"
            );
        };
        out.put(gridlens_diagnoser_evaluation(Arc::clone(held_out)))
    })
}

/// Lists each stage's scores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluation_stages(
    evaluation: *const gridlens_diagnoser_evaluation,
    scores: *mut gridlens_diagnoser_scores,
    scores_len: usize,
    scores_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let evaluation = &args.handle(evaluation, "evaluation")?.0;
        args.list(&evaluation.stage_scores(), scores, scores_len, scores_size, n, "scores")
    })
}

/// Writes the counts of the last stage: a row for each true class, a column for each verdict.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluation_confusion(
    evaluation: *const gridlens_diagnoser_evaluation,
    confusion: *mut u64,
    confusion_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let counts = args.handle(evaluation, "evaluation")?.0.confusion().counts();
        args.output(confusion, confusion_len, counts.len(), "confusion")?.copy_from_slice(counts);
        Ok(())
    })
}

/// The figures of one class against the rest. A share of no rows is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_class_scores {
    /// The rows that are of the class.
    pub rows: u64,
    /// The rows that were given the class.
    pub verdicts: u64,
    /// The share of those verdicts that were right.
    pub precision: f64,
    /// The share of the class's rows that were found.
    pub recall: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
}

impl From<&ClassScores> for gridlens_diagnoser_class_scores {
    fn from(&ClassScores { rows, verdicts, precision, recall, f1 }: &ClassScores) -> Self {
        Self { rows, verdicts, precision, recall, f1 }
    }
}

/// Lists the figures of each class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluation_classes(
    evaluation: *const gridlens_diagnoser_evaluation,
    classes: *mut gridlens_diagnoser_class_scores,
    classes_len: usize,
    class_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let evaluation = &args.handle(evaluation, "evaluation")?.0;
        let found = (0..evaluation.model().classes().len()).map(|class| evaluation.confusion().class(class));
        args.list(&found.collect::<Vec<_>>(), classes, classes_len, class_size, n, "classes")
    })
}

/// What raising an alarm from some probability on would bring.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_operating_point {
    /// The least probability that raises an alarm, to a half of one percent.
    pub threshold: f64,
    /// The share of alarms that are right.
    pub precision: f64,
    /// The share of true cases that are found.
    pub recall: f64,
}

impl From<&OperatingPoint> for gridlens_diagnoser_operating_point {
    fn from(&OperatingPoint { threshold, precision, recall }: &OperatingPoint) -> Self {
        Self { threshold, precision, recall }
    }
}

/// In place of a class's position: all classes but the healthy one, together.
pub const GRIDLENS_ANY_FAULT: i32 = -2;

/// Lists precision against recall for one class, from the highest threshold down. The list is empty if no row is of
/// that class.
///
/// With `GRIDLENS_ANY_FAULT` it says what each `threshold` of `gridlens_diagnoser_options` would bring. That list is
/// empty if no class is healthy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluation_curve(
    evaluation: *const gridlens_diagnoser_evaluation,
    class_index: i32,
    points: *mut gridlens_diagnoser_operating_point,
    points_len: usize,
    point_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let evaluation = &args.handle(evaluation, "evaluation")?.0;
        let n_classes = evaluation.model().classes().len();
        let found = match usize::try_from(class_index) {
            Ok(class) if class < n_classes => evaluation.precision_recall(class),
            _ if class_index == GRIDLENS_ANY_FAULT => evaluation.thresholds(),
            _ => fail!(InvalidArgument, "class_index {class_index} is not one of the {n_classes} classes"),
        };
        args.list(&found, points, points_len, point_size, n, "points")
    })
}

/// The forecasts of a fault that lie in one tenth of probability. A calibrated model's `observed` is near its `stated`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_calibration_band {
    /// The number of forecasts. Each row gives one for each class but the healthy one.
    pub rows: u64,
    /// Their mean probability.
    pub stated: f64,
    /// The share of them that came true.
    pub observed: f64,
    /// How far from `stated` chance alone may put `observed`: two standard errors.
    pub margin: f64,
}

impl From<&CalibrationBand> for gridlens_diagnoser_calibration_band {
    fn from(band: &CalibrationBand) -> Self {
        Self { rows: band.rows, stated: band.stated, observed: band.observed, margin: band.margin() }
    }
}

/// Lists the tenths of probability that hold any forecasts, rising.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluation_calibration(
    evaluation: *const gridlens_diagnoser_evaluation,
    bands: *mut gridlens_diagnoser_calibration_band,
    bands_len: usize,
    band_size: usize,
    n: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let evaluation = &args.handle(evaluation, "evaluation")?.0;
        args.list(&evaluation.calibration(), bands, bands_len, band_size, n, "bands")
    })
}

/// Ends a diagnoser's record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_evaluation_free(evaluation: *mut gridlens_diagnoser_evaluation) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(evaluation) }
}
