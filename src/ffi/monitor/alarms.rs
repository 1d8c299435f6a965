//! Monitor: verdicts as alarms, and against known incidents.

use super::verdict::{column_or_none, gridlens_monitor_verdict, reason_code};
use crate::anomaly::monitor::{self, Alarm, Incident, NAMED_TAGS, Outcome, Verdict};
use crate::base::{Control, Result, limits, memory};
use crate::ffi::args::Args;
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The tags that an alarm names.
pub const GRIDLENS_MONITOR_NAMED_TAGS: usize = 3;
const _: () = assert!(GRIDLENS_MONITOR_NAMED_TAGS == NAMED_TAGS);

impl Args {
    /// A copy of the argument `verdicts`.
    unsafe fn verdicts(
        &self,
        verdicts: *const gridlens_monitor_verdict,
        len: usize,
        size: usize,
        control: &Control,
    ) -> Result<Vec<Verdict>> {
        // SAFETY: the contract of `args.rs`.
        let records = unsafe { self.input_records(verdicts, len, size, "verdicts") }?;
        memory::try_collect(records.map(|given| control.check().and_then(|()| given.parse())))
    }
}

/// An unbroken stretch of rows with the alarm on. Rows are numbered from 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_alarm {
    /// Its first row.
    pub first_row: u64,
    /// Its last row.
    pub last_row: u64,
    /// Its highest score.
    pub peak: f64,
    /// The columns that its rows blame, the most often blamed first, and then -1.
    pub tags: [i64; GRIDLENS_MONITOR_NAMED_TAGS],
    /// The reason that was most often given for the first of them.
    pub reason: u32,
    /// 1 if it was still on at the last row.
    pub open: u32,
}

impl From<&Alarm> for gridlens_monitor_alarm {
    fn from(alarm: &Alarm) -> Self {
        Self {
            first_row: alarm.first_row as u64,
            last_row: alarm.last_row as u64,
            peak: alarm.peak,
            tags: alarm.tags.map(column_or_none),
            reason: reason_code(alarm.reason),
            open: alarm.is_open.into(),
        }
    }
}

/// Groups the verdicts on `n_rows` rows into alarms, and sets `*n` to their number. Pass the `sizeof` of each struct.
///
/// To learn the number alone, pass NULL and 0 for `alarms`. There are never more than half of the rows, rounded up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_alarms(
    verdicts: *const gridlens_monitor_verdict,
    n_rows: usize,
    verdict_size: usize,
    alarms: *mut gridlens_monitor_alarm,
    alarms_len: usize,
    alarm_size: usize,
    n: *mut usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let control = args.control(control)?;
        let found = monitor::alarms(&args.verdicts(verdicts, n_rows, verdict_size, control)?, control)?;
        args.list(&found, alarms, alarms_len, alarm_size, n, "alarms")
    })
}

/// How well a monitor did on one run. Rows outside every incident are healthy. A share of no rows is NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_evaluation {
    /// The chance that a row in an incident scores higher than a healthy one: the ROC-AUC. No score counts as 0.
    pub auc: f64,
    /// The incidents in which an alarm starts.
    pub caught: u64,
    /// The alarms that start on a healthy row.
    pub false_alarms: u64,
    /// The same for each 1,000 healthy rows, to compare with the budget.
    pub false_alarm_rate: f64,
    /// The healthy rows.
    pub healthy_rows: u64,
    /// The share of the rows in incidents that are in alarm.
    pub covered: f64,
    /// The share of the healthy rows that are in alarm, those after an incident included.
    pub standing: f64,
}

/// What the monitor made of one incident.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_outcome {
    /// The rows in its span.
    pub rows: u64,
    /// Those of them that are in alarm.
    pub alarm_rows: u64,
    /// The time from its start to the first alarm that starts in it; -1 if it is not caught.
    pub delay_ms: i64,
    /// The highest score of its rows; NaN with none.
    pub peak: f64,
    /// The columns that its rows blame, the most often blamed first, and then -1.
    pub tags: [i64; GRIDLENS_MONITOR_NAMED_TAGS],
    /// The reason that was most often given for the first of them.
    pub reason: u32,
    /// 1 if an alarm starts in it. One that was already on does not count.
    pub caught: u32,
}

impl From<&Outcome> for gridlens_monitor_outcome {
    fn from(outcome: &Outcome) -> Self {
        Self {
            rows: outcome.rows as u64,
            alarm_rows: outcome.alarm_rows as u64,
            delay_ms: outcome.delay_ms.unwrap_or(-1),
            peak: outcome.peak,
            tags: outcome.tags.map(column_or_none),
            reason: reason_code(outcome.reason),
            caught: outcome.delay_ms.is_some().into(),
        }
    }
}

/// Holds the verdicts on `n_rows` rows against `n_incidents` known incidents. Pass the `sizeof` of each struct.
///
/// `times_ms` holds a time for each row, in order; number the rows if they have none. An incident runs from its element
/// of `from_ms` to that of `to_ms`, with both ends. `outcomes` may be NULL, or gets an element for each incident.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_evaluate(
    times_ms: *const i64,
    verdicts: *const gridlens_monitor_verdict,
    n_rows: usize,
    verdict_size: usize,
    from_ms: *const i64,
    to_ms: *const i64,
    n_incidents: usize,
    evaluation: *mut gridlens_monitor_evaluation,
    evaluation_size: usize,
    outcomes: *mut gridlens_monitor_outcome,
    outcomes_len: usize,
    outcome_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let (times_ms, control) = (args.input(times_ms, n_rows, "times_ms")?, args.control(control)?);
        let verdicts = args.verdicts(verdicts, n_rows, verdict_size, control)?;
        let spans = args.input(from_ms, n_incidents, "from_ms")?.iter().zip(args.input(to_ms, n_incidents, "to_ms")?);
        limits::INCIDENTS.check(n_incidents)?;
        let incidents = memory::collect(spans.map(|(&from_ms, &to_ms)| Incident { from_ms, to_ms }))?;
        let mut evaluation = args.records(evaluation, 1, evaluation_size, 1, "evaluation")?;
        let is_wanted = !outcomes.is_null() || outcomes_len > 0;
        let outcomes = is_wanted.then(|| args.records(outcomes, outcomes_len, outcome_size, n_incidents, "outcomes"));
        let outcomes = outcomes.transpose()?;

        let found = monitor::evaluate(times_ms, &verdicts, &incidents, control)?;
        if let Some(mut outcomes) = outcomes {
            found.outcomes.iter().enumerate().for_each(|(at, outcome)| outcomes.set(at, outcome.into()));
        }
        let record = gridlens_monitor_evaluation {
            auc: found.auc,
            caught: found.caught as u64,
            false_alarms: found.false_alarms as u64,
            false_alarm_rate: found.false_alarm_rate,
            healthy_rows: found.healthy_rows as u64,
            covered: found.covered,
            standing: found.standing,
        };
        evaluation.set(0, record);
        Ok(())
    })
}
