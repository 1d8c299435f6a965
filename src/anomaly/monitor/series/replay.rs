//! Runs one block of the history through the views that left it out, as a stream would.

use fearless_simd::Level;

use super::channels::{CHANNELS, Lanes, Peaks, Scales, advance_row};
use super::highest::Highest;
use super::plant::{Signs, Summary};
use super::residuals::{Residuals, VIEWS};
use super::views::{Past, Views, Work};
use crate::anomaly::monitor::algebra::PerTag;
use crate::anomaly::monitor::batch::SERIES_ROWS;
use crate::anomaly::monitor::history::History;
use crate::base::{Control, Result, dispatch, memory};

/// Long enough for the averages to settle.
const STRETCH_ROWS: usize = 512;
/// The averages of a block start from this many rows of the block before it. From zero, they would be too calm.
const LEAD_IN_ROWS: usize = 64;

pub struct Replay<'a, 'table> {
    pub history: &'a History<'table>,
    /// The views that left out each block.
    pub folds: &'a [Views],
    pub block: usize,
    /// One stretch of rows in this many is replayed.
    pub every: usize,
}

impl Replay<'_, '_> {
    /// For each signal, the sum of the squares of each residual, and the number of rows that have the signal.
    pub fn squares(&self, control: &Control) -> Result<Vec<([f64; VIEWS], usize)>> {
        let mut sums = memory::filled(([0.0; VIEWS], 0), self.signals())?;
        self.follow(self.block, self.rows(), control, |residuals, row| {
            for (signal, (squares, rows)) in sums.iter_mut().enumerate() {
                let values = residuals.get(row, signal).map(f64::from);
                squares.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
                *rows += usize::from(!residuals.is_missing(row)[signal]);
            }
        })?;
        Ok(sums)
    }

    /// The `kept` highest values of each channel.
    pub fn highest(&self, scales: &Scales, kept: usize, control: &Control) -> Result<Highest> {
        let mut highest = Highest::new(self.signals(), kept)?;
        self.channels(scales, control, |residuals, row, channels, _| {
            highest.offer(channels, residuals.is_missing(row))
        })?;
        Ok(highest)
    }

    /// What each row's score is made from.
    pub fn scores(&self, scales: &Scales, control: &Control) -> Result<Vec<(Peaks, Signs)>> {
        let mut rows = memory::with_capacity(self.history.block(self.block, self.folds.len()).len())?;
        self.channels(scales, control, |residuals, row, _, lanes| {
            rows.push(dispatch!(large Level::new(), simd => Summary::of(simd, residuals, row, lanes)));
        })?;
        let mut signs = memory::filled(Signs::default(), rows.len())?;
        Signs::of(&rows, &mut signs);
        memory::collect(rows.iter().map(|row| row.peaks).zip(signs))
    }

    fn signals(&self) -> usize {
        self.folds[self.block].signals()
    }

    fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        let rows = self.history.block(self.block, self.folds.len());
        rows.filter(|row| (row / STRETCH_ROWS).is_multiple_of(self.every))
    }

    /// The averages run on through pauses here. A stream's start again, which only makes them calmer.
    fn channels(
        &self,
        scales: &Scales,
        control: &Control,
        mut visit: impl FnMut(&Residuals, usize, &PerTag<CHANNELS>, &Lanes),
    ) -> Result<()> {
        let (mut averages, mut channels) = (PerTag::zeros(self.signals())?, PerTag::zeros(self.signals())?);
        if let Some(before) = self.block.checked_sub(1) {
            let rows = self.history.block(before, self.folds.len());
            self.follow(
                before,
                rows.end - rows.len().min(LEAD_IN_ROWS)..rows.end,
                &control.quiet(),
                |residuals, row| {
                    advance_row(residuals, row, scales, &mut averages, &mut channels);
                },
            )?;
        }
        self.follow(self.block, self.rows(), control, |residuals, row| {
            let lanes = advance_row(residuals, row, scales, &mut averages, &mut channels);
            visit(residuals, row, &channels, &lanes);
        })
    }

    /// Gives `visit` the residuals of some rows of a block, each with its place among them.
    fn follow(
        &self,
        block: usize,
        rows: impl Iterator<Item = usize> + Clone,
        control: &Control,
        mut visit: impl FnMut(&Residuals, usize),
    ) -> Result<()> {
        let views = &self.folds[block];
        let (mut past, mut work) = (Past::new(views.tags)?, Work::new(views, SERIES_ROWS)?);
        self.history.batches(rows, SERIES_ROWS, control, |batch, is_fresh| {
            if is_fresh {
                past.forget();
            }
            views.follow(batch, &mut past, &mut work, |rows, work| rows.for_each(|row| visit(&work.residuals, row)));
            Ok(())
        })
    }
}
