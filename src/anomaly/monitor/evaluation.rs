//! Holds verdicts against known incidents. Rows outside every incident are *healthy*.

use super::alarms::{NAMED_TAGS, Tally};
use super::clock::check_order;
use super::verdict::{Reason, Verdict};
use crate::base::resample::check_time;
use crate::base::{Control, Result, ensure, limits, memory, sort};

/// Under a millisecond of verdicts.
const POLL_ROWS: usize = 4096;

/// A span in which something is known to be wrong. It includes both of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incident {
    /// Its start.
    pub from_ms: i64,
    /// Its end.
    pub to_ms: i64,
}

/// What the monitor made of one incident.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The rows in its span.
    pub rows: usize,
    /// Those of them that are in alarm.
    pub alarm_rows: usize,
    /// The time from its start to the first alarm that starts in it. With none, it is not *caught*: an alarm that was
    /// already on does not count.
    pub delay_ms: Option<i64>,
    /// The highest score of its rows; NaN with none.
    pub peak: f64,
    /// The columns that its rows blame, the most often blamed first.
    pub tags: [Option<usize>; NAMED_TAGS],
    /// The reason that was most often given for the first of them.
    pub reason: Reason,
}

/// How well a monitor did on one run. A share of no rows is NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The chance that a row in an incident scores higher than a healthy one: the ROC-AUC. No score counts as 0.
    pub auc: f64,
    /// The incidents in which an alarm starts.
    pub caught: usize,
    /// The alarms that start on a healthy row.
    pub false_alarms: usize,
    /// The same for each 1,000 healthy rows, to compare with the budget.
    pub false_alarm_rate: f64,
    /// The rows outside every incident.
    pub healthy_rows: usize,
    /// The share of the rows in incidents that are in alarm.
    pub covered: f64,
    /// The share of the healthy rows that are in alarm, those after an incident included.
    pub standing: f64,
    /// One for each incident, in their order.
    pub outcomes: Vec<Outcome>,
}

/// Judges the verdicts on rows at `times_ms`, which must be in order. For rows with no times, number them instead.
pub fn evaluate(
    times_ms: &[i64],
    verdicts: &[Verdict],
    incidents: &[Incident],
    control: &Control,
) -> Result<Evaluation> {
    check_order(times_ms, verdicts.len(), control)?;
    limits::INCIDENTS.check(incidents.len())?;
    let starts = |row: usize| verdicts[row].alarm && (row == 0 || !verdicts[row - 1].alarm);
    let (mut is_faulty, mut tally) = (memory::filled(false, verdicts.len())?, Tally::default());
    let mut outcomes = memory::with_capacity(incidents.len())?;
    for (number, &Incident { from_ms, to_ms }) in incidents.iter().enumerate() {
        control.part(0.0, 0.3).step(number, incidents.len())?;
        check_time(from_ms).and(check_time(to_ms)).map_err(|error| error.within(format_args!("incident {number}")))?;
        ensure!(from_ms <= to_ms, BadData, "incident {number} ends before it starts");
        let rows = times_ms.partition_point(|&ms| ms < from_ms)..times_ms.partition_point(|&ms| ms <= to_ms);
        let (mut alarm_rows, mut delay_ms, mut peak) = (0, None, f64::NAN);
        for row in rows.clone() {
            if row.is_multiple_of(POLL_ROWS) {
                control.check()?;
            }
            (is_faulty[row], peak) = (true, peak.max(verdicts[row].score));
            delay_ms = delay_ms.or(starts(row).then(|| times_ms[row] - from_ms));
            alarm_rows += usize::from(verdicts[row].alarm);
            tally.add(&verdicts[row])?;
        }
        let (tags, reason) = tally.take();
        outcomes.push(Outcome { rows: rows.len(), alarm_rows, delay_ms, peak, tags, reason });
    }

    // Each pair holds the figure for healthy rows, and then for the others.
    let faulty_rows = is_faulty.iter().filter(|&&is_faulty| is_faulty).count();
    let (rows, mut in_alarm, mut false_alarms) = ([verdicts.len() - faulty_rows, faulty_rows], [0, 0], 0);
    let mut scores = [memory::with_capacity(rows[0])?, memory::with_capacity(rows[1])?];
    control.walk(verdicts.iter().zip(&is_faulty).enumerate(), |(row, (verdict, &is_faulty))| {
        scores[usize::from(is_faulty)].push(if verdict.score.is_nan() { 0.0 } else { verdict.score });
        in_alarm[usize::from(is_faulty)] += usize::from(verdict.alarm);
        false_alarms += usize::from(!is_faulty && starts(row));
    })?;
    let [healthy, faulty] = scores;
    Ok(Evaluation {
        auc: auc(healthy, faulty, &control.part(0.3, 1.0))?,
        caught: outcomes.iter().filter(|outcome| outcome.delay_ms.is_some()).count(),
        false_alarms,
        false_alarm_rate: 1000.0 * false_alarms as f64 / rows[0] as f64,
        healthy_rows: rows[0],
        covered: in_alarm[1] as f64 / rows[1] as f64,
        standing: in_alarm[0] as f64 / rows[0] as f64,
        outcomes,
    })
}

/// The share of pairs in which the faulty row scores higher, with ties as half.
fn auc(mut healthy: Vec<f64>, mut faulty: Vec<f64>, control: &Control) -> Result<f64> {
    sort(&mut healthy, control)?;
    control.step(1, 2)?;
    sort(&mut faulty, control)?;
    let (mut below, mut not_above, mut half_wins) = (0, 0, 0.0);
    control.walk(&faulty, |score| {
        below += healthy[below..].iter().take_while(|&other| other < score).count();
        not_above += healthy[not_above..].iter().take_while(|&other| other <= score).count();
        half_wins += (below + not_above) as f64;
    })?;
    control.step(1, 1).map(|()| half_wins / (2.0 * healthy.len() as f64 * faulty.len() as f64))
}
