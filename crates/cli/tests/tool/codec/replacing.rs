//! What `encode` and `decode` do with the files that are already there.

use std::fs;

use gridlens::codec::PixelFormat::Grey8;

use super::scenes::*;
use crate::desk::Desk;

fn frames_in(desk: &Desk) -> u64 {
    desk.json("gridlens inspect a.glv")["frames"].as_u64().unwrap()
}

#[test]
fn an_archive_is_kept_when_the_inputs_lack_one_of_its_frames() {
    let (desk, size) = (Desk::new(), geometry(24, 16, Grey8));
    let shots = camera(size, 3, 1);
    desk.save_all("north", &shots);
    desk.save_all("fewer", &shots[..2]);
    desk.save_all("south", &camera(size, 4, 2));
    desk.json("gridlens codec encode north -o a.glv --max-error 2");
    let old = fs::read(desk.path("a.glv")).unwrap();
    desk.fails("gridlens codec encode fewer -o a.glv", 1, "its frame 2, \"2\", is not among");
    desk.fails("gridlens codec encode south -o a.glv", 1, "its frame 0 is different from south/0.png");
    desk.fails("gridlens codec encode south -o a.glv", 1, "--overwrite");
    desk.fails("gridlens codec fit north --steps 1 -o a.glv", 1, "it holds an image archive");
    desk.fails("gridlens codec encode north -o south/0.png", 1, "it holds other data");
    desk.fails("flock a.glv gridlens codec encode north -o a.glv", 1, "another program");
    assert_eq!(fs::read(desk.path("a.glv")).unwrap(), old);
    desk.json("gridlens codec encode south -o a.glv --overwrite");
    assert_eq!(frames_in(&desk), 4);
}

#[test]
fn an_archive_is_made_again_with_more_frames_another_bound_or_after_damage() {
    let (desk, shots) = (Desk::new(), camera(geometry(24, 16, Grey8), 5, 1));
    for (frames, bound) in [(2, 8), (3, 0), (5, 3)] {
        desk.save_all("in", &shots[..frames]);
        desk.json(&format!("gridlens codec encode in -o a.glv --max-error {bound}"));
        assert_eq!(frames_in(&desk), frames as u64);
    }
    let mut archive = fs::read(desk.path("a.glv")).unwrap();
    archive[80] ^= 1;
    desk.write("a.glv", archive);
    desk.json("gridlens codec encode in -o a.glv");
    assert_eq!(frames_in(&desk), 5);
}

#[test]
fn appending_leaves_a_frame_out_only_if_the_archive_meets_this_run_s_bound() {
    let (desk, shots) = (Desk::new(), camera(geometry(24, 16, Grey8), 3, 1));
    desk.save_all("in", &shots);
    desk.json("gridlens codec encode in -o a.glv --max-error 8");
    for (bound, added) in [(8, 0), (9, 0), (0, 3), (0, 0), (2, 0)] {
        let results = desk.json(&format!("gridlens codec encode in -o a.glv --append --max-error {bound}"));
        assert_eq!(results["frames"], added, "within {bound}");
    }
}

#[test]
fn decoding_among_the_originals_leaves_them_as_they_are() {
    let (desk, shots) = (Desk::new(), camera(geometry(24, 16, Grey8), 2, 1));
    desk.save_all("in", &shots);
    let old = fs::read(desk.path("in/1.png")).unwrap();
    desk.succeeds("gridlens codec encode in -o exact.glv && gridlens codec encode in -o near.glv --max-error 8");
    desk.json("gridlens codec decode exact.glv -o in");
    desk.fails("gridlens codec decode near.glv -o in", 1, "--overwrite");
    assert_eq!(fs::read(desk.path("in/1.png")).unwrap(), old);
}
