//! How far a channel really goes, from its distinct values, so that a fault sent a thousand times counts once.
//!
//! Only the outermost values and the number of distinct ones matter. So readings are taken in one pass, in any order,
//! in under 50 kB.

use super::code::is_code;
use crate::base::{Control, Result, memory};

/// Fewer distinct values than this are states or settings, which say little of what else is possible.
pub(super) const FEWEST_DISTINCT: usize = 20;
/// The outermost values on each side are doubted: one in this many distinct values, within the two bounds below.
pub(super) const DISTINCT_PER_DOUBTED: usize = 100;
const FEWEST_DOUBTED: usize = 8;
const MOST_DOUBTED: usize = 1024;
/// Real values reach out in steps of at most this factor. With 2, chargers and starting plants were lost.
pub(super) const REAL_STEP: f64 = 4.0;
/// A meter that starts to export may send back this share of its largest load, times [`REAL_STEP`].
pub(super) const EXPORT_SHARE: f64 = 0.125;

/// The values that are kept at each end: the doubted ones, and the first that is not.
const KEPT: usize = MOST_DOUBTED + 1;
/// Values are sorted when this many have gathered.
const GATHERED: usize = 4 * KEPT;
/// Enough to know most repeats of a channel with few values at once.
const RECENT: usize = 512;
/// So many bits count up to 100,000 distinct values within about 1 %, and more need not be told apart.
const SEEN_BITS: usize = 1 << 15;

/// How far a channel really goes on each side of its centre, which is zero for power.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The distance below the centre; 0 or more.
    pub below: f64,
    /// The distance above it.
    pub above: f64,
    /// Whether the channel has 20 distinct values. If not, the distances are simply those of its furthest values from
    /// zero, codes aside.
    pub is_known: bool,
}

/// Gathers the outermost distinct values of a channel, codes aside. After it is made, it allocates nothing.
#[derive(Debug)]
pub struct Extremes {
    values: Vec<f64>,
    /// Values from the first of these to the second are not among the outermost, or are held already.
    inner: [f64; 2],
    /// The bits of the last outer value with each hash.
    recent: Vec<u64>,
    /// A bit for each hash that has come, from which the distinct values are counted.
    seen: Vec<u64>,
    has_code: bool,
}

impl Extremes {
    /// Extremes of no values yet.
    pub fn new() -> Result<Self> {
        Ok(Self {
            values: memory::with_capacity(GATHERED)?,
            inner: [f64::INFINITY, f64::NEG_INFINITY],
            recent: memory::filled(f64::NAN.to_bits(), RECENT)?,
            seen: memory::filled(0, SEEN_BITS / 64)?,
            has_code: false,
        })
    }

    /// The extremes of a whole channel.
    pub fn of(values: impl IntoIterator<Item = f64>, control: &Control) -> Result<Self> {
        let mut extremes = Self::new()?;
        control.walk(values, |value| extremes.add(value))?;
        Ok(extremes)
    }

    /// Forgets every value.
    pub fn clear(&mut self) {
        self.values.clear();
        self.recent.fill(f64::NAN.to_bits());
        self.seen.fill(0);
        (self.inner, self.has_code) = ([f64::INFINITY, f64::NEG_INFINITY], false);
    }

    /// Takes a reading. NaN is passed over.
    #[inline]
    pub fn add(&mut self, value: f64) {
        // Adding zero turns -0 into 0.
        let (value, hash) = (value + 0.0, hash(value + 0.0));
        self.seen[hash % SEEN_BITS / 64] |= u64::from(!value.is_nan()) << (hash % 64);
        let is_outer = value < self.inner[0] || value > self.inner[1];
        if is_outer && std::mem::replace(&mut self.recent[hash % RECENT], value.to_bits()) != value.to_bits() {
            self.add_outer(value);
        }
    }

    /// Whether a code has come, other than deep among the real values.
    pub(super) fn has_code(&self) -> bool {
        self.has_code
    }

    /// The span of a channel of power.
    pub fn power_span(&mut self) -> Span {
        self.span(0.0, true)
    }

    /// The span about `centre`. On each side, all but the doubted values are accepted. Going outward, each of those is
    /// then accepted while it lies within [`REAL_STEP`] times the last.
    pub(super) fn span(&mut self, centre: f64, is_power: bool) -> Span {
        let distinct = self.count_distinct();
        if distinct < FEWEST_DISTINCT {
            let (low, high) = (self.values.first().unwrap_or(&0.0), self.values.last().unwrap_or(&0.0));
            return Span { below: (0.0 - low).max(0.0), above: high.max(0.0), is_known: false };
        }
        let doubted = (distinct / DISTINCT_PER_DOUBTED).clamp(FEWEST_DOUBTED, MOST_DOUBTED);
        let (lower, upper) = self.values.split_at(self.values.partition_point(|&value| value < centre));
        // The distance of the value that is `rank` places from the outer end of a side.
        let below = |rank: usize| lower.get(rank).map_or(0.0, |value| centre - value);
        let above = |rank: usize| upper.iter().nth_back(rank).map_or(0.0, |value| value - centre);
        let from_below = (0..doubted).fold(0, |taken, rank| taken + usize::from(below(taken) > above(rank - taken)));
        let of_both_sides = below(from_below).max(above(doubted - from_below));

        let reach = |side: &dyn Fn(usize) -> f64, least_start: f64| {
            let outward = (0..doubted).rev().map(side);
            outward
                .fold(side(doubted), |last, next| if next <= REAL_STEP * last.max(least_start) { next } else { last })
        };
        let above = reach(&above, of_both_sides);
        Span {
            below: reach(&below, if is_power { EXPORT_SHARE * above } else { of_both_sides }),
            above,
            is_known: true,
        }
    }

    fn add_outer(&mut self, value: f64) {
        if is_code(value) {
            self.has_code = true;
            return;
        }
        self.values.push(value);
        if self.values.len() == GATHERED {
            self.keep_outermost();
        }
    }

    fn keep_outermost(&mut self) {
        self.values.sort_unstable_by(f64::total_cmp);
        self.values.dedup();
        if self.values.len() > 2 * KEPT {
            self.values.drain(KEPT..self.values.len() - KEPT);
            self.inner = [self.values[KEPT - 1], self.values[KEPT]];
        }
    }

    /// Sorts the values. The count is exact while all are held, and is otherwise estimated by linear counting.
    fn count_distinct(&mut self) -> usize {
        self.keep_outermost();
        if self.inner[0] > self.inner[1] {
            return self.values.len();
        }
        let unseen: u32 = self.seen.iter().map(|bits| bits.count_zeros()).sum();
        let estimate = SEEN_BITS as f64 * libm::log(SEEN_BITS as f64 / f64::from(unseen.max(1)));
        (estimate as usize).max(self.values.len())
    }
}

/// 16 bits that depend on all of a value's, and are the same on every platform.
#[inline]
pub(super) fn hash(value: f64) -> usize {
    /// 2⁶⁴ over the golden ratio.
    const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |bits: u64| (bits ^ (bits >> 32)).wrapping_mul(MIXER);
    (mix(mix(value.to_bits())) >> 48) as usize
}
