//! The inputs of a stream's samples, kept until the decoder comes to them.

use serde::{Deserialize, Serialize};

use crate::base::envelope::at_most;
use crate::base::{Result, ensure, limits, memory};
use crate::fhmm::edge::MOST_PENDING;
use crate::fhmm::inputs::{InputRow, Known};

/// Room for the unsettled samples, and for those that the resampler has not finished.
const MOST_CELLS: usize = MOST_PENDING + 16;

pub(super) const NO_INPUTS: InputRow = [f32::NAN; limits::INPUTS.most];

/// The mean of each input over the readings of one sample, and their numbers.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cell {
    number: i64,
    means: InputRow,
    counts: [u16; limits::INPUTS.most],
}

/// Saved streams store this type, so its fields are part of their format.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RecentInputs {
    /// Ascending. A sample that had no reading has none.
    #[serde(deserialize_with = "at_most::<_, _, MOST_CELLS>")]
    cells: Vec<Cell>,
}

/// What a stream knows of its samples, by the decoder's numbers.
pub(super) struct StreamKnown<'a> {
    pub recent: &'a RecentInputs,
    /// A sample, and when it starts.
    pub anchor: (i64, i64),
    /// An input holds for this many later samples that have no reading, as mains does.
    pub held_cells: i64,
}

impl RecentInputs {
    /// A copy with room for as many samples as a stream holds, if it `has_inputs`.
    pub fn with_room(&self, has_inputs: bool) -> Result<Self> {
        let in_order = self.cells.is_sorted_by(|earlier, later| earlier.number < later.number);
        ensure!(in_order && (has_inputs || self.cells.is_empty()), Corrupt, "the stream's inputs are damaged");
        let mut cells = memory::with_capacity(if has_inputs { MOST_CELLS } else { 0 })?;
        cells.extend_from_slice(&self.cells);
        Ok(Self { cells })
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Counts a reading's inputs in their sample. It allocates nothing.
    pub fn add(&mut self, number: i64, inputs: &InputRow) {
        if self.cells.last().is_none_or(|last| last.number < number) {
            if self.cells.len() == MOST_CELLS {
                self.cells.drain(..MOST_CELLS - MOST_PENDING - 8);
            }
            self.cells.push(Cell { number, means: NO_INPUTS, counts: Default::default() });
        }
        let Some(Cell { means, counts, .. }) = self.cells.last_mut() else { return };
        for ((mean, count), &value) in means.iter_mut().zip(counts).zip(inputs).filter(|(_, value)| !value.is_nan()) {
            *count = count.saturating_add(1);
            *mean = if *count == 1 { value } else { *mean + (value - *mean) / f32::from(*count) };
        }
    }
}

impl Known for StreamKnown<'_> {
    fn time_ms(&self, cell: u64, period_ms: i64) -> Option<i64> {
        Some(self.anchor.1.wrapping_add((cell as i64).wrapping_sub(self.anchor.0).wrapping_mul(period_ms)))
    }

    fn input(&self, cell: u64, index: usize) -> f32 {
        let (cells, number) = (&self.recent.cells, cell as i64);
        let latest = cells[..cells.partition_point(|own| own.number <= number)].last();
        latest
            .filter(|own| number.saturating_sub(own.number) <= self.held_cells)
            .map_or(f32::NAN, |own| own.means[index])
    }
}
