//! A repeated time needs a reason. This module finds the column that gives it, so that a refusal can name it.

use std::collections::{HashMap, HashSet};

use anyhow::{Error, Result, anyhow, bail};

use super::changes::Steps;
use super::keys::{self, Keys};
use crate::cell::words::{Meaning, Words};
use crate::layout::clock::Clock;
use crate::layout::column::Kind;
use crate::layout::names;
use crate::layout::reader::Table;
use crate::source::records::Row;
use crate::terminal::listed;

const VALUES_IN_A_MESSAGE: usize = 5;
/// Values are counted only as far as this, which is enough to tell names from readings.
const MOST_VALUES: usize = 2000;
/// A table with more columns of text than this is no table of one series.
const MOST_SUSPECTS: usize = 32;

/// The error for two readings of one time that cannot both be right. `what` names the file and the series.
pub fn disagreement(
    table: &Table,
    clock: &Clock,
    keys: &Keys,
    what: &str,
    unix_ms: i64,
    readings: [(u64, f64); 2],
) -> Error {
    let [(one, first), (other, second)] = readings;
    if let Some(line) = [one, other].into_iter().find(|&line| clock.has_moved(line, unix_ms)) {
        return anyhow!(
            "{what}: line {line} has a time that the zone skips in spring, and the time an hour later is taken; if the \
             meter's clock never changes, give its fixed offset, such as --timezone -08:00"
        );
    }
    let remedy = if clock.is_unplaced() { ", or give --timezone if the clocks went back then" } else { "" };
    let problem = format!("{what}: lines {one} and {other} give {first} and {second} for the same time");
    match telling_column(table, clock, keys, Some(one)) {
        Some(telling) => anyhow!("{problem}; {telling}{remedy}"),
        None => anyhow!("{problem}; remove one{remedy}"),
    }
}

/// Which column tells apart the rows that share the time of the first, or that of `line`, with the options to use.
pub fn telling_column(table: &Table, clock: &Clock, keys: &Keys, line: Option<u64>) -> Option<String> {
    if table.woven.is_some() || table.is_standard() {
        return None;
    }
    let same: Vec<usize> = clock.columns().chain(keys.columns()).collect();
    let is_free = |at: &usize| !same.contains(at) && !clock.is_time(table, *at) && keys::holds_names(table, *at);
    let suspects: Vec<usize> = (0..table.columns().len()).filter(is_free).take(MOST_SUSPECTS).collect();
    // For each suspect: whether it differs between rows of one time, and its values in the order in which they came.
    let mut found = vec![(false, HashSet::new(), Vec::new()); suspects.len()];
    let (mut anchors, mut n_rows) = (Vec::<Row>::new(), 0);
    let looked = table.look_through(|row| {
        n_rows += 1;
        for (&at, (tells, seen, first)) in suspects.iter().zip(&mut found) {
            // Whole numbers also differ in the hour that autumn repeats, so only the first row counts for them.
            let anchors = anchors.iter().take(if table.columns()[at].kind == Kind::Text { 2 } else { 1 });
            let mut repeated = anchors.filter(|anchor| same.iter().all(|&key| anchor.cell(key) == row.cell(key)));
            *tells |= repeated.any(|anchor| anchor.cell(at) != row.cell(at));
            if seen.len() < MOST_VALUES && !seen.contains(row.cell(at)) {
                seen.insert(row.cell(at).to_owned());
                first.extend((first.len() < VALUES_IN_A_MESSAGE).then(|| row.cell(at).to_owned()));
            }
        }
        anchors.extend((anchors.is_empty() || Some(row.line) == line).then(|| row.clone()));
        !suspects.is_empty()
    });
    let telling = suspects.iter().zip(found).filter(|(at, (tells, seen, _))| {
        *tells && (table.columns()[**at].kind == Kind::Text || 4 * seen.len() <= n_rows)
    });
    let (&at, (_, _, first)) = looked.ok().and(telling.min_by_key(|(_, (_, seen, _))| seen.len()))?;
    Some(advice(table, at, &first))
}

/// Says that column `at`, which has these values among others, tells the rows apart.
pub fn advice(table: &Table, at: usize, values: &[String]) -> String {
    let (name, first) = (&table.columns()[at].name, values.first().map_or("", String::as_str));
    format!(
        "column {name:?} tells its rows apart ({}); give it as --site-column or --tag-column, or keep some rows, as in \
         --where {:?}",
        listed(values.iter().map(String::as_str)),
        format!("{name}={first}")
    )
}

/// Refuses a row for each phase or channel. Where their readings are equal, they would pass for repeats of one row.
pub fn check_phases(table: &Table, clock: &Clock, keys: &Keys) -> Result<()> {
    const NAMES: [&str; 11] =
        ["phase", "fase", "leg", "line", "channel", "circuit", "feeder", "kanal", "相", "相别", "相位"];

    let gives_phases = |&at: &usize| {
        let column = &table.columns()[at];
        let stem =
            ["id", "no", "number", "name"].iter().find_map(|end| column.key.strip_suffix(end)).unwrap_or(&column.key);
        // A lone letter is more often a code of quality.
        let is_phase = |cell: &str| cell.len() > 1 && Words::of(cell).is(&[Meaning::Phase], &[]);
        let has_phases = || column.kind == Kind::Text && table.layout.head.iter().all(|row| is_phase(row.cell(at)));
        !keys.has(at) && (NAMES.contains(&stem) && keys::holds_names(table, at) || has_phases())
    };
    for at in (0..table.columns().len()).filter(gives_phases).take(MOST_SUSPECTS) {
        // The first row of each series, until another has its time.
        let (mut firsts, mut found, mut n_rows) = (HashMap::<String, Row>::new(), None, 0);
        let (mut series, mut values) = (String::new(), HashSet::new());
        table.look_through(|row| {
            series.clear();
            keys.columns().for_each(|key| series.extend([row.cell(key), "\0"]));
            n_rows += 1;
            if values.len() < MOST_VALUES && !values.contains(row.cell(at)) {
                values.insert(row.cell(at).to_owned());
            }
            match firsts.get(&series) {
                None => drop(firsts.insert(series.clone(), row.clone())),
                Some(first)
                    if first.cell(at) != row.cell(at)
                        && clock.columns().all(|time| first.cell(time) == row.cell(time)) =>
                {
                    found.get_or_insert_with(|| [first, row].map(|row| row.cell(at).to_owned()));
                }
                Some(_) => {}
            }
            true
        })?;
        // A `line` may also number the rows.
        if let Some(found) = found.filter(|_| values.len() < MOST_VALUES && 2 * values.len() <= n_rows) {
            bail!("{}: {}", table.name(), advice(table, at, &found));
        }
    }
    Ok(())
}

/// The columns of names that no rule has explained, and that may hide several series whose times never meet.
pub fn suspects(table: &Table, clock: &Clock, keys: &Keys) -> Vec<usize> {
    let head = &table.layout.head;
    let is_suspect = |&at: &usize| {
        let column = &table.columns()[at];
        let is_names = column.kind == Kind::Text || names::is_identifier(&column.name) && keys::holds_names(table, at);
        let is_explained = column.words.has(&[
            Meaning::NotLoad,
            Meaning::Quality,
            Meaning::Estimated,
            Meaning::Tariff,
            Meaning::Value,
        ]);
        if !is_names || is_explained || keys.has(at) || keys.value == Some(at) || clock.is_time(table, at) {
            return false;
        }
        // A remark is often blank, and a serial number is never the same.
        let values: HashSet<&str> = head.iter().map(|row| row.cell(at)).collect();
        !values.contains("") && (2 * values.len() <= head.len() || head.len() < 8 && column.kind == Kind::Text)
    };
    (0..table.columns().len()).filter(is_suspect).take(MOST_SUSPECTS).collect()
}

/// Watches the rows of one series for signs that a suspect column parts them into several.
#[derive(Default)]
pub struct Watch {
    steps: Steps,
    n_rows: usize,
    /// The last time, and the sign of the first step.
    last: Option<(i64, i64)>,
    columns: Vec<Watched>,
}

#[derive(Clone, Default)]
struct Watched {
    cell: String,
    values: Vec<String>,
    n_changes: usize,
    /// Set if it changed where the time stood still or turned back.
    starts_anew: bool,
}

impl Watch {
    /// Whether the only suspect had this cell in the last row.
    #[inline]
    pub fn had(&self, cell: &str) -> bool {
        self.columns.iter().all(|watched| watched.cell == cell)
    }

    /// Takes a row in which no suspect changed. Says whether its time stood still or turned back.
    #[inline]
    pub fn add_time(&mut self, time_ms: i64) -> bool {
        let (last_ms, direction) = self.last.unwrap_or((time_ms, 0));
        let step = (time_ms - last_ms).signum();
        self.last = Some((time_ms, if direction == 0 { step } else { direction }));
        self.steps.add(time_ms);
        self.n_rows += 1;
        step == 0 || step == -direction
    }

    #[inline]
    pub fn add(&mut self, table: &Table, suspects: &[usize], time_ms: i64) {
        if suspects.is_empty() {
            return;
        }
        let starts_anew = self.add_time(time_ms);
        self.columns.resize(suspects.len(), Watched::default());
        for (watched, cell) in self.columns.iter_mut().zip(suspects.iter().map(|&at| table.cell(at))) {
            if watched.cell != cell {
                cell.clone_into(&mut watched.cell);
                watched.n_changes += usize::from(self.n_rows > 1);
                watched.starts_anew |= self.n_rows > 1 && starts_anew;
                if watched.values.len() < VALUES_IN_A_MESSAGE && !watched.values.contains(&watched.cell) {
                    watched.values.push(watched.cell.clone());
                }
            }
        }
    }

    /// Which column starts the times anew, with the options to use.
    pub fn repeats(&self, table: &Table, suspects: &[usize]) -> Option<String> {
        let (watched, &at) = self.columns.iter().zip(suspects).find(|(watched, _)| watched.starts_anew)?;
        Some(advice(table, at, &watched.values))
    }

    /// Refuses rows that are a mix. A tariff or a weekday changes now and then, among times that keep their step.
    pub fn check(&self, table: &Table, suspects: &[usize]) -> Result<()> {
        let is_irregular = self.steps.are_irregular() == Some(true);
        let mixes = |(watched, _): &(&Watched, _)| {
            watched.starts_anew
                || 3 * watched.n_changes > self.n_rows
                || is_irregular && watched.n_changes > 2 * watched.values.len()
        };
        match self.columns.iter().zip(suspects).find(mixes) {
            Some((watched, &at)) => {
                Err(table.doubt(format_args!("{}: {}", table.name(), advice(table, at, &watched.values))))
            }
            None => Ok(()),
        }
    }
}
