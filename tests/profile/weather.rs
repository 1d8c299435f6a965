//! Weather in both analyses.

use std::ops::Range;

use gridlens::base::Rng;
use gridlens::profile::{Panel, Temperatures};

use crate::simulated::{FIRST_DAY_MS, HOUR_MS, find, grade, order, panel, timed};

/// A Wednesday with eight weeks before it.
const DAY: i32 = 58;

/// Each day has its own temperature from -14 to 2 °C, except the last.
fn celsius(day: i32, last: f64) -> f64 {
    if day == DAY { last } else { 2.0 - 16.0 * Rng::for_item(99, day as u64).unit() }
}

/// Sites that draw 40 kW, and 5 kW more for each degree below 15 °C.
fn heated(n_sites: usize, celsius: impl Fn(usize, i32) -> f64) -> Panel {
    panel(n_sites, DAY + 1, |site, day, hour| {
        let noise = 1.0 + 0.02 * Rng::for_item(site as u64, (24 * day + hour) as u64).normal();
        (40.0 + 5.0 * (15.0 - celsius(site, day))) * noise
    })
}

fn add(
    panel: &mut Panel,
    station: Option<&str>,
    hours: impl Iterator<Item = i32>,
    celsius: impl Fn(i32) -> f64,
) -> gridlens::Result<()> {
    let (times_ms, celsius): (Vec<i64>, Vec<f64>) =
        hours.map(|hour| (FIRST_DAY_MS + i64::from(hour) * HOUR_MS, celsius(hour))).unzip();
    panel.add_weather(station, Temperatures { times_ms: &times_ms, utc_offsets_s: &[], celsius: &celsius })
}

const ALL_HOURS: Range<i32> = 0..24 * (DAY + 1);

#[test]
fn a_warm_day_is_no_cut_at_a_site_that_has_its_stations_weather() {
    // It is warm at the first two sites, but the second names no station. It is cold at the third.
    let mut panel = heated(3, |site, day| celsius(day, if site < 2 { 4.0 } else { -14.0 }));
    for (site, station, last) in [("s0", "south", 4.0), ("s2", "north", -14.0)] {
        add(&mut panel, Some(station), ALL_HOURS, |hour| celsius(hour / 24, last)).unwrap();
        panel.set_station(site, station).unwrap();
    }
    let rows = grade(&mut panel, order(DAY, DAY, 0.2));
    assert!(rows[0].cut.abs() < 0.05 && rows[2].cut.abs() < 0.05, "{} {}", rows[0].cut, rows[2].cut);
    assert_eq!((rows[0].lacks_weather, rows[1].lacks_weather), (false, true));
    assert!(rows[1].cut > 0.15, "{}", rows[1].cut);
}

#[test]
fn a_gap_of_six_hours_is_filled_and_a_longer_one_is_reported() {
    let lacks_weather = |gap: Range<i32>| {
        let mut panel = heated(1, |_, day| celsius(day, 0.0));
        let hours = ALL_HOURS.filter(|hour| !gap.contains(&(hour - 24 * DAY)));
        add(&mut panel, None, hours, |hour| celsius(hour / 24, 0.0)).unwrap();
        grade(&mut panel, timed(DAY, 14..18))[0].lacks_weather
    };
    assert_eq!([lacks_weather(13..19), lacks_weather(12..19)], [false, true]);
}

#[test]
fn weather_in_any_order_and_with_error_codes_gives_the_same_row() {
    let real = |hour: i32| celsius(hour / 24, -10.0) + f64::from(hour % 24) / 8.0;
    let mut whole = heated(1, |_, day| celsius(day, -10.0));
    let mut pieces = whole.clone();
    add(&mut whole, None, ALL_HOURS, real).unwrap();
    add(&mut pieces, None, 500..900, |_| 20.0).unwrap();
    for hours in [1000..ALL_HOURS.end, 0..333, 333..1000] {
        add(&mut pieces, None, hours.rev(), real).unwrap();
    }
    add(&mut pieces, None, 1400..1404, |hour| [-999.0, 9999.0, f64::NAN, 99.9][hour as usize % 4]).unwrap();
    assert_eq!(grade(&mut pieces, timed(DAY, 6..9)), grade(&mut whole, timed(DAY, 6..9)));
}

#[test]
fn fahrenheit_and_an_unknown_station_are_refused() {
    let mut panel = heated(1, |_, _| 0.0);
    let refusal = add(&mut panel, Some("airport"), 0..24, |hour| f64::from(50 + hour)).unwrap_err();
    assert!(refusal.message().contains("may be in °F"), "{refusal}");
    assert!(panel.set_station("s0", "airport").unwrap_err().message().contains("\"airport\" is unknown"));
}

#[test]
fn a_cold_day_is_not_abnormal_production_and_as_much_load_on_a_mild_one_is() {
    // The weather has been steady, and one heated site has no peers to excuse it.
    let steady = |day: i32, last: f64| if day == DAY { last } else { f64::from(day * 7 % 5) };
    let is_flagged = |reported: Option<f64>| {
        let mut panel = heated(1, |_, day| steady(day, -20.0));
        if let Some(last) = reported {
            add(&mut panel, None, ALL_HOURS, |hour| steady(hour / 24, last)).unwrap();
        }
        find(&panel, DAY, DAY).rows()[0].reason.is_abnormal()
    };
    assert_eq!([None, Some(-20.0), Some(2.0)].map(is_flagged), [true, false, true]);
}
