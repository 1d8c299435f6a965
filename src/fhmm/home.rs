//! The data that a model learns from.

use std::fmt::Display;
use std::ops::Range;

use ndarray::{ArrayView2, s};

use crate::base::screen::LARGEST_POWER;
use crate::base::{Control, Result, ensure, values};

/// No screened sample is larger.
pub(super) const LARGEST_WATTS: f64 = LARGEST_POWER;

/// One home, plant or circuit, with every meter on one regular grid. NaN is missing.
#[derive(Clone, Copy, Debug)]
pub struct Home<'a> {
    /// The mains meter. Add any generation behind the meter to it.
    pub mains: &'a [f64],
    /// The sub-meters: a row for each sample of mains, and a column for each appliance. An appliance that has no
    /// sub-meter in this home has a column of NaN.
    pub appliances: ArrayView2<'a, f64>,
}

impl<'a> Home<'a> {
    /// Some of the rows.
    ///
    /// # Panics
    ///
    /// If they reach past the end.
    #[must_use]
    pub fn rows(&self, rows: Range<usize>) -> Self {
        Self { mains: &self.mains[rows.clone()], appliances: self.appliances.slice_move(s![rows, ..]) }
    }

    /// The start of the home, and the last `share` of it for testing. Half an hour between them is left out, so that
    /// no run lies in both.
    pub fn split(&self, share: f64, period_ms: i64) -> (Self, Self) {
        const BUFFER_MS: i64 = 30 * 60_000;
        let len = self.mains.len();
        let cut = len - ((share * len as f64) as usize).min(len);
        let buffer = ((BUFFER_MS / period_ms.max(1)) as usize).min(cut / 10);
        (self.rows(0..cut - buffer), self.rows(cut..len))
    }

    /// The step of mains into a row, less the steps of the sub-meters that are known.
    pub(super) fn unmetered_step(&self, row: usize) -> f64 {
        let steps =
            values(self.appliances.row(row)).zip(values(self.appliances.row(row - 1))).map(|(now, last)| now - last);
        self.mains[row] - self.mains[row - 1] - steps.filter(|step| !step.is_nan()).sum::<f64>()
    }

    pub(super) fn check(&self, appliances: usize, control: &Control) -> Result<()> {
        self.check_rows(control)?;
        check_columns(self.appliances, appliances, 0..appliances, control)
    }

    /// Refuses bad mains, and appliances with another number of rows.
    pub(super) fn check_rows(&self, control: &Control) -> Result<()> {
        let (samples, rows) = (self.mains.len(), self.appliances.nrows());
        ensure!(rows == samples, InvalidArgument, "mains has {samples} rows and the appliances have {rows}");
        check_mains(self.mains, control)
    }
}

/// Refuses anything but a column of power for each appliance. Only the columns `used` are read.
pub(super) fn check_columns(
    watts: ArrayView2<f64>,
    appliances: usize,
    mut used: impl Iterator<Item = usize>,
    control: &Control,
) -> Result<()> {
    let columns = watts.ncols();
    ensure!(columns == appliances, InvalidArgument, "there are {columns} columns for {appliances} appliances");
    used.try_for_each(|index| check_values(values(watts.column(index)), format_args!("appliance {index}"), control))
}

/// Refuses infinity.
pub(super) fn check_mains(mains: &[f64], control: &Control) -> Result<()> {
    check_values(mains.iter().copied(), "mains", control)
}

fn check_values(watts: impl Iterator<Item = f64>, name: impl Display, control: &Control) -> Result<()> {
    for (row, value) in watts.enumerate() {
        if row.is_multiple_of(1 << 20) {
            control.check()?;
        }
        ensure!(!value.is_infinite(), BadData, "{name} is {value:e} in row {row}, which no meter measures");
    }
    Ok(())
}
