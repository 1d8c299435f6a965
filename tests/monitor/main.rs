//! The monitor, from Rust. Every plant here is simulated.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod clocks;
mod curves;
mod faults;
mod plants;
mod rows;
mod stored;
mod stream;
mod summaries;

use gridlens::Control;
use gridlens::anomaly::monitor::{Alarm, Model, Options, Verdict, alarms};
use gridlens::base::time::MINUTE_MS;
use ndarray::{Array2, ArrayView2, s};

fn minutes(count: usize) -> Vec<i64> {
    (0..count as i64).map(|minute| minute * MINUTE_MS).collect()
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|column| format!("x{column}")).collect()
}

/// Fits to rows that are a minute apart.
fn try_fit(rows: ArrayView2<f64>, options: &Options) -> gridlens::Result<Model> {
    Model::fit(Some(&minutes(rows.nrows())), rows, &names(rows.ncols()), options, Control::NONE)
}

/// A monitor of the first `history` rows, and the rest of them.
fn split(rows: &Array2<f64>, history: usize) -> (Model, Array2<f64>) {
    (try_fit(rows.slice(s![..history, ..]), &Options::default()).unwrap(), rows.slice(s![history.., ..]).to_owned())
}

fn run(model: &Model, rows: &Array2<f64>) -> Vec<Verdict> {
    model.run(Some(&minutes(rows.nrows())), rows.view(), Control::NONE).unwrap()
}

fn alarms_of(model: &Model, rows: &Array2<f64>) -> Vec<Alarm> {
    alarms(&run(model, rows), Control::NONE).unwrap()
}

/// Verdicts in a form in which NaN equals NaN, and every bit counts.
fn bits(verdicts: &[Verdict]) -> Vec<String> {
    verdicts.iter().map(|verdict| format!("{verdict:?}")).collect()
}
