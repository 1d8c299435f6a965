//! The list of orders, whose ends are days or times.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use gridlens::profile::{Date, Panel, Time, TimedOrder};
use gridlens_table::{Table, TableOptions, When, names};

use super::clocks::Clocks;
use super::lists::{note_unused, site_column, site_of, to_date};
use crate::output::note;

const FROM: &[&str] =
    &["from", "first day", "start", "start date", "start time", "开始日期", "開始日期", "开始时间", "開始時間"];
const TO: &[&str] = &["to", "last day", "end", "end date", "end time", "结束日期", "結束日期", "结束时间", "結束時間"];
const NOTICE: &[&str] = &["notice", "notified", "notice time", "通知时间", "通知時間"];
const REQUIRED_CUT: &[&str] = &["required cut", "cut", "限产比例", "减产比例"];
const LEVEL: &[&str] = &["level", "级别", "級別", "预警级别"];
const LAST_MINUTE: i32 = 24 * 60 - 1;

/// One end of an order.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Day(Date),
    /// A day or its midnight, which only the rest of the file can tell.
    Either(Date),
    Time(Time),
}

impl Edge {
    pub fn start(self) -> Time {
        match self {
            Self::Day(date) | Self::Either(date) => Time::midnight(date),
            Self::Time(time) => time,
        }
    }

    /// As the end of an order. A day is included, and a time is not.
    pub fn end(self) -> Time {
        if let Self::Day(date) = self { Time::midnight(date + 1) } else { self.start() }
    }

    /// Reads an option. The year comes first, since `03/04/2025` means two days.
    pub fn parse(text: &str) -> Result<Self> {
        let numbers =
            |text: &str, marks: &[char]| text.split(marks).map(|part| part.parse().ok()).collect::<Option<Vec<i32>>>();
        let (day, time) = text.split_once(['T', ' ']).map_or((text, None), |(day, time)| (day, Some(time)));
        let date = match numbers(day, &['-', '/', '.']).as_deref() {
            Some(&[year @ 1000..=9999, month, day]) => Date::new(year, month, day)?,
            Some(&[digits @ 10_000_000..=99_999_999]) => Date::from_digits(digits)?,
            _ => bail!("give the year, the month and the day, such as 2025-03-03"),
        };
        let Some(time) = time else { return Ok(Self::Day(date)) };
        match numbers(time, &[':']).as_deref() {
            Some(&[hour, minute] | &[hour, minute, 0]) => Ok(Self::Time(Time::new(date, hour, minute)?)),
            _ => bail!("give a local time to the minute, such as 2025-03-03T16:00"),
        }
    }
}

/// A row of the list.
struct Listed {
    place: String,
    site: Option<String>,
    from: Edge,
    to: Edge,
    notice: Option<Time>,
    required_cut: f64,
}

/// Adds the orders of a file, and gives the level of each. With `checks_edges`, they must fit the load's intervals.
pub fn add(
    panel: &mut Panel,
    path: &Path,
    options: &TableOptions,
    clocks: &Clocks,
    checks_edges: bool,
) -> Result<Vec<String>> {
    let mut table = Table::open(path, options)?.typed_by_hand();
    let (from, to, cut) = (table.column(FROM)?, table.column(TO)?, table.column(REQUIRED_CUT)?);
    let (site, level, notice, day) =
        (site_column(&table)?, table.find(LEVEL)?, table.find(NOTICE)?, table.find(names::DATE)?);
    // Some lists have a column for the day of each end, and another for its time.
    let [from_time, to_time] = [(FROM, from), (TO, to)]
        .map(|(names, day)| names.iter().filter_map(|name| table.find(&[name]).ok()?).find(|&other| other != day));
    let whole = if table.columns()[cut].unit.as_deref() == Some("%") { 100.0 } else { 1.0 };
    note_unused(&table, &[Some(from), Some(to), from_time, to_time, Some(cut), site, level, notice, day]);
    let (mut listed, mut levels) = (Vec::new(), Vec::new());
    while table.advance()? {
        let site = site_of(&table, site);
        let position = site.map(|id| panel.position(id)).transpose().with_context(|| table.place())?;
        let row = Cells { table: &table, clocks, site: position };
        let end = |column: usize, time: Option<usize>| match time.filter(|&time| table.text(Some(time)).is_some()) {
            Some(time) => row.edge(time, Some(column), false),
            None => row.edge(column, day, false),
        };
        let (from, mut to) = (end(from, from_time)?, end(to, to_time)?);
        // 00:00 beside a date ends that date, and so does 23:59 where an order is of whole days.
        if day.is_some() && to == Edge::Time(Time::midnight(from.start().date())) {
            to = Edge::Day(from.start().date());
        } else if from.start().minute_of_day() == 0 && to.start().minute_of_day() == LAST_MINUTE {
            to = Edge::Day(to.start().date());
        }
        let notice =
            notice.filter(|&at| table.text(Some(at)).is_some()).map(|at| row.edge(at, day, true)).transpose()?;
        let (place, site, required_cut) = (table.place(), site.map(String::from), table.number(cut)? / whole);
        listed.push(Listed { place, site, from, to, notice: notice.map(Edge::start), required_cut });
        levels.push(table.text(level).unwrap_or_default().to_owned());
    }

    settle_midnights(&mut listed, path)?;
    for Listed { place, site, from, to, notice, required_cut } in listed {
        let order = TimedOrder { from: from.start(), to: to.end(), notice, required_cut };
        panel.add_order(site.as_deref(), order).with_context(|| place.clone())?;
        if checks_edges {
            panel.check_edges(site.as_deref(), &order).context(place)?;
        }
    }
    Ok(levels)
}

/// Decides whether an order that runs from one `00:00:00` to another includes its last day.
fn settle_midnights(listed: &mut [Listed], path: &Path) -> Result<()> {
    let is_time = |edge: Edge| matches!(edge, Edge::Time(_));
    let has_times = listed.iter().any(|order| is_time(order.from) || is_time(order.to));
    let (is_workbook, mut is_noted) =
        (path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx")), false);
    for order in listed.iter_mut().filter(|order| !is_time(order.from)) {
        let Edge::Either(last) = order.to else { continue };
        if !has_times || order.from.start() == order.to.start() {
            order.to = Edge::Day(last);
        } else {
            ensure!(
                !is_workbook,
                "{}: among orders with times, {last} may be the last day or the midnight that ends the order; write \
                23:59 on the last day",
                order.place
            );
        }
        if !is_workbook && !std::mem::replace(&mut is_noted, true) {
            let reading =
                if order.to == Edge::Day(last) { "a day, which is included" } else { "a time, which is not included" };
            note(format_args!("{}: the end at 00:00 on {last} is read as {reading}", order.place));
        }
    }
    Ok(())
}

/// The table's current row.
struct Cells<'a> {
    table: &'a Table,
    clocks: &'a Clocks<'a>,
    site: Option<usize>,
}

impl Cells<'_> {
    /// A time of day takes its date from the column `day`. Seconds are refused, unless they are to be `dropped`.
    fn edge(&self, column: usize, day: Option<usize>, dropped: bool) -> Result<Edge> {
        let table = self.table;
        let date = |date| to_date(date).with_context(|| table.place());
        let wall_ms = match table.when(column)? {
            When::Day(day) => return Ok(Edge::Day(date(day)?)),
            When::DayOrMidnight(day) => return Ok(Edge::Either(date(day)?)),
            When::Time { wall_ms, offset_s: None } => wall_ms,
            When::Time { wall_ms, offset_s: Some(written_s) } => {
                let unix_ms = wall_ms - 1000 * i64::from(written_s);
                let offset_s = self.clocks.offset_s(self.site, unix_ms, written_s).with_context(|| table.place())?;
                unix_ms + 1000 * i64::from(offset_s)
            }
            When::TimeOfDay(ms) => {
                let day = day.ok_or_else(|| table.error(column, "has no date, and there is no column \"date\""))?;
                i64::from(date(table.date(day)?)?.unix_days()) * gridlens::base::time::DAY_MS + ms
            }
        };
        let time =
            Time::from_wall_ms(wall_ms).ok_or_else(|| anyhow!(table.error(column, "is not from 1971 to 2200")))?;
        if wall_ms % 60_000 != 0 && !dropped && time.minute_of_day() != LAST_MINUTE {
            return Err(table.error(column, "is not on an edge of the load's intervals"));
        }
        Ok(Edge::Time(time))
    }
}
