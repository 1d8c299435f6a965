//! Simulated factories: ten weeks of hourly load, four that misbehave in February, and an order in March.

use anyhow::Result;
use gridlens::base::Rng;
use gridlens::profile::Date;

use super::folder::Folder;

const SITES: usize = 36;
/// Each industry with its night load and its weekend load, as shares of a working day's.
const INDUSTRIES: [(&str, f64, f64); 3] = [("cement", 0.8, 0.9), ("furniture", 0.15, 0.2), ("textiles", 0.45, 0.5)];
const REGIONS: [&str; 4] = ["harbour", "hills", "north", "river"];

/// Days are numbered from Monday, 30 December 2024.
const FIRST_DAY_UNIX_S: i64 = 1_735_516_800;
const DAYS: i32 = 67;
const HOLIDAYS: [i32; 4] = [2, 30, 31, 32];
const WORKING_SATURDAY: i32 = 40;
const MISBEHAVING: std::ops::Range<i32> = 57..60;
const ORDERED: std::ops::Range<i32> = 63..67;

pub fn write(folder: &mut Folder) -> Result<()> {
    let first_day = Date::new(2024, 12, 30)?;
    let date = |day: i32| (first_day + day).to_string();
    let id = |site: usize| format!("{}-{:02}", INDUSTRIES[site % 3].0, site / 3 + 1);

    let mut csv = folder.csv("profile/sites.csv", "36 factories", ["id", "industry", "region", "capacity_kw"])?;
    for site in 0..SITES {
        csv.text(&id(site))
            .text(INDUSTRIES[site % 3].0)
            .text(REGIONS[site / 2 % 4])
            .exact(capacity_kw(site))
            .end_row()?;
    }
    csv.finish()?;

    let mut csv = folder.csv("profile/holidays.csv", "their holidays, and a working Saturday", ["date", "kind"])?;
    for (day, kind) in HOLIDAYS.map(|day| (day, "holiday")).into_iter().chain([(WORKING_SATURDAY, "working")]) {
        csv.text(&date(day)).text(kind).end_row()?;
    }
    csv.finish()?;

    let header = ["from", "to", "required_cut", "level"];
    let mut csv = folder.csv("profile/orders.csv", "an order to halve load for four days", header)?;
    csv.text(&date(ORDERED.start)).text(&date(ORDERED.end - 1)).exact(0.5).text("orange").end_row()?;
    csv.finish()?;

    let header = ["timestamp".to_owned()].into_iter().chain((0..SITES).map(id));
    let mut csv =
        folder.csv("profile/load.csv", "their hourly kW; four misbehave from 25 to 27 February 2025", header)?;
    for hour in 0..24 * DAYS {
        csv.integer(FIRST_DAY_UNIX_S + 3600 * i64::from(hour));
        (0..SITES).fold(&mut csv, |csv, site| csv.number(kw(site, hour / 24, hour % 24), 1)).end_row()?;
    }
    csv.finish()
}

fn capacity_kw(site: usize) -> f64 {
    [250.0, 400.0, 630.0, 1250.0, 800.0][site % 5]
}

fn kw(site: usize, day: i32, hour: i32) -> f64 {
    let usual = |hour| usual_kw(site, day, hour);
    match site {
        4 if MISBEHAVING.contains(&day) && hour < 6 => usual(hour + 9),
        8 if MISBEHAVING.contains(&day) => usual((hour + 12) % 24),
        12 if MISBEHAVING.contains(&day) => 1.5 * usual(hour),
        20 if day == MISBEHAVING.start => usual(0),
        10 if ORDERED.contains(&day) => 0.0,
        _ if ORDERED.contains(&day) => usual(hour) * [0.3, 0.2, 0.98, 0.35, 0.7, 0.4, 0.1][site % 7],
        _ => usual(hour),
    }
}

fn usual_kw(site: usize, day: i32, hour: i32) -> f64 {
    let (_, night, weekend) = INDUSTRIES[site % 3];
    let working = day == WORKING_SATURDAY || (day % 7 < 5 && !HOLIDAYS.contains(&day));
    let busy = match hour {
        7 | 12 | 18 => 0.6,
        8..18 => 1.0,
        _ => 0.0,
    };
    let share = night + busy * (if working { 1.0 } else { weekend } - night);
    let noise = |item: i32| 1.0 + 0.04 * Rng::for_item(site as u64, item as u64).normal();
    0.6 * capacity_kw(site) * share * noise(25 * day + 24) * noise(25 * day + hour)
}
