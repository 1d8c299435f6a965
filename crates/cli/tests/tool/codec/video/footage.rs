//! Footage as cameras write it.

use serde_json::json;

use super::FFMPEG;
use crate::desk::Desk;

#[test]
fn a_video_of_an_odd_size_comes_back_exactly_and_says_its_pixel_format() {
    let desk = Desk::new();
    for format in ["yuv420p", "yuv422p10le", "gray16le", "bgra"] {
        desk.film("33x19", 4, &format!("-pix_fmt {format} -c:v ffv1 in.mkv"));
        let results = desk.json("gridlens codec encode in.mkv -o a.glv --overwrite");
        assert_eq!((&results["frames"], &results["frame"]), (&json!(4), &json!(format!("33x19 {format}"))));
        let bits_per_pixel = 8.0 * desk.bytes("a.glv").len() as f64 / (4.0 * 33.0 * 19.0);
        assert_eq!(results["bits_per_pixel"], bits_per_pixel);
        let expected = json!([{"from_frame": 0, "name": "in", "size": "33x19", "pixel_format": format, "rotation": 0}]);
        assert_eq!(desk.json("gridlens inspect a.glv")["video"], expected);
        assert_eq!(desk.json("gridlens codec decode a.glv -o out.mkv --overwrite")["pixel_format"], format);
        let original = desk.frames_of("in.mkv", "");
        assert!(desk.raw_of("a.glv") == original && desk.frames_of("out.mkv", "") == original, "{format}");
    }
    desk.fails("gridlens codec decode a.glv -o out.mp4", 1, "H.264 cannot hold 33x19 bgra");
}

#[test]
fn the_bound_holds_in_the_video_that_is_written_and_no_sample_leaves_its_range() {
    let desk = Desk::new();
    let samples = |raw: Vec<u8>| -> Vec<u16> { raw.as_chunks().0.iter().map(|&two| u16::from_le_bytes(two)).collect() };
    let near_white =
        super::noise(128 * 128 * 3, 1).into_iter().flat_map(|byte| (1023 - u16::from(byte % 32)).to_le_bytes());
    desk.write("in.yuv", near_white.collect::<Vec<u8>>());
    desk.json("gridlens codec encode in.yuv --size 128x128 --pixel-format yuv420p10le --max-error 6 -o a.glv");
    let (original, decoded) = (samples(desk.bytes("in.yuv")), samples(desk.raw_of("a.glv")));
    assert_eq!(original.iter().zip(&decoded).map(|(a, &b)| a.abs_diff(b)).max(), Some(6));
    assert_eq!((decoded.len(), decoded.iter().max()), (original.len(), Some(&1023)));
    for name in ["out.mkv", "out.mp4"] {
        desk.json(&format!("gridlens codec decode a.glv -o {name}"));
        assert!(samples(desk.frames_of(name, "")) == decoded, "{name}");
    }
    desk.says("gridlens codec decode a.glv -o small.mp4 --crf 30", 0, "the archive's bound does not hold");
    assert_eq!(desk.probe("small.mp4", "stream=pix_fmt,nb_frames"), ["yuv420p", "2"]);
    desk.fails("gridlens codec decode a.glv -o frames", 1, "an image file cannot hold");
}

#[test]
fn a_varying_frame_rate_keeps_every_frame_once_at_its_own_time() {
    let desk = Desk::new();
    // ffmpeg would close a gap of over ten seconds in a transport stream, unless it is told not to.
    let timing =
        "-vf settb=1/90000,setpts=N*N*N*27+N*3003+floor(N/5)*1800000 -fps_mode passthrough -enc_time_base 1/90000";
    desk.film(
        "32x24",
        7,
        &format!("{} -pix_fmt yuv420p -c:v libx264 -bf 0 in.ts", timing.replace('(', "\\(").replace(')', "\\)")),
    );
    let expected: Vec<f64> =
        (0..7).map(|n| f64::from(n * n * n * 27 + n * 3003 + n / 5 * 1_800_000) / 90_000.0).collect();
    desk.json("gridlens codec encode in.ts -o a.glv --start-time 2024-05-01T08:00:00Z");
    assert_eq!(desk.json("gridlens inspect a.glv")["latest"], "2024-05-01T08:00:20.265Z");
    let original = desk.frames_of("in.ts", "");
    for (name, slack_s) in [("out.nut", 1e-6), ("out.mp4", 1e-6), ("out.mkv", 501e-6)] {
        desk.json(&format!("gridlens codec decode a.glv -o {name}"));
        let times = desk.times_of(name);
        assert!(
            times.len() == 7 && times.iter().zip(&expected).all(|(a, b)| (a - b).abs() < slack_s),
            "{name}: {times:?}"
        );
        assert!(desk.frames_of(name, "") == original, "{name}");
    }
}

#[test]
fn a_size_that_changes_midway_is_kept_unscaled_and_a_change_of_pixel_format_is_refused() {
    let desk = Desk::new();
    desk.film("48x32", 3, "-pix_fmt yuv420p day.h264");
    desk.film("24x16", 2, "-pix_fmt yuv420p night.h264");
    desk.succeeds("cat day.h264 night.h264 > in.h264 && gridlens codec encode in.h264 -o a.glv");
    let video = desk.json("gridlens inspect a.glv")["video"].clone();
    assert_eq!(
        json!([video[1]["from_frame"], video[1]["size"], video[1]["pixel_format"]]),
        json!([3, "24x16", "yuv420p"])
    );
    desk.fails("gridlens codec decode a.glv -o out.mkv", 1, "--to 2 and --from 3");
    assert!(!desk.path("out.mkv").exists());
    assert!(desk.raw_of("a.glv --to 2") == desk.frames_of("day.h264", ""));
    assert!(desk.raw_of("a.glv --from 3") == desk.frames_of("night.h264", ""));
    assert_eq!(desk.json("gridlens codec evaluate in.h264 --no-gate --bounds 0")["frames"], 5);
    desk.film("48x32", 2, "-pix_fmt yuv422p night.h264");
    desk.fails("cat day.h264 night.h264 > in.h264 && gridlens codec encode in.h264 -o b.glv", 1, "its pixel format");
}

#[test]
fn rotation_colour_and_the_time_of_recording_are_kept_as_tags() {
    let desk = Desk::new();
    let colours = "-color_range pc -colorspace bt709 -color_primaries bt709 -color_trc bt709";
    let time = "-metadata creation_time=2024-05-01T08:00:00Z";
    desk.film("32x16", 3, &format!("-vf setsar=4/3 -pix_fmt yuvj420p {colours} {time} in.mp4"));
    // The track's display matrix becomes a quarter turn clockwise.
    let mut file = desk.bytes("in.mp4");
    let matrix = file.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    file[matrix..][..20].copy_from_slice(&[0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat());
    desk.write("in.mp4", file);
    desk.json("gridlens codec encode in.mp4 -o a.glv");
    let inspected = desk.json("gridlens inspect a.glv");
    assert_eq!(json!([inspected["video"][0]["rotation"], inspected["earliest"]]), json!([270, "2024-05-01T08:00:00Z"]));
    desk.json("gridlens codec decode a.glv -o out.mp4");
    let tags = "stream=width,sample_aspect_ratio,color_range,color_space,color_primaries,color_transfer,r_frame_rate:\
        stream_side_data=rotation:format_tags=creation_time";
    assert_eq!(desk.probe("out.mp4", tags), desk.probe("in.mp4", tags));
    assert!(desk.frames_of("out.mp4", "") == desk.frames_of("in.mp4", ""));
    desk.says("gridlens codec decode a.glv -o out.nut", 0, "turn these frames by 270 degrees");
}

#[test]
fn sound_and_other_streams_are_named_as_not_kept() {
    let desk = Desk::new();
    let inputs = "-f lavfi -i sine=d=0.3 -f lavfi -i testsrc=16x16:10:d=0.3 -f lavfi -i testsrc=32x24:10:d=0.2";
    desk.succeeds(&format!("{FFMPEG} {inputs} -map 0 -map 1 -map 2 -c:a flac -c:v ffv1 in.mkv"));
    let words = "not kept from in.mkv: audio (flac), video stream 1 (ffv1; choose it with --stream 1)";
    desk.says("gridlens codec encode in.mkv -o a.glv", 0, words);
    assert_eq!(desk.json("gridlens codec encode in.mkv --stream 1 -o b.glv")["not_kept"][0], "audio (flac)");
    assert!(desk.raw_of("b.glv") == desk.frames_of("in.mkv", "-map 0:2"));
    desk.fails("gridlens codec encode in.mkv --stream 2 -o c.glv", 1, "it has 2 video streams");
}

#[test]
fn fit_evaluate_and_the_report_read_a_video() {
    let desk = Desk::new();
    desk.film("32x24", 9, "-pix_fmt yuv420p -c:v ffv1 in.mkv");
    assert_eq!(desk.json("gridlens codec fit in.mkv --first-third --steps 2 -o site.model")["frames"], 3);
    let results = desk.json("gridlens codec evaluate in.mkv --after-first-third --no-gate --bounds 3");
    let row = &results["bounds"][0];
    assert_eq!(json!([results["frames"], row["largest_error"]]), json!([6, 3]));
    // A pixel of 4:2:0 has 12 plain bits.
    let [bits, removed] = ["bits_per_pixel", "percent_removed"].map(|key| row[key].as_f64().unwrap());
    assert!((bits - 12.0 * (1.0 - removed / 100.0)).abs() < 1e-9);
    desk.json("gridlens codec encode in.mkv --model site.model --no-carry -o a.glv --report page.html");
    assert!(desk.read("page.html").contains("The last frame: in-000008"));
    assert_eq!(desk.json("gridlens inspect a.glv")["video"][0]["pixel_format"], "yuv420p");
}
