//! Trees that another library grew, laid out for our kernels.
//!
//! Our kernels compare one byte with a threshold. Other libraries have any number of thresholds in a column, and test
//! whether a code is in a set. Both become bytes here without changing any row's path. A column's thresholds are shared
//! among as many features as they need, and each set becomes a feature that is 0 outside it.

mod layout;
mod scorer;
mod stored;
mod tree;

pub use scorer::ForeignTrees;
pub use stored::StoredForeignTrees;
pub use tree::{Coding, Grown, Question, Rule, ZERO};
