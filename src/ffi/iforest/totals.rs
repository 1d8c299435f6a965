//! Isolation forest: counting verdicts.

use super::model::gridlens_iforest;
use super::score::{
    GRIDLENS_IFOREST_REASON_EMPTY, GRIDLENS_IFOREST_REASON_ISOLATED, GRIDLENS_IFOREST_REASON_ORDINARY,
    GRIDLENS_IFOREST_REASON_OUT_OF_RANGE, gridlens_iforest_verdict,
};
use crate::anomaly::{Blame, Reason, Totals, Verdict};
use crate::base::fail;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// How many rows got each kind of verdict.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_iforest_total {
    /// The rows that are anomalies.
    pub anomalies: u64,
    /// The rows that had no value, and so no score.
    pub empty_rows: u64,
    /// The ordinary rows in each hundredth of the score.
    pub ordinary_by_score: [u64; 100],
    /// The anomalies in each hundredth of the score.
    pub anomalies_by_score: [u64; 100],
}

/// The anomalies for which one column is most to blame.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_iforest_blame {
    /// Those with a high score.
    pub isolated: u64,
    /// Those in which the column was out of range.
    pub out_of_range: u64,
}

/// Counts `n` verdicts from `gridlens_iforest_judge`. `blame` gets a record for each column. Pass `sizeof *verdicts`,
/// `sizeof *total` and `sizeof *blame` as the sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_iforest_totals(
    model: *const gridlens_iforest,
    verdicts: *const gridlens_iforest_verdict,
    n: usize,
    verdict_size: usize,
    total: *mut gridlens_iforest_total,
    total_size: usize,
    blame: *mut gridlens_iforest_blame,
    blame_len: usize,
    blame_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let mut found = Totals::new(&args.handle(model, "model")?.0);
        let verdicts = args.input_records(verdicts, n, verdict_size, "verdicts")?;
        let mut total = args.records(total, 1, total_size, 1, "total")?;
        let mut blame = args.records(blame, blame_len, blame_size, found.blame.len(), "blame")?;
        for (row, gridlens_iforest_verdict { score, reason, column, .. }) in verdicts.enumerate() {
            let column = usize::try_from(column).unwrap_or(usize::MAX);
            let reason = match reason {
                GRIDLENS_IFOREST_REASON_ORDINARY => Reason::Ordinary,
                GRIDLENS_IFOREST_REASON_EMPTY => Reason::Empty,
                GRIDLENS_IFOREST_REASON_ISOLATED => Reason::Isolated { column },
                GRIDLENS_IFOREST_REASON_OUT_OF_RANGE => Reason::OutOfRange { column },
                other => fail!(BadData, "verdict {row}: {other} is not a GRIDLENS_IFOREST_REASON_ constant"),
            };
            found.add(Verdict { score, reason }).map_err(|error| error.within(format_args!("verdict {row}")))?;
        }
        let Totals { anomalies, empty_rows, ordinary_by_score, anomalies_by_score, .. } = found;
        total.set(0, gridlens_iforest_total { anomalies, empty_rows, ordinary_by_score, anomalies_by_score });
        for (column, Blame { isolated, out_of_range }) in found.blame.into_iter().enumerate() {
            blame.set(column, gridlens_iforest_blame { isolated, out_of_range });
        }
        Ok(())
    })
}
