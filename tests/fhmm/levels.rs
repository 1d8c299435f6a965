//! The level model against a peer, and the memory that it takes.

use gridlens::Control;
use gridlens::fhmm::{Chain, Model, Outputs};

use crate::allocations::bytes_allocated_by;
use crate::simulated::MINUTE_MS;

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
