//! The tables that decoding reads, derived from [`Parameters`].
//!
//! Their size is linear in the number of appliances: nothing is indexed by a joint state.

use std::ops::Range;
use std::sync::Arc;

use super::bins::{BINS, Density, Histogram, Kernel, Scale};
use super::joint::{Edge, KEY_BITS, Key};
use super::parameters::{Chain, Parameters, State};
use super::room::HeadroomTable;
use super::shortlist::Shortlist;
use super::still::StillTable;
use crate::base::{Result, memory};

/// Added to the counts of staying and of switching off, so that no state is a trap.
const PRIOR_COUNT: f64 = 0.1;
/// However often an edge was seen, this share of its steps is expected anywhere.
const LEAST_OUTLIER_SHARE: f64 = 0.01;
/// What two meters disagree by on the cleanest edge.
const LEAST_EDGE_WIDTH_WATTS: f64 = 10.0;

/// On the asinh scale. Mains voltage alone moves a heater's step by about this share.
const LEAST_SMOOTHING_WIDTH: f64 = 0.08;

#[derive(Clone, Copy)]
pub struct Level {
    pub watts: f32,
    pub jitter_watts: f32,
    /// The probability of staying for another sample.
    pub stay: f64,
    /// The share of the time spent here.
    pub frequency: f64,
}

pub struct Tables {
    pub scale: f64,
    pub period_ms: i64,
    pub idle_watts: f32,
    /// Each appliance's states, as a range of `levels`.
    pub chains: Vec<Range<usize>>,
    pub levels: Vec<Level>,
    pub edges: Vec<Edge>,
    /// By bin and edge: the odds of the change against staying, times the mass of the step.
    moves: Vec<f32>,
    pub shortlist: Shortlist,
    pub still: Arc<StillTable>,
    pub room: HeadroomTable,
}

impl Tables {
    /// `parameters` must be sound. Takes a few milliseconds, nearly all for the no-change table.
    pub fn new(parameters: &Parameters, period_ms: i64) -> Result<Self> {
        let still = StillTable::new(&parameters.still, parameters.states().count(), &Scale::new())?;
        Self::around(Arc::new(still), parameters, period_ms)
    }

    /// Tables that share a no-change table, which must be for chains of the same sizes.
    pub fn around(still: Arc<StillTable>, parameters: &Parameters, period_ms: i64) -> Result<Self> {
        let scale = Scale::new();
        let (mut chains, mut levels, mut edges, mut columns) = (vec![], vec![], vec![], vec![]);
        for (appliance, chain) in parameters.chains.iter().enumerate() {
            let first = levels.len();
            let samples: f64 = chain.states.iter().map(|state| state.samples + PRIOR_COUNT).sum();
            for (from, state) in chain.states.iter().enumerate() {
                let stays = state.stays + PRIOR_COUNT;
                let mut steps = stays;
                for (to, seen) in exits(chain, from) {
                    let count = seen.total() + if to == 0 { PRIOR_COUNT } else { 0.0 };
                    steps += count;
                    let density = edge_density(seen, state, &chain.states[to], &scale);
                    memory::push(&mut columns, density.map(|mass| (mass * count / stays) as f32))?;
                    memory::push(
                        &mut edges,
                        Edge {
                            flip: ((from ^ to) as Key) << (KEY_BITS * appliance),
                            from: (first + from) as u16,
                            to: (first + to) as u16,
                            step_watts: (chain.states[to].watts - state.watts) as f32,
                        },
                    )?;
                }
                levels.push(Level {
                    watts: state.watts as f32,
                    jitter_watts: state.jitter_watts as f32,
                    stay: stays / steps,
                    frequency: (state.samples + PRIOR_COUNT) / samples,
                });
            }
            chains.push(first..levels.len());
        }
        let mut moves = memory::with_capacity(BINS * columns.len())?;
        (0..BINS).for_each(|bin| moves.extend(columns.iter().map(|column| column[bin])));
        let shortlist = Shortlist::new(&edges, &chains.iter().map(|chain| chain.start).collect::<Vec<_>>(), &moves)?;
        let (scale, idle_watts) = (parameters.scale, parameters.idle_watts as f32);
        Ok(Self {
            scale,
            period_ms,
            idle_watts,
            chains,
            levels,
            edges,
            moves,
            shortlist,
            still,
            room: HeadroomTable::new()?,
        })
    }

    /// The weight of each edge, given a step in `bin`.
    #[inline]
    pub fn moves(&self, bin: u16) -> &[f32] {
        &self.moves[usize::from(bin) * self.edges.len()..][..self.edges.len()]
    }

    /// The state of each appliance in `key`, numbered through all chains.
    #[inline]
    pub fn states_of(&self, mut key: Key) -> impl Iterator<Item = usize> {
        self.chains.iter().map(move |chain| {
            let state = chain.start + (key as usize & ((1 << KEY_BITS) - 1));
            key >>= KEY_BITS;
            state
        })
    }
}

/// The states that `from` can change to, with the steps seen. Switching off is always possible.
fn exits(chain: &Chain, from: usize) -> impl Iterator<Item = (usize, &Histogram)> {
    static UNSEEN: Histogram = Histogram(Vec::new());
    let seen = chain.transitions.iter().filter(move |transition| usize::from(transition.from) == from);
    let lacks_off = from != 0 && seen.clone().all(|transition| transition.to != 0);
    let off = lacks_off.then_some((0, &UNSEEN));
    off.into_iter().chain(seen.map(|transition| (usize::from(transition.to), &transition.steps)))
}

/// The smoothed steps that were seen, mixed with a broad density around the change of level.
fn edge_density(seen: &Histogram, from: &State, to: &State, scale: &Scale) -> Density {
    let width = LEAST_EDGE_WIDTH_WATTS + libm::hypot(from.spread_watts, to.spread_watts);
    let mut density = scale.cauchy(to.watts - from.watts, width);
    let count = seen.total();
    if count > 0.0 {
        let mut smoothed = [0.0; BINS];
        let width = seen.spread() * libm::pow(count.max(1.0), -0.2);
        seen.smooth_into(&Kernel::new(width.max(LEAST_SMOOTHING_WIDTH)), &mut smoothed);
        let outliers = (1.0 / (count + 1.0)).max(LEAST_OUTLIER_SHARE);
        let share = (1.0 - outliers) / smoothed.iter().sum::<f64>();
        for (mass, smoothed) in density.iter_mut().zip(&smoothed) {
            *mass = outliers * *mass + share * smoothed;
        }
    }
    density
}
