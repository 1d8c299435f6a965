//! What the transform layer's network is told of one frequency of a group of blocks.

use fearless_simd::prelude::*;

use super::forecaster::Forecaster;
use super::lanes::*;
use super::network::Inputs;
use super::spectra::{Known, Spectra, history, row};
use crate::codec::blocks::BLOCK;

/// What is the same for every group at one frequency.
#[derive(Clone, Copy)]
pub struct Frequency {
    /// Across and down.
    pub u: usize,
    pub v: usize,
    /// One over the frequencies coded so far, or over those that usually matter.
    pub per_coded: f32,
    pub age: u32,
    pub step_octaves: f32,
    pub has_history: bool,
    pub is_difference: bool,
}

impl Frequency {
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.v * BLOCK + self.u
    }

    /// The row of a part of the table at a lower frequency, or zeros if there is none.
    #[inline(always)]
    fn lower(&self, part: usize, across: usize, down: usize) -> usize {
        if self.u >= across && self.v >= down { part + self.index() - across - down * BLOCK } else { row::ZEROS }
    }
}

/// One group's surroundings.
pub struct Surroundings<'a, S> {
    pub simd: S,
    pub spectra: &'a Spectra,
    pub history: &'a [u16],
    pub frequency: &'a Frequency,
    pub group: usize,
}

/// What the layer needs of the inputs afterwards.
pub struct Described<S: Simd> {
    /// The plain guess that the network corrects.
    pub plain: Floats<S>,
    pub scale: Floats<S>,
    pub per_scale: Floats<S>,
    /// What the two regressions are on.
    pub moved: Floats<S>,
    pub background: Floats<S>,
}

impl<S: Simd> Surroundings<'_, S> {
    /// A row of the table, for the blocks that lie `offset` after the group's.
    #[inline(always)]
    fn at(&self, row: usize, offset: isize) -> Floats<S> {
        load(self.simd, &self.spectra.table, self.spectra.layout.cell(row, self.group).wrapping_add_signed(offset))
    }

    #[inline(always)]
    fn earlier(&self, row: usize, offset: isize) -> Floats<S> {
        load_half(self.simd, self.history, self.spectra.layout.cell(row, self.group).wrapping_add_signed(offset))
    }

    /// The sum of a row over the four blocks beside each.
    #[inline(always)]
    fn beside(&self, row: usize) -> Floats<S> {
        let down = self.spectra.layout.down as isize;
        (self.at(row, -1) + self.at(row, 1)) + (self.at(row, -down) + self.at(row, down))
    }

    #[inline(always)]
    fn sizes_beside(&self, row: usize) -> Floats<S> {
        let down = self.spectra.layout.down as isize;
        (self.at(row, -1).abs() + self.at(row, 1).abs()) + (self.at(row, -down).abs() + self.at(row, down).abs())
    }

    #[inline(always)]
    fn earlier_beside(&self, row: usize) -> Floats<S> {
        let down = self.spectra.layout.down as isize;
        (self.earlier(row, -1) + self.earlier(row, 1)) + (self.earlier(row, -down) + self.earlier(row, down))
    }

    /// The slope of one of the two regressions, over the block and those beside it.
    #[inline(always)]
    fn slope(&self, fit: usize) -> Floats<S> {
        let (products, squares) = (row::FITS + 2 * fit, row::FITS + 2 * fit + 1);
        let products = self.at(products, 0) * 2.0 + self.beside(products);
        within(products / (self.at(squares, 0) * 2.0 + self.beside(squares) + 4.0), 1.0)
    }

    #[inline(always)]
    fn known(&self, frequency: usize) -> &Known {
        &self.spectra.known[frequency * self.spectra.groups.len() + self.group]
    }

    #[inline(always)]
    fn line(&self, line: &Line<f32>) -> Floats<S> {
        Floats::load_array(self.simd, line.0)
    }

    /// Writes the network's inputs.
    #[inline(always)]
    pub fn describe(&self, forecaster: &mut Forecaster) -> Described<S> {
        let (simd, frequency, down) = (self.simd, self.frequency, self.spectra.layout.down as isize);
        let (Frequency { u, v, per_coded, .. }, index, zero) = (*frequency, frequency.index(), splat(simd, 0.0));
        let (less_across, less_down) = (frequency.lower(row::LEVELS, 1, 0), frequency.lower(row::LEVELS, 0, 1));
        let own =
            (self.at(less_across, 0).abs() + self.at(less_down, 0).abs()) * if u > 0 && v > 0 { 0.5 } else { 1.0 };
        let mut further = zero;
        for &(across, down) in &[(2, 0), (0, 2), (1, 1)] {
            further += self.at(frequency.lower(row::LEVELS, across, down), 0).abs() * (1.0 / 3.0);
        }
        let corners = self.at(row::LEVELS + index, -down - 1).abs() + self.at(row::LEVELS + index, 1 - down).abs();
        let above = self.at(row::LEVELS + index, -down).abs() * 0.5 + corners * 0.25;
        let beside = (self.sizes_beside(less_across) + self.sizes_beside(less_down)) * 0.125;
        let (total, totals) = (self.at(row::TOTAL, 0), self.beside(row::TOTAL) * 0.25);
        let (usual, old_totals) = (self.earlier(history::USUAL + index, 0), self.earlier_beside(history::TOTAL) * 0.25);

        let (known, north) = (self.known(index), self.at(row::VALUES + index, -down));
        let (still, background) = (self.line(&known.still), self.line(&known.background));
        // The mean level of a block says nothing of its change.
        let (moved, plain) = if index == 0 { (zero, north) } else { (self.line(&known.moved), zero) };
        let slopes = [self.slope(0), self.slope(1)];
        let (by_moved, by_background) = (slopes[0] * moved, slopes[1] * background);
        let mut scale = (own + above) * 0.3
            + (total * per_coded + usual) * 0.2
            + (by_moved.abs() + by_background.abs()) * 0.1
            + 0.3;
        // What the coded part lacks to meet that of each neighbour at their edge, as seen by this frequency.
        let gaps = if index == 0 {
            let (west, east) = (self.at(row::VALUES, -down - 1) - north, self.at(row::VALUES, 1 - down) - north);
            scale += (west.abs() + east.abs()) * 0.1;
            [west, east, zero, zero]
        } else {
            let mirror = |number: usize| if number % 2 == 1 { -1.0 } else { 1.0 };
            [
                self.at(row::EAST_EDGE + v, -1) - self.at(row::WEST_EDGE + v, 0),
                (self.at(row::WEST_EDGE + v, 1) - self.at(row::EAST_EDGE + v, 0)) * mirror(u),
                self.at(row::SOUTH_EDGE + u, -down) - self.at(row::NORTH_EDGE + u, 0),
                (self.at(row::NORTH_EDGE + u, down) - self.at(row::SOUTH_EDGE + u, 0)) * mirror(v),
            ]
        };

        let (per_scale, cell) = (1.0 / scale, self.spectra.layout.cell(index, self.group));
        let (mut inputs, old_level) = (forecaster.inputs(per_scale), self.earlier(history::LEVELS + index, 0));
        let (mut hints, mut unrest) = ([self.line(&known.older), old_level], self.at(row::SIZES + 1, 0));
        if frequency.is_difference {
            hints = [load(simd, &self.spectra.guides[0], cell), load(simd, &self.spectra.guides[1], cell)];
            unrest = hints[0].abs() + hints[1].abs();
        }
        inputs.signed([moved * 0.25, still, background, north, by_moved, by_background]);
        inputs.signed(gaps);
        inputs.signed(hints);
        inputs.sizes(0.0, [own, further, above, beside, total * per_coded, totals * per_coded, usual, moved.abs()]);
        let old_total = (self.earlier(history::TOTAL, 0) + old_totals) * (1.0 / 32.0);
        inputs.sizes(0.0, [old_total, background.abs() + still.abs(), self.at(row::SIZES, 0), unrest]);
        inputs.plain([
            splat(simd, 1.0),
            splat(simd, u as f32 / 4.0),
            splat(simd, v as f32 / 4.0),
            splat(simd, (index == 0).into()),
        ]);
        inputs
            .plain([splat(simd, 2.0 / (1.0 + frequency.age as f32)), splat(simd, frequency.step_octaves / 2.0 - 1.5)]);
        inputs.plain([log2(scale) * 0.5, one_if(total.simd_eq(0.0))]);
        if !inputs.is_full() {
            let diagonals_left = (self.spectra.groups[self.group].diagonals - u - v) as f32;
            inputs
                .sizes(0.0, [old_level.abs(), background.abs(), (gaps[0] + gaps[1]).abs(), (gaps[2] + gaps[3]).abs()]);
            inputs.sizes(0.0, [self.at(less_across, 0).abs(), north.abs()]);
            inputs.plain([splat(simd, 2.0 / diagonals_left), one_if(totals.simd_eq(0.0)), slopes[0], slopes[1]]);
            self.describe_more(&mut inputs, old_totals);
        }
        Described { plain, scale, per_scale, moved, background }
    }

    /// The last of the inputs that only the larger network has.
    #[inline(always)]
    fn describe_more(&self, inputs: &mut Inputs<S>, old_totals: Floats<S>) {
        let (simd, frequency, down) = (self.simd, self.frequency, self.spectra.layout.down as isize);
        let (Frequency { u, v, per_coded, .. }, index, zero) = (*frequency, frequency.index(), splat(simd, 0.0));
        inputs.plain([log2(self.at(row::SPEED, 0) + 1.0) * 0.25, splat(simd, (!frequency.has_history).into())]);
        for &(across, down) in &[(1, 0), (0, 1)] {
            let (lower, lowest) =
                (frequency.lower(row::VALUES, across, down), frequency.lower(row::VALUES, 2 * across, 2 * down));
            inputs.signed([self.at(lower, 0), self.at(lowest, 0)]);
        }
        for &(number, step) in &[(u, 1), (v, BLOCK)] {
            let moved_below =
                if number > 0 && index > step { self.line(&self.known(index - step).moved) } else { zero };
            let moved_above = if number + 1 < BLOCK { self.line(&self.known(index + step).moved) } else { zero };
            let lower = if number > 0 { self.line(&self.known(index - step).background) } else { zero };
            let lowest = if number > 1 { self.line(&self.known(index - 2 * step).background) } else { zero };
            inputs.signed([moved_below * 0.25, moved_above * 0.25, lower, lowest]);
        }
        let (older, usual) = (self.line(&self.known(index).older), self.earlier_beside(history::USUAL + index) * 0.25);
        let diagonal = (self.at(row::TOTAL, -down - 1) + self.at(row::TOTAL, 1 - down))
            + (self.at(row::TOTAL, down - 1) + self.at(row::TOTAL, down + 1));
        inputs.sizes(0.0, [older.abs(), self.at(row::SIZES + 2, 0), old_totals * (1.0 / 16.0), diagonal * per_coded]);
        inputs.sizes(0.0, [usual, self.line(&self.known(index).still).abs()]);
        inputs.signed([self.at(row::VALUES + index, -down - 1), self.at(row::VALUES + index, 1 - down)]);
        inputs.plain([splat(simd, (frequency.age == 0).into()), splat(simd, (u + v < 2).into())]);
        for number in 0..BLOCK - 1 {
            inputs.plain([splat(simd, (u == number).into()), splat(simd, (v == number).into())]);
        }
    }
}
