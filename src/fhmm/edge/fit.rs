//! Learns the edge model by counting: the sub-meters say what every appliance did, so nothing is iterated.

use super::bins::{Counter, Histogram, bin_of};
use super::label::{Labelled, UNKNOWN, label};
use super::observe::{Observation, Observer, VOLATILITY_CLASSES};
use super::parameters::{Chain, Parameters, ROOM_CLASSES, StillSteps, Transition};
use super::room::HeadroomTable;
use crate::base::stats::{append_known, long_quantile};
use crate::base::{Control, Result, ensure, memory};
use crate::fhmm::home::Home;
use crate::fhmm::lows::OFF_SHARE;

/// Samples between two looks at the cancel flag: a few milliseconds of work.
const SAMPLES_PER_POLL: usize = 1 << 14;

/// Fits to homes that have been checked. `levels` is empty, or has a count or 0 for each appliance.
pub fn fit(homes: &[Home], levels: &[usize], scale: f64, period_ms: i64, control: &Control) -> Result<Parameters> {
    let appliances = homes.first().map_or(0, |home| home.appliances.ncols());
    let learned = control.part(0.0, 0.6).map(0..appliances, |appliance, control| {
        let labelled = label(homes, appliance, levels.get(appliance).copied().unwrap_or(0), scale, period_ms, control)?;
        Ok((count_transitions(homes, appliance, &labelled, scale, control)?, labelled.labels))
    })?;
    let (chains, labels): (Vec<Chain>, Vec<Vec<Vec<u8>>>) = learned.into_iter().unzip();

    let observed = control.part(0.6, 0.8).map(homes.iter().enumerate(), |(index, home), control| {
        // An appliance with no sub-meter in this home is part of its unmetered load.
        let metered = labels.iter().map(|labels| labels[index].as_slice()).enumerate();
        let metered = metered.filter(|(_, labels)| labels.iter().any(|&label| label != UNKNOWN)).collect();
        Ok(Observed { home: *home, metered, seen: observe(home.mains, scale, period_ms, control)? })
    })?;
    let idle_watts = idle_watts(&observed, scale, control)?;
    let still = count_still(&observed, &chains, idle_watts, &control.part(0.8, 1.0))?;
    let parameters = Parameters { scale, idle_watts, chains, still };
    ensure!(parameters.is_sound(), BadData, "the meters' readings differ too much in size to share a unit");
    Ok(parameters)
}

struct Observed<'a, 'b> {
    home: Home<'a>,
    /// The appliances that have a sub-meter, with their labels.
    metered: Vec<(usize, &'b [u8])>,
    seen: Vec<Observation>,
}

fn observe(mains: &[f64], scale: f64, period_ms: i64, control: &Control) -> Result<Vec<Observation>> {
    let mut observer = Observer::new(scale, period_ms);
    let mut seen = memory::with_capacity(mains.len())?;
    for chunk in mains.chunks(SAMPLES_PER_POLL) {
        control.step(seen.len(), mains.len())?;
        seen.extend(chunk.iter().map(|&watts| observer.observe(watts)));
    }
    Ok(seen)
}

fn count_transitions(
    homes: &[Home],
    appliance: usize,
    labelled: &Labelled,
    scale: f64,
    control: &Control,
) -> Result<Chain> {
    let mut states = labelled.states.clone();
    let count = states.len();
    let (mut steps, mut stays) = (vec![Counter::default(); count * count], [0_u64; 256]);
    for (home, labels) in homes.iter().zip(&labelled.labels) {
        let own = home.appliances.column(appliance);
        for row in 1..labels.len() {
            if row.is_multiple_of(SAMPLES_PER_POLL) {
                control.check()?;
            }
            let (from, to) = (labels[row - 1], labels[row]);
            if from == UNKNOWN || to == UNKNOWN || (home.mains[row] - home.mains[row - 1]).is_nan() {
                continue;
            }
            if from == to {
                stays[usize::from(from)] += 1;
            } else {
                let step = home.unmetered_step(row) + (own[row] - own[row - 1]);
                steps[usize::from(from) * count + usize::from(to)].add(bin_of(step * scale))?;
            }
        }
    }
    states.iter_mut().zip(stays).for_each(|(state, stays)| state.stays = stays as f64);
    let seen = steps.iter().map(Counter::histogram).enumerate().filter(|(_, steps)| !steps.0.is_empty());
    let transitions =
        seen.map(|(pair, steps)| Transition { from: (pair / count) as u8, to: (pair % count) as u8, steps });
    Ok(Chain { states, transitions: memory::collect(transitions)? })
}

fn idle_watts(homes: &[Observed], scale: f64, control: &Control) -> Result<f64> {
    let mut unmetered = memory::with_capacity(homes.iter().map(|home| home.seen.len()).sum())?;
    for Observed { home, metered, seen } in homes {
        let left = |row: usize| {
            f64::from(seen[row].level)
                - scale * metered.iter().map(|&(appliance, _)| home.appliances[(row, appliance)]).sum::<f64>()
        };
        append_known(&mut unmetered, seen.len(), left, control)?;
    }
    if unmetered.is_empty() { Ok(0.0) } else { long_quantile(&mut unmetered, OFF_SHARE, control) }
}

fn count_still(homes: &[Observed], chains: &[Chain], idle_watts: f64, control: &Control) -> Result<Vec<StillSteps>> {
    let rooms = HeadroomTable::new()?;
    let firsts: Vec<usize> = (0..=chains.len()).map(|n| chains[..n].iter().map(|c| c.states.len()).sum()).collect();
    let states = firsts[chains.len()];
    let mut steps = memory::filled(Counter::default(), VOLATILITY_CLASSES * ROOM_CLASSES * states)?;
    for (index, Observed { metered, seen, .. }) in homes.iter().enumerate() {
        for row in 1..seen.len() {
            if (row - 1).is_multiple_of(SAMPLES_PER_POLL) {
                control.step(index, homes.len())?;
            }
            let (before, now) = (&seen[row - 1], &seen[row]);
            let stays = |(_, labels): &(usize, &[u8])| labels[row] == labels[row - 1] && labels[row] != UNKNOWN;
            if !(before.is_present() && now.is_present() && metered.iter().all(stays)) {
                continue;
            }
            let (mut total, mut dominant, mut jitter) = (idle_watts, 0, 0.0);
            for &(appliance, labels) in metered {
                let state = &chains[appliance].states[usize::from(labels[row])];
                total += state.watts;
                if state.jitter_watts as f32 > jitter {
                    (dominant, jitter) = (firsts[appliance] + usize::from(labels[row]), state.jitter_watts as f32);
                }
            }
            let room = usize::from(rooms.at(before.level - total as f32).class);
            steps[(usize::from(now.volatility) * ROOM_CLASSES + room) * states + dominant].add(now.bin)?;
        }
    }
    let still = |(context, steps): (usize, Histogram)| StillSteps {
        volatility: (context / states / ROOM_CLASSES) as u8,
        room: (context / states % ROOM_CLASSES) as u8,
        dominant: (context % states) as u16,
        steps,
    };
    let mut seen = Vec::new();
    for context in steps.iter().map(Counter::histogram).enumerate().filter(|(_, steps)| !steps.0.is_empty()) {
        memory::push(&mut seen, still(context))?;
    }
    Ok(seen)
}
