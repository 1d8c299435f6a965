//! Appending to an archive when the tool is killed or the disk fills.

use std::time::Duration;
use std::{fs, thread};

use gridlens::codec::PixelFormat::Grey8;

use super::salvage::salvage;
use super::scenes::*;
use crate::desk::Desk;

/// The archive's frames, which must all decode, and whether any bytes follow them.
fn contents(desk: &Desk) -> (Vec<Shot>, bool) {
    let archive = fs::read(desk.path("a.glv")).unwrap();
    let (found, whole_bytes) = salvage(&archive, 4096, &builtin());
    assert!(found.iter().enumerate().all(|(index, found)| found.sequence == index));
    (found.into_iter().map(|found| found.shot.unwrap()).collect(), whole_bytes < archive.len())
}

#[test]
fn a_full_disk_keeps_every_finished_frame_and_the_next_run_goes_on() {
    let shots = camera(geometry(48, 32, Grey8), 20, 1);
    // At the limit on a file's size a process is killed in the middle of its write, unless it ignores the signal.
    for (signal, status) in [("-", None), ("''", Some(1))] {
        let desk = Desk::new();
        desk.save_all("in", &shots[..3]);
        desk.json("gridlens codec encode in -o a.glv");
        (3..20).for_each(|index| desk.save(&format!("in/{index}.png"), &shots[index]));
        let script =
            format!("trap {signal} XFSZ; ulimit -c 0; ulimit -f 10; exec gridlens codec encode in -o a.glv --append");
        let output = desk.run(&script);
        assert!(!output.status.success() && (status.is_none() || output.status.code() == status), "{output:?}");
        let (kept, has_tail) = contents(&desk);
        assert!((4..20).contains(&kept.len()) && kept == shots[..kept.len()]);
        assert_eq!(has_tail, output.status.code().is_none(), "a tool that lives cuts its unfinished packet off");
        assert_eq!(desk.json("gridlens codec encode in -o a.glv --append")["frames"], 20 - kept.len());
        assert_eq!(contents(&desk), (shots.clone(), false));
    }
}

#[test]
fn a_killed_tool_keeps_every_finished_frame_and_holds_the_archive_until_then() {
    let (desk, shots) = (Desk::new(), camera(geometry(48, 32, Grey8), 8, 1));
    desk.save_all("in", &shots);
    // The tool waits at frame 5, a pipe, so it is killed at a known point.
    fs::remove_file(desk.path("in/5.png")).unwrap();
    desk.succeeds("mkfifo in/5.png");
    let mut tool =
        desk.command("exec gridlens codec encode in -o a.glv --append --threads 1 >/dev/null").spawn().unwrap();
    let path = desk.path("in/5.png");
    let pipe = thread::spawn(|| fs::OpenOptions::new().write(true).open(path).unwrap());
    while !pipe.is_finished() {
        assert_eq!(tool.try_wait().unwrap(), None, "the tool ended before frame 5");
        thread::sleep(Duration::from_millis(5));
    }
    desk.says("gridlens codec encode in -o a.glv --append", 1, "another program");
    tool.kill().unwrap();
    tool.wait().unwrap();
    drop(pipe);
    assert_eq!(contents(&desk).0, shots[..5]);
    fs::remove_file(desk.path("in/5.png")).unwrap();
    desk.save("in/5.png", &shots[5]);
    desk.says("gridlens codec encode in -o a.glv --append", 0, "left out 5 frames");
    assert_eq!(contents(&desk), (shots, false));
}

#[test]
fn a_new_frame_with_an_old_name_and_time_is_still_added() {
    let (desk, shots) = (Desk::new(), camera(geometry(16, 16, Grey8), 2, 1));
    for shot in &shots {
        desk.save("in/0.png", shot);
        fs::File::options()
            .write(true)
            .open(desk.path("in/0.png"))
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        desk.json("gridlens codec encode in -o a.glv --append");
    }
    desk.save("other/1.png", &camera(geometry(8, 8, Grey8), 1, 1)[0]);
    desk.says("gridlens codec encode other -o a.glv --append", 1, "the frames before it are 16x16");
    assert_eq!(contents(&desk).0, shots);
}
