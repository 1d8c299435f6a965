//! Turns each value into one byte, the number of its bin.
//!
//! Training and scoring both see only bins, found by the same double-precision comparison, so they
//! cannot disagree about a row.

use std::hint::select_unpredictable;

use fearless_simd::Level;
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::cuts::{find_cuts, find_cuts_for_rare, sorted_sample};
pub use super::masked::BLOCK_ROWS;
use super::masked::{self, ColumnMasks, Mask, are_worth_making};
use super::tree::MISSING;
use crate::base::envelope::AtMost;
use crate::base::{Control, Result, dispatch, ensure, limits, memory};
use crate::learn::rank::{ABREAST, Ranker};

/// The most bins that the values of a feature can have. One more is kept for missing values.
pub const MOST_BINS: usize = MISSING as usize;

/// Columns lie this much further apart than they are long, or their blocks would all compete for
/// the same few lines of the cache.
const COLUMN_GAP: usize = 64;

/// Rows that are read a column at a time, so that they need not lie in one table.
pub trait Source: Sync {
    /// The number of rows and of features.
    fn shape(&self) -> (usize, usize);
    /// Gives each row's value of a feature. NaN is missing.
    fn feature(&self, feature: usize) -> impl Fn(usize) -> f64;
}

impl<T: Copy + Into<f64> + Sync> Source for ArrayView2<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    #[inline(always)]
    fn feature(&self, feature: usize) -> impl Fn(usize) -> f64 {
        let column = self.column(feature);
        move |row| column[row].into()
    }
}

/// The cuts between the bins of each feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Binning {
    cuts: Vec<Vec<f64>>,
    rankers: Vec<Ranker>,
}

/// A [`Binning`] as it is kept in a file: each feature's cuts, rising.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBinning(AtMost<AtMost<f64, MOST_BINS>, { limits::BOOST_FEATURES.most }>);

impl Binning {
    /// Each feature has fewer than [`MOST_BINS`] cuts, which rise.
    pub(super) fn new(cuts: Vec<Vec<f64>>) -> Result<Self> {
        Ok(Self { rankers: memory::try_collect(cuts.iter().map(|cuts| Ranker::new(cuts)))?, cuts })
    }

    /// Finds at most `bins` bins for each column of `rows`. NaN is missing.
    pub fn fit(rows: impl Source, bins: usize, control: &Control) -> Result<Self> {
        Self::fit_by(find_cuts, rows, bins, control)
    }

    /// As [`Binning::fit`], with a quarter of the bins where values are sparse. A few rows that lie apart then get bins
    /// of their own, where equal shares would mix them with their many neighbours.
    pub fn fit_for_rare(rows: impl Source, bins: usize, control: &Control) -> Result<Self> {
        Self::fit_by(find_cuts_for_rare, rows, bins, control)
    }

    fn fit_by(
        find: fn(&[f64], usize) -> Result<Vec<f64>>,
        source: impl Source,
        bins: usize,
        control: &Control,
    ) -> Result<Self> {
        let (rows, features) = source.shape();
        limits::BOOST_FEATURES.check(features)?;
        ensure!(features > 0, InvalidArgument, "there are no columns");
        ensure!((2..=MOST_BINS).contains(&bins), InvalidArgument, "bins must be from 2 to {MOST_BINS}");
        let cuts = control.map(0..features, |feature, _| find(&sorted_sample(rows, source.feature(feature))?, bins))?;
        Self::new(cuts)
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.cuts.len()
    }

    /// Bins rows for training.
    pub fn bin(&self, rows: impl Source, control: &Control) -> Result<Binned> {
        let mut binned = Binned::default();
        self.fill(rows, &mut binned, || control.check())?;
        Ok(binned)
    }

    /// Bins a batch into `binned`, which allocates only when it has to grow.
    pub fn bin_into(&self, rows: impl Source, binned: &mut Binned) -> Result<()> {
        self.fill(rows, binned, || Ok(()))
    }

    /// Bins one row into `bins`, which has a byte for each feature. Allocates nothing.
    pub fn bin_row(&self, row: impl IntoIterator<Item = f64>, bins: &mut [u8]) {
        dispatch!(large Level::new(), simd => {
            for ((bin, value), ranker) in bins.iter_mut().zip(row).zip(&self.rankers) {
                *bin = bin_of(value, ranker.rank_of(simd, value));
            }
        });
    }

    fn fill(&self, source: impl Source, binned: &mut Binned, poll: impl Fn() -> Result<()>) -> Result<()> {
        let ((rows, given), wanted) = (source.shape(), self.features());
        ensure!(given == wanted, InvalidArgument, "{given} columns were given where {wanted} were binned");
        let stride = rows.next_multiple_of(BLOCK_ROWS) + COLUMN_GAP;
        memory::resize(&mut binned.bytes, stride.saturating_mul(self.features()), 0)?;
        (binned.rows, binned.stride) = (rows, stride);
        binned.bins.clear();
        binned.has_masks = false;
        memory::extend(&mut binned.bins, self.cuts.iter().map(|cuts| cuts.len() + 1))?;
        // Block by block, so that the rows are still in the cache when their next column is read.
        for first in (0..rows).step_by(BLOCK_ROWS) {
            poll()?;
            let end = rows.min(first + BLOCK_ROWS);
            for (feature, (bins, ranker)) in binned.bytes.chunks_exact_mut(stride).zip(&self.rankers).enumerate() {
                let (value, mut values) = (source.feature(feature), [0.0; BLOCK_ROWS]);
                values.iter_mut().zip(first..end).for_each(|(own, row)| *own = value(row));
                bin_block(ranker, &values, end - first, &mut bins[first..]);
            }
        }
        Ok(())
    }

    /// A copy for scoring. A feature on which no tree splits loses its cuts, which would only cost room and time.
    pub fn pruned(&self, is_used: &[bool]) -> Result<Self> {
        let kept = |(cuts, &is_used): (&Vec<f64>, &bool)| memory::copy(if is_used { cuts } else { &[] });
        Self::new(memory::try_collect(self.cuts.iter().zip(is_used).map(kept))?)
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
        Self::new(cuts)
    }
}

#[inline(always)]
fn bin_of(value: f64, rank: u32) -> u8 {
    select_unpredictable(value.is_nan(), MISSING, rank as u8)
}

/// Bins the first `count` values.
fn bin_block(ranker: &Ranker, values: &[f64; BLOCK_ROWS], count: usize, bins: &mut [u8]) {
    dispatch!(widest Level::new(), simd => {
        let mut ranks = [0; BLOCK_ROWS];
        ranker.rank(simd, &values[..count.next_multiple_of(ABREAST)], &mut ranks);
        for (bin, (&value, &rank)) in bins[..count].iter_mut().zip(values.iter().zip(&ranks)) {
            *bin = bin_of(value, rank);
        }
    });
}

/// Rows as bins: one byte for each value, a column after another.
#[derive(Clone, Debug, Default)]
pub struct Binned {
    bytes: Vec<u8>,
    rows: usize,
    stride: usize,
    /// How many bins each feature's values have.
    bins: Vec<usize>,
    /// Whether [`Binned::expect`] found them worth making.
    has_masks: bool,
    masks: Vec<Mask>,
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

    /// Each row's bin of a feature, and then some padding. A missing value has the bin [`MOST_BINS`].
    #[inline(always)]
    pub fn column(&self, feature: usize) -> &[u8] {
        &self.bytes[feature * self.stride..][..self.stride]
    }

    /// Room for `count` more columns after the binned ones, for the caller to fill before scoring.
    pub(super) fn further_columns(&mut self, count: usize) -> Result<std::slice::ChunksExactMut<'_, u8>> {
        let start = self.stride * self.features();
        let len = self.bytes.len().max(start + self.stride * count);
        memory::resize(&mut self.bytes, len, 0)?;
        Ok(self.bytes[start..].chunks_exact_mut(self.stride))
    }

    /// Says how many splits will test these rows, so that they can be laid out to suit.
    pub(crate) fn expect(&mut self, splits: usize) -> Result<()> {
        if are_worth_making(self.rows, splits, self.features()) {
            self.has_masks = true;
            let len = self.masks.len().max(self.features() * 2 * 256);
            memory::resize(&mut self.masks, len, Mask::NONE)?;
            let columns = self.masks.as_chunks_mut().0.as_chunks_mut().0.iter_mut().take(self.bins.len());
            self.bytes.chunks_exact(self.stride).zip(columns).for_each(|(bins, masks)| masked::make(bins, masks));
        }
        Ok(())
    }

    pub(super) fn masks(&self) -> &[ColumnMasks] {
        &self.masks.as_chunks().0.as_chunks().0[..if self.has_masks { self.features() } else { 0 }]
    }

    #[inline(always)]
    pub(super) fn block(&self, feature: usize, first_row: usize) -> &[u8] {
        let start = feature * self.stride + first_row;
        &self.bytes[start..start + BLOCK_ROWS]
    }
}
