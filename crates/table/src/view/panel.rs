//! Gathers the readings of many sites from any of three layouts.
//!
//! - Wide: a time, then a column per site, or the columns of one site.
//! - Long: a site, a tag or a kind in each row, with a time and a value.
//! - Daily: a date and a value for each of its intervals in each row.

use anyhow::Result;

use crate::layout::clock::{Clock, Moment, Passage};
use crate::layout::daily::Daily;
use crate::layout::reader::Table;
use crate::layout::sweep::Sweep;
use crate::limits;
use crate::shape::keys::Keys;
use crate::shape::multiplier::Multiplier;
use crate::shape::streams::{Stream, Streams};

/// Rows of a wide table are dealt to its sites this many at a time, so that each write fills whole cache lines.
const BLOCK_ROWS: usize = 32;

/// When a reading was taken, and where the file says so.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub unix_ms: i64,
    pub offset_s: i32,
    pub line: u32,
}

/// One stream's readings, in the file's order.
#[derive(Default)]
pub struct Rows {
    pub entries: Vec<Entry>,
    /// The values of each column that was asked for, or the one series of the daily layout.
    pub values: Vec<Vec<f64>>,
}

impl Entry {
    fn new(moment: Moment, line: u64) -> Self {
        Self { unix_ms: moment.unix_ms, offset_s: moment.offset_s, line: line.try_into().unwrap_or(u32::MAX) }
    }

    pub fn wall_ms(self) -> i64 {
        Moment { unix_ms: self.unix_ms, offset_s: self.offset_s }.wall_ms()
    }
}

/// Reads the values in `columns`, or those of each day. `suspects` are watched for signs that they part the rows.
pub fn gather(
    table: &mut Table,
    clock: &Clock,
    keys: &Keys,
    daily: Option<&Daily>,
    columns: &[usize],
    suspects: Vec<usize>,
) -> Result<Vec<(Stream, Rows)>> {
    if keys.columns().next().is_none() && daily.is_none() && suspects.is_empty() && Multiplier::find(table)?.is_none() {
        return Ok(vec![(Stream::plain(columns.len()), wide(table, clock, columns)?)]);
    }
    let mut streams = Streams::new(table, clock, keys, daily, columns, suspects)?;
    let mut sweep = streams.only_key().and_then(|key| Sweep::new(table, Some(clock), Some(key)));
    let mut all = Gathered::default();
    while table.advance()? {
        streams.read_row(table, |sample| {
            all.push(sample.stream, Entry::new(sample.moment, table.line()), sample.values.iter().copied())
        })?;
        let Some(sweep) = &mut sweep else { continue };
        sweep.run(table, |row, key, line| {
            let Some(stream) = streams.known(key) else { return Ok(false) };
            all.push(stream, Entry::new(row.moment, line), columns.iter().map(|&at| row.values[at])).map(|()| true)
        })?;
    }
    Ok(streams.finish(table)?.into_iter().zip(all.streams).filter(|(_, rows)| !rows.entries.is_empty()).collect())
}

#[derive(Default)]
struct Gathered {
    streams: Vec<Rows>,
    n_values: usize,
}

impl Gathered {
    #[inline(always)]
    fn push(&mut self, stream: usize, entry: Entry, values: impl ExactSizeIterator<Item = f64>) -> Result<()> {
        if stream >= self.streams.len() {
            let empty = || Rows { entries: Vec::new(), values: vec![Vec::new(); values.len()] };
            self.streams.resize_with(stream + 1, empty);
        }
        self.n_values += values.len();
        limits::check(self.n_values)?;
        let rows = &mut self.streams[stream];
        limits::push(&mut rows.entries, entry)?;
        rows.values.iter_mut().zip(values).try_for_each(|(own, value)| limits::push(own, value))
    }
}

fn wide(table: &mut Table, clock: &Clock, columns: &[usize]) -> Result<Rows> {
    let mut rows = Rows { entries: Vec::new(), values: vec![Vec::new(); columns.len()] };
    let (mut passage, mut block) = (Passage::default(), Vec::new());
    let mut sweep = Sweep::new(table, Some(clock), None);
    loop {
        let moment = match sweep.as_mut().and_then(|sweep| sweep.next(table)) {
            Some(row) => {
                block.extend(columns.iter().map(|&at| row.values[at]));
                row.moment
            }
            None if !table.advance()? => break,
            None => {
                let start = block.len();
                for &at in columns {
                    block.push(table.value(at)?);
                }
                let Some(moment) = clock.read_for(table, &mut passage, &block[start..])? else {
                    block.truncate(start);
                    continue;
                };
                moment
            }
        };
        limits::check((rows.entries.len() + 1).saturating_mul(columns.len()))?;
        limits::push(&mut rows.entries, Entry::new(moment, table.line()))?;
        if rows.entries.len().is_multiple_of(BLOCK_ROWS) {
            deal(&mut block, &mut rows.values)?;
        }
    }
    deal(&mut block, &mut rows.values)?;
    Ok(rows)
}

/// Empties a block of rows into the series, which are its columns.
fn deal(block: &mut Vec<f64>, series: &mut [Vec<f64>]) -> Result<()> {
    let width = series.len();
    for (column, values) in series.iter_mut().enumerate() {
        limits::reserve(values, block.len() / width)?;
        values.extend(block.chunks_exact(width).map(|row| row[column]));
    }
    block.clear();
    Ok(())
}
