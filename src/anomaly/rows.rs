//! Checks on a caller's rows.

use ndarray::ArrayView2;

use crate::base::{Columns, Control, Result, ensure};

/// Refuses the wrong width and infinity, and counts the rows that have a value.
pub(super) fn check(rows: ArrayView2<f64>, columns: &Columns, control: &Control) -> Result<usize> {
    let (given, wanted) = (rows.ncols(), columns.width());
    ensure!(given == wanted, InvalidArgument, "the rows have {given} columns, and the forest has {wanted}");
    columns.count_filled(rows, control)
}
