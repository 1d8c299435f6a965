//! Bytes to rows: files, archives and workbooks.

pub mod file;
pub mod lines;
pub mod records;
pub mod sheet;
pub mod split;
