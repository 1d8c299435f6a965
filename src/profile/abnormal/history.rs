//! One site's recent ordinary days, and how far a new day departs from them.

use std::array::from_fn;

use super::row::Features;
use crate::base::stats::MAD_TO_SIGMA;
use crate::profile::baseline::{self, LEAST_REFERENCE_DAYS, REFERENCE_DAYS};
use crate::profile::panel::{Curve, Date, DayClass, filled, mean_present};

/// Four weeks give a steady spread, with every weekday counted alike.
const SPREAD_DAYS: usize = 28;
/// With fewer past departures the spread is a guess.
const LEAST_SPREAD_DAYS: usize = 5;
/// Added to each spread, so that a very regular site is not flagged for a change too small to matter.
const SPREAD_FLOORS: Features = [0.03, 0.03, 0.015, 0.15];
/// The shape feature is a distance, so it is above zero on every day and must be centred.
const SHAPE: usize = 2;
/// This share of capacity is added to each level, so that a ratio of two standby loads means nothing.
const STANDBY_SHARE: f64 = 0.01;
/// This share of the usual load is added to each hourly step, for the same reason.
const STEP_SHARE: f64 = 0.001;
/// The night ends at 06:00.
const NIGHT_HOURS: usize = 6;

#[derive(Clone, Copy)]
struct PastDay {
    date: Date,
    /// The date, counted without days under an order.
    tick: i32,
    class: DayClass,
    curve: Curve,
    step_kw: f32,
}

/// The last `N` items.
#[derive(Clone)]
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

/// What a site usually draws on a day of some class.
pub(super) struct Usual {
    pub curve: Curve,
    step_kw: f64,
}

#[derive(Clone)]
pub(super) struct History {
    days: Ring<PastDay, REFERENCE_DAYS>,
    /// Each past day's own features, then those less its peers' median.
    departures: Ring<[f32; 8], SPREAD_DAYS>,
    ordered_days: i32,
}

impl History {
    pub fn new(start: Date) -> Self {
        let blank = PastDay { date: start, tick: 0, class: DayClass::default(), curve: [0.0; 24], step_kw: 0.0 };
        Self { days: Ring::new(blank), departures: Ring::new([0.0; 8]), ordered_days: 0 }
    }

    /// Notes a day under an order, during which the history does not age.
    pub fn pause(&mut self) {
        self.ordered_days += 1;
    }

    /// Keeps an ordinary day. Its features are NaN when it had no usual curve yet.
    pub fn remember(&mut self, date: Date, class: DayClass, curve: Curve, own: Features, adjusted: Features) {
        self.days.push(PastDay { date, tick: self.tick(date), class, curve, step_kw: mean_step(&curve) as f32 });
        if !own[0].is_nan() {
            self.departures.push(joined(own, adjusted));
        }
    }

    /// `None` with too few recent days of this class.
    pub fn usual(&self, date: Date, class: DayClass) -> Option<Usual> {
        let recent = self.days.newest_first().take_while(|day| self.tick(date) - day.tick <= REFERENCE_DAYS as i32);
        let days = recent.filter(|day| day.class.working == class.working);
        let (mut curves, mut steps, mut n) = ([[0.0; 24]; REFERENCE_DAYS], [0.0; REFERENCE_DAYS], 0);
        for day in days.clone() {
            (curves[n], steps[n]) = (day.curve, day.step_kw.into());
            n += 1;
        }
        (n >= LEAST_REFERENCE_DAYS).then(|| {
            let weights = baseline::weights(days.map(|day| (day.date, day.class)), class);
            Usual {
                curve: baseline::usual_curve(&curves[..n], &weights),
                step_kw: baseline::median(&steps[..n], &weights),
            }
        })
    }

    /// Both kinds of feature in the site's own robust standard deviations. `None` with too few past days.
    pub fn standardise(&self, own: Features, adjusted: Features) -> Option<(Features, Features)> {
        let (past, equal) = (self.departures.unordered(), [1; SPREAD_DAYS]);
        if past.len() < LEAST_SPREAD_DAYS || own[0].is_nan() {
            return None;
        }
        let medians = baseline::medians(past, &equal);
        let centres: [f32; 8] = from_fn(|lane| if lane % 4 == SHAPE { medians[lane] } else { 0.0 });
        let mut distances = [[0.0; 8]; SPREAD_DAYS];
        for (distance, day) in distances.iter_mut().zip(past) {
            *distance = from_fn(|lane| (day[lane] - centres[lane]).abs());
        }
        let (spreads, today) = (baseline::medians(&distances[..past.len()], &equal), joined(own, adjusted));
        let standard = |lane: usize| {
            (today[lane] - centres[lane]) / (MAD_TO_SIGMA as f32 * spreads[lane] + SPREAD_FLOORS[lane % 4])
        };
        Some((from_fn(standard), from_fn(|feature| standard(4 + feature))))
    }

    fn tick(&self, date: Date) -> i32 {
        date.unix_days() - self.ordered_days
    }
}

impl Usual {
    /// The four features of a day, each larger when it is more suspect. Its gaps are taken to have been as usual.
    pub fn departure(&self, load: &Curve, capacity_kw: f64) -> Features {
        let load = filled(load, &self.curve);
        let drawn = |hours: &[f32]| mean_present(hours.iter().map(|&kw| kw.into())).max(0.0);
        let log_ratio = |a: f64, b: f64, floor: f64| libm::log((a + floor) / (b + floor));
        let (mean, usual_mean, standby) = (drawn(&load), drawn(&self.curve), STANDBY_SHARE * capacity_kw);
        let apart = load
            .iter()
            .zip(&self.curve)
            .map(|(&kw, &usual)| (f64::from(kw) / mean - f64::from(usual) / usual_mean).abs());
        let features = [
            log_ratio(mean, usual_mean, standby),
            log_ratio(drawn(&load[..NIGHT_HOURS]), drawn(&self.curve[..NIGHT_HOURS]), standby),
            mean_present(apart),
            log_ratio(self.step_kw, mean_step(&load), STEP_SHARE * usual_mean),
        ];
        // A site whose usual curve is all zero has no shape to depart from.
        features.map(|feature| if (feature as f32).is_finite() { feature as f32 } else { 0.0 })
    }
}

fn mean_step(curve: &Curve) -> f64 {
    mean_present(curve.array_windows().map(|&[before, after]| f64::from(after - before).abs()))
}

fn joined(own: Features, adjusted: Features) -> [f32; 8] {
    from_fn(|lane| if lane < 4 { own[lane] } else { adjusted[lane - 4] })
}
