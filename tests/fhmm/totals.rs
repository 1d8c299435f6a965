//! A stream's running totals, and its chosen delay.

use gridlens::base::time::HOUR_MS;
use gridlens::fhmm::{Model, Stream, StreamOptions};
use gridlens::{Control, ErrorKind::*};

use crate::allocations::bytes_allocated_by;
use crate::energy::bills;
use crate::simulated::*;
use crate::stream::{Rows, take};

fn open(model: &Model, delay_ms: Option<i64>) -> Stream {
    Stream::new(model, &StreamOptions { delay_ms, ..StreamOptions::default() }).unwrap()
}

#[test]
fn totals_survive_restarts_and_equal_the_batch_in_each_period() {
    let (mains, cut_ms) = (home(2, 2000).mains, 700 * MINUTE_MS + 20_000);
    let mut stream = open(&REFINED, None);
    stream.end_period_at(cut_ms).unwrap();
    assert_eq!((stream.energy().unwrap(), stream.ended_energy().unwrap()), (None, None));
    for (minute, &watts) in (0..).zip(&mains) {
        stream.push(minute * MINUTE_MS, watts).unwrap();
        if minute % 300 == 0 {
            stream = Stream::restore(&REFINED, &stream.save().unwrap()).unwrap();
        }
    }
    stream.flush().unwrap();
    let batch = bills(&REFINED, &mains, &[0..cut_ms, cut_ms..2000 * MINUTE_MS]).unwrap();
    for (own, batch) in [stream.ended_energy(), stream.energy()].into_iter().zip(batch) {
        let own = own.unwrap().unwrap();
        let mut pairs = own.appliances.iter().zip(&batch.appliances);
        assert!(own.period_ms == batch.period_ms && pairs.all(|(a, b)| (a.high_kwh - b.high_kwh).abs() < 1e-9));
    }
    assert_refused(stream.end_period_at(cut_ms), OutOfOrder, "already reach");
}

#[test]
fn a_delay_is_kept_with_every_sample_given_once_and_nothing_allocated() {
    for (model, mut meters) in [(&*EDGES, home(2, 1500)), (&*REFINED, home(2, 1500)), (&*LEVELS, circuit(2, 1500))] {
        meters.mains[800..830].fill(f64::NAN);
        let (mut stream, mut twin, mut rows) =
            (open(model, Some(HOUR_MS)), open(model, Some(HOUR_MS)), [Rows::new(), Rows::new()]);
        for (minute, &watts) in (0..).zip(&meters.mains) {
            assert_eq!(bytes_allocated_by(|| stream.push(minute * MINUTE_MS, watts).unwrap()), 0);
            assert!(stream.settled_until_ms().unwrap_or(0) >= minute * MINUTE_MS - HOUR_MS, "{model:?} at {minute}");
            take(&mut stream, &mut rows[0]);
            twin.push(minute * MINUTE_MS, watts).unwrap();
            if minute % 71 == 0 {
                twin = Stream::restore(model, &twin.save().unwrap()).unwrap();
            }
        }
        for (stream, rows) in [stream, twin].iter_mut().zip(&mut rows) {
            stream.flush().unwrap();
            take(stream, rows);
        }
        let present = (0..1500).filter(|&row| !meters.mains[row].is_nan());
        assert!(
            rows[0] == rows[1] && present.clone().map(|row| row as i64 * MINUTE_MS).eq(rows[0].iter().map(|row| row.0))
        );

        let batch = model.decode(&meters.mains, MINUTE_MS, Control::NONE).unwrap().watts;
        let (mut differences, mut total) = (0.0, 0.0);
        for (row, (_, estimates)) in present.zip(&rows[0]) {
            differences +=
                estimates.iter().zip(batch.row(row)).map(|(own, watts)| (own.watts - watts).abs()).sum::<f64>();
            total += batch.row(row).sum();
        }
        assert!(differences < 0.1 * total, "{model:?}: {}", differences / total);
    }
}

#[test]
fn a_stream_that_is_live_only_has_no_delay_and_no_totals() {
    let live_only = StreamOptions { live_only: true, ..StreamOptions::default() };
    assert_refused(Stream::new(&EDGES, &live_only).unwrap().energy(), InvalidArgument, "live only");
    assert_refused(
        Stream::new(&EDGES, &StreamOptions { delay_ms: Some(1), ..live_only }),
        InvalidArgument,
        "live only",
    );
    assert_refused(
        Stream::new(&EDGES, &StreamOptions { delay_ms: Some(-1), ..StreamOptions::default() }),
        InvalidArgument,
        "delay",
    );
}
