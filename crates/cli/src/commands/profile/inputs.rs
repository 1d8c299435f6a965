//! The options that both analyses share, and the panel that they describe.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use gridlens::base::screen::Impossible;
use gridlens::profile::{Date, Panel, Readings, Site, Weekend};
use gridlens_table::{MeterOptions, SiteLoad, TableOptions, note_impossible, read_loads};

use super::clocks::Clocks;
use super::groups::By;
use super::orders::Edge;
use super::{lists, orders, weather};
use crate::context::Context;
use crate::output::Output;

#[derive(Args)]
pub struct Inputs {
    /// Interval load: a column for each site, a row for each reading, or a row for each site and day
    pub load: PathBuf,

    /// A table of sites: id and, if known, industry, capacity_kw, region, weekend and station
    #[arg(long, value_name = "FILE")]
    sites: Option<PathBuf>,

    /// A table of special days: date and, optionally, kind (holiday or working) and site
    #[arg(long, value_name = "FILE")]
    holidays: Option<PathBuf>,

    /// A table of orders: from and to (days or times), required_cut and, optionally, notice, site and level
    #[arg(long, value_name = "FILE")]
    orders: Option<PathBuf>,

    /// Outside temperatures: a time, then a column for each station, in °C unless the header says °F
    #[arg(long, value_name = "FILE")]
    pub weather: Option<PathBuf>,

    /// The first day to judge, such as 2025-03-03
    #[arg(long, value_name = "DAY", value_parser = Edge::parse)]
    pub from: Option<Edge>,

    /// The last day to judge
    #[arg(long, value_name = "DAY", value_parser = Edge::parse)]
    pub to: Option<Edge>,

    /// The days of the week that are not worked, or none
    #[arg(long, value_name = "DAYS", value_parser = lists::parse_weekend, default_value = "sat,sun")]
    weekend: Weekend,

    /// Write sums, in place of a row for each site and day
    #[arg(long, value_name = "GROUP")]
    pub by: Option<By>,

    /// Where to write the rows
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Write a page with the results and their evidence
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    meter: MeterOptions,
}

/// What the files hold.
pub struct Read {
    pub panel: Panel,
    /// The level of each of the panel's orders.
    pub levels: Vec<String>,
    pub impossible_readings: usize,
}

impl Inputs {
    /// Starts the table, and the page if one is wanted.
    pub fn outputs(&self, context: &Context) -> Result<(Output, Option<Output>)> {
        let table = self.output(&self.output, context)?;
        Ok((table, self.report.as_ref().map(|path| self.output(path, context)).transpose()?))
    }

    /// Starts a file that must be none of the inputs.
    pub fn output(&self, path: &Path, context: &Context) -> Result<Output> {
        let lists = [&self.sites, &self.holidays, &self.orders, &self.weather];
        context.output(path, lists.into_iter().flatten().chain([&self.load]))
    }

    /// With `checks_edges`, an order must start and end on edges of the load's intervals.
    pub fn read(&self, checks_edges: bool) -> Result<Read> {
        let mut panel = Panel::new();
        panel.keep_readings(self.meter.keep_readings);
        panel.set_weekend(None, self.weekend)?;
        // A user's way of writing holds for every file; the load's sheet or header line says nothing of the others.
        let TableOptions { encoding, decimal, date_order, .. } = self.meter.table;
        let options = TableOptions { encoding, decimal, date_order, ..TableOptions::default() };
        let stations = self.sites.as_ref().map(|path| lists::add_sites(&mut panel, path, &options)).transpose()?;
        let mut clocks = Clocks::new(&self.load, &self.meter.table);
        let impossible_readings = self.add_loads(&mut panel, &mut clocks)?;
        if let Some(path) = &self.weather {
            weather::add(&mut panel, path, &options, &stations.unwrap_or_default(), &clocks)?;
        }
        if let Some(path) = &self.holidays {
            lists::add_days(&mut panel, path, &options)?;
        }
        let levels = self.orders.as_ref().map(|path| orders::add(&mut panel, path, &options, &clocks, checks_edges));
        let levels = levels.transpose()?.unwrap_or_default();
        Ok(Read { panel, levels, impossible_readings })
    }

    /// Fails if `--from` or `--to` is a time, where they only choose days.
    pub fn check_days(&self) -> Result<()> {
        for (option, edge) in [("--from", self.from), ("--to", self.to)] {
            if let Some(Edge::Time(time)) = edge {
                bail!("{option} chooses whole days to judge here, and {time} is a time");
            }
        }
        Ok(())
    }

    /// The days to judge. An end that was not given is that of `default`, or else the other end.
    pub fn period(&self, default: RangeInclusive<Date>) -> RangeInclusive<Date> {
        let (first, last) = default.into_inner();
        let (from, to) = (self.from.map(|from| from.start().date()), self.to.map(|to| (to.end() - 1).date()));
        let first = from.unwrap_or(to.map_or(first, |to| first.min(to)));
        first..=to.unwrap_or(last.max(first))
    }

    /// Returns the count of impossible readings, whether the reader or the panel found them.
    fn add_loads(&self, panel: &mut Panel, clocks: &mut Clocks) -> Result<usize> {
        let capacities = panel.sites().iter().filter_map(|site| Some((site.id.clone(), site.capacity_kw?)));
        let (capacities_kw, mut by_reader): (HashMap<_, _>, _) = (capacities.collect(), HashMap::new());
        read_loads(
            &self.load,
            &self.meter,
            |id| capacities_kw.get(id).copied(),
            |site| {
                self.add_load(panel, &site)?;
                clocks.add(panel.position(&site.id)?, &site);
                by_reader.extend((site.impossible.count > 0).then_some((site.id, site.impossible)));
                Ok(())
            },
        )?;
        let found = panel.sites().iter().zip(panel.impossible()).map(|(site, by_panel)| {
            (site.id.as_str(), by_reader.get(&site.id).map_or(by_panel, |earlier: &Impossible| earlier.and(by_panel)))
        });
        Ok(note_impossible(self.load.display(), "site", found))
    }

    fn add_load(&self, panel: &mut Panel, site: &SiteLoad) -> Result<()> {
        let SiteLoad { id, times_ms, utc_offsets_s, kw, interval_ms, .. } = site;
        match &self.sites {
            None => panel.add_site(Site::named(id))?,
            Some(sites) if panel.position(id).is_err() => {
                bail!("{}: site {id:?} is unknown: {} does not list it", self.load.display(), sites.display())
            }
            Some(_) => {}
        }
        let readings = Readings { times_ms, utc_offsets_s, kw, interval_ms: *interval_ms };
        panel.add_load(id, readings).with_context(|| self.load.display().to_string())
    }
}
