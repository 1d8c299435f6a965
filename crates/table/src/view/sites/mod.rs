//! Settles whose load a table holds: its sites, their meters, and the parts of each meter's load.

mod plan;
mod reader;

use std::rc::Rc;

use anyhow::{Result, ensure};

use self::plan::{Plan, plan};
use self::reader::Reader;
use super::metering::{self, MeterOptions};
use super::panel::{self, Entry};
use crate::cell::units::Unit;
use crate::cell::words::{Flow, Meaning};
use crate::layout::clock::Clock;
use crate::layout::column::{Column, Kind};
use crate::layout::daily::Daily;
use crate::layout::names;
use crate::layout::reader::Table;
use crate::shape::keys::{self, Keys};
use crate::shape::load::Term;
use crate::shape::{meters, repeats};
use crate::terminal::{self, note};

pub struct Site {
    pub id: String,
    pub meters: Vec<Vec<Series>>,
}

/// One part of a meter's load, in the file's order.
pub struct Series {
    /// Its column, tag or kind.
    pub name: String,
    pub term: Term,
    pub unit: Option<Unit>,
    pub entries: Rc<Vec<Entry>>,
    pub values: Vec<f64>,
}

pub struct Sites {
    pub all: Vec<Site>,
    pub keys: Keys,
    /// Set where nothing but their being alike made a site of each column or tag.
    pub are_guessed: bool,
    /// The last time of any tag, until which a log of changes holds.
    pub last_ms: i64,
}

impl Sites {
    pub fn read(table: &mut Table, clock: &Clock, options: &MeterOptions) -> Result<Self> {
        let mut named = options.named_columns(table)?;
        let named_at: Vec<usize> = named.iter().flatten().map(|term| term.at).collect();
        let keys = match options.site_per_column {
            true => Keys::default(),
            false => Keys::of_meters(table, clock, options.site_column.as_deref(), &named_at)?,
        };
        options.prepare(table, clock, &keys)?;
        let is_labelled = keys.labels().next().is_some();
        if named.is_none() && !is_labelled {
            options.load_names().try_for_each(|(name, _)| table.column(&[name]).map(drop))?;
        }
        let names_labels = named.is_none();
        if let Some(name) = table.options.value_column.as_ref().filter(|_| named_at.is_empty()) {
            named = Some(vec![Term::of(table.column(&[name])?, false)]);
        }
        let daily = clock.gives_only_days(table).then(|| Daily::find(table)).flatten().filter(|_| named_at.is_empty());
        let plan = match (named.filter(|terms| !terms.is_empty()), keys.value) {
            _ if daily.is_some() => Plan::Daily,
            (Some(terms), _) => Plan::Sum(terms),
            (None, Some(value)) => Plan::Sum(vec![Term::of(value, false)]),
            (None, None) => plan(table, clock, &keys, options)?,
        };
        let columns: Vec<usize> = match &plan {
            Plan::Daily => daily.iter().map(|daily| daily.columns[0]).collect(),
            Plan::Sum(terms) => terms.iter().map(|term| term.at).collect(),
            Plan::Sites(columns) => columns.clone(),
        };
        let is_accounted_for = match &plan {
            Plan::Sites(columns) => columns.len() > 1,
            _ => keys.site.is_some() && !is_labelled && !keys::is_named_for_value(&table.columns()[columns[0]]),
        };
        let mut suspects = if is_accounted_for { Vec::new() } else { repeats::suspects(table, clock, &keys) };
        suspects.retain(|at| !columns.contains(at) && !table.is_quality(*at));
        let streams = panel::gather(table, clock, &keys, daily.as_ref(), &columns, suspects)?;

        meters::check(table, &keys, streams.iter().map(|(stream, _)| stream))?;
        let tagged = streams.iter().filter(|_| !keys.tags.is_empty()).flat_map(|(_, rows)| &rows.entries);
        let last_ms = tagged.map(|entry| entry.unix_ms).max().unwrap_or_default();

        // Only the plainest layouts have a default unit, as portals and historians differ.
        let is_plain_site = keys.site.is_some_and(|at| {
            options.site_column.is_some()
                || [names::SITE, names::METER].iter().any(|names| table.columns()[at].is_one_of(names))
        });
        let is_unknown = columns.len() == 1 && table.columns()[columns[0]].flow() == Flow::Unknown && daily.is_none();
        let has_text = table.columns().iter().any(|column| column.kind == Kind::Text);
        let says_power = metering::says_power(&table.columns()[columns[0]]);
        // A monitor that has an export or circuits beside its load counts in W as often as in kW.
        let is_of_a_monitor = |terms: &[Term]| {
            let is_circuit = |at: usize| {
                table.columns()[at].kind == Kind::Number && !clock.is_time(table, at) && !columns.contains(&at)
            };
            let is_mains = table.columns()[columns[0]].words.has(&[Meaning::Mains]);
            let is_guessed = options.power_column.is_empty() && keys.site.is_none();
            is_guessed
                && (terms.iter().any(|term| term.is_export) || is_mains && (0..table.columns().len()).any(is_circuit))
        };
        let needs_unit = !keys.tags.is_empty()
            || matches!(&plan, Plan::Sum(terms) if is_of_a_monitor(terms))
            || !says_power && keys.site.is_some_and(|at| is_of_a_utility(table, clock, &table.columns()[at]))
            || !is_plain_site
                && (daily.is_some() || is_unknown && (has_text || keys.site.is_some() || clock.count.is_some()));
        let (left_out, sums) = Default::default();
        let mut reader = Reader { table, keys: &keys, options, names_labels, needs_unit, left_out, sums };
        let (all, are_guessed) = match plan {
            Plan::Sites(columns) => (reader.of_columns(streams, &columns)?, !options.site_per_column),
            Plan::Sum(terms) => reader.of_rows(streams, &terms, false)?,
            Plan::Daily => reader.of_rows(streams, &[Term::of(columns[0], false)], true)?,
        };
        terminal::note_left_out(table.name(), reader.left_out.iter().map(|(name, why)| (name.as_str(), *why)));
        reader.sums.iter().take(3).for_each(|sum| note(format_args!("{}: the load is {sum}", table.name())));
        ensure!(!all.is_empty(), "{} has no readings of electric power or energy", table.name());
        Ok(Self { all, keys, are_guessed, last_ms })
    }
}

/// Whether a table with a column of sites is a utility's, whose readings are more often energy than power.
fn is_of_a_utility(table: &Table, clock: &Clock, site: &Column) -> bool {
    let speaks_of_energy =
        |column: &Column| column.words.has(&[Meaning::Use]) || column.metered().1.is_some_and(|unit| unit.is_energy);
    let has_quality = (0..table.columns().len()).any(|at| table.is_quality(at));
    let names_an_end = table.columns()[clock.column].words.has(&[Meaning::End]);
    table.columns().iter().any(|column| column.names_a_supply() || speaks_of_energy(column))
        || site.words.has(&[Meaning::Meter]) && (has_quality || names_an_end)
}
