//! The verdict on one site and day, and sums of verdicts.

use std::ffi::CStr;

use crate::profile::panel::{Curve, Date};

/// One value for each of [`FEATURE_NAMES`].
pub type Features = [f32; 4];

/// The ways in which a day may depart from the usual one.
pub const FEATURE_NAMES: [&str; 4] = ["level", "night", "shape", "flatness"];

/// Why a site is flagged, or has no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Nothing stands out.
    Ordinary,
    /// No verdict: under 80 % of the day was measured.
    LowCoverage,
    /// No verdict: the meter read zero or less.
    NoLoad,
    /// No verdict: the site has no history yet, and too few peers.
    NoHistory,
    /// No verdict: the meter has only ever given one reading, so the load is constant or the meter stuck.
    NeverMoved,
    /// It drew more than usual.
    MoreLoad,
    /// It drew more than usual from 00:00 to 06:00.
    NightLoad,
    /// Its curve has another shape.
    OtherShape,
    /// Its curve is flatter than usual.
    FlatCurve,
    /// Its reading never changed, which is not its habit.
    StuckMeter,
    /// It has no history yet, and is unlike its peers.
    UnlikePeers,
}

impl Reason {
    /// Whether the site is flagged.
    pub fn is_abnormal(self) -> bool {
        self != Self::Ordinary && self.is_verdict()
    }

    /// Whether the site could be judged.
    pub fn is_verdict(self) -> bool {
        !matches!(self, Self::LowCoverage | Self::NoLoad | Self::NoHistory | Self::NeverMoved)
    }

    /// The reason in words; empty for [`Reason::Ordinary`].
    pub fn words(self) -> &'static str {
        self.c_words().to_str().unwrap_or_default()
    }

    pub(crate) fn c_words(self) -> &'static CStr {
        match self {
            Self::Ordinary => c"",
            Self::LowCoverage => c"not judged: under 80 % of the day was measured",
            Self::NoLoad => c"not judged: the meter read no load all day",
            Self::NoHistory => c"not judged: no history yet, and too few peers",
            Self::NeverMoved => {
                c"not judged: the reading has never changed, so the load is constant or the meter stuck"
            }
            Self::MoreLoad => c"more load than usual",
            Self::NightLoad => c"more load than usual from 00:00 to 06:00",
            Self::OtherShape => c"the day's curve has another shape than usual",
            Self::FlatCurve => c"the day's curve is flatter than usual",
            Self::StuckMeter => c"the reading never changed all day",
            Self::UnlikePeers => c"unlike its peers, and no history of its own yet",
        }
    }
}

/// When a site works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Production {
    /// It draws under 2 % of its capacity.
    Stopped,
    /// From 08:00 to 20:00 it draws 1.2 times as much as in the other hours.
    Day,
    /// The other way round.
    Night,
    /// Day and night are alike.
    Continuous,
}

impl Production {
    /// `stopped`, `day`, `night` or `continuous`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::Day => "day",
            Self::Night => "night",
            Self::Continuous => "continuous",
        }
    }
}

/// The published peer features: how a site compares with others on one day, itself left out. NaN with no others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeerEvidence {
    /// When it worked.
    pub production: Production,
    /// Its activity, which is mean power over capacity, over its industry's mean.
    pub activity_vs_industry: f32,
    /// Its activity over the mean of its capacity class.
    pub activity_vs_class: f32,
    /// The correlation of its curve with its peers' mean curve; 0 when either is flat.
    pub peer_correlation: f32,
    /// The share of its industry with the same kind of production.
    pub same_production_share: f32,
}

impl PeerEvidence {
    /// The four numbers, in the order of their fields.
    pub fn values(self) -> [f64; 4] {
        [self.activity_vs_industry, self.activity_vs_class, self.peer_correlation, self.same_production_share]
            .map(f64::from)
    }
}

/// A flagged day beside what it was compared with, by the hour.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    /// What the site drew.
    pub load: Curve,
    /// What it usually draws; NaN with no history.
    pub usual: Curve,
    /// What its peers drew, scaled to its capacity; NaN with no peers.
    pub peers: Curve,
}

/// One site on one day. A number that could not be found is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The site's position in the panel.
    pub site: usize,
    /// The day.
    pub date: Date,
    /// From 0 to 1; larger is stranger.
    pub score: f64,
    /// Whether it is flagged, and why.
    pub reason: Reason,
    /// The day's mean power.
    pub load_kw: f64,
    /// The mean of its usual curve.
    pub usual_kw: f64,
    /// How far each feature is from the site's own history, in its own spreads. These still show a departure that most
    /// of its peers share.
    pub own: Features,
    /// The same, after the median of its peers is taken off.
    pub adjusted: Features,
    /// The readings of the day that were impossible, and count as not measured.
    pub impossible_readings: usize,
    /// How it compares with other sites; `None` when the day has too little load.
    pub evidence: Option<PeerEvidence>,
    /// The curves of a flagged day.
    pub curves: Option<Box<Curves>>,
}

/// Counts of site-days, and of sites.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sums {
    /// The site-days that were flagged.
    pub abnormal: usize,
    /// Those that were judged and not flagged.
    pub ordinary: usize,
    /// Those that could not be judged.
    pub unjudged: usize,
    /// The highest score, if any has one.
    pub top_score: Option<f64>,
    /// The sites in the group.
    pub sites: usize,
    /// The sites that were flagged on any of the group's days.
    pub sites_flagged: usize,
    /// The position in [`Abnormal::rows`](super::Abnormal::rows) of the flagged day with the highest score.
    pub strangest_row: Option<usize>,
}

impl Sums {
    /// Adds the row at `position`. `was_flagged` says whether its site was flagged on the group's days so far, if it
    /// has had any.
    pub(super) fn add(&mut self, rows: &[Row], position: usize, was_flagged: &mut Option<bool>) {
        let row = &rows[position];
        self.sites += usize::from(was_flagged.is_none());
        let was_flagged = was_flagged.get_or_insert(false);
        if row.reason.is_abnormal() {
            self.sites_flagged += usize::from(!std::mem::replace(was_flagged, true));
            if self.strangest_row.is_none_or(|known| row.score > rows[known].score) {
                self.strangest_row = Some(position);
            }
        }
        if !row.reason.is_verdict() {
            self.unjudged += 1;
            return;
        }
        *if row.reason.is_abnormal() { &mut self.abnormal } else { &mut self.ordinary } += 1;
        self.top_score = Some(self.top_score.map_or(row.score, |top| top.max(row.score)));
    }
}
