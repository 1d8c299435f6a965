//! Site profiling: the results of finding abnormal production.

use std::ffi::c_char;

use crate::profile::Total;
use crate::profile::abnormal::{PeerEvidence, Production, Reason, Row, Sums};

/// Nothing stands out.
pub const GRIDLENS_ABNORMAL_REASON_ORDINARY: u32 = 0;
/// No verdict: under 80 % of the day was measured.
pub const GRIDLENS_ABNORMAL_REASON_LOW_COVERAGE: u32 = 1;
/// No verdict: the meter read zero or less.
pub const GRIDLENS_ABNORMAL_REASON_NO_LOAD: u32 = 2;
/// No verdict: the site has no history yet, and too few peers.
pub const GRIDLENS_ABNORMAL_REASON_NO_HISTORY: u32 = 3;
/// No verdict: the meter has only ever given one reading, so the load is constant or the meter stuck.
pub const GRIDLENS_ABNORMAL_REASON_NEVER_MOVED: u32 = 4;
/// Flagged: it drew more than usual.
pub const GRIDLENS_ABNORMAL_REASON_MORE_LOAD: u32 = 5;
/// Flagged: it drew more than usual from 00:00 to 06:00.
pub const GRIDLENS_ABNORMAL_REASON_NIGHT_LOAD: u32 = 6;
/// Flagged: its curve has another shape.
pub const GRIDLENS_ABNORMAL_REASON_OTHER_SHAPE: u32 = 7;
/// Flagged: its curve is flatter than usual.
pub const GRIDLENS_ABNORMAL_REASON_FLAT_CURVE: u32 = 8;
/// Flagged: its reading stood still all day, which is not its habit.
pub const GRIDLENS_ABNORMAL_REASON_STUCK_METER: u32 = 9;
/// Flagged: it has no history yet, and is unlike its peers.
pub const GRIDLENS_ABNORMAL_REASON_UNLIKE_PEERS: u32 = 10;

/// The day has too little load to say when the site worked.
pub const GRIDLENS_ABNORMAL_PRODUCTION_UNKNOWN: u32 = 0;
/// It drew under 2 % of its capacity.
pub const GRIDLENS_ABNORMAL_PRODUCTION_STOPPED: u32 = 1;
/// From 08:00 to 20:00 it drew 1.2 times as much as in the other hours.
pub const GRIDLENS_ABNORMAL_PRODUCTION_DAY: u32 = 2;
/// The other way round.
pub const GRIDLENS_ABNORMAL_PRODUCTION_NIGHT: u32 = 3;
/// Day and night were alike.
pub const GRIDLENS_ABNORMAL_PRODUCTION_CONTINUOUS: u32 = 4;

/// One site on one day. A number that could not be found is NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_abnormal_row {
    /// The site's number.
    pub site: u32,
    /// The day, as YYYYMMDD.
    pub date: i32,
    /// 1 when it is flagged, else 0.
    pub abnormal: u32,
    /// A `GRIDLENS_ABNORMAL_REASON_` constant.
    pub reason: u32,
    /// From 0 to 1; larger is stranger.
    pub score: f64,
    /// The day's mean power.
    pub load_kw: f64,
    /// The mean of its usual curve.
    pub usual_kw: f64,
    /// How far its level, night level, shape and flatness are from its own history, in its own spreads.
    pub own: [f64; 4],
    /// The same, after the median of its peers is taken off.
    pub adjusted: [f64; 4],
    /// Its activity, which is mean power over capacity, over its industry's mean.
    pub activity_vs_industry: f64,
    /// Its activity over the mean of its capacity class.
    pub activity_vs_class: f64,
    /// The correlation of its curve with its peers' mean curve.
    pub peer_correlation: f64,
    /// The share of its industry with the same kind of production.
    pub same_production_share: f64,
    /// A `GRIDLENS_ABNORMAL_PRODUCTION_` constant.
    pub production: u32,
    /// The readings of the day that were impossible, and count as not measured.
    pub impossible_readings: u32,
    /// The reason in words, as static text; empty when nothing stands out.
    pub reason_words: *const c_char,
}

impl From<&Row> for gridlens_abnormal_row {
    fn from(row: &Row) -> Self {
        let [activity_vs_industry, activity_vs_class, peer_correlation, same_production_share] =
            row.evidence.map_or([f64::NAN; 4], PeerEvidence::values);
        Self {
            site: row.site as u32,
            date: row.date.digits(),
            abnormal: row.reason.is_abnormal().into(),
            reason: match row.reason {
                Reason::Ordinary => GRIDLENS_ABNORMAL_REASON_ORDINARY,
                Reason::LowCoverage => GRIDLENS_ABNORMAL_REASON_LOW_COVERAGE,
                Reason::NoLoad => GRIDLENS_ABNORMAL_REASON_NO_LOAD,
                Reason::NoHistory => GRIDLENS_ABNORMAL_REASON_NO_HISTORY,
                Reason::NeverMoved => GRIDLENS_ABNORMAL_REASON_NEVER_MOVED,
                Reason::MoreLoad => GRIDLENS_ABNORMAL_REASON_MORE_LOAD,
                Reason::NightLoad => GRIDLENS_ABNORMAL_REASON_NIGHT_LOAD,
                Reason::OtherShape => GRIDLENS_ABNORMAL_REASON_OTHER_SHAPE,
                Reason::FlatCurve => GRIDLENS_ABNORMAL_REASON_FLAT_CURVE,
                Reason::StuckMeter => GRIDLENS_ABNORMAL_REASON_STUCK_METER,
                Reason::UnlikePeers => GRIDLENS_ABNORMAL_REASON_UNLIKE_PEERS,
            },
            score: row.score,
            load_kw: row.load_kw,
            usual_kw: row.usual_kw,
            own: row.own.map(f64::from),
            adjusted: row.adjusted.map(f64::from),
            activity_vs_industry,
            activity_vs_class,
            peer_correlation,
            same_production_share,
            production: match row.evidence.map(|evidence| evidence.production) {
                None => GRIDLENS_ABNORMAL_PRODUCTION_UNKNOWN,
                Some(Production::Stopped) => GRIDLENS_ABNORMAL_PRODUCTION_STOPPED,
                Some(Production::Day) => GRIDLENS_ABNORMAL_PRODUCTION_DAY,
                Some(Production::Night) => GRIDLENS_ABNORMAL_PRODUCTION_NIGHT,
                Some(Production::Continuous) => GRIDLENS_ABNORMAL_PRODUCTION_CONTINUOUS,
            },
            impossible_readings: row.impossible_readings as u32,
            reason_words: row.reason.c_words().as_ptr(),
        }
    }
}

/// The sums of one site, day, region or industry, or of all. Counts are of site-days, unless they say otherwise.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_abnormal_total {
    /// The site of the group's first row, whose region or industry is the group's.
    pub site: u32,
    /// The day of the group's first row.
    pub date: i32,
    /// Those that were flagged.
    pub abnormal: u64,
    /// Those that were judged and not flagged.
    pub ordinary: u64,
    /// Those that could not be judged.
    pub unjudged: u64,
    /// The highest score; NaN when none was judged.
    pub top_score: f64,
    /// The sites in the group.
    pub sites: u32,
    /// The sites that were flagged on any of the group's days.
    pub sites_flagged: u32,
    /// The position in the list of rows of the flagged day with the highest score, or -1.
    pub strangest_row: i64,
}

impl From<&Total<Sums>> for gridlens_abnormal_total {
    fn from(Total { site, date, sums }: &Total<Sums>) -> Self {
        Self {
            site: *site as u32,
            date: date.digits(),
            abnormal: sums.abnormal as u64,
            ordinary: sums.ordinary as u64,
            unjudged: sums.unjudged as u64,
            top_score: sums.top_score.unwrap_or(f64::NAN),
            sites: sums.sites as u32,
            sites_flagged: sums.sites_flagged as u32,
            strangest_row: sums.strangest_row.map_or(-1, |row| row as i64),
        }
    }
}
