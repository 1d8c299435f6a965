//! Site profiling, from Rust.

#[path = "../common/mod.rs"]
mod common;

mod abnormal;
mod dirty;
mod markets;
mod orders;
mod panel;
mod portraits;
mod response;
mod simulated;
mod totals;
mod weather;
