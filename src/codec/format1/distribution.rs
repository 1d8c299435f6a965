//! The distribution of a sample's bin: a mixture of two logistics, read from a table.
//!
//! Bins are counted from the predicted one, and grouped into 31 classes that widen away from it; plain bits pick the
//! bin within a class. A wide distribution first merges `2^shift` bins into one. So every distribution is a blend of
//! two table rows of one cache line each, and the decoder finds a class with one vector comparison and no search.

use fearless_simd::{prelude::*, u16x32};

use crate::base::{Result, memory};
use crate::codec::entropy::Reader;

/// The table's scales, as base-2 logarithms of a number of bins.
pub const SMALLEST_SCALE: i32 = -6;
const LARGEST_SCALE: i32 = 6;
/// A finer table would save under 0.001 bits a sample.
pub const SCALES_PER_OCTAVE: i32 = 8;
pub const SCALES: i32 = (LARGEST_SCALE - SMALLEST_SCALE) * SCALES_PER_OCTAVE + 1;
/// The mean lies from −½ to ½ bin off the predicted bin's centre, in sixteenths.
pub const OFFSETS: i32 = 17;
/// The first logistic's base-2 log-odds run from −16 to 16, in eighths.
pub const WEIGHTS: usize = 256;

/// The class of the predicted bin.
pub const MIDDLE: i32 = 15;
const CLASSES: usize = 31;
/// Up to this distance from the middle, a class is one bin.
pub const SINGLE_BINS: i32 = 7;
/// By distance from the middle: a class's nearest bin, and the plain bits that reach the others.
const NEAREST: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 40, 72, 200];
const PLAIN_BITS: [u32; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 7, 16];
/// The end of the last class. The table stops 31 short of it, which leaves every class a width of at least one.
const END: u16 = u16::MAX;

/// Where each class starts under one logistic.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Row([u16; CLASSES + 1]);

/// What the network said of one sample, as indices into [`Tables`].
#[derive(Clone, Copy, Debug)]
pub struct Distribution {
    pub rows: [usize; 2],
    pub weight: u8,
    pub shift: u32,
    /// The outermost classes that the range of samples allows. They take the tails' probability.
    pub first: usize,
    pub last: usize,
}

/// The tables, which are part of the format, and so are made with integers alone.
#[derive(Clone, Debug)]
pub struct Tables {
    rows: Vec<Row>,
    weights: [u16; WEIGHTS],
}

impl Tables {
    pub fn new() -> Result<Self> {
        // 2^(−n/256) in Q32, by repeated multiplication.
        const RATIO: u64 = 4_283_353_945;
        let powers: Vec<u64> =
            std::iter::successors(Some(1 << 32), |power| Some((power * RATIO) >> 32)).take(256).collect();
        let falling = |q8: u64| powers[(q8 % 256) as usize] >> (q8 / 256).min(63);
        // `top / (1 + 2^(−z/256))`
        let logistic = |z: i64, top: u16| {
            let upper = ((u64::from(top) << 32).div_ceil((1 << 32) + falling(z.unsigned_abs()))) as u16;
            if z < 0 { top - upper } else { upper }
        };
        let row = |index: i32| {
            let inverse_scale = falling((index / OFFSETS * 256 / SCALES_PER_OCTAVE) as u64) as i64;
            Row(std::array::from_fn(|class| {
                let sixteenths = match class as i32 - MIDDLE {
                    -15 => return 0,
                    16 => return END - CLASSES as u16,
                    distance @ 1.. => 16 * i64::from(NEAREST[distance as usize]) - 8,
                    distance => 8 - 16 * i64::from(NEAREST[(1 - distance) as usize]),
                };
                let from_mean = sixteenths - i64::from(index % OFFSETS - OFFSETS / 2);
                // From Q4 times Q32 to Q8, and from the table's first scale to a scale of one.
                logistic(from_mean * inverse_scale / (1 << (28 + SMALLEST_SCALE)), END - CLASSES as u16)
            }))
        };
        Ok(Self {
            rows: memory::collect((0..SCALES * OFFSETS).map(row))?,
            weights: std::array::from_fn(|index| logistic(32 * (index as i64 - WEIGHTS as i64 / 2), u16::MAX)),
        })
    }

    /// Reads a bin, counted from the predicted one.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, distribution: Distribution, reader: &mut Reader) -> i32 {
        let Distribution { rows, weight, shift, first, last } = distribution;
        let (a, b, weight) = (&self.rows[rows[0]].0, &self.rows[rows[1]].0, self.weights[usize::from(weight)]);
        let mut starts = [0; CLASSES + 1];
        for (class, start) in starts.iter_mut().enumerate() {
            *start = blend(a[class], b[class], weight, class);
        }
        let passed =
            u16x32::load_array(simd, starts).simd_le(reader.peek(u16::BITS) as u16).to_bitmask().count_ones() as usize;
        let class = (passed - 1).max(first).min(last);
        let (start, width) = interval(distribution, class, |class| starts[class % starts.len()]);
        reader.advance(start.into(), width.into(), u16::BITS);
        let signed = class as i32 - MIDDLE;
        let distance = signed.unsigned_abs() as usize % NEAREST.len();
        let bits = reader.bits(PLAIN_BITS[distance] + shift);
        let merged = signed.signum() * (NEAREST[distance] + (bits >> shift)) as i32;
        (merged << shift) + (bits & ((1 << shift) - 1)) as i32 - ((1 << shift) >> 1)
    }
}

/// Where a class starts in the mixture.
#[inline(always)]
fn blend(a: u16, b: u16, weight: u16, class: usize) -> u16 {
    let share = |start: u16, weight: u16| ((u32::from(start) * u32::from(weight)) >> 16) as u16;
    share(a, weight).wrapping_add(share(b, !weight)).wrapping_add(class as u16)
}

/// A class's start and width.
#[inline(always)]
fn interval(distribution: Distribution, class: usize, start_of: impl Fn(usize) -> u16) -> (u16, u16) {
    let (start, end) = (start_of(class), start_of(class + 1));
    let start = if class == distribution.first { 0 } else { start };
    (start, if class == distribution.last { END } else { end } - start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_rise_and_follow_the_logistic() {
        for (index, Row(row)) in (0..).zip(&Tables::new().unwrap().rows) {
            assert!(row.is_sorted());
            let scale = libm::exp2(f64::from(SMALLEST_SCALE) + f64::from(index / OFFSETS) / 8.0);
            let mean = f64::from(index % OFFSETS) / 16.0 - 0.5;
            for (class, edge) in [(1, -199.5), (13, -2.5), (15, -0.5), (16, 0.5), (25, 11.5)] {
                let expected = 65504.0 / (1.0 + libm::exp2((mean - edge) / scale));
                assert!((f64::from(row[class]) - expected).abs() < 50.0, "row {index}, class {class}");
            }
        }
    }
}
