//! A tree, as the list of splits that grew it.
//!
//! A tree starts as leaf 0. Split `s` divides one of the leaves that exist by then: the rows that
//! go left keep that leaf's number and the others become leaf `s + 1`. Such a list can hold no
//! loop and no dangling child, which makes a stored tree easy to check.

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
