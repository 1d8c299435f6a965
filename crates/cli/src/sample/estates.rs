//! Simulated estates of heated homes: a winter of hourly load, its weather, and three orders of a few hours.

use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use gridlens::base::Rng;
use gridlens::profile::{Date, Time};

use super::folder::Folder;

/// Each estate with its number of homes, and the share of its load that it gives up under an order.
const ESTATES: [(&str, f64, f64); 6] = [
    ("alder", 60.0, 0.45),
    ("birch", 110.0, 0.35),
    ("cedar", 85.0, 0.0),
    ("larch", 40.0, 0.5),
    ("maple", 150.0, 0.12),
    ("rowan", 70.0, 0.3),
];

/// Hours are numbered from Monday, 4 November 2024.
const FIRST_HOUR_UNIX_S: i64 = 1_730_678_400;
const HOURS: i32 = 84 * 24;
/// Two evenings and a morning of the winter's coldest spell. Each is announced at noon of the day before.
const ORDERS: [Range<i32>; 3] = [78 * 24 + 16..78 * 24 + 20, 79 * 24 + 6..79 * 24 + 9, 79 * 24 + 16..79 * 24 + 20];

pub fn write(folder: &mut Folder) -> Result<()> {
    let start = Time::midnight(Date::new(2024, 11, 4)?);
    let time = |hour: i32| (start + 60 * hour).to_string();
    let header = ["from", "to", "notice", "required_cut"];
    let mut csv = folder.csv("profile/peaks.csv", "three orders of a few hours in a cold spell", header)?;
    for Range { start, end } in ORDERS {
        csv.text(&time(start)).text(&time(end)).text(&time(start / 24 * 24 - 12)).exact(0.2).end_row()?;
    }
    csv.finish()?;

    let mut csv = folder.csv("profile/weather.csv", "the outside temperature in °C", ["timestamp", "temperature"])?;
    for hour in 0..HOURS {
        csv.integer(FIRST_HOUR_UNIX_S + 3600 * i64::from(hour)).number(celsius(hour), 1).end_row()?;
    }
    csv.finish()?;

    let header = ["timestamp"].into_iter().chain(ESTATES.map(|estate| estate.0));
    let mut csv = folder.csv("profile/estates.csv", "the hourly kW of 6 heated estates under those orders", header)?;
    for hour in 0..HOURS {
        csv.integer(FIRST_HOUR_UNIX_S + 3600 * i64::from(hour));
        (0..ESTATES.len()).fold(&mut csv, |csv, estate| csv.number(kw(estate, hour), 1)).end_row()?;
    }
    csv.finish()
}

/// It grows colder through the winter, with spells of a few days and a daily swing.
fn celsius(hour: i32) -> f64 {
    let days = f64::from(hour) / 24.0;
    let wave = |period_days: f64, coldest_day: f64| -libm::cos(TAU * (days - coldest_day) / period_days);
    5.0 - 0.15 * days + 5.0 * wave(11.3, 79.0) + 3.0 * wave(4.7, 79.0) + 3.0 * wave(1.0, 0.2)
}

fn kw(estate: usize, hour: i32) -> f64 {
    let (_, homes, cut) = ESTATES[estate];
    let heating_kw = 0.11 * (16.0 - (celsius(hour) + celsius(hour - 6)) / 2.0).max(0.0);
    let living_kw = match hour % 24 {
        6..9 | 16..21 => 1.5,
        9..16 if hour / 24 % 7 >= 5 => 1.2,
        _ => 0.7,
    };
    let noise = |item: i32| 1.0 + 0.025 * Rng::for_item(100 + estate as u64, item as u64).normal();
    let kept = if ORDERS.iter().any(|order| order.contains(&hour)) { 1.0 - cut } else { 1.0 };
    homes * (heating_kw + living_kw) * kept * noise(hour) * noise(HOURS + hour / 24)
}
