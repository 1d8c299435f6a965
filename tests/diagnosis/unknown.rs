//! The bells, and the flag for rows that are unlike their class.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::diagnosis::{Evaluation, Model, Options, Preset, is_unknown};
use ndarray::{Array2, array};

use crate::allocations::bytes_allocated_by;
use crate::machines::{MODELS, Machines, predict, preset};

fn strangeness(model: &Model, rows: &Array2<f64>) -> Vec<f64> {
    model.strangeness(rows.view(), predict(model, rows).as_slice().unwrap(), Control::NONE).unwrap()
}

fn flagged_share(model: &Model, rows: &Array2<f64>) -> f64 {
    strangeness(model, rows).into_iter().filter(|&found| found > 1.0).count() as f64 / rows.nrows() as f64
}

/// Machines whose drive follows their supply to within `slack` in each class.
fn tied(count: usize, seed: u64, slack: [f64; 2]) -> Machines {
    let (mut machines, mut rng) = (Machines::new(count, 2, seed), Rng::new(seed + 100));
    for (mut row, &label) in machines.rows.outer_iter_mut().zip(&machines.labels) {
        row[1] = row[2] + slack[label as usize] * rng.normal();
    }
    machines
}

#[test]
fn the_share_of_known_rows_that_is_asked_for_is_flagged_and_no_probability_changes() {
    let known = Machines::new(10_000, 3, 2).rows;
    for model in &*MODELS {
        let share = flagged_share(model, &known);
        assert!((0.01..0.04).contains(&share), "{:?}: {share}", model.preset());
    }
    let [wary, none] =
        [0.2, 0.0].map(|false_flags| Machines::new(1000, 3, 1).fit(Options { false_flags, ..preset(Preset::Single) }));
    assert!((flagged_share(&wary, &known) - 0.2).abs() < 0.04);
    assert_eq!((wary.false_flags(), none.false_flags()), (Some(0.2), None));
    assert_eq!(is_unknown(strangeness(&none, &known)[0]), None);
    assert!(predict(&wary, &known) == predict(&none, &known));
}

#[test]
fn a_wild_level_and_a_broken_relation_are_flagged_and_a_gap_is_not() {
    let model = tied(600, 3, [0.05; 2]).fit(preset(Preset::Single));
    let gap = f64::NAN;
    let rows = array![
        [0.0, 1.0, 1.0, 0.0],
        [0.0, 1.0, 1.0, 12.0],
        [0.0, 1.0, -1.0, 0.0],
        [0.0, 2.0, gap, 0.0],
        [gap, 1.0, -1.0, gap],
        [gap, gap, gap, gap],
    ];
    let flags: Vec<_> = strangeness(&model, &rows).into_iter().map(is_unknown).collect();
    assert_eq!(flags, [Some(false), Some(true), Some(true), Some(false), Some(true), None]);
}

#[test]
fn the_bells_see_that_two_signals_have_stopped_moving_together() {
    let without_heat = |count, seed| {
        let mut machines = tied(count, seed, [0.02, 0.4]);
        machines.rows.column_mut(0).fill(0.0);
        machines
    };
    let (model, new) = (without_heat(300, 4).fit(Options::default()), without_heat(3000, 5));
    let mut evaluation = Evaluation::new(&model).unwrap();
    evaluation.add(new.rows.view(), &new.labels, Control::NONE).unwrap();
    let stages = evaluation.stage_scores();
    assert!(stages[0].accuracy < 0.8 && stages[2].accuracy > 0.85, "{stages:?}");
}

#[test]
fn one_row_gets_its_batch_bits_without_allocating_in_any_order_of_columns_and_classes() {
    let mut rows = Machines::new(3000, 3, 6).rows;
    rows[[0, 1]] = f64::NAN;
    let batch = strangeness(&MODELS[0], &rows);
    let bound = MODELS[0].bind(&["noise", "supply", "drive", "heat"]).unwrap();
    let bound = bound.bind_classes(&["stuck", "healthy", "hot"]).unwrap();
    for at in [0, 1, 2999] {
        let row = Array2::from_shape_fn((1, 4), |(_, column)| rows[[at, 3 - column]]);
        let (mut probabilities, mut found) = ([0.0; 3], [0.0]);
        let bytes = bytes_allocated_by(|| {
            bound.predict_into(row.view(), &mut probabilities, Control::NONE).unwrap();
            bound.strangeness_into(row.view(), &probabilities, &mut found, Control::NONE).unwrap();
        });
        assert_eq!((found[0], bytes), (batch[at], 0));
    }
}
