//! Learning methods that several jobs use: boosted trees, isolation trees, k-means, neural networks, linear algebra and
//! metrics.

pub mod boost;
pub(crate) mod fast_math;
pub mod isolation;
pub mod kmeans;
pub mod linear;
mod masks;
pub mod metrics;
pub mod nn;
mod rank;
