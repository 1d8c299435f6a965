use gridlens::Control;
use gridlens::profile::response::{Baseline, Curves, Grade, Note, Options, Response, Row};
use gridlens::profile::{DayKind, GroupBy, Weekend};

use crate::simulated::{assert_near, date, grade, noisy_shifts, order, panel, panel_of, respond, shifts, solar};

/// A Wednesday with eight weeks before it.
const DAY: i32 = 58;

/// Grades sites that keep `kept[site]` of their usual load on the ordered day.
fn graded(kept: &[f64], required_cut: f64) -> Vec<Row> {
    let kw = |site: usize, day, hour| shifts(day, hour) * if day == DAY { kept[site] } else { 1.0 };
    grade(&mut panel(kept.len(), DAY + 1, kw), order(DAY, DAY, required_cut))
}

fn grades(rows: &[Row]) -> Vec<Grade> {
    rows.iter().map(|row| row.grade).collect()
}

fn verdicts(rows: &[Row]) -> Vec<(Grade, Note)> {
    rows.iter().map(|row| (row.grade, row.note)).collect()
}

#[test]
fn one_site_gets_its_cut_baseline_and_confidence() {
    let [row] = &graded(&[0.4], 0.5)[..] else { panic!("one site and day make one row") };
    assert_eq!((row.grade, row.note, row.reference_days), (Grade::Full, Note::Confident, 30));
    assert_eq!((row.load_kw, row.baseline_kw, row.cut), (48.0, 120.0, 0.6));
    assert_near(row.baseline_error, 0.0);
}

#[test]
fn when_nobody_complies_nobody_is_graded_as_complying_and_the_reverse() {
    for (kept, expected) in [(1.0, Grade::None), (0.3, Grade::Full)] {
        let kw = |site, day, hour| noisy_shifts(site, day, hour) * if day >= DAY { kept } else { 1.0 };
        assert_eq!(grades(&grade(&mut panel(20, DAY + 4, kw), order(DAY, DAY + 3, 0.5))), [expected; 80]);
    }
}

#[test]
fn the_boundaries_follow_a_required_cut_of_a_tenth() {
    let rows = graded(&[1.2, 0.971, 0.97, 0.901, 0.9], 0.1);
    assert_eq!(grades(&rows), [Grade::None, Grade::None, Grade::Partial, Grade::Partial, Grade::Full]);
}

#[test]
fn an_order_to_stop_leaves_a_plant_its_standby_load() {
    assert_eq!(
        grades(&graded(&[0.71, 0.7, 0.11, 0.1], 1.0)),
        [Grade::None, Grade::Partial, Grade::Partial, Grade::Full]
    );
}

#[test]
fn a_grade_within_ordinary_variation_is_not_confident() {
    // The site swings 10 % either way from day to day.
    let note = |kept: f64, required_cut| {
        let swing = |day| if day == DAY { kept } else { [0.9, 1.0, 1.1][day as usize % 3] };
        grade(&mut panel(1, DAY + 1, |_, day, hour| shifts(day, hour) * swing(day)), order(DAY, DAY, required_cut))[0]
            .note
    };
    assert_eq!(note(0.2, 0.5), Note::Confident);
    assert_eq!(note(0.48, 0.5), Note::NearBoundary);
    assert_eq!(note(0.88, 0.1), Note::CutTooSmall);
}

#[test]
fn a_dead_meter_is_not_graded_as_compliant() {
    let kw = |site, day, hour| match (site, day, hour) {
        (0, DAY, _) | (3, DAY, 1..) => 0.0,
        (1, DAY, _) | (2, DAY, 8..13) => f64::NAN,
        _ => shifts(day, hour),
    };
    let rows = grade(&mut panel(4, DAY + 1, kw), order(DAY, DAY, 0.5));
    let unmeasured = (Grade::NoData, Note::LowCoverage);
    assert_eq!(verdicts(&rows[..3]), [(Grade::NoData, Note::NoLoad), unmeasured, unmeasured]);
    assert_eq!(verdicts(&rows[3..]), [(Grade::NoData, Note::SuspectMeter)]);
    assert!(rows.iter().all(|row| row.cut.is_nan()));
}

#[test]
fn hours_of_zero_are_a_cut_only_at_a_site_that_often_reads_zero() {
    let kw = |site, day, hour| match (site, day, hour) {
        (_, DAY, 8..12) | (1, _, 23) => 0.0,
        _ => shifts(day, hour),
    };
    let rows = grade(&mut panel(2, DAY + 1, kw), order(DAY, DAY, 0.25));
    assert_near(rows[0].cut, 0.0);
    assert_near(rows[1].cut, 800.0 / 2840.0);
}

#[test]
fn a_site_with_solar_panels_that_cuts_until_it_exports_has_complied() {
    // The panels make 250 kW for four hours, which takes a weekday's mean from 120 kW to 78⅓.
    let kw = |_, day, hour| {
        shifts(if day == DAY { 6 } else { day }, hour) - if (10..14).contains(&hour) { 250.0 } else { 0.0 }
    };
    let rows = grade(&mut panel(1, DAY + 1, kw), order(DAY, DAY, 0.5));
    assert_eq!(verdicts(&rows), [(Grade::Full, Note::Confident)]);
    assert_near(rows[0].cut, 80.0 / (120.0 - 1000.0 / 24.0));
}

#[test]
fn sunshine_is_never_a_confident_cut() {
    let kw = |site: usize, day, hour| shifts(day, hour) - solar([150.0, 350.0, 550.0][site % 3], site, day, hour);
    for baseline in [Baseline::Adaptive, Baseline::Median] {
        let options = Options { baseline, ..Options::default() };
        for row in respond(&mut panel(30, DAY + 14, kw), order(DAY, DAY + 13, 0.5), &options).rows() {
            assert!(row.grade != Grade::NoData && !(row.grade == Grade::Full && row.is_confident()), "{row:?}");
        }
    }
}

#[test]
fn a_negative_reading_that_the_site_cannot_have_exported_is_a_gap() {
    let kw = |site, day, hour| match (site, day, hour) {
        (0, DAY, 9) => -999.0,
        (1, DAY, 9) => -1999.0,
        (1, _, 12) => -20.0,
        (2, DAY, 8..) => -shifts(day, hour),
        _ => shifts(day, hour),
    };
    let rows = grade(&mut panel(3, DAY + 1, kw), order(DAY, DAY, 0.3));
    assert_near(rows[0].cut, 0.0);
    assert_near(rows[1].cut, 0.0);
    assert_eq!(verdicts(&rows[2..]), [(Grade::NoData, Note::SuspectMeter)]);
}

#[test]
fn one_absurd_reading_does_not_stand_in_for_the_capacity() {
    let kw = |_, day, hour| match (day, hour) {
        (20, 3) => 999_999.0,
        _ => shifts(day, hour) * if day == DAY { 0.4 } else { 1.0 },
    };
    let row = &grade(&mut panel_of(None, 1, DAY + 1, kw), order(DAY, DAY, 0.5))[0];
    assert_eq!((row.grade, row.cut), (Grade::Full, 0.6));
}

#[test]
fn rows_come_by_day_and_site_when_sites_have_their_own_orders() {
    let (mut panel, mut expected) = (panel(300, 9, noisy_shifts), Vec::new());
    for site in 0..300 {
        let first = (site * 3 % 7) as i32;
        panel.add_order(Some(&format!("s{site}")), order(first, first + 1, 0.5)).unwrap();
        expected.extend([(date(first), site), (date(first + 1), site)]);
    }
    expected.sort();
    let response = Response::judge(&panel, date(0)..=date(8), &Options::default(), Control::NONE).unwrap();
    assert!(response.rows().iter().map(|row| (row.date, row.site)).eq(expected));
}

#[test]
fn a_meter_that_stands_still_gives_no_confident_grade() {
    let rows = grade(
        &mut panel(1, DAY + 1, |_, day, hour| shifts(day, if day == DAY { 0 } else { hour })),
        order(DAY, DAY, 0.5),
    );
    assert_eq!(verdicts(&rows), [(Grade::Full, Note::SuspectMeter)]);
}

#[test]
fn a_silent_site_is_full_only_by_option_with_recent_load_on_a_day_that_the_data_reaches() {
    let kw = |site, day, hour| if day >= [DAY, DAY - 31, DAY + 1][site] { f64::NAN } else { shifts(day, hour) };
    let options = Options { silent_is_full: true, ..Options::default() };
    let response = respond(&mut panel(3, DAY + 1, kw), order(DAY, DAY + 1, 0.5), &options);
    assert_eq!(verdicts(&response.rows()[..2]), [(Grade::Full, Note::Silent), (Grade::NoData, Note::LowCoverage)]);
    assert_eq!(grades(&response.rows()[3..]), [Grade::NoData; 3]);
}

#[test]
fn a_gap_in_the_busy_hours_is_not_a_cut() {
    let kw = |_, day, hour| if day == DAY && (10..14).contains(&hour) { f64::NAN } else { shifts(day, hour) };
    let row = &grade(&mut panel(1, DAY + 1, kw), order(DAY, DAY, 0.1))[0];
    assert_eq!((row.load_kw, row.baseline_kw, row.grade), (104.0, 104.0, Grade::None));
}

#[test]
fn a_holiday_is_set_against_weekends_and_a_working_weekend_against_weekdays() {
    let saturday = DAY + 3;
    // Everyone rests on the Wednesday and works on the Saturday, but s1 was meant to work on both.
    let kw = |_, day, hour| {
        shifts(
            if day == DAY {
                6
            } else if day == saturday {
                0
            } else {
                day
            },
            hour,
        )
    };
    let mut panel = panel(2, saturday + 1, kw);
    panel.set_day(None, date(DAY), DayKind::Holiday).unwrap();
    panel.set_day(None, date(saturday), DayKind::Working).unwrap();
    panel.set_day(Some("s1"), date(DAY), DayKind::Working).unwrap();
    let rows = grade(&mut panel, order(DAY, saturday, 0.5));
    let baselines: Vec<f64> = rows.iter().map(|row| row.baseline_kw).collect();
    assert_eq!(baselines, [40.0, 120.0, 120.0, 120.0, 120.0, 120.0, 120.0, 120.0]);
    assert_eq!(grades(&rows[..2]), [Grade::None, Grade::Full]);
}

#[test]
fn a_site_may_have_its_own_weekend() {
    let mut panel = panel(1, DAY + 1, |_, day, hour| shifts(day + 4, hour));
    panel.set_weekend(Some("s0"), Weekend::from_bits(0b110).unwrap()).unwrap();
    let row = &grade(&mut panel, order(DAY, DAY, 0.5))[0];
    assert_eq!((row.baseline_kw, row.reference_days, row.grade), (40.0, 12, Grade::None));
}

#[test]
fn the_baseline_stays_frozen_through_a_long_order() {
    let mut panel = panel(1, DAY + 100, |_, day, hour| shifts(day, hour) * if day >= DAY { 0.4 } else { 1.0 });
    let rows = grade(&mut panel, order(DAY, DAY + 99, 0.5));
    assert!(rows.len() == 100 && rows.iter().all(|row| row.cut == 0.6));
    let last = Response::judge(&panel, date(DAY + 99)..=date(DAY + 99), &Options::default(), Control::NONE).unwrap();
    // As text, since a NaN does not equal itself.
    assert_eq!(format!("{:?}", last.rows()), format!("{:?}", &rows[99..]));
    let curves = Curves::of(&panel, 0, date(DAY + 98)).unwrap();
    assert_eq!((curves.load[12], curves.baseline[12]), (80.0, 200.0));
}

#[test]
fn an_order_soon_after_another_is_not_measured_against_it() {
    let (first, second) = (order(DAY, DAY + 49, 0.5), order(DAY + 51, DAY + 51, 0.5));
    let mut panel =
        panel(1, DAY + 52, |_, day, hour| shifts(day, hour) * if day >= DAY && day != DAY + 50 { 0.4 } else { 1.0 });
    let median = Options { baseline: Baseline::Median, ..Options::default() };
    assert_eq!(respond(&mut panel.clone(), second, &median).rows()[0].grade, Grade::None);
    panel.add_order(None, first).unwrap();
    assert_eq!(respond(&mut panel.clone(), second, &median).rows()[0].cut, 0.6);
    assert_near(grade(&mut panel, second)[0].cut, 0.6);
}

#[test]
fn a_sites_own_order_comes_before_a_general_one_and_otherwise_the_stricter() {
    let mut panel = panel(2, DAY + 2, |_, day, hour| shifts(day, hour));
    panel.add_order(None, order(DAY + 1, DAY + 1, 0.8)).unwrap();
    panel.add_order(Some("s1"), order(DAY + 1, DAY + 1, 0.2)).unwrap();
    let bound: Vec<_> =
        grade(&mut panel, order(DAY, DAY + 1, 0.5)).iter().map(|row| (row.order, row.required_cut)).collect();
    assert_eq!(bound, [(2, 0.5), (2, 0.5), (0, 0.8), (1, 0.2)]);
}

#[test]
fn a_site_with_no_history_or_no_production_is_listed_with_the_reason() {
    let kw = |site, day, hour| match site {
        0 if day < DAY - 2 => f64::NAN,
        1 if day < DAY - 5 => f64::NAN,
        2 => 1.4,
        _ => shifts(day, hour),
    };
    let rows = grade(&mut panel(3, DAY + 1, kw), order(DAY, DAY, 0.5));
    let expected = [
        (Grade::NoBaseline, Note::FewReferenceDays),
        (Grade::None, Note::Untested),
        (Grade::NoBaseline, Note::TinyBaseline),
    ];
    assert_eq!(verdicts(&rows), expected);
}

#[test]
fn later_days_and_threads_change_nothing() {
    let mut short = panel(300, DAY + 1, noisy_shifts);
    let mut long =
        panel(300, DAY + 9, |site, day, hour| noisy_shifts(site, day, hour) * if day > DAY { 9.0 } else { 1.0 });
    long.add_order(None, order(DAY, DAY + 8, 0.5)).unwrap();
    let threaded = Response::judge(&long, date(DAY)..=date(DAY), &Options::default(), &Control::new(3)).unwrap();
    assert_eq!(threaded.rows(), grade(&mut short, order(DAY, DAY, 0.5)));
}

#[test]
fn totals_count_failed_and_unjudged_days_and_weigh_cuts_by_energy() {
    let kept = [0.25, 1.0, f64::NAN, 0.75];
    let mut panel = panel(4, DAY + 2, |site, day, hour| shifts(day, hour) * if day >= DAY { kept[site] } else { 1.0 });
    let response = respond(&mut panel, order(DAY, DAY + 1, 0.5), &Options::default());
    let list = |by: GroupBy| -> Vec<String> {
        let totals = response.totals(by).unwrap().into_iter();
        totals
            .map(|total| {
                format!("{} {} {}", by.label(&total, response.sites()), total.sums.failed(), total.sums.unjudged())
            })
            .collect()
    };
    assert_eq!(list(GroupBy::Site), ["s0 0 0", "s1 2 0", "s2 0 2", "s3 2 0"]);
    assert_eq!(list(GroupBy::Region), ["east 2 0", "north 0 2", "west 2 0"]);
    assert_eq!(list(GroupBy::Day), ["2021-03-03 2 1", "2021-03-04 2 1"]);
    let glass = &response.totals(GroupBy::Industry).unwrap()[0].sums;
    assert_near(glass.baseline_kwh, 6.0 * 120.0 * 24.0);
    assert_near(glass.cut(), 1.0 / 3.0);
}
