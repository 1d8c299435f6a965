//! One site's recent days, and how much its features ordinarily vary.

use std::array::from_fn;

use super::departure::{Day, Departure, SHAPE};
use super::row::Features;
use super::stillness::Stillness;
use super::weather::in_weather_of;
use crate::base::stats::MAD_TO_SIGMA;
use crate::profile::baseline::{self, REFERENCE_DAYS};
use crate::profile::panel::{Date, DayClass, Station};
use crate::profile::peaks::Peaks;

/// Four weeks give a steady spread, with every weekday counted alike.
const SPREAD_DAYS: usize = 28;
/// With fewer past days the spread is a guess.
const LEAST_SPREAD_DAYS: usize = 5;
/// Added to each spread, so that a very regular site is not flagged for a change too small to matter.
const SPREAD_FLOORS: Features = [0.03, 0.03, 0.015, 0.15];

/// Which of a site's past days to compare with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ComparedWith {
    /// All, which shows what is new.
    Recent,
    /// Those that were not flagged, which shows what goes on.
    Unflagged,
}

/// A day's features as they are, and less the median of its peers'.
#[derive(Clone, Copy)]
pub(super) struct FeaturePair {
    pub own: Features,
    pub adjusted: Features,
}

impl FeaturePair {
    fn lanes(self) -> [f32; 8] {
        from_fn(|lane| if lane < 4 { self.own[lane] } else { self.adjusted[lane - 4] })
    }
}

#[derive(Clone, Copy)]
struct PastDay {
    day: Day,
    /// Its date, counted without days under an order.
    tick: i32,
    flagged: bool,
}

/// The last `N` items.
struct Ring<T, const N: usize> {
    items: [T; N],
    pushed: usize,
}

impl<T: Copy, const N: usize> Ring<T, N> {
    fn new(blank: T) -> Self {
        Self { items: [blank; N], pushed: 0 }
    }

    fn push(&mut self, item: T) {
        self.items[self.pushed % N] = item;
        self.pushed += 1;
    }

    fn unordered(&self) -> &[T] {
        &self.items[..self.pushed.min(N)]
    }

    fn newest_first(&self) -> impl Iterator<Item = &T> + Clone {
        let (newer, older) = self.unordered().split_at(self.pushed % N);
        newer.iter().rev().chain(older.iter().rev())
    }
}

pub(super) struct History {
    days: Ring<PastDay, REFERENCE_DAYS>,
    /// The features of past days, at `past as usize`.
    features: [Ring<[f32; 8], SPREAD_DAYS>; 2],
    ordered_days: i32,
    pub stillness: Stillness,
    pub peaks: Peaks,
}

impl History {
    pub fn new(start: Date) -> Self {
        let blank = PastDay { day: Day::new(start, DayClass::default(), [0.0; 24]), tick: 0, flagged: false };
        Self {
            days: Ring::new(blank),
            features: from_fn(|_| Ring::new([0.0; 8])),
            ordered_days: 0,
            stillness: Stillness::default(),
            peaks: Peaks::default(),
        }
    }

    /// Notes a day under an order, during which the history does not age.
    pub fn pause(&mut self) {
        self.ordered_days += 1;
    }

    /// Keeps a day, with its features against the recent past if it had any.
    pub fn remember(&mut self, day: Day, features: Option<FeaturePair>, flagged: bool) {
        self.days.push(PastDay { day, tick: self.tick(day.date), flagged });
        if let Some(features) = features {
            self.features[ComparedWith::Recent as usize].push(features.lanes());
            if !flagged {
                self.features[ComparedWith::Unflagged as usize].push(features.lanes());
            }
        }
    }

    /// Whether the latest day of this class was flagged.
    pub fn is_flagged_lately(&self, class: DayClass) -> bool {
        self.days.newest_first().find(|kept| kept.day.class.working == class.working).is_some_and(|kept| kept.flagged)
    }

    /// `None` with too few days of this class in the last six weeks.
    pub fn departure(
        &self,
        today: &Day,
        capacity_kw: f64,
        past: ComparedWith,
        weather: Option<&Station>,
    ) -> Option<Departure> {
        let oldest = self.tick(today.date) - REFERENCE_DAYS as i32;
        let recent = self.days.newest_first().take_while(|kept| kept.tick >= oldest);
        let days = recent.filter(|kept| past == ComparedWith::Recent || !kept.flagged).map(|kept| &kept.day);
        match weather.and_then(|station| in_weather_of(today, station, days.clone())) {
            Some(days) => Departure::of(today, capacity_kw, days.iter()),
            None => Departure::of(today, capacity_kw, days),
        }
    }

    /// Features in the site's own robust standard deviations. `None` with too few past days.
    pub fn standardise(&self, features: FeaturePair, past: ComparedWith) -> Option<FeaturePair> {
        let (days, equal) = (self.features[past as usize].unordered(), [1; SPREAD_DAYS]);
        if days.len() < LEAST_SPREAD_DAYS {
            return None;
        }
        // The shape feature is a distance, so it is above zero on every day and must be centred.
        let medians = baseline::medians(days, &equal);
        let centres: [f32; 8] = from_fn(|lane| if lane % 4 == SHAPE { medians[lane] } else { 0.0 });
        let mut distances = [[0.0; 8]; SPREAD_DAYS];
        for (distance, day) in distances.iter_mut().zip(days) {
            *distance = from_fn(|lane| (day[lane] - centres[lane]).abs());
        }
        let (spreads, today) = (baseline::medians(&distances[..days.len()], &equal), features.lanes());
        let standard = |lane: usize| {
            (today[lane] - centres[lane]) / (MAD_TO_SIGMA as f32 * spreads[lane] + SPREAD_FLOORS[lane % 4])
        };
        Some(FeaturePair { own: from_fn(standard), adjusted: from_fn(|feature| standard(4 + feature)) })
    }

    fn tick(&self, date: Date) -> i32 {
        date.unix_days() - self.ordered_days
    }
}
