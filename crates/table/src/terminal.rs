//! Words for the person at the terminal.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work shorter than this shows no bar, which would only flicker.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_STEPS: u64 = 1000;

/// Enough names for a message to show the pattern.
const NAMES_IN_A_MESSAGE: usize = 24;
const CHARACTERS_IN_A_MESSAGE: usize = 60;

thread_local! {
    static JOURNAL: RefCell<Option<Journal>> = const { RefCell::new(None) };
}

/// What the reader said of a file while [`recorded`] kept it from stderr.
#[derive(Debug, Default)]
pub struct Journal {
    pub notes: Vec<String>,
    /// What was settled, such as the `time` and the `zone`.
    pub facts: Vec<(&'static str, String)>,
    /// Each column, tag or stream that is not read, and why.
    pub left_out: Vec<(String, &'static str)>,
}

/// Runs `work`, and returns what it would have told the user.
pub fn recorded<T>(work: impl FnOnce() -> T) -> (T, Journal) {
    let outer = JOURNAL.replace(Some(Journal::default()));
    let result = work();
    (result, JOURNAL.replace(outer).unwrap_or_default())
}

impl Journal {
    /// Tells the user after all.
    pub(crate) fn tell(self, file: &str) {
        self.notes.into_iter().for_each(note);
        self.facts.into_iter().for_each(|(key, value)| fact(key, || value));
        note_left_out(file, self.left_out.iter().map(|(name, why)| (name.as_str(), *why)));
    }
}

/// Keeps a fact for `inspect`. A later one with the same key replaces it.
pub(crate) fn fact(key: &'static str, value: impl FnOnce() -> String) {
    JOURNAL.with_borrow_mut(|journal| {
        if let Some(Journal { facts, .. }) = journal {
            facts.retain(|(own, _)| *own != key);
            facts.push((key, value()));
        }
    });
}

/// Says in one line what a file has that is not read, each name with its reason.
pub(crate) fn note_left_out<'a>(file: &str, left_out: impl IntoIterator<Item = (&'a str, &'static str)>) {
    let mut left_out: Vec<_> = left_out.into_iter().collect();
    left_out.sort_by_key(|&(_, why)| why);
    if !record_left_out(&left_out) && !left_out.is_empty() {
        let reasons = left_out.chunk_by(|one, other| one.1 == other.1);
        let reasons = reasons.map(|alike| format!("{} ({})", listed(alike.iter().map(|(name, _)| *name)), alike[0].1));
        note(format_args!("{file}: left out {}", reasons.collect::<Vec<_>>().join("; ")));
    }
}

/// Keeps what is left out for `inspect`, and says whether that is running.
pub(crate) fn record_left_out(left_out: &[(&str, &'static str)]) -> bool {
    let owned = left_out.iter().map(|&(name, why)| (name.to_owned(), why));
    JOURNAL.with_borrow_mut(|journal| journal.as_mut().map(|journal| journal.left_out.extend(owned)).is_some())
}

/// Some names, for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(NAMES_IN_A_MESSAGE).map(shorten).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub(crate) fn shorten(text: &str) -> String {
    match text.char_indices().nth(CHARACTERS_IN_A_MESSAGE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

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
    if JOURNAL.with_borrow_mut(|journal| journal.as_mut().map(|journal| journal.notes.push(text.clone())).is_some()) {
        return;
    }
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
