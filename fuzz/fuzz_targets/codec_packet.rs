//! Frames' packets with any content. Checksums and the links between packets are made right, so the coder is reached.
//!
//! The input is seven bytes that choose the stream's parameters, then runs of bytes after their one-byte lengths. Each
//! run is decoded as a frame's strip, then encoded as its samples, which gives the next one a past and checks the bound
//! and the RMSE. Format 1 has no encoder, so `codec_format1` covers it.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/codec/sealing.rs"]
mod sealing;

use std::sync::LazyLock;

use gridlens::Control;
use gridlens::codec::{Decoder, Encoder, EncoderOptions, Frame, Geometry, Model, Packet, PixelFormat, Preset, Quality};

// For its cap on allocations.
use gridlens_fuzz as _;

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::builtin().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut decoder = Decoder::new(&MODEL).with_pixel_limit(1 << 15);
    for kind in 2..=7 {
        let _ = Packet::parse(&sealing::seal(kind, input)).map(|packet| decoder.decode(&packet, Control::NONE).is_ok());
    }

    let Some((&[width, height, format, low, high, interval, method], mut rest)) = input.split_first_chunk() else {
        return;
    };
    let format = PixelFormat::from_code(u32::from(format % 3) + 1).unwrap();
    // Only a large key frame has the wide coder, and such frames are slow, so they are rare.
    let is_large = (width, height, format) == (255, 255, PixelFormat::Rgb8);
    let (width, height) = if is_large { (148, 148) } else { (width % 40 + 1, height % 36 + 1) };
    let geometry = Geometry::new(width.into(), height.into(), format).unwrap();
    let max_error = (u16::from_le_bytes([low, high]) % 4096) >> (interval / 16);
    let rmse = (method % 2 == 1).then(|| f64::from(1 << (method / 2 % 8)) * 0.3);
    let (preset, lossy) = (if method >= 240 { Preset::Best } else { Preset::Fast }, rmse.map(Quality::Rmse));
    let options =
        EncoderOptions { max_error, key_interval: u32::from(interval % 16) + 1, preset, lossy, ..Default::default() };
    let (mut encoder, mut history) = (Encoder::new(&MODEL, &options).unwrap(), Vec::<Vec<u8>>::new());
    let mut squares = 0.0;
    while let Some((bytes, after)) = rest.split_first().and_then(|(&len, after)| after.split_at_checked(len.into()))
        && history.len() < if is_large { 2 } else { 6 }
    {
        rest = after;
        let pixels: Vec<u8> = bytes.iter().chain(&[0]).copied().cycle().take(geometry.frame_bytes()).collect();
        let frame = Frame::new(geometry, &pixels, 0).unwrap();
        let packet = encoder.encode(&frame, 0, &[], Control::NONE).unwrap();

        // The number, time and tag take a byte each; then come a key's parameters or a link, and the picture's check.
        let (kind, body, id) = (packet[2], sealing::body(&packet), MODEL.id().to_le_bytes());
        let rmse_at = body.windows(8).position(|window| window == id).filter(|_| kind % 2 == 0).map(|model| model + 9);
        let fields =
            rmse_at.map_or(3 + 2, |at| at + 1 + body[at..].iter().take_while(|&&byte| byte > 0x7F).count()) + 4;
        let hostile = sealing::seal(kind, &[&body[..fields], bytes].concat());
        match Packet::parse(&hostile) {
            Ok(hostile) => drop(decoder.decode(&hostile, Control::NONE).map(|picture| picture.to_vec())),
            // In kinds 6 and 7 the bytes start with the extras, which parsing checks.
            Err(error) => assert!(kind >= 6, "{error}"),
        }

        history.push(packet);
        let decoded = history
            .iter()
            .map(|packet| decoder.decode(&Packet::parse(packet).unwrap(), Control::NONE).unwrap().to_vec());
        let decoded = decoded.collect::<Result<Vec<_>, _>>().unwrap().pop().unwrap();
        let decoded = Frame::new(geometry, &decoded, 0).unwrap();
        let errors: Vec<u16> = frame.samples().zip(decoded.samples()).map(|(a, b)| a.abs_diff(b)).collect();
        assert!((max_error == 0 && rmse.is_some()) || errors.iter().all(|&error| error <= max_error));
        squares += errors.iter().map(|&error| f64::from(error) * f64::from(error)).sum::<f64>() / errors.len() as f64;
        assert!(rmse.is_none_or(|rmse| squares <= rmse * rmse * history.len() as f64));
    }
});
