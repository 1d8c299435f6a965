//! Lloyd's iterations on rows of any width, and k-means++ to start them.

use ndarray::{Array2, ArrayView2};

use crate::base::{Control, Result, Rng, fail, memory};

/// Clusters that are still creeping after this many iterations hardly lower the error further.
const MOST_ITERATIONS: usize = 100;
/// One k-means++ start sometimes puts two centres in one group; the best of four rarely does.
const STARTS: u64 = 4;
/// Rows between two looks at the cancel flag.
const POLL_ROWS: usize = 1 << 14;

/// Rows sorted into clusters. No cluster is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Clusters {
    /// The mean of each cluster, one to a row.
    pub centres: Array2<f64>,
    /// Each row's cluster.
    pub labels: Vec<usize>,
    /// The sum of squared distances from each row to its centre.
    pub sse: f64,
}

/// Sorts finite `rows` into `k` clusters, or fewer when fewer rows are distinct.
pub fn fit(rows: ArrayView2<f64>, k: usize, seed: u64, control: &Control) -> Result<Clusters> {
    check(rows, k)?;
    let from_start = |start| {
        let centres = spread_centres(rows, k, &mut Rng::for_item(seed, start), control)?;
        refine(rows, centres.view(), control)
    };
    (1..STARTS).try_fold(from_start(0)?, |best, start| {
        let next = from_start(start)?;
        Ok(if next.sse < best.sse { next } else { best })
    })
}

/// Iterates from `centres` until no row changes cluster. A centre that attracts no row is dropped.
pub fn refine(rows: ArrayView2<f64>, centres: ArrayView2<f64>, control: &Control) -> Result<Clusters> {
    check(rows, centres.nrows())?;
    let width = rows.ncols();
    if centres.ncols() != width || centres.iter().any(|value| !value.is_finite()) {
        fail!(InvalidArgument, "centres must be finite and as wide as the rows");
    }
    let copy = if rows.is_standard_layout() { Vec::new() } else { memory::collect(rows.iter().copied())? };
    let rows = rows.as_slice().unwrap_or(&copy).chunks_exact(width);
    let mut centres: Vec<f64> = centres.iter().copied().collect();
    let mut labels = memory::filled(usize::MAX, rows.len())?;
    for _ in 0..MOST_ITERATIONS {
        let mut moved = false;
        for (i, (row, label)) in rows.clone().zip(&mut labels).enumerate() {
            if i % POLL_ROWS == 0 {
                control.check()?;
            }
            let nearest = nearest(row, &centres);
            moved |= nearest != *label;
            *label = nearest;
        }
        if !moved {
            break;
        }
        centres = means(rows.clone(), &mut labels, centres.len() / width, width);
    }
    let own_centre = |label: usize| &centres[label * width..][..width];
    let sse = rows.zip(&labels).map(|(row, &label)| squared_distance(row, own_centre(label))).sum();
    let centres = Array2::from_shape_vec((centres.len() / width, width), centres);
    Ok(Clusters { centres: centres.expect("centres are whole rows"), labels, sse })
}

pub(super) fn squared_distance<'a>(a: impl IntoIterator<Item = &'a f64>, b: impl IntoIterator<Item = &'a f64>) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

fn check(rows: ArrayView2<f64>, k: usize) -> Result<()> {
    if k == 0 {
        fail!(InvalidArgument, "k-means needs at least one centre");
    }
    if rows.is_empty() || rows.iter().any(|value| !value.is_finite()) {
        fail!(BadData, "k-means needs rows, and only finite ones");
    }
    Ok(())
}

/// k-means++: each next centre is a row, drawn by its squared distance from the centres so far.
fn spread_centres(rows: ArrayView2<f64>, k: usize, rng: &mut Rng, control: &Control) -> Result<Array2<f64>> {
    let mut distances = memory::filled(f64::INFINITY, rows.nrows())?;
    let mut chosen = vec![rng.below(rows.nrows())];
    while chosen.len() < k {
        control.check()?;
        let newest = rows.row(chosen[chosen.len() - 1]);
        for (distance, row) in distances.iter_mut().zip(rows.rows()) {
            *distance = distance.min(squared_distance(row, newest));
        }
        let mut left = rng.unit() * distances.iter().sum::<f64>();
        let drawn = distances.iter().position(|distance| {
            left -= distance;
            left < 0.0
        });
        // Nothing is drawn once every row lies on a centre.
        let Some(drawn) = drawn else { break };
        chosen.push(drawn);
    }
    Ok(rows.select(ndarray::Axis(0), &chosen))
}

fn nearest(row: &[f64], centres: &[f64]) -> usize {
    let mut best = (0, f64::INFINITY);
    for (label, centre) in centres.chunks_exact(row.len()).enumerate() {
        let distance = squared_distance(row, centre);
        if distance < best.1 {
            best = (label, distance);
        }
    }
    best.0
}

/// The means of the clusters that have rows, with `labels` renumbered to match.
fn means<'a>(rows: impl Iterator<Item = &'a [f64]>, labels: &mut [usize], k: usize, width: usize) -> Vec<f64> {
    let (mut sums, mut counts) = (vec![0.0; k * width], vec![0_usize; k]);
    for (row, &label) in rows.zip(&*labels) {
        counts[label] += 1;
        sums[label * width..].iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    let (mut centres, mut renumbered) = (Vec::with_capacity(sums.len()), Vec::with_capacity(k));
    for (sum, &count) in sums.chunks_exact(width).zip(&counts) {
        renumbered.push(centres.len() / width);
        if count > 0 {
            centres.extend(sum.iter().map(|sum| sum / count as f64));
        }
    }
    labels.iter_mut().for_each(|label| *label = renumbered[*label]);
    centres
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn three_pairs_of_rows_are_found_from_any_seed() {
        let rows = array![[0., 0.], [0., 2.], [50., 0.], [52., 0.], [0., 90.], [0., 94.]];
        for seed in 0..20 {
            let clusters = fit(rows.view(), 3, seed, Control::NONE).unwrap();
            assert_eq!(clusters.sse, 2.0 + 2.0 + 8.0);
            assert_eq!(clusters.centres.row(clusters.labels[4]), array![0., 92.]);
        }
    }

    #[test]
    fn there_are_no_more_clusters_than_distinct_rows() {
        let rows = array![[1.0], [1.0], [4.0], [4.0]];
        let clusters = fit(rows.view(), 4, 0, Control::NONE).unwrap();
        assert_eq!((clusters.centres.nrows(), clusters.sse), (2, 0.0));
    }

    #[test]
    fn a_centre_that_attracts_no_row_is_dropped() {
        let (rows, starts) = (array![[0.0], [2.0], [10.0]], array![[-99.0], [0.0], [9.0]]);
        let clusters = refine(rows.view(), starts.view(), Control::NONE).unwrap();
        assert_eq!(clusters.centres, array![[1.0], [10.0]]);
        assert_eq!(clusters.labels, [0, 0, 1]);
    }
}
