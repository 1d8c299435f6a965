//! How an order lies in time, which its replay on other days and at other sites must copy.

use std::cmp::Ordering;

use crate::base::Result;
use crate::profile::baseline::REFERENCE_DAYS;
use crate::profile::panel::{Date, Panel, Reach, Time};
use crate::profile::response::case::{Case, Hours};
use crate::profile::response::past::{MOST_LOOK_BACK_DAYS, Past};

/// Twelve weeks: enough days for five weights, and still much the same season.
pub(super) const REPLAYED_DAYS: usize = 84;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::profile::response) struct Plan {
    pub date: Date,
    pub hours: Hours,
    /// The minute, from the day's midnight, from which the site's load is no guide.
    pub cutoff: i32,
    /// The age in days of the newest day that a replay may use: 1, and more after days under orders.
    pub lag: i32,
}

impl Plan {
    pub fn of(panel: &Panel, case: &Case) -> Self {
        let (schedule, midnight) = (panel.schedule(case.site), Time::midnight(case.date));
        let newest = schedule.reached_since(midnight, Reach::ToldDays).date() - 1;
        // Orders on every working day leave free days between them, but none of the class that counts.
        let is_like = |&date: &Date| panel.class(case.site, date).working == panel.class(case.site, case.date).working;
        let earlier = (case.date - MOST_LOOK_BACK_DAYS).through(case.date - 1).rev().filter(is_like);
        let lost = earlier.take_while(|&date| schedule.reached_on(date, Reach::ToldDays).is_some()).count();
        Self {
            date: case.date,
            hours: case.hours.clone(),
            cutoff: schedule.reached_since(midnight + case.hours.start(), Reach::Disturbed) - midnight,
            lag: (case.date - newest).max(1 + lost as i32),
        }
    }

    /// Turns `past` to the days of a site that this plan needs, without their unsound readings.
    pub fn prepare(&self, past: &mut Past, site: usize, minutes: i32) -> Result<()> {
        let n_days = REPLAYED_DAYS + REFERENCE_DAYS + self.lag as usize;
        past.turn_to(site, self.date, minutes, Reach::ToldDays, n_days)?;
        past.hide_unsound(self.date)
    }

    /// An order in which equal plans lie together.
    pub fn compare(&self, other: &Self) -> Ordering {
        let edges = |plan: &Self| plan.hours.0.clone().into_iter().map(|minutes| (minutes.start, minutes.end));
        let by_hours = || if self.hours == other.hours { Ordering::Equal } else { edges(self).cmp(edges(other)) };
        (self.date, self.cutoff, self.lag).cmp(&(other.date, other.cutoff, other.lag)).then_with(by_hours)
    }
}
