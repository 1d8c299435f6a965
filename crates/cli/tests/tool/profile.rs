//! `gridlens profile`.

use gridlens::profile::Date;

use crate::common::real_data;
use crate::desk::Desk;

const ORDER: &str = "--from 2021-01-27 --to 2021-01-27 --required-cut 0.5";
/// The same order with a baseline that the night before it does not move, and so is the shifts' own mean.
const MEDIAN_ORDER: &str = "--from 2021-01-27 --to 2021-01-27 --required-cut 0.5 --baseline median";

/// Days count from Monday, 4 January 2021. On the last, a Wednesday, sites keep 0.25, 1 and none of their load in turn;
/// on the day before, the first two of every fifty work the night.
fn kw(site: usize, day: i32, hour: i32) -> f64 {
    let busy = day % 7 < 5 && (hour >= 8 || day == 22 && site % 50 < 2) && hour < 20;
    let kept = if day == 23 { [0.25, 1.0, 0.0][site % 3] } else { 1.0 };
    kept * if busy { 200.0 } else { 40.0 }
}

fn days() -> impl Iterator<Item = (i32, Date)> + Clone {
    (0..24).map(|day| (day, Date::new(2021, 1, 4).unwrap() + day))
}

fn wide(ids: &[impl AsRef<str>]) -> String {
    let mut text = ids.iter().fold("timestamp".to_owned(), |text, id| text + "," + id.as_ref());
    for ((day, date), hour) in days().flat_map(|day| (0..24).map(move |hour| (day, hour))) {
        text += &format!("\n{date} {hour:02}:00");
        text.extend((0..ids.len()).map(|site| format!(",{}", kw(site, day, hour))));
    }
    text + "\n"
}

fn three_sites() -> Desk {
    let desk = Desk::new();
    desk.write("load.csv", wide(&["kiln", "mill", "dead"]));
    desk
}

/// The named columns of each row, joined by spaces. They must come before any cell that has a comma in it.
pub fn cells(csv: &str, names: &[&str]) -> Vec<String> {
    let mut lines = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let at = |name: &&str| header.iter().position(|found| found == name).unwrap();
    lines.map(|line| names.iter().map(|name| line[at(name)]).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn every_layout_and_interval_gives_the_same_grades() {
    let desk = three_sites();
    let (mut long, mut daily) = ("site,timestamp,kw\n".to_owned(), "site,date".to_owned());
    daily.extend((0..24).map(|hour| format!(",h{hour:02}")));
    for (site, id) in ["kiln", "mill", "dead"].into_iter().enumerate() {
        for (day, date) in days() {
            daily += &format!("\n{id},{date}");
            for hour in 0..24 {
                daily += &format!(",{}", kw(site, day, hour));
                long.extend((0..4).map(|quarter| {
                    format!("{id},{date}T{hour:02}:{:02}+08:00,{}\n", 15 * quarter, kw(site, day, hour))
                }));
            }
        }
    }
    desk.write("long.csv", long);
    desk.write("daily.csv", daily);
    let grades = desk.succeeds(&format!("gridlens profile response load.csv {MEDIAN_ORDER}"));
    let expected = ["kiln 2021-01-27 full 0.75 120", "mill 2021-01-27 none 0 120", "dead 2021-01-27 no_data  120"];
    assert_eq!(cells(&grades, &["site", "date", "grade", "cut", "baseline_kw"]), expected);
    for file in ["long.csv", "daily.csv"] {
        assert_eq!(desk.succeeds(&format!("gridlens profile response {file} {MEDIAN_ORDER}")), grades, "{file}");
    }
}

#[test]
fn the_regulators_list_has_every_site_and_calls_no_unjudged_one_compliant() {
    let desk = three_sites();
    desk.write("sites.csv", "id,region\nkiln,east\nmill,east\ndead,west\nunmetered\n");
    let list = |by: &str| {
        desk.succeeds(&format!("gridlens profile response load.csv --sites sites.csv {MEDIAN_ORDER} --by {by}"))
    };
    let expected = [
        "kiln 0 0 complied ",
        "mill 1 0 failed ",
        "dead 0 1 not_judged the meter read no load all day",
        "unmetered 0 1 not_judged under 80 % of the ordered hours were measured",
    ];
    assert_eq!(
        cells(&list("site"), &["site", "days_failed", "days_not_judged", "verdict", "not_judged_because"]),
        expected
    );
    assert_eq!(cells(&list("region"), &["region", "days", "cut"]), [" 1 ", "east 2 0.375", "west 1 "]);
}

#[test]
fn lists_as_people_type_them_set_capacity_calendar_and_orders() {
    let desk = three_sites();
    desk.write("sites.csv", "户号;行业;容量 (MW);Weekend\r\nkiln;水泥;0,3\r\nmill;纺织;30\r\ndead;纺织;;Tue Wed\r\n");
    desk.write("days.csv", "id,Date,Kind,Site\n1,27.01.2021,Holiday,kiln\n");
    desk.write(
        "orders.csv",
        "From,To,Required cut (%),Site,Level\n2021/1/27,2021/1/27,50,,orange\n2021/1/27,2021/1/27,20%,kiln,yellow\n",
    );
    let grades =
        desk.succeeds("gridlens profile response load.csv --sites sites.csv --holidays days.csv --orders orders.csv --baseline median");
    let expected = [
        "kiln full 40 0.2 6 水泥 yellow",
        "mill no_baseline 120 0.5 17 纺织 orange",
        "dead no_data 120 0.5 7 纺织 orange",
    ];
    assert_eq!(
        cells(&grades, &["site", "grade", "baseline_kw", "required_cut", "reference_days", "industry", "level"]),
        expected
    );
}

#[test]
fn a_bare_list_of_dates_a_repeated_site_and_a_percentage_are_understood_and_an_unknown_column_is_named() {
    let desk = three_sites();
    desk.write("days.csv", "2021-01-01\n2021-01-27\n");
    desk.write("sites.csv", "id,branch\nkiln,a\nmill,b\ndead,c\nkiln,a\n");
    let order = MEDIAN_ORDER.replace("0.5", "20%");
    let grades = desk
        .succeeds(&format!("gridlens profile response load.csv --sites sites.csv --holidays days.csv {order} 2>notes"));
    assert_eq!(cells(&grades, &["baseline_kw", "required_cut"]), ["40 0.2"; 3]);
    assert!(desk.read("notes").contains("sites.csv: not used: branch"));
}

#[test]
fn abnormal_production_is_flagged_and_the_last_day_is_the_default() {
    let desk = three_sites();
    let flags = |days: &str| {
        cells(&desk.succeeds(&format!("gridlens profile abnormal load.csv {days}")), &["site", "date", "abnormal"])
    };
    assert_eq!(flags("--to 2021-01-26"), ["kiln 2021-01-26 1", "mill 2021-01-26 1", "dead 2021-01-26 0"]);
    assert_eq!(flags(""), ["kiln 2021-01-27 0", "mill 2021-01-27 0", "dead 2021-01-27 "]);
    let totals = desk.succeeds("gridlens profile abnormal load.csv --from 2021/1/26 --by day");
    assert_eq!(cells(&totals, &["date", "days_abnormal", "days_not_judged"]), ["2021-01-26 2 0", "2021-01-27 0 1"]);
}

#[test]
fn bad_input_is_named() {
    let desk = three_sites();
    let refuses = |options: &str, status, part: &str| {
        desk.fails(&format!("gridlens profile response load.csv {options}"), status, part)
    };
    desk.write("two.csv", "id\nkiln\nmill\n");
    desk.write("wrong.csv", "plant,size\nkiln,3\n");
    desk.write("orders.csv", "from,to,required_cut,site\n2021-01-27,2021-01-27,0.5,klin\n");
    desk.write("days.csv", "date,kind\n2021-01-05,maybe\n");
    refuses(&format!("{ORDER} --sites two.csv"), 1, "site \"dead\" is unknown");
    refuses(&format!("{ORDER} --sites wrong.csv"), 1, "plant");
    refuses(&format!("{ORDER} --holidays days.csv"), 1, "neither \"holiday\" nor \"working\"");
    refuses("--orders orders.csv", 1, "line 2: site \"klin\" is unknown");
    refuses("--from 2021-01-27 --to 2021-01-27 --required-cut 50", 1, "required cut is 50");
    refuses("--from 2022-01-27 --to 2022-01-28 --required-cut 0.5", 1, "2022-01-28 is outside the data");
    refuses("--from 01/02/2021 --to 2021-01-27 --required-cut 0.5", 2, "the year, the month and the day");
    refuses("--from 2021-01-27 --to 2021-01-27", 2, "--required-cut");
    desk.write("load.csv", wide(&["kiln"]).replacen(",200", ",inf", 1));
    refuses(ORDER, 1, "line 10");
}

#[test]
fn names_stay_text_in_tables_and_reports() {
    let desk = Desk::new();
    desk.write("load.csv", wide(&["=1+1", "<script>", "dead"]));
    desk.write("sites.csv", "id,industry,region\n=1+1,<script>,=2+2\n<script>,=3+3,<script>\ndead,,\n");
    for analysis in [&format!("response {ORDER}"), "abnormal --from 2021-01-26"] {
        for by in ["", "--by site"] {
            let table = desk
                .succeeds(&format!("gridlens profile {analysis} load.csv --sites sites.csv {by} --report page.html"));
            assert!(table.contains("\n'=1+1,") && !table.contains(",=") && !table.contains("\n="), "{table}");
        }
        let page = desk.read("page.html");
        assert!(page.contains("&lt;script&gt;, 2021-01-2") && !page.contains("<script"));
    }
}

#[test]
fn the_reports_on_ten_thousand_sites_list_each_and_stay_under_5_mb() {
    let desk = Desk::new();
    let ids: Vec<String> = (0..10_000).map(|site| format!("site{site:05}")).collect();
    desk.write("load.csv", wide(&ids));
    for (analysis, last_listed) in
        [(format!("response {ORDER}"), "site09999"), ("abnormal --from 2021-01-26".into(), "site09998")]
    {
        desk.succeeds(&format!("gridlens profile {analysis} load.csv -o out.csv --report page.html"));
        let page = desk.read("page.html");
        assert!(page.len() < 5_000_000 && page.contains(last_listed), "{analysis}: {} bytes", page.len());
    }
}

#[needs_data::test]
fn the_2020_lockdown_stays_a_deep_cut_for_ten_weeks() {
    let loads = real_data("profile/loads");
    let panel = loads.join("cambridge2020").display().to_string();
    let files = format!("'{panel}_load.csv.gz' --sites '{panel}_sites.csv' --holidays '{panel}_holidays.csv'");
    let grades = Desk::new()
        .succeeds(&format!("gridlens profile response {files} --from 2020-03-18 --to 2020-05-31 --required-cut 0.3"));
    let cuts = cells(&grades, &["date", "cut"]);
    let median_cut = |date: &str| {
        let mut cuts: Vec<f64> = cuts.iter().filter_map(|row| row.strip_prefix(date)?.trim().parse().ok()).collect();
        gridlens::base::stats::median(&mut cuts)
    };
    // Against plain means of earlier working days, the median building is down 33 % and 40 % on these days.
    assert!((median_cut("2020-03-25") - 0.33).abs() < 0.04 && (median_cut("2020-04-08") - 0.40).abs() < 0.04);
    assert!(median_cut("2020-05-27") > 0.3);
}

#[needs_data::test]
fn real_quarter_hours_cover_the_day_on_which_the_clocks_go_back() {
    let load = real_data("profile/loads/enernoc_industrial_15min.csv.gz");
    let command =
        format!("gridlens profile response '{}' --from 2012-11-04 --to 2012-11-04 --required-cut 0.5", load.display());
    assert_eq!(cells(&Desk::new().succeeds(&command), &["coverage"]), ["1"; 25]);
}

#[test]
fn a_code_is_named_and_counted_and_changes_no_grade() {
    let desk = three_sites();
    desk.write("load.csv", desk.read("load.csv").replace("2021-01-27 12:00,50,", "2021-01-27 12:00,6553.5,"));
    let response = format!("gridlens profile response load.csv {ORDER} -o rows.csv");
    desk.says(&response, 0, "site \"kiln\" has 1 impossible reading, taken as missing; the first is 6553.5\n");
    assert_eq!(cells(&desk.read("rows.csv"), &["grade", "impossible_readings"])[0], "full 1");
    assert_eq!(desk.json("gridlens profile abnormal load.csv -o rows.csv")["impossible_readings"], 1);
    assert_eq!(desk.json(&format!("{response} --keep-readings"))["impossible_readings"], 0);
    assert_eq!(cells(&desk.read("rows.csv"), &["grade"])[0], "none");
}
