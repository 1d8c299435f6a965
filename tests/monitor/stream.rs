use gridlens::Control;
use gridlens::anomaly::monitor::{Change, Model, Options, Plant, Reason, Stream, Verdict, run_fleet};
use ndarray::{Array2, aview1, s};

use crate::allocations::bytes_allocated_by;
use crate::plants::{process, pump, seasonal, with_gaps};
use crate::{bits, minutes, names, run, split};

/// Monitors with a curve and a drifting tag, of a series and of rows, and rows that take them down every path.
fn cases() -> (Vec<Model>, Array2<f64>) {
    let fit = |times_ms| Model::fit(times_ms, pump(400).view(), &names(4), &Options::default(), Control::NONE).unwrap();
    let mut rows = pump(400);
    let gappy = with_gaps(rows.slice(s![100..160, ..]).to_owned(), 0.5);
    rows.slice_mut(s![100..160, ..]).assign(&gappy);
    rows.slice_mut(s![200..230, 1]).map_inplace(|flow| *flow += 16.0);
    rows.slice_mut(s![300.., 3]).fill(50.0);
    rows[(270, 2)] = 65_535.0;
    (vec![fit(Some(&minutes(400))), fit(None)], rows)
}

fn push_all(stream: &mut Stream, rows: &Array2<f64>, range: std::ops::Range<usize>) -> Vec<Verdict> {
    let times_ms = minutes(range.end);
    range.map(|row| stream.push(times_ms[row], rows.row(row)).unwrap()).collect()
}

#[test]
fn a_run_a_stream_and_one_restored_at_every_row_give_the_same_bits() {
    let (models, rows) = cases();
    for model in models {
        let whole = bits(&run(&model, &rows));
        assert_eq!(bits(&push_all(&mut Stream::new(&model).unwrap(), &rows, 0..400)), whole);
        let (loaded, mut saved) = (Model::load(&model.save().unwrap()).unwrap(), Stream::new(&model).unwrap().save());
        for row in 0..400 {
            let mut stream = Stream::restore(&loaded, &saved.unwrap()).unwrap();
            assert_eq!(bits(&push_all(&mut stream, &rows, row..row + 1)), whole[row..=row]);
            saved = stream.save();
        }
    }
}

#[test]
fn no_verdict_depends_on_a_later_row_or_on_how_the_rows_are_batched() {
    let ((models, rows), times_ms) = (cases(), minutes(400));
    for model in models {
        let (mut stream, mut verdicts) = (Stream::new(&model).unwrap(), Vec::new());
        for ends in [0, 0, 1, 5, 99, 203, 260, 400].windows(2) {
            let (times_ms, rows) = (&times_ms[ends[0]..ends[1]], rows.slice(s![ends[0]..ends[1], ..]));
            stream.push_rows(Some(times_ms), rows, &mut verdicts, Control::NONE).unwrap();
        }
        assert_eq!(bits(&verdicts), bits(&run(&model, &rows)));
    }
}

#[test]
fn threads_change_neither_a_fit_nor_a_fleet() {
    let ((models, rows), times_ms, control) = (cases(), minutes(400), Control::new(3));
    for (model, times_ms) in models.iter().zip([Some(&times_ms[..]), None]) {
        let threaded = Model::fit(times_ms, pump(400).view(), &names(4), &Options::default(), &control).unwrap();
        assert_eq!((threaded.save().unwrap(), control.progress()), (model.save().unwrap(), 1.0));
    }
    let plants: Vec<Plant> =
        models.iter().map(|model| Plant { model, times_ms: Some(&times_ms), rows: rows.view() }).collect();
    for (found, model) in run_fleet(&plants, &control).unwrap().iter().zip(&models) {
        assert_eq!(bits(found), bits(&run(model, &rows)));
    }
}

#[test]
fn pushing_and_shelving_allocate_nothing() {
    let ((models, rows), times_ms) = (cases(), minutes(400));
    for model in models {
        let (mut stream, mut expected) = (Stream::new(&model).unwrap(), [0.0; 4]);
        let bytes = bytes_allocated_by(|| {
            for (row, &time_ms) in times_ms.iter().enumerate() {
                stream.push(time_ms + if row == 50 { 1 << 32 } else { 0 }, rows.row(row)).unwrap();
                stream.expected_into(&mut expected).unwrap();
                (0..4).filter(|column| row == 380 + column).for_each(|column| stream.shelve(column).unwrap());
            }
        });
        assert_eq!(bytes, 0);
    }
}

#[test]
fn a_bound_monitor_reads_its_tags_among_other_columns_and_takes_up_a_saved_stream() {
    let (models, rows) = cases();
    let bound = Model::load(&models[0].bind(&["X3", "", "x1", "x0", "note", "x2"]).unwrap().save().unwrap()).unwrap();
    let places = [3, 2, 5, 0];
    let mut wide = Array2::from_elem((400, 6), f64::INFINITY);
    (0..4).for_each(|tag| wide.column_mut(places[tag]).assign(&rows.column(tag)));
    let mut plain = Stream::new(&models[0]).unwrap();
    push_all(&mut plain, &rows, 0..210);
    let found = push_all(&mut Stream::restore(&bound, &plain.save().unwrap()).unwrap(), &wide, 210..400);
    let moved = |verdict: Verdict| Verdict { tag: verdict.tag.map(|tag| places[tag]), ..verdict };
    assert_eq!(bits(&found), bits(&push_all(&mut plain, &rows, 210..400).into_iter().map(moved).collect::<Vec<_>>()));
}

#[test]
fn a_shelved_tag_does_not_hide_the_next_fault_and_alarms_again_when_it_is_back() {
    for (tag, plant) in [(4, process(3400, 12, 1)), (0, seasonal(3400, 12, 2))] {
        let (model, healthy) = split(&plant, 3000);
        let mut rows = healthy.clone();
        rows.slice_mut(s![20.., tag]).map_inplace(|value| *value += 30.0);
        rows.slice_mut(s![200..240, 7]).map_inplace(|value| *value += 3.0);
        let starts = |verdicts: &[Verdict]| -> Vec<_> {
            verdicts.iter().filter(|verdict| verdict.change == Change::Started).map(|verdict| verdict.tag).collect()
        };
        assert_eq!(starts(&run(&model, &rows)), [Some(tag)]);

        let (mut stream, mut expected) = (Stream::new(&model).unwrap(), [0.0; 12]);
        push_all(&mut stream, &rows, 0..100);
        stream.shelve(tag).unwrap();
        let shelved = push_all(&mut stream, &rows, 100..350);
        assert_eq!((shelved[0].change, starts(&shelved), stream.is_shelved(tag)), (Change::Ended, vec![Some(7)], true));
        stream.expected_into(&mut expected).unwrap();
        assert!((expected[tag] - healthy[(349, tag)]).abs() < 1.5);

        let mut mended = Stream::restore(&model, &stream.save().unwrap()).unwrap();
        [&mut stream, &mut mended].into_iter().for_each(|stream| stream.unshelve(tag).unwrap());
        assert_eq!(starts(&push_all(&mut stream, &rows, 350..400)), [Some(tag)]);
        assert_eq!(starts(&push_all(&mut mended, &healthy, 350..400)), []);
    }
}

#[test]
fn a_row_with_no_reading_has_no_score_and_leaves_the_alarm_as_it_is() {
    let (mut stream, times_ms) = (Stream::new(&cases().0[0]).unwrap(), minutes(3));
    let blank = stream.push(times_ms[0], aview1(&[f64::NAN; 4])).unwrap();
    assert!(blank.score.is_nan() && blank.reason == Reason::Empty && !blank.alarm);
    assert!(stream.push(times_ms[1], aview1(&[f64::NAN, 65_535.0, f64::NAN, f64::NAN])).unwrap().alarm);
    let blank = stream.push(times_ms[2], aview1(&[f64::NAN; 4])).unwrap();
    assert!(blank.score.is_nan() && (blank.alarm, blank.change, blank.tag) == (true, Change::None, Some(1)));
}
