//! Whole tables: of one plant, or of many side by side.

use ndarray::ArrayView2;

use super::clock::check_order;
use super::model::Model;
use super::stream::Stream;
use super::verdict::Verdict;
use crate::base::{Control, ErrorKind, Result};

/// One plant's rows, with the monitor that judges them.
#[derive(Clone, Copy, Debug)]
pub struct Plant<'a> {
    /// Plants that are alike may share one.
    pub model: &'a Model,
    /// A monitor of independent rows needs none.
    pub times_ms: Option<&'a [i64]>,
    /// A row for each time, with the model's columns.
    pub rows: ArrayView2<'a, f64>,
}

impl Model {
    /// The verdict on each row, as a new [`Stream`] would give it. The times of a series must be in order.
    pub fn run(&self, times_ms: Option<&[i64]>, rows: ArrayView2<f64>, control: &Control) -> Result<Vec<Verdict>> {
        if let Some(times_ms) = times_ms.filter(|_| self.is_series()) {
            check_order(times_ms, rows.nrows(), control)?;
        }
        let mut verdicts = Vec::new();
        match Stream::new(self)?.push_rows(times_ms, rows, &mut verdicts, control) {
            Err(error) if error.kind() == ErrorKind::BadData => {
                Err(error.within(format_args!("row {}", verdicts.len())))
            }
            outcome => outcome.map(|()| verdicts),
        }
    }
}

/// Runs many plants on the control's threads, each as [`Model::run`] would alone.
pub fn run_fleet(plants: &[Plant], control: &Control) -> Result<Vec<Vec<Verdict>>> {
    control.map(plants.iter().enumerate(), |(number, plant), control| {
        plant
            .model
            .run(plant.times_ms, plant.rows, control)
            .map_err(|error| error.within(format_args!("plant {number}")))
    })
}
