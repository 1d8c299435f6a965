//! What the history shows of each tag by itself, and readings in units of their tag's standard deviation.

use fearless_simd::{Level, f32x8, f64x8, mask32x8, prelude::*};
use ndarray::aview1;
use serde::{Deserialize, Serialize};

use super::algebra::{LANES, padded};
use crate::base::screen::{Impossible, Screen, Verdict, is_code};
use crate::base::{Control, Result, dispatch, ensure, memory};

/// A constant tag's standard deviation is taken to be this share of its value, or of 1 if that is more.
const CONSTANT_SHARE: f64 = 0.001;
/// Beyond these, a square overflows or vanishes.
const LARGEST_READING: f64 = 1e150;
const LEAST_DEVIATION: f64 = 1e-150;
/// Far readings that make up one in this many are a state of the plant, such as a valve that is fully open.
const READINGS_PER_FAR_STATE: usize = 10;
/// A tag is frozen after twice its longest repeat in the history, and this many rows more.
const PATIENCE_ROWS: u32 = 6;

/// One tag. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tag {
    pub mean: f64,
    pub deviation: f64,
    pub least: f64,
    pub most: f64,
    /// `None` takes every reading for real.
    pub screen: Option<Screen>,
    /// Whether its far readings were so many that they are a state of the plant, and only codes were left out.
    keeps_far: bool,
    /// The repeats of one reading that are borne. A tag with only two values has no limit.
    pub patience: u32,
    /// Whether it rested at its least or its most for longer than that, as an idle pump's flow does.
    pub rests: bool,
}

impl Tag {
    /// Surveys a tag's history, from which it removes the impossible readings. `None` if no reading is left.
    pub fn survey(readings: &mut [f64], screens: bool, control: &Control) -> Result<(Option<Self>, Impossible)> {
        let screen = screens.then(|| Screen::for_column(aview1(readings), control)).transpose()?;
        let (mut far, mut present) = (0, 0);
        control.walk(readings.iter().filter(|reading| !reading.is_nan()), |&reading| {
            (far, present) = (far + usize::from(is_impossible(screen, reading) && !is_code(reading)), present + 1);
        })?;
        let keeps_far = far * READINGS_PER_FAR_STATE >= present;
        let (mut impossible, mut count, mut sum) = (Impossible::default(), 0.0, 0.0);
        let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
        control.walk(readings.iter_mut().filter(|reading| !reading.is_nan()), |reading| {
            if is_impossible(screen, *reading) && (!keeps_far || is_code(*reading)) {
                impossible.add(std::mem::replace(reading, f64::NAN));
            } else {
                *reading = reading.clamp(-LARGEST_READING, LARGEST_READING);
                (count, sum, least, most) = (count + 1.0, sum + *reading, least.min(*reading), most.max(*reading));
            }
        })?;
        if count == 0.0 {
            return Ok((None, impossible));
        }
        let mean = (sum / count).clamp(least, most);
        let (mut variance, mut last, mut repeats) = (0.0, f64::NAN, 0_u32);
        let (mut longest_inside, mut longest_rest) = (None, 0);
        control.walk(readings.iter().copied().filter(|reading| !reading.is_nan()), |reading| {
            variance += (reading - mean) * (reading - mean) / count;
            repeats = if std::mem::replace(&mut last, reading) == reading { repeats.saturating_add(1) } else { 0 };
            if reading == least || reading == most {
                longest_rest = longest_rest.max(repeats);
            } else {
                longest_inside = longest_inside.max(Some(repeats));
            }
        })?;
        let patience = longest_inside.map_or(u32::MAX, |rows| rows.saturating_mul(2).saturating_add(PATIENCE_ROWS));
        let deviation = if least < most { variance.sqrt() } else { CONSTANT_SHARE * mean.abs().max(1.0) };
        let (deviation, rests) = (deviation.max(LEAST_DEVIATION), longest_rest > patience);
        Ok((Some(Self { mean, deviation, least, most, screen, keeps_far, patience, rests }), impossible))
    }

    pub fn is_constant(&self) -> bool {
        self.least == self.most
    }

    /// Whether a reading of the history was left out.
    pub fn is_impossible(&self, reading: f64) -> bool {
        is_impossible(self.screen, reading) && (!self.keeps_far || is_code(reading))
    }

    /// Whether a new reading is an error code. Any other far reading may be real, and is judged like the rest.
    pub fn is_code(&self, reading: f64) -> bool {
        (reading < self.least || reading > self.most) && is_code(reading) && self.is_impossible(reading)
    }

    /// The reading that lies `standard` deviations from the mean.
    pub fn reading(&self, standard: f32) -> f64 {
        self.mean + f64::from(standard) * self.deviation
    }

    fn is_sound(&self) -> bool {
        [-LARGEST_READING, self.least, self.mean, self.most, LARGEST_READING].is_sorted()
            && (LEAST_DEVIATION..=2.0 * LARGEST_READING).contains(&self.deviation)
    }
}

fn is_impossible(screen: Option<Screen>, reading: f64) -> bool {
    screen.is_some_and(|screen| screen.judge(reading) == Verdict::Impossible)
}

/// All the tags of a model, with what a row needs of them as padded rows.
#[derive(Debug)]
pub struct Tags {
    pub each: Vec<Tag>,
    /// Infinity for no limit.
    pub patience: Vec<f64>,
    /// A reading counts as no more than this many deviations from its mean.
    clip: f32,
    means: Vec<f64>,
    scales: Vec<f64>,
    /// The range in the history, standardised and clipped.
    least: Vec<f32>,
    most: Vec<f32>,
}

impl Tags {
    pub fn new(each: Vec<Tag>, clip: f64) -> Result<Self> {
        ensure!(!each.is_empty() && each.iter().all(Tag::is_sound), BadData, "a tag's mean or range is impossible");
        let row = |of: fn(&Tag) -> f64| memory::collect((0..padded(each.len())).map(|at| each.get(at).map_or(0.0, of)));
        let (means, scales) = (row(|tag| tag.mean)?, row(|tag| 1.0 / tag.deviation)?);
        let standard = |readings: Vec<f64>| {
            let each = readings.iter().zip(&means).zip(&scales);
            memory::collect(each.map(|((reading, mean), scale)| ((reading - mean) * scale).clamp(-clip, clip) as f32))
        };
        let (least, most) = (standard(row(|tag| tag.least)?)?, standard(row(|tag| tag.most)?)?);
        let limit = |at| each.get(at).map(|tag: &Tag| tag.patience).filter(|&rows| rows < u32::MAX);
        let patience = memory::collect((0..padded(each.len())).map(|at| limit(at).map_or(f64::INFINITY, f64::from)))?;
        Ok(Self { each, patience, clip: clip as f32, means, scales, least, most })
    }

    pub fn len(&self) -> usize {
        self.each.len()
    }

    /// Copies a row to `readings`, and standardises it. Returns whether every reading is there and within its range in
    /// the history. The row has at least eight values, and is no longer than a padded one.
    #[inline(always)]
    pub fn standardise(&self, row: &[f64], readings: &mut [f64], standard: &mut [f32]) -> bool {
        let is_within = dispatch!(widest Level::new(), simd => {
            let (len, mut is_within) = (row.len(), mask32x8::splat(simd, true));
            let (row, readings, standard) = (&row[..len], &mut readings[..len], &mut standard[..len]);
            let (means, scales) = (&self.means[..len], &self.scales[..len]);
            let (least, most) = (&self.least[..len], &self.most[..len]);
            let last = len.checked_sub(LANES).expect("a row fills a vector");
            for group in 0..len.div_ceil(LANES) {
                // The last group may overlap the one before it.
                let first = (group * LANES).min(last);
                let values = f64x8::from_slice(simd, &row[first..][..LANES]);
                values.store_slice(&mut readings[first..][..LANES]);
                let deviations = values - f64x8::from_slice(simd, &means[first..][..LANES]);
                let (low, high) = (deviations * f64x8::from_slice(simd, &scales[first..][..LANES])).split();
                let own = low.narrow(high);
                own.store_slice(&mut standard[first..][..LANES]);
                is_within &= own.simd_ge(f32x8::from_slice(simd, &least[first..][..LANES]))
                    & own.simd_le(f32x8::from_slice(simd, &most[first..][..LANES]));
            }
            is_within.all_true()
        });
        if !is_within {
            standard.iter_mut().for_each(|value| *value = value.clamp(-self.clip, self.clip));
        }
        is_within
    }
}
