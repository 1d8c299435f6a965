//! Load disaggregation.

#[allow(dead_code, unused_imports)]
mod level;
