//! A fitted curve, and its predictions.

use serde::{Deserialize, Serialize};

use crate::anomaly::monitor::algebra::{bounded, check_numbers};
use crate::base::envelope::{AtMost, list};
use crate::base::{Result, ensure, memory};
use crate::learn::nn::{Architecture, Network};

/// The most tags that a curve reads. With each one more, it is more often silent for want of a reading.
pub const CURVE_INPUTS: usize = 4;
/// A curve takes about as long as the linear relations of 30 tags, and only those that gain most are kept.
pub(super) const MOST_CURVES: usize = 32;
/// Two layers of 16 follow a power curve to within its noise, and are one tile of the matrix product each.
const HIDDEN: [usize; 2] = [16, 16];
/// With nothing else to go by, a broken curve is blamed on the tag that it predicts.
const INPUT_BLAME: f32 = 0.9;
/// A larger residual says no more about who is to blame.
const BLAMED_RESIDUAL: f32 = 8.0;

/// A tag that a curve reads, and the range in which the curve is trusted. Models store this type.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Input {
    pub tag: usize,
    pub least: f32,
    pub most: f32,
}

/// It reads and predicts standardised values.
#[derive(Clone, Debug)]
pub struct Curve {
    pub tag: usize,
    pub inputs: Vec<Input>,
    /// The standard deviation of its error on unseen rows.
    pub error_size: f32,
    pub(super) network: Network,
}

pub(super) fn architecture(inputs: usize) -> Architecture {
    Architecture { skip: true, ..Architecture::mlp(inputs, &HIDDEN, 1) }
}

/// What some curves predict for a batch of rows.
#[derive(Debug)]
pub struct Predictions {
    most_rows: usize,
    /// Curve after curve.
    values: Vec<f32>,
    inputs: Vec<f32>,
    scratch: Vec<f32>,
}

impl Predictions {
    pub fn new(curves: &[Curve], most_rows: usize) -> Result<Self> {
        let scratch = curves.iter().map(|curve| curve.network.scratch_len(most_rows)).max().unwrap_or(0);
        Ok(Self {
            most_rows,
            values: memory::filled(f32::NAN, curves.len() * most_rows)?,
            inputs: memory::filled(0.0, curves.len().min(1) * CURVE_INPUTS * most_rows)?,
            scratch: memory::filled(0.0, scratch)?,
        })
    }

    /// Predicts for padded rows of standardised values.
    #[inline]
    pub fn make(&mut self, curves: &[Curve], standard: &[f32], width: usize) {
        for (curve, values) in curves.iter().zip(self.values.chunks_exact_mut(self.most_rows)) {
            let inputs = &mut self.inputs[..standard.len() / width * curve.inputs.len()];
            let rows = standard.chunks_exact(width).zip(inputs.chunks_exact_mut(curve.inputs.len()));
            for ((row, places), value) in rows.zip(&mut *values) {
                *value = 0.0;
                for (place, input) in places.iter_mut().zip(&curve.inputs) {
                    let is_known = (input.least..=input.most).contains(&row[input.tag]);
                    (*place, *value) = if is_known { (row[input.tag], *value) } else { (0.0, f32::NAN) };
                }
            }
            for (value, &output) in values.iter_mut().zip(curve.network.forward(inputs, &mut self.scratch)) {
                *value += bounded(output);
            }
        }
    }

    /// What a curve predicts for a row. It is NaN if an input is missing, or outside the range of the history.
    #[inline]
    pub fn get(&self, curve: usize, row: usize) -> f32 {
        self.values[curve * self.most_rows + row]
    }
}

impl Curve {
    /// A tag's error in units of its usual size, unless the reading or the prediction is missing.
    #[inline]
    pub fn residual(&self, standard: &[f32], predicted: f32) -> Option<f32> {
        let residual = (standard[self.tag] - predicted) / self.error_size;
        (!residual.is_nan()).then(|| bounded(residual))
    }

    /// What a residual of this curve adds to the case against a tag, beside the squares of its own residuals.
    ///
    /// A fault in an input breaks the curve as much as one in its tag. So all of them share the blame nearly alike, and
    /// their other residuals decide between them.
    pub fn blame(&self, tag: usize, residual: f32) -> f32 {
        let is_input = self.inputs.iter().any(|input| input.tag == tag);
        let share = if tag == self.tag { 1.0 } else { INPUT_BLAME * f32::from(u8::from(is_input)) };
        share * residual.abs().min(BLAMED_RESIDUAL).powi(2)
    }
}

pub type StoredCurves = AtMost<StoredCurve, MOST_CURVES>;

#[derive(Serialize, Deserialize)]
pub struct StoredCurve {
    tag: usize,
    inputs: AtMost<Input, CURVE_INPUTS>,
    error_size: f32,
    #[serde(deserialize_with = "list")]
    weights: Vec<f32>,
}

pub fn to_stored(curves: &[Curve]) -> Result<StoredCurves> {
    let stored = |Curve { tag, inputs, error_size, network }: &Curve| {
        let (inputs, weights) = (AtMost(memory::copy(inputs)?), memory::copy(network.weights())?);
        Ok(StoredCurve { tag: *tag, inputs, error_size: *error_size, weights })
    };
    memory::try_collect(curves.iter().map(stored)).map(AtMost)
}

pub fn from_stored(AtMost(stored): StoredCurves, tags: usize) -> Result<Vec<Curve>> {
    ensure!(
        stored.is_sorted_by(|one, next| one.tag < next.tag),
        Corrupt,
        "the curves are not in the order of their tags"
    );
    memory::try_collect(stored.into_iter().map(|StoredCurve { tag, inputs: AtMost(inputs), error_size, weights }| {
        let is_sound = tag < tags && !inputs.is_empty() && inputs.iter().all(|input| input.tag < tags);
        ensure!(is_sound, Corrupt, "a curve names a tag that does not exist");
        check_numbers(&[error_size], 1, 1e-6, 1e6, "errors of a curve")?;
        Ok(Curve { tag, network: Network::from_weights(&architecture(inputs.len()), weights)?, inputs, error_size })
    }))
}
