//! Probabilities for rows.

use ndarray::{Array2, ArrayView2, Axis};

use super::examples::check_rows;
use super::logits::to_probabilities;
use super::model::Model;
use super::stages::{self, MOST_MEMBERS, OneRow, Scorer};
use crate::base::{Control, Result, ensure, memory};
use crate::learn::boost::{BLOCK_ROWS, Binned};

/// One row of up to this many columns and classes is scored on the stack, in 5 kB.
const STACK_COLUMNS: usize = 256;
const STACK_CLASSES: usize = 32;
const STACK_WORK: usize = stages::work_per_row(MOST_MEMBERS, STACK_CLASSES, STACK_COLUMNS);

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
    /// batch, and allocates nothing if the model uses at most 256 columns and 32 classes.
    pub fn predict_into(&self, rows: ArrayView2<f64>, probabilities: &mut [f64], control: &Control) -> Result<()> {
        check_rows(rows, &self.columns, control)?;
        let (classes, stages) = (self.classes.len(), &self.trained.stages);
        let (room, needed) = (probabilities.len(), rows.nrows().saturating_mul(classes));
        ensure!(room >= needed, BufferTooSmall, "probabilities has room for {room} and needs {needed}");

        if rows.nrows() == 1 && stages.work_len(1) <= STACK_WORK {
            let mut scorer = OneRow { bins: &mut [0; STACK_WORK], used: 0 };
            self.predict_block(&mut scorer, rows, &mut [0.0; STACK_WORK], probabilities, control)?;
            return control.step(1, 1);
        }
        let items =
            rows.axis_chunks_iter(Axis(0), ROWS_PER_ITEM).zip(probabilities.chunks_mut(ROWS_PER_ITEM * classes));
        control.for_each(items, |(rows, probabilities), control| {
            let mut work = memory::filled(0.0, stages.work_len(rows.nrows().min(BLOCK_ROWS)))?;
            let mut binned = Binned::default();
            let blocks = rows.axis_chunks_iter(Axis(0), BLOCK_ROWS).zip(probabilities.chunks_mut(BLOCK_ROWS * classes));
            for (rows, probabilities) in blocks {
                control.check()?;
                self.predict_block(&mut binned, rows, &mut work, probabilities, control)?;
            }
            Ok(())
        })
    }

    fn predict_block(
        &self,
        scorer: &mut impl Scorer,
        rows: ArrayView2<f64>,
        work: &mut [f64],
        probabilities: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let logits = self.trained.stages.run(scorer, rows, &self.positions, work, control, |_, _| ())?;
        self.write_probabilities(rows, logits, probabilities);
        Ok(())
    }

    /// Turns the rows' logits into probabilities in the caller's order of classes.
    pub(super) fn write_probabilities(&self, rows: ArrayView2<f64>, logits: &[f64], probabilities: &mut [f64]) {
        let logits = rows.rows().into_iter().zip(logits.chunks_exact(self.trained.stages.outputs()));
        for ((row, logits), probabilities) in logits.zip(probabilities.chunks_exact_mut(self.classes.len())) {
            if self.columns.is_blank(row) {
                probabilities.fill(f64::NAN);
            } else {
                to_probabilities(logits, |class| self.places[class], probabilities);
            }
        }
    }
}
