//! The three methods behind one face: fitting each, and turning what it infers into estimates.

use std::sync::Arc;

use super::edge::{self, BLOCK, Block, EdgeModel};
use super::estimate::{Estimate, fit_under_mains};
use super::home::Home;
use super::level::LevelModel;
use super::options::Options;
use super::refine::{Refiner, Workspace};
use super::survey::{Appliance, Survey};
use crate::base::{Control, Result, memory};

/// Cheap to clone.
#[derive(Clone)]
pub(super) enum Engine {
    Edges(EdgeModel, Option<Arc<Refiner>>),
    Levels(Arc<LevelModel>),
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
}

/// What every method is fitted with.
#[derive(Clone, Copy)]
pub(super) struct Training<'a, 'data> {
    pub homes: &'a [Home<'data>],
    pub survey: &'a Survey,
    pub period_ms: i64,
    pub options: &'a Options,
}

impl Training<'_, '_> {
    pub fn edges(&self, control: &Control) -> Result<Engine> {
        Ok(Engine::Edges(self.edge_model(control)?, None))
    }

    pub fn refined(&self, control: &Control) -> Result<Engine> {
        let model = self.edge_model(&control.part(0.0, 0.05))?;
        let refiner =
            Refiner::fit(&model, &self.survey.appliances, self.homes, self.options, &control.part(0.05, 1.0))?;
        Ok(Engine::Edges(model, Some(Arc::new(refiner))))
    }

    pub fn levels(&self, control: &Control) -> Result<Engine> {
        let model = LevelModel::fit(self.homes, &self.options.states, control)?;
        Ok(Engine::Levels(Arc::new(model.learning_daily_low(self.homes, self.period_ms, control)?)))
    }

    fn edge_model(&self, control: &Control) -> Result<EdgeModel> {
        let parameters = edge::fit(self.homes, &self.options.states, self.survey.scale, self.period_ms, control)?;
        EdgeModel::new(parameters, self.period_ms)
    }
}

/// Turns the edge model's settled blocks into estimates. After it is made, it allocates nothing.
pub(super) struct Readout {
    refining: Option<(Arc<Refiner>, Workspace)>,
    estimates: Vec<Estimate>,
}

impl Readout {
    pub fn new(refiner: Option<&Arc<Refiner>>, appliances: usize) -> Result<Self> {
        let refining = refiner.map(|refiner| refiner.workspace().map(|workspace| (refiner.clone(), workspace)));
        Ok(Self { refining: refining.transpose()?, estimates: memory::filled(Estimate::MISSING, BLOCK * appliances)? })
    }

    /// The place on the grid and the estimates of each sample of the block that is present.
    pub fn read<'a>(
        &'a mut self,
        model: &EdgeModel,
        appliances: &[Appliance],
        block: &'a Block,
    ) -> impl Iterator<Item = (u64, &'a [Estimate])> + use<'a> {
        let estimates = model.read_block(block, appliances, &mut self.estimates);
        if let Some((refiner, workspace)) = &mut self.refining {
            refiner.refine(model, appliances, block, workspace, estimates);
        }
        let width = appliances.len();
        for (seen, row) in block.window[block.rows.clone()].iter().zip(estimates.chunks_mut(width)) {
            fit_under_mains(row, f64::from(seen.mains) / model.parameters.scale);
        }
        let estimates = &*estimates;
        block.present().map(move |row| (block.first + row as u64, &estimates[row * width..][..width]))
    }
}

/// Turns the level model's states at a sample of `mains_watts` into estimates.
pub(super) fn read_levels(
    model: &LevelModel,
    appliances: &[Appliance],
    states: &[u8],
    mains_watts: f64,
    estimates: &mut [Estimate],
) {
    let chains = model.appliances().iter().zip(appliances);
    for (((chain, appliance), &state), estimate) in chains.zip(states).zip(&mut *estimates) {
        let watts = chain.means[usize::from(state)];
        *estimate = Estimate { watts, on_probability: f32::from(watts >= appliance.on_watts), state };
    }
    fit_under_mains(estimates, mains_watts);
}
