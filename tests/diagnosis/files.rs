//! Model files: golden ones open for ever, and damaged ones do no harm.

use gridlens::base::envelope;
use gridlens::diagnosis::{Model, Stage};
use gridlens::{Control, ErrorKind};
use ndarray::Array2;

use crate::common::{golden, hostile_copies};
use crate::machines::{MODELS, predict};

/// Each golden model with its last stage and the hash of its probabilities, as `tests/conformance/diagnosis.c` has it.
const GOLDEN: [(&str, Stage, u64); 3] = [
    ("diagnosis/stack.model", Stage::Stacked, 0x01FF_3DF5_34DC_AC2D),
    ("diagnosis/single.model", Stage::BestMember, 0xBD9D_2C96_B6AC_A092),
    ("diagnosis/published.model", Stage::Network, 0xB2EF_8714_808B_1CDC),
];

/// Signals around those of the simulated piles, some of them missing. Two rows, the first among them, are empty.
fn probes() -> Array2<f64> {
    Array2::from_shape_fn((300, 6), |(row, column)| match (row * (2 * column + 3) + row / 7) % 64 {
        0 => f64::NAN,
        step if column < 4 => 11.0 + step as f64 / 32.0,
        step => step as f64 / if column == 4 { 16.0 } else { 2.0 },
    })
}

#[test]
fn golden_models_give_their_recorded_bits() {
    let found = GOLDEN.map(|(name, ..)| {
        let model = Model::load(&golden(name)).unwrap();
        assert!(model.save().unwrap() == golden(name), "{name}");
        let probabilities = predict(&model, &probes());
        let bits: Vec<u8> = probabilities.iter().flat_map(|probability| probability.to_le_bytes()).collect();
        (name, *model.stages().last().unwrap(), envelope::id(&bits))
    });
    assert_eq!(found, GOLDEN, "{found:X?}");
}

#[test]
fn a_saved_model_loads_as_itself() {
    for model in &*MODELS {
        assert!(Model::load(&model.save().unwrap()).unwrap() == *model);
    }
}

#[test]
fn a_cut_or_flipped_file_is_corrupt() {
    let file = golden("diagnosis/single.model");
    for at in (0..file.len()).step_by(13) {
        let mut flipped = file.clone();
        flipped[at] ^= 0x10;
        for damaged in [&file[..at], &flipped] {
            assert_eq!(Model::load(damaged).unwrap_err().kind(), ErrorKind::Corrupt);
        }
    }
}

#[test]
fn a_hostile_file_is_refused_or_gives_probabilities() {
    let (probes, mut loaded) = (probes(), 0);
    for (name, ..) in GOLDEN {
        for model in hostile_copies(&golden(name), 500).filter_map(|file| Model::load(&file).ok()) {
            loaded += 1;
            for count in [1, 70] {
                let probabilities = model.predict(probes.slice(ndarray::s![1..=count, ..]), Control::NONE).unwrap();
                assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-9));
            }
        }
    }
    assert!((100..1400).contains(&loaded), "{loaded} of 1500 loaded");
}
