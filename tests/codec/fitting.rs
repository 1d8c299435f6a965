//! Fitting a model to a site, and measuring it.

use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Rgb8};
use gridlens::codec::{self, Correlations, EncoderOptions, FitOptions, Footage, Frame, Model, Preset};
use gridlens::{Control, ErrorKind};

use crate::packets::{assert_refused, site_model};
use crate::scenes::*;

/// A sensor unlike any that the built-in model knows: its noise comes in diagonal streaks.
pub fn streaky_camera(frames: usize, seed: u64) -> Vec<Shot> {
    let mut rng = Rng::new(seed);
    let shot = |_| {
        let streaks: Vec<i64> = (0..96).map(|_| rng.below(16) as i64).collect();
        Shot::new(geometry(48, 48, Grey8), |x, y, _| 100 + streaks[x + y] + rng.below(2) as i64)
    };
    (0..frames).map(shot).collect()
}

#[test]
fn fitting_to_a_site_makes_its_later_frames_smaller() {
    let (options, control) = (FitOptions { steps: 1500, max_error: Some(0), ..Default::default() }, Control::new(1));
    let model = Model::fit(&footage(&streaky_camera(16, 1)), &options, &control).unwrap();
    let later = streaky_camera(10, 2);
    let packets = encode(&model, &within(0), &later);
    assert!(size(&packets) < 0.9 * size(&encode(&builtin(), &within(0), &later)));
    assert_eq!(decode(&Model::load(&model.save().unwrap()).unwrap(), &packets), later);
    assert_eq!(control.progress(), 1.0);
    // What it has not been fitted to starts from the built-in weights.
    let (best, colour) = (EncoderOptions { preset: Preset::Best, ..within(0) }, camera(geometry(16, 16, Rgb8), 2, 1));
    assert_eq!(
        (model.preset(), size(&encode(&model, &best, &later))),
        (Some(Preset::Fast), size(&encode(&builtin(), &best, &later)))
    );
    assert_eq!(decode(&model, &encode(&model, &within(0), &colour)), colour);
}

#[test]
fn the_same_seed_gives_the_same_model() {
    assert_eq!(site_model().save().unwrap(), site_model().save().unwrap());
}

#[test]
fn a_general_model_is_made_from_frames_of_any_size_and_format() {
    let mut footage = Footage::default();
    for (width, height, format) in [(1, 1, Grey8), (70, 3, Rgb8), (50, 50, Grey8)] {
        for (index, shot) in camera(geometry(width, height, format), 3, 1).iter().enumerate() {
            footage.add(&Frame::new(shot.geometry, &shot.bytes(), 0).unwrap(), index == 0).unwrap();
        }
    }
    let model = Model::fit(&footage, &FitOptions { from_scratch: true, ..Default::default() }, Control::NONE).unwrap();
    let result = codec::evaluate(&model, &footage, &within(0), Control::NONE).unwrap();
    assert!(result.bytes < result.plain_bytes / 2 && result.largest_error == 0, "{result:?}");
}

#[test]
fn footage_that_cannot_teach_is_refused_and_fitting_can_be_cancelled() {
    let fit = |footage: &Footage, control: &Control| Model::fit(footage, &FitOptions::default(), control);
    assert_refused(fit(&Footage::default(), Control::NONE), ErrorKind::BadData, "no frames");
    let mut flat = footage(&[Shot::new(geometry(16, 16, Grey8), |_, _, _| 7)]);
    assert_refused(fit(&flat, Control::NONE), ErrorKind::BadData, "flat");
    assert_refused(flat.add(&Frame::new(geometry(1, 1, Grey8), &[0], 0).unwrap(), false), ErrorKind::BadData, "16x16");
    let control = Control::new(1);
    control.cancel();
    assert_refused(fit(&footage(&streaky_camera(2, 1)), &control), ErrorKind::Cancelled, "cancelled");
}

#[test]
fn an_evaluation_gives_the_figures_of_the_real_stream() {
    let shots = camera(geometry(40, 24, Grey8), 5, 1);
    let decoded = decode(&builtin(), &encode(&builtin(), &within(3), &shots));
    let errors = shots
        .iter()
        .zip(&decoded)
        .flat_map(|(a, b)| a.samples.iter().zip(&b.samples))
        .map(|(a, &b)| f64::from(a.abs_diff(b)));
    let mean_square = errors.map(|error| error * error).sum::<f64>() / 4800.0;
    let result = codec::evaluate(&builtin(), &footage(&shots), &within(3), Control::NONE).unwrap();
    assert!((result.rmse - mean_square.sqrt()).abs() < 1e-9);
    assert!((result.psnr_db - 10.0 * libm::log10(255.0 * 255.0 / mean_square)).abs() < 1e-9);
    assert_eq!(
        (result.largest_error, result.plain_bytes, result.bits_per_pixel),
        (3, 4800, result.bytes as f64 / 600.0)
    );
}

#[test]
fn likeness_is_the_correlation_of_neighbours() {
    // Columns alternate, rows repeat, and the second frame is the first's negative.
    let shots = [0, 1].map(|time| Shot::new(geometry(5, 4, Grey8), |x, _, _| ((x + time) % 2 * 9) as i64));
    let correlations = Correlations::of(&footage(&shots), Control::NONE).unwrap();
    assert_eq!(correlations, Correlations { across: -1.0, down: 1.0, between_frames: -1.0 });
}
