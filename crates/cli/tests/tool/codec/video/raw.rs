//! Raw frames, and the passage between images and video.

use gridlens::codec::PixelFormat::{Grey16, Rgb8};

use super::super::scenes::{camera, geometry};
use super::noise;
use crate::desk::Desk;

#[test]
fn raw_frames_pass_through_pipes_without_ffmpeg() {
    let desk = Desk::new();
    let without_ffmpeg = "PATH=${PATH%%:*} gridlens codec";
    // The bytes of a 5x3 frame, whose chroma has 3x2 samples at 4:2:0, 2x3 at 4:1:1 and 2x1 at 4:1:0.
    let formats = [
        ("gray16be", 30),
        ("bgr24", 45),
        ("yuv411p", 27),
        ("yuv410p", 19),
        ("nv21", 27),
        ("yuva420p", 42),
        ("rgba64be", 120),
    ];
    for (format, bytes) in formats {
        desk.write("in", noise(3 * bytes, 1));
        let encode =
            format!("cat in | {without_ffmpeg} encode - --size 5x3 --pixel-format {format} -o a.glv --overwrite");
        assert_eq!(desk.json(&encode)["frames"], 3, "{format}");
        assert_eq!(desk.says(&format!("{without_ffmpeg} decode a.glv -o -"), 0, format).stdout, desk.bytes("in"));
    }
    desk.fails(&format!("{without_ffmpeg} encode in -o b.glv"), 1, "video needs the program ffmpeg");
    desk.fails(&format!("{without_ffmpeg} decode a.glv -o out.mkv"), 1, "video needs the program ffmpeg");
    assert_eq!(desk.files("."), ["a.glv", "in"]);
}

#[test]
fn interleaved_samples_are_taken_for_the_components_that_ffmpeg_takes_them_for() {
    let desk = Desk::new();
    for (format, bytes) in [("uyvy422", 64), ("nv12", 48), ("bgr24", 96), ("rgb48be", 192)] {
        desk.write("in", noise(2 * bytes, 2));
        desk.json(&format!("gridlens codec encode in --size 8x4 --pixel-format {format} -o a.glv --overwrite"));
        desk.json("gridlens codec decode a.glv -o out.mkv --overwrite");
        assert_eq!(desk.frames_of("out.mkv", &format!("-pix_fmt {format}")), desk.bytes("in"), "{format}");
    }
}

#[test]
fn raw_input_that_does_not_fit_its_description_is_refused() {
    let desk = Desk::new();
    desk.write("in", [200; 50]);
    for (line, status, words) in [
        ("in --size 4x4 --pixel-format gray", 1, "its 50 bytes are not whole frames of 4x4 gray"),
        ("- <in --size 4x4 --pixel-format gray", 1, "at frame 3: it ends after 2 of the 16 bytes"),
        ("- </dev/null --size 4x4 --pixel-format gray", 1, "no frames"),
        ("- <in", 1, "need --size and --pixel-format"),
        ("in --size 5x5 --pixel-format gray10le", 1, "51400, which does not fit the 10 bits"),
        ("in --size 99999x99999 --pixel-format gray", 1, "a side of a frame"),
        ("in --size 5x5 --pixel-format grayf32le", 2, "not one that the codec can keep"),
        ("in --size 5x5 --pixel-format gray --frame-rate 0", 2, "positive number"),
        (". --size 5x5 --pixel-format gray", 1, "is a folder"),
    ] {
        desk.fails(&format!("gridlens codec encode {line} -o a.glv"), status, words);
    }
    assert_eq!(desk.files("."), ["in"]);
    assert_eq!(
        desk.json("gridlens codec encode - <in --size 4x4 --pixel-format gray --accept-damage -o a.glv")["frames"],
        3
    );
}

#[test]
fn images_become_a_video_and_that_becomes_the_images_again() {
    for format in [Grey16, Rgb8] {
        let (desk, shots) = (Desk::new(), camera(geometry(21, 10, format), 3, 1));
        desk.save_all("in", &shots);
        desk.succeeds("gridlens codec encode in -o a.glv && gridlens codec decode a.glv -o cam.mkv --frame-rate 0.5");
        assert_eq!(desk.times_of("cam.mkv"), [0.0, 2.0, 4.0]);
        desk.succeeds("gridlens codec encode cam.mkv -o b.glv && gridlens codec decode b.glv -o out");
        assert_eq!([0, 1, 2].map(|number| desk.load(&format!("out/cam-00000{number}.png")))[..], shots);
    }
}
