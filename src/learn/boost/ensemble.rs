//! A fitted model: for each output, a constant and a sum of trees.
//!
//! Leaf values are whole multiples of one small step, and no sum of them can overflow an `i32`.
//! Such a sum is exact in any order, so each kernel is free to take the trees as suits it, and a
//! row gets the same bits alone as in a batch.

use std::ops::Range;

use fearless_simd::Level;

use super::across::Across;
use super::bins::{BLOCK_ROWS, Binned};
use super::masked::{self, Leaves};
use super::sweep;
use super::tree::{Split, Tree};
use super::walk::Walks;
use crate::base::{Control, Result, memory, shuffles_bytes};
use crate::learn::masks::{MOST_LEAVES, add_values};

/// The sizes of the trees' largest leaves add up to this many steps. A step is then a millionth of
/// a typical leaf or less, and rounding every leaf cannot carry the sum past `i32::MAX`.
pub(super) const STEPS: f64 = (1 << 30) as f64;

/// The trees whose values are added in one pass over the scores.
const SWEPT_TOGETHER: usize = 10;

/// The rows that a thread takes at a time.
const ROWS_PER_ITEM: usize = 4 * BLOCK_ROWS;

/// The trees, laid out for the quickest kernel that can score a row on its own.
#[derive(Clone, Debug, PartialEq)]
enum Alone {
    Across(Across),
    Walks(Walks),
}

impl Alone {
    #[inline(always)]
    fn sum(&self, level: Level, bin: impl Fn(usize) -> u8) -> i32 {
        match self {
            Self::Across(across) => across.sum(level, bin),
            Self::Walks(walks) => walks.sum(bin),
        }
    }

    /// From this many rows on, sweeping a whole block is quicker than scoring each on its own.
    fn fewest_swept_rows(&self) -> usize {
        match self {
            Self::Across(_) => 64,
            Self::Walks(_) => 24,
        }
    }
}

/// The score of one output: `constant + step * (the sum of the trees' values)`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sum {
    pub constant: f64,
    pub step: f64,
    pub trees: Vec<Tree<i32>>,
    /// For each tree that can be swept, its part of `splits` and where its `values` start.
    swept: Vec<(Range<usize>, usize)>,
    splits: Vec<Split>,
    /// They end with a whole table of zeros.
    values: Vec<i32>,
    alone: Alone,
}

impl Sum {
    pub fn new(constant: f64, step: f64, trees: Vec<Tree<i32>>, features: usize) -> Result<Self> {
        let across = if shuffles_bytes(Level::new()) { Across::new(&trees, features)? } else { None };
        let alone = match across {
            Some(across) => Alone::Across(across),
            None => Alone::Walks(Walks::new(&trees)?),
        };
        let (mut swept, mut splits, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for tree in trees.iter().filter(|tree| tree.values.len() <= MOST_LEAVES) {
            let tree = tree.by_levels()?;
            memory::push(&mut swept, (splits.len()..splits.len() + tree.splits.len(), values.len()))?;
            memory::extend(&mut splits, tree.splits)?;
            memory::extend(&mut values, tree.values)?;
        }
        memory::extend(&mut values, [0; MOST_LEAVES])?;
        Ok(Self { constant, step, trees, swept, splits, values, alone })
    }

    /// Rounds trees, whose values are in units of `scale`, to whole steps.
    pub fn rounded(constant: f64, scale: f64, trees: &[Tree<f32>], features: usize) -> Result<Self> {
        let largest = |tree: &Tree<f32>| tree.values.iter().fold(0.0, |a: f32, b| a.max(b.abs()));
        let reach: f64 = trees.iter().map(|tree| f64::from(largest(tree))).sum();
        let step = if reach > 0.0 { reach / STEPS } else { 1.0 };
        let round = |tree: &Tree<f32>| {
            let values = memory::collect(tree.values.iter().map(|&v| libm::round(f64::from(v) / step) as i32))?;
            Ok(Tree { splits: memory::copy(&tree.splits)?, values })
        };
        Self::new(constant, step * scale, memory::try_collect(trees.iter().map(round))?, features)
    }

    /// The scores of up to a block of rows, from `first_row` on.
    #[inline(always)]
    pub fn of_block(&self, level: Level, data: &Binned, first_row: usize, rows: usize) -> impl Iterator<Item = f64> {
        let mut steps = [0; BLOCK_ROWS];
        if rows >= self.alone.fewest_swept_rows() {
            self.sweep(level, data, first_row, &mut steps);
            if let Alone::Walks(walks) = &self.alone {
                walks.add_large_trees(data, first_row, &mut steps);
            }
        } else {
            for (steps, row) in steps[..rows].iter_mut().zip(first_row..) {
                *steps = self.alone.sum(level, |feature| data.column(feature)[row]);
            }
        }
        (0..rows).map(move |row| self.score(steps[row]))
    }

    fn sweep(&self, level: Level, data: &Binned, first_row: usize, steps: &mut [i32; BLOCK_ROWS]) {
        let table = |start: usize| self.values[start..].first_chunk().expect("the values end with a whole table");
        let (mut found, mut leaves) = ([[0; BLOCK_ROWS]; SWEPT_TOGETHER], None);
        for swept in self.swept.chunks(SWEPT_TOGETHER) {
            for ((splits, _), found) in swept.iter().zip(&mut found) {
                let splits = &self.splits[splits.clone()];
                match data.masks() {
                    [] => sweep::find_leaves(level, splits, data, first_row, found),
                    masks => masked::find_leaves(level, splits, masks, leaves.get_or_insert(Leaves::EMPTY), found),
                }
            }
            let values = std::array::from_fn(|place| swept.get(place).map_or(&[0; _], |tree| table(tree.1)));
            add_values(&found, values, steps);
        }
    }

    /// The score of one row.
    #[inline(always)]
    pub fn of_row(&self, level: Level, bins: &[u8]) -> f64 {
        self.score(self.alone.sum(level, |feature| bins[feature]))
    }

    pub fn leaves(&self) -> usize {
        self.trees.iter().map(|tree| tree.values.len()).sum()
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
        self.sums.iter().map(Sum::leaves).sum()
    }

    /// Marks each feature on which a tree splits.
    pub fn mark_features(&self, is_used: &mut [bool]) {
        for split in self.sums.iter().flat_map(|sum| &sum.trees).flat_map(|tree| &tree.splits) {
            is_used[usize::from(split.test.feature)] = true;
        }
    }

    /// Scores a batch, one row after another. Allocates nothing.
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
                for (row, score) in block.chunks_exact_mut(outputs).zip(sum.of_block(level, data, first_row, rows)) {
                    row[output] = score;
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
            *score = sum.of_row(Level::new(), bins);
        }
    }
}
