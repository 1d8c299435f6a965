//! A stream's strips: the state that an encoder and its decoder keep alike.

use fearless_simd::Level;

use super::forecaster::Observer;
use super::lanes::LANES;
use super::past::{Past, View};
use super::plan::Format;
use super::preset::StartingWeights;
use super::strip::{Source, StripCoder};
use super::workspace::{Workspace, Workspaces};
use crate::base::{Control, Result, dispatch, ensure, memory};
use crate::codec::blocks::{Grid, Mode, Tile};
use crate::codec::entropy::{Channel, Reader, WideReader, WideWriter, Writer};

/// A strip has about this many pixels. Each learns by itself, so a larger one learns sooner and a smaller one gives
/// threads more to share.
const STRIP_PIXELS: usize = 96 * 1024;
/// A lower strip would lose too much at its top edge, and a higher one would be mostly margin.
const STRIP_ROWS: (usize, usize) = (48, 512);
/// Nothing depends on a greater age than this, but for which vectors are learned from.
const OLDEST: u32 = 1024;
/// A stream of frames with no more pixels than this frees its spare state between frames. Allocators serve such small
/// blocks from what they have, and a larger frame's would come from the system each time.
const SMALL_FRAME_PIXELS: usize = 32 * 1024;
/// A strip that is expected to take this many bytes uses the wide coder, whose states then add under 0.6 %.
const WIDE_BYTES: usize = 16 * 1024;
/// A strip with fewer samples never does. Its key frames would not, and a small camera would need memory for both coders.
const FEWEST_WIDE_SAMPLES: usize = 32 * 1024;

#[derive(Debug)]
pub struct Stream {
    frame: Grid,
    format: Format,
    strip_rows: usize,
    /// The next frame's distance from its key frame.
    age: u32,
    /// A strip takes its memory when it is first coded, so a false claim of a large frame costs none.
    past: Vec<Past>,
    next: Vec<Past>,
    older: Vec<[Vec<f32>; 3]>,
    workspaces: Workspaces,
    level: Level,
}

/// One strip, ready to be coded.
pub struct Strip<'a, 'o> {
    coder: StripCoder<'a, 'o>,
    writer: &'a mut Writer,
    wide: &'a mut WideWriter,
    level: Level,
    /// Its first row in the frame.
    pub top: usize,
}

impl Stream {
    /// A stream that awaits a key frame.
    pub fn new(frame: Grid, format: Format, level: Level, workspaces: &Workspaces) -> Result<Self> {
        let most_rows = ((STRIP_PIXELS / frame.width + LANES / 2) / LANES * LANES).clamp(STRIP_ROWS.0, STRIP_ROWS.1);
        let strip_rows = frame.height.div_ceil(frame.height.div_ceil(most_rows)).next_multiple_of(LANES);
        let strips = 0..frame.height.div_ceil(strip_rows);
        let empty = || memory::collect(strips.clone().map(|_| Past::default()));
        let (past, next, older) = (empty()?, empty()?, memory::collect(strips.clone().map(|_| Default::default()))?);
        Ok(Self { frame, format, strip_rows, age: 0, past, next, older, workspaces: workspaces.clone(), level })
    }

    /// A new stream like this one, for frames of another size.
    pub fn sibling(&self, frame: Grid) -> Result<Self> {
        Self::new(frame, self.format, self.level, &self.workspaces)
    }

    /// How far a kept sample may be off; 0 if only the mean error counts.
    pub fn bound(&self) -> u16 {
        self.format.bound.unwrap_or(0)
    }

    /// Makes the next frame a key frame.
    pub fn forget(&mut self) {
        self.age = 0;
    }

    pub fn strip_count(&self) -> usize {
        self.past.len()
    }

    fn grid(frame: Grid, strip_rows: usize, strip: usize) -> Grid {
        Grid { height: strip_rows.min(frame.height - strip * strip_rows), ..frame }
    }

    /// A strip of the last frame that was [committed](Stream::commit).
    pub fn tile(&self, strip: usize) -> Tile<'_> {
        let (Past { samples, modes, .. }, grid) = (&self.past[strip], Self::grid(self.frame, self.strip_rows, strip));
        Tile { left: 0, top: strip * self.strip_rows, grid, samples, modes: &modes.modes }
    }

    /// The first channel of a pixel of that frame, or 0 before there is one.
    pub fn sample(&self, x: usize, y: usize) -> u16 {
        self.past[y / self.strip_rows].samples.get(y % self.strip_rows * self.frame.width + x).copied().unwrap_or(0)
    }

    /// Runs `work` on each strip with its item, side by side, and with a buffer for its samples. Until
    /// [`Stream::commit`], this can be done again to code the same frame in another way.
    pub fn map_strips<'o, I: Send, T: Send>(
        &mut self,
        weights: &StartingWeights,
        items: impl ExactSizeIterator<Item = I> + Send,
        control: &Control,
        work: impl Fn(&mut Strip<'_, 'o>, I, &mut Vec<u16>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Self { frame, format, strip_rows, age, level, .. } = *self;
        control.map(self.next.iter_mut().enumerate().zip(items), |((own, next), item), control| {
            let view = View {
                strips: &self.past,
                older: &self.older,
                width: frame.width,
                height: frame.height,
                strip_rows,
                own,
            };
            let grid = Self::grid(frame, strip_rows, own);
            self.workspaces.lend(|Workspace { scratch, writer, wide, samples }| {
                let coder = StripCoder { format, grid, age, weights, view, next, scratch, observer: None, control };
                work(&mut Strip { coder, writer, wide, level, top: own * strip_rows }, item, samples)
            })
        })
    }

    /// Makes the frame that was just coded the last one.
    pub fn commit(&mut self) {
        std::mem::swap(&mut self.past, &mut self.next);
        for (before, older) in self.next.iter_mut().zip(&mut self.older) {
            before
                .channels
                .iter_mut()
                .zip(older)
                .for_each(|(before, older)| std::mem::swap(&mut before.estimate, older));
        }
        if self.frame.pixels() <= SMALL_FRAME_PIXELS {
            self.next.fill_with(Past::default);
        }
        self.age = if self.age == OLDEST { OLDEST - 3 } else { self.age + 1 };
    }
}

impl<'a, 'o> Strip<'a, 'o> {
    pub fn grid(&self) -> Grid {
        self.coder.grid
    }

    /// The strip's last frame as decoded, unless this is a key frame.
    pub fn last(&self) -> Option<&'a [u16]> {
        self.coder.past().map(|past| &past.samples[..])
    }

    /// The frame that was just coded, as decoded.
    pub fn decoded(&self) -> &[u16] {
        &self.coder.next.samples
    }

    /// The CRC-32 of those values, as little-endian 16-bit numbers.
    pub fn check(&self) -> u32 {
        let (mut hasher, mut bytes) = (crc32fast::Hasher::new(), [[0; 2]; 512]);
        for samples in self.decoded().chunks(bytes.len()) {
            bytes.iter_mut().zip(samples).for_each(|(to, sample)| *to = sample.to_le_bytes());
            hasher.update(bytes[..samples.len()].as_flattened());
        }
        hasher.finalize()
    }

    /// The cheapest mode for each block that keeps `samples` within the bound.
    pub fn choose_modes(&self, samples: &[u16]) -> Result<Vec<Mode>> {
        let (grid, bound, last) = (self.grid(), self.coder.format.bound.unwrap_or(0), self.last());
        memory::collect((0..grid.blocks()).map(|block| match last {
            Some(last) if grid.is_within(block, samples, last, bound) => Mode::Drop,
            _ => grid.flat_values(block, samples, bound).map_or(Mode::Keep, Mode::Fill),
        }))
    }

    /// Has the networks give their examples to `observer`, and learn nothing.
    pub fn observe(&mut self, observer: Observer<'o>) {
        self.coder.observer = Some(observer);
    }

    /// Whether the strip uses the wide coder. It is expected to be as long as in the last frame, and in a key frame to
    /// take two bits a sample.
    fn is_wide(&self) -> bool {
        let samples = self.grid().samples();
        samples >= FEWEST_WIDE_SAMPLES && self.coder.past().map_or(samples / 4, |past| past.bytes) >= WIDE_BYTES
    }

    /// Codes a frame. Noise that would take more than its plain samples is stored as those.
    pub fn encode(&mut self, source: Source) -> Result<Vec<u8>> {
        let is_wide = self.is_wide();
        self.writer.clear();
        self.wide.clear();
        code(&mut self.coder, self.level, &mut Channel::Write(self.writer, is_wide.then_some(self.wide)), source)?;
        let mut bytes = self.writer.finish()?;
        if is_wide {
            bytes = dispatch!(widest self.level, simd => self.wide.finish(simd, &bytes))?;
        }
        let sample_bytes = self.grid().plain_bytes(self.coder.format.peak) / source.samples.len();
        if bytes.len() >= source.samples.len() * sample_bytes {
            bytes.clear();
            bytes.extend(source.samples.iter().flat_map(|sample| sample.to_le_bytes().into_iter().take(sample_bytes)));
            self.coder.store_plainly(source.samples)?;
        }
        self.coder.next.bytes = bytes.len();
        Ok(bytes)
    }

    /// Reads what [`Strip::encode`] wrote. `samples` is a buffer.
    pub fn decode(&mut self, bytes: &[u8], samples: &mut Vec<u16>) -> Result<()> {
        self.coder.next.bytes = bytes.len();
        if bytes.len() == self.grid().plain_bytes(self.coder.format.peak) {
            self.grid().read_plain(bytes, self.coder.format.peak, samples)?;
            return self.coder.store_plainly(samples);
        }
        let (mut wide, rest) = self.is_wide().then(|| WideReader::new(bytes)).transpose()?.unzip();
        let mut channel = Channel::Read(Reader::new(rest.unwrap_or(bytes)), wide.as_mut());
        code(&mut self.coder, self.level, &mut channel, Source::default())?;
        ensure!(channel.ended_exactly(), Corrupt, "the packet's samples do not fit its length");
        Ok(())
    }
}

/// The check of a whole frame, from those of its strips.
pub fn frame_check(checks: impl Iterator<Item = u32>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    checks.for_each(|check| hasher.update(&check.to_le_bytes()));
    hasher.finalize()
}

/// The one place where the kernels are compiled for each instruction set.
#[inline(never)]
fn code(coder: &mut StripCoder, level: Level, channel: &mut Channel, source: Source) -> Result<()> {
    dispatch!(widest level, simd => coder.code(simd, channel, source))
}
