//! Which of some orders holds on each day.
//!
//! Overlaps are settled when an order is added, so a day is looked up by one binary search however many there are.

use std::ops::{Range, RangeInclusive};

use super::date::Date;
use super::site::Order;
use crate::base::{Result, memory};

/// Days on which one order holds.
#[derive(Clone, Copy, Debug)]
struct Span {
    first: Date,
    last: Date,
    /// The order's position in the panel.
    number: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    /// Ascending, and none overlaps another.
    spans: Vec<Span>,
    /// The orders that were added, whether they hold on any day or not.
    pub added: usize,
}

impl Timeline {
    /// Adds the order that comes after `orders`. It holds on the days on which it is stricter than all before it.
    pub fn add(&mut self, order: Order, orders: &[Order]) -> Result<()> {
        let overlapped = self.overlapping(&(order.first..=order.last));
        let new = Span { first: order.first, last: order.last, number: orders.len() };
        let (mut pieces, mut unsettled, mut tail) =
            (memory::with_capacity(2 * overlapped.len() + 2)?, order.first, None);
        for &held in &self.spans[overlapped.clone()] {
            if orders[held.number].required_cut >= order.required_cut {
                pieces.extend([Span { first: unsettled, last: held.first - 1, ..new }, held]);
                unsettled = held.last + 1;
            } else {
                pieces.push(Span { last: order.first - 1, ..held });
                tail = Some(Span { first: order.last + 1, ..held });
            }
        }
        pieces.push(Span { first: unsettled, ..new });
        pieces.extend(tail);
        pieces.retain(|span| span.first <= span.last);
        memory::reserve(&mut self.spans, pieces.len())?;
        self.spans.splice(overlapped, pieces);
        self.added += 1;
        Ok(())
    }

    /// The number of the order that holds on a day.
    pub fn on(&self, date: Date) -> Option<usize> {
        let next = self.spans.get(self.spans.partition_point(|span| span.last < date))?;
        (next.first <= date).then_some(next.number)
    }

    /// Those of `days` on which an order holds, ascending.
    pub fn days(&self, days: &RangeInclusive<Date>) -> impl Iterator<Item = Date> {
        let spans = self.spans[self.overlapping(days)].iter();
        spans.flat_map(|span| span.first.max(*days.start()).through(span.last.min(*days.end())))
    }

    fn overlapping(&self, days: &RangeInclusive<Date>) -> Range<usize> {
        let from = self.spans.partition_point(|span| span.last < *days.start());
        from..from + self.spans[from..].partition_point(|span| span.first <= *days.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn each_day_has_the_earliest_of_its_strictest_orders_as_a_search_of_all_finds() {
        let (mut rng, start) = (Rng::new(2), Date::new(2021, 1, 1).unwrap());
        for _ in 0..50 {
            let (mut timeline, mut orders) = (Timeline::default(), Vec::new());
            for _ in 0..12 {
                let first = start + rng.below(40) as i32;
                let required_cut = [0.2, 0.5, 0.8][rng.below(3)];
                let order = Order { first, last: first + rng.below(15) as i32, required_cut };
                timeline.add(order, &orders).unwrap();
                orders.push(order);
                let searched = |date: Date| {
                    let in_force = (0..orders.len()).filter(|&at| orders[at].first <= date && date <= orders[at].last);
                    in_force.min_by(|&a, &b| orders[b].required_cut.total_cmp(&orders[a].required_cut))
                };
                assert!((start - 1).through(start + 60).all(|date| timeline.on(date) == searched(date)));
                let ordered = (start + 10).through(start + 30).filter(|&date| searched(date).is_some());
                assert!(timeline.days(&(start + 10..=start + 30)).eq(ordered));
            }
        }
    }
}
