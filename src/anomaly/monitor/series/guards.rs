//! Faults that residuals do not show: a reading that no longer changes, and a drifting tag that has gone too far.

use std::ops::Range;

use fearless_simd::{Level, f64x8, prelude::*};

use super::drift::{Anchor, Drifting};
use crate::anomaly::monitor::algebra::{LANES, groups, padded};
use crate::anomaly::monitor::batch::Batch;
use crate::anomaly::monitor::tags::Tags;
use crate::anomaly::monitor::verdict::{Blame, CODE_SCORE, Reason};
use crate::base::{Result, dispatch, memory};

/// A drifting tag has strayed at this many standard deviations from its mean.
const STRAYED: f32 = 15.0;
/// A guard's score stops here, so it waits for the delay, and a gross fault still ranks above it.
const LARGEST_SCORE: f32 = 2.0;

/// For how long each tag has read the same. A missing reading neither adds to that nor ends it.
///
/// Both are padded rows. The counts are doubles like the readings, so that they share lanes.
#[derive(Debug)]
pub struct Repeats {
    pub last: Vec<f64>,
    pub rows: Vec<f64>,
}

impl Repeats {
    pub fn new(tags: usize) -> Result<Self> {
        Ok(Self { last: memory::filled(f64::NAN, padded(tags))?, rows: memory::filled(0.0, padded(tags))? })
    }

    /// Whether a row has no reading that differs from the last.
    pub fn has_no_news(&self, readings: &[f64]) -> bool {
        self.last.iter().zip(readings).all(|(last, reading)| reading.is_nan() || reading == last)
    }

    /// Counts some rows of a batch, and tells `over` each row, tag and count that exceed the tag's limit.
    #[inline(always)]
    fn count<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch,
        rows: Range<usize>,
        limits: &[f64],
        over: &mut dyn FnMut(usize, usize, f64),
    ) {
        let (zero, width) = (f64x8::splat(simd, 0.0), batch.width / LANES);
        let readings = groups(batch.readings_of(rows.clone()));
        let own = self.last.as_chunks_mut().0.iter_mut().zip(self.rows.as_chunks_mut().0);
        for (group, ((last, counted), limits)) in own.zip(groups(limits)).enumerate() {
            let (mut before, mut counts) = (f64x8::load_array_ref(simd, last), f64x8::load_array_ref(simd, counted));
            let limits = f64x8::load_array_ref(simd, limits);
            for (row, at) in rows.clone().zip((group..).step_by(width)) {
                let now = f64x8::load_array_ref(simd, &readings[at]);
                let mut next = (now.simd_eq(before).select(counts + 1.0, zero), now);
                if batch.missing().is_some() {
                    next = (now.is_nan().select(counts, next.0), now.is_nan().select(before, now));
                }
                (counts, before) = next;
                if counts.simd_gt(limits).any_true() {
                    tell_over(row, group, counts.to_array(), limits.to_array(), over);
                }
            }
            before.store_array(last);
            counts.store_array(counted);
        }
    }
}

#[cold]
fn tell_over(
    row: usize,
    group: usize,
    counts: [f64; LANES],
    limits: [f64; LANES],
    over: &mut dyn FnMut(usize, usize, f64),
) {
    (0..LANES)
        .filter(|&lane| counts[lane] > limits[lane])
        .for_each(|lane| over(row, group * LANES + lane, counts[lane]));
}

/// The guard that a row trips worst, with its score.
pub type Tripped = Option<(Blame, f32)>;

/// Counts the repeats of some rows of a batch, and writes what each trips to its place in `tripped`.
pub fn check(
    tags: &Tags,
    anchor: Option<&Anchor>,
    batch: &Batch,
    rows: Range<usize>,
    repeats: &mut Repeats,
    tripped: &mut [Tripped],
) {
    let mut trip = |row: usize, tag, reason, ratio: f32| {
        if ratio > tripped[row].map_or(1.0, |(_, worst)| worst) {
            tripped[row] = Some((Blame { tag, reason }, ratio));
        }
    };
    let over = &mut |row, tag: usize, count: f64| {
        let (about, reading) = (&tags.each[tag], batch.readings(row)[tag]);
        let is_resting = about.rests && (reading == about.least || reading == about.most);
        if !is_resting && !reading.is_nan() {
            trip(row, tag, Reason::Frozen, count as f32 / about.patience as f32);
        }
    };
    dispatch!(widest Level::new(), simd => repeats.count(simd, batch, rows.clone(), &tags.patience, over));
    for &Drifting { tag, .. } in anchor.iter().flat_map(|anchor| &anchor.drifting) {
        rows.clone()
            .for_each(|row| trip(row, tag, Reason::Strayed, batch.standard()[row * batch.width + tag].abs() / STRAYED));
    }
    tripped[rows.clone()].iter_mut().flatten().for_each(|(_, score)| *score = score.min(LARGEST_SCORE));
    if let Some(tag) = batch.code() {
        tripped[rows.start] = Some((Blame { tag, reason: Reason::ErrorCode }, CODE_SCORE as f32));
    }
}
