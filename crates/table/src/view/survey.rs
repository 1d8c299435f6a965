//! What one pass over a meter's sorted readings shows, gathered in flat memory.

use std::collections::BTreeMap;

use super::metering::Trend;
use crate::layout::woven;

/// So many equal spacings in a row are a meter's interval, and no gaps.
const SHORTEST_STRETCH: usize = 8;

pub struct Survey {
    pub times: Spacings,
    /// Its length in ms, and the line and time at which it ends.
    pub longest_gap: (i64, u64, i64),
    pub channels: Vec<ChannelSurvey>,
}

#[derive(Clone, Default)]
pub struct ChannelSurvey {
    /// Of the readings that are not missing.
    pub times: Spacings,
    pub trend: Trend,
    /// The time of its first row, whether that has a reading or not.
    pub first_ms: Option<i64>,
    last: Option<f64>,
}

/// The spacings of rising times.
#[derive(Clone, Default)]
pub struct Spacings {
    pub count: usize,
    span_ms: Option<(i64, i64)>,
    /// How often each spacing came. Distinct spacings that sum to a span are few: 250,000 in a year at most.
    tally: BTreeMap<i64, usize>,
    /// The latest spacing and its repeats, not yet tallied. In a regular file this is all of them.
    run: (i64, usize),
    /// The stretches before the latest run. Neighbours differ in their spacing.
    stretches: Vec<Stretch>,
}

/// A time in which readings came at one spacing, gaps aside.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub from_ms: i64,
    pub to_ms: i64,
    pub spacing_ms: i64,
    /// Whether it starts, and whether it ends, with no other stretch right beside it.
    pub is_first: bool,
    pub is_last: bool,
}

impl Survey {
    pub fn new(n_channels: usize) -> Self {
        Self {
            times: Spacings::default(),
            longest_gap: (0, 0, 0),
            channels: vec![ChannelSurvey::default(); n_channels],
        }
    }

    #[inline]
    pub fn add(&mut self, time_ms: i64, line: u64, values: &[f64]) {
        let spacing_ms = self.times.add(time_ms);
        if spacing_ms > self.longest_gap.0 {
            self.longest_gap = (spacing_ms, line, time_ms);
        }
        for (channel, &value) in self.channels.iter_mut().zip(values).filter(|(_, value)| !woven::is_absent(**value)) {
            channel.first_ms.get_or_insert(time_ms);
            if value.is_nan() {
                continue;
            }
            channel.times.add(time_ms);
            channel.trend.count(channel.last.replace(value).unwrap_or(value), value);
        }
    }
}

impl Spacings {
    /// Adds a time, and gives its distance from the one before.
    #[inline]
    pub fn add(&mut self, time_ms: i64) -> i64 {
        let (first_ms, last_ms) = self.span_ms.unwrap_or((time_ms, time_ms));
        let spacing_ms = time_ms - last_ms;
        if spacing_ms != self.run.0 {
            *self.tally.entry(self.run.0).or_default() += self.run.1;
            close(&mut self.stretches, self.run, last_ms);
            self.run = (spacing_ms, 0);
        }
        self.run.1 += 1;
        self.span_ms = Some((first_ms, time_ms));
        self.count += 1;
        spacing_ms
    }

    pub fn stretches(&self) -> Vec<Stretch> {
        let mut stretches = self.stretches.clone();
        close(&mut stretches, self.run, self.span_ms().1);
        stretches
    }

    /// The first time and the last.
    pub fn span_ms(&self) -> (i64, i64) {
        self.span_ms.unwrap_or_default()
    }

    /// The median spacing, if there were two times.
    pub fn usual_ms(&self) -> Option<i64> {
        let mut tally = self.tally.clone();
        *tally.entry(self.run.0).or_default() += self.run.1;
        let mut shorter = 0;
        let median = tally.range(1..).find(|&(_, count)| {
            shorter += count;
            2 * shorter + 1 >= self.count
        });
        median.map(|(&spacing_ms, _)| spacing_ms)
    }
}

/// Adds a run of equal spacings that ends at `to_ms`, if it is long enough to be a stretch or to prolong one.
fn close(stretches: &mut Vec<Stretch>, (spacing_ms, count): (i64, usize), to_ms: i64) {
    let from_ms = to_ms - spacing_ms * count as i64;
    match stretches.last_mut() {
        Some(last)
            if last.spacing_ms == spacing_ms
                && (count >= SHORTEST_STRETCH || from_ms - last.to_ms <= 24 * spacing_ms && count > 1) =>
        {
            last.to_ms = to_ms
        }
        _ if count < SHORTEST_STRETCH => {}
        last => {
            let is_first = last.as_ref().is_none_or(|last| last.to_ms < from_ms);
            last.into_iter().for_each(|last| last.is_last = is_first);
            stretches.push(Stretch { from_ms, to_ms, spacing_ms, is_first, is_last: true });
        }
    }
}
