//! The orders that bind one site: its own, and where it has none, those to all sites.

use std::iter::successors;
use std::ops::{Range, RangeInclusive};

use super::date::Date;
use super::time::Time;
use super::timeline::{Reach, Span, Timeline};
use crate::base::{Result, memory};

#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    pub(super) general: &'a Timeline,
    pub(super) own: Option<&'a Timeline>,
}

impl<'a> Schedule<'a> {
    /// Which order holds when, within `times`, in order of time.
    pub fn within(self, times: Range<Time>) -> Vec<Span> {
        let (mut spans, mut open) = (Vec::new(), times.start);
        for own in self.own.into_iter().flat_map(|own| own.within(times.clone())) {
            spans.extend(self.general.within(open..own.from).filter(|span| span.from < span.to).chain([own]));
            open = own.to;
        }
        spans.extend(self.general.within(open..times.end).filter(|span| span.from < span.to));
        spans
    }

    /// The first minute of a day that an order reaches, if any. It then reaches the rest of the day.
    #[inline]
    pub fn reached_on(self, date: Date, reach: Reach) -> Option<i32> {
        let midnight = Time::midnight(date);
        let start = self.next_stretches(midnight, reach).map(|stretch| stretch.start).min()?;
        (start < Time::midnight(date + 1)).then(|| (start - midnight).max(0))
    }

    /// For how many minutes of its wall clock a day is under an order.
    pub fn ordered_minutes(self, date: Date) -> i32 {
        self.within(Time::midnight(date)..Time::midnight(date + 1)).iter().map(|span| span.to - span.from).sum()
    }

    /// Since when orders have reached every minute before `time`; `time` itself if none reaches the minute before it.
    #[inline]
    pub fn reached_since(self, mut time: Time, reach: Reach) -> Time {
        while let Some(earlier) = self.next_stretches(time - 1, reach).find(|stretch| stretch.start < time) {
            time = earlier.start;
        }
        time
    }

    /// The days before `date` that no order reaches, newest first and without end. `reach` is one of whole days.
    pub fn free_days_before(self, date: Date, reach: Reach) -> impl Iterator<Item = Date> {
        let run_before = move |date: Date| {
            let last = self.reached_since(Time::midnight(date), reach).date() - 1;
            let earlier = self
                .timelines()
                .filter_map(|timeline| timeline.reaches[reach as usize].last_before(Time::midnight(last)));
            // Before the first order, a run of any length will do.
            (earlier.map(|stretch| stretch.end.date()).max().unwrap_or(last - 365), last)
        };
        let runs = successors(Some(run_before(date)), move |&(first, _)| Some(run_before(first)));
        runs.flat_map(|(first, last)| first.through(last).rev())
    }

    /// Those of `days` that have an order, ascending.
    pub fn ordered_days(self, days: &RangeInclusive<Date>) -> Result<Vec<Date>> {
        let mut dates = Vec::new();
        for (first, last) in self.timelines().flat_map(|timeline| timeline.ordered_runs(days)) {
            memory::extend(&mut dates, first.through(last))?;
        }
        dates.sort_unstable();
        dates.dedup();
        Ok(dates)
    }

    /// A quick lower bound on their number.
    pub fn count_ordered_days(self, days: &RangeInclusive<Date>) -> usize {
        let count =
            |timeline: &Timeline| timeline.ordered_runs(days).map(|(first, last)| (last - first + 1) as usize).sum();
        self.timelines().map(count).max().unwrap_or(0)
    }

    /// The first stretch of each timeline that ends after `time`.
    #[inline]
    fn next_stretches(self, time: Time, reach: Reach) -> impl Iterator<Item = &'a Range<Time>> {
        self.timelines().filter_map(move |timeline| timeline.reaches[reach as usize].after(time).first())
    }

    #[inline]
    fn timelines(self) -> impl Iterator<Item = &'a Timeline> {
        [Some(self.general), self.own].into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::super::order::TimedOrder;
    use super::*;
    use crate::base::Rng;

    #[test]
    fn each_hour_has_the_order_and_the_reach_that_a_search_of_all_finds() {
        let (mut rng, first) = (Rng::new(2), Date::new(2021, 1, 1).unwrap());
        let at = |hour: i32| Time::midnight(first) + 60 * hour;
        for _ in 0..50 {
            let (mut timelines, mut orders, mut is_own) = ([(); 2].map(|()| Timeline::default()), vec![], vec![]);
            for _ in 0..10 {
                let (from, required_cut) = (at(48 + rng.below(400) as i32), [0.2, 0.5, 0.8][rng.below(3)]);
                let notice = (rng.below(2) == 0).then(|| from - 60 * rng.below(40) as i32);
                let order = TimedOrder { from, to: from + 60 * (1 + rng.below(50) as i32), notice, required_cut };
                is_own.push(rng.below(2));
                timelines[is_own[orders.len()]].add(order, &orders).unwrap();
                orders.push(order);
                let schedule = Schedule { general: &timelines[0], own: Some(&timelines[1]) };

                let spans = schedule.within(at(0)..at(600));
                let is_disturbed =
                    |time: Time| orders.iter().any(|o| o.cutoff() <= time && time.date() <= *o.days().end());
                for time in (0..600).map(at) {
                    let in_force = (0..orders.len()).filter(|&n| (orders[n].from..orders[n].to).contains(&time));
                    let holding = in_force.min_by_key(|&n| (1 - is_own[n], (-10.0 * orders[n].required_cut) as i32));
                    let found = spans.iter().filter(|span| (span.from..span.to).contains(&time));
                    assert!(found.map(|span| span.number).eq(holding));
                    let reached = schedule.reached_on(time.date(), Reach::Disturbed);
                    assert_eq!(reached.is_some_and(|minute| minute <= time.minute_of_day()), is_disturbed(time));
                }
                let is_told = |date: &Date| orders.iter().any(|o| (o.told().date()..=*o.days().end()).contains(date));
                let free = schedule.free_days_before(first + 25, Reach::ToldDays).take_while(|&date| date >= first);
                assert!(free.eq(first.through(first + 24).rev().filter(|date| !is_told(date))));
                let ordered =
                    (first + 5).through(first + 15).filter(|date| orders.iter().any(|o| o.days().contains(date)));
                assert!(schedule.ordered_days(&(first + 5..=first + 15)).unwrap().into_iter().eq(ordered));
            }
        }
    }
}
