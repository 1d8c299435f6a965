//! From a row's signals to the features that trees split on: the measurements, then a 0 or 1 for each value of each
//! category. A value that was not learned makes all of its category's features missing.

use ndarray::{ArrayView1, ArrayView2};

use super::categories::{Vocabulary, position_of};
use crate::base::{Result, memory};
use crate::learn::boost::Source;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Features {
    /// The signal of each feature.
    signals: Vec<usize>,
    measurements: usize,
    /// Each category's first feature, and its codes.
    categories: Vec<(usize, Vec<u32>)>,
}

impl Features {
    /// The features of signals that have these vocabularies; a measurement has none.
    pub fn new(vocabularies: &[Option<Vocabulary>]) -> Result<Self> {
        let mut signals = memory::collect((0..vocabularies.len()).filter(|&signal| vocabularies[signal].is_none()))?;
        let (measurements, mut categories) = (signals.len(), Vec::new());
        for (signal, vocabulary) in vocabularies.iter().enumerate() {
            if let Some(codes) = vocabulary.as_ref().map(Vocabulary::codes).filter(|codes| !codes.is_empty()) {
                memory::push(&mut categories, (signals.len(), memory::copy(codes)?))?;
                memory::extend(&mut signals, codes.iter().map(|_| signal))?;
            }
        }
        Ok(Self { signals, measurements, categories })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let categories = self.categories.iter().map(|(first, codes)| Ok((*first, memory::copy(codes)?)));
        Ok(Self { signals: memory::copy(&self.signals)?, categories: memory::try_collect(categories)?, ..*self })
    }

    pub fn count(&self) -> usize {
        self.signals.len()
    }

    /// The signal of each feature.
    pub fn signals(&self) -> &[usize] {
        &self.signals
    }

    /// The signals that are measurements. They are the first features.
    pub fn measurements(&self) -> &[usize] {
        &self.signals[..self.measurements]
    }

    /// Writes the features of a row that has signal `s` at `positions[s]`.
    #[inline]
    pub fn write(&self, row: ArrayView1<f64>, positions: &[usize], features: &mut [f64]) {
        features.iter_mut().zip(self.measurements()).for_each(|(feature, &signal)| *feature = row[positions[signal]]);
        for (first, codes) in &self.categories {
            let (marks, held) = (&mut features[*first..][..codes.len()], row[positions[self.signals[*first]]]);
            let position = position_of(codes, held);
            marks.iter_mut().enumerate().for_each(|(at, mark)| *mark = marked(position, at));
        }
    }
}

#[inline]
fn marked(position: Option<usize>, at: usize) -> f64 {
    position.map_or(f64::NAN, |position| f64::from(position == at))
}

/// The features of a whole table, after the columns of `leading`. Nothing is copied.
#[derive(Clone, Copy)]
pub(super) struct FeatureTable<'a> {
    pub leading: ArrayView2<'a, f64>,
    pub rows: ArrayView2<'a, f64>,
    pub positions: &'a [usize],
    pub features: &'a Features,
}

impl Source for FeatureTable<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.nrows(), self.leading.ncols() + self.features.count())
    }

    #[inline]
    fn feature(&self, feature: usize) -> impl Fn(usize) -> f64 {
        let Features { signals, categories, .. } = self.features;
        let (values, category) = match feature.checked_sub(self.leading.ncols()) {
            None => (self.leading.column(feature), None),
            Some(own) => {
                let category = categories[..categories.partition_point(|(first, _)| *first <= own)].last();
                (self.rows.column(self.positions[signals[own]]), category.map(|(first, codes)| (codes, own - first)))
            }
        };
        move |row| category.map_or(values[row], |(codes, at)| marked(position_of(codes, values[row]), at))
    }
}
