//! The method for independent rows, which have no time.
//!
//! Three measures say how far a row is from the rest: an isolation forest's score, its Mahalanobis distance from the
//! *core* of the history, and its distance to the nearest cluster. Each finds outliers that the others miss, so the
//! largest counts. Beside them, the largest relation residual finds a row whose values are usual but do not agree.

mod distances;
mod fit;
mod method;

pub use fit::{CLIP, fit};
pub use method::{Method, Work};
