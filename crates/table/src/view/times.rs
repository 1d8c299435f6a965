//! The time of each row in a table of tags, and spans of such times that people list.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cell::datetime::DAY_MS;
use crate::layout::clock::{Clock, Moment, Notation, Passage};
use crate::layout::column::Kind;
use crate::layout::options::TableOptions;
use crate::layout::reader::Table;
use crate::{limits, terminal};

const FROM: &[&str] = &["from", "start", "start time", "begin", "开始时间", "開始時間"];
const TO: &[&str] = &["to", "end", "end time", "until", "结束时间", "結束時間"];
/// September 2001. Smaller numbers under a short name, such as `T`, are measurements.
const RECENT_UNIX_S: f64 = 1e9;

/// What a command asks of a table's times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// They only label the rows, so one that cannot be read is left out.
    Labels,
    /// Every row needs one, and none may be earlier than the one before it.
    InOrder,
}

/// Reads the time of each row as a table's cursor passes it.
pub(super) struct RowTimes {
    pub clock: Clock,
    passage: Passage,
    timing: Timing,
    newest_ms: i64,
    /// One for each row since this was last cleared.
    pub moments: Vec<Option<Moment>>,
}

impl RowTimes {
    /// `None` if the table has no column of times. One that `--time-column` names must be there.
    pub fn find(table: &Table, timing: Timing) -> Result<Option<Self>> {
        let is_named = table.options.time_column.is_some();
        let has_dates = table.columns().iter().any(|column| column.kind == Kind::Date);
        let clock = match Clock::find(table) {
            Err(error) if timing == Timing::InOrder && (is_named || has_dates) => return Err(error),
            found => found.ok(),
        };
        let is_time = |clock: &Clock| {
            let (about, first) = (&table.columns()[clock.column], table.layout.head.first());
            let is_recent =
                first.and_then(|row| row.cell(clock.column).parse().ok()).is_some_and(|s: f64| s >= RECENT_UNIX_S);
            is_named || about.kind == Kind::Date || is_recent || about.bare.len() > 2 && about.unit.is_none()
        };
        let new = |clock| Self { clock, passage: Passage::default(), timing, newest_ms: i64::MIN, moments: Vec::new() };
        Ok(clock.filter(is_time).map(new))
    }

    /// The columns that tell the time.
    pub fn columns(&self) -> impl Iterator<Item = usize> + use<> {
        self.clock.columns()
    }

    /// Adds the time of the table's current row.
    #[inline]
    pub fn take(&mut self, table: &Table) -> Result<()> {
        let read = self.clock.read(table, &mut self.passage);
        let moment = if self.timing == Timing::InOrder { Some(read?) } else { read.ok() };
        if let Some(Moment { unix_ms, .. }) = moment.filter(|_| self.timing == Timing::InOrder)
            && std::mem::replace(&mut self.newest_ms, unix_ms) > unix_ms
        {
            let hint = if self.clock.is_unplaced() { ", or give --timezone if the clocks went back" } else { "" };
            let problem =
                format!("is out of order, before the row above it; sort the rows with the oldest first{hint}");
            return Err(table.error(self.clock.column, problem));
        }
        limits::reserve(&mut self.moments, 1)?;
        self.moments.push(moment);
        Ok(())
    }
}

/// A span with both of its ends, and how they were typed.
#[derive(Clone, Debug)]
pub struct Span {
    pub from: Moment,
    pub to: Moment,
    pub typed: [String; 2],
}

/// Reads a list with the columns `from` and `to`, to hold against `rows` and its `clock`.
///
/// A bare date as the end means the whole of that day. With no clock, both are numbers of rows, from 1.
pub(super) fn read_spans(path: &Path, rows: &Table, clock: Option<&Clock>) -> Result<Vec<Span>> {
    let (encoding, timezone) = (rows.options.encoding, rows.options.timezone.clone());
    let options = TableOptions { encoding, timezone, date_order: rows.date_order(), ..TableOptions::default() };
    let mut table = Table::open_as_written(path, &options, |_| true)?.typed_by_hand();
    let columns = [table.column(FROM)?, table.column(TO)?];
    let mut clock_of = |column: usize| {
        table.options.time_column = Some(table.columns()[column].name.clone());
        // Spans are no meter's intervals: a column that numbers them is no time of day, and needs no note.
        let mut own = clock.map(|_| terminal::recorded(|| Clock::find(&table)).0).transpose()?;
        own.iter_mut().for_each(|own| own.count = None);
        anyhow::Ok(own)
    };
    let (clocks, mut spans) = ([clock_of(columns[0])?, clock_of(columns[1])?], Vec::new());
    while table.advance()? {
        let moment = |end: usize| match clocks[end].as_ref().zip(clock) {
            Some((own, of_rows)) => {
                let moment = own.read(&table, &mut Passage::default())?;
                ensure!(
                    own.is_unplaced() == of_rows.is_unplaced(),
                    table.error(
                        columns[end],
                        format_args!("and the times of {} do not both say their zone; give --timezone", rows.name())
                    )
                );
                Ok(moment)
            }
            None => table.number(columns[end]).map(|row| Moment { unix_ms: row as i64, offset_s: 0 }),
        };
        let (from, mut to, typed) = (moment(0)?, moment(1)?, columns.map(|column| table.cell(column).to_owned()));
        let is_calendar = |clock: &Clock| clock.notation == Notation::Calendar && clock.time_of_day.is_none();
        if clocks[1].as_ref().is_some_and(is_calendar) && !typed[1].contains(':') && to.wall_ms() % DAY_MS == 0 {
            to.unix_ms += DAY_MS - 1;
        }
        ensure!(from.unix_ms <= to.unix_ms, table.error(columns[1], "is before the start of its span"));
        limits::reserve(&mut spans, 1)?;
        spans.push(Span { from, to, typed });
    }
    Ok(spans)
}
