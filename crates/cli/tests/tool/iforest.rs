//! `gridlens iforest`.

use crate::desk::Desk;

/// A desk with 300 ordinary rows in `rows.csv` under these two names, and their forest in `model`.
fn fitted(names: &str) -> Desk {
    let desk = Desk::new();
    let rows: String = (0..300).map(|row| format!("{}.5,{}.25\n", 220 + row * 7 % 20, row * 11 % 31)).collect();
    desk.write("rows.csv", format!("{names}\n{rows}"));
    desk.succeeds("gridlens iforest fit rows.csv -o model");
    desk
}

fn column(csv: &str, name: &str) -> Vec<f64> {
    let at = csv.lines().next().unwrap().split(',').position(|found| found == name).unwrap();
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap().parse().unwrap()).collect()
}

#[test]
fn the_samples_planted_faults_are_found() {
    let desk = Desk::new();
    desk.succeeds("gridlens sample demo && gridlens iforest fit demo/iforest/history.csv -o model");
    let scores = desk.succeeds("gridlens iforest score model demo/iforest/today.csv");
    let rows: Vec<Vec<&str>> = scores.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let flagged = |planted: bool| rows.iter().filter(|row| row[1].is_empty() != planted && row[3] == "1").count();
    assert!(flagged(true) == 4 && flagged(false) <= 8, "{scores}");
}

#[test]
fn columns_are_found_by_name_and_every_row_gets_its_reason() {
    let desk = fitted("volts,amps");
    desk.write("new.csv", " AMPS ;meter;Volts\r\n15,25;a;230,5\r\n15,25;b;1000000000\r\nNA;c;\r\n");
    desk.write("clean.csv", "meter,volts,amps\na,230.5,15.25\nb,1e9,15.25\nc,,\n");
    let scores = desk.succeeds("gridlens iforest score model clean.csv --explain");
    assert_eq!(desk.succeeds("gridlens iforest score model new.csv --explain"), scores);
    let lines: Vec<&str> = scores.lines().collect();
    assert_eq!(lines[0], "meter,score,anomaly,reason,share_volts,share_amps");
    assert!(lines[1].contains(",0,,"), "{scores}");
    assert!(
        lines[2].ends_with(",1,\"volts is 1000000000, far outside its training range of 220.5 to 239.5\",1,0"),
        "{scores}"
    );
    assert_eq!(lines[3], "c,,,every value is missing,,");
    assert!(desk.succeeds("gridlens inspect model --json").contains("\"trees\": 100"));
}

#[test]
fn a_forest_from_scikit_learn_gives_its_scores() {
    let desk = Desk::new();
    let rows = include_str!("../../../../tests/golden/iforest/sklearn-rows.csv");
    desk.write("rows.csv", rows);
    desk.write("trees.csv", include_str!("../../../../tests/golden/iforest/sklearn-trees.csv"));
    desk.succeeds("gridlens iforest import trees.csv rows.csv -o model");
    let (ours, theirs) =
        (column(&desk.succeeds("gridlens iforest score model rows.csv"), "score"), column(rows, "sklearn"));
    assert!(ours.len() == 80 && ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1e-7));
}

#[test]
fn an_imported_forest_has_the_order_of_its_rows_or_the_given_columns() {
    let desk = Desk::new();
    let nodes = "0,1,2,hertz,50,4\n0,-1,-1,,0,2\n0,3,4,volts,230,2\n0,-1,-1,,0,1\n0,-1,-1,,0,1\n";
    desk.write("trees.csv", format!("tree,left,right,column,threshold,rows\n{nodes}"));
    desk.write("rows.csv", "volts,breaker,hertz\n229,1,49.9\n231,1,50.1\n228,1,50.2\n232,1,49.8\n");
    let import = "gridlens iforest import trees.csv rows.csv -o model";
    let columns = |options: &str| {
        let listed = desk.json(&format!("{import} {options}"))["columns"].as_array().unwrap().clone();
        listed.iter().map(|entry| entry["column"].as_str().unwrap()).collect::<Vec<_>>().join(",")
    };
    assert_eq!([columns(""), columns("--columns hertz,breaker,volts")], ["volts,hertz", "hertz,breaker,volts"]);
    desk.says(import, 0, "no tree uses breaker");
    desk.fails(&format!("{import} --columns hertz,breaker"), 1, "\"volts\"");
}

#[test]
fn bad_input_is_named() {
    let desk = fitted("volts,amps");
    desk.write("other.csv", "volts,watts\n1.5,2.5\n");
    desk.write("infinite.csv", "volts,amps\n1.5,2.5\n1.5,inf\n");
    desk.fails("gridlens iforest score model other.csv -o out.csv", 1, "\"amps\"");
    desk.fails("gridlens iforest score model infinite.csv -o out.csv", 1, "line 3");
    desk.fails("gridlens iforest fit other.csv -o model", 1, "at least 2 rows");
    desk.fails("gridlens iforest fit rows.csv --contamination 5 -o model", 1, "contamination is 5");
    desk.fails("gridlens iforest score rows.csv rows.csv", 1, "not a gridlens model");
    assert!(!desk.path("out.csv").exists());
}

#[test]
fn names_stay_text_in_the_table_and_the_report() {
    let desk = fitted("<script>,=1+1");
    desk.write("new.csv", "who,<script>,=1+1\n<script>,1e9,1.5\n=2+2,230.5,1e9\n");
    let scores = desk.succeeds("gridlens iforest score model new.csv --report page.html");
    assert!(scores.contains("\n'=2+2,") && scores.contains("'=1+1 is") && !scores.contains(",\"="), "{scores}");
    let page = desk.read("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && page.contains("threshold"));
}

#[test]
fn the_reports_timeline_has_the_files_times_and_marks_range_alarms() {
    let desk = fitted("volts,amps");
    desk.write("timed.csv", "when,volts,amps\n2025-03-13 06:00,230,15\n,230,15\n2025-03-15 06:00,1e9,15\n");
    desk.write("untimed.csv", "volts,amps\n230,15\n231,16\n");
    for (file, has_times) in [("timed.csv", true), ("untimed.csv", false)] {
        desk.succeeds(&format!("gridlens iforest score model {file} --report page.html"));
        let page = desk.read("page.html");
        let shown = ["Time, from 2025-03-13", ">14 Mar<", "a value is out of range"].map(|words| page.contains(words));
        assert_eq!((shown, page.contains("Line of the file")), ([has_times; 3], !has_times));
    }
}

#[test]
fn the_order_of_the_training_columns_changes_no_score_and_stays_the_models() {
    let desk = fitted("volts,amps");
    desk.succeeds("awk -F, '{ print $2 FS $1 }' rows.csv | gridlens iforest fit - -o swapped");
    let [plain, swapped] =
        ["model", "swapped"].map(|model| desk.succeeds(&format!("gridlens iforest score {model} rows.csv -o -")));
    assert_eq!(column(&plain, "score"), column(&swapped, "score"));
    let first = |model: &str| desk.json(&format!("gridlens inspect {model}"))["columns"][0]["column"].clone();
    assert_eq!([first("model"), first("swapped")], ["volts", "amps"]);
}

#[test]
fn a_forest_that_was_saved_with_extra_columns_needs_only_its_own() {
    let desk = fitted("volts,amps");
    let model = gridlens::anomaly::Model::load(&std::fs::read(desk.path("model")).unwrap()).unwrap();
    desk.write("wide.model", model.bind(&["", "volts", "hertz", "amps"]).unwrap().save().unwrap());
    let scores = |model: &str| desk.succeeds(&format!("gridlens iforest score {model} rows.csv --explain"));
    assert_eq!(scores("wide.model"), scores("model"));
}

#[test]
fn fit_names_and_counts_impossible_values() {
    let desk = fitted("volts,amps");
    desk.write("rows.csv", desk.read("rows.csv") + "230,-9999\n");
    desk.says("gridlens iforest fit rows.csv -o model", 0, "column \"amps\" has 1 impossible reading");
    for (option, count) in [("", 1), ("--keep-readings", 0)] {
        assert_eq!(
            desk.json(&format!("gridlens iforest fit rows.csv -o model {option}"))["impossible_readings"],
            count
        );
    }
}
