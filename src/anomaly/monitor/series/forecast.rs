//! Forecasts each row from the two before it, and finds how surprising its errors are.
//!
//! It reads every tag in a *blend* of those rows, and each tag's own older reading. That forecasts as well as weights on
//! both rows of every tag do, with half of the multiplications.
//!
//! A missing tag leaves a guess in the rows that the next forecast reads. For two rows that guess follows the forecast.
//! After that it comes from the other tags in its own row, since a forecast that feeds on itself can run away. The
//! tags whose forecast leans on a guess are judged more loosely, so that shelving one tag raises no alarm on another.

use serde::{Deserialize, Serialize};

use crate::anomaly::monitor::algebra::{
    Aligned, Gaps, Relations, RoundedRows, Square, StoredRelations, StoredSquare, bounded, check_numbers, dot, padded,
};
use crate::base::envelope::list;
use crate::base::{Control, Result, memory};
use crate::learn::nn::IntegerMatrix;

/// The earlier rows that the forecast reads.
pub const LAGS: usize = 2;
/// The blend is the last row, and this share of the one before it. From 0.3 to 0.6 the results hardly differ.
pub const OLDER_SHARE: f32 = 0.5;
/// The ridge keeps every fitted weight far below this.
const LARGEST_WEIGHT: f32 = 1e6;
/// A tag has been missing for long once it has been for more rows than the forecast is trusted to bridge.
pub const LONG_ABSENCE: u8 = 3;
/// The error of a guess for a long absence lasts, so it counts this many times as much in an average as noise would.
const LASTING_ERROR: f32 = 4.0;

#[derive(Debug)]
pub struct Forecast {
    tags: usize,
    /// Minus the weights on the blend, and the same as integers.
    weights: Square,
    rounded: IntegerMatrix,
    /// Minus each tag's weight on its own older reading, as a padded row.
    own: Vec<f32>,
    /// The relations between the forecast's errors.
    pub errors: Relations,
    rounded_precision: IntegerMatrix,
    /// For each tag, the square of how far an error of 1 in its guess can move the surprise of each other tag.
    leans: Square,
}

#[derive(Serialize, Deserialize)]
pub struct StoredForecast {
    weights: StoredSquare,
    #[serde(deserialize_with = "list")]
    own: Vec<f32>,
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
    pub errors: Aligned<f32>,
    /// P times each row of errors.
    pub weighted: Aligned<f32>,
    /// T² of the one row, if it was bridged.
    pub bridged: Option<f32>,
    /// The tags with no error: those missing now, or in the last row.
    unforeseen: Vec<bool>,
    likeliest: Aligned<f32>,
    doubts: Aligned<f32>,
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
        self.seen == LAGS && self.absences.iter().fold(0, |any, rows| any | rows) == 0
    }
}

impl Errors {
    pub fn new(tags: usize, most_rows: usize) -> Result<Self> {
        let rows = |count: usize| Aligned::zeros(count * padded(tags));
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
}

impl Forecast {
    /// This takes tags³ multiplications.
    pub fn new(weights: Square, mut own: Vec<f32>, errors: Relations, control: &Control) -> Result<Self> {
        let tags = own.len();
        memory::resize(&mut own, padded(tags), 0.0)?;
        let (mut leans, mut weighted) = (memory::filled(0.0, tags * tags)?, memory::filled(0.0, padded(tags))?);
        let (mut moved, mut missing) = (memory::filled(0.0, padded(tags))?, memory::filled(false, tags)?);
        let mut gaps = Gaps::new(tags)?;
        for (tag, leans) in leans.chunks_exact_mut(tags).enumerate() {
            control.check()?;
            missing[tag] = true;
            moved.copy_from_slice(weights.row(tag));
            errors.weigh(&mut moved, Some(&missing), &mut gaps, &mut weighted);
            for (lean, (weighted, size)) in leans.iter_mut().zip(weighted.iter().zip(&errors.error_sizes)) {
                *lean = (1.0 + OLDER_SHARE) * bounded(weighted * size);
            }
            missing[tag] = false;
        }
        let leans = Square::from_fn(tags, |tag, other| f64::from(leans[tag * tags + other]).powi(2))?;
        let (rounded, rounded_precision) = (weights.rounded()?, errors.rounded()?);
        Ok(Self { tags, weights, rounded, own, errors, rounded_precision, leans })
    }

    /// Finds the errors of some complete rows, or of one row that lacks the `missing` tags, and moves `lags` on.
    ///
    /// `deviations` holds the rows of `lags` and then these, completed by `relations`. `rounded` holds the same.
    #[inline]
    pub fn advance(
        &self,
        (deviations, rounded): (&[f32], &mut RoundedRows),
        missing: Option<&[bool]>,
        relations: &Relations,
        lags: &mut Lags,
        work: &mut Errors,
    ) {
        let (width, is_whole) = (padded(self.tags), lags.is_whole());
        let len = deviations.len() - LAGS * width;
        lags.rows.copy_from_slice(&deviations[len..]);
        work.bridged = None;
        if lags.seen < LAGS {
            lags.seen += 1;
            work.errors[..len].fill(0.0);
            work.weighted[..len].fill(0.0);
            for (tag, rows) in lags.absences.iter_mut().enumerate() {
                *rows = if missing.is_some_and(|missing| missing[tag]) { LONG_ABSENCE } else { 0 };
            }
            return;
        }
        const { assert!(OLDER_SHARE == 0.5, "the blend halves the older row") };
        rounded.blend(len);
        rounded.multiply(0, &self.rounded, &mut work.errors[..len]);
        rounded.set_sums(&deviations[LAGS * width..], (deviations, &self.own), &mut work.errors[..len]);
        if is_whole && missing.is_none() {
            rounded.multiply(0, &self.rounded_precision, &mut work.weighted[..len]);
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
        weighted.iter_mut().zip(&**doubts).for_each(|(weighted, doubt)| *weighted /= doubt.sqrt());
    }

    pub fn to_stored(&self) -> Result<StoredForecast> {
        let own = memory::copy(&self.own[..self.tags])?;
        Ok(StoredForecast { weights: self.weights.to_stored()?, own, errors: self.errors.to_stored()? })
    }

    pub fn from_stored(StoredForecast { weights, own, errors }: StoredForecast, tags: usize) -> Result<Self> {
        check_numbers(&own, tags, -LARGEST_WEIGHT, LARGEST_WEIGHT, "weights of the forecast")?;
        Self::new(Square::from_stored(weights, tags)?, own, Relations::from_stored(errors, tags)?, Control::NONE)
    }
}
