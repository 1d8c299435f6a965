//! A meter whose interval changes within a file, as when hours give way to quarter-hours.
//!
//! The resampler knows one interval. An hour's energy would pass for a quarter-hour's, so each reading of a coarser
//! stretch is first cut into parts of the finest interval.

use gridlens::base::resample::{self, Quantity, Stamp};
use gridlens::base::time::HOUR_MS;

use super::survey::{Spacings, Stretch};

/// Meters that read more often than this have no interval that a utility set. They log as they can.
const FINEST_MS: i64 = 60_000;

pub struct Stretches {
    coarse: Vec<Stretch>,
    interval_ms: i64,
    options: resample::Options,
}

impl Stretches {
    /// The coarser stretches among these times, if there are any. `options` then get the finest interval.
    pub fn find(times: &Spacings, options: &mut resample::Options) -> Option<Self> {
        let (usual_ms, all) = (options.interval_ms?, times.stretches());
        let finer = all.iter().map(|stretch| stretch.spacing_ms).filter(|&ms| ms >= FINEST_MS && usual_ms % ms == 0);
        let interval_ms = finer.min().unwrap_or(usual_ms);
        let is_coarse = |stretch: &Stretch| stretch.spacing_ms > interval_ms && stretch.spacing_ms % interval_ms == 0;
        let coarse: Vec<Stretch> = all.into_iter().filter(is_coarse).collect();
        let widest_ms = coarse.iter().map(|stretch| stretch.spacing_ms).max().filter(|_| interval_ms >= FINEST_MS)?;
        if options.quantity == Quantity::Register {
            let reach_ms = options.reach_ms(widest_ms.min(HOUR_MS).max(usual_ms));
            options.longest_gap_ms = Some(reach_ms);
            return None;
        }
        options.interval_ms = Some(interval_ms);
        Some(Self { coarse, interval_ms, options: *options })
    }

    /// Gives `take` a reading's parts, each with its time. It has one unless its stretch is coarse.
    pub fn cut<E>(&self, time_ms: i64, value: f64, mut take: impl FnMut(i64, f64) -> Result<(), E>) -> Result<(), E> {
        // The time where two stretches meet belongs to the later if it starts an interval, and else to the earlier.
        let is_end = self.options.stamp == Stamp::End;
        let after = self.coarse.partition_point(|stretch| {
            stretch.from_ms < time_ms + i64::from(!is_end) || stretch.is_first && stretch.from_ms == time_ms
        });
        let holds =
            |stretch: &&Stretch| time_ms < stretch.to_ms || time_ms == stretch.to_ms && (is_end || stretch.is_last);
        let Some(&Stretch { spacing_ms, .. }) = self.coarse[..after].last().filter(holds) else {
            return take(time_ms, value);
        };
        // A day's energy says nothing of its hours.
        if spacing_ms > HOUR_MS.max(self.interval_ms) {
            return take(time_ms, if self.options.quantity == Quantity::Energy { f64::NAN } else { value });
        }
        let n_parts = spacing_ms / self.interval_ms;
        let value = if self.options.quantity == Quantity::Energy { value / n_parts as f64 } else { value };
        let first_ms = if is_end { time_ms - spacing_ms + self.interval_ms } else { time_ms };
        (0..n_parts).try_for_each(|part| take(first_ms + part * self.interval_ms, value))
    }
}
