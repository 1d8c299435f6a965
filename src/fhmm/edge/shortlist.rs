//! Finds the few edges that are worth following in a step, 64 at a time.
//!
//! Most edges start from a state that only unlikely joint states have, or none. Weights are held here as *heights*: bytes
//! that count quarter octaves, so that a product is a sum. They are rounded so that no edge is missed.

use fearless_simd::{prelude::*, u8x16, u8x32, u8x64};

use super::bins::BINS;
use super::joint::{Edge, KEY_BITS, KeyBytes};
use super::parameters::MAX_STATES;
use crate::base::{Result, higher, limits, memory};

/// The edges that are tested together.
pub const EDGES_PER_WORD: usize = 64;
/// Shifting the bits of a weight by this leaves its quarter octaves.
pub const QUARTER_OCTAVE: u32 = 50;
/// The origins that are tested together. An *origin* is a state that has edges.
const ORIGINS_PER_GROUP: usize = 32;
/// A shuffle reaches this many bytes. So many edges in a row have at most so many origins.
const SHUFFLED: usize = 16;
/// Smaller weights count as this one, whose height is 128. A height of 0 stands for no joint state at all.
const LEAST_WEIGHT: f64 = 1.0 / (1_u64 << 31) as f64;
/// Odds count as at most this many quarter octaves under the highest, which is less than any height.
const DEEPEST: i64 = 127;

/// For each origin of a group, how a key shows it: the byte of the key, the bits of that byte, and what they hold.
#[derive(Clone)]
struct Origins {
    bytes: [u8; ORIGINS_PER_GROUP],
    masks: [u8; ORIGINS_PER_GROUP],
    states: [u8; ORIGINS_PER_GROUP],
}

/// The origin of each edge of a word, counted from that of the first edge of its sixteen.
#[derive(Clone)]
struct Word {
    firsts: [u16; EDGES_PER_WORD / SHUFFLED],
    origins: [u8; EDGES_PER_WORD],
    /// The lanes that have an edge.
    lanes: u64,
}

/// For each origin, the height of the likeliest joint state that has it.
pub struct Highest([u8; limits::APPLIANCES.most * MAX_STATES + ORIGINS_PER_GROUP]);

impl Highest {
    pub const NONE: Self = Self([0; _]);
}

pub struct Shortlist {
    origins: Vec<Origins>,
    words: Vec<Word>,
    /// The highest odds of any edge, in quarter octaves.
    top: i64,
    /// How far each edge's odds are under those, by bin and word.
    depths: Vec<[u8; EDGES_PER_WORD]>,
}

impl Shortlist {
    /// `edges` are in the order of their origins. `firsts` has each appliance's first state, and `moves` the odds by
    /// bin and edge.
    pub fn new(edges: &[Edge], firsts: &[usize], moves: &[f32]) -> Result<Self> {
        let (count, top) =
            (edges.len().div_ceil(EDGES_PER_WORD), quarters(moves.iter().copied().fold(0.0, f32::max).into()));
        let mut starts = memory::collect(edges.iter().map(|edge| usize::from(edge.from)))?;
        starts.dedup();
        let blank = Origins { bytes: [0; _], masks: [0; _], states: [0; _] };
        let mut origins = memory::filled(blank, starts.len().div_ceil(ORIGINS_PER_GROUP))?;
        for (origin, &state) in starts.iter().enumerate() {
            let appliance = firsts.partition_point(|&first| first <= state) - 1;
            let (own, lane) = (&mut origins[origin / ORIGINS_PER_GROUP], origin % ORIGINS_PER_GROUP);
            let bit = KEY_BITS * appliance;
            own.bytes[lane] = (bit / 8) as u8;
            own.masks[lane] = ((1 << KEY_BITS) - 1) << (bit % 8);
            own.states[lane] = ((state - firsts[appliance]) as u8) << (bit % 8);
        }
        let mut words = memory::filled(Word { firsts: [0; _], origins: [0; _], lanes: 0 }, count)?;
        let mut depths = memory::filled([0; EDGES_PER_WORD], BINS * count)?;
        let origin_of = |edge: usize| starts.partition_point(|&state| state < edges[edge].from.into());
        for edge in 0..edges.len() {
            let (word, lane, first) = (edge / EDGES_PER_WORD, edge % EDGES_PER_WORD, origin_of(edge - edge % SHUFFLED));
            words[word].firsts[lane / SHUFFLED] = first as u16;
            words[word].origins[lane] = (origin_of(edge) - first) as u8;
            words[word].lanes |= 1 << lane;
            for bin in 0..BINS {
                let odds = quarters(moves[bin * edges.len() + edge].into());
                depths[bin * count + word][lane] = (top - odds).min(DEEPEST) as u8;
            }
        }
        Ok(Self { origins, words, top, depths })
    }

    /// `beam` gives the key and the height of each joint state.
    #[inline(always)]
    pub fn find_highest<'a, S: Simd>(
        &self,
        simd: S,
        beam: impl Iterator<Item = (&'a KeyBytes, u8)> + Clone,
        highest: &mut Highest,
    ) {
        for (origins, highest) in self.origins.iter().zip(highest.0.as_chunks_mut().0) {
            let (bytes, masks) =
                (u8x32::load_array_ref(simd, &origins.bytes), u8x32::load_array_ref(simd, &origins.masks));
            let (states, mut found) = (u8x32::load_array_ref(simd, &origins.states), u8x32::splat(simd, 0));
            for (key, height) in beam.clone() {
                let key = u8x32::block_splat(u8x16::load_array_ref(simd, key));
                let has_origin = (key.swizzle_dyn_within_blocks(bytes) & masks).simd_eq(states).to_vector();
                found = found.max(has_origin.cast_unsigned() & height);
            }
            found.store_array(highest);
        }
    }

    /// The edges of a word whose odds, times the weight of a joint state that they start from, may exceed `least`. With
    /// them comes the height that each edge needs for that.
    #[inline(always)]
    pub fn of<S: Simd>(
        &self,
        simd: S,
        word: usize,
        bin: u16,
        highest: &Highest,
        least: f64,
    ) -> (u64, [u8; EDGES_PER_WORD]) {
        let Word { firsts, origins, lanes } = &self.words[word];
        let from = |part: usize| u8x16::from_slice(simd, &highest.0[firsts[part].into()..][..SHUFFLED]);
        let highest = from(0).combine(from(1)).combine(from(2).combine(from(3)));
        let depths = u8x64::load_array_ref(simd, &self.depths[usize::from(bin) * self.words.len() + word]);
        // The bits of a float follow its logarithm to within 1.35 quarters, so two factors lose at most two whole ones.
        let base = quarters(least) - self.top + i64::from(height(1.0)) - 2;
        let needs = depths.saturating_add(u8x64::splat(simd, base.clamp(1, 255) as u8));
        let highest = highest.swizzle_dyn_within_blocks(u8x64::load_array_ref(simd, origins));
        (highest.simd_ge(needs).to_bitmask() & lanes, needs.to_array())
    }
}

/// The height of a weight under 2.
#[inline(always)]
pub fn height(weight: f64) -> u8 {
    quarters(higher(weight, LEAST_WEIGHT)) as u8
}

#[inline(always)]
fn quarters(weight: f64) -> i64 {
    (weight.to_bits() >> QUARTER_OCTAVE) as i64
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::{Rng, dispatch};
    use crate::fhmm::edge::joint::Key;

    const EDGES: usize = 80;

    #[test]
    fn no_likely_edge_is_missed_and_none_far_below_is_listed() {
        let mut rng = Rng::new(1);
        // States have no edge, one or two.
        let starts = (0..64).flat_map(|state| [state].repeat([2, 0, 1, 2][usize::from(state) % 4]));
        let edges: Vec<Edge> = starts.map(|from| Edge { flip: 0, from, to: 0, step_watts: 0.0 }).collect();
        let moves: Vec<f32> = (0..BINS * EDGES).map(|_| libm::exp2(rng.between(-25.0, 3.0)) as f32).collect();
        let shortlist = Shortlist::new(&edges, &(0..32).map(|n| 2 * n).collect::<Vec<_>>(), &moves).unwrap();
        for bin in 0..BINS {
            let mut state = || {
                let key = (0..32).fold(0, |key: Key, _| key << KEY_BITS | rng.below(2) as Key);
                (key, libm::exp2(rng.between(-20.0, 0.0)))
            };
            let (beam, least) = ([state(), state(), state()], libm::exp2(rng.between(-70.0, 2.0)));
            let (keys, mut highest) = (beam.map(|(key, _)| key.to_le_bytes()), Highest::NONE);
            let listed = dispatch!(large Level::new(), simd => {
                shortlist.find_highest(simd, keys.iter().zip(beam.map(|own| height(own.1))), &mut highest);
                [0, 1].map(|word| shortlist.of(simd, word, bin as u16, &highest, least).0)
            });
            assert_eq!(listed[1] >> (EDGES - 64), 0);
            for (edge, &Edge { from, .. }) in edges.iter().enumerate() {
                let own =
                    beam.iter().filter(|(key, _)| (key >> (KEY_BITS * usize::from(from / 2))) as u16 % 16 == from % 2);
                let weight = own.map(|own| own.1 * f64::from(moves[bin * EDGES + edge])).fold(0.0, f64::max);
                let is_listed = listed[edge / 64] >> (edge % 64) & 1 == 1;
                assert!(is_listed || weight <= least);
                assert!(!is_listed || weight > least / 3.0);
            }
        }
    }
}
