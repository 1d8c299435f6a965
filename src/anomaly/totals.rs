//! Counts of many verdicts, in constant memory.

use super::model::{Model, Reason, Verdict};
use crate::base::{Result, ensure};

/// The bins of the histograms of scores. Each is a hundredth wide.
pub const SCORE_BINS: usize = 100;

/// The anomalies for which one column is most to blame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blame {
    /// Those with a high score.
    pub isolated: u64,
    /// Those in which the column was out of range.
    pub out_of_range: u64,
}

/// How many rows got each kind of verdict, by their score and by the column to blame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// All rows.
    pub rows: u64,
    /// The rows that are anomalies.
    pub anomalies: u64,
    /// The rows that had no value, and so no score.
    pub empty_rows: u64,
    /// The ordinary rows in each bin of the score.
    pub ordinary_by_score: [u64; SCORE_BINS],
    /// The anomalies in each bin of the score.
    pub anomalies_by_score: [u64; SCORE_BINS],
    /// The anomalies of each column.
    pub blame: Vec<Blame>,
}

impl Totals {
    /// The totals of no verdicts of `model` yet.
    pub fn new(model: &Model) -> Self {
        Self {
            rows: 0,
            anomalies: 0,
            empty_rows: 0,
            ordinary_by_score: [0; SCORE_BINS],
            anomalies_by_score: [0; SCORE_BINS],
            blame: vec![Blame::default(); model.columns().len()],
        }
    }

    /// Counts a verdict. It is an error if the model could not have given it.
    #[inline]
    pub fn add(&mut self, Verdict { score, reason }: Verdict) -> Result<()> {
        ensure!(
            reason == Reason::Empty || (0.0..=1.0).contains(&score),
            BadData,
            "a score of {score} is not from 0 to 1"
        );
        let bin = ((score * SCORE_BINS as f64) as usize).min(SCORE_BINS - 1);
        match reason {
            Reason::Empty => self.empty_rows += 1,
            Reason::Ordinary => self.ordinary_by_score[bin] += 1,
            Reason::Isolated { column } | Reason::OutOfRange { column } => {
                ensure!(column < self.blame.len(), BadData, "an anomaly's column is not one of the forest's");
                let Blame { isolated, out_of_range } = &mut self.blame[column];
                *if matches!(reason, Reason::Isolated { .. }) { isolated } else { out_of_range } += 1;
                self.anomalies_by_score[bin] += 1;
                self.anomalies += 1;
            }
        }
        self.rows += 1;
        Ok(())
    }
}
