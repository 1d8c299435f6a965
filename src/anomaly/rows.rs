//! Checks on a caller's rows.

use ndarray::ArrayView2;

use crate::base::{Columns, Control, Result, ensure, fail};

/// Well under a millisecond of checking, even for wide rows.
const POLL_ROWS: usize = 256;

/// Refuses the wrong width and infinity, and counts the rows that have a value.
pub(super) fn check(rows: ArrayView2<f64>, columns: &Columns, control: &Control) -> Result<usize> {
    let (given, wanted) = (rows.ncols(), columns.width());
    ensure!(given == wanted, InvalidArgument, "the rows have {given} columns, and the forest has {wanted}");
    let mut n_used = 0;
    for (number, row) in rows.rows().into_iter().enumerate() {
        if number % POLL_ROWS == 0 {
            control.check()?;
        }
        if let Some(column) = columns.first_infinite(row) {
            fail!(BadData, "row {number} is infinite in column {:?}", &columns.names()[column]);
        }
        n_used += usize::from(!columns.is_blank(row));
    }
    Ok(n_used)
}
