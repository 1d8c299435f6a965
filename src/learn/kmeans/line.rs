//! Lloyd's iterations in one dimension.
//!
//! On a line every cluster is a run of the sorted values, so its mean is a difference of two prefix sums. After one
//! sort, an iteration costs a binary search for each centre.

use std::ops::Range;

use crate::base::{Result, fail, memory};

/// Iterations are nearly free here, so this only ends a cycle caused by rounding.
const MOST_ITERATIONS: usize = 1000;

/// Sorted values, ready to be clustered many times.
#[derive(Clone, Debug)]
pub struct Line {
    sorted: Vec<f64>,
    /// The median. Sums are taken about it, so that a large common offset costs no precision.
    origin: f64,
    /// `sums[i]` adds up the first `i` values, less the origin.
    sums: Vec<f64>,
}

/// Clusters of a [`Line`], from low to high. None is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct LineClusters {
    /// The mean of each cluster.
    pub centres: Vec<f64>,
    /// Each cluster's positions in [`Line::sorted`].
    pub members: Vec<Range<usize>>,
}

impl Line {
    /// Sorts `values`, which must be finite and at least one.
    pub fn new(mut values: Vec<f64>) -> Result<Self> {
        if values.is_empty() || values.iter().any(|value| !value.is_finite()) {
            fail!(BadData, "k-means needs values, and only finite ones");
        }
        values.sort_unstable_by(f64::total_cmp);
        let origin = values[values.len() / 2];
        let mut sums = memory::filled(0.0, values.len() + 1)?;
        for (i, value) in values.iter().enumerate() {
            sums[i + 1] = sums[i] + (value - origin);
        }
        Ok(Self { sorted: values, origin, sums })
    }

    /// The values, ascending.
    pub fn sorted(&self) -> &[f64] {
        &self.sorted
    }

    /// `k` starting centres: the middles of `k` runs that hold equally many values.
    pub fn quantile_centres(&self, k: usize) -> Vec<f64> {
        let n = self.sorted.len() as u64;
        (0..k as u64).map(|i| self.sorted[((2 * i + 1) * n / (2 * k as u64)) as usize]).collect()
    }

    /// Iterates from `centres`, in any order, until no value changes cluster.
    ///
    /// A centre that attracts no value is dropped, so fewer clusters may come back. A value midway between two centres
    /// joins the lower.
    pub fn refine(&self, centres: &[f64]) -> LineClusters {
        let mut centres = centres.to_vec();
        centres.sort_unstable_by(f64::total_cmp);
        centres.dedup();
        let mut members = Vec::new();
        for _ in 0..MOST_ITERATIONS {
            let nearest = self.nearest_runs(&centres);
            if nearest == members {
                break;
            }
            members = nearest;
            centres = members.iter().map(|run| self.mean(run)).collect();
        }
        LineClusters { centres, members }
    }

    /// The sum of squared distances from each value to its centre, in one pass over the values.
    pub fn sse(&self, clusters: &LineClusters) -> f64 {
        let runs = clusters.members.iter().zip(&clusters.centres);
        runs.flat_map(|(run, centre)| self.sorted[run.clone()].iter().map(move |x| x - centre))
            .map(|distance| distance * distance)
            .sum()
    }

    fn nearest_runs(&self, centres: &[f64]) -> Vec<Range<usize>> {
        let borders = centres.windows(2).map(|pair| pair[0].midpoint(pair[1]));
        let mut start = 0;
        let mut runs = Vec::with_capacity(centres.len());
        for border in borders.chain([f64::INFINITY]) {
            let end = self.sorted.partition_point(|&value| value <= border);
            if end > start {
                runs.push(start..end);
                start = end;
            }
        }
        runs
    }

    fn mean(&self, run: &Range<usize>) -> f64 {
        let mean = self.origin + (self.sums[run.end] - self.sums[run.start]) / run.len() as f64;
        // Rounding must not move the centre of equal values off them.
        mean.clamp(self.sorted[run.start], self.sorted[run.end - 1])
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::{Control, Rng};
    use crate::learn::kmeans;

    #[test]
    fn two_groups_give_their_means_and_squared_error() {
        let line = Line::new(vec![11.0, 1.0, 3.0, 13.0, 2.0]).unwrap();
        let clusters = line.refine(&[2.0, 1.0]);
        assert_eq!(clusters.centres, [2.0, 12.0]);
        assert_eq!(clusters.members, [0..3, 3..5]);
        assert_eq!(line.sse(&clusters), 4.0);
    }

    #[test]
    fn equal_values_make_one_exact_cluster() {
        let line = Line::new(vec![0.1; 1000]).unwrap();
        assert_eq!(line.refine(&line.quantile_centres(4)).centres, [0.1]);
    }

    #[test]
    fn the_line_agrees_with_the_general_iterations() {
        let mut rng = Rng::new(1);
        let values: Vec<f64> = (0..2000).map(|i| f64::from(i % 5) + 1.5 * rng.unit()).collect();
        let rows = Array2::from_shape_vec((values.len(), 1), values.clone()).unwrap();
        let line = Line::new(values).unwrap();
        for k in 1..=6 {
            let starts = line.quantile_centres(k);
            let fast = line.refine(&starts);
            let starts = Array2::from_shape_vec((k, 1), starts).unwrap();
            let plain = kmeans::refine(rows.view(), starts.view(), Control::NONE).unwrap();
            assert!(fast.centres.iter().zip(&plain.centres).all(|(a, b)| (a - b).abs() < 1e-9));
            assert!((line.sse(&fast) - plain.sse).abs() < 1e-6);
        }
    }

    #[test]
    fn missing_values_are_refused() {
        assert!(Line::new(vec![1.0, f64::NAN]).is_err());
        assert!(Line::new(vec![]).is_err());
    }
}
