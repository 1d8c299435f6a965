//! Finds the few edges that are worth following in a step, 64 at a time.
//!
//! Most edges start from a state that only unlikely joint states have, or none. Weights are held here as *depths*: bytes
//! that count quarter octaves below a top weight, so that a product is a sum. They are rounded so that no edge is missed.

use fearless_simd::{prelude::*, u8x16, u8x64, u32x16};

use super::bins::BINS;
use super::joint::{Edge, KEY_BITS, Key};
use crate::base::{Result, memory, shuffles_bytes};

/// The edges that are tested together.
pub const EDGES_PER_WORD: usize = 64;
/// Shifting the bits of a weight by this leaves its quarter octaves.
pub const QUARTER_OCTAVE: u32 = 50;
/// Two depths add up to less than 255, which stands for no joint state at all.
const DEEPEST: u8 = 127;

/// For each edge of a word, how a key shows the state that it starts from.
#[derive(Clone)]
struct Origins {
    /// The byte of the key, the bits of that byte, and what they hold.
    bytes: [u8; EDGES_PER_WORD],
    masks: [u8; EDGES_PER_WORD],
    states: [u8; EDGES_PER_WORD],
}

pub struct Shortlist {
    origins: Vec<Origins>,
    /// The highest odds of any edge.
    top: f64,
    /// The depth of each edge's odds, by bin and word.
    depths: Vec<[u8; EDGES_PER_WORD]>,
}

/// A joint state of the beam.
#[derive(Clone, Copy, Default)]
pub struct Leaver {
    key: [u8; size_of::<Key>()],
    /// 255 less the depth of its weight, in every byte.
    heights: u32,
}

impl Leaver {
    #[inline(always)]
    pub fn new(key: Key, weight: f64) -> Self {
        Self { key: key.to_le_bytes(), heights: u32::from(!depth(1.0, weight, DEEPEST)) * 0x0101_0101 }
    }
}

impl Shortlist {
    /// `firsts` has each appliance's first state, and `moves` the odds by bin and edge.
    pub fn new(edges: &[Edge], firsts: &[usize], moves: &[f32]) -> Result<Self> {
        let (words, top) = (edges.len().div_ceil(EDGES_PER_WORD), moves.iter().copied().fold(0.0, f32::max).into());
        // No key has a 1 where the mask has none, so the padding never matches.
        let padding = Origins { bytes: [0; EDGES_PER_WORD], masks: [0; EDGES_PER_WORD], states: [1; EDGES_PER_WORD] };
        let mut origins = memory::filled(padding, words)?;
        let mut depths = memory::filled([0; EDGES_PER_WORD], BINS * words)?;
        for (index, edge) in edges.iter().enumerate() {
            let appliance = firsts.partition_point(|&first| first <= edge.from.into()) - 1;
            let (own, lane, bit) = (&mut origins[index / EDGES_PER_WORD], index % EDGES_PER_WORD, KEY_BITS * appliance);
            own.bytes[lane] = (bit / 8) as u8;
            own.masks[lane] = ((1 << KEY_BITS) - 1) << (bit % 8);
            own.states[lane] = ((usize::from(edge.from) - firsts[appliance]) as u8) << (bit % 8);
            for bin in 0..BINS {
                depths[bin * words + index / EDGES_PER_WORD][lane] =
                    depth(top, moves[bin * edges.len() + index].into(), DEEPEST);
            }
        }
        Ok(Self { origins, top, depths })
    }

    /// The edges of a word whose odds, times the weight of a joint state that they start from, may exceed `least`.
    ///
    /// A CPU that cannot shuffle bytes is quicker to look at every edge, and gets all 64.
    #[inline(always)]
    pub fn of<S: Simd>(&self, simd: S, word: usize, bin: u16, leavers: &[Leaver], least: f64) -> u64 {
        if !shuffles_bytes(simd.level()) {
            return u64::MAX;
        }
        let Origins { bytes, masks, states } = &self.origins[word];
        let (bytes, masks) = (u8x64::load_array_ref(simd, bytes), u8x64::load_array_ref(simd, masks));
        let (states, mut highest) = (u8x64::load_array_ref(simd, states), u8x64::splat(simd, 0));
        for leaver in leavers {
            let key = u8x64::block_splat(u8x16::load_array_ref(simd, &leaver.key));
            let is_origin = (key.swizzle_dyn_within_blocks(bytes) & masks).simd_eq(states).to_vector();
            highest =
                highest.max(is_origin.cast_unsigned() & u32x16::splat(simd, leaver.heights).bitcast::<u8x64<S>>());
        }
        let odds = u8x64::load_array_ref(simd, &self.depths[usize::from(bin) * self.origins.len() + word]);
        // The bits of a float follow its logarithm to within 0.09 octaves, which one more quarter covers for both factors.
        odds.saturating_add(!highest).simd_le(depth(self.top, least, 2 * DEEPEST - 2) + 2).to_bitmask()
    }
}

#[inline(always)]
fn depth(top: f64, weight: f64, most: u8) -> u8 {
    (top.to_bits().saturating_sub(weight.to_bits()) >> QUARTER_OCTAVE).min(most.into()) as u8
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::{Rng, dispatch};

    #[test]
    fn no_likely_edge_is_missed_and_none_far_below_is_listed() {
        let mut rng = Rng::new(1);
        let edges: Vec<Edge> = (0..64).map(|from| Edge { flip: 0, from, to: 0, step_watts: 0.0 }).collect();
        let moves: Vec<f32> = (0..BINS * 64).map(|_| libm::exp2(rng.between(-25.0, 3.0)) as f32).collect();
        let shortlist = Shortlist::new(&edges, &(0..32).map(|n| 2 * n).collect::<Vec<_>>(), &moves).unwrap();
        for bin in 0..BINS {
            let mut state = || {
                let key = (0..32).fold(0, |key: Key, _| key << KEY_BITS | rng.below(2) as Key);
                (key, libm::exp2(rng.between(-20.0, 0.0)))
            };
            let (beam, least) = ([state(), state(), state()], libm::exp2(rng.between(-70.0, 2.0)));
            let leavers = beam.map(|(key, weight)| Leaver::new(key, weight));
            let listed = dispatch!(large Level::new(), simd => shortlist.of(simd, 0, bin as u16, &leavers, least));
            for edge in 0..64 {
                let own = beam.iter().filter(|(key, _)| (key >> (KEY_BITS * (edge / 2))) as usize % 16 == edge % 2);
                let weight = own.map(|own| own.1 * f64::from(moves[bin * 64 + edge])).fold(0.0, f64::max);
                let is_listed = listed >> edge & 1 == 1;
                assert!(is_listed || weight <= least);
                assert!(!is_listed || weight > least / 3.0 || !shuffles_bytes(Level::new()));
            }
        }
    }
}
