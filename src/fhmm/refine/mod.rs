//! Refinement of the edge model by boosted trees.
//!
//! The edge model knows when an appliance switches but gives only a few levels, and holds a wrong guess for a whole
//! run. Trees on a window of mains follow the power closely but raise many small false alarms. An appliance's power is
//! the median of three estimates: the edge model's, the trees', and that of trees which also see the edge model's.
//! An appliance that seldom ran in training stays near the edge model's.

mod features;
mod fit;
mod refiner;

pub use fit::Examples;
pub use refiner::{Refiner, Workspace};
