//! The tables of `gridlens profile response`: its rows, their sums, and their audit trail.

use std::fmt::Write;

use anyhow::Result;
use gridlens::Control;
use gridlens::profile::response::{Compliance, Corrections, Grade, Response, Row};
use gridlens::profile::{Panel, Time};

use super::groups::By;
use crate::output::{Cell, CsvWriter, Listing, Output, row};

const NO_WEATHER: &str = "no weather for these hours";
/// A milliwatt, so that sums of the audit trail come out to the watt.
const TRAIL_DECIMALS: u8 = 6;

/// A row's note, and that it lacks weather.
pub fn note_of(row: &Row) -> String {
    let parts = [row.note.words(), if row.lacks_weather { NO_WEATHER } else { "" }];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

/// Three decimals, or as many more as give a home's load six digits.
fn decimals(kw: f64) -> u8 {
    3 + [100.0, 10.0, 1.0].iter().filter(|&&bound| kw.abs() < bound).count() as u8
}

/// The text of the last time that was asked for, which most rows share with the one before.
#[derive(Default)]
struct Spelling(Option<Time>, String);

impl Spelling {
    fn of(&mut self, time: Time) -> &str {
        if self.0.replace(time) != Some(time) {
            self.1 = time.to_string();
        }
        &self.1
    }
}

pub fn write_rows(output: Output, found: &Response, levels: &[String]) -> Result<()> {
    const COLUMNS: &str = "site date grade cut baseline_kw load_kw required_cut confident note baseline_error coverage \
        reference_days industry region level cluster from to saved_kwh saved_low_kwh saved_high_kwh hours \
        impossible_readings";
    let (mut csv, mut from, mut to) =
        (CsvWriter::new(output, COLUMNS.split(' ')), Spelling::default(), Spelling::default());
    for day in found.rows().chunk_by(|a, b| a.date == b.date) {
        let date = day[0].date.to_string();
        for row in day {
            let (site, places) = (&found.sites()[row.site], decimals(row.baseline_kw.min(row.load_kw)));
            csv.text(&site.id).text(&date).text(row.grade.name()).number(row.cut, 4);
            csv.number(row.baseline_kw, places).number(row.load_kw, places).exact(row.required_cut);
            csv.integer(row.is_confident().into()).text(&note_of(row)).number(row.baseline_error, 4);
            csv.number(row.coverage, 3).integer(row.reference_days as i64).text(&site.industry).text(&site.region);
            csv.text(levels.get(row.order).map_or("", String::as_str));
            csv.number(row.cluster.map_or(f64::NAN, |cluster| cluster as f64), 0)
                .text(from.of(row.from))
                .text(to.of(row.to));
            csv.number(row.saved_kwh(), places)
                .number(row.saved_low_kwh(), places)
                .number(row.saved_high_kwh(), places);
            csv.number(row.hours, 6).integer(row.impossible_readings as i64).end_row()?;
        }
    }
    csv.finish()
}

/// Writes a row for each interval under an order.
pub fn write_curves(output: Output, panel: &Panel, found: &Response, control: &Control) -> Result<()> {
    /// The trails that are held at once, and those of them that one thread finds.
    const BATCH_ROWS: usize = 1024;
    const TASK_ROWS: usize = 64;

    let columns = "site from timestamp load_kw baseline_kw days_used day_weights usual_kw".split(' ');
    let (mut csv, n_rows) = (CsvWriter::new(output, columns.chain(Corrections::NAMES)), found.rows().len());
    let (mut days, mut weights) = (String::new(), String::new());
    for (batch, rows) in found.rows().chunks(BATCH_ROWS).enumerate() {
        let (first, control) = (batch * BATCH_ROWS, control.stage(batch, n_rows.div_ceil(BATCH_ROWS)));
        let end = first + rows.len();
        let trails = control.map((first..end).step_by(TASK_ROWS), |start, _| {
            (start..end.min(start + TASK_ROWS)).map(|row| found.trail(panel, row)).collect::<gridlens::Result<Vec<_>>>()
        })?;
        for (row, trail) in rows.iter().zip(trails.into_iter().flatten()) {
            days.clear();
            weights.clear();
            for day in &trail.days {
                write!(days, "{} ", day.date)?;
                write!(weights, "{:.7} ", day.weight)?;
            }
            let from = row.from.to_string();
            for point in trail.points {
                csv.text(&found.sites()[row.site].id).text(&from).text(&point.time.to_string());
                csv.number(point.load_kw, TRAIL_DECIMALS).number(point.baseline_kw, TRAIL_DECIMALS);
                csv.text(days.trim_end()).text(weights.trim_end()).number(point.usual_kw, TRAIL_DECIMALS);
                point
                    .corrections
                    .values()
                    .iter()
                    .fold(&mut csv, |csv, &kw| csv.number(kw, TRAIL_DECIMALS))
                    .end_row()?;
            }
        }
    }
    csv.finish()
}

pub fn totals(found: &Response, by: By) -> Result<Listing> {
    let mut columns = vec!["days", "days_full", "days_partial", "days_none", "days_failed", "days_failed_confidently"];
    columns.extend(["days_not_judged", "load_kwh", "baseline_kwh", "cut"]);
    let mut unjudged: Vec<Option<&Row>> = Vec::new();
    if by == By::Site {
        columns.extend(["verdict", "not_judged_because"]);
        unjudged.resize(found.sites().len(), None);
        for row in found.rows().iter().filter(|row| row.compliance() == Compliance::NotJudged) {
            unjudged[row.site].get_or_insert(row);
        }
    }
    columns.extend(["saved_kwh", "saved_low_kwh", "saved_high_kwh"]);
    Ok(by.listing(&found.totals(by.grouping())?, found.sites(), &columns, |total| {
        let (sums, kwh) = (&total.sums, |kwh: f64| Cell::number(kwh, 3));
        let mut cells = row![sums.days(), sums.count(Grade::Full), sums.count(Grade::Partial), sums.count(Grade::None)];
        cells.extend(row![sums.failed(), sums.confident_failures, sums.unjudged()]);
        cells.extend([kwh(sums.load_kwh), kwh(sums.baseline_kwh), Cell::number(sums.cut(), 4)]);
        if let Some(unjudged) = unjudged.get(total.site) {
            cells.extend(row![sums.compliance().name(), unjudged.map(|row| row.note.words())]);
        }
        // With no row to judge by, nothing is known of the saving, which is not the same as none.
        let saved_kwh = [sums.saved_kwh(), sums.saved_low_kwh, sums.saved_high_kwh];
        cells.extend(saved_kwh.map(|saved| kwh(if sums.cut().is_nan() { f64::NAN } else { saved })));
        cells
    }))
}
