//! Decodes a whole series, on several threads if it is long.

use ndarray::Array2;

use super::engine::{Engine, Readout, read_levels};
use super::estimate::{Estimate, MISSING_STATE, Outputs};
use super::likelihood::Likelihood;
use super::model::Model;
use crate::base::{Control, Result, memory};

/// A decoded series. Each array has a row for each sample and a column for each appliance.
#[derive(Clone, Debug)]
pub struct Decoded {
    /// Power; NaN where mains is missing.
    pub watts: Array2<f64>,
    /// States; [`MISSING_STATE`] where mains is missing.
    pub states: Array2<u8>,
    /// The probability of being on; NaN where mains is missing.
    pub on_probability: Array2<f64>,
    /// How well the model fits this mains: see [`Model::decode_into`].
    pub log_likelihood: f64,
}

impl Model {
    /// Splits `mains`, whose samples are `period_ms` apart and NaN where missing, into appliances.
    ///
    /// Samples that are impossible by the model's [screen](Self::screen) are missing. Mains that is clearly in kW for
    /// a model in W, or the reverse, is refused.
    pub fn decode(&self, mains: &[f64], period_ms: i64, control: &Control) -> Result<Decoded> {
        let shape = (mains.len(), self.columns.len());
        let cells = shape.0.saturating_mul(shape.1);
        let (mut watts, mut on) = (memory::filled(0.0, cells)?, memory::filled(0.0, cells)?);
        let mut states = memory::filled(MISSING_STATE, cells)?;
        let outputs = Outputs { watts: &mut watts, states: Some(&mut states), on_probability: Some(&mut on) };
        let log_likelihood = self.decode_into(mains, period_ms, outputs, control)?;
        let (watts, states, on_probability) = (table(shape, watts), table(shape, states), table(shape, on));
        Ok(Decoded { watts, states, on_probability, log_likelihood })
    }

    /// As [`decode`](Self::decode), into the caller's arrays, with under a megabyte of its own for each thread. The
    /// level model takes up to 32 MB. Mains is copied if it has impossible samples.
    ///
    /// Returns how well the model fits: the mean log-likelihood of a step of mains, in nats. It is below 0, and higher
    /// is better. A fall for one meter means that its home has changed. It is NaN for the level model, and when there
    /// are no steps.
    pub fn decode_into(&self, mains: &[f64], period_ms: i64, mut outputs: Outputs, control: &Control) -> Result<f64> {
        self.check_period(period_ms)?;
        let width = self.columns.len();
        outputs.check(mains.len().saturating_mul(width))?;
        let mains = &*self.screened(mains, control)?;
        self.check_unit(mains, control)?;
        let mark_gaps = |mains: &[f64], outputs: &mut Outputs| {
            control.walk(mains.iter().enumerate(), |(row, watts)| {
                if watts.is_nan() {
                    outputs.set(row, std::iter::repeat_n(Estimate::MISSING, width));
                }
            })
        };
        match &self.engine {
            Engine::Edges(model, refiner) => {
                let segment = model.segment_samples();
                let parts = mains.chunks(segment).map(|part| (part, outputs.take(part.len() * width))).enumerate();
                let sums = control.map(parts, |(number, (part, mut outputs)), control| {
                    let (start, mut likelihood) = (number * segment, Likelihood::default());
                    let mut readout = Readout::new(refiner.as_ref(), self.appliances.len())?;
                    mark_gaps(part, &mut outputs)?;
                    model.smooth(mains, start, control, |block| {
                        for (index, estimates) in readout.read(model, &self.appliances, block) {
                            outputs.set(index as usize - start, self.in_columns(estimates));
                        }
                        likelihood.count(block);
                    })?;
                    Ok(likelihood)
                })?;
                Ok(sums.into_iter().fold(Likelihood::default(), Likelihood::and).mean())
            }
            Engine::Levels(model) => {
                let mut estimates = vec![Estimate::MISSING; self.appliances.len()];
                mark_gaps(mains, &mut outputs)?;
                model.decode(mains, control, |row, states| {
                    read_levels(model, &self.appliances, states, mains[row], &mut estimates);
                    outputs.set(row, self.in_columns(&estimates));
                })?;
                Ok(f64::NAN)
            }
        }
    }
}

pub(super) fn table<T>(shape: (usize, usize), cells: Vec<T>) -> Array2<T> {
    Array2::from_shape_vec(shape, cells).expect("there is a cell for each row and column")
}
