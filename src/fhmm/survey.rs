//! Surveys the training data before any method is fitted. It finds how large the loads are, from what power each counts
//! as on, and whether each ran often enough to be learned.

use serde::{Deserialize, Serialize};

use super::home::Home;
use super::lows::off_watts;
use super::runs::for_each_run;
use crate::base::stats::{append_known, median, median_and_sigma};
use crate::base::{Control, Names, Result, ensure, memory, sort};

/// In a home, this much above its standby power is an appliance at work.
pub(super) const ON_MARGIN_WATTS: f64 = 15.0;
/// Fewer samples than this are a glitch of the sub-meter.
pub(super) const FEWEST_ON_SAMPLES: usize = 5;
/// The peaks of household appliances. Data outside this range is scaled to [`USUAL_PEAK_WATTS`].
const HOME_PEAK_WATTS: std::ops::RangeInclusive<f64> = 500.0..=3000.0;
const USUAL_PEAK_WATTS: f64 = 1500.0;
/// A kettle or a shower is surely on from here.
const HIGHEST_THRESHOLD_WATTS: f64 = 200.0;
/// The lowest levels, which together take this share of the energy, are lamps and part samples rather than work.
const IDLE_ENERGY_SHARE: f64 = 0.02;
/// With fewer runs, the spread of an appliance's edges is a guess.
pub(super) const FEWEST_RUNS: u64 = 30;
/// Longer than any appliance's programme. A load that hardly rests shows something new this often.
pub(super) const LONGEST_RUN_MS: f64 = 3.0 * 3_600_000.0;
/// A step stands out from the noise from this many standard deviations.
const CLEAR_STEP_SIGMAS: f64 = 3.0;

/// How well an appliance could be learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    /// Nothing stands in the way.
    Sound,
    /// It ran fewer than 30 times.
    Thin,
    /// It is too small to be told from the noise of mains.
    Faint,
    /// It never switched, so it is a constant load.
    Constant,
}

impl Finding {
    /// The finding in a few words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Sound => "sound",
            Self::Thin => "thin: under 30 runs",
            Self::Faint => "faint: lost in the noise",
            Self::Constant => "constant: never switches",
        }
    }
}

/// One appliance of a model, with what its training data showed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Appliance {
    /// The power from which it counts as on.
    pub on_watts: f64,
    /// The number of runs seen in training.
    pub runs: u64,
    /// The share of the training samples that its sub-meter lacked.
    pub missing_share: f64,
    /// How well it could be learned.
    pub finding: Finding,
}

pub(super) struct Survey {
    /// Multiplies the data's power to give that of a usual home.
    pub scale: f64,
    pub appliances: Vec<Appliance>,
    /// Each appliance's mean power.
    pub usual_watts: Vec<f64>,
}

impl Survey {
    /// `on_watts` overrides the thresholds where it has a number.
    pub fn new(homes: &[Home], names: &Names, period_ms: i64, on_watts: &[f64], control: &Control) -> Result<Self> {
        let usage = control
            .map(0..names.len(), |index, control| Usage::new(homes, index, &names[index], period_ms, control))?;
        let mut peaks: Vec<f64> = usage.iter().map(Usage::peak).filter(|&peak| peak > 1e-12).collect();
        let peak = median(&mut peaks);
        let scale = if peak.is_nan() || HOME_PEAK_WATTS.contains(&peak) { 1.0 } else { USUAL_PEAK_WATTS / peak };
        let noise_watts = noise_watts(homes, control)?;
        let samples: usize = homes.iter().map(|home| home.mains.len()).sum();

        let describe = |(index, usage): (usize, &Usage)| {
            let margin = ON_MARGIN_WATTS / scale;
            let on = &usage.above_off[usage.above_off.partition_point(|&watts| watts <= margin)..];
            let threshold = (by_energy(on, IDLE_ENERGY_SHARE) / 2.0).clamp(margin, HIGHEST_THRESHOLD_WATTS / scale);
            let on_watts = on_watts.get(index).copied().filter(|watts| !watts.is_nan());
            let on_watts = on_watts.unwrap_or(usage.off_watts + threshold);
            let mut runs = 0;
            for home in homes {
                for_each_run(home.appliances.column(index), on_watts, period_ms, control, |_| runs += 1)?;
            }
            let finding = match on.len() < FEWEST_ON_SAMPLES {
                true if usage.peak() < margin / 3.0 => Finding::Constant,
                true => Finding::Faint,
                false if by_energy(on, 0.5) < CLEAR_STEP_SIGMAS * noise_watts => Finding::Faint,
                false if runs < FEWEST_RUNS => Finding::Thin,
                false => Finding::Sound,
            };
            Ok(Appliance { on_watts, runs, missing_share: 1.0 - usage.samples as f64 / samples as f64, finding })
        };
        let usual_watts = usage.iter().map(|own| own.mean_watts).collect();
        Ok(Self { scale, usual_watts, appliances: usage.iter().enumerate().map(describe).collect::<Result<_>>()? })
    }
}

/// The power that one appliance drew.
struct Usage {
    samples: usize,
    mean_watts: f64,
    off_watts: f64,
    /// How far the samples that passed `off_watts` did so, ascending.
    above_off: Vec<f64>,
}

impl Usage {
    fn new(homes: &[Home], index: usize, name: &str, period_ms: i64, control: &Control) -> Result<Self> {
        let mut watts = memory::with_capacity(homes.iter().map(|home| home.mains.len()).sum())?;
        for home in homes {
            let (own, mains) = (home.appliances.column(index), home.mains);
            append_known(&mut watts, mains.len(), |at| if mains[at].is_nan() { f64::NAN } else { own[at] }, control)?;
        }
        ensure!(watts.len() > 1, BadData, "no usable rows: mains and {name:?} are not known at the same times");
        let columns = homes.iter().map(|home| home.appliances.column(index));
        let (samples, off_watts) = (watts.len(), off_watts(columns, &mut watts, period_ms, control)?);
        let (mut above, mut total_watts) = (0, 0.0);
        control.walk(0..samples, |at| {
            let excess = watts[at] - off_watts;
            total_watts += watts[at];
            (watts[above], above) = (excess, above + usize::from(excess > 0.0));
        })?;
        watts.truncate(above);
        sort(&mut watts, control)?;
        Ok(Self { samples, mean_watts: total_watts / samples as f64, off_watts, above_off: watts })
    }

    /// The top of its working power, past glitches and standby; 0 if it never works.
    fn peak(&self) -> f64 {
        let Some(top) = self.above_off.len().checked_sub(FEWEST_ON_SAMPLES) else { return 0.0 };
        let working =
            &self.above_off[self.above_off.partition_point(|&watts| watts < self.above_off[top] / 10.0)..=top];
        working[(working.len() - 1) / 20 * 19]
    }
}

/// The power below which `share` of the energy of the ascending samples is drawn; 0 if there are none.
fn by_energy(ascending: &[f64], share: f64) -> f64 {
    let mut left = share * ascending.iter().sum::<f64>();
    let reached = ascending.iter().find(|&watts| {
        left -= watts;
        left <= 0.0
    });
    reached.copied().unwrap_or(0.0)
}

/// The usual size of a step in the load that has no sub-meter.
fn noise_watts(homes: &[Home], control: &Control) -> Result<f64> {
    /// Plenty for a median.
    const STEPS_PER_HOME: usize = 10_000;
    let mut steps = memory::with_capacity(homes.iter().map(|home| home.mains.len().min(STEPS_PER_HOME)).sum())?;
    for home in homes {
        control.check()?;
        let rows = (1..home.mains.len()).step_by(home.mains.len() / STEPS_PER_HOME + 1);
        steps.extend(rows.map(|row| home.unmetered_step(row)).filter(|step| !step.is_nan()));
    }
    Ok(median_and_sigma(&mut steps, control)?.1)
}
