//! Load disaggregation, through the library and the tool.

#[path = "../common/mod.rs"]
mod common;
#[cfg(all(feature = "cli", unix))]
#[path = "../common/desk.rs"]
mod desk;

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
#[cfg(all(feature = "cli", unix))]
mod tool;
mod training;
