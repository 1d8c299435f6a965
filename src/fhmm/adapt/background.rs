//! A new home's density of a step while no appliance changes.
//!
//! It is the mean of two densities. One, by the load that the appliances leave unexplained, is the home's alone. The
//! other, by the active state that jitters most, leans on training, where sub-meters showed what that state is like.

use super::counts::{BINS_PER_KNOT, HomeCounts, KNOTS, StillCounts};
use crate::base::Result;
use crate::fhmm::edge::{BINS, ROOM_CLASSES, StillTable, VOLATILITY_CLASSES};

/// Four bins share a row of the table, which makes it a quarter of the size for each open meter.
const ROW_SHIFT: u32 = 2;
const BINS_PER_ROW: usize = 1 << ROW_SHIFT;
const ROWS: usize = BINS.div_ceil(BINS_PER_ROW);
/// With the spread of a step over two knots, this smooths by five bins, as training does.
const SMOOTHING_BINS: f64 = 4.0;
/// The steps that a room class needs before it trusts itself as much as its prior.
const ROOM_PRIOR_STEPS: f64 = 30.0;
/// The same for a state, whose steps are only believed to be its own.
const STATE_PRIOR_STEPS: f64 = 1000.0;

/// The mass of one bin in each row.
type Density = [f64; ROWS];

pub(super) fn table(trained: &StillTable, counts: &HomeCounts) -> Result<StillTable> {
    let states = counts.by_state.len() / VOLATILITY_CLASSES;
    let bells: Vec<Density> = (0..KNOTS).map(bell).collect();
    let smoothed = |counts: &StillCounts| {
        let mut sum = [0.0; ROWS];
        for (knot, count) in counts.knots() {
            sum.iter_mut().zip(&bells[knot]).for_each(|(mass, height)| *mass += count * height);
        }
        sum
    };
    let share = 0.5;
    let (mut by_room, mut by_state) = (Vec::new(), Vec::new());
    for (volatility, (rooms, states)) in
        counts.by_room.chunks(ROOM_CLASSES).zip(counts.by_state.chunks(states)).enumerate()
    {
        let prior = |state| {
            let mut rows = trained.of_state(volatility, state).chunks(BINS_PER_ROW);
            std::array::from_fn(|_| {
                rows.next().map_or(0.0, |bins| f64::from(bins.iter().sum::<f32>()) / BINS_PER_ROW as f64)
            })
        };
        let rooms: Vec<Density> = rooms.iter().map(smoothed).collect();
        let overall =
            blend(&std::array::from_fn(|row| rooms.iter().map(|room| room[row]).sum()), &prior(0), ROOM_PRIOR_STEPS);
        by_room.extend(rooms.iter().map(|room| blend(room, &overall, ROOM_PRIOR_STEPS)));
        by_state.extend(
            states.iter().enumerate().map(|(state, counts)| blend(&smoothed(counts), &prior(state), STATE_PRIOR_STEPS)),
        );
    }
    trained.with_masses(ROW_SHIFT, |volatility, row, masses| {
        let of_states: Vec<f32> =
            by_state[volatility * states..][..states].iter().map(|state| ((1.0 - share) * state[row]) as f32).collect();
        for (masses, room) in masses.chunks_mut(states).zip(&by_room[volatility * ROOM_CLASSES..]) {
            let of_room = (share * room[row]) as f32;
            masses.iter_mut().zip(&of_states).for_each(|(mass, of_state)| *mass = (of_room + of_state).max(1e-30));
        }
    })
}

/// One step at a knot, spread over the rows.
fn bell(knot: usize) -> Density {
    let height = |row: usize| {
        let middle = (row * BINS_PER_ROW) as f64 + (BINS_PER_ROW - 1) as f64 / 2.0;
        let z = (middle - (knot * BINS_PER_KNOT) as f64) / SMOOTHING_BINS;
        if z.abs() < 5.0 { libm::exp(-0.5 * z * z) } else { 0.0 }
    };
    normalised(std::array::from_fn(height))
}

/// The density of smoothed counts, with `prior_steps` more drawn from `prior`.
fn blend(counts: &Density, prior: &Density, prior_steps: f64) -> Density {
    normalised(std::array::from_fn(|row| counts[row] + prior_steps * prior[row]))
}

fn normalised(density: Density) -> Density {
    let share = 1.0 / (BINS_PER_ROW as f64 * density.iter().sum::<f64>());
    density.map(|mass| mass * share)
}
