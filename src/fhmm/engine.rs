//! One interface to the edge model and the level model: their appliances' states, and decoding a series.

use std::sync::Arc;

use super::edge::EdgeModel;
use super::estimate::Estimate;
use super::finish::Finisher;
use super::inputs::{InputRow, Inputs};
use super::level::LevelModel;
use super::likelihood::Likelihood;
use super::long_runs::LongRuns;
use super::opinion::{Mix, Opinion, Sample};
use super::readout::{Corrections, Pace, Readout};
use super::survey::Appliance;
use crate::base::{Control, Result, memory};

/// The most that each thread holds of decoded samples that wait for their turn.
const BYTES_PER_THREAD: usize = 30_000_000;
/// With so many segments each, threads seldom wait long for the last one of a round.
const SEGMENTS_PER_THREAD: usize = 32;

/// Cheap to clone.
#[derive(Clone)]
pub(super) enum Engine {
    Edges(EdgeModel, Corrections),
    Levels(Arc<LevelModel>),
}

/// A series with all that is known of it. It has been screened.
#[derive(Clone, Copy)]
pub(super) struct Series<'a, 'b> {
    pub mains: &'a [f64],
    pub inputs: &'a Inputs<'b>,
}

/// The samples of one segment, which a thread has decoded.
#[derive(Default)]
struct Segment {
    samples: Vec<(u64, f64, InputRow)>,
    opinions: Vec<Opinion>,
    likelihood: Likelihood,
}

impl Engine {
    /// The power of each state of an appliance.
    pub fn state_watts(&self, appliance: usize) -> Vec<f64> {
        match self {
            Self::Edges(model, _) => {
                let states = &model.parameters.chains[appliance].states;
                states.iter().map(|state| state.watts / model.parameters.scale).collect()
            }
            Self::Levels(model) => model.appliances()[appliance].means.clone(),
        }
    }

    /// The power of an appliance's highest state.
    pub fn top_watts(&self, appliance: usize) -> f64 {
        match self {
            Self::Edges(model, _) => {
                let states = model.parameters.chains[appliance].states.iter();
                states.map(|state| state.watts).fold(0.0, f64::max) / model.parameters.scale
            }
            Self::Levels(model) => model.appliances()[appliance].means.iter().copied().fold(0.0, f64::max),
        }
    }

    /// An appliance's mean power in training. The level model keeps no counts, and gives the mean of its levels.
    pub fn usual_watts(&self, appliance: usize) -> f64 {
        match self {
            Self::Edges(model, _) => model.parameters.chains[appliance].mean_watts() / model.parameters.scale,
            Self::Levels(model) => {
                let means = &model.appliances()[appliance].means;
                means.iter().sum::<f64>() / means.len() as f64
            }
        }
    }

    pub fn corrections(&self) -> Option<&Corrections> {
        match self {
            Self::Edges(_, corrections) => Some(corrections),
            Self::Levels(_) => None,
        }
    }

    /// What watches for long runs. The level model tells them from the base load by itself.
    pub fn long_runs(&self) -> Result<Option<LongRuns>> {
        let Self::Edges(EdgeModel { parameters, tables }, _) = self else { return Ok(None) };
        LongRuns::new(parameters.chains.len(), tables.period_ms, tables.scale)
    }

    /// The same, going on from a saved state if there is one.
    pub fn long_runs_from(&self, stored: Option<LongRuns>) -> Result<Option<LongRuns>> {
        match (self.long_runs()?, stored) {
            (Some(own), Some(stored)) => own.restored(stored, |index| self.state_watts(index).len()).map(Some),
            (own, _) => Ok(own),
        }
    }

    pub fn finisher(&self, appliances: &Arc<[Appliance]>, mixes: Arc<[Mix]>, exports: bool) -> Result<Finisher> {
        let has_networks = self.corrections().is_some_and(|own| own.networks.is_some());
        Finisher::new(appliances, mixes, [!exports, has_networks], self.long_runs()?)
    }

    /// Hands each sample in which mains is present to `give`, and returns how well the model fits. The edge model
    /// gives them in order, and the level model in no set order.
    pub fn run(
        &self,
        appliances: &Arc<[Appliance]>,
        series: Series,
        control: &Control,
        give: &mut (dyn FnMut(&mut Sample) + Send),
    ) -> Result<Likelihood> {
        match self {
            Self::Edges(model, corrections) => EdgeRun { model, corrections, appliances, series }.all(control, give),
            Self::Levels(model) => {
                let mut opinions = vec![Opinion::of(Estimate::MISSING); appliances.len()];
                model.decode(series.mains, control, |row, states| {
                    give(&mut level_sample(model, appliances, states, (row as u64, series.mains[row]), &mut opinions));
                })?;
                Ok(Likelihood::default())
            }
        }
    }
}

struct EdgeRun<'a, 'b> {
    model: &'a EdgeModel,
    corrections: &'a Corrections,
    appliances: &'a Arc<[Appliance]>,
    series: Series<'a, 'b>,
}

impl EdgeRun<'_, '_> {
    /// Threads decode a round of segments side by side, and give out their samples in order.
    fn all(&self, control: &Control, give: &mut (dyn FnMut(&mut Sample) + Send)) -> Result<Likelihood> {
        let (len, segment, count) = (self.series.mains.len(), self.model.segment_samples(), self.appliances.len());
        let (segments, threads, mut likelihood) = (len.div_ceil(segment), control.threads(), Likelihood::default());
        let bytes = segment.saturating_mul(size_of::<(u64, f64, InputRow)>() + count * size_of::<Opinion>());
        let round = (threads * SEGMENTS_PER_THREAD).min(threads.saturating_mul(BYTES_PER_THREAD) / bytes);
        // A segment more than the threads share evenly would keep the others waiting.
        let round = if round > threads { round - round % threads } else { round };
        if threads.min(round).min(segments) < 2 {
            for number in 0..segments {
                likelihood = likelihood.and(self.segment(number * segment, &control.stage(number, segments), give)?);
            }
            return control.step(1, 1).map(|()| likelihood);
        }
        let (control, mut spare) = (control.pooled(), Vec::new());
        for first in (0..segments).step_by(round) {
            let numbers = first..segments.min(first + round);
            let control = control.part(first as f64 / segments as f64, numbers.end as f64 / segments as f64);
            let decode = |index: usize, Segment { samples, opinions, likelihood }: &mut Segment, control: &Control| {
                let start = (first + index) * segment;
                let most = (len - start).min(segment + self.corrections.reach());
                samples.clear();
                opinions.clear();
                memory::reserve(samples, most)?;
                memory::reserve(opinions, most * count)?;
                *likelihood = self.segment(start, control, &mut |sample| {
                    samples.push((sample.cell, sample.mains_watts, sample.inputs));
                    opinions.extend_from_slice(sample.opinions);
                })?;
                Ok(())
            };
            control.relay(numbers.len(), &mut spare, decode, |part| {
                likelihood = likelihood.and(part.likelihood);
                control.walk(part.samples.iter().zip(part.opinions.chunks_exact_mut(count)), |(&own, opinions)| {
                    give(&mut Sample { cell: own.0, mains_watts: own.1, inputs: own.2, opinions });
                })
            })?;
        }
        Ok(likelihood)
    }

    /// Decodes the segment from `start`. The networks need the samples before their own, so the rows that it gives are
    /// moved along by their reach.
    fn segment(&self, start: usize, control: &Control, give: &mut dyn FnMut(&mut Sample)) -> Result<Likelihood> {
        let (reach, end) = (self.corrections.reach(), start.saturating_add(self.model.segment_samples()));
        let own = if start == 0 { 0 } else { (start + reach) as u64 }..(end + reach) as u64;
        let give = &mut |sample: &mut Sample| {
            if own.contains(&sample.cell) {
                give(sample);
            }
        };
        let mut readout = Readout::new(self.model, self.corrections, self.appliances, Pace::Batch)?;
        let mut likelihood = Likelihood::default();
        self.model.smooth(self.series.mains, start..end + 2 * reach, control, |block| {
            if block.first < end as u64 {
                likelihood.count(block);
            }
            readout.take(block, self.series.inputs, give);
        })?;
        readout.finish(give);
        Ok(likelihood)
    }
}

/// The level model's states at a place on the grid, with the mains there, as a sample.
pub(super) fn level_sample<'a>(
    model: &LevelModel,
    appliances: &[Appliance],
    states: &[u8],
    (cell, mains_watts): (u64, f64),
    opinions: &'a mut [Opinion],
) -> Sample<'a> {
    let estimates = level_estimates(model, appliances, states);
    opinions.iter_mut().zip(estimates).for_each(|(opinion, estimate)| *opinion = Opinion::of(estimate));
    Sample { cell, mains_watts, inputs: InputRow::default(), opinions }
}

pub(super) fn level_estimates(
    model: &LevelModel,
    appliances: &[Appliance],
    states: &[u8],
) -> impl Iterator<Item = Estimate> {
    model.appliances().iter().zip(appliances).zip(states).map(|((chain, appliance), &state)| {
        let watts = chain.means[usize::from(state)];
        Estimate { watts, on_probability: f32::from(watts >= appliance.on_watts), state }
    })
}
