//! Probabilities for rows.

use ndarray::{Array2, ArrayView2, Axis};

use super::logits::to_probabilities;
use super::model::Model;
use crate::base::{Control, Result, ensure, memory};
use crate::learn::boost::{BLOCK_ROWS, Binned};

/// The rows that a thread takes at a time: a millisecond or more of work, even for a small model.
pub(super) const ROWS_PER_ITEM: usize = 8 * BLOCK_ROWS;

impl Model {
    /// The probability of each class for each row. NaN is missing, and a row with nothing in it gets NaN.
    pub fn predict(&self, rows: ArrayView2<f64>, control: &Control) -> Result<Array2<f64>> {
        let shape = (rows.nrows(), self.classes.len());
        let mut probabilities = memory::filled(0.0, shape.0.saturating_mul(shape.1))?;
        self.predict_into(rows, &mut probabilities, control)?;
        Ok(Array2::from_shape_vec(shape, probabilities).expect("the length is the shape's product"))
    }

    /// As [`Model::predict`], into the caller's slice, one row after another. One row gets the same bits as in a
    /// batch, and allocates nothing if the model uses at most 256 columns and 32 classes. Each value that it learned of a
    /// category counts as a column.
    pub fn predict_into(&self, rows: ArrayView2<f64>, probabilities: &mut [f64], control: &Control) -> Result<()> {
        self.columns.check_rows(rows, control)?;
        let (classes, engine) = (self.classes.len(), &self.trained.engine);
        let (room, needed) = (probabilities.len(), rows.nrows().saturating_mul(classes));
        ensure!(room >= needed, BufferTooSmall, "probabilities has room for {room} and needs {needed}");

        let write = |logits: &[f64]| self.write_probabilities(rows, logits, probabilities);
        if rows.nrows() == 1 && engine.run_alone(rows, &self.positions, control, write)? {
            return control.step(1, 1);
        }
        let items =
            rows.axis_chunks_iter(Axis(0), ROWS_PER_ITEM).zip(probabilities.chunks_mut(ROWS_PER_ITEM * classes));
        control.for_each(items, |(rows, probabilities), control| {
            let mut work = memory::filled(0.0, engine.work_len(rows.nrows().min(BLOCK_ROWS)))?;
            let mut binned = Binned::default();
            let blocks = rows.axis_chunks_iter(Axis(0), BLOCK_ROWS).zip(probabilities.chunks_mut(BLOCK_ROWS * classes));
            for (rows, probabilities) in blocks {
                control.check()?;
                let logits = engine.run(&mut binned, rows, &self.positions, &mut work, control, |_, _| ())?;
                self.write_probabilities(rows, logits, probabilities);
            }
            Ok(())
        })
    }

    /// Turns the rows' logits into probabilities in the caller's order of classes.
    pub(super) fn write_probabilities(&self, rows: ArrayView2<f64>, logits: &[f64], probabilities: &mut [f64]) {
        let logits = rows.rows().into_iter().zip(logits.chunks_exact(self.trained.engine.outputs()));
        for ((row, logits), probabilities) in logits.zip(probabilities.chunks_exact_mut(self.classes.len())) {
            if self.columns.is_blank(row) {
                probabilities.fill(f64::NAN);
            } else {
                to_probabilities(logits, |class| self.places[class], probabilities);
            }
        }
    }
}
