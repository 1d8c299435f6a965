//! Reads one appliance's states off its sub-meter.
//!
//! Levels are clusters of the square root of power, which keeps a 100 W pump apart from a 2 kW heater without
//! spending every level on the heater.

use ndarray::aview1;

use super::parameters::{MAX_STATES, State};
use crate::base::stats::{append_known, median_and_sigma};
use crate::base::{Control, Result, Rng, memory, values};
use crate::fhmm::home::Home;
use crate::fhmm::lows::off_watts;
use crate::fhmm::runs::for_each_run;
use crate::fhmm::survey::{FEWEST_ON_SAMPLES, ON_MARGIN_WATTS};
use crate::learn::kmeans::Line;

/// The label of a sample that the sub-meter lacks.
pub const UNKNOWN: u8 = u8::MAX;
/// Levels are added until they miss no more than this share of the energy.
const LEVEL_TOLERANCE: f64 = 0.02;
const PAUSE: u8 = 1;
/// Plenty to place ten levels, and few enough to sort and cluster between two looks at the cancel flag.
const MOST_CLUSTERED: usize = 1 << 18;

/// One appliance's states, and for each home the state of each sample.
pub struct Labelled {
    /// `stays` is left at 0, for it is counted only where mains is known too.
    pub states: Vec<State>,
    pub labels: Vec<Vec<u8>>,
}

/// `levels` counts off too; 0 lets the data decide.
pub fn label(
    homes: &[Home],
    appliance: usize,
    levels: usize,
    scale: f64,
    period_ms: i64,
    control: &Control,
) -> Result<Labelled> {
    // A column that lies together in memory is read several times faster, and it is read six times.
    let copies =
        memory::try_collect(homes.iter().map(|home| memory::collect(values(home.appliances.column(appliance)))))?;
    let (mut thresholds, mut on) = (memory::with_capacity(homes.len())?, Vec::new());
    for column in &copies {
        let mut known = Vec::new();
        append_known(&mut known, column.len(), |at| column[at], control)?;
        let off_watts = off_watts([aview1(column)].into_iter(), &mut known, period_ms, control)?;
        let threshold = (off_watts + ON_MARGIN_WATTS / scale).next_up();
        append_known(&mut on, known.len(), |at| if known[at] >= threshold { known[at] } else { f64::NAN }, control)?;
        thresholds.push(threshold);
    }
    if on.len() < FEWEST_ON_SAMPLES {
        thresholds.fill(f64::INFINITY);
    }
    let borders = if on.is_empty() { Vec::new() } else { level_borders(thinned(on)?, levels)? };

    let mut labels = memory::with_capacity(homes.len())?;
    for (column, threshold) in copies.iter().zip(thresholds) {
        let mut states = memory::with_capacity(column.len())?;
        let level = |watts: f64| PAUSE + 1 + borders.partition_point(|&border| border < watts) as u8;
        let state = |watts: f64| {
            if watts >= threshold {
                level(watts)
            } else if watts.is_nan() {
                UNKNOWN
            } else {
                0
            }
        };
        control.walk(column.chunks(64), |watts| states.extend(watts.iter().map(|&watts| state(watts))))?;
        for_each_run(aview1(column), threshold, period_ms, control, |run| {
            states[run.samples].iter_mut().for_each(|state| *state = (*state).max(PAUSE));
        })?;
        labels.push(states);
    }
    describe(&copies, labels, scale, control)
}

/// At most [`MOST_CLUSTERED`] of the samples. They are drawn, since a stride could fall in step with a timer.
fn thinned(watts: Vec<f64>) -> Result<Vec<f64>> {
    if watts.len() <= MOST_CLUSTERED {
        return Ok(watts);
    }
    let mut rng = Rng::new(0);
    memory::collect(watts.chunks(watts.len().div_ceil(MOST_CLUSTERED)).map(|part| part[rng.below(part.len())]))
}

/// The highest power in each level but the last.
fn level_borders(mut watts: Vec<f64>, levels: usize) -> Result<Vec<f64>> {
    // A sub-meter that was wired backwards still has a square root.
    let zero = watts.iter().fold(0.0, |lowest: f64, &watts| lowest.min(watts));
    watts.iter_mut().for_each(|watts| *watts = (*watts - zero).sqrt());
    let line = Line::new(watts)?;
    let roots = line.sorted();
    let (low, high) = (roots[roots.len() / 100], roots[roots.len() - 1 - roots.len() / 100]);
    let energy: f64 = roots.iter().map(|root| root * root).sum();

    let mut centres = Vec::new();
    for count in if levels == 0 { 1..=MAX_STATES - 2 } else { levels - 1..=levels - 1 } {
        let starts: Vec<f64> = (0..count).map(|k| low + (high - low) * (k as f64 + 0.5) / count as f64).collect();
        let clusters = line.refine(&starts);
        let members = clusters.members.into_iter().zip(&clusters.centres);
        let misses = members.flat_map(|(run, centre)| roots[run].iter().map(move |root| root * root - centre * centre));
        let missed: f64 = misses.map(f64::abs).sum();
        centres = clusters.centres;
        if missed <= LEVEL_TOLERANCE * energy {
            break;
        }
    }
    Ok(centres.windows(2).map(|pair| pair[0].midpoint(pair[1])).map(|root| root * root + zero).collect())
}

/// The labels in stretches of one state, each short enough to count as one step of work.
fn stretches(labels: &[u8]) -> impl Iterator<Item = &[u8]> {
    labels.chunks(64).flat_map(|labels| labels.chunk_by(u8::eq))
}

/// Measures each state, and renumbers the labels past any that no sample is in.
fn describe(columns: &[Vec<f64>], mut labels: Vec<Vec<u8>>, scale: f64, control: &Control) -> Result<Labelled> {
    let mut counts = [0; 256];
    control
        .walk(labels.iter().flat_map(|labels| stretches(labels)), |same| counts[usize::from(same[0])] += same.len())?;
    let mut members =
        counts[..MAX_STATES].iter().map(|&count| memory::with_capacity(count)).collect::<Result<Vec<_>>>()?;
    let mut jitter = [(0.0, 0.0); MAX_STATES];
    for (column, labels) in columns.iter().zip(&labels) {
        let (mut rest, mut last) = (&column[..], UNKNOWN);
        control.walk(stretches(labels), |same| {
            let (state, watts) = (same[0], rest.split_off(..same.len()).unwrap_or_default());
            if let Some(members) = members.get_mut(usize::from(state)) {
                let first = members.len() - usize::from(state == last);
                members.extend(watts.iter().map(|watts| watts * scale));
                let add = |(sum, steps), [a, b]: &[f64; 2]| (sum + (b - a).abs(), steps + 1.0);
                jitter[usize::from(state)] = members[first..].array_windows().fold(jitter[usize::from(state)], add);
            }
            last = state;
        })?;
    }

    let (mut states, mut numbers) = (Vec::new(), [UNKNOWN; 256]);
    for (index, (members, (sum, steps))) in members.iter_mut().zip(jitter).enumerate() {
        if members.is_empty() {
            // Part of the data may hold no sample of an appliance. Off is kept even so.
            states.extend((index == 0).then(State::default));
            continue;
        }
        let samples = members.len() as f64;
        let mean_watts = members.iter().sum::<f64>() / samples;
        let (watts, spread_watts) = median_and_sigma(members, control)?;
        // However steady, an appliance that is on outranks one that is off.
        let jitter = if steps > 0.0 { sum / steps } else { spread_watts } + 1e-6;
        let jitter_watts = if index == 0 { 0.0 } else { jitter };
        numbers[index] = states.len() as u8;
        states.push(State { watts, mean_watts, spread_watts, jitter_watts, samples, stays: 0.0 });
    }
    if counts[1..states.len()].contains(&0) {
        control.walk(labels.iter_mut().flatten(), |label| *label = numbers[usize::from(*label)])?;
    }
    Ok(Labelled { states, labels })
}
