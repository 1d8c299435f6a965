//! Groups verdicts into alarms: unbroken stretches of rows with the alarm on.

use super::verdict::{Reason, Verdict};
use crate::base::{Control, Result, limits, memory};

/// The tags that an alarm names.
pub const NAMED_TAGS: usize = 3;

/// One alarm. Its rows are numbered from 0, in the order of their verdicts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alarm {
    /// Its first row.
    pub first_row: usize,
    /// Its last row.
    pub last_row: usize,
    /// Its highest score.
    pub peak: f64,
    /// The columns that its rows blame, the most often blamed first. Of equals, the one blamed earlier comes first.
    pub tags: [Option<usize>; NAMED_TAGS],
    /// The reason that was most often given for the first of them.
    pub reason: Reason,
    /// Whether it was still on at the last row.
    pub is_open: bool,
}

/// How often each column was blamed, and why, in the order in which they first were.
#[derive(Debug, Default)]
pub(super) struct Tally(Vec<(usize, [usize; Reason::ALL.len()])>);

impl Tally {
    pub fn add(&mut self, verdict: &Verdict) -> Result<()> {
        let Some(tag) = verdict.tag.filter(|_| verdict.alarm) else { return Ok(()) };
        let place = self.0.iter().position(|&(column, _)| column == tag).unwrap_or(self.0.len());
        if place == self.0.len() {
            limits::COLUMNS.check(place + 1)?;
            memory::push(&mut self.0, (tag, Default::default()))?;
        }
        self.0[place].1[verdict.reason as usize] += 1;
        Ok(())
    }

    /// The columns most often blamed, and the first one's reason. The tally is then empty.
    pub fn take(&mut self) -> ([Option<usize>; NAMED_TAGS], Reason) {
        let most = [(); NAMED_TAGS].map(|()| {
            let place = (0..self.0.len()).rev().max_by_key(|&place| self.0[place].1.iter().sum::<usize>())?;
            Some(self.0.remove(place))
        });
        self.0.clear();
        let reason =
            most[0].and_then(|(_, counts)| Reason::ALL.into_iter().rev().max_by_key(|&it| counts[it as usize]));
        (most.map(|blamed| blamed.map(|(column, _)| column)), reason.unwrap_or(Reason::Ordinary))
    }
}

/// Finds the alarms among verdicts that come one at a time, in constant memory.
#[derive(Debug, Default)]
pub struct AlarmLog {
    rows: usize,
    /// The first row and the peak of the alarm that is on.
    open: Option<(usize, f64)>,
    tally: Tally,
}

impl AlarmLog {
    /// Takes the next verdict. If it is the first after an alarm, that alarm is returned.
    #[inline]
    pub fn add(&mut self, verdict: &Verdict) -> Result<Option<Alarm>> {
        let ended = if verdict.alarm { None } else { self.close(false) };
        if verdict.alarm {
            self.tally.add(verdict)?;
            let (_, peak) = self.open.get_or_insert((self.rows, f64::NAN));
            *peak = peak.max(verdict.score);
        }
        self.rows += 1;
        Ok(ended)
    }

    /// The alarm that is still on, if there is one.
    pub fn finish(mut self) -> Option<Alarm> {
        self.close(true)
    }

    #[inline]
    fn close(&mut self, is_open: bool) -> Option<Alarm> {
        let (first_row, peak) = self.open.take()?;
        let (tags, reason) = self.tally.take();
        Some(Alarm { first_row, last_row: self.rows - 1, peak, tags, reason, is_open })
    }
}

/// The alarms among some verdicts, in order.
pub fn alarms(verdicts: &[Verdict], control: &Control) -> Result<Vec<Alarm>> {
    /// Under a millisecond of verdicts, unless thousands of columns share the blame.
    const POLL_ROWS: usize = 4096;

    let (mut log, mut alarms) = (AlarmLog::default(), Vec::new());
    for (row, verdict) in verdicts.iter().enumerate() {
        if row.is_multiple_of(POLL_ROWS) {
            control.step(row, verdicts.len())?;
        }
        log.add(verdict)?.map_or(Ok(()), |alarm| memory::push(&mut alarms, alarm))?;
    }
    memory::extend(&mut alarms, log.finish())?;
    control.step(1, 1).map(|()| alarms)
}
