//! Scores every site on every day of a period.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::route;
use super::row::{Row, Sums};
use super::walk::Walk;
use crate::base::{Control, Result, limits, memory};
use crate::profile::panel::{Date, Panel, Site};
use crate::profile::totals::{GroupBy, Total};

/// How to score.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The seed of each day's forest.
    pub seed: u64,
}

/// The scores and flags of a period.
#[derive(Clone, Debug)]
pub struct Abnormal {
    sites: Arc<Vec<Site>>,
    rows: Vec<Row>,
}

impl Abnormal {
    /// Scores each site on each of `days`. Judging a day uses no later day.
    pub fn find(panel: &Panel, days: RangeInclusive<Date>, options: &Options, control: &Control) -> Result<Self> {
        let control = &control.pooled();
        panel.check_has_load(&days, "the period")?;
        let n_rows = panel.sites().len().saturating_mul((*days.end() - *days.start() + 1) as usize);
        let mut rows = memory::with_capacity(limits::SITE_DAYS.check(n_rows)?)?;

        let legs = route::legs(panel, days, control)?;
        let (mut done, n_dates) = (0.0, legs.iter().flat_map(|leg| leg.dates(panel)).count() as f64);
        for leg in &legs {
            let mut walk = Walk::new(panel, leg.first, options.seed, control)?;
            for date in leg.dates(panel) {
                walk.advance(date, &control.part(done / n_dates, (done + 1.0) / n_dates))?;
                done += 1.0;
                if date >= leg.first {
                    walk.report(date, &mut rows, &control.quiet())?;
                }
            }
        }
        Ok(Self { sites: panel.shared_sites(), rows })
    }

    /// The panel's sites, as they were then.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// A row for each site and day, by day and then by site. None is left out.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows, summed up.
    pub fn totals(&self, by: GroupBy) -> Result<Vec<Total<Sums>>> {
        let rows = self.rows.iter().enumerate().map(|(position, row)| (row.site, row.date, position));
        by.sum(&self.sites, rows, |sums: &mut Sums, of_site, position| sums.add(&self.rows, position, of_site))
    }
}
