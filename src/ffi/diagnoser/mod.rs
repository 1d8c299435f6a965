//! Fault diagnosis.

mod model;

mod describe;
mod fit;
mod predict;
