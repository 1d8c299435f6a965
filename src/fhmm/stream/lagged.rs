//! Takes a stream's samples from the resampler, and decodes each once enough later ones have come.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::resample::Run;
use crate::base::{Result, ensure, fail};
use crate::fhmm::edge::{Block, EdgeModel, Smoother, StoredSmoother};
use crate::fhmm::engine::{Engine, level_sample};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::inputs::Known;
use crate::fhmm::level::{LevelModel, LevelStream, StoredLastDay, StoredLevelStream};
use crate::fhmm::likelihood::Likelihood;
use crate::fhmm::model::Model;
use crate::fhmm::opinion::{Opinion, Sample};
use crate::fhmm::readout::{Pace, Readout, Waiting};
use crate::fhmm::survey::Appliance;

pub(super) enum LaggedDecoder {
    Edges {
        model: EdgeModel,
        smoother: Box<Smoother>,
        readout: Box<Readout>,
    },
    Levels {
        model: Arc<LevelModel>,
        stream: Box<LevelStream>,
        opinions: Vec<Opinion>,
        /// The cells before this one were given out early.
        hurried: i64,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum StoredLaggedDecoder {
    Edges(StoredSmoother),
    Levels(StoredLevelStream),
}

/// The state that is saved apart from [`StoredLaggedDecoder`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Undecided {
    waiting: Waiting,
    hurried: i64,
}

/// What a decoder is asked to do.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Take(Run),
    /// Decide every pending cell, as at the end of a batch.
    Flush,
    /// Decide the cells before this one as a flush would, and go on as if they were still open.
    Hurry(i64),
}

impl LaggedDecoder {
    /// A new decoder, or one that goes on from a saved state, with `next` as its next cell.
    pub fn new(
        owner: &Model,
        pace: Pace,
        stored: Option<&StoredLaggedDecoder>,
        (day, undecided): (&StoredLastDay, &Undecided),
        next: i64,
    ) -> Result<Self> {
        let lagged = match (&owner.engine, stored) {
            (Engine::Edges(model, corrections), None | Some(StoredLaggedDecoder::Edges(_))) => {
                let smoother = match stored {
                    Some(StoredLaggedDecoder::Edges(stored)) => Smoother::from_stored(&model.tables, stored),
                    _ => Smoother::new(&model.tables),
                }?;
                ensure!(smoother.next() == next as u64, Corrupt, "the stream's samples are not where its readings are");
                let mut readout = Box::new(Readout::new(model, corrections, &owner.appliances, pace)?);
                readout.restore(&undecided.waiting, &smoother)?;
                Self::Edges { model: model.clone(), smoother: Box::new(smoother), readout }
            }
            (Engine::Levels(model), None | Some(StoredLaggedDecoder::Levels(_))) => {
                let stream = match stored {
                    Some(StoredLaggedDecoder::Levels(stored)) => LevelStream::from_stored(model, stored, day),
                    _ => LevelStream::new(model),
                }?;
                let is_sound = stream.open_samples() as i64 <= next && undecided.hurried <= next;
                ensure!(is_sound, Corrupt, "the stream has more unsettled samples than samples");
                let opinions = vec![Opinion::of(Estimate::MISSING); owner.appliances.len()];
                Self::Levels { model: model.clone(), stream: Box::new(stream), opinions, hurried: undecided.hurried }
            }
            _ => fail!(Corrupt, "the stream's unsettled samples are of another method than its model"),
        };
        Ok(lagged)
    }

    /// The cells before `next` that are taken and not yet decided.
    pub fn pending(&self, next: i64) -> usize {
        match self {
            Self::Edges { smoother, readout, .. } => (smoother.next() - readout.given(smoother.settled())) as usize,
            Self::Levels { stream, hurried, .. } => stream.open_samples().min(next.saturating_sub(*hurried) as usize),
        }
    }

    /// Does a step, with `next` as the next cell. `give` gets each cell that this decides, if it has a value.
    pub fn step(
        &mut self,
        next: i64,
        step: Step,
        (appliances, known): (&[Appliance], &dyn Known),
        likelihood: &mut Likelihood,
        give: &mut dyn FnMut(&mut Sample),
    ) -> Result<()> {
        match self {
            Self::Edges { model, smoother, readout } => {
                let settle = &mut |block: &Block| {
                    likelihood.count(block);
                    readout.take(block, known, give);
                };
                match step {
                    Step::Flush => smoother.flush(&model.tables, settle),
                    Step::Take(run) if run.power.is_nan() => smoother.skip(&model.tables, run.count as u64, settle),
                    Step::Take(run) => (0..run.count).for_each(|_| smoother.push(&model.tables, run.power, settle)),
                    Step::Hurry(until) => readout.hurry(smoother, until as u64, known, give),
                }
                Ok(())
            }
            Self::Levels { model, stream, opinions, hurried } => {
                let mut cell = next - stream.open_samples() as i64;
                let wanted = *hurried..if let Step::Hurry(until) = step { until } else { i64::MAX };
                let mut settle = |sample: Option<(&[u8], f64)>| {
                    if let Some((states, mains_watts)) = sample.filter(|_| wanted.contains(&cell)) {
                        give(&mut level_sample(model, appliances, states, (cell as u64, mains_watts), opinions));
                    }
                    cell += 1;
                };
                match step {
                    Step::Take(run) if !run.power.is_nan() => {
                        (0..run.count).try_for_each(|_| stream.push(model, run.power, &mut settle))
                    }
                    Step::Take(_) | Step::Flush => stream.flush(model, settle),
                    Step::Hurry(until) => stream.preview(model, settle).map(|()| *hurried = until.max(*hurried)),
                }
            }
        }
    }

    pub fn undecided(&self) -> Result<Undecided> {
        Ok(match self {
            Self::Edges { readout, .. } => Undecided { waiting: readout.to_stored()?, hurried: 0 },
            Self::Levels { hurried, .. } => Undecided { waiting: Waiting::default(), hurried: *hurried },
        })
    }

    pub fn last_day(&self) -> Result<StoredLastDay> {
        match self {
            Self::Edges { .. } => Ok(StoredLastDay::default()),
            Self::Levels { stream, .. } => stream.last_day(),
        }
    }

    pub fn to_stored(&self) -> Result<StoredLaggedDecoder> {
        Ok(match self {
            Self::Edges { smoother, .. } => StoredLaggedDecoder::Edges(smoother.to_stored()),
            Self::Levels { model, stream, .. } => StoredLaggedDecoder::Levels(stream.to_stored(model)?),
        })
    }
}
