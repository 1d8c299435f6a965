//! Means of scores, the breakdown of energy, and a model that is bound to more columns than its own.

use gridlens::Control;
use gridlens::fhmm::{Chain, Home, MeanScores, Model, Portion, Score, Stream, StreamOptions};
use ndarray::{Array1, array};

use crate::simulated::MINUTE_MS;

/// A fridge of 120 W and a kettle of 2,400 W.
fn model() -> Model {
    let chain = |watts: f64| Chain {
        means: vec![0.0, watts],
        variances: vec![4.0; 2],
        initial: vec![0.5; 2],
        transitions: vec![0.9, 0.1, 0.1, 0.9],
    };
    Model::from_chains(&["fridge", "kettle"], vec![chain(120.0), chain(2400.0)], None, MINUTE_MS).unwrap()
}

#[test]
fn the_means_leave_out_an_appliance_that_was_on_for_under_twenty_minutes() {
    let score = |minutes: usize, watts: f64| {
        Score::new(Array1::from_elem(minutes, 100.0).view(), Array1::from_elem(minutes, watts).view(), 50.0, MINUTE_MS)
    };
    let means = MeanScores::new([score(20, 75.0), score(19, 900.0), score(60, 25.0)], MINUTE_MS);
    assert_eq!(means, MeanScores { nmae: 0.5, f1: 0.5, appliances: 2 });
    assert!(MeanScores::new([score(19, 900.0)], MINUTE_MS).nmae.is_nan());
}

#[test]
fn the_energy_of_mains_is_split_where_mains_is_known() {
    let watts = array![[120.0, 2410.0], [f64::NAN, 9590.0], [120.0, 2410.0]];
    let found = model().breakdown(&[8000.0, 16_000.0, f64::NAN], watts.view()).unwrap();
    assert_eq!((found.mains_kwh(), found.missing_samples()), (0.4, 1));
    let expected = [Portion { kwh: 0.002, share: 0.005 }, Portion { kwh: 0.2, share: 0.5 }];
    assert_eq!(found.appliances().collect::<Vec<_>>(), expected);
    assert_eq!(found.other_load(), Portion { kwh: 0.198, share: 0.495 });
    let kettle = found.histograms().nth(1).unwrap();
    assert_eq!((kettle.bin_watts, kettle.samples[48], kettle.samples[59]), (50.0, 2, 1));
    assert!(model().breakdown(&[0.0], watts.view()).is_err());
}

#[test]
fn a_column_beyond_all_the_appliances_is_missing_in_results_and_ignored_in_the_truth() {
    let bound = Model::load(&model().bind(&["Kettle", "sauna", "fridge"]).unwrap().save().unwrap()).unwrap();
    assert_eq!((bound.names().len(), bound.used_names()), (3, vec!["Kettle", "fridge"]));
    let mains = [120.0, 2520.0];
    let watts = bound.decode(&mains, MINUTE_MS, Control::NONE).unwrap().watts;
    assert_eq!(watts.row(1).to_string(), "[2400, NaN, 120]");
    assert_eq!(bound.runs(watts.view()).unwrap().iter().map(Vec::len).collect::<Vec<_>>(), [1, 0, 1]);

    let truth = array![[0.0, f64::INFINITY, 120.0], [2400.0, 1.0, 120.0]];
    let scores = bound.evaluate(&Home { mains: &mains, appliances: truth.view() }, MINUTE_MS, Control::NONE).unwrap();
    assert!(scores[0].nmae == 0.0 && scores[1].nmae.is_nan());
    assert_eq!(bound.breakdown(&mains, truth.view()).unwrap().other_load().kwh, 0.0);

    let mut stream = Stream::new(&bound, &StreamOptions::default()).unwrap();
    (0..).zip(mains).for_each(|(minute, watts)| stream.push(minute * MINUTE_MS, watts).unwrap());
    stream.flush().unwrap();
    let mut stream = Stream::restore(&bound, &stream.save().unwrap()).unwrap();
    let settled = stream.next_settled().unwrap().estimates;
    assert!(settled[1].watts.is_nan() && settled[2].watts == 120.0);

    assert_eq!(bound.bind(&["fridge"]).unwrap().state_watts(0), [0.0, 120.0]);
    let refusal = model().bind(&["fridge", "ketle", "sauna"]).unwrap_err();
    assert!(refusal.message().starts_with("missing appliance: \"kettle\""), "{refusal}");
}
