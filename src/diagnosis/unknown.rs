//! The unknown flag: whether a row lies farther from its most probable class than rows of known classes do.

use ndarray::{ArrayView1, ArrayView2, Axis};

use super::engine::Engine;
use super::logits::first_largest;
use super::model::Model;
use super::predict::ROWS_PER_ITEM;
use super::stages::Stages;
use crate::base::{Control, Result, ensure, memory};

/// Whether a [strangeness](Model::strangeness) raises the unknown flag, or `None` if there is no telling.
pub fn is_unknown(strangeness: f64) -> Option<bool> {
    (!strangeness.is_nan()).then_some(strangeness > 1.0)
}

impl Model {
    /// The share of rows of known classes that the unknown flag is set to flag. An imported model has no flag, nor has
    /// one from gridlens 1.0, or one without measurements.
    pub fn false_flags(&self) -> Option<f64> {
        Some(self.fitted()?.flag.as_ref()?.false_flags)
    }

    /// For each row and its `probabilities`, its distance from its most probable class over that class's limit. Above 1,
    /// the row [is unknown](is_unknown): it may show a fault that training never had. Most such faults look like a known
    /// class, so 1 or less promises nothing. It is NaN for a row without measurements, and for a model without the flag.
    pub fn strangeness(&self, rows: ArrayView2<f64>, probabilities: &[f64], control: &Control) -> Result<Vec<f64>> {
        let mut strangeness = memory::filled(0.0, rows.nrows())?;
        self.strangeness_into(rows, probabilities, &mut strangeness, control)?;
        Ok(strangeness)
    }

    /// As [`Model::strangeness`], into the caller's slice. On one thread, or for one row, it allocates nothing.
    pub fn strangeness_into(
        &self,
        rows: ArrayView2<f64>,
        probabilities: &[f64],
        strangeness: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.columns.check_rows(rows, control)?;
        let (count, classes, room, given) = (rows.nrows(), self.classes.len(), strangeness.len(), probabilities.len());
        ensure!(room >= count, BufferTooSmall, "strangeness has room for {room} and needs {count}");
        let is_whole = given == count.saturating_mul(classes);
        ensure!(is_whole, InvalidArgument, "there are {given} probabilities for {count} rows of {classes} classes");
        let fill = |((rows, probabilities), strangeness): ((ArrayView2<f64>, &[f64]), &mut [f64])| {
            let rows = rows.outer_iter().zip(probabilities.chunks_exact(classes));
            for ((row, probabilities), strangeness) in rows.zip(strangeness) {
                let verdict = self.decide(probabilities)?;
                *strangeness = verdict.and_then(|_| self.strangeness_of(row, probabilities)).unwrap_or(f64::NAN);
            }
            Ok(())
        };
        if count <= ROWS_PER_ITEM {
            return fill(((rows, probabilities), strangeness)).and_then(|()| control.step(1, 1));
        }
        let items = rows.axis_chunks_iter(Axis(0), ROWS_PER_ITEM).zip(probabilities.chunks(ROWS_PER_ITEM * classes));
        control.for_each(items.zip(strangeness.chunks_mut(ROWS_PER_ITEM)), |item, _| fill(item))
    }

    fn strangeness_of(&self, row: ArrayView1<f64>, probabilities: &[f64]) -> Option<f64> {
        let stages = self.fitted()?;
        let (bells, flag, measurements) =
            (stages.bells.as_ref()?, stages.flag.as_ref()?, stages.features.measurements());
        // In training order, so that binding changes no tie.
        let class = first_largest(self.places.iter().map(|&place| probabilities[place]));
        let distances = bells.distances(class, |measurement| row[self.positions[measurements[measurement]]])?;
        Some(flag.reaches[class].strangeness(distances))
    }

    fn fitted(&self) -> Option<&Stages> {
        if let Engine::Fitted(stages) = &self.trained.engine { Some(stages) } else { None }
    }
}
