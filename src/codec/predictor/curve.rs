//! Where each class of a mixture starts among the parts of probability, and the search for the class of a point.

use fearless_simd::prelude::*;

use super::lanes::*;
use crate::codec::entropy::{INTERVAL_BITS, WideReader};

/// The classes `−REACH` and `REACH` hold the tails, and an escape follows them.
pub const REACH: i32 = 64;
/// A decoder first tries the classes from this one on.
const NEAREST: i32 = -7;
/// What the logistics share out. Each class has one part more, so none is empty, and two parts allow for rounding.
pub const SHARED: f32 = ((1 << INTERVAL_BITS) - (2 * REACH + 1) - 2) as f32;

#[derive(Clone, Copy)]
pub struct Curve<S: Simd> {
    /// The mean and the ends of the range, each half a class up, since class `c` starts at `c − ½`.
    pub mean: Floats<S>,
    pub low: Floats<S>,
    pub high: Floats<S>,
    /// For each logistic, its steepness as [`three_times_exp2`] takes it, and three times its share of the parts.
    pub steepness: [Floats<S>; 2],
    pub shares: [Floats<S>; 2],
}

impl<S: Simd> Curve<S> {
    /// Where each class starts. Every step of the arithmetic is monotonic, so no class starts before the one below it.
    #[inline(always)]
    pub fn starts(&self, classes: Floats<S>) -> Ints<S> {
        let (distance, most) = (classes - self.mean, FURTHEST_OCTAVES * OCTAVE);
        let below = self.below(within(distance * self.steepness[0], most), within(distance * self.steepness[1], most));
        let below = classes.simd_ge(self.high).select(splat(classes.token(), SHARED + 2.0), below);
        only(classes.simd_gt(self.low), below).to_int::<Ints<S>>() + (classes.to_int::<Ints<S>>() + REACH)
    }

    /// The same for classes that meet no limit.
    #[inline(always)]
    fn plain_starts(&self, classes: Floats<S>) -> Ints<S> {
        let distance = classes - self.mean;
        let below = self.below(distance * self.steepness[0], distance * self.steepness[1]);
        below.to_int::<Ints<S>>() + (classes.to_int::<Ints<S>>() + REACH)
    }

    /// The parts that the logistics put below a class, from their exponents there.
    #[inline(always)]
    fn below(&self, sharp: Floats<S>, broad: Floats<S>) -> Floats<S> {
        self.shares[0] / (bare_three_times_exp2(sharp) + 3.0) + self.shares[1] / (bare_three_times_exp2(broad) + 3.0)
    }

    /// The lanes in which the classes from [`NEAREST`] on meet neither an end of the range nor the limit of an exponent.
    #[inline(always)]
    pub fn plain_lanes(&self) -> u16 {
        const END: f32 = (NEAREST + LANES as i32) as f32;
        let reach = (self.mean.abs() + END) * self.steepness[0].abs().max(self.steepness[1].abs());
        let is_inside = self.low.simd_lt(NEAREST as f32) & self.high.simd_gt(END);
        (is_inside & reach.simd_lt(FURTHEST_OCTAVES * OCTAVE)).to_bitmask() as u16
    }

    /// Reads the classes of the `live` lanes at once. Each lane tries three classes at a time.
    #[inline(always)]
    pub fn read_wide(&self, reader: &mut WideReader, live: Mask<S>) -> Ints<S> {
        let points = reader.peek(live.token());
        let mut first = nearest(self.guess(points).max(self.low).min(self.high) - 1.5);
        loop {
            let (a, b) = (self.starts(first), self.starts(first + 1.0));
            let (c, d) = (self.starts(first + 2.0), self.starts(first + 3.0));
            let (is_below, is_above) = (points.simd_lt(a), points.simd_ge(d));
            if !((is_below | is_above) & live).any_true() {
                let (past_b, past_c) = (points.simd_ge(b), points.simd_ge(c));
                let starts = past_c.select(c, past_b.select(b, a));
                reader.advance(starts, past_c.select(d, past_b.select(c, b)) - starts, live);
                return first.to_int::<Ints<S>>() - past_b.to_vector() - past_c.to_vector();
            }
            first += (one_if(is_above) - one_if(is_below)) * 3.0;
        }
    }

    /// About where on the axis each point lies. Near the mean the mixture is like one logistic of the mean steepness, and
    /// in a tail only the flatter one counts.
    #[inline(always)]
    fn guess(&self, points: Ints<S>) -> Floats<S> {
        let (points, [first, second]) = (points.to_float::<Floats<S>>(), self.steepness);
        let odds = log2(points + 1.0) - log2((1 << INTERVAL_BITS) as f32 - points);
        let mean_steepness = (first * self.shares[0] + second * self.shares[1]) * (1.0 / (3.0 * SHARED));
        let tail_share = first.simd_gt(second).select(self.shares[0], self.shares[1]) * (1.0 / (3.0 * SHARED));
        let distance = (odds.abs() / mean_steepness).min((odds.abs() + log2(tail_share)) / first.max(second)) * -OCTAVE;
        self.mean + distance.copysign(odds)
    }

    /// One lane's curve in every lane.
    #[inline(always)]
    fn of_lane(&self, lane: usize) -> Self {
        let simd = self.mean.token();
        Self {
            mean: splat(simd, self.mean[lane]),
            low: splat(simd, self.low[lane]),
            high: splat(simd, self.high[lane]),
            steepness: [splat(simd, self.steepness[0][lane]), splat(simd, self.steepness[1][lane])],
            shares: [splat(simd, self.shares[0][lane]), splat(simd, self.shares[1][lane])],
        }
    }
}

/// The class of a lane in whose interval `point` lies, with its start and width. It tries 15 classes at a time.
#[inline(always)]
pub fn search<S: Simd>(curves: &Curve<S>, lane: usize, is_plain: bool, point: u32) -> (i32, u32, u32) {
    let (lanes, mut first) = (Floats::load_array(curves.mean.token(), LANE_NUMBERS), NEAREST);
    let (curve, nearest) = (curves.of_lane(lane), lanes + NEAREST as f32);
    let mut starts = if is_plain { curve.plain_starts(nearest) } else { curve.starts(nearest) };
    // Beyond the classes, starts go on falling below 0 and rising past the last point, so the search ends.
    loop {
        // The next symbol waits for this count, and two halves give it sooner than one mask of all lanes.
        let (low, high) = starts.split();
        let above =
            low.simd_gt(point as i32).to_bitmask().count_ones() + high.simd_gt(point as i32).to_bitmask().count_ones();
        let passed = LANES - above as usize;
        if let (Some(&start), Some(&end)) =
            (starts.as_array().get(passed.wrapping_sub(1)), starts.as_array().get(passed))
        {
            return (first + passed as i32 - 1, start as u32, (end - start) as u32);
        }
        first += if passed == 0 { -15 } else { 15 };
        starts = curves.of_lane(lane).starts(lanes + first as f32);
    }
}
