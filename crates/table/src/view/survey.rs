//! What one pass over a meter's sorted readings shows, gathered in flat memory.

use std::collections::BTreeMap;

use super::metering::Trend;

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
        for (channel, &value) in self.channels.iter_mut().zip(values).filter(|(_, value)| !value.is_nan()) {
            channel.times.add(time_ms);
            channel.trend.count(channel.last.replace(value).unwrap_or(value), value);
        }
    }
}

impl Spacings {
    /// Adds a time, and gives its distance from the one before.
    fn add(&mut self, time_ms: i64) -> i64 {
        let (first_ms, last_ms) = self.span_ms.unwrap_or((time_ms, time_ms));
        let spacing_ms = time_ms - last_ms;
        if spacing_ms != self.run.0 {
            *self.tally.entry(self.run.0).or_default() += self.run.1;
            self.run = (spacing_ms, 0);
        }
        self.run.1 += 1;
        self.span_ms = Some((first_ms, time_ms));
        self.count += 1;
        spacing_ms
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
