//! The page of `gridlens profile response`: grades by group, and each site's load against its baseline.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;
use gridlens::profile::response::{Curves, Grade, Response, Row, Sums};
use gridlens::profile::{GroupBy, Panel};

use super::groups::{By, Layer, day_chart, hourly};
use crate::output::{Cell, Summary, row};
use crate::report::{Color, Page, badge, sparkline};

/// The failures that get a chart of their own.
const CHARTED_SITES: usize = 6;

const LAYERS: [Layer<Sums>; 4] = [
    ("full", Color::BLUE, |sums| sums.count(Grade::Full)),
    ("partial", Color::ORANGE, |sums| sums.count(Grade::Partial)),
    ("none", Color::RED, |sums| sums.count(Grade::None)),
    ("not judged", Color::GREY, Sums::unjudged),
];

/// A site complied only if every one of its days was judged and full.
pub fn verdict(sums: &Sums) -> (&'static str, Color) {
    match (sums.failed(), sums.unjudged()) {
        (0, 0) => ("complied", Color::BLUE),
        (0, _) => ("not_judged", Color::GREY),
        _ => ("failed", Color::RED),
    }
}

pub fn page(load: &Path, panel: &Panel, found: &Response, summary: &Summary) -> Result<Page> {
    let mut page = Page::new("Response to orders", load.display());
    page.facts(summary).heading("Grades");
    let figure = |by: By| anyhow::Ok(by.figure("Grades", found.totals(by.grouping())?, found.sites(), &LAYERS));
    page.small_multiples([figure(By::Day)?, figure(By::Region)?, figure(By::Industry)?].into_iter().flatten());

    let mut failures: Vec<&Row> = worst_days(found).into_iter().flatten().filter(|row| is_failure(row)).collect();
    failures.sort_by(|a, b| excess_kw(b).total_cmp(&excess_kw(a)));
    let mut charts = Vec::new();
    for row in failures.into_iter().take(CHARTED_SITES) {
        let Curves { load, baseline } = Curves::of(panel, row.site, row.date)?;
        let chart = day_chart(&found.sites()[row.site], row.date);
        let chart = chart.dashed("baseline", Color::GREY, hourly(baseline)).line("load", Color::RED, hourly(load));
        charts.push(chart.caption(format_args!(
            "It drew {:.0} % of its baseline; {:.0} % was allowed.",
            100.0 * (1.0 - row.cut),
            100.0 * (1.0 - row.required_cut)
        )));
    }
    if !charts.is_empty() {
        page.heading("The largest shortfalls").small_multiples(charts);
    }
    Ok(page)
}

/// The list for the regulator. It comes last, since it may fill the page.
pub fn add_sites(page: &mut Page, panel: &Panel, found: &Response) -> Result<()> {
    let mut totals = found.totals(GroupBy::Site)?;
    totals.sort_by_key(|total| Reverse((total.sums.failed(), total.sums.confident_failures, total.sums.unjudged())));
    let worst = worst_days(found);
    let columns = ["days_failed", "days_not_judged", "cut", "worst_day", "note"];
    let listing = By::Site.listing(&totals, found.sites(), &columns, |total| {
        let (sums, day) = (&total.sums, worst[total.site]);
        let (date, note) = (day.map(|row| row.date.to_string()), day.map(|row| row.note.words()));
        row![sums.failed(), sums.unjudged(), Cell::number(sums.cut(), 2), date, note]
    });
    page.heading("Sites")
        .text("Failures come first. The line is a site's load on its worst day, over its grey baseline.");
    page.table_with(&listing, ["verdict", "load against baseline"], |at| {
        let (word, color) = verdict(&totals[at].sums);
        let curves = worst[totals[at].site].and_then(|row| Curves::of(panel, row.site, row.date).ok());
        let [load, baseline] = curves.map_or([[f32::NAN; 24]; 2], |curves| [curves.load, curves.baseline]);
        [badge(word.replace('_', " "), color), sparkline(&load.map(f64::from), &baseline.map(f64::from))]
    });
    Ok(())
}

fn is_failure(row: &Row) -> bool {
    matches!(row.grade, Grade::None | Grade::Partial)
}

/// How far the load was above what the order allowed.
fn excess_kw(row: &Row) -> f64 {
    row.load_kw - (1.0 - row.required_cut) * row.baseline_kw
}

/// Each site's largest failure; failing that, a day that was not judged; failing that, its narrowest success.
fn worst_days(found: &Response) -> Vec<Option<&Row>> {
    let badness = |row: &Row| (is_failure(row), row.grade != Grade::Full, excess_kw(row));
    let mut worst: Vec<Option<&Row>> = vec![None; found.sites().len()];
    for row in found.rows() {
        if worst[row.site].is_none_or(|known| badness(row) > badness(known)) {
            worst[row.site] = Some(row);
        }
    }
    worst
}
