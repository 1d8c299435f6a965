//! Orders with times: their rows, what the adaptive baseline may see, its interval, controls and the audit trail.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::profile::response::{Baseline, Grade, Method, Note, Options, Response};
use gridlens::profile::{GroupBy, Panel, TimedOrder};

use crate::simulated::{FIRST_DAY_MS, HOUR_MS};
use crate::simulated::{
    assert_near, at, date, find, grade, hourly, noisy_shifts, order, panel, panel_of, respond, shifts, timed,
};

/// A Wednesday with eight weeks before it.
const DAY: i32 = 58;

fn with(baseline: Baseline) -> Options {
    Options { baseline, ..Options::default() }
}

/// Noisy sites whose load is multiplied by `factor(hour)`, with hours counted from the ordered day's midnight.
fn changed(n_sites: usize, factor: impl Fn(i32) -> f64) -> Panel {
    panel(n_sites, DAY + 3, |site, day, hour| noisy_shifts(site, day, hour) * factor(24 * (day - DAY) + hour))
}

#[test]
fn each_order_and_day_has_a_row_that_covers_its_hours_alone() {
    let orders = [6..9, 17..19, 22..26];
    let kept = |hour: i32| if orders.iter().any(|hours| hours.contains(&hour)) { 0.25 } else { 1.0 };
    for baseline in Baseline::ALL {
        let mut panel = panel(1, DAY + 2, |_, day, hour| shifts(day, hour) * kept(24 * (day - DAY) + hour));
        orders[..2].iter().for_each(|hours| panel.add_order(None, timed(DAY, hours.clone())).unwrap());
        let response = respond(&mut panel, timed(DAY, orders[2].clone()), &with(baseline));
        let expected = [(6, 9, 280.0), (17, 19, 400.0), (22, 24, 80.0), (24, 26, 80.0)];
        assert_eq!(response.rows().len(), expected.len());
        for (row, (from, to, usual_kwh)) in response.rows().iter().zip(expected) {
            assert_eq!((row.from, row.to, row.grade), (at(DAY, from), at(DAY, to), Grade::Full), "{baseline:?}");
            assert_near(row.saved_kwh(), 0.75 * usual_kwh);
        }
        let all = &response.totals(GroupBy::All).unwrap()[0].sums;
        assert_near(all.saved_kwh(), 0.75 * 840.0);
        assert_near(all.saved_high_kwh, response.rows().iter().map(|row| row.saved_high_kwh()).sum());
    }
}

#[test]
fn a_stricter_order_takes_its_hours_out_of_a_longer_one() {
    let mut panel = panel(1, DAY + 1, |_, day, hour| shifts(day, hour));
    panel.add_order(None, TimedOrder { required_cut: 0.6, ..timed(DAY, 10..14) }).unwrap();
    let rows = grade(&mut panel, order(DAY, DAY, 0.2));
    let found: Vec<_> = rows.iter().map(|row| (row.required_cut, row.hours, row.baseline_kw)).collect();
    assert_eq!(found, [(0.2, 20.0, (8.0 * 200.0 + 12.0 * 40.0) / 20.0), (0.6, 4.0, 200.0)]);
}

#[test]
fn no_baseline_sees_load_from_the_start_of_its_order_on() {
    for baseline in Baseline::ALL {
        let [honest, other] = [1.0, 1.7].map(|factor| {
            let mut panel = changed(3, |hour| if hour >= 14 { factor } else { 1.0 });
            respond(&mut panel, timed(DAY, 14..18), &with(baseline))
        });
        for (honest, other) in honest.rows().iter().zip(other.rows()) {
            assert_eq!((honest.baseline_kw, honest.baseline_high_kw), (other.baseline_kw, other.baseline_high_kw));
        }
    }
}

#[test]
fn drawing_more_gains_nothing_after_the_cutoff_and_little_before_it() {
    let baseline_kw = |first_hour: i32, factor: f64, notice| {
        let mut panel = changed(1, |hour| if (first_hour..14).contains(&hour) { factor } else { 1.0 });
        grade(&mut panel, TimedOrder { notice, ..timed(DAY, 14..18) })[0].baseline_kw
    };
    let told = Some(at(DAY, -12));
    assert_eq!(baseline_kw(12, 1.4, None), baseline_kw(12, 1.0, None));
    assert_eq!(baseline_kw(-12, 1.4, told), baseline_kw(-12, 1.0, told));
    // The site draws 80 kW more for four hours.
    assert!(baseline_kw(10, 1.4, None) - baseline_kw(10, 1.0, None) < 25.0);
}

#[test]
fn about_nine_intervals_in_ten_hold_the_true_saving() {
    let mut panel = changed(300, |hour| if (14..18).contains(&hour) { 0.7 } else { 1.0 });
    let rows = grade(&mut panel, timed(DAY, 14..18));
    let covered = rows.iter().filter(|row| {
        let true_kwh = 0.3 * (14..18).map(|hour| noisy_shifts(row.site, DAY, hour)).sum::<f64>();
        (row.saved_low_kwh()..row.saved_high_kwh()).contains(&true_kwh)
    });
    let share = covered.count() as f64 / 300.0;
    assert!((0.87..0.99).contains(&share), "{share}");
}

#[test]
fn controls_explain_a_day_that_all_sites_share_on_any_number_of_threads() {
    // Every afternoon moves all sites alike, and the ordered one by 15 %. Nobody cuts.
    let shared = |day: i32| if day == DAY { 0.85 } else { 1.0 + 0.1 * Rng::for_item(77, day as u64).normal() };
    let mut panel = panel(80, DAY + 1, |site, day, hour| {
        noisy_shifts(site, day, hour) * if hour >= 14 { shared(day) } else { 1.0 }
    });
    (0..10).for_each(|site| panel.add_order(Some(&format!("s{site}")), timed(DAY, 14..18)).unwrap());
    let judge = |controls, control| {
        Response::judge(&panel, date(DAY)..=date(DAY), &Options { controls, ..Options::default() }, control).unwrap()
    };
    let mean_cut = |response: &Response| response.rows().iter().map(|row| row.cut).sum::<f64>() / 10.0;
    let (alone, helped, threads) = (judge(false, Control::NONE), judge(true, Control::NONE), Control::new(3));
    assert!(mean_cut(&alone) > 0.1 && mean_cut(&helped).abs() < 0.04, "{} {}", mean_cut(&alone), mean_cut(&helped));
    assert_eq!(helped.rows(), judge(true, &threads).rows());
    assert_eq!(helped.trail(&panel, 0).unwrap().points[0].corrections.controls_kw, helped.rows()[0].controls_kw);
}

#[test]
fn a_lone_high_reading_is_a_gap_and_two_in_a_row_are_load() {
    let kw = |site, day, hour| match (site, day, hour) {
        (_, DAY, 11) | (1, DAY, 12) | (2, 57, 11) => 900.0 + f64::from(hour),
        _ => shifts(day, hour) * if day == DAY { 0.4 } else { 1.0 },
    };
    let rows = grade(&mut panel_of(None, 3, DAY + 1, kw), order(DAY, DAY, 0.5));
    assert_eq!((rows[0].grade, rows[0].note, rows[0].impossible_readings), (Grade::Full, Note::LoneSpike, 1));
    assert_eq!(rows[1].grade, Grade::None);
    assert!((rows[2].cut - 0.6).abs() < 0.01, "{}", rows[2].cut);
}

#[test]
fn each_baseline_can_be_added_up_again_from_its_trail_and_the_load() {
    for baseline in Baseline::ALL {
        let mut panel = changed(2, |_| 1.0);
        panel.add_order(None, timed(DAY - 2, 6..9)).unwrap();
        let response = respond(&mut panel, timed(DAY, 14..18), &with(baseline));
        let (row, trail) = (&response.rows()[1], response.trail(&panel, 1).unwrap());
        assert!(trail.days.iter().all(|day| day.date < date(DAY) && day.date != date(DAY - 2)));
        assert_eq!(trail.days.len(), row.reference_days);
        for (hour, point) in (14..).zip(&trail.points) {
            let days = trail.days.iter().map(|day| (day.weight, noisy_shifts(1, day.date - date(0), hour)));
            if baseline == Baseline::Median {
                let share = |of: fn(f64, f64) -> bool| {
                    days.clone().filter(|day| of(day.1, point.usual_kw)).map(|day| day.0).sum::<f64>()
                };
                assert!(share(|kw, median| kw < median - 1e-4) <= 0.5 && share(|kw, median| kw > median + 1e-4) <= 0.5);
            } else {
                assert_near(point.usual_kw, days.map(|(weight, kw)| weight * kw).sum());
            }
            assert_eq!(point.time, at(DAY, hour));
            assert_near(point.baseline_kw, point.usual_kw + point.corrections.values().iter().sum::<f64>());
        }
        assert_near(trail.points.iter().map(|point| point.baseline_kw).sum::<f64>() / 4.0, row.baseline_kw);

        panel.add_load("s1", hourly(&[FIRST_DAY_MS + i64::from(24 * DAY + 15) * HOUR_MS], &[77.0])).unwrap();
        assert!(response.trail(&panel, 1).unwrap_err().message().contains("has changed"));
    }
}

#[test]
fn an_order_that_does_not_fit_is_refused() {
    let mut panel = changed(1, |_| 1.0);
    let backwards = TimedOrder { to: at(DAY, 6), ..timed(DAY, 9..12) };
    assert!(panel.add_order(None, backwards).unwrap_err().message().contains("ends before it begins"));
    let late = TimedOrder { notice: Some(at(DAY, 13)), ..timed(DAY, 9..12) };
    assert!(panel.add_order(None, late).unwrap_err().message().contains("before its notice"));

    panel.add_order(None, TimedOrder { from: at(DAY, 9) + 30, ..timed(DAY, 9..12) }).unwrap();
    let refusal = |method| {
        Response::judge(&panel, date(DAY)..=date(DAY), &Options { method, ..Options::default() }, Control::NONE)
            .unwrap_err()
    };
    assert!(refusal(Method::Baseline).message().contains("09:30 is not on an edge of the 60-minute intervals"));
    assert!(refusal(Method::Clusters).message().contains("clusters compare whole days"));
}

#[test]
fn work_that_moves_into_the_night_is_abnormal_unless_an_order_of_some_hours_asked_for_it() {
    let is_flagged = |order: TimedOrder| {
        let mut panel = panel(1, DAY + 1, |site, day, hour| match (day, hour) {
            (DAY, 4..6) => noisy_shifts(site, day, hour + 4),
            (DAY, 8..10) => noisy_shifts(site, day, hour - 4),
            _ => noisy_shifts(site, day, hour),
        });
        panel.add_order(None, order).unwrap();
        find(&panel, DAY, DAY).rows()[0].reason.is_abnormal()
    };
    assert_eq!([timed(DAY, 8..10), timed(DAY, 0..24), timed(DAY - 9, 8..10)].map(is_flagged), [false, true, true]);
}
