//! Learns the views of a series: once from the whole history, and once without each of its blocks.
//!
//! One pass gathers the moments of each block, from which all six follow. That pass costs 6 × tags² multiplications for
//! a row, and each set of views about 8 × tags³.

use super::calibrate::calibrate;
use super::drift::{Anchor, Drifting, Outline, discount};
use super::forecast::{Forecast, LAGS, OLDER_SHARE};
use super::latch::Delays;
use super::method::Method;
use super::views::Views;
use crate::anomaly::monitor::algebra::{Moments, Relations, Square, padded};
use crate::anomaly::monitor::batch::SERIES_ROWS;
use crate::anomaly::monitor::clock::{PAUSE_STEPS, Spacing};
use crate::anomaly::monitor::curves::{self, FOLDS};
use crate::anomaly::monitor::history::History;
use crate::anomaly::monitor::options::Options;
use crate::base::{Control, Result, memory};
use crate::learn::linear::{Triangle, dot};

/// A reading counts as at most this many standard deviations from its mean.
pub const CLIP: f64 = 50.0;
/// Added to the variance of each earlier reading, so that the forecast does not lean on their small differences.
const FORECAST_RIDGE: f64 = 0.01;
/// The rows whose products are summed at once. For 1,000 tags that takes about 30 ms.
const SUMMED_ROWS: usize = 128;

/// The moments of one block of the history.
struct Block {
    /// Those of the discounted rows, each beside the two before it.
    lagged: Moments<{ 1 + LAGS }>,
    /// Those of the plain rows, if some tags drift.
    plain: Option<Moments<1>>,
}

/// `budget` is the false alarms in 1,000 rows.
pub fn fit(history: &History, spacing: Spacing, budget: f64, options: &Options, control: &Control) -> Result<Method> {
    let (on_rows, off_rows) = (options.on_delay.rows(spacing.step_ms)?, options.off_delay.rows(spacing.step_ms)?);
    let (tags, delays) = (history.tags.len(), Delays { on_rows, off_rows });
    let outline = Outline::new(history, &control.part(0.0, 0.05))?;
    let drifting = outline.drifting(control)?;
    let blocks = control.part(0.05, 0.35).map(0..FOLDS, |block, control| gather(history, block, &drifting, control))?;
    // The last number is that of no block, so the last views leave none out.
    let mut folds = control.part(0.35, 0.45).map(0..FOLDS + 1, |left_out, control| {
        let others = (0..FOLDS).filter(|&block| block != left_out).map(|block| &blocks[block]);
        solve(tags, others, &drifting, control)
    })?;
    drop(blocks);
    let mut views = folds.remove(FOLDS);
    if !options.linear {
        let plain = views.anchor.as_ref().map_or((&views.relations, &views.means), |it| (&it.relations, &it.means));
        let fitted = curves::fit(history, plain.0, plain.1, options.seed, &control.part(0.45, 0.6))?;
        folds.iter_mut().zip(fitted.folds).for_each(|(fold, curves)| fold.curves = curves);
        views.curves = fitted.whole;
    }
    let looseness = outline.looseness(views.anchor.as_ref(), control)?;
    let (scales, usual, thresholds) = calibrate(history, &folds, &looseness, budget, delays, &control.part(0.6, 1.0))?;
    Ok(Method { spacing, delays, views, scales, looseness, usual, thresholds })
}

/// A missing reading is taken to be the tag's last one. After as long as a pause, it is taken to be the tag's mean.
fn gather(history: &History, block: usize, drifting: &[Drifting], control: &Control) -> Result<Block> {
    let (tags, width) = (history.tags.len(), padded(history.tags.len()));
    let plain = (!drifting.is_empty()).then(|| Moments::new(tags)).transpose()?;
    let mut moments = Block { lagged: Moments::new(tags)?, plain };
    let (mut held, mut ages) = (memory::filled(0.0, width)?, memory::filled(0, width)?);
    let mut recent = memory::filled(f32::NAN, tags)?;
    // The rows that wait to be summed. The discounted ones follow the two rows before them.
    let mut plain: Vec<f32> = memory::with_capacity(SUMMED_ROWS * width)?;
    let mut lagged: Vec<f32> = memory::with_capacity((LAGS + SUMMED_ROWS) * width)?;
    let mut sum_up = |plain: &mut Vec<f32>, lagged: &mut Vec<f32>| {
        if !plain.is_empty() {
            moments.lagged.add(std::array::from_fn(|lag| &lagged[(LAGS - lag) * width..][..plain.len()]));
            moments.plain.iter_mut().for_each(|moments| moments.add([plain]));
            lagged.drain(..plain.len());
            plain.clear();
        }
    };
    history.batches(history.block(block, FOLDS), SERIES_ROWS, control, |batch, is_fresh| {
        if is_fresh {
            sum_up(&mut plain, &mut lagged);
            lagged.clear();
            recent.fill(f32::NAN);
        }
        for row in batch.standard().chunks_exact(width) {
            for ((held, age), &value) in held.iter_mut().zip(&mut ages).zip(row) {
                *age = if value.is_nan() { *age + 1 } else { 0 };
                *held = if *age > PAUSE_STEPS {
                    0.0
                } else if value.is_nan() {
                    *held
                } else {
                    value
                };
            }
            plain.extend(&held);
            let start = lagged.len();
            lagged.extend(&held);
            discount(drifting, &mut lagged[start..], &mut recent);
            // The first row of a stretch stands in for those before it.
            (0..if start == 0 { LAGS } else { 0 }).for_each(|_| lagged.extend_from_within(..width));
            if plain.len() == SUMMED_ROWS * width {
                sum_up(&mut plain, &mut lagged);
            }
        }
        Ok(())
    })?;
    sum_up(&mut plain, &mut lagged);
    Ok(moments)
}

fn solve<'a>(
    tags: usize,
    blocks: impl Iterator<Item = &'a Block> + Clone,
    drifting: &[Drifting],
    control: &Control,
) -> Result<Views> {
    let moments = Moments::total(tags, blocks.clone().map(|block| &block.lagged))?;
    let anchor = || {
        let plain = Moments::total(tags, blocks.filter_map(|block| block.plain.as_ref()))?;
        let relations = Relations::new(tags, |one, other| plain.covariance((0, one), (0, other)), control)?;
        Ok(Anchor { drifting: memory::copy(drifting)?, means: plain.means()?, relations })
    };
    let relations = Relations::new(tags, |one, other| moments.covariance((0, one), (0, other)), control)?;
    Ok(Views {
        tags,
        means: moments.means()?,
        rounded_precision: relations.rounded()?,
        relations,
        forecast: solve_forecast(tags, &moments, control)?,
        anchor: (!drifting.is_empty()).then(anchor).transpose()?,
        curves: Vec::new(),
    })
}

/// All tags share one system for the weights on the blended rows. A tag's own older reading adds one more equation.
fn solve_forecast(tags: usize, moments: &Moments<{ 1 + LAGS }>, control: &Control) -> Result<Forecast> {
    let older_share = f64::from(OLDER_SHARE);
    let with_blend = |one, tag| moments.covariance(one, (1, tag)) + older_share * moments.covariance(one, (2, tag));
    let ridged = |one, other| {
        with_blend((1, one), other)
            + older_share * with_blend((2, one), other)
            + FORECAST_RIDGE * f64::from(one == other)
    };
    let system = Triangle::of(tags, ridged, control)?;

    // For each tag, its weights, and what they are multiplied by in the covariance of the errors.
    let (mut weights, mut sides) = (memory::filled(0.0, tags * tags)?, memory::filled(0.0, tags * tags)?);
    let (mut own, mut of_older, mut solved) =
        (memory::filled(0.0, tags)?, memory::filled(0.0, tags)?, memory::filled(0.0, tags)?);
    for (tag, (weights, side)) in weights.chunks_exact_mut(tags).zip(sides.chunks_exact_mut(tags)).enumerate() {
        control.check()?;
        (0..tags).for_each(|other| {
            (side[other], of_older[other]) = (with_blend((0, tag), other), with_blend((2, tag), other))
        });
        weights.copy_from_slice(side);
        solved.copy_from_slice(&of_older);
        system.solve(weights);
        system.solve(&mut solved);
        let left = (moments.covariance((2, tag), (2, tag)) - dot(&of_older, &solved)).max(0.0) + FORECAST_RIDGE;
        own[tag] = (moments.covariance((0, tag), (2, tag)) - dot(&of_older, weights)) / left;
        for other in 0..tags {
            weights[other] -= own[tag] * solved[other];
            side[other] += FORECAST_RIDGE * weights[other] - own[tag] * of_older[other];
        }
    }
    let mut errors = memory::filled(0.0, tags * tags)?;
    for (one, side) in sides.chunks_exact(tags).enumerate() {
        control.check()?;
        for (other, weights) in weights.chunks_exact(tags).enumerate().take(one + 1) {
            let with_older = |lag| {
                moments.covariance((lag, one), (0, other)) - own[other] * moments.covariance((lag, one), (2, other))
            };
            errors[one * tags + other] = with_older(0) - own[one] * with_older(2) - dot(side, weights);
        }
    }
    let errors = Relations::new(tags, |one, other| errors[one.max(other) * tags + one.min(other)], control)?;
    let own = memory::collect(own.iter().map(|weight| -weight as f32))?;
    Forecast::new(Square::from_fn(tags, |from, to| -weights[to * tags + from])?, own, errors, control)
}
