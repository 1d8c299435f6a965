//! Which samples of a tile the walk decodes.

use super::skew::LANES;
use crate::base::{Result, memory};
use crate::codec::blocks::{BLOCK, Grid, Mode};

/// Which samples are kept, in a form that a wavefront reads quickly: a bit per column for each row of blocks.
#[derive(Debug, Default)]
pub struct KeptSamples {
    bytes: Vec<u8>,
    row_len: usize,
    height: usize,
}

impl KeptSamples {
    /// Empty bytes on each side of a row: a vector of samples reaches 14 columns beyond the tile.
    const MARGIN: usize = 2;

    fn row_len(grid: Grid) -> usize {
        grid.blocks_across() + 2 * Self::MARGIN + 1
    }

    pub fn reserve(&mut self, grid: Grid) -> Result<()> {
        memory::reserve_up_to(&mut self.bytes, Self::row_len(grid) * grid.height.div_ceil(BLOCK))
    }

    pub fn set(&mut self, grid: Grid, modes: &[Mode]) {
        (self.row_len, self.height) = (Self::row_len(grid), grid.height);
        self.bytes.clear();
        for row in modes.chunks(grid.blocks_across()) {
            self.bytes.extend([0; Self::MARGIN]);
            let columns = |across: usize| u8::MAX >> (BLOCK - BLOCK.min(grid.width - across * BLOCK));
            self.bytes.extend(
                row.iter().enumerate().map(|(across, &mode)| if mode == Mode::Keep { columns(across) } else { 0 }),
            );
            self.bytes.extend([0; Self::MARGIN + 1]);
        }
    }

    /// For the samples `(x − 2 × lane, y + lane)`, with `y` a block's top row: bit `14 − 2 × lane` says if one is kept.
    #[inline(always)]
    pub fn lanes(&self, x: usize, y: usize) -> u32 {
        let first = x + Self::MARGIN * BLOCK - 2 * (LANES - 1);
        let bytes = &self.bytes[y / BLOCK * self.row_len + first / BLOCK..][..3];
        let missing_rows = (y + LANES).saturating_sub(self.height);
        u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) >> (first % BLOCK)
            & (0x5555 << (2 * missing_rows))
            & 0x5555
    }
}
