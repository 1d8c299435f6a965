//! One measure of the whole plant, for faults that move many tags a little.
//!
//! A row's *strain* is the logarithm of its mean squared residual. Half of it is Hotelling's T², and half is the mean
//! over the tags' own residuals, which are clipped and have their sizes on unseen rows. The plant's measure adds a slow
//! average of strain to a quick average of the largest channel. So it also ranks the rows that raise no alarm.

use fearless_simd::{Level, prelude::*};
use serde::{Deserialize, Serialize};

use super::channels::{Lanes, Peaks, QUICK_SPAN};
use super::residuals::Residuals;
use crate::anomaly::monitor::algebra::{LANES, bounded_group, check_numbers, load};
use crate::base::stats::long_quantile;
use crate::base::{Control, Result, dispatch, higher, memory};
use crate::learn::fast_math::ln;

/// Chosen from 16 and 32 by leaving out one plant at a time.
const STRAIN_SPAN: f32 = 32.0;
/// How far the slow average of strain may exceed the quick one, in units of its usual rise.
const STRAIN_LEAD: f32 = 1.0;
/// The usual rise of strain is the one that this share of the healthy rows stay under.
const USUAL_SHARE: f64 = 0.99;
/// Noiseless readings have next to no rise. Independent noise on 1,000 tags has this much.
const LEAST_RISE: f32 = 0.01;
/// Strain counts as 1 at its usual rise, and as 1 less this at its mean: about as the largest channel does.
const STRAIN_SLOPE: f32 = 0.4 / 1.4;
/// The weight of the largest channel beside strain. Chosen from 1/2 and 1 in the same way as the span.
const PEAK_WEIGHT: f32 = 0.5;
/// A gross fault counts as no more than these, so that the averages soon forget it.
const LARGEST_T_SQUARED: f32 = 1000.0;
const LARGEST_PEAK: f32 = 3.0;

/// What the plant's measure needs to know of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub peaks: Peaks,
    t_squared: [f32; 2],
    present: f32,
}

/// What one row adds to the plant's measure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signs {
    strain: f32,
    peak: f32,
}

impl Summary {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, residuals: &Residuals, row: usize, lanes: &Lanes) -> Self {
        let t_squared = residuals.t_squared[row];
        Self { peaks: lanes.peaks(simd), t_squared, present: residuals.present[row].max(1) as f32 }
    }
}

impl Signs {
    /// Writes the signs of each row, for eight at a time.
    pub fn of(rows: &[Summary], signs: &mut [Self]) {
        dispatch!(large Level::new(), simd => {
            for (rows, signs) in rows.chunks(LANES).zip(signs.chunks_mut(LANES)) {
                let mut lanes = [[1.0; LANES]; 6];
                for (lane, &Summary { peaks, t_squared: [levels, errors], present }) in rows.iter().enumerate() {
                    let own = [levels, errors, present, peaks.squares, peaks.steady, peaks.sudden];
                    lanes.iter_mut().zip(own).for_each(|(lanes, own)| lanes[lane] = own);
                }
                let [levels, errors, present, squares, steady, sudden] = &lanes;
                // One tag's worth is added to each mean, or with few tags the logarithm would plunge whenever all are near 0.
                let each = 1.0 / load(simd, present);
                let levels = bounded_group(load(simd, levels) * each).max(0.0).min(LARGEST_T_SQUARED);
                let errors = bounded_group(load(simd, errors) * each).max(0.0).min(LARGEST_T_SQUARED);
                let (hotelling, own) = ((levels + errors) * 0.5 + each, (load(simd, squares) * 0.5 + 1.0) * each);
                let strains = ln(simd, hotelling * own) * 0.5;
                let peaks = load(simd, steady).max(load(simd, sudden)).min(LARGEST_PEAK);
                (0..).zip(signs).for_each(|(lane, signs): (usize, _)| *signs = Self { strain: strains[lane], peak: peaks[lane] });
            }
        });
    }
}

/// The signs of healthy rows. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usual {
    strain: f32,
    rise: f32,
    peak: f32,
}

/// Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Averages {
    slow_strain: f32,
    quick_strain: f32,
    peak: f32,
}

impl Usual {
    pub fn of(rows: impl Iterator<Item = Signs> + Clone, control: &Control) -> Result<Self> {
        let (mut count, mut strain, mut peak) = (0.0, 0.0, 0.0);
        control.walk(rows.clone(), |row| {
            (count, strain, peak) = (count + 1.0, strain + f64::from(row.strain), peak + f64::from(row.peak));
        })?;
        let (strain, mut slow) = (strain / count, 0.0);
        let mut rises = memory::collect(rows.map(|row| {
            slow += (f64::from(row.strain) - strain - slow) / f64::from(STRAIN_SPAN);
            slow
        }))?;
        let rise = (long_quantile(&mut rises, USUAL_SHARE, control)? as f32).max(LEAST_RISE);
        Ok(Self { strain: strain as f32, rise, peak: (peak / count) as f32 })
    }

    /// The averages before the first row.
    pub fn start(&self) -> Averages {
        Averages { slow_strain: 0.0, quick_strain: 0.0, peak: self.peak }
    }

    /// Moves the averages on by a row, and gives the plant's measure. It is squared, so that it falls below its
    /// threshold about as steeply as a channel does.
    #[inline]
    pub fn measure(&self, averages: &mut Averages, row: Signs) -> f32 {
        let Averages { slow_strain, quick_strain, peak } = averages;
        let rise = (row.strain - self.strain) * (1.0 / self.rise);
        *quick_strain += (rise - *quick_strain) / QUICK_SPAN;
        let (slow, reach) =
            (*slow_strain + (rise - *slow_strain) / STRAIN_SPAN, higher(*quick_strain, 0.0) + STRAIN_LEAD);
        *slow_strain = if slow < reach { slow } else { reach };
        *peak += (row.peak - *peak) / QUICK_SPAN;
        let sum = PEAK_WEIGHT * *peak + higher(1.0 + STRAIN_SLOPE * (*slow_strain - 1.0), 0.0);
        sum * sum
    }

    pub fn checked(self) -> Result<Self> {
        check_numbers(&[self.strain, self.peak], 2, -100.0, 100.0, "usual signs of the plant")?;
        check_numbers(&[self.rise], 1, LEAST_RISE, 100.0, "usual signs of the plant").map(|()| self)
    }
}

impl Averages {
    pub fn checked(self) -> Result<Self> {
        check_numbers(&[self.slow_strain, self.quick_strain, self.peak], 3, -1e6, 1e6, "plant's averages")
            .map(|()| self)
    }
}
