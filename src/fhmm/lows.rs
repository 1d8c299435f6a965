//! Finds each day's lowest power, and from that the power that an appliance draws while it is off.

use ndarray::{ArrayView1, Axis};

use crate::base::stats::{append_known, long_quantile};
use crate::base::time::DAY_MS;
use crate::base::{Control, Result, memory};

/// The share of the time that any appliance is taken to be off for, at least.
pub(super) const OFF_SHARE: f64 = 0.01;
/// With a longer period than an hour, a day would have too few samples to have a low.
const FEWEST_DAY_SAMPLES: usize = 24;
/// An appliance works above this share of its samples at most, however seldom it is used.
const WORKING_SHARE: f64 = 0.999;
/// Standby is at most this share of the working power. A higher low is a load that runs for days on end.
const MOST_STANDBY_SHARE: f64 = 0.75;

/// The first percentile of each day of each series in which at least half the samples are present.
pub(super) fn daily_lows<'a>(
    series: impl Iterator<Item = ArrayView1<'a, f64>>,
    period_ms: i64,
    control: &Control,
) -> Result<Vec<f64>> {
    let day_samples = ((DAY_MS / period_ms) as usize).max(FEWEST_DAY_SAMPLES);
    let (mut lows, mut present) = (Vec::new(), Vec::new());
    for series in series {
        memory::reserve(&mut lows, series.len().div_ceil(day_samples))?;
        for day in series.axis_chunks_iter(Axis(0), day_samples) {
            present.clear();
            append_known(&mut present, day.len(), |at| day[at], control)?;
            if 2 * present.len() >= day_samples {
                lows.push(low_of(&mut present, control)?);
            }
        }
    }
    Ok(lows)
}

/// The first percentile. An appliance that is off mostly reads one lowest value, which spares the search.
fn low_of(watts: &mut [f64], control: &Control) -> Result<f64> {
    let (mut lowest, mut count) = (f64::INFINITY, 0);
    control.walk(watts.chunks(64), |watts| {
        let own = watts.iter().fold(lowest, |lowest, &watts| if watts < lowest { watts } else { lowest });
        count = if own < lowest { 0 } else { count } + watts.iter().filter(|&&watts| watts == own).count();
        lowest = own;
    })?;
    if count as f64 > OFF_SHARE * watts.len() as f64 + 2.0 {
        Ok(lowest)
    } else {
        long_quantile(watts, OFF_SHARE, control)
    }
}

/// The power of an appliance that is off: the median of its daily lows, so that a day for which it was unplugged does
/// not make its standby look like work. `present` holds the samples of `series` that count, and is reordered.
pub(super) fn off_watts<'a>(
    series: impl Iterator<Item = ArrayView1<'a, f64>>,
    present: &mut [f64],
    period_ms: i64,
    control: &Control,
) -> Result<f64> {
    let (lowest, mut lows) = (long_quantile(present, OFF_SHARE, control)?, daily_lows(series, period_ms, control)?);
    let Some(last) = lows.len().checked_sub(1) else { return Ok(lowest) };
    let usual = *lows.select_nth_unstable_by(last / 2, f64::total_cmp).1;
    let is_standby = usual > lowest
        && usual - lowest <= MOST_STANDBY_SHARE * (long_quantile(present, WORKING_SHARE, control)? - lowest);
    Ok(if is_standby { usual } else { lowest })
}
