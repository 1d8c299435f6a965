//! The isolation forest, from Rust.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/mod.rs"]
mod common;

mod dirty;
mod imported;
mod scoring;
mod stored;
mod wide;

use gridlens::Control;
use gridlens::anomaly::{Model, Options};
use gridlens::base::Rng;
use ndarray::Array2;

fn gaussian(n_rows: usize, n_columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    Array2::from_shape_simple_fn((n_rows, n_columns), || rng.normal())
}

/// Fits a forest whose columns are `x0`, `x1` and so on.
fn try_fit(rows: &Array2<f64>, options: &Options) -> gridlens::Result<Model> {
    Model::fit(
        rows.view(),
        &(0..rows.ncols()).map(|column| format!("x{column}")).collect::<Vec<_>>(),
        options,
        Control::NONE,
    )
}

fn fit(rows: &Array2<f64>) -> Model {
    try_fit(rows, &Options::default()).unwrap()
}

fn score_bits(model: &Model, rows: &Array2<f64>) -> Vec<u64> {
    model.score(rows.view(), Control::NONE).unwrap().into_iter().map(f64::to_bits).collect()
}
