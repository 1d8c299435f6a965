//! The promise: no sample is past its bound, whatever the frames.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use gridlens::codec::{Decoder, Encoder, EncoderOptions, Frame, GateOptions, Geometry, Packet, Preset};

use crate::scenes::*;

/// The next frame of a stream that changes its kind of content at random.
pub fn next_shot(geometry: Geometry, last: Option<&Shot>, rng: &mut Rng) -> Shot {
    let peak = usize::from(geometry.format().peak());
    let (level, spread) = (rng.below(peak + 1) as i64, 1 << rng.below(9));
    match (rng.below(14), last) {
        (0, _) => Shot::new(geometry, |_, _, _| rng.below(peak + 1) as i64),
        (1, _) => Shot::new(geometry, |_, _, channel| level + 40 * channel as i64),
        (2, _) => Shot::new(geometry, |x, y, channel| ((x / 5 + y / 3 + channel) % 2 * peak) as i64),
        (3, _) => {
            Shot::new(geometry, |_, _, _| (level % 2) * peak as i64 + rng.below(spread) as i64 - spread as i64 / 2)
        }
        (4, _) => Shot::new(geometry, |x, _, _| {
            ((x + rng.below(20)) * spread % (peak / spread * spread + spread)) as i64 / 4 * 4 + level % 4
        }),
        (5 | 6, Some(last)) => {
            let mut hot = last.clone();
            let at = rng.below(hot.samples.len());
            hot.samples[at] = peak as u16 - hot.samples[at];
            hot
        }
        (12, _) => Shot::new(geometry, |_, _, _| (rng.below(peak / 2) * 2 + usize::from(rng.below(120) == 0)) as i64),
        (13, _) if geometry.format() == Grey16 => {
            Shot::new(geometry, |x, y, _| ((level as usize + x + y + rng.below(3)) as u16).swap_bytes().into())
        }
        (7.., Some(last)) => {
            let mut samples = last.samples.iter();
            Shot::new(geometry, |_, _, _| i64::from(*samples.next().unwrap()) + rng.below(5) as i64 - 2)
        }
        _ => camera(geometry, 1, rng.bits() % 64).remove(0),
    }
}

#[test]
fn no_sample_is_past_its_bound_for_any_size_depth_stride_or_content() {
    let model = builtin();
    for case in 0..260 {
        let mut rng = Rng::new(case);
        let (width, height) = match case % 10 {
            0 => (1 + rng.below(3), 1 + rng.below(3)),
            1 => (500 + rng.below(40), 1 + rng.below(4)),
            2 => (1 + rng.below(4), 120 + rng.below(40)),
            _ => (1 + rng.below(40), 1 + rng.below(40)),
        };
        let geometry = geometry(width, height, [Grey8, Grey16, Rgb8][rng.below(3)]);
        let max_error = [0, 0, 1, 2, 3, 8, 20, 127, 300, 4095][rng.below(10)];
        let gate = GateOptions { kept_error: rng.below(usize::from(max_error).min(4)) as u16, threshold: rng.unit() };
        let gate = (max_error > 0 && rng.below(2) == 0).then_some(gate);
        let (key_interval, preset) =
            (1 + rng.below(20) as u32, if case % 13 == 0 { Preset::Best } else { Preset::Fast });
        let options = EncoderOptions { max_error, gate, key_interval, first_sequence: rng.bits(), preset, lossy: None };
        let (mut encoder, mut decoder) = (Encoder::new(&model, &options).unwrap(), Decoder::new(&model));
        let (row, stride) = (geometry.row_bytes(), geometry.row_bytes() + rng.below(6));
        let mut last = None;
        for _ in 0..10 {
            let shot = next_shot(geometry, last.as_ref(), &mut rng);
            let mut padded = vec![0xAB; stride * (height - 1) + row];
            padded
                .chunks_mut(stride)
                .zip(shot.bytes().chunks(row))
                .for_each(|(to, from)| to[..row].copy_from_slice(from));
            let packet =
                encoder.encode(&Frame::new(geometry, &padded, stride).unwrap(), i64::MIN, &[], Control::NONE).unwrap();
            assert!(
                packet.len() <= geometry.frame_bytes() + 64 + 3 * 2,
                "case {case}: the packet is past its stated size"
            );

            let picture = decoder.decode(&Packet::parse(&packet).unwrap(), Control::NONE).unwrap();
            let (mut out, mut dropped) = (vec![0xCD; padded.len()], vec![0; geometry.pixels()]);
            picture.write(&mut out, stride).unwrap();
            picture.write_dropped(&mut dropped).unwrap();
            assert!(out.chunks(stride).all(|line| line[row..].iter().all(|&byte| byte == 0xCD)));
            let decoded = Shot::from_bytes(
                geometry,
                &out.chunks(stride).flat_map(|line| &line[..row]).copied().collect::<Vec<_>>(),
            );
            for (at, (original, &decoded)) in shot.samples.iter().zip(&decoded.samples).enumerate() {
                let is_kept = dropped[at / geometry.format().channels()] == 0;
                let bound = gate.filter(|_| is_kept).map_or(max_error, |gate| gate.kept_error);
                assert!(
                    original.abs_diff(decoded) <= bound,
                    "case {case}: {original} became {decoded} with {options:?}"
                );
            }
            last = Some(shot);
        }
    }
}

#[test]
fn streams_are_identical_on_any_number_of_threads() {
    let (model, shots) = (builtin(), camera(geometry(1030, 100, Grey8), 4, 1));
    let options = EncoderOptions { gate: Some(GateOptions { kept_error: 2, threshold: 0.6 }), ..within(4) };
    let (expected, control) = (encode(&model, &options, &shots), Control::new(3));
    let (mut encoder, mut decoder) = (Encoder::new(&model, &options).unwrap(), Decoder::new(&model));
    for (index, decoded) in decode(&model, &expected).iter().enumerate() {
        assert_eq!(encode_one(&mut encoder, &shots[index], index, &control).unwrap(), expected[index]);
        let picture = decoder.decode(&Packet::parse(&expected[index]).unwrap(), &control).unwrap();
        assert_eq!(picture.to_vec().unwrap(), decoded.bytes());
    }
}

#[test]
fn noise_on_a_still_scene_costs_little_more_than_its_entropy() {
    for (format, sigma) in [(Grey8, 2.0), (Grey16, 2.0), (Grey16, 40.0), (Grey16, 700.0)] {
        let (geometry, mut rng) = (geometry(96, 64, format), Rng::new(1));
        let level = f64::from(format.peak()) / 2.0;
        let shots: Vec<_> =
            (0..12).map(|_| Shot::new(geometry, |_, _, _| (level + sigma * rng.normal()) as i64)).collect();
        let bits = 8.0 * size(&encode(&builtin(), &within(0), &shots)) / (12 * geometry.pixels()) as f64;
        let entropy = libm::log2(sigma * (std::f64::consts::TAU * std::f64::consts::E).sqrt());
        assert!(entropy < bits && bits < entropy + 0.45, "{bits} bits for an entropy of {entropy}");
    }
}

#[test]
fn counts_padded_to_sixteen_bits_cost_no_more_than_the_counts() {
    let counts = camera(geometry(64, 48, Grey8), 8, 1);
    let widen = |factor: i64| -> Vec<Shot> {
        let widened = |shot: &Shot| {
            Shot::new(geometry(64, 48, Grey16), |x, y, _| 3 + factor * i64::from(shot.samples[y * 64 + x]))
        };
        counts.iter().map(widened).collect()
    };
    let (plain, padded) = (encode(&builtin(), &within(0), &widen(1)), encode(&builtin(), &within(0), &widen(16)));
    assert!(size(&padded) < 1.02 * size(&plain));
    assert_eq!((decode(&builtin(), &padded), keys(&padded)), (widen(16), vec![0]));
}

#[test]
fn flat_areas_carry_no_bias() {
    let patches = Shot::new(geometry(96, 64, Rgb8), |x, y, channel| {
        (30 + (x / 32 * 67 + y / 32 * 41 + channel * 53) % 200) as i64
    });
    assert_eq!(decode(&builtin(), &encode(&builtin(), &within(8), std::slice::from_ref(&patches))), [patches]);
}

#[test]
fn a_frame_that_has_not_changed_costs_only_its_header() {
    let shots = vec![camera(geometry(160, 120, Grey16), 1, 1).remove(0); 3];
    assert!(encode(&builtin(), &within(0), &shots)[2].len() < 30);
}

#[test]
fn a_repeated_frame_of_a_smooth_slope_is_dropped_whole() {
    // The decoded slope is in steps, which a shift would seem to match better.
    for (seed, bound) in (0..4).flat_map(|seed| [8, 20, 30, 50].map(|bound| (seed, bound))) {
        let mut rng = Rng::new(seed);
        let shot = Shot::new(geometry(48, 32, Grey16), |x, _, _| (3000 + 5 * x + rng.below(8)) as i64);
        let packets = encode(&builtin(), &within(bound), &[shot.clone(), shot]);
        let mut decoder = Decoder::new(&builtin());
        let mut dropped =
            |bytes| decoder.decode(&Packet::parse(bytes).unwrap(), Control::NONE).unwrap().dropped_share();
        dropped(&packets[0]);
        assert_eq!(dropped(&packets[1]), 1.0, "{seed} at {bound}");
    }
}
