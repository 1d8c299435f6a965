//! Viterbi on a series that has no end: each sample is decided once enough later ones are known.
//!
//! Samples are settled a block at a time, each with at least [`LAG`] samples of look-ahead. The stream keeps the
//! scores at its oldest open sample and the samples since, so its saved state is one row and some 400 numbers.

use serde::{Deserialize, Serialize};

use super::base_load::{BaseLoad, HINDSIGHT};
use super::daily_low::{LastDay, StoredLastDay};
use super::model::LevelModel;
use super::trellis::{Lanes, Slot, Trellis};
use super::viterbi::Checkpoints;
use crate::base::envelope::list;
use crate::base::{Control, Result, ensure};

/// The least look-ahead of a settled sample. Rival paths almost always merge long before.
const LAG: usize = 200;
/// A block and its look-ahead.
const MOST_OPEN: usize = 2 * LAG;

/// The decoding of one meter so far. Every call takes the model that made the stream, and none allocates.
#[derive(Clone, Debug)]
pub(crate) struct LevelStream {
    open: Vec<f64>,
    /// The scores at the first open sample, at the first of the next block, and at the last.
    oldest: Vec<Lanes>,
    next_block: Vec<Lanes>,
    newest: Vec<Lanes>,
    checkpoints: Checkpoints,
    path: Vec<Slot>,
    /// Holds for every open sample.
    base: BaseLoad,
    day: LastDay,
}

/// The saved form of a [`LevelStream`].
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredLevelStream {
    #[serde(deserialize_with = "list")]
    scores: Vec<f64>,
    #[serde(deserialize_with = "list")]
    open: Vec<f64>,
    base: BaseLoad,
}

impl LevelStream {
    pub(crate) fn new(model: &LevelModel) -> Result<Self> {
        Ok(Self {
            open: Vec::with_capacity(MOST_OPEN),
            oldest: model.trellis.empty_row()?,
            next_block: model.trellis.empty_row()?,
            newest: model.trellis.empty_row()?,
            checkpoints: Checkpoints::new(&model.trellis, MOST_OPEN)?,
            path: Vec::with_capacity(MOST_OPEN),
            base: BaseLoad::AS_TRAINED,
            day: model.last_day(&StoredLastDay::default())?,
        })
    }

    /// Takes the next sample. `settle` gets each sample that this decides, oldest first: the state of each
    /// appliance and its mains, or `None` for a missing sample. A missing sample decides all that came before it.
    pub(crate) fn push(
        &mut self,
        model: &LevelModel,
        watts: f64,
        mut settle: impl FnMut(Option<(&[u8], f64)>),
    ) -> Result<()> {
        if watts.is_nan() {
            self.flush(model, &mut settle)?;
            settle(None);
            return Ok(());
        }
        let mut base = self.base;
        if model.follow(&mut base, &mut self.day, watts) {
            // The samples that showed the move start a new path.
            let mut latest = [0.0; HINDSIGHT - 1];
            let moved = self.open.len().saturating_sub(latest.len());
            let latest = &mut latest[..self.open.len() - moved];
            latest.copy_from_slice(&self.open[moved..]);
            self.open.truncate(moved);
            self.flush(model, &mut settle)?;
            self.base = base;
            latest.iter().for_each(|&watts| self.append(&model.trellis, watts));
        }
        self.base = base;
        self.append(&model.trellis, watts);
        if self.open.len() == MOST_OPEN {
            self.settle(model, LAG, settle)?;
            self.oldest.copy_from_slice(&self.next_block);
        }
        Ok(())
    }

    /// Decides every open sample. The next one starts a new path.
    pub(crate) fn flush(&mut self, model: &LevelModel, settle: impl FnMut(Option<(&[u8], f64)>)) -> Result<()> {
        if self.open.is_empty() { Ok(()) } else { self.settle(model, self.open.len(), settle) }
    }

    /// Gives `look` each open sample as a flush would now decide it, and leaves them open.
    pub(crate) fn preview(&mut self, model: &LevelModel, look: impl FnMut(Option<(&[u8], f64)>)) -> Result<()> {
        if self.open.is_empty() { Ok(()) } else { self.decide(model, self.open.len(), look) }
    }

    /// The number of samples that are pushed and not yet settled. It stays under 400.
    pub(crate) fn open_samples(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn to_stored(&self, model: &LevelModel) -> Result<StoredLevelStream> {
        let scores = if self.open.is_empty() { Vec::new() } else { model.trellis.unpack(&self.oldest)? };
        Ok(StoredLevelStream { scores, open: self.open.clone(), base: self.base })
    }

    /// The part of its state that is saved apart.
    pub(crate) fn last_day(&self) -> Result<StoredLastDay> {
        self.day.to_stored()
    }

    pub(crate) fn from_stored(model: &LevelModel, stored: &StoredLevelStream, day: &StoredLastDay) -> Result<Self> {
        let StoredLevelStream { scores, open, base } = stored;
        ensure!(open.len() < MOST_OPEN, Corrupt, "the stream has {} open samples", open.len());
        ensure!(open.iter().all(|watts| !watts.is_nan()), Corrupt, "an open sample of the stream is missing");
        let mut stream = Self { base: base.checked()?, day: model.last_day(day)?, ..Self::new(model)? };
        if let Some((&first, later)) = open.split_first() {
            model.restore_scores(scores, &mut stream.oldest)?;
            stream.newest.copy_from_slice(&stream.oldest);
            stream.open.push(first);
            later.iter().for_each(|&watts| stream.append(&model.trellis, watts));
        }
        Ok(stream)
    }

    fn append(&mut self, trellis: &Trellis, watts: f64) {
        if self.open.is_empty() {
            trellis.start(&mut self.newest, watts - self.base.added_watts);
            self.oldest.copy_from_slice(&self.newest);
        } else {
            trellis.advance(&mut self.newest, &[watts], self.base.added_watts);
        }
        if self.open.len() == LAG {
            self.next_block.copy_from_slice(&self.newest);
        }
        self.open.push(watts);
    }

    fn settle(&mut self, model: &LevelModel, count: usize, settle: impl FnMut(Option<(&[u8], f64)>)) -> Result<()> {
        self.decide(model, count, settle)?;
        self.open.drain(..count);
        Ok(())
    }

    fn decide(&mut self, model: &LevelModel, count: usize, mut settle: impl FnMut(Option<(&[u8], f64)>)) -> Result<()> {
        self.path.clear();
        let mut keep = |_, slot| self.path.push(slot);
        let added_watts = self.base.added_watts;
        self.checkpoints.solve(&model.trellis, &self.oldest, &self.open, added_watts, Control::NONE, &mut keep)?;
        let decided = self.path.iter().rev().zip(&self.open).take(count);
        decided.for_each(|(&slot, &watts)| settle(Some((model.states(slot), watts))));
        Ok(())
    }
}
