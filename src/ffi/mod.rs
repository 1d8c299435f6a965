//! The C ABI. An export checks its arguments, calls a job and returns a status; it holds no analytics.
//!
//! `include/gridlens.h` is generated from this folder by `make header`, so types have their C names and their doc
//! comments are written for a C reader. The contract that makes each export sound opens the header (`header.h.in`).

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod args;
mod float_mode;
mod guard;
mod options;
mod outputs;
#[cfg(target_os = "linux")]
/// cbindgen:ignore
mod thread;

// The header follows the order of these groups.
mod status;
mod version;

mod buffer;
mod control;
mod resample;

// Disaggregation
mod fhmm;

// Isolation forest and site profiling
mod iforest;
mod panel;

// Alarms on plant telemetry
mod monitor;

// Diagnosis
mod diagnoser;

// Image compression
mod codec;

#[cfg(feature = "inject-panic")]
/// cbindgen:ignore
mod inject_panic;
