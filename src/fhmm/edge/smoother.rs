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
use super::lattice::Lattice;
use super::observe::{Kind, LARGEST_WATTS, LONGEST_HOLE, Observation, Observer, StoredObserver, VOLATILITY_CLASSES};
use super::tables::Tables;
use crate::base::envelope::at_most;
use crate::base::{Control, Result, ensure, memory};

/// Samples are settled this many at a time.
pub const BLOCK: usize = 128;
/// A sample is settled once this many have followed it; more gain nothing.
pub const LOOKAHEAD: usize = 256;
/// The most samples that wait to be settled.
pub const MOST_PENDING: usize = BLOCK + LOOKAHEAD;
/// A successor starts this long before it takes over: longer than any appliance's programme.
const LEAD_MS: i64 = 3 * 3_600_000;
/// A segment is this many leads long, which bounds the work done twice.
const LEADS_PER_SEGMENT: u64 = 16;
const MARKS: usize = MOST_PENDING / BLOCK + 1;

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
    marginals: &'a [f32],
    lattice: &'a Lattice,
}

impl Block<'_> {
    /// The rows that are not missing, numbered from 0.
    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|row| self.window[self.rows.start + row].is_present())
    }

    /// The probability of each appliance's each state in a row, to within rounding.
    #[inline]
    pub fn marginals(&self, row: usize) -> &[f32] {
        let states = self.lattice.states();
        &self.marginals[row * states..][..states]
    }

    /// The log-likelihood of the step into a row, if there is one.
    pub fn log_likelihood(&self, row: usize) -> Option<f64> {
        let is_step = self.window[self.rows.start + row].kind == Kind::Step;
        is_step.then(|| f64::from(libm::log(self.lattice.steps[row].likelihood) as f32))
    }

    /// The row, the index in [`Tables::edges`] and the probability of each change that may have
    /// happened. One edge can be listed several times for a row; its probability is their sum.
    pub fn changes(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let steps = self.lattice.steps[..self.rows.len()].iter().enumerate();
        let rows = steps.flat_map(|(row, step)| std::iter::repeat_n(row, usize::from(step.links)));
        rows.zip(&self.lattice.links).map(|(row, link)| (row, usize::from(link.edge), link.share))
    }
}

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
    marginals: Vec<f32>,
    lead: u64,
    /// No sample from this place on will be read, so a successor that would take over there is not needed.
    pub(super) end: u64,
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

impl Smoother {
    pub fn new(tables: &Tables) -> Result<Self> {
        Ok(Self {
            observer: Observer::new(tables.scale, tables.period_ms),
            beam: Beam::new(),
            successor: Beam::new(),
            scratch: Scratch::new(),
            lattice: Lattice::new(tables, MOST_PENDING)?,
            window: Vec::with_capacity(LOOKAHEAD + MOST_PENDING),
            marks: std::array::from_fn(|_| Snapshot::new()),
            marginals: memory::filled(0.0, BLOCK * tables.levels.len())?,
            lead: segment_samples(tables) / LEADS_PER_SEGMENT,
            end: u64::MAX,
        })
    }

    /// A smoother that starts afresh at `start`, with the base load of `mains` before that.
    pub fn after(tables: &Tables, mains: &[f64], start: usize, control: &Control) -> Result<Self> {
        let mut this = Self::new(tables)?;
        this.observer.wind_to(mains, start, control)?;
        Ok(this)
    }

    /// A smoother as it would be after all of `mains` before `start`, where a segment begins.
    pub fn at_segment(tables: &Tables, mains: &[f64], start: usize, control: &Control) -> Result<Self> {
        let mut this = Self::new(tables)?;
        let lead = start.saturating_sub(this.lead as usize)..start;
        this.observer.wind_to(mains, lead.start, control)?;
        for index in lead {
            control.check()?;
            let seen = this.observer.observe(mains[index]);
            this.beam.advance(tables, &seen, &mut this.scratch);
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
            self.successor.advance(tables, &seen, &mut self.scratch);
        }
        self.observer.pass(&seen);
        if seen.kind != Kind::Gap {
            self.window.push(seen);
            self.step(tables, &seen, self.next() - 1);
            if self.lattice.steps.len() > LOOKAHEAD && self.next().is_multiple_of(BLOCK as u64) {
                self.settle_block(tables, settle);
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
            self.settle_block(tables, settle);
        }
    }

    /// Hands `look` the blocks that a flush would settle now, and leaves them unsettled. They have no
    /// [`changes`](Block::changes) and no log-likelihoods. `marginals` has a row for each of [`MOST_PENDING`] samples.
    pub fn preview(&mut self, tables: &Tables, marginals: &mut [f32], mut look: impl FnMut(&Block)) {
        let (settled, pending, states) = (self.settled(), self.lattice.steps.len(), tables.levels.len());
        self.lattice.smooth(tables, &self.beam, &mut marginals[..pending * states], false);
        let mut done = 0;
        while done < pending {
            let (first, start) = (settled + done as u64, self.window.len() - pending + done);
            let (rows, before) = ((pending - done).min(BLOCK - (first % BLOCK as u64) as usize), start.min(LOOKAHEAD));
            look(&Block {
                first,
                window: &self.window[start - before..],
                rows: before..before + rows,
                is_last: done + rows == pending,
                marginals: &marginals[done * states..][..rows * states],
                lattice: &self.lattice,
            });
            done += rows;
        }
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
        let likelihood = self.beam.advance(tables, seen, &mut self.scratch);
        self.lattice.push(self.scratch.links(), likelihood);
    }

    /// Rebuilds the lattice for the last `pending` samples, from the beam as it was before them.
    fn replay(&mut self, tables: &Tables, pending: usize) {
        self.lattice.forget(self.lattice.steps.len());
        for back in (1..=pending).rev() {
            let seen = self.window[self.window.len() - back];
            self.step(tables, &seen, self.next() - back as u64);
        }
    }

    fn settle_block(&mut self, tables: &Tables, settle: &mut impl FnMut(&Block)) {
        let (first, pending) = (self.settled(), self.lattice.steps.len());
        let rows = pending.min(BLOCK - (first % BLOCK as u64) as usize);
        let marginals = &mut self.marginals[..rows * tables.levels.len()];
        self.lattice.smooth(tables, &self.beam, marginals, true);
        let start = self.window.len() - pending;
        let (window, lattice) = (&self.window, &self.lattice);
        settle(&Block { first, window, rows: start..start + rows, is_last: rows == pending, marginals, lattice });
        self.lattice.forget(rows);
        self.window.drain(..(start + rows).saturating_sub(LOOKAHEAD));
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
