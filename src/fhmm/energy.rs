//! Each appliance's energy in the periods of a bill, with an interval.
//!
//! A period is summed up in a [`Tally`] of a few numbers for each appliance. So days add up to months, and a stream keeps
//! running totals in the same way.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::folds::FOLDS;
use super::inputs::Inputs;
use super::interval::{Evidence, Misses};
use super::model::Model;
use super::opinion::Sample;
use super::runs::kwh;
use crate::base::envelope::at_most;
use crate::base::resample::check_time;
use crate::base::{Control, Result, ensure, fail, limits, memory, sort_places};

/// An estimate of energy. The truth lies from `low_kwh` to `high_kwh` nine times in ten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Energy {
    /// The estimate.
    pub kwh: f64,
    /// The lower end of the interval. It is never negative.
    pub low_kwh: f64,
    /// The upper end.
    pub high_kwh: f64,
}

impl Energy {
    const UNKNOWN: Self = Self { kwh: f64::NAN, low_kwh: f64::NAN, high_kwh: f64::NAN };

    fn around(kwh: f64, half_width_kwh: f64, most_kwh: f64) -> Self {
        let kwh = kwh.max(0.0);
        Self { kwh, low_kwh: (kwh - half_width_kwh).max(0.0), high_kwh: (kwh + half_width_kwh).min(most_kwh).max(kwh) }
    }
}

/// Where the energy of one period went. Every figure is for the part of it that has readings, and is not scaled up.
#[derive(Clone, Debug, PartialEq)]
pub struct Bill {
    /// The period, in Unix milliseconds.
    pub period_ms: Range<i64>,
    /// The share of the period that has readings.
    pub coverage: f64,
    /// The energy of mains.
    pub mains_kwh: f64,
    /// The energy of the appliance in each of the model's columns; NaN in a column that it ignores.
    pub appliances: Vec<Energy>,
    /// The energy of mains that no column accounts for. It is NaN for a model of a home that exports, whose whole load
    /// is not known.
    pub other: Energy,
}

/// Sums over the samples of one period. Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tally {
    samples: f64,
    mains_watts: f64,
    /// The sum of the sizes of mains.
    gross_watts: f64,
    inputs: [f64; limits::INPUTS.most],
    /// For each appliance, its billed power and each network's mean power.
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    appliances: Vec<(f64, [f64; FOLDS])>,
}

impl Tally {
    pub fn new(appliances: usize) -> Result<Self> {
        let appliances = memory::filled(Default::default(), appliances)?;
        Ok(Self { samples: 0.0, mains_watts: 0.0, gross_watts: 0.0, inputs: Default::default(), appliances })
    }

    pub fn is_sound(&self, appliances: usize) -> bool {
        self.appliances.len() == appliances && self.samples >= 0.0
    }

    pub fn clear(&mut self) {
        (self.samples, self.mains_watts, self.gross_watts, self.inputs) = Default::default();
        self.appliances.fill(Default::default());
    }

    /// Counts the `share` of a sample that lies in the period.
    pub fn add(&mut self, share: f64, sample: &Sample, billed_watts: &[f64]) {
        self.samples += share;
        self.mains_watts += share * sample.mains_watts;
        self.gross_watts += share * sample.mains_watts.abs();
        self.inputs.iter_mut().zip(sample.inputs).for_each(|(sum, input)| *sum += share * f64::from(input));
        for (((billed, means), opinion), watts) in self.appliances.iter_mut().zip(&*sample.opinions).zip(billed_watts) {
            *billed += share * watts;
            means.iter_mut().zip(opinion.networks.mean_watts).for_each(|(sum, watts)| *sum += share * f64::from(watts));
        }
    }

    pub fn bill(&self, model: &Model, period_ms: Range<i64>) -> Result<Bill> {
        let (mains_kwh, covered_ms) = (kwh(self.mains_watts, model.period_ms), self.samples * model.period_ms as f64);
        let trial = model.own_trial();
        let new_mains = trial.map_or(0.0, |trial| (self.gross_watts / self.samples / trial.mains_watts - 1.0).abs());
        let input_deviations = self.inputs.iter().fold(0.0, |most: f64, sum| most.max(sum.abs() / self.samples));
        let half_width_kwh = |index: usize| {
            let (billed, means) = self.appliances[index];
            let middle = means.iter().sum::<f64>() / FOLDS as f64;
            let variance = means.iter().map(|sum| (sum - middle) * (sum - middle)).sum::<f64>() / FOLDS as f64;
            let found = Evidence {
                covered_ms,
                mean_watts: billed / self.samples,
                disagreement_watts: variance.sqrt() / self.samples,
                new_mains: if new_mains.is_finite() { new_mains } else { 0.0 },
                input_deviations,
            };
            let misses = trial
                .map_or_else(|| Misses::untried(model.engine.usual_watts(index)), |own| own.outcomes[index].misses);
            let is_nothing = self.samples == 0.0 || model.lacks(index);
            if is_nothing { 0.0 } else { kwh(misses.half_width_watts(&found) * self.samples, model.period_ms) }
        };
        let most_kwh = if model.exports() { f64::INFINITY } else { mains_kwh };
        let energy = |index: usize| {
            Energy::around(kwh(self.appliances[index].0, model.period_ms), half_width_kwh(index), most_kwh)
        };
        let appliances = memory::collect(model.columns.iter().map(|index| index.map_or(Energy::UNKNOWN, energy)))?;

        // The appliances' misses lean the same way in some homes and cancel in others, so this is between their sum and
        // the root of their squares.
        let halves = || model.columns.iter().flatten().map(|&index| half_width_kwh(index));
        let half_kwh = halves().sum::<f64>().midpoint(halves().map(|half| half * half).sum::<f64>().sqrt());
        let rest_kwh = mains_kwh - appliances.iter().map(|own| own.kwh).filter(|kwh| !kwh.is_nan()).sum::<f64>();
        let other = if model.exports() { Energy::UNKNOWN } else { Energy::around(rest_kwh, half_kwh, mains_kwh) };
        let coverage = if period_ms.is_empty() {
            0.0
        } else {
            (covered_ms / (period_ms.end as f64 - period_ms.start as f64)).min(1.0)
        };
        Ok(Bill { period_ms, coverage, mains_kwh, appliances, other })
    }
}

/// The share of the sample `sample_ms` that lies in a period.
pub(super) fn share_within(sample_ms: &Range<i64>, period_ms: &Range<i64>) -> f64 {
    let shared_ms = sample_ms.end.min(period_ms.end).saturating_sub(sample_ms.start.max(period_ms.start)).max(0);
    shared_ms as f64 / (sample_ms.end - sample_ms.start) as f64
}

impl Model {
    /// Each appliance's energy in each of `periods_ms`, which are in Unix milliseconds and must not overlap.
    ///
    /// `inputs` must give the time of the first sample. A sample that lies in two periods is shared between them.
    ///
    /// This is not the sum of what [`decode`](Self::decode) gives. That is each sample's likeliest power, and for a load
    /// that is mostly off, those add up to too little.
    ///
    /// A model that held no [trial](Self::trial_days) in this home gives wide intervals. One that was fitted to under
    /// four days is refused, and so is one that learned its mains in kilowatts.
    pub fn energy(
        &self,
        mains: &[f64],
        inputs: &Inputs,
        period_ms: i64,
        periods_ms: &[Range<i64>],
        control: &Control,
    ) -> Result<Vec<Bill>> {
        self.check_billing()?;
        let Some(start_ms) = inputs.start_ms else {
            fail!(InvalidArgument, "energy needs the time of the first sample")
        };
        let order = in_order(periods_ms)?;
        let mut tallies = memory::try_collect(periods_ms.iter().map(|_| Tally::new(self.appliances.len())))?;
        let mains = self.prepared(mains, inputs, period_ms, control)?;
        self.run(&mains, inputs, control, &mut |sample, finisher| {
            let from_ms = start_ms + sample.cell as i64 * period_ms;
            let later = &order[order.partition_point(|&index| periods_ms[index].end <= from_ms)..];
            for &index in later.iter().take_while(|&&index| periods_ms[index].start < from_ms + period_ms) {
                tallies[index].add(
                    share_within(&(from_ms..from_ms + period_ms), &periods_ms[index]),
                    sample,
                    finisher.billed_watts(sample),
                );
            }
        })?;
        memory::try_collect(
            tallies
                .iter()
                .zip(periods_ms)
                .map(|(tally, own)| control.check().and_then(|()| tally.bill(self, own.clone()))),
        )
    }

    /// Refuses a model that no bill should rest on, as [`energy`](Self::energy) does.
    pub fn check_billing(&self) -> Result<()> {
        self.check_trial_days()?;
        ensure!(
            self.keeps_readings || !self.seems_in_kilowatts(),
            BadData,
            "the model seems to have learned its mains in kW, so its kWh would be 1,000 times too small; fit it in W"
        );
        Ok(())
    }
}

/// The positions of the periods, from the earliest.
fn in_order(periods_ms: &[Range<i64>]) -> Result<Vec<usize>> {
    limits::BILLING_PERIODS.check(periods_ms.len())?;
    for (index, period) in periods_ms.iter().enumerate() {
        check_time(period.start)
            .and(check_time(period.end))
            .map_err(|error| error.within(format_args!("period {index}")))?;
        ensure!(period.start < period.end, InvalidArgument, "period {index} does not end after it starts");
    }
    let mut order = memory::collect(0..periods_ms.len())?;
    sort_places(&mut order, &|a, b| periods_ms[a].start.cmp(&periods_ms[b].start));
    for pair in order.windows(2) {
        let overlap = periods_ms[pair[1]].start < periods_ms[pair[0]].end;
        ensure!(!overlap, InvalidArgument, "periods {} and {} overlap", pair[0].min(pair[1]), pair[0].max(pair[1]));
    }
    Ok(order)
}
