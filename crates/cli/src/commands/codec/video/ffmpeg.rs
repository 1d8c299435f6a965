//! The user's `ffmpeg` and `ffprobe` as child processes.
//!
//! No shell is involved, and a file is always named as `file:NAME`, which can be neither an option nor another
//! protocol. A child is killed when it is dropped. Each also has a pipe to the tool, so it ends when the tool is killed.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};

/// Later complaints mostly follow from the first, and a damaged file can have millions.
const MOST_COMPLAINTS: usize = 3;
/// The filter that describes each frame, by the name that starts its lines.
pub const FRAME_FILTER: &str = "showinfo@gridlens";

/// The version of ffmpeg's libavformat, which unlike that of the program is a number in every build.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version(u32, u32);

impl Version {
    const RELEASE_4_4: Self = Self(58, 76);
    const RELEASE_5_1: Self = Self(59, 27);
    pub const RELEASE_6_0: Self = Self(60, 3);
    pub const RELEASE_7_1: Self = Self(61, 7);

    /// Asks `ffmpeg`, and refuses one that is too old.
    pub fn find() -> Result<Self> {
        let text = Running::start(command("ffmpeg", "error").arg("-version"))?.output()?;
        let parse = || {
            let line = text.lines().find_map(|line| line.strip_prefix("libavformat"))?;
            let mut numbers = line.split('.').map(|number| number.trim().parse().ok());
            Some(Self(numbers.next()??, numbers.next()??))
        };
        parse().filter(|&version| version >= Self::RELEASE_4_4).context("video needs ffmpeg 4.4 or later")
    }

    /// The option that passes each frame on once, with its own time.
    pub fn passthrough(self) -> [&'static str; 2] {
        [if self >= Self::RELEASE_5_1 { "-fps_mode" } else { "-vsync" }, "passthrough"]
    }
}

/// A command with no input, and its output in a pipe, which logs from `level` up.
pub fn command(program: &str, level: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-loglevel", &format!("repeat+level+{level}")]);
    command.env("AV_LOG_FORCE_NOCOLOR", "1").env_remove("FFREPORT");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The name by which ffmpeg takes `path` for a local file, whatever it looks like.
pub fn url(path: &Path) -> OsString {
    OsString::from_iter(["file:".as_ref(), path.as_os_str()])
}

/// The options that read a local file, and let it open nothing but local files.
pub fn input(path: &Path) -> [OsString; 4] {
    ["-protocol_whitelist".into(), "file".into(), "-i".into(), url(path)]
}

/// A line of a child's log that matters.
pub enum Line {
    /// What [`FRAME_FILTER`] says of a frame.
    Frame(String),
    Complaint(String),
}

pub struct Running {
    program: String,
    pub child: Child,
    /// The lines in the order of the log. They cannot pile up, as the child waits until its frames are read.
    pub lines: Receiver<Line>,
    /// The complaints that have been taken from `lines`.
    pub complaints: Vec<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!(
                "video needs the program {program}, which is not on the PATH; install ffmpeg, as with `apt install ffmpeg`"
            ),
            _ => anyhow!("cannot run {program}: {error}"),
        })?;
        let (log, (sender, lines)) = (child.stderr.take(), mpsc::channel());
        let running = Self { program, child, lines, complaints: Vec::new() };
        let log = BufReader::new(log.context("the child has no log")?);
        thread::Builder::new().spawn(move || {
            let (mut complaints, mut is_decoding) = (0, false);
            for line in log.split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                // Up to the filter's first line, the log quotes the file's metadata. After it, ffmpeg's threads may
                // write into each other's lines, so a message is known by its words and not by its start.
                is_decoding |= line.starts_with(&format!("[{FRAME_FILTER} @"));
                if is_decoding && line.contains(" pts_time:") && line.contains(" iskey:") {
                    let _ = sender.send(Line::Frame(line.to_string()));
                }
                if let Some(complaint) = complaint(&line).filter(|_| complaints < MOST_COMPLAINTS) {
                    complaints += 1;
                    let _ = sender.send(Line::Complaint(complaint.into()));
                }
            }
        })?;
        Ok(running)
    }

    /// Waits for the child to end, gathers its complaints, and fails if it did. Gives the frames left in its log.
    pub fn wait(&mut self) -> Result<usize> {
        let (status, mut frames) = (self.child.wait()?, 0);
        for line in &self.lines {
            match line {
                Line::Frame(_) => frames += 1,
                Line::Complaint(complaint) => self.complaints.push(complaint),
            }
        }
        let cause = if self.complaints.is_empty() { status.to_string() } else { self.complaints.join("; ") };
        ensure!(status.success(), "{} failed: {cause}", self.program);
        Ok(frames)
    }

    /// All that a child prints before it succeeds.
    pub fn output(mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.child.stdout.take().context("the child has no output")?.read_to_end(&mut bytes)?;
        self.wait()?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The words of a line that reports a fault. A line is any number of `[part @ address] `, then `[level] ` and its words.
fn complaint(line: &str) -> Option<&str> {
    let (mut level, mut words) = line.strip_prefix('[')?.split_once("] ")?;
    while level.contains(" @ ") {
        (level, words) = words.strip_prefix('[')?.split_once("] ")?;
    }
    // ffmpeg only warns of a frame that it has patched up, and of a packet that is cut short.
    let is_damage =
        level == "warning" && ["corrupt decoded frame", "corrupt input packet"].iter().any(|sign| words.contains(sign));
    (is_damage || matches!(level, "error" | "fatal" | "panic")).then(|| words.trim_end())
}
