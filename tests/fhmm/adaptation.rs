//! Homes that have no sub-meters.

use std::sync::LazyLock;

use gridlens::base::{Rng, envelope};
use gridlens::fhmm::{Adaptation, Method, Model, Stream, StreamOptions};
use gridlens::{Control, ErrorKind};

use crate::common::{golden_made_by, hostile_copies};
use crate::simulated::*;

const FORTNIGHT: usize = 14 * 1440;
const SCALES: [f64; 3] = [1.5, 0.87, 1.1];

/// A home with other makes of the appliances, and a noisier meter than the one of training.
fn other_home(seed: u64, [fridge, kettle, dishwasher]: [f64; 3]) -> Meters {
    let rng = &mut Rng::new(seed);
    let loads = [
        load(rng, FORTNIGHT, 50, &[(130.0 * fridge, 16)]),
        load(rng, FORTNIGHT, 200, &[(2700.0 * kettle, 3)]),
        load(rng, FORTNIGHT, 400, &[(80.0 * dishwasher, 15), (1900.0 * dishwasher, 20), (80.0 * dishwasher, 15)]),
    ];
    let mut meters = house(rng, &loads);
    meters.mains.iter_mut().for_each(|watts| *watts += 150.0 + 6.0 * rng.normal());
    meters
}

fn adapt(model: &Model, meters: &Meters) -> Model {
    model.adapt(&meters.mains, MINUTE_MS, Control::NONE).unwrap()
}

fn watts_bits(model: &Model, mains: &[f64]) -> Vec<u64> {
    bits(&model.decode(mains, MINUTE_MS, Control::NONE).unwrap().watts)
}

#[track_caller]
fn assert_scales(model: &Model, expected: [f64; 3], tolerance: f64) {
    let scales: Vec<f64> = model.scales().collect();
    assert!(scales.iter().zip(expected).all(|(found, scale)| (found - scale).abs() <= tolerance * scale), "{scales:?}");
}

static OTHER: LazyLock<Meters> = LazyLock::new(|| other_home(2, SCALES));
static ADAPTED: LazyLock<Model> = LazyLock::new(|| adapt(&REFINED, &OTHER));

#[test]
fn other_makes_of_the_appliances_are_found_from_mains_alone() {
    assert_scales(&ADAPTED, SCALES, 0.04);
    let later = other_home(3, SCALES);
    let (before, after) = (later.errors(&REFINED), later.errors(&ADAPTED));
    assert!(after.iter().zip(&before).all(|(after, before)| *after < 0.4 && after < before), "{before:?} {after:?}");
}

#[test]
fn the_unit_of_the_data_does_not_matter() {
    let in_kilowatts = TRAINING.times(1e-3).fit(Method::Edges).unwrap();
    assert_scales(&adapt(&in_kilowatts, &OTHER.times(1e-3)), SCALES, 0.04);
}

#[test]
fn an_appliance_that_the_home_lacks_is_never_on() {
    for lacking in 0..3 {
        let mut scales = SCALES;
        scales[lacking] = 0.0;
        let home = other_home(4, scales);
        let model = adapt(&REFINED, &home);
        assert_scales(&model, scales, 0.04);
        let watts = model.decode(&home.mains, MINUTE_MS, Control::NONE).unwrap().watts;
        assert!(watts.column(lacking).iter().all(|&watts| watts == 0.0));
    }
}

#[test]
fn adapting_to_the_home_of_training_costs_next_to_nothing() {
    let (history, later) = (home(5, FORTNIGHT), home(6, 5000));
    for model in [&*EDGES, &*REFINED] {
        let (before, after) = (later.errors(model), later.errors(&adapt(model, &history)));
        assert!(after.iter().zip(&before).all(|(after, before)| *after < before + 0.02), "{before:?} {after:?}");
    }
}

#[test]
fn a_few_unusual_days_do_not_make_the_home_of_training_look_new() {
    // After one usual day everybody leaves, and only the fridge runs.
    let rng = &mut Rng::new(7);
    let away: Vec<f64> =
        load(rng, 2 * 1440, 40, &[(130.0, 20)]).iter().map(|watts| 90.0 + watts + 2.0 * rng.normal()).collect();
    let mut history = home(5, 1440).mains;
    history.extend(away);
    let adapted = REFINED.adapt(&history, MINUTE_MS, Control::NONE).unwrap();
    assert_eq!(adapted.method(), Method::Refined);
    assert_scales(&adapted, [1.0; 3], 0.0);
}

#[test]
fn a_drift_of_the_voltage_is_followed() {
    assert_scales(&adapt(&EDGES, &home(5, FORTNIGHT).times(1.08)), [1.08; 3], 0.025);
}

#[test]
fn a_level_model_follows_its_circuit_and_is_left_alone_if_nothing_changed() {
    let mut meters = circuit(2, 4000);
    assert_eq!(watts_bits(&adapt(&LEVELS, &meters), &meters.mains), watts_bits(&LEVELS, &meters.mains));
    let scales = [1.15, 0.0, 0.95];
    meters.appliances *= &ndarray::arr1(&scales);
    meters.mains = meters.appliances.rows().into_iter().map(|row| 250.0 + row.sum()).collect();
    let model = adapt(&LEVELS, &meters);
    assert_scales(&model, scales, 1e-4);
    let watts = model.decode(&meters.mains, MINUTE_MS, Control::NONE).unwrap().watts;
    assert!((&watts - &meters.appliances).iter().all(|miss| miss.abs() < 0.1));
}

#[test]
fn mains_that_cannot_be_learned_from_gives_no_model() {
    let adapt = |mains: &[f64]| EDGES.adapt(mains, MINUTE_MS, Control::NONE);
    let mut gappy = OTHER.mains.clone();
    gappy[1000..FORTNIGHT - 440].fill(f64::NAN);
    assert_refused(adapt(&[]), ErrorKind::BadData, "too little mains");
    assert_refused(adapt(&OTHER.mains[..1440]), ErrorKind::BadData, "1440 usable samples, or 1.00 days");
    assert_refused(adapt(&gappy), ErrorKind::BadData, "too little mains");
    assert_refused(adapt(&[230.0; 5000]), ErrorKind::BadData, "never changes");
    assert_refused(adapt(&OTHER.times(1e-3).mains), ErrorKind::BadData, "seems to be in kW");
    let keeping = EDGES.keeping_readings().adapt(&OTHER.times(1e-3).mains, MINUTE_MS, Control::NONE);
    assert_refused(keeping, ErrorKind::BadData, "another unit");
    gappy[7] = f64::INFINITY;
    assert_refused(adapt(&gappy), ErrorKind::BadData, "inf in row 7");
    assert_refused(EDGES.adapt(&OTHER.mains, 1000, Control::NONE), ErrorKind::InvalidArgument, "period is 1000 ms");
    let cancelled = Control::new(1);
    cancelled.cancel();
    assert_refused(EDGES.adapt(&OTHER.mains, MINUTE_MS, &cancelled), ErrorKind::Cancelled, "cancelled");
}

#[test]
fn adapting_again_or_on_more_threads_gives_the_same_model() {
    let control = Control::new(3);
    let again = ADAPTED.adapt(&OTHER.mains, MINUTE_MS, &control).unwrap();
    assert_eq!(again.save().unwrap(), ADAPTED.save().unwrap());
    assert_eq!(control.progress(), 1.0);
}

#[test]
fn a_few_kilobytes_beside_the_shared_model_give_the_adapted_one() {
    let (mains, bytes) = (&OTHER.mains[..3000], ADAPTED.adaptation().unwrap().unwrap().save().unwrap());
    assert!(bytes.len() < 6000, "{} bytes", bytes.len());
    let adaptation = Adaptation::load(&bytes).unwrap();
    let shared = Model::load(&REFINED.save().unwrap()).unwrap();
    assert_eq!(shared.adaptation().unwrap(), None);
    assert_eq!(watts_bits(&shared.adapted(&adaptation).unwrap(), mains), watts_bits(&ADAPTED, mains));
    assert_eq!(watts_bits(&Model::load(&ADAPTED.save().unwrap()).unwrap(), mains), watts_bits(&ADAPTED, mains));

    let bound = shared.bind(&["kettle"]).unwrap().adapted(&adaptation).unwrap();
    assert_eq!(watts_bits(&bound, mains), watts_bits(&ADAPTED.bind(&["kettle"]).unwrap(), mains));
    assert_refused(EDGES.adapted(&adaptation), ErrorKind::InvalidArgument, "the adaptation is for model family");
}

#[test]
fn a_stream_on_an_adapted_model_settles_as_its_batch_and_belongs_to_it() {
    let mains = &OTHER.mains[..2000];
    let mut stream = Stream::new(&ADAPTED, &StreamOptions::default()).unwrap();
    (0..).zip(mains).for_each(|(t, &watts)| stream.push(t * MINUTE_MS, watts).unwrap());
    assert!(Stream::restore(&REFINED, &stream.save().unwrap()).is_err());
    stream.flush().unwrap();
    let mut settled = Vec::new();
    while let Some(row) = stream.next_settled() {
        settled.extend(row.estimates.iter().map(|estimate| estimate.watts));
    }
    assert_eq!(bits(&settled), watts_bits(&ADAPTED, mains));
}

/// A stored model that was adapted, and the file of its adaptation alone.
fn stored(method: Method) -> (Model, Vec<u8>) {
    let name = |extension| format!("fhmm/adapted-{}.{extension}", method.name());
    let model = golden_made_by(&name("model"), || {
        let training = if method == Method::Levels { circuit(1, 1500) } else { home(1, 1500) };
        training.fit(method).unwrap().adapt(&golden_mains(), MINUTE_MS, Control::NONE).unwrap().save().unwrap()
    });
    let model = Model::load(&model).unwrap();
    let adaptation = golden_made_by(&name("adaptation"), || model.adaptation().unwrap().unwrap().save().unwrap());
    (model, adaptation)
}

#[test]
fn hostile_adaptations_are_refused_or_harmless() {
    for method in [Method::Edges, Method::Levels] {
        let (model, adaptation) = stored(method);
        let accepted = hostile_copies(&adaptation, 400)
            .filter_map(|bytes| model.adapted(&Adaptation::load(&bytes).ok()?).ok())
            .map(|model| model.decode(&OTHER.mains[..60], MINUTE_MS, Control::NONE).unwrap())
            .inspect(|decoded| assert!(decoded.watts.iter().all(|watts| watts.is_finite())))
            .count();
        assert!((10..390).contains(&accepted), "{accepted}");
    }
}

/// The same series as in tests/conformance/adaptation.c.
fn golden_mains() -> Vec<f64> {
    let sample = |t: u32| {
        let loads = [(t % 61 < 18, 190), (t % 173 > 169, 2400), (t % 419 > 330, 260), (t % 331 > 312, 2100)];
        240 + t * t % 23 + loads.iter().filter(|load| load.0).map(|load| load.1).sum::<u32>()
    };
    (0..9000).map(sample).map(f64::from).collect()
}

/// The hash of the power that the stored model gives, which its stored adaptation must give too.
fn golden_hash(method: Method) -> u64 {
    let (model, adaptation) = stored(method);
    let adaptation = Adaptation::load(&adaptation).unwrap();
    let watts = watts_bits(&model, &golden_mains());
    assert_eq!(watts_bits(&model.adapted(&adaptation).unwrap(), &golden_mains()), watts);
    envelope::id(&watts.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>())
}

#[test]
fn golden_adaptations_give_the_recorded_bits() {
    assert_eq!(golden_hash(Method::Edges), 0x6C83_24EC_C283_CF65);
    assert_eq!(golden_hash(Method::Levels), 0x9205_06AA_AFE7_2BEC);
}
