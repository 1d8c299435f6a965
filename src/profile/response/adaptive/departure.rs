//! Splits the load of some hours, on the judged day and on each replayed one, into the usual load, the weather's effect
//! and a rest.

use std::array::from_fn;
use std::ops::Range;

use super::sliding::{Sums, Window};
use crate::profile::panel::{Date, DayClass, Station};
use crate::profile::response::case::Hours;
use crate::profile::response::past::FreeDay;
use crate::profile::ridge::{LEAST_WEATHER_DAYS, Ridge, Sample, WEATHER_PENALTY, dot};

/// The judged day or a replayed one.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    /// The day to which the hours belong, and its class.
    pub date: Date,
    pub class: DayClass,
    /// Its position among the free days, if it is one.
    pub rank: Option<usize>,
    /// The mean load of the hours.
    pub load_kw: f64,
    /// Its weight in a fit; 0 for the judged day.
    pub weight: f64,
}

/// Each list but the last has a value for each trial, of which the judged day is the first.
pub(super) struct Departure {
    /// The positions of its reference days among the free days.
    pub windows: Vec<Range<usize>>,
    /// NaN with too few reference days.
    pub usual_kw: Vec<f64>,
    pub weather_kw: Vec<f64>,
    /// The usual load without what the weather gave the reference days.
    pub plain_usual_kw: Vec<f64>,
    /// The load of each free day without what the weather gave it.
    pub plain_kw: Vec<f64>,
    /// How many degrees the judged day lies beyond the coldest or the hottest free day; `None` without weather.
    pub beyond_degrees: Option<f64>,
}

impl Departure {
    /// `free_kw` is the load of the `hours` on each free day. A trial's reference days are at least `lag` days older.
    #[inline(always)]
    pub fn of(
        free: &[FreeDay],
        free_kw: &[f64],
        trials: &[Trial],
        lag: i32,
        weather: Option<(&Station, &Hours)>,
    ) -> Self {
        let mut window = Window::new(free);
        // The judged day has every earlier free day, which is what the lag copies.
        let windows: Vec<_> = trials
            .iter()
            .enumerate()
            .map(|(at, trial)| window.up_to(trial.date - if at == 0 { 1 } else { lag }))
            .collect();
        // Sums of the differences from one day of the class are exact where a site is perfectly regular.
        let anchor = |working: bool| {
            let mut known = free.iter().zip(free_kw).filter(|(day, kw)| day.class.working == working && !kw.is_nan());
            known.next().map_or(0.0, |(_, &kw)| kw)
        };
        let anchors = [anchor(false), anchor(true)];
        let apart: Vec<[f64; 1]> =
            free.iter().zip(free_kw).map(|(day, kw)| [kw - anchors[usize::from(day.class.working)]]).collect();
        let (mut sums, mut usual_kw) = (Sums::new(free, &apart), vec![f64::NAN; trials.len()]);
        for ((usual_kw, trial), window) in usual_kw.iter_mut().zip(trials).zip(&windows).rev() {
            if let Some([apart_kw]) = sums.means(window, trial.class) {
                *usual_kw = anchors[usize::from(trial.class.working)] + apart_kw;
            }
        }
        let (weather_kw, plain_usual_kw, plain_kw) = (vec![0.0; trials.len()], usual_kw.clone(), free_kw.to_vec());
        let mut departure = Self { windows, usual_kw, weather_kw, plain_usual_kw, plain_kw, beyond_degrees: None };
        if let Some((station, hours)) = weather {
            departure.beyond_degrees = departure.take_out_weather(free, trials, station, hours);
        }
        departure
    }

    /// Gives [`Departure::beyond_degrees`]. That is `None`, with nothing changed, if the judged day has no weather or
    /// too few of the others do.
    #[inline(always)]
    fn take_out_weather(
        &mut self,
        free: &[FreeDay],
        trials: &[Trial],
        station: &Station,
        hours: &Hours,
    ) -> Option<f64> {
        let today = station.mean_degrees(trials[0].date, &hours.0)?.map(f64::from);
        let mut known = Vec::with_capacity(free.len());
        for day in free {
            known.push(station.mean_degrees(day.date, &hours.0));
        }
        // A reference day without weather is taken to have had that of the nearest later day.
        let (mut degrees, mut nearest) = (Vec::with_capacity(free.len()), *known.iter().flatten().next()?);
        for (known, kw) in known.iter().zip(&self.plain_kw) {
            nearest = known.unwrap_or(nearest);
            degrees.push(if kw.is_nan() { [f64::NAN; 8] } else { nearest.map(f64::from) });
        }

        let (mut sums, mut samples) = (Sums::new(free, &degrees), Vec::with_capacity(trials.len()));
        // The degrees of each trial's reference days, and how far its own lie from them.
        let (mut usual, mut unusual) = (vec![[0.0; 8]; trials.len()], vec![[0.0; 8]; trials.len()]);
        for (at, trial) in trials.iter().enumerate().rev() {
            let Some(means) = sums.means(&self.windows[at], trial.class) else { continue };
            usual[at] = means;
            let own = match trial.rank {
                Some(rank) => known[rank],
                None => station.mean_degrees(trial.date, &hours.0),
            };
            let Some(own) = own else { continue };
            unusual[at] = from_fn(|lane| f64::from(own[lane]) - means[lane]);
            if trial.weight > 0.0 && !trial.load_kw.is_nan() {
                samples.push(Sample {
                    terms: unusual[at],
                    target: trial.load_kw - self.usual_kw[at],
                    weight: trial.weight,
                });
            }
        }
        // Weather that starts late must not pass for weather, but a short history with all of it may.
        let with_load =
            trials[1..].iter().zip(&self.usual_kw[1..]).filter(|(trial, kw)| !(trial.load_kw + *kw).is_nan());
        if samples.len() < LEAST_WEATHER_DAYS.min(with_load.count()) {
            return None;
        }

        let kw_per_degree = Ridge::fit(&samples, WEATHER_PENALTY).weights;
        for at in 0..trials.len() {
            self.weather_kw[at] = dot(&unusual[at], &kw_per_degree);
            self.plain_usual_kw[at] -= dot(&usual[at], &kw_per_degree);
        }
        let mut most = [0.0; 8];
        for (kw, degrees) in self.plain_kw.iter_mut().zip(&degrees) {
            *kw -= dot(degrees, &kw_per_degree);
            most = from_fn(|lane| if degrees[lane] > most[lane] { degrees[lane] } else { most[lane] });
        }
        Some((0..8).map(|lane| today[lane] - most[lane]).fold(0.0, f64::max))
    }
}
