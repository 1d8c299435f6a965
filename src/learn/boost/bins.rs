//! Turns each value into one byte, the number of its bin.
//!
//! Training and scoring both see only bins, found by the same double-precision comparison, so they
//! cannot disagree about a row.

use std::hint::select_unpredictable;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::cuts::{find_cuts, find_cuts_for_rare, sorted_sample};
use super::tree::MISSING;
use crate::base::envelope::AtMost;
use crate::base::{Control, Result, ensure, limits, memory};

/// Rows are scored this many at a time; batches are best made a multiple of it.
pub const BLOCK_ROWS: usize = 256;

/// The most bins that the values of a feature can have. One more is kept for missing values.
pub const MOST_BINS: usize = MISSING as usize;

/// Columns lie this much further apart than they are long, or their blocks would all compete for
/// the same few lines of the cache.
const COLUMN_GAP: usize = 64;

/// A step of a binary search waits for the one before, so this many searches go in step.
const SEARCHES: usize = 8;

/// The cuts between the bins of each feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Binning {
    cuts: Vec<Vec<f64>>,
}

/// A [`Binning`] as it is kept in a file: each feature's cuts, rising.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBinning(AtMost<AtMost<f64, MOST_BINS>, { limits::BOOST_FEATURES.most }>);

impl Binning {
    /// Finds at most `bins` bins for each column of `rows`. NaN is missing.
    pub fn fit<T>(rows: ArrayView2<T>, bins: usize, control: &Control) -> Result<Self>
    where
        T: Copy + Into<f64> + Sync,
    {
        Self::fit_by(find_cuts, rows, bins, control)
    }

    /// As [`Binning::fit`], with a quarter of the bins where values are sparse. A few rows that lie apart then get bins
    /// of their own, where equal shares would mix them with their many neighbours.
    pub fn fit_for_rare<T>(rows: ArrayView2<T>, bins: usize, control: &Control) -> Result<Self>
    where
        T: Copy + Into<f64> + Sync,
    {
        Self::fit_by(find_cuts_for_rare, rows, bins, control)
    }

    fn fit_by<T>(
        find: fn(&[f64], usize) -> Result<Vec<f64>>,
        rows: ArrayView2<T>,
        bins: usize,
        control: &Control,
    ) -> Result<Self>
    where
        T: Copy + Into<f64> + Sync,
    {
        limits::BOOST_FEATURES.check(rows.ncols())?;
        ensure!(rows.ncols() > 0, InvalidArgument, "there are no columns");
        ensure!((2..=MOST_BINS).contains(&bins), InvalidArgument, "bins must be from 2 to {MOST_BINS}");
        let cuts = control.map(0..rows.ncols(), |feature, _| find(&sorted_sample(rows.column(feature))?, bins))?;
        Ok(Self { cuts })
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.cuts.len()
    }

    /// Bins rows for training.
    pub fn bin<T>(&self, rows: ArrayView2<T>, control: &Control) -> Result<Binned>
    where
        T: Copy + Into<f64>,
    {
        let mut binned = Binned::default();
        self.fill(rows, &mut binned, || control.check())?;
        Ok(binned)
    }

    /// Bins a batch into `binned`, which allocates only when it has to grow.
    pub fn bin_into<T>(&self, rows: ArrayView2<T>, binned: &mut Binned) -> Result<()>
    where
        T: Copy + Into<f64>,
    {
        self.fill(rows, binned, || Ok(()))
    }

    /// Bins one row into `bins`, which has a byte for each feature. Allocates nothing.
    pub fn bin_row(&self, row: impl IntoIterator<Item = f64>, bins: &mut [u8]) {
        for ((bin, value), cuts) in bins.iter_mut().zip(row).zip(&self.cuts) {
            [*bin] = bins_of(cuts, [value]);
        }
    }

    fn fill<T>(&self, rows: ArrayView2<T>, binned: &mut Binned, poll: impl Fn() -> Result<()>) -> Result<()>
    where
        T: Copy + Into<f64>,
    {
        let (given, wanted) = (rows.ncols(), self.features());
        ensure!(given == wanted, InvalidArgument, "{given} columns were given where {wanted} were binned");
        let stride = rows.nrows().next_multiple_of(BLOCK_ROWS) + COLUMN_GAP;
        memory::resize(&mut binned.bytes, stride.saturating_mul(self.features()), 0)?;
        (binned.rows, binned.stride) = (rows.nrows(), stride);
        binned.bins.clear();
        memory::extend(&mut binned.bins, self.cuts.iter().map(|cuts| cuts.len() + 1))?;
        // Block by block, so that the rows are still in the cache when their next column is read.
        for first in (0..rows.nrows()).step_by(BLOCK_ROWS) {
            poll()?;
            let block = rows.slice(ndarray::s![first..rows.nrows().min(first + BLOCK_ROWS), ..]);
            let columns = binned.bytes.chunks_exact_mut(stride).zip(block.columns());
            for ((bins, values), cuts) in columns.zip(&self.cuts) {
                // The last searches may run into the padding, on the last row again.
                let value = |row: usize| values[row.min(values.len() - 1)].into();
                let groups = bins[first..].as_chunks_mut::<SEARCHES>().0;
                for (bins, row) in groups.iter_mut().zip((0..values.len()).step_by(SEARCHES)) {
                    *bins = bins_of(cuts, std::array::from_fn(|index| value(row + index)));
                }
            }
        }
        Ok(())
    }

    /// A copy, which can be megabytes long.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { cuts: memory::try_collect(self.cuts.iter().map(|cuts| memory::copy(cuts)))? })
    }

    /// The form to keep in a file.
    pub fn to_stored(&self) -> Result<StoredBinning> {
        Ok(StoredBinning(AtMost(memory::try_collect(self.cuts.iter().map(|cuts| memory::copy(cuts).map(AtMost)))?)))
    }

    /// Checks a stored binning, which must be of `features` features.
    pub fn from_stored(StoredBinning(AtMost(cuts)): StoredBinning, features: usize) -> Result<Self> {
        let cuts = memory::collect(cuts.into_iter().map(|cuts| cuts.0))?;
        let sound = |cuts: &Vec<f64>| {
            cuts.len() < MOST_BINS
                && cuts.iter().all(|cut| cut.is_finite())
                && cuts.is_sorted_by(|low, high| low < high)
        };
        let whole = features > 0 && cuts.len() == features && cuts.iter().all(sound);
        ensure!(whole, Corrupt, "the bins of the boosted trees are damaged");
        Ok(Self { cuts })
    }
}

/// The number of cuts below each value, by binary searches that go in step.
#[inline(always)]
fn bins_of<const N: usize>(cuts: &[f64], values: [f64; N]) -> [u8; N] {
    let (mut firsts, mut span) = ([0; N], cuts.len() + 1);
    while span > 1 {
        let half = span / 2;
        for (first, &value) in firsts.iter_mut().zip(&values) {
            *first = select_unpredictable(cuts[*first + half - 1] < value, *first + half, *first);
        }
        span -= half;
    }
    std::array::from_fn(|index| select_unpredictable(values[index].is_nan(), MISSING, firsts[index] as u8))
}

/// Rows as bins: one byte for each value, a column after another.
#[derive(Clone, Debug, Default)]
pub struct Binned {
    bytes: Vec<u8>,
    rows: usize,
    stride: usize,
    /// How many bins each feature's values have.
    bins: Vec<usize>,
}

impl Binned {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.bins.len()
    }

    /// The number of rows, rounded up to whole blocks. The bins of the padding mean nothing.
    pub(super) fn padded_rows(&self) -> usize {
        self.rows.next_multiple_of(BLOCK_ROWS)
    }

    pub(super) fn bins(&self, feature: usize) -> usize {
        self.bins[feature]
    }

    #[inline(always)]
    pub(super) fn column(&self, feature: usize) -> &[u8] {
        &self.bytes[feature * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(super) fn block(&self, feature: usize, first_row: usize) -> &[u8] {
        let start = feature * self.stride + first_row;
        &self.bytes[start..start + BLOCK_ROWS]
    }
}
