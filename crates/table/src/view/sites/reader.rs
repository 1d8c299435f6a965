//! Turns gathered streams into sites, and finds the unit of each part of their loads.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Result, bail, ensure};

use super::{Series, Site};
use crate::cell::units::Unit;
use crate::cell::words::{Flow, Meaning};
use crate::layout::column::{Column, Kind};
use crate::layout::names;
use crate::layout::reader::Table;
use crate::shape::candidates::LeftOut;
use crate::shape::keys::Keys;
use crate::shape::load::{self, Choice, Setting, Term};
use crate::shape::repeats;
use crate::shape::streams::Stream;
use crate::terminal::{self, listed};
use crate::view::likeness::{self, are_sites, own_unit};
use crate::view::metering::{self, MeterOptions};
use crate::view::panel::Rows;

/// The name of a site whose file gives none.
const LONE_SITE: &str = "site";

pub struct Reader<'a> {
    pub table: &'a Table,
    pub keys: &'a Keys,
    pub options: &'a MeterOptions,
    /// Whether the user's names for the load are those of tags or kinds.
    pub names_labels: bool,
    /// Whether readings with no unit are refused, and not taken for kW.
    pub needs_unit: bool,
    pub left_out: BTreeMap<String, &'static str>,
    /// The ways in which loads were made up, for a note.
    pub sums: Vec<String>,
}

impl Reader<'_> {
    /// A site for each column.
    pub fn of_columns(&mut self, streams: Vec<(Stream, Rows)>, columns: &[usize]) -> Result<Vec<Site>> {
        let (table, mut sites) = (self.table, Vec::new());
        let headings = || columns.iter().map(|&at| &table.columns()[at]);
        let all_have_units = headings().all(|column| column.kind == Kind::Empty || column.metered().1.is_some());
        self.needs_unit |= headings().all(|column| column.words.has(&[Meaning::Energy]));
        let is_load = |stream: &Stream| !stream.heading(0).has_other_unit();
        let (streams, others): (Vec<_>, Vec<_>) = streams.into_iter().partition(|(stream, _)| is_load(stream));
        self.left_out.extend(others.iter().map(|(stream, _)| (stream.heading(0).name, "not load")));
        if let ([_, _, ..], Some(&at)) = (&streams[..], self.keys.units.first()) {
            let units: Vec<String> = streams.iter().map(|(stream, _)| stream.heading(0).name).collect();
            bail!("{}: {}", table.name(), repeats::advice(table, at, &units));
        }
        for (stream, rows) in streams {
            let entries = Rc::new(rows.entries);
            for (place, (column, values)) in headings().zip(rows.values).enumerate() {
                let (id, own) = own_unit(column, all_have_units);
                let unit = match (&stream.units[place], own) {
                    (None, None) if column.metered().1.is_some() => self.unit(&[], id)?,
                    (None, _) => self.unit(&[column], id)?,
                    (Some(_), _) => self.unit(&[&stream.heading(place)], id)?,
                };
                let series = Series {
                    name: column.name.clone(),
                    term: Term::of(0, false),
                    unit,
                    entries: Rc::clone(&entries),
                    values,
                };
                sites.push(Site { id: id.to_owned(), meters: vec![vec![series]] });
            }
        }
        let mut seen = HashSet::new();
        if let Some(twice) = sites.iter().find(|site| !seen.insert(&site.id)) {
            bail!(
                "{}: two columns are called {:?}; choose one by its position, as in --power-column '#2'",
                table.name(),
                twice.id
            );
        }
        Ok(sites)
    }

    /// The sites that the rows name, or a site for each tag, or one site. Says whether tags were taken for sites.
    pub fn of_rows(
        &mut self,
        streams: Vec<(Stream, Rows)>,
        columns: &[Term],
        is_daily: bool,
    ) -> Result<(Vec<Site>, bool)> {
        let (mut by_site, mut places) = (Vec::<Vec<(Stream, Rows)>>::new(), HashMap::new());
        for (stream, rows) in streams {
            let place = *places.entry(stream.site.clone()).or_insert(by_site.len());
            by_site.resize_with(by_site.len().max(place + 1), Vec::new);
            by_site[place].push((stream, rows));
        }
        let source = &self.table.columns()[columns[0].at];
        let (mut sites, mut are_tags) = (Vec::new(), false);
        for mut streams in by_site {
            // A site's meters may each have the same kinds.
            let (mut labels, mut places) = (Vec::new(), HashMap::new());
            let label_of: Vec<usize> = (streams.iter())
                .map(|(stream, _)| {
                    let heading = stream.heading(0);
                    let unit = heading.metered().1.map(|unit| unit.is_energy).ok_or(heading.unit.clone());
                    *places.entry((stream.label.clone(), unit)).or_insert_with(|| {
                        labels.push(heading);
                        labels.len() - 1
                    })
                })
                .collect();
            let site = streams[0].0.site.clone();
            let loads = self.choose_labels(&site, &labels, source)?;
            are_tags |= loads.len() > 1;
            let mut of_label = vec![Vec::new(); labels.len()];
            label_of.into_iter().enumerate().for_each(|(at, label)| of_label[label].push(at));
            for terms in loads {
                let id = match (&terms[..], columns) {
                    _ if self.keys.site.is_some() => &site,
                    ([only], _) if !self.keys.tags.is_empty() => labels[only.at].metered().0,
                    ([_], [_]) if !is_daily => source.metered().0,
                    _ => LONE_SITE,
                };
                let mut meters = BTreeMap::<String, Vec<Series>>::new();
                for (label, at) in terms.iter().flat_map(|label| of_label[label.at].iter().map(move |&at| (label, at)))
                {
                    let (stream, rows) = &mut streams[at];
                    let parts = self.parts(stream, std::mem::take(rows), (label, &labels[terms[0].at]), columns, id)?;
                    meters.entry(stream.meter.clone()).or_default().extend(parts);
                }
                meters.values().for_each(|parts| self.describe(parts));
                sites.push(Site { id: id.to_owned(), meters: meters.into_values().collect() });
            }
        }
        Ok((sites, are_tags))
    }

    /// The parts that one stream gives, one for each column of values. `first_label` is that of the load's first part.
    fn parts(
        &self,
        stream: &mut Stream,
        rows: Rows,
        (label, first_label): (&Term, &Column),
        columns: &[Term],
        site: &str,
    ) -> Result<Vec<Series>> {
        stream.fault.take().map_or(Ok(()), Err)?;
        let (entries, mut parts) = (Rc::new(rows.entries), Vec::<Series>::new());
        let first = &self.table.columns()[columns[0].at];
        for (place, (term, values)) in columns.iter().zip(rows.values).enumerate() {
            let (heading, column) = (stream.heading(place), &self.table.columns()[term.at]);
            let is_labelled = !stream.label.is_empty();
            let mut headings = vec![&heading, column];
            headings.drain(..usize::from(!is_labelled && heading.unit.is_none()));
            // Unless a column says otherwise, `Generation` is in the unit that `Consumption` implies.
            headings.extend((term.is_export && first.metered().1.is_none()).then_some(first));
            headings.extend((label.is_export && first_label.metered().1.is_none()).then_some(first_label));
            parts.push(Series {
                name: if is_labelled && columns.len() == 1 { &stream.label } else { &column.name }.clone(),
                term: Term {
                    at: 0,
                    is_export: label.is_export || term.is_export,
                    circuit: format!("{} {}", label.circuit, term.circuit),
                    may_start_late: label.may_start_late,
                },
                unit: self.unit(&headings, site)?,
                entries: Rc::clone(&entries),
                values,
            });
        }
        Ok(parts)
    }

    fn unit(&self, headings: &[&Column], site: &str) -> Result<Option<Unit>> {
        let unit = self.options.unit_under(self.table, headings)?;
        let is_stated = self.options.unit.is_some()
            || headings.iter().any(|heading| heading.metered().1.is_some())
            || self.table.layout.details.unit().is_some();
        let is_lacking = match self.keys.tags[..] {
            [] if self.options.site_per_column => false,
            [] => {
                let says_power =
                    self.keys.site.is_some() && headings.first().is_some_and(|one| one.words.has(&[Meaning::Power]));
                let needs_unit = self.needs_unit && !says_power || metering::needs_unit(headings);
                unit.is_none() && needs_unit && self.options.reading.is_none()
            }
            _ => !is_stated,
        };
        if is_lacking {
            let name = headings
                .first()
                .filter(|heading| !heading.name.starts_with(|first: char| first.is_ascii_digit()))
                .map_or(site, |heading| &heading.name);
            let remedy = if self.keys.tags.is_empty() { "" } else { ", and keep only the tags of load with --where" };
            return Err(self.table.doubt(format_args!(
                "{}: nothing gives the unit of {name:?}; give it, such as --unit kWh or --unit W{remedy}",
                self.table.name()
            )));
        }
        Ok(unit)
    }

    /// The loads that one site's tags or kinds make up: none, one, or one for each tag. `source` holds their values.
    fn choose_labels(&mut self, site: &str, labels: &[Column], source: &Column) -> Result<Vec<Vec<Term>>> {
        let (table, has_tags) = (self.table, !self.keys.tags.is_empty());
        if self.names_labels {
            let find = |(name, is_export): (&str, bool)| {
                let key = names::key(name);
                let exact: Vec<usize> = (0..labels.len()).filter(|&at| labels[at].name == name).collect();
                let called = || (0..labels.len()).filter(|&at| labels[at].is_called(&key)).collect();
                match if exact.is_empty() { called() } else { exact }[..] {
                    [at] => Ok(Term::of(at, is_export)),
                    _ => Err(table.doubt(format_args!(
                        "{}: {name:?} is no column, and not one of {}{}",
                        table.name(),
                        listed(labels.iter().map(|label| &*label.name)),
                        if site.is_empty() { String::new() } else { format!(", which site {site:?} has") }
                    ))),
                }
            };
            let terms = self.options.load_names().map(find).collect::<Result<Vec<Term>>>()?;
            let mut seen = HashSet::new();
            ensure!(
                terms.iter().all(|term| seen.insert(term.at)),
                "{}: a tag is named twice for the load",
                table.name()
            );
            return Ok(vec![terms]);
        }
        let (mut left_out, mut open): (LeftOut, Vec<usize>) = (Vec::new(), (0..labels.len()).collect());
        if has_tags && source.metered().1.is_none_or(|_| source.has_unit_in_cells) {
            // Beside tags that are known to be load, one with no unit is something else.
            let is_load = |label: &Column| {
                label.metered().1.is_some()
                    || self.options.unit.is_some() && !matches!(label.words.flow(), Flow::Unknown | Flow::NotLoad)
            };
            if labels.iter().any(is_load) {
                left_out.extend(
                    open.extract_if(.., |&mut at| !is_load(&labels[at])).map(|at| (at, "not in power or energy")),
                );
            }
        }
        let setting = Setting { are_kinds: !has_tags, is_home: false };
        let choice = load::choose(open.iter().map(|&at| (at, &labels[at])), setting, &mut left_out);
        let loads: Vec<Vec<Term>> = match choice {
            Choice::Sum(terms) => vec![terms],
            Choice::Open(open)
                if open.len() < 2
                    || has_tags
                        && site.is_empty()
                        && are_sites(&open.iter().map(|&at| &labels[at]).collect::<Vec<_>>(), self.options)
                        && !likeness::has_outflows(table, self.keys)? =>
            {
                open.into_iter().map(|at| vec![Term::of(at, false)]).collect()
            }
            Choice::Open(among) | Choice::Doubt(among) => {
                let names = listed(among.iter().map(|&at| &*labels[at].name));
                let column = &table.columns()
                    [self.keys.labels().chain(self.keys.units.iter().copied()).next().unwrap_or_default()]
                .name;
                return Err(table.doubt(format_args!(
                    "{}: the load may be in any of {names}; keep the rows of one, as in --where {:?}, or name each part with --power-column and --export-column",
                    table.name(),
                    format!("{column}={}", labels[among[0]].name)
                )));
            }
        };
        let told: HashSet<usize> =
            left_out.iter().map(|&(at, _)| at).chain(loads.iter().flatten().map(|term| term.at)).collect();
        left_out.extend(open.into_iter().filter(|at| !told.contains(at)).map(|at| (at, "beside the load")));
        self.left_out.extend(left_out.into_iter().map(|(at, why)| (labels[at].name.clone(), why)));
        Ok(loads)
    }

    fn describe(&mut self, parts: &[Series]) {
        let sum = metering::sum_text(parts.iter().map(|part| (part.name.as_str(), &part.term)));
        if self.sums.is_empty() && (self.keys.tags.is_empty() || parts.len() > 1) {
            terminal::fact("load", || sum.clone());
        }
        if (parts.len() > 1 || parts[0].term.is_export) && self.sums.len() < 3 && !self.sums.contains(&sum) {
            self.sums.push(sum);
        }
    }
}
