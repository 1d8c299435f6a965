//! Decodes a whole series, on several threads if it is long.

use std::borrow::Cow;

use ndarray::Array2;

use super::engine::Series;
use super::estimate::{Estimate, MISSING_STATE, Outputs};
use super::finish::Finisher;
use super::inputs::Inputs;
use super::model::Model;
use super::opinion::Sample;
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
    /// a model in W, or the reverse, is refused. So is mains that exports, unless the model [does](Self::exports).
    pub fn decode(&self, mains: &[f64], period_ms: i64, control: &Control) -> Result<Decoded> {
        self.decode_with_inputs(mains, &Inputs::default(), period_ms, control)
    }

    /// As [`decode`](Self::decode), with what else the meter knows: the time, and the model's
    /// [inputs](Self::input_names).
    pub fn decode_with_inputs(
        &self,
        mains: &[f64],
        inputs: &Inputs,
        period_ms: i64,
        control: &Control,
    ) -> Result<Decoded> {
        let shape = (mains.len(), self.columns.len());
        let cells = shape.0.saturating_mul(shape.1);
        let (mut watts, mut on) = (memory::filled(0.0, cells)?, memory::filled(0.0, cells)?);
        let mut states = memory::filled(MISSING_STATE, cells)?;
        let outputs = Outputs { watts: &mut watts, states: Some(&mut states), on_probability: Some(&mut on) };
        let log_likelihood = self.decode_with_inputs_into(mains, inputs, period_ms, outputs, control)?;
        let (watts, states, on_probability) = (table(shape, watts), table(shape, states), table(shape, on));
        Ok(Decoded { watts, states, on_probability, log_likelihood })
    }

    /// As [`decode`](Self::decode), into the caller's arrays. On one thread it takes about a megabyte of its own, and
    /// otherwise up to 32 MB for each. The level model takes up to 32 MB. Mains is copied if it has impossible samples.
    ///
    /// Returns how well the model fits: the mean log-likelihood of a step of mains, in nats. It is below 0, and higher
    /// is better. A fall for one meter means that its home has changed. It is NaN for the level model, and when there
    /// are no steps.
    pub fn decode_into(&self, mains: &[f64], period_ms: i64, outputs: Outputs, control: &Control) -> Result<f64> {
        self.decode_with_inputs_into(mains, &Inputs::default(), period_ms, outputs, control)
    }

    /// As [`decode_into`](Self::decode_into), with what else the meter knows.
    pub fn decode_with_inputs_into(
        &self,
        mains: &[f64],
        inputs: &Inputs,
        period_ms: i64,
        mut outputs: Outputs,
        control: &Control,
    ) -> Result<f64> {
        self.check_period(period_ms)?;
        let width = self.columns.len();
        outputs.check(mains.len().saturating_mul(width))?;
        let mains = self.prepared(mains, inputs, period_ms, control)?;
        control.walk(mains.iter().enumerate(), |(row, watts)| {
            if watts.is_nan() {
                outputs.set(row, std::iter::repeat_n(Estimate::MISSING, width));
            }
        })?;
        self.run(&mains, inputs, control, &mut |sample, finisher| {
            outputs.set(sample.cell as usize, self.in_columns(&finisher.estimates));
        })
    }

    /// Mains without its impossible samples, if the model can decode it with these inputs.
    pub(super) fn prepared<'a>(
        &self,
        mains: &'a [f64],
        inputs: &Inputs,
        period_ms: i64,
        control: &Control,
    ) -> Result<Cow<'a, [f64]>> {
        self.check_period(period_ms)?;
        inputs.check(&self.input_names, mains.len(), period_ms, control)?;
        let mains = self.screened(mains, control)?;
        self.check_unit(&mains, control)?;
        self.export_watch().after(&mains, control)?.check()?;
        if let Some(networks) = self.engine.corrections().and_then(|own| own.networks.as_ref()) {
            networks.check_inputs(&mains, inputs, control)?;
        }
        Ok(mains)
    }

    /// Decodes the series, and calls `give` for each sample that is present. The finisher that it passes holds that
    /// sample's estimates. Returns the log-likelihood.
    pub(super) fn run(
        &self,
        mains: &[f64],
        inputs: &Inputs,
        control: &Control,
        give: &mut (dyn FnMut(&Sample, &mut Finisher) + Send),
    ) -> Result<f64> {
        let mut finisher = self.finisher()?;
        let likelihood = self.engine.run(&self.appliances, Series { mains, inputs }, control, &mut |sample| {
            finisher.finish(sample);
            give(sample, &mut finisher);
        })?;
        Ok(likelihood.mean())
    }
}

pub(super) fn table<T>(shape: (usize, usize), cells: Vec<T>) -> Array2<T> {
    Array2::from_shape_vec(shape, cells).expect("there is a cell for each row and column")
}
