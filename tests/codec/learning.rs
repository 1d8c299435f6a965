//! What the predictor gains by learning, by following motion and by its transform. Each is held against a twin.

use std::f64::consts::PI;

use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Rgb8};
use gridlens::codec::{Decoder, EncoderOptions, Preset};
use gridlens::{ErrorKind, Result};

use crate::fitting::streaky_camera;
use crate::packets::assert_refused;
use crate::scenes::*;
use crate::sealing;

/// The packets' size, which must give the frames back within the bound from one key frame.
#[track_caller]
fn coded_size(options: EncoderOptions, shots: &[Shot]) -> f64 {
    let packets = encode(&builtin(), &options, shots);
    assert!(
        shots.iter().zip(decode(&builtin(), &packets)).all(|(shot, own)| shot.largest_error(&own) <= options.max_error)
    );
    assert_eq!(keys(&packets), [0]);
    size(&packets[1..])
}

#[test]
fn a_stream_learns_a_strange_camera_and_forgets_it_at_a_key_frame() {
    let shots = streaky_camera(50, 1);
    let packets = encode(&builtin(), &EncoderOptions { key_interval: 44, ..within(0) }, &shots);
    assert!(
        size(&packets[40..44]) < 0.85 * size(&packets[1..5]),
        "{} against {}",
        size(&packets[40..44]),
        size(&packets[1..5])
    );
    assert!(size(&packets[45..49]) > 0.95 * size(&packets[1..5]));
    assert_eq!(decode(&builtin(), &packets[44..]), shots[44..]);
}

#[test]
fn a_shaking_camera_costs_little_more_than_a_still_one() {
    // Two strips in the first case, so that the past is fetched across their edge.
    for (geometry, frames, half_pixels, most) in
        [(geometry(800, 136, Grey8), 4, 2, 1.1), (geometry(128, 96, Rgb8), 10, 1, 1.25)]
    {
        let mut rng = Rng::new(1);
        let shaken = landscape(geometry, frames, |_| (half_pixels * rng.below(7), half_pixels * rng.below(7)));
        let (shaken, still) =
            (coded_size(within(1), &shaken), coded_size(within(1), &landscape(geometry, frames, |_| (0, 0))));
        assert!(shaken < most * still, "{shaken} against {still} in steps of {half_pixels} half pixels");
    }
}

#[test]
fn an_object_that_moves_costs_less_than_one_that_changes() {
    let (geometry, best) = (geometry(96, 64, Grey8), EncoderOptions { preset: Preset::Best, ..within(2) });
    let with_object = |pace: usize| -> Vec<Shot> {
        let (ground, object) = (landscape(geometry, 8, |_| (0, 0)), landscape(geometry, 8, |time| (pace * time, 90)));
        let joined = |(ground, object): (&Shot, &Shot)| {
            Shot::new(geometry, |x, y, _| {
                if (16..40).contains(&y) { object } else { ground }.samples[y * 96 + x].into()
            })
        };
        ground.iter().zip(&object).map(joined).collect()
    };
    let (moving, changing) = (coded_size(best, &with_object(5)), coded_size(best, &with_object(150)));
    assert!(moving < 0.8 * changing, "{moving} against {changing}");
}

/// Frames of blocks that have only a few low frequencies, in coarse steps, as a JPEG's have. The blocks start at `origin`.
fn once_jpeg(frames: usize, origin: usize) -> Vec<Shot> {
    let mut rng = Rng::new(3);
    let shot = |_| {
        let levels: Vec<f64> = (0..9 * 9 * 9).map(|_| rng.below(3) as f64 - 1.0).collect();
        Shot::new(geometry(64, 64, Grey8), |x, y, _| {
            let (x, y) = (x + origin, y + origin);
            let wave = |number: usize, at: usize| libm::cos(((2 * (at % 8) + 1) * number) as f64 * PI / 16.0);
            let term =
                |at: usize| 5.0 * levels[(y / 8 * 9 + x / 8) * 9 + at] * wave(at % 3 * 2, x) * wave(at / 3 * 2, y);
            (128.5 + (0..9).map(term).sum::<f64>()) as i64
        })
    };
    (0..frames).map(shot).collect()
}

#[test]
fn frames_that_were_jpeg_get_the_transform_even_if_they_come_late() {
    let (aligned, cropped) = (coded_size(within(0), &once_jpeg(6, 0)), coded_size(within(0), &once_jpeg(6, 3)));
    assert!(aligned < 0.6 * cropped, "{aligned} against {cropped}");
    // The frames are too alike in their roughness for a scene cut, so it takes the next trial.
    let packets = encode(&builtin(), &within(0), &[once_jpeg(240, 3), once_jpeg(30, 0)].concat());
    assert_eq!(keys(&packets), [0]);
    assert!(size(&packets[265..270]) < 0.75 * size(&packets[250..255]));
}

#[test]
fn a_frame_that_decodes_to_another_picture_is_an_error() {
    let shots = camera(geometry(24, 16, Grey8), 2, 1);
    let packets = encode(&builtin(), &at_rmse(2.0), &shots);
    let decode_changed = |change: &dyn Fn(&mut Vec<u8>)| -> Result<Shot> {
        let (mut decoder, mut body) = (Decoder::new(&builtin()), sealing::body(&packets[1]).to_vec());
        change(&mut body);
        decode_one(&mut decoder, &packets[0])?;
        decode_one(&mut decoder, &sealing::seal(packets[1][2], &body))
    };
    // The number, the time, the tag with its length and the link come before the check.
    let check = 1 + 2 + 7 + 2;
    assert_refused(decode_changed(&|body| body[check] ^= 1), ErrorKind::Corrupt, "picture that its encoder had");
    let right = decode_changed(&|_| {}).unwrap();
    for bit in 8 * (check + 4)..8 * sealing::body(&packets[1]).len() {
        assert!(
            decode_changed(&|body| body[bit / 8] ^= 1 << (bit % 8)).map_or(true, |shot| shot == right),
            "bit {bit}"
        );
    }
}
