//! Holds what a caller has said of each site, and answers for any site and day.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::calendar::{Calendar, DayClass, DayKind, Weekend};
use super::date::Date;
use super::day::DayLoad;
use super::order::TimedOrder;
use super::readings::{CheckedReading, DAY_MINUTES, Readings};
use super::schedule::Schedule;
use super::series::Series;
use super::site::Site;
use super::station::{Station, Temperatures};
use super::timeline::Timeline;
use super::wall::Interval;
use crate::base::screen::Impossible;
use crate::base::{Result, ensure, fail, limits, memory};

/// What the panel holds for one site.
#[derive(Clone, Debug, Default)]
struct SiteData {
    load: Series,
    calendar: Calendar,
    /// The orders to this site alone.
    orders: Option<Box<Timeline>>,
    /// The position of its weather station, if it names one.
    station: Option<usize>,
}

/// Sites with their calendar, orders, interval load and weather.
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
    orders: Vec<TimedOrder>,
    stations: Vec<Station>,
    station_positions: HashMap<String, usize>,
    /// The position of the station without a name, which serves the sites that name none.
    general_station: Option<usize>,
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

    /// Adds an [`Order`](super::Order) or a [`TimedOrder`], at the next position of [`Panel::orders`].
    ///
    /// Where orders overlap, a site's own comes before a general one, and otherwise the stricter holds. Add past orders
    /// too: their days are no part of any baseline.
    pub fn add_order(&mut self, site: Option<&str>, order: impl Into<TimedOrder>) -> Result<()> {
        let order = order.into();
        order.check()?;
        let site = site.map(|id| self.position(id)).transpose()?;
        limits::ORDERS.check(self.orders.len() + 1)?;
        memory::reserve(&mut self.orders, 1)?;
        match site.map(|site| &mut self.own[site].orders) {
            None => self.general_orders.add(order, &self.orders)?,
            Some(Some(own)) => {
                limits::SITE_ORDERS.check(own.added + 1)?;
                own.add(order, &self.orders)?;
            }
            Some(none) => {
                let mut own = Box::<Timeline>::default();
                own.add(order, &self.orders)?;
                *none = Some(own);
            }
        }
        self.orders.push(order);
        Ok(())
    }

    /// Fails unless an order starts and ends on edges of the intervals of the load that `site` has so far.
    pub fn check_edges(&self, site: Option<&str>, order: &TimedOrder) -> Result<()> {
        if [order.from, order.to].iter().all(|time| time.minute_of_day() % 60 == 0) {
            return Ok(());
        }
        let sites = site.map(|id| self.position(id)).transpose()?.map_or(0..self.sites.len(), |at| at..at + 1);
        sites.into_iter().try_for_each(|site| self.check_edges_at(site, order))
    }

    pub(crate) fn check_edges_at(&self, site: usize, order: &TimedOrder) -> Result<()> {
        let Some(minutes) = self.interval_minutes(site) else { return Ok(()) };
        for time in [order.from, order.to] {
            ensure!(
                time.minute_of_day() % minutes == 0,
                InvalidArgument,
                "{}: {time} is not on an edge of the {minutes}-minute intervals of site {:?}",
                order.describe(),
                self.sites[site].id
            );
        }
        Ok(())
    }

    /// Adds reports of a weather station, which is made if it is new. One for a minute that is held replaces the old one.
    ///
    /// The station `None` serves every site that names no station. Temperatures that cannot be in °C are refused.
    pub fn add_weather(&mut self, station: Option<&str>, temperatures: Temperatures) -> Result<()> {
        if let Some(known) = station.map_or(self.general_station, |name| self.station_positions.get(name).copied()) {
            return self.stations[known].add(temperatures);
        }
        limits::STATIONS.check(self.stations.len() + 1)?;
        let mut new = Station::default();
        new.add(temperatures)?;
        memory::reserve(&mut self.stations, 1)?;
        if let Some(name) = station {
            limits::NAME_BYTES.check(name.len())?;
            ensure!(!name.trim().is_empty(), InvalidArgument, "a station has no name");
            memory::reserve(&mut self.station_positions, 1)?;
            self.station_positions.insert(memory::text(&[name])?, self.stations.len());
        } else {
            self.general_station = Some(self.stations.len());
        }
        self.stations.push(new);
        Ok(())
    }

    /// Says which station's weather a site has. [`Panel::add_weather`] must have made the station.
    pub fn set_station(&mut self, site: &str, station: &str) -> Result<()> {
        let site = self.position(site)?;
        let Some(&position) = self.station_positions.get(station) else {
            fail!(InvalidArgument, "station {station:?} is unknown: no weather was added for it");
        };
        self.own[site].station = Some(position);
        Ok(())
    }

    /// Adds readings of one site. One for an interval that the panel already holds replaces it, unless it is missing.
    ///
    /// The analyses take [impossible readings](crate::base::screen) for missing ones. Each day is judged by the span of
    /// the 63 days that end with it, with the site's capacity as its rating.
    pub fn add_load(&mut self, site: &str, readings: Readings) -> Result<()> {
        let position = self.position(site)?;
        let placed = readings.place().map_err(|error| error.within(format_args!("site {site:?}")))?;
        let (mut new_dates, mut latest) = (Vec::new(), 0..0);
        for minute in placed.iter().map(CheckedReading::local_minute) {
            if !latest.contains(&minute) {
                let day = minute / DAY_MINUTES;
                latest = day * DAY_MINUTES..(day + 1) * DAY_MINUTES;
                if !self.has_load_on(Date::EPOCH + day as i32) {
                    memory::push(&mut new_dates, Date::EPOCH + day as i32)?;
                }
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

    /// Drops the load and the weather of days before `date`, so that a panel fed for years stays the same size.
    pub fn forget_before(&mut self, date: Date) {
        self.own.iter_mut().for_each(|own| own.load.forget_before(date));
        self.stations.iter_mut().for_each(|station| station.forget_before(date));
        self.dates.drain(..self.dates.partition_point(|&held| held < date));
    }

    /// The sites, in the order of their adding.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The orders, in the order of their adding.
    pub fn orders(&self) -> &[TimedOrder] {
        &self.orders
    }

    /// A site's position in [`Panel::sites`].
    pub fn position(&self, id: &str) -> Result<usize> {
        let Some(&position) = self.positions.get(id) else { fail!(InvalidArgument, "site {id:?} is unknown") };
        Ok(position)
    }

    /// Whether the site at a position of [`Panel::sites`] has a temperature on a day.
    pub fn has_weather_on(&self, site: usize, date: Date) -> bool {
        site < self.sites.len() && self.weather(site).is_some_and(|station| station.degrees_on(date).is_some())
    }

    /// From the first to the last day that has a reading.
    pub fn span(&self) -> Option<RangeInclusive<Date>> {
        Some(*self.dates.first()?..=*self.dates.last()?)
    }

    /// The orders that are in force on any of `days`.
    pub(crate) fn orders_in(&self, days: &RangeInclusive<Date>) -> impl Iterator<Item = &TimedOrder> {
        self.orders.iter().filter(|order| order.days().start() <= days.end() && order.days().end() >= days.start())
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

    /// The length of a site's intervals, unless it has no load.
    pub(crate) fn interval_minutes(&self, site: usize) -> Option<i32> {
        self.own[site].load.interval_minutes()
    }

    pub(crate) fn intervals(&self, site: usize, date: Date, minutes: i32) -> Vec<Interval> {
        self.own[site].load.intervals(date, minutes, self.keeps_readings)
    }

    pub(crate) fn fill_days(&self, site: usize, first: Date, minutes: i32, cells: &mut [f32]) {
        self.own[site].load.fill_days(first, minutes, self.keeps_readings, cells);
    }

    pub(crate) fn keeps_readings(&self) -> bool {
        self.keeps_readings
    }

    pub(crate) fn schedule(&self, site: usize) -> Schedule<'_> {
        Schedule { general: &self.general_orders, own: self.own[site].orders.as_deref() }
    }

    /// The position of the station that serves a site.
    pub(crate) fn station_of(&self, site: usize) -> Option<usize> {
        self.own[site].station.or(self.general_station)
    }

    pub(crate) fn weather(&self, site: usize) -> Option<&Station> {
        self.station_of(site).map(|station| &self.stations[station])
    }

    fn calendar_mut(&mut self, site: Option<&str>) -> Result<&mut Calendar> {
        Ok(match site.map(|id| self.position(id)).transpose()? {
            Some(position) => &mut self.own[position].calendar,
            None => &mut self.calendar,
        })
    }
}
