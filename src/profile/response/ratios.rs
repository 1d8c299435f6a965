//! The seven ratios of the published k-means method, which set an ordered day against earlier load.

use crate::profile::panel::{Date, DayLoad, Panel, mean_present};

/// What each ratio is: the day's energy over the mean of the days just before the order, over last calendar week's
/// mean, over last month's mean and over the same day last month; the month's mean so far over last month's peak day;
/// and the day's mean power over that of the seven days before the order, and over last week's.
pub const RATIO_NAMES: [&str; 7] = [
    "energy_vs_before",
    "energy_vs_last_week",
    "energy_vs_last_month",
    "energy_vs_same_day_last_month",
    "month_vs_last_month_peak",
    "power_vs_week_before",
    "power_vs_last_week",
];

/// The ratios of a site on an ordered day. Days with a gap or a net export are left out; with none left, it is NaN.
pub(super) fn ratios(panel: &Panel, site: usize, date: Date, order_began: Date, days_before: i32) -> [f64; 7] {
    let has_energy = |load: &DayLoad| load.is_covered() && load.mean_kw > 0.0;
    // Each day's mean power and energy.
    let over = |first: Date, last: Date| -> Vec<[f64; 2]> {
        let usable = first.through(last).map(|day| panel.day(site, day)).filter(has_energy);
        usable.map(|load| [load.mean_kw, load.mean_kw * load.length_hours]).collect()
    };
    let power = |days: &[[f64; 2]]| mean_present(days.iter().map(|day| day[0]));
    let energy = |days: &[[f64; 2]]| mean_present(days.iter().map(|day| day[1]));

    let (monday, month_began) = (date - i32::from(date.weekday()), date.first_of_month());
    let last_month_began = (month_began - 1).first_of_month();
    let same_day = (last_month_began + (date - month_began)).min(month_began - 1);
    let (today, last_week) = (over(date, date), over(monday - 7, monday - 1));
    let last_month = over(last_month_began, month_began - 1);
    [
        energy(&today) / energy(&over(order_began - days_before, order_began - 1)),
        energy(&today) / energy(&last_week),
        energy(&today) / energy(&last_month),
        energy(&today) / energy(&over(same_day, same_day)),
        energy(&over(month_began, date)) / last_month.iter().map(|day| day[1]).fold(f64::NAN, f64::max),
        power(&today) / power(&over(order_began - 7, order_began - 1)),
        power(&today) / power(&last_week),
    ]
}
