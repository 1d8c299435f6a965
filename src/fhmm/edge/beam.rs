//! The forward pass, over the few joint states that are likely.
//!
//! A joint state keeps its slot for as long as it stays in the beam, so a set of states is a 64-bit
//! mask, and staying needs no record: the backward pass is told of changes alone. A step costs one
//! update for each slot, and a look-up for each change that is likely.

use fearless_simd::{Level, Simd};
use serde::{Deserialize, Serialize};

use super::joint::{KEY_BITS, Key};
use super::observe::{Kind, LARGEST_WATTS, Observation};
use super::parameters::MAX_STATES;
use super::shortlist::{EDGES_PER_WORD, Leaver, QUARTER_OCTAVE};
use super::tables::Tables;
use crate::base::envelope::at_most;
use crate::base::{dispatch, limits};

/// The most joint states held, and the most changes followed in one step.
pub const WIDTH: usize = 64;
/// A state or a change this much less likely than the best state is dropped.
const DEPTH: f64 = 1e-5;
/// All off stays in slot 0 with at least this weight, as the way back from any mistake.
const LEAST_WEIGHT: f64 = 1e-30;
const BUCKETS: usize = 128;
/// Changes are gathered until there are this many, and then cut to the best [`WIDTH`].
const GATHERED: usize = 3 * WIDTH;

/// A change that fed a joint state: `share` of slot `to` came from slot `from` over `edge`.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub from: u8,
    pub to: u8,
    pub edge: u16,
    pub share: f32,
}

#[derive(Clone, Copy, Default)]
struct Change {
    weight: f64,
    edge: u16,
    from: u8,
    /// A slot, or [`WIDTH`] plus an index among the newcomers.
    to: u8,
}

/// Working space for a step, which any number of beams can share.
pub struct Scratch {
    /// The joint states with the weights that they leave with, in order and by slot.
    leavers: Box<([Leaver; WIDTH], [f64; WIDTH])>,
    changes: Vec<Change>,
    newcomers: Vec<(Key, f64)>,
    /// The changes of the latest step.
    pub links: Vec<Link>,
}

impl Scratch {
    pub fn new() -> Self {
        Self {
            leavers: Box::new(([Leaver::default(); WIDTH], [0.0; WIDTH])),
            changes: Vec::with_capacity(GATHERED),
            newcomers: Vec::with_capacity(WIDTH),
            links: Vec::with_capacity(WIDTH),
        }
    }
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
    keys: [Key; WIDTH],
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
    /// The slots whose keys have a hash.
    buckets: [u64; BUCKETS],
}

impl Beam {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            occupied: 0,
            level: 0.0,
            keys: [0; WIDTH],
            weights: [0.0; WIDTH],
            stays: [0.0; WIDTH],
            totals: [0.0; WIDTH],
            dominants: [0; WIDTH],
            contexts: [0; WIDTH],
            members: [0; limits::APPLIANCES.most * MAX_STATES],
            buckets: [0; BUCKETS],
        })
    }

    /// Forgets everything, so that the next sample starts afresh.
    pub fn clear(&mut self, tables: &Tables) {
        slots(self.occupied).for_each(|slot| self.evict(tables, slot));
    }

    /// Takes in one sample, leaves its links in `scratch`, and returns the likelihood of its step: 1 if it has none.
    pub fn advance(&mut self, tables: &Tables, seen: &Observation, scratch: &mut Scratch) -> f64 {
        scratch.links.clear();
        if !seen.is_present() {
            return 1.0;
        }
        self.level = seen.level;
        if seen.kind == Kind::Start || self.occupied == 0 {
            self.start(tables, scratch);
            return 1.0;
        }
        dispatch!(large Level::new(), simd => {
            let best = self.gather(simd, tables, seen, scratch);
            let best = self.merge(tables, best, scratch);
            self.select(tables, best, scratch);
            self.normalise()
        })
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
        snapshot.states.extend(slots(self.occupied).map(|slot| (slot as u8, self.keys[slot], self.weights[slot])));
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
                let (key, room) = (self.keys[slot], self.level - self.totals[slot]);
                let prior = self.weights[slot] / f64::from(tables.room.at(room).weight);
                levels.iter().enumerate().map(move |(state, level)| {
                    let fit = tables.room.at(room - (level.watts - levels[0].watts)).weight;
                    (key | (state as Key) << (KEY_BITS * appliance), prior * level.frequency * f64::from(fit))
                })
            });
            let weights = variants.clone().map(|variant| variant.1);
            let best = weights.clone().fold(0.0, larger);
            let bar = bar(best, weights);
            scratch.newcomers.clear();
            scratch.newcomers.extend(variants.filter(|&(key, weight)| key == 0 || weight > bar).take(WIDTH));
            self.clear(tables);
            for (slot, &(key, weight)) in scratch.newcomers.iter().enumerate() {
                self.admit(tables, slot, key, larger(weight / best, LEAST_WEIGHT));
            }
        }
        self.normalise();
    }

    /// Weighs staying in every slot, lists the likeliest changes, and returns the best weight.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, tables: &Tables, seen: &Observation, scratch: &mut Scratch) -> f64 {
        let (changes, (leavers, leaving)) = (&mut scratch.changes, &mut *scratch.leavers);
        let still = tables.still.row(seen);
        let mut best = f64::MIN_POSITIVE;
        // The slots whose weight is at most this many octaves under 1.
        let mut within = [0u64; 32];
        let leavers = &mut leavers[..self.occupied.count_ones() as usize];
        for (leaver, slot) in leavers.iter_mut().zip(slots(self.occupied)) {
            leaving[slot] = self.weights[slot] * self.stays[slot];
            *leaver = Leaver::new(self.keys[slot], leaving[slot]);
            within[(-octave(leaving[slot])).clamp(0, 31) as usize] |= 1 << slot;
            let mass = still[usize::from(self.contexts[slot])];
            let fit = self.place(tables, slot);
            self.weights[slot] = leaving[slot] * f64::from(mass) * f64::from(fit);
            best = larger(best, self.weights[slot]);
        }
        (1..32).for_each(|octaves| within[octaves] |= within[octaves - 1]);

        changes.clear();
        let mut least = best * DEPTH;
        let moves = tables.moves(seen.bin);
        for (word, edges) in tables.edges.chunks(EDGES_PER_WORD).enumerate() {
            let listed = tables.shortlist.of(simd, word, seen.bin, leavers, least);
            for lane in slots(listed & u64::MAX >> (EDGES_PER_WORD - edges.len())) {
                let (index, edge) = (word * EDGES_PER_WORD + lane, &edges[lane]);
                let odds = f64::from(moves[index]);
                if odds <= least {
                    continue;
                }
                let reach = within[(octave(odds) - octave(least) + 1).clamp(0, 31) as usize];
                for slot in slots(self.members[usize::from(edge.from)] & reach) {
                    let fit = tables.room.at(self.level - self.totals[slot] - edge.step_watts).weight;
                    let weight = leaving[slot] * odds * f64::from(fit);
                    if weight > least {
                        best = larger(best, weight);
                        least = larger(least, weight * DEPTH);
                        changes.push(Change { weight, edge: index as u16, from: slot as u8, to: 0 });
                        if changes.len() == GATHERED {
                            least = larger(least, keep_best(changes, best));
                        }
                    }
                }
            }
        }
        if changes.len() > WIDTH {
            keep_best(changes, best);
        }
        best
    }

    /// Adds each change to the joint state that it leads to, and returns the new best weight.
    #[inline(always)]
    fn merge(&mut self, tables: &Tables, mut best: f64, scratch: &mut Scratch) -> f64 {
        let Scratch { changes, newcomers, .. } = scratch;
        newcomers.clear();
        for change in changes {
            let key = self.keys[usize::from(change.from)] ^ tables.edges[usize::from(change.edge)].flip;
            let sum = if let Some(slot) = slots(self.buckets[bucket(key)]).find(|&slot| self.keys[slot] == key) {
                change.to = slot as u8;
                &mut self.weights[slot]
            } else {
                let index = newcomers.iter().position(|newcomer| newcomer.0 == key).unwrap_or_else(|| {
                    newcomers.push((key, 0.0));
                    newcomers.len() - 1
                });
                change.to = (WIDTH + index) as u8;
                &mut newcomers[index].1
            };
            *sum += change.weight;
            best = larger(best, *sum);
        }
        best
    }

    /// Keeps the best of the old states and the newcomers, and links the changes that fed them.
    #[inline(always)]
    fn select(&mut self, tables: &Tables, best: f64, scratch: &mut Scratch) {
        let Scratch { changes, newcomers, links, .. } = scratch;
        self.weights[0] = larger(self.weights[0], best * LEAST_WEIGHT);
        let bar = if self.occupied.count_ones() as usize + newcomers.len() <= WIDTH {
            best * DEPTH
        } else {
            bar(best, self.weights.iter().copied().chain(newcomers.iter().map(|newcomer| newcomer.1)))
        };
        let weak = slots(self.occupied & !1).fold(0, |weak, slot| weak | u64::from(self.weights[slot] <= bar) << slot);
        slots(weak).for_each(|slot| self.evict(tables, slot));
        let survivors = self.occupied;

        let mut places = [None; WIDTH];
        let admitted = newcomers.iter().zip(&mut places).filter(|(newcomer, _)| newcomer.1 > bar);
        for ((&(key, weight), place), slot) in admitted.zip(slots(!survivors)) {
            self.admit(tables, slot, key, weight);
            *place = Some(slot as u8);
        }
        for change in changes {
            let place = match usize::from(change.to).checked_sub(WIDTH) {
                Some(newcomer) => places[newcomer],
                None => (survivors >> change.to & 1 == 1).then_some(change.to),
            };
            if let Some(to) = place {
                let share = (change.weight / self.weights[usize::from(to)]) as f32;
                links.push(Link { from: change.from, to, edge: change.edge, share });
            }
        }
    }

    /// Makes the weights sum to one, and returns what they summed to.
    #[inline(always)]
    fn normalise(&mut self) -> f64 {
        let used = WIDTH - self.occupied.leading_zeros() as usize;
        let (mut lanes, weights) = ([0.0; 4], &mut self.weights.as_chunks_mut::<16>().0[..used.div_ceil(16)]);
        for weights in weights.as_flattened().as_chunks::<4>().0 {
            lanes = std::array::from_fn(|lane| lanes[lane] + weights[lane]);
        }
        let sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
        let share = 1.0 / sum;
        weights.iter_mut().for_each(|weights| *weights = weights.map(|weight| weight * share));
        sum
    }

    /// Sets a slot against the latest level, and returns how well it fits under it.
    #[inline(always)]
    fn place(&mut self, tables: &Tables, slot: usize) -> f32 {
        let room = tables.room.at(self.level - self.totals[slot]);
        self.contexts[slot] = u16::from(room.class) * tables.levels.len() as u16 + self.dominants[slot];
        room.weight
    }

    fn admit(&mut self, tables: &Tables, slot: usize, key: Key, weight: f64) {
        let (mut stay, mut total, mut dominant, mut jitter) = (1.0, tables.idle_watts, 0, 0.0);
        for state in tables.states_of(key) {
            let level = &tables.levels[state];
            self.members[state] |= 1 << slot;
            stay *= level.stay;
            total += level.watts;
            if level.jitter_watts > jitter {
                (dominant, jitter) = (state as u16, level.jitter_watts);
            }
        }
        self.occupied |= 1 << slot;
        self.buckets[bucket(key)] |= 1 << slot;
        (self.keys[slot], self.weights[slot]) = (key, weight);
        (self.stays[slot], self.totals[slot], self.dominants[slot]) = (stay, total, dominant);
        self.place(tables, slot);
    }

    fn evict(&mut self, tables: &Tables, slot: usize) {
        let (key, others) = (self.keys[slot], !(1 << slot));
        tables.states_of(key).for_each(|state| self.members[state] &= others);
        self.occupied &= others;
        self.buckets[bucket(key)] &= others;
        self.weights[slot] = 0.0;
    }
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

fn bucket(key: Key) -> usize {
    /// 2^64 over the golden ratio, which spreads nearby keys evenly.
    const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
    let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(2);
    (folded.wrapping_mul(SPREAD) >> (64 - BUCKETS.ilog2())) as usize
}

/// One instruction, where `f64::max` takes several to order NaN, which weights never are.
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The floor of the logarithm to base 2.
fn octave(weight: f64) -> i32 {
    (weight.to_bits() >> 52) as i32 - 1023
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
    larger(f64::from_bits(best.to_bits().saturating_sub(depth << QUARTER_OCTAVE)), best * DEPTH)
}

/// Cuts `changes` to at most [`WIDTH`], and returns the weight that they had to pass.
fn keep_best(changes: &mut Vec<Change>, best: f64) -> f64 {
    let bar = bar(best, changes.iter().map(|change| change.weight));
    changes.retain(|change| change.weight > bar);
    changes.truncate(WIDTH);
    bar
}
