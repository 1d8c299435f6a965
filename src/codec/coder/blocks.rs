//! Which 8×8 blocks of a tile need the predictor at all.

use std::ops::Range;

use super::channel::{Channel, Tally};
use super::skew::LANES;
use crate::base::{Result, memory};

/// A block's side: as many rows as one vector of a wavefront spans.
pub const BLOCK: usize = LANES;

/// What is done with a block, in all its channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Each sample is predicted and coded.
    Keep,
    /// It is copied from the last decoded frame.
    Drop,
    /// Each channel takes one value. Predicted, a flat area would carry its first sample's error throughout.
    Fill([u16; 3]),
}

/// A tile's size. Its samples are stored channel by channel, row by row; its blocks are counted in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
}

impl Grid {
    pub fn pixels(self) -> usize {
        self.width * self.height
    }

    pub fn samples(self) -> usize {
        self.pixels() * self.channels
    }

    pub fn blocks_across(self) -> usize {
        self.width.div_ceil(BLOCK)
    }

    pub fn blocks(self) -> usize {
        self.blocks_across() * self.height.div_ceil(BLOCK)
    }

    /// The columns and rows of a block.
    pub fn extent(self, block: usize) -> (Range<usize>, Range<usize>) {
        let (x, y) = (block % self.blocks_across() * BLOCK, block / self.blocks_across() * BLOCK);
        (x..self.width.min(x + BLOCK), y..self.height.min(y + BLOCK))
    }

    /// Where each row of one channel of a block lies.
    pub fn rows(self, block: usize, channel: usize) -> impl Iterator<Item = Range<usize>> {
        let (columns, rows) = self.extent(block);
        rows.map(move |y| channel * self.pixels() + y * self.width)
            .map(move |row| row + columns.start..row + columns.end)
    }

    /// Whether no sample of a block differs between `a` and `b` by more than `bound`.
    pub fn is_within(self, block: usize, a: &[u16], b: &[u16], bound: u16) -> bool {
        let near = |row: Range<usize>| a[row.clone()].iter().zip(&b[row]).all(|(a, &b)| a.abs_diff(b) <= bound);
        (0..self.channels).all(|channel| self.rows(block, channel).all(near))
    }

    /// The mean of each channel of a block, if every sample is close enough to it that the block counts as flat.
    pub fn flat_values(self, block: usize, samples: &[u16], max_error: u16) -> Option<[u16; 3]> {
        // A block that spans more has a slope, which the predictor follows for less than a value per block costs.
        let widest_span = max_error / 2;
        let mut values = [0; 3];
        for (channel, value) in values.iter_mut().enumerate().take(self.channels) {
            let (mut low, mut high, mut sum, mut count) = (u16::MAX, 0, 0, 0);
            for row in self.rows(block, channel) {
                for &sample in &samples[row] {
                    (low, high, sum, count) = (low.min(sample), high.max(sample), sum + u32::from(sample), count + 1);
                }
                if high - low > widest_span {
                    return None;
                }
            }
            *value = ((sum + count / 2) / count) as u16;
        }
        Some(values)
    }
}

/// The modes of a tile's last frame, and the odds learned since its key frame.
#[derive(Clone, Debug, Default)]
pub struct ModeCoder {
    pub modes: Vec<Mode>,
    /// By whether the same was true west, north, and here in the last frame.
    drops: [Tally; 8],
    fills: [Tally; 8],
    /// A difference of two 16-bit samples, with its sign, has up to 17 digits.
    lengths: [Tally; 18],
}

impl ModeCoder {
    /// Codes a key frame's mean sample.
    pub fn code_mean(&mut self, channel: &mut Channel, mean: u16, peak: u16) -> u16 {
        channel.number(&mut self.lengths, mean.into()).min(peak.into()) as u16
    }

    /// Codes each block's mode, which a writer gives in `wanted`. `last` is the last decoded frame, or the key frame's
    /// means; a key frame drops nothing.
    pub fn code(&mut self, channel: &mut Channel, grid: Grid, wanted: &[Mode], last: &[u16], key: bool, peak: u16) {
        self.modes.resize(grid.blocks(), Mode::Keep);
        let across = grid.blocks_across();
        // A flat area tends to move as a whole, so a fill is coded as its move less the last fill's.
        let mut moves = [0; 3];
        for block in 0..grid.blocks() {
            let wanted = wanted.get(block).copied().unwrap_or(Mode::Keep);
            let neighbours = [(block % across > 0).then(|| block - 1), block.checked_sub(across), Some(block)];
            let neighbours = neighbours.map(|block| block.map_or(Mode::Keep, |block| self.modes[block]));
            let context =
                |test: fn(Mode) -> bool| neighbours.iter().fold(0, |bits, &mode| 2 * bits + usize::from(test(mode)));
            let (is_drop, is_fill) = (|mode| mode == Mode::Drop, |mode| matches!(mode, Mode::Fill(_)));
            self.modes[block] = if !key && channel.flag(&mut self.drops[context(is_drop)], is_drop(wanted)) {
                Mode::Drop
            } else if channel.flag(&mut self.fills[context(is_fill)], is_fill(wanted)) {
                let mut values = if let Mode::Fill(values) = wanted { values } else { [0; 3] };
                let (columns, rows) = grid.extent(block);
                for (index, (value, moved)) in values.iter_mut().zip(&mut moves).enumerate().take(grid.channels) {
                    let before = i32::from(last[index * grid.pixels() + rows.start * grid.width + columns.start]);
                    let expected = (before + *moved).clamp(0, peak.into());
                    let surprise = i32::from(*value) - expected;
                    let folded = channel.number(&mut self.lengths, (surprise << 1 ^ surprise >> 31) as u32) as i32;
                    *value = (expected + (folded >> 1 ^ -(folded & 1))).clamp(0, peak.into()) as u16;
                    *moved = i32::from(*value) - before;
                }
                Mode::Fill(values)
            } else {
                Mode::Keep
            };
        }
    }
}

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
