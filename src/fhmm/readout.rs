//! Runs the trees and the networks, if the model has them, on each block that the edge model has settled.
//!
//! The networks look [`REACH`] samples ahead, so samples wait here until those have settled too. Batches and streams both
//! run this, and a sample's bits do not depend on how the series is cut.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::correct::{Networks, REACH, Room, Verdict};
use super::edge::{BLOCK, Block, EdgeModel, MOST_PENDING, Readings, Smoother, Tile, preview_tiles};
use super::folds::FOLDS;
use super::inputs::Known;
use super::opinion::{Opinion, Sample};
use super::refine::{Refiner, Workspace};
use super::survey::Appliance;
use crate::base::envelope::{at_most, list};
use crate::base::{Result, ensure, memory};

/// A batch gives the networks this many samples at a time, which spreads the cost of their reach and still fits the cache.
const BATCH_ROWS: usize = 16 * BLOCK;

/// What corrects the edge model's power. Cheap to clone.
#[derive(Clone, Default)]
pub(super) struct Corrections {
    pub trees: Option<Arc<Refiner>>,
    pub networks: Option<Arc<Networks>>,
}

impl Corrections {
    /// How many later samples a sample waits for.
    pub fn reach(&self) -> usize {
        if self.networks.is_some() { REACH } else { 0 }
    }
}

/// When samples are given out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// Many at a time.
    Batch,
    /// As soon as they are settled.
    Stream,
    /// The same, or earlier through [`Readout::hurry`].
    Hurried,
}

/// The samples since the last gap that are still needed. Saved streams store this type, so its fields are part of their
/// format.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Waiting {
    /// Every sample before this place has been given out.
    given: u64,
    /// The place after the last sample that was taken.
    end: u64,
    /// Those of the last samples before `end`: the ones that wait, and up to [`REACH`] before them.
    #[serde(deserialize_with = "list")]
    features: Vec<f32>,
    /// That of each sample that waits, NaN if it is missing.
    #[serde(deserialize_with = "at_most::<_, _, { REACH + BLOCK }>")]
    mains_watts: Vec<f64>,
    #[serde(deserialize_with = "list")]
    opinions: Vec<Opinion>,
}

/// After it is made, it allocates nothing.
pub(super) struct Readout {
    model: EdgeModel,
    appliances: Arc<[Appliance]>,
    refining: Option<(Arc<Refiner>, Workspace)>,
    networks: Option<Arc<Networks>>,
    /// The samples that are given out together, at least.
    least_rows: usize,
    waiting: Waiting,
    readings: Readings,
    verdicts: Vec<Verdict>,
    room: Room,
    /// Room for the probabilities of the smoother's unsettled samples.
    tiles: Vec<Tile>,
}

impl Readout {
    pub fn new(
        model: &EdgeModel,
        corrections: &Corrections,
        appliances: &Arc<[Appliance]>,
        pace: Pace,
    ) -> Result<Self> {
        let Corrections { trees, networks } = corrections.clone();
        let least_rows = if pace == Pace::Batch && networks.is_some() { BATCH_ROWS } else { 1 };
        let previewed = if pace == Pace::Hurried { MOST_PENDING } else { 0 };
        let (rows, count) = (corrections.reach() + least_rows + BLOCK + previewed, appliances.len());
        let of_networks = |len: &dyn Fn(&Networks) -> usize| networks.as_deref().map_or(0, len);
        Ok(Self {
            model: model.clone(),
            appliances: appliances.clone(),
            refining: trees.map(|trees| trees.workspace().map(|workspace| (trees, workspace))).transpose()?,
            least_rows,
            waiting: Waiting {
                features: memory::with_capacity(of_networks(&|networks| (REACH + rows) * networks.width()))?,
                mains_watts: memory::with_capacity(rows)?,
                opinions: memory::with_capacity(rows * count)?,
                ..Waiting::default()
            },
            readings: Readings::new(count)?,
            verdicts: memory::filled(Verdict::default(), of_networks(&|_| rows * count))?,
            room: networks.as_ref().map(|networks| networks.room(REACH + rows)).transpose()?.unwrap_or_default(),
            tiles: if pace == Pace::Hurried { preview_tiles(&model.tables)? } else { Vec::new() },
            networks,
        })
    }

    /// Every sample before this place has been given out, when the smoother has settled those before `settled`.
    pub fn given(&self, settled: u64) -> u64 {
        if self.waiting.mains_watts.is_empty() { self.waiting.given.max(settled) } else { self.waiting.given }
    }

    /// Takes the next settled block, and hands the samples that it completes to `give`.
    pub fn take(&mut self, block: &Block, known: &dyn Known, give: &mut dyn FnMut(&mut Sample)) {
        self.add(block, known, u64::MAX);
        let reach = if self.networks.is_some() && !block.is_last { REACH } else { 0 };
        let ready = self.waiting.mains_watts.len().saturating_sub(reach);
        self.give(if ready >= self.least_rows || block.is_last { ready } else { 0 }, give);
        self.forget();
    }

    /// Gives out all that waits, as at the end of the series.
    pub fn finish(&mut self, give: &mut dyn FnMut(&mut Sample)) {
        self.give(self.waiting.mains_watts.len(), give);
        self.forget();
    }

    /// Gives out the samples before `until` as a flush would now, though `smoother` has not settled them.
    pub fn hurry(&mut self, smoother: &mut Smoother, until: u64, known: &dyn Known, give: &mut dyn FnMut(&mut Sample)) {
        self.go_to(smoother.settled());
        let (end, features) = (self.waiting.end, self.waiting.features.len());
        let (mut tiles, tables) = (std::mem::take(&mut self.tiles), self.model.tables.clone());
        smoother.preview(&tables, &mut tiles, |block| self.add(block, known, until));
        self.tiles = tiles;
        self.give((until.saturating_sub(self.waiting.given) as usize).min(self.waiting.mains_watts.len()), give);

        let still_waiting = end.saturating_sub(self.waiting.given) as usize;
        self.waiting.mains_watts.truncate(still_waiting);
        self.waiting.opinions.truncate(still_waiting * self.appliances.len());
        self.waiting.features.truncate(features);
        self.waiting.end = end;
        self.forget();
    }

    /// Starts afresh at `first`, unless it follows the last sample.
    fn go_to(&mut self, first: u64) {
        if first != self.waiting.end {
            let Waiting { given, end, features, mains_watts, opinions } = &mut self.waiting;
            (*given, *end) = (first.max(*given), first);
            features.clear();
            mains_watts.clear();
            opinions.clear();
        }
    }

    /// Adds a block to what waits. The trees skip it if none of its samples before `until` is still to be given out.
    fn add(&mut self, block: &Block, known: &dyn Known, until: u64) {
        self.go_to(block.first);
        let Self { model, appliances, waiting, readings, .. } = self;
        readings.read(model, block, appliances);
        if let Some(networks) = &self.networks {
            networks.add_features(model, block, readings, known, &mut waiting.features);
        }
        waiting.end += block.rows.len() as u64;
        let (skipped, before) = (waiting.given.saturating_sub(block.first) as usize, waiting.opinions.len());
        let scale = model.parameters.scale;
        for row in skipped..block.rows.len() {
            waiting.mains_watts.push(f64::from(block.window[block.rows.start + row].mains) / scale);
            waiting.opinions.extend(readings.row(row).map(|(mean, estimate)| {
                let mut opinion =
                    Opinion { plain_mean_watts: (f64::from(mean) / scale) as f32, ..Opinion::of(estimate) };
                opinion.networks.mean_watts = [opinion.plain_mean_watts; FOLDS];
                opinion
            }));
        }
        if let Some((trees, workspace)) =
            self.refining.as_mut().filter(|_| skipped < block.rows.len() && block.first < until)
        {
            trees.refine(model, appliances, block, workspace, readings);
            let refined = &readings.estimates[skipped * appliances.len()..];
            waiting.opinions[before..].iter_mut().zip(refined).for_each(|(opinion, &own)| opinion.estimate = own);
        }
    }

    /// Gives out the first `rows` of the samples that wait.
    fn give(&mut self, rows: usize, give: &mut dyn FnMut(&mut Sample)) {
        let (Waiting { given, features, mains_watts, opinions, .. }, count) =
            (&mut self.waiting, self.appliances.len());
        if rows == 0 {
            return;
        }
        let width = self.networks.as_ref().map_or(1, |networks| networks.width());
        let first = (features.len() / width).saturating_sub(mains_watts.len());
        if let Some(networks) = &self.networks {
            let verdicts = &mut self.verdicts[..rows * count];
            networks.judge(features, first..first + rows, &mut self.room, verdicts);
            opinions.iter_mut().zip(verdicts).for_each(|(opinion, verdict)| opinion.networks = *verdict);
        }
        for (row, (&mains_watts, opinions)) in
            mains_watts[..rows].iter().zip(opinions.chunks_exact_mut(count)).enumerate()
        {
            if !mains_watts.is_nan() {
                let inputs =
                    self.networks.as_ref().map(|networks| networks.inputs_in(&features[(first + row) * width..]));
                give(&mut Sample {
                    cell: *given + row as u64,
                    mains_watts,
                    inputs: inputs.unwrap_or_default(),
                    opinions,
                });
            }
        }
        *given += rows as u64;
        mains_watts.drain(..rows);
        opinions.drain(..rows * count);
    }

    /// Drops the features that no sample can reach any more.
    fn forget(&mut self) {
        let Waiting { given, end, features, .. } = &mut self.waiting;
        let needed = (*end + REACH as u64).saturating_sub(*given) as usize;
        let width = self.networks.as_ref().map_or(0, |networks| networks.width());
        features.drain(..features.len().saturating_sub(needed * width));
    }

    pub fn to_stored(&self) -> Result<Waiting> {
        let Waiting { features, mains_watts, opinions, .. } = &self.waiting;
        let (features, mains_watts, opinions) =
            (memory::copy(features)?, memory::copy(mains_watts)?, memory::copy(opinions)?);
        Ok(Waiting { features, mains_watts, opinions, ..self.waiting })
    }

    /// Goes on from a saved state, beside the smoother that was saved with it.
    pub fn restore(&mut self, stored: &Waiting, smoother: &Smoother) -> Result<()> {
        let Waiting { given, end, features, mains_watts, opinions } = stored;
        let (width, reach) = self.networks.as_ref().map_or((0, 0), |networks| (networks.width(), REACH));
        let (rows, count) = (mains_watts.len(), self.appliances.len());
        let is_sound = |(at, opinion): (usize, &Opinion)| {
            usize::from(opinion.estimate.state) < self.model.tables.chains[at % count].len()
                && opinion.estimate.watts.is_finite()
        };
        let sound = *end <= smoother.settled()
            && *given <= smoother.next()
            && rows as u64 == end.saturating_sub(*given)
            && rows <= reach
            && (rows == 0 || *end == smoother.settled())
            && opinions.len() == rows * count
            && opinions.iter().enumerate().all(is_sound)
            && (rows * width..=(rows + reach) * width).contains(&features.len())
            && features.len().is_multiple_of(width)
            && features.iter().all(|feature| feature.is_finite());
        ensure!(sound, Corrupt, "the stream's samples that wait for the networks are damaged");
        (self.waiting.given, self.waiting.end) = (*given, *end);
        self.waiting.features.extend_from_slice(features);
        self.waiting.mains_watts.extend_from_slice(mains_watts);
        self.waiting.opinions.extend_from_slice(opinions);
        Ok(())
    }
}
