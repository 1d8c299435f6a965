//! A whole frame as tiles, which share nothing and are decoded side by side.

use std::sync::{Mutex, PoisonError};

use super::network::Predictor;
use super::tile::{Scratch, TileDecoder};
use super::wavefront::Quantizer;
use crate::base::{Control, Result, memory};
use crate::codec::blocks::{BLOCK, Grid, Tile};

const TILE_WIDTH: usize = 512;
const TILE_HEIGHT: usize = 128;

#[derive(Debug)]
pub struct Tiles {
    predictor: Predictor,
    quantizer: Quantizer,
    /// Each one's left and top. A tile is made when it is first decoded, so a false claim of a large frame costs no memory.
    tiles: Vec<(usize, usize, Grid, Option<TileDecoder>)>,
    idle: Mutex<Vec<Scratch>>,
}

impl Tiles {
    /// The tiles of a frame whose samples are at most `peak`, and are kept within `max_error`.
    pub fn new(weights: &[i16], frame: Grid, peak: u16, max_error: u16) -> Result<Self> {
        let even = |side: usize, most: usize| side.div_ceil(side.div_ceil(most)).next_multiple_of(BLOCK);
        let (width, height, mut tiles) = (even(frame.width, TILE_WIDTH), even(frame.height, TILE_HEIGHT), Vec::new());
        for top in (0..frame.height).step_by(height) {
            for left in (0..frame.width).step_by(width) {
                let grid =
                    Grid { width: width.min(frame.width - left), height: height.min(frame.height - top), ..frame };
                memory::push(&mut tiles, (left, top, grid, None))?;
            }
        }
        Ok(Self {
            predictor: Predictor::new(weights)?,
            quantizer: Quantizer { peak, max_error },
            tiles,
            idle: Mutex::default(),
        })
    }

    /// Makes the next frame a key frame.
    pub fn forget(&mut self) {
        self.tiles.iter_mut().filter_map(|(.., tile)| tile.as_mut()).for_each(TileDecoder::forget);
    }

    pub fn count(&self) -> usize {
        self.tiles.len()
    }

    /// A tile of the last frame.
    pub fn tile(&self, index: usize) -> Tile<'_> {
        let (left, top, grid, ref tile) = self.tiles[index];
        let (samples, modes) = tile.as_ref().map(TileDecoder::last).unwrap_or_default();
        Tile { left, top, grid, samples, modes }
    }

    /// Decodes a frame from the stream of each tile.
    pub fn decode(&mut self, streams: &[&[u8]], control: &Control) -> Result<()> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        control.for_each(self.tiles.iter_mut().zip(streams), |((.., grid, slot), bytes), _| {
            let tile = match slot {
                Some(tile) => tile,
                None => slot.insert(TileDecoder::new(*grid, self.quantizer)?),
            };
            let mut scratch = idle().pop().unwrap_or_default();
            let result = tile.decode(&self.predictor, bytes, &mut scratch);
            memory::push(&mut idle(), scratch).and(result)
        })
    }
}
