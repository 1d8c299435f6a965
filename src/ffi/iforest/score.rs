//! Isolation forest: scoring rows.

use super::model::gridlens_iforest;
use crate::anomaly::{Reason, Verdict};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Scores `n_rows` rows from 0 to 1. Larger is stranger, and 0.5 or less is ordinary.
///
/// One row allocates nothing. A batch is several times faster for each row, and gives the same bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_score(
    model: *const gridlens_iforest,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    scores: *mut f64,
    scores_len: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let scores = args.output(scores, scores_len, n_rows, "scores")?;
        model.score_into(rows, scores, args.control(control)?)
    })
}

/// The row is no anomaly.
pub const GRIDLENS_IFOREST_REASON_ORDINARY: u32 = 0;
/// Every value is missing, so there is no verdict.
pub const GRIDLENS_IFOREST_REASON_EMPTY: u32 = 1;
/// The score is above the threshold.
pub const GRIDLENS_IFOREST_REASON_ISOLATED: u32 = 2;
/// A value lies more than a whole range outside its column's training range, whatever the score.
pub const GRIDLENS_IFOREST_REASON_OUT_OF_RANGE: u32 = 3;

/// What a forest says of a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_iforest_verdict {
    /// As from `gridlens_iforest_score`.
    pub score: f64,
    /// 1 for an anomaly, else 0.
    pub anomaly: u32,
    /// A `GRIDLENS_IFOREST_REASON_` constant.
    pub reason: u32,
    /// For an anomaly, the column that is most to blame; else -1.
    pub column: i64,
}

impl From<Verdict> for gridlens_iforest_verdict {
    fn from(verdict: Verdict) -> Self {
        let (reason, column) = match verdict.reason {
            Reason::Ordinary => (GRIDLENS_IFOREST_REASON_ORDINARY, -1),
            Reason::Empty => (GRIDLENS_IFOREST_REASON_EMPTY, -1),
            Reason::Isolated { column } => (GRIDLENS_IFOREST_REASON_ISOLATED, column as i64),
            Reason::OutOfRange { column } => (GRIDLENS_IFOREST_REASON_OUT_OF_RANGE, column as i64),
        };
        Self { score: verdict.score, anomaly: verdict.is_anomaly().into(), reason, column }
    }
}

/// Scores `n_rows` rows, and says which are anomalies and why. Pass `sizeof *verdicts` as `verdict_size`.
///
/// Use this, not the score alone, to raise alarms: trees cannot tell an absurd value from the largest that they saw.
/// One row allocates nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_judge(
    model: *const gridlens_iforest,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    verdicts: *mut gridlens_iforest_verdict,
    verdicts_len: usize,
    verdict_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let mut verdicts = args.records(verdicts, verdicts_len, verdict_size, n_rows, "verdicts")?;
        let control = args.control(control)?;
        if n_rows == 1 {
            verdicts.set(0, model.judge_row(rows.row(0))?.into());
            return control.step(1, 1);
        }
        model
            .judge(rows, control)?
            .into_iter()
            .enumerate()
            .for_each(|(row, verdict)| verdicts.set(row, verdict.into()));
        Ok(())
    })
}

/// Writes each column's share in isolating each row: `n_rows` rows of `n_cols` shares.
///
/// A row's shares add up to 1, or are all 0 when nothing sets it apart. A value that is out of range takes the whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_explain(
    model: *const gridlens_iforest,
    rows: *const f64,
    n_rows: usize,
    n_cols: usize,
    shares: *mut f64,
    shares_len: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let rows = args.matrix(rows, n_rows, n_cols, "rows")?;
        let shares = args.output(shares, shares_len, rows.len(), "shares")?;
        model.explain_into(rows, shares, args.control(control)?)
    })
}
