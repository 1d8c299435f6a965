//! Site profiling: how to grade.

use crate::base::{Result, ensure, fail};
use crate::ffi::options::{self, Options, stated};
use crate::ffi::status::gridlens_status;
use crate::profile::response::{self, Baseline, Method, RuleOptions};

/// A site is graded by its own cut.
pub const GRIDLENS_RESPONSE_METHOD_BASELINE: u32 = 0;
/// Each day's sites are clustered by seven ratios, and a site is graded by its cluster's median cut.
pub const GRIDLENS_RESPONSE_METHOD_CLUSTERS: u32 = 1;

/// The usual load, corrected for the weather and for the load before the order. It is the most accurate.
pub const GRIDLENS_RESPONSE_BASELINE_ADAPTIVE: u32 = 0;
/// The weighted median of the site's recent days of the same class.
pub const GRIDLENS_RESPONSE_BASELINE_MEDIAN: u32 = 1;
/// After the rule of CAISO: the mean of the last 10 working days, scaled by up to 20 %. It is no settlement.
pub const GRIDLENS_RESPONSE_BASELINE_CAISO_10_IN_10: u32 = 2;
/// After the rule of PJM: the mean of the highest 4 of the last 5 working days, plus a difference.
pub const GRIDLENS_RESPONSE_BASELINE_PJM_4_OF_5: u32 = 3;
/// After the rule of NYISO: the mean of the highest 5 of the last 10 working days.
pub const GRIDLENS_RESPONSE_BASELINE_NYISO_5_OF_10: u32 = 4;

/// How to grade. The fields after `controls` change a market's rule; by default each keeps the rule's own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_response_options {
    /// Set by `gridlens_response_options_init`.
    pub struct_size: u32,
    /// A `GRIDLENS_RESPONSE_METHOD_` constant; the baseline by default.
    pub method: u32,
    /// 1 grades a site that is silent, but had load in the last 30 days, as full. By default it has no grade.
    pub silent_is_full: u32,
    /// For clusters: the days before the order that the first ratio compares with; 3 by default.
    pub days_before: u32,
    /// For clusters: the seed of k-means; 0 by default.
    pub seed: u64,
    /// A `GRIDLENS_RESPONSE_BASELINE_` constant; adaptive by default.
    pub baseline: u32,
    /// For the adaptive baseline: 1 lets the sites that have no order on a day show what the day was like.
    pub controls: u32,
    /// For a working day: how many of the last days are looked at, or 0.
    pub working_days: u32,
    /// How many of those, with the most load, are averaged, or 0.
    pub working_kept: u32,
    /// For any other day: how many of the last days are looked at, or 0.
    pub other_days: u32,
    /// How many of those are averaged, or 0.
    pub other_kept: u32,
    /// How old a reference day may be, up to 180, or 0.
    pub look_back_days: u32,
    /// The adjustment compares the load from this many hours before the order, up to 24, or -1.
    pub adjust_from_hours: i32,
    /// It does so until this many hours before the order, or -1.
    pub adjust_to_hours: i32,
    /// Must be 0.
    pub reserved: u32,
    /// The most that it may change a baseline, as a share, or NaN. 0 turns it off, and infinity lifts the cap.
    pub adjust_cap: f64,
}

// SAFETY: four `u32`s, the size first, then a `u64`, ten integers of 32 bits and an `f64`.
unsafe impl Options for gridlens_response_options {}

impl Default for gridlens_response_options {
    fn default() -> Self {
        let response::Options { days_before, seed, .. } = response::Options::default();
        Self {
            struct_size: 0,
            method: GRIDLENS_RESPONSE_METHOD_BASELINE,
            silent_is_full: 0,
            days_before: days_before as u32,
            seed,
            baseline: GRIDLENS_RESPONSE_BASELINE_ADAPTIVE,
            controls: 0,
            working_days: 0,
            working_kept: 0,
            other_days: 0,
            other_kept: 0,
            look_back_days: 0,
            adjust_from_hours: -1,
            adjust_to_hours: -1,
            reserved: 0,
            adjust_cap: f64::NAN,
        }
    }
}

impl gridlens_response_options {
    pub(super) fn parse(self) -> Result<response::Options> {
        let method = match self.method {
            GRIDLENS_RESPONSE_METHOD_BASELINE => Method::Baseline,
            GRIDLENS_RESPONSE_METHOD_CLUSTERS => Method::Clusters,
            other => fail!(InvalidArgument, "method {other} is not a GRIDLENS_RESPONSE_METHOD_ constant"),
        };
        let Self { silent_is_full, days_before, seed, baseline, controls, .. } = self;
        let baseline = match baseline {
            GRIDLENS_RESPONSE_BASELINE_ADAPTIVE => Baseline::Adaptive,
            GRIDLENS_RESPONSE_BASELINE_MEDIAN => Baseline::Median,
            GRIDLENS_RESPONSE_BASELINE_CAISO_10_IN_10 => Baseline::Caiso10In10,
            GRIDLENS_RESPONSE_BASELINE_PJM_4_OF_5 => Baseline::Pjm4Of5,
            GRIDLENS_RESPONSE_BASELINE_NYISO_5_OF_10 => Baseline::Nyiso5Of10,
            other => fail!(InvalidArgument, "baseline {other} is not a GRIDLENS_RESPONSE_BASELINE_ constant"),
        };
        ensure!(silent_is_full <= 1, InvalidArgument, "silent_is_full is {silent_is_full}, not 0 or 1");
        ensure!(controls <= 1, InvalidArgument, "controls is {controls}, not 0 or 1");
        options::check_reserved(self.reserved)?;
        let hours = |hours: i32, name: &str| {
            ensure!(hours >= -1, InvalidArgument, "{name} is {hours}, which is neither a number of hours nor -1");
            Ok(usize::try_from(hours).ok())
        };
        let rule = RuleOptions {
            working_days: stated(self.working_days as usize),
            working_kept: stated(self.working_kept as usize),
            other_days: stated(self.other_days as usize),
            other_kept: stated(self.other_kept as usize),
            look_back_days: stated(self.look_back_days as usize),
            adjust_from_hours: hours(self.adjust_from_hours, "adjust_from_hours")?,
            adjust_to_hours: hours(self.adjust_to_hours, "adjust_to_hours")?,
            adjust_cap: Some(self.adjust_cap).filter(|cap| !cap.is_nan()),
        };
        let (controls, silent_is_full, days_before) = (controls == 1, silent_is_full == 1, days_before as usize);
        Ok(response::Options { method, baseline, controls, rule, silent_is_full, days_before, seed })
    }
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_response_options_init(
    options: *mut gridlens_response_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}
