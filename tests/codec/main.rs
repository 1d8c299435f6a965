//! The image codec, through the library and the tool.

#[path = "../common/mod.rs"]
mod common;
#[cfg(all(feature = "cli", unix))]
#[path = "../common/desk.rs"]
mod desk;

mod archives;
mod bound;
#[cfg(all(feature = "cli", unix))]
mod commands;
mod fitting;
mod gate;
mod golden;
#[cfg(all(feature = "cli", unix))]
mod images;
#[cfg(all(feature = "cli", unix))]
mod interrupted;
mod packets;
mod scenes;
mod sealing;
