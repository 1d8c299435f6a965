//! Simulated sites. Days are numbered from Monday, 4 January 2021.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::profile::abnormal::Abnormal;
use gridlens::profile::response::{self, Response};
use gridlens::profile::{Date, Order, Panel, Readings, Site, Time, TimedOrder};

pub const HOUR_MS: i64 = 3_600_000;
pub const FIRST_DAY_MS: i64 = 1_609_718_400_000;

pub fn date(day: i32) -> Date {
    Date::new(2021, 1, 4).unwrap() + day
}

/// 200 kW from 08:00 to 20:00 on weekdays and 40 kW otherwise: a weekday's mean is 120 kW.
pub fn shifts(day: i32, hour: i32) -> f64 {
    if day % 7 < 5 && (8..20).contains(&hour) { 200.0 } else { 40.0 }
}

/// The same, with 3 % of noise on each day and on each hour.
pub fn noisy_shifts(site: usize, day: i32, hour: i32) -> f64 {
    let noise = |item: i32| 1.0 + 0.03 * Rng::for_item(site as u64, item as u64).normal();
    shifts(day, hour) * noise(day * 25 + 24) * noise(day * 25 + hour)
}

/// What solar panels of `peak_kw` make from 06:00 to 18:00. Days are from fully dark to clear, and most are bright.
pub fn solar(peak_kw: f64, site: usize, day: i32, hour: i32) -> f64 {
    let clearness = Rng::for_item(1000 + site as u64, day as u64).unit().sqrt();
    peak_kw * clearness * libm::sin(f64::from(hour - 6) / 12.0 * std::f64::consts::PI).max(0.0)
}

/// Sites `s0`, `s1` and so on, of 300 kW, in three regions, with `kw(site, day, hour)` for `n_days` days.
pub fn panel(n_sites: usize, n_days: i32, kw: impl Fn(usize, i32, i32) -> f64) -> Panel {
    panel_of(Some(300.0), n_sites, n_days, kw)
}

/// The same, with another capacity or none.
pub fn panel_of(capacity_kw: Option<f64>, n_sites: usize, n_days: i32, kw: impl Fn(usize, i32, i32) -> f64) -> Panel {
    let mut panel = Panel::new();
    let times_ms: Vec<i64> = (0..24 * n_days).map(|hour| FIRST_DAY_MS + i64::from(hour) * HOUR_MS).collect();
    for site in 0..n_sites {
        let (id, region) = (format!("s{site}"), ["west", "east", "north"][site % 3].into());
        panel.add_site(Site { id: id.clone(), industry: "glass".into(), region, capacity_kw }).unwrap();
        let kw: Vec<f64> = (0..24 * n_days).map(|hour| kw(site, hour / 24, hour % 24)).collect();
        panel.add_load(&id, hourly(&times_ms, &kw)).unwrap();
    }
    panel
}

pub fn hourly<'a>(times_ms: &'a [i64], kw: &'a [f64]) -> Readings<'a> {
    Readings { times_ms, utc_offsets_s: &[], kw, interval_ms: HOUR_MS }
}

pub fn order(first: i32, last: i32, required_cut: f64) -> Order {
    Order { first: date(first), last: date(last), required_cut }
}

/// The start of an hour of a day. Hours past 24 lie on later days.
pub fn at(day: i32, hour: i32) -> Time {
    Time::midnight(date(day)) + 60 * hour
}

/// An order to cut by a fifth for some hours, with no notice.
pub fn timed(day: i32, hours: std::ops::Range<i32>) -> TimedOrder {
    TimedOrder { from: at(day, hours.start), to: at(day, hours.end), notice: None, required_cut: 0.2 }
}

/// Gives all sites an order, and grades its days.
pub fn respond(panel: &mut Panel, order: impl Into<TimedOrder>, options: &response::Options) -> Response {
    let order = order.into();
    panel.add_order(None, order).unwrap();
    Response::judge(panel, order.days(), options, Control::NONE).unwrap()
}

pub fn grade(panel: &mut Panel, order: impl Into<TimedOrder>) -> Vec<response::Row> {
    respond(panel, order, &response::Options::default()).rows().to_vec()
}

pub fn find(panel: &Panel, first: i32, last: i32) -> Abnormal {
    Abnormal::find(panel, date(first)..=date(last), &Default::default(), Control::NONE).unwrap()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-5 * expected.abs().max(1.0), "{found} is not {expected}");
}
