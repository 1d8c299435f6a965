//! TIFF files come back with the samples that they stored, or are refused with the cause.

use std::collections::BTreeMap;
use std::io::Cursor;

use png::ColorType::{Grayscale, Rgb, Rgba};
use tiff::decoder::Decoder;
use tiff::encoder::{Compression, Predictor, TiffEncoder, colortype};
use tiff::tags::Tag::{self, *};

use super::png_files::{chunk, stored};
use crate::desk::Desk;

/// The bytes of one row, its width, and the tags that differ from those of 8-bit grey. An empty one is left out.
type Page<'a> = (&'a [u8], u16, &'a [(Tag, &'a [u16])]);

/// A big-endian TIFF, whose tags are all 16-bit numbers but for the description.
fn tiff(pages: &[Page]) -> Vec<u8> {
    let mut file = b"MM\0*\0\0\0\0".to_vec();
    for &(row, width, own) in pages {
        let (link, start) = (file.len() - 4, file.len() as u16);
        let usual = [(256, width), (257, 1), (258, 8), (262, 1), (273, start), (279, row.len() as u16)];
        let mut tags = BTreeMap::from(usual.map(|(tag, value)| (tag, vec![value])));
        tags.extend(own.iter().map(|(tag, values)| (tag.to_u16(), values.to_vec())));
        tags.retain(|_, values| !values.is_empty());
        file.extend(row);
        let mut directory = (tags.len() as u16).to_be_bytes().to_vec();
        for (&tag, values) in &tags {
            let (kind, skipped) = if tag == ImageDescription.to_u16() { (2, 1) } else { (3, 0) };
            let mut value: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()[skipped..].to_vec()).collect();
            if value.len() > 4 {
                let at = file.len() as u32;
                file.append(&mut value);
                value.extend(at.to_be_bytes());
            }
            value.resize(4, 0);
            directory.extend([tag, kind, 0, values.len() as u16].into_iter().flat_map(u16::to_be_bytes).chain(value));
        }
        let at = file.len() as u32;
        file[link..link + 4].copy_from_slice(&at.to_be_bytes());
        file.extend(directory.into_iter().chain([0; 4]));
    }
    file
}

fn text(text: &str) -> Vec<u16> {
    text.bytes().chain([0]).map(u16::from).collect()
}

#[test]
fn what_png_cannot_say_comes_back_as_an_uncompressed_tiff_with_its_tags() {
    let desk = Desk::new();
    let deep_palette: Vec<u16> = (0..12).map(|level| level * 1001).collect();
    let cases: [(Page, &[u8]); 7] = [
        ((&[0, 200], 2, &[(PhotometricInterpretation, &[0]), (Orientation, &[3])]), &[0, 200]),
        ((&[1, 2], 1, &[(PhotometricInterpretation, &[0]), (BitsPerSample, &[16])]), &[2, 1]),
        ((&[0b1010_0000], 3, &[(PhotometricInterpretation, &[0]), (BitsPerSample, &[1])]), &[0b1010_0000]),
        ((&[0xFF, 0xFE, 0, 1], 2, &[(SampleFormat, &[2]), (BitsPerSample, &[16])]), &[0xFE, 0xFF, 1, 0]),
        ((&[0x80, 0x7F], 2, &[(SampleFormat, &[2])]), &[0x80, 0x7F]),
        ((&[9, 10], 1, &[(SamplesPerPixel, &[2]), (ExtraSamples, &[1])]), &[9, 10]),
        ((&[0x1B], 4, &[(PhotometricInterpretation, &[3]), (BitsPerSample, &[2]), (ColorMap, &deep_palette)]), &[0x1B]),
    ];
    for (page, little_endian) in cases {
        let (name, file) = desk.round_trip("a.tiff", &tiff(&[page]), "");
        let mut decoder = Decoder::new(Cursor::new(&file)).unwrap();
        let mut numbers = |tag| decoder.find_tag_unsigned_vec::<u16>(tag).unwrap().unwrap();
        assert!(page.2.iter().all(|&(tag, values)| numbers(tag) == values) && numbers(Tag::Compression) == [1]);
        let row = &file[numbers(StripOffsets)[0].into()..][..numbers(StripByteCounts)[0].into()];
        assert_eq!((&*name, &file[..2], row), ("a.tif", &b"II"[..], little_endian));
        // The decoded file gives back all that the archive has.
        desk.succeeds("gridlens codec encode out -o a.glv");
    }
    desk.fails("gridlens codec encode in -o b.glv --max-error 1", 1, "a.tiff: its palette has 16-bit colours");
}

#[test]
fn signed_counts_keep_their_bound_across_zero() {
    let (desk, counts) = (Desk::new(), (0..64i16).map(|at| at * 7 % 11 - 5).collect::<Vec<_>>());
    let row: Vec<u8> = counts.iter().flat_map(|count| count.to_be_bytes()).collect();
    let file = tiff(&[(&row, 64, &[(SampleFormat, &[2]), (BitsPerSample, &[16])])]);
    let decoded = Decoder::new(Cursor::new(desk.round_trip("a.tif", &file, "--max-error 2").1)).unwrap().read_image();
    let tiff::decoder::DecodingResult::I16(decoded) = decoded.unwrap() else { panic!("the counts are not signed") };
    assert!(decoded.iter().zip(&counts).all(|(a, &b)| a.abs_diff(b) <= 2));
}

#[test]
fn palettes_planes_and_reduced_pages_come_back_as_png() {
    let desk = Desk::new();
    let (full, reduced): (Page, Page) = ((&[1, 2], 2, &[]), (&[7], 1, &[(NewSubfileType, &[1])]));
    let palette =
        |levels| tiff(&[(&[0x80], 2, &[(PhotometricInterpretation, &[3]), (BitsPerSample, &[1]), (ColorMap, levels)])]);
    let rgb = [(PhotometricInterpretation, &[2][..]), (SamplesPerPixel, &[3])];
    let planes =
        [rgb[0], rgb[1], (PlanarConfiguration, &[2]), (StripOffsets, &[8, 10, 12]), (StripByteCounts, &[2; 3])];
    for (file, colour, row) in [
        (tiff(&[full, reduced]), Grayscale, &[1, 2][..]),
        (tiff(&[reduced, full, reduced]), Grayscale, &[1, 2]),
        (tiff(&[reduced]), Grayscale, &[7]),
        (palette(&[257, 514, 771, 1028, 0, 65535]), Rgb, &[2, 4, 255, 1, 3, 0]),
        (palette(&[256, 512, 768, 1024, 0, 65280]), Rgb, &[2, 4, 255, 1, 3, 0]),
        (tiff(&[(&[1, 2, 3, 4, 5, 6], 2, &planes)]), Rgb, &[1, 3, 5, 2, 4, 6]),
        (tiff(&[(&[1, 2, 3, 4], 1, &[rgb[0], (SamplesPerPixel, &[4]), (ExtraSamples, &[2])])]), Rgba, &[1, 2, 3, 4]),
    ] {
        let (name, file) = desk.round_trip("a.tif", &file, "");
        assert_eq!((&*name, stored(&file), chunk(&file, b"eXIf")), ("a.png", (colour, 8, row.to_vec()), None));
    }
}

#[test]
fn tiles_in_planes_that_the_edge_cuts_are_put_together() {
    // Three planes of two tiles, each 2x2, for an image of 3x1.
    let (samples, offsets): (Vec<u8>, Vec<u16>) = ((0..24).collect(), (8..32).step_by(4).collect());
    let tags = [
        (PhotometricInterpretation, &[2][..]),
        (SamplesPerPixel, &[3]),
        (PlanarConfiguration, &[2]),
        (TileWidth, &[2]),
        (TileLength, &[2]),
        (TileOffsets, &offsets),
        (TileByteCounts, &[4; 6]),
        (StripOffsets, &[]),
        (StripByteCounts, &[]),
    ];
    let file = Desk::new().round_trip("a.tif", &tiff(&[(&samples, 3, &tags)]), "").1;
    assert_eq!(stored(&file), (Rgb, 8, vec![0, 8, 16, 1, 9, 17, 4, 12, 20]));
}

#[test]
fn a_compressed_bigtiff_is_read_and_its_description_kept() {
    let (desk, mut file, counts) = (Desk::new(), Cursor::new(Vec::new()), [7000u16, 7003, 6990, 65535]);
    let encoder = TiffEncoder::new_big(&mut file).unwrap();
    let mut encoder = encoder.with_compression(Compression::Lzw).with_predictor(Predictor::Horizontal);
    let mut image = encoder.new_image::<colortype::Gray16>(2, 2).unwrap();
    image.encoder().write_tag(ImageDescription, "ImageJ=1.53t\nimages=1\n").unwrap();
    image.write_data(&counts).unwrap();
    let file = desk.round_trip("a.tif", file.get_ref(), "").1;
    assert_eq!(stored(&file), (Grayscale, 16, counts.map(u16::to_be_bytes).concat()));
    assert!(String::from_utf8_lossy(chunk(&file, b"eXIf").unwrap()).contains("ImageJ=1.53t"));
}

#[test]
fn stacks_further_bands_and_cut_files_are_refused() {
    let desk = Desk::new();
    let with = |tags: &[(Tag, &[u16])]| tiff(&[(&[1, 2, 3, 4], 1, tags)]);
    let (page, four): (Page, _) = ((&[1], 1, &[]), (SamplesPerPixel, &[4][..]));
    let pages = tiff(&[page, page]);
    for (file, cause) in [
        (pages.clone(), "several images"),
        (with(&[(ImageDescription, &text("ImageJ=1.53t\nimages=4\nslices=4\n"))]), "several images"),
        (with(&[(ImageDescription, &text(r#"{"shape": [4, 1, 1], "truncated": true}"#))]), "several images"),
        (with(&[(Unknown(33629), &[0; 4])]), "several images"),
        (with(&[(PhotometricInterpretation, &[5]), four]), "CMYK"),
        (with(&[(PhotometricInterpretation, &[2]), four, (ExtraSamples, &[0])]), "4 bands"),
        (with(&[four]), "4 bands"),
        (with(&[(BitsPerSample, &[32])]), "32 bits"),
        (with(&[(FillOrder, &[2])]), "bits reversed"),
        (with(&[(StripOffsets, &[999])]), "cut short"),
        (pages[..pages.len() - 30].to_vec(), "cut short"),
    ] {
        desk.refuses("a.tif", &file, cause);
    }
}
