//! Fault diagnosis.

// The header follows the order of these groups.
mod model;

mod fit;

mod describe;

mod columns;
mod evaluation;
mod predict;
