//! Damaged videos, a failing ffmpeg, and a tool that is killed.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::noise;
use crate::desk::Desk;

#[test]
fn a_cut_file_is_an_error_in_each_container() {
    let desk = Desk::new();
    let outputs = "-c:v ffv1 a.mkv -movflags faststart a.mp4 -c:v mjpeg a.avi a.flv a.ts -pix_fmt yuv420p a.y4m";
    desk.film("64x48", 12, outputs);
    for name in ["a.mkv", "a.mp4", "a.avi", "a.flv", "a.ts", "a.y4m"] {
        assert_eq!(
            desk.json(&format!("gridlens codec encode {name} -o whole.glv --overwrite"))["frames"],
            12,
            "{name}"
        );
        // Where the container can tell, the cut falls between two frames, so that no decoder notices it.
        let start: usize = desk.probe(name, "packet=pos")[8].parse().unwrap();
        desk.write(name, &desk.bytes(name)[..start + usize::from(name == "a.ts")]);
        desk.fails(&format!("gridlens codec encode {name} -o a.glv"), 1, "cut short");
        assert!(!desk.path("a.glv").exists());
    }
    desk.says("gridlens codec encode a.avi -o a.glv --accept-damage", 0, "may be missing or wrong");
    assert_eq!(desk.json("gridlens inspect a.glv")["frames"], 8);
}

#[test]
fn a_damaged_frame_never_reaches_the_archive_unless_it_is_accepted() {
    let desk = Desk::new();
    desk.film("64x48", 8, "-pix_fmt gray -c:v ffv1 -level 3 -g 1 in.mkv");
    let (whole, original) = (desk.bytes("in.mkv"), desk.frames_of("in.mkv", ""));
    let mut damaged = whole.clone();
    damaged[desk.probe("in.mkv", "packet=pos")[5].parse::<usize>().unwrap() + 50] ^= 0xFF;
    desk.write("in.mkv", damaged);
    desk.fails("gridlens codec encode in.mkv -o a.glv --append --threads 1", 1, "--accept-damage");
    assert!(original[..5 * 64 * 48].starts_with(&desk.raw_of("a.glv")));
    desk.says("gridlens codec encode in.mkv -o b.glv --accept-damage", 0, "may be missing or wrong");
    desk.write("in.mkv", whole);
    desk.json("gridlens codec encode in.mkv -o a.glv --append");
    assert!(desk.raw_of("a.glv") == original);
}

#[test]
fn a_damaged_archive_gives_a_video_of_the_other_frames_at_their_times() {
    let desk = Desk::new();
    desk.write("in", noise(6 * 256, 1));
    desk.json("gridlens codec encode in --size 16x16 --pixel-format gray --frame-rate 1 --key-interval 2 -o a.glv");
    let mut archive = desk.bytes("a.glv");
    let third = archive.windows(6).position(|tag| tag == b"in/2/2").unwrap();
    archive[third] ^= 1;
    desk.write("a.glv", archive);
    desk.says("gridlens codec decode a.glv -o out.mkv", 1, "is damaged");
    assert_eq!(desk.times_of("out.mkv"), [0.0, 1.0, 4.0, 5.0]);
}

/// Puts a script in front of ffmpeg, for the calls that decode or encode. It knows the real one as `$real`.
fn stand_in(desk: &Desk, script: &str) {
    let real = desk.succeeds("command -v ffmpeg");
    desk.write("script", format!("#!/bin/sh\nreal={real}case $* in *-version) exec $real \"$@\";; esac\n{script}\n"));
    // Another test's child may inherit a file that this process has open, and it could not be run then.
    desk.succeeds("mkdir -p bin && cp script bin/ffmpeg && chmod +x bin/ffmpeg && rm script");
}

#[test]
fn nothing_is_written_when_ffmpeg_fails() {
    let desk = Desk::new();
    desk.film("16x16", 4, "-pix_fmt gray -c:v ffv1 in.mkv");
    desk.json("gridlens codec encode in.mkv -o a.glv");
    for (script, line, words) in [
        ("$real \"$@\"; kill -9 $$", "encode in.mkv -o b.glv", "ffmpeg failed: signal: 9"),
        ("$real \"$@\" | { head -c 512; cat >/dev/null; }", "encode in.mkv -o b.glv", "did not pass on every frame"),
        ("$real \"$@\"; exit 3", "decode a.glv -o out.mkv", "ffmpeg failed: exit status: 3"),
        ("echo '[fatal] Unknown encoder' >&2; exit 1", "decode a.glv -o out.mkv", "ffmpeg failed: Unknown encoder"),
        ("trap '' XFSZ; ulimit -f 1; exec $real \"$@\"", "decode a.glv -o out.mkv", "File too large"),
    ] {
        stand_in(&desk, script);
        desk.fails(&format!("PATH=$PWD/bin:$PATH gridlens codec {line}"), 1, words);
        assert_eq!(desk.files("."), ["a.glv", "bin", "in.mkv"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_tool_leaves_no_file_and_no_ffmpeg() {
    let wait_for = |what: &str, is_done: &dyn Fn() -> bool| {
        let start = Instant::now();
        while !is_done() {
            assert!(start.elapsed() < Duration::from_secs(60), "{what}");
            thread::sleep(Duration::from_millis(10));
        }
    };
    let desk = Desk::new();
    // Both are far more than a pipe holds, and nobody reads or ends the pipes, so the tool is stuck in mid-run.
    desk.film("256x256", 30, "-vf noise=alls=99 -pix_fmt gray -c:v rawvideo in.nut");
    desk.write("in", noise(40 * 64 * 64, 1));
    desk.succeeds("gridlens codec encode in --size 64x64 --pixel-format gray -o a.glv && mkfifo pipe");
    stand_in(&desk, "echo $$ >pid; exec $real \"$@\"");
    let mut pipe = fs::File::options().read(true).write(true).open(desk.path("pipe")).unwrap();
    pipe.write_all(&desk.bytes("a.glv")[..60_000]).unwrap();
    for line in ["encode in.nut -o -", "decode pipe -o out.mkv"] {
        let line = format!("PATH=$PWD/bin:$PATH exec gridlens codec {line}");
        let mut tool = desk.command(&line).stdout(Stdio::piped()).spawn().unwrap();
        wait_for("ffmpeg did not start", &|| fs::read(desk.path("pid")).is_ok_and(|pid| pid.ends_with(b"\n")));
        let status = format!("/proc/{}/status", desk.read("pid").trim());
        let is_running = || fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"));
        thread::sleep(Duration::from_millis(300));
        assert!(is_running(), "{line}");
        tool.kill().unwrap();
        tool.wait().unwrap();
        wait_for("ffmpeg lives on", &|| !is_running());
        fs::remove_file(desk.path("pid")).unwrap();
        assert_eq!(desk.files("."), ["a.glv", "bin", "in", "in.nut", "pipe"]);
    }
}
