//! The one error type: a kind that programs act on, and a message that names the cause for people.

use std::borrow::Cow;
use std::fmt::{Display, Write};

/// What went wrong. Each value is the status that the C API returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call is wrong: a bad option, size or name.
    InvalidArgument = 1,
    /// The call is right, but its data cannot be used.
    BadData = 2,
    /// An output is shorter than its result.
    BufferTooSmall = 3,
    /// Stored bytes are cut, damaged or not ours.
    Corrupt = 4,
    /// The input needs a later release.
    Unsupported = 5,
    /// The input is past a stated limit.
    LimitExceeded = 6,
    /// The system refused memory.
    OutOfMemory = 7,
    /// The caller cancelled the work.
    Cancelled = 8,
    /// A fault in gridlens itself.
    Internal = 9,
    /// A reading or packet came after its turn.
    OutOfOrder = 10,
}

/// A failure and its cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Cow<'static, str>,
}

/// A value or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error whose message names the argument, row or column at fault.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: Cow::Owned(message.into()) }
    }

    /// The error for a refused block. Making it cannot abort: with no room for the size, the message leaves that out.
    #[cold]
    pub(super) fn out_of_memory(bytes: usize) -> Self {
        /// Enough for the message with a size of 20 digits.
        const ROOM_BYTES: usize = 64;
        let (count, unit) = if bytes < 1_000_000 { (bytes, "bytes") } else { (bytes.div_ceil(1_000_000), "MB") };
        let mut text = String::new();
        let has_size = text.try_reserve_exact(ROOM_BYTES).is_ok()
            && write!(text, "the system refused {count} {unit} of memory").is_ok();
        Self {
            kind: ErrorKind::OutOfMemory,
            message: if has_size { text.into() } else { "the system refused memory".into() },
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Says where it happened: `home 2: no usable rows`. Refused memory stays as it is, since this allocates.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        if self.kind == ErrorKind::OutOfMemory {
            return self;
        }
        Self::new(self.kind, format!("{place}: {}", self.message))
    }

    /// Blames a stored file for a value that a check shared with callers' input refused.
    #[must_use]
    pub fn into_corrupt(self) -> Self {
        match self.kind {
            ErrorKind::InvalidArgument | ErrorKind::BadData => Self { kind: ErrorKind::Corrupt, ..self },
            _ => self,
        }
    }
}

/// Returns an error of the named kind: `fail!(BadData, "row {row} is infinite")`.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::base::Error::new($crate::base::ErrorKind::$kind, format!($($message)+)))
    };
}

/// Fails unless a condition holds: `ensure!(n > 0, BadData, "there are no rows")`.
macro_rules! ensure {
    ($holds:expr, $kind:ident, $($message:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            $crate::base::fail!($kind, $($message)+);
        }
    }};
}

pub(crate) use {ensure, fail};
