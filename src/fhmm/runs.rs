//! Turns an appliance's power into the times that it ran.

use std::ops::Range;

use ndarray::ArrayView1;

use crate::base::{Control, Result, values};

/// A dishwasher rests between its phases; stops no longer than this belong to one run.
const LONGEST_PAUSE_MS: i64 = 20 * 60_000;
const WATT_MS_PER_KWH: f64 = 3.6e9;

/// One use of an appliance.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The samples from the first in which it was on to the last.
    pub samples: Range<usize>,
    /// The energy that it took, if power is in watts. Missing samples add nothing.
    pub kwh: f64,
}

/// The runs in one appliance's power: stretches at or above `on_watts`, joined across pauses of up to 20 minutes.
///
/// ```
/// let watts = ndarray::array![0.0, 2000.0, 0.0, 1000.0, 0.0];
/// let runs: Vec<_> = gridlens::fhmm::runs(watts.view(), 50.0, 60_000).collect();
/// assert_eq!((runs[0].samples.clone(), runs[0].kwh), (1..4, 0.05));
/// ```
pub fn runs(watts: ArrayView1<'_, f64>, on_watts: f64, period_ms: i64) -> impl Iterator<Item = Run> {
    let mut finder = RunFinder::new(on_watts, period_ms);
    (0..=watts.len()).filter_map(move |sample| match watts.get(sample) {
        Some(&watts) => finder.push(sample, watts),
        None => finder.finish(),
    })
}

/// Visits the [`runs`] of a series that may be long.
pub(super) fn for_each_run(
    watts: ArrayView1<f64>,
    on_watts: f64,
    period_ms: i64,
    control: &Control,
    mut visit: impl FnMut(Run),
) -> Result<()> {
    let mut finder = RunFinder::new(on_watts, period_ms);
    control.walk(values(watts).enumerate(), |(sample, watts)| {
        finder.push(sample, watts).into_iter().for_each(&mut visit)
    })?;
    finder.finish().into_iter().for_each(visit);
    Ok(())
}

/// Finds the same runs as [`runs`] in samples that come one at a time.
#[derive(Clone, Debug)]
pub struct RunFinder {
    on_watts: f64,
    period_ms: i64,
    /// Two samples that are on lie at most this far apart within a run.
    reach: usize,
    open: Option<Range<usize>>,
    /// The sum of the open run's samples, and of those since its last.
    total_watts: f64,
    pause_watts: f64,
}

impl RunFinder {
    /// A finder that has seen nothing.
    pub fn new(on_watts: f64, period_ms: i64) -> Self {
        let reach = (LONGEST_PAUSE_MS / period_ms.max(1)).max(1) as usize;
        Self { on_watts, period_ms, reach, open: None, total_watts: 0.0, pause_watts: 0.0 }
    }

    /// Takes a sample that is later than the last, and gives the run before it if this one starts another.
    #[inline]
    pub fn push(&mut self, sample: usize, watts: f64) -> Option<Run> {
        if watts < self.on_watts {
            self.pause_watts += watts;
        } else if watts >= self.on_watts {
            let pause_watts = std::mem::take(&mut self.pause_watts);
            if let Some(open) = self.open.as_mut().filter(|open| sample.saturating_sub(open.end) < self.reach) {
                open.end = sample + 1;
                self.total_watts += pause_watts + watts;
            } else {
                let ended = self.finish();
                (self.open, self.total_watts) = (Some(sample..sample + 1), watts);
                return ended;
            }
        }
        None
    }

    /// Gives the last run.
    #[inline]
    pub fn finish(&mut self) -> Option<Run> {
        self.open.take().map(|samples| Run { samples, kwh: kwh(self.total_watts, self.period_ms) })
    }
}

/// The energy of samples whose watts add up to `total_watts`.
pub fn kwh(total_watts: f64, period_ms: i64) -> f64 {
    total_watts * period_ms as f64 / WATT_MS_PER_KWH
}
