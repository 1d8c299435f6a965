//! What the smoother hands out: settled samples, with the probabilities of their states and changes.

use std::ops::Range;

use super::beam::Link;
use super::lattice::{BLOCK, LOOKAHEAD, Lattice, Step, TILE_ROWS, Tile, count_links};
use super::observe::{Kind, Observation};

/// Settled samples, with their neighbours.
pub struct Block<'a> {
    /// The place on the grid of the first row.
    pub first: u64,
    /// The rows, with up to [`LOOKAHEAD`] samples on each side as far as the nearest gap.
    pub window: &'a [Observation],
    /// Where in `window` the rows are.
    pub rows: Range<usize>,
    /// Whether a gap, a flush or the end of the series follows the rows.
    pub is_last: bool,
    tiles: &'a [Tile],
    steps: &'a [Step],
    links: &'a [Link],
}

impl<'a> Block<'a> {
    /// The oldest blocks of a smoothed lattice, as many as `tiles` hold. Its first step is at `first` on the grid, and
    /// its last is that of the last sample in `window`.
    pub(super) fn all(
        lattice: &'a Lattice,
        first: u64,
        window: &'a [Observation],
        tiles: std::slice::ChunksExact<'a, Tile>,
    ) -> impl Iterator<Item = Self> {
        let (settled, mut links) = (window.len() - lattice.steps.len(), &lattice.links[..]);
        lattice.blocks(first).zip(tiles).map(move |(rows, tiles)| {
            let (start, end, steps) = (settled + rows.start, settled + rows.end, &lattice.steps[rows.clone()]);
            let (before, own) = (start.min(LOOKAHEAD), links.split_off(..count_links(steps)).unwrap_or_default());
            Self {
                first: first + rows.start as u64,
                window: &window[start - before..window.len().min(end + LOOKAHEAD)],
                rows: before..before + rows.len(),
                is_last: end == window.len(),
                tiles,
                steps,
                links: own,
            }
        })
    }

    /// The rows that are not missing, numbered from 0.
    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|row| self.window[self.rows.start + row].is_present())
    }

    /// The probability of each appliance's each state, to within rounding, for [`TILE_ROWS`] rows at a time. The last
    /// tile may have lanes to spare.
    #[inline]
    pub fn tiles(&self) -> impl Iterator<Item = &[Tile]> {
        self.tiles.chunks_exact(self.states()).take(self.rows.len().div_ceil(TILE_ROWS))
    }

    /// The probability of a state in a row, to within rounding.
    #[inline]
    pub fn marginal(&self, row: usize, state: usize) -> f32 {
        self.tiles[row / TILE_ROWS * self.states() + state][row % TILE_ROWS]
    }

    /// The log-likelihood of the step into a row, if there is one.
    pub fn log_likelihood(&self, row: usize) -> Option<f64> {
        let is_step = self.window[self.rows.start + row].kind == Kind::Step;
        is_step.then(|| f64::from(libm::log(self.steps[row].likelihood) as f32))
    }

    /// The row, the index in [`Tables::edges`](super::Tables::edges) and the probability of each change that may have
    /// happened. One edge can be listed several times for a row; its probability is their sum.
    pub fn changes(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let rows = self.steps.iter().enumerate().flat_map(|(row, step)| std::iter::repeat_n(row, step.links.into()));
        rows.zip(self.links).map(|(row, link)| (row, usize::from(link.edge), link.share))
    }

    fn states(&self) -> usize {
        self.tiles.len() / (BLOCK / TILE_ROWS)
    }
}
