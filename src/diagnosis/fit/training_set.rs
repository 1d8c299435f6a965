//! The training set: checked examples, binned once for every model that will learn from them.

use ndarray::{ArrayView2, s};

use super::super::categories::{Vocabulary, position_of};
use super::super::examples::Examples;
use super::super::features::{FeatureTable, Features};
use super::super::folds::{ClassRuns, Folds, FoldsBy};
use super::super::logits::{self, Prediction, first_largest};
use super::super::options::{Options, Preset};
use super::deal::{Deal, Deck};
use crate::base::{Columns, Control, Result, Rng, ensure, fail, memory};
use crate::learn::boost::{Binned, Binning, LARGEST_WEIGHT, MOST_BINS, Source, Target, Task};

/// A class with under one row in this many fills less than four bins, so bins of equal size would blur its edges.
const ROWS_PER_RARE_ROW: u64 = 64;
/// A class with fewer rows cannot be learned, and should not change how the others are.
const LEAST_LEARNED_ROWS: u64 = 5;

/// A table with more features is wide: each model learns from a shortlist of at most this many.
pub(super) const MOST_FEATURES: usize = 256;
/// A wide table has a bin for about this many rows, and at least so many bins. With few rows, empty bins would take
/// most of the time and the memory.
const ROWS_PER_WIDE_BIN: usize = 16;
const FEWEST_WIDE_BINS: usize = 63;

pub(super) struct TrainingSet<'a> {
    pub rows: ArrayView2<'a, f64>,
    /// The column of each signal.
    positions: Vec<usize>,
    pub features: Features,
    pub labels: &'a [u32],
    pub classes: usize,
    /// Each row's weight: 0 for one that is left out, and 1 on average for the others.
    pub weights: Vec<f32>,
    /// The rows that have a weight.
    pub used: Vec<u32>,
    pub class_rows: Vec<u64>,
    pub binning: Binning,
    pub data: Binned,
    /// The folds of a log. Independent rows have none, and are dealt anew for each stage.
    pub deal: Option<Deal>,
    /// For a wide table, the features of the model without each first fold, and last of the model of all rows.
    pub shortlists: Option<Vec<Vec<u16>>>,
    seed: u64,
}

impl<'a> TrainingSet<'a> {
    /// `vocabularies` has an entry for each of the used `columns`. The rows and labels have been checked.
    pub fn new(
        examples: &Examples<'a>,
        columns: &Columns,
        vocabularies: &[Option<Vocabulary>],
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        let Examples { rows, labels, .. } = *examples;
        let classes = examples.classes.len();
        let weights = weights_of(examples, columns)?;
        let used = memory::collect((0..rows.nrows() as u32).filter(|&row| weights[row as usize] > 0.0))?;
        let mut class_rows = vec![0; classes];
        used.iter().for_each(|&row| class_rows[labels[row as usize] as usize] += 1);
        match (0..classes).filter(|&class| class_rows[class] > 0).collect::<Vec<_>>()[..] {
            [] => fail!(BadData, "there are no rows to learn from: each is empty or has the weight 0"),
            [only] => fail!(BadData, "there is only one class, {:?}; diagnosis needs two", examples.classes[only]),
            _ => {}
        }

        let (features, positions) = (Features::new(vocabularies)?, columns.used());
        let table =
            FeatureTable { leading: rows.slice(s![.., ..0]), rows: rows.view(), positions, features: &features };
        let is_wide = is_narrowed(options) && features.count() > MOST_FEATURES;
        let bins =
            if is_wide { (used.len() / ROWS_PER_WIDE_BIN).clamp(FEWEST_WIDE_BINS, MOST_BINS) } else { MOST_BINS };
        let binning = fit_bins(table, bins, &class_rows, control)?;
        let data = binning.bin(table, control)?;
        let measurements = features.measurements().len();
        let deck = Deck { examples, used: &used, class_rows: &class_rows, data: &data, measurements };
        let (deal, seed) = (deck.deal(options.folds, &control.part(1.0, 1.0))?, options.seed);
        Ok(Self {
            rows,
            positions: memory::copy(positions)?,
            features,
            labels,
            classes,
            weights,
            used,
            class_rows,
            binning,
            data,
            deal,
            shortlists: None,
            seed,
        })
    }

    /// The rows' features, after the columns of `leading`.
    pub fn table_after<'b>(&'b self, leading: ArrayView2<'b, f64>) -> FeatureTable<'b> {
        FeatureTable { leading, rows: self.rows.view(), positions: &self.positions, features: &self.features }
    }

    /// A row's value of one of the measurements.
    #[inline]
    pub fn measured(&self, row: usize, measurement: usize) -> f64 {
        self.rows[[row, self.column_of(measurement)]]
    }

    #[inline]
    pub fn column_of(&self, measurement: usize) -> usize {
        self.positions[self.features.measurements()[measurement]]
    }

    pub fn outputs(&self) -> usize {
        logits::outputs(self.classes)
    }

    /// The task of telling the classes apart by `data`, which has a row for each row of this set.
    pub fn task<'b>(&'b self, data: &'b Binned) -> Task<'b> {
        let target = Target::Classes { labels: self.labels, classes: self.classes };
        Task { weights: Some(&self.weights), ..Task::new(data, target) }
    }

    /// The task of a first-stage model.
    pub fn first_task(&self) -> Task<'_> {
        Task { shortlists: self.shortlists.as_deref(), ..self.task(&self.data) }
    }

    /// The random numbers for model `index` of a stage.
    pub fn rng(&self, stage: u64, index: usize) -> Rng {
        Rng::for_item(self.seed, stage << 32 | index as u64)
    }

    /// Folds for the first stage. A small set gets more folds, because it can spare fewer rows and is quick to fit.
    pub fn first_folds(&self) -> Result<Vec<u8>> {
        self.folds(if self.used.len() <= 2000 { 5 } else { 3 }, self.rng(0, 0))
    }

    /// The folds of a log. Other rows are dealt into `count`, each class in turn, so that every fold gets its share.
    pub fn folds(&self, count: u8, mut rng: Rng) -> Result<Vec<u8>> {
        if let Some(deal) = &self.deal {
            return memory::copy(&deal.folds);
        }
        let mut deck = memory::collect(self.used.iter().copied())?;
        rng.shuffle(&mut deck);
        let mut dealt: Vec<u64> =
            self.class_rows.iter().scan(0, |sum, rows| Some(std::mem::replace(sum, *sum + rows))).collect();
        let mut folds = memory::filled(0, self.labels.len())?;
        for row in deck {
            let dealt = &mut dealt[self.labels[row as usize] as usize];
            folds[row as usize] = (*dealt % u64::from(count)) as u8;
            *dealt += 1;
        }
        Ok(folds)
    }

    /// How the first stage's folds were made.
    pub fn record_of_folds(&self) -> Result<Folds> {
        let Some(deal) = &self.deal else {
            let classes = self.class_rows.iter().map(|&runs| ClassRuns { runs, rests_on_one_run: false }).collect();
            let (count, units) = (fold_count(&self.first_folds()?).into(), self.used.len() as u64);
            return Ok(Folds { by: FoldsBy::Random, count, units, classes });
        };
        Ok(deal.record.clone())
    }

    /// How many independent things the rows show: the units of a log, or else the rows themselves.
    pub fn units(&self) -> usize {
        self.deal.as_ref().map_or(self.used.len(), |deal| deal.record.units as usize)
    }

    /// The mean of a value for each of `rows`, and its standard error. The rows of one unit may all err together.
    pub fn mean_and_error(&self, rows: &[u32], values: &[f64], control: &Control) -> Result<(f64, f64)> {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let mut squares = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>();
        if let Some(Deal { units, .. }) = &self.deal {
            let mut sums = memory::filled(0.0, units.iter().max().map_or(0, |&last| last as usize + 1))?;
            control
                .walk(rows.iter().zip(values), |(&row, value)| sums[units[row as usize] as usize] += value - mean)?;
            squares = sums.iter().map(|sum| sum * sum).sum();
        }
        Ok((mean, squares.sqrt() / values.len() as f64))
    }

    /// The fewest rows in a leaf: as `wanted`, but at most a hundredth of the rows, or small sets would learn nothing.
    /// A tree sees about half of a rare class, which must be able to fill two leaves.
    pub fn leaf_rows(&self, wanted: usize) -> usize {
        let of_rare = rare_rows(&self.class_rows).map_or(wanted, |rows| rows as usize / 4);
        wanted.min(self.used.len() / 100).min(of_rare).max(2)
    }

    /// The weighted losses of `rows`, given the logits of all.
    pub fn losses<'b>(
        &'b self,
        rows: &'b [u32],
        logits: &'b [f64],
        control: &'b Control,
    ) -> impl Iterator<Item = Result<f64>> + 'b {
        let (mut prediction, outputs) = (Prediction::new(self.classes), self.outputs());
        rows.iter().map(move |&row| {
            control.check()?;
            let row = row as usize;
            Ok(f64::from(self.weights[row])
                * prediction.set(&logits[row * outputs..][..outputs]).loss(self.labels[row]))
        })
    }

    /// A signal's median in the rows of a class, or in all rows if the class has none. Of a category, the commonest code.
    pub fn typical(&self, signal: usize, vocabulary: Option<&Vocabulary>, class: Option<usize>) -> Result<f64> {
        let class = class.filter(|&class| self.class_rows[class] > 0);
        let rows = self.used.iter().map(|&row| row as usize);
        let of_class = rows.filter(|&row| class.is_none_or(|class| self.labels[row] as usize == class));
        let values = of_class.map(|row| self.rows[[row, self.positions[signal]]]).filter(|value| !value.is_nan());
        if let Some(codes) = vocabulary.map(Vocabulary::codes) {
            let mut counts = vec![0.0; codes.len()];
            values.filter_map(|held| position_of(codes, held)).for_each(|position| counts[position] += 1.0);
            let commonest = first_largest(counts.iter().copied());
            return Ok(if counts[commonest] > 0.0 { codes[commonest].into() } else { f64::NAN });
        }
        let mut values = memory::collect(values)?;
        // The lower of two middle values, so that a switch or a code keeps a value that it can have.
        let middle = values.len().saturating_sub(1) / 2;
        Ok(if values.is_empty() { f64::NAN } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 })
    }
}

/// Whether a wide table is narrowed. A recipe of fixed size is left as it was given.
pub(super) fn is_narrowed(options: &Options) -> bool {
    options.preset != Preset::Published && options.single.rounds.is_none()
}

pub(super) fn fold_count(folds: &[u8]) -> u8 {
    1 + folds.iter().copied().max().unwrap_or(0)
}

/// The weights with 0 for the rows of a fold, or `None` if that would leave no row.
pub(super) fn weights_without(fold: u8, folds: &[u8], weights: &[f32]) -> Result<Option<Vec<f32>>> {
    let others =
        memory::collect(weights.iter().zip(folds).map(|(&weight, &of)| if of == fold { 0.0 } else { weight }))?;
    Ok(others.iter().any(|&weight| weight > 0.0).then_some(others))
}

/// The bins of some features, for classes of these sizes.
pub(super) fn fit_bins(rows: impl Source, bins: usize, class_rows: &[u64], control: &Control) -> Result<Binning> {
    match rare_rows(class_rows) {
        Some(_) => Binning::fit_for_rare(rows, bins, control),
        None => Binning::fit(rows, bins, control),
    }
}

/// The size of the smallest class that can be learned, if it is rare.
fn rare_rows(class_rows: &[u64]) -> Option<u64> {
    let smallest = class_rows.iter().copied().filter(|&rows| rows >= LEAST_LEARNED_ROWS).min();
    smallest.filter(|rows| rows * ROWS_PER_RARE_ROW < class_rows.iter().sum())
}

fn weights_of(examples: &Examples, columns: &Columns) -> Result<Vec<f32>> {
    let Examples { rows, labels, weights, class_weights, .. } = *examples;
    for (list, count, noun) in [(weights, rows.nrows(), "row"), (class_weights, examples.classes.len(), "class")] {
        let Some(list) = list else { continue };
        ensure!(list.len() == count, InvalidArgument, "there are {} {noun} weights for {count}", list.len());
        if let Some(index) = list.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            fail!(BadData, "the weight of {noun} {index} is {}; it must be finite and not below 0", list[index]);
        }
    }
    // Each list is scaled to at most 1 first, so that no product or sum can overflow.
    let largest =
        |list: Option<&[f64]>| list.map_or(1.0, |list| list.iter().copied().fold(f64::MIN_POSITIVE, f64::max));
    let (row_scale, class_scale) = (largest(weights), largest(class_weights));
    let weight = |row: usize| {
        let own = weights.map_or(1.0, |weights| weights[row] / row_scale);
        let of_class = class_weights.map_or(1.0, |weights| weights[labels[row] as usize] / class_scale);
        if columns.is_blank(rows.row(row)) { 0.0 } else { own * of_class }
    };
    let weights = memory::collect((0..rows.nrows()).map(weight))?;
    let mean = weights.iter().sum::<f64>() / weights.iter().filter(|&&weight| weight > 0.0).count().max(1) as f64;
    // With a mean of 1, only a row that outweighs a million others is cut.
    memory::collect(weights.iter().map(|weight| LARGEST_WEIGHT.min((weight / mean.max(f64::MIN_POSITIVE)) as f32)))
}
