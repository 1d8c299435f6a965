use gridlens::Control;
use gridlens::anomaly::monitor::{Model, Options, Reason};
use gridlens::base::Rng;
use ndarray::{Array2, s};

use crate::plants::{process, turbine, wander};
use crate::{alarms_of, names, run, split, try_fit};

#[test]
fn a_turbine_that_gives_too_little_power_is_found_by_its_curve_alone() {
    let plant = turbine(5000, 1);
    let (model, mut rows) = split(&plant, 4000);
    assert!(model.describe_tag(1).unwrap().curve_inputs.contains(&0));
    assert_eq!(alarms_of(&model, &rows), []);

    // In a moderate wind, the turbine gives a third less than it should. A straight line is as far off by itself.
    rows.slice_mut(s![500.., ..]).rows_mut().into_iter().filter(|row| row[0] < 10.0).for_each(|mut row| row[1] *= 0.67);
    let linear = try_fit(plant.slice(s![..4000, ..]), &Options { linear: true, ..Options::default() }).unwrap();
    let in_alarm = |model: &Model| run(model, &rows)[500..].iter().filter(|verdict| verdict.alarm).count();
    assert!(in_alarm(&model) > 300 && in_alarm(&linear) < 150, "{} and {}", in_alarm(&model), in_alarm(&linear));
    let alarm = alarms_of(&model, &rows)[0];
    assert_eq!((alarm.tags[0], alarm.reason), (Some(1), Reason::OutOfLine));
    for (row, verdict) in
        run(&model, &rows).iter().enumerate().filter(|(_, verdict)| verdict.alarm && verdict.tag == Some(1))
    {
        assert!((verdict.expected - plant[(4000 + row, 1)]).abs() < 150.0, "row {row}: {verdict:?}");
    }
}

#[test]
fn a_curve_is_silent_while_an_input_is_missing() {
    let (model, mut rows) = split(&turbine(3500, 2), 3000);
    rows.slice_mut(s![100..400, 0]).fill(f64::NAN);
    assert_eq!(alarms_of(&model, &rows), []);
}

#[test]
fn a_product_of_two_tags_is_found_among_others_that_do_not_matter() {
    let mut rng = Rng::new(3);
    let columns: Vec<Vec<f64>> = (0..14).map(|_| wander(2000, 0.0, &mut rng)).collect();
    let mut rows = Array2::from_shape_fn((2000, 14), |(row, column)| columns[column][row]);
    rows.rows_mut().into_iter().for_each(|mut row| row[5] = row[2] * row[11] + 0.05 * row[5]);
    let model = Model::fit(None, rows.view(), &names(14), &Options::default(), Control::NONE).unwrap();
    assert_eq!(model.describe_tag(5).unwrap().curve_inputs, [2, 11]);

    let mut probes = Array2::zeros((2, 14));
    probes
        .rows_mut()
        .into_iter()
        .zip([1.0, -1.0])
        .for_each(|(mut row, product)| (row[2], row[11], row[5]) = (1.0, 1.0, product));
    let verdicts = model.run(None, probes.view(), Control::NONE).unwrap();
    assert_eq!((verdicts[0].tag, verdicts[1].tag), (None, Some(5)));
}

#[test]
fn a_linear_plant_gets_no_curve() {
    let (model, _) = split(&process(1500, 12, 4), 1500);
    assert!((0..12).all(|column| model.describe_tag(column).unwrap().curve_inputs.is_empty()));
}
