//! Words for the person at the terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work shorter than this shows no bar, which would only flicker.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_STEPS: u64 = 1000;

/// A progress bar on stderr, which clears itself when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    /// A bar, if stderr is a terminal.
    pub fn new(doing: &str) -> Option<Self> {
        io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3} %  {eta} left");
            let bar = ProgressBar::new(BAR_STEPS).with_style(style.expect("the template is valid"));
            Self(bar.with_message(printable(doing)).with_finish(ProgressFinish::AndClear))
        })
    }

    /// Shows that `fraction` of the work is done.
    pub fn set(&self, fraction: f64) {
        if self.0.elapsed() >= BAR_DELAY {
            self.0.set_position((fraction * BAR_STEPS as f64) as u64);
        }
    }
}

/// Writes a line to stderr. A note that cannot be written is no reason to stop the work.
pub fn note(message: impl Display) {
    let lines: Vec<String> = message.to_string().lines().map(printable).collect();
    let text = lines.join("\n");
    if cfg!(test) {
        // The test runner captures only this macro.
        eprintln!("{text}");
    } else {
        let _ = writeln!(io::stderr(), "{text}");
    }
}

/// Spells out control characters, with which a name from a file could command the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// "1 row", "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
