//! Independent rows.

use gridlens::Control;
use gridlens::anomaly::monitor::{Budget, Model, Options, Reason, Verdict};
use gridlens::base::Rng;
use ndarray::{Array2, ArrayView2, array, s};

use crate::names;
use crate::plants::with_gaps;

/// A pump's status, its flow, and two readings that follow neither.
fn pumps(rows: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    let row = |_| {
        let is_on = f64::from(rng.unit() < 0.6);
        [is_on, is_on * (90.0 + rng.normal()), 20.0 + rng.normal(), 5.0 + rng.normal()]
    };
    Array2::from((0..rows).map(row).collect::<Vec<_>>())
}

fn fit(rows: ArrayView2<f64>, budget: f64) -> Model {
    let options = Options { false_alarms: Budget::PerThousandRows(budget), ..Options::default() };
    Model::fit(None, rows, &names(rows.ncols()), &options, Control::NONE).unwrap()
}

fn judge(model: &Model, rows: ArrayView2<f64>) -> Vec<Verdict> {
    model.run(None, rows, Control::NONE).unwrap()
}

#[test]
fn usual_values_that_do_not_agree_are_flagged_also_after_a_history_with_gaps() {
    let nan = f64::NAN;
    let rows = array![
        [1.0, 90.0, 20.0, 5.0],
        [0.0, 90.0, 20.0, 5.0],
        [1.0, 90.0, 35.0, nan],
        [nan, 90.0, 20.0, nan],
        [1.0, 90.0, 20.0, -9999.0],
        [nan, nan, nan, nan],
    ];
    for history in [pumps(2000, 1), with_gaps(pumps(2000, 1), 0.1)] {
        let verdicts = judge(&fit(history.view(), 1.0), rows.view());
        let reasons: Vec<Reason> = verdicts.iter().map(|verdict| verdict.reason).collect();
        use Reason::*;
        assert_eq!(reasons, [Ordinary, OutOfLine, TooHigh, Ordinary, ErrorCode, Empty]);
        assert!(verdicts[1].tag < Some(2) && verdicts[2].tag == Some(2) && verdicts[4].tag == Some(3));
        assert!(verdicts[5].score.is_nan() && (verdicts[4].expected - 5.0).abs() < 0.3);
    }
}

#[test]
fn the_budget_is_the_number_of_healthy_rows_that_are_flagged() {
    let rows = pumps(14_000, 2);
    let verdicts = judge(&fit(rows.slice(s![..4000, ..]), 20.0), rows.slice(s![4000.., ..]));
    let flagged = verdicts.iter().filter(|verdict| verdict.alarm).count();
    assert!((120..260).contains(&flagged), "{flagged} of 10,000");
}
