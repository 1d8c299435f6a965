//! Tags that move so slowly that the history does not show their range.
//!
//! Such a tag is *discounted*: the other steps see only its change from its recent average. That would hide a slow
//! fault, so the tag is also *anchored*: its plain reading is held against the plain readings of the others, more
//! loosely the fewer independent samples of that relation the history holds.

use serde::{Deserialize, Serialize};

use crate::anomaly::monitor::algebra::{Relations, StoredRelations, check_numbers, padded};
use crate::anomaly::monitor::batch::SERIES_ROWS;
use crate::anomaly::monitor::history::History;
use crate::base::envelope::list;
use crate::base::{Control, Result, ensure, memory};

/// A tag drifts if its history holds fewer independent samples than this.
const FEWEST_SAMPLES: f64 = 20.0;
/// The span of the recent average. An average of span n gives its newest row the weight 1/n.
const RECENT_SPAN: f32 = 5.0;
/// Twice as far as a reading can lie from its mean.
const LARGEST_CHANGE: f32 = 100.0;
/// An anchored relation with this many independent samples is held twice as loosely as a certain one.
const DOUBTFUL_SAMPLES: f64 = 40.0;
/// How much a drifting tag that is far from its mean loosens the relations that lean on it.
const LEVERAGE: f64 = 0.5;
/// Autocorrelations are found from the means of this many stretches, whatever the history's length.
const STRETCHES: usize = 1024;
/// Below this, an autocorrelation is mostly noise.
const LEAST_CORRELATION: f64 = 0.05;

/// A tag that drifts. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Drifting {
    pub tag: usize,
    /// Times its squared deviation, this adds to the variance of the other tags' anchored residuals.
    leverage: f32,
}

/// The relations of the plain readings, for a plant in which some tags drift.
#[derive(Debug)]
pub struct Anchor {
    pub drifting: Vec<Drifting>,
    pub means: Vec<f32>,
    pub relations: Relations,
}

#[derive(Serialize, Deserialize)]
pub struct StoredAnchor {
    #[serde(deserialize_with = "list")]
    drifting: Vec<Drifting>,
    #[serde(deserialize_with = "list")]
    means: Vec<f32>,
    relations: StoredRelations,
}

/// Takes the recent average off each drifting tag of a row. `recent` is NaN for a tag that has none yet.
#[inline]
pub fn discount(drifting: &[Drifting], row: &mut [f32], recent: &mut [f32]) {
    for &Drifting { tag, .. } in drifting {
        let before = if recent[tag].is_nan() { row[tag] } else { recent[tag] };
        row[tag] -= before;
        recent[tag] = before + row[tag] / RECENT_SPAN;
    }
}

/// The recent average that follows a reading whose discounted value is taken to be `discounted`.
pub fn recent_after(reading: f32, discounted: f32) -> f32 {
    reading - (discounted - discounted / RECENT_SPAN).clamp(-LARGEST_CHANGE, LARGEST_CHANGE)
}

impl Anchor {
    /// Gives `take` each drifting tag and its anchored residual, from a row's deviations d and its P d.
    #[inline]
    pub fn residuals(&self, deviations: &[f32], weighted: &[f32], mut take: impl FnMut(usize, f32)) {
        let lean = |drifting: &Drifting| drifting.leverage * deviations[drifting.tag] * deviations[drifting.tag];
        let all: f32 = self.drifting.iter().map(lean).sum();
        for drifting @ &Drifting { tag, .. } in &self.drifting {
            take(tag, weighted[tag] * self.relations.error_sizes[tag] / (1.0 + (all - lean(drifting))).sqrt());
        }
    }

    pub fn to_stored(&self, tags: usize) -> Result<StoredAnchor> {
        let (drifting, means) = (memory::copy(&self.drifting)?, memory::copy(&self.means[..tags])?);
        Ok(StoredAnchor { drifting, means, relations: self.relations.to_stored()? })
    }

    pub fn from_stored(StoredAnchor { drifting, mut means, relations }: StoredAnchor, tags: usize) -> Result<Self> {
        let is_sound = drifting.is_sorted_by(|one, next| one.tag < next.tag)
            && drifting.iter().all(|drifting| drifting.tag < tags && (0.0..=1e3).contains(&drifting.leverage));
        ensure!(is_sound, Corrupt, "the list of drifting tags is damaged");
        check_numbers(&means, tags, -1e3, 1e3, "means of the plain readings")?;
        memory::resize(&mut means, padded(tags), 0.0)?;
        Ok(Self { drifting, means, relations: Relations::from_stored(relations, tags)? })
    }
}

/// The history in outline: each tag's mean over stretches of equal length.
pub struct Outline {
    tags: usize,
    means: Vec<f32>,
    /// Each tag's variance from row to row, which clipping may have brought below 1.
    variances: Vec<f64>,
}

impl Outline {
    pub fn new(history: &History, control: &Control) -> Result<Self> {
        let (tags, stretches) = (history.tags.len(), history.len().min(STRETCHES));
        let mut means = memory::filled(0.0, stretches * padded(tags))?;
        let (mut sums, mut counts) = (memory::filled(0.0, tags)?, memory::filled(0.0, tags)?);
        let (mut squares, mut present) = (memory::filled(0.0, tags)?, memory::filled(0.0, tags)?);
        let mut latest = memory::filled(0.0, tags)?;
        for (stretch, means) in means.chunks_exact_mut(padded(tags)).enumerate() {
            let rows = history.block(stretch, stretches);
            history.batches(
                rows.clone(),
                rows.len().min(SERIES_ROWS),
                &control.stage(stretch, stretches),
                |batch, _| {
                    for row in batch.standard().chunks_exact(batch.width) {
                        for (tag, &value) in row[..tags].iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                            let value = f64::from(value);
                            (sums[tag], squares[tag]) = (sums[tag] + value, squares[tag] + value * value);
                            counts[tag] += 1.0;
                        }
                    }
                    Ok(())
                },
            )?;
            for tag in (0..tags).filter(|&tag| counts[tag] > 0.0) {
                (latest[tag], present[tag]) = ((sums[tag] / counts[tag]) as f32, present[tag] + counts[tag]);
            }
            means[..tags].copy_from_slice(&latest);
            sums.fill(0.0);
            counts.fill(0.0);
        }
        let variances = memory::collect(squares.iter().zip(&present).map(|(sum, count): (_, &f64)| sum / count))?;
        Ok(Self { tags, means, variances })
    }

    /// The tags that drift. If all that vary do, none is treated so: there would be nothing to hold them against.
    pub fn drifting(&self, control: &Control) -> Result<Vec<Drifting>> {
        let mut drifting = memory::with_capacity(self.tags)?;
        let varying = (0..self.tags).filter(|&tag| self.variances[tag] > 0.0);
        for tag in varying.clone() {
            control.check()?;
            let samples = independent_samples(&self.column(&self.means, tag)?, self.variances[tag]);
            drifting
                .extend((samples < FEWEST_SAMPLES).then(|| Drifting { tag, leverage: (LEVERAGE / samples) as f32 }));
        }
        if drifting.len() == varying.count() {
            drifting.clear();
        }
        Ok(drifting)
    }

    /// For each tag, the factor by which its level's channels are loosened: 1 unless it drifts.
    pub fn looseness(&self, anchor: Option<&Anchor>, control: &Control) -> Result<Vec<f32>> {
        let mut looseness = memory::filled(1.0, self.tags)?;
        let Some(Anchor { drifting, relations, .. }) = anchor else { return Ok(looseness) };
        let mut weighted = memory::filled(0.0, self.means.len())?;
        let width = padded(self.tags);
        for (means, weighted) in self.means.chunks_exact(width).zip(weighted.chunks_exact_mut(width)) {
            control.check()?;
            relations.weigh_complete(means, weighted);
        }
        for &Drifting { tag, .. } in drifting {
            control.check()?;
            let samples = independent_samples(&self.column(&weighted, tag)?, relations.weighted_variance(tag));
            looseness[tag] = (1.0 + DOUBTFUL_SAMPLES / samples) as f32;
        }
        Ok(looseness)
    }

    fn column(&self, rows: &[f32], tag: usize) -> Result<Vec<f64>> {
        memory::collect(rows[tag..].iter().step_by(padded(self.tags)).map(|&value| f64::from(value)))
    }
}

/// The rows of a series over its autocorrelation time, from the means of its stretches and the variance of its rows.
fn independent_samples(means: &[f64], variance: f64) -> f64 {
    let count = means.len() as f64;
    let correlation = |lag: usize| means.iter().zip(&means[lag..]).map(|(a, b)| a * b).sum::<f64>() / count / variance;
    let later: f64 = (1..means.len()).map(correlation).take_while(|&share| share > LEAST_CORRELATION).sum();
    (count / (correlation(0) + 2.0 * later)).max(1.0)
}
