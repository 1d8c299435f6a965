//! The columns of a caller's rows, and which of them a model uses.
//!
//! A model may be bound to rows that have more columns than it needs, such as a historian's. It then reads its own
//! columns in place and never looks at the others. So no row is copied, and the other columns cannot change a result.

use ndarray::{ArrayView1, ArrayView2};

use super::control::Control;
use super::envelope::{AtMost, Reader, Tag, Writer};
use super::error::{Result, ensure, fail};
use super::names::Names;
use super::{limits, memory};

/// The section that lists the ignored columns of a stored model, as `docs/formats/README.md` lays it out.
pub const IGNORED_COLUMNS: Tag = *b"WIDE";

/// Each ignored column's position in a row, and its name.
type StoredIgnored<'a> = AtMost<(u32, &'a str), { limits::COLUMNS.most }>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns {
    names: Names,
    /// The positions of the model's own columns, rising.
    used: Vec<usize>,
}

impl Columns {
    /// Rows that hold a model's own columns and no others.
    pub fn new(names: Names) -> Self {
        Self { used: (0..names.len()).collect(), names }
    }

    /// Rows with the columns `names`, of which the model uses those at `positions`.
    pub fn among<S: AsRef<str>>(names: &[S], positions: &[usize]) -> Result<Self> {
        let mut used = memory::collect(positions.iter().copied())?;
        used.sort_unstable();
        Ok(Self { names: Names::allowing_repeats(names, "column")?, used })
    }

    /// Where `given` has each of the [used](Self::used) columns. It is an error if one is missing.
    pub fn positions_in<S: AsRef<str>>(&self, given: &[S], noun: &str) -> Result<Vec<usize>> {
        limits::COLUMNS.check(given.len())?;
        Names::new(&self.used_names(), noun)?.positions_in(given, noun)
    }

    /// The name of every column of a row.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The number of columns in a row.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The positions of the columns that the model uses, rising.
    pub fn used(&self) -> &[usize] {
        &self.used
    }

    pub fn used_names(&self) -> Vec<&str> {
        self.used.iter().map(|&column| &self.names[column]).collect()
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.used.binary_search(&column).is_ok()
    }

    /// The place of a used column in [`Columns::used`].
    #[inline]
    pub fn rank(&self, column: usize) -> usize {
        if self.uses_all() { column } else { self.used.partition_point(|&used| used < column) }
    }

    /// Whether every value that the model uses is missing.
    #[inline]
    pub fn is_blank(&self, row: ArrayView1<f64>) -> bool {
        self.used.iter().all(|&column| row[column].is_nan())
    }

    /// Refuses rows of another width, or infinite in a used column, and counts those that are not blank.
    pub fn check_rows(&self, rows: ArrayView2<f64>, control: &Control) -> Result<usize> {
        /// Well under a millisecond of checking, even for wide rows.
        const POLL_ROWS: usize = 256;
        let (given, wanted) = (rows.ncols(), self.width());
        ensure!(given == wanted, InvalidArgument, "the rows have {given} columns, and the model has {wanted}");
        let are_finite = |cells: &[f64]| cells.iter().fold(true, |all, cell| all & (cell.abs() < f64::INFINITY));
        let mut filled = rows.nrows();
        for first in (0..rows.nrows()).step_by(POLL_ROWS) {
            control.check()?;
            let numbers = first..rows.nrows().min(first + POLL_ROWS);
            if rows.as_slice().is_some_and(|all| are_finite(&all[first * rows.ncols()..numbers.end * rows.ncols()])) {
                continue;
            }
            for number in numbers {
                if let Some(column) = self.first_infinite(rows.row(number)) {
                    fail!(
                        BadData,
                        "row {number} is infinite in column {:?}; a missing value is NaN",
                        &self.names[column]
                    );
                }
                filled -= usize::from(self.is_blank(rows.row(number)));
            }
        }
        Ok(filled)
    }

    /// The first used column in which a row is infinite.
    #[inline]
    fn first_infinite(&self, row: ArrayView1<f64>) -> Option<usize> {
        if self.uses_all() {
            return row.iter().position(|value| value.is_infinite());
        }
        self.used.iter().copied().find(|&column| row[column].is_infinite())
    }

    /// Adds the section of ignored columns, if there are any. The model's other sections hold the used ones alone.
    pub fn save_ignored(&self, file: &mut Writer) -> Result<()> {
        if self.uses_all() {
            return Ok(());
        }
        let ignored = (0..self.width()).filter(|&column| !self.is_used(column));
        let stored: StoredIgnored =
            AtMost(memory::collect(ignored.map(|column| (column as u32, &self.names[column])))?);
        file.required(IGNORED_COLUMNS, &stored)
    }

    /// The columns of a stored model whose own are `own`.
    pub fn load(own: Names, file: &Reader) -> Result<Self> {
        let Some(AtMost(ignored)) = file.optional::<StoredIgnored>(IGNORED_COLUMNS)? else { return Ok(Self::new(own)) };
        let width = limits::COLUMNS.check(own.len() + ignored.len())?;
        let mut taken = memory::collect(own.iter())?;
        taken.sort_unstable();
        let is_sound = ignored.is_sorted_by(|one, next| one.0 < next.0)
            && ignored.last().is_some_and(|last| (last.0 as usize) < width)
            && ignored.iter().all(|(_, name)| taken.binary_search(name).is_err());
        ensure!(is_sound, Corrupt, "the list of ignored columns is damaged");
        let mut row = memory::filled(None, width)?;
        ignored.into_iter().for_each(|(column, name)| row[column as usize] = Some(name));
        let used = memory::collect((0..width).filter(|&column| row[column].is_none()))?;
        used.iter().zip(own.iter()).for_each(|(&column, name)| row[column] = Some(name));
        Self::among(&memory::collect(row.into_iter().flatten())?, &used)
    }

    fn uses_all(&self) -> bool {
        self.used.len() == self.names.len()
    }
}
