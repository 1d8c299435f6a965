//! The matrices behind both methods, and the linear relations between tags.
//!
//! Rows of tags are single precision and padded with zeros to whole vectors. Every sum has a fixed order, so a row gets
//! the same bits alone as in a batch, and on every CPU.

mod aligned;
mod lanes;
mod moments;
mod relations;
mod rounded;
mod square;

pub use aligned::Aligned;
pub use lanes::{Groups, LANES, PerTag, bounded, bounded_group, check_numbers, dot, groups, largest, load, padded};
pub use moments::Moments;
pub use relations::{Gaps, RIDGE, Relations, StoredRelations};
pub use rounded::RoundedRows;
pub use square::{Square, StoredSquare};
