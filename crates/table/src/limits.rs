//! The largest tables that the reader takes. docs/tool.md lists these figures.

use anyhow::{Result, anyhow, ensure};

/// One row, with any line breaks in its quoted cells: a reading of 100,000 sites takes 1 MB.
pub const ROW_BYTES: usize = 32 << 20;

/// A wide table has a column per site, and ten times the largest panel that we measure fits.
pub const COLUMNS: usize = 1 << 20;

/// Values held in memory at once, 8 GB of them. Commands that stream hold few.
pub const VALUES: usize = 1 << 30;

/// A workbook's parts once unpacked. A full sheet of 20 columns is about 800 MB.
pub const WORKBOOK_BYTES: u64 = 2 << 30;

/// Refuses more values than [`VALUES`].
#[inline]
pub fn check(n_values: usize) -> Result<()> {
    ensure!(n_values <= VALUES, "the table is past the limit of {VALUES} values in memory");
    Ok(())
}

/// Makes room for `more` values, or says why there is none.
#[inline]
pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    check(values.len().saturating_add(more))?;
    values.try_reserve(more).map_err(|_| anyhow!("there is not enough memory for the table"))
}
