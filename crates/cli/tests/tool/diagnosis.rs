//! `gridlens diagnose`.

use crate::desk::Desk;

/// Sixty units, of which those hotter than 70 are `fault`. The load says nothing.
fn units(fault: &str) -> String {
    let row = |unit: usize| {
        let heat = 40.5 + (unit * 7 % 60) as f64;
        format!("U{unit},{heat},{}.25,{}\n", unit % 4, if heat > 70.0 { fault } else { "normal" })
    };
    (0..60).map(row).fold("unit,heat,load,state\n".to_owned(), |table, row| table + &row)
}

/// A desk with `units.csv` and a model `m` of it.
fn fitted(fault: &str) -> Desk {
    let desk = Desk::new();
    desk.write("units.csv", units(fault));
    desk.succeeds("gridlens diagnose fit units.csv --label state -o m --preset single");
    desk
}

fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().map(|line| line.split(',').collect()).collect()
}

#[test]
fn predict_finds_columns_by_name_carries_the_rest_and_gives_an_empty_row_no_verdict() {
    let desk = fitted("hot");
    desk.write("rows.csv", "unit,heat,load\nA,45,1\nB,,\nC,95,1\n");
    desk.write("other.csv", " LOAD ;unit;Heat\r\n1;A;45,0\r\nNA;B;NA\r\n1;C;95,0\r\n");
    let printed = desk.json("gridlens diagnose predict m rows.csv -o out.csv --explain");
    assert_eq!((&printed["rows"], &printed["rows_without_a_verdict"]), (&3.into(), &1.into()));

    let out = desk.read("out.csv");
    let rows = cells(&out);
    assert_eq!(rows[0], ["unit", "class", "p_hot", "p_normal", "reason", "unknown"]);
    assert_eq!((rows[1][1], rows[1][4], &rows[2][..]), ("normal", "", &["B", "", "", "", "", ""][..]));
    assert!(rows[3][1] == "hot" && rows[3][2].parse::<f64>().unwrap() > 0.9, "{out}");
    assert!(rows[3][4].starts_with("heat 95 (typically 54.50): +"), "{out}");
    assert_eq!(desk.succeeds("gridlens diagnose predict m other.csv -o - --explain"), out);
}

#[test]
fn evaluate_gives_the_scores_worked_by_hand_and_a_threshold_changes_them() {
    let desk = fitted("hot");
    desk.write("test.csv", "heat,load,state\n45,1,normal\n50,1,Normal\n55,1,hot\n90,1,hot\n95,1,HOT\n,,hot\n");
    let scores = desk.json("gridlens diagnose evaluate m test.csv");
    let figures = ["rows", "rows_without_a_verdict", "accuracy", "precision", "recall", "f1"];
    assert_eq!(figures.map(|name| scores[name].as_f64().unwrap()), [5.0, 1.0, 0.8, 1.0, 2.0 / 3.0, 0.8]);
    assert_eq!(scores["confusion"][0], serde_json::json!({"truth": "hot", "as hot": 2, "as normal": 1}));
    assert_eq!(scores["stages"][0]["f1"], 0.8);

    let eager = desk.json("gridlens diagnose evaluate m test.csv --threshold 1e-9");
    assert_eq!((&eager["recall"], &eager["precision"]), (&1.0.into(), &0.6.into()));

    desk.write("long.csv", "heat,load,state\n".to_owned() + &"45,1,normal\n55,1,hot\n90,1,hot\n".repeat(50_000));
    let long = desk.json("gridlens diagnose evaluate m long.csv");
    assert_eq!((&long["rows"], &long["recall"]), (&150_000.into(), &0.5.into()));
}

#[test]
fn a_model_keeps_its_options_and_inspect_shows_them() {
    let desk = fitted("hot");
    let options = "--preset single --rounds 9 --max-depth 1 --healthy HOT --threshold 0.2 --class-weight hot=2";
    desk.succeeds(&format!("gridlens diagnose fit units.csv --label state -o m {options}"));
    let held = desk.json("gridlens inspect m");
    let facts = ["preset", "label", "healthy", "threshold", "trees", "leaves"].map(|name| held[name].to_string());
    assert_eq!(facts.join(" "), r#""single" "state" "hot" 0.2 9 18"#);
    assert_eq!((&held["columns"][0]["column"], &held["columns"][0]["importance"]), (&"heat".into(), &1.0.into()));
}

#[test]
fn labels_typed_in_several_ways_are_one_class_and_numbers_keep_their_order() {
    let desk = fitted("door open");
    desk.write("typed.csv", units("door open").replacen("door open", "Door  Open", 3));
    desk.succeeds("gridlens diagnose fit typed.csv --label state -o typed --preset single && cmp m typed");

    desk.write("codes.csv", units("10").replace("normal", "2.0").replacen("2.0\n", "-1\n", 1));
    let done =
        desk.run("gridlens diagnose fit codes.csv --label state -o m && gridlens diagnose predict m units.csv -o p");
    assert!(String::from_utf8_lossy(&done.stderr).contains("class \"-1\" has only 1 row"));
    assert!(desk.read("p").starts_with("unit,state,class,p_-1,p_2,p_10,unknown\n"));
}

#[test]
fn bad_input_gets_an_error_that_names_it() {
    let desk = fitted("hot");
    let fit = |table: &str, options: &str, cause: &str| {
        desk.write("bad.csv", table);
        desk.fails(&format!("gridlens diagnose fit bad.csv -o new {options}"), 1, cause);
    };
    fit(&units("normal"), "--label state", "only one class, \"normal\"");
    fit(&units("hot").replacen("hot", "", 1), "--label state", "missing label");
    fit(&units("hot").replacen("47.5", "inf", 1), "--label state", "line 3");
    fit("heat,state\n", "--label state", "no rows");
    fit(&units("hot"), "--label fault", "fault");
    fit(&units("hot"), "--label unit", "60 different values");
    fit(&units("hot"), "--label state --healthy fine", "\"fine\" is none of the classes");
    fit(&units("hot"), "--label state --rounds 5", "preset single");

    desk.write("bad.csv", "heat,state\n50,cold\n");
    desk.fails("gridlens diagnose predict m bad.csv -o new", 1, "missing column: \"load\"");
    desk.write("bad.csv", "heat,load,state\n50,1,cold\n");
    desk.fails("gridlens diagnose evaluate m bad.csv", 1, "\"cold\" is none of the classes");
    assert!(!desk.path("new").exists());
}

#[test]
fn names_stay_text_in_a_report_and_in_a_spreadsheet() {
    let desk = Desk::new();
    desk.write("units.csv", units("=1+1").replace("heat", "<script>x</script>").replace("normal", "<img src=x>"));
    desk.succeeds("gridlens diagnose fit units.csv --label state -o m --healthy '<img src=x>' --report fit.html");
    desk.succeeds("gridlens diagnose evaluate m units.csv --report test.html");
    for page in [desk.read("fit.html"), desk.read("test.html")] {
        assert!(!page.contains("<script") && !page.contains("<img") && page.contains("&lt;script&gt;x"));
        let figures = ["Confusion matrix", "Precision against recall", "Calibration", "Importance", "each stage adds"];
        assert!(figures.iter().all(|title| page.contains(title)));
    }
    assert!(desk.succeeds("gridlens diagnose predict m units.csv -o -").contains(",'=1+1,'=1+1,"));
}

#[test]
fn the_order_of_the_columns_and_the_spelling_of_a_label_change_no_probability() {
    let desk = fitted("usé");
    let spellings = ["use\u{301}", "USÉ.", "ｕsé"].into_iter();
    let typed = spellings.fold(units("usé"), |table, spelling| table.replacen(",usé\n", &format!(",{spelling}\n"), 1));
    let reversed = cells(&typed).into_iter().map(|row| row.into_iter().rev().collect::<Vec<_>>().join(",") + "\n");
    desk.write("reversed.csv", reversed.collect::<String>());
    let [plain, reversed] = ["units", "reversed"].map(|name| {
        desk.succeeds(&format!("gridlens diagnose fit {name}.csv --label state -o m"));
        desk.succeeds("gridlens diagnose predict m units.csv -o -")
    });
    assert!(plain.starts_with("unit,state,class,p_normal,p_usé,unknown\n") && plain == reversed, "{plain}{reversed}");
}
