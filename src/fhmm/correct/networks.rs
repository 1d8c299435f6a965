//! The trained networks, and what they say together.

use std::ops::Range;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::features::{self, first_input};
use super::heads::{self, HEADS, Head};
use super::scales::Scales;
use crate::base::envelope::{AtMost, at_most};
use crate::base::{Control, Error, Names, Result, dispatch, ensure, limits, memory, values};
use crate::fhmm::edge::{Block, EdgeModel, Readings};
use crate::fhmm::folds::FOLDS;
use crate::fhmm::inputs::{InputRow, Inputs, Known};
use crate::learn::nn::{Activation, Architecture, Layer, Network, SERIES_CHANNELS, SeriesRunner, SeriesSpace, Shape};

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
    runners: Vec<SeriesRunner>,
    heads: Vec<Head>,
}

/// What [`Networks::judge`] works in.
#[derive(Default)]
pub struct Room {
    series: SeriesSpace,
    /// The outputs for each appliance in each row, added up over the networks.
    sums: Vec<[f32; HEADS]>,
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
    pub fn new(scales: Scales, input_names: Names, members: Vec<Network>) -> Result<Self> {
        let runners = memory::try_collect(members.iter().map(SeriesRunner::new))?;
        Ok(Self { heads: scales.loads.iter().map(Head::new).collect(), scales, input_names, members, runners })
    }

    /// The number of features of a sample.
    pub fn width(&self) -> usize {
        features::width(&self.scales)
    }

    /// Adds the features of each row of a block to `out`.
    pub fn add_features(
        &self,
        model: &EdgeModel,
        block: &Block,
        readings: &Readings,
        known: &dyn Known,
        out: &mut Vec<f32>,
    ) {
        features::extend(&self.scales, model, block, readings, known, out);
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

    /// Room for so many rows of features.
    pub fn room(&self, rows: usize) -> Result<Room> {
        Ok(Room { series: self.runners[0].space(rows)?, sums: memory::filled([0.0; HEADS], rows * self.heads.len())? })
    }

    /// Writes a verdict for each appliance in the rows `wanted` of a series that has no gap. It allocates nothing.
    pub fn judge(&self, features: &[f32], wanted: Range<usize>, room: &mut Room, verdicts: &mut [Verdict]) {
        let (count, sums) = (self.heads.len(), &mut room.sums[..verdicts.len()]);
        sums.fill([0.0; HEADS]);
        self.runners[0].load(features, &mut room.series);
        for (member, runner) in self.runners.iter().enumerate() {
            runner.run(&mut room.series, wanted.clone(), |row, outputs| {
                let first = (row - wanted.start) * count;
                let places = sums[first..].iter_mut().zip(&mut verdicts[first..]);
                for ((sums, verdict), (outputs, head)) in places.zip(outputs.as_chunks().0.iter().zip(&self.heads)) {
                    let outputs = head.shifted(outputs);
                    *sums = std::array::from_fn(|at| sums[at] + outputs[at]);
                    // It waits here until it is read.
                    verdict.mean_watts[member] = outputs[HEADS - 1];
                }
            });
        }
        let (is_lone, share) = (self.runners.len() == 1, 1.0 / self.runners.len() as f32);
        dispatch!(large Level::new(), simd => {
            for (sums, verdicts) in sums.chunks_exact(count).zip(verdicts.chunks_exact_mut(count)) {
                for ((sums, verdict), load) in sums.iter().zip(verdicts).zip(&self.scales.loads) {
                    // A lone network stands for all.
                    let of_means = if is_lone { [verdict.mean_watts[0]; FOLDS] } else { verdict.mean_watts };
                    let (likeliest, means) = heads::read(simd, sums.map(|sum| share * sum), of_means);
                    let typical_watts = load.typical_watts as f32;
                    let watts = |share: f32| share.clamp(0.0, LARGEST_SHARE) * typical_watts;
                    *verdict = Verdict { likeliest_watts: watts(likeliest), mean_watts: means.map(watts) };
                }
            }
        });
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
        Self::new(scales, input_names, memory::try_collect(members)?)
    }
}
