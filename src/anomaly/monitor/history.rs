//! The caller's table of healthy rows, as fitting reads it: checked, screened and standardised, and never copied.

use std::ops::Range;

use ndarray::ArrayView2;

use super::batch::{Batch, Flaws, Positions};
use super::clock::{Spacing, check_order};
use super::tags::{Tag, Tags};
use crate::base::screen::Impossible;
use crate::base::{Control, Names, Result, ensure, fail, limits, memory, values};

/// Five blocks of fewer rows than a fifth of this show nothing of what is usual.
const FEWEST_ROWS: usize = 50;
/// Columns are surveyed this many at a time, which is a cache line of each row.
const SURVEYED_TOGETHER: usize = 8;
/// A few milliseconds of reading, even for wide rows.
const POLL_ROWS: usize = 256;

pub struct History<'a> {
    table: ArrayView2<'a, f64>,
    times: Option<(&'a [i64], Spacing)>,
    /// The table's rows that count. The others have no reading, or repeat the row before them at its time.
    kept: Vec<usize>,
    pub tags: Tags,
    /// Each tag's column. One with no reading is no tag.
    pub positions: Positions,
    /// What was left out of each column.
    pub impossible: Vec<Impossible>,
}

impl<'a> History<'a> {
    /// Checks and surveys a table. A reading will count as at most `clip` deviations from its mean.
    pub fn new(
        times_ms: Option<&'a [i64]>,
        table: ArrayView2<'a, f64>,
        names: &Names,
        screens: bool,
        clip: f64,
        control: &Control,
    ) -> Result<Self> {
        let (n_cols, n_names) = (table.ncols(), names.len());
        ensure!(n_cols == n_names, InvalidArgument, "the rows have {n_cols} columns, and there are {n_names} names");
        limits::MONITOR_TAGS.check(n_cols)?;
        times_ms.map_or(Ok(()), |times_ms| check_order(times_ms, table.nrows(), control))?;
        let kept = kept_rows(times_ms, table, names, control)?;
        let n_rows = kept.len();
        ensure!(
            n_rows >= FEWEST_ROWS,
            BadData,
            "the history is too short: it has {n_rows} rows with a reading, and a monitor needs at least {FEWEST_ROWS}"
        );
        let spacing =
            |times_ms: &'a [i64]| Ok((times_ms, Spacing::of(kept.iter().map(|&row| times_ms[row]), control)?));
        let times = times_ms.map(spacing).transpose()?;

        let surveys = survey(table, &kept, screens, control)?;
        let positions = memory::collect((0..n_cols).filter(|&column| surveys[column].0.is_some()))?;
        let tags = memory::collect(surveys.iter().filter_map(|(tag, _)| *tag))?;
        ensure!(
            !tags.iter().all(Tag::is_constant),
            BadData,
            "no tag varies in the history, so there is nothing to learn"
        );
        let impossible = memory::collect(surveys.iter().map(|&(_, impossible)| impossible))?;
        Ok(Self { table, times, kept, tags: Tags::new(tags, clip)?, positions: Positions::new(positions), impossible })
    }

    /// The number of rows that count.
    pub fn len(&self) -> usize {
        self.kept.len()
    }

    pub fn spacing(&self) -> Option<Spacing> {
        self.times.map(|(_, spacing)| spacing)
    }

    /// The rows of one of `count` blocks of equal length.
    pub fn block(&self, block: usize, count: usize) -> Range<usize> {
        let start = |block: usize| (self.len() as u64 * block as u64 / count as u64) as usize;
        start(block)..start(block + 1)
    }

    /// Hands the rows to `take` in batches of up to `most_rows`. It is also told whether a batch starts afresh, because
    /// it follows a pause or a row that was not asked for.
    pub fn batches(
        &self,
        rows: impl Iterator<Item = usize> + Clone,
        most_rows: usize,
        control: &Control,
        mut take: impl FnMut(&Batch, bool) -> Result<()>,
    ) -> Result<()> {
        let (total, mut batch) = (rows.clone().count(), Batch::new(self.tags.len(), most_rows)?);
        let (mut is_fresh, mut before) = (true, None);
        let mut hand_over = |batch: &mut Batch, is_fresh: &mut bool, done: usize| {
            if batch.len > 0 {
                take(batch, std::mem::take(is_fresh))?;
                batch.len = 0;
            }
            control.step(done, total)
        };
        for (done, row) in rows.enumerate() {
            if before.replace(row).is_some_and(|before| before + 1 != row || self.follows_pause(row)) {
                hand_over(&mut batch, &mut is_fresh, done)?;
                is_fresh = true;
            }
            let flaws = self.read(row, &mut batch);
            let is_complete = flaws == Flaws::default();
            if !is_complete && batch.len > 0 {
                hand_over(&mut batch, &mut is_fresh, done)?;
                self.read(row, &mut batch);
            }
            if flaws.missing < self.tags.len() {
                batch.keep(flaws);
            }
            if !is_complete || batch.is_full() {
                hand_over(&mut batch, &mut is_fresh, done)?;
            }
        }
        hand_over(&mut batch, &mut is_fresh, total)
    }

    /// Some rows, standardised and padded, with NaN where a tag is missing.
    pub fn standard(&self, rows: &[usize], control: &Control) -> Result<Vec<f32>> {
        let mut batch = Batch::new(self.tags.len(), 1)?;
        let mut standard = memory::with_capacity(rows.len() * batch.width)?;
        for &row in rows {
            control.check()?;
            batch.len = 0;
            let flaws = self.read(row, &mut batch);
            batch.keep(flaws);
            standard.extend(batch.standard());
        }
        Ok(standard)
    }

    fn read(&self, row: usize, batch: &mut Batch) -> Flaws {
        let is_impossible = |tag: usize, reading| self.tags.each[tag].is_impossible(reading);
        batch.read(self.table.row(self.kept[row]), &self.positions, &self.tags, &[], is_impossible)
    }

    fn follows_pause(&self, row: usize) -> bool {
        let (earlier, later) = (self.kept[row - 1], self.kept[row]);
        self.times.is_some_and(|(times_ms, spacing)| spacing.is_pause(times_ms[earlier], times_ms[later]))
    }
}

fn kept_rows(times_ms: Option<&[i64]>, table: ArrayView2<f64>, names: &Names, control: &Control) -> Result<Vec<usize>> {
    let mut kept: Vec<usize> = memory::with_capacity(table.nrows())?;
    for (number, row) in table.rows().into_iter().enumerate() {
        if number.is_multiple_of(POLL_ROWS) {
            control.check()?;
        }
        if let Some(column) = values(row).position(f64::is_infinite) {
            fail!(BadData, "row {number} is infinite in column {:?}", &names[column]);
        }
        let repeats = |(times_ms, &last): (&[i64], &usize)| {
            let mut pairs = values(row).zip(values(table.row(last)));
            times_ms[last] == times_ms[number] && pairs.all(|(now, before)| now.is_nan() || now == before)
        };
        if !values(row).all(f64::is_nan) && !times_ms.zip(kept.last()).is_some_and(repeats) {
            kept.push(number);
        }
    }
    Ok(kept)
}

fn survey(
    table: ArrayView2<f64>,
    kept: &[usize],
    screens: bool,
    control: &Control,
) -> Result<Vec<(Option<Tag>, Impossible)>> {
    // A narrow table is surveyed in smaller groups, so that their copies stay a small part of it.
    let together = (table.ncols() / SURVEYED_TOGETHER).clamp(1, SURVEYED_TOGETHER);
    let groups = control.map((0..table.ncols()).step_by(together), |first, control| {
        let count = together.min(table.ncols() - first);
        let mut columns = memory::filled(0.0, count * kept.len())?;
        control.walk(kept.iter().enumerate(), |(at, &row)| {
            (0..count).for_each(|column| columns[column * kept.len() + at] = table[(row, first + column)]);
        })?;
        memory::try_collect(columns.chunks_exact_mut(kept.len()).map(|column| Tag::survey(column, screens, control)))
    })?;
    memory::collect(groups.into_iter().flatten())
}
