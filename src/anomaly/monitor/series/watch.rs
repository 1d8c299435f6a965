//! Follows a series row by row: its clock, its averages and its alarm.

use serde::{Deserialize, Serialize};

use super::channels::{self, AVERAGES, CHANNELS};
use super::latch::{CLEAR_SCORE, Latch};
use super::method::Method;
use super::plant::Signs;
use super::trace::{StoredTrace, Trace};
use super::views::Work;
use super::{blame, guards};
use crate::anomaly::monitor::algebra::PerTag;
use crate::anomaly::monitor::batch::Batch;
use crate::anomaly::monitor::clock::{Arrival, Clock};
use crate::anomaly::monitor::tags::Tags;
use crate::anomaly::monitor::verdict::{Blame, Finding};
use crate::base::{Result, ensure};

#[derive(Debug)]
pub struct Watch {
    pub clock: Clock,
    trace: Trace,
    /// How things stood before the last jump of the clock. It counts only while the clock doubts that jump.
    before_jump: Trace,
    latch: Latch,
    /// It is there exactly while the alarm is on.
    blame: Option<Blame>,
    channels: PerTag<CHANNELS>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredWatch {
    clock: Clock,
    trace: StoredTrace,
    before_jump: Option<StoredTrace>,
    latch: Latch,
    blame: Option<Blame>,
}

impl Watch {
    pub fn new(method: &Method) -> Result<Self> {
        Ok(Self {
            clock: Clock::default(),
            trace: Trace::new(method)?,
            before_jump: Trace::new(method)?,
            latch: Latch::default(),
            blame: None,
            channels: PerTag::zeros(method.views.signals())?,
        })
    }

    /// Whether a complete row at this time may join a batch, because it simply follows the last.
    #[inline]
    pub fn is_plain(&self, method: &Method, time_ms: i64) -> bool {
        let is_recent = |latest_ms| !method.spacing.is_pause(latest_ms, time_ms);
        self.clock.is_plain(time_ms, &method.spacing) && self.trace.latest_ms.is_some_and(is_recent)
    }

    /// Takes the time of a row that was read, or refuses it. Returns whether the row is new, and not one sent again.
    #[inline]
    pub fn admit(&mut self, method: &Method, time_ms: i64, readings: &[f64], is_blank: bool) -> Result<bool> {
        match self.clock.admit(time_ms, &method.spacing)? {
            Arrival::Same if !is_blank && self.trace.repeats.has_no_news(readings) => return Ok(false),
            Arrival::Jump => self.before_jump.copy_from(&self.trace),
            Arrival::Return => self.trace.copy_from(&self.before_jump),
            Arrival::Next | Arrival::Same => {}
        }
        if !is_blank && self.trace.latest_ms.replace(time_ms).is_some_and(|ms| method.spacing.is_pause(ms, time_ms)) {
            self.trace.restart(method);
        }
        Ok(true)
    }

    /// Judges rows that were admitted, and gives `found` each finding in turn.
    pub fn judge(
        &mut self,
        (method, tags): (&Method, &Tags),
        batch: &Batch,
        shelved: &[usize],
        work: &mut Work,
        found: &mut dyn FnMut(Finding),
    ) {
        if batch.is_blank() && batch.code().is_none() {
            // A row with no reading says nothing, so the alarm stays as it is.
            return found(Finding { blame: self.blame, ..Finding::NONE });
        }
        let Trace { past, repeats, averages, plant, .. } = &mut self.trace;
        method.views.follow(batch, past, work, |row, work| {
            let peaks = channels::advance(&work.residuals().of_signals, &method.scales, averages, &mut self.channels);
            let of_plant = method.usual.measure(plant, Signs::of(work.residuals(), peaks)) / method.thresholds.plant;
            let of_tags = (peaks.steady / method.thresholds.steady).max(peaks.sudden / method.thresholds.sudden);
            let guard = guards::check(tags, method.views.anchor.as_ref(), batch, row, repeats);
            let score = faded(of_tags).max(of_plant).max(guard.map_or(0.0, |(_, score)| score));

            // While an alarm fades, the tag that caused it keeps the blame.
            self.blame = match (self.latch.take(score, method.delays), guard, self.blame) {
                (false, ..) => None,
                (true, Some((blame, _)), _) => Some(blame),
                (true, None, Some(blame)) if score <= 1.0 => Some(blame),
                (true, None, _) => Some(blame::find(method, averages, &self.channels, of_tags, shelved)),
            };
            let expected = |Blame { tag, .. }| tags.each[tag].reading(method.views.expected(work, tag));
            let (blame, tags) = (self.blame, method.views.tags);
            let furthest = if blame.is_none() { blame::furthest(averages, tags, shelved) } else { None };
            found(Finding { score: score.into(), blame, furthest, expected: blame.map_or(f64::NAN, expected) });
        });
    }

    /// Forgets what a tag has done. During an alarm the other tags' averages go too, since its fault has moved them.
    pub fn shelve(&mut self, method: &Method, tag: usize) {
        for trace in [&mut self.trace, &mut self.before_jump] {
            method.views.signals_with(tag).for_each(|signal| trace.averages.set(signal, [0.0; AVERAGES]));
            if self.latch.is_on {
                trace.restart(method);
            }
        }
        if self.blame.take_if(|blame| blame.tag == tag).is_some() {
            self.latch.release();
        }
    }

    pub fn to_stored(&self) -> Result<StoredWatch> {
        let Self { clock, latch, blame, .. } = *self;
        let before_jump = clock.doubts_a_jump().then(|| self.before_jump.to_stored()).transpose()?;
        Ok(StoredWatch { clock, trace: self.trace.to_stored()?, before_jump, latch, blame })
    }

    pub fn from_stored(stored: StoredWatch, method: &Method) -> Result<Self> {
        let StoredWatch { clock, trace, before_jump, latch, blame } = stored;
        let is_sound = latch.is_on == blame.is_some()
            && blame.is_none_or(|blame| blame.tag < method.views.tags)
            && clock.doubts_a_jump() == before_jump.is_some();
        ensure!(is_sound, Corrupt, "the stream's alarm or clock is damaged");
        Ok(Self {
            clock: clock.checked()?,
            trace: Trace::from_stored(trace, method)?,
            before_jump: before_jump.map_or_else(|| Trace::new(method), |trace| Trace::from_stored(trace, method))?,
            latch,
            blame,
            channels: PerTag::zeros(method.views.signals())?,
        })
    }
}

/// Below the score that clears an alarm, the largest of many channels is mostly noise. It falls steeply there, which
/// leaves such rows to be ranked by the plant's measure.
#[inline]
fn faded(score: f32) -> f32 {
    let share = score / CLEAR_SCORE;
    if share < 1.0 { score * share * share * share } else { score }
}
