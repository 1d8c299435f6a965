//! Error codes in a site's load, real large loads, and a whole fleet that changes at once.

use gridlens::profile::abnormal::Reason;
use gridlens::profile::response::{self, Grade};
use gridlens::profile::{Panel, Readings, Site};

use crate::simulated::*;

const JUDGED: i32 = 44;

fn counts(panel: &Panel) -> Vec<usize> {
    panel.impossible().map(|impossible| impossible.count).collect()
}

/// Sites that cut to 30 % on the judged day. Each has a fault then, and one on every sixth day before.
fn with_faults(capacity_kw: Option<f64>, faults: [f64; 4]) -> Panel {
    panel_of(capacity_kw, 4, JUDGED + 1, |site, day, hour| match (day % 6, hour) {
        (2, 11) => faults[site],
        _ => noisy_shifts(site, day, hour) * if day == JUDGED { 0.3 } else { 1.0 },
    })
}

#[test]
fn faults_change_no_grade_and_no_flag_and_are_counted() {
    for capacity_kw in [Some(300.0), None] {
        let [mut given, mut twin] =
            [[999.9, -9999.0, 1e300, 12_345.0], [f64::NAN; 4]].map(|faults| with_faults(capacity_kw, faults));
        assert_eq!(counts(&given), [8; 4]);
        for (row, twin_row) in find(&given, JUDGED, JUDGED).rows().iter().zip(find(&twin, JUDGED, JUDGED).rows()) {
            assert_eq!((row.own, row.reason, row.impossible_readings), (twin_row.own, twin_row.reason, 1));
        }
        let [rows, twin_rows] = [&mut given, &mut twin].map(|panel| grade(panel, order(JUDGED, JUDGED, 0.5)));
        for (row, twin_row) in rows.into_iter().zip(twin_rows) {
            assert_eq!((row.grade, row.impossible_readings), (Grade::Full, 1));
            assert_eq!(response::Row { impossible_readings: 0, ..row }, twin_row);
        }

        given.keep_readings(true);
        assert_eq!(counts(&given), [0, 0, 8, 0]);
        assert_eq!(grade(&mut given, order(JUDGED, JUDGED, 0.5))[3].grade, Grade::None);
    }
}

#[test]
fn a_meter_that_sends_codes_all_day_is_not_silent() {
    let mut panel =
        panel(1, JUDGED + 1, |site, day, hour| if day == JUDGED { 65_535.0 } else { noisy_shifts(site, day, hour) });
    let options = response::Options { silent_is_full: true, ..Default::default() };
    assert_eq!(respond(&mut panel, order(JUDGED, JUDGED, 0.5), &options).rows()[0].grade, Grade::NoData);
}

#[test]
fn a_plant_that_starts_keeps_its_load_and_so_does_a_peak_within_capacity() {
    let kw = |site, day, hour| {
        let is_high = day == JUDGED && (10..if site == 0 { 13 } else { 11 }).contains(&hour);
        noisy_shifts(site, day, hour) * if is_high { 20.0 } else { 1.0 }
    };
    assert_eq!(counts(&panel_of(None, 2, JUDGED + 1, kw)), [0, 1]);
    assert_eq!(counts(&panel_of(Some(5000.0), 2, JUDGED + 1, kw)), [0, 0]);
}

#[test]
fn a_day_is_screened_by_no_later_day_in_whatever_order_the_readings_come() {
    // The site grows a hundredfold, after which 9999 kW is a load like any other.
    let kw: Vec<f64> = (0..30 * 24)
        .map(|at| match (at / 24, at % 24) {
            (10 | 25, 12) => 9999.0,
            (day, hour) => noisy_shifts(0, day, hour) * if day < 20 { 1.0 } else { 100.0 },
        })
        .collect();
    // India's hours start at half past in UTC, so each reading is held as two steps.
    let times_ms: Vec<i64> = (0..30 * 24).map(|hour| FIRST_DAY_MS + hour * HOUR_MS - 19_800_000).collect();
    let offsets_s = vec![19_800; kw.len()];
    let forward: Vec<_> = (0..kw.len()).map(|at| at..at + 1).collect();
    let backward: Vec<_> = (0..30).rev().map(|day| 24 * day..24 * day + 24).collect();
    for parts in [forward, backward, vec![0..100, 100..kw.len()]] {
        let mut panel = Panel::new();
        panel.add_site(Site::named("s0")).unwrap();
        for part in parts {
            let readings = hourly(&times_ms[part.clone()], &kw[part.clone()]);
            panel.add_load("s0", Readings { utc_offsets_s: &offsets_s[part], ..readings }).unwrap();
        }
        assert_eq!((counts(&panel), find(&panel, 10, 10).rows()[0].impossible_readings), (vec![1], 1));
        panel.forget_before(date(11));
        assert_eq!(counts(&panel), [0]);
    }
}

#[test]
fn a_whole_fleet_that_works_the_night_is_flagged_and_one_that_feels_the_weather_is_not() {
    let reasons = |changed: &dyn Fn(usize, i32, i32) -> f64| {
        let kw =
            |site, day, hour| if day >= JUDGED - 2 { changed(site, day, hour) } else { noisy_shifts(site, day, hour) };
        find(&panel(12, JUDGED + 1, kw), JUDGED - 2, JUDGED).rows().iter().map(|row| row.reason).collect::<Vec<_>>()
    };
    let turned_round = reasons(&|site, day, hour| noisy_shifts(site, day, (hour + 12) % 24));
    assert!(turned_round[..12] == [Reason::NightLoad; 12] && turned_round.iter().all(|reason| reason.is_abnormal()));
    assert_eq!(reasons(&|site, day, hour| 1.2 * noisy_shifts(site, day, hour)), [Reason::Ordinary; 36]);
}
