//! The expectation step: decodes a home's mains and counts what probably happened, as sub-meters would have.

use std::collections::BTreeMap;

use super::counts::{BINS_PER_KNOT, Count, EdgeCounts, HomeCounts, KNOTS, StillCounts};
use crate::base::{Control, Result};
use crate::fhmm::edge::{BLOCK, Block, EdgeModel, ROOM_CLASSES, Tables, VOLATILITY_CLASSES};

/// Less likely changes are too many to list and too light to matter.
const LEAST_CHANGE_PROBABILITY: f32 = 1e-3;
/// The most bins of edges that are kept, the fullest first: about 3 kB.
const MOST_EDGE_BINS: usize = 768;
/// A bin with less than this is a doubt about one event.
const LEAST_EDGE_COUNT: f64 = 0.25;
/// Fewer steps than this in a state would hardly move its trained density.
const FEWEST_STATE_STEPS: f64 = 50.0;

/// Expected counts, and how well the model fitted.
pub(super) struct Expectation {
    /// By index in [`Tables::edges`] and bin.
    edges: BTreeMap<(usize, u16), f64>,
    by_room: Vec<[f64; KNOTS]>,
    by_state: Vec<[f64; KNOTS]>,
    pub log_likelihood: f64,
    pub steps: f64,
}

impl Expectation {
    pub(super) fn of(model: &EdgeModel, mains: &[f64], control: &Control) -> Result<Self> {
        let tables = &*model.tables;
        let mut whole = Self::nothing(tables);
        // A few segments at a time, so that the memory for their counts does not grow with the series.
        let starts: Vec<usize> = (0..mains.len()).step_by(model.segment_samples()).collect();
        let batches = starts.chunks(4 * control.threads());
        let share = 1.0 / batches.len() as f64;
        for (done, starts) in batches.enumerate() {
            let parts =
                control.part(done as f64 * share, (done + 1) as f64 * share).map(starts, |&start, control| {
                    let mut part = Self::nothing(tables);
                    model.smooth(mains, start, control, |block| part.count(tables, block))?;
                    Ok(part)
                })?;
            parts.into_iter().for_each(|part| whole.add(part));
        }
        Ok(whole)
    }

    fn nothing(tables: &Tables) -> Self {
        Self {
            edges: BTreeMap::new(),
            by_room: vec![[0.0; KNOTS]; VOLATILITY_CLASSES * ROOM_CLASSES],
            by_state: vec![[0.0; KNOTS]; VOLATILITY_CLASSES * tables.levels.len()],
            log_likelihood: 0.0,
            steps: 0.0,
        }
    }

    fn add(&mut self, part: Self) {
        part.edges.into_iter().for_each(|(key, count)| *self.edges.entry(key).or_default() += count);
        for (sums, counts) in [(&mut self.by_room, part.by_room), (&mut self.by_state, part.by_state)] {
            sums.as_flattened_mut().iter_mut().zip(counts.as_flattened()).for_each(|(sum, count)| *sum += count);
        }
        self.log_likelihood += part.log_likelihood;
        self.steps += part.steps;
    }

    fn count(&mut self, tables: &Tables, block: &Block) {
        let seen = &block.window[block.rows.clone()];
        let mut unchanged = [1.0; BLOCK];
        for (row, edge, probability) in block.changes().filter(|change| change.2 >= LEAST_CHANGE_PROBABILITY) {
            *self.edges.entry((edge, seen[row].bin)).or_default() += f64::from(probability);
            unchanged[row] -= f64::from(probability);
        }
        for (row, now) in seen.iter().enumerate() {
            let Some(log_likelihood) = block.log_likelihood(row) else { continue };
            self.log_likelihood += log_likelihood;
            self.steps += 1.0;
            let earlier = block.window[..block.rows.start + row].iter().rfind(|seen| seen.is_present());
            let Some(before) = earlier else { continue };
            let (watts, dominant) = likeliest(tables, block.marginals(row.saturating_sub(1)));
            let room = usize::from(tables.room.at(before.level - watts).class);

            let (volatility, bin, weight) =
                (usize::from(now.volatility), usize::from(now.bin), unchanged[row].max(0.0));
            let upper = (bin % BINS_PER_KNOT) as f64 / BINS_PER_KNOT as f64;
            let by_room = &mut self.by_room[volatility * ROOM_CLASSES + room];
            for knots in [by_room, &mut self.by_state[volatility * tables.levels.len() + dominant]] {
                knots[bin / BINS_PER_KNOT] += weight * (1.0 - upper);
                knots[bin / BINS_PER_KNOT + 1] += weight * upper;
            }
        }
    }

    /// The counts, packed. `tables` are those of the model that was decoded with.
    pub(super) fn counts(&self, tables: &Tables) -> HomeCounts {
        let mut bins: Vec<_> = self.edges.iter().filter(|bin| *bin.1 >= LEAST_EDGE_COUNT).collect();
        bins.sort_by(|a, b| b.1.total_cmp(a.1));
        bins.truncate(MOST_EDGE_BINS);
        bins.sort_by_key(|bin| bin.0);
        let edges = bins.chunk_by(|a, b| a.0.0 == b.0.0).map(|bins| {
            let edge = &tables.edges[bins[0].0.0];
            let appliance = tables.chains.partition_point(|states| states.end <= usize::from(edge.from));
            let [from, to] =
                [edge.from, edge.to].map(|state| (usize::from(state) - tables.chains[appliance].start) as u8);
            let steps = bins.iter().map(|&(&(_, bin), &count)| (bin, Count::new(count))).collect();
            EdgeCounts { appliance: appliance as u8, from, to, steps }
        });
        let if_enough = |knots: &[f64; KNOTS]| {
            if knots.iter().sum::<f64>() < FEWEST_STATE_STEPS {
                StillCounts::default()
            } else {
                StillCounts::new(knots)
            }
        };
        HomeCounts {
            edges: edges.collect(),
            by_room: self.by_room.iter().map(StillCounts::new).collect(),
            by_state: self.by_state.iter().map(if_enough).collect(),
        }
    }
}

/// With each appliance in its likeliest state: the level that they and idle load add up to, and the dominant state.
fn likeliest(tables: &Tables, marginals: &[f32]) -> (f32, usize) {
    let (mut watts, mut dominant, mut jitter) = (tables.idle_watts, 0, 0.0);
    for states in &tables.chains {
        let state = states.clone().max_by(|&a, &b| marginals[a].total_cmp(&marginals[b])).unwrap_or(states.start);
        let level = &tables.levels[state];
        watts += level.watts;
        if level.jitter_watts > jitter {
            (dominant, jitter) = (state, level.jitter_watts);
        }
    }
    (watts, dominant)
}
