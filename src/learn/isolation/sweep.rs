//! Scores a block of rows at once, with one bit for each row.
//!
//! Each value is ranked among its column's thresholds by binary search. That gives, for every threshold, the set of
//! rows above it as a bit mask. A split is then one AND of two masks for the whole block, and the rows that turn right
//! at each depth of a tree make eight more masks. Transposed, those are one byte for each row, which names its leaf.
//! The comparisons are made on the `f64` values, so the result is exactly that of walking the trees.

use std::array::from_fn;
use std::hint::select_unpredictable;

use ndarray::{ArrayView1, ArrayView2};

use super::tree::{Split, Tree};
use crate::base::{Result, memory};

/// With four words to a mask, the masks of a default forest fit the second-level cache.
const WORDS: usize = 4;
/// Rows swept together.
pub(super) const BLOCK_ROWS: usize = 64 * WORDS;
/// A path must fit a byte. Trees grown on the default 256 rows just do.
const MOST_HEIGHT: usize = 8;
/// The most nodes in a tree of that height, rounded up to a power of two.
const MOST_NODES: usize = 2 << MOST_HEIGHT;
/// The mask that holds no row.
const NOBODY: u32 = 0;

/// A set of the block's rows.
type Mask = [u64; WORDS];

/// What a gate asks of its column.
#[derive(Clone, Copy)]
struct Test {
    threshold: f64,
    gate: u32,
    missing_right: bool,
}

/// The thresholds of a column, ascending.
#[derive(Clone, Debug)]
struct Column {
    thresholds: Vec<f64>,
    /// The mask of the rows that lack this column. Those above each threshold follow it.
    first_mask: usize,
}

/// A split, as the two masks whose rows go right.
#[derive(Clone, Copy, Debug)]
struct Gate {
    above: u32,
    missing: u32,
    node: u16,
    left: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Sweeper {
    columns: Vec<Column>,
    n_masks: usize,
    /// Tree by tree, and level by level within a tree.
    gates: Vec<Gate>,
    /// How many gates each tree has at each depth.
    widths: Vec<[u8; MOST_HEIGHT]>,
    /// Each tree's path lengths, by the byte whose bit `d` says "right at depth `d`".
    lengths: Vec<[f64; 256]>,
}

/// A sweeper with the masks that one thread works in.
pub(super) struct Sweep<'a> {
    sweeper: &'a Sweeper,
    masks: Vec<Mask>,
    /// The rows that reach each node of the current tree.
    reach: Vec<Mask>,
}

impl Sweeper {
    /// `None` when a tree is too high to sweep.
    pub(super) fn new(trees: &[Tree], n_columns: usize) -> Result<Option<Self>> {
        if trees.iter().any(|tree| tree.height() > MOST_HEIGHT) {
            return Ok(None);
        }
        let n_gates = trees.iter().map(|tree| tree.nodes().len() / 2).sum();
        let mut sweeper = Self {
            columns: memory::with_capacity(n_columns)?,
            n_masks: 1,
            gates: memory::with_capacity(n_gates)?,
            widths: memory::with_capacity(trees.len())?,
            lengths: memory::with_capacity(trees.len())?,
        };
        let mut tests = memory::filled(Vec::new(), n_columns)?;
        for tree in trees {
            sweeper.add_tree(tree, &mut tests)?;
        }
        for tests in tests {
            sweeper.add_column(tests)?;
        }
        Ok(Some(sweeper))
    }

    /// Adds a tree whose gates have no masks yet, and lists them under their columns.
    fn add_tree(&mut self, tree: &Tree, tests: &mut [Vec<Test>]) -> Result<()> {
        let (mut widths, mut lengths) = ([0; MOST_HEIGHT], [0.0; 256]);
        let mut paths = [0_u8; MOST_NODES];
        for (at, node) in tree.nodes().iter().enumerate() {
            let Some(Split { column, threshold, missing_right, children: [left, right] }) = node.split else {
                lengths[usize::from(paths[at])] = tree.path_length(at);
                continue;
            };
            (paths[left], paths[right]) = (paths[at], paths[at] | 1 << tree.depth(at));
            widths[tree.depth(at)] += 1;
            memory::push(&mut tests[column], Test { threshold, gate: self.gates.len() as u32, missing_right })?;
            self.gates.push(Gate { above: NOBODY, missing: NOBODY, node: at as u16, left: left as u16 });
        }
        self.widths.push(widths);
        self.lengths.push(lengths);
        Ok(())
    }

    /// Gives a column its masks, and its gates theirs.
    fn add_column(&mut self, mut tests: Vec<Test>) -> Result<()> {
        tests.sort_unstable_by(|a, b| a.threshold.total_cmp(&b.threshold));
        let first_mask = self.n_masks;
        for (rank, test) in tests.iter().enumerate() {
            let gate = &mut self.gates[test.gate as usize];
            gate.above = (first_mask + 1 + rank) as u32;
            gate.missing = if test.missing_right { first_mask as u32 } else { NOBODY };
        }
        self.n_masks += 1 + tests.len();
        self.columns.push(Column { thresholds: memory::collect(tests.iter().map(|test| test.threshold))?, first_mask });
        Ok(())
    }

    pub(super) fn start(&self) -> Result<Sweep<'_>> {
        Ok(Sweep {
            sweeper: self,
            masks: memory::filled([0; WORDS], self.n_masks)?,
            reach: vec![[!0; WORDS]; MOST_NODES + 1],
        })
    }
}

impl Sweep<'_> {
    /// The path lengths of each of at most [`BLOCK_ROWS`] rows, added up in the order of the trees.
    pub(super) fn total_lengths(&mut self, rows: ArrayView2<f64>) -> [f64; BLOCK_ROWS] {
        let sweeper = self.sweeper;
        for (column, values) in sweeper.columns.iter().zip(rows.columns()) {
            if !column.thresholds.is_empty() {
                let masks = &mut self.masks[column.first_mask..][..=column.thresholds.len()];
                mark(values, &column.thresholds, masks);
            }
        }
        let mut totals = [0.0; BLOCK_ROWS];
        let mut gates = sweeper.gates.as_slice();
        for (widths, lengths) in sweeper.widths.iter().zip(&sweeper.lengths) {
            let mut turns = [[0; WORDS]; MOST_HEIGHT];
            for (turned, &width) in turns.iter_mut().zip(widths) {
                let level;
                (level, gates) = gates.split_at(width.into());
                *turned = pass(level, &self.masks, &mut self.reach);
            }
            transpose(&mut turns);
            for (totals, paths) in totals.as_chunks_mut::<8>().0.iter_mut().zip(turns.as_flattened()) {
                for (total, path) in totals.iter_mut().zip(paths.to_le_bytes()) {
                    *total += lengths[usize::from(path)];
                }
            }
        }
        totals
    }
}

/// Adds a row to a mask, at the bit that [`transpose`] turns into the row's own byte.
fn insert(mask: &mut Mask, row: usize) {
    mask[row / 8 % WORDS] |= 1 << (row % 8 * 8 + row / (8 * WORDS));
}

/// Fills a column's masks: first the rows that lack it, then those above each threshold.
fn mark(column: ArrayView1<f64>, thresholds: &[f64], masks: &mut [Mask]) {
    let mut values = [f64::NEG_INFINITY; BLOCK_ROWS];
    values.iter_mut().zip(column).for_each(|(value, given)| *value = *given);
    masks.fill([0; WORDS]);
    let mut missing = [0; WORDS];
    for (eighth, values) in values.as_chunks::<8>().0.iter().enumerate() {
        for (i, rank) in ranks(values, thresholds).into_iter().enumerate() {
            insert(&mut masks[rank], 8 * eighth + i);
            if values[i].is_nan() {
                insert(&mut missing, 8 * eighth + i);
            }
        }
    }
    let mut above = [0; WORDS];
    for mask in masks.iter_mut().rev() {
        above = from_fn(|word| above[word] | mask[word]);
        *mask = above;
    }
    masks[0] = missing;
}

/// How many thresholds lie below each value: eight binary searches in step, without a branch.
fn ranks(values: &[f64; 8], thresholds: &[f64]) -> [usize; 8] {
    let (mut starts, mut size) = ([0; 8], thresholds.len());
    while size > 1 {
        let half = size / 2;
        for (start, value) in starts.iter_mut().zip(values) {
            let middle = *start + half;
            *start = select_unpredictable(thresholds[middle] < *value, middle, *start);
        }
        size -= half;
    }
    from_fn(|i| starts[i] + usize::from(thresholds[starts[i]] < values[i]))
}

/// Sends the rows through one level of a tree, and returns those that turned right.
fn pass(level: &[Gate], masks: &[Mask], reach: &mut [Mask]) -> Mask {
    let reach = &mut reach[..=MOST_NODES];
    let mut turned = [0; WORDS];
    for gate in level {
        // The remainders change nothing, but spare the bounds checks.
        let (node, left) = (usize::from(gate.node) % MOST_NODES, usize::from(gate.left) % MOST_NODES);
        let (here, above, missing) = (reach[node], masks[gate.above as usize], masks[gate.missing as usize]);
        let right: Mask = from_fn(|word| here[word] & (above[word] | missing[word]));
        reach[left] = from_fn(|word| here[word] ^ right[word]);
        reach[left + 1] = right;
        turned = from_fn(|word| turned[word] | right[word]);
    }
    turned
}

/// Transposes the 8 × 8 bits at each byte position, so that bit `j` of a byte of mask `d` becomes bit `d` of that byte
/// of mask `j`.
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
        let differ: Mask = from_fn(|word| ((a[word] >> SIDE) ^ b[word]) & low_bits);
        masks[upper] = from_fn(|word| a[word] ^ (differ[word] << SIDE));
        masks[upper + SIDE] = from_fn(|word| b[word] ^ differ[word]);
    }
}
