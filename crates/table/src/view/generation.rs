//! Generation behind a home's meter, which is added to its mains.

use std::ops::Range;

use anyhow::{Result, bail};
use gridlens::base::time::HOUR_MS;

use crate::cell::words::Flow;
use crate::layout::names;
use crate::layout::reader::Table;

/// The longest night outside the polar circles.
const LONGEST_NIGHT_MS: i64 = 20 * HOUR_MS;
/// At dusk and at dawn, an array gives under this share of its peak.
const DIM_SHARE: f64 = 0.05;

/// Takes the columns of generation from among `columns`: one, or several that are numbered.
///
/// Beside an import or a net, `production` is generation too. Beside a mains it may be a factory's hall.
pub(super) fn take(table: &Table, columns: &mut Vec<usize>, is_beside_import: bool) -> Result<Vec<usize>> {
    let is_generation = |at: &mut usize| {
        let column = &table.columns()[*at];
        names::is_generation(column.metered().0) || is_beside_import && column.flow() == Flow::Generation
    };
    let found: Vec<usize> = columns.extract_if(.., is_generation).collect();
    let split = |&at: &usize| table.columns()[at].key.chars().partition::<String, _>(char::is_ascii_digit);
    let (mut numbers, mut stems): (Vec<String>, Vec<String>) = found.iter().map(split).unzip();
    numbers.sort();
    numbers.dedup();
    stems.dedup();
    if found.len() > 1 && (stems.len() > 1 || numbers.len() < found.len() || numbers[0].is_empty()) {
        bail!(
            "{}: {} may each be all the generation or a part of it; keep one column that holds all",
            table.name(),
            table.names_of(found)
        );
    }
    Ok(found)
}

/// What the home drew in all. Systems differ on the sign of generation.
pub(super) fn consumed(mains: f64, generated: f64) -> f64 {
    mains + generated.abs()
}

/// Takes the gaps of an inverter that sleeps at night for no generation, so that the night's mains is not lost.
///
/// A night has dim readings on both sides, and is not too long. Any other gap stays missing.
pub(super) struct Nights {
    dim_watts: f64,
    most_cells: usize,
    /// The cells that have not been handed on, all of them missing.
    gap: Range<usize>,
    may_be_night: bool,
}

impl Nights {
    pub fn new(peak_watts: f64, period_ms: i64) -> Self {
        let most_cells = (LONGEST_NIGHT_MS / period_ms) as usize;
        Self { dim_watts: DIM_SHARE * peak_watts, most_cells, gap: 0..0, may_be_night: true }
    }

    /// Takes the next cells, and hands on those whose generation is now known.
    pub fn push(
        &mut self,
        cells: Range<usize>,
        watts: f64,
        mut emit: impl FnMut(Range<usize>, f64) -> Result<()>,
    ) -> Result<()> {
        let is_dim = watts.abs() <= self.dim_watts;
        self.gap.end = if watts.is_nan() { cells.end } else { cells.start };
        self.may_be_night &= self.gap.len() <= self.most_cells;
        if watts.is_nan() && self.may_be_night {
            return Ok(());
        }
        let gap = std::mem::replace(&mut self.gap, cells.end..cells.end);
        emit(gap, if self.may_be_night && is_dim { 0.0 } else { f64::NAN })?;
        self.may_be_night = is_dim;
        if watts.is_nan() { Ok(()) } else { emit(cells, watts) }
    }

    /// Hands on the rest of a grid of `len` cells, whose end may lie in a night.
    pub fn finish(&mut self, len: usize, emit: impl FnMut(Range<usize>, f64) -> Result<()>) -> Result<()> {
        self.push(len..len, 0.0, emit)
    }
}
