//! Follows a series row by row: its clock, its averages and its alarm.

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::channels::{self, AVERAGES, CHANNELS, advance_row};
use super::latch::{CLEAR_SCORE, Latch};
use super::method::{Method, Thresholds};
use super::plant::{Averages, Signs, Summary};
use super::trace::{StoredTrace, Trace};
use super::views::Work;
use super::{blame, guards};
use crate::anomaly::monitor::algebra::PerTag;
use crate::anomaly::monitor::batch::{Batch, SERIES_ROWS};
use crate::anomaly::monitor::clock::{Arrival, Clock};
use crate::anomaly::monitor::tags::Tags;
use crate::anomaly::monitor::verdict::{Blame, Finding};
use crate::base::{Result, dispatch, ensure, higher};

#[derive(Debug)]
pub struct Watch {
    pub clock: Clock,
    trace: Trace,
    /// How things stood before the last jump of the clock. It counts only while the clock doubts that jump.
    before_jump: Trace,
    latch: Latch,
    /// It is there exactly while the alarm is on.
    blame: Option<Blame>,
    /// The averages and channels of a row that needs a blame. They follow the rows only as far as that.
    lagging: PerTag<AVERAGES>,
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
            lagging: PerTag::zeros(method.views.signals())?,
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
            Arrival::Same if !is_blank && self.trace.repeats.has_no_news(&readings[..method.views.tags]) => {
                return Ok(false);
            }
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
        mut found: impl FnMut(Finding),
    ) {
        if batch.is_blank() && batch.code().is_none() {
            // A row with no reading says nothing, so the alarm stays as it is.
            return found(Finding { blame: self.blame, ..Finding::NONE });
        }
        let (Trace { past, repeats, averages, plant, .. }, views) = (&mut self.trace, &method.views);
        views.follow(batch, past, work, |rows, work| {
            // Each step takes all rows before the next does, so that the CPU can overlap them.
            let (mut summaries, mut guards) = ([Summary::default(); SERIES_ROWS], [None; SERIES_ROWS]);
            let (mut furthest, mut scores) = ([None; SERIES_ROWS], [Scores::default(); SERIES_ROWS]);
            guards::check(tags, views.anchor.as_ref(), batch, rows.clone(), repeats, &mut guards);
            self.lagging.groups.copy_from_slice(&averages.groups);
            dispatch!(widest Level::new(), simd => {
                let (lanes, watched) = (&mut work.lanes[rows.clone()], |group| blame::watched(group, views.tags, shelved));
                channels::advance(simd, (&work.residuals, rows.start), &method.scales, averages, watched, lanes, None);
                for (row, lanes) in rows.clone().zip(&*lanes) {
                    (summaries[row], furthest[row]) = (Summary::of(simd, &work.residuals, row, lanes), lanes.furthest(simd));
                }
            });
            find_scores(method, plant, &summaries[rows.clone()], &mut scores[rows.clone()]);

            let mut lagging_row = rows.start;
            for row in rows {
                let (Scores { of_tags, whole }, guard) = (scores[row], guards[row]);
                let score = guard.map_or(whole, |(_, score)| higher(whole, score));
                // While an alarm fades, the tag that caused it keeps the blame.
                self.blame = match (self.latch.take(score, method.delays), guard, self.blame) {
                    (false, ..) => None,
                    (true, Some((blame, _)), _) => Some(blame),
                    (true, None, Some(blame)) if score <= 1.0 => Some(blame),
                    (true, None, _) => {
                        for row in std::mem::replace(&mut lagging_row, row + 1)..=row {
                            advance_row(&work.residuals, row, &method.scales, &mut self.lagging, &mut self.channels);
                        }
                        Some(blame::find(method, &self.lagging, &self.channels, of_tags, shelved))
                    }
                };
                let expected = |Blame { tag, .. }| tags.each[tag].reading(views.expected(work, row, tag));
                let (blame, furthest) = (self.blame, furthest[row].filter(|_| self.blame.is_none()));
                found(Finding { score: score.into(), blame, furthest, expected: blame.map_or(f64::NAN, expected) });
            }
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
            lagging: PerTag::zeros(method.views.signals())?,
            channels: PerTag::zeros(method.views.signals())?,
        })
    }
}

/// The score of a row's largest channel, and that of the row apart from its guards.
#[derive(Clone, Copy, Default)]
struct Scores {
    of_tags: f32,
    whole: f32,
}

/// Moves the plant's averages on by some rows, and writes their scores.
fn find_scores(method: &Method, averages: &mut Averages, rows: &[Summary], scores: &mut [Scores]) {
    let (mut signs, Thresholds { steady, sudden, plant }) = ([Signs::default(); SERIES_ROWS], method.thresholds);
    Signs::of(rows, &mut signs[..rows.len()]);
    scores.iter_mut().zip(signs).for_each(|(scores, signs)| scores.whole = method.usual.measure(averages, signs));
    for (Scores { of_tags, whole }, Summary { peaks, .. }) in scores.iter_mut().zip(rows) {
        *of_tags = higher(peaks.steady / steady, peaks.sudden / sudden);
        *whole = higher(faded(*of_tags), *whole / plant);
    }
}

/// Below the score that clears an alarm, the largest of many channels is mostly noise. It falls steeply there, which
/// leaves such rows to be ranked by the plant's measure.
#[inline]
fn faded(score: f32) -> f32 {
    let share = score / CLEAR_SCORE;
    if share < 1.0 { score * share * share * share } else { score }
}
