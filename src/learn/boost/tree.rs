//! A tree, as the list of splits that grew it.
//!
//! A tree starts as leaf 0. Split `s` divides one of the leaves that exist by then: the rows that
//! go left keep that leaf's number and the others become leaf `s + 1`. Such a list can hold no
//! loop and no dangling child, which makes a stored tree easy to check.

use crate::base::{Result, memory};

/// The bin of a missing value. Values take the bins below it.
pub(super) const MISSING: u8 = u8::MAX;

/// Sends a row left or right by the bin of one feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Test {
    pub feature: u16,
    /// 1 when missing values go left: adding it wraps [`MISSING`] round to 0.
    pub shift: u8,
    /// The highest shifted bin that goes left.
    pub threshold: u8,
}

impl Test {
    /// A test that sends the bins up to `last_left`, which must be below [`MISSING`], to the left.
    pub fn new(feature: u16, last_left: u8, missing_left: bool) -> Self {
        let shift = u8::from(missing_left);
        Self { feature, shift, threshold: last_left + shift }
    }

    #[inline(always)]
    pub fn goes_right(self, bin: u8) -> bool {
        bin.wrapping_add(self.shift) > self.threshold
    }
}

/// Divides `leaf` in two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Split {
    pub leaf: u16,
    pub test: Test,
}

/// Splits, and a value for each of the leaves that they make.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tree<V> {
    pub splits: Vec<Split>,
    pub values: Vec<V>,
}

impl<V: Copy> Tree<V> {
    /// The same tree with its splits in order of depth, so that few have to wait for the one before them.
    pub fn by_levels(&self) -> Result<Self> {
        let mut depths = memory::filled(0_u16, self.values.len())?;
        let mut order = memory::collect((1..).zip(&self.splits).map(|(added, split): (u16, _)| {
            let depth = depths[usize::from(split.leaf)] + 1;
            (depths[usize::from(split.leaf)], depths[usize::from(added)]) = (depth, depth);
            u32::from(depth) << 16 | u32::from(added)
        }))?;
        order.sort_unstable();
        let mut numbers = memory::filled(0, self.values.len())?;
        let mut tree = Self { splits: memory::copy(&self.splits)?, values: memory::copy(&self.values)? };
        for (place, added) in order.iter().map(|&key| key as u16).enumerate() {
            let Split { leaf, test } = self.splits[usize::from(added) - 1];
            tree.splits[place] = Split { leaf: numbers[usize::from(leaf)], test };
            (numbers[usize::from(added)], tree.values[place + 1]) = (place as u16 + 1, self.values[usize::from(added)]);
        }
        Ok(tree)
    }
}
