//! `gridlens monitor`.

use serde_json::{Value, json};

use crate::common::real_data;
use crate::desk::Desk;

/// A row of a pump whose flow is twice its speed.
fn readings(row: usize) -> (usize, f64) {
    let speed = 50 + row * 7 % 31;
    (speed, 2.0 * speed as f64 + (row % 3) as f64 / 4.0)
}

/// So many minutes of that pump, as `line` writes each from its hour, minute, speed and flow. Row 20 may send a code.
fn log(header: &str, rows: usize, has_code: bool, line: impl Fn(usize, usize, usize, f64) -> String) -> String {
    let row = |row: usize| {
        let (speed, flow) = readings(row);
        line(row / 60, row % 60, speed, if has_code && row == 20 { 65_535.0 } else { flow }) + "\n"
    };
    format!("{header}\n{}", (0..rows).map(row).collect::<String>())
}

fn plain(rows: usize, has_code: bool) -> String {
    log("time,speed,flow", rows, has_code, |hour, minute, speed, flow| {
        format!("2025-03-13 {hour:02}:{minute:02},{speed},{flow}")
    })
}

/// A desk with that pump's history and its monitor, and a run with one error code.
///
/// The small budget keeps the log's recurring peaks well under the threshold.
fn fitted() -> Desk {
    let desk = Desk::new();
    desk.write("healthy.csv", plain(310, false));
    desk.write("run.csv", plain(40, true));
    desk.says("gridlens monitor fit healthy.csv --false-alarms 0.01 -o model", 0, "310 rows are too few to vouch");
    desk
}

fn field(listing: &Value, key: &str) -> Vec<Value> {
    listing.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn the_samples_planted_faults_are_found_and_the_hidden_one_by_shelving() {
    let desk = Desk::new();
    desk.succeeds("gridlens sample . && gridlens monitor fit monitor/healthy.csv --false-alarms 1/week -o model");
    let evaluate = "gridlens monitor evaluate model monitor/week.csv --incidents monitor/incidents.csv";
    let found = desk.json(evaluate);
    assert_eq!(field(&found["outcomes"], "caught"), [true, true, true, true, false]);
    let blamed =
        |found: &Value, at: usize| found["outcomes"][at]["tags"].as_str().unwrap().split(';').next().map(String::from);
    let tags = ["pressure_bar", "flow_m3h", "power_kw", "bearing_celsius"].map(|tag| Some(tag.to_owned()));
    assert_eq!([0, 1, 2, 3].map(|at| blamed(&found, at)), tags);
    assert!(found["false_alarms"].as_u64().unwrap() <= 1, "the budget is one in a week");

    let shelved = desk.json(&format!("{evaluate} --shelve 'Bearing Celsius'"));
    // The mount's incident lies inside the bearing's, so its alarm starts in both.
    assert_eq!(field(&shelved["outcomes"], "caught"), [true; 5]);
    assert_eq!([3, 4].map(|at| blamed(&shelved, at).unwrap()), ["vibration_mm_s"; 2]);
    let about = desk.json("gridlens inspect model");
    assert_eq!((&about["kind"], &about["step"]), (&json!("monitor"), &json!("5m")));
}

#[test]
fn rows_and_events_are_spelled_as_the_file_spells_them() {
    let desk = fitted();
    let line = |hour, minute, speed, flow: f64| {
        format!("{};x;13.03.2025;{hour}:{minute:02};{speed}", flow.to_string().replace('.', ","))
    };
    desk.write("german.csv", log("FLOW;note;Date;Time;Speed", 40, true, line));
    let rows = desk.succeeds("gridlens monitor run model german.csv --events events.csv");
    assert_eq!(
        desk.read("events.csv"),
        "from,to,rows,peak,tags,reason\n13.03.2025 0:20,13.03.2025 0:25,6,10,FLOW,error code\n"
    );
    let lines: Vec<&str> = rows.lines().collect();
    assert_eq!((lines.len(), lines[0]), (41, "note,Date,Time,score,alarm,tag,reason,expected"));
    let (row, expected) = lines[21].rsplit_once(',').unwrap();
    assert_eq!(row, "x,13.03.2025,0:20,10,1,FLOW,error code");
    assert!((expected.parse::<f64>().unwrap() - readings(20).1).abs() < 1.0);

    // A report takes the rows one at a time.
    assert_eq!(desk.succeeds("gridlens monitor run model german.csv --events events.csv --report page.html"), rows);
}

#[test]
fn incidents_are_times_or_days_like_the_files_or_else_row_numbers() {
    let desk = fitted();
    desk.write(
        "incidents.csv",
        "Start,End,note\n2025-03-13 00:18,2025-03-13 00:21\n2025-03-12 00:00,2025-03-12 23:59,before\n",
    );
    let evaluate = "gridlens monitor evaluate model run.csv --incidents incidents.csv";
    desk.says(evaluate, 0, "no row of run.csv lies in 1 incident");
    let found = desk.json(evaluate);
    assert_eq!((&found["incidents"], &found["caught"], &found["false_alarms"]), (&json!(2), &json!(1), &json!(0)));
    assert_eq!(field(&found["outcomes"], "delay"), [json!("2m"), Value::Null]);
    desk.write("incidents.csv", "from,to\n2025-03-13,2025-03-13\n");
    assert_eq!(desk.json(evaluate)["outcomes"][0]["rows"], 40);
    desk.write("incidents.csv", "from,to\n");
    assert_eq!(desk.json(evaluate)["false_alarms"], 1);
    desk.write("incidents.csv", "from,to\n2025-03-13T00:18Z,2025-03-13T00:21Z\n");
    desk.fails(evaluate, 1, "give --timezone");

    // A tag called T is a temperature, and no time.
    let untimed = |rows, has_code| log("T,flow", rows, has_code, |_, _, speed, flow| format!("{speed},{flow}"));
    desk.write("healthy.csv", untimed(310, false));
    desk.write("run.csv", untimed(40, true));
    desk.says("gridlens monitor fit healthy.csv -o model", 0, "each row is judged by itself");
    desk.write("incidents.csv", "from,to\n19,21\n");
    assert_eq!(desk.json(evaluate)["outcomes"][0]["delay"], "2 rows");
    let alarms = desk.json("gridlens monitor run model run.csv -o rows.csv")["first_alarms"].clone();
    assert!(field(&alarms, "from").contains(&json!("21")), "{alarms}");
}

#[test]
fn options_in_time_and_the_order_of_the_columns_reach_the_model() {
    let desk = fitted();
    let about =
        desk.json("gridlens monitor fit healthy.csv --false-alarms 3/hour --on-delay 10m --off-delay 2 -o other");
    let rate = about["false_alarms_in_1000_rows"].as_f64().unwrap();
    assert_eq!((rate.round(), &about["on_delay_rows"], &about["off_delay_rows"]), (50.0, &json!(10), &json!(2)));
    assert_eq!(desk.json("gridlens monitor fit healthy.csv --independent -o other")["rows_are"], "independent");
    desk.succeeds(
        "awk -F, '{ print $3 FS $1 FS $2 }' healthy.csv | gridlens monitor fit - --false-alarms 0.01 -o other",
    );
    let [plain, swapped] =
        ["model", "other"].map(|model| desk.succeeds(&format!("gridlens monitor run {model} run.csv")));
    assert_eq!(plain, swapped);
}

#[test]
fn bad_input_is_named() {
    let desk = fitted();
    desk.write("short.csv", plain(20, false));
    desk.write("still.csv", log("a,b", 99, false, |_, _, _, _| "1.5,2.5".to_owned()));
    desk.write("swapped.csv", plain(99, false).replace("00:30", "00:32"));
    desk.write(
        "slow.csv",
        log("time,speed,flow", 20, false, |_, hour, speed, flow| format!("2025-03-13 {hour}:00,{speed},{flow}")),
    );
    desk.succeeds("cut -d, -f1,2 run.csv > lacking.csv && cut -d, -f2,3 run.csv > untimed.csv");
    for (line, words) in [
        ("fit short.csv -o out", "too short: it has 20 rows"),
        ("fit still.csv -o out", "no tag varies"),
        ("fit swapped.csv -o out", "line 33, column \"time\": \"2025-03-13 00:31\" is out of order"),
        ("fit healthy.csv --independent --false-alarms 1/day -o out", "a budget in time needs"),
        ("run model swapped.csv -o out", "out of order"),
        ("run model lacking.csv -o out", "\"flow\""),
        ("run model untimed.csv -o out", "no column of dates and times"),
        ("run model slow.csv -o out", "line 19: the rows are 3600 s apart"),
        ("run model run.csv --shelve flwo -o out", "no tag \"flwo\""),
    ] {
        desk.fails(&format!("gridlens monitor {line}"), 1, words);
    }
    assert!(!desk.path("out").exists());
    desk.write("healthy.csv", plain(310, true));
    desk.says("gridlens monitor fit healthy.csv -o model", 0, "tag \"flow\" has 1 impossible reading");
    desk.write(
        "dead.csv",
        log("time,speed,flow", 9, false, |_, minute, speed, _| format!("2025-03-13 00:0{minute},{speed},")),
    );
    desk.says("gridlens monitor run model dead.csv", 0, "for want of any reading: flow");
}

#[needs_data::test]
fn every_attack_on_the_water_network_is_caught_within_the_budget() {
    let (desk, water) = (Desk::new(), real_data("telemetry/water").display().to_string());
    assert_eq!(desk.json(&format!("gridlens monitor fit {water}/healthy.csv.gz -o model"))["impossible_readings"], 0);
    let found =
        desk.json(&format!("gridlens monitor evaluate model {water}/run.csv.gz --incidents {water}/incidents.csv"));
    let figure = |key: &str| found[key].as_f64().unwrap();
    assert!(figure("auc") > 0.975 && figure("caught") == 7.0 && figure("false_alarms_in_1000_rows") < 1.0, "{found}");
}
