//! Load disaggregation, through the library and the tool.

#[path = "../common/mod.rs"]
mod common;

#[path = "../common/allocations.rs"]
mod allocations;
mod batch;
mod golden;
mod real;
mod simulated;
mod stored;
mod stream;
#[cfg(feature = "cli")]
mod tool;
mod training;
