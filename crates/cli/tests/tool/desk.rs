//! Runs the tool as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A folder in which shell lines run, with the tool on the path.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A path on the desk, whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let tools = Path::new(env!("CARGO_BIN_EXE_gridlens")).parent().unwrap();
        let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.0).env("PATH", path).env_remove("RUST_BACKTRACE");
        shell
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Runs a line that must exit with `status` and give a message with `part` in it.
    #[track_caller]
    pub fn says(&self, line: &str, status: i32, part: &str) -> Output {
        let done = self.run(line);
        let message = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.code() == Some(status) && message.contains(part), "{line}: {}: {message}", done.status);
        done
    }

    /// What a line that must succeed prints.
    #[track_caller]
    pub fn succeeds(&self, line: &str) -> String {
        String::from_utf8(self.says(line, 0, "").stdout).unwrap()
    }

    /// The results of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeeds(&format!("{line} --json"))).unwrap()
    }

    /// As [`Desk::says`], for a line that must print no result.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, part: &str) {
        assert_eq!(self.says(line, status, part).stdout, b"", "{line}");
    }
}
