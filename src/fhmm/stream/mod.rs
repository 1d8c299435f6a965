//! Decodes one meter as its readings come.

mod decider;
mod handle;
mod live;
mod queue;
mod settling;

pub use handle::{Stream, StreamOptions};
pub use queue::Row;
pub use settling::LATE_READINGS;
