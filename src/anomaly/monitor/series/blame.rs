//! Names the tag behind a high score, and the reason.
//!
//! A fault in one tag also disturbs the residuals of the tags that it predicts. Before any clipping or scaling, its own
//! relation and surprise are the largest, so their averages decide. The largest channel decides only when that tag has
//! nothing to show, as when all tags rise together.

use super::channels::{AVERAGES, CHANNELS, INSTANT, QUICK, SLOW, UNCLIPPED_AVERAGE, UNREST};
use super::latch::CLEAR_SCORE;
use super::method::Method;
use super::residuals::{LEVEL, RELATION, SURPRISE, VIEWS};
use crate::anomaly::monitor::algebra::{LANES, PerTag, largest};
use crate::anomaly::monitor::curves::Curve;
use crate::anomaly::monitor::verdict::{Blame, Reason};

/// A tag whose own score is below this has nothing to show.
const TELLING_SCORE: f32 = 0.5;
/// With no related tags, a relation is a level. So the level is the reason unless it is clearly the smaller.
const LEVEL_SHARE: f32 = 0.8;

/// A bit for each signal of a group that is a tag, and is not `shelved`.
#[inline]
pub fn watched(group: usize, tags: usize, shelved: &[usize]) -> u64 {
    let own =
        shelved[shelved.partition_point(|&tag| tag < group * LANES)..].iter().take_while(|&&tag| tag / LANES == group);
    own.fold((1 << LANES.min(tags.saturating_sub(group * LANES))) - 1, |bits, tag| bits & !(1 << (tag % LANES)))
}

/// `channels` are those of the row, and `peak` is the highest of their scores. `shelved` tags are never blamed.
pub fn find(
    method: &Method,
    averages: &PerTag<AVERAGES>,
    channels: &PerTag<CHANNELS>,
    peak: f32,
    shelved: &[usize],
) -> Blame {
    let views = &method.views;
    let watched = || (0..views.tags).filter(|tag| shelved.binary_search(tag).is_err());
    let unclipped = |signal: usize, view: usize| averages.value(signal, UNCLIPPED_AVERAGE + view);
    // A drifting tag's residual counts as loosely as it is held.
    let loosened = |signal: usize| {
        unclipped(signal, LEVEL) * method.scales.residuals.value(signal, LEVEL) / method.looseness[views.tag_of(signal)]
    };
    let weight = |tag: usize| {
        let anchored = if views.drifts(tag) { loosened(tag) } else { 0.0 };
        let own = [anchored, unclipped(tag, RELATION), unclipped(tag, SURPRISE)].map(|residual| residual * residual);
        let of_curve =
            |(signal, curve): (usize, &Curve)| curve.blame(tag, loosened(signal) + unclipped(signal, RELATION));
        own.into_iter().chain((views.tags..).zip(&views.curves).map(of_curve)).sum()
    };
    // Each channel over its threshold, as the largest among the tag and the curves that it is part of.
    let scores = |tag: usize| {
        std::array::from_fn::<_, CHANNELS, _>(|channel| {
            let share = views.signals_with(tag).map(|signal| channels.value(signal, channel)).fold(0.0, f32::max);
            let is_sudden = channel % VIEWS == SURPRISE || channel == UNREST;
            share / if is_sudden { method.thresholds.sudden } else { method.thresholds.steady }
        })
    };
    let score = |tag: usize| scores(tag).into_iter().fold(0.0, f32::max);

    let mut tag = largest(watched().map(|tag| (tag, weight(tag)))).map_or(0, |(tag, _)| tag);
    if score(tag) < TELLING_SCORE && peak > 1.0 {
        tag = largest(watched().map(|tag| (tag, score(tag)))).map_or(tag, |(tag, _)| tag);
    }
    let (scores, own) = (scores(tag), score(tag));
    let of_view = |view: usize| scores[INSTANT + view].max(scores[QUICK + view]).max(scores[SLOW + view]);
    let (level, relation) = (of_view(LEVEL), of_view(RELATION));
    let is_level = scores[INSTANT + LEVEL] > 1.0 || level >= CLEAR_SCORE.max(LEVEL_SHARE * relation);
    let reason = if own < CLEAR_SCORE {
        Reason::Unusual
    } else if is_level && !views.drifts(tag) {
        if unclipped(tag, LEVEL) > 0.0 { Reason::TooHigh } else { Reason::TooLow }
    } else if level.max(relation).max(scores[SLOW + SURPRISE]) >= CLEAR_SCORE {
        Reason::OutOfLine
    } else if scores[UNREST] > 1.0 || scores[UNREST] == own {
        Reason::Restless
    } else {
        Reason::Jumped
    };
    Blame { tag, reason }
}
