//! `inspect` on tables.

use serde_json::json;

use crate::desk::Desk;

#[test]
fn inspect_shows_how_an_export_is_read_and_its_first_rows_in_kw() {
    let desk = Desk::new();
    let rows = "2024-07-15 04:00,500,0,0.1\n2024-07-15 04:15,250,750,0.2\n2024-07-15 04:30,125,0,0.3\n";
    desk.write("export.csv", format!("Time (UTC),Import (Wh),Export (Wh),Cost\n{rows}"));
    let line = "gridlens inspect export.csv --timezone America/New_York";
    let shown = desk.json(line);
    let facts = ["read_as", "time", "zone", "load", "readings"].map(|key| shown[key].as_str().unwrap());
    assert_eq!(
        facts,
        ["sites", "Time (UTC)", "America/New_York", "Import (Wh) - Export (Wh)", "Wh per interval, every 15m"]
    );
    assert_eq!(shown["left_out"], json!([{"name": "Cost", "why": "not load"}]));
    assert_eq!(shown["first_rows_kw"][1], json!({"time": "2024-07-15 00:15", "site": -2.0}));
    assert_eq!(desk.json(&format!("{line} --as home"))["first_rows_w"][0]["mains"], 2000.0);
    assert_eq!(desk.json("gridlens inspect - --as features < export.csv")["column_count"], 3);

    desk.write("doubt.csv", format!("time,kWh,kW,Cost\n{rows}"));
    desk.fails("gridlens inspect doubt.csv", 1, "--power-column");
}

#[test]
fn inspect_takes_each_table_for_what_it_is() {
    let desk = Desk::new();
    desk.write("home.csv", "timestamp,mains,fridge\n0,100,0\n60,180,80\n");
    desk.write("rows.csv", "volts,amps\n230.5,1.5\n231.5,2.5\n");
    desk.write("tags.csv", "tag,time,value\nOIL,2024-07-15 00:00,61\nOIL,2024-07-15 00:01,62\n");
    for (file, read_as) in [("home.csv", "home"), ("rows.csv", "features"), ("tags.csv", "features")] {
        assert_eq!(desk.json(&format!("gridlens inspect {file}"))["read_as"], read_as);
    }
}
