//! The learners that the jobs share.

pub mod boost;
pub mod isolation;
pub mod kmeans;
pub mod linear;
pub mod metrics;
pub mod nn;
