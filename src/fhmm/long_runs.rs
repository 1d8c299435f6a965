//! Keeps an appliance on when it runs for days.
//!
//! The edge model takes the lowest mains of the last day as the base load. So a load that has run for a day becomes
//! part of the base load, and vanishes. This module watches the decoded rows, an hour at a time. If an appliance has
//! been on for most of 18 hours, and the lowest mains has risen by its power, it is kept on until mains falls again.

use serde::{Deserialize, Serialize};

use super::estimate::Estimate;
use super::survey::Appliance;
use crate::base::envelope::at_most;
use crate::base::time::{HOUR_MS, MINUTE_MS};
use crate::base::{Result, ensure, limits, memory};

/// Longer than a working day, and safely short of the day after which the base load takes the run in.
const SPAN_MS: i64 = 18 * HOUR_MS;
const MOST_SLOTS: usize = (SPAN_MS / HOUR_MS) as usize;
/// With a longer period, 18 hours have too few samples to have a low.
const LONGEST_PERIOD_MS: i64 = 3 * HOUR_MS;
/// In the watts of a home. The base load itself moves by less than this from day to day.
const LEAST_WATTS: f64 = 250.0;
/// The decoder may lose a run part of the way, when another load of its size switches off.
const LEAST_SHARE_ON: f32 = 0.6;
/// The rise of the low may differ from the appliance's power by this share.
const TOLERANCE: f32 = 0.3;
/// The decoder's own estimate stands if it reaches this share of the run's power.
const ENOUGH: f64 = 0.8;
/// A heat pump stops for this long to defrost. After a longer stop the run is over, and the base load falls by itself.
const LONGEST_STOP_MS: i64 = 15 * MINUTE_MS;

/// What one appliance did in an hour.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Use {
    samples_on: u32,
    total_watts: f32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Carried {
    watts: f32,
    /// The run is over when mains stays below this.
    least_mains: f32,
    samples_below: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Watched {
    /// The state that it was last decoded in while it was on.
    state: u8,
    carried: Option<Carried>,
}

/// Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LongRuns {
    /// The number of the hour that is being filled.
    slot: u64,
    /// The samples present and the lowest mains in each hour of two spans, as a ring.
    #[serde(deserialize_with = "at_most::<_, _, { 2 * MOST_SLOTS }>")]
    hours: Vec<(u32, f32)>,
    /// A ring of one span for each appliance.
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most * MOST_SLOTS }>")]
    uses: Vec<Use>,
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    watched: Vec<Watched>,
    #[serde(skip)]
    rule: Rule,
    /// Where in `hours` the open hour is.
    #[serde(skip)]
    place: usize,
}

#[derive(Clone, Copy, Default)]
struct Rule {
    slot_samples: u64,
    /// The slots of one span.
    slots: usize,
    stop_samples: u32,
    least_watts: f64,
}

const EMPTY_HOUR: (u32, f32) = (0, f32::MAX);

impl LongRuns {
    /// `scale` brings the data's power to that of a home. There is nothing to watch if the period is too long.
    pub fn new(appliances: usize, period_ms: i64, scale: f64) -> Result<Option<Self>> {
        if period_ms > LONGEST_PERIOD_MS {
            return Ok(None);
        }
        let slot_samples = (HOUR_MS + period_ms - 1) / period_ms;
        let slots = (SPAN_MS / (slot_samples * period_ms)) as usize;
        let stop_samples = (LONGEST_STOP_MS / period_ms) as u32;
        Ok(Some(Self {
            slot: 0,
            hours: memory::filled(EMPTY_HOUR, 2 * slots)?,
            uses: memory::filled(Use::default(), appliances * slots)?,
            watched: memory::filled(Watched::default(), appliances)?,
            rule: Rule { slot_samples: slot_samples as u64, slots, stop_samples, least_watts: LEAST_WATTS / scale },
            place: 0,
        }))
    }

    /// Goes on from a saved state. `states` gives the number of each appliance's states.
    pub fn restored(self, stored: Self, states: impl Fn(usize) -> usize) -> Result<Self> {
        let fits = |(index, own): (usize, &Watched)| {
            usize::from(own.state) < states(index) && own.carried.is_none_or(|run| (0.0..f32::MAX).contains(&run.watts))
        };
        let lens = |runs: &Self| (runs.hours.len(), runs.uses.len(), runs.watched.len());
        let sound = lens(&stored) == lens(&self) && stored.watched.iter().enumerate().all(fits);
        ensure!(sound, Corrupt, "the stream's long runs are damaged");
        Ok(Self { rule: self.rule, place: (stored.slot % stored.hours.len() as u64) as usize, ..stored })
    }

    /// Takes the decoded sample at a place on the grid. Samples come in order, and missing ones are left out.
    pub fn add(&mut self, cell: u64, mains_watts: f64, appliances: &[Appliance], estimates: &[Estimate]) {
        let Rule { slot_samples, slots, stop_samples, least_watts } = self.rule;
        if cell.wrapping_sub(self.slot.wrapping_mul(slot_samples)) >= slot_samples {
            self.start_slot(cell / slot_samples);
        }
        let place = self.place;
        let ((samples, low), mains) = (&mut self.hours[place], mains_watts as f32);
        (*samples, *low) = (samples.saturating_add(1), low.min(mains));
        let uses = self.uses[place.checked_sub(slots).unwrap_or(place)..].iter_mut().step_by(slots);
        for (((own, hour), appliance), estimate) in self.watched.iter_mut().zip(uses).zip(appliances).zip(estimates) {
            if estimate.watts >= least_watts.max(appliance.on_watts) {
                hour.samples_on = hour.samples_on.saturating_add(1);
                hour.total_watts += estimate.watts as f32;
                own.state = if estimate.state > 0 { estimate.state } else { own.state };
            }
            own.carried = own.carried.and_then(|run| {
                let samples_below = if mains < run.least_mains { run.samples_below.saturating_add(1) } else { 0 };
                (samples_below <= stop_samples).then_some(Carried { samples_below, ..run })
            });
        }
    }

    /// Puts the long runs into the estimates of a sample, and shows `carried` each appliance that is in one.
    pub fn carry(&self, mains_watts: f64, estimates: &mut [Estimate], mut carried: impl FnMut(usize, Estimate)) {
        for (index, (own, estimate)) in self.watched.iter().zip(estimates).enumerate() {
            let Some(run) = own.carried.filter(|run| mains_watts as f32 >= run.least_mains) else { continue };
            let watts = f64::from(run.watts);
            if estimate.watts < ENOUGH * watts {
                *estimate = Estimate { watts, on_probability: 1.0, state: own.state };
            }
            carried(index, *estimate);
        }
    }

    fn start_slot(&mut self, slot: u64) {
        let (slots, passed) = (self.rule.slots, slot.wrapping_sub(self.slot));
        for index in 0..self.watched.len() {
            // After a silence of a whole span, nothing says that it is still running.
            let carried = self.watched[index].carried.or_else(|| self.found(index));
            self.watched[index].carried = carried.filter(|_| passed <= slots as u64);
        }
        for back in 0..passed.min(2 * slots as u64).min(slot + 1) {
            let place = ((slot - back) % (2 * slots as u64)) as usize;
            self.hours[place] = EMPTY_HOUR;
            self.uses[place % slots..].iter_mut().step_by(slots).for_each(|hour| *hour = Use::default());
        }
        (self.slot, self.place) = (slot, (slot % (2 * slots as u64)) as usize);
    }

    /// The long run that the span up to the open hour shows an appliance to be in, if any.
    fn found(&self, index: usize) -> Option<Carried> {
        let (slots, newest) = (self.rule.slots, self.place);
        let span = |back: usize| {
            let hours = (back..back + slots).map(|back| self.hours[(newest + 2 * slots - back) % (2 * slots)]);
            hours.fold((0.0, f32::MAX), |(samples, low), hour| (samples + hour.0 as f32, low.min(hour.1)))
        };
        let ((samples, low), (earlier_samples, earlier_low)) = (span(0), span(slots));
        let uses = self.uses[index * slots..][..slots].iter();
        let (on, total) =
            uses.fold((0.0, 0.0), |(on, total), hour| (on + hour.samples_on as f32, total + hour.total_watts));
        let watts = total / on;
        let is_known = 2.0 * samples >= (slots as u64 * self.rule.slot_samples) as f32 && earlier_samples > 0.0;
        let is_long = on >= LEAST_SHARE_ON * samples && ((low - earlier_low) / watts - 1.0).abs() < TOLERANCE;
        (is_known && is_long && watts > 0.0).then_some(Carried {
            watts,
            least_mains: low - watts / 2.0,
            samples_below: 0,
        })
    }
}
