//! Grows one isolation tree on a random sample of the rows.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2};

use super::tree::{Node, Split, Tree};
use crate::base::{Control, Result, Rng, memory};

/// Grows a tree on `sample_rows` of `rows`, which hold no infinity.
pub(super) fn grow(rows: ArrayView2<f64>, sample_rows: usize, rng: &mut Rng, control: &Control) -> Result<Tree> {
    // Only short paths matter, so growth stops at the height of a balanced tree.
    let most_depth = sample_rows.next_power_of_two().ilog2();
    let mut sample = rng.sample(rows.nrows(), sample_rows)?;
    let mut columns = memory::collect(0..rows.ncols())?;
    let mut drawn = memory::filled((0, 0.0), sample_rows)?;

    let mut pending: Vec<(Range<usize>, u32)> = memory::with_capacity(sample_rows)?;
    let mut nodes = memory::with_capacity(sample_rows)?;
    pending.push((0..sample_rows, 0));
    while let Some((span, depth)) = pending.get(nodes.len()).cloned() {
        let (members, drawn) = (&mut sample[span.clone()], &mut drawn[..span.len()]);
        let mut split = None;
        if members.len() > 1 && depth < most_depth {
            split = draw_split(rows, members, &mut columns, drawn, rng, control)?;
        }
        if let Some(split) = &mut split {
            let middle = span.start + partition(drawn, members, split);
            split.children = [pending.len(), pending.len() + 1];
            memory::extend(&mut pending, [(span.start..middle, depth + 1), (middle..span.end, depth + 1)])?;
        }
        memory::push(&mut nodes, Node { rows: span.len() as u32, split })?;
    }
    Tree::new(&nodes, rows.ncols())
}

/// Draws a column that varies among `members`, and a threshold within its range. Leaves each member beside its value in
/// `drawn`.
fn draw_split(
    rows: ArrayView2<f64>,
    members: &[usize],
    columns: &mut [usize],
    drawn: &mut [(usize, f64)],
    rng: &mut Rng,
    control: &Control,
) -> Result<Option<Split>> {
    for tried in 0..columns.len() {
        control.check()?;
        columns.swap(tried, tried + rng.below(columns.len() - tried));
        let column = columns[tried];
        let (low, high) = gather(rows.column(column), members, drawn);
        if low < high {
            let along = rng.unit();
            // Written so that a range wider than the largest number does not overflow.
            let threshold = low * (1.0 - along) + high * along;
            let threshold = if (low..high).contains(&threshold) { threshold } else { low };
            return Ok(Some(Split { column, threshold, missing_right: false, children: [0; 2] }));
        }
    }
    Ok(None)
}

/// Copies the members with their values, and returns the range of those that are present.
fn gather(column: ArrayView1<f64>, members: &[usize], drawn: &mut [(usize, f64)]) -> (f64, f64) {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for (place, &row) in drawn.iter_mut().zip(members) {
        let value = column[row];
        *place = (row, value);
        (low, high) = (if low > value { value } else { low }, if high < value { value } else { high });
    }
    (low, high)
}

/// Puts the members that go left at the front, and counts them. Settles which way a missing value goes.
fn partition(drawn: &[(usize, f64)], members: &mut [usize], split: &mut Split) -> usize {
    let (mut left, mut right) = (0, members.len());
    for &(row, value) in drawn {
        // Writing to both ends every time avoids a branch that cannot be predicted.
        (members[left], members[right - 1]) = (row, row);
        left += usize::from(value <= split.threshold);
        right -= usize::from(value > split.threshold);
    }
    if left < right {
        let gaps = drawn.iter().filter(|(_, value)| value.is_nan());
        members[left..right].iter_mut().zip(gaps).for_each(|(member, &(row, _))| *member = row);
    }
    // A gap follows the crowd, so that it does not isolate a row by itself.
    split.missing_right = members.len() - right > left;
    if split.missing_right { left } else { right }
}
