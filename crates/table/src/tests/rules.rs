//! Each rule for exports, on the smallest file that shows it.

use anyhow::Result;
use gridlens::base::Names;

use super::{known, options, refused, saved, sites};
use crate::terminal::recorded;
use crate::{Channels, FeatureStream, Features, Gridded, Meter, Spelled};

const N: Option<f64> = None;

fn some<const LEN: usize>(values: [i32; LEN]) -> Vec<Option<f64>> {
    values.map(|value| (value >= 0).then_some(value.into())).into()
}

/// Rows an hour apart from 2024-07-15 00:00, with the time in place of `@`.
fn hourly(header: &str, rows: &[&str]) -> String {
    let rows = rows.iter().enumerate().map(|(hour, row)| row.replace('@', &format!("2024-07-15 {hour:02}:00")) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

fn kw(text: &str, words: &str) -> Vec<Option<f64>> {
    known(&sites(text, words).unwrap_or_else(|error| panic!("{text}: {error:#}"))[0].kw)
}

fn notes(text: &str, words: &str) -> String {
    recorded(|| kw(text, words)).1.notes.join("\n")
}

fn home(text: &str, words: &str, period_s: i64) -> Result<(Vec<String>, Gridded)> {
    let file = saved(text);
    let mut meter = Meter::open(file.path(), &options(words), Channels::MainsAndAppliances)?;
    Ok((meter.appliances(), meter.read(1000 * period_s)?))
}

fn features(text: &str, words: &str) -> Result<Features> {
    Features::pick(saved(text).path(), &options(words), None)
}

#[test]
fn names_with_an_unknown_word_stay_sites() {
    let names =
        ["Block W", "Cost Cutter", "Export Dock", "Import Hall", "Quality Lab", "VA Hospital", "load_1", "Block V"];
    let text = hourly(&format!("time,{}", names.join(",")), &["@,1,2,3,4,5,6,7,8", "@,2,3,4,5,6,7,8,9"]);
    let found = sites(text, "").unwrap();
    assert_eq!(
        found.iter().map(|site| (&*site.id, site.kw[0])).collect::<Vec<_>>(),
        names.into_iter().zip((1..9).map(f64::from)).collect::<Vec<_>>()
    );
    for header in ["time,a_kw,b_kw", "time,T1 (kW),T2 (kW)", "time,north mains,south mains", "time,Load A,Load B"] {
        assert_eq!(sites(hourly(header, &["@,1,2", "@,2,1"]), "").unwrap().len(), 2, "{header}");
    }
    assert_eq!(
        sites(hourly("time,Import,Solar", &["@,1,2", "@,2,1"]), "--site-per-column").map(|sites| sites.len()).unwrap(),
        2
    );
}

#[test]
fn a_unit_in_a_cell_comes_before_that_of_its_column_and_a_model_keeps_its_own() {
    assert_eq!(
        kw(&hourly("time,north", &["@,950 W", "@,1.25 kW", "@,0"]), "--unit MW"),
        [Some(0.95), Some(1.25), Some(0.0)]
    );
    assert_eq!(kw(&hourly("time,north (kW)", &["@,2", "@,500 W"]), ""), [Some(2.0), Some(0.5)]);
    refused(sites(hourly("time,north", &["@,2", "@,5", "@,500 W"]), ""), &["line 4", "unit"]);
    refused(sites(hourly("time,north", &["@,2 kW", "@,5 kWh"]), ""), &["line 3", "unit"]);

    let learned = features("u,p\n230 V,1.5 kW\n0.4 kV,900 W\n", "").unwrap();
    assert_eq!(
        (&learned.names[..], known(&learned.rows)),
        (&["u (V)".to_owned(), "p (kW)".to_owned()][..], [230.0, 1.5, 400.0, 0.9].map(Some).into())
    );
    let file = saved("u,p\n0.2 kV,800 W\n");
    let mut input =
        FeatureStream::open(file.path(), &options(""), &Names::new(&learned.names, "column").unwrap()).unwrap();
    assert!(input.next_chunk().unwrap());
    assert_eq!(known(input.rows()), [Some(200.0), Some(0.8)]);
}

#[test]
fn a_zone_in_the_header_places_the_times_and_they_are_written_back_in_it() {
    let text = hourly("Time (UTC),mains", &["@,1", "@,2"]);
    let site = sites(&text, "--timezone America/New_York").unwrap().remove(0);
    assert_eq!((site.times_ms[0], site.utc_offsets_s[0]), (1_721_001_600_000, -14_400));
    let (_, mut gridded) = home(&text, "--timezone America/New_York", 3600).unwrap();
    assert_eq!(gridded.timestamps.spell(0), Spelled::Text("2024-07-15 00:00"));

    // Whole days in UTC run from 01:00 to 24:00 by the local clock, and are no less stamped at their starts.
    let day: Vec<String> = (0..24).map(|hour| format!("@Z,{}", hour % 5)).collect();
    let text = hourly("time,kw", &day.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(sites(text, "--timezone +01:00").unwrap()[0].times_ms[0], 1_721_001_600_000);
}

#[test]
fn a_skipped_time_is_dropped_moved_or_refused() {
    let text =
        |rows: &str| rows.split(' ').fold("time,kw\n".to_owned(), |text, row| format!("{text}2024-03-31 {row}\n"));
    let zone = "--timezone Europe/Berlin";
    for filler in ["0", ""] {
        assert_eq!(kw(&text(&format!("00:00,1 01:00,2 02:00,{filler} 03:00,3")), zone), some([1, 2, 3]));
    }
    let moved = text("00:00,1 01:00,2 02:00,3 04:00,4");
    assert_eq!((kw(&moved, zone), notes(&moved, zone).contains("line 4: the zone skips")), (some([1, 2, 3, 4]), true));
    for taken in ["00:00,1 01:00,2 02:00,3 03:00,4", "00:00,1 01:00,2 02:00,3 03:00,3"] {
        refused(sites(text(taken), zone), &["line 4", "skips", "--timezone"]);
        refused(home(&text(taken), zone, 3600), &["line 4", "skips"]);
    }
}

#[test]
fn numbered_hours_need_a_zone_only_when_the_clocks_change() {
    let day = |date: &str, n_hours: usize| {
        (1..=n_hours).map(|hour| format!("{date},{hour},{}\n", hour % 7)).collect::<String>()
    };
    assert_eq!(kw(&format!("date,hour,kw\n{}", day("2024-07-15", 24)), "")[..2], some([1, 2]));
    for odd in [day("2024-03-31", 23), day("2024-10-27", 25)] {
        refused(sites(format!("date,hour,kw\n{odd}{}", day("2024-11-01", 24)), ""), &["--timezone"]);
    }
}

#[test]
fn titles_before_a_repeated_header_and_closing_rows_are_no_readings() {
    let again = "\nData for 16 July\n#note,x\ntime,kwh\n@,3";
    let text = hourly("Data for 15 July\ntime,kwh", &["@,4", "@,1", again, ",8"]);
    assert_eq!(kw(&text, ""), some([4, 1, 3]));
    assert!(notes(&text, "").contains("line 10: skipped totals"));
    assert_eq!(kw(&hourly("time,kw", &["@,4", "@,1", "\nThese figures are not a bill."]), ""), some([4, 1]));
    refused(sites(hourly("time,kw", &["@,4", ",8", "@,1"]), ""), &["line 3"]);
    refused(sites(hourly("time,kw", &["@,4", "Phase B", "@,1"]), ""), &["line 3"]);
    refused(
        sites(hourly("Unit: kWh\ntime,a", &["@,4", "@,1", "Unit: Wh\ntime,a\n@,1"]), ""),
        &["line 5", "another unit"],
    );

    let with_sum = hourly(
        "start,end,kwh",
        &[
            "@,2024-07-15 01:00,4\n@,2024-07-16 00:00,99",
            "@,2024-07-15 02:00,1",
            "@,2024-07-15 03:00,2",
            "@,2024-07-15 04:00,1",
        ],
    );
    assert_eq!(kw(&with_sum, ""), some([4, 1, 2, 1]));
}

#[test]
fn states_and_marks_are_missing_and_any_other_word_is_an_error() {
    let text = hourly("time,kw", &["@,1", "@,I/O Timeout", "@,#REF!", "@,65535.0", "@,offline", "@,2"]);
    refused(sites(&text, ""), &["line 6", "--missing"]);
    let words = "--missing offline --missing 65535 --keep-readings";
    assert_eq!(kw(&text, words), some([1, -1, -1, -1, -1, 2]));
    assert!(notes(&text, words).contains("2 cells with a fault"));
    assert_eq!(
        known(&features("x\noff\noff\noff\noff\n-1\n2.5\n", "--missing off --missing -1").unwrap().rows),
        [N, N, N, N, N, Some(2.5)]
    );
}

#[test]
fn a_column_of_quality_takes_out_bad_readings() {
    let text = |codes: [&str; 5]| {
        let rows: Vec<String> = codes.iter().zip(1..).map(|(code, kw)| format!("a,@,{kw},{code}")).collect();
        hourly("site,time,kw,status", &rows.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let third_is_bad = some([1, 2, -1, 4, 5]);
    for codes in [
        ["Good", "Estimated", "Comm Fail", "", "No error"],
        ["192", "216", "24", "64", "192"],
        ["A", "E", "null", "A", "A"],
    ] {
        assert_eq!(kw(&text(codes), ""), third_is_bad, "{codes:?}");
    }
    assert!(
        notes(&text(["ok", "Estimated", "Bad", "ok", "ok"]), "")
            .contains("1 bad reading taken as missing and 1 estimated")
    );
    for codes in [["K1", "K1", "K7", "K1", "K1"], ["0", "0", "1", "0", "0"], ["ok", "ok", "not valid", "ok", "ok"]] {
        refused(sites(text(codes), ""), &["--quality-column"]);
        assert_eq!(kw(&text(codes), "--quality-column status"), third_is_bad);
        assert_eq!(kw(&text(codes), "--quality-column none"), some([1, 2, 3, 4, 5]));
    }
    assert_eq!(kw(&text(["Bad"; 5]), ""), some([1, 2, 3, 4, 5]));

    for header in ["time,a,Status,b,Status", "time,a,a quality,b,b quality"] {
        let found = sites(hourly(header, &["@,1,Good,4,Good", "@,2,Bad,5,Good", "@,3,Good,6,Good"]), "").unwrap();
        assert_eq!([known(&found[0].kw), known(&found[1].kw)], [some([1, -1, 3]), some([4, 5, 6])]);
    }
    assert_eq!(features("x,quality\n1.5,3\n2.5,7\n", "").unwrap().names, ["x", "quality"]);
}

#[test]
fn rows_of_one_time_are_never_mixed() {
    let rows: String =
        (0..40).map(|n| format!("{},2024-07-15 {:02}:00,{}\n", 4711 + n / 20, n % 20, n % 7 + n / 20)).collect();
    let text = format!("Werk,time,kW\n{rows}");
    refused(sites(&text, ""), &["\"Werk\"", "4711, 4712", "--site-column", "--tag-column", "--where"]);
    assert_eq!(sites(&text, "--site-column Werk").unwrap()[1].id, "4712");
    assert_eq!(kw(&text, "--where Werk=4712 --power-column kW")[0], Some(7.0));
    assert_eq!(sites(&text, "--where Werk=4712 --where Werk=4711 --site-column #1").unwrap().len(), 2);
    refused(sites(&text, "--where Werk=9"), &["no row", "4711, 4712"]);

    let unaligned: String = (0..40).map(|n| format!("h{},{},100\n", n % 2, 1_700_000_000 + 30 * n)).collect();
    refused(home(&format!("site,time,mains\n{unaligned}"), "", 60), &["\"site\"", "--where"]);
}

#[test]
fn each_tag_becomes_a_column_and_plain_rows_stay_so() {
    let text = hourly(
        "Tag,Time,Value,Quality",
        &["b,@,5,Good\na,@,1,Good\nmode,@,Run,Good", "a,@,2,Bad\nmode,@,Stop,Good", "a,@,3,Good\nb,@,7,Good"],
    );
    let found = features(&text, "").unwrap();
    assert_eq!((found.names, known(&found.rows)), (vec!["b".to_owned(), "a".to_owned()], some([5, 1, -1, -1, 7, 3])));
    assert_eq!(features(&text, "--columns Value --missing Run --missing Stop").unwrap().rows.nrows(), 7);
    refused(features(&text.replace("a,2024-07-15 02:00,3", "a,2024-07-15 02:00,oops"), ""), &["line 7", "--missing"]);
    refused(features(&(text.clone() + "a,2024-07-15 00:00,9,Good\n"), ""), &["lines 3 and 9"]);

    let file = saved(&text);
    let mut input = FeatureStream::open(file.path(), &options(""), &Names::new(&["a"], "column").unwrap()).unwrap();
    assert!(input.next_chunk().unwrap());
    assert_eq!(input.carried(1).collect::<Vec<_>>(), ["2024-07-15 01:00", "", "Stop"]);

    let unknown = hourly("Point,Time,Value", &["a,@,1\nb,@,5", "a,@,2\nb,@,6", "a,@,1\nb,@,5", "a,@,2\nb,@,6"]);
    refused(features(&unknown, ""), &["\"Point\"", "--tag-column", "--columns"]);
    assert_eq!(features(&unknown, "--tag-column Point").unwrap().names, ["a", "b"]);
    let machines = hourly("tag,time,volts,amps", &["a,@,1.5,2.5\nb,@,3.5,4.5", "a,@,1.5,2.5\nb,@,5.5,6.5"]);
    assert_eq!(features(&machines, "").unwrap().names, ["volts", "amps"]);
}

#[test]
fn a_log_of_changes_holds_until_its_next_row_a_missing_one_or_a_day_later() {
    let log = |tag: &str, rows: &[(i64, &str)]| -> String {
        rows.iter().map(|(minute, state)| format!("{tag},{state},{}\n", 1_721_001_600 + 60 * minute)).collect()
    };
    let mains =
        log("mains", &[(0, "100"), (15, "300"), (60, "unavailable"), (120, "200"), (1800, "500"), (1830, "700")]);
    let text = format!("entity_id,state,time\n{mains}{}", log("fridge", &[(0, "80"), (1890, "0")]));
    let mut hours = vec![Some(250.0), N];
    hours.extend([vec![Some(200.0); 24], vec![N; 4], vec![Some(600.0), Some(700.0)]].concat());
    let (_, gridded) = home(&text, "", 3600).unwrap();
    assert_eq!((known(&gridded.mains), gridded.appliances[[23, 0]]), (hours, 80.0));

    let quarters = kw(&text, "--unit kW");
    assert_eq!(
        [0, 1, 3, 4, 8, 103, 104, 119, 120, 125].map(|at| quarters[at]).to_vec(),
        some([100, 300, 300, -1, 200, 200, -1, -1, 500, 700])
    );
    assert_eq!(kw(&text, "--unit kW --longest-gap 1h")[11..13], some([200, -1]));
    let rows = features(&text, "").unwrap().rows;
    assert_eq!(
        [known(rows.row(1)), known(rows.row(4)), known(rows.row(6))],
        [some([300, 80]), some([500, -1]), some([700, 0])]
    );
}

#[test]
fn a_part_that_is_missing_leaves_the_sum_missing() {
    let text =
        hourly("time,Usage L1 (kW),Usage L2 (kW),Export (kW)", &["@,1,2,0", "@,1,,0", "@,1,2,", "@,1,2,1", "@,1,2,0"]);
    assert_eq!(kw(&text, ""), some([3, -1, -1, 2, 3]));
    assert_eq!(known(&home(&text, "", 3600).unwrap().1.mains), some([3000, -1, -1, 2000, 3000]));
    assert_eq!(kw(&text, "--power-column #2 --power-column UsageL2"), some([3, -1, 3, 3, 3]));
    // An export that never says 0 is blank in its place.
    assert_eq!(kw(&hourly("time,import_kw,export_kw", &["@,3,", "@,3,1", "@,3,", "@,,"]), ""), some([3, 2, 3]));
}

#[test]
fn an_hour_s_energy_among_quarter_hours_keeps_its_power() {
    for is_coarse_first in [true, false] {
        for (n_hours, n_fine_hours) in [(10, 20), (60, 5)] {
            let is_coarse = |hour: i64| if is_coarse_first { hour < n_hours } else { hour >= n_fine_hours };
            let row = |quarter: i64| {
                let (time_s, kw) = (1_721_001_600 + 900 * quarter, 4 + quarter / 4 % 2 * 4);
                match is_coarse(quarter / 4) {
                    true if quarter % 4 > 0 => String::new(),
                    true => format!("{time_s},{kw}\n"),
                    false => format!("{time_s},{}\n", kw / 4),
                }
            };
            let text = format!("time,mains (kWh)\n{}", (0..4 * (n_hours + n_fine_hours)).map(row).collect::<String>());
            let site = sites(&text, "").unwrap().remove(0);
            let expected = |time_ms: i64| (4 + (time_ms - 1_721_001_600_000) / 3_600_000 % 2 * 4) as f64;
            assert!(site.times_ms.iter().zip(&site.kw).all(|(&time_ms, &kw)| kw == expected(time_ms)), "{:?}", site.kw);
            let (_, gridded) = home(&text, "", 3600).unwrap();
            assert!(
                gridded
                    .mains
                    .iter()
                    .enumerate()
                    .all(|(cell, &watts)| watts == 1e3 * expected(gridded.timestamps.grid.time_ms(cell)))
            );
        }
    }
}

#[test]
fn a_register_that_counts_both_ways_is_not_taken_for_energy() {
    let total = |n: i64| 15_551.0 + (n / 48 * 10) as f64 + (n % 48 - 24).abs() as f64 * 2.0;
    let rows: String = (0..1000).map(|n| format!("{},{}\n", 1_721_001_600 + 1800 * n, total(n))).collect();
    refused(sites(format!("time,kwh\n{rows}"), ""), &["--reading"]);
}

#[test]
fn a_day_s_row_serves_a_home_too_and_has_no_default_unit_without_a_site() {
    let header: String = (0..24).map(|hour| format!(",{hour:02}:00-{:02}:00", (hour + 1) % 24)).collect();
    let day = |kind: &str, kwh: usize| {
        format!("{kind}2024-07-15{}\n", (0..24).map(|hour| format!(",{}", kwh * (1 + hour % 2))).collect::<String>())
    };
    let text = format!("Giorno{header}\n{}", day("", 1));
    refused(sites(&text, ""), &["--unit"]);
    refused(home(&text, "", 3600), &["--unit"]);
    assert_eq!(kw(&text, "--unit kWh")[..2], some([1, 2]));
    let kinds = format!("NMI,CON/GEN,DATE{header}\n{}{}", day("61,Consumption,", 3), day("61,Generation,", 1));
    assert_eq!(kw(&kinds, "")[..2], some([2, 4]));
    assert_eq!(home(&kinds, "", 3600).unwrap().1.mains[..2], [2000.0, 4000.0]);
}

#[test]
fn numbered_arrays_are_all_generation() {
    let (appliances, gridded) = home("t,mains,pv1,PV2,oven\n0,-300,400,200,50\n60,100,0,0,60\n", "", 60).unwrap();
    assert_eq!((appliances, gridded.mains), (vec!["oven".to_owned()], vec![300.0, 100.0]));
    refused(home("t,mains,pv1,pv\n0,1,1,1\n60,1,1,1\n", "", 60), &["keep one"]);
}

#[test]
fn a_later_day_changes_none_of_the_readings_that_go() {
    // A spike on the third day is far beyond the days before it, and ordinary beside those from the sixth.
    let kw = |hour: usize| {
        if hour == 60 { 500.0 } else { (10.0 + (hour * 7 % 40) as f64 / 4.0) * if hour < 120 { 1.0 } else { 30.0 } }
    };
    let time = |hour: usize| 1_721_001_600 + 3600 * hour;
    let summed = |hour| format!("a,x,{0},{1}\na,y,{0},1\n", time(hour), kw(hour));
    let register = |hour| format!("a,x,{},{}\n", time(hour), (0..hour).map(kw).sum::<f64>());
    for (unit, row) in [("kw", &summed as &dyn Fn(usize) -> String), ("kwh", &register)] {
        let first_days = |n_hours: usize| {
            let site = sites(format!("site,meter,time,{unit}\n{}", (0..n_hours).map(row).collect::<String>()), "")
                .unwrap()
                .remove(0);
            known(&site.kw[..96])
        };
        assert_eq!((first_days(100)[60], first_days(100)), (None, first_days(400)));
    }
}

/// Three days of hours, in which a site with an array takes 2 kWh by night and gives 3 by day.
fn with_an_array(header: &str, row: impl Fn(usize, [usize; 2]) -> String) -> String {
    let rows = (0..72).map(|hour| {
        let flows = if (9..17).contains(&(hour % 24)) { [0, 3] } else { [2, 0] };
        format!("2024-07-{} {:02}:00,{}\n", 15 + hour / 24, hour % 24, row(hour, flows))
    });
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn an_export_in_unknown_words_is_known_by_its_turns() {
    let both = |_, [taken, given]: [usize; 2]| format!("{taken},{given}");
    for header in ["time,foo (kWh),bar (kWh)", "time,Usage (kWh),bar (kWh)", "time,Consumed (kWh),Delivered (kWh)"] {
        refused(sites(with_an_array(header, both), ""), &["take turns", "--export-column"]);
        let net = kw(&with_an_array(header, both), "--power-column #2 --export-column #3");
        assert_eq!([net[0], net[12]], [Some(2.0), Some(-3.0)]);
    }
    refused(home(&with_an_array("time,Usage (kWh),bar (kWh)", both), "", 3600), &["take turns"]);
    // A circuit and a second site may be idle as often, but the first column does not give way to them.
    let beside = |_, [_, given]: [usize; 2]| format!("{},{given}", 2 + given);
    assert_eq!(sites(with_an_array("time,foo (kWh),bar (kWh)", beside), "").unwrap().len(), 2);
    assert_eq!(home(&with_an_array("time,Usage (kWh),bar (kWh)", beside), "", 3600).unwrap().0, ["bar"]);
}

#[test]
fn a_consumption_that_is_never_positive_is_refused() {
    refused(sites(with_an_array("time,Usage (kWh)", |hour, _| format!("-{}", 1 + hour % 3)), ""), &["never positive"]);
    let net = |_, [taken, given]: [usize; 2]| format!("{}", taken as i32 - given as i32);
    assert_eq!(kw(&with_an_array("time,Usage (kWh)", net), "")[12], Some(-3.0));
}

#[test]
fn meters_that_may_not_belong_in_a_sum_are_refused() {
    let two = |header: &str, [one, other]: [&str; 2]| {
        let rows =
            ["00", "01"].map(|hour| format!("2024-07-15 {hour}:00,s,2,{one}\n2024-07-15 {hour}:00,s,1,{other}\n"));
        format!("time,site,kw,{header}\n{}", rows.concat())
    };
    refused(sites(two("meter", ["m import", "m export"]), ""), &["--where", "m export"]);
    refused(sites(two("meter,role", ["1,main", "2,check"]), ""), &["--where", "role=main"]);
    assert_eq!(kw(&two("meter,role", ["1,main", "2,check"]), "--where role=main"), some([2, 2]));
    assert_eq!(kw(&two("meter,role", ["1,main", "2,annex"]), "--where role=main --where role=annex"), some([3, 3]));
    assert_eq!(kw(&two("meter,meter type", ["1,old", "2,new"]), ""), some([3, 3]));
}

#[test]
fn a_home_that_never_draws_a_fridge_s_watts_needs_its_unit() {
    let rows = (0..200).map(|minute| format!("{},{}\n", 1_721_001_600 + 60 * minute, [0.2, 2.2][minute / 10 % 2]));
    let text = format!("time,mains\n{}", rows.collect::<String>());
    refused(home(&text, "", 60), &["--unit kW"]);
    assert_eq!(home(&text, "--unit kW", 60).unwrap().1.mains[10], 2200.0);
    assert_eq!(home(&text, "--unit W", 60).unwrap().1.mains[10], 2.2);
}

#[test]
fn the_quick_way_through_good_rows_passes_no_bad_one() {
    let rows = ["@,a,1,Good", "@,a,2,Good", "@,a,3,Goodish fault", "@,a,4,Good", "@,a,5,Bad", "@,a,6,Good"];
    let expected = some([1, 2, -1, 4, -1, 6]);
    assert_eq!(known(&features(&hourly("time,tag,value,quality", &rows), "").unwrap().rows), expected);
    assert_eq!(kw(&hourly("time,site,kw,quality", &rows), ""), expected);
    assert_eq!(kw(&hourly("time,site,kw,quality", &rows), "--missing 2"), some([1, -1, -1, 4, -1, 6]));
}
