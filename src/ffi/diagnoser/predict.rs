//! Diagnosis: scoring rows.

use super::model::{class_code, class_of, gridlens_diagnoser};
use crate::base::{ensure, memory};
use crate::diagnosis::is_unknown;
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Writes the probability of each class: `n_rows` rows, one column for each class. A row with nothing in it gets NaN.
///
/// One row allocates nothing if the model uses at most 256 columns and 32 classes; each value that it learned of a
/// category counts as a column. A batch is faster for each row, and gives the same bits.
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

/// Says which rows may show a fault that training never had, given their `probabilities` from
/// `gridlens_diagnoser_predict`. For one row, or on one thread, it allocates nothing.
///
/// `strangeness` gets each row's distance from its most probable class, over that class's limit. `unknown` is NULL, or
/// gets 1 where that is above 1, and 0 elsewhere. Most new faults look like a known class, so 0 promises nothing. A row
/// without measurements gets NaN and -1, as does every row if the diagnoser has no flag (see `gridlens_diagnoser_info`).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_unknown(
    model: *const gridlens_diagnoser,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    probabilities: *const f64,
    n_classes: usize,
    strangeness: *mut f64,
    strangeness_len: usize,
    unknown: *mut i32,
    unknown_len: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let known = model.classes().len();
        ensure!(n_classes == known, InvalidArgument, "n_classes is {n_classes} where the model has {known}");
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let probabilities = args.input(probabilities, n_rows.saturating_mul(known), "probabilities")?;
        let strangeness = args.output(strangeness, strangeness_len, n_rows, "strangeness")?;
        let unknown = args.optional_output(unknown, unknown_len, n_rows, "unknown")?.unwrap_or_default();
        model.strangeness_into(rows, probabilities, strangeness, args.control(control)?)?;
        unknown.iter_mut().zip(strangeness).for_each(|(flag, found)| *flag = is_unknown(*found).map_or(-1, i32::from));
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
