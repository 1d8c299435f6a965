//! Which signals moved a probability.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::diagnosis::{Examples, Model};
use ndarray::{Array2, Axis, array};

use crate::machines::{MODELS, predict, rounds};

fn effects(model: &Model, row: &Array2<f64>, class: Option<usize>) -> Vec<f64> {
    let mut effects = vec![0.0; row.len()];
    model.explain_into(row.view(), &[class], &mut effects, Control::NONE).unwrap();
    effects
}

fn typical(model: &Model) -> Array2<f64> {
    Array2::from_shape_fn((1, model.columns().len()), |(_, column)| model.signals()[column].typical)
}

#[test]
fn effects_are_the_mean_changes_over_all_orders_of_replacement() {
    let (model, row) = (&MODELS[0], array![[0.3, 1.9, -1.2, f64::NAN]]);
    let mut expected = [0.0; 4];
    let orders = (0..256).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3));
    for order in orders.filter(|order| (0..4).all(|column| order.contains(&column))) {
        let mut mixture = typical(model);
        for column in order {
            let before = predict(model, &mixture)[[0, 2]];
            mixture[[0, column]] = row[[0, column]];
            expected[column] += (predict(model, &mixture)[[0, 2]] - before) / 24.0;
        }
    }
    let found = effects(model, &row, Some(2));
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?} {expected:?}");
    assert!(found[1] > found[2] && found[2] > 0.1 && found[3].abs() < 0.05, "{found:?}");

    let bound = model.bind(&["noise", "heat", "drive", "supply"]).unwrap().bind_classes(&["stuck", "hot", "healthy"]);
    let moved = effects(&bound.unwrap(), &row.select(Axis(1), &[3, 0, 1, 2]), Some(0));
    assert_eq!(moved, [found[3], found[0], found[1], found[2]]);
}

#[test]
fn among_many_signals_the_cause_stands_out_and_the_effects_add_up() {
    let mut rng = Rng::new(30);
    let rows = Array2::from_shape_simple_fn((800, 40), || rng.normal());
    let labels: Vec<u32> = rows.column(17).iter().map(|&value| u32::from(value > 1.0)).collect();
    let names: Vec<String> = (0..40).map(|column| format!("x{column}")).collect();
    let model =
        Model::fit(&Examples::new(rows.view(), &names, &labels, &["ok", "worn"]), &rounds(50), Control::NONE).unwrap();

    let row = Array2::from_shape_fn((1, 40), |(_, column)| if column == 17 { 1.5 } else { 3.0 });
    let found = effects(&model, &row, Some(1));
    let difference = predict(&model, &row)[[0, 1]] - predict(&model, &typical(&model))[[0, 1]];
    assert!((found.iter().sum::<f64>() - difference).abs() < 1e-12 && found[17] > 0.9, "{found:?}");
}

#[test]
fn a_typical_row_has_no_effects_and_an_empty_or_unasked_one_has_none_at_all() {
    let model = &MODELS[1];
    assert_eq!(effects(model, &typical(model), Some(1)), [0.0; 4]);
    assert!(effects(model, &typical(model), None).iter().all(|effect| effect.is_nan()));
    assert!(effects(model, &array![[f64::NAN; 4]], Some(1)).iter().all(|effect| effect.is_nan()));
}
