//! The highest values of every channel, from which its usual top is found without keeping the rest.

use super::channels::{CHANNELS, least_top};
use crate::anomaly::monitor::algebra::{LANES, PerTag};
use crate::base::{Result, memory};

/// At least the `kept` highest values of each channel, of those above its least top.
pub struct Highest {
    kept: usize,
    /// A value at or below this is not among them.
    cuts: PerTag<CHANNELS>,
    /// Room for twice as many for each channel. When that is full, the lower half goes.
    values: Vec<f32>,
    counts: Vec<usize>,
}

impl Highest {
    pub fn new(signals: usize, kept: usize) -> Result<Self> {
        Ok(Self {
            kept,
            cuts: PerTag::from_fn(signals, |_| std::array::from_fn(least_top))?,
            values: memory::filled(0.0, signals * CHANNELS * 2 * kept)?,
            counts: memory::filled(0, signals * CHANNELS)?,
        })
    }

    /// Takes the channels of a row, except those of its missing signals.
    pub fn offer(&mut self, channels: &PerTag<CHANNELS>, is_missing: &[bool]) {
        for (group, (values, cuts)) in channels.groups.iter().zip(&mut self.cuts.groups).enumerate() {
            for (channel, (values, cuts)) in values.iter().zip(cuts).enumerate() {
                if values.iter().zip(&*cuts).fold(true, |are_low, (value, cut)| are_low & (value <= cut)) {
                    continue;
                }
                for (signal, (&value, cut)) in (group * LANES..).zip(values.iter().zip(cuts)) {
                    if value > *cut && !is_missing[signal] {
                        let place = signal * CHANNELS + channel;
                        let (own, count) =
                            (&mut self.values[place * 2 * self.kept..][..2 * self.kept], &mut self.counts[place]);
                        (own[*count], *count) = (value, *count + 1);
                        if *count == own.len() {
                            (*cut, *count) = (nth_highest(own, self.kept - 1), self.kept);
                        }
                    }
                }
            }
        }
    }

    pub fn of(&self, signal: usize, channel: usize) -> &[f32] {
        let place = signal * CHANNELS + channel;
        &self.values[place * 2 * self.kept..][..self.counts[place]]
    }
}

/// The value that has `rank` higher ones, which are moved before it.
pub fn nth_highest(values: &mut [f32], rank: usize) -> f32 {
    *values.select_nth_unstable_by(rank, |one, other| other.total_cmp(one)).1
}
