//! The lossy mode: the RMSE is never past what was asked for.

use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use gridlens::codec::{self, Encoder, EncoderOptions, GateOptions, Packet, Preset, Quality};
use gridlens::{Control, ErrorKind};

use crate::bound::next_shot;
use crate::packets::assert_refused;
use crate::scenes::*;

fn rmse(shots: &[Shot], decoded: &[Shot]) -> f64 {
    (shots.iter().zip(decoded).map(|(shot, decoded)| shot.mean_square_error(decoded)).sum::<f64>() / shots.len() as f64)
        .sqrt()
}

#[test]
fn the_rmse_from_a_key_frame_to_any_later_one_is_within_the_goal_whatever_the_frames() {
    let model = builtin();
    for case in 0..120 {
        let mut rng = Rng::new(case);
        let geometry = geometry(1 + rng.below(40), 1 + rng.below(30), [Grey8, Grey16, Rgb8][rng.below(3)]);
        let (goal, max_error) =
            ([0.01, 0.46, 0.7, 2.0, 3.3, 9.0, 60.0, 4095.0][rng.below(8)], [0, 0, 0, 1, 4, 12, 300][rng.below(7)]);
        let preset = if case % 12 == 0 { Preset::Best } else { Preset::Fast };
        let options = EncoderOptions { max_error, preset, key_interval: 1 + rng.below(20) as u32, ..at_rmse(goal) };
        let mut shots = vec![next_shot(geometry, None, &mut rng)];
        (0..9).for_each(|last| shots.push(next_shot(geometry, Some(&shots[last]), &mut rng)));
        let packets = encode(&model, &options, &shots);
        let (decoded, keys) = (decode(&model, &packets), keys(&packets));
        for (last, (shot, own)) in shots.iter().zip(&decoded).enumerate() {
            let key = keys[keys.partition_point(|&key| key <= last) - 1];
            let (run, alone) = (rmse(&shots[key..=last], &decoded[key..=last]), shot.mean_square_error(own).sqrt());
            assert!(
                run <= goal && alone <= 2.0 * goal,
                "case {case}: {run} and {alone} at frame {last} with {options:?}"
            );
            assert!(max_error == 0 || shot.largest_error(own) <= max_error, "case {case}");
            assert!(packets[last].len() <= geometry.frame_bytes() + 64 + 3, "case {case}");
        }
    }
}

#[test]
fn a_long_stream_uses_its_goal_and_is_smaller_than_a_bound_of_the_same_rmse() {
    for format in [Grey8, Rgb8] {
        let shots = landscape(geometry(96, 64, format), 40, |_| (0, 0));
        let bounded = encode(&builtin(), &within(5), &shots);
        let goal = rmse(&shots, &decode(&builtin(), &bounded));
        let lossy = encode(&builtin(), &at_rmse(goal), &shots);
        let found = rmse(&shots, &decode(&builtin(), &lossy));
        assert!(0.95 * goal < found && found <= goal, "{found} for {goal}");
        assert!(size(&lossy) < 0.9 * size(&bounded), "{} against {}", size(&lossy), size(&bounded));
    }
}

#[test]
fn a_loose_bound_costs_little_and_saves_a_hot_pixel() {
    let mut shots = landscape(geometry(96, 64, Grey16), 20, |_| (0, 0));
    shots[13].samples[3000] += 25;
    let [free, bounded] =
        [0, 12].map(|max_error| encode(&builtin(), &EncoderOptions { max_error, ..at_rmse(3.0) }, &shots));
    let errors = [&free, &bounded].map(|packets| shots[13].largest_error(&decode(&builtin(), packets)[13]));
    assert!(errors[0] > 12 && errors[1] <= 12, "{errors:?}");
    assert!(size(&bounded) < 1.1 * size(&free), "{} against {}", size(&bounded), size(&free));
}

#[test]
fn a_goal_that_a_bound_or_the_exact_samples_keep_costs_no_more_than_those() {
    let shots = camera(geometry(64, 48, Grey8), 12, 1);
    for (goal, max_error) in [(0.2, 0), (1.9, 2), (5.0, 2)] {
        let lossy = encode(&builtin(), &EncoderOptions { max_error, ..at_rmse(goal) }, &shots);
        assert!(
            size(&lossy) < 4.0 + size(&encode(&builtin(), &within(max_error), &shots)),
            "{goal} within {max_error}"
        );
    }
}

#[test]
fn a_key_packet_says_what_its_stream_keeps() {
    let said = |options: EncoderOptions, format| {
        let packet = encode(&builtin(), &options, &camera(geometry(8, 8, format), 1, 1)).remove(0);
        let parameters = Packet::parse(&packet).unwrap().key().unwrap();
        (parameters.bound(), parameters.max_error, parameters.max_rmse(), parameters.preset.unwrap())
    };
    assert_eq!(said(within(3), Grey8), (Some(3), 3, None, Preset::Fast));
    assert_eq!(said(at_rmse(2.1), Grey16), (None, 65535, Some(2.1), Preset::Fast));
    let both = EncoderOptions { max_error: 9, preset: Preset::Best, ..at_rmse(2.3) };
    assert_eq!(said(both, Rgb8), (Some(9), 9, Some(2.3), Preset::Best));
    // 255 / 10^(40 / 20)
    let in_decibels = EncoderOptions { lossy: Some(Quality::PsnrDb(40.0)), ..within(0) };
    assert_eq!(said(in_decibels, Grey8), (None, 255, Some(2.55), Preset::Fast));
    let result =
        codec::evaluate(&builtin(), &footage(&camera(geometry(40, 24, Grey8), 5, 1)), &in_decibels, Control::NONE)
            .unwrap();
    assert!(result.psnr_db >= 40.0 && (1.0..=2.55).contains(&result.rmse), "{result:?}");
}

#[test]
fn a_goal_that_means_nothing_is_refused() {
    let new = |options| Encoder::new(&builtin(), &options);
    for goal in [0.0, -1.0, f64::NAN] {
        assert_refused(new(at_rmse(goal)), ErrorKind::InvalidArgument, "above 0");
        assert_refused(
            new(EncoderOptions { lossy: Some(Quality::PsnrDb(goal)), ..within(0) }),
            ErrorKind::InvalidArgument,
            "above 0 dB",
        );
    }
    assert_refused(new(at_rmse(f64::INFINITY)), ErrorKind::LimitExceeded, "4095");
    let gated = EncoderOptions { max_error: 8, gate: Some(GateOptions::default()), ..at_rmse(2.0) };
    assert_refused(new(gated), ErrorKind::InvalidArgument, "gate");
    let mut encoder = new(EncoderOptions { lossy: Some(Quality::PsnrDb(40.0)), ..within(0) }).unwrap();
    let thermal = &camera(geometry(8, 8, Grey16), 1, 1)[0];
    assert_refused(encode_one(&mut encoder, thermal, 0, Control::NONE), ErrorKind::InvalidArgument, "RMSE in counts");
}
