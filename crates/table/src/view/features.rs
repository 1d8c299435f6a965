//! Tables of features: which columns to learn from, and the same columns found again by name.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Error, Result, anyhow, ensure};
use clap::Args;
use gridlens::base::Names;
use gridlens::base::limits::{CLASSES, COLUMNS};
use gridlens::base::names::Heading;
use ndarray::{Array2, aview1};

use super::times::{RowTimes, Timing};
use crate::cell::number;
use crate::cell::units;
use crate::layout::column::{Column, Kind};
use crate::layout::names;
use crate::layout::options::TableOptions;
use crate::layout::reader::Table;
use crate::layout::sweep::Sweep;
use crate::limits;
use crate::source::sheet::UNSAVED_FORMULA;
use crate::terminal::{self, count, note};

/// A chunk holds about 2 MB of values, which keeps every thread busy.
pub(super) const CHUNK_VALUES: usize = 1 << 18;

/// Fewer whole numbers than this may count up by chance.
const SHORTEST_COUNTER: usize = 8;

/// A column with fewer words than this to each number holds measurements, and its words are mistakes.
const WORDS_PER_NUMBER_IN_TEXT: usize = 3;

/// How to read a table to learn from.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None)]
pub struct FeatureOptions {
    /// Learn from exactly these columns [default: every column of measurements]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "ignore")]
    pub columns: Vec<String>,

    /// Columns not to learn from
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub ignore: Vec<String>,

    #[command(flatten)]
    pub table: TableOptions,
}

/// A table in memory. Rows with nothing in them are left out.
#[derive(Debug)]
pub struct Features {
    pub names: Vec<String>,
    /// In standard layout, with NaN where a value is missing.
    pub rows: Array2<f64>,
    /// One for each row if a label column was asked for; otherwise none. Rows of one class share their text.
    pub labels: Vec<Rc<str>>,
}

impl Features {
    /// Reads a table to learn from, and says which columns it took and why it left the others.
    pub fn pick(path: &Path, options: &FeatureOptions, label: Option<&str>) -> Result<Self> {
        Self::pick_timed(path, options, label, None).map(|(features, _)| features)
    }

    /// As [`Features::pick`], with the time of each row if the table has a column of times. They must be in order.
    pub fn pick_series(path: &Path, options: &FeatureOptions) -> Result<(Self, Option<Vec<i64>>)> {
        Self::pick_timed(path, options, None, Some(Timing::InOrder))
    }

    fn pick_timed(
        path: &Path,
        options: &FeatureOptions,
        label: Option<&str>,
        timing: Option<Timing>,
    ) -> Result<(Self, Option<Vec<i64>>)> {
        let mut table = Table::open_for(path, &options.table, &options.columns, label)?;
        let label = label.map(|name| table.column(&[name])).transpose()?;
        let find_all = |names: &[String]| names.iter().map(|name| table.column(&[name])).collect::<Result<Vec<_>>>();
        let (chosen, ignored) = (find_all(&options.columns)?, find_all(&options.ignore)?);
        ensure!(
            label.is_none_or(|label| !chosen.contains(&label)),
            "--columns names the label, which cannot be a feature"
        );
        let mut columns = if chosen.is_empty() { (0..table.columns().len()).collect() } else { chosen };
        columns.retain(|at| Some(*at) != label && !ignored.contains(at) && !table.is_quality(*at));
        COLUMNS.check(columns.len())?;
        let mut times = timing.map(|timing| RowTimes::find(&table, timing)).transpose()?.flatten();
        times.iter().flat_map(RowTimes::columns).for_each(|time| columns.retain(|&at| at != time));

        let mut tallies: Vec<Tally> = columns.iter().map(|_| Tally::default()).collect();
        let read = |table: &Table, place: usize| tallies[place].read(table, columns[place]);
        let (mut values, labels) = read_rows(&mut table, &columns, label, times.as_mut(), read, keep_all)?;
        let (width, is_chosen) = (columns.len(), !options.columns.is_empty());
        let (mut kept, mut left_out) = (Vec::new(), Vec::new());
        for (place, tally) in tallies.into_iter().enumerate() {
            let (at, own_values) = (columns[place], values.iter().skip(place).step_by(width).copied());
            match tally.reason_to_leave(&table.columns()[at], at, own_values).filter(|_| !is_chosen) {
                Some(reason) => left_out.push((reason, at)),
                None => kept.push(tally.first_word.map_or(Ok(place), Err)?),
            }
        }
        left_out.sort_unstable();
        terminal::record_left_out(
            &left_out.iter().map(|&(why, at)| (&*table.columns()[at].name, why)).collect::<Vec<_>>(),
        );
        let reasons = left_out.chunk_by(|one, other| one.0 == other.0);
        let reasons =
            reasons.map(|alike| format!("; not from {} ({})", table.names_of(alike.iter().map(|c| c.1)), alike[0].0));
        let reasons: String = reasons.collect();
        ensure!(
            !kept.is_empty(),
            "{}: no column holds measurements to learn from{reasons} (see --columns)",
            table.name()
        );
        let used = table.names_of(kept.iter().map(|&place| columns[place]));
        note(format_args!("{}: learning from {}: {used}{reasons}", table.name(), count(kept.len(), "column")));

        if kept.len() < width {
            let mut is_kept = (0..width).map(|place| kept.contains(&place)).collect::<Vec<_>>().into_iter().cycle();
            values.retain(|_| is_kept.next() == Some(true));
        }
        let names: Vec<String> = kept.iter().map(|&place| table.columns()[columns[place]].name.clone()).collect();
        Names::new(&names, "column").map_err(|error| error.within(table.name()))?;
        let times_ms = times.map(|times| times.moments.iter().flatten().map(|moment| moment.unix_ms).collect());
        Ok((Self::assemble(names, values, labels), times_ms))
    }

    /// Reads the columns that a model knows, in the model's order.
    pub fn named(path: &Path, options: &TableOptions, names: &Names, label: Option<&str>) -> Result<Self> {
        let mut table = Table::open_for(path, options, &names.to_vec(), label)?;
        let label = label.map(|name| table.column(&[name])).transpose()?;
        let columns = bind(&table, names)?;
        let (values, labels) = read_rows(&mut table, &columns, label, None, strictly(&columns), keep_all)?;
        Ok(Self::assemble(names.to_vec(), values, labels))
    }

    /// As [`Features::named`] with a label, in flat memory: the rows are handed to `each` a chunk at a time.
    pub fn labelled_chunks(
        path: &Path,
        options: &TableOptions,
        names: &Names,
        label: &str,
        mut each: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        let mut table = Table::open_for(path, options, &names.to_vec(), Some(label))?;
        let (label, columns) = (table.column(&[label])?, bind(&table, names)?);
        let mut hand_over = |values, labels| each(Self::assemble(names.to_vec(), values, labels));
        let after_row = |values: &mut Vec<f64>, labels: &mut Vec<Rc<str>>| match values.len() {
            ..CHUNK_VALUES => Ok(()),
            _ => hand_over(take(values), take(labels)),
        };
        let (values, labels) = read_rows(&mut table, &columns, Some(label), None, strictly(&columns), after_row)?;
        hand_over(values, labels)
    }

    /// Puts the columns in the order of their names, and gives the names as they were. Fitting draws columns by their
    /// position, so this keeps a model from depending on the file's order.
    pub fn sort_columns(&mut self) -> Vec<String> {
        let mut order: Vec<usize> = (0..self.names.len()).collect();
        // Shorter first, so that `x2` stays before `x10`.
        let keys: Vec<String> = self.names.iter().map(|name| names::key(name)).collect();
        order.sort_by_key(|&at| (keys[at].len(), &keys[at], &self.names[at]));
        if !order.is_sorted() {
            let mut sorted = vec![0.0; order.len()];
            for mut row in self.rows.rows_mut() {
                sorted.iter_mut().zip(&order).for_each(|(value, &at)| *value = row[at]);
                row.assign(&aview1(&sorted));
            }
        }
        let sorted = order.iter().map(|&at| self.names[at].clone()).collect();
        std::mem::replace(&mut self.names, sorted)
    }

    fn assemble(names: Vec<String>, values: Vec<f64>, labels: Vec<Rc<str>>) -> Self {
        let rows = Array2::from_shape_vec((values.len() / names.len(), names.len()), values).expect("rows are whole");
        Self { names, rows, labels }
    }
}

/// Where each of a model's columns is in the table.
pub(super) fn bind(table: &Table, names: &Names) -> Result<Vec<usize>> {
    let headings = table.columns().iter().map(|column| Heading { name: &column.name, unit: column.unit.as_deref() });
    names
        .positions_among(&headings.collect::<Vec<_>>(), "column")
        .map_err(|error| table.doubt(error.within(table.name())))
}

/// Reads cells that must be numbers or missing.
fn strictly(columns: &[usize]) -> impl FnMut(&Table, usize) -> Result<f64> {
    |table, place| table.value(columns[place])
}

/// `read` gets a cell's place among `columns`. Rows of plain numbers do not need it.
fn read_rows(
    table: &mut Table,
    columns: &[usize],
    label: Option<usize>,
    mut times: Option<&mut RowTimes>,
    mut read: impl FnMut(&Table, usize) -> Result<f64>,
    mut after_row: impl FnMut(&mut Vec<f64>, &mut Vec<Rc<str>>) -> Result<()>,
) -> Result<(Vec<f64>, Vec<Rc<str>>)> {
    let (mut values, mut labels, mut has_rows) = (Vec::new(), Vec::new(), false);
    let (mut sweep, mut classes) =
        (Sweep::new(table, None, label).filter(|_| times.is_none()), HashMap::<String, Rc<str>>::new());
    loop {
        limits::reserve(&mut values, columns.len())?;
        limits::reserve(&mut labels, usize::from(label.is_some()))?;
        let look_up = |typed: &str| if label.is_some() { classes.get(typed).map(Some) } else { Some(None) };
        if let Some((row, class)) = sweep.as_mut().and_then(|sweep| sweep.next_named(table, look_up)) {
            values.extend(columns.iter().map(|&at| row.values[at]));
            labels.extend(class.cloned());
        } else if table.advance()? {
            times.as_mut().map_or(Ok(()), |times| times.take(table))?;
            for place in 0..columns.len() {
                values.push(read(table, place)?);
            }
            if let Some(at) = label {
                let typed =
                    table.text(label).ok_or_else(|| table.error(at, "is a missing label; every row needs one"))?;
                let class = classes.get(typed).cloned().unwrap_or_else(|| without_zero_fraction(typed).into());
                if classes.len() < CLASSES.most && !classes.contains_key(typed) {
                    classes.insert(typed.to_owned(), Rc::clone(&class));
                }
                labels.push(class);
            }
        } else {
            break;
        }
        has_rows = true;
        after_row(&mut values, &mut labels)?;
    }
    ensure!(has_rows, "{} has no rows", table.name());
    Ok((values, labels))
}

fn keep_all(_: &mut Vec<f64>, _: &mut Vec<Rc<str>>) -> Result<()> {
    Ok(())
}

/// Class 1 is written `1.0` by a program that holds it as a float.
fn without_zero_fraction(label: &str) -> &str {
    match label.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if whole.parse::<i64>().is_ok() => whole,
        _ => label,
    }
}

/// What a column's values do not show of its cells.
#[derive(Default)]
struct Tally {
    near_numbers: usize,
    words: usize,
    is_zero_padded: bool,
    first_word: Option<Error>,
}

impl Tally {
    #[inline]
    fn read(&mut self, table: &Table, at: usize) -> Result<f64> {
        let Some(value) = table.value_unless_text(at)? else {
            self.count_word(table, at);
            return Ok(f64::NAN);
        };
        self.is_zero_padded |= matches!(table.cell(at).as_bytes(), [b'0', b'0'..=b'9', ..]);
        Ok(value)
    }

    fn count_word(&mut self, table: &Table, at: usize) {
        let counter = if is_nearly_a_number(table.cell(at)) { &mut self.near_numbers } else { &mut self.words };
        *counter += 1;
        self.first_word.get_or_insert_with(|| anyhow!("{}, or --ignore the column", table.not_a_number(at)));
    }

    fn reason_to_leave(
        &self,
        column: &Column,
        at: usize,
        values: impl Iterator<Item = f64> + Clone,
    ) -> Option<&'static str> {
        let values = values.filter(|value| !value.is_nan());
        // Numbers are counted only as far as they could matter.
        let numbers = self.near_numbers + values.clone().take(self.words + 1).count();
        if self.words > numbers * WORDS_PER_NUMBER_IN_TEXT {
            return Some(if column.kind > Kind::Number { "time" } else { "text" });
        }
        let is_whole = || values.clone().all(|value| value.fract() == 0.0);
        // `time` alone is a stamp; `trip time` and `time (ms)` are measurements, unless they count from 1970.
        let mentions_time = ["time", "date", "stamp", "时间", "時間"].iter().any(|word| column.key.contains(word));
        let named_time = column.is_one_of(names::TIME) && column.unit.is_none() && column.bare.len() > 2;
        if numbers == 0 {
            Some("empty")
        } else if named_time
            || (mentions_time || column.is_one_of(names::TIME)) && values.clone().all(|value| value >= 1e9)
        {
            Some("time")
        } else if column.is_one_of(names::LABEL) || names::mentions_anomaly(&column.bare) && is_binary(values.clone()) {
            Some("label")
        } else if column.unit.is_none() && (names::is_identifier(&column.name) || self.is_zero_padded) && is_whole() {
            Some("id")
        } else {
            (is_counter(column, at, values.clone()) && is_whole()).then_some("row numbers")
        }
    }
}

/// `<0.5`, `12 kW` and a number with the wrong decimal mark must not make their column pass for text.
fn is_nearly_a_number(cell: &str) -> bool {
    let cell = cell.trim_start_matches(['<', '>', '≤', '≥', '=', ' ']);
    let figure = cell.trim_end_matches(|last: char| !last.is_ascii_digit());
    let unit = cell[figure.len()..].trim_start();
    cell == UNSAVED_FORMULA
        || (unit.is_empty() || units::is_unit(unit)) && number::evidence(figure) != number::Evidence::NotANumber
}

fn is_binary(mut values: impl Iterator<Item = f64>) -> bool {
    let first = values.next();
    let second = values.find(|&value| Some(value) != first);
    values.all(|value| [first, second].contains(&Some(value)))
}

/// Whether whole numbers number the rows: all of a run of them, each once, in any order.
fn is_counter(column: &Column, at: usize, values: impl Iterator<Item = f64> + Clone) -> bool {
    // A measurement soon repeats itself, which spares sorting it.
    let mut seen = HashSet::new();
    if !values.clone().take(1000).all(|value| value.fract() == 0.0 && seen.insert(value.to_bits())) {
        return false;
    }
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    let is_run = values.len() >= SHORTEST_COUNTER && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    // pandas writes its index first and without a name, and a sample of rows leaves holes in it.
    let is_index = at == 0 && column.has_blank_header && values.windows(2).all(|pair| pair[0] < pair[1]);
    // A register that counts up by one is a measurement, and starts far from zero.
    is_index || is_run && (values[0] <= 1.0 || at == 0 && values[0] < 1e7)
}
