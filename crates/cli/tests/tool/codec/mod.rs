//! `gridlens codec`.

mod commands;
mod images;
mod interrupted;
mod jpeg_files;
mod lossy;
mod png_files;
mod replacing;
#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../../../../../tests/codec/salvage.rs"]
mod salvage;
#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../../../../../tests/codec/scenes.rs"]
mod scenes;
mod tiff_files;
mod video;
