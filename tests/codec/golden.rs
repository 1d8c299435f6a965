//! Stored files, which must open for ever. They hold simulated frames.

use gridlens::Control;
use gridlens::base::{Rng, envelope};
use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use gridlens::codec::{Decoder, Encoder, EncoderOptions, FitOptions, Model, PixelFormat, Preset, Reader};

use crate::common::{golden, golden_made_by};
use crate::packets::site_model;
use crate::salvage::salvage;
use crate::scenes::*;

/// An archive of format 1 was made by release 1.0, and nothing can make it again.
fn check(name: &str, max_error: u16, shots: &[Shot], recorded: u64) {
    assert_eq!(decoded_hash(&golden(&format!("codec/{name}")), max_error, shots), recorded, "{name}");
}

/// The hash of an archive's frames, which must be within the bound of `shots`.
fn decoded_hash(archive: &[u8], max_error: u16, shots: &[Shot]) -> u64 {
    let decoded: Vec<Shot> =
        salvage(archive, 4096, &builtin()).0.into_iter().map(|found| found.shot.unwrap()).collect();
    assert_eq!(decoded.len(), shots.len());
    assert!(shots.iter().zip(&decoded).all(|(shot, decoded)| shot.largest_error(decoded) <= max_error));
    hash(&decoded)
}

fn hash(shots: &[Shot]) -> u64 {
    let samples = shots.iter().flat_map(|shot| &shot.samples);
    envelope::id(&samples.flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>())
}

#[test]
fn the_builtin_model_never_changes() {
    assert_eq!(builtin().id(), 0x8d7c_b974_27e5_0dd2, "builtin: {:#018x}", builtin().id());
}

#[test]
fn a_lossless_archive_of_two_tiles_with_noise_and_saturation_decodes() {
    let (mut shots, mut rng) = (camera(geometry(520, 5, Grey8), 7, 1), Rng::new(1));
    shots[3]
        .samples
        .iter_mut()
        .enumerate()
        .filter(|(at, _)| at % 520 >= 264)
        .for_each(|(_, sample)| *sample = rng.below(256) as u16);
    shots[5].samples.iter_mut().for_each(|sample| *sample = (*sample * 5).saturating_sub(300).min(255));
    check("grey8.glv", 0, &shots, 0x092c_ae86_412f_6c6d);
}

#[test]
fn a_thermal_archive_with_padded_counts_and_its_own_model_decodes() {
    let (mut shots, mut rng) = (camera(geometry(30, 19, Grey16), 12, 2), Rng::new(2));
    shots[9].samples.iter_mut().for_each(|sample| *sample += rng.below(900) as u16);
    shots.iter_mut().flat_map(|shot| &mut shot.samples).for_each(|sample| *sample = *sample * 4 + 1);
    check("grey16.glv", 5, &shots, 0xc212_0e70_9980_9680);
}

#[test]
fn a_long_run_of_stacked_tiles_decodes() {
    let shots = camera(geometry(25, 136, Grey8), 130, 4);
    check("stacked.glv", 6, &shots, 0x8af6_fc65_903e_4645);
}

/// A key frame of noise, which is stored plainly, then a frame that is predicted from it.
fn after_noise(format: PixelFormat, levels: usize) -> Vec<Shot> {
    let (mut noise, mut rng) = (camera(geometry(11, 9, format), 1, 5).remove(0), Rng::new(5));
    noise.samples.iter_mut().for_each(|sample| *sample = rng.below(levels) as u16);
    let mut next = noise.clone();
    next.samples.iter_mut().step_by(5).for_each(|sample| *sample ^= 1);
    vec![noise, next]
}

#[test]
fn plainly_stored_key_frames_decode() {
    for (name, shots) in [("plain16.glv", after_noise(Grey16, 1 << 16)), ("plain-rgb.glv", after_noise(Rgb8, 1 << 8))] {
        check(name, 0, &shots, hash(&shots));
    }
}

#[test]
fn an_archive_with_swapped_bytes_strays_and_attachments_decodes() {
    let mut shots = camera(geometry(40, 30, Grey16), 6, 6);
    for (time, shot) in shots.iter_mut().enumerate() {
        shot.samples.iter_mut().for_each(|sample| *sample *= 4);
        shot.samples[0] = 28_001;
        shot.samples[700 + time / 2] = 28_003;
        if time >= 3 {
            shot.samples.iter_mut().for_each(|sample| *sample = sample.swap_bytes());
        }
    }
    let attachment = |time: usize| &b"calibration"[..[11, 11, 0, 3, 3, 5][time]];
    let archive = golden_made_by("codec/extras16.glv", || {
        let mut encoder = Encoder::new(&builtin(), &within(0)).unwrap();
        let packets = shots.iter().enumerate().flat_map(|(time, shot)| {
            encoder.attach(attachment(time)).unwrap();
            encode_one(&mut encoder, shot, time, Control::NONE).unwrap()
        });
        builtin().archive_header(true).unwrap().into_iter().chain(packets).collect()
    });
    let (mut reader, mut decoder, mut kinds) = (Reader::default(), Decoder::new(&builtin()), Vec::new());
    reader.feed(&archive).unwrap();
    for (time, shot) in shots.iter().enumerate() {
        let packet = reader.next_entry().unwrap().unwrap().packet.bytes();
        kinds.push(packet[2]);
        assert_eq!(&decode_one(&mut decoder, packet).unwrap(), shot);
        assert_eq!(decoder.picture().unwrap().attachment(), attachment(time));
    }
    assert_eq!(kinds, [6, 5, 7, 6, 7, 7]);
    assert_eq!(hash(&shots), 0x745e_e16e_3d4b_db76, "the conformance program expects these samples");
}

#[test]
fn a_gated_colour_archive_with_flat_blocks_decodes() {
    let mut shots = camera(geometry(35, 27, Rgb8), 11, 3);
    for (time, shot) in shots.iter_mut().enumerate() {
        shot.samples[35 * 16 * 3..]
            .iter_mut()
            .enumerate()
            .for_each(|(at, sample)| *sample = (time / 4 * 30 + at % 3 * 70) as u16);
    }
    check("rgb8.glv", 8, &shots, 0xdb58_b3b1_cadc_731c);
}

#[test]
fn archives_of_each_preset_and_mode_decode() {
    let site = Model::load(&golden_made_by("codec/start.model", || site_model().save().unwrap())).unwrap();
    let best = |options| EncoderOptions { preset: Preset::Best, ..options };
    let streams = [
        ("fast-bounded.glv", Grey16, site, within(2)),
        ("fast-lossy.glv", Rgb8, builtin(), EncoderOptions { max_error: 8, ..at_rmse(2.5) }),
        ("best-bounded.glv", Rgb8, builtin(), best(within(4))),
        ("best-lossy.glv", Grey8, builtin(), best(EncoderOptions { max_error: 3, ..at_rmse(1.4) })),
    ];
    let hashes = streams.map(|(name, format, model, options)| {
        let shots = landscape(geometry(43, 35, format), 9, |time| (time * time % 5, time / 4 * 3));
        let archive = golden_made_by(&format!("codec/{name}"), || {
            [model.archive_header(true).unwrap(), encode(&model, &options, &shots).concat()].concat()
        });
        decoded_hash(&archive, options.max_error, &shots)
    });
    assert_eq!(
        hashes,
        [0x8ba0_2bf3_e81b_5c4f, 0x892d_32aa_f53a_4b4b, 0xb54b_8942_2e54_32ec, 0x0679_5568_d3b6_8ea6],
        "{hashes:#018x?}"
    );
}

/// The key frame is large enough for the wide coder, and short enough that the next frame does without.
#[test]
fn an_archive_with_the_wide_coder_decodes() {
    let mut rng = Rng::new(8);
    let mut shot = || {
        Shot::new(geometry(256, 256, Grey16), |x, y, _| match (x, y) {
            (..40, ..20) => rng.below(3000) as i64,
            (..128, ..64) => 7000 + (x + y + rng.below(3)) as i64,
            _ => 7000 + 30_000 * i64::from((x, y) == (200, 200)),
        })
    };
    let shots = [shot(), shot()];
    let archive = golden_made_by("codec/wide.glv", || {
        [builtin().archive_header(true).unwrap(), encode(&builtin(), &within(0), &shots).concat()].concat()
    });
    assert_eq!(decoded_hash(&archive, 0, &shots), hash(&shots));
}

#[test]
fn a_model_with_a_gate_of_its_own_opens_whole() {
    let file = golden_made_by("codec/gate.model", || {
        let options = FitOptions { steps: 0, gate_steps: 10, ..Default::default() };
        let footage = footage(&camera(geometry(64, 64, Grey8), 16, 1));
        Model::fit(&footage, &options, Control::NONE).unwrap().save().unwrap()
    });
    let model = Model::load(&file).unwrap();
    assert!(
        file.windows(4).any(|tag| tag == b"GATE") && model.gate_accuracy().is_some() && model.save().unwrap() == file
    );
}

#[test]
fn an_archive_of_release_1_0_goes_on_in_the_new_format_with_its_own_model() {
    let (model, old) = (Model::load(&golden("codec/site.model")).unwrap(), golden("codec/grey16.glv"));
    let shots = camera(geometry(30, 19, Grey16), 3, 5);
    let new = encode(&model, &EncoderOptions { first_sequence: 12, ..within(0) }, &shots);
    let found = salvage(&[old, new.concat()].concat(), 4096, &builtin()).0;
    let decoded: Vec<Shot> = found.into_iter().map(|found| found.shot.unwrap()).collect();
    assert_eq!((hash(&decoded[..12]), &decoded[12..], model.preset()), (0xc212_0e70_9980_9680, &shots[..], None));
}
