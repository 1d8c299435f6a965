//! One cell's text to a number, a time or a unit.

pub mod datetime;
pub mod number;
pub mod units;
