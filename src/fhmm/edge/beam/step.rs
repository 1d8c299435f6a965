//! One step of the beam: every joint state stays, and the likely changes move weight between them.
//!
//! Which changes are likely differs from step to step, so a branch on that would often be mispredicted. Instead each
//! candidate is written to its list, and the list grows only if it passes.

use std::array::from_fn;
use std::hint::select_unpredictable;

use fearless_simd::{f64x8, prelude::*, u8x64};

use super::{Beam, DEPTH, LEAST_WEIGHT, Link, WIDTH, bar, context, slots};
use crate::base::{higher, prefetch};
use crate::fhmm::edge::joint::Key;
use crate::fhmm::edge::observe::Observation;
use crate::fhmm::edge::shortlist::{EDGES_PER_WORD, Highest, height};
use crate::fhmm::edge::tables::Tables;

/// Changes are gathered until there are this many, and then cut to the best [`WIDTH`].
const GATHERED: usize = 3 * WIDTH;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Change {
    from: u8,
    /// A slot, or [`WIDTH`] plus an index among the newcomers.
    to: u8,
    edge: u16,
    weight: f64,
}

/// An edge that may be worth following.
#[derive(Clone, Copy, Default)]
struct Lead {
    /// The slots to try it from, and those that have the state which it leads to.
    sources: u64,
    targets: u64,
    odds: f64,
    step_watts: f32,
    edge: u16,
}

/// Working space for a step, which any number of beams can share.
pub struct Scratch {
    /// The weight that each slot leaves with, and its [`height`].
    leaving: [f64; WIDTH],
    heights: [u8; WIDTH],
    highest: Highest,
    leads: [Lead; EDGES_PER_WORD + 1],
    changes: [Change; GATHERED],
    pub(super) newcomers: Vec<(Key, f64)>,
}

impl Scratch {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            leaving: [0.0; WIDTH],
            heights: [0; WIDTH],
            highest: Highest::NONE,
            leads: [Lead::default(); EDGES_PER_WORD + 1],
            changes: [Change::default(); GATHERED],
            newcomers: Vec::with_capacity(WIDTH),
        })
    }
}

impl Beam {
    /// Returns the likelihood of the step.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        tables: &Tables,
        seen: &Observation,
        scratch: &mut Scratch,
        links: Option<&mut Vec<Link>>,
    ) -> f64 {
        let still = tables.still.row(seen);
        self.leave(simd, tables, still, scratch);
        let best = self.stay(tables, still, &scratch.leaving);
        let (best, found) = self.gather(simd, tables, seen.bin, best, scratch);
        let best = self.merge(tables, best, found, scratch);
        let found = self.select(simd, tables, best, found, scratch);
        if let Some(links) = links {
            links.extend(scratch.changes[..found].iter().map(|&Change { from, to, edge, weight }| Link {
                from,
                to,
                edge,
                share: (weight / self.weights[usize::from(to) % WIDTH]) as f32,
            }));
        }
        self.normalise()
    }

    /// Finds the weight that each slot leaves with, and the highest for each origin. The row of `still` is seldom in the
    /// cache if there are many states, so it is fetched meanwhile.
    #[inline(always)]
    fn leave<S: Simd>(&self, simd: S, tables: &Tables, still: &[f32], scratch: &mut Scratch) {
        let Scratch { leaving, heights, highest, .. } = scratch;
        for slot in slots(self.occupied) {
            prefetch(&still[usize::from(self.contexts[slot])..][..1]);
            leaving[slot] = self.weights[slot] * self.stays[slot];
            heights[slot] = height(leaving[slot]);
        }
        let beam = slots(self.occupied).map(|slot| (&self.keys[slot], heights[slot]));
        tables.shortlist.find_highest(simd, beam, highest);
    }

    /// Weighs staying in every slot, and returns the best weight.
    #[inline(always)]
    fn stay(&mut self, tables: &Tables, still: &[f32], leaving: &[f64; WIDTH]) -> f64 {
        let (rooms, states) = (&tables.room, tables.levels.len());
        let (level, mut best) = (self.level, f64::MIN_POSITIVE);
        for slot in slots(self.occupied) {
            let room = rooms.at(level - self.totals[slot]);
            let weight = leaving[slot] * f64::from(still[usize::from(self.contexts[slot])]) * f64::from(room.weight);
            (self.weights[slot], self.contexts[slot]) = (weight, context(room, states, self.dominants[slot]));
            best = higher(best, weight);
        }
        best
    }

    /// Lists the likeliest changes. Returns the best weight, and the number of changes.
    #[inline(always)]
    fn gather<S: Simd>(
        &self,
        simd: S,
        tables: &Tables,
        bin: u16,
        mut best: f64,
        scratch: &mut Scratch,
    ) -> (f64, usize) {
        let Scratch { leaving, heights, highest, leads, changes, .. } = scratch;
        let (heights, rooms, level) = (u8x64::load_array_ref(simd, heights), &tables.room, self.level);
        let (mut least, mut found) = (best * DEPTH, 0);
        let words = tables.edges.chunks(EDGES_PER_WORD).zip(tables.moves(bin).chunks(EDGES_PER_WORD));
        for (word, (edges, moves)) in words.enumerate() {
            let (listed, needs) = tables.shortlist.of(simd, word, bin, highest, least);
            for (lead, lane) in leads.iter_mut().zip(slots(listed)) {
                let edge = &edges[lane];
                *lead = Lead {
                    sources: self.members[usize::from(edge.from)] & heights.simd_ge(needs[lane]).to_bitmask(),
                    targets: self.members[usize::from(edge.to)],
                    odds: moves[lane].into(),
                    step_watts: edge.step_watts,
                    edge: (word * EDGES_PER_WORD + lane) as u16,
                };
            }
            // Every listed edge has a source.
            let (mut at, mut left) = (0, leads[0].sources);
            while at < listed.count_ones() as usize {
                let (lead, slot) = (&leads[at], left.trailing_zeros() as usize % WIDTH);
                let fit = rooms.at(level - self.totals[slot] - lead.step_watts).weight;
                let weight = leaving[slot] * lead.odds * f64::from(fit);
                let to = (self.neighbours[slot] & lead.targets).trailing_zeros() as u8;
                changes[found] = Change { from: slot as u8, to, edge: lead.edge, weight };
                found += usize::from(weight > least);
                (best, least) = (higher(best, weight), higher(least, weight * DEPTH));
                if found >= GATHERED {
                    let bar;
                    (bar, found) = keep_best(changes, best);
                    least = higher(least, bar);
                }
                left &= left - 1;
                (at, left) =
                    (at + usize::from(left == 0), select_unpredictable(left == 0, leads[at + 1].sources, left));
            }
        }
        (best, if found > WIDTH { keep_best(&mut changes[..found], best).1 } else { found })
    }

    /// Adds each change to the joint state that it leads to, and returns the new best weight.
    #[inline(always)]
    fn merge(&mut self, tables: &Tables, mut best: f64, found: usize, scratch: &mut Scratch) -> f64 {
        let Scratch { changes, newcomers, .. } = scratch;
        newcomers.clear();
        // A bit for the hash of each newcomer spares most searches among them.
        let mut hashes = [0_u64; 4];
        for change in &mut changes[..found] {
            let sum = if usize::from(change.to) < WIDTH {
                &mut self.weights[usize::from(change.to)]
            } else {
                let key = self.key(change.from.into()) ^ tables.edges[usize::from(change.edge)].flip;
                let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56;
                let (word, bit) = (&mut hashes[hash as usize / 64], 1 << (hash % 64));
                let searched = if *word & bit == 0 { &[] } else { &newcomers[..] };
                *word |= bit;
                let index = searched.iter().position(|newcomer| newcomer.0 == key).unwrap_or_else(|| {
                    newcomers.push((key, 0.0));
                    newcomers.len() - 1
                });
                change.to = (WIDTH + index) as u8;
                &mut newcomers[index].1
            };
            *sum += change.weight;
            best = higher(best, *sum);
        }
        best
    }

    /// Keeps the best of the old states and the newcomers. Returns how many changes fed them.
    #[inline(always)]
    fn select<S: Simd>(&mut self, simd: S, tables: &Tables, best: f64, found: usize, scratch: &mut Scratch) -> usize {
        let Scratch { changes, newcomers, .. } = scratch;
        self.weights[0] = higher(self.weights[0], best * LEAST_WEIGHT);
        let bar = if self.occupied.count_ones() as usize + newcomers.len() <= WIDTH {
            best * DEPTH
        } else {
            bar(best, self.weights.iter().copied().chain(newcomers.iter().map(|newcomer| newcomer.1)))
        };
        let mut weak = 0;
        for weights in self.used_weights().iter().rev() {
            let half = |at: usize| f64x8::from_slice(simd, &weights[at..][..8]).simd_le(bar).to_bitmask();
            weak = weak << 16 | half(8) << 8 | half(0);
        }
        weak &= self.occupied & !1;
        if weak == 0 && newcomers.is_empty() {
            return found;
        }
        self.replace(tables, (weak, bar), newcomers, &mut changes[..found])
    }

    /// Evicts the `weak` slots and admits the newcomers over the `bar`. Returns how many changes still lead to a slot.
    #[inline(always)]
    fn replace(
        &mut self,
        tables: &Tables,
        (weak, bar): (u64, f64),
        newcomers: &[(Key, f64)],
        changes: &mut [Change],
    ) -> usize {
        const NOWHERE: u8 = u8::MAX;
        let mut places: [u8; 2 * WIDTH] = from_fn(|to| if to < WIDTH { to as u8 } else { NOWHERE });
        self.evict(tables, weak);
        slots(weak).for_each(|slot| places[slot] = NOWHERE);
        let admitted = newcomers.iter().zip(&mut places[WIDTH..]).filter(|(newcomer, _)| newcomer.1 > bar);
        for ((&(key, weight), place), slot) in admitted.zip(slots(!self.occupied)) {
            self.admit(tables, slot, key, weight);
            *place = slot as u8;
        }
        retain(changes, |change| {
            change.to = places[usize::from(change.to) % places.len()];
            change.to != NOWHERE
        })
    }
}

/// Moves the best changes to the front. Returns the weight that they had to pass, and their number: at most [`WIDTH`].
#[inline(never)]
fn keep_best(changes: &mut [Change], best: f64) -> (f64, usize) {
    let bar = bar(best, changes.iter().map(|change| change.weight));
    (bar, retain(changes, |change| change.weight > bar).min(WIDTH))
}

/// Moves the changes that `keep` passes to the front, and counts them.
#[inline(always)]
fn retain(changes: &mut [Change], keep: impl Fn(&mut Change) -> bool) -> usize {
    let mut kept = 0;
    for at in 0..changes.len() {
        let mut change = changes[at];
        let is_kept = keep(&mut change);
        (changes[kept], kept) = (change, kept + usize::from(is_kept));
    }
    kept
}
