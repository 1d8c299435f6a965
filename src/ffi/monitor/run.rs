//! Monitor: judging whole tables.

use ndarray::ArrayView2;

use super::model::gridlens_monitor;
use super::verdict::gridlens_monitor_verdict;
use crate::anomaly::monitor::{Plant, run_fleet};
use crate::base::{ensure, fail, memory};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Judges `n_rows` rows, to the same bits as a new stream would. Pass `sizeof *verdicts` as `verdict_size`.
///
/// `times_ms` holds a time for each row, in order. For a monitor of independent rows it may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_run(
    model: *const gridlens_monitor,
    times_ms: *const i64,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    verdicts: *mut gridlens_monitor_verdict,
    verdicts_len: usize,
    verdict_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let times_ms = args.optional_input(times_ms, n_rows, "times_ms")?;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let mut verdicts = args.records(verdicts, verdicts_len, verdict_size, n_rows, "verdicts")?;
        let control = args.control(control)?;
        model.run_each(times_ms, rows, control, |row, verdict| verdicts.set(row, verdict.into()))
    })
}

/// Judges `n_plants` plants side by side on the control's threads, each as `gridlens_monitor_run` would alone.
///
/// `models` holds each plant's monitor, and the same one may serve several. The plants' rows lie one after another,
/// `n_rows` in all, and `plant_lengths` gives the number of each. A row has its own monitor's columns, so `values` holds
/// `n_values` numbers in all. `times_ms` and `verdicts` have an element for each row. If no monitor is of a series,
/// `times_ms` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_run_fleet(
    models: *const *const gridlens_monitor,
    plant_lengths: *const usize,
    n_plants: usize,
    times_ms: *const i64,
    n_rows: usize,
    values: *const f64,
    n_values: usize,
    verdicts: *mut gridlens_monitor_verdict,
    verdicts_len: usize,
    verdict_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer, those in `models` too; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let models = args.input(models, n_plants, "models")?;
        let lengths = args.input(plant_lengths, n_plants, "plant_lengths")?;
        let times_ms = args.optional_input(times_ms, n_rows, "times_ms")?;
        let mut values = args.input(values, n_values, "values")?;
        let mut verdicts = args.records(verdicts, verdicts_len, verdict_size, n_rows, "verdicts")?;
        let control = args.control(control)?;
        let total = lengths.iter().fold(0, |total: usize, &rows| total.saturating_add(rows));
        ensure!(total == n_rows, InvalidArgument, "plant_lengths add up to {total}, and there are {n_rows} rows");

        let (mut plants, mut first) = (memory::with_capacity(n_plants)?, 0);
        for (&model, &rows) in models.iter().zip(lengths) {
            let model = &args.nested_input(model, 1, "a monitor in models")?[0].0;
            let shape = (rows, model.columns().len());
            let Some(own) = values.split_off(..rows.saturating_mul(shape.1)) else {
                fail!(InvalidArgument, "values holds {n_values} numbers, which are too few for the plants' rows");
            };
            let (times_ms, rows) = (times_ms.map(|all| &all[first..first + rows]), ArrayView2::from_shape(shape, own));
            plants.push(Plant { model, times_ms, rows: rows.expect("the rows are whole") });
            first += shape.0;
        }
        ensure!(values.is_empty(), InvalidArgument, "values holds {n_values} numbers, more than the plants' rows");
        let found = run_fleet(&plants, control)?.into_iter().flatten();
        control.walk(found.enumerate(), |(row, verdict)| verdicts.set(row, verdict.into()))
    })
}
