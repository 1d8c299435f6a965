//! Alarms and evaluations of verdicts that are written out by hand.

use gridlens::anomaly::monitor::{Change, Incident, Reason, Verdict, alarms, evaluate};
use gridlens::{Control, ErrorKind};

fn verdicts() -> Vec<Verdict> {
    use Reason::*;
    let rows = [
        (0.2, None, Ordinary),
        (1.5, Some(4), Jumped),
        (4.0, Some(2), Frozen),
        (f64::NAN, Some(2), TooHigh),
        (0.5, Some(2), TooHigh),
        (0.5, Some(7), Restless),
        (0.5, Some(0), Restless),
        (0.2, None, Ordinary),
        (0.9, None, Ordinary),
        (3.5, Some(1), ErrorCode),
    ];
    let verdict = |(score, tag, reason): (_, Option<usize>, _)| Verdict {
        score,
        alarm: tag.is_some(),
        change: Change::None,
        tag,
        reason,
        expected: f64::NAN,
    };
    rows.map(verdict).to_vec()
}

#[test]
fn an_alarm_has_its_rows_its_peak_and_its_tags_by_how_often_they_are_blamed() {
    let found: Vec<_> = alarms(&verdicts(), Control::NONE).unwrap();
    let found: Vec<_> =
        found.iter().map(|it| (it.first_row, it.last_row, it.peak, it.tags, it.reason, it.is_open)).collect();
    let first = (1, 6, 4.0, [Some(2), Some(4), Some(7)], Reason::TooHigh, false);
    assert_eq!(found, [first, (9, 9, 3.5, [Some(1), None, None], Reason::ErrorCode, true)]);
}

#[test]
fn an_incident_is_caught_only_by_an_alarm_that_starts_in_it() {
    let times_ms: Vec<i64> = (0..10).map(|row| 10 * row).collect();
    let incidents = [(20, 40), (75, 99), (200, 300)].map(|(from_ms, to_ms)| Incident { from_ms, to_ms });
    let found = evaluate(&times_ms, &verdicts(), &incidents, Control::NONE).unwrap();
    let outcomes: Vec<_> = found.outcomes.iter().map(|it| (it.rows, it.alarm_rows, it.delay_ms, it.tags[0])).collect();
    assert_eq!(outcomes, [(3, 3, None, Some(2)), (2, 1, Some(15), Some(1)), (0, 0, None, None)]);
    assert_eq!((found.caught, found.false_alarms, found.false_alarm_rate), (1, 1, 200.0));
    assert_eq!((found.healthy_rows, found.covered, found.standing), (5, 0.8, 0.6));
    // The scores 4, none, 0.5, 0.9 and 3.5 against the healthy 0.2, 0.2, 0.5, 0.5 and 1.5.
    assert_eq!(found.auc, (5.0 + 0.0 + 3.0 + 4.0 + 5.0) / 25.0);

    assert!(evaluate(&times_ms, &verdicts(), &[], Control::NONE).unwrap().auc.is_nan());
    let backwards = evaluate(&times_ms, &verdicts(), &[Incident { from_ms: 2, to_ms: 1 }], Control::NONE);
    assert_eq!(backwards.unwrap_err().kind(), ErrorKind::BadData);
}
