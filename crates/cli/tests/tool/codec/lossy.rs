//! Presets and the lossy mode, and archives of release 1.0.

use std::fs;

use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use serde_json::json;

use super::scenes::*;
use crate::desk::Desk;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/golden/codec");

fn rmse(desk: &Desk, folder: &str, shots: &[Shot]) -> f64 {
    let squares =
        (0..).zip(shots).map(|(index, shot)| shot.mean_square_error(&desk.load(&format!("{folder}/{index}.png"))));
    (squares.sum::<f64>() / shots.len() as f64).sqrt()
}

#[test]
fn a_lossy_archive_keeps_its_rmse_and_says_whether_it_has_a_bound() {
    let (desk, shots) = (Desk::new(), landscape(geometry(40, 24, Rgb8), 6, |_| (0, 0)));
    desk.save_all("in", &shots);
    for (options, max_error, max_rmse, preset) in [
        ("--lossy 3", json!("no bound"), json!(3.0), "fast"),
        ("--lossy 40dB --max-error 9 --preset best", json!(9), json!(2.55), "best"),
        ("--lossy 3 --max-error 0", json!(0), json!(null), "fast"),
    ] {
        let said = desk.json(&format!("gridlens codec encode in -o a.glv {options} --report a.html"));
        let run = &desk.json("gridlens inspect a.glv")["runs"][0];
        for facts in [&said, run] {
            let stated = json!(facts["max_rmse"].as_f64().map(|rmse| (rmse * 1e4).round() / 1e4));
            assert_eq!([&facts["max_error"], &stated, &facts["preset"]], [&max_error, &max_rmse, &json!(preset)]);
        }
        assert_eq!(desk.read("a.html").contains("there is no bound"), max_error == "no bound");
        desk.json("gridlens codec decode a.glv -o out --overwrite");
        let (found, goal) = (rmse(&desk, "out", &shots), max_rmse.as_f64().unwrap_or(0.0));
        assert!(goal / 2.0 <= found && found <= goal, "{found} with {options}");
    }
    let tried = desk.json("gridlens codec evaluate in --no-gate --bounds 2 --lossy 2,36dB --preset best");
    let [fine, coarse] = [0, 1]
        .map(|row| ["max_rmse", "rmse", "bits_per_pixel"].map(|name| tried["lossy"][row][name].as_f64().unwrap()));
    assert!(fine[1] <= fine[0] && coarse[1] <= coarse[0] && coarse[2] < fine[2], "{tried}");
}

#[test]
fn goals_that_cannot_be_kept_are_refused() {
    let desk = Desk::new();
    desk.save_all("in", &camera(geometry(8, 8, Grey16), 1, 1));
    for (options, status, words) in [
        ("--lossy 40dB", 1, "give an RMSE in counts"),
        ("--lossy 0", 1, "above 0"),
        ("--lossy high", 2, "such as 2.5"),
        ("--lossy 2 --max-error 8 --gate 0.5", 2, "--gate"),
        ("--preset slow", 2, "fast, best"),
    ] {
        desk.says(&format!("gridlens codec encode in -o a.glv {options}"), status, words);
    }
    assert_eq!(desk.files("."), ["in"]);
}

#[test]
fn an_archive_with_no_bound_is_not_taken_to_hold_other_frames_of_the_same_names() {
    let (desk, geometry) = (Desk::new(), geometry(40, 24, Grey8));
    desk.save_all("in", &landscape(geometry, 5, |_| (0, 0)));
    desk.save_all("other", &landscape(geometry, 5, |_| (1, 0)));
    desk.json("gridlens codec encode in -o a.glv --lossy 3");
    desk.says("gridlens codec encode other -o a.glv --lossy 3", 1, "frames would be lost");
    desk.json("gridlens codec encode in -o a.glv --lossy 3");
    for (options, added) in [("--lossy 3", 0), ("--lossy 4", 0), ("--lossy 1", 5), ("", 5)] {
        assert_eq!(
            desk.json(&format!("gridlens codec encode in -o a.glv --append {options}"))["frames"],
            added,
            "{options}"
        );
    }
}

#[test]
fn an_archive_and_a_model_of_release_1_0_go_on_being_used() {
    let (desk, shots) = (Desk::new(), camera(geometry(30, 19, Grey16), 2, 5));
    desk.save_all("in", &shots);
    for name in ["grey16.glv", "site.model"] {
        desk.write(name, fs::read(format!("{GOLDEN}/{name}")).unwrap());
    }
    desk.json("gridlens codec encode in -o grey16.glv --append");
    let runs = &desk.json("gridlens inspect grey16.glv")["runs"];
    assert_eq!([&runs[0]["preset"], &runs[1]["preset"], &runs[1]["model"]], ["format 1", "fast", "carried"]);
    assert_eq!(desk.json("gridlens codec decode grey16.glv -o out")["frames"], 14);
    assert_eq!(rmse(&desk, "out", &shots), 0.0);

    desk.says("gridlens codec encode in -o a.glv --model site.model --no-carry", 0, "not fitted for the fast preset");
    desk.json("gridlens codec decode a.glv -o again --model site.model");
    assert_eq!(rmse(&desk, "again", &shots), 0.0);
}
