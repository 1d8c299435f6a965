//! `gridlens profile response` on orders with times: their files, weather, savings and audit trail.

use gridlens::profile::{Date, Time};

use crate::common::real_data;
use crate::desk::Desk;
use crate::profile::cells;

const RESPONSE: &str = "gridlens profile response load.csv --orders orders.csv";
const ORDER: &str = "from,to,required_cut\n2021-02-10T17:15,2021-02-10T19:45,0.1\n";

fn celsius(day: i32) -> i32 {
    if day >= 36 { -15 } else { day * 7 % 17 - 14 }
}

/// A table with a row every `minutes` from 4 January to 10 February 2021, whose cells follow from the day and the minute.
fn table(header: &str, minutes: usize, cells: impl Fn(i32, i32) -> String) -> String {
    let start = Time::midnight(Date::new(2021, 1, 4).unwrap());
    let rows = (0..38 * 1440).step_by(minutes).map(|at| format!("{},{}\n", start + at, cells(at / 1440, at % 1440)));
    format!("timestamp,{header}\n{}", rows.collect::<String>())
}

/// Two estates draw 160 kW, and 4 kW more for each degree of frost. The first cuts 40 kW under the order: 100 kWh.
fn estates() -> Desk {
    let desk = Desk::new();
    let load = table("alder,birch", 15, |day, minute| {
        let (kw, is_ordered) = (160 - 4 * celsius(day), day == 37 && (1035..1185).contains(&minute));
        format!("{},{kw}", kw - if is_ordered { 40 } else { 0 })
    });
    desk.write("load.csv", load);
    desk.write("weather.csv", table("airport", 60, |day, _| celsius(day).to_string()));
    desk.write("orders.csv", ORDER);
    desk
}

fn numbers(csv: &str, column: &str) -> Vec<f64> {
    cells(csv, &[column]).iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn an_order_of_a_few_cold_hours_gets_its_saving_its_curves_and_its_page() {
    let desk = estates();
    let rows = desk.succeeds(&format!("{RESPONSE} --weather weather.csv --curves curves.csv --report page.html"));
    let times = "2021-02-10T17:15 2021-02-10T19:45 2.5";
    assert_eq!(cells(&rows, &["grade", "from", "to", "hours"]), [format!("full {times}"), format!("none {times}")]);
    let [saved, low, high] = ["saved_kwh", "saved_low_kwh", "saved_high_kwh"].map(|column| numbers(&rows, column));
    assert!((saved[0] - 100.0).abs() < 3.0 && low[0] < 100.0 && 100.0 < high[0] && saved[1].abs() < 3.0, "{rows}");

    // As an auditor would: the weighted load of the days used, plus each correction.
    let (curves, first_day) = (desk.read("curves.csv"), Date::new(2021, 1, 4).unwrap());
    assert_eq!(cells(&curves, &["site", "timestamp"])[9..11], ["alder 2021-02-10T19:30", "birch 2021-02-10T17:15"]);
    let [days, weights] = ["days_used", "day_weights"].map(|column| cells(&curves, &[column]).remove(0));
    let kw = |date: &str| (0..38).find(|&day| (first_day + day).to_string() == date).map(|day| 160 - 4 * celsius(day));
    let terms = days.split(' ').zip(weights.split(' '));
    let usual_kw: f64 = terms.map(|(date, weight)| f64::from(kw(date).unwrap()) * weight.parse::<f64>().unwrap()).sum();
    let corrections = ["weather_kw", "last_hours_kw", "last_day_kw", "newest_day_kw", "median_kw"];
    let added_kw = usual_kw + corrections.iter().map(|column| numbers(&curves, column)[0]).sum::<f64>();
    assert!((added_kw - numbers(&rows, "baseline_kw")[0]).abs() < 1e-3, "{added_kw}");

    let day = desk.succeeds(&format!("{RESPONSE} --weather weather.csv --by day"));
    assert!((numbers(&day, "saved_low_kwh")[0] - low[0] - low[1]).abs() < 0.01);
    let page = desk.read("page.html");
    let places =
        ["Sites that failed", "birch, 2021-02-10", "Savings", "alder, 2021-02-10"].map(|text| page.find(text).unwrap());
    assert!(places.is_sorted(), "{places:?}");
}

#[test]
fn orders_and_weather_as_people_save_them_give_the_same_rows() {
    let desk = estates();
    let rows = |more: &str| desk.succeeds(&format!("{RESPONSE} --weather weather.csv {more}"));
    let clean = rows("");
    for orders in [
        "Start;End;Cut (%);Notice\r\n10.02.2021 17:15;10.02.2021 19:45;10;\r\n",
        "date,start,end,required_cut\n2021-02-10,17:15,19:45,0.1\n",
        "from,to,required_cut\n2021-02-10 17:15:00,2021-02-10 19:45:00,10%\n",
    ] {
        desk.write("orders.csv", orders);
        assert_eq!(rows(""), clean, "{orders}");
    }
    let by_option = "--from 2021-02-10T17:15 --to 2021-02-10T19:45 --required-cut 0.1 --weather weather.csv";
    assert_eq!(desk.succeeds(&format!("gridlens profile response load.csv {by_option}")), clean);

    let fahrenheit = |day| 32.0 + 1.8 * f64::from(celsius(day));
    desk.write(
        "weather.csv",
        table("Temperature (°F),Humidity (%)", 60, |day, _| format!("{:.1},80", fahrenheit(day))),
    );
    assert_eq!(rows(""), clean);
    desk.write("sites.csv", "id,station\nalder,Airport\nbirch,airport\n");
    desk.write("weather.csv", table("harbour,airport", 60, |day, _| format!("3,{}", celsius(day))));
    assert_eq!(rows("--sites sites.csv"), clean);
    let long = table("station,temperature", 60, |day, _| format!("airport,{}", celsius(day)));
    desk.write("weather.csv", long + "2021-02-10T23:00,harbour,3\n");
    assert_eq!(rows("--sites sites.csv"), clean);
}

#[test]
fn dates_and_times_may_share_a_file_and_a_notice_takes_its_days_out() {
    let desk = estates();
    desk.write("orders.csv", "from,to,notice,required_cut\n2021-02-03,2021-02-03,,0.1\n2021-02-10T17:15,2021-02-11T00:00,2021-02-09T12:00,0.1\n");
    let rows = desk.succeeds(&format!("{RESPONSE} --curves curves.csv"));
    assert_eq!(
        cells(&rows, &["from", "to"])[1..3],
        ["2021-02-03T00:00 2021-02-04T00:00", "2021-02-10T17:15 2021-02-11T00:00"]
    );
    let days = cells(&desk.read("curves.csv"), &["days_used"]).pop().unwrap();
    assert!(days.ends_with("2021-02-02 2021-02-04 2021-02-05 2021-02-08"), "{days}");
}

#[test]
fn missing_weather_is_said_and_noted() {
    let desk = estates();
    desk.says(RESPONSE, 0, "no weather");
    let weather = desk.read("weather.csv");
    desk.write("weather.csv", &weather[..weather.find("2021-02-10").unwrap()]);
    let said = "weather.csv: no weather for 2 of 2 rows";
    let rows = String::from_utf8(desk.says(&format!("{RESPONSE} --weather weather.csv"), 0, said).stdout).unwrap();
    assert!(cells(&rows, &["note"]).iter().all(|note| note.contains("no weather")), "{rows}");
    desk.says("gridlens profile abnormal load.csv --weather weather.csv", 0, "no weather for 2 site-days");
}

#[test]
fn bad_orders_and_weather_are_named_by_line_or_column() {
    let desk = estates();
    for (line, cause) in [
        ("2021-02-09T06:10,2021-02-09T09:00,0.1", "06:10 is not on an edge of the 15-minute intervals"),
        ("2021-02-09T09:00,2021-02-09T06:00,0.1", "ends before it begins"),
        ("2021-02-09T06:00,soon,0.1", "soon"),
    ] {
        desk.write("orders.csv", format!("{ORDER}{line}\n"));
        desk.fails(RESPONSE, 1, "line 3");
        desk.fails(RESPONSE, 1, cause);
    }
    desk.write("orders.csv", ORDER);
    desk.fails(&format!("{RESPONSE} --method clusters"), 1, "clusters compare whole days");
    desk.fails(&format!("{RESPONSE} --from 2021-02-10T18:00"), 1, "--from chooses whole days");
    desk.fails(&format!("{RESPONSE} --adjust-cap 0.4"), 1, "a market's rule");

    let with_weather = format!("{RESPONSE} --weather weather.csv");
    desk.write("weather.csv", table("airport", 60, |day, minute| (55 + day % 9 + minute / 240).to_string()));
    desk.fails(&with_weather, 1, "column \"airport\"");
    desk.fails(&with_weather, 1, "°F");
    desk.write("weather.csv", table("harbour,airport", 60, |_, _| "3,4".into()));
    desk.fails(&with_weather, 1, "give --sites with a column \"station\"");
    desk.write("sites.csv", "id,station\nalder,airport\nbirch,hill\n");
    desk.fails(&format!("{with_weather} --sites sites.csv"), 1, "line 3: station \"hill\" is unknown");
}

/// The load of Hydro-Québec's heated homes, with its holidays and orders.
fn heated_homes() -> (String, String) {
    let homes = real_data("events").join("lcpr").display().to_string();
    let files =
        format!("'{homes}_load.csv.gz' --holidays '{homes}_holidays.csv' --orders '{homes}_orders.csv' -o rows.csv");
    (files, format!("--weather '{homes}_weather.csv.gz'"))
}

#[needs_data::test]
fn real_orders_saved_about_what_a_regression_with_hindsight_gives() {
    let (files, weather) = heated_homes();
    let saved_kwh =
        Desk::new().json(&format!("gridlens profile response {files} {weather}"))["saved_kwh"].as_f64().unwrap();
    assert!((0.92..1.11).contains(&(saved_kwh / 60_500.0)), "{saved_kwh}");
}

#[needs_data::test]
fn the_coldest_days_of_heated_homes_are_not_abnormal_with_weather() {
    let ((files, weather), desk) = (heated_homes(), Desk::new());
    // From 3 to 5 February 2023, the homes drew 1.5 to 2 times their usual load.
    let found = desk.json(&format!("gridlens profile abnormal {files} {weather} --from 2023-02-03 --to 2023-02-05"));
    let [load_kw, usual_kw] = ["load_kw", "usual_kw"].map(|column| numbers(&desk.read("rows.csv"), column));
    assert_eq!(found["site_days_flagged"], 0);
    assert!(load_kw.iter().zip(usual_kw).all(|(load_kw, usual_kw)| load_kw / usual_kw < 1.15), "{load_kw:?}");
}
