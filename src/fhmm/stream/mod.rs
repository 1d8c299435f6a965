//! Decodes one meter as its readings come.

mod handle;
mod lagged;
mod live;
mod queue;
mod settling;

pub use handle::{Stream, StreamOptions};
pub use queue::Row;
pub use settling::LATE_READINGS;
