//! A set of chains that is ready to decode.

use std::ops::Range;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::base_load::{BaseLoad, HINDSIGHT, ReachableLevels};
use super::chain::Chain;
use super::daily_low::{DailyLow, LastDay, StoredLastDay};
use super::trellis::{Lanes, Slot, Trellis};
use super::viterbi::Checkpoints;
use crate::base::envelope::{at_most, list};
use crate::base::{Control, Error, Result, ensure, limits};
use crate::fhmm::home::{Home, LARGEST_WATTS};
use crate::fhmm::lows::daily_lows;

/// A few milliseconds of searching for the base load, at worst.
const SAMPLES_PER_POLL: usize = 1024;
/// A change of the daily low by this share of the smallest load cannot be taken for that load.
const LOW_TOLERANCE_SHARE: f64 = 0.15;

/// A chain for each appliance, and perhaps one for the load that nobody metered. Mains is their sum.
#[derive(Clone, Debug)]
pub(crate) struct LevelModel {
    appliances: Vec<Chain>,
    unmetered: Option<Chain>,
    pub(super) trellis: Trellis,
    /// Present if the model follows the base load.
    reach: Option<ReachableLevels>,
    /// Present if it does, and its training days all had one low.
    daily_low: Option<DailyLow>,
}

/// The body of a level model's section.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredLevels {
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    appliances: Vec<StoredChain>,
    unmetered: Option<StoredChain>,
    follows_base_load: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredChain {
    #[serde(deserialize_with = "list")]
    means: Vec<f64>,
    #[serde(deserialize_with = "list")]
    variances: Vec<f64>,
    #[serde(deserialize_with = "list")]
    initial: Vec<f64>,
    #[serde(deserialize_with = "list")]
    transitions: Vec<f64>,
}

impl LevelModel {
    /// Checks the chains, and refuses them past the limit on joint states.
    pub(crate) fn from_chains(appliances: Vec<Chain>, unmetered: Option<Chain>) -> Result<Self> {
        ensure!(!appliances.is_empty(), InvalidArgument, "there are no appliances");
        limits::APPLIANCES.check(appliances.len())?;
        for (n, chain) in appliances.iter().enumerate() {
            chain.check().map_err(|error| error.within(format_args!("appliance {n}")))?;
        }
        if let Some(chain) = &unmetered {
            chain.check().map_err(|error| error.within("unmetered load"))?;
        }
        let chains: Vec<&Chain> = appliances.iter().chain(&unmetered).collect();
        limits::JOINT_STATES.check(joint_states(chains.iter().map(|chain| chain.states())))?;
        let trellis = Trellis::new(&chains, Level::new())?;
        Ok(Self { appliances, unmetered, trellis, reach: None, daily_low: None })
    }

    /// The same chains, following the base load or not.
    pub(crate) fn following_base_load(self, follows: bool) -> Result<Self> {
        let reach = follows.then(|| ReachableLevels::new(self.trellis.joint_levels()?)).transpose()?;
        Ok(Self { reach, ..self })
    }

    pub(crate) fn follows_base_load(&self) -> bool {
        self.reach.is_some()
    }

    /// The same model, following the daily low of mains too if that is steady in `homes`.
    pub(crate) fn learning_daily_low(self, homes: &[Home], period_ms: i64, control: &Control) -> Result<Self> {
        let mut lows = daily_lows(homes.iter().map(|home| home.mains.into()), period_ms, control)?;
        match DailyLow::steady_watts(&mut lows, self.low_tolerance_watts()) {
            Some(watts) => self.with_daily_low(watts, period_ms),
            None => Ok(self),
        }
    }

    /// The same model, for a circuit that comes down to `watts` every day.
    pub(crate) fn with_daily_low(self, watts: f64, period_ms: i64) -> Result<Self> {
        ensure!(watts.abs() <= LARGEST_WATTS, BadData, "the daily low is {watts:e} W");
        let (Some(reach), tolerance_watts) = (&self.reach, self.low_tolerance_watts()) else { return Ok(self) };
        let running = |states: &[u8]| {
            let runs =
                |(chain, &state): (&Chain, &u8)| above_off(chain, chain.means[usize::from(state)]) > tolerance_watts;
            self.appliances.iter().zip(states).map(runs).fold(0, |bits, runs| bits << 1 | u32::from(runs))
        };
        let states = self.trellis.joint_levels()?.into_iter().zip(self.trellis.joint_digits().map(running));
        let daily_low = Some(DailyLow::new(watts, period_ms, tolerance_watts, reach, states)?);
        Ok(Self { daily_low, ..self })
    }

    /// The daily low and the period, if it follows one.
    pub(crate) fn daily_low(&self) -> Option<(f64, i64)> {
        self.daily_low.as_ref().map(|low| (low.watts, low.period_ms))
    }

    fn low_tolerance_watts(&self) -> f64 {
        let noise_watts = self.reach.as_ref().map_or(0.0, ReachableLevels::noise_watts);
        let loads = self.appliances.iter().flat_map(|chain| chain.means.iter().map(|&mean| above_off(chain, mean)));
        let smallest = loads.filter(|&watts| watts > noise_watts).reduce(f64::min).unwrap_or(0.0);
        noise_watts.max(LOW_TOLERANCE_SHARE * smallest)
    }

    /// What [`follow`](Self::follow) needs to know of a meter's last day, going on from `stored`.
    pub(super) fn last_day(&self, stored: &StoredLastDay) -> Result<LastDay> {
        LastDay::new(self.daily_low.as_ref(), stored)
    }

    /// Shows `base` and `day` a sample that is present. Returns whether the base load moved.
    pub(super) fn follow(&self, base: &mut BaseLoad, day: &mut LastDay, watts: f64) -> bool {
        let moved = self.reach.as_ref().is_some_and(|reach| base.follow(reach, watts));
        let risen_watts = self.daily_low.as_ref().and_then(|low| day.follow(low, watts, base.added_watts));
        base.added_watts = risen_watts.unwrap_or(base.added_watts);
        moved || risen_watts.is_some()
    }

    pub(crate) fn appliances(&self) -> &[Chain] {
        &self.appliances
    }

    pub(crate) fn unmetered(&self) -> Option<&Chain> {
        self.unmetered.as_ref()
    }

    /// Gives `emit` each sample's position and the state of each appliance on the most likely path, in no set order.
    ///
    /// Missing samples are left out. The path starts afresh after them, and where the base load moves. A path cannot be
    /// split among threads and stay exact, so this uses one.
    pub(crate) fn decode(&self, mains: &[f64], control: &Control, mut emit: impl FnMut(usize, &[u8])) -> Result<()> {
        let longest = mains.split(|watts| watts.is_nan()).map(<[f64]>::len).max().unwrap_or(0);
        let mut checkpoints = Checkpoints::new(&self.trellis, longest)?;
        let mut first = self.trellis.empty_row()?;
        let share = |samples: usize| samples as f64 / mains.len() as f64;
        let mut solve = |path: Range<usize>, added_watts: f64| {
            if path.is_empty() {
                return Ok(());
            }
            self.trellis.start(&mut first, mains[path.start] - added_watts);
            let control = control.part(share(path.start), share(path.end));
            let mut emit = |t, slot| emit(path.start + t, self.states(slot));
            checkpoints.solve(&self.trellis, &first, &mains[path.clone()], added_watts, &control, &mut emit)?;
            control.step(1, 1)
        };
        let (mut base, mut day, mut start) = (BaseLoad::AS_TRAINED, self.last_day(&StoredLastDay::default())?, 0);
        for (t, &watts) in mains.iter().enumerate() {
            if t.is_multiple_of(SAMPLES_PER_POLL) {
                control.check()?;
            }
            let added_watts = base.added_watts;
            if watts.is_nan() {
                solve(start..t, added_watts)?;
                start = t + 1;
            } else if self.follow(&mut base, &mut day, watts) {
                let moved = (t + 1).saturating_sub(HINDSIGHT).max(start);
                solve(start..moved, added_watts)?;
                start = moved;
            }
        }
        solve(start..mains.len(), base.added_watts)?;
        control.step(1, 1)
    }

    /// The state of each appliance.
    pub(super) fn states(&self, slot: Slot) -> &[u8] {
        &self.trellis.states(slot)[..self.appliances.len()]
    }

    /// Checks the scores of a saved stream, and lays them out in `row`.
    pub(super) fn restore_scores(&self, scores: &[f64], row: &mut [Lanes]) -> Result<()> {
        let expected = self.trellis.joint_states();
        ensure!(scores.len() == expected, Corrupt, "the stream has {} scores, not {expected}", scores.len());
        let best_is_zero = scores.iter().all(|score| *score <= 0.0) && scores.contains(&0.0);
        ensure!(best_is_zero, Corrupt, "the best score of the stream is not zero");
        self.trellis.pack(scores, row);
        Ok(())
    }

    pub(crate) fn to_stored(&self) -> StoredLevels {
        let store = |chain: &Chain| {
            let Chain { means, variances, initial, transitions } = chain.clone();
            StoredChain { means, variances, initial, transitions }
        };
        StoredLevels {
            appliances: self.appliances.iter().map(store).collect(),
            unmetered: self.unmetered.as_ref().map(store),
            follows_base_load: self.follows_base_load(),
        }
    }

    pub(crate) fn from_stored(stored: StoredLevels) -> Result<Self> {
        let load =
            |StoredChain { means, variances, initial, transitions }| Chain { means, variances, initial, transitions };
        Self::from_chains(stored.appliances.into_iter().map(load).collect(), stored.unmetered.map(load))
            .and_then(|model| model.following_base_load(stored.follows_base_load))
            .map_err(Error::into_corrupt)
    }
}

fn above_off(chain: &Chain, watts: f64) -> f64 {
    watts - chain.means.iter().copied().fold(f64::INFINITY, f64::min)
}

/// The product of state counts, which stops at `u64::MAX`.
pub(super) fn joint_states(counts: impl Iterator<Item = usize>) -> u64 {
    counts.fold(1, |product, states| product.saturating_mul(states as u64))
}
