//! Sorts one day's sites into kinds of response.
//!
//! The seven ratios are screened, clipped and standardised, and k-means runs for each k from 2 to 10. A cluster is
//! graded by its members' measured cut, not by its rank among the others: on a day when nobody cut, no cluster
//! complies.

use ndarray::{Array2, ArrayView1};

use super::grade::{Grade, Note, Row};
use crate::base::{Control, Result, memory, sort_few, stats};
use crate::learn::kmeans::{self, Clusters};
use crate::profile::panel::{Date, mean_present};

const MOST_CLUSTERS: usize = 10;
/// Every site that drew half as much again as before is the same kind of site; unclipped, one would own a cluster.
const MOST_RATIO: f64 = 1.5;
/// A ratio that varies by less than 1 % among sites tells none apart.
const LEAST_DEVIATION: f64 = 0.01;
/// A ratio this close to an earlier one would only count it twice.
const MOST_CORRELATION: f64 = 0.95;
/// The SSE has reached its elbow when one more cluster removes less than this share of the total.
const ELBOW_SHARE: f64 = 0.05;

/// A kind of response on one day.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The day.
    pub date: Date,
    /// How many sites it holds.
    pub sites: usize,
    /// Its members' median cut.
    pub cut: f64,
    /// That cut, against its members' median required cut.
    pub grade: Grade,
    /// Its mean of each of [`RATIO_NAMES`](super::RATIO_NAMES), after clipping; NaN for one that was screened out.
    pub centre: [f64; 7],
}

/// How well one number of clusters fits one day.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The day.
    pub date: Date,
    /// The number of clusters.
    pub k: usize,
    /// The mean silhouette, sampled on more than 1,000 sites.
    pub silhouette: f64,
    /// The sum of squared distances to the centres, in standard deviations.
    pub sse: f64,
    /// Whether this is the best silhouette from the SSE's elbow on.
    pub chosen: bool,
}

/// The clusters and trials of every day so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Portraits {
    pub clusters: Vec<Cluster>,
    pub trials: Vec<Trial>,
}

impl Portraits {
    /// Clusters one day's rows that have a cut, and gives each its cluster's grade.
    pub fn add_day(&mut self, rows: &mut [&mut Row], ratios: &[[f64; 7]], seed: u64, control: &Control) -> Result<()> {
        let Some(date) = rows.first().map(|row| row.date) else { return Ok(()) };
        let clipped = clip(rows, ratios)?;
        let (kept, standard) = screen(&clipped)?;
        let labels = match self.choose(date, &standard, seed, control)? {
            Some(clusters) => clusters.labels,
            None => memory::filled(0, rows.len())?,
        };

        let mut members = vec![Vec::new(); MOST_CLUSTERS];
        labels.iter().enumerate().try_for_each(|(at, &label)| memory::push(&mut members[label], at))?;
        members.retain(|members| !members.is_empty());
        let describe = |members: Vec<usize>| {
            let median = |of: fn(&Row) -> f64| {
                memory::collect(members.iter().map(|&at| of(rows[at]))).map(|mut values| stats::median(&mut values))
            };
            let mean = |ratio| mean_present(members.iter().map(|&at| clipped[[at, ratio]]));
            let centre = std::array::from_fn(|ratio| if kept.contains(&ratio) { mean(ratio) } else { f64::NAN });
            let cut = median(|row| row.cut)?;
            let grade = Grade::of(cut, median(|row| row.required_cut)?);
            Ok((Cluster { date, sites: members.len(), cut, grade, centre }, members))
        };
        let mut described = memory::try_collect(members.into_iter().map(describe))?;
        sort_few(&mut described, |a, b| b.0.cut.total_cmp(&a.0.cut))?;
        for (cluster, members) in described {
            for at in members {
                let row = &mut *rows[at];
                if row.grade != cluster.grade {
                    (row.grade, row.note) = (cluster.grade, Note::UnlikeCluster);
                }
                row.cluster = Some(self.clusters.len());
            }
            memory::push(&mut self.clusters, cluster)?;
        }
        Ok(())
    }

    /// Tries each k that the rows allow. `None` when they allow none.
    fn choose(&mut self, date: Date, standard: &Array2<f64>, seed: u64, control: &Control) -> Result<Option<Clusters>> {
        if standard.is_empty() {
            return Ok(None);
        }
        let mut fits = control.map(2..standard.nrows().min(MOST_CLUSTERS + 1), |k, control| {
            let clusters = kmeans::fit(standard.view(), k, seed, control)?;
            let silhouette = kmeans::silhouette(standard.view(), &clusters, seed)?;
            Ok((Trial { date, k, silhouette, sse: clusters.sse, chosen: false }, clusters))
        })?;
        fits.retain(|(trial, clusters)| clusters.centres.nrows() == trial.k);
        // Each standardised value has a mean square of 1, so their number is the SSE of one cluster.
        let worthwhile = ELBOW_SHARE * standard.len() as f64;
        let elbow = fits.windows(2).take_while(|pair| pair[0].0.sse - pair[1].0.sse >= worthwhile).count();
        let best = (elbow..fits.len()).min_by(|&a, &b| fits[b].0.silhouette.total_cmp(&fits[a].0.silhouette));
        let mut chosen = None;
        for (at, (trial, clusters)) in fits.into_iter().enumerate() {
            memory::push(&mut self.trials, Trial { chosen: Some(at) == best, ..trial })?;
            if Some(at) == best {
                chosen = Some(clusters);
            }
        }
        Ok(chosen)
    }
}

/// A site's gap is filled with its load over its baseline. A ratio that most sites lack is made constant instead.
fn clip(rows: &[&mut Row], ratios: &[[f64; 7]]) -> Result<Array2<f64>> {
    let known: [usize; 7] = std::array::from_fn(|ratio| ratios.iter().filter(|site| !site[ratio].is_nan()).count());
    let mut values = memory::with_capacity(7 * rows.len())?;
    for (row, ratios) in rows.iter().zip(ratios) {
        values.extend(ratios.iter().zip(known).map(|(&ratio, known)| match ratio {
            _ if 2 * known < rows.len() => 0.0,
            _ if ratio.is_nan() => (1.0 - row.cut).clamp(0.0, MOST_RATIO),
            _ => ratio.min(MOST_RATIO),
        }));
    }
    Ok(table(rows.len(), 7, values))
}

fn table(n_rows: usize, width: usize, values: Vec<f64>) -> Array2<f64> {
    Array2::from_shape_vec((n_rows, width), values).expect("each row is whole")
}

/// The ratios that vary and repeat no earlier one, and their values in standard deviations from the mean.
fn screen(clipped: &Array2<f64>) -> Result<(Vec<usize>, Array2<f64>)> {
    let mean_product = |a: ArrayView1<f64>, b: ArrayView1<f64>| mean_present(a.iter().zip(b).map(|(a, b)| a * b));
    let (mut kept, mut standard) =
        (Vec::new(), table(clipped.nrows(), clipped.ncols(), memory::collect(clipped.iter().copied())?));
    for ratio in 0..clipped.ncols() {
        let mut column = standard.column_mut(ratio);
        column -= mean_present(column.iter().copied());
        let deviation = mean_product(column.view(), column.view()).sqrt();
        if deviation > LEAST_DEVIATION {
            column /= deviation;
            let correlation = |&earlier: &usize| mean_product(standard.column(earlier), standard.column(ratio));
            if kept.iter().map(correlation).all(|correlation| correlation.abs() <= MOST_CORRELATION) {
                kept.push(ratio);
            }
        }
    }
    let (n_rows, width) = (standard.nrows(), kept.len());
    let chosen = memory::collect((0..n_rows * width).map(|at| standard[[at / width, kept[at % width]]]))?;
    Ok((kept, table(n_rows, width, chosen)))
}
