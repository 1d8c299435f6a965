//! What video may replace, and what `--append` adds.

use super::noise;
use crate::desk::Desk;

const RAW: &str = "--size 8x8 --pixel-format yuv420p --frame-rate 10";
const FRAME_BYTES: usize = 96;

#[test]
fn a_video_replaces_only_the_same_video() {
    let desk = Desk::new();
    desk.film("32x24", 3, "-pix_fmt yuv420p -c:v ffv1 in.mkv");
    let original = desk.bytes("in.mkv");
    desk.json("gridlens codec encode in.mkv -o a.glv --max-error 4");
    desk.fails("gridlens codec encode in.mkv -o in.mkv --overwrite", 1, "is an input");
    desk.fails("gridlens codec decode a.glv -o in.mkv", 1, "--overwrite");
    desk.fails("gridlens codec decode a.glv -o out.avi", 1, "a video is written as .mkv");
    assert_eq!(desk.bytes("in.mkv"), original);
    for name in ["out.mkv", "out.raw"] {
        desk.succeeds(&format!("for n in 1 3; do gridlens codec decode a.glv -o {name} --threads $n || exit; done"));
    }
    desk.fails("gridlens codec decode a.glv -o out.raw --to 1", 1, "--overwrite");
    desk.says("gridlens codec decode a.glv -o none.mkv --from 3", 1, "no frame with such a number");
    assert_eq!(desk.files("."), ["a.glv", "in.mkv", "out.mkv", "out.raw"]);
}

#[test]
fn an_archive_is_replaced_only_by_a_video_that_has_all_its_frames() {
    let (desk, frames) = (Desk::new(), noise(4 * FRAME_BYTES, 1));
    let encode = format!("gridlens codec encode cam.yuv {RAW} -o a.glv");
    desk.write("cam.yuv", &frames[..3 * FRAME_BYTES]);
    desk.json(&format!("{encode} --max-error 3"));
    desk.write("cam.yuv", &frames[..2 * FRAME_BYTES]);
    desk.fails(&encode, 1, "its frame 2, \"cam-000002\", is not among the inputs");
    desk.write("cam.yuv", noise(4 * FRAME_BYTES, 2));
    desk.fails(&encode, 1, "its frame 0 is different from frame 0 of cam.yuv");
    desk.write("cam.yuv", &frames);
    desk.fails(&format!("gridlens codec encode - <cam.yuv {RAW} -o a.glv"), 1, "--overwrite");
    desk.json(&encode);
    assert_eq!(desk.raw_of("a.glv"), frames);
}

#[test]
fn appending_goes_on_with_a_video_and_adds_another_of_the_same_name_whole() {
    let (desk, first) = (Desk::new(), noise(3 * FRAME_BYTES, 1));
    let second = [&first[..2 * FRAME_BYTES], &noise(FRAME_BYTES, 2)].concat();
    let append = format!("gridlens codec encode cam.yuv {RAW} -o a.glv --append");
    for (frames, added) in [
        (&first[..FRAME_BYTES], 1),
        (&first, 2),
        (&first[..2 * FRAME_BYTES], 0),
        (&second, 3),
        (&second, 0),
        (&first, 0),
    ] {
        desk.write("cam.yuv", frames);
        assert_eq!(desk.json(&append)["frames"], added);
    }
    assert_eq!(desk.json(&format!("gridlens codec encode - <cam.yuv {RAW} -o a.glv --append"))["frames"], 3);
    desk.fails("gridlens codec encode cam.yuv --size 8x4 --pixel-format gray -o a.glv --append", 1, "another size");
    assert_eq!(desk.raw_of("a.glv"), [&first[..], &second, &first].concat());
    desk.says("gridlens codec decode a.glv -o out.mkv", 0, "joined 3 clips");
    assert_eq!(desk.times_of("out.mkv"), [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]);
}
