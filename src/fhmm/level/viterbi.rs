//! The exact best path through a series of any length, in bounded memory.
//!
//! Tracing a path back needs the scores at every sample. Instead of keeping them, one pass keeps a row at evenly
//! spaced checkpoints, and each piece between two is then solved the same way, from the last to the first. With d
//! such passes, n samples need d·n^(1/d) rows. Two passes serve for weeks of data, and three for years.

use super::trellis::{Lanes, Slot, Trellis};
use crate::base::{Control, Result, memory};

/// The most that checkpoints may take, which leaves half of the promised 64 MB to the rest of a call.
const CHECKPOINT_BYTES: usize = 32 << 20;
/// About 20 ms of work on the largest model.
const SAMPLES_BETWEEN_POLLS: usize = 256;

/// The rows for solving series up to some length.
#[derive(Clone, Debug)]
pub(super) struct Checkpoints {
    rows: Vec<Lanes>,
    scratch: Vec<Lanes>,
    /// The pieces that one pass cuts its samples into.
    pieces: usize,
    passes: u32,
}

impl Checkpoints {
    pub(super) fn new(trellis: &Trellis, longest: usize) -> Result<Self> {
        Self::within(trellis, longest, CHECKPOINT_BYTES)
    }

    /// A single pass is never chosen: it would be no faster, as its rows would not stay in the cache.
    pub(super) fn within(trellis: &Trellis, longest: usize, bytes: usize) -> Result<Self> {
        let most_rows = bytes / (trellis.vectors() * size_of::<Lanes>());
        let mut passes = 2;
        let pieces = loop {
            let mut pieces: usize = 2;
            while pieces.saturating_pow(passes) < longest {
                pieces += 1;
            }
            if pieces * passes as usize <= most_rows || pieces == 2 {
                break pieces;
            }
            passes += 1;
        };
        let rows = memory::filled(Lanes::IMPOSSIBLE, pieces * passes as usize * trellis.vectors())?;
        Ok(Self { rows, scratch: trellis.empty_row()?, pieces, passes })
    }

    /// Gives `emit` the position and joint state of each sample on the best path, from the last to the first.
    /// `first` holds the scores at the first sample, and no sample is missing. `added_watts` is taken off each.
    pub(super) fn solve(
        &mut self,
        trellis: &Trellis,
        first: &[Lanes],
        samples: &[f64],
        added_watts: f64,
        control: &Control,
        emit: &mut dyn FnMut(usize, Slot),
    ) -> Result<()> {
        let Self { rows, scratch, pieces, passes } = self;
        let total = samples.len() * *passes as usize;
        let mut solver =
            Solver { trellis, added_watts, scratch, pieces: *pieces, next: None, emit, control, done: 0, total };
        solver.solve(first, samples, 0, rows)
    }
}

struct Solver<'a> {
    trellis: &'a Trellis,
    added_watts: f64,
    scratch: &'a mut [Lanes],
    pieces: usize,
    /// The earliest state of the path so far.
    next: Option<Slot>,
    emit: &'a mut dyn FnMut(usize, Slot),
    control: &'a Control,
    done: usize,
    total: usize,
}

impl Solver<'_> {
    /// Recurses once for each pass.
    fn solve(&mut self, first: &[Lanes], samples: &[f64], offset: usize, rows: &mut [Lanes]) -> Result<()> {
        if samples.len() == 1 {
            let slot = match self.next {
                Some(next) => self.trellis.predecessor(first, next, self.scratch),
                None => Trellis::best(first),
            };
            self.next = Some(slot);
            (self.emit)(offset, slot);
            return Ok(());
        }
        let width = first.len();
        let piece = samples.len().div_ceil(self.pieces);
        let (rows, deeper) = rows.split_at_mut(samples.len().div_ceil(piece) * width);
        let mut previous = first;
        for (n, row) in rows.chunks_exact_mut(width).enumerate() {
            row.copy_from_slice(previous);
            if n > 0 {
                self.advance(row, &samples[(n - 1) * piece + 1..=n * piece])?;
            }
            previous = row;
        }
        for (n, (row, samples)) in rows.chunks_exact(width).zip(samples.chunks(piece)).enumerate().rev() {
            self.solve(row, samples, offset + n * piece, deeper)?;
        }
        Ok(())
    }

    fn advance(&mut self, row: &mut [Lanes], samples: &[f64]) -> Result<()> {
        for samples in samples.chunks(SAMPLES_BETWEEN_POLLS) {
            self.trellis.advance(row, samples, self.added_watts);
            self.done += samples.len();
            self.control.step(self.done, self.total)?;
        }
        Ok(())
    }
}
