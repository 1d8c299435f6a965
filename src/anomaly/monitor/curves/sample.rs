//! The rows of the history that curves learn from, with the errors of the linear relations on them.

use crate::anomaly::monitor::algebra::{Gaps, Relations, padded};
use crate::anomaly::monitor::history::History;
use crate::base::{Control, Result, memory};

/// The history is cut into this many blocks in order of time, and each is predicted from the others.
pub const FOLDS: usize = 5;
/// Far more than a network of some 400 weights needs.
const MOST_ROWS: usize = 8192;
/// One error counts as at most this many standard deviations of its tag, so that a few wild rows decide nothing.
const LARGEST_ERROR: f32 = 2.0;

/// Rows that are spread evenly through the history.
pub struct Sample {
    pub tags: usize,
    pub len: usize,
    standard: Vec<f32>,
    linear_errors: Vec<f32>,
}

impl Sample {
    /// `relations` are those of the standardised readings, whose means are `means`.
    pub fn new(history: &History, relations: &Relations, means: &[f32], control: &Control) -> Result<Self> {
        let (tags, len) = (history.tags.len(), history.len().min(MOST_ROWS));
        let rows = memory::collect((0..len).map(|at| history.block(at, len).start))?;
        let (standard, width) = (history.standard(&rows, control)?, padded(tags));
        let mut linear_errors = memory::filled(0.0, standard.len())?;
        let (mut deviations, mut missing) = (memory::filled(0.0, width)?, memory::filled(false, tags)?);
        let mut gaps = Gaps::new(tags)?;
        for (row, errors) in standard.chunks_exact(width).zip(linear_errors.chunks_exact_mut(width)) {
            control.check()?;
            (0..tags).for_each(|tag| (deviations[tag], missing[tag]) = (row[tag] - means[tag], row[tag].is_nan()));
            relations.weigh(&mut deviations, Some(&missing), &mut gaps, errors);
            (0..tags).for_each(|tag| errors[tag] = capped(relations.error(tag, errors[tag])));
        }
        Ok(Self { tags, len, standard, linear_errors })
    }

    /// A padded row of standardised values, with NaN where a tag is missing.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.standard[row * padded(self.tags)..][..padded(self.tags)]
    }

    /// Each tag's error in a row when the others predict it linearly.
    pub fn linear_errors(&self, row: usize) -> &[f32] {
        &self.linear_errors[row * padded(self.tags)..][..padded(self.tags)]
    }

    pub fn fold(&self, row: usize) -> usize {
        row * FOLDS / self.len
    }

    /// Whether a row has a reading of a tag and of each of its inputs.
    pub fn has(&self, row: usize, tag: usize, inputs: &[usize]) -> bool {
        let row = self.row(row);
        !row[tag].is_nan() && inputs.iter().all(|&input| !row[input].is_nan())
    }
}

pub fn capped(error: f32) -> f32 {
    error.clamp(-LARGEST_ERROR, LARGEST_ERROR)
}
