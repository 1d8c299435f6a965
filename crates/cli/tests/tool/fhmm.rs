//! `gridlens fhmm`, as a user runs it.

use std::fmt::Write;
use std::fs;

use gridlens::Control;

use crate::desk::Desk;
use simulated::*;

#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../../../../tests/fhmm/simulated.rs"]
mod simulated;

const START_S: usize = 1_700_000_040;

/// Generation, in watts.
fn sun(row: usize) -> f64 {
    (row * 37 % 900) as f64
}

impl Desk {
    /// A folder with the edge model as `model`.
    fn with_model() -> Self {
        let desk = Self::new();
        desk.write("model", EDGES.save().unwrap());
        desk
    }

    /// Writes a table with a row every `period_s`, from each row's other cells.
    fn table(&self, name: &str, header: &str, period_s: usize, rows: impl IntoIterator<Item = Vec<f64>>) {
        let mut text = format!("timestamp,{header}\n");
        for (row, cells) in rows.into_iter().enumerate() {
            let cells: Vec<String> = cells.iter().map(|cell| cell.to_string().replace("NaN", "")).collect();
            writeln!(text, "{},{}", START_S + row * period_s, cells.join(",")).unwrap();
        }
        self.write(name, text);
    }

    fn home(&self, name: &str, header: &str, meters: &Meters) {
        let rows = meters.mains.iter().zip(meters.appliances.rows());
        self.table(name, header, 60, rows.map(|(&mains, row)| [vec![mains], row.to_vec()].concat()));
    }
}

#[test]
fn fit_gives_the_librarys_model_and_inspect_reads_it() {
    let desk = Desk::with_model();
    desk.home("train.csv", "mains,fridge,kettle,dishwasher", &TRAINING);
    let fitted = desk.json("gridlens fhmm fit train.csv -o fitted --method edges");
    assert!(fs::read(desk.path("fitted")).unwrap() == EDGES.save().unwrap());
    assert_eq!(desk.json("gridlens inspect fitted")["appliances"], fitted["appliances"]);
    assert_eq!(fitted["appliances"][1]["runs"], EDGES.appliances().nth(1).unwrap().runs);
}

#[test]
fn decode_writes_a_row_for_every_step_with_runs_that_add_up() {
    let (desk, mut mains) = (Desk::with_model(), home(2, 2000).mains);
    mains[300..400].fill(f64::NAN);
    desk.table("mains.csv", "mains", 60, mains.iter().map(|&watts| vec![watts]));
    let summary = desk.json("gridlens fhmm decode model mains.csv -o out.csv --details --runs runs.csv");

    let (out, expected) = (desk.read("out.csv"), EDGES.decode(&mains, MINUTE_MS, Control::NONE).unwrap());
    assert!(out.starts_with("timestamp,fridge,kettle,dishwasher,fridge_state,") && out.lines().count() == 2001);
    for (row, line) in out.lines().skip(1).enumerate() {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
        assert_eq!(cells[0], (START_S + 60 * row) as f64);
        assert!(cells[1..].iter().all(|cell| cell.is_nan() == mains[row].is_nan()));
        assert!(mains[row].is_nan() || (cells[2] - expected.watts[(row, 1)]).abs() < 0.001);
    }
    let runs = desk.read("runs.csv");
    let kettle = runs.lines().filter(|line| line.starts_with("kettle,"));
    let kwh: Vec<f64> = kettle.map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect();
    assert_eq!(summary["appliances"][1]["runs"], kwh.len());
    assert!((summary["appliances"][1]["kwh"].as_f64().unwrap() - kwh.iter().sum::<f64>()).abs() < 1e-4);
}

#[test]
fn a_series_too_long_for_one_batch_is_streamed_to_the_same_rows() {
    let (desk, mains) = (Desk::with_model(), home(2, 9000).mains);
    let mut text = String::from("timestamp,mains,solar\n");
    for (row, watts) in mains.iter().enumerate() {
        writeln!(text, "{},{},{}", START_S + 60 * row, watts.round() - sun(row), sun(row)).unwrap();
    }
    desk.write("short.csv", &text);
    desk.write("long.csv", format!("{text}{},100,0\n", START_S + 60 * 1_500_000));
    desk.json("gridlens fhmm decode model short.csv -o short.out");
    assert_eq!(desk.json("gridlens fhmm decode model long.csv -o long.out")["missing"], 1_500_000 - 9000);
    assert!(desk.read("long.out").starts_with(&desk.read("short.out")));
}

#[test]
fn generation_and_finer_readings_give_the_plain_files_result() {
    let (desk, mains) = (Desk::with_model(), home(2, 1000).mains);
    let rows = |repeats: usize| mains.iter().flat_map(move |watts| std::iter::repeat_n(watts.round(), repeats));
    desk.table("plain.csv", "mains", 60, rows(1).map(|watts| vec![watts]));
    desk.table("fine.csv", "mains (kW)", 20, rows(3).map(|watts| vec![watts / 1000.0]));
    desk.table("solar.csv", "PV,mains", 60, rows(1).enumerate().map(|(row, watts)| vec![sun(row), watts - sun(row)]));
    let [plain, fine, solar] =
        ["plain", "fine", "solar"].map(|name| desk.run(&format!("gridlens fhmm decode model {name}.csv")).stdout);
    assert!(plain.len() > 10_000 && fine == plain && solar == plain);
}

#[test]
fn homes_with_different_sub_meters_are_pooled_and_scored_on_their_ends() {
    let (desk, other) = (Desk::with_model(), home(3, 4000));
    desk.home("one.csv", "mains,fridge,kettle,dishwasher", &TRAINING);
    desk.table("two.csv", "Kettle.,mains", 60, (0..4000).map(|row| vec![other.appliances[(row, 1)], other.mains[row]]));
    let summary = desk.json("gridlens fhmm fit one.csv two.csv -o both --method edges --holdout 0.3 --states kettle=3");
    assert_eq!(summary["appliances"].as_array().unwrap().len(), 3);
    assert_eq!(summary["samples"], 9100 - 2 * 30);
    let in_second = |appliance: usize| &summary["holdout"][3 + appliance]["nmae"];
    assert!(in_second(0).is_null() && in_second(1).as_f64().unwrap() < 0.3);
}

#[test]
fn evaluate_matches_columns_by_name() {
    let (desk, unseen) = (Desk::with_model(), home(2, 3000));
    let reversed = Meters { appliances: unseen.appliances.select(ndarray::Axis(1), &[2, 1, 0]), ..unseen.clone() };
    desk.home("test.csv", "mains,DISH WASHER,kettle,fridge", &reversed);
    let summary = desk.json("gridlens fhmm evaluate model test.csv");
    for (column, nmae) in unseen.errors(&EDGES).into_iter().enumerate() {
        assert!((summary["appliances"][column]["nmae"].as_f64().unwrap() - nmae).abs() < 1e-9);
    }
}

#[test]
fn names_stay_text_in_reports_and_tables() {
    let desk = Desk::with_model();
    desk.home("train.csv", "mains,<script>,=1+1,dishwasher", &home(1, 3000));
    desk.json("gridlens fhmm fit train.csv -o odd --method edges --report fit.html");
    desk.json("gridlens fhmm evaluate odd train.csv --report evaluate.html");
    desk.json("gridlens fhmm decode odd train.csv -o out.csv --runs runs.csv --report decode.html");
    for page in ["fit.html", "evaluate.html", "decode.html"].map(|name| desk.read(name)) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && page.contains("<svg"));
    }
    assert!(desk.read("out.csv").contains(",'=1+1,") && desk.read("runs.csv").contains("\n'=1+1,"));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_writes_nothing() {
    let desk = Desk::with_model();
    desk.table("coarse.csv", "mains,fridge", 900, (0..50).map(|row| vec![f64::from(row % 3); 2]));
    desk.table("lacking.csv", "mains,fridge", 60, (0..50).map(|row| vec![f64::from(row % 3 * 120); 2]));
    desk.table("alone.csv", "mains", 60, (0..50).map(|row| vec![f64::from(row % 3)]));
    desk.table("blank.csv", "mains,fridge", 60, (0..50).map(|_| vec![f64::NAN, 1.0]));
    desk.fails(
        "gridlens fhmm decode model coarse.csv -o out",
        1,
        "900000 ms apart, too coarse for the model's period of 60000 ms",
    );
    desk.fails("gridlens fhmm fit coarse.csv -o out --period 60s", 1, "too coarse");
    desk.fails("gridlens fhmm decode model blank.csv -o out", 1, "no usable rows");
    desk.fails("gridlens fhmm fit blank.csv -o out", 1, "no usable rows");
    desk.fails("gridlens fhmm fit alone.csv -o out", 1, "no appliance to learn");
    desk.fails("gridlens fhmm fit lacking.csv -o out --states sauna=2", 1, "sauna");
    desk.fails("gridlens fhmm evaluate model lacking.csv", 1, "has no column \"kettle\"");
    desk.fails("gridlens fhmm decode alone.csv alone.csv -o out", 1, "not a gridlens model");
    desk.fails("gridlens fhmm decode model alone.csv -o alone.csv", 1, "is an input");
    assert!(!desk.path("out").exists());
    desk.json("gridlens fhmm evaluate model lacking.csv --appliances fridge");
}

/// The cells of each row of a table that the tool wrote, after its header.
fn cells(text: &str) -> Vec<Vec<&str>> {
    text.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

#[test]
fn energy_follows_the_days_of_the_time_zone_and_a_file_of_periods() {
    let (desk, mains) = (Desk::with_model(), home(2, 4 * 1440).mains);
    // From midnight on 30 March 2024 in Berlin. The next day has 23 hours.
    let rows = mains.iter().zip(0..).map(|(watts, minute)| format!("{},{watts}\n", 1_711_753_200 + 60 * minute));
    desk.write("mains.csv", format!("timestamp,mains\n{}", rows.collect::<String>()));
    let energy = |options: &str| {
        desk.json(&format!("gridlens fhmm energy model mains.csv --timezone Europe/Berlin -o out.csv {options}"));
        desk.read("out.csv")
    };
    let kwh = |rows: &[Vec<&str>]| rows.iter().map(|row| row[2].parse::<f64>().unwrap()).sum::<f64>();
    let (days, months) = (energy("--per day --other --report bill.html"), energy("--other"));
    assert!(days.starts_with("from,appliance,kwh,low_kwh,high_kwh,coverage\n"));
    let (days, months) = (cells(&days), cells(&months));
    let heads =
        |rows: &[Vec<&str>]| rows.iter().step_by(4).map(|row| format!("{} {}", row[0], row[5])).collect::<Vec<_>>();
    assert_eq!(heads(&days), ["1711753200 1", "1711839600 1", "1711922400 1", "1712008800 1", "1712095200 0.0417"]);
    assert_eq!(heads(&months), ["1709247600 0.0633", "1711922400 0.0681"]);
    assert!(
        (kwh(&days) - mains.iter().sum::<f64>() / 60_000.0).abs() < 0.002
            && (kwh(&days[..8]) - kwh(&months[..4])).abs() < 0.002
    );
    assert!(desk.read("bill.html").contains("31 Mar 2024") && desk.read("bill.html").contains("everything else"));

    for periods in [
        "from,to\n2024-04-01,2024-05-01\n2024-03-01,2024-04-01\n",
        "from,to\n2024-03-01,2024-03-31\n2024-04-01,2024-04-30\n",
        "First day;Last day\n01.03.2024;31.03.2024\n01.04.2024;30.04.2024\n",
    ] {
        desk.write("periods.csv", periods);
        assert_eq!(cells(&energy("--other --periods periods.csv")), months, "{periods}");
    }
    desk.write("periods.csv", "from,to\n2024-03-01,2024-04-02\n2024-04-01,2024-05-01\n");
    desk.fails("gridlens fhmm energy model mains.csv --periods periods.csv", 1, "lines 2 and 3 overlap on 2024-04-01");
}

#[test]
fn an_input_is_no_appliance_and_a_table_that_lacks_it_is_refused() {
    let (desk, meters) = (Desk::new(), TRAINING.averaged(15));
    let row = |row: usize| vec![meters.mains[row], (row % 96) as f64 / 4.0 - 5.0, meters.appliances[(row, 2)]];
    desk.table("train.csv", "mains,temperature (°C),dishwasher", 900, (0..600).map(row));
    desk.table("short.csv", "mains,temperature (°C),dishwasher", 900, (0..200).map(row));
    desk.table("alone.csv", "mains", 900, (0..600).map(|row| vec![meters.mains[row]]));
    let fitted = desk.json("gridlens fhmm fit train.csv --input temperature --steps 2 -o model --holdout 0.2");
    assert!(fitted["inputs"][0] == "temperature (°C)" && fitted["trial"][0]["appliance"] == "dishwasher", "{fitted}");
    desk.json("gridlens fhmm decode model train.csv -o out.csv");
    assert!(desk.read("out.csv").starts_with("timestamp,dishwasher\n"));
    desk.fails("gridlens fhmm decode model alone.csv", 1, "the input \"temperature (°C)\"");
    desk.fails("gridlens fhmm energy model alone.csv", 1, "the input \"temperature (°C)\"");
    desk.fails("gridlens fhmm fit train.csv --input mains -o other", 1, "cannot be an input");

    desk.says("gridlens fhmm fit short.csv -o brief", 0, "temperature");
    desk.fails("gridlens fhmm energy brief alone.csv", 1, "too few days for a trial");
}

#[test]
fn adapt_writes_a_whole_model_and_a_small_difference_or_else_nothing() {
    let (desk, meters) = (Desk::with_model(), home(7, 9000).times(1.1));
    desk.table("mains.csv", "mains", 60, meters.mains.iter().map(|&watts| vec![watts]));
    let found = desk.json("gridlens fhmm adapt model mains.csv -o adapted --adaptation meter");
    assert!((found["appliances"][1]["scale"].as_f64().unwrap() - 1.1).abs() < 0.03, "{found}");
    assert_eq!(desk.json("gridlens inspect adapted")["adapted"], found["appliances"]);
    assert_eq!(desk.json("gridlens inspect meter")["family"], desk.json("gridlens inspect model")["family"]);

    desk.table("day.csv", "mains", 60, meters.mains[..1440].iter().map(|&watts| vec![watts]));
    desk.fails("gridlens fhmm adapt model day.csv -o nothing", 1, "day.csv: there is too little mains");
    assert!(!desk.path("nothing").exists());
}

#[test]
fn every_command_names_and_counts_impossible_readings() {
    let (desk, mut meters) = (Desk::with_model(), home(2, 3000));
    for (name, value) in [("twin.csv", f64::NAN), ("given.csv", 65_535.0)] {
        meters.mains[700..703].fill(value);
        meters.appliances[(900, 1)] = value;
        desk.home(name, "mains,fridge,kettle,dishwasher", &meters);
    }
    for (command, count) in [("fit --method edges", 4), ("adapt model", 3), ("decode model", 3), ("evaluate model", 4)]
    {
        let output = if command.starts_with("evaluate") { "" } else { "-o out --overwrite" };
        let [mut given, twin] =
            ["given", "twin"].map(|name| desk.json(&format!("gridlens fhmm {command} {name}.csv {output}")));
        assert_eq!(std::mem::replace(&mut given["impossible_readings"], 0.into()), count, "{command}");
        assert_eq!(given, twin, "{command}");
    }
    let note = "column \"mains\" has 3 impossible readings, taken as missing; the first is 65535\n";
    desk.says("gridlens fhmm decode model given.csv -o out", 0, note);
    assert_eq!(desk.json("gridlens fhmm decode model given.csv -o out --keep-readings")["missing"], 0);
}
