//! Screens a whole series or table. Clean input is read once and never copied.

use std::borrow::Cow;

use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2};

use super::rule::{Impossible, Screen};
use super::sieve::Sieve;
use crate::base::{Control, Result, memory, values};

/// The readings that are looked at together. Few are judged singly for one that is outside the bounds.
const CHUNK: usize = 64;

impl Screen {
    /// Gives `found` the position of each impossible reading of a series, in order.
    pub fn find(&self, series: ArrayView1<f64>, control: &Control, mut found: impl FnMut(usize)) -> Result<Impossible> {
        let (mut sieve, mut impossible) = (Sieve::default(), Impossible::default());
        let mut note = |at: usize, is_possible: bool| {
            if !is_possible {
                impossible.add(series[at]);
                found(at);
            }
        };
        control.walk(series.axis_chunks_iter(Axis(0), CHUNK).zip((0..).step_by(CHUNK)), |(chunk, start)| {
            // Of readings that are all plain, the sieve needs only the last two, as neighbours of the next.
            let is_plain = sieve.waiting().next().is_none() && self.is_within_bounds(values(chunk));
            for at in (if is_plain { chunk.len().saturating_sub(2) } else { 0 })..chunk.len() {
                sieve.push(start + at, chunk[at], self.judge(chunk[at]), &mut note);
            }
        })?;
        sieve.finish(note);
        Ok(impossible)
    }

    /// The series with NaN for each impossible reading.
    pub fn cleaned<'a>(&self, series: &'a [f64], control: &Control) -> Result<(Cow<'a, [f64]>, Impossible)> {
        if self.find(series.into(), control, drop)?.count == 0 {
            return Ok((series.into(), Impossible::default()));
        }
        let mut copy = memory::collect(series.iter().copied())?;
        let impossible = self.find(series.into(), control, |at| copy[at] = f64::NAN)?;
        Ok((copy.into(), impossible))
    }
}

/// The table with NaN for each impossible value, and the count of each column. The columns are screened side by side.
///
/// `screen_of` is given each column's position and values. It returns its screen, such as [`Screen::for_column`], or
/// `None` for a column that is to be left as it is.
pub fn cleaned_columns<'a>(
    table: ArrayView2<'a, f64>,
    control: &Control,
    screen_of: impl Fn(usize, ArrayView1<f64>, &Control) -> Result<Option<Screen>> + Sync,
) -> Result<(CowArray<'a, f64, Ix2>, Vec<Impossible>)> {
    // Columns hand their copy on, as fresh pages for a long one cost as much as screening it.
    let spare = Mutex::new(Vec::new());
    let swap = |with| std::mem::replace(&mut *spare.lock().unwrap_or_else(PoisonError::into_inner), with);
    let screened = control.map(0..table.ncols(), |column, control| {
        // A column that lies together in memory is read several times faster, and it is read more than once.
        let mut own = swap(Vec::new());
        own.clear();
        memory::extend(&mut own, values(table.column(column)))?;
        let screen = screen_of(column, (&own).into(), control)?;
        let impossible = screen.map(|screen| screen.find((&own).into(), control, drop)).transpose()?;
        swap(own);
        Ok((screen, impossible.unwrap_or_default()))
    })?;
    drop(spare);
    let counts = memory::collect(screened.iter().map(|&(_, impossible)| impossible))?;
    if counts.iter().all(|impossible| impossible.count == 0) {
        return Ok((table.into(), counts));
    }
    let mut cells = memory::with_capacity(table.len())?;
    control.walk(table.rows(), |row| cells.extend(values(row)))?;
    let mut copy = Array2::from_shape_vec(table.dim(), cells).expect("whole rows were copied");
    for (column, &(screen, impossible)) in screened.iter().enumerate() {
        if let Some(screen) = screen.filter(|_| impossible.count > 0) {
            screen.find(table.column(column), control, |row| copy[(row, column)] = f64::NAN)?;
        }
    }
    Ok((copy.into(), counts))
}
