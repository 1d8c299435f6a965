//! Sends a block of rows through a tree, with one bit for each row. Trees of both kinds score batches this way.
//!
//! A split is a *mask* of the rows that pass its test, and a leaf is a mask of the rows that it holds. So dividing a leaf
//! takes two vector operations for the whole block. At the end, eight masks hold the eight bits of each row's leaf
//! number, and transposing them gives a byte for each row.

use std::array::from_fn;
use std::ops::{AddAssign, BitAnd, BitOr, BitXor};

/// The most leaves that a byte can number.
pub const MOST_LEAVES: usize = 256;

/// A set of the rows of a block, which has 64 for each word. It is aligned as `A` is, or better.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
pub struct Mask<const WORDS: usize, A = ()>([u64; WORDS], [A; 0]);

/// Aligns a mask that fills a line of the cache, so that it does not straddle two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub struct WholeLine;

impl<const WORDS: usize, A: Copy> Mask<WORDS, A> {
    pub const NONE: Self = Self([0; WORDS], []);
    pub const ALL: Self = Self([!0; WORDS], []);

    /// Adds each row to the mask that `place` gives for its value.
    #[inline(always)]
    pub fn sort_rows<V: Copy>(values: &[V], masks: &mut [Self], place: impl Fn(V) -> usize) {
        // Each row gets the bit that `transpose` turns into its own byte. Rows in turn go to different words, so that
        // they do not wait for each other if their masks are the same.
        for (bit, values) in values[..64 * WORDS].chunks_exact(8 * WORDS).enumerate() {
            for byte in 0..8 {
                for word in 0..WORDS {
                    masks[place(values[8 * word + byte])].0[word] |= 1 << (8 * byte + bit);
                }
            }
        }
    }

    #[inline(always)]
    fn with(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|word| join(self.0[word], other.0[word])), [])
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident),*) => {$(
        impl<const WORDS: usize, A: Copy> $name for Mask<WORDS, A> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(other, u64::$method)
            }
        }
    )*};
}
operators!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

/// The rows in each leaf of a tree.
pub struct Leaves<const WORDS: usize, A = ()>([Mask<WORDS, A>; MOST_LEAVES + 8]);

impl<const WORDS: usize, A: Copy> Leaves<WORDS, A> {
    pub const EMPTY: Self = Self([Mask::NONE; _]);

    /// Writes the number of each row's leaf. All rows start in leaf 0. Split `s` names a leaf and a mask, and moves the
    /// rows that are in both to leaf `s + 1`. There are fewer than [`MOST_LEAVES`] splits.
    #[inline(always)]
    pub fn find(&mut self, splits: impl ExactSizeIterator<Item = (u8, Mask<WORDS, A>)>, numbers: &mut [u8]) {
        let (leaves, mut count) = (&mut self.0, splits.len().min(MOST_LEAVES - 1) + 1);
        leaves[0] = Mask::ALL;
        for (added, (divided, passing)) in (1..count).zip(splits) {
            let rows = leaves[usize::from(divided)];
            (leaves[usize::from(divided)], leaves[added]) = (rows ^ rows & passing, rows & passing);
        }
        // Each round finds three bits of the numbers, and merges the leaves that differ only in those.
        let mut bits = [Mask::NONE; 9];
        for bits in bits.as_chunks_mut::<3>().0 {
            if count > 1 {
                leaves[count..count + 7].fill(Mask::NONE);
                count = count.div_ceil(8);
                let [mut ones, mut twos, mut fours] = [Mask::NONE; 3];
                for eight in 0..count {
                    let [a, b, c, d, e, f, g, h] = leaves.as_chunks().0[eight];
                    let (low, high) = (c | d, g | h);
                    (ones, twos, fours) = (ones | (b | d | (f | h)), twos | (low | high), fours | (e | f | high));
                    leaves[eight] = a | b | low | (e | f | high);
                }
                *bits = [ones, twos, fours];
            }
        }
        let mut bytes = from_fn(|bit| bits[bit]);
        transpose(&mut bytes);
        for (numbers, mask) in numbers[..64 * WORDS].chunks_exact_mut(8 * WORDS).zip(&bytes) {
            numbers.as_chunks_mut().0.iter_mut().zip(mask.0).for_each(|(numbers, word)| *numbers = word.to_le_bytes());
        }
    }
}

/// Adds to each row's total the values of its leaves in some trees, in their order. A tree has a value for every byte,
/// so that a look-up needs no check.
#[inline(never)]
pub fn add_values<V: Copy + AddAssign, const TREES: usize, const ROWS: usize>(
    leaves: &[[u8; ROWS]; TREES],
    values: [&[V; MOST_LEAVES]; TREES],
    totals: &mut [V; ROWS],
) {
    // Two rows share a vector.
    for (pair, totals) in totals.as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let mut sums = *totals;
        for (values, leaves) in values.iter().zip(leaves) {
            (0..2).for_each(|row| sums[row] += values[usize::from(leaves[2 * pair + row])]);
        }
        *totals = sums;
    }
}

/// Transposes the 8 × 8 bits at each byte position, so that bit `j` of a byte of mask `d` becomes bit `d` of that byte
/// of mask `j`.
#[inline(always)]
fn transpose<const WORDS: usize, A: Copy>(masks: &mut [Mask<WORDS, A>; 8]) {
    swap_blocks::<1, WORDS, A>(masks, 0x5555_5555_5555_5555);
    swap_blocks::<2, WORDS, A>(masks, 0x3333_3333_3333_3333);
    swap_blocks::<4, WORDS, A>(masks, 0x0f0f_0f0f_0f0f_0f0f);
}

#[inline(always)]
fn swap_blocks<const SIDE: usize, const WORDS: usize, A: Copy>(masks: &mut [Mask<WORDS, A>; 8], low_bits: u64) {
    for pair in 0..4 {
        let upper = pair / SIDE * 2 * SIDE + pair % SIDE;
        let (a, b) = (masks[upper], masks[upper + SIDE]);
        let differ = a.with(b, |a, b| ((a >> SIDE) ^ b) & low_bits);
        masks[upper] = a.with(differ, |a, differ| a ^ (differ << SIDE));
        masks[upper + SIDE] = b ^ differ;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn each_row_ends_in_the_leaf_that_it_would_reach_alone() {
        let (mut rng, mut leaves) = (Rng::new(1), Leaves::<2>::EMPTY);
        for count in [255, 0, 1, 7, 8, 63, 64, 100] {
            let (mut expected, mut splits) = ([0; 128], Vec::new());
            for added in 1..=count {
                let (divided, passes) = (expected[rng.below(128)], from_fn::<_, 128, _>(|_| rng.below(2) as u8));
                (0..128).for_each(|row| {
                    expected[row] = [expected[row], added][usize::from(expected[row] == divided && passes[row] == 1)]
                });
                let mut sides = [Mask::NONE; 2];
                Mask::sort_rows(&passes, &mut sides, usize::from);
                splits.push((divided, sides[1]));
            }
            let mut found = [9; 128];
            leaves.find(splits.into_iter(), &mut found);
            assert_eq!(found, expected);
        }
    }
}
