//! Three views of each tag in a row, each as a residual of about unit size.
//!
//! - Its *level* is its deviation from its mean. A drifting tag has its anchored residual here.
//! - Its *relation* is its error when the other tags predict it.
//! - Its *surprise* is the same for the errors of a linear forecast from the last two rows.
//!
//! The *signals* are the tags and then the curves. A curve has only a relation: its tag's error by that curve.
//!
//! A missing tag has no residuals. It takes its likeliest value, so the other tags are judged without it.

use std::ops::Range;

use fearless_simd::{Level, f32x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::channels::Lanes;
use super::drift::{Anchor, Drifting, StoredAnchor, discount, recent_after};
use super::forecast::{Errors, Forecast, LAGS, Lags, StoredForecast};
use super::residuals::{LEVEL, RELATION, Residuals, SURPRISE, TINY};
use crate::anomaly::monitor::algebra::{
    Aligned, Gaps, Relations, RoundedRows, StoredRelations, bounded, bounded_group, check_numbers, groups, load, padded,
};
use crate::anomaly::monitor::batch::Batch;
use crate::anomaly::monitor::curves::{self, Curve, Predictions, StoredCurves};
use crate::base::envelope::list;
use crate::base::{Result, dispatch, memory};
use crate::learn::nn::IntegerMatrix;

#[derive(Debug)]
pub struct Views {
    pub tags: usize,
    /// The means of the discounted readings, as a padded row.
    pub means: Vec<f32>,
    pub relations: Relations,
    /// Their P in integers, for complete rows.
    pub rounded_precision: IntegerMatrix,
    pub forecast: Forecast,
    pub anchor: Option<Anchor>,
    pub curves: Vec<Curve>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredViews {
    #[serde(deserialize_with = "list")]
    means: Vec<f32>,
    relations: StoredRelations,
    forecast: StoredForecast,
    anchor: Option<StoredAnchor>,
    curves: StoredCurves,
}

/// What the views remember of earlier rows.
#[derive(Debug)]
pub struct Past {
    /// The recent average of each drifting tag, or NaN.
    pub recent: Vec<f32>,
    pub lags: Lags,
}

/// Room for the steps from a batch of rows to their residuals.
#[derive(Debug)]
pub struct Work {
    /// The deviations of the two rows before the batch, and then of its own.
    deviations: Aligned<f32>,
    rounded: RoundedRows,
    weighted: Aligned<f32>,
    errors: Errors,
    /// Those of the plain readings, if some tags drift.
    plain: Aligned<f32>,
    weighted_plain: Aligned<f32>,
    predictions: Predictions,
    /// The missing tags, and the drifting ones that have just come back and so have no recent average.
    hidden: Vec<bool>,
    gaps: [Gaps; 2],
    pub residuals: Residuals,
    /// For the channels of each row.
    pub lanes: Vec<Lanes>,
    /// The row of the batch with which the products start.
    first: usize,
}

impl Past {
    pub fn new(tags: usize) -> Result<Self> {
        Ok(Self { recent: memory::filled(f32::NAN, tags)?, lags: Lags::new(tags)? })
    }

    pub fn forget(&mut self) {
        self.recent.fill(f32::NAN);
        self.lags.forget();
    }
}

impl Work {
    pub fn new(views: &Views, most_rows: usize) -> Result<Self> {
        let (tags, anchored) = (views.tags, usize::from(views.anchor.is_some()));
        let rows = |count: usize| Aligned::zeros(count * padded(tags));
        Ok(Self {
            deviations: rows(LAGS + most_rows)?,
            rounded: RoundedRows::new(tags, LAGS + most_rows)?,
            weighted: rows(most_rows)?,
            errors: Errors::new(tags, most_rows)?,
            plain: rows(anchored * most_rows)?,
            weighted_plain: rows(anchored * most_rows)?,
            predictions: Predictions::new(&views.curves, most_rows)?,
            hidden: memory::filled(false, tags)?,
            gaps: [Gaps::new(tags)?, Gaps::new(anchored * tags)?],
            residuals: Residuals::new(views.signals(), most_rows)?,
            lanes: memory::filled(Lanes::default(), most_rows)?,
            first: 0,
        })
    }
}

impl Views {
    /// Moves on by a batch of rows. `visit` gets them in one or more stretches, with the work that has their residuals.
    #[inline]
    pub fn follow(
        &self,
        batch: &Batch,
        past: &mut Past,
        work: &mut Work,
        mut visit: impl FnMut(Range<usize>, &mut Work),
    ) {
        let mut first = 0;
        while first < batch.len {
            let end = if past.lags.is_whole() { batch.len } else { first + 1 };
            work.first = first;
            self.multiply(&batch.standard()[first * batch.width..end * batch.width], batch.missing(), past, work);
            self.find_residuals(batch, first..end, work);
            visit(first..end, work);
            first = end;
        }
    }

    /// The standardised value that the other tags suggest for a tag, in a row that `work` has the products of.
    pub fn expected(&self, work: &Work, row: usize, tag: usize) -> f32 {
        let (width, curve) = (padded(self.tags), self.curves.iter().position(|curve| curve.tag == tag));
        let at = (row - work.first) * width + tag;
        let by_curve = curve.map(|curve| work.predictions.get(curve, row - work.first)).filter(|value| !value.is_nan());
        by_curve.unwrap_or_else(|| match self.anchor.as_ref().filter(|_| self.drifts(tag)) {
            Some(anchor) => anchor.means[tag] + work.plain[at] - anchor.relations.error(tag, work.weighted_plain[at]),
            None => self.means[tag] + work.deviations[LAGS * width + at] - self.relations.error(tag, work.weighted[at]),
        })
    }

    pub fn signals(&self) -> usize {
        self.tags + self.curves.len()
    }

    /// The tag that a signal is, or that its curve predicts.
    pub fn tag_of(&self, signal: usize) -> usize {
        signal.checked_sub(self.tags).map_or(signal, |curve| self.curves[curve].tag)
    }

    /// A tag's own signal, and those of the curves that predict it or read it.
    pub fn signals_with(&self, tag: usize) -> impl Iterator<Item = usize> {
        let has_tag = move |curve: &Curve| curve.tag == tag || curve.inputs.iter().any(|input| input.tag == tag);
        let curves = (self.tags..).zip(&self.curves).filter(move |(_, curve)| has_tag(curve));
        [tag].into_iter().chain(curves.map(|(signal, _)| signal))
    }

    /// The view that holds a curve's residual. That of a drifting tag is held as loosely as its anchored one.
    pub fn curve_view(&self, curve: &Curve) -> usize {
        if self.drifts(curve.tag) { LEVEL } else { RELATION }
    }

    pub fn drifts(&self, tag: usize) -> bool {
        self.anchor.as_ref().is_some_and(|anchor| anchor.drifting.binary_search_by_key(&tag, |it| it.tag).is_ok())
    }

    /// The matrix products for some complete rows, or for one row of any kind.
    fn multiply(&self, standard: &[f32], missing: Option<&[bool]>, past: &mut Past, work: &mut Work) {
        let (width, len) = (padded(self.tags), standard.len());
        work.predictions.make(&self.curves, standard, width);
        let deviations = &mut work.deviations[LAGS * width..][..len];
        let (mut hidden, mut returning) = (missing, &[][..]);
        if let Some(anchor) = &self.anchor {
            let plain = &mut work.plain[..len];
            plain.copy_from_slice(standard);
            subtract(&anchor.means, plain);
            anchor.relations.weigh(plain, missing, &mut work.gaps[1], &mut work.weighted_plain[..len]);
            if past.lags.seen > 0 && anchor.drifting.iter().any(|drifting| past.recent[drifting.tag].is_nan()) {
                work.hidden.iter_mut().zip(standard).for_each(|(hidden, value)| *hidden = value.is_nan());
                anchor.drifting.iter().for_each(|it| work.hidden[it.tag] |= past.recent[it.tag].is_nan());
                (hidden, returning) = (Some(&work.hidden[..]), &anchor.drifting[..]);
            }
            let discounted = &mut work.weighted[..len];
            discounted.copy_from_slice(standard);
            discounted.chunks_exact_mut(width).for_each(|row| discount(&anchor.drifting, row, &mut past.recent));
        }
        let discounted = if self.anchor.is_some() { &work.weighted[..len] } else { standard };
        work.rounded.set_deviations(LAGS, discounted, &self.means, deviations);
        if hidden.is_some() {
            self.relations.weigh(deviations, hidden, &mut work.gaps[0], &mut work.weighted[..len]);
            work.rounded.set(LAGS, deviations);
        } else {
            work.rounded.multiply(LAGS, &self.rounded_precision, &mut work.weighted[..len]);
        }
        for &Drifting { tag, .. } in returning.iter().filter(|drifting| work.hidden[drifting.tag]) {
            past.recent[tag] = recent_after(standard[tag], self.means[tag] + deviations[tag]);
        }
        let rows = &mut work.deviations[..LAGS * width + len];
        rows[..LAGS * width].copy_from_slice(&past.lags.rows);
        work.rounded.set(0, &past.lags.rows);
        self.forecast.advance((rows, &mut work.rounded), hidden, &self.relations, &mut past.lags, &mut work.errors);
    }

    fn find_residuals(&self, batch: &Batch, rows: Range<usize>, work: &mut Work) {
        dispatch!(large Level::new(), simd => self.find_linear_residuals(simd, rows.clone(), work));
        let (width, residuals) = (batch.width, &mut work.residuals);
        if let Some(bridged) = work.errors.bridged {
            residuals.t_squared[rows.start][1] = bridged;
        }
        if let Some(anchor) = &self.anchor {
            let products = work.plain.chunks_exact(width).zip(work.weighted_plain.chunks_exact(width));
            for (row, (plain, weighted)) in rows.clone().zip(products) {
                anchor.residuals(plain, weighted, |tag, residual| {
                    *residuals.at(row, tag, LEVEL) = bounded(residual) + TINY
                });
            }
        }
        residuals.clear_missing(rows.clone());
        for (tag, _) in batch.missing().unwrap_or_default().iter().enumerate().filter(|(_, is_missing)| **is_missing) {
            residuals.set_missing(rows.start, tag);
        }
        for (number, curve) in self.curves.iter().enumerate() {
            let (signal, view) = (self.tags + number, self.curve_view(curve));
            for row in rows.clone() {
                let standard = &batch.standard()[row * width..][..width];
                match curve.residual(standard, work.predictions.get(number, row - rows.start)) {
                    Some(residual) => *residuals.at(row, signal, view) = residual + TINY,
                    None => residuals.set_missing(row, signal),
                }
            }
        }
    }

    #[inline(always)]
    fn find_linear_residuals<S: Simd>(&self, simd: S, rows: Range<usize>, work: &mut Work) {
        let (sizes, surprise_sizes) = (groups(&self.relations.error_sizes), groups(&self.forecast.errors.error_sizes));
        let (width, surprise_sizes) = (sizes.len(), &surprise_sizes[..sizes.len()]);
        let (residuals, t_squares) = work.residuals.parts_mut();
        let most_rows = t_squares.len();
        let levels = groups(&work.deviations)[LAGS * width..]
            .chunks_exact(width)
            .zip(groups(&work.weighted).chunks_exact(width));
        let errors =
            groups(&work.errors.errors).chunks_exact(width).zip(groups(&work.errors.weighted).chunks_exact(width));
        for (row, ((deviations, weighted), (errors, weighted_errors))) in rows.zip(levels.zip(errors)) {
            let mut t_squared = [f32x8::splat(simd, 0.0); 2];
            for at in 0..width {
                let group = &mut residuals[at * most_rows + row];
                let (deviations, weighted) = (load(simd, &deviations[at]), load(simd, &weighted[at]));
                let weighted_errors = load(simd, &weighted_errors[at]);
                (deviations + TINY).store_array(&mut group[LEVEL]);
                (bounded_group(weighted * load(simd, &sizes[at])) + TINY).store_array(&mut group[RELATION]);
                (bounded_group(weighted_errors * load(simd, &surprise_sizes[at])) + TINY)
                    .store_array(&mut group[SURPRISE]);
                t_squared[0] += deviations * weighted;
                t_squared[1] += load(simd, &errors[at]) * weighted_errors;
            }
            t_squares[row] = [t_squared[0].reduce_sum(), t_squared[1].reduce_sum()];
        }
    }

    pub fn to_stored(&self) -> Result<StoredViews> {
        Ok(StoredViews {
            means: memory::copy(&self.means[..self.tags])?,
            relations: self.relations.to_stored()?,
            forecast: self.forecast.to_stored()?,
            anchor: self.anchor.as_ref().map(|anchor| anchor.to_stored(self.tags)).transpose()?,
            curves: curves::to_stored(&self.curves)?,
        })
    }

    pub fn from_stored(stored: StoredViews, tags: usize) -> Result<Self> {
        let StoredViews { mut means, relations, forecast, anchor, curves } = stored;
        check_numbers(&means, tags, -1e3, 1e3, "means of the readings")?;
        memory::resize(&mut means, padded(tags), 0.0)?;
        let relations = Relations::from_stored(relations, tags)?;
        Ok(Self {
            tags,
            means,
            rounded_precision: relations.rounded()?,
            relations,
            forecast: Forecast::from_stored(forecast, tags)?,
            anchor: anchor.map(|anchor| Anchor::from_stored(anchor, tags)).transpose()?,
            curves: curves::from_stored(curves, tags)?,
        })
    }
}

#[inline]
fn subtract(means: &[f32], rows: &mut [f32]) {
    for row in rows.chunks_exact_mut(means.len()) {
        row.iter_mut().zip(means).for_each(|(value, mean)| *value -= mean);
    }
}
