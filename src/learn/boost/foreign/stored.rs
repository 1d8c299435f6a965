//! Another library's trees as they are kept inside a model file, and the checks on reading them back.

use serde::{Deserialize, Serialize};

use super::super::bins::{Binning, StoredBinning};
use super::super::stored::{StoredSum, damaged};
use super::scorer::{Coded, FIRST_CODE_SLOT, ForeignTrees, Part, Reading, SETS_PER_TABLE, SetTable};
use super::tree::Coding;
use crate::base::envelope::{AtMost, list};
use crate::base::{Result, limits, memory};

/// Each tree has at most two shares, and an output without trees has one part.
const MOST_PARTS: usize = 2 * limits::IMPORTED_TREES.most + limits::CLASSES.most;

/// [`ForeignTrees`] as they are kept in a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredForeignTrees {
    single_precision_codes: bool,
    /// Each binned feature's column, and whether 0 is missing.
    #[serde(deserialize_with = "list")]
    readings: Vec<(u16, bool)>,
    binning: StoredBinning,
    coded: AtMost<(u16, AtMost<u32, { usize::MAX }>), { limits::COLUMNS.most }>,
    parts: AtMost<StoredPart, MOST_PARTS>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredPart {
    output: u16,
    tables: AtMost<(u16, AtMost<u8, { usize::MAX }>), { limits::IMPORTED_TREE_SETS.most / SETS_PER_TABLE }>,
    sum: StoredSum,
}

impl ForeignTrees {
    /// The form to keep in a file.
    pub fn to_stored(&self) -> Result<StoredForeignTrees> {
        let coded = |coded: &Coded| Ok((coded.column, AtMost(memory::copy(&coded.codes)?)));
        let table = |table: &SetTable| Ok((table.coded, AtMost(memory::copy(&table.bits)?)));
        let part = |part: &Part| {
            let tables = AtMost(memory::try_collect(part.tables.iter().map(table))?);
            Ok(StoredPart { output: part.output as u16, tables, sum: part.sum.to_stored()? })
        };
        Ok(StoredForeignTrees {
            single_precision_codes: self.coding == Coding::Single,
            readings: memory::collect(self.readings.iter().map(|reading| (reading.column, reading.zero_is_missing)))?,
            binning: self.binning.to_stored()?,
            coded: AtMost(memory::try_collect(self.coded.iter().map(coded))?),
            parts: AtMost(memory::try_collect(self.parts.iter().map(part))?),
        })
    }

    /// Checks stored trees, which must take `columns` columns and give `outputs` scores.
    pub fn from_stored(stored: StoredForeignTrees, columns: usize, outputs: usize) -> Result<Self> {
        let reading = |(column, zero_is_missing)| Reading { column, zero_is_missing };
        let readings = memory::collect(stored.readings.into_iter().map(reading))?;
        let binning = Binning::from_stored(stored.binning, readings.len())?;
        let coded = memory::collect(stored.coded.0.into_iter().map(|(column, AtMost(codes))| Coded { column, codes }))?;
        let mut read = readings.iter().map(|reading| reading.column).chain(coded.iter().map(|coded| coded.column));
        let rise = coded.iter().all(|coded| coded.codes.is_sorted_by(|low, high| low < high));
        if !rise || read.any(|column| usize::from(column) >= columns) {
            return Err(damaged("read a column that does not exist, or its codes are out of order"));
        }
        let part = |StoredPart { output, tables, sum }| {
            let tables = memory::collect(tables.0.into_iter().map(|(coded, AtMost(bits))| SetTable { coded, bits }))?;
            let slots = |table: &SetTable| Some(FIRST_CODE_SLOT + coded.get(usize::from(table.coded))?.codes.len());
            if usize::from(output) >= outputs || tables.iter().any(|table| slots(table) != Some(table.bits.len())) {
                return Err(damaged("have an output or a set of codes that does not exist"));
            }
            let sum = sum.check(readings.len() + SETS_PER_TABLE * tables.len())?;
            Ok(Part { output: usize::from(output), tables, sum })
        };
        let parts = memory::try_collect(stored.parts.0.into_iter().map(part))?;
        let coding = if stored.single_precision_codes { Coding::Single } else { Coding::Truncated };
        Ok(Self { outputs, coding, readings, binning, coded, parts })
    }
}
