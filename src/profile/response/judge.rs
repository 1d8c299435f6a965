//! Grades one site under one order on one day.

use super::adaptive::{self, Borrowing, Plan};
use super::case::{Case, Estimate};
use super::grade::{Grade, Note, Row};
use super::median;
use super::options::Estimator;
use super::past::Past;
use super::today::Today;
use crate::base::{Result, memory};
use crate::profile::panel::{Date, DayLoad, Panel, Reach, Time, mean_present};

/// A site that usually draws less of its capacity than this has no production to cut.
const LEAST_BASELINE_SHARE: f64 = 0.005;
/// A baseline that could not be tested is taken to be right within this share of itself.
const UNTESTED_MARGIN: f64 = 0.5;
/// A meter silent for longer than this is gone, not resting.
const SILENT_DAYS: i32 = 30;

/// Grades cases one after another. Those of one site are quickest together, and in order of time.
pub(super) struct Judge<'a> {
    past: Past<'a>,
    estimator: Estimator,
    silent_is_full: bool,
}

/// A row, and what it was made from.
pub(super) struct Judged {
    pub row: Row,
    pub today: Today,
    pub estimate: Estimate,
    /// The length of an interval.
    pub minutes: i32,
}

impl<'a> Judge<'a> {
    /// `last` is the last day that it will be asked about.
    pub fn new(panel: &'a Panel, estimator: Estimator, silent_is_full: bool, last: Date) -> Self {
        Self { past: Past::new(panel, last), estimator, silent_is_full }
    }

    pub fn judge(&mut self, case: &Case, borrowing: Borrowing) -> Result<Judged> {
        let (&Case { site, date, ref hours, .. }, panel, past) = (case, self.past.panel, &mut self.past);
        // A site without load has no intervals, so any will do that fit the hours.
        let fits = |minutes: &i32| hours.fit(*minutes);
        let minutes = panel.interval_minutes(site).filter(fits).or([60, 15].into_iter().find(fits)).unwrap_or(1);
        let read = |past: &Past| Today::of(past, date, hours, self.silent_is_full);
        let (today, estimate) = match self.estimator {
            Estimator::Adaptive => {
                let plan = Plan::of(panel, case);
                plan.prepare(past, site, minutes)?;
                (read(past), adaptive::estimate(past, &plan, borrowing))
            }
            Estimator::Median => {
                past.turn_to(site, date, minutes, Reach::OrderedDays, median::FREE_DAYS)?;
                let today = read(past);
                let estimate = median::estimate(past, case, &today);
                (today, estimate)
            }
            Estimator::Market(rule) => {
                past.turn_to(site, date, minutes, Reach::OrderedDays, rule.free_days())?;
                past.hide_unsound(date)?;
                (read(past), rule.estimate(past, case))
            }
        };
        let row = self.grade(case, &today, &estimate);
        memory::check()?;
        Ok(Judged { row, today, estimate, minutes })
    }

    fn grade(&self, case: &Case, today: &Today, estimate: &Estimate) -> Row {
        let (&Case { site, date, order, ref hours }, Past { panel, minutes, .. }) = (case, &self.past);
        let baseline_kw = mean_present(today.compared_cells(*minutes).map(|cell| estimate.kw(cell)));
        let mut row = Row {
            site,
            date,
            from: Time::midnight(date) + hours.start(),
            to: Time::midnight(date) + hours.end(),
            order,
            required_cut: panel.orders()[order].required_cut,
            grade: Grade::NoData,
            note: Note::LowCoverage,
            cut: f64::NAN,
            load_kw: today.load_kw,
            baseline_kw,
            baseline_low_kw: f64::NAN,
            baseline_high_kw: f64::NAN,
            baseline_error: estimate.doubt.map_or(f64::NAN, |doubt| doubt.error.at(baseline_kw) / baseline_kw),
            controls_kw: estimate.corrections.controls_kw,
            coverage: today.coverage,
            hours: today.ordered.len() as f64 * f64::from(*minutes) / 60.0,
            reference_days: estimate.days.len(),
            impossible_readings: today.dropped,
            lacks_weather: estimate.lacks_weather,
            cluster: None,
        };
        (row.grade, row.note) = if self.silent_is_full && fell_silent(panel, site, date, &today.day) {
            (Grade::Full, Note::Silent)
        } else if !today.is_covered() {
            (Grade::NoData, if today.was_covered { Note::SuspectMeter } else { Note::LowCoverage })
        } else if !today.day.has_load() {
            (Grade::NoData, Note::NoLoad)
        } else if baseline_kw.is_nan() {
            (Grade::NoBaseline, Note::FewReferenceDays)
        } else if self.is_tiny(baseline_kw) {
            (Grade::NoBaseline, Note::TinyBaseline)
        } else {
            let margins_kw =
                estimate.doubt.map(|doubt| [doubt.below, doubt.above].map(|margin| margin.at(baseline_kw)));
            let [below_kw, above_kw] = margins_kw.unwrap_or([UNTESTED_MARGIN * baseline_kw; 2]);
            (row.baseline_low_kw, row.baseline_high_kw) = (baseline_kw - below_kw, baseline_kw + above_kw);
            row.cut = 1.0 - today.load_kw / baseline_kw;
            (Grade::of(row.cut, row.required_cut), self.note(&row, today, estimate))
        };
        row
    }

    fn is_tiny(&self, baseline_kw: f64) -> bool {
        baseline_kw <= 0.0 || baseline_kw < LEAST_BASELINE_SHARE * self.past.habits.capacity_kw
    }

    /// Why a row's grade is not confident, if it is not.
    fn note(&self, row: &Row, today: &Today, estimate: &Estimate) -> Note {
        // A tiny baseline can show that nothing was cut, but not what share was.
        let grade_at = |baseline_kw: f64| match self.is_tiny(baseline_kw) {
            true if row.load_kw < baseline_kw => Grade::NoBaseline,
            true => Grade::None,
            false => Grade::of(1.0 - row.load_kw / baseline_kw, row.required_cut),
        };
        let outlines = estimate.days.iter().filter_map(|day| self.past.outline(day.date));
        if today.day.constant && outlines.clone().all(|day| day.low_kw != day.high_kw) {
            Note::SuspectMeter
        } else if today.has_fault {
            Note::LoneSpike
        } else if estimate.doubt.is_none() {
            Note::Untested
        } else if grade_at(row.baseline_low_kw) == grade_at(row.baseline_high_kw) {
            Note::Confident
        } else if 2.0 * row.required_cut * row.baseline_kw < row.baseline_high_kw - row.baseline_low_kw {
            Note::CutTooSmall
        } else {
            Note::NearBoundary
        }
    }
}

/// Whether a site that had load lately shows none, on a day that the panel's data has reached. A meter that sends
/// error codes is not silent.
fn fell_silent(panel: &Panel, site: usize, date: Date, load: &DayLoad) -> bool {
    !load.has_load()
        && load.impossible == 0
        && panel.has_load_on(date)
        && (date - SILENT_DAYS).through(date - 1).any(|day| panel.day(site, day).has_load())
}
