//! ESPI, the XML of Green Button, in which North American utilities give interval readings.
//!
//! A file is an Atom feed whose entries refer to each other by links, in any order. So [`feed`] reads it once and keeps
//! the readings in a temporary file, and this module follows the links and writes the rows.

mod feed;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use self::feed::{Block, Entry, Feed, Resource};
use super::file::Source;
use super::standard::StandardRows;
use crate::terminal::{self, note};

const WATT_HOURS: i64 = 72;
const WATTS: i64 = 38;
const ELECTRICITY: i64 = 0;
/// The `accumulationBehaviour`s of a register, and not of an interval's own energy.
const ACCUMULATING: [i64; 4] = [1, 2, 3, 9];
/// A reading that is longer than this, beside shorter ones, is their sum for a day or a bill.
const LONGEST_INTERVAL_S: i64 = 3600;

/// Whether `text` starts as XML or HTML does. A table's first column may well be called `<DATE>`.
pub fn is_markup(text: &str) -> bool {
    let Some(tag) = text.strip_prefix('<') else { return false };
    let name = tag.split([' ', '>', '\n', '\r', '\t']).next().unwrap_or_default().to_lowercase();
    tag.starts_with(['?', '!'])
        || ["feed", "entry", "html", "table"].contains(&name.rsplit(':').next().unwrap_or_default())
}

/// One block of readings, with what its links say of it.
struct Linked<'a> {
    block: &'a Block,
    kind: &'static str,
    unit: &'static str,
    power_of_ten: i32,
    interval_s: Option<i64>,
    /// Of several series in one direction, the lowest is read: energy before power, and both before a register.
    rank: (bool, bool),
}

pub fn rows(source: &Source) -> Result<Source> {
    let feed = Feed::read(source)?;
    let links = Links::new(&feed);
    let (mut sites, mut left_out) = (BTreeMap::<Option<usize>, Vec<Linked>>::new(), BTreeSet::new());
    for block in &feed.blocks {
        let unlinked = |what| format!("the links do not lead from the readings on line {} to one {what}", block.line);
        let meter = links.owner(block.entry, Resource::MeterReading).with_context(|| unlinked("MeterReading"))?;
        let about = links.reading_type(meter).with_context(|| unlinked("ReadingType"))?;
        let point = meter.map_or(links.only(Resource::UsagePoint), |meter| links.owner(meter, Resource::UsagePoint));
        let point = point.with_context(|| unlinked("UsagePoint"))?;
        let is_electric = point.and_then(|at| feed.entries[at].number("kind")).is_none_or(|kind| kind == ELECTRICITY);
        match link(block, about).filter(|_| is_electric) {
            Some(linked) => sites.entry(point).or_default().push(linked),
            None => drop(left_out.insert((about.name(), "no flow of electric energy or power"))),
        }
    }

    let (zone, mut rows) = (local_zone(&feed), StandardRows::new()?);
    let mut uses = HashMap::<&str, usize>::new();
    sites.keys().flatten().for_each(|&at| *uses.entry(feed.entries[at].id()).or_default() += 1);
    for (point, blocks) in &sites {
        let point = point.map(|at| &feed.entries[at]);
        let site = point.map_or("", |point| if uses[point.id()] == 1 { point.id() } else { &point.own });
        ensure!(!site.is_empty() || sites.len() == 1, "a UsagePoint has no link to itself, and so no name");
        let site = if site.is_empty() { "site" } else { site };
        for kind in ["import", "export", "net"] {
            let duration_s = |linked: &Linked| linked.block.shortest_s.or(linked.interval_s);
            let order = |linked: &Linked| (duration_s(linked) > Some(LONGEST_INTERVAL_S), linked.rank);
            let of_kind = || blocks.iter().filter(|linked| linked.kind == kind);
            let best = of_kind().map(order).min();
            let chosen = || of_kind().filter(|linked| Some(order(linked)) == best);
            if of_kind().any(|linked| Some(order(linked)) != best) {
                left_out.insert((format!("more {kind} of {site}"), "sums, demand or a register beside intervals"));
            }
            let shortest_s = chosen().filter_map(duration_s).min();
            for linked in chosen() {
                rows.start(site, kind, linked.unit, linked.block.line)?;
                write(&feed, linked, shortest_s, &zone, &mut rows)
                    .with_context(|| format!("the readings from line {}", linked.block.line))?;
            }
        }
    }
    note(format_args!("{}: read as Green Button XML", source.name));
    terminal::note_left_out(&source.name, left_out.iter().map(|(name, why)| (name.as_str(), *why)));
    rows.finish(source)
}

fn link<'a>(block: &'a Block, about: &Entry) -> Option<Linked<'a>> {
    let uom = about.number("uom")?;
    let unit = [(WATT_HOURS, "Wh"), (WATTS, "W")].iter().find(|(code, _)| *code == uom)?.1;
    let kind = match about.number("flowDirection") {
        None | Some(0 | 1) => "import",
        Some(19) => "export",
        Some(4) => "net",
        Some(_) => return None,
    };
    let is_register = about.number("accumulationBehaviour").is_some_and(|code| ACCUMULATING.contains(&code));
    let power_of_ten = about.number("powerOfTenMultiplier").unwrap_or(0).clamp(-100, 100) as i32;
    let interval_s = about.number("intervalLength").filter(|&seconds| seconds > 0);
    Some(Linked { block, kind, unit, power_of_ten, interval_s, rank: (is_register, uom == WATTS) })
}

/// Writes a block's readings at the series' shortest interval, which is how the rules for tables will take them.
fn write(
    feed: &Feed,
    linked: &Linked,
    shortest_s: Option<i64>,
    zone: &TimeZone,
    rows: &mut StandardRows,
) -> Result<()> {
    let (mut next_s, ten) = (linked.block.start_s, 10_f64.powi(linked.power_of_ten.abs()));
    feed.readings(linked.block, |reading| {
        let duration_s = reading.duration_s.or(linked.interval_s);
        let start_s = reading.start_s.or(next_s).context("a reading has no start")?;
        next_s = duration_s.map(|duration_s| start_s.saturating_add(duration_s));
        let mut value = if linked.power_of_ten < 0 { reading.value / ten } else { reading.value * ten };
        let (mut n_parts, step_s) = (1, shortest_s.unwrap_or(1));
        if let Some(duration_s) = duration_s.filter(|&duration_s| duration_s > step_s && !linked.rank.0) {
            if duration_s > LONGEST_INTERVAL_S && step_s <= LONGEST_INTERVAL_S {
                return Ok(());
            } else if duration_s <= LONGEST_INTERVAL_S && step_s >= 60 && duration_s % step_s == 0 {
                n_parts = duration_s / step_s;
                value /= if linked.unit == "Wh" { n_parts as f64 } else { 1.0 };
            }
        }
        (0..n_parts).try_for_each(|part| {
            let start = Timestamp::from_second(start_s.saturating_add(part * step_s))?;
            rows.push(start, zone.to_offset(start), value)
        })
    })
}

/// The entries by the links that lead to them.
struct Links<'a> {
    entries: &'a [Entry],
    /// For a kind of resource and a link: the entries that call it their own, or call it related.
    by_own: HashMap<(Resource, &'a str), Vec<usize>>,
    by_related: HashMap<(Resource, &'a str), Vec<usize>>,
    all: HashMap<Resource, Vec<usize>>,
}

impl<'a> Links<'a> {
    fn new(feed: &'a Feed) -> Self {
        let (by_own, by_related, all) = Default::default();
        let mut links = Self { entries: &feed.entries, by_own, by_related, all };
        for (at, entry) in feed.entries.iter().enumerate() {
            let Some(resource) = entry.resource else { continue };
            let alike = links.by_own.entry((resource, &entry.own)).or_default();
            // A feed that was joined from several repeats its entries.
            if alike.first().is_some_and(|&first| feed.entries[first] == *entry) {
                continue;
            }
            alike.push(at);
            links.all.entry(resource).or_default().push(at);
            entry.related.iter().for_each(|link| links.by_related.entry((resource, link)).or_default().push(at));
        }
        links
    }

    /// The file's one resource of a kind, or nothing if it has none. `None` if it has several.
    fn only(&self, resource: Resource) -> Option<Option<usize>> {
        self.all.get(&resource).map_or(Some(None), |all| (all.len() == 1).then(|| Some(all[0])))
    }

    /// The resource that an entry belongs to: the one that links to it, or else the one in whose path it lies.
    fn owner(&self, child: usize, resource: Resource) -> Option<Option<usize>> {
        let Entry { own, up, .. } = &self.entries[child];
        let linking = [own, up].into_iter().filter_map(|link| self.by_related.get(&(resource, &**link)));
        let above = own.rmatch_indices('/').take(4).filter_map(|(at, _)| self.by_own.get(&(resource, &own[..at])));
        linking.chain(above).find(|found| found.len() == 1).map(|found| Some(found[0])).or(self.only(resource))
    }

    fn reading_type(&self, meter: Option<usize>) -> Result<&'a Entry> {
        let related = meter.into_iter().flat_map(|at| &self.entries[at].related);
        let mut linked = related.filter_map(|link| self.by_own.get(&(Resource::ReadingType, &**link))).flatten();
        match (linked.next(), linked.next(), self.only(Resource::ReadingType)) {
            (Some(&at), None, _) | (None, _, Some(Some(at))) => Ok(&self.entries[at]),
            _ => bail!("so their unit is unknown"),
        }
    }
}

/// The zone of the feed's `LocalTimeParameters`, if all of them agree, or else UTC.
fn local_zone(feed: &Feed) -> TimeZone {
    let all = feed.entries.iter().filter(|entry| entry.resource == Some(Resource::LocalTimeParameters));
    let mut zones = all.map(zone_of);
    zones.next().flatten().filter(|first| zones.all(|zone| zone.as_ref() == Some(first))).unwrap_or(TimeZone::UTC)
}

fn zone_of(parameters: &Entry) -> Option<TimeZone> {
    let minutes =
        |name| parameters.number(name).filter(|seconds| seconds.abs() <= 18 * 3600).map(|seconds| seconds / 60);
    let (winter, shift) = (minutes("tzOffset")?, minutes("dstOffset").unwrap_or(0));
    // From its highest bits down, a rule holds the month, which of its weeks, a day, the weekday and the hour.
    let rule = |name| {
        let bits = parameters.number(name)?;
        let week = [1, 2, 3, 4, 5, 5].get(usize::try_from((bits >> 25 & 7) - 2).ok()?)?;
        (bits >> 28 <= 12).then(|| format!("M{}.{week}.{}/{}", bits >> 28, (bits >> 17 & 7) % 7, bits >> 12 & 31))
    };
    let posix = |minutes: i64| {
        format!("{}{}:{:02}", if minutes > 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
    };
    match rule("dstStartRule").zip(rule("dstEndRule")).filter(|_| shift != 0) {
        Some((start, end)) => {
            TimeZone::posix(&format!("STD{}DST{},{start},{end}", posix(winter), posix(winter + shift))).ok()
        }
        None => Offset::from_seconds(60 * winter as i32).ok().map(TimeZone::fixed),
    }
}
