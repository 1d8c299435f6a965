//! Decodes one meter as its readings come.

mod clock;
mod gauge;
mod handle;
mod intake;
mod lagged;
mod live;
mod queue;
mod recent;
mod settling;
mod stored;
mod totals;

pub use handle::{Stream, StreamOptions};
pub use queue::Row;
pub use settling::LATE_READINGS;
