//! The kinds of response on the page of `gridlens profile response`, with silhouette and SSE by k.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use gridlens::Control;
use gridlens::profile::response::{Cluster, Method, Options, RATIO_NAMES, Response, Trial};
use gridlens::profile::{GroupBy, Panel};

use crate::output::{Cell, Listing, row};
use crate::report::{Axis, Chart, Color, Page};

/// Portrays the day on which most sites were graded, among those whose orders are all of whole days.
pub fn add(page: &mut Page, panel: &Panel, found: &Response, options: &Options, control: &Control) -> Result<()> {
    let (mut days, timed) = (found.totals(GroupBy::Day)?, panel.orders().iter().filter(|order| !order.is_whole_days()));
    let timed: HashSet<_> = timed.flat_map(|order| order.days().start().through(*order.days().end())).collect();
    days.retain(|day| !timed.contains(&day.date));
    let Some(day) = days.iter().min_by_key(|day| Reverse(day.sums.days() - day.sums.unjudged())) else { return Ok(()) };
    let portrayed =
        Response::judge(panel, day.date..=day.date, &Options { method: Method::Clusters, ..options.clone() }, control)?;
    let trials = portrayed.trials();
    let Some(chosen) = trials.iter().find(|trial| trial.chosen) else { return Ok(()) };

    let chart = |title: &str, axis: &str, value: fn(&Trial) -> f64| {
        let points = || trials.iter().map(|trial| (trial.k as f64, value(trial)));
        Chart::new(title, Axis::whole("Clusters (k)"), Axis::new(axis))
            .line("", Color::BLUE, points())
            .dots("", Color::BLUE, points())
            .mark_x("chosen", chosen.k as f64)
    };
    let source = if options.method == Method::Clusters { "their cluster's" } else { "their own" };
    page.heading(format_args!("Kinds of response on {}", day.date));
    page.text(format_args!(
        "Sites are clustered by ratios of their load to earlier load. The grades on this page follow from {source} cut."
    ));
    page.figures([
        chart("Silhouette", "Mean silhouette (larger is better)", |trial| trial.silhouette),
        chart("Sum of squared errors", "SSE (squared standard deviations)", |trial| trial.sse),
    ]);
    page.table(&clusters(portrayed.clusters()));
    Ok(())
}

/// Each cluster with its centre, in the ratios that any of them kept.
pub fn clusters(clusters: &[Cluster]) -> Listing {
    let is_kept = |ratio: &usize| clusters.iter().any(|cluster| !cluster.centre[*ratio].is_nan());
    let kept: Vec<usize> = (0..RATIO_NAMES.len()).filter(is_kept).collect();
    let ratio_names = kept.iter().map(|&ratio| RATIO_NAMES[ratio]);
    let mut listing = Listing::new(["cluster", "date", "sites", "grade", "cut"].into_iter().chain(ratio_names));
    for (number, Cluster { date, sites, cut, grade, centre }) in clusters.iter().enumerate() {
        let mut cells = row![number, date.to_string(), *sites, grade.name(), Cell::number(*cut, 2)];
        cells.extend(kept.iter().map(|&ratio| Cell::number(centre[ratio], 2)));
        listing.push(cells);
    }
    listing
}
