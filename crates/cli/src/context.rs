//! What every command is given: the global options, and the manners that go with them.

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use gridlens::Control;
use gridlens::base::limits;

use crate::output::{Bar, Output, Replaces, Summary};

/// Often enough for a bar to look alive.
const BAR_REFRESH: Duration = Duration::from_millis(100);

pub struct Context {
    threads: usize,
    json: bool,
    overwrite: bool,
    outputs: RefCell<Vec<PathBuf>>,
    stdout_is_taken: Cell<bool>,
}

impl Context {
    pub fn new(threads: Option<u16>, json: bool, overwrite: bool) -> Self {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let threads = threads.map_or_else(cores, usize::from);
        Self { threads, json, overwrite, outputs: RefCell::default(), stdout_is_taken: Cell::new(false) }
    }

    /// A control with the user's number of threads, for work too short to need a bar.
    pub fn control(&self) -> Control {
        Control::new(self.threads)
    }

    /// Runs `work` while a bar named `doing` follows its control's progress.
    pub fn with_progress<T>(&self, doing: &str, work: impl FnOnce(&Control) -> T) -> T {
        let control = &self.control();
        let (_running, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            // Dropped before the scope waits, even in a panic, which is what ends the watcher.
            let _running = _running;
            if let Some(bar) = Bar::new(doing) {
                scope.spawn(move || {
                    while finished.recv_timeout(BAR_REFRESH) == Err(RecvTimeoutError::Timeout) {
                        bar.set(control.progress());
                    }
                });
            }
            work(control)
        })
    }

    /// What an output may replace: anything with `--overwrite`, and otherwise `by_default`.
    pub fn replaces(&self, by_default: Replaces) -> Replaces {
        if self.overwrite { Replaces::Anything } else { by_default }
    }

    /// Whether the user passed `--overwrite`.
    pub fn overwrites(&self) -> bool {
        self.overwrite
    }

    /// Whether results are printed for a program, and not for a person.
    pub fn prints_json(&self) -> bool {
        self.json
    }

    /// Whether any output is a file, and not a pipe or a device.
    pub fn writes_files(&self) -> bool {
        !self.outputs.borrow().is_empty()
    }

    /// Starts an output, unless it would replace one of `inputs` or another output. Without `--overwrite` it will
    /// replace only an earlier output of its own kind.
    ///
    /// Call this before the work, so that a bad path costs no waiting.
    pub fn output(&self, path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Output> {
        self.output_over(Replaces::OwnKind, path, inputs)
    }

    /// As [`Context::output`], with another rule for what it replaces `by_default`.
    pub fn output_over(
        &self,
        by_default: Replaces,
        path: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Output> {
        for input in inputs {
            let overwrites = path.is_file() && same_file(path, input.as_ref());
            ensure!(!overwrites, "{} is an input; choose another name for the output", path.display());
        }
        let output = Output::create(path, self.replaces(by_default))?;
        if let Some(target) = output.target() {
            let mut outputs = self.outputs.borrow_mut();
            ensure!(!outputs.iter().any(|other| other == target), "{} is named for two outputs", path.display());
            outputs.push(target.to_owned());
        } else if output.is_stdout() {
            ensure!(!self.stdout_is_taken.replace(true), "standard output is named for two outputs");
        }
        Ok(output)
    }

    /// Prints a command's results, once: on stdout, or on stderr if an output goes to stdout.
    pub fn print(&self, summary: &Summary) -> Result<()> {
        let text = if self.json { summary.json() } else { summary.text() };
        let mut stream: Box<dyn Write> =
            if self.stdout_is_taken.get() { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        match stream.write_all(text.as_bytes()) {
            // The reader has seen enough, and the command may still have a failure to report.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot print the results"),
        }
    }
}

/// Reads a stored file and hands its bytes to `load`, as in `load(path, Model::load)`. Errors name the file.
pub fn load<T>(path: &Path, load: impl FnOnce(&[u8]) -> gridlens::Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    // One byte past the limit is enough for the loader to refuse the file.
    File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES.most as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    load(&bytes).with_context(|| path.display().to_string())
}

fn same_file(one: &Path, other: &Path) -> bool {
    let other = if other == Path::new("-") { Path::new("/dev/stdin") } else { other };
    matches!((fs::canonicalize(one), fs::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}
