//! The training set: checked examples, binned once for every model that will learn from them.

use ndarray::ArrayView2;

use super::super::examples::{Examples, check_labels, check_rows};
use super::super::logits::{self, Prediction};
use crate::base::{Columns, Control, Result, Rng, ensure, fail, limits, memory};
use crate::learn::boost::{Binned, Binning, LARGEST_WEIGHT, MOST_BINS, Target, Task};

/// A class with under one row in this many fills less than four bins, so bins of equal size would blur its edges.
const ROWS_PER_RARE_ROW: u64 = 64;
/// A class with fewer rows cannot be learned, and should not change how the others are.
const LEAST_LEARNED_ROWS: u64 = 5;

pub(super) struct TrainingSet<'a> {
    pub rows: ArrayView2<'a, f64>,
    pub labels: &'a [u32],
    pub classes: usize,
    /// Each row's weight: 0 for one that is left out, and 1 on average for the others.
    pub weights: Vec<f32>,
    /// The rows that have a weight.
    pub used: Vec<u32>,
    pub class_rows: Vec<u64>,
    pub binning: Binning,
    pub data: Binned,
    seed: u64,
}

impl<'a> TrainingSet<'a> {
    pub fn new(examples: &Examples<'a>, columns: &Columns, seed: u64, control: &Control) -> Result<Self> {
        let Examples { rows, labels, .. } = *examples;
        let classes = examples.classes.len();
        ensure!(rows.nrows() > 0, BadData, "there are no rows to learn from");
        ensure!(rows.ncols() > 0, BadData, "there are no columns to learn from");
        limits::BOOST_SCORES.check(rows.nrows() as u64 * logits::outputs(classes) as u64)?;
        check_rows(rows, columns, control)?;
        check_labels(labels, rows.nrows(), classes)?;

        let weights = weights_of(examples, columns)?;
        let used = memory::collect((0..rows.nrows() as u32).filter(|&row| weights[row as usize] > 0.0))?;
        let mut class_rows = vec![0; classes];
        used.iter().for_each(|&row| class_rows[labels[row as usize] as usize] += 1);
        match (0..classes).filter(|&class| class_rows[class] > 0).collect::<Vec<_>>()[..] {
            [] => fail!(BadData, "there are no rows to learn from: each is empty or has the weight 0"),
            [only] => fail!(BadData, "there is only one class, {:?}; diagnosis needs two", examples.classes[only]),
            _ => {}
        }

        let binning = fit_bins(rows, MOST_BINS, &class_rows, control)?;
        let data = binning.bin(rows, control)?;
        Ok(Self { rows, labels, classes, weights, used, class_rows, binning, data, seed })
    }

    pub fn outputs(&self) -> usize {
        logits::outputs(self.classes)
    }

    /// The task of telling the classes apart by `data`, which has a row for each row of this set.
    pub fn task<'b>(&'b self, data: &'b Binned) -> Task<'b> {
        let target = Target::Classes { labels: self.labels, classes: self.classes };
        Task { weights: Some(&self.weights), ..Task::new(data, target) }
    }

    /// The random numbers for model `index` of a stage.
    pub fn rng(&self, stage: u64, index: usize) -> Rng {
        Rng::for_item(self.seed, stage << 32 | index as u64)
    }

    /// Deals the rows into folds, each class in turn, so that every fold gets its share of each.
    pub fn folds(&self, count: u8, mut rng: Rng) -> Result<Vec<u8>> {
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

    /// A column's median in the rows of a class, or in all rows if the class has none.
    pub fn typical(&self, column: usize, class: Option<usize>) -> Result<f64> {
        let class = class.filter(|&class| self.class_rows[class] > 0);
        let rows = self.used.iter().map(|&row| row as usize);
        let of_class = rows.filter(|&row| class.is_none_or(|class| self.labels[row] as usize == class));
        let mut values = memory::collect(of_class.map(|row| self.rows[[row, column]]).filter(|value| !value.is_nan()))?;
        // The lower of two middle values, so that a switch or a code keeps a value that it can have.
        let middle = values.len().saturating_sub(1) / 2;
        Ok(if values.is_empty() { f64::NAN } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 })
    }
}

/// The bins of some features, for classes of these sizes.
pub(super) fn fit_bins(rows: ArrayView2<f64>, bins: usize, class_rows: &[u64], control: &Control) -> Result<Binning> {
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
