//! `gridlens diagnose` on logs, on columns of text, and with other libraries' models.

use crate::desk::Desk;

/// Twelve days of twenty minutes. A day is `worn` if it is odd, and the last is `stuck`. Each has levels of its own.
fn log() -> String {
    let row = |row: usize| {
        let (day, minute) = (row / 20 + 1, row % 20);
        let state = if day == 12 { "stuck" } else { ["ok", "worn"][day % 2] };
        let (heat, load) = (day * 7 % 13, day * 5 % 13);
        format!("2024-03-{day:02} 08:{minute:02},day {day},{heat}.0{},{load}.0{},{state}\n", row * 7 % 10, row % 3)
    };
    (0..240).map(row).fold("time,shift,heat,load,state\n".to_owned(), |table, row| table + &row)
}

/// A unit is worn when it is hot, unless its firmware is `v2`.
fn fleet() -> String {
    let row = |unit: usize| {
        let (heat, firmware) = (40 + unit * 37 % 61, unit * unit / 7 % 3);
        let (state, repair) = if heat > 70 && firmware != 2 { ("worn", "bearing") } else { ("ok", "nothing") };
        let heat = if unit == 5 { "#VALUE!".to_owned() } else { format!("{heat}.5") };
        format!("SN-{unit},v{firmware},{heat},{repair},{state}\n")
    };
    (0..300).map(row).fold("serial,firmware,heat,repair,state\n".to_owned(), |table, row| table + &row)
}

#[test]
fn a_log_is_held_out_by_group_time_or_order_and_the_report_says_how() {
    let desk = Desk::new();
    desk.write("log.csv", log());
    let fit = "gridlens diagnose fit log.csv --label state --preset single -o m";
    for (options, folds) in [
        ("--group shift", "group"),
        ("--ignore shift", "time"),
        ("--ignore shift --folds order", "order"),
        ("--ignore shift --folds random", "random"),
    ] {
        let printed = desk.json(&format!("{fit} {options}"));
        let said = &printed["held_out_scores"][0];
        assert_eq!((&printed["folds"], printed["columns"].as_array().unwrap().len()), (&folds.into(), 2));
        let is_flattered = said["accuracy"].as_f64().unwrap() > 0.95 && said["accuracy_error"].as_f64().unwrap() < 0.02;
        assert_eq!(is_flattered, folds == "random", "{said}");
    }
    desk.says(&format!("{fit} --group shift --report page.html"), 0, "one run, so another run may score worse: stuck");
    let page = desk.read("page.html");
    assert!(["whole groups", "one standard error", "rest on one run: stuck"].iter().all(|part| page.contains(part)));
    assert!(desk.succeeds("printf 'heat,load\\n7,5\\n900,5\\n' | gridlens diagnose predict m -").ends_with(",1\n"));
    desk.fails(&format!("{fit} --group state"), 1, "--group names the label");
    desk.fails(&format!("{fit} --group shift --folds random"), 2, "cannot be used with");
}

#[test]
fn text_is_learned_and_a_new_value_an_error_cell_or_a_lost_column_counts_as_missing() {
    let desk = Desk::new();
    desk.write("fleet.csv", fleet());
    let notes = desk.says("gridlens diagnose fit fleet.csv --label state --preset single -o m", 0, "").stderr;
    let notes = String::from_utf8(notes).unwrap();
    let told = ["learned from the text of firmware", "serial: most values are rare", "repair: it gives the label away"];
    assert!(told.iter().all(|part| notes.contains(part)), "{notes}");

    desk.write("rows.csv", "firmware,heat\nV1,90\nv2,90\n,90\nv9,90\n#REF!,90\nv1,\nv1,#DIV/0!\n");
    let done = desk.says("gridlens diagnose predict m rows.csv", 0, "1 cell with a value that the model did not learn");
    let table = String::from_utf8(done.stdout).unwrap();
    let said: Vec<&str> = table.lines().skip(1).map(|line| line.split_once(',').unwrap().1).collect();
    assert!(said[0].starts_with("worn,") && said[1].starts_with("ok,"), "{table}");
    assert!(said[3] == said[2] && said[4] == said[2] && said[6] == said[5], "{table}");
    assert!(desk.succeeds("gridlens diagnose predict m rows.csv --explain").contains("heat 90"));

    desk.write("bare.csv", "heat\n90\n");
    let done = desk.says("gridlens diagnose predict m bare.csv", 0, "no column \"firmware\", so it counts as missing");
    assert_eq!(String::from_utf8(done.stdout).unwrap().lines().nth(1), Some(said[2]));
    assert!(desk.json("gridlens diagnose evaluate m fleet.csv")["accuracy"].as_f64().unwrap() > 0.98);
}

#[test]
fn an_imported_model_gives_lightgbms_probabilities_and_a_refused_one_leaves_no_file() {
    let desk = Desk::new();
    let model = include_str!("../../../../tests/golden/diagnosis/peers/lightgbm-names.txt");
    let rows = include_str!("../../../../tests/golden/diagnosis/peers/lightgbm-names.csv");
    desk.write("booster.txt", model);
    desk.write("rows.csv", format!("oil temp,firmware,amps,rating,grade,first,second,third\n{rows}"));
    let printed = desk.json("gridlens diagnose import booster.txt --classes ok,worn,stuck -o m");
    assert_eq!((&printed["imported_from"], &printed["healthy"]), (&"LightGBM".into(), &"ok".into()));
    let table = desk.succeeds("gridlens diagnose predict m rows.csv");
    assert!(table.starts_with("firmware,rating,grade,first,second,third,class,p_ok,p_worn,p_stuck,unknown\n"));
    assert_eq!(table.lines().count(), 81);
    for line in table.lines().skip(1) {
        let cell = |at: usize| line.split(',').nth(at).unwrap().parse::<f64>().unwrap();
        assert!((3..6).all(|at| (cell(at) - cell(at + 4)).abs() < 2e-6) && line.ends_with(','), "{line}");
    }
    desk.write("cut.txt", &model[..model.len() / 2]);
    desk.fails("gridlens diagnose import cut.txt -o new", 1, "cut short");
    assert!(!desk.path("new").exists());
}
