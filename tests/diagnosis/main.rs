//! Fault diagnosis, from Rust.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod bad_input;
mod categories;
mod explain;
mod files;
mod folds;
mod import;
mod machines;
mod scoring;
mod unknown;
mod wide;
