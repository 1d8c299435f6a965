//! The four published peer features, which need no history.

use std::array::from_fn;

use super::peers::Groups;
use super::row::{PeerEvidence, Production};
use crate::base::{Control, Result, memory};
use crate::profile::panel::{Curve, drawn, mean_present};

/// Under this share of its capacity a site is not producing.
const STOPPED_ACTIVITY: f64 = 0.02;
/// Day and night differ when one draws this many times the other.
const SHIFT_RATIO: f64 = 1.2;
const DAY_HOURS: std::ops::Range<usize> = 8..20;
/// A curve that varies by less than this share of capacity is flat, and what is left is rounding.
const FLAT_ACTIVITY: f64 = 1e-7;

/// A day's load as a share of capacity.
pub(super) struct Activity {
    hours: [f64; 24],
    mean: f64,
    production: Production,
}

impl Activity {
    /// Gaps take the day's mean.
    pub fn new(curve: &Curve, capacity_kw: f64) -> Self {
        let hours = curve.map(|kw| f64::from(drawn(kw)) / capacity_kw);
        let mean = mean_present(hours);
        let hours = hours.map(|share| if share.is_nan() { mean } else { share });
        let day = mean_present(hours[DAY_HOURS].iter().copied());
        let night = 2.0 * mean - day;
        let production = if mean < STOPPED_ACTIVITY {
            Production::Stopped
        } else if day > SHIFT_RATIO * night {
            Production::Day
        } else if night > SHIFT_RATIO * day {
            Production::Night
        } else {
            Production::Continuous
        };
        Self { hours, mean, production }
    }
}

#[derive(Clone, Default)]
struct GroupSums {
    sites: usize,
    hours: [f64; 24],
    /// Sites of each kind of production, at `production as usize`.
    kinds: [usize; 4],
}

/// One day's activity, summed over each group.
pub(super) struct Population {
    groups: Vec<GroupSums>,
}

impl Population {
    pub fn new(n_groups: usize, sites: impl Iterator<Item = (Groups, Activity)>, control: &Control) -> Result<Self> {
        let mut sums = memory::filled(GroupSums::default(), n_groups)?;
        for (groups, activity) in sites {
            control.check()?;
            for group in groups.all() {
                let sums = &mut sums[group];
                sums.sites += 1;
                sums.hours = from_fn(|hour| sums.hours[hour] + activity.hours[hour]);
                sums.kinds[activity.production as usize] += 1;
            }
        }
        Ok(Self { groups: sums })
    }

    /// The mean activity of a member's peers, by the hour.
    pub fn peer_activity(&self, groups: Groups, own: &Activity) -> [f64; 24] {
        self.group(&[groups.alike, groups.industry]).mean_without(own)
    }

    /// How a member compares with the others.
    pub fn evidence(&self, groups: Groups, own: &Activity) -> PeerEvidence {
        let (industry, class) = (self.group(&[groups.industry]), self.group(&[groups.class]));
        let same_kind = (industry.kinds[own.production as usize] - 1) as f64;
        PeerEvidence {
            production: own.production,
            activity_vs_industry: (own.mean / mean_present(industry.mean_without(own))) as f32,
            activity_vs_class: (own.mean / mean_present(class.mean_without(own))) as f32,
            peer_correlation: correlation(&own.hours, &self.peer_activity(groups, own)) as f32,
            same_production_share: (same_kind / industry.others()) as f32,
        }
    }

    fn group(&self, choices: &[usize]) -> &GroupSums {
        &self.groups[Groups::widen(choices, |group| self.groups[group].sites)]
    }
}

impl GroupSums {
    /// How many sites there are besides one member; NaN for none.
    fn others(&self) -> f64 {
        if self.sites > 1 { (self.sites - 1) as f64 } else { f64::NAN }
    }

    fn mean_without(&self, own: &Activity) -> [f64; 24] {
        from_fn(|hour| (self.hours[hour] - own.hours[hour]) / self.others())
    }
}

fn correlation(a: &[f64; 24], b: &[f64; 24]) -> f64 {
    let centred = |values: &[f64; 24]| {
        let mean = mean_present(*values);
        values.map(|value| value - mean)
    };
    let mean_product = |a: &[f64; 24], b: &[f64; 24]| mean_present(a.iter().zip(b).map(|(a, b)| a * b));
    let (a, b) = (centred(a), centred(b));
    let deviations = [mean_product(&a, &a).sqrt(), mean_product(&b, &b).sqrt()];
    match deviations {
        _ if deviations.iter().any(|deviation| deviation.is_nan()) => f64::NAN,
        _ if deviations.iter().any(|&deviation| deviation < FLAT_ACTIVITY) => 0.0,
        [first, second] => mean_product(&a, &b) / (first * second),
    }
}
