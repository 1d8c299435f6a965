//! Matrix products in 16-bit integers.
//!
//! One instruction multiplies two pairs of them and adds the products, so this is nearly twice as fast as single
//! precision. The sums are exact, and therefore the same on every CPU and in any order.

use fearless_simd::{Level, f32x8, f32x16, i16x8, i16x16, i16x32, i32x4, i32x8, i32x16, prelude::*};

use crate::base::{Result, dispatch, is_512_bits_wide, memory};
use crate::learn::fast_math::ROUNDER;

/// The columns that one vector of sums holds.
pub const GROUP: usize = 8;
/// The sizes of a column's weights add up to at most this many steps, so no sum can overflow.
const COLUMN_STEPS: f64 = u16::MAX as f64;
/// Larger weights come only from a damaged file. They are cut, so that every result is finite.
const LARGEST_WEIGHT: f32 = 1e6;

/// Two neighbouring inputs of 16 bits each.
pub type Pair = i32;

/// For each column of a group, its weights on a pair of inputs.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Weights([i16; 2 * GROUP]);

/// A matrix whose columns are each rounded to a step of their own.
///
/// It has one or more *taps*. Each sum runs over one row of inputs for each tap, as that of a convolution does.
#[derive(Clone, Debug)]
pub struct IntegerMatrix {
    taps: usize,
    /// The pairs of inputs that each tap reads.
    pairs: usize,
    /// Band after band. A band has the weights of its groups for each pair of each tap.
    cells: Vec<Weights>,
    /// What 1 in the sum of each column is worth.
    steps: Vec<[f32; GROUP]>,
}

/// The inputs of a product. Sum `r` reads the pairs from `r × row_stride + t × tap_stride` on, for each tap `t`.
#[derive(Clone, Copy)]
pub struct IntegerRows<'a> {
    /// The inputs, as [`to_pairs`] gives them.
    pub pairs: &'a [Pair],
    /// The pairs from one row to the next.
    pub row_stride: usize,
    /// The pairs from one tap to the next.
    pub tap_stride: usize,
}

impl IntegerMatrix {
    /// `weight` is given a tap, an input and a column. An input of 1 is worth `input_step`.
    pub fn new(
        [taps, inputs, columns]: [usize; 3],
        input_step: f32,
        weight: impl Fn(usize, usize, usize) -> f32,
    ) -> Result<Self> {
        let (pairs, groups) = (inputs.div_ceil(2), columns.div_ceil(GROUP));
        let weight = |tap, input, column| f64::from(weight(tap, input, column).clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT));
        let mut cells = memory::filled(Weights([0; 2 * GROUP]), taps * pairs * groups)?;
        let mut steps = memory::filled([0.0; GROUP], groups)?;
        let terms = || (0..taps).flat_map(|tap| (0..inputs).map(move |input| (tap, input)));
        for (first, width) in bands(groups) {
            for column in first * GROUP..columns.min((first + width) * GROUP) {
                let sizes = terms().map(|(tap, input)| weight(tap, input, column).abs());
                let (total, largest) =
                    sizes.fold((0.0, 0.0), |(total, largest), size| (total + size, size.max(largest)));
                // Rounding may add half a step to each weight.
                let room = COLUMN_STEPS - (taps * inputs) as f64 / 2.0;
                let step = (total / room).max(largest / f64::from(i16::MAX)).max(f32::EPSILON.into());
                steps[column / GROUP][column % GROUP] = step as f32 * input_step;
                for (tap, input) in terms() {
                    let place = first * taps * pairs + (tap * pairs + input / 2) * width + column / GROUP - first;
                    cells[place].0[column % GROUP * 2 + input % 2] =
                        libm::round(weight(tap, input, column) / step) as i16;
                }
            }
        }
        Ok(Self { taps, pairs, cells, steps })
    }

    /// Writes the sums of as many rows as `sums` has room for. A row is padded with zeros to whole groups.
    pub fn multiply(&self, level: Level, inputs: IntegerRows, sums: &mut [[f32; GROUP]]) {
        dispatch!(widest level, simd => {
            for (first, width) in bands(self.steps.len()) {
                // With AVX-512, only twice the rows have enough sums that do not wait for each other.
                match (width, is_512_bits_wide(simd)) {
                    (3, true) => self.band::<_, 3, 6>(simd, inputs, first, sums),
                    (2, true) => self.band::<_, 2, 8>(simd, inputs, first, sums),
                    (3, false) => self.band::<_, 3, 3>(simd, inputs, first, sums),
                    (2, false) => self.band::<_, 2, 4>(simd, inputs, first, sums),
                    _ => self.band::<_, 1, 4>(simd, inputs, first, sums),
                }
            }
        });
    }

    /// The sums of `WIDTH` groups of columns, `ROWS` rows at a time.
    #[inline(always)]
    fn band<S: Simd, const WIDTH: usize, const ROWS: usize>(
        &self,
        simd: S,
        inputs: IntegerRows,
        first: usize,
        sums: &mut [[f32; GROUP]],
    ) {
        let (groups, terms) = (self.steps.len(), self.taps * self.pairs);
        let cells = self.cells[first * terms..][..WIDTH * terms].as_chunks::<WIDTH>().0;
        let (rows, sums) = (sums.len() / groups, &mut sums[first..]);
        let (steps, mut row) = (self.steps[first..].first_chunk().expect("a band lies inside the matrix"), 0);
        while row + ROWS <= rows {
            self.tile::<S, WIDTH, ROWS>(simd, (cells, steps), inputs, row, sums);
            row += ROWS;
        }
        for row in row..rows {
            self.tile::<S, WIDTH, 1>(simd, (cells, steps), inputs, row, sums);
        }
    }

    /// Two groups share a vector of 512 bits, and an odd one has a narrow vector.
    #[inline(always)]
    fn tile<S: Simd, const WIDTH: usize, const ROWS: usize>(
        &self,
        simd: S,
        (cells, steps): (&[[Weights; WIDTH]], &[[f32; GROUP]; WIDTH]),
        inputs: IntegerRows,
        row: usize,
        sums: &mut [[f32; GROUP]],
    ) {
        let (mut wide, mut narrow) = ([i32x16::splat(simd, 0); ROWS], [i32x8::splat(simd, 0); ROWS]);
        for tap in 0..self.taps {
            let cells = &cells[tap * self.pairs..][..self.pairs];
            let mut rows = [inputs.pairs; ROWS];
            for (r, pairs) in rows.iter_mut().enumerate() {
                *pairs = &pairs[(row + r) * inputs.row_stride + tap * inputs.tap_stride..][..cells.len()];
            }
            for at in 0..cells.len() {
                let cells = &cells[at];
                let last = i16x16::load_array_ref(simd, &cells[WIDTH - 1].0);
                let both: i16x32<S> = i16x16::load_array_ref(simd, &cells[0].0)
                    .combine(i16x16::load_array_ref(simd, &cells[1 % WIDTH].0));
                for (r, pairs) in rows.iter().enumerate() {
                    let pair = pairs[at];
                    if WIDTH >= 2 {
                        wide[r] += both.pairwise_dot_product(i32x16::splat(simd, pair).bitcast::<i16x32<S>>());
                    }
                    if WIDTH != 2 {
                        narrow[r] += last.pairwise_dot_product(i32x8::splat(simd, pair).bitcast::<i16x16<S>>());
                    }
                }
            }
        }
        for r in 0..ROWS {
            let sums = &mut sums[(row + r) * self.steps.len()..][..WIDTH];
            if WIDTH >= 2 {
                let steps = f32x16::from_slice(simd, steps[..2].as_flattened());
                (wide[r].to_float::<f32x16<S>>() * steps).store_slice(sums[..2].as_flattened_mut());
            }
            if WIDTH != 2 {
                (narrow[r].to_float::<f32x8<S>>() * f32x8::load_array_ref(simd, &steps[WIDTH - 1]))
                    .store_array(&mut sums[WIDTH - 1]);
            }
        }
    }
}

/// The first group and the number of groups of each band. Three fill the registers best, and one alone is the slowest.
fn bands(groups: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, left) = (next, groups - next);
        next += if left == 4 { 2 } else { left.min(3) };
        (left > 0).then_some((first, next - first))
    })
}

/// The nearest whole numbers that 16 bits hold. No lane may be NaN.
#[inline(always)]
pub fn to_integers<S: Simd>(values: f32x8<S>) -> i16x8<S> {
    let shifted = values.max(f32::from(i16::MIN)).min(f32::from(i16::MAX)) + ROUNDER;
    let (low, high) = (shifted.bitcast::<i32x8<S>>() - ROUNDER.to_bits().cast_signed()).split();
    low.saturating_narrow(high)
}

/// The same as inputs of a product.
#[inline(always)]
pub fn to_pairs<S: Simd>(values: f32x8<S>) -> [Pair; GROUP / 2] {
    to_integers(values).bitcast::<i32x4<S>>().to_array()
}

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;
    use crate::base::Rng;

    fn pairs_of(values: &[f32]) -> Vec<Pair> {
        values.chunks(GROUP).flat_map(|values| to_pairs(f32x8::from_slice(Fallback::new(), values))).collect()
    }

    #[test]
    fn products_are_those_of_double_precision_to_within_half_a_step_of_each_weight() {
        let mut rng = Rng::new(1);
        for (taps, inputs, columns, rows) in
            [(1, 1, 1, 1), (3, 24, 24, 7), (2, 13, 30, 9), (2, 50, 50, 11), (1, 9, 38, 5)]
        {
            let (width, groups) = (usize::next_multiple_of(inputs, GROUP), usize::div_ceil(columns, GROUP));
            let weights: Vec<f32> = (0..taps * inputs * columns).map(|_| rng.normal() as f32).collect();
            let weight = |tap: usize, input: usize, column: usize| weights[(tap * inputs + input) * columns + column];
            let values: Vec<f32> =
                (0..(rows + 2 * taps) * width).map(|_| (1000.0 * rng.normal()).round() as f32).collect();
            let (matrix, pairs) =
                (IntegerMatrix::new([taps, inputs, columns], 1.0, weight).unwrap(), pairs_of(&values));
            let [sums, plain] = [Level::new(), Level::baseline()].map(|level| {
                let mut sums = vec![[0.0; GROUP]; rows * groups];
                matrix.multiply(
                    level,
                    IntegerRows { pairs: &pairs, row_stride: width / 2, tap_stride: width },
                    &mut sums,
                );
                sums
            });
            assert_eq!(sums, plain);
            for (row, column) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
                let (mut exact, mut sizes) = (0.0, 0.0);
                for (tap, input) in (0..taps * inputs).map(|at| (at / inputs, at % inputs)) {
                    let value = f64::from(values[(row + 2 * tap) * width + input]);
                    (exact, sizes) = (exact + value * f64::from(weight(tap, input, column)), sizes + value.abs());
                }
                let step = f64::from(matrix.steps.as_flattened()[column]);
                let found = f64::from(sums.as_flattened()[row * groups * GROUP + column]);
                assert!(step < 2e-3 && (found - exact).abs() <= 0.51 * step * sizes, "{found} is not {exact}");
            }
        }
    }

    #[test]
    fn the_largest_inputs_and_weights_do_not_overflow() {
        for inputs in [1, 2, 3, 8, 2000] {
            let matrix = IntegerMatrix::new([1, inputs, 1], 1.0, |_, _, _| f32::MIN).unwrap();
            let (pairs, mut sums) = (pairs_of(&[-1e30; 2000]), [[0.0; GROUP]]);
            matrix.multiply(Level::new(), IntegerRows { pairs: &pairs, row_stride: 0, tap_stride: 0 }, &mut sums);
            let share = sums[0][0] / (32_768.0 * LARGEST_WEIGHT * inputs as f32);
            assert!((share - 1.0).abs() < 0.02, "{share} for {inputs} inputs");
        }
    }
}
