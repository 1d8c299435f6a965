//! Decoding a whole series, and what is worked out from the result.

use gridlens::fhmm::{FleetMeter, MISSING_STATE, Outputs, Score, runs};
use gridlens::{Control, ErrorKind::*};
use ndarray::{Axis, array};

use crate::allocations::bytes_allocated_by;
use crate::simulated::*;

#[test]
fn the_bits_are_the_same_on_any_number_of_threads() {
    let mains = home(2, 30_000).mains;
    let [one, four] = [1, 4].map(|threads| REFINED.decode(&mains, MINUTE_MS, &Control::new(threads)).unwrap());
    assert!(bits(&one.watts) == bits(&four.watts) && bits(&one.on_probability) == bits(&four.on_probability));
    assert_eq!(one.log_likelihood, four.log_likelihood);
}

#[test]
fn each_meter_of_a_fleet_gets_what_it_would_alone() {
    let homes = [home(2, 700), home(3, 0), home(4, 5000).times(1.2), home(5, 300)];
    let adapted = REFINED.adapt(&homes[2].mains, MINUTE_MS, Control::NONE).unwrap();
    let adaptation = adapted.adaptation().unwrap();
    let mut meters = homes.each_ref().map(|home| FleetMeter { mains: &home.mains, adaptation: None });
    meters[2].adaptation = adaptation.as_ref();

    let (mut watts, control) = (vec![0.0; 3 * 6000], Control::new(3));
    let fits = REFINED.decode_fleet(&meters, MINUTE_MS, Outputs::watts(&mut watts), &control).unwrap();
    let models = [&*REFINED, &*REFINED, &adapted, &*REFINED].into_iter().zip(&homes);
    let alone: Vec<_> =
        models.map(|(model, home)| model.decode(&home.mains, MINUTE_MS, Control::NONE).unwrap()).collect();
    assert!(bits(&watts) == bits(alone.iter().flat_map(|decoded| &decoded.watts)));
    assert_eq!(bits(&fits), bits(alone.iter().map(|decoded| &decoded.log_likelihood)));
    let foreign = EDGES.decode_fleet(&meters, MINUTE_MS, Outputs::watts(&mut watts), &control);
    assert_refused(foreign, InvalidArgument, "meter 2: the adaptation is for model family");
}

#[test]
fn a_gap_is_missing_in_every_output_and_nothing_else_is() {
    let mut mains = home(2, 1000).mains;
    for gap in [0..3, 200..202, 500..700, 999..1000] {
        mains[gap].fill(f64::NAN);
    }
    for model in [&*EDGES, &*REFINED, &*LEVELS] {
        let decoded = model.decode(&mains, MINUTE_MS, Control::NONE).unwrap();
        for (cell, watts) in decoded.watts.indexed_iter() {
            let missing =
                [watts.is_nan(), decoded.on_probability[cell].is_nan(), decoded.states[cell] == MISSING_STATE];
            assert_eq!(missing, [mains[cell.0].is_nan(); 3]);
        }
        assert!(model.decode(&[], MINUTE_MS, Control::NONE).unwrap().log_likelihood.is_nan());
    }
}

#[test]
fn states_and_probabilities_agree_with_the_power_and_the_truth() {
    let unseen = home(2, 3000);
    let decoded = EDGES.decode(&unseen.mains, MINUTE_MS, Control::NONE).unwrap();
    let mut doubt = 0.0;
    for (cell, &watts) in decoded.watts.indexed_iter() {
        assert_eq!(EDGES.state_watts(cell.1)[usize::from(decoded.states[cell])], watts);
        doubt += (decoded.on_probability[cell] - f64::from(unseen.appliances[cell] > 0.0)).abs() / 9000.0;
    }
    assert!(doubt < 0.05, "{doubt}");
}

#[test]
fn another_home_fits_worse_than_the_one_that_was_learned() {
    let fit = |meters: Meters| EDGES.decode(&meters.mains, MINUTE_MS, Control::NONE).unwrap().log_likelihood;
    assert!(fit(home(2, 3000)) > fit(home(2, 3000).times(1.6)) + 0.1);
}

#[test]
fn binding_picks_and_orders_the_columns() {
    let mains = home(2, 500).mains;
    let bound = REFINED.bind(&[" Dishwasher", "fridge"]).unwrap();
    let [all, some] = [&*REFINED, &bound].map(|model| model.decode(&mains, MINUTE_MS, Control::NONE).unwrap().watts);
    assert_eq!(some, all.select(Axis(1), &[2, 0]));
    assert_eq!(bound.state_watts(0), REFINED.state_watts(2));
    assert_refused(REFINED.bind(&["fridge", "sauna"]), InvalidArgument, "sauna");
}

#[test]
fn memory_does_not_grow_with_the_series() {
    let mains = home(2, 8000).mains;
    let mut watts = vec![0.0; 3 * 8000];
    // The working room holds up to 2,048 samples, which are settled together.
    let [brief, short, long] = [400, 2048, 8000].map(|samples| {
        let outputs = Outputs::watts(&mut watts);
        bytes_allocated_by(|| _ = REFINED.decode_into(&mains[..samples], MINUTE_MS, outputs, Control::NONE).unwrap())
    });
    assert!(brief < 2 << 20 && short == long && long < 3 << 20, "{brief}, {short} and {long}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    assert_refused(
        EDGES.decode(&[1.0], 1000, Control::NONE),
        InvalidArgument,
        "is 1000 ms and the model's is 60000 ms",
    );
    assert_refused(EDGES.decode(&[1.0, f64::NEG_INFINITY], MINUTE_MS, Control::NONE), BadData, "-inf in row 1");
    let short = EDGES.decode_into(&[1.0, 2.0], MINUTE_MS, Outputs::watts(&mut [0.0; 5]), Control::NONE);
    assert_refused(short, BufferTooSmall, "room for 5 and needs 6");
    let control = Control::new(2);
    control.cancel();
    assert_refused(EDGES.decode(&[1.0], MINUTE_MS, &control), Cancelled, "cancelled");
}

#[test]
fn wild_mains_gives_finite_answers() {
    let mut mains: Vec<f64> = (0..900).map(|t| [0.0, 1e15, -49.0, 1e-300, 5e4, -0.0, 3.0][t * t % 7]).collect();
    // Any more of these would be an export.
    mains.iter_mut().step_by(101).for_each(|watts| *watts = -1e15);
    for model in [&*EDGES, &*REFINED, &*LEVELS] {
        let decoded = model.keeping_readings().decode(&mains, MINUTE_MS, Control::NONE).unwrap();
        assert!(decoded.watts.iter().all(|watts| watts.is_finite()));
        assert!(decoded.on_probability.iter().all(|probability| (0.0..=1.0).contains(probability)));
    }
}

#[test]
fn scores_match_a_hand_calculation() {
    let truth = array![0.0, 100.0, 300.0, 0.0, f64::NAN, 500.0];
    let said = array![60.0, 100.0, 40.0, 0.0, 900.0, f64::NAN];
    let score = Score::new(truth.view(), said.view(), 50.0, 3_600_000);
    assert_eq!([score.nmae, score.on_nmae, score.f1, score.energy_error], [0.8, 0.65, 0.5, -0.5]);
    assert_eq!((score.true_kwh, score.estimated_kwh, score.on_samples), (0.4, 0.2, 2));
    assert!(Score::new(array![0.0].view(), array![5.0].view(), 50.0, 1000).nmae.is_nan());
}

#[test]
fn a_pause_of_twenty_minutes_stays_within_a_run() {
    let watts = array![1200.0, 0.0, 600.0, 0.0, 0.0, 300.0];
    let found: Vec<_> = runs(watts.view(), 50.0, 10 * MINUTE_MS).map(|run| (run.samples, run.kwh)).collect();
    assert_eq!(found, [(0..3, 0.3), (5..6, 0.05)]);
}
