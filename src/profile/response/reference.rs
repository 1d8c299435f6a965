//! The days before an order, which a site's ordered days are measured against.

use crate::profile::baseline::{self, LEAST_REFERENCE_DAYS, REFERENCE_DAYS};
use crate::profile::panel::{Curve, Date, DayClass, DayLoad, Panel, filled, mean_present};
use crate::profile::peaks::Peaks;

/// Load from before this many days of orders says little about a site today.
const MOST_LOOK_BACK_DAYS: i32 = 366;
/// The baseline is tested on this many of its own days.
const TEST_DAYS: usize = 10;
/// An error is counted as at most 100 %, so that one odd day does not make a steady site look wild.
const MOST_ERROR: f64 = 1.0;

struct PastDay {
    date: Date,
    class: DayClass,
    load: DayLoad,
    /// How many days outside orders lie between this one and the order.
    rank: usize,
}

/// A site's usable days outside orders, newest first: those of the baseline, and as many again to test it with.
pub(super) struct Reference {
    days: Vec<PastDay>,
    /// The peak hour of those days.
    pub peak_kw: f64,
    /// Whether an hour of exactly zero is something that this site does, and not only a failing meter.
    pub often_reads_zero: bool,
    /// Likewise for an hour below zero.
    pub often_exports: bool,
}

/// What a site usually draws on a day like the one judged.
pub(super) struct Baseline {
    pub n_days: usize,
    pub curve: Curve,
    /// Over the hours that were measured on the judged day, or all hours if there are none.
    pub mean_kw: f64,
    /// Whether any of its days has one reading throughout.
    pub ever_stood_still: bool,
}

impl Reference {
    /// For a day under an order. It is the same for every day of an unbroken run of orders.
    pub fn before(panel: &Panel, site: usize, mut date: Date) -> Self {
        while panel.order_on(site, date).is_some() {
            date = date - 1;
        }
        let free = (date - MOST_LOOK_BACK_DAYS).through(date).rev().filter(|&day| panel.order_on(site, day).is_none());
        let days = free.take(2 * REFERENCE_DAYS).enumerate().filter_map(|(rank, date)| {
            let load = panel.day(site, date);
            load.is_usable().then(|| PastDay { date, class: panel.class(site, date), load, rank })
        });
        let (days, mut peaks) = (days.collect::<Vec<_>>(), Peaks::default());
        days.iter().for_each(|day| peaks.add(&day.load));
        let often = |reads: fn(&f32) -> bool| {
            days.iter().filter(|day| day.load.curve.iter().any(reads)).count() >= LEAST_REFERENCE_DAYS
        };
        let (often_reads_zero, often_exports) = (often(|&kw| kw == 0.0), often(|&kw| kw < 0.0));
        Self { days, peak_kw: peaks.highest_kw(), often_reads_zero, often_exports }
    }

    pub fn baseline(&self, class: DayClass, judged: &DayLoad) -> Baseline {
        let days = self.window(0, class);
        let weights = weights(&days, class);
        let curves: Vec<Curve> = days.iter().map(|day| day.load.curve).collect();
        let curve = baseline::usual_curve(&curves, &weights);
        let minutes = if judged.coverage > 0.0 { judged.minutes.map(f64::from) } else { [60.0; 24] };
        let over_same_hours = |day: &Curve| {
            let energy: f64 =
                filled(day, &curve).iter().zip(minutes).map(|(&kw, minutes)| f64::from(kw) * minutes).sum();
            energy / minutes.iter().sum::<f64>()
        };
        Baseline {
            n_days: days.len(),
            curve,
            mean_kw: baseline::median(&curves.iter().map(over_same_hours).collect::<Vec<_>>(), &weights),
            ever_stood_still: days.iter().any(|day| day.load.constant),
        }
    }

    /// The RMS relative error with which the last days of this class follow from their own past; NaN when none has
    /// enough of one.
    pub fn error(&self, class: DayClass) -> f64 {
        let squared_error = |tested: &&PastDay| {
            let days = self.window(tested.rank + 1, tested.class);
            if days.len() < LEAST_REFERENCE_DAYS {
                return f64::NAN;
            }
            let means: Vec<f64> = days.iter().map(|day| day.load.mean_kw).collect();
            let predicted = baseline::median(&means, &weights(&days, tested.class));
            let error = (tested.load.mean_kw / predicted - 1.0).abs().min(MOST_ERROR);
            error * error
        };
        mean_present(self.window(0, class).iter().take(TEST_DAYS).map(squared_error)).sqrt()
    }

    /// The days of a class among the 42 from `first_rank` back.
    fn window(&self, first_rank: usize, class: DayClass) -> Vec<&PastDay> {
        let ranks = first_rank..first_rank + REFERENCE_DAYS;
        self.days.iter().filter(|day| ranks.contains(&day.rank) && day.class.working == class.working).collect()
    }
}

fn weights(days: &[&PastDay], judged: DayClass) -> [i32; REFERENCE_DAYS] {
    baseline::weights(days.iter().map(|day| (day.date, day.class)), judged)
}
