//! Site profiling, from Rust and from the tool.

#[path = "../common/mod.rs"]
mod common;
#[cfg(all(feature = "cli", unix))]
#[path = "../common/desk.rs"]
mod desk;

mod abnormal;
mod panel;
mod portraits;
mod response;
mod simulated;
#[cfg(all(feature = "cli", unix))]
mod tool;
