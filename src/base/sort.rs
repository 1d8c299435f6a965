//! Sorting and selection that can be cancelled, for very long slices.
//!
//! The numbers are partitioned in place around a pivot, and the cancel flag is checked as that goes on. Once a part is
//! short, the standard library sorts it.

use std::cmp::Ordering;
use std::ops::Range;

use super::control::Control;
use super::error::Result;
use super::memory;
use super::rng::Rng;

/// std sorts this many in about 10 ms.
const SHORT: usize = 1 << 18;
/// The median of this many is seldom far from that of all.
const PIVOT_SAMPLE: usize = 63;

/// Sorts by [`f64::total_cmp`].
pub fn sort(mut values: &mut [f64], control: &Control) -> Result<()> {
    while values.len() > SHORT {
        let equal = split(values, control)?;
        let (below, rest) = values.split_at_mut(equal.start);
        let above = &mut rest[equal.len()..];
        // Recursing into the shorter side bounds the stack.
        let (shorter, longer) = if below.len() < above.len() { (below, above) } else { (above, below) };
        sort(shorter, control)?;
        values = longer;
    }
    control.check()?;
    values.sort_unstable_by(f64::total_cmp);
    Ok(())
}

/// Sorts places in a short list by what is at them, and equal ones by place. It cannot be cancelled.
///
/// Each closure that is given to the standard library's sort adds 6 kB to the library, and all callers share this one.
#[inline(never)]
pub fn sort_places(places: &mut [usize], compare: &dyn Fn(usize, usize) -> Ordering) {
    places.sort_unstable_by(|&one, &other| compare(one, other).then(one.cmp(&other)));
}

/// Sorts a short list through [`sort_places`]. Equal items keep their order.
pub fn sort_few<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) -> Result<()> {
    let mut places = memory::collect(0..items.len())?;
    sort_places(&mut places, &|one, other| compare(&items[one], &items[other]));
    // Each cycle of moves is followed once. A place that is done points at itself.
    for first in 0..places.len() {
        let mut at = first;
        loop {
            let from = std::mem::replace(&mut places[at], at);
            if from == first {
                break;
            }
            items.swap(at, from);
            at = from;
        }
    }
    Ok(())
}

/// The value that sorting would put at `rank`, which is put there, with none greater before it and none less after it.
pub(super) fn select(mut values: &mut [f64], mut rank: usize, control: &Control) -> Result<f64> {
    while values.len() > SHORT {
        let equal = split(values, control)?;
        if equal.contains(&rank) {
            return Ok(values[rank]);
        }
        (values, rank) = if rank < equal.start {
            (&mut values[..equal.start], rank)
        } else {
            (&mut values[equal.end..], rank - equal.end)
        };
    }
    Ok(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// Orders the values as less than, equal to and greater than one of them, and returns where the equal ones lie.
fn split(values: &mut [f64], control: &Control) -> Result<Range<usize>> {
    let mut rng = Rng::new(values.len() as u64);
    let mut sample: [f64; PIVOT_SAMPLE] = std::array::from_fn(|_| values[rng.below(values.len())]);
    let pivot = *sample.select_nth_unstable_by(PIVOT_SAMPLE / 2, f64::total_cmp).1;
    let less = gather(values, |value| value.total_cmp(&pivot).is_lt(), control)?;
    let equal = gather(&mut values[less..], |value| value.total_cmp(&pivot).is_eq(), control)?;
    Ok(less..less + equal)
}

/// Moves the wanted values to the front, with no branch on them, and counts them.
fn gather(values: &mut [f64], wanted: impl Fn(f64) -> bool, control: &Control) -> Result<usize> {
    let mut count = 0;
    control.walk(0..values.len(), |index| {
        // Tested before it moves, so that no test waits for the count.
        let is_wanted = wanted(values[index]);
        values.swap(count, index);
        count += usize::from(is_wanted);
    })?;
    Ok(count)
}
