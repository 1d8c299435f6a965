//! Decodes one meter as its readings come.

mod clock;
mod handle;
mod intake;
mod lagged;
mod live;
mod queue;
mod settling;
mod stored;

pub use handle::{Stream, StreamOptions};
pub use queue::Row;
pub use settling::LATE_READINGS;
