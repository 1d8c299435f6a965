//! Adds a tree's values to the scores of many rows, by sweeping its splits over their bins.
//!
//! Each row of a block carries the number of the leaf that it is in, as one byte of a vector. The
//! splits are replayed in the order that grew the tree: rows that are in the split's leaf and pass
//! its test move to the new leaf. That is five vector operations for each split and 32 rows, with
//! no branch and no gather, so it beats walking for every tree whose leaves a byte can number.

use std::ops::AddAssign;

use fearless_simd::{Level, i8x32, prelude::*, u8x32};

use super::bins::{BLOCK_ROWS, Binned};
use super::tree::{Split, Tree};
use crate::base::dispatch;

/// The most leaves that a byte can number.
pub(super) const MOST_LEAVES: usize = 256;

/// Bytes to a vector.
pub(super) const LANES: usize = 32;

/// Flipping the top bit turns an unsigned comparison into the signed one that x86 has.
pub(super) const SIGN: u8 = 0x80;

/// Adds each tree's values to `scores`, which covers whole blocks of `data` from `first_row` on.
///
/// A tree with more than [`MOST_LEAVES`] is passed over, for the caller to walk.
pub(super) fn add_trees<V: Copy + Default + AddAssign>(
    level: Level,
    trees: &[Tree<V>],
    data: &Binned,
    first_row: usize,
    scores: &mut [V],
) {
    let mut table = [V::default(); MOST_LEAVES];
    for tree in trees {
        let Some(values) = table.get_mut(..tree.values.len()) else { continue };
        values.copy_from_slice(&tree.values);
        let blocks = scores.as_chunks_mut::<BLOCK_ROWS>().0;
        for (block, row) in blocks.iter_mut().zip((first_row..).step_by(BLOCK_ROWS)) {
            let mut leaves = [0; BLOCK_ROWS];
            dispatch!(level, simd => find_leaves(simd, &tree.splits, data, row, &mut leaves));
            for (score, &leaf) in block.iter_mut().zip(&leaves) {
                *score += table[usize::from(leaf)];
            }
        }
    }
}

#[inline(always)]
fn find_leaves<S: Simd>(simd: S, splits: &[Split], data: &Binned, first_row: usize, found: &mut [u8; BLOCK_ROWS]) {
    let mut leaves = [u8x32::splat(simd, 0); BLOCK_ROWS / LANES];
    for (index, &Split { leaf, test }) in splits.iter().enumerate() {
        let divided = u8x32::splat(simd, leaf as u8);
        let added = u8x32::splat(simd, (index + 1) as u8);
        let shift = u8x32::splat(simd, test.shift ^ SIGN);
        let threshold = i8x32::splat(simd, (test.threshold ^ SIGN).cast_signed());
        let column = data.block(usize::from(test.feature), first_row);
        for (leaf, bins) in leaves.iter_mut().zip(column.as_chunks::<LANES>().0) {
            let shifted = (u8x32::load_array_ref(simd, bins) + shift).cast_signed();
            *leaf = (shifted.simd_gt(threshold) & leaf.simd_eq(divided)).select(added, *leaf);
        }
    }
    for (leaf, found) in leaves.iter().zip(found.as_chunks_mut::<LANES>().0) {
        leaf.store_array(found);
    }
}
