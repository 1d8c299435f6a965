//! PNG files of every kind come back with the samples and chunks that they stored.

use std::io::Cursor;

use gridlens::Control;
use gridlens::codec::PixelFormat::Grey8;
use gridlens::codec::{Encoder, Frame};
use png::ColorType::{self, Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
use png::chunk::ChunkType;

use super::scenes::*;
use crate::desk::Desk;

/// A PNG of one row.
pub fn png(width: u32, colour: ColorType, bits: u8, row: &[u8], chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 1);
    encoder.set_color(colour);
    encoder.set_depth(png::BitDepth::from_u8(bits).unwrap());
    if let Some((_, palette)) = chunks.iter().find(|(name, _)| *name == b"PLTE") {
        encoder.set_palette(*palette);
    }
    let mut writer = encoder.write_header().unwrap();
    for (name, body) in chunks.iter().filter(|(name, _)| *name != b"PLTE") {
        writer.write_chunk(ChunkType(**name), body).unwrap();
    }
    writer.write_image_data(row).unwrap();
    writer.finish().unwrap();
    file
}

/// A PNG's colour type, depth and rows, as it stores them.
pub fn stored(file: &[u8]) -> (ColorType, u8, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut rows = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut rows).unwrap();
    (info.color_type, info.bit_depth as u8, rows)
}

/// The body of the first chunk of this name.
pub fn chunk<'a>(file: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    let at = file.windows(4).position(|window| window == name)?;
    Some(&file[at + 4..][..u32::from_be_bytes(file[at - 4..at].try_into().unwrap()) as usize])
}

#[test]
fn every_depth_and_alpha_come_back_as_they_were_stored() {
    let desk = Desk::new();
    for (width, colour, bits, row) in [
        (11, Grayscale, 1, &[0b1011_0010, 0b1010_0000][..]),
        (5, Grayscale, 2, &[0b0001_1011, 0b1000_0000]),
        (3, Grayscale, 4, &[0x0F, 0x70]),
        (2, GrayscaleAlpha, 8, &[10, 0, 20, 128]),
        (1, GrayscaleAlpha, 16, &[1, 2, 3, 4]),
        (2, Rgba, 8, &[1, 2, 3, 255, 4, 5, 6, 255]),
        (1, Rgb, 16, &[1, 2, 1, 2, 1, 2]),
    ] {
        let (name, file) = desk.round_trip("a.png", &png(width, colour, bits, row, &[]), "");
        assert_eq!((&*name, stored(&file)), ("a.png", (colour, bits, row.to_vec())));
    }
}

#[test]
fn a_palette_or_a_transparent_colour_comes_back_spelled_out() {
    let (desk, palette) = (Desk::new(), (b"PLTE", &[9, 8, 7, 1, 2, 3][..]));
    for (file, colour, row) in [
        (png(2, Indexed, 4, &[0x10], &[palette, (b"bKGD", &[1])]), Rgb, &[1, 2, 3, 9, 8, 7][..]),
        (png(2, Indexed, 8, &[1, 0], &[palette, (b"tRNS", &[40])]), Rgba, &[1, 2, 3, 255, 9, 8, 7, 40]),
        (png(2, Grayscale, 8, &[5, 6], &[(b"tRNS", &[0, 6])]), GrayscaleAlpha, &[5, 255, 6, 0]),
    ] {
        let file = desk.round_trip("a.png", &file, "").1;
        assert_eq!((stored(&file), chunk(&file, b"bKGD")), ((colour, 8, row.to_vec()), None));
    }
}

#[test]
fn under_a_bound_alpha_is_exact_and_few_bits_do_not_wrap() {
    let (desk, row) = (Desk::new(), (0..128).map(|at| (at * 37 % 251) as u8).collect::<Vec<_>>());
    let decoded = stored(&desk.round_trip("a.png", &png(64, GrayscaleAlpha, 8, &row, &[]), "--max-error 9").1).2;
    assert!(decoded != row && (0..128).all(|at| decoded[at].abs_diff(row[at]) <= [9, 0][at % 2]));
    let decoded = stored(&desk.round_trip("a.png", &png(256, Grayscale, 4, &row, &[]), "--max-error 3").1).2;
    assert!(decoded.iter().zip(&row).all(|(a, b)| (a >> 4).abs_diff(b >> 4) <= 3 && (a & 15).abs_diff(b & 15) <= 3));
}

#[test]
fn metadata_comes_back_and_counts_as_part_of_the_frame() {
    let desk = Desk::new();
    let chunks: [(_, &[u8]); 3] = [(b"eXIf", b"II*\0 turned"), (b"tEXt", b"Site\0North"), (b"thRm", &[1, 2, 3])];
    let plain = png(2, Grayscale, 8, &[1, 2], &[]);
    let file = desk.round_trip("a.png", &[&png(2, Grayscale, 8, &[1, 2], &chunks), &b"counts"[..]].concat(), "").1;
    assert!(chunks.iter().all(|(name, body)| chunk(&file, name) == Some(body)));
    assert_eq!(chunk(&file, b"trLr").unwrap(), b"counts");

    desk.succeeds("gridlens codec encode in -o a.glv && gridlens codec encode out -o a.glv");
    assert_eq!(desk.json("gridlens codec encode in -o a.glv --append")["frames"], 0);
    desk.write("bare/a.png", &plain);
    desk.fails("gridlens codec encode bare -o a.glv", 1, "is different from bare/a.png");
    desk.fails("gridlens codec decode a.glv -o bare", 1, "--overwrite");
    desk.succeeds("touch -r in/a.png bare/a.png; gridlens codec encode bare -o bare.glv");
    assert_eq!(desk.json("gridlens codec encode in -o bare.glv --append")["frames"], 1);
}

#[test]
fn an_animation_a_second_image_and_a_cut_file_are_refused() {
    let (desk, still) = (Desk::new(), png(64, Grayscale, 8, &[7; 64], &[]));
    let mut animation = Vec::new();
    let mut encoder = png::Encoder::new(&mut animation, 1, 1);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    (0..2).for_each(|shade| writer.write_image_data(&[shade]).unwrap());
    writer.finish().unwrap();
    desk.refuses("a.png", &animation, "several images");
    desk.refuses("a.png", &still.repeat(2), "several images");
    desk.refuses("a.png", &still[..45], "cut short");
}

#[test]
fn another_program_s_attachment_comes_back_in_a_chunk_and_a_malformed_one_is_an_error() {
    let desk = Desk::new();
    for (name, attachment) in [("foreign.glv", &b"calibration"[..]), ("malformed.glv", b"GLIMAGE1 and no more")] {
        let mut encoder = Encoder::new(&builtin(), &within(0)).unwrap();
        encoder.attach(attachment).unwrap();
        let packet = encoder.encode(&Frame::new(geometry(1, 1, Grey8), &[1], 0).unwrap(), 0, b"a", Control::NONE);
        desk.write(name, packet.unwrap());
    }
    desk.succeeds("gridlens codec decode foreign.glv -o out");
    assert_eq!(chunk(&std::fs::read(desk.path("out/a.png")).unwrap(), b"atCh").unwrap(), b"calibration");
    desk.fails("gridlens codec decode malformed.glv -o out", 1, "frame 0: its attachment is malformed");
}
