//! Values to bytes and back, for both formats.
//!
//! `rans` turns intervals of probability into bytes, and `wide` does so for 16 at a time. A [`Channel`] passes flags,
//! numbers and intervals either way, so that one piece of code both writes and reads each part of a stream.

mod channel;
mod rans;
mod wide;

pub(super) use channel::{Channel, Numbers, Tally};
pub(super) use rans::{Reader, Writer};
pub(super) use wide::{INTERVAL_BITS, WideReader, WideWriter};
