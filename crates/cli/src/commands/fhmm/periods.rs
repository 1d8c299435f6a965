//! The periods of a bill: the days or months of the meter's clock, or those of a file.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use clap::ValueEnum;
use gridlens::base::limits;
use gridlens_table::terminal::note;
use gridlens_table::{Table, TableOptions, Timestamps};
use jiff::civil::Date;

const FROM: &[&str] = &["from", "first_day", "start", "start_date"];
const TO: &[&str] = &["to", "end", "end_date"];
const LAST_DAY: &[&str] = &["last_day"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Per {
    Day,
    Month,
}

/// Whole days of the meter's clock: the first, and the one after the last.
pub type Days = Range<Date>;

/// Every day or month that the grid reaches into.
pub fn of_calendar(per: Per, timestamps: &Timestamps) -> Result<Vec<Days>> {
    let date = |unix_ms: i64| timestamps.date(unix_ms).context("the times lie outside the calendar");
    let (first, last) = (date(timestamps.grid.start_ms)?, date(timestamps.grid.time_ms(timestamps.grid.len) - 1)?);
    let (mut start, mut periods) = (if per == Per::Day { first } else { first.first_of_month() }, Vec::new());
    while start <= last {
        let end = if per == Per::Day { start } else { start.last_of_month() }.tomorrow()?;
        periods.push(std::mem::replace(&mut start, end)..end);
        limits::BILLING_PERIODS.check(periods.len())?;
    }
    Ok(periods)
}

/// The periods of a file, from the earliest. They may leave days out, but must not overlap.
pub fn read(path: &Path, meter: &TableOptions) -> Result<Vec<Days>> {
    let mut table = Table::open(path, &TableOptions { date_order: meter.date_order, ..TableOptions::default() })?;
    let (from, last_day) = (table.column(FROM)?, table.find(LAST_DAY)?);
    let to = last_day.map_or_else(|| table.column(TO), Ok)?;
    let mut rows = Vec::new();
    while table.advance()? {
        rows.push((day(&table, from)?..day(&table, to)?, table.line()));
        limits::BILLING_PERIODS.check(rows.len())?;
    }
    let name = table.name();
    ensure!(!rows.is_empty(), "{name} has no periods");
    rows.sort_by_key(|(days, _)| days.start);

    // Bills print the last day of a period as its end. That shows when each period starts on the day after.
    let follow = |pair: &[(Days, u64)]| pair[0].0.end.tomorrow().ok() == Some(pair[1].0.start);
    let meet = |pair: &[(Days, u64)]| pair[0].0.end == pair[1].0.start;
    let ends_are_last_days = rows.windows(2).any(follow) && !rows.windows(2).any(meet);
    if last_day.is_some() || ends_are_last_days {
        rows.iter_mut().try_for_each(|(days, _)| days.end.tomorrow().map(|end| days.end = end))?;
    }
    if last_day.is_none() && (ends_are_last_days || !rows.windows(2).any(meet)) {
        let column = &table.columns()[to].name;
        let taken = if ends_are_last_days {
            "a period's last day"
        } else {
            "the day after a period; call it last_day if it is within"
        };
        note(format_args!("{name}: {column:?} is taken for {taken}"));
    }
    if let Some((_, line)) = rows.iter().find(|(days, _)| days.is_empty()) {
        bail!("{name}, line {line}: the period does not end after it starts");
    }
    if let Some([(_, one), (later, other)]) = rows.windows(2).find(|pair| pair[1].0.start < pair[0].0.end) {
        bail!("{name}: the periods on lines {one} and {other} overlap on {}", later.start);
    }
    Ok(rows.into_iter().map(|(days, _)| days).collect())
}

fn day(table: &Table, column: usize) -> Result<Date> {
    let clock = table
        .cell(column)
        .split_once(':')
        .map(|(before, after)| (before.ends_with("00") || before.ends_with(" 0"), after));
    match clock {
        None => table.date(column),
        Some((true, minutes)) if minutes.starts_with("00") => table.date(column),
        Some(_) => Err(table.error(column, "has a time of day, but a billing period is made of whole days")),
    }
}
