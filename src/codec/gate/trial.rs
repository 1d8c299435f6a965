//! The gate against plain thresholds, on faint warm patches planted in still blocks.

use super::examples::{GateWindow, usable_clips};
use super::network::Gate;
use crate::base::{Control, Result, Rng, ensure, memory};
use crate::codec::footage::Footage;

/// Some 4,000 blocks, which measure a share to about one point.
const MOMENTS: usize = 96;

/// What the gate does at one threshold, and what plain thresholds do when they drop as many still blocks. They are set
/// on a block's difference from the last decoded frame, in units of the same noise estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GateTrial {
    /// The share of still blocks that is dropped.
    pub dropped_share: f64,
    /// The share of planted patches that the gate keeps.
    pub kept_by_gate: f64,
    /// The same for a threshold on the largest difference.
    pub kept_by_largest: f64,
    /// The same for a threshold on the mean difference, or on the mean absolute one if that does better.
    pub kept_by_mean: f64,
}

/// The gate's chance for a block, then its largest, mean and mean absolute difference.
type Scores = [f32; 4];

pub fn trial(gate: &Gate, footage: &Footage, thresholds: &[f64], control: &Control) -> Result<Vec<GateTrial>> {
    thresholds.iter().try_for_each(|&threshold| Gate::check_threshold(threshold))?;
    let clips = usable_clips(footage)?;
    let pairs = control.map(0..MOMENTS, |index, _| {
        let mut rng = Rng::for_item(0, index as u64);
        let mut moment = GateWindow::random(clips[index * clips.len() / MOMENTS], 0..10, false, &mut rng)?;
        let mut blocks: Vec<usize> = (0..moment.grid.blocks()).filter(|&block| !moment.has_changed(block)).collect();
        let still = scores(gate, &moment, &blocks)?;
        blocks.retain(|&block| moment.plant(block, 1.0, &mut rng));
        Ok((still, scores(gate, &moment, &blocks)?))
    })?;
    let still = memory::collect(pairs.iter().flat_map(|(still, _)| still).copied())?;
    let planted = memory::collect(pairs.iter().flat_map(|(_, planted)| planted).copied())?;
    ensure!(!planted.is_empty(), BadData, "the footage has no still block to plant a patch in");

    let trial = |&threshold: &f64| {
        let drops = |blocks: &[Scores]| blocks.iter().filter(|scores| Gate::drops(scores[0], threshold)).count() as f64;
        let kept_by = |score| kept_at_equal_drops(&still, &planted, score, drops(&still));
        Ok(GateTrial {
            dropped_share: drops(&still) / still.len() as f64,
            kept_by_gate: 1.0 - drops(&planted) / planted.len() as f64,
            kept_by_largest: kept_by(1)?,
            kept_by_mean: kept_by(2)?.max(kept_by(3)?),
        })
    };
    memory::try_collect(thresholds.iter().map(trial))
}

fn scores(gate: &Gate, moment: &GateWindow, blocks: &[usize]) -> Result<Vec<Scores>> {
    let views =
        blocks.iter().map(|&block| moment.background.view(moment.grid, block, &moment.source, &moment.reference));
    let scores = gate.chances(views)?.into_iter().zip(blocks).map(|(chance, &block)| {
        let sizes = || moment.differences(block).map(f32::abs);
        let count = sizes().count() as f32;
        [
            chance,
            sizes().fold(0.0, f32::max),
            moment.differences(block).sum::<f32>().abs() / count,
            sizes().sum::<f32>() / count,
        ]
    });
    memory::collect(scores)
}

/// The share of `planted` above the threshold on one score that drops `drops` of `still`. Ties at the threshold are
/// dropped in the proportion that makes the count exact.
fn kept_at_equal_drops(still: &[Scores], planted: &[Scores], score: usize, drops: f64) -> Result<f64> {
    let mut sorted = memory::collect(still.iter().map(|scores| scores[score]))?;
    sorted.sort_unstable_by(f32::total_cmp);
    let Some(&threshold) = (drops as usize).checked_sub(1).and_then(|last| sorted.get(last)) else { return Ok(1.0) };
    let split = |blocks: &[Scores]| {
        let count = |test: fn(&f32, &f32) -> bool| {
            blocks.iter().filter(|scores| test(&scores[score], &threshold)).count() as f64
        };
        (count(f32::lt), count(f32::eq))
    };
    let ((still_below, still_tied), (below, tied)) = (split(still), split(planted));
    Ok(1.0 - (below + tied * (drops - still_below) / still_tied) / planted.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_threshold_is_given_its_share_of_ties() {
        let blocks = |scores: [f32; 4]| scores.map(|score| [score; 4]);
        let (still, planted) = (blocks([1.0, 2.0, 2.0, 3.0]), blocks([1.5, 2.0, 4.0, 5.0]));
        let kept = [0.0, 1.0, 2.0, 4.0].map(|drops| kept_at_equal_drops(&still, &planted, 1, drops).unwrap());
        assert_eq!(kept, [1.0, 1.0, 0.625, 0.5]);
    }
}
