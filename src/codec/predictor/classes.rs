//! Codes 16 values under a mixture.
//!
//! A value is coded as its bin, counted from the predicted one. A broad distribution first merges `2^n` bins into a class,
//! and plain bits pick the bin within it. So the decoder nearly always finds the class among the first that it tries.

use fearless_simd::prelude::*;

use super::curve::{Curve, REACH, SHARED, search};
use super::lanes::*;
use super::mixture::Mixture;
use crate::codec::entropy::{Channel, INTERVAL_BITS, Reader, WideReader};

/// Bins merge until the sharper logistic's odds double within this many classes. Merging then costs under 0.003 bits.
const WIDEST_CLASSES: f32 = 2.0;
/// No bin is further from the predicted one than 2¹⁷, and no coefficient than 2²².
const ESCAPE_LENGTH_BITS: u32 = 5;
const FURTHEST_BIN: i32 = 1 << 22;

impl<S: Simd> Mixture<S> {
    /// Codes the bins of the `live` lanes, where bin `k` runs from `k − ½` to `k + ½`, and gives them; the other lanes are
    /// zero. No value lies outside `range`, so the bins at its ends take the tails.
    #[inline(always)]
    pub fn code(&self, channel: &mut Channel, bins: Floats<S>, range: [Floats<S>; 2], live: u16) -> Floats<S> {
        let (simd, mixture) = (bins.token(), *self);
        kernel!(simd, {
            let classes = Classes::new(&mixture, range);
            match channel {
                Channel::Write(..) => classes.write(channel, only(Mask::from_bitmask(simd, live.into()), bins), live),
                Channel::Read(reader, None) => classes.read(reader, live),
                Channel::Read(_, Some(wide)) => {
                    let live = Mask::from_bitmask(simd, live.into());
                    let (found, places) = classes.read_wide(wide, live);
                    let bins = (classes.code_tails(channel, found, live) << classes.shift) + (places - classes.half());
                    only(live, bins.to_float())
                }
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
        let centred = bins.to_int::<Ints<S>>() + self.half();
        let classes = centred >> self.shift;
        let cut = classes.max(-REACH).min(REACH).to_float::<Floats<S>>();
        let starts = self.curve.starts(cut);
        let widths = self.curve.starts(cut + 1.0) - starts;
        let is_live = Mask::from_bitmask(bins.token(), live.into());
        let is_merged = self.shift.simd_gt(0) & is_live;
        if let Channel::Write(_, Some(wide)) = channel {
            wide.push(starts, widths, is_live);
            if is_merged.any_true() {
                let (starts, widths) = self.intervals_of(centred - (classes << self.shift));
                wide.push(starts, widths, is_merged);
            }
            self.code_tails(channel, classes, is_live);
            return bins;
        }
        let have_more = (is_merged | classes.abs().simd_ge(REACH)).to_bitmask() as u16;
        let (starts, widths) = (starts.to_array(), widths.to_array());
        let (classes, centred, shifts) = (classes.to_array(), centred.to_array(), self.shift.to_array());
        each_lane(live, |lane| {
            if let Channel::Write(writer, _) = channel {
                writer.push(starts[lane] as u32, widths[lane] as u32, INTERVAL_BITS);
            }
            if have_more >> lane & 1 == 1 {
                code_rest(channel, classes[lane], centred[lane], shifts[lane]);
            }
        });
        bins
    }

    /// Half of the bins in a class, rounded down.
    #[inline(always)]
    fn half(&self) -> Ints<S> {
        (Ints::splat(self.shift.token(), 1) << self.shift) >> 1
    }

    /// The starts and widths of `places` within their classes, which are all as likely.
    #[inline(always)]
    fn intervals_of(&self, places: Ints<S>) -> (Ints<S>, Ints<S>) {
        let spare_bits = -self.shift + INTERVAL_BITS as i32;
        (places << spare_bits, Ints::splat(places.token(), 1) << spare_bits)
    }

    /// Codes how far into a tail the `live` classes are that lie in one, and gives all the classes.
    #[inline(always)]
    fn code_tails(&self, channel: &mut Channel, classes: Ints<S>, live: Mask<S>) -> Ints<S> {
        let in_tails = (classes.abs().simd_ge(REACH) & live).to_bitmask() as u16;
        if in_tails == 0 {
            return classes;
        }
        let (mut classes, shifts) = (classes.to_array(), self.shift.to_array());
        each_lane(in_tails, |lane| classes[lane] = code_tail(channel, classes[lane], shifts[lane]));
        Ints::load_array(live.token(), classes)
    }

    /// Reads the classes of all lanes at once, and then the places within them. It gives both.
    #[inline(always)]
    fn read_wide(&self, reader: &mut WideReader, live: Mask<S>) -> (Ints<S>, Ints<S>) {
        let (classes, is_merged) = (self.curve.read_wide(reader, live), self.shift.simd_gt(0) & live);
        let mut places = Ints::splat(live.token(), 0);
        if is_merged.any_true() {
            places = reader.peek(live.token()) >> (-self.shift + INTERVAL_BITS as i32);
            let (starts, widths) = self.intervals_of(places);
            reader.advance(starts, widths, is_merged);
        }
        (classes, places)
    }

    #[inline(always)]
    fn read(&self, shared: &mut Reader, live: u16) -> Floats<S> {
        // Where the predicted class is this likely, trying it first saves more than its misses cost.
        const LIKELY: i32 = (1 << INTERVAL_BITS) / 8 * 7;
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
                let (point, mut class) = (reader.peek(INTERVAL_BITS), 0);
                let (mut start, mut width) = (centre_starts[lane] as u32, trusted_widths[lane] as u32);
                if width == 0 || point.wrapping_sub(start) >= width {
                    (class, start, width) = search(&self.curve, lane, plain >> lane & 1 == 1, point);
                }
                reader.advance(start, width, INTERVAL_BITS);
                if class.abs() >= REACH {
                    let mut channel = Channel::Read(reader, None);
                    class = code_rest(&mut channel, class, 0, shifts[lane]);
                    if let Channel::Read(after, _) = channel {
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

/// Codes what follows a class: how far into a tail it is, and the bin within it. Gives the bin.
#[inline(always)]
fn code_rest(channel: &mut Channel, mut class: i32, centred: i32, shift: i32) -> i32 {
    if class.abs() >= REACH {
        class = code_tail(channel, class, shift);
    }
    bin_in(class, channel.bits(centred as u32, shift as u32), shift)
}

/// The bin at a `place` in a class of `2^shift` bins.
#[inline(always)]
fn bin_in(class: i32, place: u32, shift: i32) -> i32 {
    (class << shift) + place as i32 - ((1 << shift) >> 1)
}

/// Codes how far a class lies beyond the start of its tail, and gives it.
#[cold]
fn code_tail(channel: &mut Channel, class: i32, shift: i32) -> i32 {
    let excess = (class.abs() - REACH) as u32;
    let length = channel.bits((excess + 1).ilog2(), ESCAPE_LENGTH_BITS).min(FURTHEST_BIN.ilog2());
    let excess = (1 << length | channel.bits(excess + 1, length)) as i32 - 1;
    class.signum() * (REACH + excess).min(FURTHEST_BIN >> shift)
}

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;
    use crate::base::Rng;
    use crate::codec::entropy::{WideWriter, Writer};
    use crate::codec::predictor::network::OUTPUTS;

    #[test]
    fn any_bin_comes_back_under_any_mixture() {
        let (simd, mut rng) = (Fallback::new(), Rng::new(1));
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
        for is_wide in [false, true] {
            let (mut writer, mut wide) = (Writer::default(), WideWriter::default());
            let mut channel = Channel::Write(&mut writer, is_wide.then_some(&mut wide));
            let written: Vec<_> = cases
                .iter()
                .map(|(mixture, bins, range, live)| mixture.code(&mut channel, *bins, *range, *live))
                .collect();
            let bytes = wide.finish(simd, &writer.finish().unwrap()).unwrap();
            let (mut wide, rest) = WideReader::new(&bytes).unwrap();
            let mut channel = Channel::Read(Reader::new(rest), is_wide.then_some(&mut wide));
            for ((mixture, bins, range, live), written) in cases.iter().zip(written) {
                let read = mixture.code(&mut channel, splat(simd, 0.0), *range, *live).to_array();
                assert_eq!(read, std::array::from_fn(|lane| if live >> lane & 1 == 1 { bins[lane] } else { 0.0 }));
                assert_eq!(read, written.to_array());
            }
            assert!(channel.ended_exactly());
        }
    }
}
