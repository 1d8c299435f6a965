//! How far a row lies from the core of the history, and from its clusters.

use ndarray::{ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::anomaly::monitor::algebra::{Moments, Square, StoredSquare, check_numbers, dot, padded};
use crate::base::envelope::list;
use crate::base::stats::long_quantile;
use crate::base::{Control, Result, Rng, ensure, memory};
use crate::learn::kmeans;
use crate::learn::linear::Triangle;

/// The core is this share of the rows, so outliers that are fewer than the rest do not shape it.
const CORE_SHARE: f64 = 0.6;
/// The core has all but settled after this many refits.
const CORE_ROUNDS: usize = 10;
const CORE_RIDGE: f64 = 0.001;
/// Clusters depend on their start, so the distance is the mean over several sets of them.
const CLUSTERINGS: usize = 3;
const CLUSTERS: usize = 16;
const CLUSTERED_ROWS: usize = 4000;
/// The rows whose products are taken at once.
const SUMMED_ROWS: usize = 128;

#[derive(Debug)]
pub struct Distances {
    tags: usize,
    /// The core's mean, as a padded row, and the inverse of its covariance.
    centre: Vec<f32>,
    precision: Square,
    /// Sets of padded rows.
    clusterings: [Vec<f32>; CLUSTERINGS],
}

#[derive(Serialize, Deserialize)]
pub struct StoredDistances {
    centre: StoredRows,
    precision: StoredSquare,
    clusterings: [StoredRows; CLUSTERINGS],
}

/// Rows of tags, without padding.
#[derive(Serialize, Deserialize)]
struct StoredRows(#[serde(deserialize_with = "list")] Vec<f32>);

impl Distances {
    /// Learns from complete rows in a random order, which are given padded in single precision and also as a table.
    pub fn fit(rows: &[f32], table: ArrayView2<f64>, seed: u64, control: &Control) -> Result<Self> {
        let tags = table.ncols();
        let (centre, precision) = core(rows, table, &control.part(0.0, 0.5))?;
        let clustered = table.slice_axis(Axis(0), (..table.nrows().min(CLUSTERED_ROWS)).into());
        let cluster =
            |number, control: &Control| centres(clustered, Rng::for_item(seed, number as u64).bits(), control);
        let mut found = control.part(0.5, 1.0).map(0..CLUSTERINGS, cluster)?.into_iter();
        Ok(Self { tags, centre, precision, clusterings: std::array::from_fn(|_| found.next().unwrap_or_default()) })
    }

    /// Writes each padded row's distance from the core. `scratch` has room for twice the rows.
    pub fn to_core(&self, rows: &[f32], scratch: &mut [f32], distances: &mut [f32]) {
        from_centre(&self.centre, &self.precision, rows, scratch, distances);
    }

    /// A padded row's distance to the nearest cluster. `scratch` has room for it.
    #[inline(always)]
    pub fn to_clusters(&self, row: &[f32], scratch: &mut [f32]) -> f32 {
        let (mut sum, differences) = (0.0, &mut scratch[..row.len()]);
        for centres in &self.clusterings {
            let mut nearest = f32::MAX;
            for centre in centres.chunks_exact(row.len()) {
                for ((difference, value), centre) in differences.iter_mut().zip(row).zip(centre) {
                    *difference = value - centre;
                }
                nearest = nearest.min(dot(differences, differences));
            }
            sum += nearest.sqrt();
        }
        sum / CLUSTERINGS as f32
    }

    pub fn to_stored(&self) -> Result<StoredDistances> {
        let stored = |rows: &[f32]| {
            let values = rows.chunks_exact(padded(self.tags)).flat_map(|row| &row[..self.tags]);
            memory::collect(values.copied()).map(StoredRows)
        };
        let [first, second, third] = &self.clusterings;
        let clusterings = [stored(first)?, stored(second)?, stored(third)?];
        Ok(StoredDistances { centre: stored(&self.centre)?, precision: self.precision.to_stored()?, clusterings })
    }

    pub fn from_stored(stored: StoredDistances, tags: usize) -> Result<Self> {
        let rows = |StoredRows(values), most: usize| {
            let values: Vec<f32> = values;
            let count = values.len() / tags;
            ensure!((1..=most).contains(&count), Corrupt, "the centres of the history are damaged");
            check_numbers(&values, count * tags, -1e5, 1e5, "centres of the history")?;
            pad(&values, tags)
        };
        let [first, second, third] = stored.clusterings.map(|centres| rows(centres, CLUSTERS));
        let (centre, precision) = (rows(stored.centre, 1)?, Square::from_stored(stored.precision, tags)?);
        Ok(Self { tags, centre, precision, clusterings: [first?, second?, third?] })
    }
}

fn pad(values: &[f32], tags: usize) -> Result<Vec<f32>> {
    let mut rows = memory::filled(0.0, values.len() / tags * padded(tags))?;
    let places = rows.chunks_exact_mut(padded(tags));
    places.zip(values.chunks_exact(tags)).for_each(|(place, row)| place[..tags].copy_from_slice(row));
    Ok(rows)
}

fn from_centre(centre: &[f32], precision: &Square, rows: &[f32], scratch: &mut [f32], distances: &mut [f32]) {
    let (deviations, weighted) = scratch[..2 * rows.len()].split_at_mut(rows.len());
    for (deviations, row) in deviations.chunks_exact_mut(centre.len()).zip(rows.chunks_exact(centre.len())) {
        for ((deviation, value), centre) in deviations.iter_mut().zip(row).zip(centre) {
            *deviation = value - centre;
        }
    }
    precision.product(deviations, weighted);
    let pairs = deviations.chunks_exact(centre.len()).zip(weighted.chunks_exact(centre.len()));
    distances.iter_mut().zip(pairs).for_each(|(distance, (one, other))| *distance = dot(one, other).max(0.0).sqrt());
}

/// Starts from the rows nearest to the median, and refits to those nearest by Mahalanobis distance.
fn core(rows: &[f32], table: ArrayView2<f64>, control: &Control) -> Result<(Vec<f32>, Square)> {
    let (tags, width) = (table.ncols(), padded(table.ncols()));
    let median =
        |tag| Ok(long_quantile(&mut memory::collect(table.column(tag).iter().copied())?, 0.5, control)? as f32);
    let mut centre = pad(&memory::try_collect((0..tags).map(|tag| control.check().and_then(|()| median(tag))))?, tags)?;
    let mut precision = Square::from_fn(tags, |one, other| f64::from(one == other))?;
    let (mut distances, mut scratch) =
        (memory::filled(0.0, table.nrows())?, memory::filled(0.0, 2 * SUMMED_ROWS * width)?);
    let mut inner = memory::with_capacity(SUMMED_ROWS * width)?;
    for round in 0..CORE_ROUNDS {
        let chunks = || rows.chunks(SUMMED_ROWS * width);
        for (rows, distances) in chunks().zip(distances.chunks_mut(SUMMED_ROWS)) {
            control.step(round, CORE_ROUNDS)?;
            from_centre(&centre, &precision, rows, &mut scratch, distances);
        }
        let reach =
            long_quantile(&mut memory::collect(distances.iter().copied().map(f64::from))?, CORE_SHARE, control)?;
        let mut moments = Moments::<1>::new(tags)?;
        for (rows, distances) in chunks().zip(distances.chunks(SUMMED_ROWS)) {
            control.check()?;
            inner.clear();
            let near = rows.chunks_exact(width).zip(distances).filter(|&(_, &distance)| f64::from(distance) <= reach);
            near.for_each(|(row, _)| inner.extend_from_slice(row));
            moments.add([&inner]);
        }
        let ridged = |one, other| moments.covariance((0, one), (0, other)) + CORE_RIDGE * f64::from(one == other);
        let inverse = Triangle::of(tags, ridged, control)?.inverse(control)?;
        (centre, precision) = (moments.means()?, Square::from_fn(tags, |row, column| inverse[row * tags + column])?);
    }
    Ok((centre, precision))
}

/// The centres of k-means as padded rows, without those of small clusters, which may be outliers themselves.
fn centres(rows: ArrayView2<f64>, seed: u64, control: &Control) -> Result<Vec<f32>> {
    let kmeans::Clusters { centres, labels, .. } = kmeans::fit(rows, CLUSTERS, seed, control)?;
    let is_large =
        |cluster: usize| 2 * CLUSTERS * labels.iter().filter(|&&label| label == cluster).count() >= labels.len();
    let large = (0..centres.nrows()).filter(|&cluster| is_large(cluster));
    pad(
        &memory::collect(large.flat_map(|cluster| centres.row(cluster).into_iter().map(|&value| value as f32)))?,
        rows.ncols(),
    )
}
