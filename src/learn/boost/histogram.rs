//! Sums of gradients by bin, for the rows of one leaf.
//!
//! Gradients are whole numbers here, so a sum is exact: it does not depend on the order of the
//! rows, and a parent's histogram less one child's is exactly the other child's. Histograms are
//! kept as running totals, which subtract just as well and give the left side of every threshold
//! directly. Building one costs a 16-byte add for each row and feature.

use std::ops::{Add, Range, Sub};

use fearless_simd::{i32x4, i32x8, mask32x8, prelude::*, u8x16, u32x8, u64x2};

use super::tree::{MISSING, Test};

/// How many features share one pass over the rows. Their cells fit the first-level cache,
/// and their adds do not wait for one another.
pub(super) const FEATURES_PER_PASS: usize = 6;

/// Bins to an [`Octet`].
pub(super) const LANES: usize = 8;

/// A row's gradient and its hessian.
pub(super) type Slope = [i32; 2];

/// A bin's gradient, hessian and count. The last lane has no meaning.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub(super) struct Cell([i32; 4]);

/// Some rows, and the slopes of all.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub listed: &'a [u32],
    pub slopes: &'a [Slope],
}

/// The gradient, hessian and count of some rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sums {
    pub gradient: i32,
    pub hessian: i32,
    pub rows: i32,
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

/// For each bin, a cell for each feature of a pass. So one register serves them all. It is all zeros between passes.
pub(super) type Table = [[Cell; FEATURES_PER_PASS]; 256];

/// Fills `octets`, which starts at the first feature's totals, from some rows.
#[inline(always)]
pub(super) fn build<S: Simd>(simd: S, features: &[Feature], rows: Rows, table: &mut Table, octets: &mut [Octet]) {
    match features {
        [a] => count(simd, [a.column], rows, table),
        [a, b] => count(simd, [a.column, b.column], rows, table),
        [a, b, c] => count(simd, [a.column, b.column, c.column], rows, table),
        [a, b, c, d] => count(simd, [a.column, b.column, c.column, d.column], rows, table),
        [a, b, c, d, e] => count(simd, [a.column, b.column, c.column, d.column, e.column], rows, table),
        [a, b, c, d, e, f] => count(simd, [a.column, b.column, c.column, d.column, e.column, f.column], rows, table),
        _ => unreachable!("a pass has one to six features"),
    }
    let first = features[0].octets.start;
    for (place, feature) in features.iter().enumerate().take(FEATURES_PER_PASS) {
        let Range { start, end } = feature.octets;
        drain(simd, table, place, &mut octets[start - first..end - first]);
    }
}

#[inline(always)]
fn count<S: Simd, const N: usize>(simd: S, columns: [&[u8]; N], Rows { listed, slopes }: Rows, table: &mut Table) {
    // Slices of one known length need one bounds check between them.
    let columns = columns.map(|column| &column[..slopes.len()]);
    for &row in listed {
        let [gradient, hessian] = slopes[row as usize];
        let addend = i32x4::load_array(simd, [gradient, hessian, 1, 0]);
        for (place, column) in columns.iter().enumerate() {
            let sum = &mut table[usize::from(column[row as usize])][place].0;
            (i32x4::load_array_ref(simd, sum) + addend).store_array(sum);
        }
    }
}

/// Moves the sums of the feature at `place` into running totals, and leaves zeros.
#[inline(always)]
fn drain<S: Simd>(simd: S, table: &mut Table, place: usize, octets: &mut [Octet]) {
    table[usize::from(MISSING)][place] = Cell::default();
    let mut total = i32x4::splat(simd, 0);
    for (octet, cells) in octets.iter_mut().zip(table.as_chunks_mut::<LANES>().0) {
        for (half, cells) in cells.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut totals = [total; 4];
            for (running, cell) in totals.iter_mut().zip(cells) {
                total += i32x4::load_array(simd, std::mem::take(&mut cell[place]).0);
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

/// Orders `rows` so that one side comes first. Each side keeps its order. `spare` is at least as long.
///
/// The rows of the second side are copied twice, so it should be the smaller.
#[inline(always)]
pub(super) fn part<S: Simd>(
    simd: S,
    test: Test,
    is_right_first: bool,
    column: &[u8],
    rows: &mut [u32],
    spare: &mut [u32],
) {
    let (mut firsts, mut seconds, whole) = (0, 0, rows.len() - rows.len() % LANES);
    // Fetching many bins first keeps the vectors from waiting for them.
    let mut bins = [0; 32 * LANES];
    for start in (0..whole).step_by(bins.len()) {
        for (bins, rows) in bins.as_chunks_mut::<LANES>().0.iter_mut().zip(rows[start..].as_chunks::<LANES>().0) {
            (0..LANES).for_each(|lane| bins[lane] = column[rows[lane] as usize]);
        }
        for (at, &bins) in (start..whole).step_by(LANES).zip(bins.as_chunks::<LANES>().0) {
            let bins = u64x2::splat(simd, u64::from_ne_bytes(bins)).bitcast::<u8x16<S>>() + test.shift;
            let (own, (low, high)) = (u32x8::from_slice(simd, &rows[at..][..LANES]), bins.widen().0.widen());
            let is_second = low.combine(high).cast_signed().simd_gt(i32::from(test.threshold))
                ^ mask32x8::splat(simd, is_right_first);
            // The rows of the first side are written over those that have been read.
            own.compress(!is_second).store_slice(&mut rows[firsts..][..LANES]);
            own.compress(is_second).store_slice(&mut spare[seconds..][..LANES]);
            seconds += is_second.to_bitmask().count_ones() as usize;
            firsts = at + LANES - seconds;
        }
    }
    for at in whole..rows.len() {
        let (row, is_second) = (rows[at], test.goes_right(column[rows[at] as usize]) != is_right_first);
        (rows[firsts], spare[seconds]) = (row, row);
        (firsts, seconds) = (firsts + usize::from(!is_second), seconds + usize::from(is_second));
    }
    rows[firsts..].copy_from_slice(&spare[..seconds]);
}
