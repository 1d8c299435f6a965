//! The one error type: a kind that programs act on, and a message that names the cause for people.

use std::fmt::{self, Display, Write};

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
// One pointer, so that a `Result` is small: `?` stands in thousands of places. `None` is refused memory where there was
// no room to say more, and the array is there because only a `Vec` can be boxed without the risk of an abort.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
pub struct Error(Option<Box<[Cause; 1]>>);

#[derive(Clone, PartialEq, Eq)]
struct Cause {
    kind: ErrorKind,
    message: String,
}

/// A value or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error whose message names the argument, row or column at fault.
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Some(Box::new([Cause { kind, message: message.into() }])))
    }

    /// Keeps the code that makes a message out of the many places that can fail.
    #[cold]
    #[inline(never)]
    pub(crate) fn formatted(kind: ErrorKind, message: fmt::Arguments) -> Self {
        Self::new(kind, fmt::format(message))
    }

    /// The error for a refused block. Making it cannot abort: with no room for the size, the message leaves that out.
    #[cold]
    #[inline(never)]
    pub(super) fn out_of_memory(bytes: usize) -> Self {
        /// Enough for the message with a size of 20 digits.
        const ROOM_BYTES: usize = 64;
        let (count, unit) = if bytes < 1_000_000 { (bytes, "bytes") } else { (bytes.div_ceil(1_000_000), "MB") };
        let (mut message, mut cause) = (String::new(), Vec::new());
        if message.try_reserve_exact(ROOM_BYTES).is_ok()
            && cause.try_reserve_exact(1).is_ok()
            && write!(message, "the system refused {count} {unit} of memory").is_ok()
        {
            cause.push(Cause { kind: ErrorKind::OutOfMemory, message });
        }
        Self(cause.try_into().ok())
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.as_ref().map_or(ErrorKind::OutOfMemory, |cause| cause[0].kind)
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        self.0.as_ref().map_or("the system refused memory", |cause| &cause[0].message)
    }

    /// Puts the place before the message, as in `home 2: no usable rows`. An error for refused memory is left alone,
    /// because this allocates.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        if self.kind() == ErrorKind::OutOfMemory {
            return self;
        }
        Self::new(self.kind(), format!("{place}: {}", self.message()))
    }

    /// Turns the error of a check that also serves callers' input into one that says the stored file is corrupt.
    #[must_use]
    pub fn into_corrupt(mut self) -> Self {
        if let Some([Cause { kind: kind @ (ErrorKind::InvalidArgument | ErrorKind::BadData), .. }]) =
            self.0.as_deref_mut()
        {
            *kind = ErrorKind::Corrupt;
        }
        self
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Error").field("kind", &self.kind()).field("message", &self.message()).finish()
    }
}

/// Returns an error of the named kind: `fail!(BadData, "row {row} is infinite")`.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::base::Error::formatted($crate::base::ErrorKind::$kind, format_args!($($message)+)))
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
