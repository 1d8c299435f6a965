//! The isolation forest.

mod model;
mod score;
