//! The three losses: from scores to fitted values, gradients and the loss itself.
//!
//! For each output, an array here has one entry for each row. Rows are padded to whole blocks. Padding, and any other
//! row that does not count, has weight 0.

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

use super::histogram::{LANES, Slope, Sums};
use super::split::Units;
use super::task::{Target, Task};
use crate::base::{Result, memory};
use crate::learn::fast_math::{exp, exps, larger, ln};

/// Gradients are scaled so that their sizes add up to this, and hessians likewise. No sum over any
/// rows can then overflow an `i32`, and even ten million rows have a hundred units each.
const TOTAL_UNITS: f64 = (1 << 30) as f64;

/// Totals below this are rounding noise, and scaling them up would overflow.
const LEAST_TOTAL: f64 = 1e-20;

/// A class with no row at all starts as if it had this many, so that its logit is finite.
const LEAST_CLASS_WEIGHT: f64 = 0.1;

/// The most that one tree may add to a logit. A Newton step from a probability of p is up to 1/p, which for a rare
/// class overshoots to where the hessian is nothing, and each step back then overshoots further.
const LARGEST_LOGIT_STEP: f64 = 8.0;

/// How many vectors are summed in single precision before the sum moves to double.
const VECTORS_PER_SUM: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Squared,
    Logistic,
    Softmax,
}

/// A target, made ready for the kernels.
pub(super) struct Loss {
    kind: Kind,
    pub outputs: usize,
    /// Each row's class, or its value less `centre` and over `scale`.
    truth: Vec<f32>,
    /// Scores are fitted in single precision around 0; `centre + scale * score` undoes that.
    pub centre: f64,
    pub scale: f64,
}

impl Loss {
    pub fn new(task: &Task) -> Result<Self> {
        let mut truth = memory::filled(0.0, task.data.padded_rows())?;
        let (mut centre, mut scale) = (0.0, 1.0);
        let kind = match task.target {
            Target::Values(values) => {
                let used = || (0..values.len()).filter(|&row| task.weight(row) > 0.0);
                centre = used().map(|row| values[row]).sum::<f64>() / used().count() as f64;
                let reach = used().map(|row| (values[row] - centre).abs()).fold(0.0, f64::max);
                scale = if reach.is_normal() { reach } else { 1.0 };
                used().for_each(|row| truth[row] = ((values[row] - centre) / scale) as f32);
                Kind::Squared
            }
            Target::Classes { labels, classes } => {
                truth.iter_mut().zip(labels).for_each(|(truth, &label)| *truth = label as f32);
                if classes == 2 { Kind::Logistic } else { Kind::Softmax }
            }
        };
        Ok(Self { kind, outputs: task.target.outputs(), truth, centre, scale })
    }

    /// The most that one tree may add to a score, or take from it.
    pub fn largest_step(&self) -> f64 {
        if self.kind == Kind::Squared { f64::INFINITY } else { LARGEST_LOGIT_STEP }
    }

    /// The constant scores with the least loss.
    pub fn best_constants(&self, weights: &[f32]) -> Vec<f32> {
        let rows = self.truth.iter().zip(weights).map(|(&y, &w)| (f64::from(y), f64::from(w)));
        if self.kind == Kind::Squared {
            let (sum, weight) = rows.fold((0.0, 0.0), |(s, t), (y, w)| (s + w * y, t + w));
            return vec![(sum / weight.max(LEAST_TOTAL)) as f32];
        }
        let mut totals = vec![0.0; self.outputs.max(2)];
        rows.for_each(|(class, weight)| totals[class as usize] += weight);
        let log = |class: usize| libm::log(totals[class].max(LEAST_CLASS_WEIGHT));
        match self.kind {
            Kind::Logistic => vec![(log(1) - log(0)) as f32],
            _ => (0..self.outputs).map(|class| (log(class) - log(0)) as f32).collect(),
        }
    }

    /// Turns scores into probabilities; under squared loss, copies them.
    #[inline(always)]
    pub fn fit<S: Simd>(&self, simd: S, scores: &[f32], fitted: &mut [f32]) {
        if self.kind == Kind::Squared {
            return fitted.copy_from_slice(scores);
        }
        let (scores, fitted) = (scores.as_chunks::<LANES>().0, fitted.as_chunks_mut::<LANES>().0);
        let one = f32x8::splat(simd, 1.0);
        if self.kind == Kind::Logistic {
            // Each vector is one long chain of operations, so several are worked on in step.
            for (scores, fitted) in scores.as_chunks::<4>().0.iter().zip(fitted.as_chunks_mut::<4>().0) {
                let mut powers = [one; 4];
                powers.iter_mut().zip(scores).for_each(|(power, score)| *power = -f32x8::load_array_ref(simd, score));
                for (power, fitted) in exps(simd, powers).iter().zip(fitted) {
                    (one / (*power + one)).store_array(fitted);
                }
            }
            return;
        }
        let vectors = self.truth.len() / LANES;
        for vector in 0..vectors {
            let places = (0..self.outputs).map(|output| output * vectors + vector);
            let mut top = f32x8::splat(simd, f32::MIN);
            for place in places.clone() {
                top = larger(top, f32x8::load_array_ref(simd, &scores[place]));
            }
            let mut total = f32x8::splat(simd, 0.0);
            for place in places.clone() {
                let power = exp(simd, f32x8::load_array_ref(simd, &scores[place]) - top);
                power.store_array(&mut fitted[place]);
                total += power;
            }
            for place in places {
                (f32x8::load_array_ref(simd, &fitted[place]) / total).store_array(&mut fitted[place]);
            }
        }
    }

    /// The weighted sum of the rows' losses.
    #[inline(always)]
    pub fn total<S: Simd>(&self, simd: S, fitted: &[f32], weights: &[f32]) -> f64 {
        /// 1 - p rounds to 0 for a sure and wrong answer, which then costs 16 and not infinity.
        const LEAST_PROBABILITY: f32 = 1e-7;

        let vectors = self.truth.len() / LANES;
        let mut total = Total::new(simd);
        for vector in 0..vectors {
            let (truth, first) = (load(simd, &self.truth, vector), load(simd, fitted, vector));
            let loss = if self.kind == Kind::Squared {
                (first - truth) * (first - truth)
            } else {
                let mut right = first;
                if self.kind == Kind::Logistic {
                    right = truth.simd_eq(1.0).select(first, -first + 1.0);
                }
                for output in 1..self.outputs {
                    let probability = load(simd, fitted, output * vectors + vector);
                    right = truth.simd_eq(output as f32).select(probability, right);
                }
                -ln(simd, larger(right, f32x8::splat(simd, LEAST_PROBABILITY)))
            };
            total.add(simd, vector, loss * load(simd, weights, vector));
        }
        total.finish()
    }

    /// Writes the slope of each row, and lists those with a weight at the front of `listed`.
    /// `fitted` is the run of `output` alone.
    #[inline(always)]
    pub fn gradients<S: Simd>(
        &self,
        simd: S,
        output: usize,
        fitted: &[f32],
        weights: &[f32],
        slopes: &mut [Slope],
        listed: &mut [u32],
    ) -> (Sums, Units) {
        let vectors = weights.len() / LANES;
        let (mut gradients, mut hessians) = (Total::new(simd), Total::new(simd));
        for vector in 0..vectors {
            let (gradient, hessian) = self.derivatives(simd, output, fitted, weights, vector);
            gradients.add(simd, vector, gradient.abs());
            hessians.add(simd, vector, hessian);
        }
        let [gradient_scale, hessian_scale] =
            [gradients.finish(), hessians.finish()].map(|total| (TOTAL_UNITS / total.max(LEAST_TOTAL)) as f32);

        let (mut gradients, mut hessians) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
        let mut rows = 0;
        for (vector, used) in weights.as_chunks::<LANES>().0.iter().enumerate() {
            let (gradient, hessian) = self.derivatives(simd, output, fitted, weights, vector);
            let gradient = (gradient * gradient_scale).to_int::<i32x8<S>>();
            let hessian = (hessian * hessian_scale).to_int::<i32x8<S>>();
            gradients += gradient;
            hessians += hessian;
            let (low, high) = gradient.interleave(hessian);
            low.combine(high).store_slice(slopes[vector * LANES..][..LANES].as_flattened_mut());
            let is_used = f32x8::load_array_ref(simd, used).simd_gt(0.0);
            let numbers = u32x8::from_fn(simd, |lane| lane as u32) + (vector * LANES) as u32;
            numbers.compress(is_used).store_slice(&mut listed[rows..][..LANES]);
            rows += is_used.to_bitmask().count_ones() as usize;
        }
        let (gradient, hessian) = (gradients.reduce_sum(), hessians.reduce_sum());
        let units = Units { gradient: 1.0 / f64::from(gradient_scale), hessian: 1.0 / f64::from(hessian_scale) };
        (Sums { gradient, hessian, rows: rows as i32 }, units)
    }

    /// The weighted gradients and hessians of eight rows.
    #[inline(always)]
    fn derivatives<S: Simd>(
        &self,
        simd: S,
        output: usize,
        fitted: &[f32],
        weights: &[f32],
        vector: usize,
    ) -> (f32x8<S>, f32x8<S>) {
        let (fitted, weight) = (load(simd, fitted, vector), load(simd, weights, vector));
        let truth = load(simd, &self.truth, vector);
        let (class, damping) = match self.kind {
            Kind::Squared => return ((fitted - truth) * weight, weight),
            Kind::Logistic => (1.0, 1.0),
            // K trees step at once where K - 1 would do; Friedman's factor allows for that.
            Kind::Softmax => (output as f32, self.outputs as f32 / (self.outputs - 1) as f32),
        };
        let gradient = truth.simd_eq(class).select(fitted - 1.0, fitted);
        (gradient * weight, fitted * (-fitted + 1.0) * damping * weight)
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], vector: usize) -> f32x8<S> {
    f32x8::load_array_ref(simd, &values.as_chunks().0[vector])
}

/// A long sum of vectors, in an order that does not depend on the CPU.
struct Total<S: Simd> {
    recent: f32x8<S>,
    earlier: f64,
}

impl<S: Simd> Total<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { recent: f32x8::splat(simd, 0.0), earlier: 0.0 }
    }

    #[inline(always)]
    fn add(&mut self, simd: S, vector: usize, values: f32x8<S>) {
        if vector.is_multiple_of(VECTORS_PER_SUM) {
            *self = Self { recent: f32x8::splat(simd, 0.0), earlier: self.finish() };
        }
        self.recent += values;
    }

    #[inline(always)]
    fn finish(&self) -> f64 {
        self.earlier + self.recent.to_array().into_iter().map(f64::from).sum::<f64>()
    }
}
