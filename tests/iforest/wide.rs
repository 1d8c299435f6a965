//! A forest that is bound to more columns than its own, and the totals of its verdicts.

use gridlens::Control;
use gridlens::anomaly::{Blame, Model, Reason, Totals, Verdict};
use ndarray::{Array2, Axis};

use crate::allocations::bytes_allocated_by;
use crate::common::hostile_copies;
use crate::{fit, gaussian, score_bits};

/// Where a historian's 1,000 columns have `x0`, `x1` and `x2`.
const POSITIONS: [usize; 3] = [700, 3, 999];

fn bound(model: &Model) -> Model {
    let mut names: Vec<&str> = (0..1000).map(|column| ["", "spare", "tag"][column % 3]).collect();
    POSITIONS.into_iter().zip(["x0", "X1", "x_2"]).for_each(|(column, name)| names[column] = name);
    model.bind(&names).unwrap()
}

fn widened(rows: &Array2<f64>) -> Array2<f64> {
    let junk = [f64::INFINITY, f64::NAN, 1e300, 0.0];
    let mut wide = Array2::from_shape_fn((rows.nrows(), 1000), |(row, column)| junk[(row + column) % 4]);
    POSITIONS.into_iter().zip(rows.columns()).for_each(|(column, values)| wide.column_mut(column).assign(&values));
    wide
}

#[test]
fn other_columns_change_no_result_and_are_kept_in_the_file() {
    let mut rows = gaussian(300, 3, 40);
    let model = fit(&rows);
    rows[[0, 1]] = 1e9;
    rows.row_mut(1).fill(f64::NAN);
    rows.row_mut(2).assign(&ndarray::array![5.0, 2.0, 2.0]);
    let (wide, loaded) = (widened(&rows), Model::load(&bound(&model).save().unwrap()).unwrap());
    let expected = model.judge(rows.view(), Control::NONE).unwrap();
    assert!(matches!(expected[2].reason, Reason::Isolated { .. }));
    for bound in [bound(&model), loaded] {
        assert_eq!(
            (bound.columns().len(), &bound.columns()[1], bound.used_columns()),
            (1000, "spare", vec!["X1", "x0", "x_2"])
        );
        assert_eq!(score_bits(&bound, &wide), score_bits(&model, &rows));
        for (row, expected) in wide.rows().into_iter().zip(&expected) {
            let moved = match expected.reason {
                Reason::Isolated { column } => Reason::Isolated { column: POSITIONS[column] },
                Reason::OutOfRange { column } => Reason::OutOfRange { column: POSITIONS[column] },
                other => other,
            };
            assert_eq!(bytes_allocated_by(|| assert_eq!(bound.judge_row(row).unwrap().reason, moved)), 0);
        }
        let (mut shares, row) = (vec![9.0; 1000], wide.select(Axis(0), &[2]));
        bound.explain_into(row.view(), &mut shares, Control::NONE).unwrap();
        assert!((POSITIONS.map(|column| shares[column]).iter().sum::<f64>() - 1.0).abs() < 1e-12 && shares[0] == 0.0);
        assert_eq!(bound.bind(&["x0", "x1", "x2"]).unwrap().save().unwrap(), model.save().unwrap());
    }
}

#[test]
fn only_its_own_columns_are_checked_and_get_a_range() {
    let rows = gaussian(100, 3, 41);
    let (model, mut wide) = (fit(&rows), widened(&rows));
    let calibrated = bound(&model).calibrate(wide.view(), None, Control::NONE).unwrap();
    assert_eq!((calibrated.ranges()[700], calibrated.ranges()[2]), (model.ranges()[0], None));
    assert_eq!(calibrated.threshold(), model.threshold());
    wide[[5, 3]] = f64::INFINITY;
    let refusal = calibrated.score(wide.view(), Control::NONE).unwrap_err();
    assert_eq!(refusal.message(), "row 5 is infinite in column \"X1\"; a missing value is NaN");
}

#[test]
fn a_damaged_list_of_ignored_columns_is_refused_or_usable() {
    let model = fit(&ndarray::array![[0.0], [1.0]]);
    let names: Vec<String> = (0..300).map(|column| format!("x{column}")).rev().collect();
    let models: Vec<Model> = hostile_copies(&model.bind(&names).unwrap().save().unwrap(), 300)
        .filter_map(|file| Model::load(&file).ok())
        .collect();
    assert!((1..300).contains(&models.len()));
    for model in models {
        model.judge(Array2::ones((1, model.columns().len())).view(), Control::NONE).unwrap();
    }
}

#[test]
fn verdicts_are_counted_by_score_and_by_column() {
    let mut totals = Totals::new(&fit(&gaussian(10, 2, 42)));
    let verdicts = [
        (0.405, Reason::Ordinary),
        (0.409, Reason::OutOfRange { column: 1 }),
        (1.0, Reason::Isolated { column: 1 }),
        (f64::NAN, Reason::Empty),
    ];
    verdicts.into_iter().for_each(|(score, reason)| totals.add(Verdict { score, reason }).unwrap());
    assert!(totals.add(Verdict { score: 0.9, reason: Reason::Isolated { column: 2 } }).is_err());
    assert!(totals.add(Verdict { score: f64::NAN, reason: Reason::Ordinary }).is_err());
    assert_eq!((totals.rows, totals.anomalies, totals.empty_rows), (4, 2, 1));
    assert_eq!([totals.ordinary_by_score[40], totals.anomalies_by_score[40], totals.anomalies_by_score[99]], [1; 3]);
    assert_eq!(totals.blame, [Blame::default(), Blame { isolated: 1, out_of_range: 1 }]);
}
