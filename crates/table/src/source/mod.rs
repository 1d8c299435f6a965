//! Bytes to rows: files, archives, workbooks, and the two standards for meter data.

pub mod archive;
pub mod espi;
pub mod file;
pub mod lines;
pub mod nem12;
pub mod records;
pub mod sheet;
pub mod split;
pub mod standard;
pub mod unpack;
