//! Puts any number of readings in order of time, in flat memory.
//!
//! Readings are sorted a run at a time, and the runs are merged from a temporary file as they are read back.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};

/// 1.5 MB of readings.
const RUN_READINGS: usize = 1 << 16;
/// What is held of each run while they are merged: 6 kB, so a billion readings need 100 MB.
const BLOCK_READINGS: usize = 256;
pub const CANNOT_SPILL: &str = "cannot keep the readings in the temporary folder (TMPDIR sets another)";

/// One cell of the table that is being made. The order is by time, then by column, then by line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub unix_ms: i64,
    pub column: u32,
    pub line: u32,
    pub value_bits: u64,
}

impl Ord for Reading {
    /// One wide comparison is several times as quick as one for each field.
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let key =
            |one: &Self| i128::from(one.unix_ms) << 64 | i128::from(u64::from(one.column) << 32 | u64::from(one.line));
        (key(self), self.value_bits).cmp(&(key(other), other.value_bits))
    }
}

impl PartialOrd for Reading {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

type Stored = [[u8; 8]; 3];

#[derive(Default)]
pub struct Sorter {
    run: Vec<Reading>,
    file: Option<File>,
    len: usize,
}

/// The sorted runs. A clone shares them.
#[derive(Clone)]
pub struct Sorted {
    file: Arc<File>,
    len: usize,
}

/// One pass over all runs, in order.
pub struct Merge {
    file: Arc<File>,
    /// For each run, what is left in the file, and what has been read, last first.
    runs: Vec<(Range<usize>, Vec<Stored>)>,
    next: BinaryHeap<Reverse<(Reading, usize)>>,
}

impl Sorter {
    #[inline]
    pub fn push(&mut self, reading: Reading) -> Result<()> {
        self.run.push(reading);
        if self.run.len() == RUN_READINGS { self.spill() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<Sorted> {
        self.spill()?;
        Ok(Sorted { file: Arc::new(self.file.expect("a run was spilled")), len: self.len })
    }

    fn spill(&mut self) -> Result<()> {
        // This sort takes little time for the long sorted stretches that exports have.
        self.run.sort();
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile().context(CANNOT_SPILL)?),
        };
        for block in self.run.chunks(16 * BLOCK_READINGS) {
            let stored = block.iter().map(|&Reading { unix_ms, column, line, value_bits }| {
                [unix_ms.cast_unsigned(), u64::from(column) << 32 | u64::from(line), value_bits].map(u64::to_ne_bytes)
            });
            file.write_all(stored.collect::<Vec<Stored>>().as_flattened().as_flattened()).context(CANNOT_SPILL)?;
        }
        self.len += self.run.drain(..).len();
        Ok(())
    }
}

impl Sorted {
    pub fn merge(&self) -> Result<Merge> {
        let runs =
            (0..self.len).step_by(RUN_READINGS).map(|start| (start..self.len.min(start + RUN_READINGS), Vec::new()));
        let mut merge = Merge { file: Arc::clone(&self.file), runs: runs.collect(), next: BinaryHeap::new() };
        for (at, run) in merge.runs.iter_mut().enumerate() {
            merge.next.extend(take(&merge.file, run)?.map(|reading| Reverse((reading, at))));
        }
        Ok(merge)
    }
}

impl Merge {
    #[inline]
    pub fn peek(&self) -> Option<Reading> {
        self.next.peek().map(|Reverse((reading, _))| *reading)
    }

    #[inline]
    pub fn take(&mut self) -> Result<Option<Reading>> {
        let Some(mut first) = self.next.peek_mut() else { return Ok(None) };
        let Reverse((reading, run)) = *first;
        match take(&self.file, &mut self.runs[run])? {
            Some(next) => first.0.0 = next,
            None => drop(PeekMut::pop(first)),
        }
        Ok(Some(reading))
    }
}

#[inline]
fn take(mut file: &File, (left, block): &mut (Range<usize>, Vec<Stored>)) -> Result<Option<Reading>> {
    if block.is_empty() && left.start < left.end {
        block.resize(left.len().min(BLOCK_READINGS), Stored::default());
        file.seek(SeekFrom::Start((left.start * size_of::<Stored>()) as u64))?;
        file.read_exact(block.as_flattened_mut().as_flattened_mut())?;
        left.start += block.len();
        block.reverse();
    }
    Ok(block.pop().map(|stored| {
        let [unix_ms, place, value_bits] = stored.map(u64::from_ne_bytes);
        Reading { unix_ms: unix_ms.cast_signed(), column: (place >> 32) as u32, line: place as u32, value_bits }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_of_several_runs_come_back_as_a_sort_in_memory_gives_them() {
        let mut rng = gridlens::base::Rng::new(0);
        let reading =
            |line| Reading { unix_ms: rng.below(9000) as i64 - 50, column: line % 3, line, value_bits: rng.bits() };
        let mut readings: Vec<Reading> = (0..2 * RUN_READINGS as u32 + 77).map(reading).collect();
        let mut sorter = Sorter::default();
        readings.iter().for_each(|&reading| sorter.push(reading).unwrap());
        let mut merge = sorter.finish().unwrap().merge().unwrap();
        readings.sort_unstable();
        assert!(std::iter::from_fn(|| merge.take().unwrap()).eq(readings));
    }
}
