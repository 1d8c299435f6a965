//! Each column's least and most, less any few values that lie more than a whole range outside the rest. One reading of
//! 10⁹ in the training data must not widen the range until the guard sees nothing, itself included.
//!
//! Only a column's ends matter, so one pass over the rows keeps those and nothing between them.

use ndarray::ArrayView2;

use crate::base::{Columns, Control, Result, memory};

/// A new clean row beats all of n others once in n + 1 times, so fewer rows cannot keep false flags under 2 %.
pub(super) const LEAST_RANKED_ROWS: usize = 50;
/// At each end of a column, one value and one more for each this many may be left out of its range.
const VALUES_PER_STRAY: usize = 1000;
/// Two cache lines of a row.
const COLUMNS_PER_PASS: usize = 16;

/// A column that is ignored or has no value has no range.
pub(super) fn of(rows: ArrayView2<f64>, columns: &Columns, control: &Control) -> Result<Vec<Option<(f64, f64)>>> {
    let passes = control.map((0..rows.ncols()).step_by(COLUMNS_PER_PASS), |first, control| {
        let own = first..rows.ncols().min(first + COLUMNS_PER_PASS);
        let used = own.clone().filter(|&column| columns.is_used(column));
        let mut all = memory::try_collect(used.map(|column| Ok((column, Ends::new(rows.nrows())?))))?;
        control.walk(rows.rows(), |row| all.iter_mut().for_each(|(column, ends)| ends.offer(row[*column])))?;
        let mut ranges = memory::filled(None, own.len())?;
        all.iter_mut().for_each(|(column, ends)| ranges[*column - first] = ends.range());
        Ok(ranges)
    })?;
    let mut ranges = memory::with_capacity(rows.ncols())?;
    ranges.extend(passes.into_iter().flatten());
    Ok(ranges)
}

fn strays_among(values: usize) -> usize {
    if values < LEAST_RANKED_ROWS { 0 } else { 1 + values / VALUES_PER_STRAY }
}

/// At least the `kept` lowest and the `kept` highest values of a column.
struct Ends {
    kept: usize,
    values: Vec<f64>,
    /// A value from one of these to the other is not among them.
    cuts: (f64, f64),
    seen: usize,
}

impl Ends {
    fn new(rows: usize) -> Result<Self> {
        let (kept, cuts) = (strays_among(rows) + 1, (f64::INFINITY, f64::NEG_INFINITY));
        Ok(Self { kept, values: memory::with_capacity(4 * kept)?, cuts, seen: 0 })
    }

    #[inline(always)]
    fn offer(&mut self, value: f64) {
        self.seen += usize::from(!value.is_nan());
        if value < self.cuts.0 || value > self.cuts.1 {
            self.values.push(value);
            if self.values.len() == 4 * self.kept {
                self.cuts = self.gather(self.kept - 1);
                self.values.drain(self.kept..3 * self.kept);
            }
        }
    }

    /// Moves the lowest values to the start and the highest to the end. Returns those with `beyond` others past them.
    fn gather(&mut self, beyond: usize) -> (f64, f64) {
        let last = self.values.len() - 1 - beyond;
        let high = *self.values.select_nth_unstable_by(last, f64::total_cmp).1;
        let low =
            if last > beyond { *self.values[..last].select_nth_unstable_by(beyond, f64::total_cmp).1 } else { high };
        (low, high)
    }

    fn range(&mut self) -> Option<(f64, f64)> {
        let strays = strays_among(self.seen);
        let last = self.values.len().checked_sub(1 + strays)?;
        let ((mut low, mut high), values) = (self.gather(strays), &mut self.values);
        // Where the rest is constant, a rare value is a state, such as an alarm bit, and no stray.
        let constant = low == high;
        values[..strays].sort_unstable_by(f64::total_cmp);
        values[last + 1..].sort_unstable_by(f64::total_cmp);
        for (&below, &above) in values[..strays].iter().rev().zip(&values[last + 1..]) {
            for value in [below, above] {
                if constant || (value - high).max(low - value) <= high - low {
                    (low, high) = (if value < low { value } else { low }, if value > high { value } else { high });
                }
            }
        }
        Some((low, high))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::Names;

    #[test]
    fn a_range_leaves_out_far_strays_in_any_order_of_rows() {
        // Every column has 0 to 2,999 in its own order, but 100 is missing and 200 and 300 are codes.
        let rows = Array2::from_shape_fn((3000, 18), |(row, column)| match row * [1, 2999, 7][column % 3] % 3000 {
            100 => f64::NAN,
            200 => 1e9,
            300 => -1e9,
            value => value as f64,
        });
        let names: Vec<String> = (0..18).map(|column| format!("x{column}")).collect();
        let columns = Columns::new(Names::new(&names, "column").unwrap());
        assert_eq!(of(rows.view(), &columns, Control::NONE).unwrap(), [Some((0.0, 2999.0)); 18]);
    }
}
