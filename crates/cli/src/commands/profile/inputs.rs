//! The options that both analyses share, and the panel that they describe.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use gridlens::base::screen::Impossible;
use gridlens::profile::{Date, Panel, Readings, Site, Weekend};
use gridlens_table::{MeterOptions, SiteLoad, TableOptions, note_impossible, read_loads};

use super::groups::By;
use super::lists;
use crate::context::Context;
use crate::output::Output;

#[derive(Args)]
pub struct Inputs {
    /// Interval load: a column for each site, a row for each reading, or a row for each site and day
    pub load: PathBuf,

    /// A table of sites: id and, if known, industry, capacity_kw, region and weekend
    #[arg(long, value_name = "FILE")]
    sites: Option<PathBuf>,

    /// A table of special days: date and, optionally, kind (holiday or working) and site
    #[arg(long, value_name = "FILE")]
    holidays: Option<PathBuf>,

    /// A table of orders: from, to, required_cut and, optionally, site and level
    #[arg(long, value_name = "FILE")]
    orders: Option<PathBuf>,

    /// The first day to judge, such as 2025-03-03
    #[arg(long, value_name = "DAY", value_parser = day)]
    pub from: Option<Date>,

    /// The last day to judge
    #[arg(long, value_name = "DAY", value_parser = day)]
    pub to: Option<Date>,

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
        let inputs = || [&self.sites, &self.holidays, &self.orders].into_iter().flatten().chain([&self.load]);
        let table = context.output(&self.output, inputs())?;
        Ok((table, self.report.as_ref().map(|path| context.output(path, inputs())).transpose()?))
    }

    pub fn read(&self) -> Result<Read> {
        let mut panel = Panel::new();
        panel.keep_readings(self.meter.keep_readings);
        panel.set_weekend(None, self.weekend)?;
        // A user's way of writing holds for every file; the load's sheet or header line says nothing of the others.
        let TableOptions { encoding, decimal, date_order, .. } = self.meter.table;
        let options = TableOptions { encoding, decimal, date_order, ..TableOptions::default() };
        if let Some(path) = &self.sites {
            lists::add_sites(&mut panel, path, &options)?;
        }
        let impossible_readings = self.add_loads(&mut panel)?;
        if let Some(path) = &self.holidays {
            lists::add_days(&mut panel, path, &options)?;
        }
        let levels = self.orders.as_ref().map(|path| lists::add_orders(&mut panel, path, &options)).transpose()?;
        Ok(Read { panel, levels: levels.unwrap_or_default(), impossible_readings })
    }

    /// The days to judge. An end that was not given is that of `default`, or else the other end.
    pub fn period(&self, default: RangeInclusive<Date>) -> RangeInclusive<Date> {
        let (first, last) = default.into_inner();
        let first = self.from.unwrap_or(self.to.map_or(first, |to| first.min(to)));
        first..=self.to.unwrap_or(last.max(first))
    }

    /// Returns the count of impossible readings, whether the reader or the panel found them.
    fn add_loads(&self, panel: &mut Panel) -> Result<usize> {
        let capacities = panel.sites().iter().filter_map(|site| Some((site.id.clone(), site.capacity_kw?)));
        let (capacities_kw, mut by_reader): (HashMap<_, _>, _) = (capacities.collect(), HashMap::new());
        read_loads(
            &self.load,
            &self.meter,
            |id| capacities_kw.get(id).copied(),
            |site| {
                self.add_load(panel, &site)?;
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

/// Takes the year first, since `03/04/2025` means two days.
fn day(text: &str) -> Result<Date> {
    let numbers: Option<Vec<i32>> = text.split(['-', '/', '.']).map(|part| part.parse().ok()).collect();
    Ok(match numbers.as_deref() {
        Some(&[year @ 1000..=9999, month, day]) => Date::new(year, month, day)?,
        Some(&[digits @ 10_000_000..=99_999_999]) => Date::from_digits(digits)?,
        _ => bail!("give the year, the month and the day, such as 2025-03-03"),
    })
}
