//! The trained networks, and what they say together.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::features::{self, first_input};
use super::heads::{self, HEADS, Head};
use super::scales::{Load, Scales};
use crate::base::envelope::{AtMost, at_most};
use crate::base::{Control, Error, Names, Result, ensure, limits, memory, values};
use crate::fhmm::edge::{Block, EdgeModel};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::folds::FOLDS;
use crate::fhmm::inputs::{InputRow, Inputs, Known};
use crate::learn::nn::{Activation, Architecture, Layer, Network, SERIES_CHANNELS, Shape};

const DILATIONS: [usize; 7] = [1, 2, 4, 8, 16, 32, 64];
/// A sample's outputs depend on fewer than this many samples on either side.
pub const REACH: usize = 128;
/// More than the largest network has.
const MOST_WEIGHTS: usize = 1 << 15;
/// No appliance draws this many times its typical power, whatever a damaged network may say.
const LARGEST_SHARE: f32 = 1e3;

/// What the networks say of one appliance in one sample.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub likeliest_watts: f32,
    /// Each network's mean power. Where they differ, the days are unlike those of training.
    pub mean_watts: [f32; FOLDS],
}

/// A network for each fold, and how their features and outputs are scaled.
pub struct Networks {
    pub scales: Scales,
    pub input_names: Names,
    members: Vec<Network>,
    heads: Vec<Head>,
}

/// The body of the networks' section.
#[derive(Serialize, Deserialize)]
pub struct StoredNetworks<'a> {
    #[serde(borrow, deserialize_with = "at_most::<_, _, { limits::INPUTS.most }>")]
    input_names: Vec<&'a str>,
    scales: Scales,
    weights: [AtMost<f32, MOST_WEIGHTS>; FOLDS],
}

pub(super) fn architecture(scales: &Scales) -> Architecture {
    let mut layers = vec![Layer::Dense(SERIES_CHANNELS, Activation::Linear)];
    layers.extend(DILATIONS.map(Layer::Dilated));
    layers.push(Layer::Dense(SERIES_CHANNELS, Activation::Relu));
    layers.push(Layer::Dense(HEADS * scales.loads.len(), Activation::Linear));
    Architecture { input: Shape::flat(features::width(scales)), layers, skip: false }
}

impl Networks {
    /// `members` has the network of every fold, or in a trial only one.
    pub fn new(scales: Scales, input_names: Names, members: Vec<Network>) -> Self {
        Self { heads: scales.loads.iter().map(Head::new).collect(), scales, input_names, members }
    }

    /// The number of features of a sample.
    pub fn width(&self) -> usize {
        features::width(&self.scales)
    }

    /// Adds the features of each row of a block to `out`. `estimates` are the edge model's, row after row.
    pub fn add_features(
        &self,
        model: &EdgeModel,
        block: &Block,
        estimates: &[Estimate],
        known: &dyn Known,
        out: &mut Vec<f32>,
    ) {
        features::extend(&self.scales, model, block, estimates, known, out);
    }

    /// Refuses an input that is empty wherever mains is present, or mostly impossible. Decoding gets over gaps.
    pub fn check_inputs(&self, mains: &[f64], inputs: &Inputs, control: &Control) -> Result<()> {
        for ((name, spread), column) in self.input_names.iter().zip(&self.scales.inputs).zip(inputs.values.columns()) {
            let (mut samples, mut empty, mut far) = (0usize, 0usize, 0usize);
            control.walk(values(column).zip(mains).filter(|(_, mains)| !mains.is_nan()), |(value, _)| {
                (samples, empty) = (samples + 1, empty + usize::from(value.is_nan()));
                far += usize::from(!value.is_nan() && spread.standardised(value as f32).is_nan());
            })?;
            ensure!(samples == 0 || empty < samples, BadData, "the input {name:?} is empty throughout");
            let (lowest, highest) = (spread.lowest, spread.highest);
            ensure!(
                2 * far <= samples - empty,
                BadData,
                "the input {name:?} is far outside its range in training, {lowest:.1} to {highest:.1}: is it in another unit?"
            );
        }
        Ok(())
    }

    /// Each input in a sample's features, in standard deviations from its mean in training. A missing one is 0.
    pub fn inputs_in(&self, features: &[f32]) -> InputRow {
        std::array::from_fn(|index| if index < self.scales.inputs.len() { features[first_input(index)] } else { 0.0 })
    }

    /// The space that [`judge`](Self::judge) needs for so many rows of features.
    pub fn scratch_len(&self, rows: usize) -> usize {
        self.members[0].series_scratch_len(rows) + rows * self.members[0].outputs()
    }

    /// Writes a verdict for each appliance in the rows `wanted` of a series that has no gap. It allocates nothing.
    pub fn judge(&self, features: &[f32], wanted: Range<usize>, scratch: &mut [f32], verdicts: &mut [Verdict]) {
        let (sums, scratch) = scratch.split_at_mut(wanted.len() * self.members[0].outputs());
        let sums: &mut [[f32; HEADS]] = sums.as_chunks_mut().0;
        sums.fill([0.0; HEADS]);
        let watts = |share: f32, load: &Load| {
            if share > 0.0 { share.min(LARGEST_SHARE) * load.typical_watts as f32 } else { 0.0 }
        };
        let loads = || self.heads.iter().zip(&self.scales.loads).cycle();
        for (index, member) in self.members.iter().enumerate() {
            let outputs = member.forward_series(features, wanted.clone(), scratch).as_chunks().0.iter().zip(loads());
            for ((sums, verdict), (outputs, (head, load))) in sums.iter_mut().zip(&mut *verdicts).zip(outputs) {
                let outputs = head.shifted(outputs);
                *sums = std::array::from_fn(|at| sums[at] + outputs[at]);
                // A lone network stands for all.
                verdict.mean_watts[index..].fill(watts(heads::mean(&outputs), load));
            }
        }
        let share = 1.0 / self.members.len() as f32;
        for ((sums, verdict), load) in sums.iter().zip(verdicts).zip(self.scales.loads.iter().cycle()) {
            verdict.likeliest_watts = watts(heads::likeliest(&sums.map(|sum| share * sum)), load);
        }
    }

    pub fn to_stored(&self) -> Result<StoredNetworks<'_>> {
        let mut weights = std::array::from_fn(|_| AtMost(Vec::new()));
        for (stored, member) in weights.iter_mut().zip(&self.members) {
            stored.0 = memory::copy(member.weights())?;
        }
        Ok(StoredNetworks { input_names: self.input_names.iter().collect(), scales: self.scales.clone(), weights })
    }

    pub fn from_stored(stored: StoredNetworks, appliances: usize) -> Result<Self> {
        let StoredNetworks { input_names, scales, weights } = stored;
        let fits = scales.is_sound() && scales.loads.len() == appliances && scales.inputs.len() == input_names.len();
        ensure!(fits, Corrupt, "the networks' scales are damaged");
        let input_names = Names::new(&input_names, "input").map_err(Error::into_corrupt)?;
        let architecture = architecture(&scales);
        let members = weights.into_iter().map(|weights| Network::from_weights(&architecture, weights.0));
        Ok(Self::new(scales, input_names, memory::try_collect(members)?))
    }
}
