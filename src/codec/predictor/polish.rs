//! A filter on the transform's picture, whose gains the encoder fits by least squares and sends with each frame.
//!
//! What is too faint to be coded is also too faint to be taken away again, so the edges of blocks and the ghosts of
//! earlier frames would pile up. The networks cannot learn to remove them, as the decoder never sees the true frame.

use fearless_simd::prelude::*;

use super::lanes::*;
use super::plane::Plane;
use super::transform::THRIFT;
use crate::codec::blocks::BLOCK;
use crate::codec::entropy::{Channel, Numbers, Tally};

/// The cells around the picture that the filter reads.
pub const POLISH_MARGIN: usize = 2;
const TERMS: usize = 8;
/// Gains are whole numbers up to this, and these are their units.
const LARGEST_GAIN: i32 = 63;
const UNITS: [f32; TERMS] =
    [1.0 / 64.0, 1.0 / 128.0, 1.0 / 64.0, 1.0 / 256.0, 1.0 / 32.0, 1.0 / 16.0, 1.0 / 16.0, 1.0 / 128.0];
/// Differences are cut short at these many steps: those to neighbours, and those across edges and in time.
const FAINT: f32 = 0.15;
const CLEAR: f32 = 0.3;
/// The fit looks at one row in this many, which meets every row of a block in turn.
const ROWS_PER_SAMPLE: usize = 5;

/// The odds learned since the key frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct PolishOdds {
    is_on: Tally,
    gains: [Numbers; TERMS],
}

pub struct Polish<'a> {
    pub base: &'a Plane,
    pub moved: &'a Plane,
    pub background: &'a Plane,
    /// The transform's step, in counts.
    pub step: f32,
}

impl Polish<'_> {
    /// Codes the gains, which an encoder that wants any fits to `source`. Unless they are all zero, fills `polished` and gives true.
    #[inline(always)]
    pub fn code<S: Simd>(
        &self,
        simd: S,
        channel: &mut Channel,
        odds: &mut PolishOdds,
        source: Option<&Plane>,
        polished: &mut Plane,
    ) -> bool {
        kernel!(simd, {
            let mut gains = match source {
                Some(source) => self.fit(simd, source),
                None => [0; TERMS],
            };
            if !channel.flag(&mut odds.is_on, gains != [0; TERMS]) {
                return false;
            }
            let mut weights = UNITS;
            for ((gain, odds), weight) in gains.iter_mut().zip(&mut odds.gains).zip(&mut weights) {
                *weight *= channel.signed_number(odds, *gain).clamp(-LARGEST_GAIN, LARGEST_GAIN) as f32;
            }
            for y in 0..self.base.height {
                let rows = self.rows(y);
                for x in (0..self.base.width).step_by(LANES) {
                    let (mut value, terms) = self.terms(simd, &rows, x, y);
                    for (&term, &weight) in terms.iter().zip(&weights) {
                        value += term * weight;
                    }
                    let cell = polished.at(x as isize, y as isize);
                    store(value, &mut polished.cells, cell);
                }
            }
            true
        })
    }

    /// The picture's rows around `y` from the left of its margin, then that row of the other two planes.
    #[inline(always)]
    fn rows(&self, y: usize) -> [&[f32]; 7] {
        let (start, stride) = (self.base.at(-2, y as isize), self.base.stride);
        let len = self.base.width.next_multiple_of(LANES) + 2 * POLISH_MARGIN;
        let base = |down: usize| &self.base.cells[start + down * stride - 2 * stride..][..len];
        [
            base(0),
            base(1),
            base(2),
            base(3),
            base(4),
            &self.moved.cells[start..][..len],
            &self.background.cells[start..][..len],
        ]
    }

    /// Sixteen pixels, and the terms that the filter may add to them. A difference that is large beside the step is a
    /// true edge, so most terms cut theirs short.
    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, rows: &[&[f32]; 7], x: usize, y: usize) -> (Floats<S>, [Floats<S>; TERMS]) {
        let (here, faint, clear) = (load(simd, rows[2], x + 2), self.step * FAINT, self.step * CLEAR);
        let mut terms = [splat(simd, self.step); TERMS];
        let mut rings = [[here; 4]; 2];
        for (index, ring) in rings.iter_mut().enumerate() {
            let (before, after) = (1 - index, 3 + index);
            let (west, east) = (load(simd, rows[2], x + before) - here, load(simd, rows[2], x + after) - here);
            let (north, south) = (load(simd, rows[before], x + 2) - here, load(simd, rows[after], x + 2) - here);
            terms[2 * index] =
                (within(west, faint) + within(east, faint)) + (within(north, faint) + within(south, faint));
            terms[2 * index + 1] = (west + east) + (north + south);
            *ring = [west, east, north, south];
        }
        let ([west, east, north, south], column) =
            (rings[0], Floats::load_array(simd, LANE_NUMBERS).to_int::<Ints<S>>() & 7);
        terms[4] = within(only(column.simd_eq(0), west) + only(column.simd_eq(7), east), clear);
        match y % BLOCK {
            0 => terms[4] += within(north, clear),
            7 => terms[4] += within(south, clear),
            _ => {}
        }
        terms[5] = within(load(simd, rows[5], x + 2) - here, clear);
        terms[6] = within(load(simd, rows[6], x + 2) - here, clear);
        (here, terms)
    }

    /// The gains that bring the picture nearest to `source`, for what they cost.
    #[inline(always)]
    fn fit<S: Simd>(&self, simd: S, source: &Plane) -> [i32; TERMS] {
        // The products of each term with those before it, itself, and last the error.
        let mut sums = [[splat(simd, 0.0); TERMS + 1]; TERMS];
        for y in (0..self.base.height).step_by(ROWS_PER_SAMPLE) {
            let rows = self.rows(y);
            for x in (0..self.base.width).step_by(LANES) {
                let (here, mut terms) = self.terms(simd, &rows, x, y);
                let mut error = load(simd, &source.cells, source.at(x as isize, y as isize)) - here;
                if x + LANES > self.base.width {
                    let is_inside = Floats::load_array(simd, LANE_NUMBERS).simd_lt((self.base.width - x) as f32);
                    for term in terms.iter_mut().chain([&mut error]) {
                        *term = only(is_inside, *term);
                    }
                }
                for (index, (sums, &term)) in sums.iter_mut().zip(&terms).enumerate() {
                    sums[TERMS] += term * error;
                    for (sum, &other) in sums.iter_mut().zip(&terms[..=index]) {
                        *sum += term * other;
                    }
                }
            }
        }
        let (mut products, mut targets) = ([[0.0; TERMS]; TERMS], [0.0; TERMS]);
        for (index, sums) in sums.iter().enumerate() {
            targets[index] = f64::from(sums[TERMS].reduce_sum() * UNITS[index]);
            for other in 0..=index {
                products[index][other] = f64::from(sums[other].reduce_sum() * UNITS[index] * UNITS[other]);
                products[other][index] = products[index][other];
            }
        }
        whole_gains(&products, &targets, f64::from(THRIFT * self.step * self.step) / ROWS_PER_SAMPLE as f64)
    }
}

/// Whole numbers that nearly solve the normal equations, when a bit is worth a squared error of `price`.
fn whole_gains(products: &[[f64; TERMS]; TERMS], targets: &[f64; TERMS], price: f64) -> [i32; TERMS] {
    /// Gauss-Seidel's sweeps. Where terms are so alike that these are too few, the difference hardly matters.
    const SWEEPS: usize = 40;
    let bits = |gain: f64| f64::from(2 * (gain.abs() as u32 * 2 + 1).ilog2());
    let unexplained = |gains: &[f64; TERMS], term: usize| {
        targets[term]
            - (0..TERMS).filter(|&other| other != term).map(|other| products[term][other] * gains[other]).sum::<f64>()
    };
    let (mut gains, largest) = ([0.0; TERMS], f64::from(LARGEST_GAIN));
    for sweep in 0..SWEEPS + 2 {
        for term in 0..TERMS {
            let (target, square) = (unexplained(&gains, term), products[term][term] + price);
            gains[term] = (target / square).clamp(-largest, largest);
            if sweep >= SWEEPS {
                let gain = libm::round(gains[term]);
                gains[term] = if gain * (2.0 * target - gain * square) > price * bits(gain) { gain } else { 0.0 };
            }
        }
    }
    let saved =
        |term: usize| gains[term] * (targets[term] + unexplained(&gains, term) - gains[term] * products[term][term]);
    let worth: f64 = (0..TERMS).map(|term| saved(term) - price * (bits(gains[term]) + 0.5)).sum();
    gains.map(|gain| if worth > 0.0 { gain as i32 } else { 0 })
}
