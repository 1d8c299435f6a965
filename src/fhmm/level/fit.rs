//! Fitting the level model: a variance floor, a state count for each load, then Baum-Welch on each.

use super::baum_welch::improve;
use super::candidates::candidates;
use super::chain::VARIANCES;
use super::channel::{Channel, Load};
use super::model::{LevelModel, joint_states};
use super::tally::Tally;
use crate::base::{Control, Result, ensure, limits};
use crate::fhmm::home::Home;

/// The most states that a load gets unasked.
const MOST_AUTOMATIC_STATES: usize = 8;
/// The joint states to spend when the loads would like more than the limit, as those of a real home do. Such loads
/// have no few true levels, so more states would only slow decoding.
const RATIONED_JOINT_STATES: u64 = 2048;
/// The least noise that mains is taken to have, as a share of its root mean square.
const LEAST_NOISE_SHARE: f64 = 1e-4;
/// Enough steps for a steady median.
const NOISE_STEPS: usize = 1 << 14;

impl LevelModel {
    /// Fits a chain to each appliance and one to the unmetered load, in homes that have been checked.
    ///
    /// `states` is empty or has a count for each appliance, where 0 leaves the choice to the BIC. An appliance with
    /// fewer distinct levels than it is given keeps those that it has. No constant is in watts, so the unit of the
    /// data does not matter.
    pub(crate) fn fit(homes: &[Home], states: &[usize], control: &Control) -> Result<Self> {
        let appliances = homes.first().map_or(0, |home| home.appliances.ncols());
        let loads = (0..appliances).map(Load::Appliance).chain([Load::Unmetered]);
        let channels: Vec<Channel> = loads.map(|load| Channel { homes, load }).collect();
        // The variances of all chains add up, and together should not exceed the noise.
        let least_variance = (mains_noise_variance(homes, control)? / channels.len() as f64).max(*VARIANCES.start());

        let all_starts = control.part(0.0, 0.3).map(channels.iter().enumerate(), |(n, &channel), control| {
            StartingChains::new(channel, states.get(n).copied().filter(|&count| count > 0), least_variance, control)
        })?;
        let starts = channels.into_iter().zip(choose(&all_starts)?);
        let mut chains = control.part(0.3, 1.0).map(starts, |(channel, start), control| {
            improve(start.chain(least_variance), channel, least_variance, control)
        })?;
        let unmetered = chains.pop();
        Self::from_chains(chains, unmetered)?.following_base_load(true)
    }
}

/// The square of the unmetered load's typical step. Levels closer than that cannot be told apart in mains.
fn mains_noise_variance(homes: &[Home], control: &Control) -> Result<f64> {
    let stride = homes.iter().map(|home| home.mains.len()).sum::<usize>() / NOISE_STEPS + 1;
    let (mut steps, mut seen) = (Vec::new(), 0);
    Channel { homes, load: Load::Unmetered }.for_each_piece(control, |piece| {
        for pair in piece.windows(2) {
            if seen % stride == 0 {
                steps.push((pair[1] - pair[0]).abs());
            }
            seen += 1;
        }
    })?;
    ensure!(!steps.is_empty(), BadData, "there are no two usable rows in a row");
    let middle = steps.len() / 2;
    let typical = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;

    let mains = homes.iter().flat_map(|home| home.mains).step_by(stride).filter(|watts| !watts.is_nan());
    let (squares, count) = mains.fold((0.0, 1.0), |(squares, count), watts| (squares + watts * watts, count + 1.0));
    Ok((typical * typical).max(LEAST_NOISE_SHARE * LEAST_NOISE_SHARE * squares / count))
}

/// The chains that one load may start from, by rising state count up to the one that it would like.
struct StartingChains {
    choices: Vec<Tally>,
}

impl StartingChains {
    fn new(channel: Channel, given: Option<usize>, least_variance: f64, control: &Control) -> Result<Self> {
        let mut choices = candidates(channel, given.unwrap_or(MOST_AUTOMATIC_STATES), control).map_err(|error| {
            match channel.load {
                Load::Appliance(n) => error.within(format_args!("appliance {n}")),
                Load::Unmetered => error,
            }
        })?;
        let bic = |choice: usize| choices[choice].bic(least_variance);
        let best = (0..choices.len()).min_by(|&a, &b| bic(a).total_cmp(&bic(b))).unwrap_or(0);
        let (least, most) = match (given, channel.load) {
            (Some(_), _) => (choices.len() - 1, choices.len() - 1),
            // An appliance that switches keeps two states, however scarce they are.
            (None, Load::Appliance(_)) => (best.min(1), best),
            (None, Load::Unmetered) => (0, best),
        };
        choices.truncate(most + 1);
        choices.drain(..least);
        Ok(Self { choices })
    }
}

/// What each load would like if all of that fits; otherwise a ration of joint states, shared out.
///
/// The unmetered load, which is last, is served first: what it cannot take is blamed on the appliances. They then gain
/// a state at a time, whichever has the fewest.
fn choose(all_starts: &[StartingChains]) -> Result<Vec<&Tally>> {
    let size = |picks: &[usize]| {
        joint_states(all_starts.iter().zip(picks).map(|(starts, &pick)| starts.choices[pick].states.len()))
    };
    let mut picks: Vec<usize> = all_starts.iter().map(|starts| starts.choices.len() - 1).collect();
    if limits::JOINT_STATES.check(size(&picks)).is_err() {
        picks.fill(0);
        limits::JOINT_STATES.check(size(&picks))?;
        loop {
            let now = |load: usize| all_starts[load].choices[picks[load]].states.len() as u64;
            let can_grow = |&load: &usize| {
                picks[load] + 1 < all_starts[load].choices.len()
                    && size(&picks) / now(load) * (now(load) + 1) <= RATIONED_JOINT_STATES
            };
            let turn = |&load: &usize| (load + 1 < all_starts.len(), now(load));
            let Some(load) = (0..all_starts.len()).filter(can_grow).min_by_key(turn) else { break };
            picks[load] += 1;
        }
    }
    Ok(all_starts.iter().zip(picks).map(|(starts, pick)| &starts.choices[pick]).collect())
}
