//! Fault diagnosis, from Rust.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod bad_input;
mod explain;
mod files;
mod machines;
mod scoring;
mod wide;
