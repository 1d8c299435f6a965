//! Tells a real large load from a fault, as readings come.
//!
//! A fault is a lone value, or one value again and again. A load lasts, and its power is never quite steady. So a far
//! reading is kept if it is one of three in a row that lie within a factor of 4 of it and are not all equal, or if it
//! repeats the last far reading that was kept.

use serde::{Deserialize, Serialize};

use super::rule::Verdict;
use super::span::REAL_STEP;

/// A reading whose fate is open, or that waits behind one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Held<T> {
    item: T,
    /// NaN if it is missing or impossible.
    power: f64,
    verdict: Verdict,
}

/// Hands each reading on, in order, with whether it is possible. A far reading waits for up to two more.
///
/// `T` is whatever the caller needs back, such as a row or a time. It never allocates. Saved streams store this type,
/// so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sieve<T> {
    /// The power of the last two readings that were handed on, oldest first.
    before: [f64; 2],
    /// The last far reading that was kept, or NaN.
    kept: f64,
    held: [Option<Held<T>>; 2],
}

impl<T> Default for Sieve<T> {
    fn default() -> Self {
        Self::after([f64::NAN; 2], f64::NAN)
    }
}

impl<T> Sieve<T> {
    /// A sieve for readings that follow the two in `before`, and a reading `kept` that they may repeat. Any may be NaN.
    pub fn after(before: [f64; 2], kept: f64) -> Self {
        Self { before, kept, held: [None, None] }
    }
}

impl<T: Copy> Sieve<T> {
    /// Takes the next reading, with its power and [its verdict](super::Screen::judge). A missing one, whose power is
    /// NaN, parts those before it from those after.
    #[inline]
    pub fn push(&mut self, item: T, power: f64, verdict: Verdict, mut hand_on: impl FnMut(T, bool)) {
        let power = if verdict == Verdict::Impossible { f64::NAN } else { power };
        if self.held[0].is_none() && verdict != Verdict::Far {
            self.before = [self.before[1], power];
            hand_on(item, verdict == Verdict::Plain);
        } else {
            self.decide(Some(Held { item, power, verdict }), &mut hand_on);
        }
    }

    /// Decides the readings that wait, as if no more were to come. More may come all the same.
    pub fn finish(&mut self, mut hand_on: impl FnMut(T, bool)) {
        self.decide(None, &mut hand_on);
    }

    /// As [`Sieve::finish`], at a gap: the next readings are no neighbours of those before.
    pub fn part(&mut self, hand_on: impl FnMut(T, bool)) {
        self.finish(hand_on);
        self.before = [f64::NAN; 2];
    }

    /// The readings that wait, oldest first.
    pub fn waiting(&self) -> impl Iterator<Item = T> {
        self.held.into_iter().flatten().map(|held| held.item)
    }

    #[cold]
    fn decide(&mut self, newest: Option<Held<T>>, hand_on: &mut dyn FnMut(T, bool)) {
        let mut readings = self.held.into_iter().chain([newest]).flatten();
        let mut queue: [_; 3] = std::array::from_fn(|_| readings.next());
        while let [Some(Held { item, power, verdict }), second, third] = queue {
            let mut is_possible = verdict == Verdict::Plain;
            if verdict == Verdict::Far {
                let [next, last] = [second, third].map(|held| held.map_or(f64::NAN, |held| held.power));
                let is_near = |other: &f64| (1.0 / REAL_STEP..=REAL_STEP).contains(&(other / power));
                let moves = |three: &[f64]| three.iter().all(is_near) && three.iter().any(|&other| other != power);
                let row = [self.before[0], self.before[1], power, next, last];
                is_possible = power == self.kept || row.windows(3).any(moves);
                if is_possible {
                    self.kept = power;
                } else if newest.is_some() && third.is_none() && (second.is_none() || is_near(&next)) {
                    break;
                }
            }
            self.before = [self.before[1], power];
            hand_on(item, is_possible);
            queue = [second, third, None];
        }
        self.held = [queue[0], queue[1]];
    }
}
