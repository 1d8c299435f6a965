//! What a forest learns besides its trees: where a score becomes an anomaly, and each column's range.

use ndarray::{ArrayView1, ArrayView2};

use super::ranges::{self, LEAST_RANKED_ROWS};
use crate::base::{Columns, Control, Result, ensure, memory};
use crate::learn::isolation::Forest;

/// By default, this share of the training rows scores above the threshold.
const USUAL_CONTAMINATION: f64 = 0.01;
/// The score of an ordinary row. By default nothing at or under it is an anomaly.
const ORDINARY_SCORE: f64 = 0.5;
/// Clean data hardly ever scores this high, so by default such a row is an anomaly however many share its score.
const GLARING_SCORE: f64 = 0.8;
/// A column that was constant may move by this share of its value, which covers its rounding and a sensor's noise.
const CONSTANT_SLACK: f64 = 0.01;

#[derive(Clone, Debug)]
pub(super) struct Calibration {
    /// A score above this is an anomaly.
    pub threshold: f64,
    /// The least and the most of each column, strays aside, where any value was seen. An ignored column has none.
    pub ranges: Vec<Option<(f64, f64)>>,
}

impl Calibration {
    /// A threshold, and no ranges.
    pub fn unranged(threshold: f64, n_columns: usize) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&threshold),
            InvalidArgument,
            "the threshold is {threshold}: it must be from 0 to 1"
        );
        Ok(Self { threshold, ranges: memory::filled(None, n_columns)? })
    }

    /// Learns from checked rows, of which `n_used` have a value. At least one has.
    pub fn learn(
        forest: &Forest,
        columns: &Columns,
        (rows, n_used): (ArrayView2<f64>, usize),
        contamination: Option<f64>,
        control: &Control,
    ) -> Result<Self> {
        let mut scores = memory::filled(0.0, rows.nrows())?;
        forest.score_into(rows, &mut scores, &control.part(0.0, 0.7))?;
        if n_used < rows.nrows() {
            let mut has_value = rows.rows().into_iter().map(|row| !columns.is_blank(row));
            scores.retain(|_| has_value.next() == Some(true));
        }
        let threshold = match contamination {
            Some(share) => score_with_above(&mut scores, share),
            None if scores.len() < LEAST_RANKED_ROWS => GLARING_SCORE,
            None => score_with_above(&mut scores, USUAL_CONTAMINATION).clamp(ORDINARY_SCORE, GLARING_SCORE),
        };
        let ranges = ranges::of(rows, columns, &control.part(0.7, 1.0))?;
        Ok(Self { threshold, ranges })
    }

    /// The column whose value lies furthest outside its range, if any lies more than a whole range outside.
    pub fn out_of_range(&self, row: ArrayView1<f64>) -> Option<usize> {
        let mut furthest: Option<(usize, f64)> = None;
        for (column, (range, &value)) in self.ranges.iter().zip(row).enumerate() {
            let Some((low, high)) = *range else { continue };
            let beyond = (value - high).max(low - value);
            let width = if low < high { high - low } else { CONSTANT_SLACK * high.abs() };
            if beyond > width && furthest.is_none_or(|(_, ranges)| beyond / width > ranges) {
                furthest = Some((column, beyond / width));
            }
        }
        furthest.map(|(column, _)| column)
    }
}

pub(super) fn check_contamination(contamination: Option<f64>) -> Result<()> {
    let share = contamination.unwrap_or(USUAL_CONTAMINATION);
    ensure!(
        share > 0.0 && share <= 0.5,
        InvalidArgument,
        "contamination is {share}: it must be above 0 and at most 0.5"
    );
    Ok(())
}

/// The score that `share` of the scores exceed, or fewer where some are equal.
fn score_with_above(scores: &mut [f64], share: f64) -> f64 {
    // The slack keeps 0.29 × 100 from being rounded down to 28.
    let above = (share * scores.len() as f64 + 1e-9) as usize;
    *scores.select_nth_unstable_by(scores.len() - 1 - above, f64::total_cmp).1
}
