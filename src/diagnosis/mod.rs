//! Fault diagnosis: a machine's signals go in, and a class with calibrated probabilities comes out.
//!
//! The default model has three stages. Five unlike boosted models are blended; three more correct the blend; a small
//! network may correct those. Each stage learns only from scores that the one before gave to rows it had not seen, so
//! it learns how far to trust them. Fitting costs some 20 boosted models, and a row costs some hundreds to a few
//! thousand trees.
//!
//! ```
//! use gridlens::Control;
//! use gridlens::diagnosis::{Examples, Model, Options};
//! use ndarray::{Array2, array};
//!
//! // A bearing is worn when it runs above 70 °C.
//! let rows = Array2::from_shape_fn((200, 2), |(row, column)| [row as f64 / 2.0, (row % 7) as f64][column]);
//! let labels: Vec<u32> = rows.column(0).iter().map(|&celsius| u32::from(celsius > 70.0)).collect();
//! let examples = Examples::new(rows.view(), &["celsius", "load"], &labels, &["healthy", "worn"]);
//! let model = Model::fit(&examples, &Options::default(), Control::NONE)?;
//!
//! let model = model.bind(&["load", "celsius"])?;
//! let probabilities = model.predict(array![[3.0, 88.0]].view(), Control::NONE)?;
//! assert!(probabilities[[0, 1]] > 0.9);
//! # Ok::<(), gridlens::Error>(())
//! ```

mod evaluation;
mod examples;
mod explain;
mod fit;
mod logits;
mod model;
mod network;
mod options;
mod predict;
mod rule;
mod stages;
mod stored;

pub use evaluation::Evaluation;
pub use examples::Examples;
pub use model::{Model, Signal};
pub use options::{Options, Preset, Single};
pub use stages::Stage;

#[doc(inline)]
pub use crate::learn::metrics::{CalibrationBand, ClassScores, Confusion, OperatingPoint, Scores};
