//! The expectation step. It decodes a home's mains, and counts the probable transitions in place of those that
//! sub-meters would show.

use std::collections::HashMap;
use std::ops::Range;

use super::counts::{Count, EdgeCounts, HomeCounts, KNOTS, Knots, StillCounts, add_step};
use crate::base::{Control, Result, memory, sort_few};
use crate::fhmm::edge::{BLOCK, Block, EdgeModel, ROOM_CLASSES, Tables, VOLATILITY_CLASSES};

/// Less likely changes are too many to list and too light to matter.
const LEAST_CHANGE_PROBABILITY: f32 = 1e-3;
/// The most bins of edges that are kept, the fullest first: about 3 kB.
const MOST_EDGE_BINS: usize = 768;
/// A bin with less than this is a doubt about one event.
const LEAST_EDGE_COUNT: f64 = 0.25;

/// Expected counts, and how well the model fitted.
pub(super) struct Expectation {
    /// By index in [`Tables::edges`] and bin.
    edges: HashMap<(usize, u16), f64>,
    /// `[volatility][room class]`.
    pub still: Vec<Knots>,
    pub log_likelihood: f64,
}

impl Expectation {
    pub(super) fn of(model: &EdgeModel, mains: &[f64], control: &Control) -> Result<Self> {
        let tables = &*model.tables;
        let mut whole = Self::nothing()?;
        // A few segments at a time, so that the memory for their counts does not grow with the series.
        let starts = memory::collect((0..mains.len()).step_by(model.segment_samples()))?;
        let batches = starts.chunks(4 * control.threads());
        let total = batches.len();
        for (done, starts) in batches.enumerate() {
            let parts = control.stage(done, total).map(starts, |&start, control| {
                let mut part = Self::nothing()?;
                let mut outcome = Ok(());
                model.smooth(mains, start..start + model.segment_samples(), control, |block| {
                    if outcome.is_ok() {
                        outcome = part.count(tables, block);
                    }
                })?;
                outcome.map(|()| part)
            })?;
            parts.into_iter().try_for_each(|part| whole.add(part))?;
        }
        Ok(whole)
    }

    fn nothing() -> Result<Self> {
        Ok(Self {
            edges: HashMap::new(),
            still: memory::filled([0.0; KNOTS], VOLATILITY_CLASSES * ROOM_CLASSES)?,
            log_likelihood: 0.0,
        })
    }

    fn add(&mut self, part: Self) -> Result<()> {
        memory::reserve(&mut self.edges, part.edges.len())?;
        part.edges.into_iter().for_each(|(key, count)| *self.edges.entry(key).or_default() += count);
        let sums = self.still.as_flattened_mut().iter_mut();
        sums.zip(part.still.as_flattened()).for_each(|(sum, count)| *sum += count);
        self.log_likelihood += part.log_likelihood;
        Ok(())
    }

    fn count(&mut self, tables: &Tables, block: &Block) -> Result<()> {
        let seen = &block.window[block.rows.clone()];
        let mut unchanged = [1.0; BLOCK];
        for (row, edge, probability) in block.changes().filter(|change| change.2 >= LEAST_CHANGE_PROBABILITY) {
            memory::reserve(&mut self.edges, 1)?;
            *self.edges.entry((edge, seen[row].bin)).or_default() += f64::from(probability);
            unchanged[row] -= f64::from(probability);
        }
        for (row, now) in seen.iter().enumerate() {
            let Some(log_likelihood) = block.log_likelihood(row) else { continue };
            self.log_likelihood += log_likelihood;
            let earlier = block.window[..block.rows.start + row].iter().rfind(|seen| seen.is_present());
            let Some(before) = earlier else { continue };
            let room = tables.room.at(before.level - likeliest_watts(tables, block, row.saturating_sub(1)));
            let context = usize::from(now.volatility) * ROOM_CLASSES + usize::from(room.class);
            add_step(&mut self.still[context], now.bin, unchanged[row].max(0.0));
        }
        Ok(())
    }

    /// The counts, packed. `tables` are those of the model that was decoded with.
    pub(super) fn counts(&self, tables: &Tables) -> Result<HomeCounts> {
        let mut bins = memory::collect(self.edges.iter().filter(|bin| *bin.1 >= LEAST_EDGE_COUNT))?;
        sort_few(&mut bins, |a, b| b.1.total_cmp(a.1).then(a.0.cmp(b.0)))?;
        bins.truncate(MOST_EDGE_BINS);
        sort_few(&mut bins, |a, b| a.0.cmp(b.0))?;
        let edges = bins.chunk_by(|a, b| a.0.0 == b.0.0).map(|bins| {
            let edge = &tables.edges[bins[0].0.0];
            let appliance = tables.chains.partition_point(|states| states.end <= usize::from(edge.from));
            let [from, to] =
                [edge.from, edge.to].map(|state| (usize::from(state) - tables.chains[appliance].start) as u8);
            let steps = bins.iter().map(|&(&(_, bin), &count)| (bin, Count::new(count))).collect();
            EdgeCounts { appliance: appliance as u8, from, to, steps }
        });
        Ok(HomeCounts { edges: memory::collect(edges)?, still: self.still.iter().map(StillCounts::new).collect() })
    }
}

/// The level that idle load and the appliances add up to, with each in its likeliest state.
fn likeliest_watts(tables: &Tables, block: &Block, row: usize) -> f32 {
    let likeliest = |states: &Range<usize>| {
        states.clone().max_by(|&a, &b| block.marginal(row, a).total_cmp(&block.marginal(row, b)))
    };
    tables
        .chains
        .iter()
        .filter_map(likeliest)
        .fold(tables.idle_watts, |watts, state| watts + tables.levels[state].watts)
}
