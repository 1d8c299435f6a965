//! Finds the tags that a curve may predict better, and the inputs for each.
//!
//! A tag's *candidates* are the tags closest to it, and those along which its linear error bends or spreads. Broken
//! lines of a few candidates, and their products, are fitted by least squares and judged on unseen blocks. That takes
//! about 2 ms for a tag, where a network takes 100.

use fearless_simd::Level;

use super::curve::CURVE_INPUTS;
use super::sample::{FOLDS, Sample};
use crate::anomaly::monitor::algebra::{RIDGE, Relations, largest, padded};
use crate::base::stats::quantile;
use crate::base::{Control, Result, memory};
use crate::learn::linear::Triangle;
use crate::learn::nn::add_transposed_product;

/// Enough rows to tell a bend from noise.
const MOST_ROWS: usize = 2048;
/// With fewer usable rows than this, a curve would only follow noise.
pub const FEWEST_ROWS: usize = 250;
/// An input's range is cut into this many bins of equal count. A line breaks at every second edge.
const BINS: usize = 8;
/// The terms of one input: its value, and a hinge at each break.
const LINE_TERMS: usize = 1 + BINS / 2;
/// The candidates that each of the three tests adds.
const CANDIDATES_PER_TEST: usize = 3;
/// A tag with more of its readings missing would too often leave a curve silent.
const LEAST_PRESENT: f64 = 0.8;
/// One more input must bring the squared error down to this share.
const WORTH_AN_INPUT: f64 = 0.85;
/// Keeps terms that are alike from taking large, opposed weights. It is small beside their variances.
const TERM_RIDGE: f64 = 1e-4;

/// The inputs that served a tag best.
pub struct Trial {
    pub tag: usize,
    pub inputs: Vec<usize>,
    /// The squared error on unseen rows, as a share of the linear relation's.
    pub share: f64,
}

/// How the linear errors of all tags depend on one input.
struct Profile {
    edges: [f32; BINS - 1],
    /// For each tag, how much of its error the input's bins explain.
    bends: Vec<f32>,
    /// Likewise for the size of its error, which shows a product of two inputs.
    spreads: Vec<f32>,
}

/// Tries each tag that varies.
pub fn try_all(sample: &Sample, relations: &Relations, control: &Control) -> Result<Vec<Trial>> {
    let rows = memory::collect((0..sample.len).step_by(sample.len.div_ceil(MOST_ROWS)))?;
    let profiles = control.part(0.0, 0.2).map(0..sample.tags, |input, _| profile(sample, &rows, input))?;
    let trials = control.part(0.2, 1.0).map(0..sample.tags, |tag, _| {
        let mut candidates = Vec::new();
        for test in (0..CANDIDATES_PER_TEST).flat_map(|_| 0..3) {
            let test = |input, it: &Profile| [relations.closeness(tag, input), it.bends[tag], it.spreads[tag]][test];
            let open = (0..sample.tags).filter(|input| *input != tag && !candidates.contains(input));
            let best = largest(open.filter_map(|input| Some((input, test(input, profiles[input].as_ref()?)))));
            candidates.extend(best.map(|(input, _)| input));
        }
        let usable = memory::collect(rows.iter().copied().filter(|&row| sample.has(row, tag, &candidates)))?;
        if profiles[tag].is_none() || candidates.is_empty() || usable.len() < FEWEST_ROWS {
            return Ok(None);
        }
        let edges: Vec<_> = candidates.iter().filter_map(|&input| Some(profiles[input].as_ref()?.edges)).collect();
        let (chosen, error) = Lines::new(sample, &usable, tag, &candidates, &edges)?.best();
        let linear: f64 = usable.iter().map(|&row| f64::from(sample.linear_errors(row)[tag]).powi(2)).sum();
        let share = error / (linear / usable.len() as f64 + RIDGE);
        let mut inputs: Vec<usize> = chosen.into_iter().map(|at| candidates[at]).collect();
        inputs.sort_unstable();
        Ok(Some(Trial { tag, inputs, share }))
    })?;
    memory::collect(trials.into_iter().flatten())
}

/// `None` for a tag that is constant, or too often missing.
fn profile(sample: &Sample, rows: &[usize], input: usize) -> Result<Option<Profile>> {
    let values = rows.iter().map(|&row| f64::from(sample.row(row)[input]));
    let mut values = memory::collect(values.filter(|value| !value.is_nan()))?;
    if (values.len() as f64) < LEAST_PRESENT * rows.len() as f64 || values.iter().all(|&value| value == values[0]) {
        return Ok(None);
    }
    let edges = std::array::from_fn(|edge| quantile(&mut values, (edge + 1) as f64 / BINS as f64) as f32);
    let width = padded(sample.tags);
    let (mut sums, mut counts) = (memory::filled(0.0, 2 * BINS * width)?, [0.0_f32; BINS]);
    for &row in rows {
        let bin = edges.iter().filter(|&&edge| edge < sample.row(row)[input]).count();
        counts[bin] += 1.0;
        let (errors, sizes) = sums[2 * bin * width..][..2 * width].split_at_mut(width);
        for ((sum, size), error) in errors.iter_mut().zip(sizes).zip(sample.linear_errors(row)) {
            (*sum, *size) = (*sum + error, *size + error.abs());
        }
    }
    let explained = |at: usize| (0..BINS).map(|bin| sums[2 * bin * width + at].powi(2) / counts[bin].max(1.0)).sum();
    let (bends, spreads) = ((0..width).map(explained), (width..2 * width).map(explained));
    Ok(Some(Profile { edges, bends: memory::collect(bends)?, spreads: memory::collect(spreads)? }))
}

/// The normal equations of all the candidates' terms, for each fold.
///
/// The terms are the target, a constant, each candidate's line, and the product of each pair of candidates.
struct Lines {
    candidates: usize,
    width: usize,
    rows: f64,
    products: Vec<f32>,
    /// Those of all folds together.
    totals: Vec<f64>,
    system: Triangle,
}

impl Lines {
    fn new(sample: &Sample, rows: &[usize], tag: usize, inputs: &[usize], edges: &[[f32; BINS - 1]]) -> Result<Self> {
        let candidates = inputs.len();
        let width = padded(product_term(candidates, 0, candidates));
        let mut products = memory::filled(0.0, FOLDS * width * width)?;
        let mut terms = memory::with_capacity(rows.len() * width)?;
        for (fold, products) in products.chunks_exact_mut(width * width).enumerate() {
            terms.clear();
            for row in rows.iter().filter(|&&row| sample.fold(row) == fold).map(|&row| sample.row(row)) {
                terms.extend([row[tag], 1.0]);
                for (&input, edges) in inputs.iter().zip(edges) {
                    terms.push(row[input]);
                    terms.extend(edges.iter().step_by(2).map(|edge| (row[input] - edge).max(0.0)));
                }
                for (second, &input) in inputs.iter().enumerate() {
                    terms.extend(inputs[..second].iter().map(|&first| row[first] * row[input]));
                }
                terms.resize(terms.len().next_multiple_of(width), 0.0);
            }
            if !terms.is_empty() {
                add_transposed_product(Level::new(), &terms, &terms, width, products);
            }
        }
        let total = |at: usize| products[at..].iter().step_by(width * width).map(|&sum| f64::from(sum)).sum();
        let totals = memory::collect((0..width * width).map(total))?;
        let system = Triangle::with_room(product_term(CURVE_INPUTS, 0, CURVE_INPUTS))?;
        Ok(Self { candidates, width, rows: rows.len() as f64, products, totals, system })
    }

    /// The best candidates and their error. All pairs are tried, since neither factor of a product may help alone.
    fn best(mut self) -> (Vec<usize>, f64) {
        let all = 0..self.candidates;
        let mut best = self.best_of(all.clone().map(|only| vec![only]));
        let mut next = self.best_of(all.clone().flat_map(|second| (0..second).map(move |first| vec![first, second])));
        while next.1 < WORTH_AN_INPUT * best.1 {
            best = next;
            let others = all.clone().filter(|other| best.0.len() < CURVE_INPUTS && !best.0.contains(other));
            next = self.best_of(others.map(|other| [&best.0[..], &[other]].concat()));
        }
        best
    }

    fn best_of(&mut self, choices: impl Iterator<Item = Vec<usize>>) -> (Vec<usize>, f64) {
        choices.fold((Vec::new(), f64::INFINITY), |best, chosen| {
            let error = self.error(&chosen);
            if error < best.1 { (chosen, error) } else { best }
        })
    }

    /// The mean squared error of some candidates' terms on unseen folds, with the ridge of the linear relations.
    fn error(&mut self, chosen: &[usize]) -> f64 {
        let mut terms = vec![1];
        for (at, &one) in chosen.iter().enumerate() {
            terms.extend((0..LINE_TERMS).map(|term| 2 + one * LINE_TERMS + term));
            terms.extend(
                chosen[..at].iter().map(|&other| product_term(self.candidates, one.min(other), one.max(other))),
            );
        }
        let (width, mut sum, mut weights) = (self.width, 0.0, vec![0.0; terms.len()]);
        for own in self.products.chunks_exact(width * width) {
            let own = |one: usize, other: usize| f64::from(own[one * width + other]);
            let others = |one: usize, other: usize| self.totals[one * width + other] - own(one, other);
            self.system.clear();
            for (at, &term) in terms.iter().enumerate() {
                self.system
                    .add_row(|other| others(term, terms[other]) + TERM_RIDGE * self.rows * f64::from(other == at));
                weights[at] = others(term, 0);
            }
            self.system.solve(&mut weights);
            let fitted = |term: usize| terms.iter().zip(&weights).map(|(&other, w)| w * own(term, other)).sum::<f64>();
            sum += own(0, 0) - 2.0 * fitted(0) + terms.iter().zip(&weights).map(|(&t, w)| w * fitted(t)).sum::<f64>();
        }
        sum.max(0.0) / self.rows + RIDGE
    }
}

/// The place of the product of two candidates among the terms. That of 0 and `candidates` is just past the last.
fn product_term(candidates: usize, first: usize, second: usize) -> usize {
    2 + candidates * LINE_TERMS + second * (second - 1) / 2 + first
}
