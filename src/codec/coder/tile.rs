//! A tile: a rectangle of the frame with a past and a stream of its own, so that tiles can be coded side by side.

use fearless_simd::{Level, prelude::*};

use super::blocks::{Grid, KeptSamples, Mode, ModeCoder};
use super::channel::Channel;
use super::plane::{CurrentFrame, Plane};
use super::predictor::Predictor;
use super::rans::{self, Reader, Symbol};
use super::skew::Skew;
use super::wavefront::{Quantizer, Walk};
use crate::base::{Result, dispatch, ensure, memory};

/// Green comes first, as red and blue are coded as differences from it.
const GREEN: usize = 1;
/// Nothing depends on a greater age than this.
const OLDEST: u32 = 512;

/// What one thread needs while it codes a tile. A tile is small, so this is a few megabytes at most.
#[derive(Debug, Default)]
pub struct Scratch {
    /// The tile's last frame at full width, which coding turns into the next.
    decoded: Vec<u16>,
    current: CurrentFrame,
    kept: KeptSamples,
    symbols: Vec<Symbol>,
}

#[derive(Debug)]
pub struct Tile {
    pub grid: Grid,
    /// The last frame as the decoder has it, in the form of a tile that is stored plainly.
    plain: Vec<u8>,
    level: Level,
    quantizer: Quantizer,
    skew: Skew,
    planes: Vec<Plane>,
    blocks: ModeCoder,
    /// The next frame's distance from its key frame.
    age: u32,
}

impl Tile {
    /// A tile that awaits a key frame.
    pub fn new(grid: Grid, quantizer: Quantizer, level: Level) -> Result<Self> {
        let skew = Skew::new(grid.width, grid.height)?;
        let planes = (0..grid.channels).map(|_| Plane::new(&skew, quantizer.peak)).collect::<Result<_>>()?;
        let plain = memory::filled(0, grid.samples() * sample_bytes(quantizer))?;
        Ok(Self { grid, plain, level, quantizer, skew, planes, blocks: ModeCoder::default(), age: 0 })
    }

    /// Makes room for coding one frame. Call it first: the coder then grows its buffers without a check.
    pub fn reserve(&mut self, scratch: &mut Scratch) -> Result<()> {
        memory::reserve_up_to(&mut self.blocks.modes, self.grid.blocks())?;
        memory::reserve_up_to(&mut scratch.decoded, self.grid.samples())?;
        scratch.kept.reserve(self.grid)?;
        scratch.current.reserve(&self.skew)
    }

    /// Makes the next frame a key frame.
    pub fn forget(&mut self) {
        (self.age, self.blocks) = (0, ModeCoder::default());
    }

    /// What was done with each block of the last frame.
    pub fn modes(&self) -> &[Mode] {
        &self.blocks.modes
    }

    /// Copies out the last frame's samples from number `first` on.
    pub fn read(&self, first: usize, samples: &mut [u16]) {
        let (samples, plain) = (samples.iter_mut(), &self.plain[first * sample_bytes(self.quantizer)..]);
        match sample_bytes(self.quantizer) {
            1 => samples.zip(plain).for_each(|(to, &from)| *to = from.into()),
            _ => samples.zip(plain.as_chunks().0).for_each(|(to, &from)| *to = u16::from_le_bytes(from)),
        }
    }

    /// All of the last frame.
    pub fn last<'a>(&self, Scratch { decoded, .. }: &'a mut Scratch) -> &'a [u16] {
        decoded.resize(self.grid.samples(), 0);
        self.read(0, decoded);
        decoded
    }

    fn keep(&mut self, samples: &[u16]) {
        match sample_bytes(self.quantizer) {
            1 => self.plain.iter_mut().zip(samples).for_each(|(to, &from)| *to = from as u8),
            _ => self.plain.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(to, from)| *to = from.to_le_bytes()),
        }
    }

    /// The cheapest mode for each block that keeps `source` within the bound, after the `last` frame.
    pub fn choose_modes(&self, source: &[u16], last: &[u16]) -> Vec<Mode> {
        let (grid, bound) = (self.grid, self.quantizer.max_error);
        let mode = |block| {
            if self.age > 0 && grid.is_within(block, source, last, bound) {
                Mode::Drop
            } else {
                grid.flat_values(block, source, bound).map_or(Mode::Keep, Mode::Fill)
            }
        };
        (0..grid.blocks()).map(mode).collect()
    }

    /// Codes a frame. Noise that would take more than its plain samples is stored as those.
    pub fn encode(
        &mut self,
        predictor: &Predictor,
        source: &[u16],
        modes: &[Mode],
        scratch: &mut Scratch,
    ) -> Result<Vec<u8>> {
        let mut symbols = std::mem::take(&mut scratch.symbols);
        symbols.clear();
        memory::reserve(&mut symbols, source.len() + 4 * modes.len())?;
        self.code(predictor, &mut Channel::Write(&mut symbols), source, modes, scratch);
        let mut bytes = rans::write(&symbols)?;
        scratch.symbols = symbols;
        if bytes.len() >= self.plain.len() {
            self.keep(source);
            bytes.truncate(self.plain.len());
            bytes.copy_from_slice(&self.plain);
            self.restart_from(source, &mut scratch.current);
        }
        Ok(bytes)
    }

    /// Reads what [`Tile::encode`] wrote.
    pub fn decode(&mut self, predictor: &Predictor, bytes: &[u8], scratch: &mut Scratch) -> Result<()> {
        if bytes.len() == self.plain.len() {
            self.plain.copy_from_slice(bytes);
            let in_range = self.last(scratch).iter().all(|&sample| sample <= self.quantizer.peak);
            ensure!(in_range, Corrupt, "a stored sample is out of range");
            self.restart_from(&scratch.decoded, &mut scratch.current);
        } else {
            let mut channel = Channel::Read(Reader::new(bytes));
            self.code(predictor, &mut channel, &[], &[], scratch);
            let whole = matches!(channel, Channel::Read(reader) if reader.ended_exactly());
            ensure!(whole, Corrupt, "the packet's samples do not fit its length");
        }
        Ok(())
    }

    /// Passes one frame through `channel`. A reader leaves `source` and `modes` empty.
    pub fn code(
        &mut self,
        predictor: &Predictor,
        channel: &mut Channel,
        source: &[u16],
        modes: &[Mode],
        scratch: &mut Scratch,
    ) {
        let (pixels, peak) = (self.grid.pixels(), self.quantizer.peak);
        let mut means = [0; 3];
        self.last(scratch);
        if self.age == 0 {
            for (index, decoded) in scratch.decoded.chunks_exact_mut(pixels).enumerate() {
                let sum: u64 = source.iter().skip(index * pixels).take(pixels).map(|&sample| u64::from(sample)).sum();
                means[index] = self.blocks.code_mean(channel, (sum / pixels as u64) as u16, peak);
                decoded.fill(means[index]);
            }
        }
        self.blocks.code(channel, self.grid, modes, &scratch.decoded, self.age == 0, peak);
        scratch.kept.set(self.grid, &self.blocks.modes);
        dispatch!(self.level, simd => self.code_planes(simd, predictor, channel, source, means, scratch));
        self.keep(&scratch.decoded);
        self.age = OLDEST.min(self.age + 1);
    }

    #[inline(always)]
    fn code_planes<S: Simd>(
        &mut self,
        simd: S,
        predictor: &Predictor,
        channel: &mut Channel,
        source: &[u16],
        means: [u16; 3],
        Scratch { decoded, current, kept, .. }: &mut Scratch,
    ) {
        let (pixels, age) = (self.grid.pixels(), self.age);
        for &index in self.order() {
            let flat = (age == 0).then(|| self.relative(index, |index| means[index]));
            self.planes[index].begin(flat, current);
            self.fill_blocks(index, decoded, current);
            let (green, decoded) = match index {
                _ if self.grid.channels == 1 => (&[][..], &mut decoded[..]),
                GREEN => (&[][..], &mut decoded[pixels..2 * pixels]),
                _ => {
                    let (red, rest) = decoded.split_at_mut(pixels);
                    let (green, blue) = rest.split_at_mut(pixels);
                    (&*green, if index < GREEN { red } else { blue })
                }
            };
            let source = source.get(index * pixels..(index + 1) * pixels).unwrap_or_default();
            let (skew, quantizer, past) = (&self.skew, self.quantizer, &self.planes[index]);
            Walk { predictor, skew, kept, quantizer, age, past, now: current, source, green, decoded }
                .run(simd, channel);
            self.planes[index].end(skew, age, current);
        }
    }

    fn order(&self) -> &'static [usize] {
        if self.grid.channels == 1 { &[0] } else { &[GREEN, 0, 2] }
    }

    /// A pixel's value in the plane of channel `index`, given its samples.
    fn relative(&self, index: usize, sample: impl Fn(usize) -> u16) -> i32 {
        i32::from(sample(index)) - if self.grid.channels == 1 || index == GREEN { 0 } else { sample(GREEN).into() }
    }

    fn fill_blocks(&self, index: usize, decoded: &mut [u16], current: &mut CurrentFrame) {
        for (block, &mode) in self.blocks.modes.iter().enumerate() {
            let Mode::Fill(values) = mode else { continue };
            self.grid.rows(block, index).for_each(|row| decoded[row].fill(values[index]));
            let (value, (columns, rows)) = (self.relative(index, |index| values[index]), self.grid.extent(block));
            for cell in rows
                .flat_map(|y| columns.clone().map(move |x| (x, y)))
                .map(|(x, y)| self.skew.cell(x as isize, y as isize))
            {
                current.change[cell] = 16 * value - current.previous[cell];
            }
        }
    }

    /// Goes on as after a key frame that was predicted perfectly.
    fn restart_from(&mut self, samples: &[u16], current: &mut CurrentFrame) {
        let Grid { width, channels, .. } = self.grid;
        let pixels = self.grid.pixels();
        for index in 0..channels {
            self.planes[index].begin(Some(0), current);
            for pixel in 0..pixels {
                let cell = self.skew.cell((pixel % width) as isize, (pixel / width) as isize);
                current.change[cell] = 16 * self.relative(index, |index| samples[index * pixels + pixel]);
            }
            self.planes[index].end(&self.skew, 0, current);
        }
        self.forget();
        self.age = 1;
    }
}

fn sample_bytes(quantizer: Quantizer) -> usize {
    if quantizer.peak > u8::MAX.into() { 2 } else { 1 }
}
