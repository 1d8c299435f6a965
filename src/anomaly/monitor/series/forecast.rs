//! Forecasts each row from the two before it, and finds how surprising its errors are.
//!
//! A missing tag leaves a guess in the rows that the next forecast reads. For two rows that guess follows the forecast.
//! After that it comes from the other tags in its own row, since a forecast that feeds on itself can run away. The
//! tags whose forecast leans on a guess are judged more loosely, so that shelving one tag raises no alarm on another.

use serde::{Deserialize, Serialize};

use crate::anomaly::monitor::algebra::{Gaps, Relations, Square, StoredRelations, StoredSquare, bounded, dot, padded};
use crate::base::{Control, Result, memory};

/// The earlier rows that the forecast reads.
pub const LAGS: usize = 2;
/// A tag has been missing for long once it has been for more rows than the forecast is trusted to bridge.
pub const LONG_ABSENCE: u8 = 3;
/// The error of a guess for a long absence lasts, so it counts this many times as much in an average as noise would.
const LASTING_ERROR: f32 = 4.0;

#[derive(Debug)]
pub struct Forecast {
    tags: usize,
    /// Minus the weights on the last row, and on the one before it.
    weights: [Square; LAGS],
    /// The relations between the forecast's errors.
    pub errors: Relations,
    /// For each tag, the square of how far an error of 1 in its guess can move the surprise of each other tag.
    leans: Square,
}

#[derive(Serialize, Deserialize)]
pub struct StoredForecast {
    weights: [StoredSquare; LAGS],
    errors: StoredRelations,
}

/// What the forecast remembers of earlier rows.
#[derive(Debug)]
pub struct Lags {
    /// The deviations of the last two rows, padded, the older first.
    pub rows: Vec<f32>,
    /// The rows since the start or a pause, up to two.
    pub seen: usize,
    /// For each tag, the rows in a row that have lacked it, up to [`LONG_ABSENCE`].
    pub absences: Vec<u8>,
}

/// The errors of a batch of rows.
#[derive(Debug)]
pub struct Errors {
    errors: Vec<f32>,
    /// P times each row of errors.
    pub weighted: Vec<f32>,
    /// T² of the one row, if it was bridged.
    bridged: Option<f32>,
    /// The tags with no error: those missing now, or in the last row.
    unforeseen: Vec<bool>,
    likeliest: Vec<f32>,
    doubts: Vec<f32>,
    gaps: Gaps,
}

impl Lags {
    pub fn new(tags: usize) -> Result<Self> {
        Ok(Self { rows: memory::filled(0.0, LAGS * padded(tags))?, seen: 0, absences: memory::filled(0, tags)? })
    }

    pub fn forget(&mut self) {
        self.absences.fill(0);
        self.seen = 0;
    }

    /// Whether the next row has two rows before it, of which the last was complete.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.seen == LAGS && self.absences.iter().all(|&rows| rows == 0)
    }
}

impl Errors {
    pub fn new(tags: usize, most_rows: usize) -> Result<Self> {
        let rows = |count: usize| memory::filled(0.0, count * padded(tags));
        Ok(Self {
            errors: rows(most_rows)?,
            weighted: rows(most_rows)?,
            bridged: None,
            unforeseen: memory::filled(false, tags)?,
            likeliest: rows(1)?,
            doubts: rows(1)?,
            gaps: Gaps::new(tags)?,
        })
    }

    /// Hotelling's T² of the errors in one row of the batch.
    #[inline(always)]
    pub fn t_squared(&self, row: usize) -> f32 {
        let own = row * self.doubts.len()..(row + 1) * self.doubts.len();
        self.bridged.unwrap_or_else(|| dot(&self.errors[own.clone()], &self.weighted[own]))
    }
}

impl Forecast {
    /// This takes 2 × tags³ multiplications.
    pub fn new(tags: usize, weights: [Square; LAGS], errors: Relations, control: &Control) -> Result<Self> {
        let (mut leans, mut weighted) = (memory::filled(0.0, tags * tags)?, memory::filled(0.0, padded(tags))?);
        let (mut moved, mut missing) = (memory::filled(0.0, padded(tags))?, memory::filled(false, tags)?);
        let mut gaps = Gaps::new(tags)?;
        for (tag, leans) in leans.chunks_exact_mut(tags).enumerate() {
            control.check()?;
            missing[tag] = true;
            for weights in &weights {
                moved.copy_from_slice(weights.row(tag));
                errors.weigh(&mut moved, Some(&missing), &mut gaps, &mut weighted);
                let surprises =
                    weighted.iter().zip(&errors.error_sizes).map(|(weighted, size)| bounded(weighted * size));
                leans.iter_mut().zip(surprises).for_each(|(lean, surprise): (&mut f32, f32)| *lean += surprise.abs());
            }
            missing[tag] = false;
        }
        let leans = Square::from_fn(tags, |tag, other| f64::from(leans[tag * tags + other]).powi(2))?;
        Ok(Self { tags, weights, errors, leans })
    }

    /// Finds the errors of some complete rows, or of one row that lacks the `missing` tags, and moves `lags` on.
    ///
    /// `deviations` has room for two rows, and then holds these, completed by `relations`.
    #[inline]
    pub fn advance(
        &self,
        deviations: &mut [f32],
        missing: Option<&[bool]>,
        relations: &Relations,
        lags: &mut Lags,
        work: &mut Errors,
    ) {
        let (width, is_whole) = (padded(self.tags), lags.is_whole());
        let len = deviations.len() - LAGS * width;
        deviations[..LAGS * width].copy_from_slice(&lags.rows);
        lags.rows.copy_from_slice(&deviations[len..]);
        let (errors, weighted) = (&mut work.errors[..len], &mut work.weighted[..len]);
        work.bridged = None;
        if lags.seen < LAGS {
            lags.seen += 1;
            errors.fill(0.0);
            weighted.fill(0.0);
            for (tag, rows) in lags.absences.iter_mut().enumerate() {
                *rows = if missing.is_some_and(|missing| missing[tag]) { LONG_ABSENCE } else { 0 };
            }
            return;
        }
        errors.copy_from_slice(&deviations[LAGS * width..]);
        self.weights[0].add_product(&deviations[width..][..len], errors);
        self.weights[1].add_product(&deviations[..len], errors);
        if is_whole && missing.is_none() {
            self.errors.weigh_complete(errors, weighted);
        } else {
            self.bridge(missing, relations, lags, work);
        }
    }

    /// Finishes one row that lacks tags, or follows one that did.
    ///
    /// A tag that has just come back is not judged against its guess. That is shifted instead, to meet its reading.
    fn bridge(&self, missing: Option<&[bool]>, relations: &Relations, lags: &mut Lags, work: &mut Errors) {
        let (width, is_missing) = (padded(self.tags), |tag: usize| missing.is_some_and(|missing| missing[tag]));
        let Errors { errors, weighted, bridged, unforeseen, likeliest, doubts, gaps } = work;
        let weighted = &mut weighted[..width];
        (0..self.tags).for_each(|tag| unforeseen[tag] = is_missing(tag) || lags.absences[tag] > 0);
        likeliest.copy_from_slice(&errors[..width]);
        self.errors.weigh(likeliest, Some(unforeseen), gaps, weighted);

        doubts.fill(1.0);
        let (last, now) = lags.rows.split_at_mut(width);
        for (tag, absence) in lags.absences.iter_mut().enumerate().filter(|&(tag, _)| unforeseen[tag]) {
            let guess_error = match *absence {
                LONG_ABSENCE => LASTING_ERROR * relations.error_sizes[tag],
                rows => f32::from(rows) * self.errors.error_sizes[tag],
            };
            let leans = doubts.iter_mut().zip(self.leans.row(tag));
            leans.for_each(|(doubt, lean)| *doubt += guess_error * guess_error * lean);
            let miss = errors[tag] - likeliest[tag];
            *absence = if is_missing(tag) { LONG_ABSENCE.min(*absence + 1) } else { 0 };
            match *absence {
                0 => last[tag] = bounded(last[tag] + miss),
                LONG_ABSENCE => {}
                _ => now[tag] = bounded(now[tag] - miss),
            }
        }
        *bridged = Some(dot(likeliest, weighted) / doubts.iter().copied().fold(1.0, f32::max));
        weighted.iter_mut().zip(doubts).for_each(|(weighted, doubt)| *weighted /= doubt.sqrt());
    }

    pub fn to_stored(&self) -> Result<StoredForecast> {
        let weights = [self.weights[0].to_stored()?, self.weights[1].to_stored()?];
        Ok(StoredForecast { weights, errors: self.errors.to_stored()? })
    }

    pub fn from_stored(
        StoredForecast { weights: [last, before], errors }: StoredForecast,
        tags: usize,
    ) -> Result<Self> {
        let weights = [Square::from_stored(last, tags)?, Square::from_stored(before, tags)?];
        Self::new(tags, weights, Relations::from_stored(errors, tags)?, Control::NONE)
    }
}
