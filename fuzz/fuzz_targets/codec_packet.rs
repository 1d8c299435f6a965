//! Frames' packets with any content. Checksums and the links between packets are made right, so the coder is reached.
//!
//! The input is six bytes that choose the stream's parameters, then runs of bytes after their one-byte lengths. Each
//! run is decoded as a frame's tile, then encoded as its samples, which gives the next one a past and checks the bound.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/codec/sealing.rs"]
mod sealing;

use std::sync::LazyLock;

use gridlens::Control;
use gridlens::codec::{Decoder, Encoder, EncoderOptions, Frame, Geometry, Model, Packet, PixelFormat};

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::builtin().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut decoder = Decoder::new(&MODEL).with_pixel_limit(1 << 12);
    for kind in 2..=5 {
        let _ = Packet::parse(&sealing::seal(kind, input)).map(|packet| decoder.decode(&packet, Control::NONE).is_ok());
    }

    let Some((&[width, height, format, low, high, interval], mut rest)) = input.split_first_chunk() else { return };
    let format = PixelFormat::from_code(u32::from(format % 3) + 1).unwrap();
    let geometry = Geometry::new(usize::from(width % 24) + 1, usize::from(height % 20) + 1, format).unwrap();
    let max_error = (u16::from_le_bytes([low, high]) % 4096) >> (interval / 16);
    let options = EncoderOptions { max_error, key_interval: u32::from(interval % 16) + 1, ..Default::default() };
    let (mut encoder, mut history) = (Encoder::new(&MODEL, &options).unwrap(), Vec::<Vec<u8>>::new());
    while let Some((bytes, after)) = rest.split_first().and_then(|(&len, after)| after.split_at_checked(len.into()))
        && history.len() < 6
    {
        rest = after;
        let pixels: Vec<u8> = bytes.iter().chain(&[0]).copied().cycle().take(geometry.frame_bytes()).collect();
        let frame = Frame::new(geometry, &pixels, 0).unwrap();
        let packet = encoder.encode(&frame, 0, &[], Control::NONE).unwrap();

        // The number, time and tag take a byte each; then come a key's parameters, which end with the model, or a link.
        let (kind, body, id) = (packet[2], sealing::body(&packet), MODEL.id().to_le_bytes());
        let fields = if kind % 2 == 0 { body.windows(8).position(|window| window == id).unwrap() + 8 } else { 3 + 4 };
        let hostile = sealing::seal(kind, &[&body[..fields], bytes].concat());
        let _ = decoder.decode(&Packet::parse(&hostile).unwrap(), Control::NONE).map(|picture| picture.to_vec());

        history.push(packet);
        let decoded = history
            .iter()
            .map(|packet| decoder.decode(&Packet::parse(packet).unwrap(), Control::NONE).unwrap().to_vec());
        let decoded = decoded.collect::<Result<Vec<_>, _>>().unwrap().pop().unwrap();
        let decoded = Frame::new(geometry, &decoded, 0).unwrap();
        assert!(frame.samples().zip(decoded.samples()).all(|(a, b)| a.abs_diff(b) <= max_error));
    }
});
