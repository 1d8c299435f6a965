//! The rows of a table that was made from another shape, such as a historian's, in which each row has one tag.
//!
//! It has the time in its first column and a row for each distinct time, in order. Its cells are never text unless
//! they are asked for.

use std::cell::OnceCell;

use anyhow::Result;

use super::clock::{Clock, Moment};
use super::column::Column;
use super::sorter::{Merge, Sorted};
use super::spelling::Spelling;

/// The NaNs that stand for more than a missing value have these bits, and a number in their lowest 32.
const MARKED: u64 = 0x7FFC_0000_0000_0000;

/// A missing value where a column has no reading at all, which need be no gap: the column has a clock of its own.
pub const ABSENT: f64 = f64::from_bits(MARKED);

pub fn is_absent(value: f64) -> bool {
    value.to_bits() == MARKED
}

/// The value that stands for one of [`Woven::words`].
pub fn word(at: usize) -> f64 {
    f64::from_bits(MARKED + 1 + at as u64)
}

pub fn word_at(value: f64) -> Option<usize> {
    (value.to_bits() >> 32 == MARKED >> 32).then(|| (value.to_bits() as u32 as usize).checked_sub(1))?
}

/// What the columns were before they were woven.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strands {
    Tags,
    /// Kinds of row, such as import and export.
    Kinds,
    /// The intervals of days, of one kind.
    Days,
    Columns,
}

pub struct Woven {
    pub strands: Strands,
    pub clock: Clock,
    pub spelling: Spelling,
    /// The columns whose values were woven.
    pub sources: Vec<Column>,
    /// For each column, whether it is written only when it changes.
    pub is_log: Vec<bool>,
    /// For how long such a column repeats its value in later rows, if it does.
    pub hold_ms: Option<i64>,
    pub words: Vec<String>,
    /// The current row's time, and the line of one of its readings.
    pub moment: Moment,
    pub line: u64,
    sorted: Sorted,
    merge: Merge,
    /// Each column's latest reading with its time, and its text once that was asked for.
    latest: Vec<(i64, f64, OnceCell<String>)>,
}

impl Woven {
    pub fn new(strands: Strands, clock: Clock, spelling: Spelling, sorted: Sorted, is_log: Vec<bool>) -> Result<Self> {
        let (sources, hold_ms, words, line) = Default::default();
        let (moment, merge) = (Moment { unix_ms: 0, offset_s: 0 }, sorted.merge()?);
        let latest = vec![(i64::MIN, ABSENT, OnceCell::new()); is_log.len()];
        Ok(Self { strands, clock, spelling, sources, is_log, hold_ms, words, moment, line, sorted, merge, latest })
    }

    /// Goes back to before the first row.
    pub fn rewind(&mut self) -> Result<()> {
        self.merge = self.sorted.merge()?;
        self.latest.fill((i64::MIN, ABSENT, OnceCell::new()));
        Ok(())
    }

    /// Moves to the next time, or returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        let Some(first) = self.merge.peek() else { return Ok(false) };
        (self.moment, self.line) = (self.spelling.moment(first.unix_ms), first.line.into());
        self.latest[0].2.take();
        while let Some(reading) = self.merge.peek().filter(|next| next.unix_ms == first.unix_ms) {
            let (latest, value) = (&mut self.latest[reading.column as usize], f64::from_bits(reading.value_bits));
            // A repeat that is missing yields to one that is not.
            if latest.0 != reading.unix_ms || !value.is_nan() || word_at(value).is_some() {
                *latest = (reading.unix_ms, value, OnceCell::new());
            }
            self.merge.take()?;
        }
        Ok(true)
    }

    /// A column's value in the current row. It is a NaN for a word too.
    #[inline]
    pub fn value(&self, column: usize) -> f64 {
        let (since_ms, value, _) = self.latest[column];
        let hold_ms = self.hold_ms.filter(|_| self.is_log[column]).unwrap_or(0);
        if self.moment.unix_ms.saturating_sub(since_ms) <= hold_ms { value } else { ABSENT }
    }

    pub fn cell(&self, column: usize) -> &str {
        let (value, text) = (self.value(column), &self.latest[column].2);
        match word_at(value) {
            _ if column == 0 => text.get_or_init(|| self.spelling.text(self.moment.unix_ms)),
            Some(at) => &self.words[at],
            None if value.is_nan() => "",
            None => text.get_or_init(|| value.to_string()),
        }
    }
}
