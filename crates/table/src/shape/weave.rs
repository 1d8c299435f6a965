//! Turns a table with a row for each tag and time, for each kind, or for each day, into one with a column for each.
//!
//! The rows are read once and sorted in a temporary file, so it takes flat memory whatever their order.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::changes::{self, LONGEST_HOLD_MS, Steps};
use super::keys::Keys;
use super::repeats;
use super::streams::{Stream, Streams};
use crate::cell::words::{Flow, Words};
use crate::layout::clock::Clock;
use crate::layout::column::{Column, Kind};
use crate::layout::daily::Daily;
use crate::layout::reader::Table;
use crate::layout::sorter::{Reading, Sorted, Sorter};
use crate::layout::spelling::Spelling;
use crate::layout::sweep::Sweep;
use crate::layout::woven::{self, Strands, Woven};
use crate::limits;
use crate::terminal::{count, listed, note};

/// Tags of text have few states. More than this are messages, and the rest count as missing.
const MOST_WORDS: usize = 1 << 14;

/// `columns` hold the values. With `holds`, a log of changes repeats its value in the rows of other tags.
pub fn weave(
    mut table: Table,
    clock: &Clock,
    keys: &Keys,
    daily: Option<&Daily>,
    columns: &[usize],
    holds: bool,
) -> Result<Table> {
    let suspects = repeats::suspects(&table, clock, keys);
    let mut streams = Streams::new(&mut table, clock, keys, daily, columns, suspects)?;
    let width = if daily.is_some() { 1 } else { columns.len() };
    let (mut sorter, mut spelling, mut words) = (Sorter::default(), None, Vocabulary::default());
    let mut surveys = Vec::<Survey>::new();
    let mut push = |reading: Reading| {
        if reading.column as usize >= surveys.len() {
            surveys.resize(reading.column as usize + 1, Survey::default());
        }
        surveys[reading.column as usize].add(reading);
        sorter.push(reading)
    };
    let mut sweep = streams.only_key().and_then(|key| Sweep::new(&table, Some(clock), Some(key)));
    while table.advance()? {
        let line = table.line().try_into().unwrap_or(u32::MAX);
        streams.read_row(&table, |sample| {
            spelling.get_or_insert_with(|| Spelling::of(&table, clock)).observe(sample.moment);
            ensure!(
                (sample.stream + 1) * width < limits::COLUMNS,
                "{} is past the limit of {} tags",
                table.name(),
                limits::COLUMNS
            );
            sample.values.iter().enumerate().try_for_each(|(place, &value)| {
                let value = if sample.is_word && width == 1 { words.value_of(table.cell(columns[0])) } else { value };
                let column = (1 + sample.stream * width + place) as u32;
                push(Reading { unix_ms: sample.moment.unix_ms, column, line, value_bits: value.to_bits() })
            })
        })?;
        // A tag is known only from a row that was read in full, and that row has shown how times are spelled.
        let Some(sweep) = &mut sweep else { continue };
        sweep.run(&mut table, |row, key, line| {
            let (Some(stream), line) = (streams.known(key), line.try_into().unwrap_or(u32::MAX)) else {
                return Ok(false);
            };
            for (place, &at) in columns.iter().enumerate() {
                let (column, value_bits) = ((1 + stream * width + place) as u32, row.values[at].to_bits());
                push(Reading { unix_ms: row.moment.unix_ms, column, line, value_bits })?;
            }
            Ok(true)
        })?;
    }
    let mut streams = streams.finish(&table)?;
    let Some(spelling) = spelling else { bail!("{} has no rows", table.name()) };
    check_one_site(&table, keys, &streams)?;

    let mut headings = vec![Column::new(0, Some(&table.columns()[clock.column].name), "", Kind::Date)];
    let has_several = streams.iter().any(|stream| stream.label != streams[0].label);
    for stream in &streams {
        let described = (0..width)
            .map(|place| heading(&table, keys, stream, place, daily.is_none().then(|| columns[place]), has_several));
        headings.extend(described);
    }
    let sorted = sorter.finish()?;
    let mut seen = HashSet::new();
    if let Some(twice) = headings.iter().skip(1).find(|heading| !seen.insert((&heading.name, &heading.unit))) {
        bail!("{}: two tags would both be called {:?}; choose one with --where", table.name(), twice.name);
    }
    surveys.resize(headings.len(), Survey::default());
    // If each column came in order of time, nothing repeats, and a pass over the sorted readings would show no more.
    let n_readings: usize = surveys.iter().map(|own| own.n_readings).sum();
    if !surveys.iter().all(Survey::is_ordered)
        || (n_readings as u64).saturating_mul(headings.len() as u64) > limits::WOVEN_CELLS
    {
        surveys = survey(&table, clock, keys, &headings, &sorted)?;
    }
    for (at, (heading, own)) in headings.iter_mut().zip(&surveys).enumerate().skip(1) {
        heading.kind = if own.n_words > own.n_numbers {
            Kind::Text
        } else if own.n_numbers > 0 {
            Kind::Number
        } else {
            Kind::Empty
        };
        if let Some(fault) = streams[(at - 1) / width].fault.take_if(|_| heading.kind != Kind::Text) {
            return Err(fault);
        }
    }

    let strands = if !keys.tags.is_empty() {
        Strands::Tags
    } else if has_several {
        Strands::Kinds
    } else if daily.is_some() {
        Strands::Days
    } else {
        Strands::Columns
    };
    let is_log =
        changes::logs(surveys.iter().map(|own| own.steps.are_irregular().filter(|_| strands == Strands::Tags)));
    if strands == Strands::Tags {
        let (tags, values) = (table.names_of(keys.tags.clone()), table.names_of(columns.iter().copied().take(width)));
        note(format_args!(
            "{}: {} in {tags}, with values in {values}, each read as a column",
            table.name(),
            count(streams.len(), "tag")
        ));
        note_logs(
            &table,
            headings.iter().zip(&is_log).skip(1).filter(|(_, is_log)| **is_log).map(|(heading, _)| &*heading.name),
        );
    }
    let mut woven = Woven::new(strands, clock.of_first_column(), spelling, sorted, is_log)?;
    woven.sources = columns.iter().map(|&at| table.columns()[at].clone()).collect();
    woven.hold_ms = holds.then_some(table.options.longest_gap.unwrap_or(LONGEST_HOLD_MS));
    woven.words = words.words;
    table.with_rows(headings, woven)
}

/// Says which tags are written only when they change.
pub fn note_logs<'a>(table: &Table, tags: impl Iterator<Item = &'a str>) {
    let tags = listed(tags);
    if !tags.is_empty() {
        note(format_args!(
            "{}: written only when they change, so each value holds until the next: {tags}",
            table.name()
        ));
    }
}

/// The column for the values at `place` of a stream, which stand in the table's column `at` unless its rows are days.
fn heading(table: &Table, keys: &Keys, stream: &Stream, place: usize, at: Option<usize>, has_several: bool) -> Column {
    let (mut label, source) = (stream.heading(place), at.map(|at| &table.columns()[at]));
    let Some(source) = source else { return label };
    let of_source = || source.metered().1.filter(|_| !source.has_unit_in_cells).map(|unit| unit.symbol.to_owned());
    if !keys.tags.is_empty() && stream.units.len() == 1 || has_several && stream.units.len() == 1 {
        if label.metered().1.is_none() {
            label.unit = label.unit.or_else(of_source);
        }
        label.has_unit_in_cells = source.has_unit_in_cells && label.unit.is_some();
        return label;
    }
    let name = if has_several { format!("{} {}", stream.label, source.name) } else { source.name.clone() };
    let mut column = Column::new(0, Some(&name), "", Kind::Number);
    column.unit =
        stream.units[place].clone().or(label.metered().1.map(|unit| unit.symbol.to_owned())).or(source.unit.clone());
    // A lone kind says what a column such as `Volume` holds, or that none of them is load.
    if matches!(label.words.flow(), Flow::NotLoad | Flow::Export)
        || stream.units.len() == 1
            && source.flow() != Flow::Export
            && label.words.flow() != Flow::Unknown
            && !stream.label.is_empty()
    {
        column.words = Words::of(&format!(
            "{} {}",
            label.words.iter().filter(|word| !label.words.stem().contains(word)).collect::<Vec<_>>().join(" "),
            source.name
        ));
    }
    column
}

/// Refuses rows of several sites. Different tags may well have different ids.
fn check_one_site(table: &Table, keys: &Keys, streams: &[Stream]) -> Result<()> {
    let mut sites = HashMap::new();
    for stream in streams {
        let first = *sites.entry(if keys.tags.is_empty() { "" } else { &*stream.label }).or_insert(&stream.site);
        if let Some(at) = keys.site.filter(|_| *first != stream.site) {
            return Err(several_sites(table, at, [first, &stream.site]));
        }
    }
    Ok(())
}

/// The error for a second site, where a command reads one.
pub fn several_sites(table: &Table, at: usize, [first, other]: [&str; 2]) -> anyhow::Error {
    let name = &table.columns()[at].name;
    let condition = format!("{name}={first}");
    anyhow::anyhow!(
        "{}: column {name:?} names both {first:?} and {other:?}; choose one, as in --where {condition:?}",
        table.name()
    )
}

#[derive(Clone, Default)]
struct Survey {
    steps: Steps,
    n_numbers: usize,
    n_words: usize,
    n_readings: usize,
    last_ms: i64,
    /// The steps forward in time, less those back.
    net_steps: isize,
}

impl Survey {
    #[inline]
    fn add(&mut self, reading: Reading) {
        let value = f64::from_bits(reading.value_bits);
        self.steps.add(reading.unix_ms);
        self.n_words += usize::from(woven::word_at(value).is_some());
        self.n_numbers += usize::from(!value.is_nan());
        if self.n_readings > 0 {
            self.net_steps += reading.unix_ms.cmp(&self.last_ms) as isize;
        }
        (self.n_readings, self.last_ms) = (self.n_readings + 1, reading.unix_ms);
    }

    /// Whether every step went the same way.
    fn is_ordered(&self) -> bool {
        self.net_steps.unsigned_abs() + 1 >= self.n_readings
    }
}

/// Looks at each column's readings in order of time, and refuses two for one time that disagree.
fn survey(table: &Table, clock: &Clock, keys: &Keys, headings: &[Column], sorted: &Sorted) -> Result<Vec<Survey>> {
    let (mut surveys, mut merge, mut last) =
        (vec![Survey::default(); headings.len()], sorted.merge()?, None::<Reading>);
    let mut n_times = 0_usize;
    while let Some(reading) = merge.take()? {
        let value = f64::from_bits(reading.value_bits);
        surveys[reading.column as usize].add(reading);
        n_times += usize::from(last.is_none_or(|last| last.unix_ms != reading.unix_ms));
        let before = last.filter(|last| (last.unix_ms, last.column) == (reading.unix_ms, reading.column));
        if let Some(before) = before.filter(|before| !f64::from_bits(before.value_bits).is_nan()) {
            if value.is_nan() {
                continue;
            }
            let readings =
                [before, reading].map(|reading| (u64::from(reading.line), f64::from_bits(reading.value_bits)));
            if readings[0].1 != value || readings.iter().any(|&(line, _)| clock.has_moved(line, reading.unix_ms)) {
                let what = format!("{}, {:?}", table.name(), headings[reading.column as usize].name);
                return Err(repeats::disagreement(table, clock, keys, &what, reading.unix_ms, readings));
            }
        }
        last = Some(reading);
    }
    ensure!(
        (n_times as u64).saturating_mul(headings.len() as u64) <= limits::WOVEN_CELLS,
        "{}: a row for each of its {n_times} times and a column for each of its tags is past the limit of {} cells; keep some tags with --where",
        table.name(),
        limits::WOVEN_CELLS
    );
    Ok(surveys)
}

/// The words of the tags that hold text.
#[derive(Default)]
struct Vocabulary {
    words: Vec<String>,
    places: HashMap<String, usize>,
}

impl Vocabulary {
    fn value_of(&mut self, word: &str) -> f64 {
        if !self.places.contains_key(word) && self.words.len() < MOST_WORDS {
            self.places.insert(word.to_owned(), self.words.len());
            self.words.push(word.to_owned());
        }
        self.places.get(word).map_or(f64::NAN, |&at| woven::word(at))
    }
}
