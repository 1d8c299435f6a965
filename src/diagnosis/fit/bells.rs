//! Fits the bells to all rows and without each fold, and sets the unknown flag's limits from the held-out rows.

use ndarray::{Array2, ArrayView1};

use super::super::bells::{Bell, Bells, Distances, Gaps, MOST_RELATED, Precision, Scale, straightened};
use super::super::logits::{Prediction, first_largest};
use super::super::reach::{Flag, Reach};
use super::training_set::{TrainingSet, fold_count};
use crate::base::stats::{long_quantile, quantile};
use crate::base::{Control, Result, memory, sort_few};
use crate::learn::linear::Cholesky;

/// A class's bell is fitted to at most this many rows: 128 for each related signal.
const MOST_CLASS_ROWS: usize = 8192;
/// Limits are set from at most this many held-out rows.
const MOST_JUDGED_ROWS: usize = 1 << 20;

/// A signal is skewed, as a gas concentration is, if it is never negative and its 90th percentile is over this many
/// times its median.
const SKEW: f64 = 4.0;
/// A signal's unit is at least this share of its spread over all classes, or a switch would have none.
const LEAST_UNIT: f64 = 0.05;
/// The unit of a constant, as a share of its size.
const CONSTANT_UNIT: f64 = 1e-3;
/// Beyond any measurement, and small enough that a square is finite.
const LARGEST_VALUE: f64 = 1e100;

/// An error code in one row would widen its class's bell until nothing looked strange. So a value is left out if it lies
/// this many times the width of its class's middle 96 % beyond that middle.
const FENCE_WIDTHS: f64 = 5.0;
const FENCE_SHARE: f64 = 0.02;

/// Added to each variance, so that signals which are constant or tied in training may stray a little.
const RIDGE: f64 = 0.01;
/// Each class starts with this many rows of unit spread, which keeps the bell of a handful of rows wide.
const PRIOR_ROWS: f64 = 2.0;
/// Gaps are filled with their likeliest values, and the covariance found again, this many times.
const REFITS: usize = 3;

/// A class with fewer held-out rows takes the limits of all classes together.
const LEAST_JUDGED_ROWS: f64 = 50.0;
const USUAL_SHARE: f64 = 0.9;
/// Floors for data that hardly varies.
const LEAST_USUAL: f64 = 0.25;
const LEAST_LIMIT: f64 = 0.05;

/// What fitting knows of one measurement.
struct Survey {
    scale: Scale,
    varies: bool,
    /// For each class, the scaled values that count.
    fences: Vec<(f64, f64)>,
}

/// The bells of all rows, and those without each fold.
pub(super) struct FittedBells<'a, 'rows> {
    training: &'a TrainingSet<'rows>,
    folds: Vec<u8>,
    /// The last is of all rows.
    bells: Vec<Bells>,
}

impl<'a, 'rows> FittedBells<'a, 'rows> {
    /// `None` if there are no measurements.
    pub fn new(training: &'a TrainingSet<'rows>, control: &Control) -> Result<Option<Self>> {
        let measurements = training.features.measurements().len();
        if measurements == 0 {
            return Ok(None);
        }
        let (samples, folds) = (sample_classes(training, control)?, training.first_folds()?);
        let surveys = control
            .part(0.0, 0.2)
            .map(0..measurements, |measurement, _| survey(training, &samples, measurement, control))?;
        let bells = control.part(0.2, 1.0).map(0..fold_count(&folds) + 1, |fold, control| {
            let others =
                |rows: &Vec<u32>| memory::collect(rows.iter().copied().filter(|&row| folds[row as usize] != fold));
            let mut totals = vec![0.0; training.classes];
            control.walk(training.used.iter().map(|&row| row as usize).filter(|&row| folds[row] != fold), |row| {
                totals[training.labels[row] as usize] += f64::from(training.weights[row]);
            })?;
            Sample { training, surveys: &surveys, classes: memory::try_collect(samples.iter().map(others))? }
                .bells(&totals, control)
        })?;
        Ok(Some(Self { training, folds, bells }))
    }

    /// Each row's logits from the bells that did not see it.
    pub fn held_out_logits(&self, control: &Control) -> Result<Vec<f64>> {
        const ROWS_PER_ITEM: usize = 4096;

        let outputs = self.training.outputs();
        let mut logits = memory::filled(0.0, self.folds.len() * outputs)?;
        control.for_each(logits.chunks_mut(ROWS_PER_ITEM * outputs).enumerate(), |(item, logits), control| {
            for (row, logits) in (item * ROWS_PER_ITEM..).zip(logits.chunks_exact_mut(outputs)) {
                control.check()?;
                self.without(row).logits(|measurement| self.training.measured(row, measurement), logits);
            }
            Ok(())
        })?;
        Ok(logits)
    }

    /// Limits that flag this share of the held-out `rows`, each judged by the class that its `logits` make likeliest.
    pub fn flag(&self, false_flags: f64, rows: &[u32], logits: &[f64], control: &Control) -> Result<Flag> {
        let (training, outputs) = (self.training, self.training.outputs());
        let (mut prediction, mut all) = (Prediction::new(training.classes), Vec::new());
        let mut by_class = memory::filled(Vec::new(), training.classes)?;
        for (done, &row) in rows.iter().enumerate().step_by(rows.len().div_ceil(MOST_JUDGED_ROWS)) {
            control.step(done, rows.len())?;
            let row = row as usize;
            let class =
                first_largest(prediction.set(&logits[row * outputs..][..outputs]).probabilities().iter().copied());
            if let Some(found) = self.without(row).distances(class, |measurement| training.measured(row, measurement)) {
                memory::push(&mut by_class[class], found)?;
                memory::push(&mut all, found)?;
            }
        }
        let of_all = reach(&all, false_flags, control)?;
        let is_enough = |rows: usize| rows as f64 >= LEAST_JUDGED_ROWS.max(1.0 / false_flags);
        let of_class = |own: &Vec<_>| if is_enough(own.len()) { reach(own, false_flags, control) } else { Ok(of_all) };
        Ok(Flag { false_flags, reaches: memory::try_collect(by_class.iter().map(of_class))? })
    }

    pub fn of_all_rows(mut self) -> Bells {
        self.bells.swap_remove(self.bells.len() - 1)
    }

    fn without(&self, row: usize) -> &Bells {
        &self.bells[usize::from(self.folds[row])]
    }
}

fn reach(rows: &[Distances], false_flags: f64, control: &Control) -> Result<Reach> {
    let top = |share: f64, of: &dyn Fn(&Distances) -> f64| {
        long_quantile(&mut memory::collect(rows.iter().map(of))?, share, control)
    };
    let usual = Distances {
        level: top(USUAL_SHARE, &|row| row.level)?.max(LEAST_USUAL),
        relation: top(USUAL_SHARE, &|row| row.relation)?.max(LEAST_USUAL),
        overall: top(USUAL_SHARE, &|row| row.overall)?.max(LEAST_USUAL),
    };
    let unlimited = Reach { usual, limit: 1.0 };
    Ok(Reach { usual, limit: top(1.0 - false_flags, &|&row| unlimited.strangeness(row))?.max(LEAST_LIMIT) })
}

/// Each class's rows, thinned evenly.
fn sample_classes(training: &TrainingSet, control: &Control) -> Result<Vec<Vec<u32>>> {
    let room = |&rows: &u64| memory::with_capacity(MOST_CLASS_ROWS.min(rows as usize));
    let (mut samples, mut seen) =
        (memory::try_collect(training.class_rows.iter().map(room))?, vec![0; training.classes]);
    control.walk(&training.used, |&row| {
        let class = training.labels[row as usize] as usize;
        seen[class] += 1;
        if seen[class] * MOST_CLASS_ROWS as u64 > samples[class].len() as u64 * training.class_rows[class] {
            samples[class].push(row);
        }
    })?;
    Ok(samples)
}

fn survey(training: &TrainingSet, samples: &[Vec<u32>], measurement: usize, control: &Control) -> Result<Survey> {
    let known = |rows: &Vec<u32>| {
        control.check()?;
        let values = rows.iter().map(|&row| training.measured(row as usize, measurement));
        memory::collect(values.filter(|value| !value.is_nan()).map(|value| value.clamp(-LARGEST_VALUE, LARGEST_VALUE)))
    };
    let mut classes = memory::try_collect(samples.iter().map(known))?;
    let mut all = memory::collect(classes.iter().flatten().copied())?;
    let (median, knee) = (long_quantile(&mut all, 0.5, control)?, knee(&mut all, control)?);
    let centre = if all.is_empty() { 0.0 } else { straightened(median, knee) };

    let (mut fences, mut spreads) = (Vec::new(), Vec::new());
    all.clear();
    for values in &mut classes {
        control.walk(&mut *values, |value| *value = straightened(*value, knee) - centre)?;
        let (low, high) = (quantile(values, FENCE_SHARE), quantile(values, 1.0 - FENCE_SHARE));
        let margin = if high > low { FENCE_WIDTHS * (high - low) } else { f64::INFINITY };
        fences.push(if values.is_empty() { (-margin, margin) } else { (low - margin, high + margin) });
        values.retain(|value| (low - margin..=high + margin).contains(value));
        spreads.extend((!values.is_empty()).then(|| spread(values)));
        memory::extend(&mut all, values.iter().copied())?;
    }
    let overall = spread(&all);
    // Less than this is rounding.
    let varies = overall > (1e-12 * centre.abs()).max(1.0 / LARGEST_VALUE);
    let unit = match varies {
        true => quantile(&mut spreads, 0.5).max(LEAST_UNIT * overall),
        false => CONSTANT_UNIT * centre.abs().max(1.0),
    };
    fences.iter_mut().for_each(|(low, high)| (*low, *high) = (*low / unit, *high / unit));
    Ok(Survey { scale: Scale { knee, centre, gain: 1.0 / unit }, varies, fences })
}

/// The 10th percentile of a skewed signal's positive values, or 0 if it is not skewed.
fn knee(values: &mut [f64], control: &Control) -> Result<f64> {
    let (median, top) = (long_quantile(values, 0.5, control)?, long_quantile(values, 0.9, control)?);
    if !(median > 0.0 && top > SKEW * median) || values.iter().any(|&value| value < 0.0) {
        return Ok(0.0);
    }
    let mut positive = memory::collect(values.iter().copied().filter(|&value| value > 0.0))?;
    Ok(long_quantile(&mut positive, 0.1, control)?.max(1.0 / LARGEST_VALUE))
}

fn spread(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / values.len() as f64).sqrt()
}

/// The rows that one set of bells is fitted to.
struct Sample<'a, 'rows> {
    training: &'a TrainingSet<'rows>,
    surveys: &'a [Survey],
    classes: Vec<Vec<u32>>,
}

/// A measurement's weight of known rows in a class, their mean and their variance.
#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    mean: f64,
    variance: f64,
}

/// Reads one measurement off the rows of one class.
struct Gauge {
    column: usize,
    scale: Scale,
    fences: (f64, f64),
}

impl Gauge {
    /// A scaled value, or NaN if it is missing or beyond its fences.
    #[inline(always)]
    fn read(&self, row: ArrayView1<f64>) -> f64 {
        let value = self.scale.apply(row[self.column]);
        if (self.fences.0..=self.fences.1).contains(&value) { value } else { f64::NAN }
    }
}

impl Sample<'_, '_> {
    /// `totals` has the weight of each class.
    fn bells(&self, totals: &[f64], control: &Control) -> Result<Bells> {
        let moments = memory::try_collect((0..totals.len()).map(|class| self.moments(class, control)))?;
        let related = self.most_telling(&moments, control)?;
        let bell = |(class, moments): (usize, &Vec<Moments>)| {
            let (precision, ln_determinant) = self.precision(class, &related, moments, control)?;
            control.step(class, totals.len())?;
            Ok(Bell {
                levels: memory::collect(moments.iter().map(|of| (of.mean, 1.0 / (of.variance + RIDGE).sqrt())))?,
                precision,
                height: libm::log(totals[class] + 0.5) - 0.5 * ln_determinant,
            })
        };
        let classes = memory::try_collect(moments.iter().enumerate().map(bell))?;
        Ok(Bells { scales: memory::collect(self.surveys.iter().map(|survey| survey.scale))?, related, classes })
    }

    /// A class's rows, each with its weight. The weights have the mean 1, as the prior counts in rows.
    fn weighted(&self, class: usize) -> impl Iterator<Item = (ArrayView1<'_, f64>, f64)> {
        let rows =
            self.classes[class].iter().map(|&row| (row as usize, f64::from(self.training.weights[row as usize])));
        let mean = rows.clone().map(|(_, weight)| weight).sum::<f64>() / self.classes[class].len() as f64;
        rows.map(move |(row, weight)| (self.training.rows.row(row), weight / mean))
    }

    fn gauge(&self, class: usize, measurement: usize) -> Gauge {
        let Survey { scale, fences, .. } = &self.surveys[measurement];
        Gauge { column: self.training.column_of(measurement), scale: *scale, fences: fences[class] }
    }

    fn moments(&self, class: usize, control: &Control) -> Result<Vec<Moments>> {
        let gauges = memory::collect((0..self.surveys.len()).map(|measurement| self.gauge(class, measurement)))?;
        let mut sums = memory::filled((0.0, 0.0, 0.0), gauges.len())?;
        for (row, weight) in self.weighted(class) {
            control.check()?;
            for (gauge, (total, sum, squares)) in gauges.iter().zip(&mut sums) {
                let value = gauge.read(row);
                if !value.is_nan() {
                    (*total, *sum, *squares) =
                        (*total + weight, *sum + weight * value, *squares + weight * value * value);
                }
            }
        }
        memory::collect(sums.into_iter().map(|(weight, sum, squares): (f64, f64, f64)| {
            let mean = if weight > 0.0 { sum / weight } else { 0.0 };
            Moments { weight, mean, variance: ((squares - sum * mean).max(0.0) + PRIOR_ROWS) / (weight + PRIOR_ROWS) }
        }))
    }

    /// The measurements whose own bells tell the classes apart best: those that knowing the class narrows most.
    fn most_telling(&self, moments: &[Vec<Moments>], control: &Control) -> Result<Vec<usize>> {
        let narrowing = |measurement: usize| {
            control.check()?;
            let classes = || moments.iter().map(|of_class| of_class[measurement]);
            let total = classes().map(|of| of.weight).sum::<f64>().max(f64::MIN_POSITIVE);
            let mean_of =
                |value: &dyn Fn(Moments) -> f64| classes().map(|of| of.weight * value(of)).sum::<f64>() / total;
            let mean = mean_of(&|of| of.mean);
            let variance = mean_of(&|of| of.variance + (of.mean - mean) * (of.mean - mean));
            Ok((libm::log(variance + RIDGE) - mean_of(&|of| libm::log(of.variance + RIDGE)), measurement))
        };
        let varying = (0..self.surveys.len()).filter(|&measurement| self.surveys[measurement].varies);
        let mut ranked = memory::try_collect(varying.map(narrowing))?;
        sort_few(&mut ranked, |one, other| other.0.total_cmp(&one.0))?;
        let mut related: Vec<usize> =
            ranked.into_iter().take(MOST_RELATED).map(|(_, measurement)| measurement).collect();
        related.sort_unstable();
        Ok(related)
    }

    /// The inverse of a class's covariance, and the logarithm of the covariance's determinant.
    fn precision(
        &self,
        class: usize,
        related: &[usize],
        of: &[Moments],
        control: &Control,
    ) -> Result<(Precision, f64)> {
        let size = related.len();
        // At first the signals are taken as unrelated, which fills a gap with its mean.
        let alone = |row: usize, column: usize| if row == column { 1.0 / of[related[row]].variance } else { 0.0 };
        let (mut precision, mut ln_determinant) = (Precision::new(size, alone)?, 0.0);
        // Only the rows with gaps are summed again in each fit.
        let (mut of_whole_rows, mut total) = (Array2::<f64>::eye(size) * PRIOR_ROWS, PRIOR_ROWS);
        let (mut gapped, mut weights) = (Vec::new(), Vec::new());
        let cells = of_whole_rows.as_slice_mut().expect("a new array is contiguous");
        let deviations = &mut [0.0; MOST_RELATED][..size];
        let gauges = memory::collect(related.iter().map(|&at| (self.gauge(class, at), of[at].mean)))?;
        for (row, weight) in self.weighted(class) {
            control.check()?;
            for (deviation, (gauge, mean)) in deviations.iter_mut().zip(&gauges) {
                *deviation = gauge.read(row) - mean;
            }
            if deviations.iter().any(|deviation| deviation.is_nan()) {
                memory::extend(&mut gapped, deviations.iter().copied())?;
                memory::push(&mut weights, weight)?;
            } else {
                add_products(deviations, weight, cells);
            }
            total += weight;
        }
        for _ in 0..=REFITS {
            let mut sums = of_whole_rows.clone();
            let cells = sums.as_slice_mut().expect("a new array is contiguous");
            for (row, &weight) in weights.iter().enumerate() {
                control.check()?;
                deviations.copy_from_slice(&gapped[row * size..][..size]);
                fill_gaps(deviations, &precision, |place, variance| cells[place * (size + 1)] += weight * variance);
                add_products(deviations, weight, cells);
            }
            sums /= total;
            // The share keeps the matrix positive where a class is so wide that rounding outweighs the ridge.
            sums.diag_mut().mapv_inplace(|variance| variance * (1.0 + 1e-9) + RIDGE);
            let factor = Cholesky::new(sums.view())?;
            let inverse = factor.inverse()?;
            (precision, ln_determinant) =
                (Precision::new(size, |row, column| inverse[[row, column]])?, factor.ln_determinant());
            if weights.is_empty() {
                break;
            }
        }
        Ok((precision, ln_determinant))
    }
}

/// Adds the weighted products of a row's deviations to the lower triangle of `cells`.
fn add_products(deviations: &[f64], weight: f64, cells: &mut [f64]) {
    for (place, deviation) in deviations.iter().enumerate() {
        let sums = cells[place * deviations.len()..][..=place].iter_mut().zip(deviations);
        sums.for_each(|(sum, other)| *sum += weight * deviation * other);
    }
}

/// Gives each gap its likeliest value, and tells `uncertain` the variance that is left around it.
#[inline(never)]
fn fill_gaps(deviations: &mut [f64], precision: &Precision, mut uncertain: impl FnMut(usize, f64)) {
    let mut gaps = Gaps::of(deviations);
    gaps.factor(precision);
    gaps.places().for_each(|place| deviations[place] = 0.0);
    let pulls = precision.pulls(deviations);
    let mut solved = gaps.solved(|place| -pulls[place]);
    for (gap, place) in gaps.places().enumerate().rev() {
        let pivot = gaps.at(gap, gap);
        deviations[place] = solved[gap] / pivot;
        (0..gap).for_each(|earlier| solved[earlier] -= gaps.at(gap, earlier) * deviations[place]);
        uncertain(place, 1.0 / (pivot * pivot));
    }
}
