//! Which 8×8 blocks of a strip, or of a tile of format 1, need the predictor at all.

use std::ops::Range;

use super::entropy::{Channel, Numbers, Tally};
use crate::base::{Result, ensure, memory};

/// A block's side.
pub const BLOCK: usize = 8;
/// Green is coded first, and red and blue as their differences from it.
pub const GREEN: usize = 1;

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

    /// Where one channel's samples lie.
    pub fn channel(self, channel: usize) -> Range<usize> {
        channel * self.pixels()..(channel + 1) * self.pixels()
    }

    pub fn coding_order(self) -> &'static [usize] {
        if self.channels == 1 { &[0] } else { &[GREEN, 0, 2] }
    }

    /// The length of a tile that is stored plainly: a byte for each sample, or two if the `peak` needs them.
    pub fn plain_bytes(self, peak: u16) -> usize {
        self.samples() * if peak > u8::MAX.into() { 2 } else { 1 }
    }

    /// Reads such a tile.
    pub fn read_plain(self, bytes: &[u8], peak: u16, samples: &mut Vec<u16>) -> Result<()> {
        memory::resize(samples, self.samples(), 0)?;
        if peak > u8::MAX.into() {
            samples.iter_mut().zip(bytes.as_chunks().0).for_each(|(to, &from)| *to = u16::from_le_bytes(from));
        } else {
            samples.iter_mut().zip(bytes).for_each(|(to, &from)| *to = from.into());
        }
        ensure!(samples.iter().all(|&sample| sample <= peak), Corrupt, "a stored sample is out of range");
        Ok(())
    }

    pub fn blocks_across(self) -> usize {
        self.width.div_ceil(BLOCK)
    }

    pub fn blocks_down(self) -> usize {
        self.height.div_ceil(BLOCK)
    }

    pub fn blocks(self) -> usize {
        self.blocks_across() * self.blocks_down()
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
        let furthest = |a: &[u16], b: &[u16]| a.iter().zip(b).fold(0, |most, (a, &b)| a.abs_diff(b).max(most));
        let near = |row: Range<usize>| match (&a[row.clone()], &b[row]) {
            // A row of known length takes a few vector instructions.
            (a, b) if a.len() == BLOCK => furthest(&a[..BLOCK], &b[..BLOCK]) <= bound,
            (a, b) => furthest(a, b) <= bound,
        };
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

/// A part of a decoded frame, which was coded by itself: a strip, or a tile of format 1.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'a> {
    pub left: usize,
    pub top: usize,
    pub grid: Grid,
    pub samples: &'a [u16],
    pub modes: &'a [Mode],
}

/// The modes of a tile's last frame, and the odds learned since its key frame.
#[derive(Clone, Debug, Default)]
pub struct ModeCoder {
    pub modes: Vec<Mode>,
    /// By whether the same was true west, north, and here in the last frame.
    drops: [Tally; 8],
    fills: [Tally; 8],
    lengths: Numbers,
}

impl ModeCoder {
    /// Goes on from `past`, or with none from a key frame.
    pub fn follow(&mut self, past: Option<&Self>, grid: Grid) -> Result<()> {
        let mut modes = std::mem::take(&mut self.modes);
        memory::resize(&mut modes, grid.blocks(), Mode::Keep)?;
        *self = Self { modes, ..past.map_or_else(Self::default, |past| Self { modes: Vec::new(), ..*past }) };
        match past {
            Some(past) => self.modes.copy_from_slice(&past.modes),
            None => self.keep_all(),
        }
        Ok(())
    }

    pub fn keep_all(&mut self) {
        self.modes.fill(Mode::Keep);
    }

    /// Each row of the blocks that are not kept, as their mode, their columns and the row. Like blocks side by side come as one.
    pub fn unkept_rows(&self, grid: Grid) -> impl Iterator<Item = (Mode, Range<usize>, usize)> {
        let runs = self.modes.chunks(grid.blocks_across()).flat_map(|row| row.chunk_by(Mode::eq));
        let runs = runs.scan(0, |end, run| Some((std::mem::replace(end, *end + run.len()), run)));
        runs.filter(|(_, run)| run[0] != Mode::Keep).flat_map(move |(first, run)| {
            let (Range { start, .. }, rows) = grid.extent(first);
            rows.map(move |y| (run[0], start..grid.width.min(start + run.len() * BLOCK), y))
        })
    }

    /// Codes a key frame's mean sample.
    pub fn code_mean(&mut self, channel: &mut Channel, mean: u16, peak: u16) -> u16 {
        channel.number(&mut self.lengths, mean.into()).min(peak.into()) as u16
    }

    /// Codes each block's mode, which a writer gives in `wanted`. `last` is the last decoded frame, or the key frame's
    /// means.
    pub fn code(
        &mut self,
        channel: &mut Channel,
        grid: Grid,
        wanted: &[Mode],
        last: &[u16],
        may_drop: bool,
        peak: u16,
    ) {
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
            self.modes[block] = if may_drop && channel.flag(&mut self.drops[context(is_drop)], is_drop(wanted)) {
                Mode::Drop
            } else if channel.flag(&mut self.fills[context(is_fill)], is_fill(wanted)) {
                let mut values = if let Mode::Fill(values) = wanted { values } else { [0; 3] };
                let (columns, rows) = grid.extent(block);
                for (index, (value, moved)) in values.iter_mut().zip(&mut moves).enumerate().take(grid.channels) {
                    let before = i32::from(last[index * grid.pixels() + rows.start * grid.width + columns.start]);
                    let expected = (before + *moved).clamp(0, peak.into());
                    let surprise = channel.signed_number(&mut self.lengths, i32::from(*value) - expected);
                    *value = (expected + surprise).clamp(0, peak.into()) as u16;
                    *moved = i32::from(*value) - before;
                }
                Mode::Fill(values)
            } else {
                Mode::Keep
            };
        }
    }
}
