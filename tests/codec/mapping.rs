//! Swapped bytes, stray samples and attachments. Each is held against its twin: the same frames without the fault.

use gridlens::base::Rng;
use gridlens::codec::PixelFormat::{Grey8, Grey16};
use gridlens::codec::{Decoder, Encoder, EncoderOptions, FitOptions, GateOptions, Model, Packet};
use gridlens::{Control, ErrorKind};

use crate::packets::assert_refused;
use crate::scenes::*;
use crate::sealing;

const PIXELS: usize = 96 * 64;

/// Eight frames of counts from 40 to 210, each passed through `change` with its pixel's number.
fn thermal(mut change: impl FnMut(usize, u16) -> u16) -> Vec<Shot> {
    let changed = |shot: Shot| Shot {
        geometry: geometry(96, 64, Grey16),
        samples: shot.samples.iter().enumerate().map(|(pixel, &sample)| change(pixel, sample)).collect(),
    };
    camera(geometry(96, 64, Grey8), 8, 1).into_iter().map(changed).collect()
}

/// The size of the lossless packets, which must give the frames back from one key frame.
#[track_caller]
fn lossless_size(shots: &[Shot]) -> f64 {
    let packets = encode(&builtin(), &within(0), shots);
    assert!(decode(&builtin(), &packets) == shots);
    assert_eq!(keys(&packets), [0]);
    size(&packets)
}

/// Whether none of the packets has a list of strays, or says that bytes are swapped.
fn are_plain(packets: &[Vec<u8>]) -> bool {
    let (id, has_extras) = (builtin().id().to_le_bytes(), |packet: &Vec<u8>| packet[2] > 5);
    let is_swapped = |packet: &Vec<u8>| packet.windows(9).any(|bytes| bytes[..8] == id && bytes[8] & 1 == 1);
    !packets.iter().any(|packet| has_extras(packet) || is_swapped(packet))
}

#[test]
fn swapped_bytes_cost_nothing() {
    // Counts that cross a multiple of 256, that share their high byte, and that are padded from 12 bits.
    for (floor, step) in [(7040, 1), (7168, 1), (7040, 16)] {
        let twin = lossless_size(&thermal(|_, count| floor + step * count));
        let swapped = lossless_size(&thermal(|_, count| (floor + step * count).swap_bytes()));
        assert!(swapped <= twin + 3.0, "{swapped} bytes against {twin} from {floor} in steps of {step}");
    }
}

#[test]
fn swapped_bytes_keep_a_bound() {
    let shots = thermal(|_, count| (7040 + count).swap_bytes());
    let lossy = decode(&builtin(), &encode(&builtin(), &at_rmse(2.0), &shots));
    assert!(shots.iter().zip(&lossy).all(|(shot, decoded)| shot.mean_square_error(decoded) <= 16.0));
    for gate in [None, Some(GateOptions::default())] {
        let decoded = decode(&builtin(), &encode(&builtin(), &EncoderOptions { gate, ..within(2) }, &shots));
        assert!(shots.iter().zip(&decoded).all(|(shot, decoded)| shot.largest_error(decoded) <= 2));
    }
}

#[test]
fn a_model_fitted_to_swapped_frames_is_that_of_their_twins() {
    let fit = |shots: &[Shot]| {
        Model::fit(&footage(shots), &FitOptions { steps: 2, ..Default::default() }, Control::NONE).unwrap().id()
    };
    assert_eq!(fit(&thermal(|_, count| (7040 + count).swap_bytes())), fit(&thermal(|_, count| 7040 + count)));
}

#[test]
fn a_stray_sample_costs_little_more_than_its_information_and_not_the_common_step() {
    for (step, one_in) in [(2, 1000), (4, 130), (16, PIXELS), (256, 130), (257, 400)] {
        let (mut rng, mut strays) = (Rng::new(1), 0.0);
        let strayed = thermal(|pixel, count| match pixel == 0 || rng.below(one_in) == 0 {
            true => {
                strays += 1.0;
                step * rng.below(255) as u16 + 1 + rng.below(usize::from(step) - 1) as u16
            }
            false => step * count,
        });
        let (size, twin) = (lossless_size(&strayed), lossless_size(&thermal(|_, count| step * count)));
        // Its place, one of 255 values, the worse prediction around it, and up to 10 bytes a frame for the list.
        let bits = libm::log2(8.0 * PIXELS as f64 / strays * std::f64::consts::E)
            + 8.0
            + 2.0
            + libm::log2(f64::from(step - 1));
        assert!(
            size < twin + bits / 8.0 * strays + 80.0,
            "step {step}: {size} bytes against {twin}, for {strays} strays"
        );
    }
}

#[test]
fn spikes_are_listed_even_where_most_of_the_picture_is_flat() {
    let (mut rng, sky) =
        (Rng::new(1), |pixel: usize, count: u16| if pixel < PIXELS * 9 / 10 { 500 } else { 2 * count });
    let spiked =
        thermal(|pixel, count| if pixel % 128 == 9 { 2 * rng.below(200) as u16 + 1 } else { sky(pixel, count) });
    assert!(lossless_size(&spiked) < lossless_size(&thermal(sky)) + 2.5 * (8 * PIXELS / 128) as f64);
}

#[test]
fn hot_pixels_and_a_faulty_bit_cost_less_than_random_strays() {
    let (twin, strays) = (lossless_size(&thermal(|_, count| 64 * count)), (8 * PIXELS / 128) as f64);
    let mut rng = Rng::new(1);
    let hot = thermal(
        |pixel, count| if pixel % 128 == 9 { (9 * pixel / 64 * 64 + 1 + rng.below(4)) as u16 } else { 64 * count },
    );
    assert!(lossless_size(&hot) < twin + 1.2 * strays, "{} against {twin}", lossless_size(&hot));
    let faulty = thermal(|_, count| 2 * count + u16::from(rng.below(128) == 0));
    assert!(lossless_size(&faulty) < twin + 1.9 * strays, "{} against {twin}", lossless_size(&faulty));
}

#[test]
fn dead_pixels_are_listed_once() {
    let packets =
        encode(&builtin(), &within(3), &thermal(|pixel, count| if pixel % 150 == 7 { 65535 } else { 64 * count }));
    assert!(!are_plain(&packets[..1]) && are_plain(&packets[1..]));
    assert!(decode(&builtin(), &packets).iter().all(|shot| shot.samples[157] == 65535));
}

#[test]
fn ordinary_frames_are_neither_swapped_nor_listed() {
    let mut rng = Rng::new(1);
    for (what, max_error, shots) in [
        ("counts", 0, thermal(|_, count| 7040 + count)),
        ("8 bits padded", 0, thermal(|_, count| count << 8)),
        ("noise", 0, thermal(|_, _| rng.bits() as u16)),
        ("flat", 0, thermal(|_, _| 0x1200)),
        (
            "flat but for a corner",
            0,
            thermal(|pixel, count| if pixel < 100 { 7 * count + pixel as u16 % 2 } else { 0 }),
        ),
        ("too many strays", 0, thermal(|pixel, count| 16 * count + u16::from(pixel % 30 == 0))),
        ("a step within the bound", 20, thermal(|pixel, count| 16 * count + u16::from(pixel % 200 == 0))),
    ] {
        assert!(are_plain(&encode(&builtin(), &within(max_error), &shots)), "{what}");
    }
}

#[test]
fn an_attachment_is_stored_at_key_frames_and_when_it_changes() {
    let (shot, model) = (camera(geometry(8, 8, Grey8), 1, 1).remove(0), builtin());
    let mut encoder = Encoder::new(&model, &EncoderOptions { key_interval: 4, ..within(9) }).unwrap();
    let mut decoder = Decoder::new(&model);
    let (first, second) = (&[1; 1000][..], &[2; 1000][..]);
    let frames = [(first, true), (first, false), (second, true), (second, false), (second, true), (&[], false)];
    for (index, (attachment, is_stored)) in frames.into_iter().enumerate() {
        encoder.attach(attachment).unwrap();
        let packet = encode_one(&mut encoder, &shot, index, Control::NONE).unwrap();
        assert_eq!(packet.len() > 1000, is_stored, "frame {index}");
        if index == 4 {
            decoder = Decoder::new(&model);
        }
        assert_eq!(decoder.decode(&Packet::parse(&packet).unwrap(), Control::NONE).unwrap().attachment(), attachment);
    }
}

#[test]
fn extras_that_do_not_fit_their_frame_are_corrupt() {
    // A key frame of 2x1 values, stored plainly.
    let decode = |format: u8, max_error: u8, flags: u8, step: u8, strays: &[u8]| {
        let (parameters, tile) =
            ([0, 0, 0, 2, 1, format, max_error, max_error, step, 0], &[1, 2, 3, 4][..2 * usize::from(format)]);
        let check = crc32fast::hash(&crc32fast::hash(if format == 2 { tile } else { &[1, 0, 2, 0] }).to_le_bytes())
            .to_le_bytes();
        let fields = [&parameters, &builtin().id().to_le_bytes()[..], &[flags, 0], &check, &[1, strays.len() as u8]];
        let body = [&fields.concat(), strays, &[0], tile].concat();
        decode_one(&mut Decoder::new(&builtin()), &sealing::seal(6, &body)).map(|shot| shot.samples)
    };
    assert_eq!(decode(2, 0, 1, 1, &[]).unwrap(), [0x0102, 0x0304]);
    assert_eq!(decode(1, 0, 0, 2, &[]).unwrap(), [2, 4]);
    // The first flag of this list is set, so it has a stray or two.
    assert_refused(decode(2, 0, 0, 1, &[0, 0x80]), ErrorKind::Corrupt, "outside its frame");
    assert_refused(decode(1, 0, 0, 2, &[0, 0x80]), ErrorKind::Corrupt, "outside its frame");
    // Here the second flag is set too, so there are more strays than pixels.
    assert_refused(decode(2, 0, 0, 2, &[0, 0x80, 1]), ErrorKind::Corrupt, "outside its frame");
    assert_refused(decode(2, 0, 0, 2, &[0xFF; 9]), ErrorKind::Corrupt, "does not fit its length");
    assert_refused(decode(1, 0, 1, 1, &[]), ErrorKind::Corrupt, "swaps bytes");
    assert_refused(decode(2, 1, 1, 1, &[]), ErrorKind::Corrupt, "swaps bytes");
    assert_refused(decode(2, 0, 8, 1, &[]), ErrorKind::Corrupt, "do not agree");
    assert_refused(decode(2, 0, 16, 1, &[]), ErrorKind::Unsupported, "later gridlens");
}
