//! Relations that are not linear, such as a turbine's power curve.
//!
//! A *curve* is a small neural network that predicts one tag from up to four others. It is kept only where it predicts
//! unseen rows clearly better than the tag's linear relation, and is then watched beside that. A quick least-squares trial picks the tags that
//! are worth a network, and their inputs, so a plant without curves pays little.

mod curve;
mod fit;
mod sample;
mod trial;

pub use curve::{CURVE_INPUTS, Curve, Predictions, StoredCurves, from_stored, to_stored};
pub use fit::fit;
pub use sample::FOLDS;
