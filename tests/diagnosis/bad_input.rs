//! Every refusal names its cause.

use std::fmt::Debug;

use gridlens::ErrorKind::{self, BadData, BufferTooSmall, InvalidArgument, LimitExceeded};
use gridlens::diagnosis::{Evaluation, Examples, FoldsBy, Model, Options, Preset};
use gridlens::{Control, Result};
use ndarray::{Array2, array};

use crate::machines::{MODELS, rounds};

#[track_caller]
fn assert_refused(result: Result<impl Debug>, kind: ErrorKind, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(cause), "{error:?}");
}

fn fit(rows: Array2<f64>, labels: &[u32], options: Options) -> Result<Model> {
    Model::fit(&Examples::new(rows.view(), &["volts"], labels, &["a", "b"]), &options, Control::NONE)
}

#[test]
fn bad_examples_are_refused() {
    let usual = Options::default();
    assert_refused(fit(array![[1.0], [2.0]], &[1, 1], usual), BadData, "only one class, \"b\"");
    assert_refused(fit(array![[1.0], [f64::NAN]], &[0, 1], usual), BadData, "only one class, \"a\"");
    assert_refused(fit(array![[f64::NAN], [f64::NAN]], &[0, 1], usual), BadData, "no rows");
    assert_refused(fit(Array2::zeros((0, 1)), &[], usual), BadData, "no rows");
    assert_refused(fit(array![[1.0], [2.0]], &[0, u32::MAX], usual), BadData, "row 1 has no label");
    assert_refused(fit(array![[1.0], [2.0]], &[0], usual), InvalidArgument, "1 labels for 2 rows");
    assert_refused(
        fit(array![[1.0], [f64::INFINITY]], &[0, 1], usual),
        BadData,
        "row 1 is infinite in column \"volts\"",
    );

    let rows = array![[1.0], [2.0]];
    let examples = Examples::new(rows.view(), &["volts"], &[0, 1], &["a", "b"]);
    let changed = |examples: Examples| Model::fit(&examples, &usual, Control::NONE);
    assert_refused(changed(Examples { weights: Some(&[1.0, -1.0]), ..examples.clone() }), BadData, "weight of row 1");
    assert_refused(changed(Examples { classes: vec!["a", "a"], ..examples.clone() }), InvalidArgument, "named twice");
    assert_refused(changed(Examples { classes: vec!["a"; 257], ..examples }), LimitExceeded, "257 classes");
}

#[test]
fn bad_options_are_refused() {
    let with = |options| fit(array![[1.0], [2.0]], &[0, 1], options);
    assert_refused(with(Options { preset: Preset::Stack, ..rounds(5) }), InvalidArgument, "preset single");
    assert_refused(with(rounds(0)), InvalidArgument, "rounds");
    assert_refused(with(rounds(1_000_000)), LimitExceeded, "rounds");
    assert_refused(with(Options { healthy: Some(2), ..rounds(1) }), InvalidArgument, "healthy class");
    assert_refused(with(Options { threshold: Some(0.2), ..rounds(1) }), InvalidArgument, "which class is the healthy");
    assert_refused(MODELS[1].with_threshold(Some(20.0)), InvalidArgument, "between 0 and 1");
}

#[test]
fn folds_need_what_they_go_by_and_false_flags_are_a_share() {
    let (rows, usual) = (array![[1.0], [2.0]], Options::default());
    for (by, cause) in [(FoldsBy::Group, "a group for each row"), (FoldsBy::Time, "different times")] {
        assert_refused(fit(rows.clone(), &[0, 1], Options { folds: Some(by), ..usual }), InvalidArgument, cause);
    }
    for false_flags in [-0.1, 2.0, f64::NAN] {
        assert_refused(fit(rows.clone(), &[0, 1], Options { false_flags, ..usual }), InvalidArgument, "false flags");
    }
    let short = Examples { groups: Some(&[7]), ..Examples::new(rows.view(), &["volts"], &[0, 1], &["a", "b"]) };
    assert_refused(Model::fit(&short, &usual, Control::NONE), InvalidArgument, "1 groups for 2 rows");
}

#[test]
fn bad_rows_and_names_are_refused() {
    let (model, none, row) = (&MODELS[1], Control::NONE, array![[0.0; 4]]);
    assert_refused(model.predict(array![[1.0, 2.0]].view(), none), InvalidArgument, "2 columns");
    assert_refused(model.predict(array![[0.0, f64::NEG_INFINITY, 0.0, 0.0]].view(), none), BadData, "\"drive\"");
    assert_refused(model.predict_into(row.view(), &mut [0.0; 2], none), BufferTooSmall, "needs 3");
    assert_refused(model.explain_into(row.view(), &[Some(3)], &mut [0.0; 4], none), InvalidArgument, "0 to 2");
    assert_refused(Evaluation::new(model).unwrap().add(row.view(), &[3], none), BadData, "row 0 has no label");
    assert_refused(model.decide(&[2.0, 0.0, 0.0]), BadData, "probability");
    assert_refused(model.bind(&["heat", "supply", "noise"]), InvalidArgument, "missing column: \"drive\"");
    assert_refused(model.bind_classes(&["hot", "stuck", "healthy", "wet"]), InvalidArgument, "no class \"wet\"");
}
