//! Key frames, and what an encoder and a decoder refuse.

use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use gridlens::codec::{Decoder, Encoder, EncoderOptions, FitOptions, Frame, GateOptions, Geometry, Model, Packet};
use gridlens::{Control, ErrorKind, Result};

use crate::scenes::*;
use crate::{common, sealing};

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it was accepted");
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}

pub fn site_model() -> Model {
    let options = FitOptions { steps: 8, ..Default::default() };
    Model::fit(&footage(&camera(geometry(16, 16, Grey8), 4, 1)), &options, Control::NONE).unwrap()
}

#[test]
fn key_frames_come_at_the_interval_on_a_scene_cut_and_on_request() {
    let geometry = geometry(64, 64, Grey8);
    let shots = [camera(geometry, 8, 0), camera(geometry, 6, 2)].concat();
    let mut encoder = Encoder::new(&builtin(), &EncoderOptions { key_interval: 5, ..within(1) }).unwrap();
    let packet = |(index, shot)| {
        if index == 11 {
            encoder.request_key();
        }
        encode_one(&mut encoder, shot, index, Control::NONE).unwrap()
    };
    assert_eq!(keys(&shots.iter().enumerate().map(packet).collect::<Vec<_>>()), [0, 5, 8, 11]);
}

#[test]
fn a_change_of_brightness_is_no_scene_cut() {
    let mut shots = camera(geometry(64, 64, Grey16), 6, 0);
    shots[4..].iter_mut().flat_map(|shot| &mut shot.samples).for_each(|sample| *sample += 900);
    assert_eq!(keys(&encode(&builtin(), &within(0), &shots)), [0]);
}

#[test]
fn a_packet_carries_its_time_and_tag_and_times_may_step_back() {
    let mut encoder = Encoder::new(&builtin(), &EncoderOptions { first_sequence: 7, ..within(2) }).unwrap();
    let frame = Frame::new(geometry(1, 1, Rgb8), &[1, 2, 3], 0).unwrap();
    for (sequence, time_ms, tag) in [(7, i64::MAX, &[0xFF; 256][..]), (8, -5, b""), (9, 1_700_000_000_000, b"a\0b")] {
        let bytes = encoder.encode(&frame, time_ms, tag, Control::NONE).unwrap();
        let packet = Packet::parse(&bytes).unwrap();
        assert_eq!((packet.sequence, packet.time_ms, packet.tag), (sequence, time_ms, tag));
    }
    assert_refused(encoder.encode(&frame, 0, &[0; 257], Control::NONE), ErrorKind::LimitExceeded, "tag");
}

#[test]
fn a_receiver_joins_at_a_key_packet_and_refuses_any_other_out_of_order() {
    let (shots, options) = (camera(geometry(24, 16, Grey8), 7, 1), EncoderOptions { key_interval: 3, ..within(0) });
    let packets = encode(&builtin(), &options, &shots);
    let other_camera = encode(&builtin(), &options, &camera(shots[0].geometry, 7, 2));
    let mut decoder = Decoder::new(&builtin());
    assert_refused(decode_one(&mut decoder, &packets[2]), ErrorKind::OutOfOrder, "frame 2 is not a key frame");
    assert_eq!(decode_one(&mut decoder, &packets[3]).unwrap(), shots[3]);
    for wrong in [&packets[5], &packets[1], &other_camera[4]] {
        assert_refused(decode_one(&mut decoder, wrong), ErrorKind::OutOfOrder, "the last one decoded, frame 3");
    }
    assert_eq!(decode_one(&mut decoder, &packets[4]).unwrap(), shots[4]);
    assert_refused(decode_one(&mut decoder, &packets[4]), ErrorKind::OutOfOrder, "frame 4");
}

#[test]
fn the_wrong_model_is_refused_by_its_id() {
    let site = site_model();
    let packets = encode(&site, &within(0), &camera(geometry(8, 8, Grey8), 1, 1));
    let needed = format!("needs model {:016x}", site.id());
    assert_refused(decode_one(&mut Decoder::new(&builtin()), &packets[0]), ErrorKind::InvalidArgument, &needed);
}

#[test]
fn a_frame_of_another_size_or_depth_is_refused_and_the_stream_goes_on() {
    let shots = camera(geometry(16, 8, Grey8), 2, 1);
    let mut encoder = Encoder::new(&builtin(), &within(0)).unwrap();
    let first = encode_one(&mut encoder, &shots[0], 0, Control::NONE).unwrap();
    for (other, words) in [(geometry(8, 16, Grey8), "8x16 8-bit grey"), (geometry(16, 8, Grey16), "16x8 16-bit grey")] {
        assert_refused(encode_one(&mut encoder, &camera(other, 1, 1)[0], 1, Control::NONE), ErrorKind::BadData, words);
    }
    let second = encode_one(&mut encoder, &shots[1], 1, Control::NONE).unwrap();
    assert_eq!([first, second][..], encode(&builtin(), &within(0), &shots));
}

#[test]
fn after_cancelling_an_encoder_resumes_at_a_key_frame() {
    let (shots, cancelled) = (camera(geometry(16, 8, Grey8), 3, 1), Control::new(1));
    cancelled.cancel();
    let mut encoder = Encoder::new(&builtin(), &within(0)).unwrap();
    let first = encode_one(&mut encoder, &shots[0], 0, Control::NONE).unwrap();
    assert_refused(encode_one(&mut encoder, &shots[1], 1, &cancelled), ErrorKind::Cancelled, "cancelled");
    let packets = [first, encode_one(&mut encoder, &shots[2], 2, Control::NONE).unwrap()];
    assert_eq!((keys(&packets), &decode(&builtin(), &packets)[1]), (vec![0, 1], &shots[2]));
}

#[test]
fn bad_options_and_buffers_are_named() {
    let gated =
        |kept_error, threshold| EncoderOptions { gate: Some(GateOptions { kept_error, threshold }), ..within(4) };
    let new = |options| Encoder::new(&builtin(), &options);
    assert_refused(new(within(4096)), ErrorKind::LimitExceeded, "4095");
    assert_refused(new(EncoderOptions { key_interval: 0, ..within(0) }), ErrorKind::InvalidArgument, "key_interval");
    assert_refused(new(gated(4, 0.5)), ErrorKind::InvalidArgument, "less than the overall bound");
    assert_refused(new(gated(0, f64::NAN)), ErrorKind::InvalidArgument, "threshold");
    assert_refused(Geometry::new(0, 5, Grey8), ErrorKind::InvalidArgument, "no pixels");
    assert_refused(Frame::new(geometry(4, 2, Grey16), &[0; 16], 7), ErrorKind::InvalidArgument, "stride");
    assert_refused(Frame::new(geometry(4, 2, Grey16), &[0; 16], 9), ErrorKind::BufferTooSmall, "needs 17");
}

#[test]
fn a_header_that_claims_a_huge_frame_is_refused() {
    let claim = |width, height| sealing::key_packet(width, height, builtin().id(), &[]);
    assert_refused(
        Packet::parse(&claim(u32::MAX.into(), u32::MAX.into())),
        ErrorKind::LimitExceeded,
        "side of a frame",
    );
    assert_refused(Packet::parse(&claim(16_000, 16_000)), ErrorKind::LimitExceeded, "pixels in a frame");
    assert_refused(decode_one(&mut Decoder::new(&builtin()), &claim(8000, 4000)), ErrorKind::Corrupt, "malformed");
    let mut careful = Decoder::new(&builtin()).with_pixel_limit(640 * 480);
    assert_refused(decode_one(&mut careful, &claim(641, 480)), ErrorKind::LimitExceeded, "307200");
}

#[test]
fn a_packet_made_from_the_formats_description_decodes() {
    let packet = sealing::key_packet(3, 2, builtin().id(), &[9, 8, 7, 6, 5, 4]);
    assert_eq!(decode(&builtin(), &[packet])[0].samples, [9, 8, 7, 6, 5, 4]);
}

#[test]
fn a_packet_that_is_cut_or_has_any_byte_flipped_is_corrupt() {
    for packet in encode(&builtin(), &within(0), &camera(geometry(16, 12, Grey8), 2, 1)) {
        for at in 0..packet.len() {
            let mut flipped = packet.clone();
            flipped[at] ^= 1 << (at % 8);
            assert_refused(Packet::parse(&flipped), ErrorKind::Corrupt, "packet");
            assert_refused(Packet::parse(&packet[..at]), ErrorKind::Corrupt, "cut");
        }
    }
}

#[test]
fn hostile_packets_with_right_checksums_give_an_error_or_a_picture() {
    let (model, mut refused) = (builtin(), 0);
    let streams = [(Grey8, 0), (Grey16, 3), (Rgb8, 40)]
        .map(|(format, bound)| encode(&model, &within(bound), &camera(geometry(20, 11, format), 2, 1)));
    for case in 0..3000 {
        let mut rng = Rng::new(case);
        let (stream, victim) = (&streams[rng.below(3)], rng.below(2));
        let mut body = sealing::body(&stream[victim]).to_vec();
        for _ in 0..=rng.below(3) {
            let at = rng.below(body.len());
            body[at] = rng.bits() as u8;
        }
        let mut decoder = Decoder::new(&model).with_pixel_limit(1 << 14);
        stream[..victim].iter().for_each(|packet| drop(decode_one(&mut decoder, packet).unwrap()));
        if let Err(error) = decode_one(&mut decoder, &sealing::seal(stream[victim][2], &body)) {
            assert_ne!(error.kind(), ErrorKind::Internal);
            refused += 1;
        }
        assert!(decode_one(&mut decoder, &stream[0]).is_ok(), "a key packet always recovers");
    }
    assert!(refused > 1500, "only {refused} were noticed");
}

#[test]
fn a_damaged_strip_of_the_wide_coder_is_an_error() {
    let packet = encode(&builtin(), &within(0), &camera(geometry(256, 256, Grey16), 1, 1)).remove(0);
    let (body, mut rng) = (sealing::body(&packet), Rng::new(1));
    // The strip's states and its count of words lie between these bytes.
    for at in (40..150).step_by(9).chain((0..8).map(|_| 150 + rng.below(body.len() - 150))) {
        let mut changed = body.to_vec();
        changed[at] ^= 1;
        for hostile in [&changed, &body[..at]] {
            let error = decode_one(&mut Decoder::new(&builtin()), &sealing::seal(packet[2], hostile)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt, "at byte {at}");
        }
    }
}

#[test]
fn a_hostile_model_is_refused_or_still_keeps_the_bound() {
    let (shots, mut used) = (camera(geometry(20, 11, Grey16), 3, 1), 0);
    for file in common::hostile_copies(&site_model().save().unwrap(), 400) {
        let Ok(model) = Model::load(&file) else { continue };
        let decoded = decode(&model, &encode(&model, &within(1), &shots));
        assert!(shots.iter().zip(&decoded).all(|(shot, decoded)| shot.largest_error(decoded) <= 1));
        used += 1;
    }
    assert!(used > 20);
}
