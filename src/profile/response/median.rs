//! The median baseline: the weighted median of the same hours on a site's recent days of the same class.

use super::case::{Case, Doubt, Estimate};
use super::past::{FreeDay, Past, fill_gaps};
use super::today::Today;
use crate::profile::baseline::{self, LEAST_REFERENCE_DAYS, REFERENCE_DAYS};
use crate::profile::panel::{DayClass, LEAST_COVERAGE, mean_present};

/// Those of the baseline, and as many again to test it with.
pub(super) const FREE_DAYS: usize = 2 * REFERENCE_DAYS;

pub(super) fn estimate(past: &Past, case: &Case, today: &Today) -> Estimate {
    let class = past.panel.class(case.site, case.date);
    let means = past.free_means(&case.hours, LEAST_COVERAGE);
    // The ranks of the reference days among the 42 free days from `first` back, and their weights.
    let references = |first: usize, class: DayClass| {
        let is_usable = |day: &FreeDay| past.outline(day.date).is_some_and(|outline| outline.is_usable);
        let is_like = |&rank: &usize| past.free[rank].class.working == class.working && is_usable(&past.free[rank]);
        let ranks = (first..past.free.len().min(first + REFERENCE_DAYS)).filter(is_like);
        let ranks: Vec<usize> = ranks.filter(|&rank| !means[rank].is_nan()).collect();
        let weights = baseline::weights(ranks.iter().map(|&rank| (past.free[rank].date, past.free[rank].class)), class);
        (ranks, weights)
    };
    let (ranks, weights) = references(0, class);
    let mut estimate =
        Estimate::on_days(ranks.iter().zip(weights).map(|(&rank, weight)| (past.free[rank].date, weight.into())));
    if ranks.len() < LEAST_REFERENCE_DAYS {
        return estimate;
    }

    let days: Vec<&[f32]> = ranks.iter().map(|&rank| past.day(past.free[rank].date)).collect();
    let mut usual_kw = vec![f64::NAN; days[0].len()];
    for (eighth, usual_kw) in usual_kw.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let is_ordered = |lane: usize| case.hours.contains((8 * eighth + lane) as i32 * past.minutes);
        if (0..8).any(is_ordered) {
            let mut lanes = [[0.0; 8]; REFERENCE_DAYS];
            lanes.iter_mut().zip(&days).for_each(|(lanes, day)| *lanes = day.as_chunks().0[eighth]);
            let medians = baseline::medians(&lanes[..days.len()], &weights);
            *usual_kw = std::array::from_fn(|lane| if is_ordered(lane) { medians[lane].into() } else { f64::NAN });
        }
    }
    fill_gaps(&mut usual_kw);

    let cells = today.compared_cells(past.minutes);
    let filled = |day: &[f32], cell: usize| if day[cell].is_nan() { usual_kw[cell] } else { day[cell].into() };
    let levels: Vec<f64> = days.iter().map(|day| mean_present(cells.clone().map(|cell| filled(day, cell)))).collect();
    estimate.corrections.median_kw =
        baseline::median(&levels, &weights) - mean_present(cells.map(|cell| usual_kw[cell]));
    let tests = ranks.iter().take(Doubt::TEST_DAYS).filter_map(|&tested| {
        let (ranks, weights) = references(tested + 1, past.free[tested].class);
        let levels: Vec<f64> = ranks.iter().map(|&rank| means[rank]).collect();
        (ranks.len() >= LEAST_REFERENCE_DAYS).then(|| (means[tested], baseline::median(&levels, &weights)))
    });
    estimate.doubt = Doubt::of_tests(tests, past.habits.exports());
    Estimate { usual_kw, ..estimate }
}
