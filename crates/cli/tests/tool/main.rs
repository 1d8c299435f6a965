//! The tool, run as a user runs it: each job's commands, and the manners and reports that they share.

#![cfg(unix)]

#[path = "../../../../tests/common/mod.rs"]
mod common;

mod codec;
mod desk;
mod diagnosis;
mod diagnosis_field;
mod fhmm;
mod iforest;
mod inspect_table;
mod manners;
mod monitor;
mod orders;
mod outputs;
mod profile;
mod reports;
