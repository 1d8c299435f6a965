//! Model files: golden ones open for ever, and damaged ones do no harm.

use gridlens::base::{Rng, envelope};
use gridlens::diagnosis::{Category, Examples, Model, Options, Stage};
use gridlens::{Control, ErrorKind};
use ndarray::Array2;

use crate::common::{golden, golden_made_by, hostile_copies};
use crate::machines::{MODELS, predict};

/// Each golden model with its last stage and the hash of its probabilities, as `tests/conformance/diagnosis.c` has it.
const GOLDEN: [(&str, Stage, u64); 4] = [
    ("diagnosis/stack.model", Stage::Stacked, 0x01FF_3DF5_34DC_AC2D),
    ("diagnosis/single.model", Stage::BestMember, 0xBD9D_2C96_B6AC_A092),
    ("diagnosis/published.model", Stage::Network, 0xB2EF_8714_808B_1CDC),
    ("diagnosis/field.model", Stage::Stacked, 0xDE75_1E4C_4DC7_4F83),
];

/// Signals around those of the simulated piles, some of them missing. Two rows, the first among them, are empty.
fn probes() -> Array2<f64> {
    Array2::from_shape_fn((300, 6), |(row, column)| match (row * (2 * column + 3) + row / 7) % 64 {
        0 => f64::NAN,
        step if column < 4 => 11.0 + step as f64 / 32.0,
        step => step as f64 / if column == 4 { 16.0 } else { 2.0 },
    })
}

/// A stack with bells, a flag, a category and folds by group.
fn field_model() -> Vec<u8> {
    let mut rng = Rng::new(1);
    let rows = Array2::from_shape_fn((120, 6), |(_, column)| match column {
        ..4 => 12.0 + 0.4 * rng.normal(),
        4 => libm::exp(1.5 * rng.normal()),
        _ => rng.below(6) as f64,
    });
    let labels = rows.outer_iter().map(|row| u32::from(row[0] + row[5] / 4.0 + 0.5 * rng.normal() > row[1] + 0.6));
    let (labels, groups) = (Vec::from_iter(labels), Vec::from_iter((0..120).map(|row| row / 10)));
    let values = vec!["type 0", "type 1", "type 2", "type 3", "type 4", "type 5"];
    let examples = Examples {
        groups: Some(&groups),
        categories: vec![Category { column: 5, values }],
        ..Examples::new(rows.view(), &["a", "b", "c", "d", "gas", "type"], &labels, &["ok", "worn"])
    };
    Model::fit(&examples, &Options::default(), Control::NONE).unwrap().save().unwrap()
}

fn file_of(name: &str) -> Vec<u8> {
    if name == "diagnosis/field.model" { golden_made_by(name, field_model) } else { golden(name) }
}

#[test]
fn golden_models_give_their_recorded_bits() {
    let found = GOLDEN.map(|(name, ..)| {
        let model = Model::load(&file_of(name)).unwrap();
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
        for model in hostile_copies(&file_of(name), 500).filter_map(|file| Model::load(&file).ok()) {
            loaded += 1;
            for count in [1, 70] {
                let rows = probes.slice(ndarray::s![1..=count, ..]);
                let probabilities = model.predict(rows, Control::NONE).unwrap();
                assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-9));
                let strangeness = model.strangeness(rows, probabilities.as_slice().unwrap(), Control::NONE).unwrap();
                assert!(strangeness.iter().all(|found| found.is_finite() == model.false_flags().is_some()));
            }
        }
    }
    assert!((100..1900).contains(&loaded), "{loaded} of 2000 loaded");
}
