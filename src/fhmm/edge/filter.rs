//! The forward pass alone, which gives an estimate as soon as a sample comes.

use serde::{Deserialize, Serialize};

use super::beam::{Beam, Scratch, Snapshot};
use super::observe::{LONGEST_HOLE, Observer, StoredObserver};
use super::tables::Tables;
use crate::base::{Result, ensure};

/// Follows one series. After it is made, it allocates nothing.
pub struct Filter {
    observer: Observer,
    beam: Box<Beam>,
    trial: Box<Beam>,
    scratch: Box<Scratch>,
    marginals: Vec<f32>,
}

/// A [`Filter`] in a saved stream.
#[derive(Serialize, Deserialize)]
pub struct StoredFilter {
    observer: StoredObserver,
    beam: Snapshot,
}

impl Filter {
    pub fn new(tables: &Tables) -> Self {
        Self {
            observer: Observer::new(tables.scale, tables.period_ms),
            beam: Beam::new(),
            trial: Beam::new(),
            scratch: Scratch::new(),
            marginals: vec![0.0; tables.levels.len()],
        }
    }

    /// Takes the next sample, NaN if it is missing.
    pub fn push(&mut self, tables: &Tables, mains_watts: f64) {
        self.beam.advance(tables, &self.observer.observe(mains_watts), &mut self.scratch, None);
    }

    /// Takes `samples` missing samples, in a time that does not grow with their number.
    pub fn skip(&mut self, tables: &Tables, samples: u64) {
        let singly = samples.min(u64::from(LONGEST_HOLE) + 1);
        (0..singly).for_each(|_| self.push(tables, f64::NAN));
        self.observer.skip(samples - singly);
    }

    /// The place on the grid of the next sample.
    pub fn next(&self) -> u64 {
        self.observer.index()
    }

    /// The probability of each appliance's each state at the last sample that was present.
    pub fn last_marginals(&mut self) -> &[f32] {
        self.marginals.iter_mut().zip(self.beam.marginals()).for_each(|(cell, marginal)| *cell = marginal as f32);
        &self.marginals
    }

    /// The probability of each appliance's each state if the next sample were `mains_watts`, or, given NaN, at the
    /// last sample that was present.
    pub fn marginals(&mut self, tables: &Tables, mains_watts: f64) -> &[f32] {
        *self.trial = *self.beam;
        self.trial.advance(tables, &self.observer.peek(mains_watts), &mut self.scratch, None);
        self.marginals.iter_mut().zip(self.trial.marginals()).for_each(|(cell, marginal)| *cell = marginal as f32);
        &self.marginals
    }

    pub fn to_stored(&self) -> StoredFilter {
        let mut beam = Snapshot::new();
        self.beam.save(&mut beam);
        StoredFilter { observer: self.observer.to_stored(), beam }
    }

    pub fn from_stored(tables: &Tables, stored: &StoredFilter) -> Result<Self> {
        let mut this = Self::new(tables);
        this.observer = this.observer.restored(&stored.observer)?;
        ensure!(stored.beam.is_sound(tables), Corrupt, "the stream's live state is damaged");
        this.beam.restore(tables, &stored.beam);
        Ok(this)
    }
}
