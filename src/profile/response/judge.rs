//! Grades one site on one day.

use super::grade::{Grade, Note, Row};
use super::reference::{Baseline, Reference};
use crate::profile::baseline::LEAST_REFERENCE_DAYS;
use crate::profile::panel::{Date, DayLoad, Panel};

/// A site that usually draws less of its capacity than this has no production to cut.
const LEAST_BASELINE_SHARE: f64 = 0.005;
/// A grade must survive this many of the baseline's RMS errors, which covers about 95 % of ordinary days.
const ERRORS: f64 = 2.0;
/// Generation may be larger than the connection, but an export of this many times the capacity is a faulty reading.
const MOST_EXPORT: f64 = 2.0;
/// A meter silent for longer than this is gone, not resting.
const SILENT_DAYS: i32 = 30;

/// Grades a site under the order that `order` numbers.
pub(super) fn judge(
    panel: &Panel,
    site: usize,
    date: Date,
    order: usize,
    reference: &Reference,
    silent_is_full: bool,
) -> Row {
    let (read, class) = (panel.day(site, date), panel.class(site, date));
    let capacity_kw = panel.sites()[site].capacity_kw.unwrap_or(reference.peak_kw);
    // A failing meter often reports zeros or less, which must no more pass for a cut than a gap does.
    let doubts_zeros = !silent_is_full && !reference.often_reads_zero;
    let most_export_kw = if reference.often_exports { MOST_EXPORT * capacity_kw.max(reference.peak_kw) } else { 0.0 };
    let is_doubted = |kw: f32| (kw == 0.0 && doubts_zeros) || f64::from(-kw) > most_export_kw;
    let load = if read.is_usable() { read.without_hours(is_doubted) } else { read };
    let baseline = reference.baseline(class, &load);
    let enough_days = baseline.n_days >= LEAST_REFERENCE_DAYS;
    let mut row = Row {
        site,
        date,
        order,
        required_cut: panel.orders()[order].required_cut,
        grade: Grade::NoData,
        note: Note::LowCoverage,
        cut: f64::NAN,
        load_kw: load.mean_kw,
        baseline_kw: if enough_days { baseline.mean_kw } else { f64::NAN },
        baseline_error: reference.error(class),
        coverage: load.coverage,
        hours: load.length_hours,
        reference_days: baseline.n_days,
        impossible_readings: read.impossible.into(),
        cluster: None,
    };
    (row.grade, row.note) = if silent_is_full && fell_silent(panel, site, date, &load) {
        (Grade::Full, Note::Silent)
    } else if !load.is_covered() {
        (Grade::NoData, if read.is_covered() { Note::SuspectMeter } else { Note::LowCoverage })
    } else if !load.is_usable() {
        (Grade::NoData, Note::NoLoad)
    } else if !enough_days {
        (Grade::NoBaseline, Note::FewReferenceDays)
    } else if baseline.mean_kw <= 0.0 || baseline.mean_kw < LEAST_BASELINE_SHARE * capacity_kw {
        (Grade::NoBaseline, Note::TinyBaseline)
    } else {
        row.cut = 1.0 - load.mean_kw / baseline.mean_kw;
        (Grade::of(row.cut, row.required_cut), doubt(&row, &load, &baseline, reference))
    };
    row
}

/// Whether a site that had load lately shows none, on a day that the panel's data has reached. A meter that sends
/// error codes is not silent.
fn fell_silent(panel: &Panel, site: usize, date: Date, load: &DayLoad) -> bool {
    !load.has_load()
        && load.impossible == 0
        && panel.has_load_on(date)
        && (date - SILENT_DAYS).through(date - 1).any(|day| panel.day(site, day).has_load())
}

fn doubt(row: &Row, load: &DayLoad, baseline: &Baseline, reference: &Reference) -> Note {
    let margin = ERRORS * row.baseline_error;
    let kept = 1.0 - row.cut;
    let grade_at = |factor: f64| {
        // Load varies in proportion to itself, but the weather moves a site's own generation however little it draws.
        let kept = if reference.often_exports { kept.clamp(0.0, 1.0) + (factor - 1.0) } else { kept * factor };
        Grade::of(1.0 - kept, row.required_cut)
    };
    if load.constant && !baseline.ever_stood_still {
        Note::SuspectMeter
    } else if margin.is_nan() {
        Note::Untested
    } else if grade_at(1.0 - margin) == grade_at(1.0 + margin) {
        Note::Confident
    } else if row.required_cut < margin {
        Note::CutTooSmall
    } else {
        Note::NearBoundary
    }
}
