//! The edge model's parameters with their tables, and smoothing a series with them.

use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::parameters::Parameters;
use super::smoother::{Smoother, segment_samples};
use super::tables::Tables;
use crate::base::{Control, Result};

/// Samples between two looks at the cancel flag: a few milliseconds of work.
const SAMPLES_PER_POLL: usize = 1024;

/// Cheap to clone.
#[derive(Clone)]
pub struct EdgeModel {
    pub parameters: Arc<Parameters>,
    pub tables: Arc<Tables>,
}

impl EdgeModel {
    /// `parameters` must be sound.
    pub fn new(parameters: Parameters, period_ms: i64) -> Result<Self> {
        Ok(Self { tables: Arc::new(Tables::new(&parameters, period_ms)?), parameters: Arc::new(parameters) })
    }

    /// The length of the parts into which a series is split for [`smooth`](Self::smooth).
    pub fn segment_samples(&self) -> usize {
        segment_samples(&self.tables) as usize
    }

    /// Hands the blocks of `mains` that begin in `rows` to `settle`, in order. No block holds a gap. They are those of
    /// the whole series if `rows` starts at a multiple of [`segment_samples`](Self::segment_samples).
    pub fn smooth(
        &self,
        mains: &[f64],
        rows: Range<usize>,
        control: &Control,
        settle: impl FnMut(&Block),
    ) -> Result<()> {
        let rows = rows.start..rows.end.min(mains.len());
        let smoother = Smoother::at_segment(&self.tables, mains, &rows, control)?;
        self.go_on(smoother, mains, rows, control, settle)
    }

    /// Hands all the blocks of `mains` from `start` on to `settle`. What comes before only gives the base load.
    pub fn smooth_after(
        &self,
        mains: &[f64],
        start: usize,
        control: &Control,
        settle: impl FnMut(&Block),
    ) -> Result<()> {
        let rows = start..mains.len();
        let smoother = Smoother::after(&self.tables, mains, &rows, control)?;
        self.go_on(smoother, mains, rows, control, settle)
    }

    fn go_on(
        &self,
        mut smoother: Smoother,
        mains: &[f64],
        rows: Range<usize>,
        control: &Control,
        mut settle: impl FnMut(&Block),
    ) -> Result<()> {
        let end = rows.end;
        let mut within = |block: &Block| {
            if block.first < end as u64 {
                settle(block);
            }
        };
        for (done, &watts) in mains[rows.start..].iter().enumerate() {
            if done.is_multiple_of(SAMPLES_PER_POLL) {
                control.step(done, end - rows.start)?;
            }
            smoother.push(&self.tables, watts, &mut within);
            if smoother.settled() >= end as u64 {
                return Ok(());
            }
        }
        smoother.flush(&self.tables, &mut within);
        Ok(())
    }
}
