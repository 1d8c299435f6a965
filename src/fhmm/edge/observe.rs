//! Turns samples of mains into what the edge model looks at: the step, how restless mains has just
//! been, and its level above the base load.
//!
//! An observation depends only on the last day of samples and on their places on the grid, so a
//! series can be observed from the middle and give the same bits.

use serde::{Deserialize, Serialize};

use super::bins::bin_of;
use super::floor::{Floor, MOST_SLOTS};
use crate::base::envelope::at_most;
use crate::base::{Control, Result, ensure};

/// Up to this many missing samples are stepped over: little switches in so short a time, and a
/// restart would forget what was running.
pub const LONGEST_HOLE: u8 = 4;
/// The bounds between classes of the mean size of the last four steps.
const VOLATILITY_WATTS: [f32; 4] = [2.0, 6.0, 20.0, 100.0];
pub const VOLATILITY_CLASSES: usize = VOLATILITY_WATTS.len() + 1;
/// Far past the last bin, and far from overflowing single precision.
pub const LARGEST_WATTS: f32 = 1e9;

/// How a sample relates to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// It follows an earlier sample.
    Step,
    /// It is the first of the series, or the first after a gap.
    Start,
    /// It is missing, and the next sample may still step over it.
    Hole,
    /// It is missing, and the next sample will start afresh.
    Gap,
}

/// One sample as the model sees it, in the model's scaled watts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub kind: Kind,
    /// NaN when missing.
    pub mains: f32,
    /// Mains less the base load.
    pub level: f32,
    /// The bin of the step from the sample before.
    pub bin: u16,
    pub volatility: u8,
}

impl Observation {
    pub fn is_present(&self) -> bool {
        matches!(self.kind, Kind::Step | Kind::Start)
    }
}

/// What an [`Observer`] remembers of the last few samples.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Recent {
    /// The last sample present, unless a gap has followed it.
    mains: Option<f32>,
    missing: u8,
    step_sizes: [f32; 4],
}

impl Recent {
    const NONE: Self = Self { mains: None, missing: 0, step_sizes: [0.0; 4] };
}

/// Observes one series in order.
#[derive(Clone)]
pub struct Observer {
    scale: f64,
    index: u64,
    floor: Floor,
    /// The floor's slot that is being filled, and the place on the grid where the next one starts.
    slot: (usize, u64),
    recent: Recent,
}

/// An [`Observer`] in a saved stream.
#[derive(Serialize, Deserialize)]
pub struct StoredObserver {
    index: u64,
    #[serde(deserialize_with = "at_most::<_, _, MOST_SLOTS>")]
    floor: Vec<f32>,
    recent: Recent,
}

impl Observer {
    pub fn new(scale: f64, period_ms: i64) -> Self {
        Self { scale, index: 0, floor: Floor::new(period_ms), slot: (0, 0), recent: Recent::NONE }
    }

    /// The place on the grid of the next sample.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Moves a new observer to `index`, as if it had observed all of `mains` before that.
    pub fn wind_to(&mut self, mains: &[f64], index: usize, control: &Control) -> Result<()> {
        let (stride, recent) = (self.floor.stride as usize, 5 * (usize::from(LONGEST_HOLE) + 1));
        let singly = index.saturating_sub(recent) / stride * stride;
        let first = singly.saturating_sub(self.floor.ring.len() * stride);
        // Of the samples before the last few, the base load alone is remembered.
        control.walk(mains[first..singly].chunks(stride).zip((first as u64..).step_by(stride)), |(slot, start)| {
            let present = slot.iter().map(|&sample| self.scaled(sample)).find(|sample| !sample.is_nan());
            self.floor.offer(self.floor.place(start), present.unwrap_or(f32::NAN));
        })?;
        self.index = singly as u64;
        control.walk(&mains[singly..index], |&sample| self.remember(self.scaled(sample)))
    }

    pub fn observe(&mut self, mains_watts: f64) -> Observation {
        let seen = self.peek(mains_watts);
        self.pass(&seen);
        seen
    }

    /// Moves past a sample that [`peek`](Self::peek) has looked at.
    pub fn pass(&mut self, seen: &Observation) {
        self.remember(seen.mains);
    }

    /// What [`observe`](Self::observe) would return, leaving the observer as it is.
    pub fn peek(&self, mains_watts: f64) -> Observation {
        let mains = self.scaled(mains_watts);
        let kind = match (mains.is_nan(), self.recent.mains) {
            (false, Some(_)) => Kind::Step,
            (false, None) => Kind::Start,
            (true, Some(_)) if self.recent.missing < LONGEST_HOLE => Kind::Hole,
            (true, _) => Kind::Gap,
        };
        let step = self.recent.mains.filter(|_| kind == Kind::Step).map_or(0.0, |last| mains - last);
        let mean_step = self.recent.step_sizes.iter().sum::<f32>() / 4.0;
        Observation {
            kind,
            mains,
            level: mains - self.floor.watts().unwrap_or(mains),
            bin: bin_of(f64::from(step)),
            volatility: VOLATILITY_WATTS.iter().filter(|&&bound| bound < mean_step).count() as u8,
        }
    }

    /// Passes the rest of a gap, in a time that does not grow with its length.
    pub fn skip(&mut self, samples: u64) {
        let stride = self.floor.stride;
        let slots = self.index.div_ceil(stride)..(self.index + samples).div_ceil(stride);
        for slot in slots.take(self.floor.ring.len()) {
            self.floor.vacate(self.floor.place(slot * stride));
        }
        self.index += samples;
    }

    fn scaled(&self, mains_watts: f64) -> f32 {
        // Adding zero turns -0 into 0, which keeps the floor's order a matter of value alone.
        ((mains_watts * self.scale) as f32).clamp(-LARGEST_WATTS, LARGEST_WATTS) + 0.0
    }

    fn remember(&mut self, mains: f32) {
        if self.index >= self.slot.1 {
            let stride = self.floor.stride;
            self.slot = (self.floor.place(self.index), (self.index / stride + 1) * stride);
            if self.index.is_multiple_of(stride) {
                self.floor.vacate(self.slot.0);
            }
        }
        self.floor.offer(self.slot.0, mains);
        self.index += 1;

        let recent = &mut self.recent;
        if !mains.is_nan() {
            if let Some(last) = recent.mains {
                let [_, a, b, c] = recent.step_sizes;
                recent.step_sizes = [a, b, c, (mains - last).abs()];
            }
            (recent.mains, recent.missing) = (Some(mains), 0);
        } else if recent.missing < LONGEST_HOLE {
            recent.missing += 1;
        } else {
            *recent = Recent::NONE;
        }
    }

    pub fn to_stored(&self) -> StoredObserver {
        StoredObserver { index: self.index, floor: self.floor.ring.clone(), recent: self.recent }
    }

    /// Gives a new observer a saved state.
    pub fn restored(mut self, stored: &StoredObserver) -> Result<Self> {
        let sound = |watts: &f32| watts.abs() <= 2.0 * LARGEST_WATTS;
        let recent = stored.recent;
        let fits = stored.floor.len() == self.floor.ring.len()
            && stored.index < 1 << 62
            && stored.floor.iter().all(|watts| watts.is_nan() || sound(watts))
            && recent.mains.iter().chain(&recent.step_sizes).all(sound);
        ensure!(fits, Corrupt, "the stream's base load is damaged");
        for (place, &mains) in stored.floor.iter().enumerate() {
            self.floor.offer(place, mains);
        }
        Ok(Self { index: stored.index, recent, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_base_load_is_the_first_percentile_of_the_last_day() {
        let mut observer = Observer::new(1.0, 60_000);
        for minute in 0..2000 {
            observer.observe(f64::from(minute));
        }
        // The day holds 560 to 1999, and 14 of its 1,440 values lie below 574.
        assert_eq!(observer.observe(3000.0).level, 3000.0 - 574.0);
    }

    #[test]
    fn a_short_hole_is_stepped_over_and_a_longer_one_is_a_gap() {
        let after = |missing: u8| {
            let mut observer = Observer::new(1.0, 1000);
            observer.observe(100.0);
            (0..missing).for_each(|_| _ = observer.observe(f64::NAN));
            let seen = observer.observe(1100.0);
            (seen.kind, seen.bin)
        };
        assert_eq!(after(LONGEST_HOLE), (Kind::Step, bin_of(1000.0)));
        assert_eq!(after(LONGEST_HOLE + 1).0, Kind::Start);
    }
}
