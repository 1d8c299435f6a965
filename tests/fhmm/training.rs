//! Fitting: what each method learns, what the report says, and what is refused.

use gridlens::base::Rng;
use gridlens::fhmm::{Chain, Finding, Home, Method, Model, Options};
use gridlens::{Control, ErrorKind::*};
use ndarray::{Array2, s};

use crate::simulated::*;

fn edges() -> Options {
    Options { method: Method::Edges, ..Options::default() }
}

#[test]
fn a_home_is_split_although_most_of_its_load_has_no_sub_meter() {
    let unseen = home(2, 5000);
    assert_eq!(REFINED.method(), Method::Refined);
    for model in [&*EDGES, &*REFINED] {
        let errors = unseen.errors(model);
        assert!(errors.iter().all(|&nmae| nmae < 0.25), "{model:?}: {errors:?}");
    }
}

#[test]
fn a_noiseless_circuit_whose_loads_switch_together_decodes_exactly_by_default() {
    let unseen = circuit(2, 2000);
    assert_eq!(LEVELS.method(), Method::Levels);
    assert_eq!(LEVELS.decode(&unseen.mains, MINUTE_MS, Control::NONE).unwrap().watts, unseen.appliances);
}

#[test]
fn with_more_base_load_the_default_does_as_well_as_the_edge_model() {
    // Loads that often switch together, as suits it, among other load that wanders by more and more.
    for wandering in [0.1, 0.3, 1.0] {
        let noisy = |seed| {
            let (mut meters, other) = (circuit(seed, 4000), house(&mut Rng::new(seed), &[vec![0.0; 4000]]).mains);
            meters.mains.iter_mut().zip(other).for_each(|(mains, other)| *mains += wandering * other);
            meters
        };
        let raised = noisy(2).with_base_load(0, 100.0);
        let [auto, edges] = [Method::Auto, Method::Edges].map(|method| raised.errors(&noisy(1).fit(method).unwrap()));
        assert!(auto.iter().sum::<f64>() < edges.iter().sum::<f64>() + 0.1, "{wandering}: {auto:?} {edges:?}");
    }
}

#[test]
fn the_same_home_in_kilowatts_or_a_hundred_times_larger_scores_about_the_same() {
    let unseen = home(2, 5000);
    for factor in [0.001, 100.0] {
        let errors = unseen.times(factor).errors(&TRAINING.times(factor).fit(Method::Edges).unwrap());
        let mut pairs = errors.iter().zip(unseen.errors(&EDGES));
        assert!(pairs.all(|(scaled, plain)| (scaled - plain).abs() < 0.05), "{factor}: {errors:?}");
    }
}

#[test]
fn more_base_load_changes_next_to_nothing() {
    let plain = home(2, 5000);
    let raised = plain.clone().with_base_load(0, 300.0);
    assert!(raised.errors(&REFINED).iter().zip(plain.errors(&REFINED)).all(|(a, b)| (a - b).abs() < 0.01));
}

#[test]
fn trees_do_not_spoil_an_appliance_that_hardly_ran_in_training() {
    // Under four days, so the trees alone correct the edge model.
    let with_dishwasher = |seed, rest| {
        let rng = &mut Rng::new(seed);
        let loads =
            [load(rng, 5700, 40, &[(130.0, 20)]), load(rng, 5700, rest, &[(220.0, 10), (750.0, 15), (220.0, 20)])];
        house(rng, &loads)
    };
    let (training, unseen) = (with_dishwasher(1, 1800), with_dishwasher(2, 400));
    let [edges, refined] =
        [Method::Edges, Method::Refined].map(|method| unseen.errors(&training.fit(method).unwrap())[1]);
    assert!(edges < 0.5 && refined < edges + 0.02, "{edges} and {refined}");
}

#[test]
fn twenty_appliances_are_learned_although_the_level_model_cannot_take_them() {
    let many = |seed| {
        let rng = &mut Rng::new(seed);
        let levels = std::iter::successors(Some(500.0), |watts| Some(watts * 1.12)).take(20);
        let loads: Vec<_> = levels.map(|watts| load(rng, 20_000, 600, &[(watts, 30)])).collect();
        house(rng, &loads)
    };
    assert_refused(many(1).fit(Method::Levels), LimitExceeded, "joint states");
    let errors = many(2).errors(&many(1).fit(Method::Edges).unwrap());
    // Their levels lie only 12 % apart, among other loads of every size.
    assert!(errors.iter().all(|&nmae| nmae < 0.8) && errors.iter().sum::<f64>() / 20.0 < 0.5, "{errors:?}");
}

#[test]
fn several_homes_are_pooled_even_if_each_lacks_a_sub_meter() {
    let (mut first, mut second) = (home(3, 6000), home(4, 6000));
    first.appliances.column_mut(0).fill(f64::NAN);
    second.appliances.column_mut(2).fill(f64::NAN);
    let model = Model::fit(&[first.home(), second.home()], &NAMES, MINUTE_MS, &edges(), Control::NONE).unwrap();
    assert_eq!(model.appliances().map(|appliance| appliance.missing_share).collect::<Vec<_>>(), [0.5, 0.0, 0.5]);
    let errors = home(2, 5000).errors(&model);
    assert!(errors.iter().all(|&nmae| nmae < 0.35), "{errors:?}");
}

#[test]
fn the_report_names_thin_faint_and_constant_appliances() {
    let rng = &mut Rng::new(5);
    let every = |period: usize, watts: f64| (0..6000).map(|t| if t % period < 10 { watts } else { 0.0 }).collect();
    let meters = house(rng, &[every(100, 1500.0), every(601, 2000.0), every(90, 8.0), vec![40.0; 6000]]);
    let model = meters.fit(Method::Edges).unwrap();
    let report: Vec<_> = model.appliances().map(|appliance| (appliance.finding, appliance.runs)).collect();
    assert_eq!(report, [(Finding::Sound, 60), (Finding::Thin, 10), (Finding::Faint, 0), (Finding::Constant, 0)]);
    let decoded = model.decode(&meters.mains[..50], MINUTE_MS, Control::NONE).unwrap();
    assert!(decoded.watts.column(3).iter().all(|&watts| watts == 40.0));
}

#[test]
fn state_counts_and_thresholds_can_be_given() {
    let options = Options { states: vec![0, 4, 2], on_watts: vec![f64::NAN, 500.0, f64::NAN], ..edges() };
    let model = Model::fit(&[TRAINING.home()], &NAMES, MINUTE_MS, &options, Control::NONE).unwrap();
    let levels = |model: &Model, column| model.state_watts(column).iter().filter(|&&watts| watts > 0.0).count();
    assert_eq!([0, 1, 2].map(|column| levels(&model, column)), [1, 3, 1]);
    assert_eq!([0, 1, 2].map(|column| levels(&EDGES, column)), [1, 1, 2]);
    assert_eq!(model.appliances().nth(1).unwrap().on_watts, 500.0);
}

#[test]
fn the_model_is_the_same_on_any_number_of_threads() {
    let options = Options { steps: FEW_STEPS, ..Options::default() };
    let threaded = Model::fit(&[TRAINING.home()], &NAMES, MINUTE_MS, &options, &Control::new(3)).unwrap();
    assert!(threaded.save().unwrap() == REFINED.save().unwrap());
}

#[test]
fn a_model_can_be_built_from_given_parameters() {
    let chain = |watts| Chain {
        means: vec![0.0, watts],
        variances: vec![25.0; 2],
        initial: vec![0.5; 2],
        transitions: vec![0.9, 0.1, 0.1, 0.9],
    };
    let model = Model::from_chains(&["pump", "heater"], vec![chain(300.0), chain(1000.0)], None, 1000).unwrap();
    let decoded = model.decode(&[2.0, 1296.0, 1003.0, f64::NAN, 310.0], 1000, Control::NONE).unwrap();
    assert_eq!(decoded.states.as_slice().unwrap(), [0, 0, 1, 1, 0, 1, 255, 255, 1, 0]);
    assert_refused(Model::from_chains(&["pump"], vec![], None, 1000), InvalidArgument, "1 names for 0 chains");
}

#[test]
fn a_handful_of_rows_fits_by_every_method() {
    for rows in [2, 3, 7, 40] {
        for method in [Method::Auto, Method::Edges, Method::Levels, Method::Refined] {
            let meters = circuit(1, rows);
            let decoded = meters.fit(method).unwrap().decode(&meters.mains, MINUTE_MS, Control::NONE).unwrap();
            assert!(decoded.watts.iter().all(|watts| watts.is_finite()));
        }
    }
}

#[test]
fn bad_training_data_is_refused_with_its_cause() {
    let good = home(1, 100);
    let spoiled = |spoil: fn(&mut Meters)| {
        let mut meters = good.clone();
        spoil(&mut meters);
        meters.fit(Method::Auto)
    };
    assert_refused(spoiled(|meters| meters.mains[7] = f64::INFINITY), BadData, "mains is inf in row 7");
    assert_refused(spoiled(|meters| meters.appliances[(3, 1)] = f64::INFINITY), BadData, "appliance 1 is inf in row 3");
    assert_refused(spoiled(|meters| meters.mains.fill(f64::NAN)), BadData, "no usable rows");
    assert_refused(spoiled(|meters| meters.appliances.column_mut(1).fill(f64::NAN)), BadData, "\"kettle\"");
    assert_refused(spoiled(|meters| meters.mains.truncate(99)), InvalidArgument, "mains has 99 rows");
    assert_refused(spoiled(|meters| meters.appliances = Array2::zeros((100, 33))), LimitExceeded, "33 appliances");

    let fit =
        |homes: &[Home], period_ms, options: &Options| Model::fit(homes, &NAMES, period_ms, options, Control::NONE);
    let narrow = Home { appliances: good.appliances.slice(s![.., ..2]), ..good.home() };
    assert_refused(fit(&[good.home(), narrow], MINUTE_MS, &edges()), InvalidArgument, "home 1: there are 2 columns");
    assert_refused(fit(&[], MINUTE_MS, &edges()), InvalidArgument, "no homes");
    assert_refused(fit(&[good.home()], 0, &edges()), InvalidArgument, "period");
    let one_count = Options { states: vec![2], ..edges() };
    assert_refused(fit(&[good.home()], MINUTE_MS, &one_count), InvalidArgument, "states has 1 values");
}
