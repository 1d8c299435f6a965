//! The linear relations between tags, from their covariance.
//!
//! Let d be a row's deviations from the means, and P the inverse of the covariance. The product P d says it all: the
//! other tags predict tag j with an error of (P d)ⱼ / Pⱼⱼ, whose standard deviation is 1 / √Pⱼⱼ, and d · P d is
//! Hotelling's T².
//!
//! A missing tag takes its likeliest value given the others. That needs a system of equations for the missing tags, or
//! one for the present tags, whichever is smaller. It is decomposed again only when other tags are missing.

use serde::{Deserialize, Serialize};

use super::lanes::{bounded, dot, padded};
use super::square::{Square, StoredSquare};
use crate::base::{Control, Result, ensure, memory};
use crate::learn::linear::Triangle;
use crate::learn::nn::IntegerMatrix;

/// Added to each tag's variance of 1. No relation is then trusted to within 4.5 % of a tag's standard deviation.
pub const RIDGE: f64 = 0.002;
/// Pⱼⱼ is at least 1 over the tag's variance, which clipping keeps far below the inverse of this.
const LEAST_PRECISION: f32 = 1e-9;

#[derive(Debug)]
pub struct Relations {
    covariance: Square,
    precision: Square,
    /// For each tag, the standard deviation of its error when the others predict it. The padding is zero.
    pub error_sizes: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredRelations {
    covariance: StoredSquare,
    precision: StoredSquare,
}

/// The decomposed system of one [`Relations`] for the tags that were last missing.
#[derive(Debug)]
pub struct Gaps {
    missing: Vec<bool>,
    /// The tags of the system: the missing ones, or the present ones if they are fewer.
    members: Vec<usize>,
    are_missing: bool,
    system: Triangle,
    side: Vec<f64>,
}

impl Relations {
    /// The relations of tags with this covariance, to which the ridge is added.
    pub fn new(tags: usize, covariance: impl Fn(usize, usize) -> f64, control: &Control) -> Result<Self> {
        let ridged = |one, other| covariance(one, other) + if one == other { RIDGE } else { 0.0 };
        let inverse = Triangle::of(tags, ridged, control)?.inverse(control)?;
        let precision = Square::from_fn(tags, |row, column| inverse[row * tags + column])?;
        Self::assemble(tags, Square::from_fn(tags, ridged)?, precision)
    }

    fn assemble(tags: usize, covariance: Square, precision: Square) -> Result<Self> {
        let mut error_sizes = memory::filled(0.0, padded(tags))?;
        for (tag, size) in error_sizes[..tags].iter_mut().enumerate() {
            ensure!(precision.row(tag)[tag] >= LEAST_PRECISION, BadData, "the relations of tag {tag} cannot be solved");
            *size = 1.0 / precision.row(tag)[tag].sqrt();
        }
        Ok(Self { covariance, precision, error_sizes })
    }

    /// Writes P d for padded rows of deviations. With `missing` there is one row, whose missing tags are filled in.
    #[inline]
    pub fn weigh(&self, deviations: &mut [f32], missing: Option<&[bool]>, gaps: &mut Gaps, weighted: &mut [f32]) {
        match missing {
            None => self.weigh_complete(deviations, weighted),
            Some(missing) => self.complete(deviations, missing, gaps, weighted),
        }
    }

    /// Writes P d for complete rows.
    #[inline]
    pub fn weigh_complete(&self, deviations: &[f32], weighted: &mut [f32]) {
        self.precision.product(deviations, weighted);
    }

    /// P in integers, for [`RoundedRows`](super::RoundedRows).
    pub fn rounded(&self) -> Result<IntegerMatrix> {
        self.precision.rounded()
    }

    /// The variance of a tag's entry of P d over the rows that the relations were fitted to.
    pub fn weighted_variance(&self, tag: usize) -> f64 {
        let row = self.precision.row(tag);
        (f64::from(row[tag]) - RIDGE * f64::from(dot(row, row))).max(f64::from(LEAST_PRECISION))
    }

    /// A tag's error when the others predict it, from its entry of P d.
    #[inline]
    pub fn error(&self, tag: usize, weighted: f32) -> f32 {
        weighted * self.error_sizes[tag] * self.error_sizes[tag]
    }

    /// How closely two tags follow each other once the rest are known, from 0 to 1: their partial correlation.
    pub fn closeness(&self, one: usize, other: usize) -> f32 {
        self.precision.row(one)[other].abs() * self.error_sizes[one] * self.error_sizes[other]
    }

    fn complete(&self, deviations: &mut [f32], missing: &[bool], gaps: &mut Gaps, weighted: &mut [f32]) {
        if gaps.missing != missing {
            self.decompose(missing, gaps);
        }
        let Gaps { members, side, system, .. } = gaps;
        let (side, absent) = (&mut side[..members.len()], || (0..missing.len()).filter(|&tag| missing[tag]));
        absent().for_each(|tag| deviations[tag] = 0.0);
        let add_row = |sums: &mut [f32], row: &[f32], factor: f32| {
            sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += factor * entry);
        };
        if gaps.are_missing {
            // The missing tags take the values that make their entries of P d zero.
            self.precision.product(deviations, weighted);
            side.iter_mut().zip(&*members).for_each(|(side, &tag)| *side = -f64::from(weighted[tag]));
            system.solve(side);
            for (&tag, &value) in members.iter().zip(&*side) {
                deviations[tag] = bounded(value as f32);
                add_row(weighted, self.precision.row(tag), deviations[tag]);
            }
            absent().for_each(|tag| weighted[tag] = 0.0);
        } else {
            // P d comes from the covariance of the present tags alone, and predicts the others.
            side.iter_mut().zip(&*members).for_each(|(side, &tag)| *side = deviations[tag].into());
            system.solve(side);
            weighted.fill(0.0);
            for (&tag, &value) in members.iter().zip(&*side) {
                add_row(weighted, self.covariance.row(tag), value as f32);
            }
            absent().for_each(|tag| deviations[tag] = bounded(weighted[tag]));
            weighted.fill(0.0);
            members.iter().zip(&*side).for_each(|(&tag, &value)| weighted[tag] = value as f32);
        }
    }

    fn decompose(&self, missing: &[bool], gaps: &mut Gaps) {
        gaps.missing.copy_from_slice(missing);
        gaps.are_missing = 2 * missing.iter().filter(|&&is_missing| is_missing).count() <= missing.len();
        gaps.members.clear();
        gaps.members.extend((0..missing.len()).filter(|&tag| missing[tag] == gaps.are_missing));
        let matrix = if gaps.are_missing { &self.precision } else { &self.covariance };
        gaps.system.clear();
        for &tag in &gaps.members {
            let row = matrix.row(tag);
            gaps.system.add_row(|member| row[gaps.members[member]].into());
        }
    }

    pub fn to_stored(&self) -> Result<StoredRelations> {
        Ok(StoredRelations { covariance: self.covariance.to_stored()?, precision: self.precision.to_stored()? })
    }

    pub fn from_stored(stored: StoredRelations, tags: usize) -> Result<Self> {
        let covariance = Square::from_stored(stored.covariance, tags)?;
        Self::assemble(tags, covariance, Square::from_stored(stored.precision, tags)?)
    }
}

impl Gaps {
    /// The system for no missing tags, with room for any other.
    pub fn new(tags: usize) -> Result<Self> {
        Ok(Self {
            missing: memory::filled(false, tags)?,
            members: memory::with_capacity(tags / 2)?,
            are_missing: true,
            system: Triangle::with_room(tags / 2)?,
            side: memory::filled(0.0, tags / 2)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::Rng;
    use crate::learn::linear::Cholesky;

    #[test]
    fn missing_tags_take_their_conditional_mean_however_many_they_are() {
        const TAGS: usize = 5;
        let mut rng = Rng::new(2);
        let loads = Array2::from_shape_fn((TAGS, 9), |_| rng.normal() / 3.0);
        let covariance = |a: usize, b: usize| (&loads.row(a) * &loads.row(b)).sum();
        let relations = Relations::new(TAGS, covariance, Control::NONE).unwrap();
        let (row, mut gaps) = ([0.5, -1.0, 2.0, 0.25, 1.5, 0.0, 0.0, 0.0], Gaps::new(TAGS).unwrap());
        for set in 0..(1 << TAGS) - 1 {
            let missing: [bool; TAGS] = std::array::from_fn(|tag| set >> tag & 1 == 1);
            let present: Vec<usize> = (0..TAGS).filter(|&tag| !missing[tag]).collect();
            let ridged = |(a, b): (usize, usize)| covariance(present[a], present[b]) + RIDGE * f64::from(a == b);
            let mut solved: Vec<f64> = present.iter().map(|&tag| row[tag].into()).collect();
            Cholesky::new(Array2::from_shape_fn([present.len(); 2], ridged).view()).unwrap().solve(&mut solved);

            let (mut deviations, mut weighted) = (row, [0.0; 8]);
            relations.weigh(&mut deviations, Some(&missing), &mut gaps, &mut weighted);
            for tag in 0..TAGS {
                let mean: f64 =
                    present.iter().zip(&solved).map(|(&other, weight)| covariance(tag, other) * weight).sum();
                let expected = present.binary_search(&tag).map_or((mean, 0.0), |at| (row[tag].into(), solved[at]));
                let errors = [f64::from(deviations[tag]) - expected.0, f64::from(weighted[tag]) - expected.1];
                assert!(errors.iter().all(|error| error.abs() < 1e-4), "tag {tag} of {missing:?}: {errors:?}");
            }
        }
    }
}
