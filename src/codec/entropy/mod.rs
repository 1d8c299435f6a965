//! Values to bytes and back, for both formats.
//!
//! `rans` turns intervals of probability into bytes. A [`Channel`] passes flags, numbers and intervals either way, so
//! that one piece of code both writes and reads each part of a stream.

mod channel;
mod rans;

pub(super) use channel::{Channel, Numbers, Tally};
pub(super) use rans::{Reader, Writer};
