//! Sorts the rows of a table into streams, each of one site, one meter, one tag or kind, and one sort of unit.

use std::collections::HashMap;

use anyhow::{Error, Result};

use super::keys::Keys;
use super::multiplier::Multiplier;
use super::repeats::Watch;
use crate::cell::units;
use crate::cell::words::Words;
use crate::layout::clock::{Clock, Moment, Passage};
use crate::layout::column::{Column, Kind};
use crate::layout::daily::Daily;
use crate::layout::reader::Table;

pub struct Stream {
    pub site: String,
    pub meter: String,
    /// Its tag or its kind, if the table has such.
    pub label: String,
    /// The unit that its rows give for each column of values.
    pub units: Vec<Option<String>>,
    /// The error for its first cell that is no number, which matters only if the stream is used.
    pub fault: Option<Error>,
    passage: Passage,
    watch: Watch,
}

pub struct Streams<'a> {
    pub all: Vec<Stream>,
    keys: &'a Keys,
    clock: &'a Clock,
    daily: Option<&'a Daily>,
    /// The columns of values. In the daily layout, they are all one series.
    columns: Vec<usize>,
    values: Vec<f64>,
    multiplier: Multiplier,
    suspects: Vec<usize>,
    /// Each way in which the keys have been written: that text, its stream, and the factor of each of its units.
    spellings: Vec<(String, usize, Vec<f64>)>,
    by_text: HashMap<String, usize>,
    by_name: HashMap<[String; 3], Vec<usize>>,
    text: String,
    latest: usize,
}

/// What a stream has at one time.
pub struct Sample<'a> {
    pub stream: usize,
    pub moment: Moment,
    /// One for each column of values, or one in the daily layout.
    pub values: &'a [f64],
    /// Set if a cell is a word, for which the value is NaN.
    pub is_word: bool,
}

impl<'a> Streams<'a> {
    pub fn new(
        table: &mut Table,
        clock: &'a Clock,
        keys: &'a Keys,
        daily: Option<&'a Daily>,
        columns: &[usize],
        suspects: Vec<usize>,
    ) -> Result<Self> {
        let columns = daily.map_or(columns, |daily| &daily.columns).to_vec();
        let is_labelled = keys.labels().next().is_some() && daily.is_none();
        table.column_of_any_unit = Some(columns[0]).filter(|_| is_labelled && columns.len() == 1);
        let (all, spellings, by_text, by_name, text, latest) = Default::default();
        let (values, multiplier) = (vec![0.0; columns.len()], Multiplier::find(table)?);
        Ok(Self {
            all,
            keys,
            clock,
            daily,
            columns,
            values,
            multiplier,
            suspects,
            spellings,
            by_text,
            by_name,
            text,
            latest,
        })
    }

    /// The one column that tells the streams apart, if [`Streams::known`] needs no more than its cell.
    pub fn only_key(&self) -> Option<usize> {
        let mut keys = self.keys.columns();
        let is_plain = self.daily.is_none() && self.multiplier.is_none() && self.suspects.is_empty();
        keys.next().filter(|_| is_plain && keys.next().is_none() && self.keys.units.is_empty())
    }

    /// The stream of rows whose only key is `text`, if one has come and its values need no scaling.
    #[inline(always)]
    pub fn known(&mut self, text: &str) -> Option<usize> {
        self.latest = self.spelling(text)?;
        let (_, stream, factors) = &self.spellings[self.latest];
        factors.iter().all(|&factor| factor == 1.0).then_some(*stream)
    }

    /// Rows come by stream or by time, so the spelling is nearly always the latest or the one after it.
    #[inline(always)]
    fn spelling(&self, text: &str) -> Option<usize> {
        let mut likely = self.latest..self.spellings.len().min(self.latest + 2);
        likely.find(|&at| self.spellings[at].0 == text).or_else(|| self.by_text.get(text).copied())
    }

    /// Gives `take` what the table's current row holds.
    #[inline]
    pub fn read_row(&mut self, table: &Table, mut take: impl FnMut(Sample) -> Result<()>) -> Result<()> {
        self.text.clear();
        for (place, at) in self.keys.columns().enumerate() {
            self.text.extend([if place == 0 { "" } else { "\0" }, table.cell(at)]);
        }
        if let Some(unit) = cell_unit(table) {
            self.text.extend(["\0", unit]);
        }
        self.latest = match self.spelling(&self.text) {
            Some(at) => at,
            None => self.add_spelling(table)?,
        };
        let (_, number, factors) = &self.spellings[self.latest];
        let stream = &mut self.all[*number];
        let word_at = self.multiplier.read_numbers(table, &self.columns, &mut self.values)?;
        if let Some(at) = word_at {
            if self.keys.labels().next().is_none() {
                return Err(table.not_a_number(at));
            }
            stream.fault.get_or_insert_with(|| table.not_a_number(at));
        }
        for (value, &factor) in self.values.iter_mut().zip(factors.iter().cycle()) {
            *value = units::rescale(*value, factor);
        }
        let (number, is_word) = (*number, word_at.is_some());
        if let Some(daily) = self.daily {
            let take = |moment, value| take(Sample { stream: number, moment, values: &[value], is_word: false });
            return daily.place(table, self.clock, &mut stream.passage, &self.values, take);
        }
        let Some(moment) = self.clock.read_for(table, &mut stream.passage, &self.values)? else { return Ok(()) };
        if !is_word {
            stream.watch.add(table, &self.suspects, moment.unix_ms);
        }
        take(Sample { stream: number, moment, values: &self.values, is_word })
    }

    #[cold]
    fn add_spelling(&mut self, table: &Table) -> Result<usize> {
        let site = self.keys.site.map_or(Ok(""), |at| table.required_text(at))?;
        let is_guarded = self.keys.site.is_some_and(|at| table.columns()[at].names_a_supply());
        let site = site.strip_prefix('\'').filter(|_| is_guarded).unwrap_or(site);
        let mut labels = self.keys.tags.iter().map(|&at| table.required_text(at)).collect::<Result<Vec<_>>>()?;
        // A database may call the one field of each entity `value`.
        labels.retain(|&label| label != "value" || self.keys.tags.len() == 1);
        let label = labels.join(".") + &self.keys.kinds.iter().map(|&at| table.cell(at)).collect::<Vec<_>>().join(" ");
        let name = [site.to_owned(), self.keys.meter.map_or("", |at| table.cell(at)).to_owned(), label];

        let unit_of = |&at: &usize| {
            let written = self.keys.unit_of(table, at).map(|at| table.cell(at)).filter(|cell| !cell.is_empty());
            let written = cell_unit(table).or(written)?;
            Some(units::named(written).or(Words::of(written).unit).map_or(written, |unit| unit.symbol).to_owned())
        };
        let n_series = if self.daily.is_some() { 1 } else { self.columns.len() };
        let units: Vec<Option<String>> = self.columns[..n_series].iter().map(unit_of).collect();
        let factors_to = |stream: &Stream| {
            let pairs = units.iter().zip(&stream.units).zip(&self.columns);
            let factors = pairs.map(|((new, known), &at)| {
                let of_header = table.columns()[at]
                    .metered()
                    .1
                    .filter(|_| !table.columns()[at].has_unit_in_cells)
                    .map(|unit| unit.symbol);
                new.as_deref()
                    .or(of_header)
                    .zip(known.as_deref().or(of_header))
                    .map_or(Some(1.0), |(new, known)| units::factor(new, known))
            });
            factors.collect::<Option<Vec<f64>>>()
        };
        let alike = self.by_name.entry(name.clone()).or_default();
        // A column of anything but units would otherwise make a stream of each row, and each would be tried.
        let found = alike.iter().take(64).find_map(|&number| Some((number, factors_to(&self.all[number])?)));
        let (number, factors) = found.unwrap_or_else(|| (self.all.len(), vec![1.0; n_series]));
        match self.all.get_mut(number) {
            Some(stream) => {
                let unknown = stream
                    .units
                    .iter_mut()
                    .zip(units)
                    .zip(&factors)
                    .filter(|((known, _), factor)| known.is_none() && **factor == 1.0);
                unknown.for_each(|((known, new), _)| *known = new);
            }
            None => {
                alike.push(number);
                let ([site, meter, label], (fault, passage, watch)) = (name, Default::default());
                self.all.push(Stream { site, meter, label, units, fault, passage, watch });
            }
        }
        self.by_text.insert(self.text.clone(), self.spellings.len());
        self.spellings.push((self.text.clone(), number, factors));
        Ok(self.spellings.len() - 1)
    }

    /// The streams, unless one of them is a mix of several.
    pub fn finish(self, table: &Table) -> Result<Vec<Stream>> {
        self.all.iter().try_for_each(|stream| stream.watch.check(table, &self.suspects))?;
        Ok(self.all)
    }
}

impl Stream {
    /// The one stream of a table that has no keys.
    pub fn plain(n_columns: usize) -> Self {
        let (site, meter, label, fault, passage, watch) = Default::default();
        Self { site, meter, label, units: vec![None; n_columns], fault, passage, watch }
    }

    /// Its label as if that headed a column, with the unit that its rows give for the values at `place`.
    pub fn heading(&self, place: usize) -> Column {
        let unit = &self.units[place];
        let name = if self.label.is_empty() { unit.as_deref().unwrap_or("value") } else { &self.label };
        let mut column = Column::new(0, Some(name), "", Kind::Number);
        column.unit = unit.clone().or(column.unit);
        column
    }
}

/// The unit beside the number of a tag or a kind.
#[inline]
fn cell_unit(table: &Table) -> Option<&str> {
    let cell = table.cell(table.column_of_any_unit?);
    Some(cell)
        .filter(|cell| !cell.ends_with(|last: char| last.is_ascii_digit()))
        .and_then(units::split_figure)
        .map(|(_, unit)| unit)
}
