use gridlens::Control;
use gridlens::base::Rng;
use gridlens::profile::abnormal::Abnormal;
use gridlens::profile::response::{Grade, Method, Options, Response, Row};
use gridlens::profile::{Order, Panel, Readings, Site};

use crate::simulated::{
    FIRST_DAY_MS, HOUR_MS, assert_near, date, grade, hourly, noisy_shifts, order, panel, shifts, timed,
};

/// A Wednesday with eight weeks before it.
const DAY: i32 = 58;

/// Adds the shift pattern to site `s0` for some days, on a clock that is `offset_s(time_ms)` ahead of UTC.
fn add_shifts(panel: &mut Panel, days: std::ops::Range<i32>, minutes: i64, offset_s: impl Fn(i64) -> i32) {
    let (mut times_ms, mut utc_offsets_s, mut kw) = (Vec::new(), Vec::new(), Vec::new());
    for time_ms in (FIRST_DAY_MS - 24 * HOUR_MS..FIRST_DAY_MS + 2400 * HOUR_MS).step_by(900_000) {
        let local_ms = time_ms + 1000 * i64::from(offset_s(time_ms)) - FIRST_DAY_MS;
        let hour = local_ms.div_euclid(HOUR_MS) as i32;
        if local_ms % (minutes * 60_000) == 0 && days.contains(&hour.div_euclid(24)) {
            times_ms.push(time_ms);
            utc_offsets_s.push(offset_s(time_ms));
            kw.push(shifts(hour / 24, hour % 24));
        }
    }
    let readings =
        Readings { times_ms: &times_ms, utc_offsets_s: &utc_offsets_s, kw: &kw, interval_ms: minutes * 60_000 };
    panel.add_load("s0", readings).unwrap();
}

fn judged(panel: &Panel) -> Row {
    grade(&mut panel.clone(), order(DAY, DAY, 0.1)).remove(0)
}

#[test]
fn days_of_25_and_23_hours_are_whole_and_show_no_cut() {
    let change_ms = FIRST_DAY_MS + (i64::from(DAY) * 24 + 1) * HOUR_MS;
    for (before_s, after_s, hours) in [(7200, 3600, 25.0), (3600, 7200, 23.0)] {
        for minutes in [15, 60] {
            let mut panel = panel(1, 0, noisy_shifts);
            add_shifts(&mut panel, 0..DAY + 2, minutes, |time_ms| if time_ms < change_ms { before_s } else { after_s });
            let row = judged(&panel);
            assert_eq!((row.hours, row.coverage, row.grade), (hours, 1.0, Grade::None));
            assert_near(row.load_kw, (12.0 * 200.0 + (hours - 12.0) * 40.0) / hours);
            assert_near(row.cut, 0.0);
            let night = grade(&mut panel, timed(DAY, 0..6)).remove(0);
            assert_eq!((night.hours, night.coverage, night.baseline_kw), (hours - 18.0, 1.0, 40.0));
        }
    }
}

#[test]
fn any_zone_any_order_of_arrival_and_a_change_of_meter_give_the_same_row() {
    let plain = judged(&panel(1, DAY + 1, |_, day, hour| shifts(day, hour)));
    for offset_s in [-36_000, 19_800, 20_700, 50_400] {
        let mut panel = panel(1, 0, noisy_shifts);
        for (days, minutes) in [(30..45, 60), (0..30, 60), (50..DAY + 1, 15), (40..50, 30)] {
            add_shifts(&mut panel, days, minutes, |_| offset_s);
        }
        assert_eq!(judged(&panel), plain, "{offset_s} s from UTC");
    }
}

#[test]
fn a_reading_sent_again_replaces_the_old_one_and_a_missing_one_does_not() {
    let mut panel = panel(1, DAY + 1, |_, day, hour| shifts(day, hour));
    let midnight_ms = FIRST_DAY_MS + i64::from(DAY) * 24 * HOUR_MS;
    // The first stamp is three seconds early, as a meter's clock may be.
    panel.add_load("s0", hourly(&[midnight_ms - 3000, midnight_ms + HOUR_MS], &[64.0, f64::NAN])).unwrap();
    assert_eq!((judged(&panel).load_kw, judged(&panel).coverage), (121.0, 1.0));
}

#[test]
fn forgotten_days_are_gone() {
    let mut panel = panel(1, 0, noisy_shifts);
    add_shifts(&mut panel, 0..DAY + 1, 60, |_| 28_800);
    panel.forget_before(date(DAY - 7));
    assert_eq!(panel.span(), Some(date(DAY - 7)..=date(DAY)));
    assert_eq!(judged(&panel).reference_days, 5);
    assert_near(judged(&panel).baseline_kw, 120.0);
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let mut panel = panel(1, DAY + 1, noisy_shifts);
    let before = judged(&panel);
    let now = FIRST_DAY_MS + i64::from(DAY) * 24 * HOUR_MS;
    let refusals = [
        (panel.add_site(Site::named("s0")), "\"s0\" is listed twice"),
        (panel.add_site(Site { capacity_kw: Some(-5.0), ..Site::named("s9") }), "capacity of -5 kW"),
        (panel.add_load("nobody", hourly(&[now], &[1.0])), "site \"nobody\" is unknown"),
        (panel.add_load("s0", hourly(&[now, now + HOUR_MS], &[1.0, f64::INFINITY])), "\"s0\": reading 1 is inf kW"),
        (panel.add_load("s0", hourly(&[now / 1000], &[1.0])), "not from 1971"),
        (panel.add_load("s0", hourly(&[now, now + 900_000], &[1.0, 2.0])), "same 60-minute interval"),
        (panel.add_load("s0", Readings { interval_ms: 420_000, ..hourly(&[now], &[1.0]) }), "divides an hour"),
        (panel.add_load("s0", Readings { utc_offsets_s: &[8], ..hourly(&[now], &[1.0]) }), "offset of 8 s"),
        (panel.add_order(Some("nobody"), order(1, 2, 0.5)), "\"nobody\" is unknown"),
        (panel.add_order(None, order(1, 2, 50.0)), "required cut is 50"),
        (panel.add_order(None, order(1, 2, f64::NAN)), "required cut is NaN"),
        (panel.add_order(None, order(2, 1, 0.5)), "ends before it begins"),
        (panel.add_order(None, order(1, 5000, 0.5)), "limit"),
    ];
    for (result, cause) in refusals {
        assert!(result.as_ref().is_err_and(|error| error.message().contains(cause)), "{result:?} lacks {cause}");
    }
    assert_eq!((judged(&panel), panel.sites().len()), (before, 1));

    let respond =
        |panel: &Panel| Response::judge(panel, date(0)..=date(400), &Options::default(), Control::NONE).unwrap_err();
    assert!(respond(&panel).message().contains("no order is in force"));
    panel.add_order(None, order(365, 366, 0.5)).unwrap();
    assert!(respond(&panel).message().starts_with("the order from 2022-01-04 to 2022-01-05 is outside the data"));
    let outside = Abnormal::find(&panel, date(365)..=date(365), &Default::default(), Control::NONE);
    assert!(outside.unwrap_err().message().contains("outside the data"));
}

#[test]
fn wild_load_gives_every_site_a_row_and_no_grade_without_evidence() {
    for seed in 0..12 {
        let wild = [0.0, -50.0, 1e-30, 1e9, -1e9, f64::NAN, 1.0];
        let kw = |site: usize, day: i32, hour: i32| {
            let mut rng = Rng::for_item(seed, (site as i32 * 10_000 + day * 24 + hour * (site as i32 % 2)) as u64);
            if rng.below(12) <= seed as usize { wild[rng.below(wild.len())] } else { noisy_shifts(site, day, hour) }
        };
        let mut panel = panel(12, 30, kw);
        panel.add_site(Site::named("unmetered")).unwrap();
        let Order { first, last, .. } = order(25, 31, 0.5);
        panel.add_order(None, order(25, 31, 0.5)).unwrap();
        for method in [Method::Baseline, Method::Clusters] {
            let response =
                Response::judge(&panel, first..=last, &Options { method, ..Options::default() }, Control::NONE)
                    .unwrap();
            assert_eq!(response.rows().len(), 13 * 7);
            for row in response.rows() {
                assert_eq!(row.cut.is_finite(), !matches!(row.grade, Grade::NoData | Grade::NoBaseline));
            }
        }
        for row in Abnormal::find(&panel, first..=last, &Default::default(), Control::NONE).unwrap().rows() {
            assert_eq!((0.0..=1.0).contains(&row.score), row.reason.is_verdict(), "{row:?}");
        }
    }
}
