//! No output replaces data that the run cannot give back, and a replaced one keeps its owner, mode and links.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use crate::desk::Desk;

const FIT: &str = "gridlens iforest fit rows.csv";
const SCORE: &str = "gridlens iforest score model rows.csv";

fn with_a_model(n_rows: usize) -> Desk {
    let desk = Desk::new();
    let rows: String = (0..n_rows).map(|n| format!("{},{}\n", n % 7, n % 11)).collect();
    desk.write("rows.csv", format!("a,b\n{rows}"));
    desk.succeeds(&format!("{FIT} -o model"));
    desk
}

#[test]
fn a_file_of_another_kind_is_kept_unless_the_user_says_overwrite() {
    let desk = with_a_model(100);
    desk.succeeds(&format!("cp rows.csv history.csv; cp model other.model; {SCORE} -o scores.csv --report page.html"));
    desk.write("notes.html", "<!doctype html><p>A user's page");
    for (command, name, holds) in [
        (format!("{FIT} -o"), "history.csv", "other data"),
        (format!("{FIT} -o"), "scores.csv", "a table of results"),
        (format!("{SCORE} -o"), "history.csv", "other data"),
        (format!("{SCORE} -o"), "other.model", "a model"),
        (format!("{SCORE} -o"), "page.html", "a report"),
        (format!("{SCORE} -o /dev/null --report"), "notes.html", "other data"),
    ] {
        let old = fs::read(desk.path(name)).unwrap();
        desk.fails(&format!("{command} {name}"), 1, &format!("{name}: it holds {holds}"));
        assert_eq!(fs::read(desk.path(name)).unwrap(), old);
        desk.succeeds(&format!("cp {name} spare; {command} spare --overwrite"));
        assert_ne!(fs::read(desk.path("spare")).unwrap(), old);
    }
    desk.fails(&format!("{FIT} -o rows.csv --overwrite"), 1, "is an input");
}

#[test]
fn a_command_runs_again_with_other_options_or_onto_an_empty_file() {
    let desk = with_a_model(100);
    desk.succeeds(&format!("{FIT} --seed 2 -o model && touch scores.csv"));
    for options in ["--explain", "", "--explain"] {
        desk.succeeds(&format!("{SCORE} -o scores.csv --report page.html {options}"));
        assert_eq!(desk.read("scores.csv").contains("share_a"), !options.is_empty());
    }
}

#[test]
fn sample_data_is_written_again_and_replaces_nothing_else() {
    let desk = Desk::new();
    desk.succeeds("gridlens sample demo && gridlens sample ./demo/");
    for (name, text) in [("demo/fhmm/train.csv", "timestamp,mains\n"), ("demo/README.txt", "My project")] {
        desk.write(name, text);
        desk.fails("gridlens sample demo", 1, "--overwrite");
        assert_eq!(desk.read(name), text);
        fs::remove_file(desk.path(name)).unwrap();
    }
}

#[test]
fn a_replaced_file_keeps_its_owner_group_and_mode() {
    let desk = with_a_model(100);
    let path = desk.path("model");
    // Only root may give a file away. Anyone else still tries their own ids.
    let _ = chown(&path, Some(1234), Some(1235));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o2660)).unwrap();
    let old = fs::metadata(&path).unwrap();
    assert!(!desk.succeeds(&format!("{FIT} -o model 2>&1")).contains("could not keep"));
    let new = fs::metadata(&path).unwrap();
    assert_eq!((new.uid(), new.gid(), new.mode()), (old.uid(), old.gid(), old.mode()));
    assert_ne!(new.ino(), old.ino());
    desk.says(&format!("ln model twin; {FIT} -o model"), 0, "model could not keep its hard links");
}

#[test]
fn a_link_is_followed_to_its_end_even_if_nothing_is_there() {
    let desk = with_a_model(100);
    desk.succeeds(&format!("mkdir -p in/store; ln -s second in/first; ln -s store/end in/second; {FIT} -o in/first"));
    assert_eq!(fs::read(desk.path("in/store/end")).unwrap(), fs::read(desk.path("model")).unwrap());
    desk.fails(&format!("ln -s unmounted/end far; {FIT} -o far"), 1, "cannot write far: it is a link to unmounted/end");
    desk.fails(&format!("ln -s round round; {FIT} -o round"), 1, "loop");
    assert!(["in/first", "in/second", "far", "round"].iter().all(|name| desk.path(name).is_symlink()));
}

#[test]
fn a_closed_pipe_is_a_failure_when_it_leaves_a_file_unwritten() {
    let desk = with_a_model(50_000);
    desk.says(
        &format!("({SCORE} --report page.html; echo $? > status) | head -n 1"),
        0,
        "before its files were written",
    );
    assert_eq!((&*desk.read("status"), desk.path("page.html").exists()), ("1\n", false));
}
