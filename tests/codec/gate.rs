//! The keep-or-drop gate.

use gridlens::codec::PixelFormat::Grey16;
use gridlens::codec::{self, EncoderOptions, FitOptions, GateOptions, Model};
use gridlens::{Control, ErrorKind};

use crate::packets::assert_refused;
use crate::scenes::*;

fn gated(threshold: f64) -> EncoderOptions {
    EncoderOptions { gate: Some(GateOptions { kept_error: 0, threshold }), ..within(12) }
}

#[test]
fn the_gate_keeps_a_faint_patch_exactly_and_drops_the_noise_around_it() {
    let mut shots = camera(geometry(64, 48, Grey16), 12, 1);
    let patch: Vec<usize> = (26..30).flat_map(|y| (18..22).map(move |x| y * 64 + x)).collect();
    patch.iter().for_each(|&pixel| shots[11].samples[pixel] += 4);
    let packets = encode(&builtin(), &gated(0.6), &shots);
    let last = &decode(&builtin(), &packets)[11];
    assert!(patch.iter().all(|&pixel| last.samples[pixel] == shots[11].samples[pixel]));
    assert!(size(&packets[4..]) < 0.4 * size(&encode(&builtin(), &within(0), &shots)[4..]));
}

#[test]
fn a_higher_threshold_keeps_more_and_one_keeps_everything() {
    let footage = footage(&camera(geometry(48, 40, Grey16), 10, 1));
    let results = [0.0, 0.6, 0.99, 1.0]
        .map(|threshold| codec::evaluate(&builtin(), &footage, &gated(threshold), Control::NONE).unwrap());
    assert!(results.is_sorted_by(|a, b| a.dropped_share >= b.dropped_share), "{results:?}");
    assert!(results[0].dropped_share > 0.6 && results[3].largest_error == 0);
}

#[test]
fn the_gate_keeps_more_planted_patches_than_plain_thresholds_that_drop_as_much() {
    let footage = footage(&camera(geometry(48, 40, Grey16), 24, 1));
    let trial = codec::gate_trial(&builtin(), &footage, &[0.6], Control::NONE).unwrap()[0];
    assert!(
        trial.dropped_share > 0.7 && trial.kept_by_gate > trial.kept_by_largest.max(trial.kept_by_mean),
        "{trial:?}"
    );
}

#[test]
fn a_gate_learns_from_random_weights_and_is_saved_with_its_model() {
    let options = FitOptions { steps: 0, gate_steps: 100, from_scratch: true, ..Default::default() };
    let model = Model::fit(&footage(&camera(geometry(40, 40, Grey16), 30, 1)), &options, Control::NONE).unwrap();
    // Always keeping, or always dropping, is right about half the time.
    assert!(model.gate_accuracy().unwrap() > 0.75, "{:?}", model.gate_accuracy());
    let (loaded, shots) = (Model::load(&model.save().unwrap()).unwrap(), camera(geometry(24, 24, Grey16), 6, 2));
    assert_eq!(encode(&loaded, &gated(0.9), &shots), encode(&model, &gated(0.9), &shots));
    assert_eq!(model.id(), builtin().id(), "a decoder does not need the gate");
    assert_refused(Model::fit(&footage(&shots), &options, Control::NONE), ErrorKind::BadData, "15 frames");
}
