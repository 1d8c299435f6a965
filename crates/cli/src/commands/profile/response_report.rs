//! The page of `gridlens profile response`: grades by group, and each site's load against its baseline.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;
use gridlens::profile::response::{Compliance, Curves, Grade, Response, Row, Sums};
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

fn color(compliance: Compliance) -> Color {
    match compliance {
        Compliance::Complied => Color::BLUE,
        Compliance::NotJudged => Color::GREY,
        Compliance::Failed => Color::RED,
    }
}

pub fn page(load: &Path, panel: &Panel, found: &Response, summary: &Summary) -> Result<Page> {
    let mut page = Page::new("Response to orders", load.display());
    page.facts(summary).heading("Grades");
    let figure = |by: By| anyhow::Ok(by.figure("Grades", found.totals(by.grouping())?, found.sites(), &LAYERS));
    page.small_multiples([figure(By::Day)?, figure(By::Region)?, figure(By::Industry)?].into_iter().flatten());

    let worst_days = found.totals(GroupBy::Site)?.into_iter().map(|total| &found.rows()[total.sums.worst_row]);
    let mut failures: Vec<&Row> = worst_days.filter(|row| row.compliance() == Compliance::Failed).collect();
    failures.sort_by(|a, b| b.excess_kw().total_cmp(&a.excess_kw()));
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
    let columns = ["days_failed", "days_not_judged", "cut", "worst_day", "note"];
    let listing = By::Site.listing(&totals, found.sites(), &columns, |total| {
        let (sums, day) = (&total.sums, &found.rows()[total.sums.worst_row]);
        row![sums.failed(), sums.unjudged(), Cell::number(sums.cut(), 2), day.date.to_string(), day.note.words()]
    });
    page.heading("Sites")
        .text("Failures come first. The line is a site's load on its worst day, over its grey baseline.");
    page.table_with(&listing, ["verdict", "load against baseline"], |at| {
        let (compliance, worst) = (totals[at].sums.compliance(), &found.rows()[totals[at].sums.worst_row]);
        let curves = Curves::of(panel, worst.site, worst.date).ok();
        let [load, baseline] = curves.map_or([[f32::NAN; 24]; 2], |curves| [curves.load, curves.baseline]);
        [
            badge(compliance.name().replace('_', " "), color(compliance)),
            sparkline(&load.map(f64::from), &baseline.map(f64::from)),
        ]
    });
    Ok(())
}
