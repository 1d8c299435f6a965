//! Fitting the weights that a stream's networks start from.

mod options;
mod pieces;
mod training;

pub use options::FitOptions;
pub(super) use training::starting_weights;
