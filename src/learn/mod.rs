//! The learners that the jobs share.

pub mod kmeans;
