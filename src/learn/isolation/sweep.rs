//! Scores a block of rows at once, by [masks](crate::learn::masks).
//!
//! Each value is ranked among its column's thresholds, which gives the mask of the rows above every threshold. Ranks are
//! exact, so the result is that of walking the trees.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::Level;
use ndarray::{ArrayView1, ArrayView2};

use super::tree::{PathLengths, Split, Tree};
use crate::base::{Result, dispatch, memory, values};
use crate::learn::masks::{self, Leaves, MOST_LEAVES, WholeLine, add_values};
use crate::learn::rank::Ranker;

/// A mask fills the widest vector, and the masks of a default forest still fit the second-level cache.
const WORDS: usize = 8;
/// Rows swept together.
pub(super) const BLOCK_ROWS: usize = 64 * WORDS;
/// The trees whose lengths are added in one pass over the rows.
const TOGETHER: usize = 10;

type Mask = masks::Mask<WORDS, WholeLine>;

#[derive(Clone, Debug)]
struct Column {
    thresholds: Ranker,
    /// For each threshold, whether a missing value goes right.
    missing_right: Vec<bool>,
}

/// A split, as the leaf that it divides and the place of its mask.
#[derive(Clone, Copy, Debug)]
struct Gate {
    leaf: u8,
    mask: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Sweeper {
    columns: Vec<Column>,
    gates: Vec<Gate>,
    /// Each tree's gates, and where its lengths start. Trees with no gate and no length fill up the last pass.
    trees: Vec<(Range<usize>, usize)>,
    /// The path length of each leaf. They end with a whole table of zeros.
    lengths: Vec<f64>,
}

/// A sweeper with the masks that one thread works in.
pub(super) struct Sweep<'a> {
    sweeper: &'a Sweeper,
    /// The rows that each threshold sends right, column after column.
    masks: Vec<Mask>,
    /// The rows that have each rank in the current column. Those from rank 1 on are empty between columns.
    ranked: Vec<Mask>,
    leaves: Box<Leaves<WORDS, WholeLine>>,
}

impl Sweeper {
    /// `None` when a tree has too many leaves to sweep.
    pub(super) fn new(trees: &[Tree], lengths: &PathLengths, n_columns: usize) -> Result<Option<Self>> {
        if trees.iter().any(|tree| tree.nodes().len() >= 2 * MOST_LEAVES) {
            return Ok(None);
        }
        let n_gates = trees.iter().map(|tree| tree.nodes().len() / 2).sum();
        let mut sweeper = Self {
            columns: memory::with_capacity(n_columns)?,
            gates: memory::with_capacity(n_gates)?,
            trees: memory::with_capacity(trees.len().next_multiple_of(TOGETHER))?,
            lengths: memory::filled(0.0, n_gates + trees.len() + MOST_LEAVES)?,
        };
        let mut tests = memory::filled(Vec::new(), n_columns)?;
        trees.iter().try_for_each(|tree| sweeper.add_tree(tree, lengths, &mut tests))?;
        sweeper.trees.resize(trees.len().next_multiple_of(TOGETHER), (0..0, n_gates + trees.len()));
        let mut masks = 0..;
        for mut tests in tests {
            tests.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            tests.iter().zip(&mut masks).for_each(|(test, mask)| sweeper.gates[test.2 as usize].mask = mask);
            sweeper.columns.push(Column {
                thresholds: Ranker::new(&memory::collect(tests.iter().map(|test| test.0))?)?,
                missing_right: memory::collect(tests.iter().map(|test| test.1))?,
            });
        }
        Ok(Some(sweeper))
    }

    /// Adds a tree's gates. Lists each one's threshold, side for missing values and place under its column.
    fn add_tree(&mut self, tree: &Tree, lengths: &PathLengths, tests: &mut [Vec<(f64, bool, u32)>]) -> Result<()> {
        let (first, mut leaves) = (self.gates.len(), [0_u8; 2 * MOST_LEAVES]);
        let start = first + self.trees.len();
        for (at, node) in tree.nodes().iter().enumerate() {
            let Some(Split { column, threshold, missing_right, children: [left, right] }) = node.split else {
                self.lengths[start + usize::from(leaves[at])] = lengths.at(tree, at);
                continue;
            };
            memory::push(&mut tests[column], (threshold, missing_right, self.gates.len() as u32))?;
            self.gates.push(Gate { leaf: leaves[at], mask: 0 });
            (leaves[left], leaves[right]) = (leaves[at], (self.gates.len() - first) as u8);
        }
        self.trees.push((first..self.gates.len(), start));
        Ok(())
    }

    pub(super) fn start(&self) -> Result<Sweep<'_>> {
        let most_tests = self.columns.iter().map(|column| column.missing_right.len()).max().unwrap_or(0);
        Ok(Sweep {
            sweeper: self,
            masks: memory::filled(Mask::NONE, self.gates.len())?,
            ranked: memory::filled(Mask::NONE, most_tests + 1)?,
            leaves: Box::new(Leaves::EMPTY),
        })
    }
}

impl Sweep<'_> {
    /// The path lengths of each of at most [`BLOCK_ROWS`] rows, added up in the order of the trees.
    pub(super) fn total_lengths(&mut self, rows: ArrayView2<f64>) -> [f64; BLOCK_ROWS] {
        let (sweeper, mut masks) = (self.sweeper, &mut self.masks[..]);
        for (column, values) in sweeper.columns.iter().zip(rows.columns()) {
            let own;
            (own, masks) = masks.split_at_mut(column.missing_right.len());
            if !own.is_empty() {
                column.mark(values, &mut self.ranked, own);
            }
        }
        let (mut totals, mut numbers) = ([0.0; BLOCK_ROWS], [[0; BLOCK_ROWS]; TOGETHER]);
        for trees in sweeper.trees.as_chunks::<TOGETHER>().0 {
            for ((gates, _), numbers) in trees.iter().zip(&mut numbers) {
                find_leaves(&sweeper.gates[gates.clone()], &self.masks, &mut self.leaves, numbers);
            }
            let table = |tree: usize| sweeper.lengths[trees[tree].1..].first_chunk().expect("a whole table ends them");
            add_values(&numbers, from_fn(table), &mut totals);
        }
        totals
    }
}

impl Column {
    /// Writes the mask of each threshold.
    fn mark(&self, column: ArrayView1<f64>, ranked: &mut [Mask], masks: &mut [Mask]) {
        let (mut own, mut ranks) = ([0.0; BLOCK_ROWS], [0; BLOCK_ROWS]);
        own.iter_mut().zip(values(column)).for_each(|(own, given)| *own = given);
        let has_missing = dispatch!(widest Level::new(), simd => {
            self.thresholds.rank(simd, &own, &mut ranks);
            own.iter().fold(false, |any, value| any | value.is_nan())
        });
        // Sorting rows gains nothing from vectors, and with AVX-512 the compiler would make slow scatters of it.
        let ranked = &mut ranked[..=masks.len()];
        Mask::sort_rows(&ranks, ranked, |rank| rank as usize);
        dispatch!(widest Level::new(), _simd => {
            let mut above = Mask::NONE;
            for (mask, ranked) in masks.iter_mut().zip(&mut ranked[1..]).rev() {
                above = above | std::mem::replace(ranked, Mask::NONE);
                *mask = above;
            }
        });
        // A missing value has rank 0, and so goes left.
        if has_missing {
            let mut by_missing = [Mask::NONE; 2];
            Mask::sort_rows(&own, &mut by_missing, |value| value.is_nan().into());
            by_missing[0] = Mask::NONE;
            for (mask, &goes_right) in masks.iter_mut().zip(&self.missing_right) {
                *mask = *mask | by_missing[usize::from(goes_right)];
            }
        }
    }
}

#[inline(never)]
fn find_leaves(gates: &[Gate], masks: &[Mask], leaves: &mut Leaves<WORDS, WholeLine>, numbers: &mut [u8; BLOCK_ROWS]) {
    let splits = gates.iter().map(|gate| (gate.leaf, masks[gate.mask as usize]));
    dispatch!(widest Level::new(), _simd => leaves.find(splits, numbers));
}
