//! Scores one row by replaying the splits of 32 trees at once.
//!
//! [`super::sweep`] runs many rows through one tree, and this runs one row through many trees. Each byte of a vector is
//! the leaf that the row has reached in one of 32 trees, and a byte shuffle fetches each tree's feature from the row. A
//! step costs five vector operations, and three more for each further 16 features. For narrow rows that is several
//! times quicker than walking the trees.

use std::ops::Range;

use fearless_simd::{Level, i8x32, prelude::*, u8x16, u8x32};

use super::sweep::SIGN;
use super::tree::Tree;
use crate::base::{Result, dispatch, memory, sort_few};
use crate::learn::masks::MOST_LEAVES;

/// Bytes to a vector.
const LANES: usize = 32;

/// A shuffle reaches this many bytes.
const FEATURES_PER_SHUFFLE: usize = 16;

/// With more features than this, the shuffles cost as much as walking.
const MOST_FEATURES: usize = 8 * FEATURES_PER_SHUFFLE;

/// The next split of each of 32 trees.
#[derive(Clone, Debug, PartialEq)]
#[repr(align(32))]
struct Rank {
    leaves: [u8; LANES],
    features: [u8; LANES],
    shifts: [u8; LANES],
    thresholds: [i8; LANES],
}

/// No bin is above this rank's thresholds, so it leaves the trees that have no more splits as they are.
const IDLE: Rank = Rank { leaves: [0; LANES], features: [0; LANES], shifts: [0; LANES], thresholds: [i8::MAX; LANES] };

/// Up to 32 trees of like size: their ranks, and where each one's values start.
#[derive(Clone, Debug, PartialEq)]
struct Band {
    ranks: Range<usize>,
    values: [u32; LANES],
}

/// Trees laid out to be crossed by one row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Across {
    features: usize,
    bands: Vec<Band>,
    ranks: Vec<Rank>,
    /// Starts with a 0, the value of a lane that has no tree.
    values: Vec<i32>,
}

impl Across {
    /// `None` if the rows are too wide, or a tree has more leaves than a byte can number.
    pub fn new(trees: &[Tree<i32>], features: usize) -> Result<Option<Self>> {
        if features > MOST_FEATURES || trees.iter().any(|tree| tree.values.len() > MOST_LEAVES) {
            return Ok(None);
        }
        let mut by_size = memory::collect(trees)?;
        sort_few(&mut by_size, |one, other| other.splits.len().cmp(&one.splits.len()))?;
        let mut bands = memory::with_capacity(trees.len().div_ceil(LANES))?;
        let mut ranks = memory::with_capacity(by_size.iter().step_by(LANES).map(|tree| tree.splits.len()).sum())?;
        let mut values = memory::with_capacity(1 + trees.iter().map(|tree| tree.values.len()).sum::<usize>())?;
        values.push(0);
        for trees in by_size.chunks(LANES) {
            let mut band = Band { ranks: ranks.len()..ranks.len() + trees[0].splits.len(), values: [0; LANES] };
            ranks.resize(band.ranks.end, IDLE);
            for (lane, tree) in trees.iter().enumerate() {
                band.values[lane] = values.len() as u32;
                values.extend(&tree.values);
                for (rank, split) in ranks[band.ranks.clone()].iter_mut().zip(&tree.splits) {
                    rank.leaves[lane] = split.leaf as u8;
                    rank.features[lane] = split.test.feature as u8;
                    rank.shifts[lane] = split.test.shift ^ SIGN;
                    rank.thresholds[lane] = (split.test.threshold ^ SIGN).cast_signed();
                }
            }
            bands.push(band);
        }
        Ok(Some(Self { features, bands, ranks, values }))
    }

    /// The sum of the trees' values for the row in which `bin` gives each feature's bin.
    #[inline(always)]
    pub fn sum(&self, level: Level, bin: impl Fn(usize) -> u8) -> i32 {
        let mut row = [0; MOST_FEATURES];
        row[..self.features].iter_mut().enumerate().for_each(|(feature, place)| *place = bin(feature));
        self.sum_of(level, &row.as_chunks().0[..self.features.div_ceil(FEATURES_PER_SHUFFLE)])
    }

    fn sum_of(&self, level: Level, row: &[[u8; FEATURES_PER_SHUFFLE]]) -> i32 {
        dispatch!(level, simd => {
            let mut sum = 0;
            for band in &self.bands {
                let leaves = find_leaves(simd, &self.ranks[band.ranks.clone()], row);
                for (&first, &leaf) in band.values.iter().zip(&leaves) {
                    sum += self.values[first as usize + usize::from(leaf)];
                }
            }
            sum
        })
    }
}

#[inline(always)]
fn find_leaves<S: Simd>(simd: S, ranks: &[Rank], row: &[[u8; FEATURES_PER_SHUFFLE]]) -> [u8; LANES] {
    const WITHIN: u8 = FEATURES_PER_SHUFFLE as u8 - 1;

    let first = u8x32::block_splat(u8x16::load_array_ref(simd, &row[0]));
    let (mut leaves, mut added) = (u8x32::splat(simd, 0), u8x32::splat(simd, 0));
    for rank in ranks {
        let features = u8x32::load_array_ref(simd, &rank.features);
        let (within, mut start) = (features & WITHIN, features & !WITHIN);
        let mut bins = first.swizzle_dyn_within_blocks(within);
        for more in &row[1..] {
            start -= FEATURES_PER_SHUFFLE as u8;
            let more = u8x32::block_splat(u8x16::load_array_ref(simd, more));
            bins = start.simd_eq(0).select(more.swizzle_dyn_within_blocks(within), bins);
        }
        let shifted = (bins + u8x32::load_array_ref(simd, &rank.shifts)).cast_signed();
        let passes = shifted.simd_gt(i8x32::load_array_ref(simd, &rank.thresholds));
        added += 1;
        leaves = (passes & leaves.simd_eq(u8x32::load_array_ref(simd, &rank.leaves))).select(added, leaves);
    }
    leaves.to_array()
}
