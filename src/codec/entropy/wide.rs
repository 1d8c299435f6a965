//! Sixteen rANS coders side by side, which share one list of 24-bit words.
//!
//! One coder must finish a symbol before it starts the next, and these take a whole vector at once. In return their
//! states cost about 90 bytes, so only long streams use them.
//!
//! A state is a number from 2²⁸ to under 2⁵², held as its low 22 bits and the rest. Its products and quotients do not fit
//! a lane, so a float gives each roughly and the low bits of an integer make it exact.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};

use crate::base::{Error, Result, fail, memory};

/// Every interval is of `0..2^INTERVAL_BITS`.
pub const INTERVAL_BITS: u32 = 22;
const WHOLE: i32 = 1 << INTERVAL_BITS;
const LANES: usize = 16;
const WORD_BYTES: usize = 3;
/// The high part of a state is from this up to `2^HIGH_BITS`. A writer's states start here, with a low part of zero.
const LEAST_HIGH: i32 = 1 << 6;
const HIGH_BITS: u32 = 30;
/// A state is stored in this many bytes.
const STATE_BYTES: usize = 7;

type Lanes = [i32; LANES];

/// The symbols of one stream. It can be used again, and keeps its memory.
#[derive(Debug, Default)]
pub struct WideWriter {
    /// The starts and the widths.
    symbols: Vec<[Lanes; 2]>,
    words: Vec<i32>,
    refusal: Option<Error>,
}

impl WideWriter {
    /// Starts another stream.
    pub fn clear(&mut self) {
        self.symbols.clear();
        self.refusal = None;
    }

    /// Adds an interval for each of the `live` lanes.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, starts: i32x16<S>, widths: i32x16<S>, live: mask32x16<S>) {
        if self.symbols.len() < self.symbols.capacity() || self.grow() {
            let (starts, widths) = whole_unless(live, starts, widths);
            self.symbols.push([starts.to_array(), widths.to_array()]);
        }
    }

    #[cold]
    fn grow(&mut self) -> bool {
        if self.refusal.is_none() {
            self.refusal = memory::reserve(&mut self.symbols, 64).err();
        }
        self.refusal.is_none()
    }

    /// The stream that a [`WideReader`] reads the symbols from, with `rest` after it.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, rest: &[u8]) -> Result<Vec<u8>> {
        self.refusal.take().map_or(Ok(()), Err)?;
        let (mut high, mut low, mut len) = (i32x16::splat(simd, LEAST_HIGH), i32x16::splat(simd, 0), 0);
        for [starts, widths] in self.symbols.iter().rev() {
            if self.words.len() < len + LANES {
                memory::resize(&mut self.words, 2 * len + LANES, 0)?;
            }
            let widths = i32x16::load_array_ref(simd, widths);
            let spills = high.simd_ge(widths << (HIGH_BITS - INTERVAL_BITS));
            (high << INTERVAL_BITS | low).compress(spills).store_slice(&mut self.words[len..][..LANES]);
            len += spills.to_bitmask().count_ones() as usize;
            let (quotients, remainders) =
                divide(spills.select(high >> 24, high), spills.select(high >> 2 & (WHOLE - 1), low), widths);
            (high, low) = (quotients, remainders + i32x16::load_array_ref(simd, starts));
        }
        stored(&high.to_array(), &low.to_array(), &self.words[..len], rest)
    }
}

fn stored(high: &Lanes, low: &Lanes, words: &[i32], rest: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = memory::with_capacity(LANES * STATE_BYTES + (1 + words.len()) * WORD_BYTES + rest.len())?;
    for (&high, &low) in high.iter().zip(low) {
        bytes.extend(&((high as u64) << INTERVAL_BITS | low as u64).to_le_bytes()[..STATE_BYTES]);
    }
    bytes.extend(&words.len().to_le_bytes()[..WORD_BYTES]);
    words.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()[..WORD_BYTES]));
    bytes.extend(rest);
    Ok(bytes)
}

/// The quotients and remainders of states by `widths`. No quotient is above 2³⁰, so a float gives it to within 2⁹, and
/// what that leaves fits a lane.
#[inline(always)]
fn divide<S: Simd>(high: i32x16<S>, low: i32x16<S>, widths: i32x16<S>) -> (i32x16<S>, i32x16<S>) {
    let per_width = 1.0 / floats(widths);
    let rough: i32x16<S> = (floats(high) * (per_width * WHOLE as f32) + floats(low) * per_width).to_int();
    let left = (high << INTERVAL_BITS | low) - rough * widths;
    // Rounded to the nearest, this is right or one too large.
    let more = (floats(left) * per_width + 1024.5).to_int::<i32x16<S>>() - 1024;
    let left = left - more * widths;
    (rough + more + (left >> 31), left + (widths & left >> 31))
}

#[inline(always)]
fn floats<S: Simd>(numbers: i32x16<S>) -> f32x16<S> {
    numbers.to_float()
}

/// The other lanes get the whole interval, which leaves a state as it is.
#[inline(always)]
fn whole_unless<S: Simd>(live: mask32x16<S>, starts: i32x16<S>, widths: i32x16<S>) -> (i32x16<S>, i32x16<S>) {
    (starts & live.to_vector(), live.select(widths, i32x16::splat(live.token(), WHOLE)))
}

/// Reads any symbols without failing; [`WideReader::ended_exactly`] tells whether they were the stream's.
#[derive(Debug)]
pub struct WideReader {
    high: Lanes,
    low: Lanes,
    /// They are read from the last, and a vector of zeros follows them.
    words: Vec<i32>,
    /// Below zero once a damaged stream has run out.
    words_left: isize,
}

impl WideReader {
    /// Gives the bytes that follow the stream too.
    pub fn new(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let parts = bytes.split_at_checked(LANES * STATE_BYTES + WORD_BYTES).and_then(|(head, rest)| {
            let (states, count) = head.split_at(LANES * STATE_BYTES);
            Some((states, rest.split_at_checked(number(count) as usize * WORD_BYTES)?))
        });
        let Some((states, (stored, rest))) = parts else { fail!(Corrupt, "a strip of the packet is cut short") };
        let state = |lane: usize| number(&states[lane * STATE_BYTES..][..STATE_BYTES]);
        let stored = stored.as_chunks::<WORD_BYTES>().0;
        let mut words = memory::filled(0, stored.len() + LANES)?;
        words.iter_mut().zip(stored).for_each(|(word, &[a, b, c])| *word = i32::from_le_bytes([a, b, c, 0]));
        let reader = Self {
            high: std::array::from_fn(|lane| ((state(lane) >> INTERVAL_BITS) % (1 << HIGH_BITS)) as i32),
            low: std::array::from_fn(|lane| (state(lane) % (1 << INTERVAL_BITS)) as i32),
            words,
            words_left: stored.len() as isize,
        };
        Ok((reader, rest))
    }

    /// A point in each lane's next interval.
    #[inline(always)]
    pub fn peek<S: Simd>(&self, simd: S) -> i32x16<S> {
        i32x16::load_array_ref(simd, &self.low)
    }

    /// Steps the `live` lanes past the intervals in which their points lie.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, starts: i32x16<S>, widths: i32x16<S>, live: mask32x16<S>) {
        let (simd, (starts, widths)) = (live.token(), whole_unless(live, starts, widths));
        let high = i32x16::load_array_ref(simd, &self.high);
        // These 32 bits of the new state include ten of its high part, which a float gives to within 2⁸.
        let bits = high * widths + (self.peek(simd) - starts);
        let rough: i32x16<S> = (floats(high) * (floats(widths) * (1.0 / WHOLE as f32))).to_int();
        let high = rough + ((bits - (rough << INTERVAL_BITS)) >> INTERVAL_BITS);
        let refills = high.simd_lt(LEAST_HIGH);
        self.words_left -= refills.to_bitmask().count_ones() as isize;
        let words = i32x16::from_slice(simd, &self.words[self.words_left.max(0) as usize..][..LANES]).expand(refills);
        self.high = refills.select(bits << 2 | words >> INTERVAL_BITS, high).to_array();
        self.low = (refills.select(words, bits) & (WHOLE - 1)).to_array();
    }

    pub fn ended_exactly(&self) -> bool {
        (self.high, self.low, self.words_left) == ([LEAST_HIGH; LANES], [0; LANES], 0)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;
    use crate::base::Rng;

    /// Widths of every size, with the extremes often.
    fn width(rng: &mut Rng) -> i32 {
        [1, WHOLE, WHOLE - 1, 1 + (rng.below(WHOLE as usize) >> rng.below(22)) as i32][rng.below(8).min(3)]
    }

    #[test]
    fn quotients_are_those_of_whole_numbers() {
        let (simd, mut rng) = (Fallback::new(), Rng::new(1));
        for _ in 0..20_000 {
            let widths = i32x16::from_fn(simd, |_| width(&mut rng));
            let quotients =
                i32x16::from_fn(simd, |_| ((1 << 30) - 1 - rng.below(1 << 29) as i32) >> (rng.below(2) * 20));
            let remainders =
                i32x16::from_fn(simd, |lane| [0, widths[lane] - 1, rng.below(widths[lane] as usize) as i32][lane % 3]);
            let state = |lane| i64::from(quotients[lane]) * i64::from(widths[lane]) + i64::from(remainders[lane]);
            let high = i32x16::from_fn(simd, |lane| (state(lane) >> INTERVAL_BITS) as i32);
            let found = divide(high, i32x16::from_fn(simd, |lane| state(lane) as i32 & (WHOLE - 1)), widths);
            assert_eq!((found.0.to_array(), found.1.to_array()), (quotients.to_array(), remainders.to_array()));
        }
    }

    #[test]
    fn streams_of_every_length_come_back_and_cost_their_information() {
        let (simd, mut rng, mut writer) = (Fallback::new(), Rng::new(2), WideWriter::default());
        for len in (0..40).chain([20_000]) {
            let symbol = |_| {
                let widths = i32x16::from_fn(simd, |_| width(&mut rng));
                let starts = i32x16::from_fn(simd, |lane| rng.below((WHOLE - widths[lane]) as usize + 1) as i32);
                (starts, widths, mask32x16::from_bitmask(simd, rng.bits() | rng.bits()))
            };
            let symbols: Vec<_> = (0..len).map(symbol).collect();
            writer.clear();
            symbols.iter().for_each(|&(starts, widths, live)| writer.push(starts, widths, live));
            let bytes = writer.finish(simd, b"rest").unwrap();
            let ((mut reader, rest), mut information) = (WideReader::new(&bytes).unwrap(), 0.0);
            for (starts, widths, live) in symbols {
                for lane in (0..LANES).filter(|lane| live.to_bitmask() >> lane & 1 == 1) {
                    assert!((starts[lane]..starts[lane] + widths[lane]).contains(&reader.peek(simd)[lane]));
                    information += f64::from(INTERVAL_BITS) - libm::log2(widths[lane].into());
                }
                reader.advance(starts, widths, live);
            }
            assert!(reader.ended_exactly() && rest == b"rest");
            assert!(bytes.len() as f64 <= information / 8.0 * 1.0001 + 120.0);
            assert!(WideReader::new(&bytes[..bytes.len() - 5]).is_err());
        }
    }
}
