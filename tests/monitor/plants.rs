//! Simulated plants of several kinds.

use gridlens::base::Rng;
use ndarray::Array2;

/// The standard deviation of each sensor's own noise in [`process`].
pub const NOISE: f64 = 0.3;

/// A series of unit variance in which each value keeps this share of the last.
pub fn wander(rows: usize, memory: f64, rng: &mut Rng) -> Vec<f64> {
    let mut value = rng.normal();
    let next = |_| {
        value = memory * value + (1.0 - memory * memory).sqrt() * rng.normal();
        value
    };
    (0..rows).map(next).collect()
}

/// Tags that all follow a few hidden causes, each with noise of its own.
pub fn process(rows: usize, tags: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    let causes: Vec<Vec<f64>> = (0..tags.div_ceil(6)).map(|_| wander(rows, 0.9, &mut rng)).collect();
    let loads = Array2::from_shape_simple_fn((tags, causes.len()), || rng.between(0.5, 1.5).copysign(rng.normal()));
    Array2::from_shape_fn((rows, tags), |(row, tag)| {
        let caused: f64 = causes.iter().zip(loads.row(tag)).map(|(cause, load)| cause[row] * load).sum();
        50.0 + caused + NOISE * rng.normal()
    })
}

/// As [`process`], with the first two tags also following a season that a history shows only once.
pub fn seasonal(rows: usize, tags: usize, seed: u64) -> Array2<f64> {
    let mut plant = process(rows, tags, seed);
    for (row, mut readings) in plant.rows_mut().into_iter().enumerate() {
        let season = 8.0 * libm::sin(row as f64 / 500.0);
        (readings[0], readings[1]) = (readings[0] + season, readings[1] - season);
    }
    plant
}

/// A wind turbine's wind speed (m/s), power (kW) and air temperature.
pub fn turbine(rows: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    let [east, north, weather] = [0.9, 0.9, 0.95].map(|memory| wander(rows, memory, &mut rng));
    let reading = |row: usize| {
        let (wind, celsius) = (6.0 * libm::hypot(east[row], north[row]), 10.0 + 6.0 * weather[row]);
        let power = 2000.0 * ((wind.powi(3) * 283.0 / (273.0 + celsius) - 27.0) / 1700.0).clamp(0.0, 1.0);
        [wind + 0.05 * rng.normal(), power + 15.0 * rng.normal(), celsius + 0.1 * rng.normal()]
    };
    Array2::from((0..rows).map(reading).collect::<Vec<_>>())
}

/// The pump of the conformance program: speed, flow, a power that is a curve, and a temperature that drifts.
pub fn pump(rows: usize) -> Array2<f64> {
    let mut rng = Rng::new(7);
    Array2::from_shape_fn((rows, 4), |(row, column)| {
        let speed = 40 + (row * 3 % 80).abs_diff(40);
        let eighths = [8 * speed, 16 * speed, speed.abs_diff(50).pow(2), 320 + row / 4][column];
        (eighths + rng.below(8)) as f64 / 8.0
    })
}

/// The same rows with this share of their cells empty.
pub fn with_gaps(mut rows: Array2<f64>, share: f64) -> Array2<f64> {
    let mut rng = Rng::new(9);
    rows.map_inplace(|value| *value = if rng.unit() < share { f64::NAN } else { *value });
    rows
}
