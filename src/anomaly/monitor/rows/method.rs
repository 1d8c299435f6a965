//! Scores independent rows, and says which tag is most to blame.

use fearless_simd::Level;
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::distances::{Distances, StoredDistances};
use crate::anomaly::monitor::algebra::{Gaps, Relations, StoredRelations, bounded, check_numbers, largest, padded};
use crate::anomaly::monitor::batch::Batch;
use crate::anomaly::monitor::curves::{self, Curve, Predictions, StoredCurves};
use crate::anomaly::monitor::tags::Tags;
use crate::anomaly::monitor::verdict::{Blame, CODE_SCORE, Finding, Reason};
use crate::anomaly::trees::{self, StoredTrees};
use crate::base::envelope::list;
use crate::base::{Control, Result, dispatch, memory};
use crate::learn::isolation::Forest;

/// Added to the largest of the three distances, so that nearly every row's is above 0.
const DISTANCE_OFFSET: f32 = 2.0;

/// What measures a row.
#[derive(Debug)]
pub struct Gauges {
    pub tags: usize,
    /// The means of the standardised readings, as a padded row.
    pub means: Vec<f32>,
    pub relations: Relations,
    pub curves: Vec<Curve>,
    pub forest: Forest,
    pub distances: Distances,
}

/// What the gauges say of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measures {
    /// By the forest, from the core, and to the nearest cluster.
    pub distances: [f32; 3],
    /// The largest residual of a linear relation, and of a curve.
    pub linear: f32,
    pub curved: f32,
}

/// Turns measures into a score. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    /// The median of each distance in the history, and its interquartile range.
    pub medians: [f32; 3],
    pub spreads: [f32; 3],
    /// The values at which a score is 1.
    pub distance: f32,
    pub linear: f32,
    pub curved: f32,
    /// Divides every score, so that together they keep to the budget.
    pub all: f32,
}

#[derive(Debug)]
pub struct Method {
    pub gauges: Gauges,
    pub thresholds: Thresholds,
}

#[derive(Serialize, Deserialize)]
pub struct StoredMethod {
    #[serde(deserialize_with = "list")]
    means: Vec<f32>,
    relations: StoredRelations,
    curves: StoredCurves,
    forest: StoredTrees,
    distances: StoredDistances,
    thresholds: Thresholds,
}

/// Room for the steps from a batch of rows to their measures.
#[derive(Debug)]
pub struct Work {
    deviations: Vec<f32>,
    weighted: Vec<f32>,
    /// The standardised rows with their missing tags filled in, padded, and again as the forest takes them.
    complete: Vec<f32>,
    table: Vec<f64>,
    scratch: Vec<f32>,
    forest_scores: Vec<f64>,
    core_distances: Vec<f32>,
    predictions: Predictions,
    gaps: Gaps,
    measures: Vec<Measures>,
}

impl Work {
    pub fn new(gauges: &Gauges, most_rows: usize) -> Result<Self> {
        let rows = |count: usize| memory::filled(0.0, count * padded(gauges.tags));
        Ok(Self {
            deviations: rows(most_rows)?,
            weighted: rows(most_rows)?,
            complete: rows(most_rows)?,
            table: memory::filled(0.0, most_rows * gauges.tags)?,
            scratch: rows(2 * most_rows)?,
            forest_scores: memory::filled(0.0, most_rows)?,
            core_distances: memory::filled(0.0, most_rows)?,
            predictions: Predictions::new(&gauges.curves, most_rows)?,
            gaps: Gaps::new(gauges.tags)?,
            measures: memory::filled(Measures::default(), most_rows)?,
        })
    }
}

/// Fills in the missing tags of some standardised rows, and writes their deviations d and P d on the way.
pub fn complete(
    (means, relations): (&[f32], &Relations),
    batch: &Batch,
    gaps: &mut Gaps,
    [deviations, weighted, complete]: [&mut [f32]; 3],
) {
    complete.copy_from_slice(batch.standard());
    for (deviations, row) in deviations.chunks_exact_mut(batch.width).zip(complete.chunks_exact(batch.width)) {
        deviations
            .iter_mut()
            .zip(row.iter().zip(means))
            .for_each(|(deviation, (value, mean))| *deviation = value - mean);
    }
    relations.weigh(deviations, batch.missing(), gaps, weighted);
    for (tag, _) in batch.missing().unwrap_or_default().iter().enumerate().filter(|(_, is_missing)| **is_missing) {
        complete[tag] = means[tag] + deviations[tag];
    }
}

impl Gauges {
    /// The measures of each row of a batch. One row allocates nothing.
    pub fn measure<'a>(&self, batch: &Batch, work: &'a mut Work) -> Result<&'a [Measures]> {
        let (rows, width, len) = (batch.len, batch.width, batch.standard().len());
        let outputs = [&mut work.deviations[..len], &mut work.weighted[..len], &mut work.complete[..len]];
        complete((&self.means, &self.relations), batch, &mut work.gaps, outputs);
        let (complete, table) = (&work.complete[..len], &mut work.table[..rows * self.tags]);
        for (wide, row) in table.chunks_exact_mut(self.tags).zip(complete.chunks_exact(width)) {
            wide.iter_mut().zip(row).for_each(|(wide, &value)| *wide = value.into());
        }
        let table = ArrayView2::from_shape((rows, self.tags), &*table).expect("the rows are whole");
        self.forest.score_into(table, &mut work.forest_scores[..rows], Control::NONE)?;
        self.distances.to_core(complete, &mut work.scratch, &mut work.core_distances);
        work.predictions.make(&self.curves, batch.standard(), width);
        dispatch!(Level::new(), _simd => {
            for (row, values) in complete.chunks_exact(width).enumerate() {
                let to_clusters = self.distances.to_clusters(values, &mut work.scratch);
                let residuals = work.weighted[row * width..][..width].iter().zip(&self.relations.error_sizes);
                // The bits of sizes are in their order, and integers have a maximum that vectors can take.
                let linear = residuals.fold(0, |most, (weighted, size)| bounded(weighted * size).abs().to_bits().max(most));
                let curves = self.curved_residuals(batch, &work.predictions, row);
                work.measures[row] = Measures {
                    distances: [work.forest_scores[row] as f32, work.core_distances[row], to_clusters],
                    linear: f32::from_bits(linear),
                    curved: curves.fold(0.0, |most, (_, residual)| residual.abs().max(most)),
                };
            }
        });
        Ok(&work.measures[..rows])
    }

    /// Each curve with its residual, which is 0 while it is silent.
    fn curved_residuals(
        &self,
        batch: &Batch,
        predictions: &Predictions,
        row: usize,
    ) -> impl Iterator<Item = (&Curve, f32)> {
        let standard = &batch.standard()[row * batch.width..];
        let curves = self.curves.iter().enumerate();
        curves.map(move |(at, curve)| (curve, curve.residual(standard, predictions.get(at, row)).unwrap_or(0.0)))
    }

    /// The standardised value that the other tags suggest for a tag, in a row that was last measured.
    pub fn expected(&self, work: &Work, row: usize, tag: usize) -> f32 {
        let (at, curve) = (row * padded(self.tags) + tag, self.curves.iter().position(|curve| curve.tag == tag));
        let by_curve = curve.map(|curve| work.predictions.get(curve, row)).filter(|value| !value.is_nan());
        by_curve.unwrap_or_else(|| work.complete[at] - self.relations.error(tag, work.weighted[at]))
    }
}

impl Thresholds {
    /// The largest of a row's three distances, each in interquartile ranges from its median.
    #[inline]
    pub fn joined(&self, measures: &Measures) -> f32 {
        let each = (0..3).map(|at| (measures.distances[at] - self.medians[at]) / self.spreads[at]);
        (DISTANCE_OFFSET + each.fold(f32::MIN, f32::max)).clamp(0.0, 1e30)
    }

    /// A row's score by its distances, and by its relations.
    ///
    /// Residuals are raised to a power, so that they rank a row only when they come near their thresholds.
    #[inline]
    pub fn scores(&self, measures: &Measures) -> [f32; 2] {
        let (linear, curved) = (measures.linear / self.linear, measures.curved / self.curved);
        let of_relations = (linear * linear).max(curved * curved * curved.min(1.0) * curved.min(1.0));
        [self.joined(measures) / self.distance, of_relations].map(|score| score / self.all)
    }
}

impl Method {
    /// Judges a batch of rows, and gives `found` each finding in turn.
    pub fn judge(&self, tags: &Tags, batch: &Batch, work: &mut Work, found: &mut dyn FnMut(Finding)) -> Result<()> {
        if batch.is_blank() && batch.code().is_none() {
            found(Finding::NONE);
            return Ok(());
        }
        self.gauges.measure(batch, work)?;
        for (row, measures) in work.measures[..batch.len].iter().enumerate() {
            let [of_distance, of_relations] = self.thresholds.scores(measures);
            let score = f64::from(of_distance.max(of_relations)).max(batch.code().map_or(0.0, |_| CODE_SCORE));
            let blame = (score > 1.0).then(|| self.blame(tags, batch, work, row, of_relations));
            let expected = |Blame { tag, .. }| tags.each[tag].reading(self.gauges.expected(work, row, tag));
            found(Finding { score, blame, furthest: None, expected: blame.map_or(f64::NAN, expected) });
        }
        Ok(())
    }

    fn blame(&self, tags: &Tags, batch: &Batch, work: &Work, row: usize, of_relations: f32) -> Blame {
        if let Some(tag) = batch.code() {
            return Blame { tag, reason: Reason::ErrorCode };
        }
        let (readings, weighted) = (batch.readings(row), &work.weighted[row * batch.width..]);
        let present = (0..tags.len()).filter(|&tag| !readings[tag].is_nan());
        let weight = |tag: usize| {
            let of_curves = self.gauges.curved_residuals(batch, &work.predictions, row);
            let own = weighted[tag] * self.gauges.relations.error_sizes[tag];
            own * own + of_curves.map(|(curve, residual)| curve.blame(tag, residual)).sum::<f32>()
        };
        let tag = largest(present.map(|tag| (tag, weight(tag)))).map_or(0, |(tag, _)| tag);
        let reason = match readings[tag] {
            reading if reading > tags.each[tag].most => Reason::TooHigh,
            reading if reading < tags.each[tag].least => Reason::TooLow,
            _ if of_relations > 1.0 => Reason::OutOfLine,
            _ => Reason::Unusual,
        };
        Blame { tag, reason }
    }

    pub fn to_stored(&self) -> Result<StoredMethod> {
        let Gauges { tags, means, relations, curves, forest, distances } = &self.gauges;
        Ok(StoredMethod {
            means: memory::copy(&means[..*tags])?,
            relations: relations.to_stored()?,
            curves: curves::to_stored(curves)?,
            forest: trees::to_stored(forest, |column| column)?,
            distances: distances.to_stored()?,
            thresholds: self.thresholds,
        })
    }

    pub fn from_stored(stored: StoredMethod, tags: usize) -> Result<Self> {
        let StoredMethod { mut means, relations, curves, forest, distances, thresholds } = stored;
        check_numbers(&means, tags, -1e4, 1e4, "means of the readings")?;
        check_numbers(&thresholds.medians, 3, 0.0, 1e20, "thresholds")?;
        check_numbers(&thresholds.spreads, 3, 1e-12, 1e20, "thresholds")?;
        check_numbers(
            &[thresholds.distance, thresholds.linear, thresholds.curved, thresholds.all],
            4,
            0.1,
            f32::MAX,
            "thresholds",
        )?;
        memory::resize(&mut means, padded(tags), 0.0)?;
        let gauges = Gauges {
            tags,
            means,
            relations: Relations::from_stored(relations, tags)?,
            curves: curves::from_stored(curves, tags)?,
            forest: trees::from_stored(forest, tags)?,
            distances: Distances::from_stored(distances, tags)?,
        };
        Ok(Self { gauges, thresholds })
    }
}
