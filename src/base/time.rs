//! Spans of time in milliseconds, the unit of every time in the library.

/// One minute.
pub const MINUTE_MS: i64 = 60_000;
/// One hour.
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
/// A day on which the clocks do not change.
pub const DAY_MS: i64 = 24 * HOUR_MS;
