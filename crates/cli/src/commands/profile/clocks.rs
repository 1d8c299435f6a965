//! Puts times that come with an offset from UTC on the wall clocks of the sites, which is where the panel holds them.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Result, bail};
use gridlens_table::{SiteLoad, TableOptions, has_wall_times};
use jiff::Timestamp;

/// The offsets that one site's load has.
#[derive(Clone)]
struct SiteClock {
    span_ms: RangeInclusive<i64>,
    /// When each offset first came.
    offsets_s: Vec<(i64, i32)>,
}

pub struct Clocks<'a> {
    load: &'a Path,
    options: &'a TableOptions,
    /// By position in the panel.
    sites: Vec<Option<SiteClock>>,
    has_offsets: bool,
    load_has_wall_times: OnceCell<bool>,
}

impl<'a> Clocks<'a> {
    pub fn new(load: &'a Path, options: &'a TableOptions) -> Self {
        Self { load, options, sites: Vec::new(), has_offsets: false, load_has_wall_times: OnceCell::new() }
    }

    pub fn add(&mut self, site: usize, load: &SiteLoad) {
        let Some((&first_ms, &last_ms)) = load.times_ms.first().zip(load.times_ms.last()) else { return };
        let mut offsets_s = Vec::<(i64, i32)>::new();
        for (&time_ms, &offset_s) in load.times_ms.iter().zip(&load.utc_offsets_s) {
            if offsets_s.last().is_none_or(|last| last.1 != offset_s) {
                offsets_s.push((time_ms, offset_s));
            }
        }
        self.has_offsets |= offsets_s.iter().any(|&(_, offset_s)| offset_s != 0);
        self.sites.resize(self.sites.len().max(site + 1), None);
        self.sites[site] = Some(SiteClock { span_ms: first_ms..=last_ms, offsets_s });
    }

    /// For how long a site has load.
    pub fn span_ms(&self, site: usize) -> i64 {
        self.sites.get(site).and_then(Option::as_ref).map_or(0, |clock| clock.span_ms.end() - clock.span_ms.start())
    }

    /// The offset of a site's clock, or of all, at an instant that was written with `written_s`.
    pub fn offset_s(&self, site: Option<usize>, unix_ms: i64, written_s: i32) -> Result<i32> {
        if let Some(zone) = &self.options.timezone {
            return Ok(zone.to_offset(Timestamp::from_millisecond(unix_ms)?).seconds());
        }
        if !self.has_offsets {
            if self.load_has_wall_times.get().is_none() {
                let _ = self.load_has_wall_times.set(has_wall_times(self.load, self.options)?);
            }
            return match (self.load_has_wall_times.get(), written_s) {
                (Some(true), 0) => bail!("the time is in UTC, and the load's times have no zone; give --timezone"),
                (Some(true), _) => Ok(written_s),
                _ => Ok(0),
            };
        }
        let at = |clock: &SiteClock| {
            clock.offsets_s[clock.offsets_s.partition_point(|&(since_ms, _)| since_ms <= unix_ms).saturating_sub(1)].1
        };
        if let Some(Some(clock)) = site.and_then(|site| self.sites.get(site)) {
            return Ok(at(clock));
        }
        let mut offsets_s = self.sites.iter().flatten().filter(|clock| clock.span_ms.contains(&unix_ms)).map(at);
        let first = offsets_s.next();
        if offsets_s.any(|other| Some(other) != first) {
            bail!("the sites' clocks differ at that time; give each site its own row, or leave the offset out");
        }
        Ok(first.unwrap_or(written_s))
    }
}
