//! Diagnosis: scoring rows.

use super::model::{class_code, class_of, gridlens_diagnoser};
use crate::base::{ensure, memory};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Writes the probability of each class: `n_rows` rows, one column for each class. A row with nothing in it gets NaN.
///
/// One row allocates nothing if the model uses at most 256 columns and 32 classes. A batch is faster for each row, and
/// gives the same bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_predict(
    model: *const gridlens_diagnoser,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    probabilities: *mut f64,
    probabilities_len: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let needed = n_rows.saturating_mul(model.classes().len());
        let probabilities = args.output(probabilities, probabilities_len, needed, "probabilities")?;
        model.predict_into(rows, probabilities, args.control(control)?)
    })
}

/// Turns the probabilities from `gridlens_diagnoser_predict` into a verdict for each row, by the model's threshold. A
/// row that had nothing in it gets `GRIDLENS_NO_CLASS`. It allocates nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_decide(
    model: *const gridlens_diagnoser,
    probabilities: *const f64,
    n_rows: usize,
    n_classes: usize,
    classes: *mut i32,
    classes_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let known = model.classes().len();
        ensure!(n_classes == known, InvalidArgument, "n_classes is {n_classes} where the model has {known}");
        let probabilities = args.input(probabilities, n_rows.saturating_mul(known), "probabilities")?;
        let classes = args.output(classes, classes_len, n_rows, "classes")?;
        for (row, (class, probabilities)) in classes.iter_mut().zip(probabilities.chunks_exact(known)).enumerate() {
            *class = class_code(model.decide(probabilities).map_err(|error| error.within(format_args!("row {row}")))?);
        }
        Ok(())
    })
}

/// Writes how much each column raised the probability of a class: `n_rows` rows of `n_cols` effects.
///
/// `classes` holds the class to explain for each row, usually its verdict. A row's effects add up to its probability of
/// that class less the typical row's (see `gridlens_diagnoser_signals`). A row costs as much as 250 to 1,000 rows of a
/// batch; one whose class is `GRIDLENS_NO_CLASS` costs nothing, and gets NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_explain(
    model: *const gridlens_diagnoser,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    classes: *const i32,
    effects: *mut f64,
    effects_len: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let effects = args.output(effects, effects_len, rows.len(), "effects")?;
        let classes = memory::collect(args.input(classes, n_rows, "classes")?.iter().copied().map(class_of))?;
        model.explain_into(rows, &classes, effects, args.control(control)?)
    })
}
