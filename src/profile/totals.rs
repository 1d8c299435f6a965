//! Sums of result rows by site, day, region or industry, or of all of them.

use std::collections::HashMap;

use super::panel::{Date, Site};
use crate::base::{Result, memory};

/// What to sum up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupBy {
    /// One total for each site, in the panel's order.
    Site,
    /// One for each day.
    Day,
    /// One for each region, by name.
    Region,
    /// One for each industry, by name.
    Industry,
    /// One for all rows together.
    All,
}

/// The sums of one group of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Total<T> {
    /// The site of the group's first row.
    pub site: usize,
    /// The day of the group's first row.
    pub date: Date,
    /// The counts and sums.
    pub sums: T,
}

impl GroupBy {
    /// The name of a total's group.
    pub fn label<T>(self, total: &Total<T>, sites: &[Site]) -> String {
        let site = &sites[total.site];
        match self {
            Self::Site => site.id.clone(),
            Self::Day => total.date.to_string(),
            Self::Region => site.region.clone(),
            Self::Industry => site.industry.clone(),
            Self::All => "all".to_owned(),
        }
    }

    /// Adds up `rows`, each given with its site and day. `add` also gets a state `S` that lasts for as long as the
    /// row's site stays in one group, with which it can count sites as well as site-days.
    pub(super) fn sum<R, T: Default, S: Default + Clone>(
        self,
        sites: &[Site],
        rows: impl Iterator<Item = (usize, Date, R)>,
        add: impl Fn(&mut T, &mut S, R),
    ) -> Result<Vec<Total<T>>> {
        let mut states = memory::filled(S::default(), sites.len())?;
        let (mut totals, mut places) = (Vec::<((usize, &str), Total<T>)>::new(), HashMap::new());
        let mut latest_places = memory::filled(0, sites.len())?;
        for (site, date, row) in rows {
            let key = match self {
                Self::Site => (site, ""),
                Self::Day => (date.unix_days() as usize, ""),
                Self::Region => (0, sites[site].region.as_str()),
                Self::Industry => (0, sites[site].industry.as_str()),
                Self::All => (0, ""),
            };
            if self == Self::Day {
                states[site] = S::default();
            }
            // A row's group is nearly always that of its site's row before, or of any row before if groups are days.
            let place = &mut latest_places[if matches!(self, Self::Day | Self::All) { 0 } else { site }];
            if totals.get(*place).is_none_or(|(latest_key, _)| *latest_key != key) {
                memory::reserve(&mut places, 1)?;
                *place = *places.entry(key).or_insert(totals.len());
            }
            if *place == totals.len() {
                memory::push(&mut totals, (key, Total { site, date, sums: T::default() }))?;
            }
            add(&mut totals[*place].1.sums, &mut states[site], row);
        }
        totals.sort_unstable_by_key(|&(key, _)| key);
        memory::collect(totals.into_iter().map(|(_, total)| total))
    }
}
