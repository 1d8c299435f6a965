//! Disaggregation: runs and scores of a result.

use super::model::gridlens_fhmm;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::fhmm::{MeanScores, Score};

/// One use of an appliance.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_run {
    /// The appliance's column.
    pub appliance: u64,
    /// The first row in which it was on.
    pub start: u64,
    /// The row after the last in which it was on.
    pub end: u64,
    /// The energy that it took, if power is in watts.
    pub kwh: f64,
}

/// One appliance's errors, over the rows where truth and estimate are both known. A ratio with nothing to divide by, as
/// for an appliance that never ran, is NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_scores {
    /// The absolute error over the true energy. Always saying zero scores 1.
    pub nmae: f64,
    /// The same, over the rows in which the appliance was on.
    pub on_nmae: f64,
    /// The F1 of on against off, row by row.
    pub f1: f64,
    /// The error of the total energy over the true total; negative when the estimate is too low.
    pub energy_error: f64,
    /// The energy that the sub-meter measured.
    pub true_kwh: f64,
    /// The energy of the estimate.
    pub estimated_kwh: f64,
    /// The absolute error of power, added up over time.
    pub error_kwh: f64,
    /// The rows in which the appliance was on.
    pub n_on_rows: u64,
}

/// Finds the runs in `n` rows of decoded `watts`, by appliance and then by time. A run is a stretch at or above the
/// appliance's `on_watts`, joined across pauses of up to 20 minutes.
///
/// `*n_runs` becomes their number, even if `runs` is too small. To ask for that alone, pass NULL and 0 for `runs`. Pass
/// `sizeof *runs` as `run_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_runs(
    model: *const gridlens_fhmm,
    watts: *const f64,
    n: usize,
    runs: *mut gridlens_fhmm_run,
    runs_len: usize,
    run_size: usize,
    n_runs: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let n_runs = args.value(n_runs, 0, "n_runs")?;
        let model = &args.handle(model, "model")?.0;
        let found = model.runs(args.matrix(watts, n, model.names().len(), "watts")?)?;
        *n_runs = found.iter().map(Vec::len).sum();
        if runs.is_null() && runs_len == 0 {
            return Ok(());
        }
        let mut records = args.records(runs, runs_len, run_size, *n_runs, "runs")?;
        let found = found.iter().zip(0..).flat_map(|(runs, appliance)| runs.iter().map(move |run| (appliance, run)));
        for (index, (appliance, run)) in found.enumerate() {
            let (start, end) = (run.samples.start as u64, run.samples.end as u64);
            records.set(index, gridlens_fhmm_run { appliance, start, end, kwh: run.kwh });
        }
        Ok(())
    })
}

/// Scores `n` rows of decoded `watts` against `truth`, the sub-meters, which have the same shape. `scores` gets one for
/// each appliance; pass `sizeof *scores` as `scores_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_evaluate(
    model: *const gridlens_fhmm,
    truth: *const f64,
    watts: *const f64,
    n: usize,
    scores: *mut gridlens_fhmm_scores,
    scores_len: usize,
    scores_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let width = model.names().len();
        let (truth, watts) = (args.matrix(truth, n, width, "truth")?, args.matrix(watts, n, width, "watts")?);
        let mut records = args.records(scores, scores_len, scores_size, width, "scores")?;
        for (column, score) in model.score(truth, watts)?.into_iter().enumerate() {
            let record = gridlens_fhmm_scores {
                nmae: score.nmae,
                on_nmae: score.on_nmae,
                f1: score.f1,
                energy_error: score.energy_error,
                true_kwh: score.true_kwh,
                estimated_kwh: score.estimated_kwh,
                error_kwh: score.error_kwh,
                n_on_rows: score.on_samples,
            };
            records.set(column, record);
        }
        Ok(())
    })
}

/// The plain means of some `gridlens_fhmm_scores`. They are NaN if no appliance counts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_means {
    /// The mean of `nmae`.
    pub nmae: f64,
    /// The mean of `f1`.
    pub f1: f64,
    /// The number of scores that counted.
    pub n_appliances: u64,
}

/// Averages `n` scores from `gridlens_fhmm_evaluate`, of one home or several. An appliance that was on for under 20
/// minutes is left out, as its ratios say little. Pass `sizeof *scores` and `sizeof *means` as the sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_mean_scores(
    model: *const gridlens_fhmm,
    scores: *const gridlens_fhmm_scores,
    n: usize,
    scores_size: usize,
    means: *mut gridlens_fhmm_means,
    means_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let scores = args.input_records(scores, n, scores_size, "scores")?.map(|score| Score {
            nmae: score.nmae,
            on_nmae: score.on_nmae,
            f1: score.f1,
            energy_error: score.energy_error,
            true_kwh: score.true_kwh,
            estimated_kwh: score.estimated_kwh,
            error_kwh: score.error_kwh,
            on_samples: score.n_on_rows,
        });
        let mut means = args.records(means, 1, means_size, 1, "means")?;
        let MeanScores { nmae, f1, appliances } = MeanScores::new(scores, model.period_ms());
        means.set(0, gridlens_fhmm_means { nmae, f1, n_appliances: appliances as u64 });
        Ok(())
    })
}
