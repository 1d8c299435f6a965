//! Chooses where a feature's bins meet.
//!
//! Where its distinct values fit, each has its own bin; otherwise the bins hold about as many rows
//! each. Cuts lie halfway between neighbouring values. The cost is one sort of a sample.

use crate::base::{Result, Rng, memory};

/// Cuts are found on at most this many rows, which is some 800 to a bin.
const SAMPLE_ROWS: usize = 200_000;

/// One bin in this many goes to sparse values, where that is asked for. The others stay nearly as fine as they were.
const BINS_PER_SPARSE_BIN: usize = 4;

/// The finite values of a column, or of one row drawn from each stretch of a long one.
pub(super) fn sorted_sample(rows: usize, column: impl Fn(usize) -> f64) -> Result<Vec<f64>> {
    let stretch = rows.div_ceil(SAMPLE_ROWS).max(1);
    let mut rng = Rng::new(0);
    // Whole numbers sort sooner. Flipping all but the sign of a negative float gives one of the same order, and back.
    let flipped = |bits: i64| bits ^ (bits >> 63 & i64::MAX);
    let values =
        (0..rows / stretch).map(|index| column(index * stretch + if stretch > 1 { rng.below(stretch) } else { 0 }));
    let mut keys =
        memory::collect(values.filter(|value| value.is_finite()).map(|value| flipped(value.to_bits() as i64)))?;
    keys.sort_unstable();
    Ok(keys.into_iter().map(|key| f64::from_bits(flipped(key) as u64)).collect())
}

pub(super) fn find_cuts(sorted: &[f64], bins: usize) -> Result<Vec<f64>> {
    let mut runs: Vec<&[f64]> = Vec::new();
    sorted.chunk_by(|a, b| a == b).try_for_each(|run| memory::push(&mut runs, run))?;
    // A value that fills a bin alone gets one, and the others share the remaining bins evenly.
    let is_common = |run: &[f64]| run.len() * bins >= sorted.len();
    let mut shared_bins = bins - runs.iter().filter(|run| is_common(run)).count();
    let mut shared_rows: usize = runs.iter().filter(|run| !is_common(run)).map(|r| r.len()).sum();
    let (mut cuts, mut in_bin) = (Vec::new(), 0);
    for (index, pair) in runs.windows(2).enumerate() {
        let (run, next) = (pair[0], pair[1]);
        let bins_left = bins - cuts.len();
        if bins_left == 1 {
            break;
        }
        in_bin += if is_common(run) { 0 } else { run.len() };
        let is_full = in_bin * shared_bins >= shared_rows || is_common(run) || is_common(next);
        if is_full || runs.len() - index <= bins_left {
            cuts.push(cut_between(run[0], next[0]));
            shared_bins = shared_bins.saturating_sub(usize::from(in_bin > 0));
            shared_rows -= std::mem::take(&mut in_bin);
        }
    }
    Ok(cuts)
}

/// Shares most bins evenly, then halves the widest until all are used.
pub(super) fn find_cuts_for_rare(sorted: &[f64], bins: usize) -> Result<Vec<f64>> {
    let (mut spans, mut rest) = (Vec::with_capacity(bins), sorted);
    for cut in find_cuts(sorted, bins - bins / BINS_PER_SPARSE_BIN)? {
        let span;
        (span, rest) = split_above(rest, cut);
        spans.push(span);
    }
    spans.push(rest);
    let width = |span: &[f64]| span.last().map_or(0.0, |last| last - span[0]);
    while spans.len() < bins {
        let divisible = (0..spans.len()).filter(|&at| width(spans[at]) > 0.0);
        let Some(at) = divisible.max_by(|&a, &b| width(spans[a]).total_cmp(&width(spans[b]))) else { break };
        let span = spans[at];
        let (low, high) = split_above(span, cut_between(span[0], span[span.len() - 1]));
        spans[at] = high;
        spans.insert(at, low);
    }
    memory::collect(spans.array_windows().map(|[low, high]| cut_between(low[low.len() - 1], high[0])))
}

fn split_above(sorted: &[f64], cut: f64) -> (&[f64], &[f64]) {
    sorted.split_at(sorted.partition_point(|&value| value <= cut))
}

fn cut_between(low: f64, high: f64) -> f64 {
    // Between neighbouring doubles the midpoint may round up, onto the higher one.
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}
