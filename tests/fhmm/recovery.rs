//! A stream gets over a bad reading or a bad clock by itself, also if it is saved and restored meanwhile.

use gridlens::ErrorKind::{self, *};
use gridlens::base::resample;
use gridlens::fhmm::{Method, Model, Stream, StreamOptions};

use crate::allocations::bytes_allocated_by;
use crate::dirty::ladder;
use crate::simulated::*;
use crate::stream::{Rows, START_MS, batch, every_minute, take};

const DAY_MS: i64 = 1440 * MINUTE_MS;

#[derive(Debug, Default, PartialEq)]
struct Answers {
    refusals: Vec<ErrorKind>,
    /// The readings after which the live row was not theirs.
    unanswered: usize,
    rows: Rows,
    impossible: usize,
    restarts: usize,
}

/// What a stream says, which must not depend on whether it is restored before each reading.
fn feed(model: &Model, readings: &[(i64, f64)], live_only: bool) -> Answers {
    let [unbroken, restored] = [false, true].map(|is_restored| {
        let mut stream = Stream::new(model, &StreamOptions { live_only, ..StreamOptions::default() }).unwrap();
        let mut said = Answers::default();
        for &(time_ms, watts) in readings {
            if is_restored {
                stream = Stream::restore(model, &stream.save().unwrap()).unwrap();
            }
            said.refusals.extend(stream.push(time_ms, watts).err().map(|error| error.kind()));
            said.unanswered += usize::from(stream.live().is_none_or(|row| row.time_ms != time_ms));
        }
        stream.flush().unwrap();
        take(&mut stream, &mut said.rows);
        Answers { impossible: stream.impossible_count(), restarts: stream.restart_count(), ..said }
    });
    assert!(unbroken == restored);
    unbroken
}

fn readings() -> Vec<(i64, f64)> {
    every_minute(&home(2, 240).mains)
}

fn shifted(rows: std::ops::Range<usize>, by_ms: i64) -> Vec<(i64, f64)> {
    let mut readings = readings();
    readings[rows].iter_mut().for_each(|reading| reading.0 += by_ms);
    readings
}

fn times(rows: &Rows) -> Vec<i64> {
    rows.iter().map(|row| row.0).collect()
}

fn twin(readings: &[(i64, f64)]) -> Rows {
    batch(&EDGES, readings, &resample::Options::default())
}

#[test]
fn codes_and_spikes_are_gaps_and_a_large_load_is_not() {
    let [mut given, mut clean] = [readings(), readings()];
    for (row, value) in [(0, 65_535.0), (30, -9999.0), (31, 3.4e38), (60, 2e6), (61, 2e6), (62, 2e6), (239, 7e5)] {
        (given[row].1, clean[row].1) = (value, f64::NAN);
    }
    for (row, watts) in [(100, 50_000.0), (101, 50_100.0), (102, 49_900.0), (103, 49_900.0)] {
        (given[row].1, clean[row].1) = (watts, watts);
    }
    let said = feed(&EDGES, &given, false);
    assert!(said.rows == twin(&clean) && said.rows.len() == 233 && said.impossible == 7 && said.refusals.is_empty());
    assert_eq!(feed(&EDGES, &given[..239], true).impossible, 6);
    assert_eq!(feed(&EDGES.keeping_readings(), &given, false).impossible, 1);
}

#[test]
fn a_coarse_start_ends_with_the_first_fine_spacing_and_a_coarse_meter_stays_refused() {
    let all = readings();
    let sent: Vec<_> = all[..180].iter().step_by(15).chain(&all[180..]).copied().collect();
    let said = feed(&EDGES, &sent, false);
    assert_eq!(said.refusals, [BadData; 4]);
    assert!(times(&said.rows).ends_with(&all[181..].iter().map(|reading| reading.0).collect::<Vec<_>>()));

    // Each is sent twice, and they are further apart than a jump.
    let coarse: Vec<_> = (0..60).map(|n| (START_MS + n / 2 * 120 * MINUTE_MS, 100.0)).collect();
    assert_eq!(feed(&EDGES, &coarse, true).refusals, [BadData; 42]);
}

#[test]
fn one_stamp_in_the_future_costs_one_reading() {
    let (given, mut clean) = (shifted(100..101, 3650 * DAY_MS), readings());
    clean.remove(100);
    for live_only in [true, false] {
        let said = feed(&EDGES, &given, live_only);
        assert_eq!((said.refusals.len(), said.unanswered, said.impossible, said.restarts), (0, 1, 1, 0));
        assert!(live_only || said.rows == twin(&clean));
    }
}

#[test]
fn after_an_outage_every_reading_gets_its_row_even_if_the_first_two_are_swapped() {
    let mut given = shifted(100..240, 20 * DAY_MS);
    let expected = twin(&given);
    assert!(feed(&EDGES, &given, false) == Answers { rows: expected.clone(), unanswered: 1, ..Answers::default() });
    given.swap(100, 101);
    assert!(feed(&EDGES, &given, false).rows == expected);
}

#[test]
fn a_clock_that_is_set_back_restarts_the_stream_once_and_keeps_its_rows() {
    for (model, back_ms) in [(&*EDGES, 365 * DAY_MS), (&*EDGES, 50 * MINUTE_MS), (&*LEVELS, DAY_MS)] {
        let given = shifted(100..240, -back_ms);
        for live_only in [true, false] {
            let said = feed(model, &given, live_only);
            assert_eq!((said.refusals.len(), said.unanswered, said.restarts), (32, 32, 1));
            let expected = given[..100].iter().chain(&given[132..]).map(|reading| reading.0);
            assert!(live_only || times(&said.rows).into_iter().eq(expected));
        }
    }
}

#[test]
fn a_clock_that_ran_ahead_for_a_while_or_from_the_start_is_got_over() {
    for wrong in [0..1, 50..52, 50..150] {
        let said = feed(&EDGES, &shifted(wrong, 365 * DAY_MS), false);
        assert!(said.restarts == 1 && said.unanswered <= 33 && said.rows.last().unwrap().0 == readings()[239].0);
    }
}

#[test]
fn a_backlog_that_is_sent_again_restarts_nothing() {
    let all = readings();
    let said = feed(&EDGES, &[&all[..200], &all[10..42], &all[150..200], &all[200..]].concat(), false);
    assert!(said.refusals == [OutOfOrder; 32] && said.restarts == 0 && said.rows == twin(&all));
}

#[test]
fn a_level_stream_finds_a_hidden_base_load_as_a_batch_does() {
    let model = ladder(1, 5).fit(Method::Levels).unwrap();
    let readings = every_minute(&ladder(2, 2).with_base_load(0, 100.0).mains[..1800]);
    assert!(feed(&model, &readings, false).rows == batch(&model, &readings, &resample::Options::default()));
}

#[test]
fn no_fault_makes_a_push_allocate() {
    // A refusal has a message to write. So the clock goes back while the stream still takes old readings as late ones.
    let mut given = shifted(20..240, -DAY_MS);
    (given[5].0, given[10].1, given[15].1) = (START_MS + 99 * DAY_MS, 65_535.0, 2e6);
    for model in [&*REFINED, &*LEVELS] {
        let mut stream = Stream::new(model, &StreamOptions::default()).unwrap();
        let push_all = || given.iter().for_each(|&(time_ms, watts)| stream.push(time_ms, watts).unwrap());
        assert_eq!(bytes_allocated_by(push_all), 0);
        assert_eq!((stream.impossible_count(), stream.restart_count()), (3, 1));
    }
}
