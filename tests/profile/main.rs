//! Site profiling, from Rust and from the tool.

#[path = "../common/mod.rs"]
mod common;

mod abnormal;
mod panel;
mod portraits;
mod response;
mod simulated;
