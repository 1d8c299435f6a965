//! Models each class by a *bell*: a Student's t distribution with the mean and covariance of its measurements.
//!
//! Bells can see that two signals have stopped moving together, or that a row is far from all training rows. Trees
//! cannot. So the bells are one more member of the first stage, and they also give the unknown flag. If a value is
//! missing, the marginal distribution of the other signals is used. A row costs classes × signals² operations, for at
//! most 64 signals.

use fearless_simd::Level;

use crate::base::{Result, dispatch, memory};

/// The most signals whose relations a bell holds.
pub(super) const MOST_RELATED: usize = 64;

/// A bell's density is Student's t with this many degrees of freedom, so that one wild reading does not decide a row.
const TAILS: f64 = 5.0;

/// A scaled value is cut here, which keeps every sum finite.
pub(super) const LARGEST_SCALED: f64 = 1e6;

/// The sums that a product with the precision keeps in registers.
const LANES: usize = 16;

/// Far below any fitted precision. Only a damaged file could give a smaller pivot.
const LEAST_PIVOT: f64 = 1e-30;

/// How far a class's logit may lie under the best one's.
const LARGEST_LEAD: f64 = 1e3;

/// Brings a measurement to the spread that it has within a class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    /// For a skewed signal, the size from which it is read on a logarithmic scale; otherwise 0.
    pub knee: f64,
    pub centre: f64,
    pub gain: f64,
}

impl Scale {
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        ((straightened(value, self.knee) - self.centre) * self.gain).clamp(-LARGEST_SCALED, LARGEST_SCALED)
    }
}

#[inline]
pub(super) fn straightened(value: f64, knee: f64) -> f64 {
    if knee > 0.0 { libm::asinh(value / knee) } else { value }
}

/// The inverse of a covariance, in bands of [`LANES`] rows that lie column after column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Precision {
    size: usize,
    bands: Vec<[f64; LANES]>,
}

impl Precision {
    /// The symmetric matrix whose lower triangle `entry` gives by row and column.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let band = |at: usize| {
            let (first, column) = (at / size * LANES, at % size);
            let of_row = |row: usize| if row < size { entry(row.max(column), row.min(column)) } else { 0.0 };
            std::array::from_fn(|lane| of_row(first + lane))
        };
        Ok(Self { size, bands: memory::collect((0..size.div_ceil(LANES) * size).map(band))? })
    }

    #[inline]
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.bands[row / LANES * self.size + column][row % LANES]
    }

    /// The product with a row's deviations from the mean, of which a missing one is 0.
    #[inline]
    pub fn pulls(&self, deviations: &[f64]) -> [f64; MOST_RELATED] {
        let mut pulls = [0.0; MOST_RELATED];
        let bands = pulls.as_chunks_mut::<LANES>().0.iter_mut().zip(self.bands.chunks_exact(self.size.max(1)));
        dispatch!(Level::new(), _ => for (pulls, band) in bands {
            let mut sums = [0.0; LANES];
            for (column, &deviation) in band.iter().zip(deviations) {
                sums.iter_mut().zip(column).for_each(|(sum, entry)| *sum += entry * deviation);
            }
            *pulls = sums;
        });
        pulls
    }
}

/// The related signals that a row lacks, and the Cholesky factor L of their part of a precision.
pub(super) struct Gaps {
    places: [u8; MOST_RELATED],
    count: usize,
    /// The lower triangle, row after row.
    factor: [f64; MOST_RELATED * (MOST_RELATED + 1) / 2],
}

impl Gaps {
    pub fn of(scaled: &[f64]) -> Self {
        let mut gaps = Self { places: [0; MOST_RELATED], count: 0, factor: [0.0; _] };
        for (place, _) in scaled.iter().enumerate().filter(|(_, value)| value.is_nan()) {
            gaps.places[gaps.count] = place as u8;
            gaps.count += 1;
        }
        gaps
    }

    pub fn places(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.places[..self.count].iter().map(|&place| usize::from(place))
    }

    pub fn factor(&mut self, precision: &Precision) {
        for gap in 0..self.count {
            let place = usize::from(self.places[gap]);
            let row = self.solved_up_to(gap, |other| precision.at(place, other));
            let pivot = precision.at(place, place) - dot(&row[..gap], &row);
            let start = gap * (gap + 1) / 2;
            self.factor[start..][..gap].copy_from_slice(&row[..gap]);
            self.factor[start + gap] = pivot.max(LEAST_PIVOT).sqrt();
        }
    }

    /// The entry of L at a row and a column, which count gaps.
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.factor[row * (row + 1) / 2 + column]
    }

    /// L⁻¹ times the vector that `value` gives for each gap's place.
    pub fn solved(&self, value: impl Fn(usize) -> f64) -> [f64; MOST_RELATED] {
        self.solved_up_to(self.count, value)
    }

    fn solved_up_to(&self, count: usize, value: impl Fn(usize) -> f64) -> [f64; MOST_RELATED] {
        let mut solved = [0.0; MOST_RELATED];
        for (gap, place) in self.places().enumerate().take(count) {
            let row = &self.factor[gap * (gap + 1) / 2..][..=gap];
            // Only a damaged file could reach the bound.
            solved[gap] = ((value(place) - dot(&row[..gap], &solved)) / row[gap]).clamp(-1e50, 1e50);
        }
        solved
    }
}

#[inline]
fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).fold(0.0, |sum, (one, other)| sum + one * other)
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Bell {
    /// For each scaled measurement, its mean and one over its standard deviation.
    pub levels: Vec<(f64, f64)>,
    /// Of the related measurements.
    pub precision: Precision,
    /// The logarithm of the class's number of rows, less half the logarithm of the covariance's determinant.
    pub height: f64,
}

/// Three ways in which a row can lie far from a bell, each in standard deviations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Distances {
    /// The largest deviation of one signal from its mean.
    pub level: f64,
    /// The largest deviation of one signal from what the others foretell.
    pub relation: f64,
    /// The Mahalanobis distance over the root of the number of signals.
    pub overall: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Bells {
    /// One for each measurement.
    pub scales: Vec<Scale>,
    /// The measurements whose relations count, rising.
    pub related: Vec<usize>,
    pub classes: Vec<Bell>,
}

impl Bells {
    /// Writes the logits of a row whose measurements `value` gives. Allocates nothing.
    #[inline]
    pub fn logits(&self, value: impl Fn(usize) -> f64, logits: &mut [f64]) {
        let (scaled, mut of_two) = (self.scaled(value), [0.0; 2]);
        let scaled = &scaled[..self.related.len()];
        let densities = if logits.len() == 1 { &mut of_two } else { &mut *logits };
        if scaled.iter().any(|value| value.is_nan()) {
            self.densities_with_gaps(scaled, densities);
        } else {
            for (density, bell) in densities.iter_mut().zip(&self.classes) {
                *density = bell.height - fall(self.pulls(bell, scaled).1, scaled.len());
            }
        }
        let best = densities.iter().copied().fold(f64::MIN, f64::max);
        densities.iter_mut().for_each(|density| *density = (*density - best).max(-LARGEST_LEAD));
        if let [logit] = logits {
            *logit = of_two[1] - of_two[0];
        }
    }

    /// Apart from the rest, so that only a row with gaps needs the stack for them.
    #[inline(never)]
    fn densities_with_gaps(&self, scaled: &[f64], densities: &mut [f64]) {
        let mut gaps = Gaps::of(scaled);
        for (density, bell) in densities.iter_mut().zip(&self.classes) {
            gaps.factor(&bell.precision);
            let (pulls, squared) = self.pulls(bell, scaled);
            let explained = &gaps.solved(|place| pulls[place])[..gaps.count];
            let widening = (0..gaps.count).fold(0.0, |sum, gap| sum + libm::log(gaps.at(gap, gap)));
            *density = bell.height - widening - fall(squared - dot(explained, explained), scaled.len() - gaps.count);
        }
    }

    /// How far a row lies from a class, or `None` if it has no measurement. Allocates nothing.
    pub fn distances(&self, class: usize, value: impl Fn(usize) -> f64) -> Option<Distances> {
        let (bell, mut scaled) = (&self.classes[class], [0.0; MOST_RELATED]);
        let (mut level, mut related) = (f64::NAN, self.related.iter().zip(&mut scaled).peekable());
        for (measurement, (scale, (mean, gain))) in self.scales.iter().zip(&bell.levels).enumerate() {
            let own = scale.apply(value(measurement));
            level = level.max((own - mean).abs() * gain);
            if let Some((_, place)) = related.next_if(|(next, _)| **next == measurement) {
                *place = own;
            }
        }
        let scaled = &scaled[..self.related.len()];
        let (relation, overall) = if scaled.iter().any(|value| value.is_nan()) {
            self.relations_with_gaps(bell, scaled)
        } else {
            let (pulls, squared) = self.pulls(bell, scaled);
            let residuals =
                (0..scaled.len()).map(|place| pulls[place] * pulls[place] / bell.precision.at(place, place));
            (residuals.fold(0.0, f64::max), squared / scaled.len().max(1) as f64)
        };
        (!level.is_nan()).then(|| Distances { level, relation: relation.sqrt(), overall: overall.max(0.0).sqrt() })
    }

    /// The squares of [`Distances::relation`] and [`Distances::overall`], among the signals that a row has.
    #[inline(never)]
    fn relations_with_gaps(&self, bell: &Bell, scaled: &[f64]) -> (f64, f64) {
        // In a tuple, the gaps would take their stack twice.
        let mut gaps = Gaps::of(scaled);
        let precision = &bell.precision;
        gaps.factor(precision);
        let (pulls, squared) = self.pulls(bell, scaled);
        let explained = &gaps.solved(|place| pulls[place])[..gaps.count];
        let residual = |place: usize| {
            let ties = &gaps.solved(|gap| precision.at(place, gap))[..gaps.count];
            let pull = pulls[place] - dot(ties, explained);
            pull * pull / (precision.at(place, place) - dot(ties, ties)).max(LEAST_PIVOT)
        };
        let relation = (0..scaled.len()).filter(|&place| !scaled[place].is_nan()).map(residual).fold(0.0, f64::max);
        (relation, (squared - dot(explained, explained)) / (scaled.len() - gaps.count).max(1) as f64)
    }

    #[inline]
    fn scaled(&self, value: impl Fn(usize) -> f64) -> [f64; MOST_RELATED] {
        let mut scaled = [0.0; MOST_RELATED];
        for (place, &measurement) in scaled.iter_mut().zip(&self.related) {
            *place = self.scales[measurement].apply(value(measurement));
        }
        scaled
    }

    /// The precision times a row's deviations, and the squared distance that it gives with each gap at its mean.
    #[inline]
    fn pulls(&self, bell: &Bell, scaled: &[f64]) -> ([f64; MOST_RELATED], f64) {
        let mut deviations = [0.0; MOST_RELATED];
        for ((deviation, value), &measurement) in deviations.iter_mut().zip(scaled).zip(&self.related) {
            *deviation = if value.is_nan() { 0.0 } else { value - bell.levels[measurement].0 };
        }
        let deviations = &deviations[..scaled.len()];
        let pulls = bell.precision.pulls(deviations);
        (pulls, dot(deviations, &pulls))
    }
}

/// How far the logarithm of the density falls at a squared distance.
#[inline]
fn fall(squared: f64, signals: usize) -> f64 {
    (signals as f64 + TAILS) / 2.0 * libm::log1p(squared.max(0.0) / TAILS)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};

    use super::*;
    use crate::base::Rng;
    use crate::learn::linear::Cholesky;

    /// Two classes with the given rows and columns of two fixed covariances.
    fn bells_of(kept: &[usize]) -> Bells {
        let mut rng = Rng::new(1);
        let mut bell = |mean: f64| {
            let mixing = Array2::from_shape_simple_fn((20, 20), || rng.normal());
            let covariance = mixing.dot(&mixing.t()).select(Axis(0), kept).select(Axis(1), kept);
            let factor = Cholesky::new(covariance.view()).unwrap();
            let inverse = factor.inverse().unwrap();
            Bell {
                levels: (0..kept.len()).map(|at| (mean, 1.0 / covariance[[at, at]].sqrt())).collect(),
                precision: Precision::new(kept.len(), |row, column| inverse[[row, column]]).unwrap(),
                height: -0.5 * factor.ln_determinant(),
            }
        };
        let scales = vec![Scale { knee: 0.0, centre: 0.0, gain: 1.0 }; kept.len()];
        Bells { scales, related: (0..kept.len()).collect(), classes: vec![bell(0.0), bell(1.0)] }
    }

    #[test]
    fn a_row_with_gaps_is_judged_as_by_bells_that_never_had_those_signals() {
        let kept: Vec<usize> = (0..20).filter(|signal| signal % 3 != 1).collect();
        let (all, fewer) = (bells_of(&Vec::from_iter(0..20)), bells_of(&kept));
        let with_gaps = |signal: usize| if kept.contains(&signal) { libm::sin(signal as f64) * 5.0 } else { f64::NAN };
        let without = |at: usize| with_gaps(kept[at]);
        let (mut found, mut expected) = ([0.0], [0.0]);
        all.logits(with_gaps, &mut found);
        fewer.logits(without, &mut expected);
        let (one, other) = (all.distances(1, with_gaps).unwrap(), fewer.distances(1, without).unwrap());
        let pairs = [
            (found[0], expected[0]),
            (one.level, other.level),
            (one.relation, other.relation),
            (one.overall, other.overall),
        ];
        assert!(pairs.iter().all(|(one, other)| other.abs() > 0.1 && (one - other).abs() < 1e-6), "{pairs:?}");
        assert_eq!(all.distances(0, |_| f64::NAN), None);
    }
}
