//! Probabilities, verdicts and evaluation with a fitted model.

use gridlens::Control;
use gridlens::diagnosis::{Evaluation, Examples, Model, Options};
use ndarray::{Array2, Axis, array};

use crate::allocations::bytes_allocated_by;
use crate::machines::{COLUMNS, MODELS, Machines, predict, rounds};

#[test]
fn a_row_gets_the_same_bits_alone_in_any_batch_and_on_any_threads() {
    let mut rows = Machines::new(2100, 3, 20).rows;
    rows.iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    for model in &*MODELS {
        let batch = predict(model, &rows);
        assert_eq!(model.predict(rows.view(), &Control::new(3)).unwrap(), batch);
        assert!(batch.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-12));
        for size in [1, 5] {
            for (rows, expected) in
                rows.axis_chunks_iter(Axis(0), size).zip(batch.axis_chunks_iter(Axis(0), size)).take(60)
            {
                assert_eq!(model.predict(rows, Control::NONE).unwrap(), expected);
            }
        }
    }
}

#[test]
fn one_row_of_256_columns_and_32_classes_allocates_nothing() {
    let names = |count: usize| (0..count).map(|index| format!("n{index}")).collect::<Vec<_>>();
    let (rows, labels) =
        (Array2::from_shape_fn((64, 256), |(row, _)| (row / 2) as f64), Vec::from_iter((0..64).map(|row| row / 2)));
    let wide =
        Model::fit(&Examples::new(rows.view(), &names(256), &labels, &names(32)), &rounds(2), Control::NONE).unwrap();
    for model in MODELS.iter().chain([&wide]) {
        let (row, mut probabilities) = (Array2::ones((1, model.columns().len())), vec![0.0; model.classes().len()]);
        let diagnose = || {
            model.predict_into(row.view(), &mut probabilities, Control::NONE).unwrap();
            assert!(model.decide(&probabilities).unwrap().is_some());
        };
        assert_eq!(bytes_allocated_by(diagnose), 0);
    }
}

#[test]
fn reordered_columns_and_classes_give_the_same_answers_and_are_kept_in_the_file() {
    let rows = Machines::new(50, 3, 21).rows;
    for model in &*MODELS {
        let bound = model.bind(&["supply", "noise", "heat", "drive"]).unwrap();
        let bound = bound.bind(&["Noise", " heat ", "supply", "drive"]).unwrap();
        let bound = Model::load(&bound.bind_classes(&["stuck", "healthy", "hot"]).unwrap().save().unwrap()).unwrap();
        let expected = predict(model, &rows).select(Axis(1), &[2, 0, 1]);
        assert_eq!(predict(&bound, &rows.select(Axis(1), &[3, 0, 2, 1])), expected);
        assert_eq!((bound.healthy(), &bound.columns()[1]), (Some(1), "heat"));
        assert_eq!((bound.signals()[1], bound.class_rows()[0]), (model.signals()[0], model.class_rows()[2]));
    }
}

#[test]
fn a_row_with_nothing_in_it_gets_no_verdict() {
    for model in &*MODELS {
        let probabilities = predict(model, &array![[f64::NAN; 4], [3.0, f64::NAN, f64::NAN, f64::NAN]]);
        assert!(probabilities.row(0).iter().all(|probability| probability.is_nan()));
        let verdicts = [0, 1].map(|row| model.decide(probabilities.row(row).as_slice().unwrap()).unwrap());
        assert_eq!(verdicts, [None, Some(1)]);
    }
}

#[test]
fn a_threshold_weighs_all_faults_together_and_names_the_likeliest() {
    let verdict = |threshold, row: [f64; 3]| MODELS[1].with_threshold(threshold).unwrap().decide(&row).unwrap();
    assert_eq!(verdict(None, [0.7, 0.1, 0.2]), Some(0));
    assert_eq!(verdict(Some(0.25), [0.7, 0.1, 0.2]), Some(2));
    assert_eq!(verdict(Some(0.25), [0.75, 0.125, 0.125]), Some(1));
    assert_eq!(verdict(Some(0.9), [0.2, 0.7, 0.1]), Some(0));
}

#[test]
fn the_healthy_class_is_found_by_its_name_or_given() {
    let machines = Machines::new(50, 2, 22);
    let healthy = |classes: [&str; 2], healthy| {
        let examples = Examples::new(machines.rows.view(), &COLUMNS, &machines.labels, &classes);
        Model::fit(&examples, &Options { healthy, ..rounds(1) }, Control::NONE).unwrap().healthy()
    };
    assert_eq!(healthy(["arcing", "No Fault"], None), Some(1));
    assert_eq!(healthy(["故障", "正常"], None), Some(1));
    assert_eq!(healthy(["arcing", "abnormal"], None), None);
    assert_eq!(healthy(["0", "ok"], None), None);
    assert_eq!(healthy(["0", "1"], Some(1)), Some(1));

    for (label_name, class) in [("failure", 0), ("is_healthy", 1)] {
        let examples = Examples { classes: vec!["0", "1"], label_name: Some(label_name), ..machines.examples() };
        assert_eq!(Model::fit(&examples, &rounds(1), Control::NONE).unwrap().healthy(), Some(class));
    }
}

#[test]
fn an_evaluation_counts_what_predict_says_in_any_batches() {
    let (model, mut machines) = (&MODELS[2], Machines::new(2500, 3, 23));
    machines.rows.row_mut(9).fill(f64::NAN);
    let (mut counts, mut loss) = ([0; 9], 0.0);
    for (row, &label) in predict(model, &machines.rows).rows().into_iter().zip(&machines.labels) {
        if let Some(verdict) = model.decide(row.as_slice().unwrap()).unwrap() {
            counts[3 * label as usize + verdict] += 1;
            loss -= libm::log(row[label as usize].max(1e-7)) / 2499.0;
        }
    }
    let (mut whole, mut pieces) = (Evaluation::new(model).unwrap(), Evaluation::new(model).unwrap());
    whole.add(machines.rows.view(), &machines.labels, Control::NONE).unwrap();
    for (rows, labels) in machines.rows.axis_chunks_iter(Axis(0), 700).zip(machines.labels.chunks(700)) {
        pieces.add(rows, labels, &Control::new(2)).unwrap();
    }
    assert_eq!((whole.confusion().counts(), whole.blank_rows()), (&counts[..], 1));
    assert!((whole.scores().log_loss - loss).abs() < 1e-12);
    assert_eq!((whole.stage_scores().len(), whole.stage_scores()), (4, pieces.stage_scores()));
}
