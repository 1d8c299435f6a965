//! Faults that residuals do not show: a reading that no longer changes, and a drifting tag that has gone too far.

use fearless_simd::Level;

use super::drift::Anchor;
use crate::anomaly::monitor::batch::Batch;
use crate::anomaly::monitor::tags::Tags;
use crate::anomaly::monitor::verdict::{Blame, CODE_SCORE, Reason};
use crate::base::{Result, dispatch, memory};

/// A drifting tag has strayed at this many standard deviations from its mean.
const STRAYED: f32 = 15.0;
/// A guard's score stops here, so it waits for the delay, and a gross fault still ranks above it.
const LARGEST_SCORE: f32 = 2.0;

/// For how long each tag has read the same. A missing reading neither adds to that nor ends it.
#[derive(Debug)]
pub struct Repeats {
    pub last: Vec<f64>,
    pub rows: Vec<u32>,
}

impl Repeats {
    pub fn new(tags: usize) -> Result<Self> {
        Ok(Self { last: memory::filled(f64::NAN, tags)?, rows: memory::filled(0, tags)? })
    }

    /// Whether a row has no reading that differs from the last.
    pub fn has_no_news(&self, readings: &[f64]) -> bool {
        self.last.iter().zip(readings).all(|(last, reading)| reading.is_nan() || reading == last)
    }

    /// Counts a row. Returns whether any tag has now repeated for longer than its limit.
    #[inline]
    fn count(&mut self, readings: &[f64], limits: &[u32]) -> bool {
        let tags = self.last.len();
        let (last, rows) = (&mut self.last[..], &mut self.rows[..tags]);
        let (readings, limits) = (&readings[..tags], &limits[..tags]);
        dispatch!(Level::new(), _simd => {
            let mut over = 0;
            for tag in 0..tags {
                let (is_missing, is_same) = (readings[tag].is_nan(), readings[tag] == last[tag]);
                rows[tag] = if is_missing | is_same { rows[tag].saturating_add(is_same.into()) } else { 0 };
                last[tag] = if is_missing { last[tag] } else { readings[tag] };
                over += u32::from(rows[tag] > limits[tag]);
            }
            over > 0
        })
    }
}

/// Counts a row's repeats, and gives the guard that it trips worst, with its score.
#[inline]
pub fn check(
    tags: &Tags,
    anchor: Option<&Anchor>,
    batch: &Batch,
    row: usize,
    repeats: &mut Repeats,
) -> Option<(Blame, f32)> {
    let (readings, standard) = (batch.readings(row), &batch.standard()[row * batch.width..]);
    let mut worst = (None, 1.0);
    let mut trip = |tag, reason, ratio: f32| {
        if ratio > worst.1 {
            worst = (Some(Blame { tag, reason }), ratio);
        }
    };
    if repeats.count(readings, &tags.patience) {
        for (tag, about) in tags.each.iter().enumerate().filter(|(tag, about)| repeats.rows[*tag] > about.patience) {
            let is_resting = about.rests && (readings[tag] == about.least || readings[tag] == about.most);
            if !is_resting && !readings[tag].is_nan() {
                trip(tag, Reason::Frozen, repeats.rows[tag] as f32 / about.patience as f32);
            }
        }
    }
    for drifting in anchor.iter().flat_map(|anchor| &anchor.drifting) {
        trip(drifting.tag, Reason::Strayed, standard[drifting.tag].abs() / STRAYED);
    }
    match batch.code() {
        Some(tag) => Some((Blame { tag, reason: Reason::ErrorCode }, CODE_SCORE as f32)),
        None => worst.0.map(|blame| (blame, worst.1.min(LARGEST_SCORE))),
    }
}
