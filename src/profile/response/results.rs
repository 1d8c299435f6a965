//! Grades every site on every ordered day of a period.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::grade::Row;
use super::judge::judge;
use super::portraits::{Cluster, Portraits, Trial};
use super::ratios::ratios;
use super::reference::Reference;
use super::sums::Sums;
use crate::base::{Control, Result, ensure, limits, memory};
use crate::profile::baseline::{LEAST_REFERENCE_DAYS, REFERENCE_DAYS};
use crate::profile::panel::{Curve, Date, Panel, Site};
use crate::profile::totals::{GroupBy, Total};

/// A few milliseconds of work, which is worth handing to a thread.
const SITES_PER_TASK: usize = 128;

/// Where a grade comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The site's own cut.
    #[default]
    Baseline,
    /// The median cut of the sites that responded like it. This portrays a population; it is less accurate for a site.
    Clusters,
}

/// How to grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Where a grade comes from.
    pub method: Method,
    /// Counts a site that is silent, but had load in the last 30 days, as `full`, as some regulators' rules do.
    pub silent_is_full: bool,
    /// For clusters: the days before the order that the first ratio compares with, from 1 to 42.
    pub days_before: usize,
    /// For clusters: the seed of k-means.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { method: Method::Baseline, silent_is_full: false, days_before: 3, seed: 0 }
    }
}

/// The grades of a period.
#[derive(Clone, Debug)]
pub struct Response {
    sites: Arc<Vec<Site>>,
    rows: Vec<Row>,
    portraits: Portraits,
}

impl Response {
    /// Grades each site on each of `days` on which it is under an order. Judging a day uses no later day.
    pub fn judge(panel: &Panel, days: RangeInclusive<Date>, options: &Options, control: &Control) -> Result<Self> {
        let control = &control.pooled();
        let days_before = options.days_before;
        ensure!(
            (1..=REFERENCE_DAYS).contains(&days_before),
            InvalidArgument,
            "days_before is {days_before}: it must be from 1 to {REFERENCE_DAYS}"
        );
        let n_rows = check_orders(panel, &days, control)?;
        let grading_share = if options.method == Method::Clusters { 0.1 } else { 1.0 };
        let n_sites = panel.sites().len();
        let parts = control.part(0.0, grading_share).map((0..n_sites).step_by(SITES_PER_TASK), |first, control| {
            let mut rows = Vec::new();
            for site in first..n_sites.min(first + SITES_PER_TASK) {
                judge_site(panel, site, &days, options, &mut rows, control)?;
            }
            rows.sort_unstable_by_key(|row| (row.date, row.site));
            rows.shrink_to_fit();
            Ok(rows)
        })?;
        let mut rows = merged(parts, n_rows, control)?;

        let mut portraits = Portraits::default();
        if options.method == Method::Clusters {
            portraits = portray(panel, &mut rows, options, &control.part(grading_share, 1.0))?;
        }
        Ok(Self { sites: panel.shared_sites(), rows, portraits })
    }

    /// The panel's sites, as they were then.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// A row for each site and ordered day, by day and then by site. None is left out.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows, summed up. By site, this is the list for the regulator.
    pub fn totals(&self, by: GroupBy) -> Result<Vec<Total<Sums>>> {
        let rows = self.rows.iter().enumerate().map(|(position, row)| (row.site, row.date, position));
        by.sum(&self.sites, rows, |sums: &mut Sums, of_site, position| sums.add(&self.rows, position, of_site))
    }

    /// With [`Method::Clusters`], each day's clusters, from the deepest cut to the shallowest.
    pub fn clusters(&self) -> &[Cluster] {
        &self.portraits.clusters
    }

    /// With [`Method::Clusters`], each day's silhouette and SSE for every k that was tried.
    pub fn trials(&self) -> &[Trial] {
        &self.portraits.trials
    }
}

/// A site's day beside its baseline, by the hour.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    /// What it drew.
    pub load: Curve,
    /// The weighted median of each hour of its reference days; NaN when it has too few.
    pub baseline: Curve,
}

impl Curves {
    /// The curves behind a row.
    pub fn of(panel: &Panel, site: usize, date: Date) -> Result<Self> {
        let n_sites = panel.sites().len();
        ensure!(site < n_sites, InvalidArgument, "site {site} is not among the panel's {n_sites}");
        let id = &panel.sites()[site].id;
        ensure!(panel.order_on(site, date).is_some(), InvalidArgument, "site {id:?} is under no order on {date}");
        let load = panel.day(site, date);
        let baseline = Reference::before(panel, site, date).baseline(panel.class(site, date), &load);
        let baseline = if baseline.n_days >= LEAST_REFERENCE_DAYS { baseline.curve } else { [f32::NAN; 24] };
        Ok(Self { load: load.curve, baseline })
    }
}

/// Refuses a period with no order, or with an order on none of whose days there is load. Counts the rows.
fn check_orders(panel: &Panel, days: &RangeInclusive<Date>, control: &Control) -> Result<usize> {
    let (first, last) = (days.start(), days.end());
    ensure!(first <= last, InvalidArgument, "the period from {first} to {last} ends before it begins");
    let mut orders = panel.orders().iter().filter(|order| order.first <= *last && order.last >= *first).peekable();
    ensure!(orders.peek().is_some(), InvalidArgument, "no order is in force from {first} to {last}");
    for order in orders {
        control.check()?;
        panel.check_has_load(&(order.first..=order.last), "the order")?;
    }
    panel.check_has_load(days, "the period")?;
    (0..panel.sites().len()).try_fold(0, |n_rows, site| {
        control.check()?;
        limits::SITE_DAYS.check(n_rows + panel.ordered_days(site, days)?.len())
    })
}

fn judge_site(
    panel: &Panel,
    site: usize,
    days: &RangeInclusive<Date>,
    options: &Options,
    rows: &mut Vec<Row>,
    control: &Control,
) -> Result<()> {
    control.check()?;
    let dates = panel.ordered_days(site, days)?;
    memory::reserve(rows, dates.len())?;
    for run in dates.chunk_by(|&day, &next| next - day == 1) {
        let reference = Reference::before(panel, site, run[0]);
        for &date in run {
            control.check()?;
            let order = panel.order_on(site, date);
            rows.extend(order.map(|order| judge(panel, site, date, order, &reference, options.silent_is_full)));
        }
    }
    Ok(())
}

/// Puts the rows in order of day and site. Each part is in that order already, and its sites follow the last part's.
fn merged(parts: Vec<Vec<Row>>, n_rows: usize, control: &Control) -> Result<Vec<Row>> {
    let head = |part: usize, at: usize| parts[part].get(at).map(|row| Reverse((row.date, part, at)));
    let mut heads = BinaryHeap::from(memory::collect((0..parts.len()).filter_map(|part| head(part, 0)))?);
    let mut rows = memory::with_capacity(n_rows)?;
    while let Some(Reverse((date, part, at))) = heads.pop() {
        control.check()?;
        let end = parts[part].partition_point(|row| row.date <= date);
        rows.extend_from_slice(&parts[part][at..end]);
        heads.extend(head(part, end));
    }
    Ok(rows)
}

fn portray(panel: &Panel, rows: &mut [Row], options: &Options, control: &Control) -> Result<Portraits> {
    let (mut portraits, n_rows, mut done) = (Portraits::default(), rows.len() as f64, 0.0);
    for day in rows.chunk_by_mut(|a, b| a.date == b.date) {
        let control = control.part(done / n_rows, (done + day.len() as f64) / n_rows);
        done += day.len() as f64;
        let mut graded = memory::collect(day.iter_mut().filter(|row| !row.cut.is_nan()))?;
        let mut values = memory::filled([0.0; 7], graded.len())?;
        let tasks = values.chunks_mut(SITES_PER_TASK).zip(graded.chunks(SITES_PER_TASK));
        control.part(0.0, 0.3).for_each(tasks, |(values, rows), control| {
            for (values, row) in values.iter_mut().zip(rows) {
                control.check()?;
                let began = panel.orders()[row.order].first;
                *values = ratios(panel, row.site, row.date, began, options.days_before as i32);
            }
            Ok(())
        })?;
        portraits.add_day(&mut graded, &values, options.seed, &control.part(0.3, 1.0))?;
    }
    control.step(1, 1)?;
    Ok(portraits)
}
