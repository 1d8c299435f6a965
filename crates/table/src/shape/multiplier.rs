//! The ratio by which a meter behind transformers reads too little.

use anyhow::Result;

use crate::cell::units::rescale;
use crate::layout::names;
use crate::layout::reader::Table;

/// The columns whose product turns a meter's reading into the primary side's.
pub struct Multiplier {
    pub columns: Vec<usize>,
    /// The user's own, which applies beside them.
    given: f64,
}

impl Multiplier {
    pub fn find(table: &Table) -> Result<Self> {
        let columns = match table.find(names::MULTIPLIER)? {
            // Its values were multiplied as they were woven.
            _ if table.woven.is_some() => Vec::new(),
            Some(whole) => vec![whole],
            None => names::TRANSFORMER_RATIOS
                .iter()
                .filter_map(|names| table.find(names).transpose())
                .collect::<Result<_>>()?,
        };
        Ok(Self { columns, given: if table.woven.is_some() { 1.0 } else { table.multiplier } })
    }

    /// Whether readings stay as they are written.
    #[inline]
    pub fn is_none(&self) -> bool {
        self.columns.is_empty() && self.given == 1.0
    }

    /// Reads some cells of the current row, times its multiplier. A row without values needs none.
    #[inline]
    pub fn read_values(&self, table: &Table, columns: &[usize], values: &mut [f64]) -> Result<()> {
        self.read_numbers(table, columns, values)?.map_or(Ok(()), |at| Err(table.not_a_number(at)))
    }

    /// As [`Multiplier::read_values`], with NaN for a word. Gives the first column that has one.
    #[inline]
    pub fn read_numbers(&self, table: &Table, columns: &[usize], values: &mut [f64]) -> Result<Option<usize>> {
        let mut word_at = None;
        for (value, &at) in values.iter_mut().zip(columns) {
            *value = table.value_unless_text(at)?.unwrap_or_else(|| {
                word_at.get_or_insert(at);
                f64::NAN
            });
        }
        if !self.is_none() && values.iter().any(|value| !value.is_nan()) {
            let factor = self.read(table)?;
            values.iter_mut().for_each(|value| *value = rescale(*value, factor));
        }
        Ok(word_at)
    }

    /// The current row's multiplier. A ratio may be written `200/5`.
    fn read(&self, table: &Table) -> Result<f64> {
        self.columns.iter().try_fold(self.given, |product, &at| {
            let ratio = match table
                .cell(at)
                .split_once(['/', ':'])
                .map(|(one, other)| [one, other].map(|n| n.trim().parse::<f64>()))
            {
                Some([Ok(primary), Ok(secondary)]) => primary / secondary,
                _ => table.written_value(at)?.unwrap_or(f64::NAN),
            };
            let sound = ratio.is_finite() && ratio > 0.0;
            if sound { Ok(product * ratio) } else { Err(table.error(at, "is not a multiplier; a direct meter's is 1")) }
        })
    }
}
