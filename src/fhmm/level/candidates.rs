//! First guesses at a load's chain, one for each number of states, in three passes over its series.
//!
//! The series is summed into a fine histogram, k-means clusters that, and each sample takes the state of its bin.
//! Comparing state counts on these labels costs less than one round of Baum-Welch on any of them.

use super::channel::Channel;
use super::tally::{Moments, Tally};
use crate::base::{Control, Result, ensure, memory};
use crate::learn::kmeans::Line;

/// Bins are even in the root of power, so 4,096 of them part levels that differ by 0.05 % of the largest, and still
/// part those of a home after one reading of a megawatt.
const BINS: usize = 4096;

/// Tallies for 1, 2, ... states, up to `most_states` or the number of distinct levels. States rise in power.
pub(super) fn candidates(channel: Channel, most_states: usize, control: &Control) -> Result<Vec<Tally>> {
    let histogram = Histogram::of(channel, control)?;
    let mut candidates: Vec<Labelling> =
        histogram.clusterings(most_states)?.iter().map(|c| histogram.label(c)).collect();
    channel.for_each_piece(control, |piece| {
        let mut from = histogram.bin(piece[0]);
        for &watts in &piece[1..] {
            let to = histogram.bin(watts);
            for Labelling { states, tally } in &mut candidates {
                tally.steps[usize::from(states[from]) * tally.states.len() + usize::from(states[to])] += 1.0;
            }
            from = to;
        }
    })?;
    Ok(candidates.into_iter().map(|candidate| candidate.tally).collect())
}

struct Histogram {
    lowest: f64,
    bins_per_root: f64,
    bins: Vec<Moments>,
}

struct Labelling {
    /// The state of each bin.
    states: Vec<u8>,
    tally: Tally,
}

impl Histogram {
    fn of(channel: Channel, control: &Control) -> Result<Self> {
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        channel.for_each_piece(control, |piece| {
            piece.iter().for_each(|&watts| (lowest, highest) = (lowest.min(watts), highest.max(watts)));
        })?;
        ensure!(lowest <= highest, BadData, "there are no usable rows");
        let bins_per_root = if highest > lowest { (BINS - 1) as f64 / (highest - lowest).sqrt() } else { 0.0 };
        let mut histogram = Self { lowest, bins_per_root, bins: memory::filled(Moments::default(), BINS)? };
        channel.for_each_piece(control, |piece| {
            for &watts in piece {
                let bin = histogram.bin(watts);
                let bin = &mut histogram.bins[bin];
                if bin.weight == 0.0 {
                    *bin = Moments::about(watts);
                }
                bin.add(watts, 1.0);
            }
        })?;
        Ok(histogram)
    }

    fn bin(&self, watts: f64) -> usize {
        (((watts - self.lowest).sqrt() * self.bins_per_root) as usize).min(BINS - 1)
    }

    fn occupied(&self) -> impl Iterator<Item = &Moments> {
        self.bins.iter().filter(|bin| bin.weight > 0.0)
    }

    /// The centres of ever more clusters. Each adds a centre to the last, at the bin that it fitted worst.
    ///
    /// A bin counts as the root of its samples, or the hours that an appliance is off would outvote its short runs.
    fn clusterings(&self, most_states: usize) -> Result<Vec<Vec<f64>>> {
        let votes = |bin: &Moments| bin.weight.sqrt();
        let points = self.occupied().flat_map(|bin| std::iter::repeat_n(bin.mean(), votes(bin) as usize));
        let line = Line::new(memory::collect(points)?)?;
        let mut centres = line.refine(&[self.lowest]).centres;
        let mut clusterings = vec![centres.clone()];
        while clusterings.len() < most_states {
            let misfit = |bin: &Moments| {
                let miss = bin.mean() - centres[nearest(&centres, bin.mean())];
                votes(bin) * miss * miss
            };
            let Some(worst) = self.occupied().max_by(|a, b| misfit(a).total_cmp(&misfit(b))) else { break };
            centres.push(worst.mean());
            centres = line.refine(&centres).centres;
            if centres.len() <= clusterings.len() {
                break;
            }
            clusterings.push(centres.clone());
        }
        Ok(clusterings)
    }

    fn label(&self, centres: &[f64]) -> Labelling {
        let states: Vec<u8> = self.bins.iter().map(|bin| nearest(centres, bin.mean()) as u8).collect();
        let mut tally = Tally::about(centres);
        for (bin, &state) in self.bins.iter().zip(&states) {
            tally.states[usize::from(state)].merge(bin);
        }
        Labelling { states, tally }
    }
}

fn nearest(ascending: &[f64], watts: f64) -> usize {
    ascending.windows(2).take_while(|pair| pair[0].midpoint(pair[1]) < watts).count()
}
