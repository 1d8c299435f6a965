//! A whole frame as tiles: the state that an encoder and its decoder keep alike.

use std::sync::{Mutex, PoisonError};

use fearless_simd::Level;

use super::coder::{BLOCK, Grid, Mode, Quantizer, Scratch, Tile};
use super::frame::{Frame, Geometry, PixelFormat};
use super::mapping::Mapping;
use super::packet::{Extras, Parameters};
use super::strays;
use crate::base::{Control, Result, ensure, memory};

/// The largest tile. One this size takes milliseconds, keeps its wavefronts in the cache, and loses about 0.2 % at its
/// edges.
const TILE_WIDTH: usize = 512;
const TILE_HEIGHT: usize = 128;

/// Where a tile lies in the frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct TileBounds {
    left: usize,
    top: usize,
    grid: Grid,
}

/// What one thread needs to code a tile.
#[derive(Debug, Default)]
pub(super) struct Workspace {
    pub scratch: Scratch,
    pub source: Vec<u16>,
}

/// The last frame of a stream, as decoded.
#[derive(Debug)]
pub struct Picture {
    parameters: Parameters,
    /// The size of every tile but those on the right and bottom edges.
    tile_size: (usize, usize),
    /// A tile is made when it is first coded, so a false claim of a large frame costs no memory.
    tiles: Vec<(TileBounds, Option<Tile>)>,
    strays: Vec<u8>,
    attachment: Vec<u8>,
    idle: Mutex<Vec<Workspace>>,
    level: Level,
}

impl Picture {
    /// Readies `slot` for a key frame, and keeps its memory if the parameters are the same.
    pub(super) fn restart(slot: &mut Option<Self>, parameters: Parameters, level: Level) -> Result<&mut Self> {
        slot.take_if(|picture| picture.parameters != parameters);
        let picture = match slot {
            Some(picture) => picture,
            None => slot.insert(Self::new(parameters, level)?),
        };
        picture.tiles.iter_mut().filter_map(|(_, tile)| tile.as_mut()).for_each(Tile::forget);
        picture.strays.clear();
        picture.attachment.clear();
        Ok(picture)
    }

    fn new(parameters: Parameters, level: Level) -> Result<Self> {
        let (width, height) = (parameters.geometry.width(), parameters.geometry.height());
        let even = |side: usize, most: usize| side.div_ceil(side.div_ceil(most)).next_multiple_of(BLOCK);
        let tile_size = (even(width, TILE_WIDTH), even(height, TILE_HEIGHT));
        let channels = parameters.geometry.format().channels();
        let mut tiles = Vec::new();
        for top in (0..height).step_by(tile_size.1) {
            for left in (0..width).step_by(tile_size.0) {
                let grid =
                    Grid { width: tile_size.0.min(width - left), height: tile_size.1.min(height - top), channels };
                memory::push(&mut tiles, (TileBounds { left, top, grid }, None))?;
            }
        }
        Ok(Self {
            parameters,
            tile_size,
            tiles,
            strays: Vec::new(),
            attachment: Vec::new(),
            idle: Mutex::default(),
            level,
        })
    }

    /// The size, the bound and the model.
    pub fn parameters(&self) -> Parameters {
        self.parameters
    }

    /// The bytes that [`Encoder::attach`](super::Encoder::attach) gave this frame. Treat them as untrusted.
    pub fn attachment(&self) -> &[u8] {
        &self.attachment
    }

    /// What a packet must hold for the next frame to have these strays and this attachment.
    pub(super) fn extras_for<'a>(&self, strays: &'a [u8], attachment: &'a [u8]) -> Extras<'a> {
        Extras {
            strays: (strays != self.strays).then_some(strays),
            attachment: (attachment != self.attachment).then_some(attachment),
        }
    }

    /// Takes on what a packet has beside its tiles.
    pub(super) fn set_extras(&mut self, extras: Extras) -> Result<()> {
        let is_wide = self.geometry().format() == PixelFormat::Grey16;
        strays::check(extras.strays.unwrap_or_default(), if is_wide { self.geometry().pixels() } else { 0 })?;
        for (own, new) in [(&mut self.strays, extras.strays), (&mut self.attachment, extras.attachment)] {
            if let Some(new) = new {
                *own = memory::collect(new.iter().copied())?;
            }
        }
        Ok(())
    }

    fn geometry(&self) -> Geometry {
        self.parameters.geometry
    }

    /// Writes the pixels in rows that start `stride` bytes apart; 0 stands for rows without padding. Padding is left
    /// as it is.
    pub fn write(&self, pixels: &mut [u8], stride: usize) -> Result<()> {
        let stride = self.geometry().check_buffer(pixels.len(), stride)?;
        let (format, lattice) = (self.geometry().format(), self.parameters.mapping.lattice);
        let mut row = [0; TILE_WIDTH];
        for (TileBounds { left, top, grid }, tile) in self.coded_tiles() {
            let row = &mut row[..grid.width];
            for channel in 0..grid.channels {
                for y in 0..grid.height {
                    tile.read(channel * grid.pixels() + y * grid.width, row);
                    let pixels = &mut pixels[(top + y) * stride + left * format.pixel_bytes()..];
                    format.write_row(row.iter().map(|&index| lattice.value(index)), channel, pixels);
                }
            }
        }
        self.parameters.mapping.restore(self.geometry(), &self.strays, pixels, stride);
        Ok(())
    }

    /// The pixels, in rows without padding.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut pixels = memory::filled(0, self.geometry().frame_bytes())?;
        self.write(&mut pixels, 0)?;
        Ok(pixels)
    }

    /// Writes a byte per pixel, row by row: 1 where it was copied from the frame before, and 0 where it was coded.
    pub fn write_dropped(&self, mask: &mut [u8]) -> Result<()> {
        let (len, needed) = (mask.len(), self.geometry().pixels());
        ensure!(len >= needed, BufferTooSmall, "the mask has room for {len} and needs {needed}");
        for (TileBounds { left, top, grid }, tile) in self.coded_tiles() {
            for (block, &mode) in tile.modes().iter().enumerate() {
                let (columns, rows) = grid.extent(block);
                for y in rows {
                    mask[(top + y) * self.geometry().width() + left..][columns.clone()]
                        .fill((mode == Mode::Drop).into());
                }
            }
        }
        Ok(())
    }

    /// The share of the pixels that were copied from the frame before.
    pub fn dropped_share(&self) -> f64 {
        let mut dropped = 0;
        for (TileBounds { grid, .. }, tile) in self.coded_tiles() {
            let blocks = tile.modes().iter().enumerate().filter(|&(_, &mode)| mode == Mode::Drop);
            dropped += blocks.map(|(block, _)| grid.extent(block)).map(|(x, y)| x.len() * y.len()).sum::<usize>();
        }
        dropped as f64 / self.geometry().pixels() as f64
    }

    /// The first channel of the pixel at `(x, y)`, as it was coded: with any swap of its bytes, and never a stray.
    pub(super) fn sample(&self, x: usize, y: usize) -> u16 {
        let (width, height) = self.tile_size;
        let (TileBounds { left, top, grid }, tile) =
            &self.tiles[y / height * self.geometry().width().div_ceil(width) + x / width];
        let mut index = [0];
        if let Some(tile) = tile {
            tile.read((y - top) * grid.width + x - left, &mut index);
        }
        self.parameters.mapping.lattice.value(index[0])
    }

    fn coded_tiles(&self) -> impl Iterator<Item = (TileBounds, &Tile)> {
        self.tiles.iter().filter_map(|(place, tile)| Some((*place, tile.as_ref()?)))
    }

    pub(super) fn tile_count(&self) -> usize {
        self.tiles.len()
    }

    /// Runs `work` on each tile with its item, side by side.
    pub(super) fn map_tiles<I: Send, T: Send>(
        &mut self,
        items: impl ExactSizeIterator<Item = I> + Send,
        control: &Control,
        work: impl Fn(TileBounds, &mut Tile, I, &mut Workspace) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Parameters { geometry, kept_error, mapping: Mapping { lattice, .. }, .. } = self.parameters;
        let quantizer =
            Quantizer { peak: lattice.index(geometry.format().peak()), max_error: kept_error / lattice.step };
        let (idle, level) = (|| self.idle.lock().unwrap_or_else(PoisonError::into_inner), self.level);
        control.map(self.tiles.iter_mut().zip(items), |((place, slot), item), _| {
            let tile = match slot {
                Some(tile) => tile,
                None => slot.insert(Tile::new(place.grid, quantizer, level)?),
            };
            let mut workspace = idle().pop().unwrap_or_default();
            let result = tile.reserve(&mut workspace.scratch).and_then(|()| work(*place, tile, item, &mut workspace));
            memory::push(&mut idle(), workspace).and(result)
        })
    }
}

impl TileBounds {
    /// Copies this tile's samples out of a frame that has been mapped.
    pub(super) fn read(self, frame: &Frame, parameters: &Parameters, source: &mut Vec<u16>) -> Result<()> {
        let (format, lattice) = (parameters.geometry.format(), parameters.mapping.lattice);
        memory::resize(source, self.grid.samples(), 0)?;
        for (channel, samples) in source.chunks_exact_mut(self.grid.pixels()).enumerate() {
            for (y, row) in samples.chunks_exact_mut(self.grid.width).enumerate() {
                format.read_row(&frame.row(self.top + y)[self.left * format.pixel_bytes()..], channel, row);
            }
        }
        if lattice.step > 1 {
            source.iter_mut().for_each(|sample| *sample = lattice.index(*sample));
        }
        Ok(())
    }
}
