//! Baselines that follow the rules of three markets. Each is the mean of the highest few of a site's last days. Two of
//! them are then adjusted by the site's load in the hours before the order.

use std::ops::Range;

use super::case::{Case, Doubt, Estimate};
use super::past::Past;
use crate::base::{Result, ensure, sort_places};
use crate::profile::panel::{DAY_MINUTES, Date, DayClass, Time, mean_present};

/// A rule that asks for more days makes do with this many.
const LEAST_DAYS: usize = 5;
/// Twice this fits the year that a baseline sees: once for the baseline, and once to test it.
const MOST_LOOK_BACK_DAYS: usize = 180;

/// Changes to a market's rule, for a programme that words it otherwise. `None` keeps the rule's own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RuleOptions {
    /// For a working day: how many of the last days are looked at.
    pub working_days: Option<usize>,
    /// How many of those, with the most load, are averaged. By default, no more than are looked at.
    pub working_kept: Option<usize>,
    /// For any other day: how many of the last days are looked at.
    pub other_days: Option<usize>,
    /// How many of those are averaged.
    pub other_kept: Option<usize>,
    /// How old a reference day may be, up to 180 days.
    pub look_back_days: Option<usize>,
    /// The adjustment compares the load from this many hours before the order, up to 24.
    pub adjust_from_hours: Option<usize>,
    /// It does so until this many hours before the order.
    pub adjust_to_hours: Option<usize>,
    /// The most that it may change the baseline either way, as a share. 0 turns it off, and infinity lifts the cap.
    pub adjust_cap: Option<f64>,
}

/// The highest `kept` of the last `among` days.
#[derive(Clone, Copy, Debug)]
struct Choice {
    kept: usize,
    among: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    working: Choice,
    other: Choice,
    /// Whether Saturdays are compared with Saturdays alone, and Sundays and holidays with each other.
    saturdays_apart: bool,
    /// The age of the newest day that a working day may be compared with.
    newest_days: i32,
    look_back_days: usize,
    /// From and to, before the order.
    adjust_hours: [usize; 2],
    /// Whether the adjustment adds the difference. Otherwise it multiplies by the ratio.
    adds: bool,
    cap: f64,
}

/// What a rule makes of one day.
struct Chosen {
    /// Positions among the free days, ascending.
    ranks: Vec<usize>,
    /// Their mean load in the ordered hours.
    usual_kw: f64,
    /// What the adjustment adds.
    adjustment_kw: f64,
}

impl Rule {
    pub const CAISO: Self = Self {
        working: Choice { kept: 10, among: 10 },
        other: Choice { kept: 4, among: 4 },
        saturdays_apart: false,
        newest_days: 1,
        look_back_days: 45,
        adjust_hours: [4, 1],
        adds: false,
        cap: 0.2,
    };
    pub const PJM: Self = Self {
        working: Choice { kept: 4, among: 5 },
        other: Choice { kept: 2, among: 3 },
        saturdays_apart: true,
        adds: true,
        cap: f64::INFINITY,
        ..Self::CAISO
    };
    pub const NYISO: Self =
        Self { working: Choice { kept: 5, among: 10 }, newest_days: 2, adds: false, cap: 0.0, ..Self::PJM };

    pub fn with(self, options: &RuleOptions) -> Result<Self> {
        let look_back_days = options.look_back_days.unwrap_or(self.look_back_days);
        ensure!(
            (1..=MOST_LOOK_BACK_DAYS).contains(&look_back_days),
            InvalidArgument,
            "the look-back is {look_back_days} days: it must be from 1 to {MOST_LOOK_BACK_DAYS}"
        );
        let choice = |own: Choice, kept: Option<usize>, among: Option<usize>, kind: &str| {
            let among = among.unwrap_or(own.among);
            let kept = kept.unwrap_or(if own.kept == own.among { among } else { own.kept.min(among) });
            ensure!(
                1 <= kept && kept <= among && among <= look_back_days,
                InvalidArgument,
                "a rule cannot keep {kept} of the last {among} {kind} days within a look-back of {look_back_days}"
            );
            Ok(Choice { kept, among })
        };
        let from = options.adjust_from_hours.unwrap_or(self.adjust_hours[0]);
        let (to, cap) =
            (options.adjust_to_hours.unwrap_or(self.adjust_hours[1]), options.adjust_cap.unwrap_or(self.cap));
        ensure!(
            to < from && from <= 24,
            InvalidArgument,
            "an adjustment cannot compare the load from {from} to {to} hours before an order: the first must be the \
            larger, and at most 24"
        );
        ensure!(cap >= 0.0, InvalidArgument, "the adjustment's cap is {cap}: it must be a share of 0 or more");
        Ok(Self {
            working: choice(self.working, options.working_kept, options.working_days, "working")?,
            other: choice(self.other, options.other_kept, options.other_days, "other")?,
            look_back_days,
            adjust_hours: [from, to],
            cap,
            ..self
        })
    }

    /// Those of the baseline, and as many again to test it with.
    pub fn free_days(&self) -> usize {
        2 * self.look_back_days
    }

    pub fn estimate(&self, past: &Past, case: &Case) -> Estimate {
        let (class, levels) = (past.panel.class(case.site, case.date), past.free_means(&case.hours, 1.0));
        let (schedule, before) = (past.panel.schedule(case.site), self.adjusting_minutes(past, case));
        let before = before.map(|minutes| (past.stretch(minutes.clone()), minutes));
        let leading_kw = |date: Date| {
            let Some((ref stretch, Range { start, end })) = before else { return f64::NAN };
            let times = Time::midnight(date) + start..Time::midnight(date) + end;
            let is_free = start >= 0 && date < case.date || schedule.within(times).is_empty();
            // Hours that lie before midnight are compared only on days of one class: a Sunday says nothing of a Tuesday.
            let is_worked = |date: Date| past.panel.class(case.site, (Time::midnight(date) + start).date()).working;
            if is_free && (start >= 0 || is_worked(date) == is_worked(case.date)) {
                past.mean(date, stretch, false)
            } else {
                f64::NAN
            }
        };
        // Most days serve several of the tests.
        let known = vec![std::cell::OnceCell::new(); past.free.len()];
        let free_leading_kw = |rank: usize| *known[rank].get_or_init(|| leading_kw(past.free[rank].date));
        let choose = |date: Date, class: DayClass, own_leading_kw: f64| {
            let Choice { kept, among } = if class.working { self.working } else { self.other };
            let mut ranks = Vec::with_capacity(among);
            ranks.extend(self.candidates(past, &levels, date, class).take(among));
            if ranks.len() < among.min(LEAST_DAYS) {
                return Err(ranks);
            }
            if kept < ranks.len() {
                sort_places(&mut ranks, &|a, b| levels[b].total_cmp(&levels[a]));
                ranks.truncate(kept);
                ranks.sort_unstable();
            }
            let usual_kw = mean_present(ranks.iter().map(|&rank| levels[rank]));
            let usual_leading_kw = mean_present(ranks.iter().map(|&rank| free_leading_kw(rank)));
            Ok(Chosen {
                adjustment_kw: self.adjustment_kw(usual_kw, own_leading_kw, usual_leading_kw),
                ranks,
                usual_kw,
            })
        };

        let equally = |ranks: &[usize]| ranks.iter().map(|&rank| (past.free[rank].date, 1.0)).collect::<Vec<_>>();
        let chosen = match choose(case.date, class, leading_kw(case.date)) {
            Ok(chosen) => chosen,
            Err(too_few) => return Estimate::on_days(equally(&too_few).into_iter()),
        };
        let days = equally(&chosen.ranks);
        let mut estimate =
            Estimate { usual_kw: past.mean_curve(&case.hours, &days), ..Estimate::on_days(days.into_iter()) };
        if self.adds {
            estimate.corrections.adjustment_kw = chosen.adjustment_kw;
        } else if chosen.usual_kw != 0.0 {
            estimate.adjustment_share = chosen.adjustment_kw / chosen.usual_kw;
        }
        let tested = self.candidates(past, &levels, case.date, class).take(Doubt::TEST_DAYS);
        let tests = tested.filter_map(|rank| {
            let then = choose(past.free[rank].date, past.free[rank].class, free_leading_kw(rank)).ok()?;
            Some((levels[rank], then.usual_kw + then.adjustment_kw))
        });
        estimate.doubt = Doubt::of_tests(tests, past.habits.exports());
        estimate
    }

    /// The positions of the free days that a day may be compared with, newest first.
    fn candidates(&self, past: &Past, levels: &[f64], date: Date, class: DayClass) -> impl Iterator<Item = usize> {
        let newest = date - if class.working { self.newest_days } else { 1 };
        let oldest = date - self.look_back_days as i32;
        let kind = |class: DayClass| (class.working, self.saturdays_apart && class.is_early_weekend);
        let within =
            past.free.partition_point(|day| day.date > newest)..past.free.partition_point(|day| day.date >= oldest);
        within.filter(move |&rank| kind(past.free[rank].class) == kind(class) && !levels[rank].is_nan())
    }

    /// The minutes that the adjustment compares, from the case's midnight. `None` if there is no adjustment.
    fn adjusting_minutes(&self, past: &Past, case: &Case) -> Option<Range<i32>> {
        let (schedule, midnight) = (past.panel.schedule(case.site), Time::midnight(case.date));
        let [from, to] = self.adjust_hours.map(|hours| 60 * hours as i32);
        if self.cap == 0.0 || case.hours.end() - case.hours.start() == DAY_MINUTES {
            return None;
        }
        // Load under another order would lower the baseline, so the hours before that one are compared instead.
        let mut start = past.panel.orders()[case.order].from;
        while let Some(earlier) = schedule.within(start - from..start - to).first() {
            start = earlier.from.min(past.panel.orders()[earlier.number].from);
            if midnight - start > DAY_MINUTES * self.look_back_days as i32 {
                return None;
            }
        }
        Some(start - from - midnight..start - to - midnight)
    }

    fn adjustment_kw(&self, usual_kw: f64, leading_kw: f64, usual_leading_kw: f64) -> f64 {
        let wanted_kw = match self.adds {
            true => leading_kw - usual_leading_kw,
            false if usual_leading_kw > 0.0 => usual_kw * (leading_kw / usual_leading_kw - 1.0),
            false => f64::NAN,
        };
        let most_kw = self.cap * usual_kw.abs();
        if wanted_kw.is_nan() { 0.0 } else { wanted_kw.min(most_kw).max(-most_kw) }
    }
}
