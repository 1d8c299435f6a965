//! Finds a block's leaves by [masks](crate::learn::masks).
//!
//! That is three times as quick as a [sweep](super::sweep), but each column's masks must be made first. So it is for
//! scoring with many trees on few columns.

use fearless_simd::Level;

use super::tree::{MISSING, Split, Test};
use crate::base::dispatch;
use crate::learn::masks;

const WORDS: usize = 4;
/// Rows are scored this many at a time; batches are best made a multiple of it.
pub const BLOCK_ROWS: usize = 64 * WORDS;
/// Making a column's masks costs as much as they save on about this many splits.
const LEAST_SPLITS_PER_COLUMN: usize = 200;
/// The masks of more columns would not fit the second-level cache.
const MOST_COLUMNS: usize = 48;
/// Fewer rows are scored one at a time.
const LEAST_ROWS: usize = 64;

pub(super) type Mask = masks::Mask<WORDS>;
pub(super) type Leaves = masks::Leaves<WORDS>;

pub(super) fn are_worth_making(rows: usize, splits: usize, columns: usize) -> bool {
    (LEAST_ROWS..=BLOCK_ROWS).contains(&rows) && columns <= MOST_COLUMNS.min(splits / LEAST_SPLITS_PER_COLUMN)
}

/// The rows that each test of a column sends right, by the test's shift and threshold.
pub(super) type ColumnMasks = [[Mask; 256]; 2];

pub(super) fn make(bins: &[u8], [unshifted, shifted]: &mut ColumnMasks) {
    dispatch!(large Level::new(), _simd => {
        shifted.fill(Mask::NONE);
        Mask::sort_rows(bins, shifted, usize::from);
        let (missing, mut higher) = (std::mem::replace(&mut shifted[usize::from(MISSING)], Mask::NONE), Mask::NONE);
        for (unshifted, shifted) in unshifted.iter_mut().zip(shifted).rev() {
            *unshifted = higher | missing;
            higher = higher | *shifted;
            *shifted = higher;
        }
    });
}

#[inline(never)]
pub(super) fn find_leaves(
    level: Level,
    splits: &[Split],
    columns: &[ColumnMasks],
    leaves: &mut Leaves,
    found: &mut [u8; BLOCK_ROWS],
) {
    let mask =
        |test: Test| columns[usize::from(test.feature)][usize::from(test.shift) % 2][usize::from(test.threshold)];
    let splits = splits.iter().map(|split| (split.leaf as u8, mask(split.test)));
    dispatch!(large level, _simd => leaves.find(splits, found));
}
