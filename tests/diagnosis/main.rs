//! Fault diagnosis, from Rust and from the tool.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/mod.rs"]
mod common;
#[cfg(all(feature = "cli", unix))]
#[path = "../common/desk.rs"]
mod desk;

mod accuracy;
mod bad_input;
mod explain;
mod files;
mod machines;
mod scoring;
#[cfg(all(feature = "cli", unix))]
mod tool;
