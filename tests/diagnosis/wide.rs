//! A diagnoser that is bound to more columns than its own.

use gridlens::Control;
use gridlens::diagnosis::Model;
use ndarray::{Array2, Axis};

use crate::allocations::bytes_allocated_by;
use crate::machines::{COLUMNS, MODELS, Machines, predict};

/// Where a historian's 1,000 columns have the model's four.
const POSITIONS: [usize; 4] = [700, 3, 999, 40];

#[test]
fn other_columns_change_no_result_and_are_kept_in_the_file() {
    let mut rows = Machines::new(50, 3, 22).rows;
    rows.row_mut(1).fill(f64::NAN);
    let mut names = vec!["spare"; 1000];
    let mut wide =
        Array2::from_shape_fn((50, 1000), |(row, column)| [f64::INFINITY, f64::NAN, 5.0][(row + column) % 3]);
    for ((column, name), values) in POSITIONS.into_iter().zip(COLUMNS).zip(rows.columns()) {
        names[column] = name;
        wide.column_mut(column).assign(&values);
    }
    let effects = |model: &Model, rows: &Array2<f64>| {
        let (row, mut effects) = (rows.select(Axis(0), &[0]), vec![9.0; rows.ncols()]);
        model.explain_into(row.view(), &[Some(1)], &mut effects, Control::NONE).unwrap();
        effects
    };
    for model in &*MODELS {
        let bound = model.bind(&names).unwrap();
        assert_eq!(Model::load(&bound.save().unwrap()).unwrap().save().unwrap(), bound.save().unwrap());
        let bound = Model::load(&bound.save().unwrap()).unwrap();
        assert_eq!(predict(&bound, &wide).mapv(f64::to_bits), predict(model, &rows).mapv(f64::to_bits));
        let (row, mut probabilities) = (wide.select(Axis(0), &[0]), [0.0; 3]);
        assert_eq!(
            bytes_allocated_by(|| bound.predict_into(row.view(), &mut probabilities, Control::NONE).unwrap()),
            0
        );

        let found = effects(&bound, &wide);
        assert_eq!((POSITIONS.map(|column| found[column]).to_vec(), found[0]), (effects(model, &rows), 0.0));
        assert_eq!((bound.signals()[700], bound.signals()[0].importance), (model.signals()[0], 0.0));
        assert_eq!(bound.bind(&COLUMNS).unwrap().save().unwrap(), model.save().unwrap());
    }
}
