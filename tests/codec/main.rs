//! The image codec, through the library and the tool.

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod bound;
mod commands;
mod fitting;
mod gate;
mod golden;
mod interrupted;
mod packets;
mod scenes;
mod sealing;
mod tool;
