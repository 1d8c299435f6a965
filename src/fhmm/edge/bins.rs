//! Densities of a step in mains, as tables over asinh(step / 10 W).
//!
//! That scale is linear near zero, where meter noise lives, and logarithmic beyond, where an
//! appliance's step varies by a share of its size.

use serde::{Deserialize, Serialize};

use crate::base::envelope::at_most;
use crate::base::stats::MAD_TO_SIGMA;
use crate::base::{Result, memory};

/// Covers steps of ±24 kW; larger ones share the end bins.
pub const BINS: usize = 341;
const MIDDLE: f64 = (BINS / 2) as f64;
/// A bin spans 5 % of a large step and half a watt of a small one.
pub const BIN_WIDTH: f64 = 0.05;
const KNEE_WATTS: f64 = 10.0;

/// A mass for each bin.
pub type Density = [f64; BINS];

/// The size of a step at which each bin from the middle outwards ends. The last never does.
const BORDERS: [f64; BINS / 2 + 1] = {
    /// e to the power of half a bin's width.
    const HALF_BIN: f64 = 1.025_315_120_524_429;
    let (mut borders, mut power, mut bin) = ([f64::NAN; BINS / 2 + 1], HALF_BIN, 0);
    while bin < BINS / 2 {
        (borders[bin], power, bin) = (KNEE_WATTS * (power - 1.0 / power) / 2.0, power * HALF_BIN * HALF_BIN, bin + 1);
    }
    borders
};

/// The bits of a float divide each octave into 32 cells, of which none is as wide as a bin.
const CELL_SHIFT: u32 = 47;
const FIRST_CELL: u64 = 0.125_f64.to_bits() >> CELL_SHIFT;
/// For each cell from 0.125 W to 32 kW, the number of borders below it.
const BORDERS_BELOW: [u8; 18 * 32] = {
    let (mut counts, mut cell, mut count) = ([0; 18 * 32], 0, 0);
    while cell < counts.len() {
        count += (f64::from_bits((FIRST_CELL + cell as u64) << CELL_SHIFT) >= BORDERS[count]) as usize;
        (counts[cell], cell) = (count as u8, cell + 1);
    }
    counts
};

/// The bin of a step.
#[inline]
pub fn bin_of(step_watts: f64) -> u16 {
    let cell = (step_watts.abs().to_bits() >> CELL_SHIFT).saturating_sub(FIRST_CELL) as usize;
    let below = BORDERS_BELOW[cell.min(BORDERS_BELOW.len() - 1)];
    let outwards = u16::from(below) + u16::from(step_watts.abs() >= BORDERS[usize::from(below)]);
    std::hint::select_unpredictable(step_watts < 0.0, MIDDLE as u16 - outwards, MIDDLE as u16 + outwards)
}

/// The step at a position on the scale of bins, which may lie between two.
pub fn step_watts(position: f64) -> f64 {
    KNEE_WATTS * libm::sinh((position - MIDDLE) * BIN_WIDTH)
}

/// The centre and width of every bin, in watts.
pub struct Scale(Vec<(f64, f64)>);

impl Scale {
    pub fn new() -> Self {
        let span = |bin: f64| step_watts(bin + 0.5) - step_watts(bin - 0.5);
        Self((0..BINS).map(|bin| (step_watts(bin as f64), span(bin as f64))).collect())
    }

    /// A Cauchy density. Its heavy tails keep every step possible.
    pub fn cauchy(&self, centre_watts: f64, width_watts: f64) -> Density {
        let mut density = [0.0; BINS];
        for (mass, (step, span)) in density.iter_mut().zip(&self.0) {
            let distance = (step - centre_watts) / width_watts;
            *mass = span / (1.0 + distance * distance);
        }
        let total: f64 = density.iter().sum();
        density.map(|mass| mass / total)
    }
}

/// Half of a Gaussian whose whole sums to one.
pub struct Kernel(Vec<f64>);

impl Kernel {
    /// `width` is the standard deviation on the asinh scale.
    pub fn new(width: f64) -> Self {
        let deviation = width / BIN_WIDTH;
        let reach = ((4.0 * deviation + 0.5) as usize).min(BINS);
        let height = |distance: usize| {
            let z = distance as f64 / deviation;
            libm::exp(-0.5 * z * z)
        };
        let half: Vec<f64> = (0..=reach).map(height).collect();
        let total = 2.0 * half.iter().sum::<f64>() - half[0];
        Self(half.iter().map(|height| height / total).collect())
    }
}

/// The bins that steps fell in, ascending, with their counts. Counts may be fractions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram(#[serde(deserialize_with = "at_most::<_, _, BINS>")] pub Vec<(u16, f32)>);

impl Histogram {
    pub fn add(&mut self, bin: u16, count: f32) {
        match self.0.binary_search_by_key(&bin, |entry| entry.0) {
            Ok(place) => self.0[place].1 += count,
            Err(place) => self.0.insert(place, (bin, count)),
        }
    }

    pub fn total(&self) -> f64 {
        self.0.iter().map(|entry| f64::from(entry.1)).sum()
    }

    /// Whether the bins ascend within range and the counts are positive and not absurd.
    pub fn is_sound(&self) -> bool {
        let fits = |&(bin, count): &(u16, f32)| usize::from(bin) < BINS && (1e-12..1e15).contains(&count);
        self.0.iter().all(fits) && self.0.is_sorted_by(|a, b| a.0 < b.0)
    }

    /// A standard deviation on the asinh scale that outliers do not move.
    pub fn spread(&self) -> f64 {
        let mut values: Vec<(f64, f32)> = self.0.iter().map(|&(bin, count)| (f64::from(bin), count)).collect();
        let median = self.median_of(&values);
        values.iter_mut().for_each(|value| value.0 = (value.0 - median).abs());
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        MAD_TO_SIGMA * BIN_WIDTH * self.median_of(&values)
    }

    /// Midway between the two middle values when the counts split evenly, so that two steps have a spread.
    fn median_of(&self, ascending: &[(f64, f32)]) -> f64 {
        let middle = |values: &mut dyn Iterator<Item = &(f64, f32)>| {
            let mut left = self.total() / 2.0;
            for &(value, count) in values {
                left -= f64::from(count);
                if left <= 0.0 {
                    return value;
                }
            }
            0.0
        };
        middle(&mut ascending.iter()).midpoint(middle(&mut ascending.iter().rev()))
    }

    /// Adds the smoothed counts to `sum`.
    pub fn smooth_into(&self, kernel: &Kernel, sum: &mut Density) {
        for &(bin, count) in &self.0 {
            let (below, above) = sum.split_at_mut(usize::from(bin));
            for (mass, height) in above.iter_mut().zip(&kernel.0) {
                *mass += f64::from(count) * height;
            }
            for (mass, height) in below.iter_mut().rev().zip(&kernel.0[1..]) {
                *mass += f64::from(count) * height;
            }
        }
    }
}

/// Counts steps one by one, which a [`Histogram`] would stop doing at 2²⁴: half a year of a quiet meter at 1 Hz.
#[derive(Clone, Default)]
pub struct Counter(Vec<u64>);

impl Counter {
    /// The first step makes room for every bin.
    #[inline]
    pub fn add(&mut self, bin: u16) -> Result<()> {
        if self.0.is_empty() {
            self.0 = memory::filled(0, BINS)?;
        }
        self.0[usize::from(bin)] += 1;
        Ok(())
    }

    pub fn histogram(&self) -> Histogram {
        Histogram(
            (0..).zip(&self.0).filter(|(_, count)| **count > 0).map(|(bin, &count)| (bin, count as f32)).collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_falls_in_the_bin_whose_centre_is_nearest() {
        // asinh(100) / 0.05 = 105.97
        assert_eq!([0.0, 1000.0, -1000.0, 1e9, -1e9].map(bin_of), [170, 276, 64, 340, 0]);
        assert!((0..BINS).all(|bin| usize::from(bin_of(step_watts(bin as f64))) == bin));
    }

    #[test]
    fn the_floats_on_both_sides_of_each_border_fall_where_the_formula_puts_them() {
        for border in (0..BINS - 1).map(|bin| step_watts(bin as f64 + 0.5) as f32) {
            for step in [border.next_down(), border, border.next_up()].map(f64::from) {
                assert_eq!(bin_of(step), (libm::asinh(step / 10.0) / 0.05 + 170.5) as u16, "{step}");
            }
        }
    }

    #[test]
    fn steps_are_counted_past_what_single_precision_adds_one_to() {
        let mut counter = Counter(vec![1 << 24]);
        (0..4).for_each(|_| counter.add(0).unwrap());
        assert_eq!(counter.histogram().total(), 16_777_220.0);
    }

    #[test]
    fn smoothing_keeps_the_count_and_its_place() {
        let mut sum = [0.0; BINS];
        Histogram(vec![(100, 3.0)]).smooth_into(&Kernel::new(0.25), &mut sum);
        assert!((sum.iter().sum::<f64>() - 3.0).abs() < 1e-12);
        assert_eq!(sum[95], sum[105]);
        assert!((sum[105] / sum[100] - libm::exp(-0.5)).abs() < 1e-12);
    }
}
