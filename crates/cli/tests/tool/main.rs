//! What all of the tool's commands have in common: their manners, their examples and their reports.

#![cfg(all(feature = "cli", unix))]

#[path = "../common/desk.rs"]
mod desk;

mod manners;
mod reports;
