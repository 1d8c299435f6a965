//! Forward-backward in blocks: samples go in one at a time, and come out settled once enough later
//! ones have been seen. Batches and streams both run this, so they agree to the bit.
//!
//! To let threads share a long series, the beam is replaced at fixed places on the grid by a
//! successor that started afresh some hours earlier. What follows such a place then depends on
//! nothing but the day or so before it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::beam::{Beam, Scratch, Snapshot};
use super::bins::BINS;
use super::block::Block;
use super::lattice::{BLOCK, LOOKAHEAD, Lattice, Step, TILE_ROWS, Tile, tiles};
use super::observe::{Kind, LARGEST_WATTS, LONGEST_HOLE, Observation, Observer, StoredObserver, VOLATILITY_CLASSES};
use super::tables::Tables;
use crate::base::envelope::at_most;
use crate::base::{Control, Result, ensure, memory};

/// The most samples of a stream that wait to be settled.
pub const MOST_PENDING: usize = BLOCK + LOOKAHEAD;
/// A successor starts this long before it takes over: longer than any appliance's programme.
const LEAD_MS: i64 = 3 * 3_600_000;
/// A segment is this many leads long, which bounds the work done twice.
const LEADS_PER_SEGMENT: u64 = 16;
/// A batch settles up to this many blocks together, which spares most of the backward passes over later samples.
const MOST_TOGETHER: usize = 16;
const MARKS: usize = MOST_PENDING / BLOCK + 1;

/// Decodes one series. After it is made, it allocates nothing.
pub struct Smoother {
    observer: Observer,
    beam: Box<Beam>,
    successor: Box<Beam>,
    scratch: Box<Scratch>,
    lattice: Lattice,
    /// The samples since the last gap: some that are settled, then one for each step in `lattice`.
    window: Vec<Observation>,
    /// The beam as it was before the first unsettled sample of each block, to replay from.
    marks: [Snapshot; MARKS],
    /// The blocks that are settled together, and room for their probabilities.
    together: usize,
    tiles: Vec<Tile>,
    lead: u64,
    /// No sample from this place on will be read, so a successor that would take over there is not needed.
    end: u64,
}

/// A [`Smoother`] in a saved stream. The lattice is left out, and rebuilt from the window.
#[derive(Serialize, Deserialize)]
pub struct StoredSmoother {
    observer: StoredObserver,
    settled: Snapshot,
    successor: Snapshot,
    #[serde(deserialize_with = "at_most::<_, _, { LOOKAHEAD + MOST_PENDING }>")]
    window: Vec<Observation>,
    pending: u16,
}

/// The samples from one change of beam to the next.
pub fn segment_samples(tables: &Tables) -> u64 {
    let lead = (LEAD_MS / tables.period_ms) as u64;
    lead.max(2 * LOOKAHEAD as u64).next_multiple_of(BLOCK as u64) * LEADS_PER_SEGMENT
}

/// Room for the probabilities of all that waits in a stream.
pub fn preview_tiles(tables: &Tables) -> Result<Vec<Tile>> {
    tiles(tables, MOST_PENDING / BLOCK)
}

impl Smoother {
    /// A smoother for a stream, which settles each block as soon as it can.
    pub fn new(tables: &Tables) -> Result<Self> {
        Self::until(tables, u64::MAX, 1)
    }

    fn for_batch(tables: &Tables, rows: &Range<usize>) -> Result<Self> {
        Self::until(tables, rows.end as u64, rows.len().div_ceil(BLOCK).clamp(1, MOST_TOGETHER))
    }

    fn until(tables: &Tables, end: u64, together: usize) -> Result<Self> {
        Ok(Self {
            observer: Observer::new(tables.scale, tables.period_ms),
            beam: Beam::new(),
            successor: Beam::new(),
            scratch: Scratch::new(),
            lattice: Lattice::new(tables, together)?,
            window: memory::with_capacity(together * BLOCK + 2 * LOOKAHEAD)?,
            marks: std::array::from_fn(|_| Snapshot::new()),
            together,
            tiles: tiles(tables, together)?,
            lead: segment_samples(tables) / LEADS_PER_SEGMENT,
            end,
        })
    }

    /// A smoother for `rows` that starts afresh, with the base load of `mains` before them.
    pub fn after(tables: &Tables, mains: &[f64], rows: &Range<usize>, control: &Control) -> Result<Self> {
        let mut this = Self::for_batch(tables, rows)?;
        this.observer.wind_to(mains, rows.start, control)?;
        Ok(this)
    }

    /// A smoother for `rows`, which start with a segment, as it would be after all of `mains` before them.
    pub fn at_segment(tables: &Tables, mains: &[f64], rows: &Range<usize>, control: &Control) -> Result<Self> {
        let (mut this, start) = (Self::for_batch(tables, rows)?, rows.start);
        let lead = start.saturating_sub(this.lead as usize)..start;
        this.observer.wind_to(mains, lead.start, control)?;
        for index in lead {
            control.check()?;
            let seen = this.observer.observe(mains[index]);
            this.beam.advance(tables, &seen, &mut this.scratch, None);
            if seen.kind == Kind::Gap {
                this.window.clear();
            } else if start - index <= LOOKAHEAD {
                this.window.push(seen);
            }
        }
        Ok(this)
    }

    /// The place on the grid of the next sample.
    pub fn next(&self) -> u64 {
        self.observer.index()
    }

    /// Every sample before this place is settled.
    pub fn settled(&self) -> u64 {
        self.next() - self.lattice.steps.len() as u64
    }

    /// Takes the next sample, NaN if it is missing.
    pub fn push(&mut self, tables: &Tables, mains_watts: f64, settle: &mut impl FnMut(&Block)) {
        let seen = self.observer.peek(mains_watts);
        if seen.kind == Kind::Gap {
            self.flush(tables, settle);
            self.window.clear();
        }
        let until_handover = self.segment() - self.next() % self.segment();
        if until_handover == self.lead {
            self.successor.clear(tables);
        }
        if until_handover <= self.lead && self.next() + until_handover < self.end {
            self.successor.advance(tables, &seen, &mut self.scratch, None);
        }
        self.observer.pass(&seen);
        if seen.kind != Kind::Gap {
            self.window.push(seen);
            self.step(tables, &seen, self.next() - 1);
            if self.lattice.steps.len() > LOOKAHEAD && self.next().is_multiple_of(BLOCK as u64) {
                let (ready, blocks) = (self.next() - LOOKAHEAD as u64, self.lattice.deferred() + 1);
                if blocks == self.together || ready >= self.end || ready.is_multiple_of(self.segment()) {
                    self.settle(tables, blocks, settle);
                } else {
                    self.lattice.defer(tables, &self.beam);
                }
            }
        }
    }

    /// Takes `samples` missing samples, in a time that does not grow with their number.
    pub fn skip(&mut self, tables: &Tables, samples: u64, settle: &mut impl FnMut(&Block)) {
        let singly = samples.min(u64::from(LONGEST_HOLE) + 1);
        (0..singly).for_each(|_| self.push(tables, f64::NAN, settle));
        self.observer.skip(samples - singly);
    }

    /// Settles every sample on what has been seen so far. More samples may follow.
    pub fn flush(&mut self, tables: &Tables, settle: &mut impl FnMut(&Block)) {
        while !self.lattice.steps.is_empty() {
            let until_handover = (self.segment() - self.settled() % self.segment()).div_ceil(BLOCK as u64);
            self.settle(tables, until_handover.min(self.together as u64) as usize, settle);
        }
    }

    /// Hands `look` the blocks that a flush would settle now, and leaves them unsettled. They have no
    /// [`changes`](Block::changes). `tiles` come from [`preview_tiles`].
    pub fn preview(&mut self, tables: &Tables, tiles: &mut [Tile], mut look: impl FnMut(&Block)) {
        let first = self.settled();
        self.lattice.smooth(tables, &self.beam, first, tiles, false);
        let tiles = tiles.chunks_exact(BLOCK / TILE_ROWS * tables.levels.len());
        Block::all(&self.lattice, first, &self.window, tiles).for_each(|block| look(&block));
    }

    fn segment(&self) -> u64 {
        self.lead * LEADS_PER_SEGMENT
    }

    fn mark(index: u64) -> usize {
        (index / BLOCK as u64 % MARKS as u64) as usize
    }

    fn step(&mut self, tables: &Tables, seen: &Observation, index: u64) {
        if self.lattice.steps.is_empty() || index.is_multiple_of(BLOCK as u64) {
            self.beam.save(&mut self.marks[Self::mark(index)]);
        }
        let Lattice { steps, links, .. } = &mut self.lattice;
        let earlier = links.len();
        let likelihood = self.beam.advance(tables, seen, &mut self.scratch, Some(links));
        steps.push(Step { links: (links.len() - earlier) as u8, likelihood });
    }

    /// Rebuilds the lattice for the last `pending` samples, from the beam as it was before them.
    fn replay(&mut self, tables: &Tables, pending: usize) {
        self.lattice.forget(self.lattice.steps.len());
        for back in (1..=pending).rev() {
            let seen = self.window[self.window.len() - back];
            self.step(tables, &seen, self.next() - back as u64);
        }
    }

    /// Settles up to so many `blocks`.
    fn settle(&mut self, tables: &Tables, blocks: usize, settle: &mut impl FnMut(&Block)) {
        let (first, pending, per_block) = (self.settled(), self.lattice.steps.len(), self.tiles.len() / self.together);
        let (tiles, mut rows) = (&mut self.tiles[..blocks * per_block], 0);
        self.lattice.smooth(tables, &self.beam, first, tiles, true);
        for block in Block::all(&self.lattice, first, &self.window, tiles.chunks_exact(per_block)) {
            settle(&block);
            rows += block.rows.len();
        }
        self.lattice.forget(rows);
        self.window.drain(..(self.window.len() - pending + rows).saturating_sub(LOOKAHEAD));
        if self.settled().is_multiple_of(self.segment()) && self.settled() < self.end {
            *self.beam = *self.successor;
            self.replay(tables, pending - rows);
        }
    }

    pub fn to_stored(&self) -> StoredSmoother {
        let (mut settled, mut successor) = (Snapshot::new(), Snapshot::new());
        if self.lattice.steps.is_empty() {
            self.beam.save(&mut settled);
        } else {
            settled.clone_from(&self.marks[Self::mark(self.settled())]);
        }
        self.successor.save(&mut successor);
        let (window, pending) = (self.window.clone(), self.lattice.steps.len() as u16);
        StoredSmoother { observer: self.observer.to_stored(), settled, successor, window, pending }
    }

    pub fn from_stored(tables: &Tables, stored: &StoredSmoother) -> Result<Self> {
        let mut this = Self::new(tables)?;
        this.observer = this.observer.restored(&stored.observer)?;
        let pending = usize::from(stored.pending);
        let fits = |seen: &Observation| {
            let in_range = |watts: f32| watts.abs() <= 2.0 * LARGEST_WATTS;
            usize::from(seen.bin) < BINS
                && usize::from(seen.volatility) < VOLATILITY_CLASSES
                && if seen.is_present() { in_range(seen.mains) && in_range(seen.level) } else { seen.mains.is_nan() }
        };
        let sound = pending <= LOOKAHEAD + (this.next() % BLOCK as u64) as usize
            && pending as u64 <= this.next()
            && (pending..=pending + LOOKAHEAD).contains(&stored.window.len())
            && stored.window.iter().all(fits)
            && stored.settled.is_sound(tables)
            && stored.successor.is_sound(tables);
        ensure!(sound, Corrupt, "the stream's unsettled samples are damaged");
        this.window.extend_from_slice(&stored.window);
        this.beam.restore(tables, &stored.settled);
        this.successor.restore(tables, &stored.successor);
        this.replay(tables, pending);
        Ok(this)
    }
}
