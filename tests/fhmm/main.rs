//! Load disaggregation, through the library and the tool.

#[path = "../common/mod.rs"]
mod common;

mod adaptation;
#[path = "../common/allocations.rs"]
mod allocations;
mod batch;
mod golden;
mod levels;
mod real;
mod simulated;
mod stored;
mod stream;
#[cfg(feature = "cli")]
mod tool;
mod training;
