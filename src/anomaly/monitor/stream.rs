//! Watches one plant as its rows come.

use ndarray::{ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use super::batch::{Batch, Flaws, INDEPENDENT_ROWS, SERIES_ROWS};
use super::core::Method;
use super::model::Model;
use super::series::{StoredWatch, Watch};
use super::verdict::{Finding, Verdict};
use super::{rows, series};
use crate::base::envelope::{Kind, Reader, Tag, Writer, list};
use crate::base::{Control, Error, Result, ensure, fail, memory, prefetch};

const STATE: Tag = *b"STAT";

/// Gives a verdict on each row of one plant, from that row and the ones before it.
///
/// Once it is made, nothing allocates but saving, an error's message and a batch of rows. It gets over a wrong clock by
/// itself: see [`push`](Self::push).
#[derive(Debug)]
pub struct Stream {
    model: Model,
    /// What a series remembers. Independent rows need nothing.
    watch: Option<Watch>,
    /// The tags that are shelved, rising.
    shelved: Vec<usize>,
    last: Finding,
    desk: Desk,
    /// Whether the desk holds the work on the last row.
    has_work: bool,
}

/// Room for some rows, and for the work on them.
#[derive(Debug)]
struct Desk {
    batch: Batch,
    work: Work,
    verdicts: Vec<Verdict>,
}

#[derive(Debug)]
enum Work {
    Series(Box<series::Work>),
    Rows(Box<rows::Work>),
}

#[derive(Serialize, Deserialize)]
struct StoredStream {
    model_id: u64,
    #[serde(deserialize_with = "list")]
    shelved: Vec<usize>,
    last: Finding,
    watch: Option<StoredWatch>,
}

impl Desk {
    fn new(model: &Model, most_rows: usize) -> Result<Self> {
        let work = match &model.core.method {
            Method::Series(method) => Work::Series(Box::new(series::Work::new(&method.views, most_rows)?)),
            Method::Rows(method) => Work::Rows(Box::new(rows::Work::new(&method.gauges, most_rows)?)),
        };
        Ok(Self {
            batch: Batch::new(model.core.tags.len(), most_rows)?,
            work,
            verdicts: memory::with_capacity(most_rows)?,
        })
    }

    #[inline]
    fn read(&mut self, model: &Model, row: ArrayView1<f64>, shelved: &[usize]) -> Flaws {
        let tags = &model.core.tags;
        self.batch.read(row, &model.layout.positions, tags, shelved, |tag, reading| tags.each[tag].is_code(reading))
    }

    /// Judges the rows that wait.
    fn judge(
        &mut self,
        model: &Model,
        watch: &mut Option<Watch>,
        shelved: &[usize],
        last: &mut Finding,
    ) -> Result<&[Verdict]> {
        let (tags, batch, columns) = (&model.core.tags, &self.batch, &model.layout.positions.columns[..]);
        self.verdicts.clear();
        let mut found = |finding: Finding| self.verdicts.push(finding.after(std::mem::replace(last, finding), columns));
        match (&model.core.method, watch, &mut self.work) {
            _ if batch.len == 0 => {}
            (Method::Series(method), Some(watch), Work::Series(work)) => {
                watch.judge((method, tags), batch, shelved, work, found);
            }
            (Method::Rows(method), _, Work::Rows(work)) => method.judge(tags, batch, work, &mut found)?,
            _ => fail!(Internal, "a stream does not match its model"),
        }
        self.batch.len = 0;
        Ok(&self.verdicts)
    }
}

impl Stream {
    /// A stream that has seen nothing.
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            model: model.clone(),
            watch: series_of(model).map(Watch::new).transpose()?,
            shelved: memory::with_capacity(model.core.tags.len())?,
            last: Finding::NONE,
            desk: Desk::new(model, 1)?,
            has_work: false,
        })
    }

    /// The model that it judges by.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Judges the next row, which has a value for each of the model's columns and NaN for a missing reading.
    ///
    /// A monitor of independent rows ignores the time. For a series:
    ///
    /// - A row that is sent again with the same time changes nothing, and gets its verdict again.
    /// - A row from before the last is refused as out of order. After 32 of them that rise, the clock was set back, and
    ///   the next one [restarts](Self::restart_count) the averages.
    /// - A row that jumps ahead is judged. If the rows then go on from before the jump, its time was
    ///   [wrong](Self::wrong_time_count), and the averages are as if it had never come.
    /// - If the first 16 rows all come at another rate than the history's, rows are refused until one fits.
    pub fn push(&mut self, time_ms: i64, row: ArrayView1<f64>) -> Result<Verdict> {
        let Self { model, watch, shelved, last, desk, has_work } = self;
        check_width(model, row.len())?;
        let flaws = desk.read(model, row, shelved);
        if let Some(tag) = flaws.infinite {
            fail!(BadData, "the reading of {:?} is infinite", &model.columns()[model.layout.positions.columns[tag]]);
        }
        let is_blank = flaws.missing == model.core.tags.len() && flaws.code.is_none();
        if let Some((watch, method)) = watch.as_mut().zip(series_of(model))
            && !watch.admit(method, time_ms, desk.batch.readings(0), is_blank)?
        {
            return Ok(last.after(*last, &model.layout.positions.columns));
        }
        desk.batch.keep(flaws);
        let verdict = desk.judge(model, watch, shelved, last)?[0];
        *has_work = !is_blank;
        Ok(verdict)
    }

    /// Pushes many rows, to the same verdicts as one by one, and about twice as fast. Independent rows need no times.
    ///
    /// It stops at the first row that is refused. `verdicts` has then gained those of the rows before it.
    pub fn push_rows(
        &mut self,
        times_ms: Option<&[i64]>,
        rows: ArrayView2<f64>,
        verdicts: &mut Vec<Verdict>,
        control: &Control,
    ) -> Result<()> {
        memory::reserve(verdicts, rows.nrows())?;
        self.push_each(times_ms, rows, control, &mut |found| verdicts.extend(found))
    }

    /// As [`push_rows`](Self::push_rows), but gives the verdicts to `take`, some at a time.
    pub(super) fn push_each(
        &mut self,
        times_ms: Option<&[i64]>,
        rows: ArrayView2<f64>,
        control: &Control,
        take: &mut dyn FnMut(&[Verdict]),
    ) -> Result<()> {
        let (model, total) = (self.model.clone(), rows.nrows());
        check_width(&model, rows.ncols())?;
        let method = series_of(&model);
        ensure!(
            method.is_none() || times_ms.is_some() || total == 0,
            InvalidArgument,
            "a monitor of a series needs the rows' times"
        );
        let times = times_ms.map_or(total, <[i64]>::len);
        ensure!(times == total, InvalidArgument, "there are {total} rows and {times} times");
        let mut desk = Desk::new(&model, total.clamp(1, method.map_or(INDEPENDENT_ROWS, |_| SERIES_ROWS)))?;
        // Rows are read in bursts, which are too short for the CPU to see them coming.
        let mut later_rows = rows.as_slice().unwrap_or_default().chunks_exact(rows.ncols()).skip(SERIES_ROWS);
        for (number, row) in rows.rows().into_iter().enumerate() {
            let time_ms = times_ms.map_or(0, |times_ms| times_ms[number]);
            prefetch(later_rows.next().unwrap_or_default());
            // The last row goes alone, so that the stream's own desk can say what was expected of it.
            let joins = number + 1 < total
                && self.watch.as_ref().zip(method).is_none_or(|(watch, method)| watch.is_plain(method, time_ms))
                && desk.read(&model, row, &self.shelved) == Flaws::default();
            if joins {
                if let Some((watch, method)) = self.watch.as_mut().zip(method) {
                    watch.admit(method, time_ms, &[], false)?;
                }
                desk.batch.keep(Flaws::default());
                self.has_work = false;
            }
            // Every row that was admitted is judged before the work can stop.
            if !joins || desk.batch.is_full() {
                take(desk.judge(&model, &mut self.watch, &self.shelved, &mut self.last)?);
                control.step(number, total)?;
            }
            if !joins {
                take(&[self.push(time_ms, row)?]);
            }
        }
        control.step(1, 1)
    }

    /// Writes what the other tags suggest that each column should have read in the last row, also for a missing or a
    /// shelved tag. It is NaN for an ignored column, and for all before the first push or after a row with no reading.
    pub fn expected_into(&self, expected: &mut [f64]) -> Result<()> {
        check_width(&self.model, expected.len())?;
        expected.fill(f64::NAN);
        for (tag, &column) in self.model.layout.positions.columns.iter().enumerate().filter(|_| self.has_work) {
            let standard = match (&self.model.core.method, &self.desk.work) {
                (Method::Series(method), Work::Series(work)) => method.views.expected(work, 0, tag),
                (Method::Rows(method), Work::Rows(work)) => method.gauges.expected(work, 0, tag),
                _ => f32::NAN,
            };
            expected[column] = self.model.core.tags.each[tag].reading(standard);
        }
        Ok(())
    }

    /// Takes a column's tag out of the stream, which judges the other tags without it until it is unshelved.
    ///
    /// An alarm that blames this tag ends with the next row. Shelving a tag twice does no harm.
    pub fn shelve(&mut self, column: usize) -> Result<()> {
        let tag = self.watched_tag(column)?;
        if let Err(place) = self.shelved.binary_search(&tag) {
            self.shelved.insert(place, tag);
            self.watch.iter_mut().zip(series_of(&self.model)).for_each(|(watch, method)| watch.shelve(method, tag));
        }
        Ok(())
    }

    /// Puts a shelved tag back. If its fault is still there, a new alarm starts.
    pub fn unshelve(&mut self, column: usize) -> Result<()> {
        let tag = self.watched_tag(column)?;
        self.shelved.retain(|&shelved| shelved != tag);
        Ok(())
    }

    /// Whether a column's tag is shelved.
    pub fn is_shelved(&self, column: usize) -> bool {
        self.model.tag_in(column).is_some_and(|tag| self.shelved.contains(&tag))
    }

    fn watched_tag(&self, column: usize) -> Result<usize> {
        let Some(tag) = self.model.tag_in(column) else {
            fail!(InvalidArgument, "column {column} is not a watched tag")
        };
        Ok(tag)
    }

    /// How often the clock was set back.
    pub fn restart_count(&self) -> usize {
        self.watch.as_ref().map_or(0, |watch| watch.clock.restarts)
    }

    /// The rows whose time lay in the future, as the rows after them showed.
    pub fn wrong_time_count(&self) -> usize {
        self.watch.as_ref().map_or(0, |watch| watch.clock.wrong_times)
    }

    /// Forgets every row and any alarm, unshelves every tag, and starts its counts again.
    pub fn reset(&mut self) -> Result<()> {
        let fresh = Self::new(&self.model)?;
        memory::check()?;
        *self = fresh;
        Ok(())
    }

    /// All that [`restore`](Self::restore) needs to go on as if nothing had happened: about 70 bytes for each tag.
    pub fn save(&self) -> Result<Vec<u8>> {
        let (shelved, watch) = (memory::copy(&self.shelved)?, self.watch.as_ref().map(Watch::to_stored).transpose()?);
        let mut file = Writer::new(Kind::MonitorStream);
        file.required(STATE, &StoredStream { model_id: self.model.core.id, shelved, last: self.last, watch })?;
        Ok(file.finish())
    }

    /// Goes on from a saved stream, which must have been of this very monitor. That may since be bound to other columns.
    pub fn restore(model: &Model, bytes: &[u8]) -> Result<Self> {
        let stored: StoredStream = Reader::open(bytes, Kind::MonitorStream, &[STATE])?.required(STATE)?;
        ensure!(stored.model_id == model.core.id, InvalidArgument, "the stream was saved with another monitor");
        Self::from_stored(model, stored).map_err(Error::into_corrupt)
    }

    fn from_stored(model: &Model, StoredStream { shelved, last, watch, .. }: StoredStream) -> Result<Self> {
        let mut named = shelved.iter().copied().chain(last.tag());
        let is_sound = shelved.is_sorted_by(|one, next| one < next)
            && named.all(|tag| tag < model.core.tags.len())
            && watch.is_some() == model.is_series();
        ensure!(is_sound, Corrupt, "the stream's tags are not its model's");
        let watch = watch.zip(series_of(model)).map(|(watch, method)| Watch::from_stored(watch, method)).transpose()?;
        let mut stream = Self { watch, last, ..Self::new(model)? };
        stream.shelved.extend(shelved);
        Ok(stream)
    }
}

#[inline]
fn series_of(model: &Model) -> Option<&series::Method> {
    match &model.core.method {
        Method::Series(method) => Some(method),
        Method::Rows(_) => None,
    }
}

#[inline]
fn check_width(model: &Model, given: usize) -> Result<()> {
    let wanted = model.columns().len();
    ensure!(given == wanted, InvalidArgument, "a row has {given} columns, and the monitor has {wanted}");
    Ok(())
}
