//! Two sites over one day, in every layout.

use super::{known, refused, sites as read};
use crate::SiteLoad;

/// 2021-03-10 00:00 in UTC.
const MIDNIGHT_MS: i64 = 1_615_334_400_000;
const HOUR_MS: i64 = 3_600_000;
const SITES: [&str; 2] = ["00123", "7"];

fn kw(site: usize, hour: usize) -> f64 {
    (40 * (site + 1) + 8 * (hour % 2)) as f64
}

fn join(range: impl IntoIterator<Item = usize>, part: impl Fn(usize) -> String) -> String {
    range.into_iter().map(part).collect()
}

fn by_site(part: impl Fn(usize, &str) -> String) -> String {
    join(0..2, |site| part(site, SITES[site]))
}

#[test]
fn every_layout_gives_the_same_load() {
    let at = |hour: usize| format!("2021-03-10 {hour:02}:00");
    let daily = |names: String| {
        format!(
            "site,date{names}\n{}",
            by_site(|site, id| format!("{id},2021-03-10{}\n", join(0..24, |h| format!(",{}", kw(site, h)))))
        )
    };
    let long = |header: &str, row: &dyn Fn(&str, usize, f64) -> String| {
        format!("{header}\n{}", by_site(|site, id| join((0..24).rev(), |hour| row(id, hour, kw(site, hour)) + "\n")))
    };
    let register = |site: usize, hour: usize| 9000.0 + (0..hour).map(|past| kw(site, past)).sum::<f64>();
    let files = [
        format!("timestamp,00123,7\n{}", join(0..24, |h| format!("{},{},{}\n", at(h), kw(0, h), kw(1, h)))),
        format!(
            "time,00123 (MW),7 (W),Total\n{}",
            join(0..24, |h| format!("{},{},{},1\n", at(h), kw(0, h) / 1e3, kw(1, h) * 1e3))
        ),
        format!(
            "time,00123_kwh,7_kwh\n{}",
            join(0..25, |h| format!("{},{},{}\n", at(h), register(0, h), register(1, h)))
        ),
        long("site,timestamp,kw", &|id, h, kw| format!("{id},{},{kw}", at(h))),
        long("site,timestamp,kwh", &|id, h, kw| format!("{id},{},{kw}", at(h + 1))),
        long("site,timestamp,value,unit", &|id, h, kw| format!("{id},{},{},W", at(h), kw * 1e3)),
        long("户号,日期,时间,倍率,有功功率(kW)", &|id, h, kw| {
            format!("{id},2021/3/10,{h}:00,200/5,{}", kw / 40.0)
        }),
        long("site,meter,timestamp,ct,pt,kw", &|id, h, kw| {
            format!("{id},a,{0},2,2,{1}\n{id},b,{0},1,1,8", at(h), kw / 4.0 - 2.0)
        }),
        daily(join(0..24, |h| format!(",h{h:02}"))),
        daily(join(1..25, |h| format!(",{h}"))),
        daily(join(0..24, |h| format!(",{h}:00"))),
        daily(join(1..25, |h| format!(",{h:02}:00"))),
        daily(join(1..25, |h| format!(",{:02}:00", h % 24))),
    ];
    let expected = [0, 1].map(|site| SiteLoad {
        impossible: Default::default(),
        id: SITES[site].to_owned(),
        times_ms: (0..24).map(|hour| MIDNIGHT_MS + hour * HOUR_MS).collect(),
        utc_offsets_s: vec![0; 24],
        kw: (0..24).map(|hour| kw(site, hour)).collect(),
        interval_ms: HOUR_MS,
    });
    for file in files {
        assert_eq!(read(&file, "").unwrap_or_else(|error| panic!("{file}: {error:#}")), expected, "{file}");
    }
}

#[test]
fn ninety_six_values_of_energy_are_quarter_hours_of_power() {
    let text = format!(
        "单位:kWh\n户号,数据日期,倍率{}\na,20210310,10{}\n",
        join(1..97, |n| format!(",P{n}")),
        join(0..96, |n| format!(",{}", 1 + n % 2))
    );
    let site = &read(&text, "--timezone +08:00").unwrap()[0];
    assert_eq!(
        (site.times_ms[0], site.interval_ms, site.utc_offsets_s[0]),
        (MIDNIGHT_MS - 8 * HOUR_MS, HOUR_MS / 4, 28_800)
    );
    assert_eq!((site.kw.len(), &site.kw[..2]), (96, &[40.0, 80.0][..]));
}

#[test]
fn a_day_of_25_hours_keeps_its_offsets() {
    let row = |n: usize| {
        if n < 2 {
            format!("a,2012-11-04T{n:02}:00-04:00,{n}\n")
        } else {
            format!("a,2012-11-04T{:02}:00-05:00,{n}\n", n - 1)
        }
    };
    let with_offsets = format!("site,timestamp,kw\n{}", join(0..25, row));
    let site = read(&with_offsets, "").unwrap().remove(0);
    assert_eq!((site.kw.len(), &site.utc_offsets_s[..3]), (25, &[-14_400, -14_400, -18_000][..]));

    let wall_clock = with_offsets.replace("-04:00", "").replace("-05:00", "");
    assert_eq!(read(&wall_clock, "--timezone America/New_York").unwrap(), [site]);
    refused(read(&wall_clock, ""), &["site \"a\"", "lines 3 and 4", "--timezone"]);
}

#[test]
fn fifty_half_hours_count_from_midnight_on_the_days_that_the_clocks_change() {
    let day = |date: &str, n_filled: usize, padding: &str| {
        let cells = join(0..50, |n| if n < n_filled { format!(",{}", 1 + n % 7) } else { format!(",{padding}") });
        format!("site,date{}\na,{date}{cells}\n", join(1..51, |n| format!(",HH{n}")))
    };
    // Each day's start in Unix seconds, and the offset of its last half hour, in London.
    let days = [
        ("2021-03-10", 48, 1_615_334_400, 0),
        ("2021-03-28", 46, 1_616_889_600, 3600),
        ("2021-10-31", 50, 1_635_634_800, 0),
    ];
    for (date, n_filled, start_s, last_offset_s) in days {
        for padding in ["", "0"] {
            let site = read(day(date, n_filled, padding), "--timezone Europe/London").unwrap().remove(0);
            assert_eq!(site.times_ms, Vec::from_iter((0..n_filled as i64).map(|n| (start_s + n * 1800) * 1000)));
            assert_eq!(site.kw, Vec::from_iter((0..n_filled).map(|n| (1 + n % 7) as f64)));
            assert_eq!(site.utc_offsets_s.last(), Some(&last_offset_s));
        }
    }
    assert_eq!(read(day("2021-03-10", 48, "0"), "").unwrap()[0].kw.len(), 48);
    refused(read(day("2021-10-31", 50, ""), ""), &["line 2", "50 values for 48", "--timezone"]);
    refused(read(day("2021-03-28", 46, ""), ""), &["46 values for 48", "--timezone"]);
    refused(read(day("2021-03-10", 50, ""), "--timezone Europe/London"), &["HH50", "past the end of its day"]);
}

#[test]
fn long_rows_give_the_same_load_by_site_and_by_time_with_their_columns_in_any_order() {
    let row = |site: usize, hour: usize| format!("{},2021-03-10 {hour:02}:00,{}\n", kw(site, hour), SITES[site]);
    for rows in [by_site(|site, _| join(0..24, |hour| row(site, hour))), join(0..48, |n| row(n % 2, n / 2))] {
        let sites = read(format!("kw,timestamp,site\n{rows}"), "").unwrap();
        let loads: Vec<_> = sites.iter().map(|site| (site.id.as_str(), site.kw.clone())).collect();
        assert_eq!(loads, [0, 1].map(|site| (SITES[site], (0..24).map(|hour| kw(site, hour)).collect())));
    }
}

#[test]
fn a_silent_meter_leaves_its_site_unknown_and_a_replaced_one_does_not() {
    let rows = |meter: &str, hours| join(hours, |hour| format!("a,{meter},2021-03-10 {hour:02}:00,5\n"));
    let sum =
        |other| known(&read(format!("site,meter,time,kw\n{}{}", rows("x", 0..2), rows("y", other)), "").unwrap()[0].kw);
    assert_eq!(sum(0..4), [Some(10.0), Some(10.0), None, None]);
    assert_eq!(sum(2..4), [Some(5.0); 4]);
}

#[test]
fn a_site_without_readings_is_still_listed() {
    let sites = read("time,a,b\n2021-03-10 00:00,1,\n2021-03-10 01:00,2,\n", "").unwrap();
    assert_eq!((sites[1].id.as_str(), sites[1].kw.len()), ("b", 0));
}

#[test]
fn what_cannot_be_told_is_refused() {
    refused(read("site,time,p,q\na,2021-03-10 00:00,1,2\n", ""), &["p, q", "--power-column"]);
    refused(read("site,time,kw\na,2021-03-10,1\na,2021-03-11,1\n", ""), &["every 24h", "hourly"]);
    refused(read("site,time,multiplier,kw\na,2021-03-10 00:00,,1\n", ""), &["line 2", "multiplier"]);
    refused(read("plant,time,kw\na,2021-03-10 00:00,1\nb,2021-03-10 01:00,1\n", ""), &["\"plant\"", "--site-column"]);
}

#[test]
fn a_wide_table_keeps_its_semicolons_though_commas_split_it_nearly_as_often() {
    for n_sites in [120, 200, 1000] {
        let row = |hour: usize| {
            let loads = join(0..n_sites, |site| format!(";{},5", kw(site, hour)));
            format!("2021-03-{};{:02}:00{loads}\n", 10 + hour / 24, hour % 24)
        };
        let text = format!("date;time{}\n{}", join(0..n_sites, |site| format!(";s{site}")), join(0..480, row));
        let sites = read(&text, "").unwrap();
        assert_eq!((sites.len(), sites[1].kw.len(), &sites[1].kw[..2]), (n_sites, 480, &[80.5, 88.5][..]));
    }
}

#[test]
fn a_code_is_left_out_before_meters_are_summed_or_energy_is_converted() {
    let at = |quarter: usize| (MIDNIGHT_MS + quarter as i64 * HOUR_MS / 4) / 1000;
    let value = |quarter: usize| if (40..44).contains(&quarter) { 99.99 } else { 10.0 + quarter as f64 / 4.0 };
    let meters = join(0..96, |n| format!("kiln,a,{0},{1}\nkiln,b,{0},{n}\n", at(n), value(n)));
    let energy = join(0..96, |n| format!("kiln,{},{}\n", at(n), value(n)));
    for text in [format!("site,meter,time,kw\n{meters}"), format!("site,time,kwh\n{energy}")] {
        let words = if text.contains("kwh") { "--reading energy" } else { "--reading power" };
        let site = read(&text, words).unwrap().remove(0);
        assert_eq!((site.impossible.count, known(&site.kw[40..44])), (4, vec![None; 4]));
        assert_eq!(read(&text, &format!("{words} --keep-readings")).unwrap()[0].impossible.count, 0);
    }
}
