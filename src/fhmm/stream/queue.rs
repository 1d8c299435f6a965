//! Settled rows that wait to be taken.

use serde::{Deserialize, Serialize};

use crate::base::envelope::{at_most, list};
use crate::base::resample::check_time;
use crate::base::{Result, ensure, limits, memory};
use crate::fhmm::estimate::Estimate;

/// Every appliance at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    /// The start of the sample, in Unix milliseconds.
    pub time_ms: i64,
    /// An estimate for each column of the model.
    pub estimates: &'a [Estimate],
}

pub(super) struct Queue {
    width: usize,
    /// The rows at the front that have been handed out.
    taken: usize,
    rows: StoredQueue,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct StoredQueue {
    #[serde(deserialize_with = "at_most::<_, _, { limits::WAITING_ROWS.most }>")]
    times_ms: Vec<i64>,
    #[serde(deserialize_with = "list")]
    estimates: Vec<Estimate>,
}

impl Queue {
    /// A queue of `rows`, with room for `spare` more.
    pub fn new(width: usize, rows: StoredQueue, spare: usize) -> Result<Self> {
        ensure!(rows.estimates.len() == rows.times_ms.len() * width, Corrupt, "the stream's settled rows are damaged");
        rows.times_ms.iter().try_for_each(|&time_ms| check_time(time_ms / 2))?;
        let mut queue = Self { width, taken: 0, rows };
        queue.reserve(spare)?;
        Ok(queue)
    }

    pub fn len(&self) -> usize {
        self.rows.times_ms.len() - self.taken
    }

    /// Makes sure that `more` rows can be pushed.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        limits::WAITING_ROWS.check(self.len().saturating_add(more))?;
        let StoredQueue { times_ms, estimates } = &mut self.rows;
        // Moving a long backlog up for the sake of a few rows, at every push, would take quadratic time.
        let worth_moving = times_ms.len() + more > times_ms.capacity() && self.taken >= times_ms.len() / 4;
        if worth_moving || self.taken == times_ms.len() {
            times_ms.drain(..self.taken);
            estimates.drain(..self.taken * self.width);
            self.taken = 0;
        }
        memory::reserve(times_ms, more)?;
        memory::reserve(estimates, times_ms.capacity() * self.width - estimates.len())
    }

    pub fn push(&mut self, time_ms: i64, estimates: impl Iterator<Item = Estimate>) {
        self.rows.times_ms.push(time_ms);
        self.rows.estimates.extend(estimates);
    }

    pub fn pop(&mut self) -> Option<Row<'_>> {
        let time_ms = *self.rows.times_ms.get(self.taken)?;
        let estimates = &self.rows.estimates[self.taken * self.width..][..self.width];
        self.taken += 1;
        Some(Row { time_ms, estimates })
    }

    pub fn to_stored(&self) -> Result<StoredQueue> {
        let estimates = memory::copy(&self.rows.estimates[self.taken * self.width..])?;
        Ok(StoredQueue { times_ms: memory::copy(&self.rows.times_ms[self.taken..])?, estimates })
    }
}
