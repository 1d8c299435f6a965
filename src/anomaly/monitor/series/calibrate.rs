//! Sets the scales and thresholds of a series on rows that the views did not learn from.
//!
//! Each block of the history is replayed through the views that left it out, three times over. The first pass finds the
//! residuals' sizes, and the second each channel's *usual top*. The third scores each block with the tops of the other
//! blocks, and the thresholds are lowered as far as the budget allows. Tops taken from the very rows that set a
//! threshold would give many times the false alarms.

use super::channels::{self, CHANNELS, Scales, least_top};
use super::highest::nth_highest;
use super::latch::{CLEAR_SCORE, Delays, Latch};
use super::method::Thresholds;
use super::plant::Usual;
use super::replay::Replay;
use super::residuals::{LEVEL, VIEWS};
use super::views::Views;
use crate::anomaly::monitor::algebra::PerTag;
use crate::anomaly::monitor::history::History;
use crate::base::stats::long_quantile;
use crate::base::{Control, Result, memory};

/// A residual that the history hardly moves is still taken to have this size.
const LEAST_SIZE: f64 = 0.3;
/// The share of the unseen rows in which a channel exceeds its usual top.
const TOP_SHARE: f64 = 0.005;
/// Sizes and tops are found from about this many rows of a longer history, in stretches that are spread through it.
const SAMPLED_ROWS: usize = 1 << 16;
/// The thresholds that are tried, from the highest healthy score down to the median.
const TRIALS: usize = 40;
/// Noiseless readings would give a threshold near 0. Independent noise on one tag has a median score of about this.
const LEAST_THRESHOLD: f64 = 0.3;
/// A threshold is raised by this much for each factor of e by which the budget allows under one alarm in the history.
const SHORT_HISTORY_MARGIN: f64 = 0.25;
/// A longer delay gives fewer false alarms, and no lower threshold: under that, healthy rows could not end an alarm.
const LONGEST_SPENT_DELAY: u32 = 3;
/// Healthy rows must be able to end an alarm: in this share of them, the last `CALM_ROWS` scores must all be low enough.
/// Peaks that recur every few rows start no alarm, so the budget alone would let them hold one for good.
const CALM_SHARE: f64 = 0.25;
/// The default delay before an alarm ends.
const CALM_ROWS: usize = 6;

/// How a threshold is set: the share of the budget that it may spend, and the factor by which it is then raised.
struct Rule {
    share: f64,
    margin: f64,
}

const TAG_RULE: Rule = Rule { share: 0.5, margin: 1.15 };
/// The plant's measure is a square, so its margin is too. Most of its alarms are also those of a tag.
const PLANT_RULE: Rule = Rule { share: 0.25, margin: 1.4 };

/// `folds` holds the views that left out each block, and `budget` is the false alarms in 1,000 rows.
pub fn calibrate(
    history: &History,
    folds: &[Views],
    looseness: &[f32],
    budget: f64,
    delays: Delays,
    control: &Control,
) -> Result<(Scales, Usual, Thresholds)> {
    let (signals, every) = (folds[0].signals(), history.len().div_ceil(SAMPLED_ROWS));
    let sampled = 0.9 / (2 + every) as f64;
    let replay = |block: usize, every: usize| Replay { history, folds, block, every };

    let sums =
        control.part(0.0, sampled).map(0..folds.len(), |block, control| replay(block, every).squares(control))?;
    let present = |signal: usize, left_out: usize| {
        sums.iter().enumerate().filter(|(block, _)| *block != left_out).map(|(_, sums)| sums[signal].1).sum::<usize>()
    };
    let residual_scales = || {
        PerTag::from_fn(signals, |signal| {
            let squares = |view: usize| sums.iter().map(|sums| sums[signal].0[view]).sum::<f64>();
            let rows = present(signal, folds.len()).max(1) as f64;
            std::array::from_fn(|view| (1.0 / (squares(view) / rows).sqrt().max(LEAST_SIZE)) as f32)
        })
    };

    let unit = Scales { residuals: residual_scales()?, channels: PerTag::from_fn(signals, |_| [1.0; CHANNELS])? };
    let rank = |rows: usize| (TOP_SHARE * rows.saturating_sub(1) as f64) as usize;
    let kept = 1 + (0..signals).map(|signal| rank(present(signal, folds.len()))).max().unwrap_or(0);
    let find_highest = |block, control: &Control| replay(block, every).highest(&unit, kept, control);
    let highest = control.part(sampled, 2.0 * sampled).map(0..folds.len(), find_highest)?;
    let scales_without = |left_out: usize| {
        let mut values: Vec<f32> = memory::with_capacity(2 * kept * folds.len())?;
        let channels = PerTag::from_fn(signals, |signal| {
            std::array::from_fn(|channel| {
                values.clear();
                let others = highest.iter().enumerate().filter(|(block, _)| *block != left_out);
                others.for_each(|(_, highest)| values.extend(highest.of(signal, channel)));
                let rank = rank(present(signal, left_out));
                let top = if rank < values.len() { nth_highest(&mut values, rank) } else { least_top(channel) };
                let is_level = channel % VIEWS == LEVEL && channel != channels::UNREST;
                1.0 / (top * if is_level { looseness[folds[0].tag_of(signal)] } else { 1.0 })
            })
        })?;
        Ok(Scales { residuals: residual_scales()?, channels })
    };

    let score = |block, control: &Control| replay(block, 1).scores(&scales_without(block)?, control);
    let rows = control.part(2.0 * sampled, 0.9).map(0..folds.len(), score)?;
    let rows = rows.iter().flatten();
    let usual = Usual::of(rows.clone().map(|&(_, signs)| signs), control)?;
    let mut averages = usual.start();
    let measures = rows.clone().map(|&(_, signs)| usual.measure(&mut averages, signs));
    let delays = Delays { on_rows: delays.on_rows.min(LONGEST_SPENT_DELAY), ..delays };
    let set = |scores: Vec<f32>, rule, stage| {
        threshold(&scores, rule, budget, delays, &control.part(0.9, 1.0).stage(stage, 3))
    };
    let thresholds = Thresholds {
        steady: set(memory::collect(rows.clone().map(|(peaks, _)| peaks.steady))?, TAG_RULE, 0)?,
        sudden: set(memory::collect(rows.clone().map(|(peaks, _)| peaks.sudden))?, TAG_RULE, 1)?,
        plant: set(memory::collect(measures)?, PLANT_RULE, 2)?,
    };
    Ok((scales_without(folds.len())?, usual, thresholds))
}

/// The lowest threshold whose alarms on these healthy scores stay within its share of the budget, with its margin.
/// Those alarms may also cover only 1 % of the rows for each false alarm that the budget allows in 1,000.
fn threshold(scores: &[f32], rule: Rule, budget: f64, delays: Delays, control: &Control) -> Result<f32> {
    let rows = scores.len() as f64;
    let (allowed, mut sorted) =
        (budget * rows / 1000.0, memory::collect(scores.iter().map(|&score| f64::from(score)))?);
    let mut at = |share| long_quantile(&mut sorted, share, control).map(|score| score.max(LEAST_THRESHOLD));
    let (highest, median) = (at(1.0)?, at(0.5)?);
    let mut lowest = highest;
    for step in 0..TRIALS {
        let trial = highest * libm::pow(median / highest, step as f64 / (TRIALS - 1) as f64);
        let (mut latch, mut starts, mut covered) = (Latch::default(), 0_u64, 0_u64);
        control.walk(scores, |score| {
            let (was_on, is_on) = (latch.is_on, latch.take(score / trial as f32, delays));
            (starts, covered) = (starts + u64::from(is_on && !was_on), covered + u64::from(is_on));
        })?;
        if starts as f64 > rule.share * allowed || covered as f64 > 0.01 * budget * rows {
            break;
        }
        lowest = trial;
        control.step(step, TRIALS)?;
    }
    let raised = lowest * (rule.margin + SHORT_HISTORY_MARGIN * (-libm::log(allowed)).clamp(0.0, 100.0));

    sorted.clear();
    control.walk(scores.windows(CALM_ROWS), |recent| sorted.push(recent.iter().copied().fold(0.0, f32::max).into()))?;
    let calm = if sorted.is_empty() { 0.0 } else { long_quantile(&mut sorted, CALM_SHARE, control)? };
    control.step(1, 1)?;
    Ok(raised.max(calm * TAG_RULE.margin / f64::from(CLEAR_SCORE)) as f32)
}
