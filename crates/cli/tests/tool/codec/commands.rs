//! `gridlens codec`, as a user runs it.

use std::fs;

use gridlens::Control;
use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use gridlens::codec::{Encoder, Frame};
use image::{ImageBuffer, Rgb, Rgba};
use serde_json::{Value, json};

use super::salvage::salvage;
use super::scenes::*;
use crate::desk::Desk;

#[test]
fn png_and_tiff_come_back_at_their_depth_under_their_names_in_natural_order() {
    for format in [Grey8, Grey16, Rgb8] {
        let (desk, shots) = (Desk::new(), camera(geometry(21, 10, format), 3, 1));
        ["in/cam 2.tif", "in/cam 10.png", "in/変電所.1.PNG"]
            .iter()
            .zip(&shots)
            .for_each(|(name, shot)| desk.save(name, shot));
        ["in/._cam 2.tif", "in/Thumbs.db"].iter().for_each(|name| fs::write(desk.path(name), "x").unwrap());
        desk.says("gridlens codec encode in -o a.glv", 0, "Thumbs.db");
        let found = salvage(&fs::read(desk.path("a.glv")).unwrap(), 999, &builtin()).0;
        assert_eq!(found.into_iter().map(|found| found.shot.unwrap()).collect::<Vec<_>>(), shots);
        assert_eq!(desk.json("gridlens codec decode a.glv -o out")["frames"], 3);
        assert_eq!(["out/cam 2.png", "out/cam 10.png", "out/変電所.1.png"].map(|name| desk.load(name))[..], shots);
    }
}

#[test]
fn jpeg_is_read_and_the_tool_says_when_it_was_smaller() {
    let desk = Desk::new();
    desk.save("in/0.jpg", &camera(geometry(200, 160, Rgb8), 1, 1)[0]);
    desk.says("gridlens codec encode in -o a.glv", 0, "the source files are smaller than the archive");
    desk.json("gridlens codec decode a.glv -o out");
    assert_eq!(desk.load("out/0.png"), desk.load("in/0.jpg"));
    let jpeg = fs::read(desk.path("in/0.jpg")).unwrap();
    fs::write(desk.path("in/0.jpg"), [&jpeg[..], b"a camera's trailer"].concat()).unwrap();
    desk.json("gridlens codec encode in -o a.glv");
    fs::write(desk.path("in/0.jpg"), &jpeg[..jpeg.len() * 3 / 4]).unwrap();
    desk.says("gridlens codec encode in -o a.glv", 1, "cannot read in/0.jpg");
}

#[test]
fn files_that_would_lose_something_are_refused_by_name_and_the_old_archive_stays() {
    let (desk, shot) = (Desk::new(), camera(geometry(8, 8, Grey8), 1, 1).remove(0));
    ImageBuffer::from_pixel(4, 4, Rgba([1u8, 2, 3, 255])).save(desk.path("opaque/0.png")).unwrap();
    desk.json("gridlens codec encode opaque -o a.glv");
    let old = fs::read(desk.path("a.glv")).unwrap();

    ImageBuffer::from_pixel(4, 4, Rgb([1u16, 2, 300])).save(desk.path("deep/0.png")).unwrap();
    ImageBuffer::from_pixel(4, 4, Rgb([0.5f32; 3])).save(desk.path("float/0.tif")).unwrap();
    ["twins/0.png", "twins/0.tif", "mixed/0.png"].iter().for_each(|name| desk.save(name, &shot));
    desk.save("mixed/1.png", &camera(geometry(8, 8, Grey16), 1, 1)[0]);
    desk.path("empty/none");
    for (folder, words) in [
        ("deep", "deep/0.png: it is 16-bit colour"),
        ("float", "floating-point"),
        ("twins", "the same PNG file"),
        ("mixed", "mixed/1.png is 8x8 16-bit grey"),
        ("empty", "no PNG, TIFF or JPEG"),
    ] {
        desk.says(&format!("gridlens codec encode {folder} -o a.glv --overwrite"), 1, words);
    }
    desk.says("gridlens codec encode opaque -o opaque/0.png", 1, "is an input");
    desk.says("gridlens codec encode opaque -o opaque/0.png --append", 1, "not a gridlens archive");
    assert_eq!(fs::read(desk.path("a.glv")).unwrap(), old);
}

#[test]
fn decoding_never_writes_outside_its_folder_or_over_another_file() {
    let desk = Desk::new();
    let (mut archive, mut encoder) =
        (builtin().archive_header(true).unwrap(), Encoder::new(&builtin(), &within(0)).unwrap());
    let outside = desk.path("outside");
    for (value, tag) in (0..).zip(["../up", outside.to_str().unwrap(), "", "same", "same", "a\0b", &"n".repeat(256)]) {
        let frame = [value];
        let frame = Frame::new(geometry(1, 1, Grey8), &frame, 0).unwrap();
        archive.extend(encoder.encode(&frame, 0, tag.as_bytes(), Control::NONE).unwrap());
    }
    fs::write(desk.path("a.glv"), archive).unwrap();
    desk.json("gridlens codec decode a.glv -o out");
    assert_eq!(desk.files("."), ["a.glv", "out"]);
    let expected = ["000000", "000001", "000002", "000005", "000006", "same-000004", "same"];
    assert_eq!(desk.files("out"), expected.map(|name| format!("{name}.png")));

    desk.json("gridlens codec decode a.glv -o out");
    fs::write(desk.path("out/same.png"), "an original").unwrap();
    desk.says("gridlens codec decode a.glv -o out", 1, "--overwrite");
    desk.json("gridlens codec decode a.glv -o out --overwrite");
    std::os::unix::fs::symlink("../a.glv", desk.path("linked/same.png")).unwrap();
    desk.says("gridlens codec decode a.glv -o linked --overwrite", 1, "not a plain file");
}

#[test]
fn a_range_is_decoded_alone_and_a_damaged_archive_names_what_is_lost() {
    let (desk, shots) = (Desk::new(), camera(geometry(24, 16, Grey8), 12, 1));
    desk.save_all("in", &shots);
    desk.json("gridlens codec encode in -o a.glv --key-interval 4");
    desk.json("gridlens codec decode a.glv -o part --from 6 --to 7");
    assert_eq!((desk.files("part"), &desk.load("part/6.png")), (vec!["6.png".into(), "7.png".into()], &shots[6]));
    desk.says("gridlens codec decode a.glv -o part --from 12", 1, "no frame with such a number");

    let mut archive = fs::read(desk.path("a.glv")).unwrap();
    let fourth = salvage(&archive, 999, &builtin()).0[4].key_offset.unwrap() as usize;
    archive[fourth + 40] ^= 1;
    archive.pop();
    fs::write(desk.path("a.glv"), archive).unwrap();
    let results: Value =
        serde_json::from_slice(&desk.says("gridlens codec decode a.glv -o out --json", 1, "is damaged").stdout)
            .unwrap();
    assert_eq!(desk.files("out"), ["0", "1", "10", "2", "3", "8", "9"].map(|name| format!("{name}.png")));
    let lost = results["lost"].as_array().unwrap().iter().map(|loss| json!([loss["frame"], loss["name"]]));
    assert_eq!(lost.collect::<Value>(), json!([["4", null], ["5", "5"], ["6", "6"], ["7", "7"], ["11 on", null]]));
    let inspected = desk.json("gridlens inspect a.glv");
    assert_eq!((&inspected["frames"], &inspected["lost"]), (&json!(7), &results["lost"]));
    desk.says("gridlens codec decode in/0.png -o out", 1, "not a gridlens archive");
}

#[test]
fn a_site_model_travels_in_its_archive_unless_left_out() {
    let (desk, shots) = (Desk::new(), camera(geometry(24, 16, Grey16), 4, 1));
    desk.save_all("in", &shots);
    let id = desk.json("gridlens codec fit in -o site.model --steps 10")["model_id"].clone();
    desk.json("gridlens codec encode in -o carried.glv --model site.model");
    desk.json("gridlens codec encode in -o bare.glv --model site.model --no-carry");
    desk.says("gridlens codec decode bare.glv -o out", 1, id.as_str().unwrap());
    desk.json("gridlens codec decode bare.glv -o out --model site.model");
    fs::remove_file(desk.path("site.model")).unwrap();
    desk.save("more/4.png", &shots[0]);
    desk.says("gridlens codec encode more -o bare.glv --append", 1, "--model");
    desk.json("gridlens codec encode more -o carried.glv --append");
    assert_eq!(desk.json("gridlens codec decode carried.glv -o out")["frames"], 5);
    assert_eq!(
        (&desk.load("out/3.png"), &desk.json("gridlens inspect carried.glv")["runs"][0]["model_id"]),
        (&shots[3], &id)
    );
}

#[test]
fn reports_show_the_frames_and_keep_names_as_text() {
    let (desk, shots) = (Desk::new(), camera(geometry(32, 24, Grey16), 16, 1));
    desk.save_all("<script>", &shots[..15]);
    desk.save("<script>/=1+1<script>.png", &shots[15]);
    desk.json("gridlens codec encode '<script>' -o a.glv --max-error 6 --gate 0.6 --report encode.html");
    let results = desk.json("gridlens codec evaluate '<script>' --bounds 0,3 --thresholds 0.6 --report evaluate.html");
    assert_eq!(json!([results["bounds"][0]["largest_error"], results["bounds"][1]["largest_error"]]), json!([0, 3]));
    assert!(results["gate"][0]["largest_error"].as_u64().unwrap() <= 8);
    let [encode, evaluate] = ["encode.html", "evaluate.html"].map(|name| fs::read_to_string(desk.path(name)).unwrap());
    assert!(encode.contains("=1+1&lt;script&gt;") && encode.matches("<img").count() == 12);
    assert!(evaluate.contains("Planted faint patches") && !(encode + &evaluate).contains("<script"));
}

#[needs_data::test]
fn real_footage_is_smaller_than_its_best_classical_coding() {
    let data = crate::common::real_data("codec");
    let (desk, best) = (Desk::new(), fs::read(data.join("classical.json")).unwrap());
    let best: Value = serde_json::from_slice(&best).unwrap();
    std::os::unix::fs::symlink(data.join("lepton_hedgehog16").canonicalize().unwrap(), desk.path("in")).unwrap();
    let results = desk.json("gridlens codec evaluate in --after-first-third --no-gate --bounds 0,2,8");
    for row in results["bounds"].as_array().unwrap() {
        let classical = best["lepton_hedgehog16"][row["max_error"].to_string()].as_f64().unwrap();
        assert!(row["bits_per_pixel"].as_f64().unwrap() < 0.92 * classical && row["largest_error"] == row["max_error"]);
    }
}
