//! Isolation trees (Liu, Ting and Zhou, 2008).
//!
//! Each tree cuts a small sample of the rows at random until every row stands alone. A strange row is cut off early, so
//! its mean path length `h` is short and its score `2^(−h / c(n))` is high; `c(n)` is the mean path length in a random
//! tree of `n` rows. Growing costs trees × sample × depth, whatever the number of rows.
//!
//! A [`Forest`] scores a few rows by walking several trees in step, and many rows by sweeping each split over a block
//! of them. Both give the same bits.

mod forest;
mod grow;
mod sweep;
mod tree;
mod walk;

pub use forest::Forest;
pub use tree::{Node, Split, Tree};
