//! The choices in fitting a model.

use crate::base::{Result, ensure, limits};

/// How mains is explained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Whichever of the refined model and the level model does better on training days that it has not seen. A level
    /// model that wins narrowly must win with more base load too.
    #[default]
    Auto,
    /// Explain the steps of mains. It suits real homes, where most load has no sub-meter, and is the smallest and
    /// quickest choice for them.
    Edges,
    /// Explain the level of mains. It suits circuits whose appliances are the whole load, or switch together.
    Levels,
    /// The edge model, corrected by boosted trees and, given four days of data, by neural networks.
    Refined,
}

impl Method {
    /// The method's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Edges => "edges",
            Self::Levels => "levels",
            Self::Refined => "refined",
        }
    }
}

/// How to fit a model. The defaults need no tuning.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// How mains is explained.
    pub method: Method,
    /// The number of power levels of each appliance, off included. Empty, or 0 for one appliance, lets the data decide.
    pub states: Vec<usize>,
    /// The power from which each appliance counts as on. Empty, or NaN for one appliance, lets the data decide.
    pub on_watts: Vec<f64>,
    /// Seeds the boosted trees and the networks.
    pub seed: u64,
    /// The training steps of each network. Fitting takes time in proportion. 0 gives 1,200, or 700 from a period of five
    /// minutes.
    pub steps: usize,
    /// Learns from error codes and spikes too. By default they are [impossible](crate::base::screen), and missing.
    pub keep_readings: bool,
}

impl Options {
    pub(super) fn check(&self, appliances: usize) -> Result<()> {
        for (name, len) in [("states", self.states.len()), ("on_watts", self.on_watts.len())] {
            ensure!(
                len == 0 || len == appliances,
                InvalidArgument,
                "{name} has {len} values for {appliances} appliances"
            );
        }
        limits::NETWORK_STEPS.check(self.steps)?;
        for &states in &self.states {
            limits::APPLIANCE_STATES.check(states)?;
            ensure!(states != 1, InvalidArgument, "an appliance needs at least 2 states, off and on");
        }
        ensure!(!self.on_watts.iter().any(|watts| watts.is_infinite()), InvalidArgument, "on_watts is infinite");
        Ok(())
    }
}
