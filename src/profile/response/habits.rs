//! Tells a failing meter from a site's real load, by what the site did on its last 84 days without an order.

use crate::profile::baseline::LEAST_REFERENCE_DAYS;
use crate::profile::lanes::{across, sum_present};
use crate::profile::panel::{Curve, LEAST_COVERAGE};
use crate::profile::peaks::Peaks;

pub(super) const HABIT_DAYS: usize = 84;
/// Generation may be larger than the connection, but an export of this many times the capacity is a faulty reading.
const MOST_EXPORT: f64 = 2.0;

/// What one day's readings show at a glance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outline {
    /// The highest and the lowest reading; infinite, the wrong way round, if there is none.
    pub high_kw: f32,
    pub low_kw: f32,
    /// The most that passed the meter in an hour, either way.
    peak_hour_kw: f32,
    has_zero_hour: bool,
    has_export_hour: bool,
    /// Whether the site drew power in any hour.
    pub has_load: bool,
    /// Whether it did, and most of the day was measured.
    pub is_usable: bool,
}

impl Outline {
    #[inline(always)]
    pub fn of(cells: &[f32]) -> Self {
        let (low_kw, high_kw, count) = extremes(cells);
        let hours = hourly(cells);
        let (low_hour_kw, high_hour_kw, _) = if cells.len() == 24 { (low_kw, high_kw, 0) } else { extremes(&hours) };
        Self {
            high_kw,
            low_kw,
            peak_hour_kw: high_hour_kw.max(-low_hour_kw),
            has_zero_hour: low_hour_kw <= 0.0 && hours.contains(&0.0),
            has_export_hour: low_hour_kw < 0.0,
            has_load: high_hour_kw > 0.0,
            is_usable: high_hour_kw > 0.0 && f64::from(count) / cells.len() as f64 >= LEAST_COVERAGE,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Habits {
    /// The contract capacity, or else the peak hour.
    pub capacity_kw: f64,
    /// Whether an hour of exactly zero is something that this site does, and not only a failing meter.
    pub reads_zero: bool,
    /// The most that it can export in an hour; 0 unless that is something that it does.
    most_export_kw: f32,
}

impl Habits {
    #[inline(always)]
    pub fn of<'a>(days: impl Iterator<Item = &'a Outline>, capacity_kw: Option<f64>) -> Self {
        let (mut hours, mut zeros, mut exports) = (Peaks::default(), 0, 0);
        for day in days.filter(|day| day.is_usable) {
            hours.add(day.peak_hour_kw.into());
            (zeros, exports) = (zeros + usize::from(day.has_zero_hour), exports + usize::from(day.has_export_hour));
        }
        let (exports, rated_kw) = (exports >= LEAST_REFERENCE_DAYS, capacity_kw.unwrap_or(0.0));
        Self {
            capacity_kw: capacity_kw.unwrap_or(hours.highest_kw()),
            reads_zero: zeros >= LEAST_REFERENCE_DAYS,
            most_export_kw: if exports { (MOST_EXPORT * rated_kw.max(hours.highest_kw())) as f32 } else { 0.0 },
        }
    }

    /// Whether the site often exports, so that its load is net of its own generation.
    pub fn exports(&self) -> bool {
        self.most_export_kw > 0.0
    }

    /// Whether an hour's mean is the meter's doing. A failing meter often reports zeros or less, which must no more
    /// pass for a cut than a gap does.
    pub fn doubts(&self, hour_kw: f32) -> bool {
        (hour_kw == 0.0 && !self.reads_zero) || -hour_kw > self.most_export_kw
    }

    /// The positions of a past day's readings that say nothing of the site's load.
    pub fn unsound(&self, cells: &[f32], outline: &Outline) -> Vec<usize> {
        let (hours, per_hour) = (hourly(cells), cells.len() / 24);
        let is_unsound = |&at: &usize| !outline.has_load || self.doubts(hours[at / per_hour]);
        (0..cells.len()).filter(is_unsound).collect()
    }

    /// Whether [`Habits::unsound`] could find anything on a day.
    #[inline(always)]
    pub fn suspects(&self, outline: &Outline) -> bool {
        outline.low_kw <= 0.0 && (!outline.has_load || !self.reads_zero || -outline.low_kw > self.most_export_kw)
    }
}

/// The mean of each hour of a day's intervals.
#[inline(always)]
fn hourly(cells: &[f32]) -> Curve {
    cells.try_into().unwrap_or_else(|_| {
        let mut hours = [0.0; 24];
        for (hour, cells) in hours.iter_mut().zip(cells.chunks_exact(cells.len() / 24)) {
            let (sum, count) = sum_present(cells);
            *hour = sum / count as f32;
        }
        hours
    })
}

/// The lowest and the highest of a day's values, and how many are present.
#[inline(always)]
fn extremes(cells: &[f32]) -> (f32, f32, u32) {
    let (mut low, mut high, mut count) = ([f32::INFINITY; 8], [f32::NEG_INFINITY; 8], [0; 8]);
    let (lower, higher) = (|a: f32, b: f32| if b < a { b } else { a }, |a: f32, b: f32| if b > a { b } else { a });
    for cells in cells.as_chunks::<8>().0 {
        for lane in 0..8 {
            (low[lane], high[lane]) = (lower(low[lane], cells[lane]), higher(high[lane], cells[lane]));
            count[lane] += u32::from(!cells[lane].is_nan());
        }
    }
    (across(low, lower), across(high, higher), across(count, |a, b| a + b))
}
