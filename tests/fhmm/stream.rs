//! Decoding readings as they come.

use gridlens::base::Rng;
use gridlens::base::resample::{self, Grid, Quantity, Stamp};
use gridlens::fhmm::{Estimate, LATE_READINGS, Model, Stream, StreamOptions};
use gridlens::{Control, ErrorKind::*};

use crate::allocations::bytes_allocated_by;
use crate::simulated::*;

pub const START_MS: i64 = 1_700_000_000_000;

pub type Rows = Vec<(i64, Vec<Estimate>)>;

pub fn every_minute(mains: &[f64]) -> Vec<(i64, f64)> {
    mains.iter().zip(0..).map(|(&watts, minute)| (START_MS + minute * MINUTE_MS, watts)).collect()
}

fn open(model: &Model) -> Stream {
    Stream::new(model, &StreamOptions::default()).unwrap()
}

pub fn take(stream: &mut Stream, rows: &mut Rows) {
    while let Some(row) = stream.next_settled() {
        rows.push((row.time_ms, row.estimates.to_vec()));
    }
}

/// Pushes the readings, saving and restoring the stream before one in every `restart` or so.
fn streamed(mut stream: Stream, readings: &[(i64, f64)], restart: usize) -> Rows {
    let (mut rng, mut rows) = (Rng::new(1), Rows::new());
    for &(time_ms, value) in readings {
        if rng.below(restart) == 0 {
            stream = Stream::restore(stream.model(), &stream.save().unwrap()).unwrap();
        }
        stream.push(time_ms, value).unwrap();
        if rng.below(300) == 0 {
            take(&mut stream, &mut rows);
        }
    }
    stream.flush().unwrap();
    take(&mut stream, &mut rows);
    rows
}

pub fn batch(model: &Model, readings: &[(i64, f64)], options: &resample::Options) -> Rows {
    let (times_ms, values): (Vec<i64>, Vec<f64>) = readings.iter().copied().unzip();
    let grid = Grid::covering(&times_ms, MINUTE_MS, options).unwrap();
    let mains = resample::resample(&times_ms, &values, grid, options).unwrap();
    let decoded = model.decode(&mains, MINUTE_MS, Control::NONE).unwrap();
    let estimate = |cell| Estimate {
        watts: decoded.watts[cell],
        on_probability: decoded.on_probability[cell] as f32,
        state: decoded.states[cell],
    };
    let row =
        |row: usize| (grid.time_ms(row), (0..model.names().len()).map(|column| estimate((row, column))).collect());
    (0..grid.len).filter(|&row| !mains[row].is_nan()).map(row).collect()
}

#[test]
fn settled_values_equal_the_batch_across_gaps_segments_and_restarts() {
    // The beam changes every 8,192 samples: once in the open, once just before a gap, and once within one.
    let mut mains = home(2, 26_000).mains;
    for gap in [100..102, 900..2900, 8000..8004, 16_500..16_520, 24_400..24_700] {
        mains[gap].fill(f64::NAN);
    }
    let mut readings = every_minute(&mains);
    readings.drain(1000..2800);
    for model in [&*EDGES, &*REFINED] {
        let expected = batch(model, &readings, &resample::Options::default());
        assert!(streamed(open(model), &readings, usize::MAX) == expected);
        assert!(streamed(open(model), &readings, 100) == expected);
    }
}

#[test]
fn a_level_model_streams_too_and_follows_the_base_load_as_a_batch_does() {
    let mut mains =
        circuit(2, 1500).with_base_load(0, 250.0).with_base_load(690, 300.0).with_base_load(1203, -550.0).mains;
    mains[700..720].fill(f64::NAN);
    let readings = every_minute(&mains);
    assert!(streamed(open(&LEVELS), &readings, 50) == batch(&LEVELS, &readings, &resample::Options::default()));
}

#[test]
fn the_live_values_of_a_level_model_follow_the_base_load() {
    let (meters, mut stream) = (circuit(2, 600).with_base_load(0, 300.0), open(&LEVELS));
    for (row, (time_ms, watts)) in every_minute(&meters.mains).into_iter().enumerate() {
        stream.push(time_ms, watts).unwrap();
        let said: Vec<f64> = stream.live().unwrap().estimates.iter().map(|estimate| estimate.watts).collect();
        assert!(row < 200 || said == meters.appliances.row(row).to_vec(), "row {row}");
    }
}

#[test]
fn finer_readings_of_every_kind_are_resampled_as_a_batch_would() {
    let mains = home(2, 700).mains;
    for (quantity, stamp) in
        [(Quantity::Power, Stamp::End), (Quantity::Energy, Stamp::Start), (Quantity::Register, Stamp::Start)]
    {
        let (mut rng, mut register_wh) = (Rng::new(3), 0.0);
        let reading = |n: usize| {
            let watts = mains[n / 6];
            register_wh += watts / 360.0;
            let value = [watts, watts / 360.0, register_wh][quantity as usize];
            (START_MS + 10_000 * n as i64 + rng.below(900) as i64, value)
        };
        let readings: Vec<_> = (0..4200).map(reading).collect();
        let options = resample::Options { quantity, stamp, interval_ms: Some(10_000), ..Default::default() };
        let stream = Stream::new(&EDGES, &StreamOptions { readings: options, ..StreamOptions::default() }).unwrap();
        assert!(streamed(stream, &readings, 500) == batch(&EDGES, &readings, &options), "{quantity:?}");
    }
}

#[test]
fn late_and_repeated_readings_change_nothing() {
    let readings = every_minute(&home(2, 1500).mains);
    let (mut shuffled, mut rng) = (readings.clone(), Rng::new(4));
    shuffled[20..].chunks_mut(LATE_READINGS / 2).for_each(|chunk| rng.shuffle(chunk));
    let repeated: Vec<_> = shuffled.chunks(7).flat_map(|chunk| chunk.iter().chain(&chunk[..1])).copied().collect();
    assert!(streamed(open(&EDGES), &repeated, 200) == batch(&EDGES, &readings, &resample::Options::default()));
}

#[test]
fn a_refused_reading_leaves_the_stream_as_it_was() {
    let readings = every_minute(&home(2, 1000).mains);
    let mut stream = open(&EDGES);
    readings.iter().for_each(|&(time_ms, watts)| stream.push(time_ms, watts).unwrap());
    let (before, until_ms, last_ms) = (stream.save().unwrap(), stream.settled_until_ms().unwrap(), readings[999].0);
    assert_eq!(until_ms, START_MS + stream.waiting() as i64 * MINUTE_MS);
    assert_refused(stream.push(last_ms, 5.0), BadData, "disagree");
    assert_refused(stream.push(last_ms + 1, f64::INFINITY), BadData, "infinite");
    assert_refused(stream.push(i64::MAX, 5.0), BadData, "not a time");
    assert!(stream.save().unwrap() == before);
    // An old reading is remembered, in case the clock was set back, until one comes on time.
    assert_refused(stream.push(until_ms - 1, 5.0), OutOfOrder, "too late");
    stream.push(last_ms, readings[999].1).unwrap();
    assert!(stream.save().unwrap() == before);
}

#[test]
fn readings_may_follow_a_flush() {
    let readings = every_minute(&home(2, 1000).mains);
    let (mut stream, mut rows) = (open(&REFINED), Rows::new());
    for part in readings.chunks(333) {
        part.iter().for_each(|&(time_ms, watts)| stream.push(time_ms, watts).unwrap());
        stream.flush().unwrap();
        assert_eq!(stream.settled_until_ms(), Some(part[part.len() - 1].0 + MINUTE_MS));
        stream = Stream::restore(&REFINED, &stream.save().unwrap()).unwrap();
        take(&mut stream, &mut rows);
    }
    assert!(rows.iter().map(|row| row.0).eq(readings.iter().map(|reading| reading.0)));
    stream.reset().unwrap();
    assert!(stream.settled_until_ms().is_none() && stream.live().is_none());
}

#[test]
fn the_live_value_follows_the_newest_reading_at_once() {
    for (model, meters, most_error) in [(&*EDGES, home(2, 3000), 0.15), (&*LEVELS, circuit(2, 500), 0.0)] {
        let mut stream = Stream::new(model, &StreamOptions { live_only: true, ..StreamOptions::default() }).unwrap();
        let mut error = 0.0;
        for ((time_ms, watts), kettle) in every_minute(&meters.mains).into_iter().zip(meters.appliances.column(1)) {
            stream.push(time_ms, watts).unwrap();
            let live = stream.live().unwrap();
            assert_eq!(live.time_ms, time_ms);
            error += (live.estimates[1].watts - kettle).abs();
        }
        assert!(error <= most_error * meters.appliances.column(1).sum(), "{model:?}: {error}");
        assert!(stream.next_settled().is_none());
    }
}

#[test]
fn a_warm_push_allocates_nothing() {
    let mut mains = home(2, 9000).mains;
    mains[5000..5100].fill(f64::NAN);
    let readings = every_minute(&mains);
    for (model, most_bytes) in [(&*REFINED, 100_000), (&*LEVELS, 32_000)] {
        let mut stream = open(model);
        let push_all = || {
            for &(time_ms, watts) in &readings {
                stream.push(time_ms, watts).unwrap();
                stream.live();
                while stream.next_settled().is_some() {}
            }
        };
        assert_eq!(bytes_allocated_by(push_all), 0);
        assert!(stream.save().unwrap().len() < most_bytes);
    }
}

#[test]
fn a_gap_of_centuries_costs_nothing() {
    let mut stream = open(&EDGES);
    for time_ms in [0, MINUTE_MS, 4_000_000_000 * MINUTE_MS] {
        stream.push(time_ms, 100.0).unwrap();
    }
    stream.flush().unwrap();
    assert_eq!(stream.waiting(), 3);
}

#[test]
fn a_coarse_meter_is_refused_with_both_periods() {
    let cause = "900000 ms apart, too coarse for the model's period of 60000 ms";
    let mut stream = open(&EDGES);
    assert_refused((0..20).try_for_each(|n| stream.push(n * 900_000, 100.0)), BadData, cause);
    let readings = resample::Options { interval_ms: Some(900_000), ..resample::Options::default() };
    assert_refused(Stream::new(&EDGES, &StreamOptions { readings, ..StreamOptions::default() }), BadData, cause);
}

#[test]
fn a_saved_stream_names_its_model() {
    let saved = open(&EDGES).save().unwrap();
    assert!(Stream::restore(&Model::load(&EDGES.save().unwrap()).unwrap(), &saved).is_ok());
    assert_refused(Stream::restore(&REFINED, &saved), InvalidArgument, "saved with model");
}
