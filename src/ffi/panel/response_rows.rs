//! Site profiling: the results of grading.

use std::ffi::c_char;

use crate::profile::Total;
use crate::profile::response::{Cluster, Compliance, Grade, Note, Row, Sums, Trial};

/// No grade: the meter gave too little to judge by.
pub const GRIDLENS_RESPONSE_GRADE_NO_DATA: u32 = 0;
/// No grade: the site has no usable history.
pub const GRIDLENS_RESPONSE_GRADE_NO_BASELINE: u32 = 1;
/// The site cut less than 0.3 of what was required.
pub const GRIDLENS_RESPONSE_GRADE_NONE: u32 = 2;
/// It cut more than that, but not enough.
pub const GRIDLENS_RESPONSE_GRADE_PARTIAL: u32 = 3;
/// It cut what was required, or 0.9 of its load.
pub const GRIDLENS_RESPONSE_GRADE_FULL: u32 = 4;

/// There is a grade, and both ends of the saving's interval give it.
pub const GRIDLENS_RESPONSE_NOTE_CONFIDENT: u32 = 0;
/// Under 80 % of the ordered hours were measured.
pub const GRIDLENS_RESPONSE_NOTE_LOW_COVERAGE: u32 = 1;
/// The meter read zero or less.
pub const GRIDLENS_RESPONSE_NOTE_NO_LOAD: u32 = 2;
/// There are too few reference days.
pub const GRIDLENS_RESPONSE_NOTE_FEW_REFERENCE_DAYS: u32 = 3;
/// The baseline is under 0.5 % of capacity.
pub const GRIDLENS_RESPONSE_NOTE_TINY_BASELINE: u32 = 4;
/// The meter was silent, and the options count that as compliance.
pub const GRIDLENS_RESPONSE_NOTE_SILENT: u32 = 5;
/// The history is too short to test the baseline.
pub const GRIDLENS_RESPONSE_NOTE_UNTESTED: u32 = 6;
/// The required cut is too small to tell from the site's ordinary variation.
pub const GRIDLENS_RESPONSE_NOTE_CUT_TOO_SMALL: u32 = 7;
/// Ordinary variation could change the grade.
pub const GRIDLENS_RESPONSE_NOTE_NEAR_BOUNDARY: u32 = 8;
/// The meter read zero or less for hours, or stood still all day, which is not its habit.
pub const GRIDLENS_RESPONSE_NOTE_SUSPECT_METER: u32 = 9;
/// The site's own cut would give another grade than its cluster's.
pub const GRIDLENS_RESPONSE_NOTE_UNLIKE_CLUSTER: u32 = 10;
/// A lone high reading under the order was taken for a fault, though it could have been real.
pub const GRIDLENS_RESPONSE_NOTE_LONE_SPIKE: u32 = 11;

/// Every day was judged, and graded full.
pub const GRIDLENS_RESPONSE_COMPLIANCE_COMPLIED: u32 = 0;
/// No day failed, but some could not be judged.
pub const GRIDLENS_RESPONSE_COMPLIANCE_NOT_JUDGED: u32 = 1;
/// Some day was graded none or partial.
pub const GRIDLENS_RESPONSE_COMPLIANCE_FAILED: u32 = 2;

fn grade_constant(grade: Grade) -> u32 {
    match grade {
        Grade::NoData => GRIDLENS_RESPONSE_GRADE_NO_DATA,
        Grade::NoBaseline => GRIDLENS_RESPONSE_GRADE_NO_BASELINE,
        Grade::None => GRIDLENS_RESPONSE_GRADE_NONE,
        Grade::Partial => GRIDLENS_RESPONSE_GRADE_PARTIAL,
        Grade::Full => GRIDLENS_RESPONSE_GRADE_FULL,
    }
}

fn note_constant(note: Note) -> u32 {
    match note {
        Note::Confident => GRIDLENS_RESPONSE_NOTE_CONFIDENT,
        Note::LowCoverage => GRIDLENS_RESPONSE_NOTE_LOW_COVERAGE,
        Note::NoLoad => GRIDLENS_RESPONSE_NOTE_NO_LOAD,
        Note::FewReferenceDays => GRIDLENS_RESPONSE_NOTE_FEW_REFERENCE_DAYS,
        Note::TinyBaseline => GRIDLENS_RESPONSE_NOTE_TINY_BASELINE,
        Note::Silent => GRIDLENS_RESPONSE_NOTE_SILENT,
        Note::Untested => GRIDLENS_RESPONSE_NOTE_UNTESTED,
        Note::CutTooSmall => GRIDLENS_RESPONSE_NOTE_CUT_TOO_SMALL,
        Note::NearBoundary => GRIDLENS_RESPONSE_NOTE_NEAR_BOUNDARY,
        Note::SuspectMeter => GRIDLENS_RESPONSE_NOTE_SUSPECT_METER,
        Note::LoneSpike => GRIDLENS_RESPONSE_NOTE_LONE_SPIKE,
        Note::UnlikeCluster => GRIDLENS_RESPONSE_NOTE_UNLIKE_CLUSTER,
    }
}

/// One site under one order on one day. A number that could not be found is NaN. Its texts are static.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_row {
    /// The site's number.
    pub site: u32,
    /// The day, as YYYYMMDD.
    pub date: i32,
    /// A `GRIDLENS_RESPONSE_GRADE_` constant.
    pub grade: u32,
    /// A `GRIDLENS_RESPONSE_NOTE_` constant: that the grade is confident, or why not.
    pub note: u32,
    /// The grade as the tool writes it, such as "no_data".
    pub grade_name: *const c_char,
    /// The note in words; empty when the grade is confident.
    pub note_words: *const c_char,
    /// 1 - load / baseline. It is negative when the site drew more than usual, and above 1 when it exported.
    pub cut: f64,
    /// What the order required.
    pub required_cut: f64,
    /// Mean power over the measured part of the ordered hours.
    pub load_kw: f64,
    /// What it would have drawn over the same hours without the order.
    pub baseline_kw: f64,
    /// The baseline's RMS error on past days, as a share of it.
    pub baseline_error: f64,
    /// The share of the ordered hours that was measured.
    pub coverage: f64,
    /// The hours for which the order holds that day: a whole day has 23 or 25 when the clocks change.
    pub hours: f64,
    /// The number of the order that bound the site.
    pub order: u32,
    /// How many days the baseline rests on.
    pub reference_days: u32,
    /// Its position in the list of clusters, or -1.
    pub cluster: i64,
    /// How far the mean load was above what the order allowed; negative when it was below.
    pub excess_kw: f64,
    /// The readings under the order that were impossible or faults, and count as not measured.
    pub impossible_readings: u64,
    /// 1 if the adaptive baseline had to do without weather, else 0.
    pub lacks_weather: u64,
    /// The start of the first interval of that day in which the order holds, as YYYYMMDDhhmm.
    pub from: i64,
    /// The end of the last. A whole day ends at the next midnight.
    pub to: i64,
    /// (`baseline_kw` - `load_kw`) x `hours`, if the row has a cut. It may be negative.
    pub saved_kwh: f64,
    /// The low end of its 90 % interval.
    pub saved_low_kwh: f64,
    /// The high end.
    pub saved_high_kwh: f64,
}

impl From<&Row> for gridlens_response_row {
    fn from(row: &Row) -> Self {
        Self {
            site: row.site as u32,
            date: row.date.digits(),
            grade: grade_constant(row.grade),
            note: note_constant(row.note),
            grade_name: row.grade.c_name().as_ptr(),
            note_words: row.note.c_words().as_ptr(),
            cut: row.cut,
            required_cut: row.required_cut,
            load_kw: row.load_kw,
            baseline_kw: row.baseline_kw,
            baseline_error: row.baseline_error,
            coverage: row.coverage,
            hours: row.hours,
            order: row.order as u32,
            reference_days: row.reference_days as u32,
            cluster: row.cluster.map_or(-1, |cluster| cluster as i64),
            excess_kw: row.excess_kw(),
            impossible_readings: row.impossible_readings as u64,
            lacks_weather: row.lacks_weather.into(),
            from: row.from.digits(),
            to: row.to.digits(),
            saved_kwh: row.saved_kwh(),
            saved_low_kwh: row.saved_low_kwh(),
            saved_high_kwh: row.saved_high_kwh(),
        }
    }
}

/// The sums of one site, day, region or industry, or of all. Counts are of rows, unless they say otherwise.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_total {
    /// The site of the group's first row, whose region or industry is the group's.
    pub site: u32,
    /// The day of the group's first row.
    pub date: i32,
    /// Those graded full.
    pub full: u32,
    /// Those graded partial.
    pub partial: u32,
    /// Those graded none.
    pub none: u32,
    /// Those with too little data.
    pub no_data: u32,
    /// Those with no baseline.
    pub no_baseline: u32,
    /// Those graded none or partial with confidence.
    pub confident_failures: u32,
    /// The energy drawn on the days that have a cut.
    pub load_kwh: f64,
    /// The energy of their baselines.
    pub baseline_kwh: f64,
    /// 1 - load / baseline; NaN when no day has a cut.
    pub cut: f64,
    /// `baseline_kwh` less `load_kwh`.
    pub saved_kwh: f64,
    /// A `GRIDLENS_RESPONSE_COMPLIANCE_` constant. By site, it says whether the site complied.
    pub compliance: u32,
    /// The sites that complied on the group's days.
    pub sites_complied: u32,
    /// The sites that did not fail on those days, but could not be judged on some.
    pub sites_not_judged: u32,
    /// The sites that failed on any of them.
    pub sites_failed: u32,
    /// The position in the list of rows of the worst day: the failure with the largest `excess_kw`; without one, a day
    /// that was not judged; without one, the narrowest success.
    pub worst_row: u64,
    /// The sum of the low ends of the savings' intervals.
    pub saved_low_kwh: f64,
    /// The sum of their high ends. Errors at different sites partly cancel, so these two err on the wide side.
    pub saved_high_kwh: f64,
    /// The rows whose adaptive baseline had to do without weather.
    pub without_weather: u64,
}

impl From<&Total<Sums>> for gridlens_response_total {
    fn from(Total { site, date, sums }: &Total<Sums>) -> Self {
        Self {
            site: *site as u32,
            date: date.digits(),
            full: sums.count(Grade::Full) as u32,
            partial: sums.count(Grade::Partial) as u32,
            none: sums.count(Grade::None) as u32,
            no_data: sums.count(Grade::NoData) as u32,
            no_baseline: sums.count(Grade::NoBaseline) as u32,
            confident_failures: sums.confident_failures as u32,
            load_kwh: sums.load_kwh,
            baseline_kwh: sums.baseline_kwh,
            cut: sums.cut(),
            saved_kwh: sums.saved_kwh(),
            compliance: match sums.compliance() {
                Compliance::Complied => GRIDLENS_RESPONSE_COMPLIANCE_COMPLIED,
                Compliance::NotJudged => GRIDLENS_RESPONSE_COMPLIANCE_NOT_JUDGED,
                Compliance::Failed => GRIDLENS_RESPONSE_COMPLIANCE_FAILED,
            },
            sites_complied: sums.sites_with(Compliance::Complied) as u32,
            sites_not_judged: sums.sites_with(Compliance::NotJudged) as u32,
            sites_failed: sums.sites_with(Compliance::Failed) as u32,
            worst_row: sums.worst_row as u64,
            saved_low_kwh: sums.saved_low_kwh,
            saved_high_kwh: sums.saved_high_kwh,
            without_weather: sums.without_weather as u64,
        }
    }
}

/// A kind of response on one day.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_cluster {
    /// The day, as YYYYMMDD.
    pub date: i32,
    /// A `GRIDLENS_RESPONSE_GRADE_` constant, from its members' median cut.
    pub grade: u32,
    /// How many sites it holds.
    pub sites: u64,
    /// Its members' median cut.
    pub cut: f64,
    /// Its mean ratios, NaN for one that was screened out: the day's energy over that of the days before the order, of
    /// last week, of last month and of the same day last month; the month's mean over last month's peak day; the day's
    /// mean power over that of the week before the order, and of last week.
    pub centre: [f64; 7],
}

impl From<&Cluster> for gridlens_response_cluster {
    fn from(&Cluster { date, sites, cut, grade, centre }: &Cluster) -> Self {
        Self { date: date.digits(), grade: grade_constant(grade), sites: sites as u64, cut, centre }
    }
}

/// How well one number of clusters fits one day.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_trial {
    /// The day, as YYYYMMDD.
    pub date: i32,
    /// The number of clusters.
    pub k: u32,
    /// The mean silhouette.
    pub silhouette: f64,
    /// The sum of squared distances to the centres, in standard deviations.
    pub sse: f64,
    /// 1 for the number that was chosen, else 0.
    pub chosen: u64,
}

impl From<&Trial> for gridlens_response_trial {
    fn from(&Trial { date, k, silhouette, sse, chosen }: &Trial) -> Self {
        Self { date: date.digits(), k: k as u32, silhouette, sse, chosen: chosen.into() }
    }
}
