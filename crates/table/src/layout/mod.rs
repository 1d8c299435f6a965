//! The header, the columns and their roles, and a cursor over the typed rows.

pub mod clock;
pub mod column;
pub mod daily;
pub mod header;
pub mod names;
pub mod options;
pub mod reader;
pub mod rows;
pub mod sweep;
