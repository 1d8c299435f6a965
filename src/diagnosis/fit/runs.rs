//! Finds the runs of a log that has no times.
//!
//! One test says whether neighbouring rows are alike, and the other finds where all signals jump together. Both work on
//! ranks, which the bins already hold, so neither units nor outliers affect them. To bound the time, they look at a
//! limited number of signals, and the first also at a limited number of rows.

use crate::base::stats::{long_quantile, median};
use crate::base::{Control, Result, Rng, memory};
use crate::learn::boost::{Binned, MOST_BINS};

const MOST_SIGNALS: usize = 64;
const MOST_PAIRS: usize = 4096;

/// Logs give a likeness of 0.7 to 1, and independent rows about 0.
const LEAST_LIKENESS: f64 = 0.25;
/// If n machines are logged in turn, a row resembles the one n places before it. Trying so many lags finds more by
/// chance, so they need a higher likeness.
const MOST_LAG: usize = 32;
const LEAST_LAGGED_LIKENESS: f64 = 0.5;
/// Chance gives a likeness of about one over the root of the pairs, and this many times that is not chance.
const CHANCE_MARGIN: f64 = 3.0;
/// A table that is sorted by one signal has others that follow it slowly. It is a log only if it has this likeness, or
/// if neighbours are more alike than rows that lie this share of their class apart.
const SORTED_LIKENESS: f64 = 0.9;
const ROWS_PER_FAR_STEP: usize = 20;

/// Between two recordings, the mean change of rank is above this, and this many times its median.
const LEAST_JUMP: f64 = 0.15;
const JUMP_PER_USUAL: f64 = 10.0;
/// Such a jump counts as so many rows, which is longer than any pause within a run.
const ROWS_PER_JUMP: i64 = 100;

/// A signal as ranks from 0 to 1.
pub(super) struct Ranks<'a> {
    bins: &'a [u8],
    of_bins: Vec<f32>,
}

impl<'a> Ranks<'a> {
    /// The ranks among `rows` of some of the first `measurements` features, without those that never change.
    pub fn of_signals(data: &'a Binned, measurements: usize, rows: &[u32], control: &Control) -> Result<Vec<Self>> {
        let features = (0..measurements).step_by(measurements.div_ceil(MOST_SIGNALS).max(1));
        let signals = control.map(features, |feature, control| {
            let (bins, mut counts) = (data.column(feature), [0; MOST_BINS + 1]);
            control.walk(rows, |&row| counts[usize::from(bins[row as usize])] += 1)?;
            let (counts, mut below) = (&counts[..MOST_BINS], 0);
            let total: u32 = counts.iter().sum();
            let middle = |&count: &u32| {
                below += count;
                (below as f32 - count as f32 / 2.0) / total as f32
            };
            let of_bins = memory::collect(counts.iter().map(middle).chain([f32::NAN]))?;
            Ok((!counts.contains(&total)).then_some(Self { bins, of_bins }))
        })?;
        memory::collect(signals.into_iter().flatten())
    }

    /// How far apart two rows are; `None` if either is missing.
    #[inline]
    fn apart(&self, one: u32, other: u32) -> Option<f64> {
        let rank = |row: u32| self.of_bins[usize::from(self.bins[row as usize])];
        Some(f64::from((rank(one) - rank(other)).abs())).filter(|apart| !apart.is_nan())
    }

    /// The mean of the pairs' squared distances.
    fn spread(&self, pairs: &[(u32, u32)]) -> f64 {
        let apart = pairs.iter().filter_map(|&(one, other)| self.apart(one, other));
        let (sum, count) = apart.fold((0.0, 0.0), |(sum, count), apart| (sum + apart * apart, count + 1.0));
        sum / count
    }

    /// Whether it only rises, or only falls, within each class, and does so in some.
    fn is_sorted(&self, classes: &[&[u32]], control: &Control) -> Result<bool> {
        let (mut rises, mut falls) = (false, false);
        for rows in classes {
            let bins = rows.iter().map(|&row| self.bins[row as usize]).filter(|&bin| usize::from(bin) < MOST_BINS);
            let mut before = None;
            control.walk(bins, |bin| {
                let before = before.replace(bin).unwrap_or(bin);
                (rises, falls) = (rises || bin > before, falls || bin < before);
            })?;
        }
        Ok(rises != falls)
    }
}

/// Whether rows resemble the rows of their class just before them. `classes` holds each class's rows in their order.
pub(super) fn are_in_runs(signals: &[Ranks], classes: &[&[u32]], control: &Control) -> Result<bool> {
    let mut unsorted = Vec::new();
    for signal in signals {
        if !signal.is_sorted(classes, control)? {
            unsorted.push(signal);
        }
    }
    let stride = classes.iter().map(|rows| rows.len()).sum::<usize>().div_ceil(MOST_PAIRS);
    let starts: Vec<_> =
        classes.iter().flat_map(|&rows| (0..rows.len()).map(move |at| (rows, at))).step_by(stride).collect();
    let pairs_by = |partner: &mut dyn FnMut(usize, usize) -> usize| -> Vec<(u32, u32)> {
        starts.iter().filter_map(|&(rows, at)| Some((rows[at], *rows.get(partner(at, rows.len()))?))).collect()
    };
    let spreads = |pairs: &[(u32, u32)]| -> Vec<f64> { unsorted.iter().map(|signal| signal.spread(pairs)).collect() };
    // For each signal, 1 less the ratio of two spreads, which is the correlation of ranks if the second is of strangers.
    let likeness = |near: &[f64], far: &[f64]| {
        let ratios = near.iter().zip(far).map(|(near, far)| 1.0 - near / far);
        median(&mut ratios.filter(|ratio| ratio.is_finite()).collect::<Vec<_>>())
    };

    let mut rng = Rng::new(0);
    let strangers = spreads(&pairs_by(&mut |at, rows| (at + 1 + rng.below(rows.max(2) - 1)) % rows));
    let is_sorted = unsorted.len() < signals.len();
    for lag in 1..=MOST_LAG {
        control.check()?;
        let pairs = pairs_by(&mut |at, _| at + lag);
        let (near, chance) = (spreads(&pairs), CHANCE_MARGIN / (pairs.len() as f64).sqrt());
        let least = if lag == 1 { LEAST_LIKENESS.max(chance) } else { LEAST_LAGGED_LIKENESS.max(2.0 * chance) };
        let found = likeness(&near, &strangers);
        let mut far = |at: usize, rows: usize| at + (rows / ROWS_PER_FAR_STEP).max(2 * lag);
        let mut is_local = || found >= SORTED_LIKENESS || likeness(&near, &spreads(&pairs_by(&mut far))) >= least;
        if found >= least && (!is_sorted || is_local()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A time for each of `total` rows: its number among `rows`, with a long pause wherever the signals jump together.
pub(super) fn clock(signals: &[Ranks], rows: &[u32], total: usize, control: &Control) -> Result<Vec<i64>> {
    let mut jumps = memory::with_capacity(rows.len())?;
    for &[before, row] in rows.array_windows() {
        control.check()?;
        let apart = signals.iter().filter_map(|signal| signal.apart(before, row));
        let (sum, count) = apart.fold((0.0, 0), |(sum, count), apart| (sum + apart, count + 1));
        jumps.push(sum / f64::from(count.max(1)));
    }
    let least = LEAST_JUMP.max(JUMP_PER_USUAL * long_quantile(&mut memory::copy(&jumps)?, 0.5, control)?);
    let (mut times, mut now) = (memory::filled(0, total)?, 0);
    control.walk(rows[1..].iter().zip(jumps), |(&row, jump)| {
        now += if jump > least { ROWS_PER_JUMP } else { 1 };
        times[row as usize] = now;
    })?;
    Ok(times)
}
