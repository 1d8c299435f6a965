//! The mean silhouette of a clustering (Rousseeuw, 1987).
//!
//! A row's silhouette is (b − a) / max(a, b), where a is its mean distance to its own cluster and b to the nearest
//! other one. That compares all pairs, so many rows are sampled.

use ndarray::ArrayView2;

use super::lloyd::{Clusters, squared_distance};
use crate::base::{Result, Rng, memory};

/// A million distances take milliseconds, and leave a sampling error near 0.01.
const MOST_ROWS: usize = 1000;

/// From −1 to 1: larger means tighter clusters that lie further apart. One cluster scores 0.
///
/// `clusters` must have come from these `rows`. Over 1,000 rows, `seed` draws that many.
pub fn silhouette(rows: ArrayView2<f64>, clusters: &Clusters, seed: u64) -> Result<f64> {
    let sample = Rng::new(seed).sample(rows.nrows(), MOST_ROWS)?;
    let points = memory::collect(sample.iter().map(|&i| (clusters.labels[i], rows.row(i).to_vec())))?;
    let mut counts = vec![0.0; clusters.centres.nrows()];
    points.iter().for_each(|(label, _)| counts[*label] += 1.0);

    let mut total = 0.0;
    let mut sums = vec![0.0; counts.len()];
    for (own, point) in &points {
        sums.fill(0.0);
        for (label, other) in &points {
            sums[*label] += squared_distance(point, other).sqrt();
        }
        let within = sums[*own] / (counts[*own] - 1.0);
        let others = (0..counts.len()).filter(|label| label != own && counts[*label] > 0.0);
        let between = others.map(|label| sums[label] / counts[label]).fold(f64::INFINITY, f64::min);
        let silhouette = (between - within) / between.max(within);
        // A row alone in its cluster, or with no other cluster, counts as 0.
        if silhouette.is_finite() {
            total += silhouette;
        }
    }
    Ok(total / points.len() as f64)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::base::Control;
    use crate::learn::kmeans::fit;

    #[test]
    fn it_matches_a_calculation_by_hand() {
        let rows = array![[0.0], [2.0], [10.0]];
        let score = |k| silhouette(rows.view(), &fit(rows.view(), k, 0, Control::NONE).unwrap(), 0).unwrap();
        assert!((score(2) - (8.0 / 10.0 + 6.0 / 8.0 + 0.0) / 3.0).abs() < 1e-12);
        assert_eq!(score(1), 0.0);
    }
}
