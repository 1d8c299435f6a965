//! Sums of gradients by bin, for the rows of one leaf.
//!
//! Gradients are whole numbers here, so a sum is exact: it does not depend on the order of the
//! rows, and a parent's histogram less one child's is exactly the other child's. Histograms are
//! kept as running totals, which subtract just as well and give the left side of every threshold
//! directly. Building one costs a 16-byte add for each row and feature.

use std::hint::select_unpredictable;
use std::ops::{Add, Range, Sub};

use fearless_simd::{i32x4, i32x8, prelude::*};

use super::tree::{MISSING, Test};

/// How many features share one pass over the rows. Four tables of cells fill half of the
/// first-level cache, and their adds do not wait for one another.
pub(super) const FEATURES_PER_PASS: usize = 4;

/// Bins to an [`Octet`].
pub(super) const LANES: usize = 8;

/// A row's gradient, its hessian, a count of 1 and its number. Added up by bin, the same four lanes
/// hold a bin's sums, and the last has no meaning.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub(super) struct Cell([i32; 4]);

impl Cell {
    pub fn new(gradient: i32, hessian: i32, row: u32) -> Self {
        Self([gradient, hessian, 1, row.cast_signed()])
    }

    #[inline(always)]
    pub fn row(&self) -> usize {
        self.0[3].cast_unsigned() as usize
    }
}

/// The gradient, hessian and count of some rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sums {
    pub gradient: i32,
    pub hessian: i32,
    pub rows: i32,
}

impl From<Cell> for Sums {
    fn from(Cell([gradient, hessian, rows, _]): Cell) -> Self {
        Self { gradient, hessian, rows }
    }
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient + other.gradient,
            hessian: self.hessian + other.hessian,
            rows: self.rows + other.rows,
        }
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            gradient: self.gradient - other.gradient,
            hessian: self.hessian - other.hessian,
            rows: self.rows - other.rows,
        }
    }
}

/// The running totals of eight bins of a feature. Missing values are left out.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Octet {
    pub gradient: [i32; LANES],
    pub hessian: [i32; LANES],
    pub rows: [i32; LANES],
}

/// The sums of the bins up to and including `bin`.
#[inline(always)]
pub(super) fn up_to(octets: &[Octet], bin: usize) -> Sums {
    let (octet, lane) = (&octets[bin / LANES], bin % LANES);
    Sums { gradient: octet.gradient[lane], hessian: octet.hessian[lane], rows: octet.rows[lane] }
}

/// A feature that a tree may split on, and where its running totals lie in a histogram.
#[derive(Clone, Debug)]
pub(super) struct Feature<'a> {
    pub index: u16,
    pub column: &'a [u8],
    pub octets: Range<usize>,
}

/// A cell for each bin of a feature. It is all zeros between passes.
pub(super) type Table = [Cell; 256];

/// A table for each feature of a pass.
pub(super) type Tables = [Table; FEATURES_PER_PASS];

/// Fills `octets`, which starts at the first feature's totals, from the rows in `cells`.
#[inline(always)]
pub(super) fn build<S: Simd>(simd: S, features: &[Feature], cells: &[Cell], tables: &mut Tables, octets: &mut [Octet]) {
    match features {
        [a] => count(simd, [a.column], cells, tables),
        [a, b] => count(simd, [a.column, b.column], cells, tables),
        [a, b, c] => count(simd, [a.column, b.column, c.column], cells, tables),
        [a, b, c, d] => count(simd, [a.column, b.column, c.column, d.column], cells, tables),
        _ => unreachable!("a pass has one to four features"),
    }
    let first = features[0].octets.start;
    for (feature, table) in features.iter().zip(tables) {
        let Range { start, end } = feature.octets;
        drain(simd, table, &mut octets[start - first..end - first]);
    }
}

#[inline(always)]
fn count<S: Simd, const N: usize>(simd: S, columns: [&[u8]; N], cells: &[Cell], tables: &mut Tables) {
    // Columns of one known length need one bounds check between them.
    let columns = columns.map(|column| &column[..columns[0].len()]);
    for cell in cells {
        let addend = i32x4::load_array_ref(simd, &cell.0);
        let bins = columns.map(|column| column[cell.row()]);
        for (table, bin) in tables.iter_mut().zip(bins) {
            let sum = &mut table[usize::from(bin)].0;
            (i32x4::load_array_ref(simd, sum) + addend).store_array(sum);
        }
    }
}

/// Moves a table's sums into running totals, and leaves it all zeros.
#[inline(always)]
fn drain<S: Simd>(simd: S, table: &mut Table, octets: &mut [Octet]) {
    table[usize::from(MISSING)] = Cell::default();
    let mut total = i32x4::splat(simd, 0);
    for (octet, cells) in octets.iter_mut().zip(table.as_chunks_mut::<LANES>().0) {
        for (half, cells) in cells.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut totals = [total; 4];
            for (running, cell) in totals.iter_mut().zip(cells) {
                total += i32x4::load_array(simd, std::mem::take(cell).0);
                *running = total;
            }
            // A 4 by 4 transpose, of which the last row is not wanted.
            let (even_sums, even_counts) = totals[0].interleave(totals[2]);
            let (odd_sums, odd_counts) = totals[1].interleave(totals[3]);
            let (gradient, hessian) = even_sums.interleave(odd_sums);
            let lanes = 4 * half..4 * half + 4;
            gradient.store_slice(&mut octet.gradient[lanes.clone()]);
            hessian.store_slice(&mut octet.hessian[lanes.clone()]);
            even_counts.zip_low(odd_counts).store_slice(&mut octet.rows[lanes]);
        }
    }
}

/// Turns a parent's histogram into that of `child`'s sibling.
#[inline(always)]
pub(super) fn subtract<S: Simd>(simd: S, parent: &mut [Octet], child: &[Octet]) {
    for (parent, child) in parent.iter_mut().zip(child) {
        let wholes = [&mut parent.gradient, &mut parent.hessian, &mut parent.rows];
        for (whole, part) in wholes.into_iter().zip([&child.gradient, &child.hessian, &child.rows]) {
            (i32x8::load_array_ref(simd, whole) - i32x8::load_array_ref(simd, part)).store_array(whole);
        }
    }
}

/// Copies the cells whose rows go left to the first `left_rows` places of `to`, and the others after them.
#[inline(always)]
pub(super) fn part<S: Simd>(simd: S, test: Test, column: &[u8], from: &[Cell], to: &mut [Cell], left_rows: usize) {
    let (mut next_left, mut next_right) = (0, left_rows);
    for cell in from {
        let goes_right = test.goes_right(column[cell.row()]);
        let place = select_unpredictable(goes_right, next_right, next_left);
        i32x4::load_array_ref(simd, &cell.0).store_array(&mut to[place].0);
        next_right += usize::from(goes_right);
        next_left += usize::from(!goes_right);
    }
}
