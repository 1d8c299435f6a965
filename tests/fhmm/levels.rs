//! The level model against a peer, under a change of base load, and the memory that it takes.

use gridlens::Control;
use gridlens::fhmm::{Chain, Model, Outputs};

use crate::allocations::bytes_allocated_by;
use crate::simulated::{LEVELS, MINUTE_MS, circuit};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// The recorded model, then mains and each chain's states.
fn recorded() -> (Model, Vec<Vec<f64>>) {
    let lines = include_str!("../golden/fhmm/hmmlearn.txt").lines().skip(1);
    let mut lines = lines.map(|line| line.split(' ').map(|number| number.parse().unwrap()).collect::<Vec<f64>>());
    let chains = NAMES.map(|_| {
        let [means, variances, initial, transitions] = std::array::from_fn(|_| lines.next().unwrap());
        Chain { means, variances, initial, transitions }
    });
    (Model::from_chains(&NAMES, chains.into(), None, MINUTE_MS).unwrap(), lines.collect())
}

#[test]
fn exact_viterbi_gives_hmmlearns_path_on_the_joint_chain() {
    let (model, series) = recorded();
    let states = model.decode(&series[0], MINUTE_MS, Control::NONE).unwrap().states.mapv(f64::from);
    assert_eq!(states.columns().into_iter().map(|column| column.to_vec()).collect::<Vec<_>>(), series[1..]);
}

#[test]
fn a_fitted_model_follows_the_base_load_up_and_down() {
    // 300 W is nearer to the smallest load than to nothing.
    let meters = circuit(2, 3000).with_base_load(1004, 300.0).with_base_load(2007, -280.0);
    let errors = meters.errors(&LEVELS);
    assert!(errors.iter().all(|&nmae| nmae < 0.06), "{errors:?}");
    let watts = LEVELS.decode(&meters.mains, MINUTE_MS, Control::NONE).unwrap().watts;
    for row in (0..950).chain(1200..1950).chain(2200..3000) {
        assert_eq!(watts.row(row), meters.appliances.row(row), "row {row}");
    }
}

#[test]
fn neither_a_load_that_stays_on_nor_the_voltage_is_taken_for_base_load() {
    let mut meters = circuit(2, 6000);
    meters.appliances.column_mut(0).fill(400.0);
    for factor in [1.0, 1.03, 0.96] {
        let mains: Vec<f64> = meters.appliances.rows().into_iter().map(|row| factor * row.sum()).collect();
        let watts = LEVELS.decode(&mains, MINUTE_MS, Control::NONE).unwrap().watts;
        // No more is handed out than mains has.
        let misses = watts - &meters.appliances * f64::min(factor, 1.0);
        assert!(misses.iter().all(|miss| miss.abs() < 1e-9), "{factor}");
    }
}

#[test]
fn given_chains_keep_their_base_load() {
    let chain =
        Chain { means: vec![0.0, 400.0], variances: vec![1.0; 2], initial: vec![0.5; 2], transitions: vec![0.5; 4] };
    let saved = Model::from_chains(&["pump"], vec![chain], None, MINUTE_MS).unwrap().save().unwrap();
    let mains = [[300.0; 50], [700.0; 50]].concat().repeat(5);
    let states = Model::load(&saved).unwrap().decode(&mains, MINUTE_MS, Control::NONE).unwrap().states;
    assert!(states.iter().all(|&state| state == 1));
}

#[test]
fn a_hundred_times_the_samples_take_ten_times_the_memory() {
    let (model, series) = recorded();
    let [short, long] = [2, 200].map(|repeats| {
        let mains = series[0].repeat(repeats);
        let mut watts = vec![0.0; mains.len() * NAMES.len()];
        bytes_allocated_by(|| {
            model.decode_into(&mains, MINUTE_MS, Outputs::watts(&mut watts), Control::NONE).unwrap();
        })
    });
    assert!(long < 11 * short, "{short} and {long} bytes");
}
