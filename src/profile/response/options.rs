//! How to grade.

use super::market::{Rule, RuleOptions};
use crate::base::{Result, ensure};
use crate::profile::baseline::REFERENCE_DAYS;

/// Where a grade comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The site's own cut.
    #[default]
    Baseline,
    /// The median cut of the sites that responded like it. This portrays a population; it is less accurate for a site.
    /// It takes orders of whole days only.
    Clusters,
}

/// How to estimate what a site would have drawn without the order.
///
/// The last three are after the rules of markets. They are no settlement: a tariff has conditions that they lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Baseline {
    /// The usual load, corrected for the weather and for the load before the order, by weights that the site's own past
    /// gives. It is the most accurate.
    #[default]
    Adaptive,
    /// The weighted median of the site's recent days of the same class.
    Median,
    /// The mean of the last 10 working days, or 4 others, scaled by up to 20 %.
    Caiso10In10,
    /// The mean of the highest 4 of the last 5 working days, or 2 of 3 others, plus a difference.
    Pjm4Of5,
    /// The mean of the highest 5 of the last 10 working days, or 2 of 3 others.
    Nyiso5Of10,
}

impl Baseline {
    /// Every baseline.
    pub const ALL: [Self; 5] = [Self::Adaptive, Self::Median, Self::Caiso10In10, Self::Pjm4Of5, Self::Nyiso5Of10];

    /// `adaptive`, `median`, `caiso-10-in-10`, `pjm-4-of-5` or `nyiso-5-of-10`.
    pub fn name(self) -> &'static str {
        ["adaptive", "median", "caiso-10-in-10", "pjm-4-of-5", "nyiso-5-of-10"][self as usize]
    }
}

/// How to grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Where a grade comes from.
    pub method: Method,
    /// What a cut is measured against.
    pub baseline: Baseline,
    /// For the adaptive baseline: lets the sites that have no order on a day show what the day was like. It is off by
    /// default, since they may have cut unasked.
    pub controls: bool,
    /// For a market's rule: changes to its counts, hours and cap.
    pub rule: RuleOptions,
    /// Counts a site that is silent, but had load in the last 30 days, as `full`, as some regulators' rules do.
    pub silent_is_full: bool,
    /// For clusters: the days before the order that the first ratio compares with, from 1 to 42.
    pub days_before: usize,
    /// For clusters: the seed of k-means.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let (method, baseline, rule) = Default::default();
        Self { method, baseline, controls: false, rule, silent_is_full: false, days_before: 3, seed: 0 }
    }
}

/// A baseline with its checked settings.
#[derive(Clone, Copy, Debug)]
pub(super) enum Estimator {
    Adaptive,
    Median,
    Market(Rule),
}

impl Options {
    /// Fails if an option is out of its range, or changes a market's rule where none is chosen.
    pub fn check(&self) -> Result<()> {
        self.estimator().map(drop)
    }

    pub(super) fn estimator(&self) -> Result<Estimator> {
        let (days_before, name) = (self.days_before, self.baseline.name());
        ensure!(
            (1..=REFERENCE_DAYS).contains(&days_before),
            InvalidArgument,
            "days_before is {days_before}: it must be from 1 to {REFERENCE_DAYS}"
        );
        let estimator = match self.baseline {
            Baseline::Adaptive => Estimator::Adaptive,
            Baseline::Median => Estimator::Median,
            Baseline::Caiso10In10 => Estimator::Market(Rule::CAISO.with(&self.rule)?),
            Baseline::Pjm4Of5 => Estimator::Market(Rule::PJM.with(&self.rule)?),
            Baseline::Nyiso5Of10 => Estimator::Market(Rule::NYISO.with(&self.rule)?),
        };
        ensure!(
            matches!(estimator, Estimator::Market(_)) || self.rule == RuleOptions::default(),
            InvalidArgument,
            "counts of days and an adjustment belong to a market's rule, and the baseline is {name}"
        );
        Ok(estimator)
    }
}
