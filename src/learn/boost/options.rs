//! The settings of a boosted model.

use crate::base::{Result, ensure, limits};

/// How a feature's threshold is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thresholds {
    /// Try them all.
    Best,
    /// Draw one for each feature, and take the best feature. The fitted function is smoother.
    Random,
}

/// What bounds the size of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Split the leaf that gains most, until there are this many.
    Leaves(usize),
    /// Split every leaf that gains, down to this depth.
    Depth(usize),
}

/// The settings of a boosted model.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Rounds of one tree for each output; with early stopping, the most that are tried.
    pub rounds: usize,
    /// With early stopping, the fewest rounds that are kept, whatever their held-out loss.
    pub least_rounds: usize,
    /// The share of each tree's Newton step that is taken.
    pub rate: f64,
    /// What bounds the size of a tree.
    pub size: Size,
    /// The fewest rows in a leaf.
    pub least_leaf_rows: usize,
    /// The L2 penalty on leaf values, in units of the hessian of a row of weight 1.
    pub l2: f64,
    /// The share of the rows that is drawn for each round.
    pub row_share: f64,
    /// The share of the features that is drawn for each tree.
    pub feature_share: f64,
    /// How a feature's threshold is found.
    pub thresholds: Thresholds,
    /// Seeds every draw.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rounds: 100,
            least_rounds: 0,
            rate: 0.1,
            size: Size::Leaves(31),
            least_leaf_rows: 20,
            l2: 1.0,
            row_share: 0.8,
            feature_share: 1.0,
            thresholds: Thresholds::Best,
            seed: 0,
        }
    }
}

impl Options {
    /// Refuses a setting that is out of its range, by name.
    pub fn check(&self) -> Result<()> {
        /// A larger penalty would overflow the single-precision search for splits.
        const LARGEST_L2: f64 = 1e9;

        limits::BOOST_ROUNDS.check(self.rounds)?;
        let can_split = match self.size {
            Size::Leaves(leaves) => limits::BOOST_LEAVES.check(leaves)? > 1,
            Size::Depth(depth) => limits::BOOST_DEPTH.check(depth)? > 0,
        };
        ensure!(self.rounds > 0, InvalidArgument, "rounds must be at least 1");
        ensure!(can_split, InvalidArgument, "a tree must be allowed at least one split");
        ensure!(self.least_leaf_rows > 0, InvalidArgument, "least_leaf_rows must be at least 1");
        ensure!((0.0..=LARGEST_L2).contains(&self.l2), InvalidArgument, "l2 must be from 0 to {LARGEST_L2:e}");
        for (name, share) in [("rate", self.rate), ("row_share", self.row_share), ("feature_share", self.feature_share)]
        {
            ensure!(share > 0.0 && share <= 1.0, InvalidArgument, "{name} must be above 0 and at most 1, not {share}");
        }
        Ok(())
    }
}
