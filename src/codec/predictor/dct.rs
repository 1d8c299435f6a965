//! The orthonormal 8×8 discrete cosine transform of 16 blocks at a time, one in each lane.

use fearless_simd::{f32x4, prelude::*};

use super::lanes::*;
use super::plane::Plane;
use crate::codec::blocks::BLOCK;

pub const FREQUENCIES: usize = BLOCK * BLOCK;

/// For each pixel or frequency in reading order, that of 16 blocks.
pub type Blocks = [Line<f32>; FREQUENCIES];

/// `cos(n π / 16) / 2`, but for the first, which is the level of the constant basis function.
pub const COSINES: [f32; BLOCK] =
    [0.353_553_38, 0.490_392_63, 0.461_939_75, 0.415_734_8, 0.353_553_38, 0.277_785_12, 0.191_341_71, 0.097_545_16];

/// The spectra of the blocks of `plane` that start at `corners`.
#[inline(always)]
pub fn analyse<S: Simd>(simd: S, plane: &Plane, corners: &[usize; LANES], blocks: &mut Blocks) {
    kernel!(simd, {
        for (lane, &[a, b, c, d]) in (0..LANES).step_by(4).zip(corners.as_chunks().0) {
            for (index, lines) in blocks.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let cells = &plane.cells[index / 2 * plane.stride + index % 2 * 4..];
                let tile = [
                    load_four(simd, cells, a),
                    load_four(simd, cells, b),
                    load_four(simd, cells, c),
                    load_four(simd, cells, d),
                ];
                for (line, four) in lines.iter_mut().zip(&transpose(tile)) {
                    four.store_slice(&mut line.0[lane..lane + 4]);
                }
            }
        }
        both_ways(
            simd,
            blocks,
            #[inline(always)]
            |samples| forward(samples),
        );
    });
}

/// Adds the pictures of the spectra in `blocks` to the blocks of `plane` that start at `corners`.
#[inline(always)]
pub fn synthesise<S: Simd>(simd: S, blocks: &mut Blocks, corners: &[usize; LANES], plane: &mut Plane) {
    kernel!(simd, {
        both_ways(
            simd,
            blocks,
            #[inline(always)]
            |spectrum| inverse(spectrum),
        );
        for (lane, corners) in (0..LANES).step_by(4).zip(corners.as_chunks::<4>().0) {
            for (index, [a, b, c, d]) in blocks.as_chunks::<4>().0.iter().enumerate() {
                let cells = &mut plane.cells[index / 2 * plane.stride + index % 2 * 4..];
                let tile = [
                    load_four(simd, &a.0, lane),
                    load_four(simd, &b.0, lane),
                    load_four(simd, &c.0, lane),
                    load_four(simd, &d.0, lane),
                ];
                for (&corner, four) in corners.iter().zip(&transpose(tile)) {
                    let cells = &mut cells[corner..corner + 4];
                    (f32x4::from_slice(simd, cells) + *four).store_slice(cells);
                }
            }
        }
    });
}

/// Transforms each row, and then each column.
#[inline(always)]
fn both_ways<S: Simd>(simd: S, blocks: &mut Blocks, transform: impl Fn([Floats<S>; BLOCK]) -> [Floats<S>; BLOCK]) {
    for &(along, between) in &[(1, BLOCK), (BLOCK, 1)] {
        for first in (0..BLOCK).map(|index| index * between) {
            let mut values = [splat(simd, 0.0); BLOCK];
            for (index, value) in values.iter_mut().enumerate() {
                *value = Floats::load_array(simd, blocks[(first + index * along) % FREQUENCIES].0);
            }
            for (index, value) in transform(values).iter().enumerate() {
                blocks[(first + index * along) % FREQUENCIES].0 = value.to_array();
            }
        }
    }
}

/// The odd frequencies from the differences of mirrored samples. The matrix is symmetric, so it also takes them back.
#[inline(always)]
fn odd_part<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    let [_, c1, _, c3, _, c5, _, c7] = COSINES;
    [
        (a * c1 + b * c3) + (c * c5 + d * c7),
        (a * c3 - b * c7) - (c * c1 + d * c5),
        (a * c5 - b * c1) + (c * c7 + d * c3),
        (a * c7 - b * c5) + (c * c3 - d * c1),
    ]
}

#[inline(always)]
fn forward<S: Simd>(x: [Floats<S>; BLOCK]) -> [Floats<S>; BLOCK] {
    let [_, _, c2, _, c4, _, c6, _] = COSINES;
    let [y1, y3, y5, y7] = odd_part([x[0] - x[7], x[1] - x[6], x[2] - x[5], x[3] - x[4]]);
    let [a, b, c, d] = [x[0] + x[7], x[1] + x[6], x[2] + x[5], x[3] + x[4]];
    let (outer, inner, wide, narrow) = (a + d, b + c, a - d, b - c);
    [(outer + inner) * c4, y1, wide * c2 + narrow * c6, y3, (outer - inner) * c4, y5, wide * c6 - narrow * c2, y7]
}

#[inline(always)]
fn inverse<S: Simd>(y: [Floats<S>; BLOCK]) -> [Floats<S>; BLOCK] {
    let [_, _, c2, _, c4, _, c6, _] = COSINES;
    let [p, q, r, s] = odd_part([y[1], y[3], y[5], y[7]]);
    let (outer, inner) = ((y[0] + y[4]) * c4, (y[0] - y[4]) * c4);
    let (wide, narrow) = (y[2] * c2 + y[6] * c6, y[2] * c6 - y[6] * c2);
    let [a, b, c, d] = [outer + wide, inner + narrow, inner - narrow, outer - wide];
    [a + p, b + q, c + r, d + s, d - s, c - r, b - q, a - p]
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use fearless_simd::Fallback;

    use super::*;
    use crate::base::Rng;

    #[test]
    fn the_transform_is_that_of_the_textbook_and_comes_back() {
        let (simd, mut rng, mut plane, mut back) = (Fallback::new(), Rng::new(1), Plane::default(), Plane::default());
        plane.reshape(LANES * BLOCK, BLOCK).unwrap();
        back.reshape(LANES * BLOCK, BLOCK).unwrap();
        (0..BLOCK).for_each(|y| plane.row_mut(y).fill_with(|| rng.below(256) as f32));
        let corners = std::array::from_fn(|lane| plane.at((lane * BLOCK) as isize, 0));
        let mut blocks = [Line::default(); FREQUENCIES];
        analyse(simd, &plane, &corners, &mut blocks);
        let basis = |u: usize, x: usize| {
            libm::cos(((2 * x + 1) * u) as f64 * PI / 16.0) / if u == 0 { 8f64.sqrt() } else { 2.0 }
        };
        for (frequency, line) in blocks.iter().enumerate() {
            let term = |at: usize| {
                f64::from(plane.row(at / 8)[40 + at % 8]) * basis(frequency % 8, at % 8) * basis(frequency / 8, at / 8)
            };
            assert!((f64::from(line.0[5]) - (0..64).map(term).sum::<f64>()).abs() < 1e-3);
        }
        synthesise(simd, &mut blocks, &corners, &mut back);
        assert!((0..BLOCK).all(|y| plane.row(y).iter().zip(back.row(y)).all(|(a, b)| (a - b).abs() < 1e-3)));
    }
}
