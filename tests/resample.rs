//! Meter readings on a regular grid, against figures worked by hand and against counting every millisecond.

use gridlens::ErrorKind;
use gridlens::base::Rng;
use gridlens::base::resample::{Grid, Options, Quantity, Resampler, Run, Stamp, resample};

const MINUTE: i64 = 60_000;
const GAP: f64 = f64::NAN;

/// Readings at whole minutes, on a grid of `period` minutes that covers them.
fn by_minute(readings: &[(i64, f64)], period: i64, options: Options) -> gridlens::Result<Vec<f64>> {
    let (times, values): (Vec<i64>, Vec<f64>) = readings.iter().map(|&(time, value)| (time * MINUTE, value)).unzip();
    resample(&times, &values, Grid::covering(&times, period * MINUTE, &options)?, &options)
}

fn of(quantity: Quantity, stamp: Stamp) -> Options {
    Options { quantity, stamp, ..Options::default() }
}

#[track_caller]
fn assert_cells(found: gridlens::Result<Vec<f64>>, expected: &[f64]) {
    let found = found.unwrap();
    let alike = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-9 || a.is_nan() && b.is_nan();
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(alike), "{found:?} is not {expected:?}");
}

#[test]
fn readings_already_on_the_grid_come_back_exactly() {
    let readings = [(0, 0.1), (1, GAP), (2, 1e-7), (3, 123.456)];
    let cells = by_minute(&readings, 1, Options::default()).unwrap();
    assert_eq!(cells.iter().map(|cell| cell.to_bits()).collect::<Vec<_>>(), readings.map(|(_, watts)| watts.to_bits()));
}

#[test]
fn power_holds_over_a_short_silence_and_none_of_a_long_one() {
    let readings = [(0, 5.0), (1, 6.0), (4, 7.0), (11, 8.0), (12, 9.0), (13, 9.0)];
    let cells = [5.0, 6.0, 6.0, 6.0, 7.0, GAP, GAP, GAP, GAP, GAP, GAP, 8.0, 9.0, 9.0];
    assert_cells(by_minute(&readings, 1, Options::default()), &cells);
}

#[test]
fn an_absent_quarter_hour_is_missing() {
    let readings = [(0, 1.0), (15, 2.0), (30, 3.0), (60, 4.0)];
    assert_cells(by_minute(&readings, 15, Options::default()), &[1.0, 2.0, 3.0, GAP, 4.0]);
}

#[test]
fn energy_is_never_held_forward() {
    let readings = [(0, 10.0), (1, 20.0), (2, 30.0), (4, 40.0)];
    let watts = [600.0, 1200.0, 1800.0, GAP, 2400.0];
    assert_cells(by_minute(&readings, 1, of(Quantity::Energy, Stamp::Start)), &watts);
    assert_cells(by_minute(&readings, 1, of(Quantity::Energy, Stamp::End)), &[600.0, 1200.0, 1800.0, GAP, 2400.0]);
    let grid = Grid::covering(&[0, MINUTE], MINUTE, &of(Quantity::Energy, Stamp::End)).unwrap();
    assert_eq!((grid.start_ms, grid.len), (-MINUTE, 2));
}

#[test]
fn a_register_reset_loses_one_interval_and_makes_no_spike() {
    let readings = [(0, 900.0), (1, 910.0), (2, 3.0), (3, 8.0), (4, 9.0)];
    assert_cells(by_minute(&readings, 1, of(Quantity::Register, Stamp::Start)), &[600.0, GAP, 300.0, 60.0]);
}

#[test]
fn a_register_that_reads_zero_for_a_moment_makes_no_spike() {
    let readings = [(0, 900.0), (1, 910.0), (2, 0.0), (3, 0.0), (4, 940.0)];
    assert_cells(by_minute(&readings, 1, of(Quantity::Register, Stamp::Start)), &[600.0; 4]);
}

#[test]
fn repeats_count_once_unless_they_disagree() {
    assert_cells(by_minute(&[(1, 2.0), (0, GAP), (1, 2.0), (0, 1.0)], 1, Options::default()), &[1.0, 2.0]);
    let error = by_minute(&[(1, 2.0), (0, 1.0), (1, 3.0)], 1, Options::default()).unwrap_err();
    assert_eq!(error.message(), "row 2: two readings at 60000 ms disagree: 2 and 3");
}

#[test]
fn impossible_readings_and_grids_are_named() {
    let error = by_minute(&[(0, 1.0), (1, f64::INFINITY)], 1, Options::default()).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::BadData, "row 1: the reading at 60000 ms is infinite"));
    let kind = |times: &[i64], period| Grid::covering(times, period, &Options::default()).unwrap_err().kind();
    assert_eq!(kind(&[0, 1_700_000_000_000], 1), ErrorKind::LimitExceeded);
    assert_eq!(kind(&[1_700_000_000_000_000], 1000), ErrorKind::BadData);
    assert_eq!(kind(&[0], 0), ErrorKind::InvalidArgument);
}

#[test]
fn shuffled_readings_give_the_mean_of_every_millisecond() {
    for seed in 0..200 {
        let mut rng = Rng::new(seed);
        let period = 1 + rng.below(20);
        let mut held: Vec<f64> = Vec::new();
        let mut readings = Vec::new();
        while held.len() < 500 {
            let watts = if rng.below(8) == 0 { GAP } else { rng.between(-50.0, 3000.0) };
            readings.push((held.len() as i64, watts));
            held.extend(vec![watts; 1 + rng.below(30)]);
        }
        readings.push((held.len() as i64, GAP));
        rng.shuffle(&mut readings);
        let mean = |cell: &[f64]| {
            let known: Vec<f64> = cell.iter().copied().filter(|watts| !watts.is_nan()).collect();
            if 2 * known.len() >= period { known.iter().sum::<f64>() / known.len() as f64 } else { GAP }
        };
        let expected: Vec<f64> = held.chunks_exact(period).map(mean).collect();
        let (times, values): (Vec<i64>, Vec<f64>) = readings.into_iter().unzip();
        let grid = Grid { start_ms: 0, period_ms: period as i64, len: expected.len() };
        assert_cells(resample(&times, &values, grid, &Options::default()), &expected);
    }
}

#[test]
fn a_stream_crosses_a_century_in_one_run_and_refuses_a_late_reading() {
    let mut runs = Vec::new();
    let mut stream = Resampler::new(0, 1000, &Options::default()).unwrap();
    for (time_ms, watts) in [(0, 5.0), (0, 5.0), (3_000_000_000_000, 6.0)] {
        stream.push(time_ms, watts, |run| runs.push(run)).unwrap();
    }
    assert_eq!(stream.push(1000, 1.0, |run| runs.push(run)).unwrap_err().kind(), ErrorKind::OutOfOrder);
    stream.finish(|run| runs.push(run));
    assert!(runs.len() <= 4 && runs.iter().map(|run| run.count).sum::<i64>() == 3_000_000_001);
    runs.retain(|run| !run.power.is_nan());
    assert_eq!(runs, [Run { first: 0, count: 1, power: 5.0 }, Run { first: 3_000_000_000, count: 1, power: 6.0 }]);
}
