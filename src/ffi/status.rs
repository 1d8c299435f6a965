//! Statuses and errors.

use std::ffi::c_char;

use crate::base::{Error, ErrorKind};

/// The result of a call: `GRIDLENS_OK`, or one of the `GRIDLENS_ERROR_` codes.
pub type gridlens_status = i32;

/// The call succeeded.
pub const GRIDLENS_OK: gridlens_status = 0;
/// The call is wrong: a NULL, misaligned or overlapping pointer, or a bad option, size or name.
pub const GRIDLENS_ERROR_INVALID_ARGUMENT: gridlens_status = 1;
/// The call is right, but its data cannot be used: infinity, no usable rows, one class alone.
pub const GRIDLENS_ERROR_BAD_DATA: gridlens_status = 2;
/// An output is shorter than its result, or pixels than their frame. The message gives the length needed.
pub const GRIDLENS_ERROR_BUFFER_TOO_SMALL: gridlens_status = 3;
/// Stored bytes are cut, damaged or not ours.
pub const GRIDLENS_ERROR_CORRUPT: gridlens_status = 4;
/// A file or an option needs a later release.
pub const GRIDLENS_ERROR_UNSUPPORTED: gridlens_status = 5;
/// The input is past a stated limit, which the message names.
pub const GRIDLENS_ERROR_LIMIT_EXCEEDED: gridlens_status = 6;
/// The system refused memory.
pub const GRIDLENS_ERROR_OUT_OF_MEMORY: gridlens_status = 7;
/// The call's control was cancelled.
pub const GRIDLENS_ERROR_CANCELLED: gridlens_status = 8;
/// A fault in gridlens itself, which was contained. Please report its message.
pub const GRIDLENS_ERROR_INTERNAL: gridlens_status = 9;
/// A reading or packet came after its turn.
pub const GRIDLENS_ERROR_OUT_OF_ORDER: gridlens_status = 10;

/// Why a call failed. The caller owns it, usually on the stack; a call that succeeds clears it.
#[repr(C)]
pub struct gridlens_error {
    /// The status that the call returned.
    pub code: gridlens_status,
    /// The cause in UTF-8, ended by a NUL. Rows and columns count from 0.
    pub message: [c_char; 252],
}

/// The status for an outcome, which is also written to `error`.
///
/// `error` must be NULL or valid for writes; it need not be initialised.
pub(super) unsafe fn report(outcome: Result<(), Error>, error: *mut gridlens_error) -> gridlens_status {
    const LONGEST_MESSAGE: usize = size_of::<gridlens_error>() - size_of::<gridlens_status>() - 1;
    let (code, message) = match &outcome {
        Ok(()) => (GRIDLENS_OK, ""),
        Err(failure) => (status_of(failure.kind()), failure.message()),
    };
    if !error.is_null() && error.is_aligned() {
        let len = message.floor_char_boundary(LONGEST_MESSAGE);
        // SAFETY: the caller lends a whole `gridlens_error`, and `len + 1` bytes fit in its message.
        unsafe {
            let text = (&raw mut (*error).message).cast::<u8>();
            text.copy_from_nonoverlapping(message.as_ptr(), len);
            text.add(len).write(0);
            (&raw mut (*error).code).write(code);
        }
    }
    code
}

pub(super) fn status_of(kind: ErrorKind) -> gridlens_status {
    match kind {
        ErrorKind::InvalidArgument => GRIDLENS_ERROR_INVALID_ARGUMENT,
        ErrorKind::BadData => GRIDLENS_ERROR_BAD_DATA,
        ErrorKind::BufferTooSmall => GRIDLENS_ERROR_BUFFER_TOO_SMALL,
        ErrorKind::Corrupt => GRIDLENS_ERROR_CORRUPT,
        ErrorKind::Unsupported => GRIDLENS_ERROR_UNSUPPORTED,
        ErrorKind::LimitExceeded => GRIDLENS_ERROR_LIMIT_EXCEEDED,
        ErrorKind::OutOfMemory => GRIDLENS_ERROR_OUT_OF_MEMORY,
        ErrorKind::Cancelled => GRIDLENS_ERROR_CANCELLED,
        ErrorKind::Internal => GRIDLENS_ERROR_INTERNAL,
        ErrorKind::OutOfOrder => GRIDLENS_ERROR_OUT_OF_ORDER,
    }
}
