//! Grows one isolation tree on a random sample of the rows.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2};

use super::tree::{Node, Split, Tree};
use crate::base::{Control, Result, Rng};

/// Grows a tree on `sample_rows` of `rows`, which hold no infinity.
pub(super) fn grow(rows: ArrayView2<f64>, sample_rows: usize, rng: &mut Rng, control: &Control) -> Result<Tree> {
    // Only short paths matter, so growth stops at the height of a balanced tree.
    let most_depth = sample_rows.next_power_of_two().ilog2();
    let mut sample = rng.sample(rows.nrows(), sample_rows);
    let mut columns: Vec<usize> = (0..rows.ncols()).collect();
    let mut values = Vec::with_capacity(sample_rows);

    let mut pending: Vec<(Range<usize>, u32)> = Vec::with_capacity(sample_rows);
    let mut nodes = Vec::with_capacity(sample_rows);
    pending.push((0..sample_rows, 0));
    while let Some((span, depth)) = pending.get(nodes.len()).cloned() {
        control.check()?;
        let members = &mut sample[span.clone()];
        let mut split = None;
        if members.len() > 1 && depth < most_depth {
            split = draw_split(rows, members, &mut columns, &mut values, rng);
        }
        if let Some(split) = &mut split {
            let middle = span.start + partition(members, &values, split);
            split.children = [pending.len(), pending.len() + 1];
            pending.extend([(span.start..middle, depth + 1), (middle..span.end, depth + 1)]);
        }
        nodes.push(Node { rows: span.len() as u32, split });
    }
    Tree::new(&nodes, rows.ncols())
}

/// Draws a column that varies among `members`, and a threshold within its range. Leaves the members' values in
/// `values`.
fn draw_split(
    rows: ArrayView2<f64>,
    members: &[usize],
    columns: &mut [usize],
    values: &mut Vec<f64>,
    rng: &mut Rng,
) -> Option<Split> {
    for tried in 0..columns.len() {
        columns.swap(tried, tried + rng.below(columns.len() - tried));
        let column = columns[tried];
        let (low, high) = gather(rows.column(column), members, values);
        if low < high {
            let along = rng.unit();
            // Written so that a range wider than the largest number does not overflow.
            let drawn = low * (1.0 - along) + high * along;
            let threshold = if (low..high).contains(&drawn) { drawn } else { low };
            let count = |side: fn(&f64, &f64) -> bool| values.iter().filter(|value| side(value, &threshold)).count();
            // A gap follows the crowd, so that it does not isolate a row by itself.
            let missing_right = count(f64::gt) > count(f64::le);
            return Some(Split { column, threshold, missing_right, children: [0; 2] });
        }
    }
    None
}

/// Copies the members' values and returns the range of those that are present.
fn gather(column: ArrayView1<f64>, members: &[usize], values: &mut Vec<f64>) -> (f64, f64) {
    values.clear();
    values.extend(members.iter().map(|&row| column[row]));
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    })
}

/// Moves the members that go left to the front, and counts them.
fn partition(members: &mut [usize], values: &[f64], split: &Split) -> usize {
    let mut left = 0;
    for (at, &value) in values.iter().enumerate() {
        // Swapping every time avoids a branch that cannot be predicted.
        members.swap(left, at);
        left += usize::from(!split.goes_right(value));
    }
    left
}
