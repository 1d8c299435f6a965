//! A table of labelled cases: its features, its columns of names, and what tells which rows belong together.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};

use super::features::{Beside, FeatureOptions, Features};
use super::texts::{Spellings, Texts};
use super::times::{RowTimes, Timing};
use crate::layout::clock::Clock;
use crate::layout::reader::Table;
use crate::terminal::{self, count, note};

/// The columns that the user has given a part.
#[derive(Clone, Copy, Debug)]
pub struct CaseColumns<'a> {
    pub label: &'a str,
    /// Its rows of one value belong together. It is not learned from.
    pub group: Option<&'a str>,
    /// These hold names, even if they look like numbers.
    pub categories: &'a [String],
}

#[derive(Debug)]
pub struct Cases {
    /// A column of names holds positions in its `categories`.
    pub features: Features,
    /// The values of each column of names, by the column's name.
    pub categories: HashMap<String, Vec<String>>,
    /// Each row's group, numbered in the order of the groups' names.
    pub groups: Option<Vec<i64>>,
    /// The name of the time column, and each row's time in ms.
    pub times: Option<(String, Vec<i64>)>,
}

impl Cases {
    /// Reads a table to learn from, and says which columns it took and why it left the others.
    pub fn pick(path: &Path, options: &FeatureOptions, parts: CaseColumns) -> Result<Self> {
        let mut table = Table::open_for(path, &options.table, &options.columns, Some(parts.label))?;
        let label = table.column(&[parts.label])?;
        let group = parts.group.map(|name| table.column(&[name])).transpose()?;
        let marked = parts.categories.iter().map(|name| table.column(&[name])).collect::<Result<Vec<_>>>()?;
        ensure!(group != Some(label), "--group names the label; a group is a machine, a day or the like");
        ensure!(
            !marked.iter().any(|&at| at == label || Some(at) == group),
            "--categories names the label or the group"
        );
        let is_time_named = options.table.time_column.is_some();
        let named_time = is_time_named.then(|| terminal::recorded(|| Clock::find(&table)).0).transpose()?;
        let (times, journal) = terminal::recorded(|| RowTimes::find(&table, Timing::Labels));
        let (mut times, mut groups) = (times?, Spellings::default());

        let (mut texts, has_parts) = (Texts::new(marked), group.is_some() || times.is_some());
        let mut see = |table: &Table, row: usize| {
            if let Some(at) = group {
                groups.add(row, table.required_text(at)?)?;
            }
            times.as_mut().map_or(Ok(()), |times| times.take(table))
        };
        let apart =
            [(group, "group"), (named_time.map(|clock| clock.column), "time")].map(|(at, part)| Some((at?, part)));
        let beside = Beside { texts: &mut texts, apart: &apart, see: has_parts.then_some(&mut see) };
        let features = Features::pick_in(&mut table, options, Some(parts.label), None, Some(beside))?;

        let groups = group.map(|_| groups.into_values().1.flatten().map(i64::from).collect());
        // A column that is named like a time may well be a measurement.
        let is_learned = |times: &RowTimes| features.names.contains(&table.columns()[times.clock.column].name);
        let times = times.filter(|times| !is_learned(times)).inspect(|_| journal.tell(table.name()));
        Ok(Self { features, categories: texts.taken, groups, times: times.and_then(|times| filled(&times, &table)) })
    }
}

/// The column's name, and a time for every row. Times only arrange the folds, so one that cannot be read costs a note
/// and not the run.
fn filled(times: &RowTimes, table: &Table) -> Option<(String, Vec<i64>)> {
    let (file, name) = (table.name(), &table.columns()[times.clock.column].name);
    let n_missing = times.moments.iter().filter(|moment| moment.is_none()).count();
    if 2 * n_missing > times.moments.len() {
        note(format_args!("{file}: most rows have no readable time in {name:?}, so it is not used to hold rows out"));
        return None;
    } else if n_missing > 0 {
        let rows = count(n_missing, "row");
        note(format_args!("{file}: {rows} without a readable time in {name:?}, placed at that of the row before"));
    }
    let mut latest = *times.moments.iter().flatten().next()?;
    let filled = times.moments.iter().map(|moment| {
        latest = moment.unwrap_or(latest);
        latest.unix_ms
    });
    Some((name.clone(), filled.collect()))
}
