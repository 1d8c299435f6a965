//! The residuals of a batch of rows.

use crate::anomaly::monitor::algebra::{Aligned, LANES, groups, padded};
use crate::base::{Result, memory};

pub const LEVEL: usize = 0;
pub const RELATION: usize = 1;
pub const SURPRISE: usize = 2;
pub const VIEWS: usize = 3;
/// Added to each residual, so that no average of them decays into subnormal numbers, which are slow.
pub const TINY: f32 = 1e-9;

/// The three residuals of eight signals in one row.
pub type Group = [[f32; LANES]; VIEWS];

#[derive(Debug)]
pub struct Residuals {
    signals: usize,
    /// Group after group, each with its rows in order.
    groups: Aligned<f32>,
    /// Row after row.
    is_missing: Vec<bool>,
    /// For each row, Hotelling's T² of the deviations and of the forecast's errors.
    pub t_squared: Vec<[f32; 2]>,
    /// For each row, the number of signals that are not missing.
    pub present: Vec<u32>,
}

impl Residuals {
    pub fn new(signals: usize, most_rows: usize) -> Result<Self> {
        Ok(Self {
            signals,
            groups: Aligned::zeros(padded(signals) * VIEWS * most_rows)?,
            is_missing: memory::filled(false, signals * most_rows)?,
            t_squared: memory::filled([0.0; 2], most_rows)?,
            present: memory::filled(0, most_rows)?,
        })
    }

    /// The rows of one group of signals.
    #[inline(always)]
    pub fn group(&self, group: usize) -> &[Group] {
        &groups(&self.groups).as_chunks().0[group * self.present.len()..][..self.present.len()]
    }

    /// All groups, and each row's T².
    #[inline(always)]
    pub fn parts_mut(&mut self) -> (&mut [Group], &mut [[f32; 2]]) {
        (self.groups.as_chunks_mut().0.as_chunks_mut().0, &mut self.t_squared)
    }

    pub fn get(&self, row: usize, signal: usize) -> [f32; VIEWS] {
        std::array::from_fn(|view| self.groups[self.place(row, signal, view)])
    }

    #[inline]
    pub fn at(&mut self, row: usize, signal: usize, view: usize) -> &mut f32 {
        let place = self.place(row, signal, view);
        &mut self.groups[place]
    }

    fn place(&self, row: usize, signal: usize, view: usize) -> usize {
        ((signal / LANES * self.present.len() + row) * VIEWS + view) * LANES + signal % LANES
    }

    pub fn is_missing(&self, row: usize) -> &[bool] {
        &self.is_missing[row * self.signals..][..self.signals]
    }

    /// Takes every signal of some rows to be present.
    pub fn clear_missing(&mut self, rows: std::ops::Range<usize>) {
        self.is_missing[rows.start * self.signals..rows.end * self.signals].fill(false);
        self.present[rows].fill(self.signals as u32);
    }

    /// A missing signal has no residuals.
    pub fn set_missing(&mut self, row: usize, signal: usize) {
        (0..VIEWS).for_each(|view| *self.at(row, signal, view) = TINY);
        (self.is_missing[row * self.signals + signal], self.present[row]) = (true, self.present[row] - 1);
    }
}
