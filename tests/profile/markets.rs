//! The baselines after the markets' rules, against hand calculations.

use gridlens::profile::response::Baseline::{self, Caiso10In10, Nyiso5Of10, Pjm4Of5};
use gridlens::profile::response::{Grade, Options, RuleOptions};
use gridlens::profile::{Panel, TimedOrder};

use crate::simulated::{assert_near, order, panel, respond, timed};

/// A Wednesday. The working days before it are 57, 56, 53 to 49, and 46 to 42.
const DAY: i32 = 58;

/// A site that draws 100 kW plus the number of the day. On `today`, it draws `morning_kw` from 10:00 to 13:00.
fn rising(today: i32, morning_kw: f64) -> Panel {
    panel(
        1,
        today + 1,
        |_, day, hour| if day == today && (10..13).contains(&hour) { morning_kw } else { f64::from(100 + day) },
    )
}

fn baseline_kw(mut panel: Panel, order: impl Into<TimedOrder>, baseline: Baseline, rule: RuleOptions) -> f64 {
    respond(&mut panel, order, &Options { baseline, rule, ..Options::default() }).rows().last().unwrap().baseline_kw
}

/// The mean load of some days.
fn mean_kw(days: &[i32]) -> f64 {
    100.0 + f64::from(days.iter().sum::<i32>()) / days.len() as f64
}

#[test]
fn each_rule_averages_its_own_working_days_and_adjusts_in_its_own_way() {
    let found =
        |baseline, morning_kw| baseline_kw(rising(DAY, morning_kw), timed(DAY, 14..18), baseline, Default::default());
    let last_ten = mean_kw(&[57, 56, 53, 52, 51, 50, 49, 46, 45, 44]);
    assert_near(found(Caiso10In10, 160.0), 160.0);
    assert_near(found(Caiso10In10, 250.0), 1.2 * last_ten);
    assert_near(found(Caiso10In10, 50.0), 0.8 * last_ten);
    assert_near(found(Pjm4Of5, 250.0), 250.0);
    assert_near(found(Nyiso5Of10, 250.0), mean_kw(&[56, 53, 52, 51, 50]));

    let whole_day = |baseline| baseline_kw(rising(DAY, 250.0), order(DAY, DAY, 0.2), baseline, Default::default());
    assert_near(whole_day(Caiso10In10), last_ten);
    assert_near(whole_day(Pjm4Of5), mean_kw(&[57, 56, 53, 52]));
}

#[test]
fn saturdays_stand_apart_from_sundays_except_under_caiso() {
    let found = |baseline, day| baseline_kw(rising(day, 100.0), order(day, day, 0.2), baseline, Default::default());
    assert_near(found(Caiso10In10, 61), mean_kw(&[55, 54, 48, 47]));
    assert_near(found(Pjm4Of5, 61), mean_kw(&[54, 47]));
    assert_near(found(Nyiso5Of10, 62), mean_kw(&[55, 48]));
}

#[test]
fn a_day_with_an_order_or_a_gap_in_the_hours_is_passed_over_and_five_days_are_enough() {
    let holed = |first_day| {
        let is_gap = move |day, hour| day < first_day || [(56, 15), (53, 3)].contains(&(day, hour));
        let mut panel =
            panel(1, DAY + 1, |_, day, hour| if is_gap(day, hour) { f64::NAN } else { f64::from(100 + day) });
        panel.add_order(None, timed(57, 6..7)).unwrap();
        panel
    };
    let rule = RuleOptions { adjust_cap: Some(0.0), ..Default::default() };
    assert_near(baseline_kw(holed(49), timed(DAY, 14..18), Caiso10In10, rule), mean_kw(&[53, 52, 51, 50, 49]));
    let options = Options { baseline: Caiso10In10, ..Options::default() };
    assert_eq!(respond(&mut holed(50), timed(DAY, 14..18), &options).rows()[0].grade, Grade::NoBaseline);
}

#[test]
fn options_set_the_counts_the_hours_and_the_cap() {
    let found = |baseline, rule| baseline_kw(rising(DAY, 250.0), timed(DAY, 14..18), baseline, rule);
    let own = RuleOptions::default();
    assert_near(
        found(Nyiso5Of10, RuleOptions { working_days: Some(4), working_kept: Some(2), ..own }),
        mean_kw(&[56, 53]),
    );
    assert_near(found(Pjm4Of5, RuleOptions { adjust_cap: Some(0.1), ..own }), 1.1 * mean_kw(&[57, 56, 53, 52]));
    assert_near(found(Pjm4Of5, RuleOptions { adjust_from_hours: Some(2), adjust_to_hours: Some(0), ..own }), 204.0);

    let refusal = |baseline, rule| Options { baseline, rule, ..Options::default() }.check().unwrap_err();
    assert!(refusal(Pjm4Of5, RuleOptions { working_kept: Some(6), ..own }).message().contains("keep 6 of the last 5"));
    assert!(
        refusal(Baseline::Adaptive, RuleOptions { other_days: Some(3), ..own }).message().contains("market's rule")
    );
}
