use gridlens::anomaly::{Model, Options, Reason};
use gridlens::base::Rng;
use gridlens::{Control, ErrorKind};
use ndarray::{Array2, Axis, array, s};

use crate::allocations::bytes_allocated_by;
use crate::{fit, gaussian, score_bits, try_fit};

fn flagged_share(model: &Model, rows: &Array2<f64>) -> f64 {
    let verdicts = model.judge(rows.view(), Control::NONE).unwrap();
    verdicts.iter().filter(|verdict| verdict.is_anomaly()).count() as f64 / rows.nrows() as f64
}

fn reasons(model: &Model, rows: &Array2<f64>) -> Vec<Reason> {
    model.judge(rows.view(), Control::NONE).unwrap().iter().map(|verdict| verdict.reason).collect()
}

/// The paper's definition, written out over the model's own nodes.
fn score_by_definition(model: &Model, row: &[f64]) -> f64 {
    let c = |n: f64| if n <= 2.0 { n - 1.0 } else { 2.0 * (libm::log(n - 1.0) + 0.5772156649015329 - (n - 1.0) / n) };
    let trees = model.forest().trees();
    let mut total = 0.0;
    for tree in trees {
        let mut node = tree.nodes()[0];
        while let Some(split) = node.split {
            let value = row[split.column];
            let right = if value.is_nan() { split.missing_right } else { value > split.threshold };
            node = tree.nodes()[split.children[usize::from(right)]];
            total += 1.0;
        }
        total += c(node.rows.into());
    }
    libm::pow(2.0, -total / trees.len() as f64 / c(model.forest().sample_rows().into()))
}

#[test]
fn a_row_scores_the_same_bits_alone_and_in_a_batch_and_as_the_paper_defines() {
    for seed in 0..24 {
        let mut rng = Rng::new(seed);
        let mut rows = gaussian(40 + rng.below(700), 1 + rng.below(12), seed);
        // Ties, both zeros and gaps are where a ranked sweep could differ from a walk.
        rows.mapv_inplace(|value| [value, value.round(), f64::NAN][rng.below(7) / 3]);
        rows.column_mut(0).mapv_inplace(|value| if value.is_nan() { 0.5 } else { value });
        let sample_rows = [2, 17, 256, 600][seed as usize % 4];
        let model =
            try_fit(&rows, &Options { trees: 1 + rng.below(30), sample_rows, seed, ..Options::default() }).unwrap();
        for (mut row, tree) in rows.rows_mut().into_iter().zip(model.forest().trees()) {
            if let Some(split) = tree.nodes()[0].split {
                row[split.column] = split.threshold;
            }
        }
        for (row, score) in rows.rows().into_iter().zip(model.score(rows.view(), Control::NONE).unwrap()) {
            assert_eq!(model.judge_row(row).unwrap().score.to_bits(), score.to_bits());
            assert!((score - score_by_definition(&model, &row.to_vec())).abs() < 1e-12);
        }
    }
}

#[test]
fn threads_and_memory_layout_change_no_bit() {
    let (rows, names) = (gaussian(50_000, 3, 1), ["x0", "x1", "x2"]);
    let (model, control) = (fit(&rows), Control::new(3));
    let threaded = Model::fit(rows.view(), &names, &Options::default(), &control).unwrap();
    assert_eq!(threaded.save().unwrap(), model.save().unwrap());
    assert_eq!(control.progress(), 1.0);
    let by_column = rows.t().as_standard_layout().into_owned().reversed_axes();
    let expected = model.score(rows.view(), Control::NONE).unwrap();
    assert_eq!(model.score(by_column.view(), &control).unwrap(), expected);
    assert_eq!(model.score(by_column.slice(s![..3, ..]), &control).unwrap(), expected[..3]);
    control.cancel();
    assert_eq!(model.score(rows.view(), &control).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn one_row_of_256_columns_is_judged_without_allocating() {
    let model = fit(&gaussian(100, 256, 1));
    let (rows, mut score) = (Array2::from_elem((1, 256), 3.0), [0.0]);
    let bytes = bytes_allocated_by(|| {
        model.score_into(rows.view(), &mut score, Control::NONE).unwrap();
        assert!(matches!(model.judge_row(rows.row(0)).unwrap().reason, Reason::Isolated { .. }));
    });
    assert_eq!(bytes, 0);
}

#[test]
fn planted_outliers_are_flagged_with_their_column() {
    let mut rows = gaussian(999, 3, 2);
    for row in 0..9 {
        rows[[row, row % 3]] = 8.0 + row as f64 / 2.0;
    }
    let model = try_fit(&rows, &Options { contamination: Some(0.03), ..Options::default() }).unwrap();
    assert_eq!(reasons(&model, &rows)[..3], [0, 1, 2].map(|column| Reason::Isolated { column }));
    let mut shares = [0.0; 3];
    model.explain_into(rows.slice(s![1..2, ..]), &mut shares, Control::NONE).unwrap();
    assert!(shares[1] > 0.6 && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-12, "{shares:?}");
}

#[test]
fn by_default_at_most_two_percent_of_clean_rows_are_flagged() {
    for (n_rows, n_columns) in [(30, 3), (80, 1), (300, 6), (5000, 1), (5000, 6), (5000, 40)] {
        let shares =
            (0..8).map(|seed| flagged_share(&fit(&gaussian(n_rows, n_columns, seed)), &gaussian(2000, n_columns, 99)));
        let share = shares.sum::<f64>() / 8.0;
        assert!(share <= 0.02, "{share} of rows are flagged after {n_rows} rows of {n_columns}");
    }
}

#[test]
fn a_stated_contamination_flags_that_share_of_the_training_rows() {
    let rows = gaussian(1000, 4, 3);
    let model = try_fit(&rows, &Options { contamination: Some(0.29), ..Options::default() }).unwrap();
    assert_eq!(flagged_share(&model, &rows), 0.29);
    assert_eq!(flagged_share(&model.calibrate(rows.view(), Some(0.05), Control::NONE).unwrap(), &rows), 0.05);
}

#[test]
fn a_feature_of_1e9_is_always_flagged_as_out_of_range() {
    let model = fit(&gaussian(1000, 20, 4));
    let mut rows = gaussian(200, 20, 5);
    rows.column_mut(7).fill(1e9);
    assert_eq!(reasons(&model, &rows), [Reason::OutOfRange { column: 7 }; 200]);
}

#[test]
fn an_absurd_value_in_the_training_data_does_not_blind_the_guard() {
    let mut rows = gaussian(5000, 20, 4);
    rows.column_mut(3).fill(0.0);
    (rows[[0, 7]], rows[[1, 7]], rows[[2, 3]]) = (1e9, -9999.0, 1.0);
    let model = fit(&rows);
    assert_eq!(reasons(&model, &rows)[..2], [Reason::OutOfRange { column: 7 }; 2]);
    assert_eq!(model.ranges()[3], Some((0.0, 1.0)));
    let clean = rows.column(0);
    assert_eq!(model.ranges()[0], Some((clean.fold(0.0, |a, &b| b.min(a)), clean.fold(0.0, |a, &b| b.max(a)))));
}

#[test]
fn the_range_guard_starts_one_whole_range_outside() {
    let model = fit(&array![[10.0], [12.0], [14.0]]);
    let out = Reason::OutOfRange { column: 0 };
    assert_eq!(reasons(&model, &array![[5.9], [6.0], [18.0], [18.1]]), [out, Reason::Ordinary, Reason::Ordinary, out]);
}

#[test]
fn constant_data_makes_nothing_anomalous() {
    let rows = Array2::from_elem((500, 3), 230.0);
    for contamination in [None, Some(0.1)] {
        let model = try_fit(&rows, &Options { contamination, ..Options::default() }).unwrap();
        assert_eq!(model.score(rows.view(), Control::NONE).unwrap(), [0.5; 500]);
        assert_eq!(flagged_share(&model, &rows), 0.0);
    }
}

#[test]
fn registers_that_differ_only_past_single_precision_still_separate() {
    let mut rows = gaussian(500, 1, 6) + 1e12;
    rows[[0, 0]] = 1e12 + 20.0;
    assert!(fit(&rows).judge_row(rows.row(0)).unwrap().score > 0.7);
}

#[test]
fn the_widest_finite_range_still_splits() {
    let mut rows = gaussian(300, 1, 6);
    (rows[[0, 0]], rows[[1, 0]]) = (f64::MAX, f64::MIN);
    assert!(fit(&rows).score(rows.view(), Control::NONE).unwrap()[..2].iter().all(|&score| score > 0.7));
}

#[test]
fn a_gap_is_no_anomaly_and_an_empty_row_has_no_verdict() {
    let mut rows = gaussian(3000, 4, 7);
    rows.slice_mut(s![..;5, 1]).fill(f64::NAN);
    rows.column_mut(3).fill(f64::NAN);
    rows.row_mut(0).fill(f64::NAN);
    rows.row_mut(5).assign(&array![9.0, f64::NAN, -9.0, f64::NAN]);
    let model = fit(&rows);
    let verdicts = model.judge(rows.view(), Control::NONE).unwrap();
    assert!(verdicts[0].score.is_nan() && verdicts[0].reason == Reason::Empty);
    assert!(verdicts[5].is_anomaly());
    assert!(flagged_share(&model, &rows.slice(s![..;5, ..]).to_owned()) < 0.01);
    assert_eq!(model.ranges()[3], None);
}

#[test]
fn a_bound_forest_takes_columns_in_the_callers_order() {
    let mut rows = gaussian(400, 3, 8);
    let model = fit(&rows);
    rows[[0, 2]] = 1e9;
    let (bound, reordered) = (model.bind(&[" X2", "x0", "x1"]).unwrap(), rows.select(Axis(1), &[2, 0, 1]));
    assert_eq!(score_bits(&bound, &reordered), score_bits(&model, &rows));
    assert_eq!(reasons(&bound, &reordered)[0], Reason::OutOfRange { column: 0 });
    assert!(model.bind(&["x0", "x1", "volts"]).unwrap_err().message().contains("\"x2\""));
}

#[test]
fn bad_input_is_named() {
    let mut rows = gaussian(50, 2, 9);
    let model = fit(&rows);
    let refused = |rows: &Array2<f64>, options| try_fit(rows, &options).unwrap_err().to_string();
    assert!(refused(&rows, Options { trees: 0, ..Options::default() }).contains("tree"));
    assert!(refused(&rows, Options { trees: 1 << 30, ..Options::default() }).contains("limit"));
    assert!(
        refused(&rows, Options { contamination: Some(0.7), ..Options::default() }).contains("contamination is 0.7")
    );
    assert!(refused(&gaussian(1, 2, 0), Options::default()).contains("at least 2 rows"));
    assert!(model.score(gaussian(5, 3, 0).view(), Control::NONE).unwrap_err().message().contains("3 columns"));
    rows[[41, 1]] = f64::NEG_INFINITY;
    assert_eq!(refused(&rows, Options::default()), "row 41 is infinite in column \"x1\"; a missing value is NaN");
    assert_eq!(model.score(rows.view(), Control::NONE).unwrap_err().kind(), ErrorKind::BadData);
}
