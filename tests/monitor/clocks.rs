//! A stream gets over a wrong clock.

use gridlens::ErrorKind;
use gridlens::anomaly::monitor::{Model, Stream, Verdict};
use gridlens::base::time::{DAY_MS, HOUR_MS, MINUTE_MS};
use ndarray::{Array2, s};

use crate::plants::process;
use crate::{bits, run, split};

fn plant() -> (Model, Array2<f64>) {
    split(&process(1200, 6, 1), 1000)
}

/// Pushes each row at the time that `time_ms` gives for its number, through a stream that is restored every time.
fn pushed(model: &Model, rows: &Array2<f64>, time_ms: impl Fn(i64) -> i64) -> (Vec<gridlens::Result<Verdict>>, Stream) {
    let mut stream = Stream::new(model).unwrap();
    let push = |(row, readings)| {
        stream = Stream::restore(model, &stream.save().unwrap()).unwrap();
        stream.push(time_ms(row), readings)
    };
    ((0..).zip(rows.rows()).map(push).collect(), stream)
}

fn taken(outcomes: &[gridlens::Result<Verdict>]) -> Vec<String> {
    bits(&outcomes.iter().map(|outcome| outcome.clone().unwrap()).collect::<Vec<_>>())
}

#[test]
fn rows_stamped_in_the_future_leave_no_trace() {
    let (model, rows) = plant();
    for (count, error_ms) in [(1, 3650 * DAY_MS), (1, HOUR_MS), (5, DAY_MS)] {
        let is_wrong = |row| (80..80 + count).contains(&row);
        let (found, stream) = pushed(&model, &rows, |row| row * MINUTE_MS + if is_wrong(row) { error_ms } else { 0 });
        let (mut without, after) = (rows.clone(), 80 + count as usize);
        without.slice_mut(s![80..after, ..]).fill(f64::NAN);
        assert_eq!(taken(&found[after..]), bits(&run(&model, &without)[after..]));
        assert_eq!((stream.wrong_time_count(), stream.restart_count()), (count as usize, 0));
    }
}

#[test]
fn after_a_pause_the_stream_starts_afresh() {
    let (model, rows) = plant();
    let (found, stream) = pushed(&model, &rows, |row| row * MINUTE_MS + if row >= 80 { DAY_MS } else { 0 });
    assert_eq!(taken(&found[80..]), bits(&run(&model, &rows.slice(s![80.., ..]).to_owned())));
    assert_eq!(stream.wrong_time_count(), 0);
}

#[test]
fn a_clock_that_is_set_back_costs_32_rows() {
    let (model, rows) = plant();
    for first in [1, 80] {
        let (found, stream) = pushed(&model, &rows, |row| row * MINUTE_MS + if row < first { DAY_MS } else { 0 });
        let (refused, after) = (first as usize..first as usize + 32, first as usize + 32);
        assert!(found[refused].iter().all(|outcome| outcome.as_ref().unwrap_err().kind() == ErrorKind::OutOfOrder));
        assert_eq!(taken(&found[after..]), bits(&run(&model, &rows.slice(s![after.., ..]).to_owned())));
        assert_eq!(stream.restart_count(), 1);
    }
}

#[test]
fn a_backlog_and_a_repeat_change_nothing() {
    let (model, rows) = plant();
    let (whole, mut stream) = (bits(&run(&model, &rows)), Stream::new(&model).unwrap());
    for row in (0..100).chain(80..200) {
        if let Ok(verdict) = stream.push(row as i64 * MINUTE_MS, rows.row(row)) {
            assert_eq!(bits(&[verdict]), whole[row..=row]);
        }
    }
    assert_eq!(stream.restart_count(), 0);
}

#[test]
fn rows_at_another_rate_are_refused_until_one_fits() {
    let (model, rows) = plant();
    for step_ms in [15 * MINUTE_MS, 1000] {
        let (found, _) = pushed(&model, &rows, |row| row.min(50) * step_ms + (row - 50).max(0) * MINUTE_MS);
        let refused: Vec<usize> = (0..200).filter(|&row| found[row].is_err()).collect();
        assert_eq!(refused, (17..=50).collect::<Vec<_>>());
        let words = format!("the rows are {} s apart, and the monitor was fitted on rows 60 s apart", step_ms / 1000);
        assert_eq!(found[17].as_ref().unwrap_err().message(), words);
    }
}
