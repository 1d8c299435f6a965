//! What a network says of 16 values: two logistics with one mean. This codes values under it, and gives the gradient of
//! their cost.
//!
//! A value is coded as its bin, counted from the predicted one. A wide distribution first merges `2^n` bins into a class,
//! and plain bits pick the bin within it. So the decoder nearly always finds the class among the 15 that it tries at once.

use std::f32::consts::LN_2;

use fearless_simd::prelude::*;

use super::lanes::*;
use super::network::OUTPUTS;
use crate::codec::entropy::{Channel, Reader};

/// Probabilities are whole multiples of 2⁻²².
const BITS: u32 = 22;
/// The classes `−REACH` and `REACH` hold the tails, and an escape follows them.
const REACH: i32 = 64;
/// A decoder first tries the classes from this one on.
const NEAREST: i32 = -7;
/// What the logistics share out. Each class has one part more, so none is empty, and two parts allow for rounding.
const SHARED: f32 = ((1 << BITS) - (2 * REACH + 1) - 2) as f32;
/// Bins merge until the sharper logistic's odds double within this many classes. Merging then costs under 0.003 bits.
const WIDEST_CLASSES: f32 = 2.0;
/// No bin is further from the predicted one than 2¹⁷, and no coefficient than 2²².
const ESCAPE_LENGTH_BITS: u32 = 5;
const FURTHEST_BIN: i32 = 1 << 22;

/// How far each output reaches: the mean, in local scales, and then the others.
const OUTPUT_LIMITS: [f32; OUTPUTS] = [24.0, 6.0, 6.0, 6.0];
/// With outputs of zero, the logistics' odds double in 2⁻² and 2^−½ local scales, and the first has odds of 2 to 1.
const SHARP_OCTAVES: f32 = 2.0;
const BROAD_OCTAVES: f32 = 0.5;
const OCTAVES_PER_OUTPUT: f32 = 1.5;
/// One outlier must not throw a batch.
pub const STEEPEST: f32 = 7.9;

/// The share below `x` is `weight × logistic(sharp × (x − mean)) + (1 − weight) × logistic(broad × (x − mean))`.
#[derive(Clone, Copy)]
pub struct Mixture<S: Simd> {
    pub mean: Floats<S>,
    pub sharp: Floats<S>,
    pub broad: Floats<S>,
    pub weight: Floats<S>,
}

/// What 16 values turned out to be, in local scales from their plain guesses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// The edges of the bin.
    pub from: Line<f32>,
    pub to: Line<f32>,
    /// The lanes that hold a value.
    pub live: u16,
}

impl<S: Simd> Mixture<S> {
    /// The mixture for a network's outputs, in local scales.
    #[inline(always)]
    pub fn new(outputs: &[Floats<S>; OUTPUTS]) -> Self {
        const SLOPE: f32 = -OCTAVES_PER_OUTPUT * OCTAVE;
        let (sharp, broad) = (within(outputs[1], OUTPUT_LIMITS[1]), within(outputs[2], OUTPUT_LIMITS[2]));
        Self {
            mean: within(outputs[0], OUTPUT_LIMITS[0]),
            sharp: three_times_exp2(sharp * SLOPE + SHARP_OCTAVES * OCTAVE) * (1.0 / 3.0),
            broad: three_times_exp2(broad * SLOPE + BROAD_OCTAVES * OCTAVE) * (1.0 / 3.0),
            weight: logistic(within(outputs[3], OUTPUT_LIMITS[3]) * 2.0 + 1.0),
        }
    }

    /// The same shape about another `mean`, on an axis whose unit is `unit` of this one's.
    #[inline(always)]
    pub fn rescaled(self, mean: Floats<S>, unit: Floats<S>) -> Self {
        Self { mean, sharp: self.sharp * unit, broad: self.broad * unit, weight: self.weight }
    }

    #[inline(always)]
    pub fn below(&self, x: Floats<S>) -> Floats<S> {
        let broad = logistic((x - self.mean) * self.broad);
        broad + self.weight * (logistic((x - self.mean) * self.sharp) - broad)
    }

    /// Codes the bins of the `live` lanes, where bin `k` runs from `k − ½` to `k + ½`, and gives them; the other lanes are
    /// zero. No value lies outside `range`, so the bins at its ends take the tails.
    #[inline(always)]
    pub fn code(&self, channel: &mut Channel, bins: Floats<S>, range: [Floats<S>; 2], live: u16) -> Floats<S> {
        let (simd, mixture) = (bins.token(), *self);
        kernel!(simd, {
            let classes = Classes::new(&mixture, range);
            match channel {
                Channel::Write(_) => classes.write(channel, only(Mask::from_bitmask(simd, live.into()), bins), live),
                Channel::Read(reader) => classes.read(reader, live),
            }
        })
    }
}

/// A mixture on the axis of classes, ready to give intervals.
#[derive(Clone, Copy)]
struct Classes<S: Simd> {
    /// The base-2 logarithm of the bins in a class.
    shift: Ints<S>,
    curve: Curve<S>,
}

#[derive(Clone, Copy)]
struct Curve<S: Simd> {
    /// The mean and the ends of the range, each half a class up, since class `c` starts at `c − ½`.
    mean: Floats<S>,
    low: Floats<S>,
    high: Floats<S>,
    /// For each logistic, its steepness as [`three_times_exp2`] takes it, and three times its share of the parts.
    steepness: [Floats<S>; 2],
    shares: [Floats<S>; 2],
}

impl<S: Simd> Curve<S> {
    /// Where each class starts. Every step of the arithmetic is monotonic, so no class starts before the one below it.
    #[inline(always)]
    fn starts(&self, classes: Floats<S>) -> Ints<S> {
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
    fn plain_lanes(&self) -> u16 {
        const END: f32 = (NEAREST + LANES as i32) as f32;
        let reach = (self.mean.abs() + END) * self.steepness[0].abs().max(self.steepness[1].abs());
        let is_inside = self.low.simd_lt(NEAREST as f32) & self.high.simd_gt(END);
        (is_inside & reach.simd_lt(FURTHEST_OCTAVES * OCTAVE)).to_bitmask() as u16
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

impl<S: Simd> Classes<S> {
    #[inline(always)]
    fn new(mixture: &Mixture<S>, [low, high]: [Floats<S>; 2]) -> Self {
        const ONE: i32 = 1f32.to_bits() as i32;
        // The exponent of a float is its logarithm, rounded down.
        let sharpest = mixture.sharp.max(mixture.broad) * (WIDEST_CLASSES / 2.0);
        let shift = ((-sharpest.bitcast::<Ints<S>>() + ONE) >> 23).max(0).min(15);
        let (bins, per_bin): (Floats<S>, Floats<S>) =
            (((shift << 23) + ONE).bitcast(), (-(shift << 23) + ONE).bitcast());
        // An even number of merged bins has its middle half a bin below the predicted one's.
        let up = only(shift.simd_gt(0), per_bin * 0.5) + 0.5;
        let first_share = mixture.weight * (3.0 * SHARED);
        let curve = Curve {
            mean: mixture.mean * per_bin + up,
            low: (low * per_bin + up).max(-REACH as f32),
            high: (high * per_bin + up).min((REACH + 1) as f32),
            steepness: [mixture.sharp * bins * -OCTAVE, mixture.broad * bins * -OCTAVE],
            shares: [first_share, 3.0 * SHARED - first_share],
        };
        Self { shift, curve }
    }

    #[inline(always)]
    fn write(&self, channel: &mut Channel, bins: Floats<S>, live: u16) -> Floats<S> {
        let centred = bins.to_int::<Ints<S>>() + ((Ints::splat(bins.token(), 1) << self.shift) >> 1);
        let classes = centred >> self.shift;
        let cut = classes.max(-REACH).min(REACH).to_float::<Floats<S>>();
        let starts = self.curve.starts(cut);
        let (widths, starts) = ((self.curve.starts(cut + 1.0) - starts).to_array(), starts.to_array());
        let have_more = (self.shift.simd_gt(0) | classes.abs().simd_ge(REACH)).to_bitmask() as u16 & live;
        let (classes, centred, shifts) = (classes.to_array(), centred.to_array(), self.shift.to_array());
        each_lane(live, |lane| {
            if let Channel::Write(writer) = channel {
                writer.push(starts[lane] as u32, widths[lane] as u32, BITS);
            }
            if have_more >> lane & 1 == 1 {
                code_rest(channel, classes[lane], centred[lane], shifts[lane]);
            }
        });
        bins
    }

    #[inline(always)]
    fn read(&self, shared: &mut Reader, live: u16) -> Floats<S> {
        // Where the predicted class is this likely, trying it first saves more than its misses cost.
        const LIKELY: i32 = (1 << BITS) / 8 * 7;
        let simd = self.shift.token();
        // Only a logistic this steep can make it so.
        const STEEP: f32 = -7.0 * OCTAVE;
        let (mut centre_starts, mut centre_widths) = (Ints::splat(simd, 0), Ints::splat(simd, 0));
        if self.curve.steepness[0].min(self.curve.steepness[1]).simd_le(STEEP).any_true() {
            centre_starts = self.curve.starts(splat(simd, 0.0));
            centre_widths = self.curve.starts(splat(simd, 1.0)) - centre_starts;
        }
        let is_merged = self.shift.simd_gt(0).any_true();
        let trusted_widths = (centre_widths & centre_widths.simd_gt(LIKELY).to_vector()).to_array();
        let (centre_starts, shifts) = (centre_starts.to_array(), self.shift.to_array());
        let plain = self.curve.plain_lanes();
        // A copy of the reader stays in registers.
        let (mut reader, mut bins) = (*shared, [0; LANES]);
        each_lane(
            live,
            #[inline(always)]
            |lane| {
                let (point, mut class) = (reader.peek(BITS), 0);
                let (mut start, mut width) = (centre_starts[lane] as u32, trusted_widths[lane] as u32);
                if width == 0 || point.wrapping_sub(start) >= width {
                    (class, start, width) = search(&self.curve, lane, plain >> lane & 1 == 1, point);
                }
                reader.advance(start, width, BITS);
                if class.abs() >= REACH {
                    let mut channel = Channel::Read(reader);
                    class = code_rest(&mut channel, class, 0, shifts[lane]);
                    if let Channel::Read(after) = channel {
                        reader = after;
                    }
                } else if is_merged {
                    class = bin_in(class, reader.bits(shifts[lane] as u32), shifts[lane]);
                }
                bins[lane] = class;
            },
        );
        *shared = reader;
        Ints::load_array(simd, bins).to_float()
    }
}

/// The class of a lane in whose interval `point` lies, with its start and width. It tries 15 classes at a time.
#[inline(always)]
fn search<S: Simd>(curves: &Curve<S>, lane: usize, is_plain: bool, point: u32) -> (i32, u32, u32) {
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

/// Codes what follows a class: how far into a tail it is, and the bin within it. Gives the bin.
#[inline(always)]
fn code_rest(channel: &mut Channel, mut class: i32, centred: i32, shift: i32) -> i32 {
    if class.abs() >= REACH {
        class =
            class.signum() * (REACH + code_escape(channel, (class.abs() - REACH) as u32)).min(FURTHEST_BIN >> shift);
    }
    bin_in(class, channel.bits(centred as u32, shift as u32), shift)
}

/// The bin at a `place` in a class of `2^shift` bins.
#[inline(always)]
fn bin_in(class: i32, place: u32, shift: i32) -> i32 {
    (class << shift) + place as i32 - ((1 << shift) >> 1)
}

#[cold]
fn code_escape(channel: &mut Channel, excess: u32) -> i32 {
    let length = channel.bits((excess + 1).ilog2(), ESCAPE_LENGTH_BITS).min(FURTHEST_BIN.ilog2());
    (1 << length | channel.bits(excess + 1, length)) as i32 - 1
}

/// The gradient of each live lane's cost in nats with respect to the `outputs`. `pull` is added to the mean's.
#[inline(always)]
pub fn gradient<S: Simd>(outputs: &[Floats<S>; OUTPUTS], outcome: &Outcome, pull: Floats<S>) -> [Floats<S>; OUTPUTS] {
    /// Keeps the quotients finite. Where the bin's probability is under it, the value is out of both logistics' reach.
    const UNREACHED: f32 = 1e-9;
    let (simd, mixture) = (pull.token(), Mixture::new(outputs));
    let from = Floats::load_array(simd, outcome.from.0) - mixture.mean;
    let to = Floats::load_array(simd, outcome.to.0) - mixture.mean;
    // The lower tail keeps its precision, so a bin above the mean is mirrored.
    let side = 1.0 - one_if((from + to).simd_gt(0.0)) * 2.0;
    let [sharp_mass, sharp_move, sharp_widen] = slopes(from, to, side, mixture.sharp, mixture.weight);
    let [broad_mass, broad_move, broad_widen] = slopes(from, to, side, mixture.broad, 1.0 - mixture.weight);
    let per_mass = 1.0 / (sharp_mass + broad_mass + UNREACHED);
    let mut gradient = [
        within((sharp_move + broad_move) * per_mass, 6.0) + pull,
        sharp_widen * per_mass,
        (broad_widen - STEEPEST * UNREACHED) * per_mass,
        (mixture.weight - sharp_mass * per_mass) * (2.0 * LN_2),
    ];
    let live = Mask::from_bitmask(simd, outcome.live.into());
    for ((slope, &output), &limit) in gradient.iter_mut().zip(outputs).zip(&OUTPUT_LIMITS) {
        // Past its limit an output has no effect, so it is not pushed further.
        let may_move = output.abs().simd_lt(limit) | (*slope * output).simd_gt(0.0);
        *slope = only(live & may_move, within(*slope, STEEPEST));
    }
    gradient
}

/// One logistic's part of a bin's probability, and how fast that falls as the mean rises and as the logistic widens.
#[inline(always)]
fn slopes<S: Simd>(
    from: Floats<S>,
    to: Floats<S>,
    side: Floats<S>,
    steepness: Floats<S>,
    share: Floats<S>,
) -> [Floats<S>; 3] {
    let (from, to) =
        (within(from * steepness * side, FURTHEST_OCTAVES), within(to * steepness * side, FURTHEST_OCTAVES));
    let (below_from, below_to) = (logistic(from), logistic(to));
    let (density_from, density_to) = (below_from * (1.0 - below_from), below_to * (1.0 - below_to));
    [
        (below_to - below_from) * share * side,
        (density_to - density_from) * share * steepness * LN_2,
        (density_to * to - density_from * from) * share * side * LN_2,
    ]
}

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;
    use crate::base::Rng;
    use crate::codec::entropy::Writer;

    /// A bin's cost in nats, from the definition.
    fn nats(from: f64, to: f64, outputs: [f64; OUTPUTS]) -> f64 {
        let logistic = |x: f64| 1.0 / (1.0 + libm::exp2(-x));
        let part = |octaves: f64| {
            logistic((to - outputs[0]) * libm::exp2(octaves)) - logistic((from - outputs[0]) * libm::exp2(octaves))
        };
        let weight = logistic(2.0 * outputs[3] + 1.0);
        -libm::log(weight * part(2.0 - 1.5 * outputs[1]) + (1.0 - weight) * part(0.5 - 1.5 * outputs[2]))
    }

    #[test]
    fn the_gradient_is_that_of_the_bins_nats() {
        // The widths' gradients leave out this factor, which only scales a step that RMSProp scales anyway.
        let (simd, outputs, factors) = (Fallback::new(), [0.1, 0.3, -0.2, 0.4], [1.0, 1.5 * LN_2, 1.5 * LN_2, 1.0]);
        for (from, to) in [(-0.4, 0.6), (1.0, 1.5), (-3.0, -2.0), (0.5, 1e4)] {
            let outcome = Outcome { from: Line([from as f32; LANES]), to: Line([to as f32; LANES]), live: 1 };
            let found = gradient(&outputs.map(|output| splat(simd, output as f32)), &outcome, splat(simd, 0.0));
            for (index, (found, factor)) in found.iter().zip(factors).enumerate() {
                let at = |nudge: f64| {
                    nats(from, to, std::array::from_fn(|i| outputs[i] + if i == index { nudge } else { 0.0 }))
                };
                let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
                assert!(
                    (f64::from(found[0] * factor) - expected).abs() < 0.03,
                    "output {index}: {found:?} against {expected}"
                );
                assert_eq!(found[1], 0.0, "a lane with no value teaches nothing");
            }
        }
    }

    #[test]
    fn any_bin_comes_back_under_any_mixture() {
        let (simd, mut rng, mut writer) = (Fallback::new(), Rng::new(1), Writer::default());
        let case = |_| {
            let mut vector = |draw: &dyn Fn(&mut Rng) -> f64| Floats::from_fn(simd, |_| draw(&mut rng) as f32);
            let size =
                |rng: &mut Rng| libm::exp2(rng.between(-3.0, 21.0) * rng.unit()) * (rng.below(2) as f64 * 2.0 - 1.0);
            let outputs = [(); OUTPUTS].map(|()| vector(&|rng| rng.between(-7.0, 7.0)));
            let mixture =
                Mixture::new(&outputs).rescaled(vector(&size), vector(&|rng| libm::exp2(rng.between(-18.0, 4.0))));
            (mixture, nearest(vector(&size)), [-vector(&size).abs(), vector(&size).abs()], rng.bits() as u16)
        };
        let cases: Vec<_> = (0..2000).map(case).collect();
        let mut channel = Channel::Write(&mut writer);
        let written: Vec<_> =
            cases.iter().map(|(mixture, bins, range, live)| mixture.code(&mut channel, *bins, *range, *live)).collect();
        let bytes = writer.finish().unwrap();
        let mut channel = Channel::Read(Reader::new(&bytes));
        for ((mixture, bins, range, live), written) in cases.iter().zip(written) {
            let read = mixture.code(&mut channel, splat(simd, 0.0), *range, *live).to_array();
            assert_eq!(read, std::array::from_fn(|lane| if live >> lane & 1 == 1 { bins[lane] } else { 0.0 }));
            assert_eq!(read, written.to_array());
        }
        assert!(channel.ended_exactly());
    }
}
