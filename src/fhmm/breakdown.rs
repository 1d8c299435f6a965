//! Where the energy of mains went, added up a row at a time in constant memory.

use ndarray::ArrayView2;

use super::home::Home;
use super::model::Model;
use super::runs::kwh;
use super::survey::Appliance;
use crate::base::{Control, Result, values};

/// The bins of a [`PowerHistogram`]: enough to tell ten levels apart.
pub const POWER_BINS: usize = 60;
/// A histogram reaches this far past an appliance's highest level.
const HISTOGRAM_REACH: f64 = 1.25;

/// The power that an appliance drew while it was on.
#[derive(Clone, Debug, PartialEq)]
pub struct PowerHistogram {
    /// The width of a bin. The first starts at 0.
    pub bin_watts: f64,
    /// The samples in each bin. The last also holds those that lie above it.
    pub samples: [u64; POWER_BINS],
}

/// Some of the energy of mains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portion {
    /// The energy, if power is in watts.
    pub kwh: f64,
    /// That energy over the energy of mains.
    pub share: f64,
}

#[derive(Clone, Debug)]
struct Column {
    on_watts: f64,
    total_watts: f64,
    histogram: PowerHistogram,
}

/// The energy of mains and of each appliance, over the samples in which mains is known.
#[derive(Clone, Debug)]
pub struct Breakdown {
    period_ms: i64,
    missing_samples: u64,
    mains_watts: f64,
    columns: Vec<Column>,
}

impl Breakdown {
    /// A breakdown of no samples yet, with a column for each of the model's.
    pub fn new(model: &Model) -> Self {
        let column = |(column, &Appliance { on_watts, .. }): (usize, &Appliance)| {
            let top_watts = model.state_watts(column).into_iter().fold(on_watts.abs(), f64::max) * HISTOGRAM_REACH;
            let histogram = PowerHistogram { bin_watts: top_watts / POWER_BINS as f64, samples: [0; POWER_BINS] };
            Column { on_watts, total_watts: 0.0, histogram }
        };
        let columns = model.appliances().enumerate().map(column).collect();
        Self { period_ms: model.period_ms(), missing_samples: 0, mains_watts: 0.0, columns }
    }

    /// Adds one sample: mains, and the power in each column, whether decoded or from sub-meters. NaN is missing.
    #[inline]
    pub fn add(&mut self, mains: f64, watts: impl IntoIterator<Item = f64>) {
        if mains.is_nan() {
            self.missing_samples += 1;
        } else {
            self.mains_watts += mains;
        }
        for (Column { on_watts, total_watts, histogram }, watts) in self.columns.iter_mut().zip(watts) {
            if watts >= *on_watts {
                histogram.samples[((watts / histogram.bin_watts) as usize).min(POWER_BINS - 1)] += 1;
            }
            // A column that the model ignores has no threshold.
            if !(mains.is_nan() || watts.is_nan() || on_watts.is_nan()) {
                *total_watts += watts;
            }
        }
    }

    /// The samples in which mains was missing.
    pub fn missing_samples(&self) -> u64 {
        self.missing_samples
    }

    /// The energy of mains.
    pub fn mains_kwh(&self) -> f64 {
        kwh(self.mains_watts, self.period_ms)
    }

    /// The energy of the appliance in each column.
    pub fn appliances(&self) -> impl ExactSizeIterator<Item = Portion> {
        self.columns.iter().map(|column| self.portion(column.total_watts))
    }

    /// The energy of mains that no column accounts for. It is never negative.
    pub fn other_load(&self) -> Portion {
        self.portion((self.mains_watts - self.columns.iter().map(|column| column.total_watts).sum::<f64>()).max(0.0))
    }

    /// The power of the appliance in each column while it was on, whether or not mains was known.
    pub fn histograms(&self) -> impl ExactSizeIterator<Item = &PowerHistogram> {
        self.columns.iter().map(|column| &column.histogram)
    }

    fn portion(&self, total_watts: f64) -> Portion {
        Portion { kwh: kwh(total_watts, self.period_ms), share: total_watts / self.mains_watts }
    }
}

impl Model {
    /// The [`Breakdown`] of a whole series. `watts` has a row for each sample of `mains`. Impossible readings are left
    /// out.
    pub fn breakdown(&self, mains: &[f64], watts: ArrayView2<f64>) -> Result<Breakdown> {
        Home { mains, appliances: watts.view() }.check_rows(Control::NONE)?;
        self.check_columns(watts, Control::NONE)?;
        let (mains, watts) = (self.screened(mains, Control::NONE)?, self.screened_submeters(watts, Control::NONE)?);
        let mut breakdown = Breakdown::new(self);
        mains.iter().enumerate().for_each(|(row, &mains)| breakdown.add(mains, values(watts.row(row))));
        Ok(breakdown)
    }
}
