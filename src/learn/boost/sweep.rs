//! Adds a tree's values to the scores of many rows, by sweeping its splits over their bins.
//!
//! Each row of a block carries the number of the leaf that it is in, as one byte of a vector. The
//! splits are replayed in the order that grew the tree: rows that are in the split's leaf and pass
//! its test move to the new leaf. That is five vector operations for each split and vector of rows, with
//! no branch and no gather, so it beats walking for every tree whose leaves a byte can number.

use std::ops::AddAssign;

use fearless_simd::{Level, i8x64, prelude::*, u8x64};

use super::bins::{BLOCK_ROWS, Binned};
use super::tree::Split;
use crate::base::dispatch;
use crate::learn::masks::{MOST_LEAVES, add_values};

/// Flipping the top bit turns an unsigned comparison into the signed one that x86 has.
pub(super) const SIGN: u8 = 0x80;

/// Adds a tree's values to `scores`, which covers whole blocks of `data` from `first_row` on.
pub(super) fn add_tree<V: Copy + AddAssign>(
    level: Level,
    (splits, values): (&[Split], &[V; MOST_LEAVES]),
    data: &Binned,
    first_row: usize,
    scores: &mut [V],
) {
    let mut leaves = [[0; BLOCK_ROWS]];
    for (block, row) in scores.as_chunks_mut().0.iter_mut().zip((first_row..).step_by(BLOCK_ROWS)) {
        find_leaves(level, splits, data, row, &mut leaves[0]);
        add_values(&leaves, [values], block);
    }
}

pub(super) fn find_leaves(
    level: Level,
    splits: &[Split],
    data: &Binned,
    first_row: usize,
    found: &mut [u8; BLOCK_ROWS],
) {
    dispatch!(widest level, simd => replay(simd, splits, data, first_row, found));
}

#[inline(always)]
fn replay<S: Simd>(simd: S, splits: &[Split], data: &Binned, first_row: usize, found: &mut [u8; BLOCK_ROWS]) {
    let (mut leaves, mut added) = ([u8x64::splat(simd, 0); BLOCK_ROWS / 64], u8x64::splat(simd, 0));
    for &Split { leaf, test } in splits {
        let (divided, shift) = (u8x64::splat(simd, leaf as u8), u8x64::splat(simd, test.shift ^ SIGN));
        let threshold = i8x64::splat(simd, (test.threshold ^ SIGN).cast_signed());
        added += 1;
        for (leaf, bins) in leaves.iter_mut().zip(data.block(usize::from(test.feature), first_row).as_chunks().0) {
            let shifted = (u8x64::load_array_ref(simd, bins) + shift).cast_signed();
            *leaf = (shifted.simd_gt(threshold) & leaf.simd_eq(divided)).select(added, *leaf);
        }
    }
    for (leaf, found) in leaves.iter().zip(found.as_chunks_mut().0) {
        leaf.store_array(found);
    }
}
