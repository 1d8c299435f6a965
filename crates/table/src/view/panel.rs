//! Gathers the readings of many sites from any of three layouts.
//!
//! - Wide: a time, then a column per site.
//! - Long: a site, a time and a value in each row.
//! - Daily: a site, a date and a value for each of its intervals in each row.
//!
//! The last two may have columns for the meter, its multiplier and its unit.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use gridlens::base::resample::Stamp;

use super::metering::{MeterOptions, Multiplier};
use crate::cell::units::{KILOWATT_HOUR, Unit};
use crate::layout::clock::{Clock, Moment, Passage};
use crate::layout::column::{Column, Kind};
use crate::layout::daily::Daily;
use crate::layout::names;
use crate::layout::reader::Table;
use crate::layout::sweep::Sweep;
use crate::limits;
use crate::terminal::note;

/// Rows of a wide table are dealt to its sites this many at a time, so that each write fills whole cache lines.
const BLOCK_ROWS: usize = 32;

/// When a reading was taken, and where the file says so.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub unix_ms: i64,
    pub offset_s: i32,
    pub line: u32,
}

/// One meter's readings, in the file's order.
pub struct Series {
    pub site: String,
    pub unit: Option<Unit>,
    /// Which of [`Panel::entries`] go with the values.
    pub entries: usize,
    pub values: Vec<f64>,
}

pub struct Panel {
    pub entries: Vec<Vec<Entry>>,
    pub series: Vec<Series>,
    /// Set by a layout whose header shows it.
    pub stamp: Option<Stamp>,
}

impl Entry {
    fn new(moment: Moment, table: &Table) -> Self {
        Self { unix_ms: moment.unix_ms, offset_s: moment.offset_s, line: table.line().try_into().unwrap_or(u32::MAX) }
    }

    pub fn wall_ms(self) -> i64 {
        Moment { unix_ms: self.unix_ms, offset_s: self.offset_s }.wall_ms()
    }
}

impl Panel {
    pub fn read(table: &mut Table, clock: &Clock, options: &MeterOptions) -> Result<Self> {
        let meter = table.find(names::METER)?;
        let site = table.find(names::SITE)?.or(meter);
        let daily = Daily::find(table).filter(|_| clock.gives_only_days(table));
        match (site, daily) {
            (Some(site), Some(daily)) => Self::daily(table, clock, (site, meter), &daily),
            (Some(site), None) => Self::long(table, clock, (site, meter), load_column(table, clock, options)?),
            (None, Some(_)) => Err(table.lacks("column \"site\"")),
            (None, None) => Self::wide(table, clock),
        }
    }

    fn wide(table: &mut Table, clock: &Clock) -> Result<Self> {
        let (sites, left_out): (Vec<usize>, Vec<usize>) =
            (0..table.columns().len()).filter(|&at| !clock.is_time(table, at)).partition(|&at| {
                let column = &table.columns()[at];
                column.kind != Kind::Text && !column.has_blank_header && !column.is_one_of(names::TOTALS)
            });
        // A column of names beside one of values is the long layout under a header that we do not know.
        if sites.is_empty() || sites.len() == 1 && left_out.iter().any(|&at| table.columns()[at].kind == Kind::Text) {
            return Err(table.lacks("column \"site\", nor a column of numbers for each site"));
        }
        if !left_out.is_empty() {
            note(format_args!("{}: not taken for sites: {}", table.name(), table.names_of(left_out)));
        }
        // `Block W` is a name, unless every site's name ends in a unit.
        let all_suffixed = sites.iter().all(|&at| table.columns()[at].metered().1.is_some());
        let (mut series, mut seen) = (Vec::new(), HashSet::new());
        for column in sites.iter().map(|&at| &table.columns()[at]) {
            let (site, unit) =
                if all_suffixed || column.unit.is_some() { column.metered() } else { (column.name.as_str(), None) };
            ensure!(
                unit.is_some() || column.unit.is_none(),
                "{}: column {:?} is neither power nor energy",
                table.name(),
                column.name
            );
            ensure!(seen.insert(site), "{}: two columns are called {site:?}", table.name());
            series.push(Series { site: site.to_owned(), unit, entries: 0, values: Vec::new() });
        }

        let (mut entries, mut passage, mut block) = (Vec::new(), Passage::default(), Vec::new());
        let mut sweep = Sweep::new(table, Some(clock), None);
        loop {
            let moment = match sweep.as_mut().and_then(|sweep| sweep.next(table)) {
                Some(row) => {
                    block.extend(sites.iter().map(|&at| row.values[at]));
                    row.moment
                }
                None if !table.advance()? => break,
                None => {
                    let moment = clock.read(table, &mut passage)?;
                    for &at in &sites {
                        block.push(table.value(at)?);
                    }
                    moment
                }
            };
            limits::check((entries.len() + 1).saturating_mul(sites.len()))?;
            limits::reserve(&mut entries, 1)?;
            entries.push(Entry::new(moment, table));
            if entries.len().is_multiple_of(BLOCK_ROWS) {
                deal(&mut block, &mut series)?;
            }
        }
        deal(&mut block, &mut series)?;
        Ok(Self { entries: vec![entries], series, stamp: None })
    }

    fn long(table: &mut Table, clock: &Clock, (site, meter): (usize, Option<usize>), load: usize) -> Result<Self> {
        let mut meters = Meters::new(table, (site, meter), load)?;
        let needs_cells = meter.is_some() || meters.unit_column.is_some() || !meters.multiplier.columns.is_empty();
        let mut sweep = Sweep::new(table, Some(clock), Some(site)).filter(|_| !needs_cells);
        loop {
            let (number, moment, value) =
                match sweep.as_mut().and_then(|sweep| sweep.next_named(table, |key| meters.number_of(key))) {
                    Some((row, number)) => (number, row.moment, row.values[load]),
                    None if !table.advance()? => return Ok(meters.panel),
                    None => {
                        let (number, mut value) = (meters.of_row(table)?, [0.0]);
                        let moment = clock.read(table, &mut meters.passages[number])?;
                        meters.multiplier.read_values(table, &[load], &mut value)?;
                        (number, moment, value[0])
                    }
                };
            meters.make_room(number, 1)?;
            meters.panel.push(number, Entry::new(moment, table), value);
        }
    }

    fn daily(table: &mut Table, clock: &Clock, names: (usize, Option<usize>), daily: &Daily) -> Result<Self> {
        let (mut meters, mut values) = (Meters::new(table, names, daily.columns[0])?, vec![0.0; daily.columns.len()]);
        while table.advance()? {
            let number = meters.of_row(table)?;
            meters.multiplier.read_values(table, &daily.columns, &mut values)?;
            meters.make_room(number, values.len())?;
            let take = |moment, value| meters.panel.push(number, Entry::new(moment, table), value);
            daily.place(table, clock, &mut meters.passages[number], &values, take)?;
        }
        Ok(Self { stamp: Some(daily.stamp), ..meters.panel })
    }

    #[inline(always)]
    fn push(&mut self, number: usize, entry: Entry, value: f64) {
        self.entries[number].push(entry);
        self.series[number].values.push(value);
    }
}

/// A panel being filled from rows that each name their site, and perhaps its meter.
struct Meters {
    panel: Panel,
    site: usize,
    meter: Option<usize>,
    unit_column: Option<usize>,
    header_unit: Option<Unit>,
    multiplier: Multiplier,
    /// For each series: its site and meter as one text, and its way through the hour that autumn repeats.
    keys: Vec<String>,
    passages: Vec<Passage>,
    numbers: HashMap<String, usize>,
    key: String,
    latest: usize,
    n_values: usize,
}

impl Meters {
    fn new(table: &Table, (site, meter): (usize, Option<usize>), load: usize) -> Result<Self> {
        let (keys, passages, numbers, key, latest, n_values) = Default::default();
        let (multiplier, unit_column) = (Multiplier::find(table)?, table.find(names::UNIT)?);
        let header_unit = column_unit(table, &table.columns()[load])?;
        let panel = Panel { entries: Vec::new(), series: Vec::new(), stamp: None };
        Ok(Self {
            panel,
            site,
            meter,
            unit_column,
            header_unit,
            multiplier,
            keys,
            passages,
            numbers,
            key,
            latest,
            n_values,
        })
    }

    /// Rows come by site or by time, so the series is nearly always the latest or the one after it.
    #[inline(always)]
    fn number_of(&self, key: &str) -> Option<usize> {
        let mut likely = self.latest..self.keys.len().min(self.latest + 2);
        likely.find(|&number| self.keys[number] == key).or_else(|| self.numbers.get(key).copied())
    }

    /// The series of the table's current row, which may be a new one.
    fn of_row(&mut self, table: &Table) -> Result<usize> {
        let unit = match self.unit_column.filter(|&at| !table.cell(at).is_empty()) {
            Some(at) => {
                Some(Unit::named(table.cell(at)).ok_or_else(|| table.error(at, "is neither power nor energy"))?)
            }
            None => self.header_unit,
        };
        let site = table.required_text(self.site)?;
        site.clone_into(&mut self.key);
        self.key.extend(self.meter.into_iter().flat_map(|at| ["\0", table.cell(at)]));
        let number = self.number_of(&self.key).unwrap_or(self.keys.len());
        if number == self.keys.len() {
            self.numbers.insert(self.key.clone(), number);
            self.keys.push(self.key.clone());
            self.passages.push(Passage::default());
            self.panel.entries.push(Vec::new());
            self.panel.series.push(Series { site: site.to_owned(), unit, entries: number, values: Vec::new() });
        }
        ensure!(self.panel.series[number].unit == unit, "{}: site {site:?} changes its unit here", table.place());
        Ok(number)
    }

    #[inline(always)]
    fn make_room(&mut self, number: usize, more: usize) -> Result<()> {
        (self.latest, self.n_values) = (number, self.n_values + more);
        limits::check(self.n_values)?;
        limits::reserve(&mut self.panel.entries[number], more)?;
        limits::reserve(&mut self.panel.series[number].values, more)
    }
}

/// Empties a block of rows into the series, which are its columns.
fn deal(block: &mut Vec<f64>, series: &mut [Series]) -> Result<()> {
    let width = series.len();
    for (column, series) in series.iter_mut().enumerate() {
        limits::reserve(&mut series.values, block.len() / width)?;
        series.values.extend(block.chunks_exact(width).map(|row| row[column]));
    }
    block.clear();
    Ok(())
}

fn load_column(table: &Table, clock: &Clock, options: &MeterOptions) -> Result<usize> {
    if let Some(name) = &options.power_column {
        return table.column(&[name]);
    }
    let multiplier = Multiplier::find(table)?;
    let is_free = |at: usize| !clock.is_time(table, at) && !multiplier.columns.contains(&at);
    let columns =
        table.columns().iter().enumerate().filter(|&(at, column)| is_free(at) && !names::is_identifier(&column.name));
    let matching = |fits: &dyn Fn(&Column) -> bool| -> Vec<usize> {
        columns.clone().filter(|(_, column)| fits(column)).map(|(at, _)| at).collect()
    };
    let is_named = |name: &str| {
        Unit::named(name).is_some() || [names::LOAD, names::ENERGY].iter().any(|keys| names::is_one_of(name, keys))
    };
    let candidates = [
        matching(&|column| is_named(column.metered().0)),
        matching(&|column| column.metered().1.is_some()),
        matching(&|column| column.kind == Kind::Number),
    ];
    match candidates.into_iter().find(|found| !found.is_empty()).as_deref() {
        Some(&[only]) => Ok(only),
        Some(several) => {
            bail!(
                "{}: the load may be in any of {}; name it with --power-column",
                table.name(),
                table.names_of(several.to_vec())
            )
        }
        None => Err(table.lacks("column of load, such as \"kw\"")),
    }
}

fn column_unit(table: &Table, column: &Column) -> Result<Option<Unit>> {
    let (bare, unit) = column.metered();
    ensure!(
        unit.is_some() || column.unit.is_none(),
        "{}: column {:?} is neither power nor energy",
        table.name(),
        column.name
    );
    Ok(unit.or(names::is_one_of(bare, names::ENERGY).then(|| table.layout.title_unit.unwrap_or(KILOWATT_HOUR))))
}
