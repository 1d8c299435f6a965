//! The density of a step in mains while no appliance changes.
//!
//! It depends on three things: how restless mains has just been, how much load the appliances leave
//! unexplained, and which active state jitters most. Few contexts are seen often, so each leans on
//! the two that drop one of the last two conditions, and those on the volatility alone.

use super::bins::{BINS, Density, Kernel, Scale};
use super::observe::{Observation, VOLATILITY_CLASSES};
use super::parameters::{ROOM_CLASSES, StillSteps};
use crate::base::{Result, memory};

/// On the asinh scale: about a sixth of a large step, and 2 W of a small one.
const SMOOTHING_WIDTH: f64 = 0.18;
/// What an unseen home's small loads are assumed to do.
const PRIOR_WIDTH_WATTS: f64 = 50.0;
/// The steps that a coarse context needs before it trusts itself as much as its prior.
const COARSE_PRIOR_STEPS: f64 = 30.0;
/// The same for a full context, whose steps come in a few long and alike stretches.
const FINE_PRIOR_STEPS: f64 = 300.0;

/// Indexed by volatility, bin, room class and dominant state, so one sample reads one row.
pub struct StillTable {
    contexts: usize,
    /// A row serves 2^`shift` bins.
    shift: u32,
    masses: Vec<f32>,
}

impl StillTable {
    pub fn new(histograms: &[StillSteps], states: usize, scale: &Scale) -> Result<Self> {
        let contexts = ROOM_CLASSES * states;
        let mut masses = memory::filled(0.0, VOLATILITY_CLASSES * BINS * contexts)?;
        let (kernel, prior) = (Kernel::new(SMOOTHING_WIDTH), scale.cauchy(0.0, PRIOR_WIDTH_WATTS));
        for (volatility, table) in masses.chunks_mut(BINS * contexts).enumerate() {
            let mut counts = memory::filled([0.0; BINS], contexts)?;
            for still in histograms.iter().filter(|still| usize::from(still.volatility) == volatility) {
                let context = usize::from(still.room) * states + usize::from(still.dominant);
                still.steps.smooth_into(&kernel, &mut counts[context]);
            }
            let overall = blend(counts.iter(), &prior, COARSE_PRIOR_STEPS);
            let of_state = |state| blend(counts[state..].iter().step_by(states), &overall, COARSE_PRIOR_STEPS);
            let by_state: Vec<Density> = memory::collect((0..states).map(of_state))?;
            for (room, counts) in counts.chunks(states).enumerate() {
                let by_room = blend(counts.iter(), &overall, COARSE_PRIOR_STEPS);
                for (state, counts) in counts.iter().enumerate() {
                    let prior = std::array::from_fn(|bin| 0.5 * (by_room[bin] + by_state[state][bin]));
                    let density = blend([counts].into_iter(), &prior, FINE_PRIOR_STEPS);
                    let cells = table[room * states + state..].iter_mut().step_by(contexts);
                    cells.zip(&density).for_each(|(cell, &mass)| *cell = (mass as f32).max(1e-30));
                }
            }
        }
        Ok(Self { contexts, shift: 0, masses })
    }

    /// A mixture of this table, which must come from `new`, and a `share` of other masses by volatility, row and room
    /// class. A row of the result serves 2^`shift` bins.
    pub fn mixed(&self, shift: u32, share: f32, other: impl Fn(usize, usize, usize) -> f32) -> Result<Self> {
        let (contexts, rows) = (self.contexts, BINS.div_ceil(1 << shift));
        let own_share = (1.0 - share) / (1 << shift) as f32;
        let mut masses = memory::filled(0.0, VOLATILITY_CLASSES * rows * contexts)?;
        let own_rows = self.masses.chunks(BINS * contexts).flat_map(|bins| bins.chunks(contexts << shift));
        for (n, (row, own_bins)) in masses.chunks_mut(contexts).zip(own_rows).enumerate() {
            for (room, cells) in row.chunks_mut(contexts / ROOM_CLASSES).enumerate() {
                cells.fill(share * other(n / rows, n % rows, room));
            }
            for own in own_bins.chunks(contexts) {
                row.iter_mut().zip(own).for_each(|(mass, own)| *mass += own_share * own);
            }
        }
        Ok(Self { contexts, shift, masses })
    }

    /// The mass of the observed step, by room class times the number of states plus dominant state.
    #[inline]
    pub fn row(&self, seen: &Observation) -> &[f32] {
        let row = usize::from(seen.volatility) * (((BINS - 1) >> self.shift) + 1) + usize::from(seen.bin >> self.shift);
        &self.masses[row * self.contexts..][..self.contexts]
    }
}

/// The density of pooled counts, with `prior_steps` more drawn from `prior`.
fn blend<'a>(counts: impl Iterator<Item = &'a Density>, prior: &Density, prior_steps: f64) -> Density {
    let mut sum = prior.map(|mass| prior_steps * mass);
    for counts in counts {
        sum.iter_mut().zip(counts).for_each(|(mass, count)| *mass += count);
    }
    let share = 1.0 / sum.iter().sum::<f64>();
    sum.map(|mass| mass * share)
}
