//! Faults in the training rows, and columns that never moved.

use gridlens::Control;
use gridlens::anomaly::{Model, Options, Reason};
use ndarray::{Array2, array};

use crate::{fit, gaussian, try_fit};

fn reasons(model: &Model, rows: &Array2<f64>) -> Vec<Reason> {
    model.judge(rows.view(), Control::NONE).unwrap().iter().map(|verdict| verdict.reason).collect()
}

#[test]
fn codes_in_training_hide_no_anomaly_and_are_anomalies_when_scored() {
    let [mut given, mut twin] = [gaussian(2000, 2, 1), gaussian(2000, 2, 1)];
    for row in 0..90 {
        (given[(row * 7, 1)], twin[(row * 7, 1)]) = ([65_535.0, -55_555.0, 3.4e38][row % 3], f64::NAN);
    }
    let model = fit(&given);
    assert!(model.save().unwrap() == fit(&twin).save().unwrap());
    let counts = |model: &Model| model.impossible().map(|impossible| impossible.count).collect::<Vec<_>>();
    assert_eq!(counts(&model.bind(&["x1", "other", "x0"]).unwrap()), [90, 0, 0]);
    assert_eq!(reasons(&model, &array![[0.0, 15.0], [0.0, 65_535.0]]), [Reason::OutOfRange { column: 1 }; 2]);
    assert_eq!(model.calibrate(given.view(), None, Control::NONE).unwrap().ranges(), model.ranges());

    let keeping = try_fit(&given, &Options { keep_readings: true, ..Options::default() }).unwrap();
    assert!(counts(&keeping) == [0, 0] && keeping.ranges()[1].unwrap().1 == 3.4e38);
}

#[test]
fn a_long_tail_stays_in_training() {
    let rows = gaussian(5000, 3, 2).mapv(|value| libm::exp(2.0 * value));
    assert!(fit(&rows).impossible().all(|impossible| impossible.count == 0));
}

#[test]
fn a_constant_column_may_move_by_a_hundredth_unless_it_is_zero() {
    let mut rows = gaussian(500, 3, 3);
    rows.column_mut(1).fill(50.0);
    rows.column_mut(2).fill(0.0);
    let today = array![[0.0, 50.01, 0.0], [0.0, 49.6, 0.0], [0.0, 50.6, 0.0], [0.0, 50.0, 0.001]];
    let out_in = |column| Reason::OutOfRange { column };
    assert_eq!(reasons(&fit(&rows), &today), [Reason::Ordinary, Reason::Ordinary, out_in(1), out_in(2)]);
}
