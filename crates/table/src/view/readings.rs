//! The rows of a meter's table in order of time, with repeats merged.
//!
//! The text is parsed once, into fixed records that spill to a temporary file, so passes over them take flat memory.
//! Only a table that is out of order is held whole, to sort it.

use std::io::{Read, Seek, Write};

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

use super::resets::Resets;
use super::timestamps::Spelling;
use crate::layout::clock::{Clock, Passage};
use crate::layout::reader::Table;
use crate::layout::sorter::CANNOT_SPILL;
use crate::layout::sweep::Sweep;
use crate::limits;
use crate::shape::keys::Keys;
use crate::shape::multiplier::Multiplier;
use crate::shape::repeats::{self, Watch};

/// Four months of readings at one a minute stay in memory.
const SPILL_BYTES: usize = 4 << 20;
const BLOCK_WORDS: usize = 1 << 14;

/// A record is a time, a line and a value for each column, of one word each.
type Word = [u8; 8];

pub struct Readings {
    pub table: Table,
    pub clock: Clock,
    pub columns: Vec<usize>,
    pub spelling: Spelling,
    records: SpooledTempFile,
    n_words: usize,
    /// The places in `columns` of the registers that count each day from zero.
    daily: Vec<usize>,
}

impl Readings {
    /// `suspects` are columns of names that must not part the rows into several series.
    pub fn read(mut table: Table, clock: Clock, columns: Vec<usize>, suspects: &[usize]) -> Result<Self> {
        let (multiplier, mut watch) = (Multiplier::find(&table)?, Watch::default());
        let (mut passage, mut spelling, mut values) = (Passage::default(), None, vec![0.0; columns.len()]);
        let mut spool = Spool::new(columns.len());
        // A multiplier needs its row's cells.
        let may_sweep = suspects.len() < 2 && multiplier.is_none();
        let mut sweep = Sweep::new(&table, Some(&clock), suspects.first().copied()).filter(|_| may_sweep);
        while table.advance()? {
            multiplier.read_values(&table, &columns, &mut values)?;
            if values.iter().all(|value| value.is_nan()) && table.text(Some(clock.column)).is_none() {
                continue;
            }
            let Some(moment) = clock.read_for(&table, &mut passage, &values)? else { continue };
            watch.add(&table, suspects, moment.unix_ms);
            // The first row shows how times are spelled.
            let spelling = spelling.get_or_insert_with(|| Spelling::of(&table, &clock));
            spelling.observe(moment);
            spool.add(moment.unix_ms, table.line(), values.iter().copied())?;

            let Some(sweep) = &mut sweep else { continue };
            sweep.run(&mut table, |row, name, line| {
                if !suspects.is_empty() {
                    if !watch.had(name) {
                        return Ok(false);
                    }
                    watch.add_time(row.moment.unix_ms);
                }
                spelling.observe(row.moment);
                spool.add(row.moment.unix_ms, line, columns.iter().map(|&at| row.values[at])).map(|()| true)
            })?;
        }
        spool.spill()?;
        let Spool { records, n_words, in_order, .. } = spool;
        watch.check(&table, suspects)?;
        let spelling = spelling.with_context(|| format!("{} has no readings", table.name()))?;
        let mut readings = Self { table, clock, columns, spelling, records, n_words, daily: Vec::new() };
        if !in_order {
            readings.sort()?;
        }
        Ok(readings)
    }

    /// Makes later passes give a running total for each of these registers that counts each day from zero.
    pub fn join_days(&mut self, registers: Vec<usize>) -> Result<()> {
        if registers.is_empty() {
            return Ok(());
        }
        let (spelling, mut all) = (self.spelling.clone(), vec![Resets::default(); registers.len()]);
        self.pass_as_written(|time_ms, _, values| {
            let wall_ms = spelling.moment(time_ms).wall_ms();
            all.iter_mut().zip(&registers).for_each(|(resets, &at)| _ = resets.join(wall_ms, values[at]));
            Ok(())
        })?;
        self.daily =
            registers.into_iter().zip(all).filter(|(_, resets)| resets.are_daily()).map(|(at, _)| at).collect();
        Ok(())
    }

    /// Shows `visit` each time, with its line and its values.
    pub fn pass(&mut self, mut visit: impl FnMut(i64, u64, &[f64]) -> Result<()>) -> Result<()> {
        if self.daily.is_empty() {
            return self.pass_as_written(visit);
        }
        let mut daily: Vec<(usize, Resets)> = self.daily.iter().map(|&at| (at, Resets::default())).collect();
        let (spelling, mut joined) = (self.spelling.clone(), vec![0.0; self.columns.len()]);
        self.pass_as_written(|time_ms, line, values| {
            let wall_ms = spelling.moment(time_ms).wall_ms();
            joined.copy_from_slice(values);
            daily.iter_mut().for_each(|(at, resets)| joined[*at] = resets.join(wall_ms, values[*at]));
            visit(time_ms, line, &joined)
        })
    }

    fn pass_as_written(&mut self, mut visit: impl FnMut(i64, u64, &[f64]) -> Result<()>) -> Result<()> {
        let width = self.columns.len() + 2;
        let mut block = vec![Word::default(); BLOCK_WORDS.next_multiple_of(width)];
        // The row that later rows with the same time may still fill in.
        let (mut pending, mut values) = (None, vec![0.0; self.columns.len()]);
        self.records.rewind()?;
        for start in (0..self.n_words).step_by(block.len()) {
            block.truncate(self.n_words - start);
            self.records.read_exact(block.as_flattened_mut())?;
            for record in block.chunks_exact(width) {
                let (time_ms, line) = (i64::from_ne_bytes(record[0]), u64::from_ne_bytes(record[1]));
                match pending {
                    Some((pending_ms, first_line)) if pending_ms == time_ms => {
                        self.fill_in(&mut values, &record[2..], time_ms, [first_line, line])?;
                        continue;
                    }
                    Some((pending_ms, first_line)) => visit(pending_ms, first_line, &values)?,
                    None => {}
                }
                pending = Some((time_ms, line));
                values.iter_mut().zip(&record[2..]).for_each(|(value, &word)| *value = f64::from_ne_bytes(word));
            }
        }
        pending.map_or(Ok(()), |(time_ms, line)| visit(time_ms, line, &values))
    }

    fn sort(&mut self) -> Result<()> {
        let (mut words, mut order, width) = (Vec::<Word>::new(), Vec::new(), self.columns.len() + 2);
        limits::reserve(&mut words, self.n_words)?;
        limits::reserve(&mut order, self.n_words / width)?;
        words.resize(self.n_words, Word::default());
        self.records.rewind()?;
        self.records.read_exact(words.as_flattened_mut())?;
        order.extend((0..self.n_words).step_by(width).map(|start| (i64::from_ne_bytes(words[start]), start)));
        order.sort_unstable();

        let mut spool = Spool::new(self.columns.len());
        // The old file goes first, so that the two never take room together.
        self.records = SpooledTempFile::new(0);
        for (time_ms, start) in order {
            let values = words[start + 2..start + width].iter().map(|&word| f64::from_ne_bytes(word));
            spool.add(time_ms, u64::from_ne_bytes(words[start + 1]), values)?;
        }
        spool.spill()?;
        self.records = spool.records;
        Ok(())
    }

    fn fill_in(&self, values: &mut [f64], repeat: &[Word], time_ms: i64, lines: [u64; 2]) -> Result<()> {
        let has_moved = lines.iter().any(|&line| self.clock.has_moved(line, time_ms));
        for ((known, value), &at) in
            values.iter_mut().zip(repeat.iter().map(|&word| f64::from_ne_bytes(word))).zip(&self.columns)
        {
            if known.is_nan() {
                *known = value;
            } else if (*known != value || has_moved) && !value.is_nan() {
                let what = format!("{}, column {:?}", self.table.name(), self.table.columns()[at].name);
                let readings = [(lines[0], *known), (lines[1], value)];
                return Err(repeats::disagreement(
                    &self.table,
                    &self.clock,
                    &Keys::default(),
                    &what,
                    time_ms,
                    readings,
                ));
            }
        }
        Ok(())
    }
}

/// Writes records a block at a time.
struct Spool {
    records: SpooledTempFile,
    n_words: usize,
    /// Room for whole records, of which the first `filled` words are in use.
    block: Vec<Word>,
    filled: usize,
    last_ms: i64,
    in_order: bool,
}

impl Spool {
    fn new(columns: usize) -> Self {
        let (records, block) =
            (SpooledTempFile::new(SPILL_BYTES), vec![[0; 8]; BLOCK_WORDS.next_multiple_of(columns + 2)]);
        Self { records, n_words: 0, block, filled: 0, last_ms: i64::MIN, in_order: true }
    }

    #[inline(always)]
    fn add(&mut self, time_ms: i64, line: u64, values: impl ExactSizeIterator<Item = f64>) -> Result<()> {
        self.in_order &= std::mem::replace(&mut self.last_ms, time_ms) <= time_ms;
        let record = &mut self.block[self.filled..][..2 + values.len()];
        (record[0], record[1]) = (time_ms.to_ne_bytes(), line.to_ne_bytes());
        record[2..].iter_mut().zip(values).for_each(|(word, value)| *word = value.to_ne_bytes());
        self.filled += record.len();
        if self.filled == self.block.len() { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        self.n_words += self.filled;
        self.records.write_all(self.block[..std::mem::take(&mut self.filled)].as_flattened()).context(CANNOT_SPILL)
    }
}
