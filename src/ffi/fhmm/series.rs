//! Disaggregation: the arguments that describe series of samples.

use crate::base::{Result, ensure, limits, memory};
use crate::ffi::args::Args;
use crate::fhmm::Inputs;

/// The rows of each of several series that lie one after another in `n` rows.
pub(super) fn spans(lengths: &[usize], n: usize, name: &str) -> Result<Vec<std::ops::Range<usize>>> {
    let total = lengths.iter().fold(0usize, |total, &length| total.saturating_add(length));
    ensure!(total == n, InvalidArgument, "{name} adds up to {total}, not {n}");
    let ends = lengths.iter().scan(0, |end, &length| Some(std::mem::replace(end, *end + length)..*end));
    memory::collect(ends)
}

pub(super) fn known_start(start_ms: i64) -> Option<i64> {
    (start_ms != i64::MIN).then_some(start_ms)
}

impl Args {
    /// The argument `inputs`, with the time of its first row.
    pub(super) unsafe fn meter_inputs(
        &self,
        inputs: *const f64,
        n: usize,
        n_inputs: usize,
        start_ms: i64,
    ) -> Result<Inputs<'_>> {
        // SAFETY: the contract of `args.rs`.
        let values = unsafe { self.matrix(inputs, n, limits::INPUTS.check(n_inputs)?, "inputs") }?;
        Ok(Inputs { start_ms: known_start(start_ms), values })
    }
}
