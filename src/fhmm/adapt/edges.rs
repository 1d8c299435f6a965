//! Adapting the edge model: pulses give each appliance's scale, and two rounds of EM the rest.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::counts::HomeCounts;
use super::expect::Expectation;
use super::matching::PulseCounts;
use super::{background, chains};
use crate::base::{Control, Result};
use crate::fhmm::edge::{EdgeModel, Parameters, Tables};

/// Further rounds raise the likelihood by handing unmetered loads to the appliances.
const ROUNDS: usize = 2;
/// A home is new if relearning gains this many nats a step. The home of training gains under half as much, even in
/// weeks that training did not see, and other homes twice as much or more.
const NEW_HOME_GAIN: f64 = 0.05;
/// In the home of training, a scale must gain this many nats in all, as a few clear runs do.
const RESCALING_GAIN: f64 = 20.0;

/// What turns the trained edge model into one home's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EdgeChanges {
    /// For each appliance, its power over its trained power; 0 if it is absent.
    pub scales: Vec<f32>,
    /// `None` in a home that the trained model already fits.
    home: Option<HomeCounts>,
}

impl EdgeChanges {
    pub fn learn(trained: &EdgeModel, mains: &[f64], control: &Control) -> Result<Self> {
        let Parameters { scale, chains, .. } = &*trained.parameters;
        let pulses = PulseCounts::of(mains, *scale, trained.tables.period_ms, control)?;
        let scale_of = |chain| Ok(pulses.scale_of(&chains::behaviour(chain), control)?.unwrap_or(0.0) as f32);
        let scales = chains.iter().map(scale_of).collect::<Result<Vec<f32>>>()?;
        let stage =
            |pass: usize| control.part(pass as f64 / (ROUNDS + 4) as f64, (pass + 1) as f64 / (ROUNDS + 4) as f64);

        // At first every step is put down to unmetered load, so an appliance has to earn each one that it claims.
        let silent = Self { scales: vec![0.0; scales.len()], home: None }.apply(trained)?;
        let mut home = Expectation::of(&silent, mains, &stage(0))?.counts(&silent.tables);
        home.by_state.fill(Default::default());
        let mut changes = Self { scales, home: Some(home) };
        let mut relearned_fit = f64::NEG_INFINITY;
        for round in 0..ROUNDS {
            let model = changes.apply(trained)?;
            let expected = Expectation::of(&model, mains, &stage(1 + round))?;
            changes.home = Some(expected.counts(&model.tables));
            relearned_fit = expected.log_likelihood;
        }

        let unchanged = Expectation::of(trained, mains, &stage(1 + ROUNDS))?;
        if relearned_fit - unchanged.log_likelihood > NEW_HOME_GAIN * unchanged.steps {
            return Ok(changes);
        }
        let control = control.part((ROUNDS + 2) as f64 / (ROUNDS + 4) as f64, 1.0);
        Self::for_known_home(trained, &changes.scales, unchanged.log_likelihood, mains, &control)
    }

    /// Sub-meters taught more than mains can, so the model stays as trained but for scales that mains bears out.
    fn for_known_home(
        trained: &EdgeModel,
        proposed: &[f32],
        mut fit: f64,
        mains: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let mut changes = Self { scales: vec![1.0; proposed.len()], home: None };
        let share = 1.0 / proposed.len() as f64;
        for (appliance, &scale) in proposed.iter().enumerate().filter(|(_, scale)| ![0.0, 1.0].contains(*scale)) {
            let control = control.part(appliance as f64 * share, (appliance + 1) as f64 * share);
            changes.scales[appliance] = scale;
            let rescaled_fit = Expectation::of(&changes.apply(trained)?, mains, &control)?.log_likelihood;
            if rescaled_fit > fit + RESCALING_GAIN {
                fit = rescaled_fit;
            } else {
                changes.scales[appliance] = 1.0;
            }
        }
        Ok(changes)
    }

    pub fn is_new_home(&self) -> bool {
        self.home.is_some()
    }

    /// Whether every index and length fits the model.
    pub fn is_sound(&self, trained: &Parameters) -> bool {
        self.scales.len() == trained.chains.len() && self.home.iter().all(|home| home.is_sound(trained))
    }

    /// The adapted model. The changes must be sound.
    pub fn apply(&self, trained: &EdgeModel) -> Result<EdgeModel> {
        if self.home.is_none() && self.scales.iter().all(|&scale| scale == 1.0) {
            return Ok(trained.clone());
        }
        let chain = |(appliance, (chain, &scale)): (usize, (_, &f32))| {
            let chain = chains::scaled(chain, f64::from(scale));
            match &self.home {
                Some(home) if scale > 0.0 => {
                    chains::relearned(&chain, home.edges.iter().filter(|edge| usize::from(edge.appliance) == appliance))
                }
                _ => chain,
            }
        };
        let chains = trained.parameters.chains.iter().zip(&self.scales).enumerate().map(chain).collect();
        let parameters = Parameters { chains, still: Vec::new(), ..*trained.parameters };
        let still = match &self.home {
            Some(home) => Arc::new(background::table(&trained.tables.still, home)?),
            None => trained.tables.still.clone(),
        };
        let tables = Tables::around(still, &parameters, trained.tables.period_ms);
        Ok(EdgeModel { parameters: Arc::new(parameters), tables: Arc::new(tables) })
    }
}
