//! What a caller chooses about fitting.

use crate::base::{Result, ensure, limits};
use crate::codec::predictor::Preset;

/// How a model is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FitOptions {
    /// The predictor's training steps, 40,000 by default, and at most one for every 8 pixels of footage. 0 keeps
    /// the built-in predictor.
    pub steps: u32,
    /// The gate's training steps. The default, 0, keeps the built-in gate.
    pub gate_steps: u32,
    /// The bound to do best at. By default the model is fitted to all bounds; it works at any either way.
    pub max_error: Option<u16>,
    /// Starts from random weights, not the built-in ones, and turns the footage every way: for a general model.
    pub from_scratch: bool,
    /// Seeds the choice of clips and the first weights.
    pub seed: u64,
    /// The preset to fit the starting weights of. The model works with the other too, from the built-in ones.
    pub preset: Preset,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self { steps: 40_000, gate_steps: 0, max_error: None, from_scratch: false, seed: 0, preset: Preset::Fast }
    }
}

impl FitOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let most = limits::TRAINING_STEPS.check(self.steps.max(self.gate_steps))?;
        ensure!(most > 0, InvalidArgument, "steps and gate_steps are both 0, so there is nothing to fit");
        limits::ERROR_BOUND.check(self.max_error.unwrap_or(0)).map(drop)
    }
}
