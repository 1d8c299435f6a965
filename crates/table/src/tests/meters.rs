//! One home's readings: times, units, kinds of reading and order.

use anyhow::Result;

use super::{known, options, refused, saved};
use crate::{Channels, Gridded, Meter, Spelled};

/// 2021-03-10 00:15 in UTC.
const START_MS: i64 = 1_615_335_300_000;

fn read(text: &str, words: &str) -> Result<Gridded> {
    let file = saved(text);
    let mut meter = Meter::open(file.path(), &options(words), Channels::MainsAndAppliances)?;
    let gridded = meter.read(meter.interval_ms())?;
    let mut streamed = Vec::new();
    meter.stream_mains(meter.interval_ms(), |chunk| {
        streamed.extend(known(chunk));
        Ok(())
    })?;
    assert_eq!(streamed, known(&gridded.mains));
    Ok(gridded)
}

fn written_times(mut gridded: Gridded) -> Vec<String> {
    let text = |cell| match gridded.timestamps.spell(cell) {
        Spelled::UnixSeconds { unix_ms } => (unix_ms as f64 / 1e3).to_string(),
        Spelled::Text(text) => text.to_owned(),
    };
    (0..gridded.mains.len()).map(text).collect()
}

#[test]
fn every_spelling_of_time_gives_one_grid_and_is_written_back_alike() {
    let spellings = [
        ("1615335300", "1615336200", "1615336200"),
        ("1615335300000", "1615336200000", "1615336200000"),
        ("1615335300.0", "1615336200.0", "1615336200"),
        ("2021-03-10T00:15", "2021-03-10T00:30", "2021-03-10T00:30"),
        ("2021-03-10T00:15:00Z", "2021-03-10T00:30:00Z", "2021-03-10T00:30:00Z"),
        ("2021-03-10 08:15+08:00", "2021-03-10 08:30+08:00", "2021-03-10 08:30+08:00"),
        ("2021/3/10 0:15", "2021/3/10 0:30", "2021/03/10 00:30"),
        ("10.03.2021 00:15", "10.03.2021 00:30", "10.03.2021 00:30"),
        ("10 Mar 2021 12:15 AM", "10 Mar 2021 12:30 AM", "2021-03-10 00:30"),
        ("202103100015", "202103100030", "2021-03-10 00:30"),
        ("44265.010417", "44265.020833", "2021-03-10 00:30"),
        ("2021-03-10,00:15", "2021-03-10,00:30", "2021-03-10 00:30"),
        ("20210310,00:15-00:30", "20210310,00:30-00:45", "2021-03-10 00:30"),
    ];
    for (first, second, written) in spellings {
        let header = if first.contains(',') { "Date,Time" } else { "timestamp" };
        let gridded = read(&format!("{header},mains\n{first},200\n{second},100\n"), "").expect(first);
        let grid = gridded.timestamps.grid;
        assert_eq!(
            (grid.start_ms, grid.period_ms, &gridded.mains[..]),
            (START_MS, 900_000, &[200.0, 100.0][..]),
            "{first}"
        );
        assert_eq!(written_times(gridded)[1], written);
    }
}

#[test]
fn units_are_honoured_wherever_they_are_stated() {
    let body = "0,1.001,0.25\n60,0.5,0\n";
    let headers = [
        ("t,mains (kW),fridge [kW]", ""),
        ("t,Mains_kW,fridge_kw", ""),
        ("t,mains（千瓦）,fridge", ""),
        ("t,mains,fridge\ns,kW,kW", ""),
        ("All values in kW\n\nt,mains,fridge", ""),
        ("t,mains,fridge", "--unit kW"),
    ];
    for (header, words) in headers {
        let gridded = read(&format!("{header}\n{body}"), words).expect(header);
        assert_eq!((gridded.mains, gridded.appliances[[0, 0]]), (vec![1001.0, 500.0], 250.0), "{header}");
    }
    let mixed = read("t,mains (kW),fridge,voltage (V)\n0,1.5,90,230\n60,0.5,0,231\n", "").unwrap();
    assert_eq!(known(&mixed.appliances), [Some(90.0), Some(0.0)]);
    refused(read("t,mains (A)\n0,1\n60,2\n", ""), &["neither power nor energy"]);
}

#[test]
fn energy_and_registers_become_power() {
    let energy = read("t,mains (kWh)\n0,0.5\n900,0.25\n1800,0.75\n", "").unwrap();
    assert_eq!(energy.mains, [2000.0, 1000.0, 3000.0]);

    let with_reset = (0..40).map(|n| format!("{},{}\n", n * 900, if n < 30 { 500 + n } else { n - 30 }));
    let register = read(&format!("t,mains (kWh)\n{}", with_reset.collect::<String>()), "").unwrap();
    assert_eq!(known(&register.mains[27..31]), [Some(4000.0), Some(4000.0), None, Some(4000.0)]);

    let rising: String = (0..60).map(|n| format!("{},{}\n", n * 900, 500 + n)).collect();
    refused(read(&format!("t,mains\n{rising}"), ""), &["only rises", "--unit"]);
    refused(read("t,mains (kWh)\n0,1\n900,2\n", ""), &["--reading"]);
    refused(read("t,mains (kW)\n0,1\n900,2\n", "--reading energy"), &["contradicts"]);
}

#[test]
fn times_that_end_at_24_00_mark_the_ends_of_their_intervals() {
    let day: String = (1..=24).map(|hour| format!("2021-03-10 {hour:02}:00,{}\n", hour % 5)).collect();
    let gridded = read(&format!("time,mains\n{day}"), "").unwrap();
    assert_eq!((gridded.timestamps.grid.start_ms, gridded.mains[0]), (START_MS - 900_000, 1.0));
    let times = written_times(gridded);
    assert_eq!((times.len(), &*times[0], &*times[23]), (24, "2021-03-10 01:00", "2021-03-11 00:00"));
}

#[test]
fn unsorted_and_repeated_rows_give_the_sorted_result() {
    let gridded = read("t,mains\n120,3\n0,1\n60,\n60,2\n0,1\n1200,4\n180,5\n", "").unwrap();
    assert_eq!(known(&gridded.mains[..5]), [Some(1.0), Some(2.0), Some(3.0), Some(5.0), None]);
    assert_eq!((gridded.mains.len(), gridded.mains[20]), (21, 4.0));
    refused(read("t,mains\n60,3\n0,1\n60,2\n", ""), &["lines 2 and 4", "3 and 2", "\"mains\""]);
}

#[test]
fn a_zone_tells_the_two_passes_of_the_autumn_hour_apart() {
    let mut rows =
        ["00:30,1", "01:00,2", "01:30,3", "01:00,4", "01:30,5", "02:00,6"].map(|row| format!("2021-10-31 {row}\n"));
    refused(read(&format!("time,mains\n{}", rows.concat()), ""), &["lines 3 and 5", "--timezone"]);
    for _ in ["oldest first", "newest first"] {
        let gridded = read(&format!("time,mains\n{}", rows.concat()), "--timezone Europe/London").unwrap();
        assert_eq!(
            (gridded.timestamps.grid.start_ms, &gridded.mains[..]),
            (1_635_636_600_000, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0][..])
        );
        rows.reverse();
    }
}

#[test]
fn channels_with_their_own_clocks_leave_no_gaps_in_each_other() {
    let rows: String = (0..30).map(|n| format!("{},{},\n{},,80\n", 10 * n, 100 + n % 2, 10 * n + 3)).collect();
    let gridded = read(&format!("t,mains,fridge\n{rows}"), "").unwrap();
    assert_eq!((&gridded.mains[..2], gridded.appliances[[1, 0]]), (&[100.0, 101.0][..], 80.0));
}

#[test]
fn a_bare_channel_file_is_a_time_and_the_mains() {
    assert_eq!(read("1303100647 4.00\n1303100651  6.00\n", "").unwrap().mains, [4.0, 6.0]);
}

#[test]
fn times_that_cannot_be_right_are_refused() {
    refused(read("t,mains\n0,1\n1615335300,1\n1615335360,1\n1615335420,1\n", ""), &["line 3", "jumps from 0"]);
    refused(read("t,mains\n1.61534E+12,1\n1.61534E+12,2\n", ""), &["line 2", "lost digits"]);
    refused(read("t,mains\n2021-03-10 00:00,1\n2021-03-10 00:01Z,2\n", ""), &["line 3", "--timezone"]);
    refused(read("t,mains\n0,1\n60,1\n,2\n", ""), &["line 4", "empty cell"]);
    refused(read("t,fridge\n0,1\n60,2\n", ""), &["\"mains\"", "t, fridge"]);
}

#[test]
fn rows_taken_in_one_sweep_give_what_quoted_rows_give() {
    let cells = ["12", "-3.25", "", "0.5", "NA", " 7", "1e2", "1234567890123456", "5.", "88", "007", "41.125"];
    for seed in 0..60 {
        let mut rng = gridlens::base::Rng::new(seed);
        let time = |row: usize| match seed % 3 {
            0 => (START_MS / 1000 + 3600 * row as i64).to_string(),
            1 => format!("2021-03-{} {:02}:15", 10 + row / 24, row % 24),
            _ => format!("2021-03-{}T{:02}:15:30", 10 + row / 24, row % 24),
        };
        let mut cell = || cells[rng.below(cells.len())].to_owned();
        let rows: Vec<[String; 3]> = (0..60).map(|row| [time(row), cell(), cell()]).collect();
        let [plain, quoted] = ["", "\""].map(|quote| {
            let ending = ["\n", "\r\n"][seed as usize % 2];
            let lines = rows.iter().map(|[time, mains, oven]| format!("{quote}{time}{quote},{mains},{oven}{ending}"));
            let found = read(&format!("timestamp,mains,oven{ending}{}", lines.collect::<String>()), "").unwrap();
            (found.timestamps.grid, known(&found.mains), known(&found.appliances))
        });
        assert_eq!(plain, quoted);
    }
}

#[test]
fn a_day_that_its_month_lacks_is_refused_among_plain_rows() {
    let rows = (24..31).flat_map(|day| (0..24).map(move |hour| format!("2021-02-{day} {hour:02}:00,5,1\n")));
    let error = read(&format!("timestamp,mains,oven\n{}", rows.collect::<String>()), "").err().unwrap();
    assert!(format!("{error:#}").contains("line 122"), "{error:#}");
}

/// A table with a row for each minute of a day.
fn minutes(header: &str, cells: impl Fn(usize) -> String) -> String {
    format!("t,{header}\n")
        + &(0..1440).map(|minute| format!("{},{}\n", 60 * minute, cells(minute))).collect::<String>()
}

fn mains_watts(minute: usize) -> usize {
    200 + minute * 37 % 3000
}

/// 2 kW at noon, and nothing from 18:00 to 06:00.
fn sun_watts(minute: usize) -> usize {
    2000_usize.saturating_sub(minute.abs_diff(720) * 2000 / 360)
}

#[test]
fn a_code_is_known_in_the_unit_that_it_came_in_and_sways_no_guess_of_a_unit() {
    let cells = |minute| match minute {
        10 => "9.999,0.1".to_owned(),
        20 => "1,1e9".to_owned(),
        _ => format!("{},0.1", mains_watts(minute) as f64 / 1e3),
    };
    let text = minutes("mains (kW),fridge", cells);
    let gridded = read(&text, "").unwrap();
    assert_eq!(
        known(&[gridded.mains[10], gridded.appliances[[20, 0]], gridded.appliances[[21, 0]]]),
        [None, None, Some(100.0)]
    );
    assert_eq!(read(&text, "--keep-readings").unwrap().mains[10], 9999.0);
}

#[test]
fn generation_is_added_under_any_of_its_names_and_a_solar_pump_is_an_appliance() {
    let net = |name: &str, unit_watts: f64| {
        let cells = |t| format!("{},{}", mains_watts(t) as f64 - sun_watts(t) as f64, sun_watts(t) as f64 / unit_watts);
        read(&minutes(&format!("mains,{name}"), cells), "")
    };
    let drawn: Vec<f64> = (0..1440).map(|minute| mains_watts(minute) as f64).collect();
    for (name, unit_watts) in [("pv_power", 1.0), ("PVOutput", 1.0), ("Solar Power (kW)", 1e3), ("光伏发电功率", 1.0)]
    {
        let gridded = net(name, unit_watts).unwrap();
        assert!(gridded.mains == drawn && gridded.appliances.is_empty(), "{name}");
    }
    for name in ["solar_pump", "pvc_press", "output", "发电机"] {
        assert_eq!(net(name, 1.0).unwrap().appliances.ncols(), 1, "{name}");
    }
    refused(net("pv", 1e3), &["\"pv\"", "kW"]);
    refused(read(&minutes("mains,pv,solar_total", |_| "1,1,1".into()), ""), &["pv, solar_total", "keep one"]);
}

#[test]
fn an_inverter_that_sleeps_loses_no_night_and_one_that_fails_by_day_leaves_a_gap() {
    let cells = |minute| match sun_watts(minute) {
        sun if sun == 0 || (700..730).contains(&minute) => format!("{},", mains_watts(minute)),
        sun => format!("{},{sun}", mains_watts(minute) as f64 - sun as f64),
    };
    let drawn = (0..1440).map(|minute| (!(700..730).contains(&minute)).then(|| mains_watts(minute) as f64));
    assert_eq!(known(&read(&minutes("mains,pv", cells), "").unwrap().mains), drawn.collect::<Vec<_>>());
}
