//! The resampler's first step, which finds impossible readings of power, energy or a register.

use serde::{Deserialize, Serialize};

use super::options::{Options, Quantity};
use super::register::{SteadyRises, Total, Totals};
use crate::base::screen::{Extremes, Impossible, LARGEST_POWER, Screen, Sieve, Span, Verdict, is_code};
use crate::base::time::HOUR_MS;
use crate::base::{Result, ensure};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Reading {
    /// Milliseconds from the grid's origin.
    pub time: i64,
    pub value: f64,
}

impl Reading {
    pub fn total(self) -> Total {
        Total { since: self.time, value: self.value }
    }
}

/// What screening made of a reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Possible,
    Impossible,
    /// A register stands at a total that it reached by an impossible rise.
    StillHigh,
}

/// What a reading is known to be before the sieve has it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Role {
    Other,
    /// A register's total that has risen or stood, and is trusted if that was possible.
    Risen,
    /// A register's total that repeats one above the trusted total.
    RepeatedHigh,
}

/// What a [`Resampler`](super::Resampler) remembers in order to screen its readings. Saved streams store this type, so
/// its fields are part of their format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Screening {
    #[serde(skip)]
    pub(super) screen: Screen,
    sieve: Sieve<(Reading, Role)>,
    /// The last reading that was taken, as it came.
    pub(super) newest: Option<Reading>,
    pub(super) totals: Totals,
    pub(super) impossible: Impossible,
}

impl Screening {
    /// Takes a reading that is later than all before it, and hands on those whose fate is now known, in order.
    #[inline]
    pub(super) fn push(
        &mut self,
        now: Reading,
        options: &Options,
        interval_ms: i64,
        mut hand_on: impl FnMut(Reading, Fate),
    ) {
        let Self { screen, sieve, newest, totals, impossible } = self;
        if newest.replace(now).is_some_and(|last| now.time - last.time > options.reach_ms(interval_ms)) {
            sieve.part(|held, is_possible| settle(totals, impossible, held, is_possible, &mut hand_on));
        }
        let is_absurd = now.value.abs() > LARGEST_POWER;
        let (power, role) = match options.quantity {
            Quantity::Register if !(is_absurd || now.value.is_nan()) => match totals.rise_to(now.total()) {
                power if !power.is_nan() => (power, Role::Risen),
                power => (power, if totals.is_high_at(now.value) { Role::RepeatedHigh } else { Role::Other }),
            },
            quantity => (now.value * power_per_unit(quantity, interval_ms), Role::Other),
        };
        let verdict = if is_absurd { Verdict::Impossible } else { screen.judge_as(now.value, power) };
        sieve.push((now, role), power, verdict, |held, is_possible| {
            settle(totals, impossible, held, is_possible, &mut hand_on);
        });
    }

    /// Hands on the readings that wait.
    pub(super) fn finish(&mut self, mut hand_on: impl FnMut(Reading, Fate)) {
        let Self { sieve, totals, impossible, .. } = self;
        sieve.finish(|held, is_possible| settle(totals, impossible, held, is_possible, &mut hand_on));
    }

    /// The readings that wait, oldest first.
    pub(super) fn waiting(&self) -> impl Iterator<Item = Reading> {
        self.sieve.waiting().map(|(reading, _)| reading)
    }
}

#[inline]
fn settle(
    totals: &mut Totals,
    impossible: &mut Impossible,
    (reading, role): (Reading, Role),
    is_possible: bool,
    hand_on: &mut impl FnMut(Reading, Fate),
) {
    let mut fate = Fate::Possible;
    match role {
        _ if !is_possible => {
            impossible.add(reading.value);
            fate = Fate::Impossible;
        }
        Role::Risen => totals.trust(reading.total()),
        Role::RepeatedHigh if totals.trusted.is_some_and(|total| total.value != reading.value) => {
            fate = Fate::StillHigh
        }
        Role::RepeatedHigh | Role::Other => {}
    }
    hand_on(reading, fate);
}

pub(super) fn power_per_unit(quantity: Quantity, interval_ms: i64) -> f64 {
    if quantity == Quantity::Energy { HOUR_MS as f64 / interval_ms as f64 } else { 1.0 }
}

/// Finds the span of a channel's power from its readings of any quantity, which come in order of time.
#[derive(Debug)]
pub struct PowerSurvey {
    quantity: Quantity,
    extremes: Extremes,
    rises: SteadyRises,
}

impl PowerSurvey {
    /// A survey of no readings yet.
    pub fn new(quantity: Quantity) -> Result<Self> {
        Ok(Self { quantity, extremes: Extremes::new()?, rises: SteadyRises::default() })
    }

    /// Takes the next reading.
    #[inline]
    pub fn add(&mut self, time_ms: i64, value: f64) {
        if self.quantity != Quantity::Register {
            self.extremes.add(value);
        } else if !is_code(value) {
            self.extremes.add(self.rises.add(Total { since: time_ms, value }).unwrap_or(f64::NAN));
        }
    }

    /// The span, for a meter with this interval.
    pub fn span(&mut self, interval_ms: i64) -> Span {
        let (span, factor) = (self.extremes.power_span(), power_per_unit(self.quantity, interval_ms));
        Span { below: span.below * factor, above: span.above * factor, ..span }
    }
}

/// Whether a reading at `time_ms` repeats the last one. One that comes before it, or disagrees with it, is refused.
pub fn is_repeat(time_ms: i64, value: f64, (last_ms, before): (i64, f64)) -> Result<bool> {
    if time_ms > last_ms {
        return Ok(false);
    }
    ensure!(time_ms == last_ms, OutOfOrder, "the reading at {time_ms} ms came after one at {last_ms} ms");
    let same = value == before || value.is_nan() && before.is_nan();
    ensure!(same, BadData, "two readings at {time_ms} ms disagree: {before} and {value}");
    Ok(true)
}
