//! Models of LightGBM and XGBoost, held against their own probabilities from `tests/golden/diagnosis/from_peers.py`.

use gridlens::ErrorKind::{self, Corrupt, InvalidArgument, Unsupported};
use gridlens::base::Rng;
use gridlens::diagnosis::{ImportOptions, Model, Peer};
use gridlens::{Control, Result};
use ndarray::{Array2, s};

use crate::allocations::bytes_allocated_by;
use crate::common::{golden, golden_made_by, hostile_copies};
use crate::machines::predict;

const FILES: [&str; 8] = [
    "lightgbm-names.txt",
    "lightgbm-codes.txt",
    "lightgbm-zeros.txt",
    "lightgbm-forest.txt",
    "lightgbm-large.txt",
    "xgboost-names.json",
    "xgboost-codes.json",
    "xgboost-stopped.json",
];

fn text(name: &str) -> String {
    String::from_utf8(golden(&format!("diagnosis/peers/{name}"))).unwrap()
}

fn import(file: impl AsRef<[u8]>) -> Result<Model> {
    Model::import(file.as_ref(), &ImportOptions::default(), Control::NONE)
}

/// The rows that belong to a peer's file, and the peer's probabilities.
fn probes(name: &str, model: &Model) -> (Array2<f64>, Array2<f64>) {
    let (table, width) = (text(&format!("{}.csv", name.split_once('.').unwrap().0)), model.columns().len());
    let cells: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    let all = Array2::from_shape_fn((cells.len(), cells[0].len()), |(row, column)| match cells[row][column] {
        "" => f64::NAN,
        cell => model.vocabulary(column).map_or_else(|| cell.parse().unwrap(), |names| names.code(cell)),
    });
    (all.slice(s![.., ..width]).to_owned(), all.slice(s![.., width..]).to_owned())
}

#[track_caller]
fn assert_gives_the_peers_probabilities(name: &str, model: &Model) {
    let (rows, expected) = probes(name, model);
    let (found, mut alone) = (predict(model, &rows), vec![0.0; expected.ncols()]);
    for at in 0..rows.nrows() {
        let row = rows.slice(s![at..=at, ..]);
        assert_eq!(bytes_allocated_by(|| model.predict_into(row, &mut alone, Control::NONE).unwrap()), 0);
        // The peers give a verdict on a row with nothing in it, and we give none.
        if row.iter().any(|value| !value.is_nan()) {
            let is_near = (&found.row(at) - &expected.row(at)).iter().all(|gap| gap.abs() < 1e-6);
            assert!(is_near && found.row(at).to_vec() == alone, "{name}, row {at}: {alone:?} {}", expected.row(at));
        }
    }
}

#[test]
fn every_kind_of_model_gives_its_own_librarys_probabilities_alone_and_in_a_batch() {
    for name in FILES {
        let model = import(text(name)).unwrap();
        assert_gives_the_peers_probabilities(name, &model);
        assert!(Model::load(&model.save().unwrap()).unwrap().save().unwrap() == model.save().unwrap());
        let imported = model.imported().unwrap();
        assert_eq!(imported.peer == Peer::XgBoost, name.starts_with("xgboost"));
        assert_eq!((imported.unused_trees > 0, model.false_flags()), (name.contains("stopped"), None));
        let from_windows = import(format!("\u{FEFF}{}", text(name).replace('\n', "\r\n"))).unwrap();
        assert!(from_windows.save().unwrap() == model.save().unwrap(), "{name}");
    }
}

#[test]
fn a_stored_import_opens_and_a_hostile_one_is_refused_or_gives_probabilities() {
    let file = golden_made_by("diagnosis/imported.model", || import(text(FILES[0])).unwrap().save().unwrap());
    let model = Model::load(&file).unwrap();
    assert_gives_the_peers_probabilities(FILES[0], &model);
    let (rows, mut loaded) = (probes(FILES[0], &model).0, 0);
    for model in hostile_copies(&file, 500).filter_map(|file| Model::load(&file).ok()) {
        loaded += 1;
        for count in [1, 70] {
            let probabilities = model.predict(rows.slice(s![..count, ..]), Control::NONE).unwrap();
            assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-9));
        }
    }
    assert!((50..450).contains(&loaded), "{loaded} of 500 loaded");
}

#[track_caller]
fn assert_refused(result: Result<Model>, kind: ErrorKind, cause: &str) {
    let error = result.expect_err(cause);
    assert!(error.kind() == kind && error.message().contains(cause), "{error:?}");
}

#[test]
fn what_cannot_be_scored_is_refused_by_name() {
    let (lightgbm, xgboost) = (text("lightgbm-zeros.txt"), text("xgboost-names.json"));
    for (file, from, to, kind, cause) in [
        (&lightgbm, "objective=binary", "objective=regression", Unsupported, "regression"),
        (&lightgbm, "is_linear=0", "is_linear=1", Unsupported, "linear"),
        (&lightgbm, "max_feature_idx=1", "max_feature_idx=2", Corrupt, "3 columns"),
        (&lightgbm, "\nsplit_feature=", "\nsplit_feature=7", Corrupt, "does not exist"),
        (&xgboost, "multi:softprob", "rank:ndcg", Unsupported, "rank:ndcg"),
        (&xgboost, "\"gbtree\"", "\"gblinear\"", Unsupported, "linear"),
        (&xgboost, "\"size_leaf_vector\":\"1\"", "\"size_leaf_vector\":\"3\"", Unsupported, "vector"),
        (&xgboost, "\"values\":[118,", "\"values\":[-61,", Unsupported, "ASCII"),
        (&xgboost, "\"left_children\":[1,", "\"left_children\":[0,", Corrupt, "cycle"),
        (&xgboost, "\"left_children\":[1,", "\"left_children\":[99,", Corrupt, "does not exist"),
        (&xgboost, "{\"", "{L", Unsupported, ".json"),
    ] {
        assert_refused(import(file.replacen(from, to, 1)), kind, cause);
    }
    assert_refused(import("heat,state\n"), Corrupt, "neither");
}

#[test]
fn a_cut_file_is_named_and_a_damaged_one_does_no_harm() {
    let mut rng = Rng::new(1);
    for name in ["lightgbm-names.txt", "xgboost-names.json"] {
        let file = text(name).into_bytes();
        for end in (10..file.len() - 2).step_by(97) {
            assert_refused(import(&file[..end]), Corrupt, "cut short");
        }
        for _ in 0..300 {
            let mut damaged = file.clone();
            damaged[rng.below(file.len())] = b"019- ,e"[rng.below(7)];
            let Ok(model) = import(damaged) else { continue };
            assert!((predict(&model, &Array2::ones((1, model.columns().len()))).sum() - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn columns_and_classes_take_their_given_names_but_not_another_order() {
    let named = |columns: &[&str], classes: &[&str]| {
        let (columns, classes) = (Some(columns.to_vec()), Some(classes.to_vec()));
        let options = ImportOptions { columns, classes, ..ImportOptions::default() };
        Model::import(text("lightgbm-zeros.txt").as_bytes(), &options, Control::NONE)
    };
    let model = named(&["celsius", "amps"], &["worn", "ok"]).unwrap();
    assert_eq!((model.used_columns(), model.healthy()), (vec!["celsius", "amps"], Some(1)));
    assert_refused(named(&["amps", "oil temp"], &["a", "b"]), InvalidArgument, "column 2, not 1");
    assert_refused(named(&["celsius"], &["a", "b"]), InvalidArgument, "the model has 2");
    assert_refused(named(&["x", "y"], &["a", "b", "c"]), InvalidArgument, "3 classes");
    assert!(import(text("lightgbm-zeros.txt")).unwrap().bind(&["amps", "oil temp"]).is_ok());
}
