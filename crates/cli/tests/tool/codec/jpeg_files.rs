//! JPEG files: whole and cut ones, their metadata, further images, and simulated FLIR files.

use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use png::ColorType::Grayscale;

use super::png_files::{chunk, png, stored};
use super::scenes::*;
use crate::desk::Desk;

const END: &[u8] = &[0xFF, 0xD9];

fn jpeg(shot: &Shot, set_up: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 90);
    set_up(&mut encoder);
    let colour = if shot.geometry.format() == Rgb8 { ColorType::Rgb } else { ColorType::Luma };
    encoder.encode(&shot.bytes(), shot.geometry.width() as u16, shot.geometry.height() as u16, colour).unwrap();
    file
}

/// A grey picture with these application segments.
fn with_segments(width: usize, segments: &[(u8, &[u8])]) -> Vec<u8> {
    jpeg(&camera(geometry(width, 16, Grey8), 1, 1)[0], |encoder| {
        segments.iter().for_each(|(number, body)| encoder.add_app_segment(*number, body).unwrap());
    })
}

#[test]
fn a_jpeg_whose_scans_end_early_is_refused_whatever_its_last_bytes() {
    let desk = Desk::new();
    for (format, progressive, restarts) in [(Grey8, false, 0), (Rgb8, false, 2), (Rgb8, true, 0), (Grey8, true, 2)] {
        let file = jpeg(&camera(geometry(45, 37, format), 1, 1)[0], |encoder| {
            encoder.set_progressive(progressive);
            encoder.set_restart_interval(restarts);
            encoder.set_sampling_factor(SamplingFactor::F_2_2);
        });
        desk.round_trip("a.jpg", &file, "");
        let last = |markers: std::ops::RangeInclusive<u8>| {
            file.windows(2).rposition(|pair| pair[0] == 0xFF && markers.contains(&pair[1]))
        };
        let places = [Some(100), Some(file.len() * 3 / 4), Some(file.len() - 6), last(0xDA..=0xDA), last(0xD0..=0xD7)];
        for cut in places.into_iter().flatten() {
            for ending in [&[][..], END, &[0; 500]] {
                desk.refuses("a.jpg", &[&file[..cut], ending].concat(), "cut short");
            }
        }
        desk.refuses("a.jpg", &[&file[..file.len() * 3 / 4], &[0; 5000], END].concat(), "cut short");
    }
}

#[test]
fn a_whole_jpeg_is_taken_with_a_flat_end_padding_or_stray_bytes() {
    let (desk, mut shot) = (Desk::new(), camera(geometry(64, 256, Grey8), 1, 1).remove(0));
    shot.samples[64 * 16..].fill(128);
    for is_optimised in [false, true] {
        let file = jpeg(&shot, |encoder| encoder.set_optimized_huffman_tables(is_optimised));
        let (scans, after_jfif) = (&file[..file.len() - 2], 20);
        let mut variants = vec![
            file.clone(),
            [&file[..], &[0; 512]].concat(),
            [&file[..after_jfif], b"stray bytes", &file[after_jfif..]].concat(),
        ];
        variants.extend((!is_optimised).then(|| [scans, &[0; 512], END].concat()));
        for variant in variants {
            let decoded = desk.round_trip("a.jpg", &variant, "").1;
            assert!(desk.load("out/a.png").largest_error(&shot) < 16 && chunk(&decoded, b"trLr").is_none());
        }
    }
}

#[test]
fn a_lossless_jpeg_is_read_whole_or_refused() {
    // Nine samples in a row, and one Huffman code of one bit, which means "as predicted". The first is predicted as 128.
    let header = b"\xFF\xD8\xFF\xC3\0\x0B\x08\0\x01\0\x09\x01\x01\x11\0";
    let table = [&b"\xFF\xC4\0\x14\0\x01"[..], &[0; 16]].concat();
    let file = |coded: &[u8]| [header, &table[..], b"\xFF\xDA\0\x08\x01\x01\0\x01\0\0", coded, END].concat();
    let desk = Desk::new();
    assert_eq!(stored(&desk.round_trip("a.jpg", &file(&[0, 0x7F]), "").1), (Grayscale, 8, vec![128; 9]));
    desk.refuses("a.jpg", &file(&[0]), "cut short");
}

#[test]
fn exif_and_all_other_metadata_come_back_and_the_samples_are_not_turned() {
    // One tag: an orientation of a quarter turn.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let segments: [(u8, &[u8]); 5] = [
        (1, &[b"Exif\0\0", &exif[..]].concat()),
        (1, b"http://ns.adobe.com/xap/1.0/\0<x/>"),
        (2, b"ICC_PROFILE\0\x02\x02file"),
        (2, b"ICC_PROFILE\0\x01\x02pro"),
        (3, b"a maker's counts"),
    ];
    let desk = Desk::new();
    let file = desk.round_trip("a.jpg", &[&with_segments(24, &segments)[..], b"and more"].concat(), "").1;
    let reader = png::Decoder::new(std::io::Cursor::new(&file)).read_info().unwrap();
    let info = reader.info();
    assert_eq!((info.size(), info.exif_metadata.as_deref()), ((24, 16), Some(&exif[..])));
    assert_eq!(info.icc_profile.as_deref(), Some(&b"profile"[..]));
    assert_eq!((&*info.utf8_text[0].keyword, &*info.utf8_text[0].get_text().unwrap()), ("XML:com.adobe.xmp", "<x/>"));
    assert_eq!(chunk(&file, b"jpSg").unwrap(), b"\xE3a maker's counts");
    assert_eq!(chunk(&file, b"trLr").unwrap(), b"and more");
}

/// A picture and a `second` one, which its index lists with this type.
fn multi_picture(kind: u32, second: &[u8]) -> Vec<u8> {
    let first = |offset: usize| {
        let list = [0x03_0000, 0, 0, 0, kind, second.len() as u32, offset as u32, 0].map(u32::to_be_bytes).concat();
        let directory = b"MPF\0MM\0*\0\0\0\x08\0\x01\xB0\x02\0\x07\0\0\0\x20\0\0\0\x1A\0\0\0\0";
        with_segments(24, &[(2, &[&directory[..], &list].concat())])
    };
    let index_at = first(0).windows(4).position(|window| window == b"MM\0*").unwrap();
    [&first(first(0).len() - index_at), second].concat()
}

#[test]
fn further_frames_are_refused_and_previews_are_no_frames() {
    let (desk, same, small) = (Desk::new(), with_segments(24, &[]), with_segments(8, &[]));
    for file in [multi_picture(0x02_0002, &same), multi_picture(0, &small), same.repeat(2)] {
        desk.refuses("a.jpg", &file, "several images");
    }
    let gain_map = with_segments(24, &[(2, b"urn:iso:std:iso:ts:21496:-1\0")]);
    for (file, trailer) in [
        (multi_picture(0x01_0001, &same), None),
        (multi_picture(0, &gain_map), Some(&gain_map[..])),
        ([&same[..], &small].concat(), Some(&small[..])),
    ] {
        assert_eq!(chunk(&desk.round_trip("a.jpg", &file, "").1, b"trLr"), trailer);
    }
    let mut inks = Vec::new();
    Encoder::new(&mut inks, 90).encode(&[1, 2, 3, 4], 1, 1, ColorType::Cmyk).unwrap();
    desk.refuses("a.jpg", &inks, "CMYK");
}

/// A radiometric JPEG with a row of 40 counts, in two pieces of which the first `pieces` are there.
fn radiometric(counts: &[u8], calibration: &[u8], pieces: usize) -> Vec<u8> {
    let record = [&[2, 0, 40, 0, 1, 0][..], &[0; 26], counts].concat();
    let (calibration_len, record_len) = (calibration.len() as u32, record.len() as u32);
    let header = [u32::from_be_bytes(*b"FFF\0"), 0, 0, 0, 0, 100, 32, 2];
    let directory = [
        [0x20_0001, 100, 1, 96, calibration_len, 0, 0, 0],
        [0x01_0002, 100, 1, 96 + calibration_len, record_len, 0, 0, 0],
    ];
    let words = header.iter().chain(directory.as_flattened()).flat_map(|word| word.to_be_bytes());
    let file: Vec<u8> = words.chain([calibration, &record].concat()).collect();
    let (first, second) = file.split_at(500);
    let bodies = [[b"FLIR\0\x01\0\x01", first].concat(), [b"FLIR\0\x01\x01\x01", second].concat()];
    with_segments(24, &[(1, &bodies[0][..]), (1, &bodies[1][..])][..pieces])
}

#[test]
fn a_radiometric_jpeg_is_archived_by_the_part_that_the_user_keeps() {
    let (desk, counts) = (Desk::new(), camera(geometry(40, 1, Grey16), 1, 1).remove(0).samples);
    let [little, big] =
        [u16::to_le_bytes, u16::to_be_bytes].map(|order| counts.iter().copied().flat_map(order).collect::<Vec<u8>>());
    let mut calibration = vec![0; 0x310];
    calibration[0] = 2;
    calibration[0x5C..0x60].copy_from_slice(&1430.5f32.to_le_bytes());
    calibration[0x308..0x30C].copy_from_slice(&(-7340i32).to_le_bytes());
    for stored_counts in [little.clone(), png(40, Grayscale, 16, &little, &[]), png(40, Grayscale, 16, &big, &[])] {
        let file = radiometric(&stored_counts, &calibration, 2);
        desk.refuses("a.jpg", &file, "--keep thermal");
        let decoded = desk.round_trip("a.jpg", &file, "--keep thermal").1;
        assert_eq!(stored(&decoded), (Grayscale, 16, big.clone()));
        assert_eq!(chunk(&decoded, b"flIr").unwrap(), [&[0, 0x20], &calibration[..]].concat());
        let text = String::from_utf8_lossy(chunk(&decoded, b"tEXt").unwrap());
        assert!(text.contains("PlanckB=1430.5\n") && text.contains("PlanckO=-7340\n"), "{text}");
    }
    desk.succeeds("gridlens codec evaluate in --no-gate --bounds 0 --keep thermal");

    let cut = radiometric(&little, &calibration, 1);
    desk.refuses("a.jpg", &cut, "FLIR data is damaged or cut short");
    let picture = desk.round_trip("a.jpg", &cut, "--keep picture").1;
    assert_eq!(picture, desk.round_trip("a.jpg", &with_segments(24, &[]), "").1);
    desk.fails("gridlens codec encode in -o b.glv --keep thermal", 1, "no FLIR counts");
}
