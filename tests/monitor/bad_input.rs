use gridlens::anomaly::monitor::{Budget, Delay, Model, Options, Stream};
use gridlens::{Control, ErrorKind, Result};
use ndarray::{Array2, aview1, s};

use crate::plants::process;
use crate::{bits, minutes, names, run, split, try_fit};

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.err().expect("it is refused");
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}

#[test]
fn a_history_that_teaches_nothing_is_refused_with_its_cause() {
    use ErrorKind::*;
    let (rows, usual) = (process(100, 3, 1), Options::default());
    let at = |times_ms: Option<&[i64]>, options| Model::fit(times_ms, rows.view(), &names(3), options, Control::NONE);
    assert_refused(try_fit(rows.slice(s![..49, ..]), &usual), BadData, "too short: it has 49 rows");
    assert_refused(try_fit(Array2::from_elem((99, 2), f64::NAN).view(), &usual), BadData, "it has 0 rows");
    assert_refused(try_fit(Array2::from_elem((99, 2), 5.0).view(), &usual), BadData, "no tag varies");
    assert_refused(try_fit((&rows / 0.0).view(), &usual), BadData, "row 0 is infinite in column \"x0\"");
    assert_refused(try_fit(Array2::zeros((99, 1025)).view(), &usual), LimitExceeded, "tags in a monitor");
    assert_refused(at(Some(&[5; 100]), &usual), BadData, "the same time");
    assert_refused(at(Some(&minutes(99)), &usual), InvalidArgument, "100 rows and 99 times");
    let mut times_ms = minutes(100);
    times_ms.swap(40, 41);
    assert_refused(at(Some(&times_ms), &usual), OutOfOrder, "row 41 is earlier");

    let budgets = [Budget::PerDay(1.0), Budget::PerThousandRows(0.0), Budget::PerThousandRows(f64::NAN)];
    let options = budgets.map(|false_alarms| Options { false_alarms, ..Options::default() });
    options.iter().for_each(|options| assert_refused(at(None, options), InvalidArgument, "budget"));
    assert_refused(try_fit(rows.view(), &Options { on_delay: Delay::Ms(-1), ..usual }), InvalidArgument, "delay");
}

#[test]
fn rows_that_cannot_be_judged_are_refused_and_change_nothing() {
    use ErrorKind::*;
    let (model, mut rows) = split(&process(130, 3, 2), 100);
    assert_refused(model.bind(&["x0", "x2"]), InvalidArgument, "x1");
    assert_refused(model.run(None, rows.view(), Control::NONE), InvalidArgument, "needs the rows' times");
    let backwards: Vec<i64> = minutes(30).into_iter().rev().collect();
    assert_refused(model.run(Some(&backwards), rows.view(), Control::NONE), OutOfOrder, "row 1 is earlier");

    let mut stream = Stream::new(&model).unwrap();
    let before = stream.save().unwrap();
    assert_refused(stream.push(0, aview1(&[1.0, 2.0])), InvalidArgument, "2 columns, and the monitor has 3");
    assert_refused(stream.push(0, aview1(&[1.0, f64::INFINITY, 2.0])), BadData, "\"x1\" is infinite");
    assert_refused(stream.push(i64::MAX, rows.row(0)), BadData, "not a time");
    assert_refused(stream.shelve(3), InvalidArgument, "column 3");
    assert_eq!(stream.save().unwrap(), before);
    assert_refused(Stream::restore(&split(&process(100, 3, 3), 100).0, &before), InvalidArgument, "another monitor");
    rows[(20, 2)] = f64::NEG_INFINITY;
    assert_refused(model.run(Some(&minutes(30)), rows.view(), Control::NONE), BadData, "row 20: ");
}

#[test]
fn error_codes_in_the_history_are_gaps_and_a_dead_tag_is_not_watched() {
    let mut dirty = process(1100, 5, 4);
    dirty.column_mut(4).fill(f64::NAN);
    let mut twin = dirty.clone();
    for (row, code) in (0..1000).step_by(50).zip([65_535.0, -9999.0, 3.4e38, 123_456.0].into_iter().cycle()) {
        (dirty[(row, 1)], twin[(row, 1)]) = (code, f64::NAN);
    }
    let ((dirty, rows), (twin, _)) = (split(&dirty, 1000), split(&twin, 1000));
    assert_eq!(bits(&run(&dirty, &rows)), bits(&run(&twin, &rows)));
    assert_eq!((dirty.impossible()[1].count, dirty.impossible()[1].first), (20, Some(65_535.0)));
    assert_eq!(dirty.tags(), ["x0", "x1", "x2", "x3"]);
}

#[test]
fn readings_of_any_size_give_finite_scores() {
    for scale in [1e-300, 1.0, 1e300] {
        let history = process(300, 4, 5) * scale;
        let probes =
            Array2::from_shape_fn((40, 4), |(row, tag)| [f64::MAX, 0.0, -1e30, scale, 1e-320][(row + tag) % 5]);
        for times_ms in [Some(&minutes(300)[..]), None] {
            let options = Options { keep_readings: true, ..Options::default() };
            // Readings beyond 10¹⁵⁰ all count as that, so they do not vary.
            let Ok(model) = Model::fit(times_ms, history.view(), &names(4), &options, Control::NONE) else {
                assert_eq!(scale, 1e300);
                continue;
            };
            let model = Model::load(&model.save().unwrap()).unwrap();
            assert!(run(&model, &probes).iter().all(|verdict| verdict.score.is_finite() && verdict.alarm));
        }
    }
}
