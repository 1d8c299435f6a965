//! Grades every site on every ordered day of a period.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::adaptive::Borrowing;
use super::case::Case;
use super::grade::Row;
use super::grading::Grading;
use super::judge::Judge;
use super::options::{Estimator, Method, Options};
use super::portraits::{Cluster, Portraits, Trial};
use super::ratios::ratios;
use super::sums::Sums;
use super::trail::Trail;
use crate::base::{Control, Result, fail, memory};
use crate::profile::panel::{Date, Panel, Site};
use crate::profile::totals::{GroupBy, Total};

/// A few milliseconds of work, which is worth handing to a thread.
const SITES_PER_TASK: usize = 128;

/// The grades of a period.
#[derive(Clone, Debug)]
pub struct Response {
    sites: Arc<Vec<Site>>,
    rows: Vec<Row>,
    portraits: Portraits,
    estimator: Estimator,
    silent_is_full: bool,
}

impl Response {
    /// Grades each site on each of `days` on which it is under an order. Judging a day uses no later day.
    pub fn judge(panel: &Panel, days: RangeInclusive<Date>, options: &Options, control: &Control) -> Result<Self> {
        let (control, estimator, silent_is_full) = (&control.pooled(), options.estimator()?, options.silent_is_full);
        let has_clusters = options.method == Method::Clusters;
        if let Some(order) = panel.orders_in(&days).find(|order| has_clusters && !order.is_whole_days()) {
            fail!(InvalidArgument, "clusters compare whole days, and {} has times", order.describe());
        }
        let grading = Grading::new(panel, days, estimator, silent_is_full, control)?;
        let grading_share = if has_clusters { 0.3 } else { 1.0 };
        let mut rows = match estimator {
            Estimator::Adaptive if options.controls => grading.rows_with_controls(&control.part(0.0, grading_share))?,
            _ => grading.rows(&control.part(0.0, grading_share))?,
        };
        let mut portraits = Portraits::default();
        if has_clusters {
            portraits = portray(panel, &mut rows, options, &control.part(grading_share, 1.0))?;
        }
        Ok(Self { sites: panel.shared_sites(), rows, portraits, estimator, silent_is_full })
    }

    /// The panel's sites, as they were then.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// A row for each site, order and day, by day, then by site, and then by start. None is left out.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The curves and the reference days of the row at `position`, which cost as much as the row did.
    ///
    /// They are worked out from `panel`, so it is an error if that no longer gives the row its load and baseline.
    pub fn trail(&self, panel: &Panel, position: usize) -> Result<Trail> {
        let Some(row) = self.rows.get(position) else {
            fail!(InvalidArgument, "row {position} is not among the {} rows", self.rows.len());
        };
        let site = &self.sites[row.site];
        let cases =
            if panel.sites().get(row.site) == Some(site) { Case::all_on(panel, row.site, row.date) } else { vec![] };
        if let Some(case) = cases.iter().find(|case| case.order == row.order) {
            let mut judge = Judge::new(panel, self.estimator, self.silent_is_full, row.date);
            let judged = judge.judge(case, Borrowing::Known(row.controls_kw))?;
            let figures = |row: &Row| {
                (row.from, row.to, [row.load_kw, row.baseline_kw].map(|kw| Some(kw).filter(|kw| !kw.is_nan())))
            };
            if figures(&judged.row) == figures(row) {
                return Ok(judged.into());
            }
        }
        fail!(InvalidArgument, "the panel has changed for site {:?} since row {position} was graded", site.id)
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
                let began = panel.orders()[row.order].from.date();
                *values = ratios(panel, row.site, row.date, began, options.days_before as i32);
            }
            Ok(())
        })?;
        portraits.add_day(&mut graded, &values, options.seed, &control.part(0.3, 1.0))?;
    }
    control.step(1, 1)?;
    Ok(portraits)
}
