use gridlens::profile::abnormal::{Abnormal, Options, Production, Reason};
use gridlens::profile::{DayKind, GroupBy};
use gridlens::{Control, ErrorKind};

use crate::simulated::{assert_near, date, find, noisy_shifts, order, panel, panel_of, shifts, solar};

/// A Wednesday with eight weeks before it.
const DAY: i32 = 58;

fn flagged(found: &Abnormal) -> Vec<(usize, Reason)> {
    found.rows().iter().filter(|row| row.reason.is_abnormal()).map(|row| (row.site, row.reason)).collect()
}

#[test]
fn each_kind_of_change_is_flagged_with_its_reason_and_scores_highest() {
    let kw = |site, day, hour| match (site, day, hour) {
        (1, DAY, 0..6) => 150.0,
        (2, DAY, _) => noisy_shifts(site, day, (hour + 20) % 24),
        (3, DAY, _) => 77.0,
        (4, DAY, _) => 0.3 * noisy_shifts(site, day, hour),
        (5, DAY, _) => 1.6 * noisy_shifts(site, day, hour),
        _ => noisy_shifts(site, day, hour),
    };
    let found = find(&panel(40, DAY + 1, kw), DAY, DAY);
    let flags = flagged(&found);
    assert_eq!(
        flags,
        [(1, Reason::NightLoad), (2, Reason::OtherShape), (3, Reason::StuckMeter), (5, Reason::MoreLoad)]
    );
    let scores =
        |abnormal| found.rows().iter().filter(move |row| row.reason.is_abnormal() == abnormal).map(|row| row.score);
    assert!(scores(true).fold(1.0, f64::min) > scores(false).fold(0.0, f64::max));
    let curves = found.rows()[1].curves.as_ref().unwrap();
    assert!(curves.load[3] == 150.0 && (curves.usual[3] - 40.0).abs() < 3.0 && (curves.peers[12] - 200.0).abs() < 15.0);
}

#[test]
fn ordinary_weeks_flag_nobody() {
    assert_eq!(flagged(&find(&panel(30, DAY + 14, noisy_shifts), DAY, DAY + 13)), []);
}

#[test]
fn a_change_that_every_peer_shares_is_not_flagged_but_shows_in_the_own_values() {
    let found = find(
        &panel(30, DAY + 1, |site, day, hour| noisy_shifts(site, day, hour) * if day == DAY { 1.7 } else { 1.0 }),
        DAY,
        DAY,
    );
    assert_eq!(flagged(&found), []);
    assert!(found.rows().iter().all(|row| row.own[0] > 4.0 && row.adjusted[0] < 3.0));
}

#[test]
fn an_anomaly_that_lasts_three_weeks_is_flagged_to_its_end_whichever_days_are_asked_for() {
    let kw =
        |site, day, hour| noisy_shifts(site, day, hour) * if site == 0 && day >= DAY && hour < 6 { 3.0 } else { 1.0 };
    let panel = panel(12, DAY + 21, kw);
    let weeks = find(&panel, DAY, DAY + 20);
    assert_eq!(flagged(&weeks).iter().map(|(site, _)| *site).collect::<Vec<_>>(), [0; 21]);
    assert_eq!(find(&panel, DAY + 20, DAY + 20).rows(), &weeks.rows()[20 * 12..]);
    let worst = &weeks.totals(GroupBy::Site).unwrap()[0].sums;
    assert_eq!((worst.abnormal, worst.ordinary, worst.unjudged), (21, 0, 0));
}

#[test]
fn half_as_much_load_again_is_still_flagged_in_its_third_week_against_the_old_curve() {
    let kw = |site, day, hour| noisy_shifts(site, day, hour) * if site == 0 && day >= DAY { 1.5 } else { 1.0 };
    let found = find(&panel(12, DAY + 21, kw), DAY + 20, DAY + 20);
    assert_eq!(flagged(&found), [(0, Reason::MoreLoad)]);
    assert!((found.rows()[0].usual_kw - 120.0).abs() < 8.0 && found.rows()[0].score >= 0.55);
}

#[test]
fn under_an_order_falling_to_standby_is_not_abnormal_and_moving_work_to_the_night_is() {
    let kw = |site, day, hour| match (site, day) {
        (0, DAY) => noisy_shifts(site, 6, hour),
        (1, DAY) => 0.5 * noisy_shifts(site, day, (hour + 12) % 24),
        _ => noisy_shifts(site, day, hour),
    };
    let mut panel = panel(12, DAY + 1, kw);
    panel.add_order(None, order(DAY, DAY, 0.5)).unwrap();
    assert_eq!(flagged(&find(&panel, DAY, DAY)), [(1, Reason::NightLoad)]);
}

#[test]
fn a_lasting_change_becomes_the_sites_own_after_six_weeks() {
    let kw = |site, day, hour| noisy_shifts(site, day, hour) * if site == 0 && day >= DAY { 2.0 } else { 1.0 };
    assert_eq!(flagged(&find(&panel(12, DAY + 84, kw), DAY + 70, DAY + 83)), []);
}

#[test]
fn a_single_site_is_judged_by_its_own_history() {
    let found = find(
        &panel(1, DAY + 1, |_, day, hour| if day == DAY && hour < 6 { 150.0 } else { noisy_shifts(0, day, hour) }),
        DAY - 1,
        DAY,
    );
    assert_eq!(flagged(&found), [(0, Reason::NightLoad)]);
    assert!(found.rows()[0].score < 0.5 && found.rows()[1].score > 0.6);
}

#[test]
fn production_on_a_holiday_is_abnormal_and_going_back_to_work_after_an_order_is_not() {
    let mut holiday = panel(1, DAY + 1, noisy_shifts);
    holiday.set_day(None, date(DAY), DayKind::Holiday).unwrap();
    assert_eq!(flagged(&find(&holiday, DAY, DAY)).len(), 1);

    let kw = |site, day, hour| noisy_shifts(site, day, hour) * if (DAY..DAY + 49).contains(&day) { 0.4 } else { 1.0 };
    let mut ordered = panel(1, DAY + 50, kw);
    assert_eq!(flagged(&find(&ordered, DAY + 49, DAY + 49)).len(), 1);
    ordered.add_order(None, order(DAY, DAY + 48, 0.5)).unwrap();
    assert_eq!(find(&ordered, DAY + 49, DAY + 49).rows()[0].reason, Reason::Ordinary);
}

#[test]
fn a_site_with_no_history_is_scored_by_its_peers_or_listed_as_unjudged() {
    let kw = |site, day, hour| match site {
        0 | 1 if day < DAY => f64::NAN,
        0 => 1.4 * noisy_shifts(site, day, (hour + 12) % 24),
        _ => noisy_shifts(site, day, hour),
    };
    let found = find(&panel(30, DAY + 1, kw), DAY, DAY);
    assert_eq!(flagged(&found), [(0, Reason::UnlikePeers)]);
    assert!(found.rows()[1].reason == Reason::Ordinary && found.rows()[1].score < 0.7);
    let few = find(&panel(3, DAY + 1, kw), DAY, DAY);
    assert!(few.rows()[0].reason == Reason::NoHistory && few.rows()[0].score.is_nan());
}

#[test]
fn a_dead_meter_is_listed_as_unjudged() {
    let found = find(
        &panel(2, DAY + 1, |site, day, hour| if day == DAY { [0.0, f64::NAN][site] } else { shifts(day, hour) }),
        DAY,
        DAY,
    );
    assert_eq!([found.rows()[0].reason, found.rows()[1].reason], [Reason::NoLoad, Reason::LowCoverage]);
    assert_eq!(found.totals(GroupBy::Day).unwrap()[0].sums.unjudged, 2);
}

#[test]
fn a_load_that_is_always_constant_has_no_verdict_until_it_rises_and_one_that_is_so_on_days_off_is_ordinary() {
    let kw = |site, day, hour| match site {
        0 => 12.0,
        1 if day % 7 >= 5 => 40.0,
        2 if day < DAY + 13 => 12.0,
        2 => 30.0,
        _ => noisy_shifts(site, day, hour),
    };
    let found = find(&panel(4, DAY + 14, kw), DAY, DAY + 13);
    assert_eq!(flagged(&found), [(2, Reason::MoreLoad)]);
    let unjudged = found.rows().iter().filter(|row| !row.reason.is_verdict());
    assert!(unjudged.clone().all(|row| row.reason == Reason::NeverMoved && row.site % 2 == 0));
    assert_eq!(unjudged.count(), 14 + 13);
}

#[test]
fn a_meter_that_sticks_is_flagged_on_every_day_for_months() {
    let kw = |site, day, hour| if day >= DAY { 77.0 } else { noisy_shifts(site, day, hour) };
    assert_eq!(flagged(&find(&panel(1, DAY + 200, kw), DAY, DAY + 199)), [(0, Reason::StuckMeter); 200]);
}

#[test]
fn a_meter_that_sticks_again_and_again_is_flagged_each_time() {
    let kw =
        |site, day, hour| if day >= DAY && (1..4).contains(&(day % 7)) { 77.0 } else { noisy_shifts(site, day, hour) };
    assert_eq!(flagged(&find(&panel(1, DAY + 21, kw), DAY, DAY + 20)), [(0, Reason::StuckMeter); 9]);
}

#[test]
fn solar_panels_seldom_raise_a_flag_and_hide_no_night_shift() {
    let kw = |site: usize, day, hour| match (site, day, hour) {
        (2, 99, 0..6) => 100.0,
        _ => noisy_shifts(site, day, hour) - solar([150.0, 350.0, 550.0][site % 3], site, day, hour),
    };
    let found = find(&panel(30, 100, kw), 60, 99);
    assert!(found.rows().iter().all(|row| row.reason.is_verdict()));
    assert!(flagged(&found).len() < found.rows().len() / 20, "{:?}", flagged(&found));
    assert!(found.rows()[39 * 30 + 2].reason.is_abnormal());
}

#[test]
fn one_absurd_reading_does_not_hide_later_rises_at_a_site_of_unknown_capacity() {
    let kw = |site, day, hour| match (day, hour) {
        (10, 3) => 999_999.0,
        _ => noisy_shifts(site, day, hour) * if day == DAY { 1.6 } else { 1.0 },
    };
    assert_eq!(flagged(&find(&panel_of(None, 1, DAY + 1, kw), DAY, DAY)), [(0, Reason::MoreLoad)]);
}

#[test]
fn a_day_depends_neither_on_the_period_nor_on_load_over_26_weeks_before_its_half_year() {
    // Day 543 is 1 July 2022. The site's peak, which stands in for its capacity, falls a day before the run-up.
    let kw = |site, day, hour| noisy_shifts(site, day, hour) * if day == 543 - 183 { 3.0 } else { 1.0 };
    let mut panel = panel_of(None, 2, 550, kw);
    let all = find(&panel, 0, 549);
    for day in [177, 178, 361, 362, 542, 543, 549] {
        assert_eq!(find(&panel, day, day).rows(), &all.rows()[2 * day as usize..][..2], "day {day}");
    }
    panel.forget_before(date(543 - 182));
    assert_eq!(find(&panel, 543, 549).rows(), &all.rows()[2 * 543..]);
}

#[test]
fn the_usual_curve_outlasts_an_order_of_over_a_year() {
    let kw = |site, day, hour| noisy_shifts(site, day, hour) * if day >= DAY { 0.4 } else { 1.0 };
    let mut panel = panel(1, 550, kw);
    panel.add_order(Some("s0"), order(DAY, 549, 0.5)).unwrap();
    assert!((find(&panel, 549, 549).rows()[0].usual_kw - 120.0).abs() < 8.0);
}

#[test]
fn the_peer_features_match_a_calculation_by_hand() {
    // Nine sites work days, one works nights at twice the load, and one idles.
    let kw = |site, day, hour| match site {
        0 => 2.0 * shifts(day, (hour + 12) % 24),
        1 => 3.0,
        _ => shifts(day, hour),
    };
    let found = find(&panel(11, 1, kw), 0, 0);
    let [night, idle, day] = [0, 1, 2].map(|site| found.rows()[site].evidence.unwrap());
    assert_eq!(
        [night, idle, day].map(|seen| seen.production),
        [Production::Night, Production::Stopped, Production::Day]
    );
    let vs_others = 240.0 / ((9.0 * 120.0 + 3.0) / 10.0);
    for (found, expected) in night.values().into_iter().zip([vs_others, vs_others, -1.0, 0.0]) {
        assert_near(found, expected);
    }
    assert_eq!((idle.peer_correlation, day.same_production_share), (0.0, 0.8));
}

#[test]
fn later_days_and_threads_change_nothing_and_cancelling_stops_the_walk() {
    let short = panel(1100, 18, noisy_shifts);
    let long = panel(1100, 20, |site, day, hour| noisy_shifts(site, day, hour) * if day > 17 { 9.0 } else { 1.0 });
    let control = Control::new(3);
    let threaded = || Abnormal::find(&long, date(17)..=date(17), &Options::default(), &control);
    assert_eq!(threaded().unwrap().rows(), find(&short, 17, 17).rows());
    assert_eq!(control.progress(), 1.0);
    control.cancel();
    assert_eq!(threaded().unwrap_err().kind(), ErrorKind::Cancelled);
}
