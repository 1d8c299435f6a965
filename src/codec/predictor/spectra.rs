//! The transform layer's tables of a strip.
//!
//! Blocks are numbered in reading order, with one unused block after each row, and 16 in a row make a *group*. A table
//! has a row for each frequency, so that one frequency of a group, or of the blocks next to a group's, is one load. All
//! values are in steps of the quantiser.

use fearless_simd::prelude::*;

use super::dct::{Blocks, FREQUENCIES};
use super::lanes::*;
use super::plane::Plane;
use crate::base::{Result, memory};
use crate::codec::blocks::{BLOCK, Grid, Mode};

/// The diagonals `u + v` of a block's spectrum.
pub const DIAGONALS: usize = 2 * BLOCK - 1;

/// The first row of each part of [`Spectra::table`].
pub mod row {
    use crate::codec::{blocks::BLOCK, predictor::dct::FREQUENCIES};

    /// What was coded at each frequency, and the coefficient that it gave with the predicted mean.
    pub const LEVELS: usize = 0;
    pub const VALUES: usize = LEVELS + FREQUENCIES;
    /// The spectrum of the coded part along each edge of the block.
    pub const WEST_EDGE: usize = VALUES + FREQUENCIES;
    pub const EAST_EDGE: usize = WEST_EDGE + BLOCK;
    pub const NORTH_EDGE: usize = EAST_EDGE + BLOCK;
    pub const SOUTH_EDGE: usize = NORTH_EDGE + BLOCK;
    /// The sum of the levels' sizes so far.
    pub const TOTAL: usize = SOUTH_EDGE + BLOCK;
    /// The sums for two regressions of the values: on the moved frame's spectrum, and on the background's.
    pub const FITS: usize = TOTAL + 1;
    /// The mean size of the moved frame's spectrum, and of what the last frame and the background differ from it by.
    pub const SIZES: usize = FITS + 4;
    /// The length of the block's vector.
    pub const SPEED: usize = SIZES + 3;
    /// Stands for a frequency that does not exist.
    pub const ZEROS: usize = SPEED + 1;
    pub const COUNT: usize = ZEROS + 1;
}

/// The first row of each part of what is kept for the next frame, as the upper halves of floats.
pub mod history {
    use crate::codec::predictor::dct::FREQUENCIES;

    /// The levels with their signs, their running mean size, and their sum.
    pub const LEVELS: usize = 0;
    pub const USUAL: usize = FREQUENCIES;
    pub const TOTAL: usize = 2 * FREQUENCIES;
    pub const COUNT: usize = TOTAL + 1;
}

/// One frequency of a group in each picture that is known before it is coded. All but the first are less the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Known {
    pub moved: Line<f32>,
    /// The last frame without its objects' motion.
    pub still: Line<f32>,
    pub background: Line<f32>,
    pub older: Line<f32>,
    /// Only an encoder has it.
    pub source: Line<f32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Group {
    /// Where each block starts in a plane. An unused one lies in the margin.
    pub corners: [usize; LANES],
    /// The blocks that are coded.
    pub live: u16,
    /// The diagonals that are coded. The rest of the spectrum is that of the moved frame.
    pub diagonals: usize,
}

/// Where blocks lie in a table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// The blocks from one to that below it.
    pub down: usize,
    /// The zeros before each row of a table, and the cells from one row to the next.
    lead: usize,
    pitch: usize,
}

impl Layout {
    /// The cell of a group's first block in a row.
    #[inline(always)]
    pub fn cell(self, row: usize, group: usize) -> usize {
        self.lead + row * self.pitch + group * LANES
    }

    pub fn len(self, rows: usize) -> usize {
        self.lead + rows * self.pitch
    }
}

#[derive(Debug, Default)]
pub struct Spectra {
    pub layout: Layout,
    pub groups: Vec<Group>,
    pub table: Vec<f32>,
    /// Frequency by frequency, for each group.
    pub known: Vec<Known>,
    /// For red and blue, the values of green and of the channel just before, laid out as in the table.
    pub guides: [Vec<f32>; 2],
    /// Stands for the history of a frame that left none.
    pub no_history: Vec<u16>,
    pub blocks: Vec<Blocks>,
}

impl Spectra {
    /// Lays out the blocks of a strip whose planes are like `plane`, and clears the table.
    pub fn prepare(&mut self, grid: Grid, modes: &[Mode], plane: &Plane) -> Result<()> {
        let down = grid.blocks_across() + 1;
        let (groups, lead) = ((down * grid.blocks_down() - 1).div_ceil(LANES), (down + 1).next_multiple_of(LANES));
        self.layout = Layout { down, lead, pitch: (groups * LANES + lead) | LANES };
        self.groups.clear();
        let unused = Group { corners: [plane.at(-(2 * BLOCK as isize), 0); LANES], live: 0, diagonals: 0 };
        memory::resize(&mut self.groups, groups, unused)?;
        for (y, modes) in modes.chunks_exact(grid.blocks_across()).enumerate() {
            for x in (0..modes.len()).filter(|&x| modes[x] == Mode::Keep) {
                let (group, lane) = (&mut self.groups[(y * down + x) / LANES], (y * down + x) % LANES);
                group.corners[lane] = plane.at((x * BLOCK) as isize, (y * BLOCK) as isize);
                group.live |= 1 << lane;
            }
        }
        self.table.clear();
        memory::resize(&mut self.table, self.layout.len(row::COUNT), 0.0)?;
        memory::resize(&mut self.known, FREQUENCIES * groups, Known::default())?;
        memory::resize(&mut self.blocks, 2, [Line::default(); FREQUENCIES])
    }

    /// Adds to a group's cells in a row of the table.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, row: usize, group: usize, values: Floats<S>) {
        let cell = self.layout.cell(row, group);
        store(load(values.token(), &self.table, cell) + values, &mut self.table, cell);
    }
}
