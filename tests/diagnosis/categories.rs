//! Columns of names.

use gridlens::base::Rng;
use gridlens::diagnosis::{Category, Examples, Model, Options, Preset, Role};
use gridlens::{Control, ErrorKind, Result};
use ndarray::{Array2, array};

use crate::machines::{predict, preset};

const ROWS: usize = 400;

/// A unit is worn when it is hot, except that firmware `v2` reports its heat with the wrong sign. Five units have `beta`.
fn fit(options: Options, change: impl Fn(&mut Array2<f64>)) -> Result<Model> {
    let (mut rng, mut rows, mut labels) = (Rng::new(1), Array2::zeros((ROWS, 4)), Vec::new());
    for (serial, mut row) in rows.outer_iter_mut().enumerate() {
        let (heat, firmware) = (rng.normal(), if serial < 5 { 0 } else { 1 + rng.below(3) });
        let is_worn = (heat > 0.0) != (firmware == 2);
        row.assign(&array![serial as f64, heat, firmware as f64, f64::from(is_worn)]);
        labels.push(u32::from(is_worn));
    }
    change(&mut rows);
    let serials: Vec<String> = (0..ROWS).map(|serial| format!("SN-{serial}")).collect();
    let categories = vec![
        Category { column: 2, values: vec!["beta", "v1", "v2", "22"] },
        Category { column: 0, values: serials.iter().map(String::as_str).collect() },
        Category { column: 3, values: vec!["none", "new bearing"] },
    ];
    let examples = Examples::new(rows.view(), &["serial", "heat", "firmware", "repair"], &labels, &["ok", "worn"]);
    Model::fit(&Examples { categories, ..examples }, &options, Control::NONE)
}

#[test]
fn a_category_is_learned_and_a_serial_number_and_a_repair_note_are_not() {
    let model = fit(Options::default(), |_| ()).unwrap();
    assert_eq!(model.roles(), [Role::RareValues, Role::Measurement, Role::Category, Role::GivesLabel]);
    assert!(model.signals()[2].importance > 0.1);

    let model = Model::load(&model.save().unwrap()).unwrap().bind(&["firmware", "heat"]).unwrap();
    let code = |value| model.vocabulary(0).unwrap().code(value);
    assert_eq!(format!("{:?}", ["v1", " V2", "22.0", "beta", "v9"].map(code)), "[1.0, 2.0, 3.0, NaN, NaN]");
    let worn = predict(&model, &array![[1.0, 1.0], [2.0, 1.0], [2.0, -1.0], [f64::NAN, 1.0], [0.0, 1.0], [7.5, 1.0]]);
    assert!(worn[[0, 1]] > 0.9 && worn[[1, 1]] < 0.1 && worn[[2, 1]] > 0.9, "{worn}");
    assert!(worn.row(4) == worn.row(3) && worn.row(5) == worn.row(3), "a value that was not learned is missing");
}

#[test]
fn a_repair_note_is_kept_on_request_and_a_code_without_a_name_is_refused() {
    let keeping = Options { keeps_categories: true, ..preset(Preset::Single) };
    assert_eq!(fit(keeping, |_| ()).unwrap().roles()[3], Role::Category);
    for code in [4.0, -1.0, 0.5] {
        let error = fit(keeping, |rows| rows[[7, 2]] = code).unwrap_err();
        assert!(error.kind() == ErrorKind::BadData && error.message().contains("\"firmware\": row 7"), "{error:?}");
    }
}
