//! Takes a stream's finished cells, and decides each once enough later ones are known.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::resample::Run;
use crate::base::{Result, ensure, fail};
use crate::fhmm::edge::{Block, EdgeModel, Smoother, StoredSmoother};
use crate::fhmm::engine::{Engine, Readout, read_levels};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::level::{LevelModel, LevelStream, StoredLastDay, StoredLevelStream};
use crate::fhmm::likelihood::Likelihood;
use crate::fhmm::model::Model;
use crate::fhmm::survey::Appliance;

pub(super) enum LaggedDecoder {
    Edges { model: EdgeModel, smoother: Box<Smoother>, readout: Box<Readout> },
    Levels { model: Arc<LevelModel>, stream: Box<LevelStream>, estimates: Vec<Estimate> },
}

#[derive(Serialize, Deserialize)]
pub(super) enum StoredLaggedDecoder {
    Edges(StoredSmoother),
    Levels(StoredLevelStream),
}

impl LaggedDecoder {
    /// A new decoder, or one that goes on from a saved state, with `next` as its next cell.
    pub fn new(owner: &Model, stored: Option<&StoredLaggedDecoder>, day: &StoredLastDay, next: i64) -> Result<Self> {
        let appliances = owner.appliances.len();
        let lagged = match (&owner.engine, stored) {
            (Engine::Edges(model, refiner), None | Some(StoredLaggedDecoder::Edges(_))) => {
                let smoother = match stored {
                    Some(StoredLaggedDecoder::Edges(stored)) => Smoother::from_stored(&model.tables, stored),
                    _ => Smoother::new(&model.tables),
                }?;
                ensure!(smoother.next() == next as u64, Corrupt, "the stream's samples are not where its readings are");
                let readout = Box::new(Readout::new(refiner.as_ref(), appliances)?);
                Self::Edges { model: model.clone(), smoother: Box::new(smoother), readout }
            }
            (Engine::Levels(model), None | Some(StoredLaggedDecoder::Levels(_))) => {
                let stream = match stored {
                    Some(StoredLaggedDecoder::Levels(stored)) => LevelStream::from_stored(model, stored, day),
                    _ => LevelStream::new(model),
                }?;
                let estimates = vec![Estimate::MISSING; appliances];
                Self::Levels { model: model.clone(), stream: Box::new(stream), estimates }
            }
            _ => fail!(Corrupt, "the stream's unsettled samples are of another method than its model"),
        };
        ensure!(lagged.pending() as i64 <= next, Corrupt, "the stream has more unsettled samples than samples");
        Ok(lagged)
    }

    /// The cells that are taken and not yet decided.
    pub fn pending(&self) -> usize {
        match self {
            Self::Edges { smoother, .. } => (smoother.next() - smoother.settled()) as usize,
            Self::Levels { stream, .. } => stream.open_samples(),
        }
    }

    /// Takes the cells from `next` on, or, given none, decides all that are pending. `settle` gets the number and the
    /// estimates of each decided cell that has a value.
    pub fn take(
        &mut self,
        next: i64,
        run: Option<Run>,
        appliances: &[Appliance],
        likelihood: &mut Likelihood,
        mut settle: impl FnMut(i64, &[Estimate]),
    ) -> Result<()> {
        let mut cell = next - self.pending() as i64;
        match self {
            Self::Edges { model, smoother, readout } => {
                let settle = &mut |block: &Block| {
                    likelihood.count(block);
                    readout.read(model, appliances, block).for_each(|(cell, estimates)| settle(cell as i64, estimates));
                };
                match run {
                    None => smoother.flush(&model.tables, settle),
                    Some(run) if run.power.is_nan() => smoother.skip(&model.tables, run.count as u64, settle),
                    Some(run) => (0..run.count).for_each(|_| smoother.push(&model.tables, run.power, settle)),
                }
                Ok(())
            }
            Self::Levels { model, stream, estimates } => {
                let mut settle = |sample: Option<(&[u8], f64)>| {
                    if let Some((states, mains_watts)) = sample {
                        read_levels(model, appliances, states, mains_watts, estimates);
                        settle(cell, estimates);
                    }
                    cell += 1;
                };
                match run.filter(|run| !run.power.is_nan()) {
                    None => stream.flush(model, settle),
                    Some(run) => (0..run.count).try_for_each(|_| stream.push(model, run.power, &mut settle)),
                }
            }
        }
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
