//! A fitted model: for each output, a constant and a sum of trees.
//!
//! Leaf values are whole multiples of one small step, and no sum of them can overflow an `i32`.
//! Such a sum is exact in any order, so each kernel is free to take the trees as suits it, and a
//! row gets the same bits alone as in a batch.

use fearless_simd::Level;

use super::bins::{BLOCK_ROWS, Binned};
use super::sweep;
use super::tree::{self, Tree};
use super::walk::{Nodes, WALKS};
use crate::base::{Control, Result};

/// The sizes of the trees' largest leaves add up to this many steps. A step is then a millionth of
/// a typical leaf or less, and rounding every leaf cannot carry the sum past `i32::MAX`.
const STEPS: f64 = (1 << 30) as f64;

/// Below this many rows, walking each is quicker than sweeping a whole block.
const FEWEST_SWEPT_ROWS: usize = 24;

/// The rows that a thread takes at a time.
const ROWS_PER_ITEM: usize = 4 * BLOCK_ROWS;

/// The score of one output: `constant + step * (the sum of the trees' values)`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sum {
    pub constant: f64,
    pub step: f64,
    pub trees: Vec<Tree<i32>>,
    nodes: Nodes<i32>,
    /// The roots of trees of like depth, with the greatest of those depths.
    groups: Vec<([u32; WALKS], u32)>,
}

impl Sum {
    pub fn new(constant: f64, step: f64, trees: Vec<Tree<i32>>) -> Self {
        let mut by_depth: Vec<_> = trees.iter().map(|t| (tree::depth(&t.splits), t)).collect();
        by_depth.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        let mut nodes = Nodes::default();
        let nothing = nodes.push(&[], &[0]);
        let lay_out = |group: &[(u32, &Tree<i32>)]| {
            let mut roots = [nothing; WALKS];
            for (root, (_, tree)) in roots.iter_mut().zip(group) {
                *root = nodes.push(&tree.splits, &tree.values);
            }
            (roots, group[0].0)
        };
        let groups = by_depth.chunks(WALKS).map(lay_out).collect();
        Self { constant, step, trees, nodes, groups }
    }

    /// Rounds trees, whose values are in units of `scale`, to whole steps.
    pub fn rounded(constant: f64, scale: f64, trees: &[Tree<f32>]) -> Self {
        let largest = |tree: &Tree<f32>| tree.values.iter().fold(0.0, |a: f32, b| a.max(b.abs()));
        let reach: f64 = trees.iter().map(|tree| f64::from(largest(tree))).sum();
        let step = if reach > 0.0 { reach / STEPS } else { 1.0 };
        let round = |tree: &Tree<f32>| Tree {
            splits: tree.splits.clone(),
            values: tree.values.iter().map(|&v| libm::round(f64::from(v) / step) as i32).collect(),
        };
        Self::new(constant, step * scale, trees.iter().map(round).collect())
    }

    #[inline(always)]
    fn walk(&self, bin: impl Fn(usize) -> u8) -> i32 {
        let mut steps = 0;
        for &(roots, depth) in &self.groups {
            steps += self.nodes.walk(roots, depth, |_, feature| bin(feature)).iter().sum::<i32>();
        }
        steps
    }

    fn score(&self, steps: i32) -> f64 {
        self.constant + self.step * f64::from(steps)
    }
}

/// A boosted model. It scores rows that were binned as its training rows were.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    pub(super) features: usize,
    pub(super) sums: Vec<Sum>,
}

impl Ensemble {
    /// The number of scores for each row.
    pub fn outputs(&self) -> usize {
        self.sums.len()
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.sums.iter().map(|sum| sum.trees.len()).sum()
    }

    /// The number of leaves in all trees.
    pub fn leaves(&self) -> usize {
        self.sums.iter().flat_map(|sum| &sum.trees).map(|tree| tree.values.len()).sum()
    }

    /// Scores a batch, one row after another. Allocates nothing unless a tree has over 256 leaves.
    ///
    /// # Panics
    ///
    /// If `data` has other features than the model, or `scores` has not one place for each output
    /// of each row.
    pub fn score(&self, data: &Binned, scores: &mut [f64]) {
        self.assert_fits(data, scores);
        self.score_from(Level::new(), data, 0, scores);
    }

    /// As [`Ensemble::score`], for a batch so long that it needs threads, progress or cancelling.
    pub fn score_long(&self, data: &Binned, scores: &mut [f64], control: &Control) -> Result<()> {
        self.assert_fits(data, scores);
        control.for_each(scores.chunks_mut(ROWS_PER_ITEM * self.outputs()).enumerate(), |(item, scores), _| {
            self.score_from(Level::new(), data, item * ROWS_PER_ITEM, scores);
            Ok(())
        })
    }

    fn assert_fits(&self, data: &Binned, scores: &[f64]) {
        assert_eq!((data.features(), scores.len()), (self.features, data.rows() * self.outputs()));
    }

    pub(super) fn score_from(&self, level: Level, data: &Binned, first_row: usize, scores: &mut [f64]) {
        let outputs = self.outputs();
        let blocks = scores.chunks_mut(BLOCK_ROWS * outputs);
        for (block, first_row) in blocks.zip((first_row..).step_by(BLOCK_ROWS)) {
            let rows = block.len() / outputs;
            for (output, sum) in self.sums.iter().enumerate() {
                let mut steps = [0; BLOCK_ROWS];
                if rows >= FEWEST_SWEPT_ROWS {
                    sweep::add_trees(level, &sum.trees, data, first_row, &mut steps);
                } else {
                    for (steps, row) in steps[..rows].iter_mut().zip(first_row..) {
                        *steps = sum.walk(|feature| data.column(feature)[row]);
                    }
                }
                for (row, steps) in block.chunks_exact_mut(outputs).zip(steps) {
                    row[output] = sum.score(steps);
                }
            }
        }
    }

    /// Scores one row, to the same bits as in a batch. Allocates nothing.
    ///
    /// # Panics
    ///
    /// If `bins` has not one byte for each feature, or `scores` one place for each output.
    pub fn score_row(&self, bins: &[u8], scores: &mut [f64]) {
        assert_eq!((bins.len(), scores.len()), (self.features, self.outputs()));
        for (score, sum) in scores.iter_mut().zip(&self.sums) {
            *score = sum.score(sum.walk(|feature| bins[feature]));
        }
    }
}
