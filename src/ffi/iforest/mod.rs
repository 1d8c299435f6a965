//! The isolation forest.

// The header follows the order of these groups.
mod model;

mod fit;

mod describe;
mod score;
mod totals;
