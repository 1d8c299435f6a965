//! TIFF and BigTIFF files.

mod directory;
mod fields;
mod pages;
mod read;
mod samples;
mod tags;
mod write;

pub use directory::Tiff;
pub use read::read;
pub use write::write;
