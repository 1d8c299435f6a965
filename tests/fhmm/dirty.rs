//! Faulty readings, each beside its twin without the fault, and real events that must be left alone.

use gridlens::base::Rng;
use gridlens::fhmm::{Adaptation, Method, Model, Options, Stream, StreamOptions};
use gridlens::{Control, ErrorKind::*};
use ndarray::{Array2, Axis};

use crate::common::golden;
use crate::simulated::*;

const DAY: usize = 1440;
const FAULTS: [f64; 5] = [65_535.0, -9999.0, 3.4e38, 123_456.0, 32_767.0];

/// A copy with the faults spread over it, and its twin with NaN in their places.
fn spoiled(watts: &[f64]) -> [Vec<f64>; 2] {
    [FAULTS, [f64::NAN; 5]].map(|values| {
        let mut watts = watts.to_vec();
        watts.iter_mut().skip(30).step_by(97).zip(values).for_each(|(watts, value)| *watts = value);
        watts
    })
}

fn decoded(model: &Model, mains: &[f64]) -> Array2<f64> {
    model.decode(mains, MINUTE_MS, Control::NONE).unwrap().watts
}

/// Loads of 100, 200, 400 and 800 W over 60 W. Their sums are 100 W apart, so they can hide 100 W more base load.
pub fn ladder(seed: u64, days: usize) -> Meters {
    let rng = &mut Rng::new(seed);
    let loads = [100.0, 200.0, 400.0, 800.0].map(|watts| load(rng, days * DAY, 60, &[(watts, 22)]));
    let appliances = Array2::from_shape_fn((days * DAY, 4), |(row, column)| loads[column][row]);
    Meters {
        mains: appliances.sum_axis(Axis(1)).iter().map(|sum| sum + 60.0 + 2.0 * rng.normal()).collect(),
        appliances,
    }
}

#[test]
fn faults_in_mains_are_decoded_as_gaps_and_left_out_of_its_energy() {
    let [given, twin] = spoiled(&home(2, 600).mains);
    for model in [&*EDGES, &*LEVELS, &Model::load(&golden("fhmm/edges.model")).unwrap()] {
        let watts = decoded(model, &given);
        assert!(bits(&watts) == bits(&decoded(model, &twin)));
        let [kwh, twin_kwh] = [&given, &twin].map(|mains| model.breakdown(mains, watts.view()).unwrap().mains_kwh());
        assert_eq!(kwh, twin_kwh);
    }
    assert!(!decoded(&EDGES.keeping_readings(), &given)[(30, 0)].is_nan());
}

#[test]
fn faults_in_training_give_the_twins_model_and_are_counted() {
    let clean = home(1, 2000);
    let [given, twin] = [0, 1].map(|which| {
        let mut meters = Meters { mains: spoiled(&clean.mains)[which].clone(), ..clean.clone() };
        let kettle = spoiled(&clean.appliances.column(1).to_vec())[which].clone();
        meters.appliances.column_mut(1).assign(&ndarray::aview1(&kettle));
        meters
    });
    let [model, twin_model] = [&given, &twin].map(|meters| meters.fit(Method::Edges).unwrap());
    assert!(model.save().unwrap() == twin_model.save().unwrap());
    assert_eq!((model.impossible().count, model.impossible().first), (10, Some(65_535.0)));
    let [scores, twin_scores] = [&given, &twin].map(|meters| model.evaluate(&meters.home(), MINUTE_MS, Control::NONE));
    assert_eq!(scores.unwrap(), twin_scores.unwrap());

    let options = Options { method: Method::Edges, keep_readings: true, ..Options::default() };
    let keeping = Model::fit(&[given.home()], &NAMES, MINUTE_MS, &options, Control::NONE).unwrap();
    assert_eq!(keeping.impossible().count, 2, "only what would overflow");
}

#[test]
fn adapting_leaves_faults_out_and_stores_the_span_of_the_new_home() {
    let [given, twin] = spoiled(&home(3, 3000).times(2.0).mains);
    let [model, twin_model] = [&given, &twin].map(|mains| EDGES.adapt(mains, MINUTE_MS, Control::NONE).unwrap());
    assert!(model.save().unwrap() == twin_model.save().unwrap() && model.impossible().count == 5);
    let stored = Adaptation::load(&model.adaptation().unwrap().unwrap().save().unwrap()).unwrap();
    let peak = twin.iter().copied().fold(0.0, f64::max);
    for model in [EDGES.adapted(&stored).unwrap(), Model::load(&model.save().unwrap()).unwrap()] {
        assert_eq!(model.screen().reach(), peak);
    }
}

#[test]
fn a_charger_far_above_all_other_load_is_decoded_around_and_learned() {
    let (mut meters, mut rng) = (home(2, 3000), Rng::new(1));
    for row in 1000..1020 {
        let watts = 50_000.0 + 100.0 * rng.normal();
        meters.mains[row] += watts;
        meters.appliances[(row, 2)] += watts;
    }
    assert!(decoded(&EDGES, &meters.mains).iter().all(|watts| !watts.is_nan()));
    let model = meters.fit(Method::Edges).unwrap();
    assert!(model.impossible().count == 0 && model.state_watts(2).iter().any(|&watts| watts > 49_000.0));
}

#[test]
fn mains_in_the_wrong_unit_is_refused_and_an_empty_home_is_not() {
    let (watts, kilowatts) = (home(2, 3000), home(2, 3000).times(0.001));
    let in_kilowatts = kilowatts.fit(Method::Edges).unwrap();
    for (model, mains, cause) in [(&*EDGES, &kilowatts.mains, "be in kW"), (&in_kilowatts, &watts.mains, "be in W")] {
        assert_refused(model.decode(mains, MINUTE_MS, Control::NONE), BadData, cause);
        assert_refused(model.adapt(mains, MINUTE_MS, Control::NONE), BadData, cause);
        assert!(model.keeping_readings().decode(mains, MINUTE_MS, Control::NONE).is_ok());
        let mut stream = Stream::new(model, &StreamOptions::default()).unwrap();
        assert_refused((0..).zip(mains).try_for_each(|(t, &value)| stream.push(t * MINUTE_MS, value)), BadData, cause);
        let put_right = if cause == "be in kW" { 200.0 } else { 0.2 };
        stream.push(3000 * MINUTE_MS, put_right).unwrap();
    }
    assert!(in_kilowatts.decode(&kilowatts.mains, MINUTE_MS, Control::NONE).is_ok());
    for noise_watts in [0.01, 0.1, 0.3, 2.0] {
        let mut rng = Rng::new(1);
        let standby: Vec<f64> = (0..3000).map(|_| 8.0 + noise_watts * rng.normal()).collect();
        assert_eq!(decoded(&EDGES, &standby).sum(), 0.0);
    }
}

#[test]
fn appliances_never_add_up_to_more_than_mains() {
    // The voltage is low, and at times mains is a little below zero.
    let mut mains = circuit(2, 400).times(0.9).mains;
    mains.extend(home(2, 600).times(0.85).with_base_load(0, -100.0).mains);
    for model in [&*EDGES, &*REFINED, &*LEVELS] {
        let (watts, mut stream) = (decoded(model, &mains), Stream::new(model, &StreamOptions::default()).unwrap());
        let mut rows_at_mains = 0;
        for (row, &mains) in mains.iter().enumerate() {
            stream.push(row as i64 * MINUTE_MS, mains).unwrap();
            let live: f64 = stream.live().unwrap().estimates.iter().map(|estimate| estimate.watts).sum();
            assert!(watts.row(row).sum().max(live) <= mains.max(0.0) + 0.001, "{model:?}, row {row}");
            rows_at_mains += usize::from(mains > 100.0 && watts.row(row).sum() > mains - 0.001);
        }
        // A mix of opinions that are each held under mains seldom reaches it.
        assert!(rows_at_mains > 0 || model.method() == Method::Refined, "{model:?}");
    }
}

#[test]
fn the_level_model_finds_a_base_load_that_its_loads_could_hide() {
    let model = Model::load(&ladder(1, 5).fit(Method::Levels).unwrap().save().unwrap()).unwrap();
    for more_watts in [0.0, 100.0, 300.0] {
        let meters = ladder(2, 3).with_base_load(0, more_watts);
        let errors = (&decoded(&model, &meters.mains) - &meters.appliances).abs();
        let nmae = errors.slice(ndarray::s![DAY.., ..]).sum() / meters.appliances.slice(ndarray::s![DAY.., ..]).sum();
        assert!(nmae < 0.02, "{more_watts} W: {nmae}");
    }

    // A load that runs for days raises the low too, and is no base load.
    let mut meters = ladder(3, 3);
    for (mains, own) in meters.mains.iter_mut().zip(meters.appliances.column_mut(0)) {
        *mains += 100.0 - std::mem::replace(own, 100.0);
    }
    assert!(meters.errors(&model).iter().all(|&nmae| nmae < 0.02), "{:?}", meters.errors(&model));
}

#[test]
fn standby_is_not_work_though_the_appliance_was_once_unplugged() {
    let rng = &mut Rng::new(1);
    let mut heater: Vec<f64> = load(rng, 5 * DAY, 120, &[(400.0, 25)]).iter().map(|watts| watts.max(30.0)).collect();
    heater[2 * DAY..2 * DAY + 720].fill(0.0);
    // A pump that runs for most days without a rest has no standby.
    let pump = (0..5 * DAY).map(|row| if row < DAY { 0.0 } else { 600.0 + rng.normal() }).collect();
    let model = house(rng, &[heater, pump]).fit(Method::Edges).unwrap();
    let on_watts: Vec<f64> = model.appliances().map(|appliance| appliance.on_watts).collect();
    assert!((45.0..360.0).contains(&on_watts[0]) && on_watts[1] < 500.0, "{on_watts:?}");
    assert_eq!((model.state_watts(0)[0], model.state_watts(1)[0]), (30.0, 0.0));
}
