//! A tile: a rectangle of the frame with a past and a stream of its own.

use fearless_simd::{Level, prelude::*};

use super::kept::KeptSamples;
use super::network::Predictor;
use super::plane::{CurrentFrame, Plane};
use super::skew::Skew;
use super::wavefront::{Quantizer, Walk};
use crate::base::{Result, dispatch, ensure, memory};
use crate::codec::blocks::{GREEN, Grid, Mode, ModeCoder};
use crate::codec::entropy::{Channel, Reader};

/// Nothing depends on a greater age than this.
const OLDEST: u32 = 512;

/// What one thread needs while it decodes a tile. A tile is small, so this is a megabyte or so.
#[derive(Debug, Default)]
pub struct Scratch {
    current: CurrentFrame,
    kept: KeptSamples,
}

#[derive(Debug)]
pub struct TileDecoder {
    grid: Grid,
    /// The last frame, which decoding turns into the next.
    samples: Vec<u16>,
    quantizer: Quantizer,
    skew: Skew,
    planes: Vec<Plane>,
    blocks: ModeCoder,
    /// The next frame's distance from its key frame.
    age: u32,
}

impl TileDecoder {
    /// A tile that awaits a key frame.
    pub fn new(grid: Grid, quantizer: Quantizer) -> Result<Self> {
        let (skew, samples) = (Skew::new(grid.width, grid.height)?, memory::filled(0, grid.samples())?);
        let planes = memory::try_collect((0..grid.channels).map(|_| Plane::new(&skew, quantizer.peak)))?;
        Ok(Self { grid, samples, quantizer, skew, planes, blocks: ModeCoder::default(), age: 0 })
    }

    /// Makes the next frame a key frame.
    pub fn forget(&mut self) {
        self.age = 0;
    }

    /// The last frame's samples, and what was done with each block.
    pub fn last(&self) -> (&[u16], &[Mode]) {
        (&self.samples, &self.blocks.modes)
    }

    pub fn decode(&mut self, predictor: &Predictor, bytes: &[u8], scratch: &mut Scratch) -> Result<()> {
        let (grid, peak, mut means) = (self.grid, self.quantizer.peak, [0; 3]);
        scratch.kept.reserve(grid)?;
        scratch.current.reserve(&self.skew)?;
        if bytes.len() == grid.plain_bytes(peak) {
            grid.read_plain(bytes, peak, &mut self.samples)?;
            return self.restart(&mut scratch.current);
        }
        let mut channel = Channel::Read(Reader::new(bytes), None);
        if self.age == 0 {
            self.blocks.follow(None, grid)?;
            for (mean, samples) in means.iter_mut().zip(self.samples.chunks_exact_mut(grid.pixels())) {
                *mean = self.blocks.code_mean(&mut channel, 0, peak);
                samples.fill(*mean);
            }
        }
        self.blocks.code(&mut channel, grid, &[], &self.samples, self.age > 0, peak);
        scratch.kept.set(grid, &self.blocks.modes);
        if let Channel::Read(reader, _) = &mut channel {
            dispatch!(large Level::new(), simd => self.decode_planes(simd, predictor, reader, means, scratch));
        }
        self.age = OLDEST.min(self.age + 1);
        ensure!(channel.ended_exactly(), Corrupt, "the packet's samples do not fit its length");
        Ok(())
    }

    #[inline(always)]
    fn decode_planes<S: Simd>(
        &mut self,
        simd: S,
        predictor: &Predictor,
        reader: &mut Reader,
        means: [u16; 3],
        Scratch { current, kept }: &mut Scratch,
    ) {
        let (pixels, age) = (self.grid.pixels(), self.age);
        for &index in self.grid.coding_order() {
            let flat = (age == 0).then(|| self.relative(index, |index| means[index]));
            self.planes[index].begin(flat, current);
            self.fill_blocks(index, current);
            let (green, decoded) = match index {
                _ if self.grid.channels == 1 => (&[][..], &mut self.samples[..]),
                GREEN => (&[][..], &mut self.samples[pixels..2 * pixels]),
                _ => {
                    let (red, rest) = self.samples.split_at_mut(pixels);
                    let (green, blue) = rest.split_at_mut(pixels);
                    (&*green, if index < GREEN { red } else { blue })
                }
            };
            let (skew, quantizer, past) = (&self.skew, self.quantizer, &self.planes[index]);
            Walk { predictor, skew, kept, quantizer, age, past, now: current, green, decoded }.run(simd, reader);
            self.planes[index].end(skew, age, current);
        }
    }

    /// A pixel's value in the plane of channel `index`, given its samples.
    fn relative(&self, index: usize, sample: impl Fn(usize) -> u16) -> i32 {
        i32::from(sample(index)) - if self.grid.channels == 1 || index == GREEN { 0 } else { sample(GREEN).into() }
    }

    fn fill_blocks(&mut self, index: usize, current: &mut CurrentFrame) {
        for (mode, columns, y) in self.blocks.unkept_rows(self.grid) {
            let Mode::Fill(values) = mode else { continue };
            self.samples[self.grid.channel(index)][y * self.grid.width..][columns.clone()].fill(values[index]);
            let value = self.relative(index, |index| values[index]);
            for cell in columns.map(|x| self.skew.cell(x as isize, y as isize)) {
                current.change[cell] = 16 * value - current.previous[cell];
            }
        }
    }

    /// Goes on as after a key frame that was predicted perfectly.
    fn restart(&mut self, current: &mut CurrentFrame) -> Result<()> {
        let (Grid { width, channels, .. }, pixels) = (self.grid, self.grid.pixels());
        for index in 0..channels {
            self.planes[index].begin(Some(0), current);
            for pixel in 0..pixels {
                let cell = self.skew.cell((pixel % width) as isize, (pixel / width) as isize);
                current.change[cell] = 16 * self.relative(index, |index| self.samples[index * pixels + pixel]);
            }
            self.planes[index].end(&self.skew, 0, current);
        }
        self.age = 1;
        self.blocks.follow(None, self.grid)
    }
}
