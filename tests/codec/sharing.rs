//! Many cameras on one model, which share its working memory.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use gridlens::codec::{Decoder, Encoder, EncoderOptions, Preset};

use crate::allocations::bytes_kept_by;
use crate::scenes::*;

#[test]
fn streams_that_share_a_model_give_the_packets_that_each_gives_alone() {
    let (model, mut rng) = (builtin(), Rng::new(1));
    // Another camera leaves its extremes in every margin of the working memory.
    let others = [(130, 90), (61, 120), (17, 33)]
        .map(|(width, height)| Shot::new(geometry(width, height, Grey16), |_, _, _| 65_535 * rng.below(2) as i64));
    let best = EncoderOptions { preset: Preset::Best, ..within(3) };
    for (format, options) in [(Grey8, within(0)), (Rgb8, at_rmse(2.0)), (Rgb8, best)] {
        let shots = landscape(geometry(45, 37, format), 6, |time| (time * time % 5, time / 2));
        let (mut encoder, mut decoder) = (Encoder::new(&model, &options).unwrap(), Decoder::new(&model));
        for (time, (shot, alone)) in shots.iter().zip(encode(&builtin(), &options, &shots)).enumerate() {
            encode(&model, &within(1), &others[time % 3..][..1]);
            assert_eq!(encode_one(&mut encoder, shot, time, Control::NONE).unwrap(), alone);
            encode(&model, &at_rmse(9.0), &others[(time + 1) % 3..][..1]);
            decode_one(&mut decoder, &alone).unwrap();
        }
    }
}

#[test]
fn a_further_small_imager_costs_little_and_the_model_keeps_nothing_after_the_last() {
    for (width, height, most_bytes) in [(32, 24, 60_000), (160, 120, 500_000)] {
        let (model, shots, mut encoders) =
            (builtin(), camera(geometry(width, height, Grey16), 4, 1), Vec::with_capacity(2));
        let [first, second] = [(); 2].map(|()| {
            bytes_kept_by(|| {
                let mut encoder = Encoder::new(&model, &within(0)).unwrap();
                shots.iter().for_each(|shot| drop(encode_one(&mut encoder, shot, 0, Control::NONE).unwrap()));
                encoders.push(encoder);
            })
        });
        assert!(second < most_bytes, "{second} bytes at {width}x{height}");
        assert_eq!(bytes_kept_by(|| encoders.clear()), -(first + second));
    }
}

#[test]
fn two_small_imagers_fit_in_four_megabytes_even_with_noisy_frames() {
    let (model, mut rng, mut encoders) = (builtin(), Rng::new(1), Vec::with_capacity(2));
    let shots =
        [(); 2].map(|()| Shot::new(geometry(160, 120, Grey16), |_, _, _| (rng.below(3) + 256 * rng.below(3)) as i64));
    let bytes = bytes_kept_by(|| {
        for _ in 0..2 {
            let mut encoder = Encoder::new(&model, &within(0)).unwrap();
            shots.iter().for_each(|shot| drop(encode_one(&mut encoder, shot, 0, Control::NONE).unwrap()));
            encoders.push(encoder);
        }
    });
    assert!(bytes < 4_000_000, "{bytes}");
}
