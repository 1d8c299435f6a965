//! The trees' features for one sample: the shape of mains around it, and the edge model's estimates.
//!
//! Windows grow fourfold, and each statistic of a window is made from those of its four quarters. So all four widths
//! together cost a dozen vector operations for each statistic and sample.

use crate::base::{Result, memory};
use crate::fhmm::edge::{BLOCK, Block, EdgeModel, LOOKAHEAD, Readings};

/// Mains is compared with itself this many samples earlier and later.
const SHIFTS: [usize; 8] = [1, 2, 3, 5, 8, 15, 30, 60];
const WIDTHS: [usize; 4] = [4, 16, 64, LOOKAHEAD];
const STATISTICS: usize = 6;
/// The features that come from mains alone.
pub const MAINS_FEATURES: usize = 1 + 2 * SHIFTS.len() + STATISTICS * WIDTHS.len();
/// A block with its neighbours on both sides.
const SPAN: usize = BLOCK + 2 * LOOKAHEAD;

/// A statistic of the window that starts at each sample.
type Series = Vec<f32>;

/// The features of one block, and the space to work them out in.
pub struct Features {
    /// A row for each row of the block: [`MAINS_FEATURES`], then each appliance's posterior mean and median.
    pub rows: Vec<f32>,
    pub width: usize,
    mains: Series,
    lowest: Series,
    sum: Series,
    count: Series,
    largest_step: Series,
    smallest_step: Series,
    usual_step: Series,
    spare: Series,
}

/// The number of features for so many appliances.
pub fn width(appliances: usize) -> usize {
    MAINS_FEATURES + 2 * appliances
}

impl Features {
    pub fn new(appliances: usize) -> Result<Self> {
        let series = || vec![0.0; SPAN];
        Ok(Self {
            rows: memory::filled(0.0, BLOCK * width(appliances))?,
            width: width(appliances),
            mains: series(),
            lowest: series(),
            sum: series(),
            count: series(),
            largest_step: series(),
            smallest_step: series(),
            usual_step: series(),
            spare: series(),
        })
    }

    pub fn fill(&mut self, model: &EdgeModel, block: &Block, readings: &Readings) {
        self.load(block);
        let scale = model.parameters.scale;
        for (row, features) in self.rows.chunks_exact_mut(self.width).take(block.rows.len()).enumerate() {
            let (mains, at) = (&self.mains, LOOKAHEAD + row);
            features[0] = block.window[block.rows.start + row].level;
            for (pair, shift) in features[1..].as_chunks_mut().0.iter_mut().zip(SHIFTS) {
                *pair = [mains[at - shift] - mains[at], mains[at + shift] - mains[at]];
            }
            for (pair, (mean, median)) in features[MAINS_FEATURES..].as_chunks_mut().0.iter_mut().zip(readings.row(row))
            {
                *pair = [mean, (median.watts * scale) as f32];
            }
        }
        for (level, width) in WIDTHS.into_iter().enumerate() {
            self.widen(width / 4);
            for (row, features) in self.rows.chunks_exact_mut(self.width).enumerate() {
                let at = LOOKAHEAD + row;
                let (mains, behind, around) = (self.mains[at], at + 1 - width, at - width / 2);
                features[1 + 2 * SHIFTS.len() + STATISTICS * level..][..STATISTICS].copy_from_slice(&[
                    self.lowest[behind] - mains,
                    self.lowest[at] - mains,
                    self.usual_step[around],
                    self.largest_step[behind],
                    self.smallest_step[at],
                    self.sum[around] / self.count[around] - mains,
                ]);
            }
        }
    }

    /// Sets every statistic to that of a window of one sample. Missing samples get values that change no statistic.
    fn load(&mut self, block: &Block) {
        self.mains.fill(f32::NAN);
        let places = self.mains[LOOKAHEAD - block.rows.start..].iter_mut();
        places.zip(block.window).for_each(|(mains, seen)| *mains = seen.mains);
        let mut last = f32::NAN;
        for (at, &mains) in self.mains.iter().enumerate() {
            let step = mains - std::mem::replace(&mut last, mains);
            (self.lowest[at], self.sum[at], self.count[at]) =
                if mains.is_nan() { (f32::MAX, 0.0, 0.0) } else { (mains, mains, 1.0) };
            let step = if step.is_nan() { 0.0 } else { step };
            (self.largest_step[at], self.smallest_step[at], self.usual_step[at]) = (step, step, step.abs());
        }
    }

    /// Makes every window four times as wide as `quarter`.
    fn widen(&mut self, quarter: usize) {
        let spare = &mut self.spare;
        let least = |a, b, c, d| lesser(lesser(a, b), lesser(c, d));
        let total = |a, b, c, d| (a + b) + (c + d);
        combine(&mut self.lowest, spare, quarter, least);
        combine(&mut self.smallest_step, spare, quarter, least);
        combine(&mut self.sum, spare, quarter, total);
        combine(&mut self.count, spare, quarter, total);
        combine(&mut self.largest_step, spare, quarter, |a, b, c, d| greater(greater(a, b), greater(c, d)));
        // The median of the quarters' medians stands in for the window's own.
        combine(&mut self.usual_step, spare, quarter, |a, b, c, d| {
            0.5 * (greater(lesser(a, b), lesser(c, d)) + lesser(greater(a, b), greater(c, d)))
        });
    }
}

fn combine(series: &mut Series, spare: &mut Series, quarter: usize, of: impl Fn(f32, f32, f32, f32) -> f32) {
    let halves = series.iter().zip(&series[quarter..]).zip(series[2 * quarter..].iter().zip(&series[3 * quarter..]));
    spare.iter_mut().zip(halves).for_each(|(whole, ((&a, &b), (&c, &d)))| *whole = of(a, b, c, d));
    std::mem::swap(series, spare);
}

fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
