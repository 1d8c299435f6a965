//! Scores rows with another library's trees.
//!
//! The trees are grouped in parts, and each part adds to one output. A part's features are the binned columns, followed
//! by those for the sets of categories that its own trees test.

use fearless_simd::Level;
use ndarray::{ArrayView1, ArrayView2};

use super::super::bins::{BLOCK_ROWS, Binned, Binning, Source};
use super::super::ensemble::Sum;
use super::tree::{Coding, ZERO};
use crate::base::{Control, Result, memory};

/// One row is scored on the stack if it has at most this many features, and this many columns of codes.
const STACK_FEATURES: usize = 2048;
const STACK_CODED: usize = 256;

/// The sets that share a table, one in each bit.
pub(super) const SETS_PER_TABLE: usize = 8;

/// The slots of a missing value and of a code that is in no set. The other codes follow in their order.
pub(super) const MISSING_SLOT: usize = 0;
const OTHER_SLOT: usize = 1;
pub(super) const FIRST_CODE_SLOT: usize = 2;

/// Where a binned feature gets its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reading {
    pub column: u16,
    pub zero_is_missing: bool,
}

impl Reading {
    #[inline(always)]
    fn of(self, value: f64) -> f64 {
        if self.zero_is_missing && value.abs() <= ZERO { f64::NAN } else { value }
    }
}

/// A column that is tested against sets, with the codes of all of them, rising.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Coded {
    pub column: u16,
    pub codes: Vec<u32>,
}

impl Coded {
    #[inline(always)]
    fn slot(&self, coding: Coding, value: f64) -> u32 {
        let rank = coding.code(value).and_then(|code| self.codes.binary_search(&code).ok());
        (if value.is_nan() { MISSING_SLOT } else { rank.map_or(OTHER_SLOT, |rank| FIRST_CODE_SLOT + rank) }) as u32
    }
}

/// Eight sets of one coded column: for each slot, a bit for each set that sends it right.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SetTable {
    pub coded: u16,
    pub bits: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Part {
    pub output: usize,
    pub tables: Vec<SetTable>,
    pub sum: Sum,
}

/// A boosted model from another library. It scores raw rows, and gives a row the same bits alone as in a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct ForeignTrees {
    pub(super) outputs: usize,
    pub(super) coding: Coding,
    /// One for each feature of `binning`.
    pub(super) readings: Vec<Reading>,
    pub(super) binning: Binning,
    pub(super) coded: Vec<Coded>,
    pub(super) parts: Vec<Part>,
}

struct Readings<'a, 'rows> {
    readings: &'a [Reading],
    rows: ArrayView2<'rows, f64>,
    positions: &'a [usize],
}

impl Source for Readings<'_, '_> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.nrows(), self.readings.len())
    }

    #[inline(always)]
    fn feature(&self, feature: usize) -> impl Fn(usize) -> f64 {
        let reading = self.readings[feature];
        let values = self.rows.column(self.positions[usize::from(reading.column)]);
        move |row| reading.of(values[row])
    }
}

impl ForeignTrees {
    /// The number of scores for each row.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.parts.iter().map(|part| part.sum.trees.len()).sum()
    }

    /// The number of leaves in all trees.
    pub fn leaves(&self) -> usize {
        self.parts.iter().map(|part| part.sum.leaves()).sum()
    }

    /// Scores up to a block of rows, which have the model's column `c` at `positions[c]`.
    pub fn score_block(
        &self,
        rows: ArrayView2<f64>,
        positions: &[usize],
        binned: &mut Binned,
        scores: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let (count, level) = (rows.nrows(), Level::new());
        assert!(count <= BLOCK_ROWS && scores.len() == count * self.outputs);
        self.binning.bin_into(Readings { readings: &self.readings, rows, positions }, binned)?;
        // Each part fills the further columns anew, so those cannot be laid out ahead.
        if self.coded.is_empty() {
            binned.expect(self.leaves())?;
        }
        let mut slots = memory::filled([0; BLOCK_ROWS], self.coded.len())?;
        for (slots, coded) in slots.iter_mut().zip(&self.coded) {
            let values = rows.column(positions[usize::from(coded.column)]);
            (0..count).for_each(|row| slots[row] = coded.slot(self.coding, values[row]));
        }
        scores.fill(0.0);
        for part in &self.parts {
            control.check()?;
            let mut columns = binned.further_columns(SETS_PER_TABLE * part.tables.len())?;
            for SetTable { coded, bits } in &part.tables {
                let mut of_rows = [0; BLOCK_ROWS];
                for (found, &slot) in of_rows.iter_mut().zip(&slots[usize::from(*coded)][..count]) {
                    *found = bits[slot as usize];
                }
                for (set, column) in (0..SETS_PER_TABLE).zip(&mut columns) {
                    column.iter_mut().zip(&of_rows).for_each(|(bin, bits)| *bin = bits & 1 << set);
                }
            }
            for (row, score) in scores.chunks_exact_mut(self.outputs).zip(part.sum.of_block(level, binned, 0, count)) {
                row[part.output] += score;
            }
        }
        Ok(())
    }

    /// Scores one row without allocating, or returns false if the model is too wide for that.
    pub fn score_row(&self, row: ArrayView1<f64>, positions: &[usize], scores: &mut [f64]) -> bool {
        let (binned, level) = (self.readings.len(), Level::new());
        let fits = |part: &Part| binned + SETS_PER_TABLE * part.tables.len() <= STACK_FEATURES;
        if self.coded.len() > STACK_CODED || !self.parts.iter().all(fits) {
            return false;
        }
        let value = |column: u16| row[positions[usize::from(column)]];
        let (mut bins, mut slots) = ([0; STACK_FEATURES], [0; STACK_CODED]);
        self.binning.bin_row(self.readings.iter().map(|reading| reading.of(value(reading.column))), &mut bins);
        for (slot, coded) in slots.iter_mut().zip(&self.coded) {
            *slot = coded.slot(self.coding, value(coded.column));
        }
        scores.fill(0.0);
        for part in &self.parts {
            for (sets, SetTable { coded, bits }) in bins[binned..].as_chunks_mut().0.iter_mut().zip(&part.tables) {
                // Eight copies of the byte, of which each keeps its own bit.
                let copies = u64::from(bits[slots[usize::from(*coded)] as usize]) * 0x0101_0101_0101_0101;
                *sets = (copies & 0x8040_2010_0804_0201).to_le_bytes();
            }
            scores[part.output] += part.sum.of_row(level, &bins);
        }
        true
    }
}
