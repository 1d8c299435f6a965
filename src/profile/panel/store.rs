//! Holds what a caller has said of each site, and answers for any site and day.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::calendar::{Calendar, DayClass, DayKind, Weekend};
use super::date::Date;
use super::day::DayLoad;
use super::readings::{Placed, Readings};
use super::series::Series;
use super::site::{Order, Site};
use crate::base::{Result, ensure, fail, limits, memory};

/// What is laid down for all sites, or for one.
#[derive(Clone, Debug, Default)]
struct Rules {
    calendar: Calendar,
    /// The strictest order of each day, by its number.
    orders: BTreeMap<Date, usize>,
}

/// Sites with their calendar, orders and interval load.
///
/// Where a method takes `site: Option<&str>`, `None` means every site, and what is said of one site overrides what is
/// said of all. Refused input leaves the panel as it was.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    /// Shared with results, which name their sites by position.
    sites: Arc<Vec<Site>>,
    positions: HashMap<String, usize>,
    loads: Vec<Series>,
    own_rules: Vec<Rules>,
    general_rules: Rules,
    orders: Vec<Order>,
    /// The days on which any site has a reading.
    dates: BTreeSet<Date>,
}

impl Panel {
    /// An empty panel whose weekend is Saturday and Sunday.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a site, at the next position of [`Panel::sites`].
    pub fn add_site(&mut self, site: Site) -> Result<()> {
        site.check()?;
        ensure!(!self.positions.contains_key(&site.id), InvalidArgument, "site {:?} is listed twice", site.id);
        limits::SITES.check(self.sites.len() + 1)?;
        let sites = Arc::make_mut(&mut self.sites);
        memory::reserve(sites, 1)?;
        memory::reserve(&mut self.loads, 1)?;
        memory::reserve(&mut self.own_rules, 1)?;
        self.positions.insert(site.id.clone(), sites.len());
        sites.push(site);
        self.loads.push(Series::default());
        self.own_rules.push(Rules::default());
        Ok(())
    }

    /// Says which days of the week are not worked.
    pub fn set_weekend(&mut self, site: Option<&str>, weekend: Weekend) -> Result<()> {
        self.rules_mut(self.optional_position(site)?).calendar.weekend = Some(weekend);
        Ok(())
    }

    /// Makes a day a holiday, or a working day.
    pub fn set_day(&mut self, site: Option<&str>, date: Date, kind: DayKind) -> Result<()> {
        self.rules_mut(self.optional_position(site)?).calendar.exceptions.insert(date, kind);
        Ok(())
    }

    /// Adds an order, at the next position of [`Panel::orders`]. Where orders overlap, a site's own comes before a
    /// general one, and otherwise the stricter holds. Add past orders too: their days are no part of any baseline.
    pub fn add_order(&mut self, site: Option<&str>, order: Order) -> Result<()> {
        order.check()?;
        let site = self.optional_position(site)?;
        let number = limits::ORDERS.check(self.orders.len() + 1)? - 1;
        memory::reserve(&mut self.orders, 1)?;
        self.orders.push(order);
        for date in order.first.through(order.last) {
            let held = self.rules_mut(site).orders.get(&date).copied();
            if held.is_none_or(|held| self.orders[held].required_cut < order.required_cut) {
                self.rules_mut(site).orders.insert(date, number);
            }
        }
        Ok(())
    }

    /// Adds readings of one site. One for an interval that the panel already holds replaces it, unless it is missing.
    pub fn add_load(&mut self, site: &str, readings: Readings) -> Result<()> {
        let position = self.position(site)?;
        let placed = readings.place().map_err(|error| error.within(format_args!("site {site:?}")))?;
        self.loads[position].add(&placed, readings.interval_ms)?;
        let mut latest = None;
        for date in placed.iter().filter_map(Placed::date) {
            if latest.replace(date) != Some(date) {
                self.dates.insert(date);
            }
        }
        Ok(())
    }

    /// Drops the load of days before `date`, so that a panel fed for years stays the same size.
    pub fn forget_before(&mut self, date: Date) {
        self.loads.iter_mut().for_each(|series| series.forget_before(date));
        self.dates = self.dates.split_off(&date);
    }

    /// The sites, in the order of their adding.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The orders, in the order of their adding.
    pub fn orders(&self) -> &[Order] {
        &self.orders
    }

    /// A site's position in [`Panel::sites`].
    pub fn position(&self, id: &str) -> Result<usize> {
        let Some(&position) = self.positions.get(id) else { fail!(InvalidArgument, "site {id:?} is unknown") };
        Ok(position)
    }

    /// From the first to the last day that has a reading.
    pub fn span(&self) -> Option<RangeInclusive<Date>> {
        Some(*self.dates.first()?..=*self.dates.last()?)
    }

    pub(crate) fn shared_sites(&self) -> Arc<Vec<Site>> {
        Arc::clone(&self.sites)
    }

    pub(crate) fn dates(&self) -> &BTreeSet<Date> {
        &self.dates
    }

    /// Fails unless some site has a reading on one of `days`. `what` names them in the message.
    pub(crate) fn check_has_load(&self, days: &RangeInclusive<Date>, what: &str) -> Result<()> {
        let (first, last) = (days.start(), days.end());
        ensure!(first <= last, InvalidArgument, "{what} from {first} to {last} ends before it begins");
        let Some(span) = self.span() else { fail!(BadData, "the panel holds no load") };
        ensure!(
            self.dates.range(days.clone()).next().is_some(),
            BadData,
            "{what} from {first} to {last} is outside the data: no site has load then (readings run from {} to {})",
            span.start(),
            span.end()
        );
        Ok(())
    }

    pub(crate) fn day(&self, site: usize, date: Date) -> DayLoad {
        self.loads[site].day(date)
    }

    pub(crate) fn class(&self, site: usize, date: Date) -> DayClass {
        self.own_rules[site].calendar.class(&self.general_rules.calendar, date)
    }

    /// The number of the order that binds a site on a day.
    pub(crate) fn order_on(&self, site: usize, date: Date) -> Option<usize> {
        self.own_rules[site].orders.get(&date).or_else(|| self.general_rules.orders.get(&date)).copied()
    }

    /// Those of `days` on which a site is under an order, ascending.
    pub(crate) fn ordered_days(&self, site: usize, days: &RangeInclusive<Date>) -> Vec<Date> {
        let rules = [&self.own_rules[site], &self.general_rules];
        let mut dates: Vec<Date> =
            rules.iter().flat_map(|rules| rules.orders.range(days.clone()).map(|(&date, _)| date)).collect();
        dates.sort();
        dates.dedup();
        dates
    }

    fn optional_position(&self, site: Option<&str>) -> Result<Option<usize>> {
        site.map(|id| self.position(id)).transpose()
    }

    fn rules_mut(&mut self, site: Option<usize>) -> &mut Rules {
        match site {
            Some(position) => &mut self.own_rules[position],
            None => &mut self.general_rules,
        }
    }
}
