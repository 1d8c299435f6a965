//! Whole tables: of one plant, or of many side by side.

use ndarray::ArrayView2;

use super::clock::check_order;
use super::model::Model;
use super::stream::Stream;
use super::verdict::Verdict;
use crate::base::{Control, ErrorKind, Result, memory};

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
        let mut verdicts = memory::with_capacity(rows.nrows())?;
        self.run_each(times_ms, rows, control, |_, verdict| verdicts.push(verdict)).map(|()| verdicts)
    }

    /// As [`run`](Self::run), but gives each row's number and verdict to `take` and keeps none.
    pub fn run_each(
        &self,
        times_ms: Option<&[i64]>,
        rows: ArrayView2<f64>,
        control: &Control,
        mut take: impl FnMut(usize, Verdict),
    ) -> Result<()> {
        if let Some(times_ms) = times_ms.filter(|_| self.is_series()) {
            check_order(times_ms, rows.nrows(), control)?;
        }
        let mut row = 0;
        let outcome = Stream::new(self)?.push_each(times_ms, rows, control, &mut |verdicts| {
            (row..).zip(verdicts).for_each(|(row, &verdict)| take(row, verdict));
            row += verdicts.len();
        });
        outcome.map_err(|error| {
            if error.kind() == ErrorKind::BadData { error.within(format_args!("row {row}")) } else { error }
        })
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
