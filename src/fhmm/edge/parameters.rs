//! What the edge model learns, in the compact form that is stored: levels, counts and histograms.
//!
//! Every power here is in scaled watts, that is real watts times [`Parameters::scale`].

use serde::{Deserialize, Serialize};

use super::bins::Histogram;
use super::observe::{LARGEST_WATTS, VOLATILITY_CLASSES};
use crate::base::envelope::at_most;
use crate::base::limits;

/// Off and the levels, and the pause within a run.
pub const MAX_STATES: usize = limits::APPLIANCE_STATES.most + 1;
/// Classes of the load that the appliances leave unexplained.
pub const ROOM_CLASSES: usize = 12;
const MOST_CONTEXTS: usize = VOLATILITY_CLASSES * ROOM_CLASSES * limits::APPLIANCES.most * MAX_STATES;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// Brings a plant, or data in kW, to the size of a home, which the model's constants suit.
    pub scale: f64,
    /// The least that unmetered load adds to the base load.
    pub idle_watts: f64,
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    pub chains: Vec<Chain>,
    #[serde(deserialize_with = "at_most::<_, _, MOST_CONTEXTS>")]
    pub still: Vec<StillSteps>,
}

/// One appliance. State 0 is off; a pause, if there is one, and the levels follow, ascending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    #[serde(deserialize_with = "at_most::<_, _, MAX_STATES>")]
    pub states: Vec<State>,
    /// The changes of state that were seen, ordered by `from` and then `to`.
    #[serde(deserialize_with = "at_most::<_, _, { MAX_STATES * MAX_STATES }>")]
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The median power.
    pub watts: f64,
    pub mean_watts: f64,
    pub spread_watts: f64,
    /// The mean size of a step within the state; 0 for off.
    pub jitter_watts: f64,
    /// The samples spent here.
    pub samples: f64,
    /// The steps from here to here.
    pub stays: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    pub from: u8,
    pub to: u8,
    /// What mains, less the other appliances, did each time. Its total is the transition's count.
    pub steps: Histogram,
}

/// The steps of mains while no appliance changed, in one context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StillSteps {
    pub volatility: u8,
    pub room: u8,
    /// The active state with the most jitter, numbered through all chains; 0 when all are off.
    pub dominant: u16,
    pub steps: Histogram,
}

impl Parameters {
    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.chains.iter().flat_map(|chain| &chain.states)
    }

    /// Whether every index, length and number is one that tables can be derived from.
    pub fn is_sound(&self) -> bool {
        let states = self.states().count();
        let context = |still: &StillSteps| (still.volatility, still.room, still.dominant);
        let fits = |still: &StillSteps| {
            usize::from(still.volatility) < VOLATILITY_CLASSES
                && usize::from(still.room) < ROOM_CLASSES
                && usize::from(still.dominant) < states
                && still.steps.is_sound()
        };
        (1e-18..=1e18).contains(&self.scale)
            && is_power(self.idle_watts)
            && (1..=limits::APPLIANCES.most).contains(&self.chains.len())
            && self.chains.iter().all(Chain::is_sound)
            && self.still.iter().all(fits)
            && self.still.is_sorted_by(|a, b| context(a) < context(b))
    }
}

impl Chain {
    /// Its mean power in training.
    pub fn mean_watts(&self) -> f64 {
        let total = |of: fn(&State) -> f64| self.states.iter().map(of).sum::<f64>();
        total(|state| state.samples * state.mean_watts) / total(|state| state.samples).max(1.0)
    }

    fn is_sound(&self) -> bool {
        let count = self.states.len();
        let fits = |&Transition { from, to, ref steps }: &Transition| {
            from != to && usize::from(from.max(to)) < count && steps.is_sound()
        };
        (1..=MAX_STATES).contains(&count)
            && self.states.iter().all(State::is_sound)
            && self.transitions.iter().all(fits)
            && self.transitions.is_sorted_by(|a, b| (a.from, a.to) < (b.from, b.to))
    }
}

impl State {
    fn is_sound(&self) -> bool {
        [self.watts, self.mean_watts].into_iter().all(is_power)
            && [self.spread_watts, self.jitter_watts].into_iter().all(|watts| watts >= 0.0 && is_power(watts))
            && [self.samples, self.stays].iter().all(|count| (0.0..1e15).contains(count))
    }
}

fn is_power(watts: f64) -> bool {
    watts.abs() <= 100.0 * f64::from(LARGEST_WATTS)
}
