//! `gridlens profile response`.

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, ValueEnum};
use gridlens::profile::response::{self, Compliance, Grade, Options, Response, Row};
use gridlens::profile::{GroupBy, Order};

use super::groups::By;
use super::inputs::{Inputs, Read};
use super::{portraits_report, response_report};
use crate::context::Context;
use crate::output::{Cell, CsvWriter, Listing, Output, Summary, row};

#[derive(Args)]
#[command(group = ArgGroup::new("order").args(["required_cut", "orders"]).required(true).multiple(true))]
pub struct Arguments {
    /// Order every site to give up this share of its usual energy, from --from to --to
    #[arg(long, value_name = "SHARE", requires_all = ["from", "to"], allow_negative_numbers = true, value_parser = share)]
    required_cut: Option<f64>,

    /// Where a site's grade comes from
    #[arg(long, default_value = "baseline")]
    method: Method,

    /// Grade a site that is silent, but had load in the last 30 days, as full
    #[arg(long)]
    silent_is_full: bool,

    /// For clusters: the days before the order that the first ratio compares with
    #[arg(long, value_name = "N", default_value_t = Options::default().days_before, display_order = 100)]
    days_before: usize,

    /// For clusters: the seed of k-means
    #[arg(long, value_name = "N", default_value_t = Options::default().seed, display_order = 100)]
    seed: u64,

    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// Its own cut
    Baseline,
    /// The median cut of the sites that responded like it
    Clusters,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let (output, page) = self.inputs.outputs(context)?;
        let Read { mut panel, levels, impossible_readings } = self.inputs.read()?;
        if let (Some(first), Some(last), Some(required_cut)) = (self.inputs.from, self.inputs.to, self.required_cut) {
            panel.add_order(None, Order { first, last, required_cut })?;
        }
        let orders = panel.orders().iter();
        let Some((first, last)) =
            orders.clone().map(|order| order.first).min().zip(orders.map(|order| order.last).max())
        else {
            bail!("the table of orders has no rows");
        };
        let Self { silent_is_full, days_before, seed, .. } = self;
        let method = match self.method {
            Method::Baseline => response::Method::Baseline,
            Method::Clusters => response::Method::Clusters,
        };
        let options = Options { method, silent_is_full, days_before, seed };
        let days = self.inputs.period(first..=last);
        let found = context.with_progress("grading", |control| Response::judge(&panel, days, &options, control))?;

        match self.inputs.by {
            Some(by) => CsvWriter::save(output, &totals(&found, by)?)?,
            None => write_rows(output, &found, &levels)?,
        }
        let mut summary = summarise(&found)?.fact("impossible_readings", impossible_readings);
        if let Some(output) = page {
            let mut page = response_report::page(&self.inputs.load, &panel, &found, &summary)?;
            context.with_progress("clustering", |control| {
                portraits_report::add(&mut page, &panel, &found, &options, control)
            })?;
            response_report::add_sites(&mut page, &panel, &found)?;
            page.save(output)?;
        }
        if method == response::Method::Clusters {
            summary = summary.listing("clusters", portraits_report::clusters(found.clusters()));
        }
        context.print(&summary)
    }
}

/// Reads `0.5` or `50%`.
fn share(text: &str) -> Result<f64> {
    Ok(match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>()? / 100.0,
        None => text.parse()?,
    })
}

fn write_rows(output: Output, found: &Response, levels: &[String]) -> Result<()> {
    const COLUMNS: &str = "site date grade cut baseline_kw load_kw required_cut confident note baseline_error coverage \
        reference_days industry region level cluster impossible_readings";
    let mut csv = CsvWriter::new(output, COLUMNS.split(' '));
    for day in found.rows().chunk_by(|a, b| a.date == b.date) {
        let date = day[0].date.to_string();
        for row in day {
            let site = &found.sites()[row.site];
            csv.text(&site.id).text(&date).text(row.grade.name()).number(row.cut, 4);
            csv.number(row.baseline_kw, 3).number(row.load_kw, 3).exact(row.required_cut);
            csv.integer(row.is_confident().into()).text(row.note.words()).number(row.baseline_error, 4);
            csv.number(row.coverage, 3).integer(row.reference_days as i64).text(&site.industry).text(&site.region);
            csv.text(levels.get(row.order).map_or("", String::as_str));
            csv.number(row.cluster.map_or(f64::NAN, |cluster| cluster as f64), 0);
            csv.integer(row.impossible_readings as i64).end_row()?;
        }
    }
    csv.finish()
}

fn totals(found: &Response, by: By) -> Result<Listing> {
    let mut columns = vec!["days", "days_full", "days_partial", "days_none", "days_failed", "days_failed_confidently"];
    columns.extend(["days_not_judged", "load_kwh", "baseline_kwh", "cut"]);
    let mut unjudged: Vec<Option<&Row>> = Vec::new();
    if by == By::Site {
        columns.extend(["verdict", "not_judged_because"]);
        unjudged.resize(found.sites().len(), None);
        for row in found.rows().iter().filter(|row| row.compliance() == Compliance::NotJudged) {
            unjudged[row.site].get_or_insert(row);
        }
    }
    Ok(by.listing(&found.totals(by.grouping())?, found.sites(), &columns, |total| {
        let sums = &total.sums;
        let mut cells = row![sums.days(), sums.count(Grade::Full), sums.count(Grade::Partial), sums.count(Grade::None)];
        cells.extend(row![sums.failed(), sums.confident_failures, sums.unjudged()]);
        cells.extend([Cell::number(sums.load_kwh, 1), Cell::number(sums.baseline_kwh, 1), Cell::number(sums.cut(), 4)]);
        if let Some(unjudged) = unjudged.get(total.site) {
            cells.extend(row![sums.compliance().name(), unjudged.map(|row| row.note.words())]);
        }
        cells
    }))
}

fn summarise(found: &Response) -> Result<Summary> {
    let all = found.totals(GroupBy::All)?.pop().map(|total| total.sums).unwrap_or_default();
    Ok(Summary::new()
        .fact("days", found.rows().chunk_by(|a, b| a.date == b.date).count())
        .fact("sites", all.sites.iter().sum::<usize>())
        .fact("sites_complied", all.sites_with(Compliance::Complied))
        .fact("sites_failed", all.sites_with(Compliance::Failed))
        .fact("sites_not_judged", all.sites_with(Compliance::NotJudged))
        .fact("cut", Cell::number(all.cut(), 3))
        .fact("saved_kwh", Cell::number(all.saved_kwh(), 0)))
}
