//! Scores a block of rows at once, with one bit for each row.
//!
//! Each value is ranked among its column's thresholds. That gives, for every threshold, the set of
//! rows above it as a bit mask. A split is then one AND of two masks for the whole block, and the rows that turn right
//! at each depth of a tree make eight more masks. Transposed, those are one byte for each row, which names its leaf.
//! The comparisons are made on the `f64` values, so the result is exactly that of walking the trees.

use std::array::from_fn;

use fearless_simd::Level;
use ndarray::{ArrayView1, ArrayView2};

use super::tree::{PathLengths, Split, Tree};
use crate::base::{Result, dispatch, memory, values};
use crate::learn::rank::Ranker;

/// With four words to a mask, the masks of a default forest fit the second-level cache.
const WORDS: usize = 4;
/// Rows swept together.
pub(super) const BLOCK_ROWS: usize = 64 * WORDS;
/// A path must fit a byte. Trees grown on the default 256 rows just do.
const MOST_HEIGHT: usize = 8;
/// The most nodes in a tree of that height, rounded up to a power of two.
const MOST_NODES: usize = 2 << MOST_HEIGHT;
/// The trees whose lengths are added in one pass over the rows.
const TOGETHER: usize = 5;

/// A set of the block's rows.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Mask([u64; WORDS]);

impl Mask {
    #[inline(always)]
    fn with(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|word| join(self.0[word], other.0[word])))
    }

    /// Adds a row, at the bit that [`transpose`] turns into the row's own byte.
    #[inline(always)]
    fn insert(&mut self, row: usize) {
        const BITS: [u64; BLOCK_ROWS] = {
            let (mut bits, mut row) = ([0; BLOCK_ROWS], 0);
            while row < BLOCK_ROWS {
                (bits[row], row) = (1 << (row % 8 * 8 + row / (8 * WORDS)), row + 1);
            }
            bits
        };
        self.0[row / 8 % WORDS] |= BITS[row];
    }
}

/// What a gate asks of its column.
#[derive(Clone, Copy, Debug)]
struct Test {
    gate: u32,
    missing_right: bool,
}

#[derive(Clone, Debug)]
struct Column {
    /// By rising threshold.
    tests: Vec<Test>,
    thresholds: Ranker,
}

/// A split: its node, and the left one of its children.
#[derive(Clone, Copy, Debug)]
struct Gate {
    node: u16,
    left: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Sweeper {
    columns: Vec<Column>,
    /// Tree by tree, and level by level within a tree.
    gates: Vec<Gate>,
    /// How many gates each tree has at each depth. Trees with no gate and no length fill up the last pass.
    widths: Vec<[u8; MOST_HEIGHT]>,
    /// Each tree's path lengths, by the byte whose bit `d` says "right at depth `d`".
    lengths: Vec<[f64; 256]>,
}

/// A sweeper with the masks that one thread works in.
pub(super) struct Sweep<'a> {
    sweeper: &'a Sweeper,
    /// The rows that each gate sends right, of all rows.
    masks: Vec<Mask>,
    /// The rows that have each rank in the current column. They are empty between columns.
    ranked: Vec<Mask>,
    /// The rows that reach each node of the current tree.
    reach: Vec<Mask>,
}

impl Sweeper {
    /// `None` when a tree is too high to sweep.
    pub(super) fn new(trees: &[Tree], lengths: &PathLengths, n_columns: usize) -> Result<Option<Self>> {
        if trees.iter().any(|tree| tree.height() > MOST_HEIGHT) {
            return Ok(None);
        }
        let (n_gates, n_trees) =
            (trees.iter().map(|tree| tree.nodes().len() / 2).sum(), trees.len().next_multiple_of(TOGETHER));
        let mut sweeper = Self {
            columns: memory::with_capacity(n_columns)?,
            gates: memory::with_capacity(n_gates)?,
            widths: memory::filled([0; MOST_HEIGHT], n_trees)?,
            lengths: memory::filled([0.0; 256], n_trees)?,
        };
        let mut tests = memory::filled(Vec::new(), n_columns)?;
        for (number, tree) in trees.iter().enumerate() {
            sweeper.add_tree(number, tree, lengths, &mut tests)?;
        }
        for mut tests in tests {
            tests.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let thresholds = Ranker::new(&memory::collect(tests.iter().map(|test| test.0))?)?;
            sweeper.columns.push(Column { tests: memory::collect(tests.iter().map(|test| test.1))?, thresholds });
        }
        Ok(Some(sweeper))
    }

    /// Adds a tree's gates, and lists them with their thresholds under their columns.
    fn add_tree(
        &mut self,
        number: usize,
        tree: &Tree,
        lengths: &PathLengths,
        tests: &mut [Vec<(f64, Test)>],
    ) -> Result<()> {
        let mut paths = [0_u8; MOST_NODES];
        for (at, node) in tree.nodes().iter().enumerate() {
            let Some(Split { column, threshold, missing_right, children: [left, right] }) = node.split else {
                self.lengths[number][usize::from(paths[at])] = lengths.at(tree, at);
                continue;
            };
            (paths[left], paths[right]) = (paths[at], paths[at] | 1 << tree.depth(at));
            self.widths[number][tree.depth(at)] += 1;
            memory::push(&mut tests[column], (threshold, Test { gate: self.gates.len() as u32, missing_right }))?;
            self.gates.push(Gate { node: at as u16, left: left as u16 });
        }
        Ok(())
    }

    pub(super) fn start(&self) -> Result<Sweep<'_>> {
        let most_tests = self.columns.iter().map(|column| column.tests.len()).max().unwrap_or(0);
        Ok(Sweep {
            sweeper: self,
            masks: memory::filled(Mask::default(), self.gates.len())?,
            ranked: memory::filled(Mask::default(), most_tests + 1)?,
            reach: vec![Mask([!0; WORDS]); MOST_NODES + 1],
        })
    }
}

impl Sweep<'_> {
    /// The path lengths of each of at most [`BLOCK_ROWS`] rows, added up in the order of the trees.
    pub(super) fn total_lengths(&mut self, rows: ArrayView2<f64>) -> [f64; BLOCK_ROWS] {
        let (sweeper, level) = (self.sweeper, Level::new());
        for (column, values) in
            sweeper.columns.iter().zip(rows.columns()).filter(|(column, _)| !column.tests.is_empty())
        {
            let missing = rank(values, &column.thresholds, &mut self.ranked);
            dispatch!(large level, _simd => mark(&column.tests, missing, &mut self.ranked, &mut self.masks));
        }
        let (mut totals, mut first) = ([0.0; BLOCK_ROWS], 0);
        let trees = sweeper.widths.as_chunks::<TOGETHER>().0.iter().zip(sweeper.lengths.as_chunks().0);
        for (widths, lengths) in trees {
            let mut paths = [[0; BLOCK_ROWS]; TOGETHER];
            for (widths, paths) in widths.iter().zip(&mut paths) {
                let (gates, masks) = (&sweeper.gates[first..], &self.masks[first..]);
                first += dispatch!(large level, _simd => find_paths(widths, gates, masks, &mut self.reach, paths));
            }
            add_lengths(&paths, lengths, &mut totals);
        }
        totals
    }
}

/// Adds each row to the mask of its rank. Returns the rows that lack the column, which get rank 0.
#[inline(never)]
fn rank(column: ArrayView1<f64>, thresholds: &Ranker, ranked: &mut [Mask]) -> Mask {
    let (mut own, mut ranks, mut missing) = ([0.0; BLOCK_ROWS], [0; BLOCK_ROWS], Mask::default());
    own.iter_mut().zip(values(column)).for_each(|(own, given)| *own = given);
    let has_gaps = dispatch!(large Level::new(), simd => {
        thresholds.rank(simd, &own, &mut ranks);
        own.iter().fold(false, |any, value| any | value.is_nan())
    });
    ranks.iter().enumerate().for_each(|(row, &rank)| ranked[rank as usize].insert(row));
    if has_gaps {
        (0..BLOCK_ROWS).filter(|&row| own[row].is_nan()).for_each(|row| missing.insert(row));
    }
    missing
}

/// Writes the masks of a column's gates, and empties those of its ranks. No gate looks at rank 0.
#[inline(always)]
fn mark(tests: &[Test], missing: Mask, ranked: &mut [Mask], masks: &mut [Mask]) {
    let (mut above, added) = (Mask::default(), [Mask::default(), missing]);
    for (test, ranked) in tests.iter().zip(&mut ranked[1..=tests.len()]).rev() {
        above = above.with(std::mem::take(ranked), |above, own| above | own);
        masks[test.gate as usize] = above.with(added[usize::from(test.missing_right)], |above, added| above | added);
    }
}

/// Sends the rows through the tree whose gates come first, and writes each one's path. Returns the number of its gates.
#[inline(always)]
fn find_paths(
    widths: &[u8; MOST_HEIGHT],
    gates: &[Gate],
    masks: &[Mask],
    reach: &mut [Mask],
    paths: &mut [u8; BLOCK_ROWS],
) -> usize {
    let (reach, mut turns, mut end) = (&mut reach[..=MOST_NODES], [Mask::default(); MOST_HEIGHT], 0);
    for (turns, &width) in turns.iter_mut().zip(widths) {
        let (level, mut turned) = (end..end + usize::from(width), Mask::default());
        end = level.end;
        for (gate, &mask) in gates[level.clone()].iter().zip(&masks[level]) {
            // The remainders change nothing, but spare the bounds checks.
            let (here, left) = (reach[usize::from(gate.node) % MOST_NODES], usize::from(gate.left) % MOST_NODES);
            let right = here.with(mask, |here, mask| here & mask);
            (reach[left], reach[left + 1]) = (here.with(mask, |here, mask| here & !mask), right);
            turned = turned.with(right, |turned, right| turned | right);
        }
        *turns = turned;
    }
    transpose(&mut turns);
    for (paths, word) in paths.as_chunks_mut().0.iter_mut().zip(turns.iter().flat_map(|mask| mask.0)) {
        *paths = word.to_le_bytes();
    }
    end
}

#[inline(never)]
fn add_lengths(paths: &[[u8; BLOCK_ROWS]; TOGETHER], lengths: &[[f64; 256]; TOGETHER], totals: &mut [f64; BLOCK_ROWS]) {
    for (row, total) in totals.iter_mut().enumerate() {
        *total = (0..TOGETHER).fold(*total, |total, tree| total + lengths[tree][usize::from(paths[tree][row])]);
    }
}

/// Transposes the 8 × 8 bits at each byte position, so that bit `j` of a byte of mask `d` becomes bit `d` of that byte
/// of mask `j`.
#[inline(always)]
fn transpose(masks: &mut [Mask; 8]) {
    swap_blocks::<1>(masks, 0x5555_5555_5555_5555);
    swap_blocks::<2>(masks, 0x3333_3333_3333_3333);
    swap_blocks::<4>(masks, 0x0f0f_0f0f_0f0f_0f0f);
}

#[inline(always)]
fn swap_blocks<const SIDE: usize>(masks: &mut [Mask; 8], low_bits: u64) {
    for pair in 0..4 {
        let upper = pair / SIDE * 2 * SIDE + pair % SIDE;
        let (a, b) = (masks[upper], masks[upper + SIDE]);
        let differ = a.with(b, |a, b| ((a >> SIDE) ^ b) & low_bits);
        masks[upper] = a.with(differ, |a, differ| a ^ (differ << SIDE));
        masks[upper + SIDE] = b.with(differ, |b, differ| b ^ differ);
    }
}
