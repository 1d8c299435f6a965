//! Holds what a caller has said of each site, and answers for any site and day.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::calendar::{Calendar, DayClass, DayKind, Weekend};
use super::date::Date;
use super::day::DayLoad;
use super::readings::{CheckedReading, Readings};
use super::series::Series;
use super::site::{Order, Site};
use super::timeline::Timeline;
use crate::base::screen::Impossible;
use crate::base::{Result, ensure, fail, limits, memory};

/// What the panel holds for one site.
#[derive(Clone, Debug, Default)]
struct SiteData {
    load: Series,
    calendar: Calendar,
    /// The orders to this site alone.
    orders: Timeline,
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
    own: Vec<SiteData>,
    calendar: Calendar,
    /// The orders to all sites.
    general_orders: Timeline,
    orders: Vec<Order>,
    /// The days on which any site has a reading.
    dates: Vec<Date>,
    keeps_readings: bool,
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
        if Arc::get_mut(&mut self.sites).is_none() {
            // Results share the list. It is copied here, as `make_mut` would abort if it were refused.
            let copy = Arc::new(memory::collect(self.sites.iter().cloned())?);
            memory::check()?;
            self.sites = copy;
        }
        let sites = Arc::make_mut(&mut self.sites);
        memory::reserve(sites, 1)?;
        memory::reserve(&mut self.own, 1)?;
        memory::reserve(&mut self.positions, 1)?;
        self.positions.insert(memory::text(&[&site.id])?, sites.len());
        sites.push(site);
        self.own.push(SiteData::default());
        Ok(())
    }

    /// Says which days of the week are not worked.
    pub fn set_weekend(&mut self, site: Option<&str>, weekend: Weekend) -> Result<()> {
        self.calendar_mut(site)?.weekend = Some(weekend);
        Ok(())
    }

    /// Makes a day a holiday, or a working day.
    pub fn set_day(&mut self, site: Option<&str>, date: Date, kind: DayKind) -> Result<()> {
        self.calendar_mut(site)?.set_exception(date, kind)
    }

    /// Adds an order, at the next position of [`Panel::orders`]. Where orders overlap, a site's own comes before a
    /// general one, and otherwise the stricter holds. Add past orders too: their days are no part of any baseline.
    pub fn add_order(&mut self, site: Option<&str>, order: Order) -> Result<()> {
        order.check()?;
        let site = site.map(|id| self.position(id)).transpose()?;
        limits::ORDERS.check(self.orders.len() + 1)?;
        memory::reserve(&mut self.orders, 1)?;
        if let Some(site) = site {
            limits::SITE_ORDERS.check(self.own[site].orders.added + 1)?;
        }
        site.map_or(&mut self.general_orders, |site| &mut self.own[site].orders).add(order, &self.orders)?;
        self.orders.push(order);
        Ok(())
    }

    /// Adds readings of one site. One for an interval that the panel already holds replaces it, unless it is missing.
    ///
    /// The analyses take [impossible readings](crate::base::screen) for missing ones. Each day is judged by the span of
    /// the 63 days that end with it, with the site's capacity as its rating.
    pub fn add_load(&mut self, site: &str, readings: Readings) -> Result<()> {
        let position = self.position(site)?;
        let placed = readings.place().map_err(|error| error.within(format_args!("site {site:?}")))?;
        let (mut new_dates, mut latest) = (Vec::new(), None);
        for date in placed.iter().filter_map(CheckedReading::date) {
            if latest.replace(date) != Some(date) && !self.has_load_on(date) {
                memory::push(&mut new_dates, date)?;
            }
        }
        memory::reserve(&mut self.dates, new_dates.len())?;
        self.own[position].load.add(&placed, readings.interval_ms, self.sites[position].capacity_kw)?;
        if !new_dates.is_empty() {
            self.dates.extend(new_dates);
            self.dates.sort_unstable();
            self.dates.dedup();
        }
        Ok(())
    }

    /// Says whether the analyses take error codes and spikes for real load. By default they do not.
    pub fn keep_readings(&mut self, keep: bool) {
        self.keeps_readings = keep;
    }

    /// The impossible readings of each site, in the order of [`Panel::sites`], over all days that are held.
    pub fn impossible(&self) -> impl ExactSizeIterator<Item = Impossible> {
        self.own.iter().map(|own| own.load.impossible(self.keeps_readings))
    }

    /// Drops the load of days before `date`, so that a panel fed for years stays the same size.
    pub fn forget_before(&mut self, date: Date) {
        self.own.iter_mut().for_each(|own| own.load.forget_before(date));
        self.dates.drain(..self.dates.partition_point(|&held| held < date));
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

    pub(crate) fn dates(&self) -> &[Date] {
        &self.dates
    }

    /// Those of [`Panel::dates`] that are among `days`.
    pub(crate) fn dates_in(&self, days: &RangeInclusive<Date>) -> &[Date] {
        let later = &self.dates[self.dates.partition_point(|date| date < days.start())..];
        &later[..later.partition_point(|date| date <= days.end())]
    }

    pub(crate) fn has_load_on(&self, date: Date) -> bool {
        self.dates.binary_search(&date).is_ok()
    }

    /// Fails unless some site has a reading on one of `days`. `what` names them in the message.
    pub(crate) fn check_has_load(&self, days: &RangeInclusive<Date>, what: &str) -> Result<()> {
        let (first, last) = (days.start(), days.end());
        ensure!(first <= last, InvalidArgument, "{what} from {first} to {last} ends before it begins");
        let Some(span) = self.span() else { fail!(BadData, "the panel holds no load") };
        ensure!(
            !self.dates_in(days).is_empty(),
            BadData,
            "{what} from {first} to {last} is outside the data: no site has load then (readings run from {} to {})",
            span.start(),
            span.end()
        );
        Ok(())
    }

    pub(crate) fn day(&self, site: usize, date: Date) -> DayLoad {
        self.own[site].load.day(date, self.keeps_readings)
    }

    pub(crate) fn class(&self, site: usize, date: Date) -> DayClass {
        self.own[site].calendar.class(&self.calendar, date)
    }

    /// The number of the order that binds a site on a day.
    pub(crate) fn order_on(&self, site: usize, date: Date) -> Option<usize> {
        self.own[site].orders.on(date).or_else(|| self.general_orders.on(date))
    }

    /// Those of `days` on which a site is under an order, ascending.
    pub(crate) fn ordered_days(&self, site: usize, days: &RangeInclusive<Date>) -> Result<Vec<Date>> {
        let mut dates = memory::collect(self.general_orders.days(days).chain(self.own[site].orders.days(days)))?;
        dates.sort_unstable();
        dates.dedup();
        Ok(dates)
    }

    fn calendar_mut(&mut self, site: Option<&str>) -> Result<&mut Calendar> {
        Ok(match site.map(|id| self.position(id)).transpose()? {
            Some(position) => &mut self.own[position].calendar,
            None => &mut self.calendar,
        })
    }
}
