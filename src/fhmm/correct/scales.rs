//! The sizes of a home's loads and inputs, by which the networks' features and outputs are scaled.

use serde::{Deserialize, Serialize};

use crate::base::envelope::at_most;
use crate::base::screen::is_code;
use crate::base::{Control, Result, limits, values};
use crate::fhmm::home::Home;
use crate::fhmm::inputs::Inputs;

/// From this share of its typical power, an appliance is on.
pub const ON: f32 = 0.1;
/// Below this period, a table seldom spans enough days to show habits.
const SHORTEST_CLOCK_PERIOD_MS: i64 = 60_000;
/// An appliance that draws less than this share of the spread of mains is scaled as if it drew that much.
const LEAST_TYPICAL_SHARE: f64 = 1e-4;

/// The mean and the standard deviation of a channel, with its extremes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub mean: f64,
    pub deviation: f64,
    pub lowest: f64,
    pub highest: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The power at which it uses its energy: its mean square over its mean.
    pub typical_watts: f64,
    /// Its mean power over its typical power.
    pub duty: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scales {
    pub mains: Spread,
    pub uses_clock: bool,
    #[serde(deserialize_with = "at_most::<_, _, { limits::INPUTS.most }>")]
    pub inputs: Vec<Spread>,
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    pub loads: Vec<Load>,
}

impl Scales {
    pub fn new(homes: &[Home], inputs: &[Inputs], period_ms: i64, control: &Control) -> Result<Self> {
        let mains = Spread::of(homes.iter().flat_map(|home| home.mains).copied(), control)?;
        let input = |index| Spread::of(inputs.iter().flat_map(|own| values(own.values.column(index))), control);
        let load = |index| {
            let watts = homes.iter().flat_map(|home| values(home.appliances.column(index)));
            let (mut sum, mut squares, mut count) = (0.0, 0.0, 0.0);
            control.walk(watts.filter(|watts| !watts.is_nan()).map(|watts| watts.max(0.0)), |watts| {
                (sum, squares, count) = (sum + watts, squares + watts * watts, count + 1.0);
            })?;
            let typical_watts = (squares / sum).max(LEAST_TYPICAL_SHARE * mains.deviation);
            Ok(Load { typical_watts, duty: (sum / typical_watts).max(1.0) / f64::max(count, 1.0) })
        };
        Ok(Self {
            mains,
            uses_clock: period_ms >= SHORTEST_CLOCK_PERIOD_MS && inputs.iter().any(|own| own.start_ms.is_some()),
            inputs: (0..inputs[0].values.ncols()).map(input).collect::<Result<_>>()?,
            loads: (0..homes[0].appliances.ncols()).map(load).collect::<Result<_>>()?,
        })
    }

    /// Whether every number is one that features can be worked out with.
    pub fn is_sound(&self) -> bool {
        let fits = |load: &Load| (1e-35..1e35).contains(&load.typical_watts) && (1e-30..=2.0).contains(&load.duty);
        self.inputs.iter().chain([&self.mains]).all(Spread::is_sound) && self.loads.iter().all(fits)
    }

    /// The power from which the networks take an appliance to be on.
    pub fn on_watts(&self, appliance: usize) -> f64 {
        f64::from(ON) * self.loads[appliance].typical_watts
    }
}

impl Spread {
    fn of(values: impl Iterator<Item = f64> + Clone, control: &Control) -> Result<Self> {
        let known = values.filter(|value| !value.is_nan());
        let (mut sum, mut count, mut lowest, mut highest) = (0.0, 0.0, f64::MAX, f64::MIN);
        control.walk(known.clone(), |value| {
            (sum, count, lowest, highest) = (sum + value, count + 1.0, lowest.min(value), highest.max(value));
        })?;
        let (mean, mut squares) = (sum / count, 0.0);
        control.walk(known, |value| squares += (value - mean) * (value - mean))?;
        let deviation = (squares / count).sqrt();
        Ok(Self { mean, deviation: if deviation > 1e-30 { deviation } else { 1.0 }, lowest, highest })
    }

    fn is_sound(&self) -> bool {
        let is_finite = [self.mean, self.deviation, self.lowest, self.highest].iter().all(|value| value.is_finite());
        is_finite && self.deviation > 0.0 && self.lowest <= self.highest
    }

    /// An input in standard deviations from its mean. It is NaN if it lies so far outside all that training saw that it
    /// must be an error code.
    pub fn standardised(&self, value: f32) -> f32 {
        /// Ranges of the training data beyond either end. The other half of a year is well within this.
        const FURTHEST_RANGES: f64 = 8.0;
        /// Standard deviations. The networks were never taught what more would mean.
        const MOST_BEYOND: f64 = 1.0;
        let value = f64::from(value);
        let (reach, beyond) = (FURTHEST_RANGES * (self.highest - self.lowest), MOST_BEYOND * self.deviation);
        let is_possible = self.lowest - reach <= value && value <= self.highest + reach;
        let is_possible = is_possible && ((self.lowest..=self.highest).contains(&value) || !is_code(value));
        let held = value.clamp(self.lowest - beyond, self.highest + beyond);
        if is_possible { ((held - self.mean) / self.deviation) as f32 } else { f32::NAN }
    }
}
