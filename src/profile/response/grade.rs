//! The verdict on one site, order and day.

use std::ffi::CStr;

use crate::profile::panel::{Date, Time};

/// A shut plant still draws its standby load, so a cut this deep meets any order.
const DEEPEST_REQUIRED_CUT: f64 = 0.9;
/// Less of the required cut than this is no response at all.
const PARTIAL_SHARE: f64 = 0.3;
/// Load is held in single precision; a cut exactly on a boundary must not fall short by rounding.
const ROUNDING: f64 = 1e-6;

/// How far a site complied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    /// The meter gave too little to judge by.
    NoData,
    /// The site has no usable history.
    NoBaseline,
    /// It cut less than 0.3 of what was required.
    None,
    /// It cut more than that, but not enough.
    Partial,
    /// It cut what was required.
    Full,
}

impl Grade {
    pub(super) fn of(cut: f64, required_cut: f64) -> Self {
        if cut + ROUNDING >= required_cut.min(DEEPEST_REQUIRED_CUT) {
            Self::Full
        } else if cut + ROUNDING >= PARTIAL_SHARE * required_cut {
            Self::Partial
        } else {
            Self::None
        }
    }

    /// `no_data`, `no_baseline`, `none`, `partial` or `full`.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().unwrap_or_default()
    }

    pub(crate) fn c_name(self) -> &'static CStr {
        match self {
            Self::NoData => c"no_data",
            Self::NoBaseline => c"no_baseline",
            Self::None => c"none",
            Self::Partial => c"partial",
            Self::Full => c"full",
        }
    }
}

/// Whether a site met its orders over a period. The variants are ordered from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Compliance {
    /// Every day was judged, and graded `full`.
    Complied,
    /// No day failed, but some could not be judged.
    NotJudged,
    /// Some day was graded `none` or `partial`.
    Failed,
}

impl Compliance {
    /// `complied`, `not_judged` or `failed`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complied => "complied",
            Self::NotJudged => "not_judged",
            Self::Failed => "failed",
        }
    }
}

/// Why a site has no grade, or why its grade is not confident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// The grade is confident.
    Confident,
    /// Under 80 % of the ordered hours were measured.
    LowCoverage,
    /// The meter read zero or less.
    NoLoad,
    /// There are too few reference days.
    FewReferenceDays,
    /// The baseline is under 0.5 % of capacity.
    TinyBaseline,
    /// The meter was silent, and the options count that as compliance.
    Silent,
    /// The history is too short for a back-test.
    Untested,
    /// The required cut is within the site's ordinary variation.
    CutTooSmall,
    /// Ordinary variation could change the grade.
    NearBoundary,
    /// The meter read zero or less for hours, or stood still all day, which is not its habit.
    SuspectMeter,
    /// The site's cluster has another grade than its own cut would give.
    UnlikeCluster,
    /// A lone high reading under the order was taken for a fault, though it could have been real.
    LoneSpike,
}

impl Note {
    /// The note in words; empty for [`Note::Confident`].
    pub fn words(self) -> &'static str {
        self.c_words().to_str().unwrap_or_default()
    }

    pub(crate) fn c_words(self) -> &'static CStr {
        match self {
            Self::Confident => c"",
            Self::LowCoverage => c"under 80 % of the ordered hours were measured",
            Self::NoLoad => c"the meter read no load all day",
            Self::FewReferenceDays => c"too few earlier days of this kind to compare with",
            Self::TinyBaseline => c"the usual load is under 0.5 % of capacity",
            Self::Silent => c"the meter was silent, which is counted as a full cut",
            Self::Untested => c"the history is too short to test the baseline",
            Self::CutTooSmall => c"the required cut is too small to tell from this site's ordinary variation",
            Self::NearBoundary => c"this site's ordinary variation could change the grade",
            Self::SuspectMeter => c"the meter read zero or less for hours, or stood still: that is not its habit",
            Self::UnlikeCluster => c"the site's own cut would give another grade than its cluster's",
            Self::LoneSpike => c"a lone reading of over three times the site's peaks was left out",
        }
    }
}

/// One site under one order on one day. A number that could not be found is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The site's position in the panel.
    pub site: usize,
    /// The day.
    pub date: Date,
    /// The start of the first interval of that day in which the order holds.
    pub from: Time,
    /// The end of the last. A whole day ends at the next midnight.
    pub to: Time,
    /// The position in the panel of the order that bound it.
    pub order: usize,
    /// What that order required.
    pub required_cut: f64,
    /// The verdict.
    pub grade: Grade,
    /// Why there is no grade, or no confident one.
    pub note: Note,
    /// 1 − load / baseline. It is negative when the site drew more than usual, and above 1 when it exported.
    pub cut: f64,
    /// Mean power over the measured part of the ordered hours.
    pub load_kw: f64,
    /// What it would have drawn over the same hours without the order.
    pub baseline_kw: f64,
    /// The low end of the baseline's 90 % interval, if the row has a cut.
    pub baseline_low_kw: f64,
    /// Its high end.
    pub baseline_high_kw: f64,
    /// The baseline's RMS error on past days, as a share of it.
    pub baseline_error: f64,
    /// What the control sites added to the baseline.
    pub controls_kw: f64,
    /// The share of the ordered hours that was measured.
    pub coverage: f64,
    /// The hours for which the order holds that day, as they really pass: a whole day has 23 or 25 when the clocks change.
    pub hours: f64,
    /// How many days the baseline rests on.
    pub reference_days: usize,
    /// The readings under the order that were impossible or faults, and count as not measured.
    pub impossible_readings: usize,
    /// Whether the adaptive baseline had to do without weather.
    pub lacks_weather: bool,
    /// Its position in [`Response::clusters`](super::Response::clusters), if it was clustered.
    pub cluster: Option<usize>,
}

impl Row {
    /// Whether there is a grade, and both ends of the baseline's interval give it.
    pub fn is_confident(&self) -> bool {
        self.note == Note::Confident
    }

    /// The energy that was not drawn. It is negative when the site drew more than its baseline, and NaN without a cut.
    pub fn saved_kwh(&self) -> f64 {
        if self.cut.is_nan() { f64::NAN } else { (self.baseline_kw - self.load_kw) * self.hours }
    }

    /// The low end of its 90 % interval.
    pub fn saved_low_kwh(&self) -> f64 {
        (self.baseline_low_kw - self.load_kw) * self.hours
    }

    /// The high end.
    pub fn saved_high_kwh(&self) -> f64 {
        (self.baseline_high_kw - self.load_kw) * self.hours
    }

    /// Whether the site met its order on this day.
    pub fn compliance(&self) -> Compliance {
        match self.grade {
            Grade::Full => Compliance::Complied,
            Grade::NoData | Grade::NoBaseline => Compliance::NotJudged,
            Grade::None | Grade::Partial => Compliance::Failed,
        }
    }

    /// How far the mean load was above what the order allowed; negative when it was below.
    pub fn excess_kw(&self) -> f64 {
        self.load_kw - (1.0 - self.required_cut) * self.baseline_kw
    }
}
