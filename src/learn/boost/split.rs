//! Chooses the split of a leaf from its histogram.
//!
//! A split's gain is G²/(H + λ) summed over its two sides, less the same for the leaf, where G and
//! H are the sums of gradients and hessians. Eight thresholds are tried at once. Missing values are
//! tried on both sides; where the leaf has none, they follow the larger side.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::histogram::{Feature, LANES, Octet, Sums, up_to};
use super::options::{Options, Thresholds};
use super::tree::{MISSING, Test};
use crate::base::Rng;

/// A leaf needs this much hessian. Below it the rows are fitted already, and a Newton step on them
/// is a ratio of two rounding errors.
const LEAST_HESSIAN: f64 = 1e-3;

/// What one unit of the whole-number gradients and hessians stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Units {
    pub gradient: f64,
    pub hessian: f64,
}

/// The best split found for a leaf.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub test: Test,
    pub gain: f64,
    pub left: Sums,
}

/// A threshold of one feature. `merit` ranks the choices within one leaf.
#[derive(Clone, Copy)]
struct Choice {
    merit: f32,
    bin: usize,
    /// The missing values that go left.
    missing: Sums,
}

/// The rules by which one tree's splits are judged.
pub(super) struct Judge {
    units: Units,
    l2: f64,
    least_rows: i32,
    least_hessian: i32,
    thresholds: Thresholds,
}

impl Judge {
    pub fn new(options: &Options, units: Units) -> Self {
        Self {
            units,
            l2: options.l2,
            least_rows: i32::try_from(options.least_leaf_rows).unwrap_or(i32::MAX),
            least_hessian: ((LEAST_HESSIAN / units.hessian) as i32).max(1),
            thresholds: options.thresholds,
        }
    }

    /// The Newton step for a leaf.
    pub fn step(&self, leaf: Sums) -> f64 {
        let hessian = f64::from(leaf.hessian) * self.units.hessian;
        -f64::from(leaf.gradient) * self.units.gradient / (hessian.max(LEAST_HESSIAN) + self.l2)
    }

    /// Whether a leaf holds enough for two.
    pub fn can_split(&self, leaf: Sums) -> bool {
        leaf.rows / 2 >= self.least_rows && leaf.hessian / 2 >= self.least_hessian
    }

    /// Twice the fall in loss that a leaf's step brings.
    fn worth(&self, leaf: Sums) -> f64 {
        -self.step(leaf) * f64::from(leaf.gradient) * self.units.gradient
    }

    /// The split of `leaf` with the highest gain, if any has a gain at all.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &self,
        simd: S,
        features: &[Feature],
        histogram: &[Octet],
        leaf: Sums,
        rng: &mut Rng,
    ) -> Option<Candidate> {
        let mut best: Option<(Choice, &Feature)> = None;
        for feature in features {
            let octets = &histogram[feature.octets.clone()];
            let missing = leaf - up_to(octets, octets.len() * LANES - 1);
            let drawn = match self.thresholds {
                Thresholds::Best => None,
                Thresholds::Random => Some(draw_bin(octets, missing.rows > 0, rng)),
            };
            for &missing in &[Sums::default(), missing][..1 + usize::from(missing.rows > 0)] {
                let choice = match drawn {
                    None => self.scan(simd, octets, missing, leaf),
                    Some(bin) => {
                        let octet = &octets[bin / LANES];
                        let merit = self.merits(simd, octet, missing, leaf)[bin % LANES];
                        Choice { merit, bin, missing }
                    }
                };
                if choice.merit > best.map_or(0.0, |(best, _)| best.merit) {
                    best = Some((choice, feature));
                }
            }
        }
        let (choice, feature) = best?;
        self.settle(choice, feature, histogram, leaf)
    }

    /// The best threshold of a feature; of equals, the lowest.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, octets: &[Octet], missing: Sums, leaf: Sums) -> Choice {
        // Deep in a tree a leaf spans few bins, and the thresholds outside them can be skipped.
        let fewest = self.least_rows - missing.rows;
        let most = leaf.rows - self.least_rows - missing.rows;
        let start = octets.partition_point(|octet| octet.rows[LANES - 1] < fewest);
        let end = octets.partition_point(|octet| octet.rows[0] <= most);

        let (mut best, mut places) = (f32x8::splat(simd, 0.0), i32x8::splat(simd, 0));
        for (place, octet) in octets.iter().enumerate().take(end).skip(start) {
            let merits = self.merits(simd, octet, missing, leaf);
            let better = merits.simd_gt(best);
            best = better.select(merits, best);
            places = better.select(i32x8::splat(simd, place as i32), places);
        }
        // Merits are never NaN or negative, so their bits rank as they do.
        let bits = best.to_bits();
        let highest = bits.reduce_max();
        let bins = places * LANES as i32 + i32x8::from_fn(simd, |lane| lane as i32);
        let bin = bits.simd_eq(highest).select(bins, i32x8::splat(simd, i32::MAX)).reduce_min();
        Choice { merit: f32::from_bits(highest), bin: bin as usize, missing }
    }

    /// G²/(H + λ) of both sides for eight thresholds, or 0 where a side would be too small.
    #[inline(always)]
    fn merits<S: Simd>(&self, simd: S, octet: &Octet, missing: Sums, leaf: Sums) -> f32x8<S> {
        let left_gradient = i32x8::load_array_ref(simd, &octet.gradient) + missing.gradient;
        let left_hessian = i32x8::load_array_ref(simd, &octet.hessian) + missing.hessian;
        let left_rows = i32x8::load_array_ref(simd, &octet.rows) + missing.rows;
        let right_gradient = i32x8::splat(simd, leaf.gradient) - left_gradient;
        let right_hessian = i32x8::splat(simd, leaf.hessian) - left_hessian;
        let right_rows = i32x8::splat(simd, leaf.rows) - left_rows;
        let allowed = left_rows.min(right_rows).simd_gt(self.least_rows - 1)
            & left_hessian.min(right_hessian).simd_gt(self.least_hessian - 1);

        let (unit, l2) = (self.units.hessian as f32, self.l2 as f32);
        let left = left_gradient.to_float::<f32x8<S>>();
        let right = right_gradient.to_float::<f32x8<S>>();
        let left_weight = left_hessian.to_float::<f32x8<S>>() * unit + l2;
        let right_weight = right_hessian.to_float::<f32x8<S>>() * unit + l2;
        let both = left * left * right_weight + right * right * left_weight;
        allowed.select(both / (left_weight * right_weight), f32x8::splat(simd, 0.0))
    }

    /// Works out the gain of a choice in double precision, and makes its test.
    fn settle(&self, choice: Choice, feature: &Feature, histogram: &[Octet], leaf: Sums) -> Option<Candidate> {
        let octets = &histogram[feature.octets.clone()];
        let values = up_to(octets, choice.bin);
        let left = values + choice.missing;
        let gain = self.worth(left) + self.worth(leaf - left) - self.worth(leaf);

        let present = up_to(octets, octets.len() * LANES - 1).rows;
        let bin = if values.rows == present {
            usize::from(MISSING - 1)
        } else {
            // The leaf's rows leave a gap here, and unseen values belong to its nearer side.
            choice.bin.midpoint(first_bin_past(octets, values.rows) - 1)
        };
        let missing_left = if present == leaf.rows { left.rows > leaf.rows / 2 } else { choice.missing.rows > 0 };
        let test = Test::new(feature.index, bin as u8, missing_left);
        (gain > 0.0).then_some(Candidate { test, gain, left })
    }
}

/// The first bin at which the running count passes `rows`; the last bin if none does.
#[inline(always)]
fn first_bin_past(octets: &[Octet], rows: i32) -> usize {
    let place = octets.partition_point(|octet| octet.rows[LANES - 1] <= rows);
    match octets.get(place) {
        Some(octet) => place * LANES + octet.rows.iter().filter(|&&total| total <= rows).count(),
        None => place * LANES - 1,
    }
}

/// A threshold drawn evenly from those that part the leaf's rows.
#[inline(always)]
fn draw_bin(octets: &[Octet], any_missing: bool, rng: &mut Rng) -> usize {
    let present = up_to(octets, octets.len() * LANES - 1).rows;
    let lowest = first_bin_past(octets, 0);
    let highest = first_bin_past(octets, present - 1);
    let choices = highest.saturating_sub(lowest) + usize::from(any_missing);
    lowest + rng.below(choices.max(1))
}
