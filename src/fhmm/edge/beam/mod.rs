//! The forward pass, over the few joint states that are likely.
//!
//! A joint state keeps its slot for as long as it stays in the beam, so a set of states is a 64-bit
//! mask, and staying needs no record: the backward pass is told of changes alone. A step costs one
//! update for each slot, and a look-up for each change that is likely.

mod step;

use std::array::from_fn;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

pub use self::step::Scratch;
use super::joint::{KEY_BITS, Key, KeyBytes};
use super::observe::{Kind, LARGEST_WATTS, Observation};
use super::parameters::MAX_STATES;
use super::room::Headroom;
use super::shortlist::QUARTER_OCTAVE;
use super::tables::Tables;
use crate::base::envelope::at_most;
use crate::base::{dispatch, higher, limits};

/// The most joint states held, and the most changes followed in one step.
pub const WIDTH: usize = 64;
/// A state or a change this much less likely than the best state is dropped.
const DEPTH: f64 = 1e-5;
/// All off stays in slot 0 with at least this weight, as the way back from any mistake.
const LEAST_WEIGHT: f64 = 1e-30;

/// A change that fed a joint state: `share` of slot `to` came from slot `from` over `edge`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Link {
    pub from: u8,
    pub to: u8,
    pub edge: u16,
    pub share: f32,
}

/// All that a [`Beam`] cannot derive.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    level: f32,
    /// The slot, key and probability of each joint state.
    #[serde(deserialize_with = "at_most::<_, _, WIDTH>")]
    states: Vec<(u8, Key, f64)>,
}

impl Snapshot {
    pub fn new() -> Self {
        Self { level: 0.0, states: Vec::with_capacity(WIDTH) }
    }

    pub fn is_sound(&self, tables: &Tables) -> bool {
        let fits = |&(slot, key, weight): &(u8, Key, f64)| {
            usize::from(slot) < WIDTH
                && (slot == 0) == (key == 0)
                && (1e-40..2.0).contains(&weight)
                && tables.states_of(key).zip(&tables.chains).all(|(state, chain)| state < chain.end)
        };
        self.level.abs() <= 2.0 * LARGEST_WATTS
            && self.states.first().is_none_or(|first| first.0 == 0)
            && self.states.iter().all(fits)
            && self.states.is_sorted_by(|a, b| a.0 < b.0)
    }
}

/// The likely joint states, given mains so far.
#[derive(Clone, Copy)]
pub struct Beam {
    occupied: u64,
    /// The level of the latest sample.
    level: f32,
    keys: [KeyBytes; WIDTH],
    /// Probabilities; 0 in an empty slot.
    weights: [f64; WIDTH],
    /// The probability that no appliance changes.
    stays: [f64; WIDTH],
    /// The level that the appliances and idle unmetered load add up to.
    totals: [f32; WIDTH],
    dominants: [u16; WIDTH],
    /// The column of the no-change table for the next step.
    contexts: [u16; WIDTH],
    /// The slots in which an appliance is in a state.
    members: [u64; limits::APPLIANCES.most * MAX_STATES],
    /// The slots that differ from each in just one appliance.
    neighbours: [u64; WIDTH],
}

impl Beam {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            occupied: 0,
            level: 0.0,
            keys: [KeyBytes::default(); WIDTH],
            weights: [0.0; WIDTH],
            stays: [0.0; WIDTH],
            totals: [0.0; WIDTH],
            dominants: [0; WIDTH],
            contexts: [0; WIDTH],
            members: [0; limits::APPLIANCES.most * MAX_STATES],
            neighbours: [0; WIDTH],
        })
    }

    /// Forgets everything, so that the next sample starts afresh.
    pub fn clear(&mut self, tables: &Tables) {
        self.evict(tables, self.occupied);
    }

    /// Takes in one sample, adds its changes to `links`, and returns the likelihood of its step: 1 if it has none.
    pub fn advance(
        &mut self,
        tables: &Tables,
        seen: &Observation,
        scratch: &mut Scratch,
        links: Option<&mut Vec<Link>>,
    ) -> f64 {
        if !seen.is_present() {
            return 1.0;
        }
        self.level = seen.level;
        if seen.kind == Kind::Start || self.occupied == 0 {
            self.start(tables, scratch);
            return 1.0;
        }
        dispatch!(widest Level::new(), simd => self.step(simd, tables, seen, scratch, links))
    }

    pub fn weights(&self) -> &[f64; WIDTH] {
        &self.weights
    }

    /// The probability of each appliance's each state.
    pub fn marginals(&self) -> impl Iterator<Item = f64> {
        self.members.iter().map(|&members| slots(members).fold(0.0, |sum, slot| sum + self.weights[slot]))
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.level = self.level;
        snapshot.states.clear();
        snapshot.states.extend(slots(self.occupied).map(|slot| (slot as u8, self.key(slot), self.weights[slot])));
    }

    /// `snapshot` must be sound.
    pub fn restore(&mut self, tables: &Tables, snapshot: &Snapshot) {
        self.clear(tables);
        self.level = snapshot.level;
        for &(slot, key, weight) in &snapshot.states {
            self.admit(tables, usize::from(slot), key, weight);
        }
    }

    /// Fills the beam with the joint states that were commonest in training and that mains has room
    /// for, switching on one more appliance at a time.
    fn start(&mut self, tables: &Tables, scratch: &mut Scratch) {
        self.clear(tables);
        self.admit(tables, 0, 0, 1.0);
        for (appliance, chain) in tables.chains.iter().enumerate() {
            let levels = &tables.levels[chain.clone()];
            let variants = slots(self.occupied).flat_map(|slot| {
                let (key, room) = (self.key(slot), self.level - self.totals[slot]);
                let prior = self.weights[slot] / f64::from(tables.room.at(room).weight);
                levels.iter().enumerate().map(move |(state, level)| {
                    let fit = tables.room.at(room - (level.watts - levels[0].watts)).weight;
                    (key | (state as Key) << (KEY_BITS * appliance), prior * level.frequency * f64::from(fit))
                })
            });
            let weights = variants.clone().map(|variant| variant.1);
            let best = weights.clone().fold(0.0, higher);
            let bar = bar(best, weights);
            scratch.newcomers.clear();
            scratch.newcomers.extend(variants.filter(|&(key, weight)| key == 0 || weight > bar).take(WIDTH));
            self.clear(tables);
            for (slot, &(key, weight)) in scratch.newcomers.iter().enumerate() {
                self.admit(tables, slot, key, higher(weight / best, LEAST_WEIGHT));
            }
        }
        self.normalise();
    }

    /// The weights up to the last slot in use, sixteen at a time.
    #[inline(always)]
    fn used_weights(&mut self) -> &mut [[f64; 16]] {
        let used = WIDTH - self.occupied.leading_zeros() as usize;
        &mut self.weights.as_chunks_mut().0[..used.div_ceil(16)]
    }

    /// Makes the weights sum to one, and returns what they summed to.
    #[inline(always)]
    fn normalise(&mut self) -> f64 {
        let (mut lanes, weights) = ([0.0; 4], self.used_weights());
        for weights in weights.as_flattened().as_chunks::<4>().0 {
            lanes = from_fn(|lane| lanes[lane] + weights[lane]);
        }
        let sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
        let share = 1.0 / sum;
        weights.iter_mut().for_each(|weights| *weights = weights.map(|weight| weight * share));
        sum
    }

    fn admit(&mut self, tables: &Tables, slot: usize, key: Key, weight: f64) {
        let (mut stay, mut total, mut dominant, mut jitter) = (1.0, tables.idle_watts, 0, 0.0);
        let (mut differ_once, mut differ_twice) = (0, 0);
        for state in tables.states_of(key) {
            let (level, differ) = (&tables.levels[state], self.occupied & !self.members[state]);
            (differ_once, differ_twice) = (differ_once | differ, differ_twice | differ_once & differ);
            self.members[state] |= 1 << slot;
            stay *= level.stay;
            total += level.watts;
            if level.jitter_watts > jitter {
                (dominant, jitter) = (state as u16, level.jitter_watts);
            }
        }
        self.occupied |= 1 << slot;
        self.neighbours[slot] = differ_once & !differ_twice;
        slots(self.neighbours[slot]).for_each(|other| self.neighbours[other] |= 1 << slot);
        (self.keys[slot], self.weights[slot]) = (key.to_le_bytes(), weight);
        (self.stays[slot], self.totals[slot], self.dominants[slot]) = (stay, total, dominant);
        self.contexts[slot] = context(tables.room.at(self.level - total), tables.levels.len(), dominant);
    }

    /// Empties a set of slots. Sweeping all the masks is quicker than finding the few that hold them.
    #[inline(always)]
    fn evict(&mut self, tables: &Tables, evicted: u64) {
        let members = &mut self.members.as_chunks_mut::<8>().0[..tables.levels.len().div_ceil(8)];
        for masks in members.iter_mut() {
            *masks = masks.map(|mask| mask & !evicted);
        }
        self.neighbours.iter_mut().for_each(|mask| *mask &= !evicted);
        self.occupied &= !evicted;
        slots(evicted).for_each(|slot| self.weights[slot] = 0.0);
    }

    fn key(&self, slot: usize) -> Key {
        Key::from_le_bytes(self.keys[slot])
    }
}

/// The column of the no-change table.
#[inline(always)]
fn context(room: Headroom, states: usize, dominant: u16) -> u16 {
    u16::from(room.class) * states as u16 + dominant
}

/// The slots in a mask, ascending.
#[inline(always)]
fn slots(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as usize % WIDTH)?;
        mask &= mask - 1;
        Some(slot)
    })
}

/// A weight, no deeper than [`DEPTH`] under `best`, that fewer than [`WIDTH`] of `weights` pass,
/// unless that many all but tie with the best. It counts them in quarter octaves, with no sorting.
fn bar(best: f64, weights: impl Iterator<Item = f64>) -> f64 {
    /// Just past [`DEPTH`].
    const DEEPEST: usize = 68;
    let mut counts = [0u16; DEEPEST + 1];
    for weight in weights {
        counts[(best.to_bits().saturating_sub(weight.to_bits()) >> QUARTER_OCTAVE).min(DEEPEST as u64) as usize] += 1;
    }
    let mut passed = 0;
    let full = counts[..DEEPEST].iter().position(|&count| {
        passed += usize::from(count);
        passed >= WIDTH
    });
    let depth = full.unwrap_or(DEEPEST).max(1) as u64;
    higher(f64::from_bits(best.to_bits().saturating_sub(depth << QUARTER_OCTAVE)), best * DEPTH)
}
