//! What the tool writes: files that appear whole or not at all, CSV rows, and printed results.

mod csv;
mod file;
mod ownership;
mod png;
mod replace;
mod summary;

pub use csv::CsvWriter;
pub use file::{Output, sync_many};
pub use gridlens_table::terminal::{Bar, count, note};
pub use png::{Chunk, png, png_of_bands};
pub use replace::Replaces;
pub(crate) use summary::row;
pub use summary::{Cell, Listing, Summary, words};
