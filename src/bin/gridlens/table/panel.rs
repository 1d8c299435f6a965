//! Gathers the readings of many sites from any of three layouts.
//!
//! - Wide: a time, then a column per site.
//! - Long: a site, a time and a value in each row.
//! - Daily: a site, a date and 24, 48 or 96 values in each row.
//!
//! The last two may have columns for the meter, its multiplier and its unit.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use gridlens::base::resample::Stamp;

use super::clock::{Clock, Moment, Passage};
use super::column::{Column, Kind};
use super::datetime::{self, DAY_MS};
use super::metering::{self, MeterOptions, Multiplier};
use super::reader::Table;
use super::units::{KILOWATT_HOUR, Unit};
use super::{limits, names};
use crate::output::note;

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
        let slots = day_slots(table).filter(|_| clock.gives_only_days(table));
        match (site, slots) {
            (Some(site), Some((slots, stamp))) => {
                let panel = Self::by_rows(table, clock, (site, meter), &slots)?;
                Ok(Self { stamp: Some(stamp), ..panel })
            }
            (Some(site), None) => {
                Self::by_rows(table, clock, (site, meter), &[(load_column(table, clock, options)?, None)])
            }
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
        let mut cells = vec![0.0; table.columns().len()];
        loop {
            let moment = match table.advance_plain(|line| clock.read_plain(line), &mut cells) {
                Some(moment) => moment,
                None if !table.advance()? => break,
                None => {
                    let moment = clock.read(table, &mut passage)?;
                    for &at in &sites {
                        cells[at] = table.value(at)?;
                    }
                    moment
                }
            };
            limits::check((entries.len() + 1).saturating_mul(sites.len()))?;
            limits::reserve(&mut entries, 1)?;
            entries.push(Entry::new(moment, table));
            block.extend(sites.iter().map(|&at| cells[at]));
            if entries.len().is_multiple_of(BLOCK_ROWS) {
                deal(&mut block, &mut series)?;
            }
        }
        deal(&mut block, &mut series)?;
        Ok(Self { entries: vec![entries], series, stamp: None })
    }

    /// Reads rows that each name their site. A slot is a column of values, with its time of day in the daily layout.
    fn by_rows(
        table: &mut Table,
        clock: &Clock,
        (site, meter): (usize, Option<usize>),
        slots: &[Slot],
    ) -> Result<Self> {
        let (multiplier, unit_column) = (Multiplier::find(table)?, table.find(names::UNIT)?);
        let header_unit = column_unit(table, &table.columns()[slots[0].0])?;
        let mut panel = Self { entries: Vec::new(), series: Vec::new(), stamp: None };
        let (mut numbers, mut passages) = (HashMap::<String, usize>::new(), Vec::new());
        let (mut key, mut last_key, mut number, mut total) = (String::new(), String::new(), 0, 0);
        while table.advance()? {
            let unit = match unit_column.filter(|&at| !table.cell(at).is_empty()) {
                Some(at) => {
                    Some(Unit::named(table.cell(at)).ok_or_else(|| table.error(at, "is neither power nor energy"))?)
                }
                None => header_unit,
            };
            key.clear();
            key.push_str(table.required_text(site)?);
            key.extend(meter.into_iter().flat_map(|at| ["\0", table.cell(at)]));
            if key != last_key {
                number = numbers.get(&key).copied().unwrap_or(panel.series.len());
                last_key.clone_from(&key);
            }
            if number == panel.series.len() {
                numbers.insert(key.clone(), number);
                panel.series.push(Series {
                    site: table.cell(site).to_owned(),
                    unit,
                    entries: number,
                    values: Vec::new(),
                });
                panel.entries.push(Vec::new());
                passages.push(Passage::default());
            }
            let (series, entries, passage) =
                (&mut panel.series[number], &mut panel.entries[number], &mut passages[number]);
            ensure!(series.unit == unit, "{}: site {:?} changes its unit here", table.place(), series.site);

            total += slots.len();
            limits::check(total)?;
            limits::reserve(entries, slots.len())?;
            limits::reserve(&mut series.values, slots.len())?;
            let moment = clock.read(table, passage)?;
            let mut factor = None;
            for &(at, ms_of_day) in slots {
                let mut value = table.value(at)?;
                if !value.is_nan() {
                    value =
                        metering::rescale(value, *factor.insert(factor.map_or_else(|| multiplier.read(table), Ok)?));
                }
                let moment = ms_of_day.map_or(moment, |ms| clock.place(moment.wall_ms() + ms, passage));
                entries.push(Entry::new(moment, table));
                series.values.push(value);
            }
        }
        Ok(panel)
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

type Slot = (usize, Option<i64>);

/// The columns of the daily layout, if the header has them: times of day, or names numbered in a row.
fn day_slots(table: &Table) -> Option<(Vec<Slot>, Stamp)> {
    let columns = || table.columns().iter().enumerate();
    let mut timed: Vec<(i64, usize)> =
        columns().filter_map(|(at, column)| Some((datetime::time_of_day(column.metered().0)?.ms_of_day, at))).collect();
    if timed.len() >= 24 {
        // A day that starts at 00:15 ends at midnight, however that is written.
        if let [(1.., _), (second_ms, _), .., (last_ms @ 0, _)] = &mut timed[..]
            && *second_ms < DAY_MS / 4
        {
            *last_ms = DAY_MS;
        }
        let stamp = if timed.iter().any(|&(ms, _)| ms == 0) { Stamp::Start } else { Stamp::End };
        return Some((timed.into_iter().map(|(ms, at)| (at, Some(ms))).collect(), stamp));
    }

    let mut families: HashMap<String, Vec<(i64, usize)>> = HashMap::new();
    for (at, column) in columns() {
        let (digits, pattern): (String, String) = column.bare.to_lowercase().chars().partition(char::is_ascii_digit);
        if let Ok(number) = digits.parse() {
            families.entry(pattern).or_default().push((number, at));
        }
    }
    let mut days = families.into_values().filter(|family| [24, 48, 96, 144, 288].contains(&family.len()));
    let mut numbered = days.next().filter(|_| days.next().is_none())?;
    numbered.sort_unstable();
    let step_ms = DAY_MS / numbered.len() as i64;
    let slots = numbered.iter().zip(0..).map(|(&(_, at), slot)| (at, Some(slot * step_ms)));
    Some((slots.collect(), Stamp::Start))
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
