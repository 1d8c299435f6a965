//! Orders to cut load.

use std::ops::RangeInclusive;

use super::date::Date;
use super::time::{DAY_MINUTES, Time};
use crate::base::{Result, ensure, limits};

/// Sites prepare for an order: they cool or heat ahead, or stop early. Load this close to one is no guide to a baseline.
const PREPARING_MINUTES: i32 = 120;

/// An order to cut load for whole days.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    /// Its first day.
    pub first: Date,
    /// Its last day.
    pub last: Date,
    /// The share of its usual energy that a site must give up: above 0, and at most 1.
    pub required_cut: f64,
}

/// An order to cut load between two times on the site's wall clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedOrder {
    /// When it starts. Both times must lie on edges of the load's intervals.
    pub from: Time,
    /// When it is over.
    pub to: Time,
    /// When the site was told, if that is known. No later load of the site enters the adaptive baseline.
    pub notice: Option<Time>,
    /// The share of its usual energy that a site must give up: above 0, and at most 1.
    pub required_cut: f64,
}

impl From<Order> for TimedOrder {
    fn from(Order { first, last, required_cut }: Order) -> Self {
        Self { from: Time::midnight(first), to: Time::midnight(last + 1), notice: None, required_cut }
    }
}

impl TimedOrder {
    /// The days on which it is in force.
    pub fn days(&self) -> RangeInclusive<Date> {
        self.from.date()..=(self.to - 1).date()
    }

    /// Whether it starts and ends at midnight.
    pub fn is_whole_days(&self) -> bool {
        self.from.minute_of_day() == 0 && self.to.minute_of_day() == 0
    }

    /// From when the site is taken to know of it.
    pub(super) fn told(&self) -> Time {
        self.notice.map_or(self.from, |notice| notice.min(self.from))
    }

    /// From when it may have changed the site's load.
    pub(super) fn cutoff(&self) -> Time {
        self.told().min(self.from - PREPARING_MINUTES)
    }

    /// Its days, or else its times, for a message.
    pub(crate) fn describe(&self) -> String {
        if self.is_whole_days() {
            format!("the order from {} to {}", self.days().start(), self.days().end())
        } else {
            format!("the order from {} to {}", self.from, self.to)
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { from, to, notice, required_cut } = *self;
        ensure!(from != to || self.is_whole_days(), InvalidArgument, "{} ends as it begins", self.describe());
        ensure!(from < to, InvalidArgument, "{} ends before it begins", self.describe());
        ensure!(
            required_cut > 0.0 && required_cut <= 1.0,
            InvalidArgument,
            "the required cut is {required_cut}: it must be above 0 and at most 1"
        );
        if let Some(notice) = notice {
            ensure!(notice < to, InvalidArgument, "{} is over before its notice at {notice}", self.describe());
        }
        limits::ORDER_DAYS.check((to - self.told() + DAY_MINUTES - 1) / DAY_MINUTES).map(drop)
    }
}
