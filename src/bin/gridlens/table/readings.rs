//! The rows of a meter's table in order of time, with repeats merged.
//!
//! A file in order is read again for each pass, in flat memory. Any other is sorted in memory once.

use anyhow::{Result, bail};

use super::clock::{Clock, Passage};
use super::limits;
use super::metering::{self, Multiplier};
use super::reader::Table;
use super::timestamps::Spelling;

pub struct Readings {
    pub table: Table,
    pub clock: Clock,
    pub columns: Vec<usize>,
    /// Known once a row has been read.
    pub spelling: Option<Spelling>,
    multiplier: Multiplier,
    sorted: Option<Sorted>,
}

struct Sorted {
    /// Each row's time, line and place in `values`.
    rows: Vec<(i64, u64, usize)>,
    values: Vec<f64>,
}

/// The row that later rows with the same time may still fill in.
struct Pending {
    time_ms: i64,
    line: u64,
    values: Vec<f64>,
}

impl Readings {
    pub fn new(table: Table, clock: Clock, columns: Vec<usize>, multiplier: Multiplier) -> Self {
        Self { table, clock, columns, spelling: None, multiplier, sorted: None }
    }

    /// Shows `visit` each time with its line and values. Returns false, part way, if the file needs [`Self::sort`].
    pub fn pass(&mut self, mut visit: impl FnMut(i64, u64, &[f64]) -> Result<()>) -> Result<bool> {
        let mut pending: Option<Pending> = None;
        let mut merge = |own: &Self, time_ms: i64, line: u64, values: &[f64]| {
            match &mut pending {
                Some(last) if time_ms < last.time_ms => return Ok(false),
                Some(last) if time_ms == last.time_ms => own.fill_in(last, line, values)?,
                Some(last) => {
                    visit(last.time_ms, last.line, &last.values)?;
                    (last.time_ms, last.line) = (time_ms, line);
                    last.values.copy_from_slice(values);
                }
                None => pending = Some(Pending { time_ms, line, values: values.to_vec() }),
            }
            Ok(true)
        };
        if let Some(Sorted { rows, values }) = &self.sorted {
            for &(time_ms, line, start) in rows {
                merge(self, time_ms, line, &values[start..][..self.columns.len()])?;
            }
        } else if !self.in_file_order(&mut merge)? {
            return Ok(false);
        }
        pending.map_or(Ok(()), |last| visit(last.time_ms, last.line, &last.values))?;
        Ok(true)
    }

    pub fn sort(&mut self) -> Result<()> {
        let mut sorted = Sorted { rows: Vec::new(), values: Vec::new() };
        self.in_file_order(&mut |_, time_ms, line, values| {
            limits::reserve(&mut sorted.rows, 1)?;
            limits::reserve(&mut sorted.values, values.len())?;
            sorted.rows.push((time_ms, line, sorted.values.len()));
            sorted.values.extend_from_slice(values);
            Ok(true)
        })?;
        sorted.rows.sort_unstable();
        self.sorted = Some(sorted);
        Ok(())
    }

    fn in_file_order(&mut self, goes_on: &mut impl FnMut(&Self, i64, u64, &[f64]) -> Result<bool>) -> Result<bool> {
        if self.spelling.is_some() {
            self.table.rewind();
        }
        let (mut passage, mut values) = (Passage::default(), vec![0.0; self.columns.len()]);
        while self.table.advance()? {
            let table = &self.table;
            for (value, &at) in values.iter_mut().zip(&self.columns) {
                *value = table.value(at)?;
            }
            if values.iter().any(|value| !value.is_nan()) {
                let multiplier = self.multiplier.read(table)?;
                values.iter_mut().for_each(|value| *value = metering::rescale(*value, multiplier));
            } else if table.text(Some(self.clock.column)).is_none() {
                continue;
            }
            let moment = self.clock.read(table, &mut passage)?;
            self.spelling.get_or_insert_with(|| Spelling::of(table, &self.clock)).observe(moment);
            if !goes_on(self, moment.unix_ms, table.line(), &values)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fill_in(&self, pending: &mut Pending, line: u64, values: &[f64]) -> Result<()> {
        for ((known, &value), &at) in pending.values.iter_mut().zip(values).zip(&self.columns) {
            if known.is_nan() {
                *known = value;
            } else if *known != value && !value.is_nan() {
                let problem = metering::disagreement(&self.clock, [pending.line, line], [*known, value]);
                bail!("{}, column {:?}: {problem}", self.table.name(), self.table.columns()[at].name);
            }
        }
        Ok(())
    }
}
