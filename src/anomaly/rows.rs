//! Checks on a caller's rows.

use ndarray::{ArrayView1, ArrayView2};

use crate::base::{Control, Names, Result, ensure, fail};

/// Well under a millisecond of checking, even for wide rows.
const POLL_ROWS: usize = 256;

/// Refuses the wrong width and infinity, and counts the rows that have a value.
pub(super) fn check(rows: ArrayView2<f64>, columns: &Names, control: &Control) -> Result<usize> {
    let (given, wanted) = (rows.ncols(), columns.len());
    ensure!(given == wanted, InvalidArgument, "the rows have {given} columns, and the forest has {wanted}");
    let mut n_used = 0;
    for (number, row) in rows.rows().into_iter().enumerate() {
        if number % POLL_ROWS == 0 {
            control.check()?;
        }
        if let Some(column) = row.iter().position(|value| value.is_infinite()) {
            fail!(BadData, "row {number} is infinite in column {:?}", &columns[column]);
        }
        n_used += usize::from(!is_empty(row));
    }
    Ok(n_used)
}

pub(super) fn is_empty(row: ArrayView1<f64>) -> bool {
    row.iter().all(|value| value.is_nan())
}
