//! A stream's running totals of energy: those of the period that is open, and of the last one that ended.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::resample::check_time;
use crate::base::{Result, ensure};
use crate::fhmm::energy::{Bill, Tally, share_within};
use crate::fhmm::model::Model;
use crate::fhmm::opinion::Sample;

/// Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Totals {
    running: Tally,
    /// From the start of the running period to the end of its last sample; `None` before the first sample.
    running_ms: Option<Range<i64>>,
    /// When the running period is to end.
    end_ms: Option<i64>,
    ended: Tally,
    ended_ms: Option<Range<i64>>,
}

impl Totals {
    pub fn new(appliances: usize) -> Result<Self> {
        let (running, ended) = (Tally::new(appliances)?, Tally::new(appliances)?);
        Ok(Self { running, running_ms: None, end_ms: None, ended, ended_ms: None })
    }

    /// Refuses saved totals that are not for so many appliances, or have impossible times.
    pub fn checked(self, appliances: usize) -> Result<Self> {
        let periods = || self.running_ms.iter().chain(&self.ended_ms);
        let is_sound = self.running.is_sound(appliances) && self.ended.is_sound(appliances);
        ensure!(is_sound && periods().all(|own| own.start <= own.end), Corrupt, "the stream's totals are damaged");
        let mut times_ms = periods().flat_map(|own| [own.start, own.end]).chain(self.end_ms);
        times_ms.try_for_each(|time_ms| check_time(time_ms / 2))?;
        Ok(self)
    }

    /// Counts a settled sample. One that lies across the end of the period is shared with the next.
    pub fn add(&mut self, sample_ms: Range<i64>, sample: &Sample, billed_watts: &[f64]) {
        let start_ms = self.running_ms.as_ref().map_or(sample_ms.start, |own| own.start);
        let mut share = 1.0;
        if let Some(end_ms) = self.end_ms.take_if(|end_ms| *end_ms <= sample_ms.end) {
            let before = share_within(&sample_ms, &(i64::MIN..end_ms));
            self.running.add(before, sample, billed_watts);
            std::mem::swap(&mut self.running, &mut self.ended);
            self.running.clear();
            (self.ended_ms, self.running_ms) = (Some(start_ms.min(end_ms)..end_ms), Some(end_ms..end_ms));
            share -= before;
        }
        self.running.add(share, sample, billed_watts);
        let running_ms = self.running_ms.get_or_insert(start_ms..start_ms);
        running_ms.end = running_ms.end.max(sample_ms.end);
    }

    pub fn end_at(&mut self, end_ms: i64) -> Result<()> {
        check_time(end_ms)?;
        let counted_ms = self.running_ms.as_ref().map_or(i64::MIN, |own| own.end);
        ensure!(
            end_ms >= counted_ms,
            OutOfOrder,
            "the period cannot end at {end_ms} ms: its totals already reach {counted_ms} ms"
        );
        self.end_ms = Some(end_ms);
        Ok(())
    }

    pub fn running(&self, model: &Model) -> Result<Option<Bill>> {
        self.running_ms.clone().map(|period_ms| self.running.bill(model, period_ms)).transpose()
    }

    pub fn ended(&self, model: &Model) -> Result<Option<Bill>> {
        self.ended_ms.clone().map(|period_ms| self.ended.bill(model, period_ms)).transpose()
    }
}
