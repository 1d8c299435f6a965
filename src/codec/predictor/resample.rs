//! Pictures between their pixels, by a Lanczos filter of six taps, and how well a moved block matches another.

use std::ops::{Add, Neg};

use fearless_simd::{f32x8, prelude::*};

use super::lanes::*;
use super::plane::Plane;
use crate::codec::blocks::BLOCK;

/// Positions are in these parts of a pixel.
pub const EIGHTHS: i32 = 8;
pub const TAPS: usize = 6;
/// The taps that lie before the pixel at or left of a position, and the most that lie on either side.
pub const TAPS_BEFORE: usize = TAPS / 2 - 1;
pub const TAP_REACH: usize = TAPS / 2;

/// In 256ths, for each eighth of a pixel.
const FILTERS: [[i16; TAPS]; EIGHTHS as usize] = [
    [0, 0, 256, 0, 0, 0],
    [5, -22, 249, 31, -8, 1],
    [8, -34, 228, 69, -17, 2],
    [8, -38, 196, 113, -27, 4],
    [6, -35, 157, 157, -35, 6],
    [4, -27, 113, 196, -38, 8],
    [2, -17, 69, 228, -34, 8],
    [1, -8, 31, 249, -22, 5],
];

/// Where a picture is taken from, relative to where it is put, in eighths of a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offset {
    pub x: i32,
    pub y: i32,
}

impl Offset {
    pub const ZERO: Self = Self { x: 0, y: 0 };

    #[inline(always)]
    pub fn plus(self, x: i32, y: i32) -> Self {
        Self { x: self.x + x, y: self.y + y }
    }

    /// The further of its two distances.
    #[inline(always)]
    pub fn reach(self) -> i32 {
        self.x.abs().max(self.y.abs())
    }

    #[inline(always)]
    pub fn is_whole(self) -> bool {
        (self.x | self.y) % EIGHTHS == 0
    }

    /// What is left beyond the nearest whole pixels.
    pub fn fraction(self) -> Self {
        let [x, y] = [self.x, self.y].map(|part| (part + EIGHTHS / 2).rem_euclid(EIGHTHS) - EIGHTHS / 2);
        Self { x, y }
    }

    /// In pixels, rounded down.
    #[inline(always)]
    pub fn pixels(self) -> (isize, isize) {
        (self.x.div_euclid(EIGHTHS) as isize, self.y.div_euclid(EIGHTHS) as isize)
    }

    /// The cell that it leads to from `cell`, rounded down.
    #[inline(always)]
    pub fn lead(self, cell: usize, stride: usize) -> usize {
        let (right, down) = self.pixels();
        cell.wrapping_add_signed(down * stride as isize + right)
    }
}

impl Add for Offset {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.plus(other.x, other.y)
    }
}

impl Neg for Offset {
    type Output = Self;

    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y }
    }
}

#[inline(always)]
fn filter(position: i32) -> [f32; TAPS] {
    FILTERS[position.rem_euclid(EIGHTHS) as usize].map(|tap| f32::from(tap) / 256.0)
}

/// The sum of the taps times the vectors that start every `step` cells.
#[inline(always)]
fn filtered<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, taps: &[f32; TAPS], cells: &[f32], step: usize) -> V {
    let cells = &cells[..(TAPS - 1) * step + V::LEN];
    let mut sum = V::from_slice(simd, &cells[..V::LEN]) * taps[0];
    for (index, &tap) in taps.iter().enumerate().skip(1) {
        sum += V::from_slice(simd, &cells[index * step..][..V::LEN]) * tap;
    }
    sum
}

/// Moves `plane` and `margin` cells around it by the part of `offset` that is less than a pixel. It must hold
/// [`TAP_REACH`] cells more.
#[inline(always)]
pub fn shift_by_fraction<S: Simd>(simd: S, plane: &mut Plane, spare: &mut Plane, offset: Offset, margin: usize) {
    kernel!(simd, {
        for (position, step, rows) in [(offset.x, 1, margin + TAP_REACH), (offset.y, plane.stride, margin)] {
            if position % EIGHTHS == 0 {
                continue;
            }
            let taps = filter(position);
            for y in plane.rows(rows) {
                let start = plane.at(-(margin as isize), y);
                for cell in (start..start + plane.width + 2 * margin).step_by(LANES) {
                    let moved: Floats<S> = filtered(simd, &taps, &plane.cells[cell - TAPS_BEFORE * step..], step);
                    store(moved, &mut spare.cells, cell);
                }
            }
            std::mem::swap(plane, spare);
        }
    });
}

/// The square of `SIDE` pixels, a vector for each row, that `offset` leads to from `cell`. `TALL` is `SIDE + TAPS − 1`.
#[inline(always)]
pub fn square<S: Simd, V: SimdFloat<S, Element = f32>, const SIDE: usize, const TALL: usize>(
    simd: S,
    plane: &Plane,
    cell: usize,
    offset: Offset,
) -> [V; SIDE] {
    let (stride, cell) = (plane.stride, offset.lead(cell, plane.stride));
    let (across, down) = (filter(offset.x), filter(offset.y));
    let mut rows = [V::splat(simd, 0.0); TALL];
    let needed = if offset.y % EIGHTHS == 0 { TAPS_BEFORE..TAPS_BEFORE + SIDE } else { 0..TALL };
    for y in needed {
        let start = cell + y * stride - TAPS_BEFORE * stride;
        rows[y] = match offset.x % EIGHTHS {
            0 => V::from_slice(simd, &plane.cells[start..start + SIDE]),
            _ => filtered(simd, &across, &plane.cells[start - TAPS_BEFORE..], 1),
        };
    }
    let mut square = [V::splat(simd, 0.0); SIDE];
    for (y, row) in square.iter_mut().enumerate() {
        *row = rows[y + TAPS_BEFORE];
        if offset.y % EIGHTHS != 0 {
            *row = rows[y] * down[0];
            for tap in 1..TAPS {
                *row += rows[y + tap] * down[tap];
            }
        }
    }
    square
}

/// How the block of `source` at `cell` differs from that of `last` at `offset` from it: the sum of the differences'
/// distances from their mean, which a change of light leaves alone, and the size of that mean.
#[inline(always)]
pub fn mismatch<S: Simd>(simd: S, source: &Plane, last: &Plane, cell: usize, offset: Offset) -> (f32, f32) {
    kernel!(simd, {
        let (stride, mut rows) = (source.stride, [f32x8::splat(simd, 0.0); BLOCK]);
        if offset.is_whole() {
            let block = &last.cells[offset.lead(cell, stride)..];
            for (y, row) in rows.iter_mut().enumerate() {
                *row = f32x8::from_slice(simd, &block[y * stride..][..BLOCK]);
            }
        } else {
            rows = square::<S, _, BLOCK, { BLOCK + TAPS - 1 }>(simd, last, cell, offset);
        }
        for (y, row) in rows.iter_mut().enumerate() {
            *row -= f32x8::from_slice(simd, &source.cells[cell + y * stride..][..BLOCK]);
        }
        let mean = total(&rows) / (BLOCK * BLOCK) as f32;
        for row in &mut rows {
            *row = (*row - mean).abs();
        }
        (total(&rows), mean.abs())
    })
}

#[inline(always)]
fn total<S: Simd>(&[a, b, c, d, e, f, g, h]: &[f32x8<S>; BLOCK]) -> f32 {
    (((a + b) + (c + d)) + ((e + f) + (g + h))).reduce_sum()
}
