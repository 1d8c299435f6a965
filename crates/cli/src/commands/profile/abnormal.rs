//! `gridlens profile abnormal`.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use gridlens::profile::abnormal::{Abnormal, FEATURE_NAMES, Options, PeerEvidence, Sums};
use gridlens::profile::{GroupBy, Panel};
use gridlens_table::terminal::count;

use super::abnormal_report;
use super::groups::By;
use super::inputs::{Inputs, Read};
use crate::context::Context;
use crate::output::{Cell, CsvWriter, Listing, Output, Summary, note, row};

#[derive(Args)]
#[command(mut_arg("to", |to| to.help("The last day to judge [default: the last with load]")))]
#[command(mut_arg("from", |from| from.help("The first day to judge, such as 2025-03-03 [default: the last alone]")))]
pub struct Arguments {
    /// The seed of each day's forest
    #[arg(long, value_name = "N", default_value_t = Options::default().seed, display_order = 100)]
    seed: u64,

    #[command(flatten)]
    inputs: Inputs,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        self.inputs.check_days()?;
        let (output, page) = self.inputs.outputs(context)?;
        let Read { panel, impossible_readings, .. } = self.inputs.read(false)?;
        let Some(span) = panel.span() else { bail!("{} holds no load", self.inputs.load.display()) };
        let (days, options) = (self.inputs.period(*span.end()..=*span.end()), Options { seed: self.seed });
        let found = context.with_progress("scoring", |control| Abnormal::find(&panel, days, &options, control))?;
        if let Some(path) = &self.inputs.weather {
            note_missing_weather(path, &panel, &found);
        }

        match self.inputs.by {
            Some(by) => CsvWriter::save(output, &totals(&found, by)?)?,
            None => write_rows(output, &found)?,
        }
        let summary = summarise(&found)?.fact("impossible_readings", impossible_readings);
        if let Some(output) = page {
            abnormal_report::page(&self.inputs.load, &found, &summary)?.save(output)?;
        }
        context.print(&summary)
    }
}

fn note_missing_weather(path: &Path, panel: &Panel, found: &Abnormal) {
    let judged = found.rows().iter().filter(|row| row.reason.is_verdict());
    let mut without = judged.filter(|row| !panel.has_weather_on(row.site, row.date));
    if let Some(first) = without.next() {
        let (site, days) = (&found.sites()[first.site].id, count(1 + without.count(), "site-day"));
        note(format_args!("{}: no weather for {days}; the first is site {site:?} on {}", path.display(), first.date));
    }
}

fn write_rows(output: Output, found: &Abnormal) -> Result<()> {
    let features = ["own", "adjusted"].iter().flat_map(|kind| FEATURE_NAMES.map(|name| format!("{kind}_{name}")));
    let words = |text: &'static str| text.split(' ').map(String::from);
    let header = words("site date score abnormal reason load_kw usual_kw").chain(features).chain(words(
        "activity_vs_industry activity_vs_class peer_correlation same_production_share production industry region \
        impossible_readings",
    ));
    let mut csv = CsvWriter::new(output, header);
    for day in found.rows().chunk_by(|a, b| a.date == b.date) {
        let date = day[0].date.to_string();
        for row in day {
            let site = &found.sites()[row.site];
            let flag = if row.reason.is_verdict() { u8::from(row.reason.is_abnormal()).into() } else { f64::NAN };
            csv.text(&site.id).text(&date).number(row.score, 6).number(flag, 0).text(row.reason.words());
            csv.number(row.load_kw, 3).number(row.usual_kw, 3);
            let evidence = row.evidence.map_or([f64::NAN; 4], PeerEvidence::values);
            for &value in [row.own.map(f64::from), row.adjusted.map(f64::from), evidence].as_flattened() {
                csv.number(value, 3);
            }
            csv.text(row.evidence.map_or("", |evidence| evidence.production.name()));
            csv.text(&site.industry).text(&site.region).integer(row.impossible_readings as i64).end_row()?;
        }
    }
    csv.finish()
}

fn totals(found: &Abnormal, by: By) -> Result<Listing> {
    let columns = ["days", "days_abnormal", "days_not_judged", "top_score"];
    Ok(by.listing(&found.totals(by.grouping())?, found.sites(), &columns, |total| {
        let Sums { abnormal, ordinary, unjudged, top_score, .. } = total.sums;
        row![abnormal + ordinary + unjudged, abnormal, unjudged, top_score.map(|score| Cell::number(score, 4))]
    }))
}

fn summarise(found: &Abnormal) -> Result<Summary> {
    let all = found.totals(GroupBy::All)?.pop().map(|total| total.sums).unwrap_or_default();
    Ok(Summary::new()
        .fact("days", found.rows().len() / all.sites.max(1))
        .fact("sites", all.sites)
        .fact("sites_flagged", all.sites_flagged)
        .fact("site_days_flagged", all.abnormal)
        .fact("site_days_not_judged", all.unjudged))
}
